/* SPDX-License-Identifier: GPL-2.0 */
/* What becomes of a task that finds its shard saturated. */
#ifndef _TPOOL_SATURATION_H
#define _TPOOL_SATURATION_H

#include "core/admit.h"
#include "core/suspend.h"

int tpool_apply_policy(struct tpool_shard *shard, struct tpool_request *request,
		       unsigned long irq_flags);
void tpool_turn_away(struct tpool_shard *shard, struct list_head *blocked, int result);

/* With no lock held. */
static inline void tpool_finish_request(struct tpool *pool, struct tpool_request *request)
{
	if (request->holds_freezer)
		tpool_end_freezable_inline();
	if (request->holds_pool)
		tpool_put(pool);
}

#endif /* _TPOOL_SATURATION_H */
