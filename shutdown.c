// SPDX-License-Identifier: GPL-2.0
/* From shutdown to termination. */

#include "debug.h"

static bool may_terminate(const struct tpool *pool)
{
	return pool->state != TPOOL_RUNNING && !pool->terminating && !pool->load.threads &&
	       !pool->nr_kthreads && !tpool_outstanding(pool) && !pool->stats.delayed &&
	       !pool->nr_rejecting;
}

void tpool_try_terminate(struct tpool *pool)
{
	struct tpool_frame frame = { .kind = TPOOL_IN_TERMINATED, .pool = pool };

	if (!may_terminate(pool))
		return;
	pool->terminating = true;

	if (pool->ops.terminated) {
		raw_spin_unlock_irq(&pool->lock);
		tpool_frame_enter(&frame);
		pool->ops.terminated(pool);
		tpool_frame_exit(&frame);
		raw_spin_lock_irq(&pool->lock);
	}
	WRITE_ONCE(pool->state, TPOOL_TERMINATED);
	tpool_wake_all(&pool->watchers, 0);
}

/* A pool that is shut down has less to do than before: lets go of what it can. */
void tpool_wind_down(struct tpool *pool)
{
	tpool_give_up_unborn(pool, 0);
	tpool_retire_due(pool);
	if (may_terminate(pool))
		queue_work(tpool_wq, &pool->reap_work);
}

/* Deals with one more queued task, if any is left. */
static bool sweep_queue(struct tpool *pool)
{
	struct tpool_task *task = tpool_queue_first_unkept(&pool->queue);

	if (!task)
		return false;
	if (tpool_can_drop(task))
		tpool_drop_pending(pool, task);
	else
		tpool_queue_keep(&pool->queue, task);
	tpool_relax(pool);
	return true;
}

/* A creation failed after shutdown. With no live worker, waiting may be in vain. */
void tpool_drop_stranded(struct tpool *pool)
{
	struct tpool_task *task;
	unsigned int left;

	for (left = pool->nr_handed; left && pool->nr_handed && !pool->nr_live; left--) {
		task = list_first_entry(&pool->handed, struct tpool_task, link);
		if (tpool_can_drop(task))
			tpool_drop_pending(pool, task);
		else
			list_rotate_left(&pool->handed);
		tpool_relax(pool);
	}
	while (!pool->nr_live && sweep_queue(pool))
		;
}

static void shut_down(struct tpool *pool, enum tpool_state state)
{
	might_sleep();
	raw_spin_lock_irq(&pool->lock);
	pool->nr_users++;

	tpool_timers_catch_up(pool);
	if (pool->state == TPOOL_RUNNING)
		pool->nr_detours++;
	WRITE_ONCE(pool->state, max(pool->state, state));
	tpool_fail_blocked(pool, NULL);
	tpool_timers_drop_all(pool);
	while (state == TPOOL_STOPPING && sweep_queue(pool))
		;
	tpool_retire_all_due(pool);
	tpool_wind_down(pool);
	tpool_try_terminate(pool);

	tpool_put_user(pool);
	raw_spin_unlock_irq(&pool->lock);
}

void tpool_shutdown(struct tpool *pool)
{
	if (!WARN(pool == tpool_default, pr_fmt("the default pool cannot be shut down\n")))
		shut_down(pool, TPOOL_SHUTDOWN);
}
EXPORT_SYMBOL_GPL(tpool_shutdown);

void tpool_shutdown_now(struct tpool *pool)
{
	if (!WARN(pool == tpool_default, pr_fmt("the default pool cannot be shut down\n")))
		shut_down(pool, TPOOL_STOPPING);
}
EXPORT_SYMBOL_GPL(tpool_shutdown_now);

int tpool_await_termination(struct tpool *pool, long timeout_jiffies)
{
	struct tpool_waiter waiter;
	int err = 0;

	might_sleep();
	if (tpool_is_inside(pool, TPOOL_IN_CALLBACK))
		return -EDEADLK;
	if (timeout_jiffies == MAX_SCHEDULE_TIMEOUT)
		tpool_lockdep_wait(TPOOL_DEP_POOL, &pool->key);

	raw_spin_lock_irq(&pool->lock);
	if (pool->state != TPOOL_TERMINATED)
		err = tpool_sleep(pool, &pool->watchers, &waiter, TASK_INTERRUPTIBLE,
				  timeout_jiffies);
	raw_spin_unlock_irq(&pool->lock);
	return err;
}
EXPORT_SYMBOL_GPL(tpool_await_termination);

/* Shuts down, and waits until no task, worker or caller is left in the pool. */
void tpool_terminate(struct tpool *pool)
{
	struct tpool_waiter waiter;

	tpool_lockdep_wait(TPOOL_DEP_POOL, &pool->key);
	shut_down(pool, TPOOL_SHUTDOWN);

	raw_spin_lock_irq(&pool->lock);
	while (pool->state != TPOOL_TERMINATED || pool->nr_users)
		tpool_waiter_sleep(&pool->lock, &pool->watchers, &waiter, TASK_UNINTERRUPTIBLE,
				   MAX_SCHEDULE_TIMEOUT);
	raw_spin_unlock_irq(&pool->lock);
}
