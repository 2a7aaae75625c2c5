/* SPDX-License-Identifier: GPL-2.0 */
/* The report of a pool that is stuck. */
#ifndef _TPOOL_STALL_H
#define _TPOOL_STALL_H

#include "core/shard.h"

void tpool_report_stall(struct tpool_shard *stuck, unsigned int seconds);

#endif /* _TPOOL_STALL_H */
