/* SPDX-License-Identifier: GPL-2.0 */
/* Counting queued tasks by their function. */
#ifndef _TPOOL_CENSUS_H
#define _TPOOL_CENSUS_H

#include "core/shard.h"

typedef int (*tpool_count_fn)(void *function, void *data);

int tpool_census(struct tpool_shard *shard, enum tpool_walker walker, unsigned int limit,
		 tpool_count_fn count, void *data);

#endif /* _TPOOL_CENSUS_H */
