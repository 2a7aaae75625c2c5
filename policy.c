// SPDX-License-Identifier: GPL-2.0
/* Where a new task goes, and what to do with one that finds its pool saturated. */

#include "policy.h"

/* As in the JDK, a new worker takes the task that it was started for. Priorities come first. */
static enum tpool_verdict spawn(const struct tpool_config *config, unsigned int length)
{
	return length && config->queue_order == TPOOL_ORDER_PRIORITY ? TPOOL_SPAWN_FOR_QUEUE :
								       TPOOL_SPAWN;
}

enum tpool_verdict tpool_admit(const struct tpool_config *config, const struct tpool_load *load,
			       unsigned int length)
{
	unsigned int free = tpool_free_workers(config, load);

	if (load->threads < config->core_size && config->growth == TPOOL_GROWTH_QUEUE_FIRST)
		return spawn(config, length);
	/* Promised tasks go first, so a stream of them could starve the queue. */
	if (free > length)
		return length ? TPOOL_ENQUEUE : TPOOL_HAND_OFF;
	if (load->threads < tpool_eager_size(config))
		return spawn(config, length);
	if (length - free + load->held < config->queue_capacity)
		return TPOOL_ENQUEUE;
	return load->threads < config->max_size ? spawn(config, length) : TPOOL_SATURATED;
}

/* For a task that is to have a worker or nothing. */
enum tpool_verdict tpool_admit_unqueued(const struct tpool_config *config,
					const struct tpool_load *load, unsigned int length)
{
	if (tpool_free_workers(config, load) > length)
		return TPOOL_HAND_OFF;
	return load->threads < config->max_size ? TPOOL_SPAWN : TPOOL_SATURATED;
}

/* An atomic submitter leaves the callback to another thread, which must be able to keep up. */
static bool may_drop(const struct tpool_submitter *submitter, const struct tpool_task *task)
{
	return tpool_can_drop(task) &&
	       (submitter->may_sleep || !submitter->drops_lag || !task->drop);
}

static enum tpool_remedy discard(const struct tpool_submitter *submitter,
				 const struct tpool_task *task)
{
	return may_drop(submitter, task) ? TPOOL_DISCARD : TPOOL_REFUSE;
}

static enum tpool_remedy discard_oldest(const struct tpool_submitter *submitter,
					enum tpool_order order, const struct tpool_task *task,
					const struct tpool_task *victim)
{
	bool by_priority = order == TPOOL_ORDER_PRIORITY && !submitter->over_share;

	if (!victim || (by_priority && task->priority < victim->priority))
		return discard(submitter, task);
	return may_drop(submitter, victim) ? TPOOL_EVICT : TPOOL_REFUSE;
}

static enum tpool_remedy caller_runs(const struct tpool_submitter *submitter)
{
	/* One inline run inside another could overflow the kernel stack. */
	if (!submitter->may_sleep || submitter->in_inline_run || submitter->pool_frozen ||
	    submitter->must_not_run)
		return TPOOL_REFUSE;
	return TPOOL_RUN_INLINE;
}

static enum tpool_remedy block(const struct tpool_submitter *submitter)
{
	if (!submitter->may_sleep)
		return TPOOL_REFUSE;
	return submitter->own_task ? TPOOL_REFUSE_DEADLOCK : TPOOL_WAIT;
}

/* @victim is the queued task that an eviction would take, or NULL. */
enum tpool_remedy tpool_choose_remedy(const struct tpool_config *config,
				      const struct tpool_submitter *submitter,
				      const struct tpool_task *task,
				      const struct tpool_task *victim)
{
	/* A handler that resubmits must not be called again from within itself. */
	if (submitter->in_handler)
		return TPOOL_REFUSE;

	switch (submitter->ignores_policy ? TPOOL_POLICY_BLOCK : config->policy) {
	case TPOOL_POLICY_DISCARD:
		return discard(submitter, task);
	case TPOOL_POLICY_DISCARD_OLDEST:
		return discard_oldest(submitter, config->queue_order, task, victim);
	case TPOOL_POLICY_CALLER_RUNS:
		return caller_runs(submitter);
	case TPOOL_POLICY_BLOCK:
		return block(submitter);
	case TPOOL_POLICY_CUSTOM:
		return TPOOL_CALL_REJECT;
	default:
		return TPOOL_REFUSE;
	}
}
