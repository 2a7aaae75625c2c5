/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The first steps in a task's life: it is accepted, gets a ticket, and is made
 * ready. They are inline because every task pays for them.
 *
 * Where a step takes @plain, that is a constant. True says that the task has no
 * kind, group or submit flag and its shard no detour, and compiles the tests for
 * those away. The fast path is nothing more than that.
 */
#ifndef _TPOOL_TASK_H
#define _TPOOL_TASK_H

#include "core/kind.h"
#include "core/ready.h"
#include "core/state.h"
#include "core/trace.h"

bool __tpool_task_is_valid(struct tpool *pool, const struct tpool_task *task);

static __always_inline bool tpool_is_plain(const struct tpool_task *task)
{
	return !task->kind && !task->group;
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

/* @task has been claimed for @shard, or is periodic and comes again. */
static __always_inline void tpool_accept(struct tpool_shard *shard, struct tpool_task *task,
					 bool plain)
{
	tpool_set_state(task, TPOOL_TASK_UNPLACED, true);
	task->flags = 0;
	shard->accepted++;
	if (!plain && task->group) {
		task->group->unfinished++;
		tpool_tie(shard, 1);
	}
	if (trace_tpool_submit_enabled())
		trace_tpool_submit(shard->pool->name, task, tpool_function(task));
}

/* From here on, a flush waits for @task. */
static __always_inline void tpool_issue_ticket(struct tpool_shard *shard, struct tpool_task *task,
					       bool plain)
{
	struct tpool_group *group = plain ? NULL : task->group;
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

static __always_inline enum tpool_verdict tpool_judge(const struct tpool_shard *shard)
{
	const struct tpool_config *config = &shard->pool->config;

	if (likely(tpool_surely_queues(config, &shard->load, shard->queue.length)))
		return TPOOL_ENQUEUE;
	return tpool_admit(config, &shard->load, shard->queue.length);
}

#endif /* _TPOOL_TASK_H */
