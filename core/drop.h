/* SPDX-License-Identifier: GPL-2.0 */
/* Ending an accepted task with its drop callback. */
#ifndef _TPOOL_DROP_H
#define _TPOOL_DROP_H

#include "core/shard.h"

void tpool_drop(struct tpool_shard *shard, struct tpool_task *task, enum tpool_drop_reason why);
void tpool_drop_pending(struct tpool_shard *shard, struct tpool_task *task,
			enum tpool_drop_reason why);
void tpool_drop_later(struct tpool_shard *shard, struct tpool_task *task,
		      enum tpool_drop_reason why);
bool tpool_drops_lag(struct tpool *pool);
bool tpool_sweep_queue(struct tpool_shard *shard, struct tpool_queue *queue);
void tpool_do_chores(struct work_struct *work);

#endif /* _TPOOL_DROP_H */
