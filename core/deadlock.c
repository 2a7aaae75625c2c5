// SPDX-License-Identifier: GPL-2.0
/*
 * A wait could never end if the whole pool stands still, if some strict shards
 * wait only for each other, or if a serial group's run waits for its successor.
 * Each own wait couples the shards, so the pool's lock covers them all here.
 */

#include "core/deadlock.h"

#include "core/claim.h"
#include "core/context.h"
#include "core/lane.h"
#include "core/lock.h"
#include "core/state.h"

/* Some waiter may be free to go, and just not know it yet. Its group may then be gone. */
static bool wakeups_are_owed(void)
{
	/* Pairs with tpool_wakeups_paid(). */
	return atomic_read_acquire(&tpool_wakeups_owed);
}

static bool is_over(const struct tpool_own_wait *own)
{
	return READ_ONCE(own->waiter->woken) || own->waiter->doomed;
}

static void doom(struct tpool_own_wait *own)
{
	WRITE_ONCE(own->waiter->doomed, true);
	wake_up_process(own->waiter->thread);
}

static bool may_expire(const struct tpool_shard *shard)
{
	return shard->pool->config.expire_after_ms &&
	       (tpool_queue_has_ordinary(&shard->queue) ||
		tpool_queue_has_ordinary(&shard->waiting));
}

/* Whether every run waits for the pool, and no task could start or end but by one of them. */
static bool stands_still(struct tpool *pool)
{
	bool any_idle = false, any_stuck = false;
	struct tpool_own_wait *own;
	struct tpool_shard *shard;
	unsigned int nr_runs = 0;

	tpool_for_each_shard(shard, pool) {
		bool has_work = tpool_nr_ready(shard) || shard->stats.delayed;

		if (shard->nr_dropping || may_expire(shard) ||
		    (has_work && tpool_nr_on_workers(shard) < pool->config.max_size))
			return false;
		nr_runs += tpool_nr_on_workers(shard) + shard->nr_inline;
		any_idle |= tpool_has_nothing_to_do(shard);
		any_stuck |= has_work;
	}
	if (nr_runs != pool->nr_waiting_runs || wakeups_are_owed() ||
	    (any_idle && any_stuck && !(pool->config.flags & TPOOL_STRICT)))
		return false;

	list_for_each_entry(own, &pool->own_waits, link)
		if (is_over(own))
			return false;
	return true;
}

/* Whether @task is in @state, @waiter waits for that acceptance, and expiry will not end it. */
static bool stays(struct tpool *pool, const struct tpool_waiter *waiter,
		  const struct tpool_task *task, enum tpool_task_state state)
{
	return task && tpool_owner(pool, task) && task->state == state &&
	       task->ticket < waiter->cutoff &&
	       !(pool->config.expire_after_ms && tpool_can_drop(task) && !tpool_is_protected(task));
}

/* The shard whose workers alone can end the wait, or NULL if no such one is known. */
static struct tpool_shard *awaited_shard(struct tpool *pool, const struct tpool_waiter *waiter)
{
	const struct tpool_task *task = waiter->task;
	struct tpool_shard *shard;
	struct tpool_call *run;
	bool reached, found;

	if (waiter->group)
		task = tpool_lane_first_ahead(waiter->group);
	if (stays(pool, waiter, task, TPOOL_TASK_QUEUED))
		return tpool_owner(pool, task);

	shard = waiter->task ? tpool_shard_in(pool, atomic_read(&task->claim)) : NULL;
	if (!shard)
		return NULL;
	reached = tpool_reach(shard);
	run = tpool_find_run(shard, task);
	found = run && run->ticket < waiter->cutoff && !run->keeper &&
		!(run->type == TPOOL_CALL_RUN && run->is_inline);
	tpool_unreach(shard, reached);
	return found ? shard : NULL;
}

static bool is_stuck(const struct tpool_shard *shard)
{
	return shard && shard->nr_stuck >= shard->pool->config.max_size &&
	       shard->nr_stuck == tpool_nr_on_workers(shard) && !shard->substitute;
}

/* Starts from the shards whose workers all wait, and acquits each that waits for any other. */
static bool find_stuck_shards(struct tpool *pool)
{
	bool suspect = false, acquitted;
	struct tpool_own_wait *own;
	struct tpool_shard *shard;

	tpool_for_each_shard(shard, pool) {
		shard->nr_stuck = 0;
		suspect |= shard->nr_waiting_workers >= pool->config.max_size;
	}
	if (!suspect || wakeups_are_owed())
		return false;

	list_for_each_entry(own, &pool->own_waits, link)
		if (own->shard && !is_over(own))
			own->shard->nr_stuck++;
	do {
		acquitted = false;
		list_for_each_entry(own, &pool->own_waits, link) {
			if (is_stuck(own->shard) && !is_stuck(awaited_shard(pool, own->waiter))) {
				own->shard->nr_stuck = 0;
				acquitted = true;
			}
		}
	} while (acquitted);
	return true;
}

/* Fails the latest wait that can fail, of those that could never end. */
void tpool_break_deadlock(struct tpool *pool)
{
	struct tpool_own_wait *own;
	bool all;

	tpool_assert_pool_locked(pool);
	if (list_empty(&pool->own_waits))
		return;
	all = stands_still(pool);
	if (!all && !((pool->lone || pool->config.flags & TPOOL_STRICT) && find_stuck_shards(pool)))
		return;

	list_for_each_entry(own, &pool->own_waits, link) {
		if (own->may_fail && (all || is_stuck(own->shard))) {
			doom(own);
			return;
		}
	}
}

/* Fails a wait of @worker for a task that is behind it in a serial group. True if it is one. */
bool tpool_refuse_own_lane(struct tpool_own_wait *own, const struct tpool_worker *worker)
{
	struct tpool_group *group = own->shard ? worker->call.group : NULL;
	const struct tpool_task *task = own->waiter->task;

	if (!own->may_fail || !group || worker->call.type != TPOOL_CALL_RUN ||
	    group->config.max_running != 1 ||
	    !stays(group->pool, own->waiter, task, TPOOL_TASK_PARKED) || task->group != group)
		return false;
	doom(own);
	return true;
}
