/* SPDX-License-Identifier: GPL-2.0 */
/* The watch over a shard in which tasks wait. */
#ifndef _TPOOL_WATCH_H
#define _TPOOL_WATCH_H

#include "core/shard.h"

/* All fields are L. */
struct tpool_watch {
	struct tpool_shard *shard;	/* I */
	struct work_struct work;
	const struct tpool_duty *duty;	/* the walk that is under way, or NULL */
	unsigned long grew_at;		/* jiffies */
	u64 progress;			/* as last seen */
	u64 pool_progress;		/* likewise, of all shards */
	unsigned long progress_at;	/* jiffies */
	u64 reported;			/* the progress at its last stall, plus one */
};

/* A module parameter. */
extern unsigned int tpool_stall_warn_s;

void tpool_watch_init(struct tpool_watch *watch, struct tpool_shard *shard);
void tpool_watch_stop(struct tpool_watch *watch);
void tpool_start_watch(struct tpool_shard *shard);
void tpool_retune_watch(struct tpool_shard *shard);

#endif /* _TPOOL_WATCH_H */
