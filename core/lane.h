/* SPDX-License-Identifier: GPL-2.0 */
/* The order among a group's tasks: who may run, and whose done is next. Under the pool's lock. */
#ifndef _TPOOL_LANE_H
#define _TPOOL_LANE_H

#include "core/path.h"
#include "core/shard.h"

void tpool_lane_init(struct tpool_group *group);
void tpool_lane_start(struct tpool_task *task);
bool __tpool_lane_advance(struct tpool_shard *shard, struct tpool_group *group);
void tpool_lane_demote(struct tpool_group *group);
struct tpool_task *tpool_lane_first_ahead(struct tpool_group *group);
struct tpool_task *tpool_lane_victim(struct tpool_group *group);
struct tpool_task *tpool_lane_first_droppable(struct tpool_group *group);

/* Tasks that eviction or a shutdown pass over have lists of their own, so neither searches. */
enum tpool_lane_class {
	TPOOL_LANE_LASTING	= BIT(0),
	TPOOL_LANE_PROTECTED	= BIT(1),
	TPOOL_NR_LANE_CLASSES	= 4,
};

static inline unsigned int tpool_lane_class(const struct tpool_task *task)
{
	return (tpool_can_drop(task) ? 0 : TPOOL_LANE_LASTING) |
	       (tpool_is_protected(task) ? TPOOL_LANE_PROTECTED : 0);
}

/*
 * What max_running limits. A task that waits for its own run takes over that
 * run's place, and needs none before. Only a serial group has to wait for it.
 */
static inline unsigned int tpool_lane_load(const struct tpool_group *group)
{
	return group->nr_running +
	       (group->config.max_running == 1 ? group->nr_ahead : group->nr_ready);
}

static inline bool tpool_lane_at_limit(const struct tpool_group *group)
{
	return group->config.max_running && tpool_lane_load(group) >= group->config.max_running;
}

/* A new task would have to wait for others of its group. */
static inline bool tpool_lane_is_full(const struct tpool_group *group)
{
	return group->nr_behind || tpool_lane_at_limit(group);
}

/* More were let pass than may start, as happens when the limit is lowered. */
static inline bool tpool_lane_is_overfull(const struct tpool_group *group)
{
	return group->config.max_running && group->nr_ahead &&
	       tpool_lane_load(group) > group->config.max_running;
}

/* @task has just got its ticket. */
static __always_inline void tpool_lane_enlist(struct tpool_task *task, enum tpool_path path)
{
	struct tpool_group *group = task->group;

	tpool_assert_pool_locked(group->pool);
	if (path == TPOOL_GENERAL && tpool_lane_is_full(group)) {
		task->flags |= TPOOL_TASK_BEHIND;
		list_add_tail(&task->member, &group->behind[tpool_lane_class(task)]);
		group->nr_behind++;
	} else {
		list_add_tail(&task->member, &group->ahead[tpool_lane_class(task)]);
		group->nr_ahead++;
	}
}

/* @task is pending no longer. */
static __always_inline void tpool_lane_delist(struct tpool_task *task, enum tpool_path path)
{
	struct tpool_group *group = task->group;

	tpool_assert_pool_locked(group->pool);
	__list_del_entry(&task->member);
	if (path == TPOOL_GENERAL && task->flags & TPOOL_TASK_BEHIND) {
		task->flags &= ~TPOOL_TASK_BEHIND;
		group->nr_behind--;
	} else {
		group->nr_ahead--;
	}
	if (path == TPOOL_GENERAL && unlikely(group->fairness.favoured == task))
		group->fairness.favoured = NULL;
}

/* Lets go on whatever a change in @group has freed. True if a batch was not enough. */
static inline bool tpool_lane_advance(struct tpool_shard *shard, struct tpool_group *group)
{
	return (group->nr_behind || group->nr_finished) && __tpool_lane_advance(shard, group);
}

#endif /* _TPOOL_LANE_H */
