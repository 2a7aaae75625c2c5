/* SPDX-License-Identifier: GPL-2.0 */
/* Delayed and periodic tasks. */
#ifndef _TPOOL_TIMED_H
#define _TPOOL_TIMED_H

#include "core/kind.h"
#include "core/shard.h"

/* A shard's tasks that are not yet due. All fields are L. */
struct tpool_timers {
	struct tpool_shard *shard;	/* I */
	struct rb_root_cached tasks;	/* by deadline */
	struct hrtimer timer;		/* for the first of them */
	struct work_struct backlog;
};

extern const struct tpool_kind tpool_timed_kind;

void tpool_timers_init(struct tpool_timers *timers, struct tpool_shard *shard);
void tpool_timers_stop(struct tpool_timers *timers);
void tpool_timers_rearm(struct tpool_shard *shard);
void tpool_timers_catch_up(struct tpool_shard *shard);
void tpool_timers_drop_all(struct tpool_shard *shard);
void tpool_delay_until(struct tpool_shard *shard, struct tpool_timed_task *t, ktime_t deadline,
		       ktime_t now);

#endif /* _TPOOL_TIMED_H */
