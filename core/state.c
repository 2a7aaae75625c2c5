// SPDX-License-Identifier: GPL-2.0
/* The legal moves between a task's states, which docs/architecture.md draws. */

#include "core/state.h"

#include "core/claim.h"
#include "core/debug.h"

#define TO(state) BIT(TPOOL_TASK_##state)

static const unsigned int legal_moves[TPOOL_NR_TASK_STATES] = {
	[TPOOL_TASK_UNPLACED]	= TO(UNPLACED) | TO(DELAYED) | TO(HELD) | TO(PARKED) | TO(QUEUED) |
				  TO(PROMISED) | TO(RUNNING) | TO(DROPPING),
	[TPOOL_TASK_DELAYED]	= TO(UNPLACED),
	[TPOOL_TASK_HELD]	= TO(UNPLACED),
	[TPOOL_TASK_PARKED]	= TO(UNPLACED),
	[TPOOL_TASK_QUEUED]	= TO(UNPLACED),
	[TPOOL_TASK_PROMISED]	= TO(UNPLACED),
	[TPOOL_TASK_RUNNING]	= TO(UNPLACED) | TO(FINISHED),
	[TPOOL_TASK_FINISHED]	= TO(COMPLETING),
	[TPOOL_TASK_COMPLETING]	= TO(RUNNING),
	[TPOOL_TASK_DROPPING]	= TO(UNPLACED),
};

void tpool_check_move(const struct tpool_task *task, enum tpool_task_state from,
		      enum tpool_task_state to)
{
	int claim = atomic_read(&task->claim);

	if (!WARN_ON_ONCE(!(claim & TPOOL_CLAIM_OWNED)))
		tpool_assert_locked(tpool_shard_by_claim(claim));
	if (task->group)
		tpool_assert_pool_locked(task->group->pool);
	WARN_ONCE(task->state != from || !(legal_moves[from] & BIT(to)),
		  pr_fmt("a task may not go from state %d to %d\n"), task->state, to);
}
