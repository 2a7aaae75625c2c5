/* SPDX-License-Identifier: GPL-2.0 */
/* The caller_runs policy. */
#ifndef _TPOOL_INLINE_RUN_H
#define _TPOOL_INLINE_RUN_H

#include "core/shard.h"

void tpool_run_inline(struct tpool_shard *shard, struct tpool_task *task);

#endif /* _TPOOL_INLINE_RUN_H */
