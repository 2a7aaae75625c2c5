// SPDX-License-Identifier: GPL-2.0
/* A wait for one task ends when none of its acceptances below a ticket is left. */

#include "core/task_wait.h"

#include "core/call.h"
#include "core/claim.h"

static __always_inline struct tpool_task_wait *to_wait(const struct rb_node *node)
{
	return rb_entry((struct rb_node *)node, struct tpool_task_wait, node);
}

static bool comes_before(struct rb_node *a, const struct rb_node *b)
{
	if (to_wait(a)->task != to_wait(b)->task)
		return to_wait(a)->task < to_wait(b)->task;
	return to_wait(a)->cutoff < to_wait(b)->cutoff;
}

static __always_inline int compare_task(const void *task, const struct rb_node *node)
{
	const void *other = to_wait(node)->task;

	return task < other ? -1 : task > other;
}

static __always_inline int compare_cancel(const void *task, const struct rb_node *node)
{
	return compare_task(task, node) ?: to_wait(node)->cutoff != TPOOL_NO_TICKET;
}

static bool covers_any(const struct tpool_task_wait *wait, struct hlist_head *calls,
		       const struct task_struct *thread)
{
	struct tpool_call *call;

	hlist_for_each_entry(call, calls, node)
		if (tpool_is_call_of(call, wait->task, wait->id) && call->ticket < wait->cutoff &&
		    (!thread || call->thread == thread))
			return true;
	return false;
}

/* Whether a callback that @wait covers is in progress in @thread, or with NULL in any. */
static bool in_callback(struct tpool *pool, const struct tpool_task_wait *wait,
			const struct task_struct *thread)
{
	struct tpool_shard *shard;

	tpool_assert_pool_locked(pool);
	tpool_for_each_shard(shard, pool)
		if (covers_any(wait, &shard->streaks, thread) ||
		    covers_any(wait, tpool_call_bucket(shard, wait->task, wait->id), thread))
			return true;
	return false;
}

bool tpool_is_own_callback(struct tpool *pool, const struct tpool_task_wait *wait)
{
	return in_callback(pool, wait, current);
}

static bool must_wait(struct tpool *pool, const struct tpool_task_wait *wait)
{
	const struct tpool_task *task = wait->task;

	return in_callback(pool, wait, NULL) ||
	       (tpool_owner(pool, task) && task->id == wait->id && task->ticket < wait->cutoff);
}

/* False if there is nothing to wait for. */
bool tpool_task_wait_begin(struct tpool *pool, struct tpool_task_wait *wait)
{
	if (!must_wait(pool, wait))
		return false;
	tpool_waiter_add(&wait->waiter, NULL);
	wait->waiter.task = wait->task;
	wait->waiter.cutoff = wait->cutoff;
	rb_add(&wait->node, &pool->task_waits, comes_before);
	return true;
}

void tpool_task_wait_end(struct tpool *pool, struct tpool_task_wait *wait)
{
	tpool_assert_pool_locked(pool);
	if (!wait->waiter.woken)
		rb_erase(&wait->node, &pool->task_waits);
	if (wait->more_to_wake) {
		tpool_wake_task_waits(pool, wait->task);
		tpool_wakeups_paid();
	}
}

bool tpool_is_being_cancelled(struct tpool *pool, const struct tpool_task *task)
{
	return rb_find(task, &pool->task_waits, compare_cancel);
}

/* Wakes a batch, whose last member goes on with the rest. */
void __tpool_wake_task_waits(struct tpool *pool, const struct tpool_task *task)
{
	struct rb_node *node = rb_find_first(task, &pool->task_waits, compare_task);
	int count = 0;

	tpool_assert_pool_locked(pool);
	while (node && !must_wait(pool, to_wait(node))) {
		struct tpool_task_wait *wait = to_wait(node);

		node = rb_next_match(task, node, compare_task);
		rb_erase(&wait->node, &pool->task_waits);
		tpool_waiter_wake(&wait->waiter, 0);
		if (node && ++count == TPOOL_BATCH) {
			wait->more_to_wake = true;
			atomic_inc(&tpool_wakeups_owed);
			break;
		}
	}
}
