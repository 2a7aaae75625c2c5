// SPDX-License-Identifier: GPL-2.0
/*
 * A task gives its own pool a child and waits for it, with no time-out. The pool
 * has to find the child a worker, or else refuse the wait.
 */

#include <linux/hash.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "torture.h"

enum wait_call {
	WAIT_FUTURE,
	WAIT_FLUSH_TASK,
	WAIT_GROUP,
	WAIT_GROUP_FLUSH,
	NR_WAIT_CALLS,
};

static int wait_by(struct item *child, enum wait_call call)
{
	switch (call) {
	case WAIT_FUTURE:
		return item_collect(child, MAX_SCHEDULE_TIMEOUT);
	case WAIT_FLUSH_TASK:
		return item_flush(child, child->subject);
	case WAIT_GROUP_FLUSH:
		return tpool_group_flush(&child->lane->group);
	default:
		return tpool_group_wait(&child->lane->group, MAX_SCHEDULE_TIMEOUT);
	}
}

static int wait_once(struct item *child, enum wait_call call)
{
	struct subject *subject = child->subject;
	int mark = window_mark(&subject->nested_waits);
	int err, waits;

	window_open(&subject->nested_waits);
	err = wait_by(child, call);
	window_close(&subject->nested_waits);

	waits = windows_since(&subject->nested_waits, mark);
	check(!err || err == -EDEADLK, "wait call %d for a child failed with %d", call, err);
	check(!err || !subject->bounded || waits >= subject->config.max_size,
	      "wait call %d was refused while at most %d of %u workers waited", call, waits,
	      subject->config.max_size);
	return err;
}

static void wait_for_child(struct item *child, enum wait_call call)
{
	count(COUNT_NESTED);
	if (!wait_once(child, call))
		return;

	/*
	 * A child that has begun ends by itself, unless it waits too. Then a wait that
	 * cannot be refused has to get the child's refused.
	 */
	count(COUNT_DEADLOCKS);
	item_cancel(child, child->subject, child->on_run ? CANCEL_SYNC : CANCEL);
	check(!wait_once(child, call), "wait call %d was refused for a task that is not queued",
	      call);
}

static void raise_child(struct subject *subject, enum wait_call call, u32 dice);

static void raise_grandchild(struct item *child, u32 dice)
{
	raise_child(child->subject, WAIT_FUTURE, dice);
}

static void raise_child(struct subject *subject, enum wait_call call, u32 dice)
{
	struct lane *lane = NULL;
	struct item *child;

	if (call == WAIT_GROUP || call == WAIT_GROUP_FLUSH) {
		lane = kzalloc(sizeof(*lane), GFP_KERNEL | __GFP_NOFAIL);
		tpool_group_init(&lane->group, subject->pool);
	}
	child = item_new(call == WAIT_FUTURE ? ITEM_FUTURE : ITEM_CHILD, subject, lane,
			 hash_32(dice, 32));
	if (call == WAIT_FUTURE && !throw(&dice, 3))
		child->on_run = raise_grandchild;

	if (!item_submit(child, subject, dice, 0))
		wait_for_child(child, call);
	item_free(child, "its parent's wait");
	if (call == WAIT_GROUP_FLUSH)
		check(!tpool_group_wait(&lane->group, 0), "a flushed group was not empty");
	kfree(lane);
}

void play_parent(struct item *parent, u32 dice)
{
	enum wait_call call = throw(&dice, NR_WAIT_CALLS);

	raise_child(parent->subject, call, dice);
}
