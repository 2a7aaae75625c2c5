/* SPDX-License-Identifier: GPL-2.0 */
/* Making a shard smaller. */
#ifndef _TPOOL_RETIRE_H
#define _TPOOL_RETIRE_H

#include "threads/crew.h"

unsigned int tpool_lasting_size(const struct tpool_shard *shard);
void tpool_give_up_unborn(struct tpool_shard *shard, unsigned int keep);
void tpool_retire_due(struct tpool_shard *shard);
void tpool_retire_all_due(struct tpool_shard *shard);
void tpool_keepalive_timer(struct timer_list *timer);

#endif /* _TPOOL_RETIRE_H */
