/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The workers of a freezable pool. The freezer waits only for those that have a
 * task. The others stay out of its reach, so that they can still retire, and
 * take no task until the system wakes.
 */
#ifndef _TPOOL_FREEZER_H
#define _TPOOL_FREEZER_H

#include "threads/crew.h"

/* It is frozen before any kthread, and thawed with them. */
extern struct workqueue_struct *tpool_thaw_wq;

bool tpool_freeze(struct tpool_shard *shard);
void tpool_thaw_work(struct work_struct *work);

static inline bool tpool_is_freezable(const struct tpool_shard *shard)
{
	return shard->pool->config.flags & TPOOL_FREEZABLE;
}

/* Before it looks for a task. */
static inline void tpool_show_to_freezer(const struct tpool_shard *shard)
{
	if (!tpool_is_freezable(shard))
		return;
	tpool_set_thread_flags(0, PF_NOFREEZE);
	/* Pairs with the freezer's start: it sees this flag, or freezing() sees that start. */
	smp_mb();
}

static inline void tpool_hide_from_freezer(const struct tpool_shard *shard)
{
	if (tpool_is_freezable(shard))
		tpool_set_thread_flags(PF_NOFREEZE, PF_NOFREEZE);
}

#endif /* _TPOOL_FREEZER_H */
