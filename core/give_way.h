/* SPDX-License-Identifier: GPL-2.0 */
/* Holding back from a shard's lock that is found taken. */
#ifndef _TPOOL_GIVE_WAY_H
#define _TPOOL_GIVE_WAY_H

#include "core/worker.h"

void tpool_worker_gives_way(struct tpool_worker *worker);
void tpool_submitter_gives_way(struct tpool_shard *shard);

#endif /* _TPOOL_GIVE_WAY_H */
