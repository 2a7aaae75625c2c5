// SPDX-License-Identifier: GPL-2.0
/* Flushing and draining a pool. */

#include "core/flush.h"

#include "core/context.h"
#include "core/debug.h"
#include "core/ledger.h"
#include "core/lock.h"
#include "core/sleep.h"

/*
 * Admits the pool's timed tasks that are due, for a caller who treats them differently
 * from those that are not. Holds the pool's lock, and may let go of it.
 */
void tpool_catch_up(struct tpool_shard *shard)
{
	struct tpool_shard *held = shard, *next;

	tpool_for_each_shard(next, shard->pool) {
		held = tpool_switch(held, next);
		if (held->stats.delayed)
			shard->pool->services->catch_up(held);
	}
	tpool_switch(held, shard);
}

/* Waits for the @outstanding tasks, of @group or with NULL of all, with tickets below @cutoff. */
int tpool_flush_ledger(struct tpool_shard *shard, struct tpool_group *group, u64 cutoff,
		       unsigned int outstanding)
{
	struct tpool_ledger *ledger = group ? &group->flushers : &shard->pool->flushers;
	struct tpool_flusher flusher;
	int err;

	tpool_assert_pool_locked(shard->pool);
	if (!outstanding)
		return 0;
	tpool_ledger_add(ledger, &flusher, cutoff, outstanding);
	flusher.waiter.group = group;
	flusher.waiter.cutoff = cutoff;
	err = tpool_sleep(shard, &flusher.waiter, TASK_UNINTERRUPTIBLE, MAX_SCHEDULE_TIMEOUT,
			  TPOOL_SLEEP_FOR_TASKS | TPOOL_SLEEP_MAY_FAIL | TPOOL_SLEEP_IN_LINE);
	if (err)
		tpool_ledger_abandon(ledger, &flusher);
	return err;
}

/* The shards are coupled. */
static unsigned int sum(struct tpool *pool, unsigned int (*count)(const struct tpool_shard *shard))
{
	struct tpool_shard *shard;
	unsigned int total = 0;

	tpool_assert_pool_locked(pool);
	tpool_for_each_shard(shard, pool)
		total += count(shard);
	return total;
}

static void flush(struct tpool_shard *held)
{
	struct tpool *pool = held->pool;
	bool in_parts = !pool->lone && !pool->flushers.covered;
	struct tpool_shard *shard;
	unsigned int outstanding;
	u64 cutoff;

	tpool_couple(pool, 1);
	cutoff = tpool_cut_tickets(pool);
	if (in_parts)
		tpool_for_each_shard(shard, pool)
			tpool_begin_flush_part(shard, cutoff);
	outstanding = sum(pool, tpool_ledger_count);
	if (in_parts)
		tpool_couple(pool, -1);

	tpool_flush_ledger(held, NULL, cutoff, outstanding);
	if (!in_parts)
		tpool_couple(pool, -1);
}

static void drain(struct tpool_shard *shard)
{
	struct tpool *pool = shard->pool;

	tpool_observe(pool, 1);
	if (sum(pool, tpool_outstanding))
		tpool_sleep_on(shard, &pool->drainers, TASK_UNINTERRUPTIBLE, MAX_SCHEDULE_TIMEOUT,
			       TPOOL_SLEEP_IN_LINE);
	tpool_observe(pool, -1);
}

static __always_inline int wait_for_tasks(struct tpool *pool, void (*wait)(struct tpool_shard *))
{
	struct tpool_shard *shard;

	might_sleep();
	if (pool == tpool_default)
		return -EPERM;
	if (tpool_is_inside(pool, TPOOL_IN_TASK))
		return -EDEADLK;
	tpool_lockdep_wait(TPOOL_DEP_POOL, &pool->key);

	shard = tpool_lock_pool_irq(pool);
	tpool_get(pool);
	tpool_catch_up(shard);
	wait(shard);
	tpool_put(pool);
	tpool_unlock_irq(shard);
	return 0;
}

int tpool_flush(struct tpool *pool)
{
	return wait_for_tasks(pool, flush);
}

int tpool_drain(struct tpool *pool)
{
	return wait_for_tasks(pool, drain);
}
