/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Locking a shard, and with it the pool.
 *
 * A shard's lock is enough for an ungrouped task that stays on that shard. All
 * else needs the pool's lock too, which is always held together with one shard's.
 * Its holder alone may reach for further shards, and so in any order. While a
 * shard is coupled, whoever locks it gets the pool's lock as well.
 *
 * A lone shard's lock is also its pool's, and all this costs nothing.
 */
#ifndef _TPOOL_LOCK_H
#define _TPOOL_LOCK_H

#include <linux/sched.h>

#include "core/flush_part.h"

void tpool_add_pool_lock(struct tpool_shard *shard);
void tpool_drop_pool_lock(struct tpool_shard *shard);
struct tpool_shard *tpool_switch(struct tpool_shard *from, struct tpool_shard *to);
bool __tpool_reach(struct tpool_shard *shard);
void __tpool_unreach(struct tpool_shard *shard);
void tpool_couple(struct tpool *pool, int change);
void tpool_observe(struct tpool *pool, int change);
u64 tpool_cut_tickets(struct tpool *pool);
bool tpool_advertise(struct tpool_shard *shard);

/* In share.c, since it moves tasks. */
void tpool_leave_siblings(struct tpool_shard *shard);

/* Gets the pool's lock beside that of @shard, which it may let go of meanwhile. */
static __always_inline void tpool_widen(struct tpool_shard *shard)
{
	if (unlikely(!shard->pool_locked))
		tpool_add_pool_lock(shard);
}

static __always_inline void tpool_widen_if_coupled(struct tpool_shard *shard)
{
	if (unlikely(shard->detours & TPOOL_DETOUR_COUPLED))
		tpool_add_pool_lock(shard);
}

static __always_inline void tpool_lock_irq(struct tpool_shard *shard)
	__acquires(&shard->lock)
{
	raw_spin_lock_irq(&shard->lock);
	tpool_widen_if_coupled(shard);
}

static __always_inline unsigned long tpool_lock_irqsave(struct tpool_shard *shard)
	__acquires(&shard->lock)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&shard->lock, flags);
	tpool_widen_if_coupled(shard);
	return flags;
}

static __always_inline bool tpool_concerns_siblings(const struct tpool_shard *shard)
{
	return unlikely(shard->has_siblings) &&
	       (shard->steals || shard->pool_locked || tpool_flush_part_is_over(shard));
}

/* These two let go of the pool's lock too. */
static __always_inline void tpool_unlock_irq(struct tpool_shard *shard)
	__releases(&shard->lock)
{
	if (tpool_concerns_siblings(shard))
		tpool_leave_siblings(shard);
	raw_spin_unlock_irq(&shard->lock);
}

static __always_inline void tpool_unlock_irqrestore(struct tpool_shard *shard, unsigned long flags)
	__releases(&shard->lock)
{
	if (tpool_concerns_siblings(shard))
		tpool_leave_siblings(shard);
	raw_spin_unlock_irqrestore(&shard->lock, flags);
}

/* Returns the shard that is locked with it. */
static inline struct tpool_shard *tpool_lock_pool_irq(struct tpool *pool)
	__acquires(&pool->shards[0]->lock)
{
	struct tpool_shard *shard = pool->shards[0];

	raw_spin_lock_irq(&shard->lock);
	tpool_widen(shard);
	return shard;
}

/* Takes again what was held when @shard->pool_locked was @pool_locked. */
static inline void tpool_relock_irq(struct tpool_shard *shard, bool pool_locked)
	__acquires(&shard->lock)
{
	tpool_lock_irq(shard);
	if (pool_locked)
		tpool_widen(shard);
}

/* Lets interrupts and other threads in, between the steps of a long job. */
static inline void tpool_lock_break(struct tpool_shard *shard)
	__must_hold(&shard->lock)
{
	bool pool_locked = shard->pool_locked;

	tpool_unlock_irq(shard);
	cond_resched();
	tpool_relock_irq(shard, pool_locked);
}

/* Under the pool's lock, locks @shard unless the caller has. The result is for tpool_unreach(). */
static inline bool tpool_reach(struct tpool_shard *shard)
{
	tpool_assert_pool_locked(shard->pool);
	return !shard->pool_locked && __tpool_reach(shard);
}

static inline void tpool_unreach(struct tpool_shard *shard, bool reached)
{
	if (reached)
		__tpool_unreach(shard);
}

/* A shard that could take a task from a sibling. */
static inline bool tpool_has_nothing_to_do(const struct tpool_shard *shard)
{
	/* One that has given up its reserve worker might wait for memory to get another. */
	return !shard->load.assigned && !shard->queue.length && !shard->substitute &&
	       (shard->load.threads || !(shard->pool->config.flags & TPOOL_MEM_RECLAIM));
}

#endif /* _TPOOL_LOCK_H */
