// SPDX-License-Identifier: GPL-2.0
/* A shard's part in a flush. See flush_part.h. */

#include "core/flush_part.h"

/* The shards are coupled, and the pool's ledger is empty. */
void tpool_begin_flush_part(struct tpool_shard *shard, u64 cutoff)
{
	tpool_assert_pool_locked(shard->pool);
	shard->flush_left = tpool_outstanding(shard);
	if (shard->flush_left)
		shard->flush_cutoff = cutoff;
}

void tpool_end_flush_part(struct tpool_shard *shard)
{
	tpool_assert_pool_locked(shard->pool);
	tpool_ledger_end(&shard->pool->flushers, shard->flush_cutoff - 1);
	shard->flush_cutoff = 0;
}

/* The task with @ticket goes to another shard. */
void tpool_move_flush_part(struct tpool_shard *from, struct tpool_shard *to, u64 ticket)
{
	if (ticket >= from->flush_cutoff)
		return;
	if (!to->flush_cutoff)
		tpool_ledger_extend_first(&to->pool->flushers);
	to->flush_cutoff = from->flush_cutoff;
	to->flush_left++;
	tpool_count_off(from, ticket);
}
