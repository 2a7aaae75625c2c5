/* SPDX-License-Identifier: GPL-2.0 */
/* The table of statistics. */
#ifndef _TPOOL_STATS_H
#define _TPOOL_STATS_H

#include "core/shard.h"

struct tpool_statistic {
	const char *name;
	const char *help;
	bool is_counter;
	size_t offset;			/* in struct tpool_stats, with its size */
	size_t size;
	u64 (*read)(struct tpool *pool);	/* for one that is not there; may sleep */
};

#define TPOOL_MAX_STATISTICS 32

/* Ends with an empty row. */
extern const struct tpool_statistic tpool_statistics[TPOOL_MAX_STATISTICS + 1];

u64 tpool_read_statistic(struct tpool *pool, const struct tpool_statistic *statistic);
void tpool_shard_stats(struct tpool_shard *shard, struct tpool_stats *stats);

#endif /* _TPOOL_STATS_H */
