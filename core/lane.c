// SPDX-License-Identifier: GPL-2.0
/*
 * A group's pending tasks stand in one line, in the order of their tickets. Those
 * ahead of a boundary may have a worker; those behind it are parked.
 */

#include "core/lane.h"

#include "core/claim.h"
#include "core/lock.h"
#include "core/ready.h"

void tpool_lane_init(struct tpool_group *group)
{
	BUILD_BUG_ON(ARRAY_SIZE(group->ahead) != TPOOL_NR_LANE_CLASSES);
	for (int class = 0; class < TPOOL_NR_LANE_CLASSES; class++) {
		INIT_LIST_HEAD(&group->ahead[class]);
		INIT_LIST_HEAD(&group->behind[class]);
	}
}

static struct tpool_task *first_on(struct list_head *list)
{
	return list_first_entry_or_null(list, struct tpool_task, member);
}

/* Either may be NULL. */
static struct tpool_task *older(struct tpool_task *a, struct tpool_task *b)
{
	return !a || (b && b->ticket < a->ticket) ? b : a;
}

static struct tpool_task *oldest(struct list_head *lists)
{
	struct tpool_task *task = NULL;

	for (int class = 0; class < TPOOL_NR_LANE_CLASSES; class++)
		task = older(task, first_on(&lists[class]));
	return task;
}

static struct tpool_task *newest(struct list_head *lists)
{
	struct tpool_task *task = NULL, *last;

	for (int class = 0; class < TPOOL_NR_LANE_CLASSES; class++) {
		if (list_empty(&lists[class]))
			continue;
		last = list_last_entry(&lists[class], struct tpool_task, member);
		if (!task || last->ticket > task->ticket)
			task = last;
	}
	return task;
}

/* Capacity may have come free on a shard whose own tasks did nothing. */
static void leave_sibling(struct tpool_shard *shard, bool reached)
{
	if (reached && shard->stats.blocked)
		tpool_request_chores(shard);
	tpool_unreach(shard, reached);
}

static void promote(struct tpool_group *group)
{
	struct tpool_task *task = oldest(group->behind);
	struct tpool_shard *shard = tpool_owner(group->pool, task);
	bool reached = tpool_reach(shard);

	list_move_tail(&task->member, &group->ahead[tpool_lane_class(task)]);
	task->flags &= ~TPOOL_TASK_BEHIND;
	group->nr_behind--;
	group->nr_ahead++;
	if (task->state == TPOOL_TASK_PARKED) {
		tpool_unplace(shard, task);
		tpool_requeue(shard, task);
	}
	leave_sibling(shard, reached);
}

/* Moves the boundary back by one task. */
void tpool_lane_demote(struct tpool_group *group)
{
	struct tpool_task *task = newest(group->ahead);
	struct tpool_shard *shard = tpool_owner(group->pool, task);
	bool reached = tpool_reach(shard);

	list_move(&task->member, &group->behind[tpool_lane_class(task)]);
	task->flags |= TPOOL_TASK_BEHIND;
	group->nr_ahead--;
	group->nr_behind++;
	if (task->state != TPOOL_TASK_HELD) {
		tpool_unplace(shard, task);
		tpool_park(shard, task);
	}
	leave_sibling(shard, reached);
}

static bool started_earlier(struct rb_node *a, const struct rb_node *b)
{
	return rb_entry(a, struct tpool_task, node)->ticket <
	       rb_entry((struct rb_node *)b, struct tpool_task, node)->ticket;
}

/* A task of a group with done begins its run. */
void tpool_lane_start(struct tpool_task *task)
{
	tpool_assert_pool_locked(task->group->pool);
	rb_add_cached(&task->node, &task->group->started, started_earlier);
}

static void complete_next(struct tpool_shard *here, struct tpool_group *group)
{
	struct rb_node *first = rb_first_cached(&group->started);
	struct tpool_task *task = rb_entry(first, struct tpool_task, node);
	struct tpool_shard *shard;
	bool reached;

	if (task->state != TPOOL_TASK_FINISHED ||
	    older(task, oldest(group->nr_ahead ? group->ahead : group->behind)) != task)
		return;

	rb_erase_cached(&task->node, &group->started);
	group->completing = true;
	shard = tpool_owner(group->pool, task);
	reached = tpool_reach(shard);
	tpool_queue_for_done(shard, here, task);
	leave_sibling(shard, reached);
}

bool __tpool_lane_advance(struct tpool_shard *shard, struct tpool_group *group)
{
	int count = 0;

	tpool_assert_pool_locked(group->pool);
	if (group->nr_finished && !group->completing)
		complete_next(shard, group);

	/* Only tasks that get a place count, as each of those ends, and comes here again. */
	while (group->nr_behind && !tpool_lane_at_limit(group)) {
		unsigned int nr_ready = group->nr_ready;

		if (count == TPOOL_BATCH)
			return true;
		promote(group);
		count += group->nr_ready - nr_ready;
	}
	return false;
}

/* The oldest pending task that max_running has let pass, or NULL. */
struct tpool_task *tpool_lane_first_ahead(struct tpool_group *group)
{
	tpool_assert_pool_locked(group->pool);
	return oldest(group->ahead);
}

/* What this passes over is running, or about to, so there are few. */
static struct tpool_task *first_evictable(struct list_head *list)
{
	struct tpool_task *task;

	list_for_each_entry(task, list, member)
		if (task->state == TPOOL_TASK_QUEUED || task->state == TPOOL_TASK_PARKED)
			return task;
	return NULL;
}

/* The group's oldest evictable task, or NULL. */
struct tpool_task *tpool_lane_victim(struct tpool_group *group)
{
	struct tpool_task *victim = NULL;

	tpool_assert_pool_locked(group->pool);
	for (int class = 0; class < TPOOL_LANE_PROTECTED; class++) {
		victim = older(victim, first_evictable(&group->ahead[class]));
		victim = older(victim, first_evictable(&group->behind[class]));
	}
	return victim;
}

/* The group's oldest pending task that is due and can be dropped, or NULL. */
struct tpool_task *tpool_lane_first_droppable(struct tpool_group *group)
{
	struct tpool_task *task = NULL;

	tpool_assert_pool_locked(group->pool);
	for (int class = 0; class < TPOOL_NR_LANE_CLASSES; class++)
		if (!(class & TPOOL_LANE_LASTING))
			task = older(older(task, first_on(&group->ahead[class])),
				     first_on(&group->behind[class]));
	return task;
}
