/* SPDX-License-Identifier: GPL-2.0 */
/* The first steps in a task's life: it is accepted, and gets a ticket. */
#ifndef _TPOOL_TASK_H
#define _TPOOL_TASK_H

#include "core/claim.h"
#include "core/kind.h"
#include "core/ready.h"
#include "core/state.h"
#include "core/trace.h"

bool __tpool_task_is_valid(struct tpool *pool, const struct tpool_task *task);

static __always_inline bool tpool_is_plain(const struct tpool_task *task)
{
	return !task->kind && !task->group;
}

static __always_inline bool tpool_is_simple(const struct tpool_shard *shard,
					    const struct tpool_group *group)
{
	return !(shard->detours & ~TPOOL_MILD_DETOURS) && !(group && group->has_rules);
}

/* Logs why not, and so is called without a lock. */
static inline bool tpool_task_is_valid(struct tpool *pool, const struct tpool_task *task)
{
	const struct tpool_group *group = task->group;

	return likely(task->run && (!group || (group->pool == pool && !task->kind))) ||
	       __tpool_task_is_valid(pool, task);
}

static inline bool tpool_group_closed(const struct tpool_task *task)
{
	return task->group && task->group->closed;
}

static __always_inline void tpool_count_acceptance(struct tpool_shard *shard,
						   struct tpool_task *task, enum tpool_path path)
{
	shard->accepted++;
	if (path != TPOOL_PLAIN && task->group) {
		task->group->unfinished++;
		if (path == TPOOL_GENERAL)
			tpool_tie(shard, 1);
	}
	if (trace_tpool_submit_enabled())
		trace_tpool_submit(shard->pool->name, task, tpool_function(task));
}

/* @task has been claimed for @shard, or is periodic and comes again. */
static __always_inline void tpool_accept(struct tpool_shard *shard, struct tpool_task *task,
					 enum tpool_path path)
{
	/* No group counts the state that it was left in, and a plain task gets its next at once. */
	if (path != TPOOL_PLAIN || IS_ENABLED(CONFIG_PROVE_LOCKING))
		tpool_move_state(task, task->state, TPOOL_TASK_UNPLACED, TPOOL_PLAIN);
	task->flags = path == TPOOL_PLAIN || tpool_is_plain(task) ? 0 : TPOOL_TASK_NOT_PLAIN;
	tpool_count_acceptance(shard, task, path);
}

/* From here on, a flush waits for @task. */
static __always_inline void tpool_issue_ticket(struct tpool_shard *shard, struct tpool_task *task,
					       enum tpool_path path)
{
	struct tpool_group *group = path == TPOOL_PLAIN ? NULL : task->group;
	u64 ticket = shard->next_ticket;

	tpool_assert_locked(shard);
	/* A group's tickets rise too, whichever shards issue them. */
	if (group) {
		ticket = max(ticket, group->next_ticket);
		group->next_ticket = ticket + 1;
		group->nr_ticketed++;
	}
	shard->next_ticket = ticket + 1;
	task->ticket = ticket;
	task->since = jiffies;
	if (unlikely(ticket >= shard->next_sample))
		shard->next_sample = tpool_sample_task(task);
}

/* Accepts a task that is submitted with @flags, unless its claim is no longer @claim. */
static __always_inline bool tpool_take(struct tpool_shard *shard, struct tpool_task *task,
				       int claim, unsigned int flags, enum tpool_path path)
{
	if (unlikely(!tpool_claim(shard, task, claim)))
		return false;
	tpool_accept(shard, task, path);
	if (path != TPOOL_PLAIN && task->kind && tpool_kind(task)->submitted)
		tpool_kind(task)->submitted(task);
	if (flags & TPOOL_SUBMIT_FORCE)
		task->flags |= TPOOL_TASK_FORCED;
	if (flags & TPOOL_SUBMIT_FRONT)
		task->flags |= TPOOL_TASK_FRONT;
	tpool_issue_ticket(shard, task, path);
	return true;
}

/* Cheaply, for a busy shard: at least so many tasks in a row would simply be queued. */
static __always_inline unsigned int tpool_sure_room(const struct tpool_shard *shard)
{
	unsigned int used = shard->queue.length + shard->load.held;

	if (unlikely(!shard->queue.length || used >= shard->sure_limit))
		return 0;
	return shard->sure_limit - used;
}

static __always_inline enum tpool_verdict tpool_judge(const struct tpool_shard *shard)
{
	if (likely(tpool_sure_room(shard)))
		return TPOOL_ENQUEUE;
	return tpool_admit(&shard->pool->config, &shard->load, shard->queue.length);
}

#endif /* _TPOOL_TASK_H */
