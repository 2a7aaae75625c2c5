/* SPDX-License-Identifier: GPL-2.0 */
/* Admission and saturation: pure functions from a pool's state to a verdict. */
#ifndef _TPOOL_POLICY_H
#define _TPOOL_POLICY_H

#include <linux/minmax.h>

#include "queue.h"

struct tpool_load {
	unsigned int threads;	/* workers, whether or not their kthread exists yet */
	unsigned int assigned;	/* tasks that run on a worker or were handed to one */
	unsigned int held;	/* tasks that wait for their own run or for their group */
};

enum tpool_verdict {
	TPOOL_ENQUEUE,
	TPOOL_HAND_OFF,
	TPOOL_SPAWN,
	TPOOL_SPAWN_FOR_QUEUE,	/* queue it, and the new worker takes whichever is first */
	TPOOL_SATURATED,
};

enum tpool_remedy {
	TPOOL_REFUSE,
	TPOOL_REFUSE_DEADLOCK,
	TPOOL_DISCARD,
	TPOOL_EVICT,
	TPOOL_RUN_INLINE,
	TPOOL_WAIT,
	TPOOL_CALL_REJECT,
};

struct tpool_submitter {
	bool may_sleep;
	bool ignores_policy;	/* tpool_submit_timeout() */
	bool in_handler;	/* inside a drop or reject of any pool */
	bool in_inline_run;	/* of any pool */
	bool own_task;		/* waiting for room would be waiting for itself */
	bool pool_frozen;
	bool must_not_run;	/* that would get around a group's limits or a strict shard */
	bool over_share;	/* its group's max_queued is what it has reached */
	bool drops_lag;		/* too many wait to be delivered */
};

/*
 * Workers that have no task and are not about to retire. If the queue is not
 * empty they are on their way to it, so that many of its tasks count as active
 * and take up no capacity.
 */
static inline unsigned int tpool_free_workers(const struct tpool_config *config,
					      const struct tpool_load *load)
{
	unsigned int usable = min(load->threads, config->max_size);

	return usable > load->assigned ? usable - load->assigned : 0;
}

/* How many of @length tasks in the queue have no worker coming for them. */
static inline unsigned int tpool_backlog(const struct tpool_config *config,
					 const struct tpool_load *load, unsigned int length)
{
	return length - min(length, tpool_free_workers(config, load));
}

/* Up to this many threads, a task gets a new worker rather than being queued. */
static inline unsigned int tpool_eager_size(const struct tpool_config *config)
{
	return config->growth == TPOOL_GROWTH_THREADS_FIRST ? config->max_size :
							      max(config->core_size, 1U);
}

/*
 * For a pool whose queue is not empty: tpool_admit() would queue a task at least while
 * the queue's length and the held tasks add up to less than this.
 */
static inline unsigned int tpool_sure_limit(const struct tpool_config *config,
					    const struct tpool_load *load)
{
	if (load->threads < config->max_size &&
	    (load->threads < config->core_size || config->growth != TPOOL_GROWTH_QUEUE_FIRST))
		return 0;
	return config->queue_capacity;
}

enum tpool_verdict tpool_admit(const struct tpool_config *config, const struct tpool_load *load,
			       unsigned int length);
enum tpool_verdict tpool_admit_unqueued(const struct tpool_config *config,
					const struct tpool_load *load, unsigned int length);
enum tpool_remedy tpool_choose_remedy(const struct tpool_config *config,
				      const struct tpool_submitter *submitter,
				      const struct tpool_task *task,
				      const struct tpool_task *victim);

#endif /* _TPOOL_POLICY_H */
