// SPDX-License-Identifier: GPL-2.0
/* A task that waits for its own pool must not keep that pool from getting on. */

#include "core/sleep.h"

#include "core/blocked.h"
#include "core/context.h"
#include "core/deadlock.h"
#include "core/lock.h"
#include "core/ready.h"

static void count_waiting_worker(struct tpool_shard *shard, int change)
{
	bool reached = tpool_reach(shard);

	shard->nr_waiting_workers += change;
	tpool_update_detours(shard);
	if (change > 0) {
		tpool_staff(shard);
		tpool_fill_room(shard, NULL);
	}
	tpool_unreach(shard, reached);
}

/* The caller is about to wait for tasks of the pool, of which it may or may not be one. */
void tpool_own_wait_begin(struct tpool_shard *shard, struct tpool_own_wait *own,
			  struct tpool_waiter *waiter, long timeout, bool may_fail)
{
	struct tpool_worker *worker = tpool_this_worker();
	struct tpool *pool = shard->pool;

	tpool_assert_pool_locked(pool);
	*own = (struct tpool_own_wait){ .waiter = waiter, .may_fail = may_fail };
	if (worker && worker->shard->pool == pool && worker->call.task && timeout > 0) {
		own->shard = worker->shard;
		count_waiting_worker(own->shard, 1);
	}

	if (timeout == MAX_SCHEDULE_TIMEOUT)
		own->nr_runs = !!own->shard + !!tpool_frame_find(TPOOL_IN_INLINE_RUN, pool);
	if (!own->nr_runs)
		return;
	tpool_couple(pool, 1);
	list_add(&own->link, &pool->own_waits);
	pool->nr_waiting_runs += own->nr_runs;
	if (!tpool_refuse_own_lane(own, worker))
		tpool_break_deadlock(pool);
	/* What keeps it from being a deadlock now may end without ending this wait. */
	tpool_watch(shard);
}

void tpool_own_wait_end(struct tpool *pool, struct tpool_own_wait *own)
{
	tpool_assert_pool_locked(pool);
	if (own->shard)
		count_waiting_worker(own->shard, -1);
	if (!own->nr_runs)
		return;
	pool->nr_waiting_runs -= own->nr_runs;
	list_del(&own->link);
	tpool_couple(pool, -1);
}

/*
 * Sleeps without the lock until @waiter, which has been added, is woken. Returns
 * what the waker said, or else -ETIMEDOUT, -ERESTARTSYS or -EDEADLK. The pool may
 * be destroyed as soon as the caller unlocks it.
 */
int tpool_sleep(struct tpool_shard *shard, struct tpool_waiter *waiter, unsigned int state,
		long timeout, unsigned int flags)
	__must_hold(&shard->lock)
{
	bool pool_locked = shard->pool_locked;
	struct tpool *pool = shard->pool;
	struct tpool_own_wait own;
	int err;

	tpool_get(pool);
	if (flags & TPOOL_SLEEP_FOR_TASKS)
		tpool_own_wait_begin(shard, &own, waiter, timeout, flags & TPOOL_SLEEP_MAY_FAIL);
	tpool_unlock_irq(shard);

	err = tpool_waiter_sleep(waiter, state, timeout, flags & TPOOL_SLEEP_IN_LINE ? pool : NULL);

	tpool_relock_irq(shard, pool_locked);
	if (flags & TPOOL_SLEEP_FOR_TASKS)
		tpool_own_wait_end(pool, &own);
	err = tpool_waiter_leave(waiter, err);
	tpool_put(pool);
	return err;
}

int tpool_sleep_on(struct tpool_shard *shard, struct list_head *list, unsigned int state,
		   long timeout, unsigned int flags)
{
	struct tpool_waiter waiter;

	tpool_waiter_add(&waiter, list);
	return tpool_sleep(shard, &waiter, state, timeout, flags);
}
