/* SPDX-License-Identifier: GPL-2.0 */
/* Creating and joining kthreads. */
#ifndef _TPOOL_SPAWN_H
#define _TPOOL_SPAWN_H

#include "threads/crew.h"

void tpool_start_workers(struct tpool_shard *shard);
void tpool_report_start(struct tpool_shard *shard, int err);
void tpool_report_exit(struct tpool_member *member);
void tpool_join_exited(struct tpool_shard *shard);
int tpool_await_first_workers(struct tpool *pool);
void tpool_spawn_work(struct work_struct *work);
void tpool_join_work(struct work_struct *work);

#endif /* _TPOOL_SPAWN_H */
