/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A flush of a pool with several shards, when it is the only one. Each shard counts
 * its own tasks, and its whole part stands in the pool's ledger as one task. So the
 * shards need not be coupled meanwhile, as they are for any further flush.
 */
#ifndef _TPOOL_FLUSH_PART_H
#define _TPOOL_FLUSH_PART_H

#include "core/ledger.h"

void tpool_begin_flush_part(struct tpool_shard *shard, u64 cutoff);
void tpool_end_flush_part(struct tpool_shard *shard);
void tpool_move_flush_part(struct tpool_shard *from, struct tpool_shard *to, u64 ticket);

/* Its tasks have all ended, and the pool's ledger has yet to hear of it. */
static inline bool tpool_flush_part_is_over(const struct tpool_shard *shard)
{
	return shard->flush_cutoff && !shard->flush_left;
}

/* The tasks of @shard, as the pool's ledger counts them. */
static inline unsigned int tpool_ledger_count(const struct tpool_shard *shard)
{
	return tpool_outstanding(shard) - shard->flush_left + !!shard->flush_cutoff;
}

/* The task with @ticket has ended, on a shard with siblings. */
static inline void tpool_count_off(struct tpool_shard *shard, u64 ticket)
{
	tpool_assert_locked(shard);
	if (ticket >= shard->flush_cutoff) {
		if (shard->pool_locked)
			tpool_ledger_end(&shard->pool->flushers, ticket);
	} else if (!--shard->flush_left && shard->pool_locked) {
		tpool_end_flush_part(shard);
	}
}

#endif /* _TPOOL_FLUSH_PART_H */
