// SPDX-License-Identifier: GPL-2.0
/* Groups: limiting, waiting for and taking back one client's share of a pool. */

#include "core/blocked.h"
#include "core/context.h"
#include "core/debug.h"
#include "core/drop.h"
#include "core/end.h"
#include "core/flush.h"
#include "core/lock.h"
#include "core/sleep.h"

void __tpool_group_init(struct tpool_group *group, struct tpool *pool, struct lock_class_key *key)
{
	*group = (struct tpool_group){ .pool = pool, .key = key };
	tpool_lane_init(group);
	INIT_LIST_HEAD(&group->delayed);
	INIT_LIST_HEAD(&group->waiters);
}

#undef tpool_group_init
void tpool_group_init(struct tpool_group *group, struct tpool *pool)
{
	__tpool_group_init(group, pool, NULL);
}

/* Whoever sees a group empty may free it, so a caller who lets go of the lock is a member. */
static void join(struct tpool_group *group)
{
	tpool_assert_pool_locked(group->pool);
	tpool_get(group->pool);
	group->unfinished++;
	atomic_inc(&tpool_wakeups_owed);
}

/* The group lasts until the pool is unlocked. */
static void leave(struct tpool_group *group)
{
	tpool_group_put(group);
	tpool_wakeups_paid();
}

/* For a caller who has joined a group. */
static void unlock(struct tpool_shard *shard)
	__releases(&shard->lock)
{
	tpool_put(shard->pool);
	tpool_unlock_irq(shard);
}

int tpool_group_configure(struct tpool_group *group, const struct tpool_group_config *config)
{
	struct tpool *pool = group->pool;
	struct tpool_shard *shard;

	might_sleep();
	if (!config) {
		tpool_complain(pool->name, "group", "its config is NULL");
		return -EINVAL;
	}

	shard = tpool_lock_pool_irq(pool);
	if (config->done != group->config.done && group->unfinished) {
		tpool_unlock_irq(shard);
		tpool_complain(pool->name, "group", "done can change only while it is empty");
		return -EBUSY;
	}
	group->has_rules |= config->max_running || config->max_queued || config->done;
	group->config.max_running = config->max_running;
	group->config.max_queued = config->max_queued;
	WRITE_ONCE(group->config.done, config->done);

	join(group);
	while (tpool_lane_is_overfull(group)) {
		tpool_lane_demote(group);
		tpool_lock_break(shard);
	}
	while (tpool_lane_advance(shard, group))
		tpool_lock_break(shard);
	tpool_fill_room(shard, group);
	leave(group);
	unlock(shard);
	return 0;
}

static bool caller_is_member(struct tpool_group *group)
{
	struct tpool_worker *worker = tpool_this_worker();

	return (worker && worker->call.group == group) || tpool_frame_find(TPOOL_IN_TASK, group);
}

static int await_empty(struct tpool_shard *shard, struct tpool_group *group, unsigned int state,
		       long timeout, unsigned int flags)
{
	struct tpool_waiter waiter;

	if (!group->unfinished)
		return 0;
	tpool_waiter_add(&waiter, &group->waiters);
	waiter.group = group;
	return tpool_sleep(shard, &waiter, state, timeout, TPOOL_SLEEP_FOR_TASKS | flags);
}

int tpool_group_wait(struct tpool_group *group, long timeout_jiffies)
{
	struct tpool_shard *shard;
	int err;

	might_sleep();
	if (caller_is_member(group))
		return -EDEADLK;
	if (timeout_jiffies == MAX_SCHEDULE_TIMEOUT)
		tpool_lockdep_wait(TPOOL_DEP_GROUP, group->key);

	shard = tpool_lock_pool_irq(group->pool);
	err = await_empty(shard, group, TASK_INTERRUPTIBLE, timeout_jiffies, TPOOL_SLEEP_MAY_FAIL);
	tpool_unlock_irq(shard);
	return err;
}

int tpool_group_flush(struct tpool_group *group)
{
	struct tpool_shard *shard;
	int err;

	might_sleep();
	if (caller_is_member(group))
		return -EDEADLK;
	tpool_lockdep_wait(TPOOL_DEP_GROUP, group->key);

	shard = tpool_lock_pool_irq(group->pool);
	join(group);
	if (!list_empty(&group->delayed))
		tpool_catch_up(shard);
	leave(group);
	err = tpool_flush_ledger(shard, group, group->next_ticket, group->nr_ticketed);
	unlock(shard);
	return err;
}

/* Deals with one more submitter or task of a closed group. Returns NULL if none is left. */
static struct tpool_shard *sweep(struct tpool_shard *shard, struct tpool_group *group)
{
	struct tpool_blocked *blocked = tpool_first_blocked_in(group);
	struct tpool_task *task;

	if (blocked) {
		shard = tpool_switch(shard, blocked->shard);
		tpool_unblock(blocked, -ESHUTDOWN);
		tpool_fill_room(shard, NULL);
		return shard;
	}

	task = tpool_lane_first_droppable(group) ?:
	       list_first_entry_or_null(&group->delayed, struct tpool_task, member);
	if (!task)
		return NULL;
	/* Its shard is tied to the pool's lock, so it stays there. */
	shard = tpool_switch(shard, tpool_owner(group->pool, task));
	tpool_drop_pending(shard, task, TPOOL_DROP_SHUTDOWN);
	return shard;
}

void tpool_group_shutdown(struct tpool_group *group)
{
	struct tpool_shard *shard, *next;

	might_sleep();
	if (WARN(caller_is_member(group), pr_fmt("%s: a group was shut down by its own task\n"),
		 group->pool->name))
		return;
	tpool_lockdep_wait(TPOOL_DEP_GROUP, group->key);

	shard = tpool_lock_pool_irq(group->pool);
	join(group);
	if (!list_empty(&group->delayed))
		tpool_catch_up(shard);
	group->has_rules = true;
	group->closed = true;
	while ((next = sweep(shard, group))) {
		shard = next;
		tpool_lock_break(shard);
	}
	leave(group);

	await_empty(shard, group, TASK_UNINTERRUPTIBLE, MAX_SCHEDULE_TIMEOUT, TPOOL_SLEEP_IN_LINE);
	unlock(shard);
}
