/* SPDX-License-Identifier: GPL-2.0 */
/* Callers who wait for one task. Each observes the pool, so its lock covers all shards. */
#ifndef _TPOOL_TASK_WAIT_H
#define _TPOOL_TASK_WAIT_H

#include "core/ledger.h"

struct tpool_task_wait {
	struct tpool_waiter waiter;
	struct rb_node node;		/* P: in pool->task_waits, by task and then cutoff */
	const struct tpool_task *task;	/* the caller keeps it alive */
	u64 id;
	u64 cutoff;			/* for a cancel, which bars submits, TPOOL_NO_TICKET */
	bool more_to_wake;		/* P */
};

bool tpool_is_own_callback(struct tpool *pool, const struct tpool_task_wait *wait);
bool tpool_task_wait_begin(struct tpool *pool, struct tpool_task_wait *wait);
void tpool_task_wait_end(struct tpool *pool, struct tpool_task_wait *wait);
bool tpool_is_being_cancelled(struct tpool *pool, const struct tpool_task *task);
void __tpool_wake_task_waits(struct tpool *pool, const struct tpool_task *task);

/* An acceptance of @task, which may be gone, has ended. */
static inline void tpool_wake_task_waits(struct tpool *pool, const struct tpool_task *task)
{
	if (unlikely(!RB_EMPTY_ROOT(&pool->task_waits)))
		__tpool_wake_task_waits(pool, task);
}

#endif /* _TPOOL_TASK_WAIT_H */
