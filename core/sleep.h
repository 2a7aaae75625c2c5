/* SPDX-License-Identifier: GPL-2.0 */
/* Sleeping in a pool, which its own tasks may do too. */
#ifndef _TPOOL_SLEEP_H
#define _TPOOL_SLEEP_H

#include "core/wait.h"

enum tpool_sleep_flag {
	TPOOL_SLEEP_FOR_TASKS	= BIT(0),	/* only the pool's tasks can end it */
	TPOOL_SLEEP_MAY_FAIL	= BIT(1),	/* and if they never could, -EDEADLK does */
	TPOOL_SLEEP_IN_LINE	= BIT(2),	/* it is not hung while any of them ends */
};

/* A wait by one of the pool's own tasks. All fields are P. */
struct tpool_own_wait {
	struct list_head link;		/* on pool->own_waits if nr_runs, the latest first */
	struct tpool_waiter *waiter;
	struct tpool_shard *shard;	/* whose worker waits, or NULL */
	unsigned int nr_runs;		/* that it holds up for good */
	bool may_fail;
};

void tpool_own_wait_begin(struct tpool_shard *shard, struct tpool_own_wait *own,
			  struct tpool_waiter *waiter, long timeout, bool may_fail);
void tpool_own_wait_end(struct tpool *pool, struct tpool_own_wait *own);
int tpool_sleep(struct tpool_shard *shard, struct tpool_waiter *waiter, unsigned int state,
		long timeout, unsigned int flags);
int tpool_sleep_on(struct tpool_shard *shard, struct list_head *list, unsigned int state,
		   long timeout, unsigned int flags);

/* Something has happened that a caller who waits to terminate @pool can act on. */
static inline void tpool_wake_closers(struct tpool *pool)
{
	tpool_assert_pool_locked(pool);
	pool->closer_has_work = true;
	tpool_wake_all(&pool->closers, 0);
}

#endif /* _TPOOL_SLEEP_H */
