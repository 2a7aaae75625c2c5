/* SPDX-License-Identifier: GPL-2.0 */
/* Moving tasks to shards that can run them. */
#ifndef _TPOOL_SHARE_H
#define _TPOOL_SHARE_H

#include "core/shard.h"

void tpool_steal(struct tpool_shard *shard);
bool tpool_evacuate_some(struct tpool_shard *shard);

#endif /* _TPOOL_SHARE_H */
