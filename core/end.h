/* SPDX-License-Identifier: GPL-2.0 */
/* The end of a task's acceptance, and telling all who may have waited for it. */
#ifndef _TPOOL_END_H
#define _TPOOL_END_H

#include "core/call.h"

void tpool_withdraw(struct tpool_shard *shard, struct tpool_task *task);
void tpool_retire_ticket(struct tpool_shard *shard, u64 ticket, struct tpool_group *group);
void tpool_group_put(struct tpool_group *group);
void tpool_end_call(struct tpool_shard *shard, struct tpool_call *call);
void tpool_end_unrun(struct tpool_shard *shard, struct tpool_task *task);
void tpool_defer_drop(struct tpool_shard *shard, struct tpool_task *task);

#endif /* _TPOOL_END_H */
