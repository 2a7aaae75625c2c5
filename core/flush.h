/* SPDX-License-Identifier: GPL-2.0 */
/* Waiting for many tasks. */
#ifndef _TPOOL_FLUSH_H
#define _TPOOL_FLUSH_H

#include "core/shard.h"

void tpool_catch_up(struct tpool_shard *shard);
int tpool_flush_ledger(struct tpool_shard *shard, struct tpool_group *group, u64 cutoff,
		       unsigned int outstanding);

#endif /* _TPOOL_FLUSH_H */
