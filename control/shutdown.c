// SPDX-License-Identifier: GPL-2.0
/* From its shutdown on, a pool's shards stay coupled, so any of its locks covers them all. */

#include "control/shutdown.h"

#include "core/context.h"
#include "core/debug.h"
#include "core/drop.h"
#include "core/flush.h"
#include "core/lock.h"
#include "core/ready.h"
#include "core/saturation.h"
#include "core/sleep.h"
#include "core/suspend.h"
#include "kinds/timed.h"
#include "threads/retire.h"
#include "threads/spawn.h"

struct workqueue_struct *tpool_hook_wq;

static bool is_quiet(const struct tpool_shard *shard)
{
	return !shard->load.threads && !shard->crew->nr_present && !tpool_outstanding(shard) &&
	       !shard->stats.delayed && !shard->nr_rejecting;
}

/* NULL once no callback is left to come but the terminated hook. It tries @here first. */
static struct tpool_shard *unquiet_shard(struct tpool_shard *here)
{
	struct tpool_shard *shard;

	tpool_assert_pool_locked(here->pool);
	if (!is_quiet(here))
		return here;
	tpool_for_each_shard(shard, here->pool)
		if (!is_quiet(shard))
			return shard;
	return NULL;
}

static void finish_if_joined(struct tpool *pool)
{
	struct tpool_shard *shard;

	tpool_for_each_shard(shard, pool)
		if (shard->crew->nr_unjoined)
			return;

	WRITE_ONCE(pool->state, TPOOL_TERMINATED);
	tpool_wake_all(&pool->awaiters, 0);
	tpool_wake_closers(pool);
	tpool_for_each_shard(shard, pool)
		tpool_wake_all(&shard->crew->starters, 0);
}

static void let_workers_go(struct tpool_shard *shard)
{
	bool reached = tpool_reach(shard);

	tpool_give_up_unborn(shard, 0);
	tpool_retire_due(shard);
	tpool_unreach(shard, reached);
}

/* Any context. The hook may sleep, and so is left to a thread. */
void tpool_wind_down(struct tpool_shard *shard)
{
	struct tpool *pool = shard->pool;
	struct tpool_shard *unquiet;

	/* It needs every worker that it has, and is far from quiet. */
	if (tpool_shard_backlog(shard) && shard->load.threads <= pool->config.max_size)
		return;

	let_workers_go(shard);
	unquiet = unquiet_shard(shard);
	/* A shard whose last task moved to a sibling has no ending of its own to bring it here. */
	if (unquiet && unquiet != shard)
		let_workers_go(unquiet);
	if (unquiet || pool->state == TPOOL_TERMINATED)
		return;
	if (pool->terminated_hook == TPOOL_HOOK_DONE)
		finish_if_joined(pool);
	else if (pool->terminated_hook == TPOOL_HOOK_DUE && pool->nr_closers)
		tpool_wake_closers(pool);
	else if (pool->terminated_hook == TPOOL_HOOK_DUE)
		tpool_queue_work(pool, tpool_hook_wq, &pool->terminate_work);
}

/* The hook runs in a thread that only this pool needs, wherever there is one. */
void tpool_try_terminate(struct tpool_shard *shard)
	__must_hold(&shard->lock)
{
	struct tpool *pool = shard->pool;
	struct tpool_frame frame = { .kind = TPOOL_IN_TERMINATED, .pool = pool };

	let_workers_go(shard);
	if (pool->terminated_hook == TPOOL_HOOK_DUE && !unquiet_shard(shard)) {
		pool->terminated_hook = TPOOL_HOOK_RUNNING;
		tpool_unlock_irq(shard);
		tpool_frame_enter(&frame);
		pool->ops.terminated(pool);
		tpool_frame_exit(&frame);
		tpool_lock_irq(shard);
		pool->terminated_hook = TPOOL_HOOK_DONE;
	}
	tpool_wind_down(shard);
}

void tpool_terminate_work(struct work_struct *work)
{
	struct tpool *pool = container_of(work, struct tpool, terminate_work);
	struct tpool_shard *shard = tpool_lock_pool_irq(pool);

	tpool_try_terminate(shard);
	tpool_put(pool);
	tpool_unlock_irq(shard);
}

static void set_state(struct tpool *pool, enum tpool_state state)
{
	struct tpool_shard *shard;

	if (pool->state == TPOOL_RUNNING)
		tpool_couple(pool, 1);
	WRITE_ONCE(pool->state, max(pool->state, state));
	tpool_for_each_shard(shard, pool) {
		bool reached = tpool_reach(shard);

		tpool_update_detours(shard);
		tpool_unreach(shard, reached);
	}
}

/* No worker of a frozen pool keeps its promise until the thaw, which may be waiting for us. */
static void take_back_promises(struct tpool_shard *shard)
{
	while (shard->nr_promised && tpool_is_frozen(shard->pool)) {
		tpool_transfer(shard, shard,
			       list_first_entry(&shard->promised, struct tpool_task, link));
		tpool_lock_break(shard);
	}
}

/* Tasks move between the queues meanwhile, so it goes on until it has found none in any. */
static void drop_queues(struct tpool_shard *first)
{
	struct tpool_shard *held = first, *shard;
	bool found;

	do {
		found = false;
		tpool_for_each_shard(shard, first->pool) {
			held = tpool_switch(held, shard);
			take_back_promises(shard);
			while (tpool_sweep_queue(shard, &shard->queue) ||
			       tpool_sweep_queue(shard, &shard->waiting))
				found = true;
		}
	} while (found);
	tpool_switch(held, first);
}

static void visit_shards(struct tpool_shard *first, void (*visit)(struct tpool_shard *shard))
{
	struct tpool_shard *held = first, *shard;

	tpool_for_each_shard(shard, first->pool) {
		held = tpool_switch(held, shard);
		visit(shard);
	}
	tpool_switch(held, first);
}

static void refuse_newcomers(struct tpool_shard *shard)
{
	tpool_turn_away(shard, &shard->blocked_by_policy, -ESHUTDOWN);
	tpool_turn_away(shard, &shard->blocked_by_choice, -ESHUTDOWN);
	tpool_timers_drop_all(shard);
}

static void retire_idle(struct tpool_shard *shard)
{
	tpool_retire_all_due(shard);
	let_workers_go(shard);
}

/* Returns with the pool locked, and the caller one of its closers. */
static struct tpool_shard *begin_closing(struct tpool *pool, enum tpool_state state)
	__acquires(&pool->shards[0]->lock)
{
	struct tpool_shard *shard;

	might_sleep();
	shard = tpool_lock_pool_irq(pool);
	tpool_get(pool);
	pool->nr_closers++;

	tpool_catch_up(shard);
	set_state(pool, state);
	visit_shards(shard, refuse_newcomers);
	if (state == TPOOL_STOPPING)
		drop_queues(shard);
	visit_shards(shard, retire_idle);
	return shard;
}

static void end_closing(struct tpool_shard *shard)
	__releases(&shard->lock)
{
	tpool_try_terminate(shard);
	shard->pool->nr_closers--;
	tpool_put(shard->pool);
	tpool_unlock_irq(shard);
}

/* Inline, so that the warning names the call that was made. */
static __always_inline bool may_shut_down(struct tpool *pool)
{
	return !WARN(pool == tpool_default, pr_fmt("the default pool cannot be shut down\n"));
}

void tpool_shutdown(struct tpool *pool)
{
	if (may_shut_down(pool))
		end_closing(begin_closing(pool, TPOOL_SHUTDOWN));
}

void tpool_shutdown_now(struct tpool *pool)
{
	if (may_shut_down(pool))
		end_closing(begin_closing(pool, TPOOL_STOPPING));
}

int tpool_await_termination(struct tpool *pool, long timeout_jiffies)
{
	struct tpool_shard *shard;
	int err = 0;

	might_sleep();
	if (tpool_is_inside(pool, TPOOL_IN_CALLBACK))
		return -EDEADLK;
	if (timeout_jiffies == MAX_SCHEDULE_TIMEOUT)
		tpool_lockdep_wait(TPOOL_DEP_POOL, &pool->key);

	shard = tpool_lock_pool_irq(pool);
	if (pool->state != TPOOL_TERMINATED)
		err = tpool_sleep_on(shard, &pool->awaiters, TASK_INTERRUPTIBLE, timeout_jiffies,
				     0);
	tpool_unlock_irq(shard);
	return err;
}

/* Shuts down, and waits until no task or worker is left. It relies on no kworker for that. */
void tpool_terminate(struct tpool *pool)
{
	struct tpool_shard *shard;

	tpool_lockdep_wait(TPOOL_DEP_POOL, &pool->key);
	shard = begin_closing(pool, TPOOL_SHUTDOWN);
	while (pool->state != TPOOL_TERMINATED) {
		pool->closer_has_work = false;
		visit_shards(shard, tpool_join_exited);
		tpool_try_terminate(shard);
		if (!pool->closer_has_work && pool->state != TPOOL_TERMINATED)
			tpool_sleep_on(shard, &pool->closers, TASK_UNINTERRUPTIBLE,
				       MAX_SCHEDULE_TIMEOUT, TPOOL_SLEEP_IN_LINE);
	}
	end_closing(shard);
}
