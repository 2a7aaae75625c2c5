// SPDX-License-Identifier: GPL-2.0
/*
 * Stealing. Before it unlocks a shard, each holder enters it in the pool's set of
 * idle or of backlogged shards, if it belongs there. Whoever finds both sets in
 * use moves tasks. A shard leaves a set only then, so that shards which all have
 * work of their own only ever read the sets.
 */

#include "core/share.h"

#include <linux/sched/clock.h>

#include "core/blocked.h"
#include "core/lock.h"

/* A theft holds up its victim for longer than the shortest tasks take to run. */
#define STEAL_PERIOD_NS 10000

/* The member that is nearest to @near, which may be that itself. */
static struct tpool_shard *member(struct tpool_shard_set *set, struct tpool_shard *near)
{
	struct tpool *pool = near->pool;

	/* Bits are set without the pool's lock. One that is missed is its setter's to act on. */
	for (unsigned int i = 0; i < pool->nr_shards; i++) {
		unsigned int index = (near->index + i) % pool->nr_shards;

		if (test_bit(index, set->bits))
			return pool->shards[index];
	}
	return NULL;
}

static void leave(struct tpool_shard_set *set, struct tpool_shard *shard)
{
	tpool_assert_locked(shard);
	clear_bit(shard->index, set->bits);
	atomic_dec(&set->count);
}

static bool may_match(struct tpool *pool)
{
	return atomic_read(&pool->idle.count) > 0 && atomic_read(&pool->backlogged.count) > 0;
}

/* Moves one task. As far as @spare goes, and the capacity of @to, it is half the backlog. */
static void hand_over(struct tpool_shard *from, struct tpool_shard *to, unsigned int *spare)
{
	unsigned int more = min((tpool_shard_backlog(from) - 1) / 2, *spare);

	tpool_transfer(from, to, tpool_queue_first(&from->queue));
	for (; more && tpool_nr_queued(to) < to->pool->config.queue_capacity; more--, --*spare)
		tpool_transfer(from, to, tpool_queue_first(&from->queue));
	to->stole_at = local_clock();
	tpool_fill_room(from, NULL);
}

static void match(struct tpool_shard *from, struct tpool_shard *to, unsigned int *spare)
{
	struct tpool *pool = from->pool;
	bool reached_from = tpool_reach(from);
	bool reached_to = tpool_reach(to);

	if (tpool_shard_backlog(from) && tpool_has_nothing_to_do(to))
		hand_over(from, to, spare);
	if (!tpool_shard_backlog(from))
		leave(&pool->backlogged, from);
	if (!tpool_has_nothing_to_do(to))
		leave(&pool->idle, to);
	tpool_unreach(to, reached_to);
	tpool_unreach(from, reached_from);
}

static void share(struct tpool_shard *shard)
{
	struct tpool *pool = shard->pool;
	unsigned int spare = TPOOL_BATCH - 1;
	struct tpool_shard *from, *to;

	tpool_assert_pool_locked(pool);
	for (int count = 0; may_match(pool); count++) {
		if (count == TPOOL_BATCH) {
			tpool_request_chores(shard);
			return;
		}
		from = member(&pool->backlogged, shard);
		to = member(&pool->idle, shard);
		if (!from || !to)
			return;
		match(from, to, &spare);
	}
}

/* May let go of the lock of @shard, and may return with the pool's. */
static void seek_work(struct tpool_shard *shard)
{
	if (tpool_advertise(shard))
		tpool_widen(shard);
	if (shard->pool_locked)
		share(shard);
}

/* Likewise. */
static void report_flush_part(struct tpool_shard *shard)
{
	if (unlikely(tpool_flush_part_is_over(shard))) {
		tpool_widen(shard);
		if (tpool_flush_part_is_over(shard))
			tpool_end_flush_part(shard);
	}
}

static bool would_steal_too_soon(struct tpool *pool, u64 stole_at)
{
	return atomic_read(&pool->backlogged.count) && local_clock() - stole_at < STEAL_PERIOD_NS;
}

/* Unlocks an idle shard without telling its siblings, until it may steal again. */
static void wait_to_steal(struct tpool_shard *shard)
	__must_hold(&shard->lock)
{
	u64 stole_at = shard->stole_at;

	report_flush_part(shard);
	if (shard->pool_locked)
		tpool_drop_pool_lock(shard);
	raw_spin_unlock_irq(&shard->lock);
	/* A task that this misses waits for the rest of the period. */
	while (!data_race(tpool_nr_ready(shard)) && !need_resched() &&
	       would_steal_too_soon(shard->pool, stole_at))
		cpu_relax();
	tpool_lock_irq(shard);
}

/* For a worker that has no task. May let go of the lock, and may return with the pool's. */
void tpool_steal(struct tpool_shard *shard)
{
	/* With the pool's lock, it may have advertised others, and has to match them now. */
	if (!shard->pool_locked && tpool_has_nothing_to_do(shard) &&
	    would_steal_too_soon(shard->pool, shard->stole_at))
		wait_to_steal(shard);
	seek_work(shard);
}

/* @shard is about to be unlocked. */
void tpool_leave_siblings(struct tpool_shard *shard)
{
	report_flush_part(shard);
	seek_work(shard);
	if (shard->pool_locked)
		tpool_drop_pool_lock(shard);
}

/* Moves a batch of the ready tasks of a shard that has a substitute. True if any is left. */
bool tpool_evacuate_some(struct tpool_shard *shard)
{
	tpool_assert_pool_locked(shard->pool);
	for (int count = 0; count < TPOOL_BATCH && tpool_nr_ready(shard); count++)
		tpool_transfer(shard, shard->substitute, tpool_first_ready(shard));
	return tpool_nr_ready(shard);
}
