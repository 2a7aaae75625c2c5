/* SPDX-License-Identifier: GPL-2.0 */
/* A pool's memory, with that of its shards. */
#ifndef _TPOOL_SHARDS_H
#define _TPOOL_SHARDS_H

#include "core/pool.h"

struct tpool *tpool_alloc(const struct tpool_config *config, const struct tpool_services *services);
void tpool_stop_shards(struct tpool *pool);
void tpool_free_memory(struct tpool *pool);

#endif /* _TPOOL_SHARDS_H */
