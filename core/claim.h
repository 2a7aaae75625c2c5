/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A task's claim: one word that says which shard owns the task, or did last,
 * and how often it is disabled. It is zero until the task is first accepted.
 *
 * Only the holder of a shard's lock changes the owner to or from that shard. If
 * the word names a shard of some pool, any run of the task on that pool is in
 * that shard's table of calls.
 */
#ifndef _TPOOL_CLAIM_H
#define _TPOOL_CLAIM_H

#include <linux/bitfield.h>

#include "core/shard.h"

#define TPOOL_CLAIM_OWNED	0x00000001U
#define TPOOL_CLAIM_TAG		0x000ffffeU
#define TPOOL_CLAIM_DISABLED	0xfff00000U

static __always_inline bool tpool_claim_names(int claim, const struct tpool_shard *shard)
{
	return (claim & TPOOL_CLAIM_TAG) == shard->tag;
}

/* The task may have a run in progress on a sibling of @shard. */
static inline bool tpool_claim_is_foreign(int claim, const struct tpool_shard *shard)
{
	return shard->has_siblings && claim & TPOOL_CLAIM_TAG && !tpool_claim_names(claim, shard);
}

/* The shard of @pool that @claim names, or NULL. Under RCU, or with interrupts off. */
static inline struct tpool_shard *tpool_shard_in(struct tpool *pool, int claim)
{
	struct tpool_shard *shard = pool->lone ?: tpool_shard_by_claim(claim);

	return shard && shard->pool == pool && tpool_claim_names(claim, shard) ? shard : NULL;
}

/* The shard of @pool that owns @task, or NULL. Only that shard's lock keeps it so. */
static inline struct tpool_shard *tpool_owner(struct tpool *pool, const struct tpool_task *task)
{
	int claim = atomic_read(&task->claim);

	return claim & TPOOL_CLAIM_OWNED ? tpool_shard_in(pool, claim) : NULL;
}

/*
 * Makes @task the shard's, if its claim is still @seen. Nothing may fail after
 * this, so that whoever gets -EBUSY can count on the task having an ending.
 */
static __always_inline bool tpool_claim(struct tpool_shard *shard, struct tpool_task *task,
					int seen)
{
	tpool_assert_locked(shard);
	/* Pairs with tpool_release(), which may be under another shard's lock. */
	return atomic_try_cmpxchg_acquire(&task->claim, &seen, shard->tag | TPOOL_CLAIM_OWNED);
}

/* The last touch. */
static __always_inline void tpool_release(struct tpool_task *task)
{
	/* Pairs with tpool_claim(). */
	smp_mb__before_atomic();
	atomic_andnot(TPOOL_CLAIM_OWNED, &task->claim);
	/* Pairs with tpool_is_owned(): the run that follows sees what that caller stored. */
	smp_mb__after_atomic();
}

/* For a submitter who is about to get -EBUSY, and will rely on the task's next run. */
static inline bool tpool_is_owned(const struct tpool_task *task)
{
	/* Pairs with the second barrier in tpool_release(). */
	smp_mb();
	return atomic_read(&task->claim) & TPOOL_CLAIM_OWNED;
}

#endif /* _TPOOL_CLAIM_H */
