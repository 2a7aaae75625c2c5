// SPDX-License-Identifier: GPL-2.0
/* What to do with a task that finds its pool saturated. */

#include "policy.h"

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
