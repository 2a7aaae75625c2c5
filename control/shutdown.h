/* SPDX-License-Identifier: GPL-2.0 */
/* From shutdown to termination. */
#ifndef _TPOOL_SHUTDOWN_H
#define _TPOOL_SHUTDOWN_H

#include "core/shard.h"

/* Runs a terminated hook that has no other thread to run it, apart from all else. */
extern struct workqueue_struct *tpool_hook_wq;

void tpool_wind_down(struct tpool_shard *shard);
void tpool_try_terminate(struct tpool_shard *shard);
void tpool_terminate_work(struct work_struct *work);
void tpool_terminate(struct tpool *pool);

#endif /* _TPOOL_SHUTDOWN_H */
