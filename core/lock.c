// SPDX-License-Identifier: GPL-2.0
/* The pool's lock, and what its holder may do with all shards. See lock.h. */

#include "core/lock.h"

void tpool_add_pool_lock(struct tpool_shard *shard)
	__must_hold(&shard->lock)
{
	struct tpool *pool = shard->pool;

	tpool_assert_locked(shard);
	if (!raw_spin_trylock(&pool->lock)) {
		raw_spin_unlock(&shard->lock);
		raw_spin_lock(&pool->lock);
		raw_spin_lock(&shard->lock);
	}
	__release(&pool->lock);
	shard->pool_locked = true;
}

void tpool_drop_pool_lock(struct tpool_shard *shard)
{
	tpool_assert_locked(shard);
	shard->pool_locked = false;
	__acquire(&shard->pool->lock);
	raw_spin_unlock(&shard->pool->lock);
}

static void join(struct tpool_shard_set *set, struct tpool_shard *shard)
{
	if (test_bit(shard->index, set->bits))
		return;
	set_bit(shard->index, set->bits);
	/* Pairs with itself: of one shard that idles and one that backs up, one sees the other. */
	atomic_inc_return(&set->count);
}

/* Lets its siblings know what @shard needs. True if one of them may have it. */
bool tpool_advertise(struct tpool_shard *shard)
{
	struct tpool *pool = shard->pool;

	tpool_assert_locked(shard);
	if (!shard->steals)
		return false;
	if (tpool_has_nothing_to_do(shard)) {
		join(&pool->idle, shard);
		return atomic_read(&pool->backlogged.count);
	}
	if (tpool_shard_backlog(shard)) {
		join(&pool->backlogged, shard);
		return atomic_read(&pool->idle.count);
	}
	return false;
}

bool __tpool_reach(struct tpool_shard *shard)
{
	raw_spin_lock_nested(&shard->lock, ++shard->pool->nr_reached);
	__release(&shard->lock);
	shard->pool_locked = true;
	return true;
}

void __tpool_unreach(struct tpool_shard *shard)
{
	tpool_advertise(shard);
	shard->pool_locked = false;
	shard->pool->nr_reached--;
	__acquire(&shard->lock);
	raw_spin_unlock(&shard->lock);
}

/* Makes @to the shard that is held with the pool's lock, which is kept. Returns @to. */
struct tpool_shard *tpool_switch(struct tpool_shard *from, struct tpool_shard *to)
	__must_hold(&from->lock)
{
	tpool_assert_pool_locked(from->pool);
	if (from != to) {
		tpool_advertise(from);
		from->pool_locked = false;
		raw_spin_unlock(&from->lock);
		raw_spin_lock(&to->lock);
		to->pool_locked = true;
	}
	return to;
}

static void tell_shards(struct tpool *pool)
{
	struct tpool_shard *shard;

	tpool_for_each_shard(shard, pool) {
		bool reached = tpool_reach(shard);

		shard->coupled = pool->nr_couplers || pool->nr_observers;
		shard->observed = pool->nr_observers;
		tpool_update_detours(shard);
		tpool_unreach(shard, reached);
	}
}

static void count(struct tpool *pool, unsigned int *counter, int change)
{
	tpool_assert_pool_locked(pool);
	*counter += change;
	if (!*counter || *counter == change)
		tell_shards(pool);
}

/* From +1 until -1, nothing changes in any shard without the pool's lock, which so covers all. */
void tpool_couple(struct tpool *pool, int change)
{
	if (!pool->lone)
		count(pool, &pool->nr_couplers, change);
}

/* The same, and no task takes the fast path. */
void tpool_observe(struct tpool *pool, int change)
{
	count(pool, &pool->nr_observers, change);
}

/* Returns a number above all tickets so far, and not above any later one. Shards are coupled. */
u64 tpool_cut_tickets(struct tpool *pool)
{
	struct tpool_shard *shard;
	u64 cutoff = 0;

	tpool_assert_pool_locked(pool);
	tpool_for_each_shard(shard, pool)
		cutoff = max(cutoff, shard->next_ticket);
	tpool_for_each_shard(shard, pool)
		shard->next_ticket = cutoff;
	return cutoff;
}
