// SPDX-License-Identifier: GPL-2.0
/*
 * Sleeping until something happens in a pool; flush and drain.
 *
 * Waiters are on plain lists, as a semaphore's are: they are woken under a raw
 * lock and from hard interrupts, where a wait queue is illegal on PREEMPT_RT.
 */

#include "debug.h"

#include <linux/sched/signal.h>

/*
 * Sleeps on @list, without @lock. Returns what the waker said, even if that
 * raced with the time-out or a signal, or else -ETIMEDOUT or -ERESTARTSYS.
 */
int tpool_waiter_sleep(raw_spinlock_t *lock, struct list_head *list, struct tpool_waiter *waiter,
		       unsigned int state, long timeout)
	__must_hold(lock)
{
	/*
	 * No signal gets a kthread out for the freezer, and what a worker waits for
	 * may be frozen already. "Unsafe" is for the pseudo-locks of its run.
	 */
	if (state == TASK_INTERRUPTIBLE && tpool_this_worker())
		state |= TASK_FREEZABLE_UNSAFE;

	waiter->thread = current;
	list_add_tail(&waiter->link, list);
	while (!list_empty(&waiter->link)) {
		if (timeout <= 0 || signal_pending_state(state, current)) {
			list_del(&waiter->link);
			return timeout <= 0 ? -ETIMEDOUT : -ERESTARTSYS;
		}
		/* No barrier: tpool_waiter_wake() is called under @lock too. */
		__set_current_state(state);
		raw_spin_unlock_irq(lock);
		timeout = schedule_timeout(timeout);
		raw_spin_lock_irq(lock);
	}
	return waiter->result;
}

/* The same on one of the pool's lists, which keeps tpool_destroy() waiting. */
int tpool_sleep(struct tpool *pool, struct list_head *list, struct tpool_waiter *waiter,
		unsigned int state, long timeout)
{
	/* These have to hear of every ending, or of every submit. */
	bool watching = list == &pool->blocked || list == &pool->drainers ||
			list == &pool->cancellers;
	int result;

	pool->nr_users++;
	pool->nr_detours += watching;
	result = tpool_waiter_sleep(&pool->lock, list, waiter, state, timeout);
	pool->nr_detours -= watching;
	tpool_put_user(pool);
	return result;
}

void tpool_waiter_wake(struct tpool_waiter *waiter, int result)
{
	list_del_init(&waiter->link);
	waiter->result = result;
	wake_up_process(waiter->thread);
}

void tpool_wake_all(struct list_head *list, int result)
{
	while (!list_empty(list))
		tpool_waiter_wake(list_first_entry(list, struct tpool_waiter, link), result);
}

/* The pool may be freed as soon as the caller unlocks it. */
void tpool_put_user(struct tpool *pool)
{
	if (!--pool->nr_users && pool->state == TPOOL_TERMINATED)
		tpool_wake_all(&pool->watchers, 0);
}

/* A task has ended: tells all who may have waited for that. */
void tpool_settle(struct tpool *pool, u64 ticket, struct tpool_group *group)
{
	/* First, so that a drain or a group's wait takes these tasks in too. */
	if (!list_empty(&pool->blocked))
		tpool_admit_blocked(pool);
	if (group)
		tpool_group_put(group);

	tpool_tell_flushers(pool, ticket);
	if (!list_empty(&pool->drainers) && !tpool_outstanding(pool))
		tpool_wake_all(&pool->drainers, 0);

	if (pool->state != TPOOL_RUNNING)
		tpool_wind_down(pool);
}

static int wait_for_tasks(struct tpool *pool, struct list_head *list)
{
	struct tpool_flusher self;

	might_sleep();
	if (pool == tpool_default)
		return -EPERM;
	if (tpool_is_inside(pool, TPOOL_IN_TASK))
		return -EDEADLK;
	tpool_lockdep_wait(TPOOL_DEP_POOL, &pool->key);

	raw_spin_lock_irq(&pool->lock);
	tpool_timers_catch_up(pool);
	self.cutoff = pool->next_ticket;
	self.remaining = tpool_outstanding(pool);
	if (self.remaining)
		tpool_sleep(pool, list, &self.waiter, TASK_UNINTERRUPTIBLE, MAX_SCHEDULE_TIMEOUT);
	raw_spin_unlock_irq(&pool->lock);
	return 0;
}

int tpool_flush(struct tpool *pool)
{
	return wait_for_tasks(pool, &pool->flushers);
}
EXPORT_SYMBOL_GPL(tpool_flush);

int tpool_drain(struct tpool *pool)
{
	return wait_for_tasks(pool, &pool->drainers);
}
EXPORT_SYMBOL_GPL(tpool_drain);
