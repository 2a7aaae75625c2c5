/* SPDX-License-Identifier: GPL-2.0 */
/* Running a shard's tasks on a worker, which lets go of its lock meanwhile. */
#ifndef _TPOOL_RUN_H
#define _TPOOL_RUN_H

#include "core/worker.h"

void tpool_run_tasks(struct tpool_worker *worker);

/* A worker above max_size takes only what was promised. */
static __always_inline bool tpool_has_task(const struct tpool_shard *shard)
{
	return shard->nr_promised ||
	       (shard->queue.length && shard->load.threads <= shard->pool->config.max_size);
}

#endif /* _TPOOL_RUN_H */
