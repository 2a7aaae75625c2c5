// SPDX-License-Identifier: GPL-2.0
/* Groups: waiting for, and taking back, one client's share of a pool. */

#include "task.h"

void __tpool_group_init(struct tpool_group *group, struct tpool *pool, struct lock_class_key *key)
{
	*group = (struct tpool_group){ .pool = pool, .key = key };
	INIT_LIST_HEAD(&group->pending);
	INIT_LIST_HEAD(&group->waiters);
}
EXPORT_SYMBOL_GPL(__tpool_group_init);

#undef tpool_group_init
void tpool_group_init(struct tpool_group *group, struct tpool *pool)
{
	__tpool_group_init(group, pool, NULL);
}
EXPORT_SYMBOL_GPL(tpool_group_init);

/* One of the group's tasks has ended, and its callback has returned. */
void tpool_group_put(struct tpool_group *group)
{
	if (!--group->unfinished)
		tpool_wake_all(&group->waiters, 0);
}

static bool caller_is_member(struct tpool_group *group)
{
	struct tpool_worker *worker = tpool_this_worker();

	return (worker && worker->call.group == group) || tpool_frame_find(TPOOL_IN_TASK, group);
}

static int wait_for_members(struct tpool_group *group, unsigned int state, long timeout)
{
	struct tpool_waiter waiter;

	if (!group->unfinished)
		return 0;
	return tpool_sleep(group->pool, &group->waiters, &waiter, state, timeout);
}

int tpool_group_wait(struct tpool_group *group, long timeout_jiffies)
{
	struct tpool *pool = group->pool;
	int err;

	might_sleep();
	if (caller_is_member(group))
		return -EDEADLK;
	if (timeout_jiffies == MAX_SCHEDULE_TIMEOUT)
		tpool_lockdep_wait(TPOOL_DEP_GROUP, group->key);

	raw_spin_lock_irq(&pool->lock);
	err = wait_for_members(group, TASK_INTERRUPTIBLE, timeout_jiffies);
	raw_spin_unlock_irq(&pool->lock);
	return err;
}
EXPORT_SYMBOL_GPL(tpool_group_wait);

void tpool_group_shutdown(struct tpool_group *group)
{
	struct tpool *pool = group->pool;
	struct tpool_task *task;

	might_sleep();
	if (WARN(caller_is_member(group), pr_fmt("%s: a group was shut down by its own task\n"),
		 pool->name))
		return;
	tpool_lockdep_wait(TPOOL_DEP_GROUP, group->key);

	raw_spin_lock_irq(&pool->lock);
	pool->nr_users++;
	tpool_timers_catch_up(pool);
	group->closed = true;
	tpool_fail_blocked(pool, group);

	while ((task = list_first_entry_or_null(&group->pending, struct tpool_task, member))) {
		if (tpool_can_drop(task) || task->state == TPOOL_TASK_DELAYED)
			tpool_drop_pending(pool, task);
		else
			tpool_leave_pending(task);
		tpool_relax(pool);
	}

	wait_for_members(group, TASK_UNINTERRUPTIBLE, MAX_SCHEDULE_TIMEOUT);
	tpool_put_user(pool);
	raw_spin_unlock_irq(&pool->lock);
}
EXPORT_SYMBOL_GPL(tpool_group_shutdown);
