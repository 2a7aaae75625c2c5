// SPDX-License-Identifier: GPL-2.0
/* Where a new task goes, and what to do with one that finds its pool saturated. */

#include "policy.h"

enum tpool_verdict tpool_admit(const struct tpool_config *config, const struct tpool_load *load,
			       unsigned int length)
{
	unsigned int free = tpool_free_workers(config, load);

	if (load->threads < config->core_size && config->growth == TPOOL_GROWTH_QUEUE_FIRST)
		return TPOOL_SPAWN;
	/* Handed tasks go first, so a stream of them could starve the queue. */
	if (free > length)
		return length ? TPOOL_ENQUEUE : TPOOL_HAND_OFF;
	if (load->threads < tpool_eager_size(config))
		return TPOOL_SPAWN;
	if (length - free + load->held < config->queue_capacity)
		return TPOOL_ENQUEUE;
	return load->threads < config->max_size ? TPOOL_SPAWN : TPOOL_SATURATED;
}

static enum tpool_remedy discard(const struct tpool_task *task)
{
	return tpool_can_drop(task) ? TPOOL_DISCARD : TPOOL_REFUSE;
}

static enum tpool_remedy discard_oldest(enum tpool_order order, const struct tpool_task *task,
					const struct tpool_task *victim)
{
	if (!victim || (order == TPOOL_ORDER_PRIORITY && task->priority < victim->priority))
		return discard(task);
	return tpool_can_drop(victim) ? TPOOL_EVICT : TPOOL_REFUSE;
}

static enum tpool_remedy caller_runs(const struct tpool_submitter *submitter)
{
	/* One inline run inside another could overflow the kernel stack. */
	if (!submitter->may_sleep || submitter->in_inline_run || submitter->pool_frozen)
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
		return discard(task);
	case TPOOL_POLICY_DISCARD_OLDEST:
		return discard_oldest(config->queue_order, task, victim);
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
