/* SPDX-License-Identifier: GPL-2.0 */
/* Where a task is, and the one function that changes that. */
#ifndef _TPOOL_STATE_H
#define _TPOOL_STATE_H

#include "core/path.h"
#include "tpool.h"

/* A task that no pool owns stays in the state that it had last, which then means nothing. */
enum tpool_task_state {
	TPOOL_TASK_UNPLACED,	/* between two places, in one hold of the lock */
	TPOOL_TASK_DELAYED,	/* not yet due */
	TPOOL_TASK_HELD,	/* waits for its own run to return */
	TPOOL_TASK_PARKED,	/* waits for its group's max_running */
	TPOOL_TASK_QUEUED,	/* waits for any worker */
	TPOOL_TASK_PROMISED,	/* waits for a worker that was found or started for it */
	/* From here on it is not pending, and cannot be taken back. */
	TPOOL_TASK_RUNNING,	/* most tasks are let go of instead */
	TPOOL_TASK_FINISHED,	/* waits for its turn at its group's done */
	TPOOL_TASK_COMPLETING,	/* waits for a worker to call that */
	TPOOL_TASK_DROPPING,	/* waits for its drop to be called */
	TPOOL_NR_TASK_STATES,
};

void tpool_check_move(const struct tpool_task *task, enum tpool_task_state from,
		      enum tpool_task_state to);

static __always_inline bool tpool_state_is_pending(enum tpool_task_state state)
{
	return state < TPOOL_TASK_RUNNING;
}

static __always_inline void tpool_count_in_group(struct tpool_group *group,
						 enum tpool_task_state state, int change)
{
	const unsigned int ready = BIT(TPOOL_TASK_QUEUED) | BIT(TPOOL_TASK_PROMISED);
	const unsigned int finished = BIT(TPOOL_TASK_FINISHED) | BIT(TPOOL_TASK_COMPLETING);
	const unsigned int queued = BIT(TPOOL_TASK_HELD) | BIT(TPOOL_TASK_PARKED) |
				    BIT(TPOOL_TASK_QUEUED) | finished;

	if (BIT(state) & queued)
		group->nr_queued += change;
	if (BIT(state) & ready)
		group->nr_ready += change;
	if (BIT(state) & finished)
		group->nr_finished += change;
}

/* Under the lock of the task's shard. A constant @from costs less than a look at the task. */
static __always_inline void tpool_move_state(struct tpool_task *task, enum tpool_task_state from,
					     enum tpool_task_state to, enum tpool_path path)
{
	if (IS_ENABLED(CONFIG_PROVE_LOCKING))
		tpool_check_move(task, from, to);
	if (path != TPOOL_PLAIN && task->group) {
		tpool_count_in_group(task->group, from, -1);
		tpool_count_in_group(task->group, to, 1);
	}
	WRITE_ONCE(task->state, to);
}

static inline void tpool_set_state(struct tpool_task *task, enum tpool_task_state state)
{
	tpool_move_state(task, task->state, state, TPOOL_GENERAL);
}

#endif /* _TPOOL_STATE_H */
