// SPDX-License-Identifier: GPL-2.0
/* What follows a task's callback, or takes its place. */

#include "core/end.h"

#include "core/blocked.h"
#include "core/lock.h"
#include "core/task_wait.h"

/* Takes a pending task out of its place for good. The shard still owns it. */
void tpool_withdraw(struct tpool_shard *shard, struct tpool_task *task)
{
	tpool_assert_locked(shard);
	if (task->state == TPOOL_TASK_DELAYED) {
		tpool_kind(task)->remove(shard, task);
		return;
	}
	tpool_unplace(shard, task);
	tpool_end_favour(shard, task);
	if (task->group)
		tpool_lane_delist(task, TPOOL_GENERAL);
}

/* Drainers observe the pool, so its lock covers all shards. */
static bool is_drained(struct tpool *pool)
{
	struct tpool_shard *shard;

	tpool_assert_pool_locked(pool);
	tpool_for_each_shard(shard, pool)
		if (tpool_outstanding(shard))
			return false;
	return true;
}

/* Lets go on whatever an ending in @shard, and in @group if not NULL, has made possible. */
void tpool_spread_ending(struct tpool_shard *shard, struct tpool_group *group)
{
	struct tpool *pool = shard->pool;

	/* First, so that a drain or a group's wait takes the tasks that this admits in too. */
	tpool_fill_room(shard, group);
	if (unlikely(!list_empty(&pool->drainers)) && !tpool_outstanding(shard) && is_drained(pool))
		tpool_wake_all(&pool->drainers, 0);
	if (unlikely(pool->state != TPOOL_RUNNING))
		pool->services->wind_down(shard);
}

/* Leaves the callback of a task that is being dropped to the helper. */
void tpool_defer_drop(struct tpool_shard *shard, struct tpool_task *task)
{
	tpool_assert_locked(shard);
	if (list_empty(&shard->drops))
		tpool_request_chores(shard);
	list_add_tail(&task->link, &shard->drops);
	atomic_inc(&shard->pool->nr_deferred_drops);
}

/* Takes @call out of the table of @shard, and lets go on the task that waited for it. */
static void unlist(struct tpool_shard *shard, struct tpool_call *call)
{
	struct tpool_task *next = call->next;

	if (next && next->state == TPOOL_TASK_HELD)
		tpool_unplace(shard, next);
	__hlist_del(&call->node);
	if (likely(!next))
		return;

	call->next = NULL;
	if (next->state == TPOOL_TASK_DROPPING)
		tpool_defer_drop(shard, next);
	else if (next->flags & TPOOL_TASK_BEHIND)
		tpool_park(shard, next);
	else
		tpool_requeue(shard, next);
}

static void unlist_from_keeper(struct tpool_shard *shard, struct tpool_call *call)
{
	struct tpool_shard *keeper = call->keeper;
	bool reached = tpool_reach(keeper);

	unlist(keeper, call);
	if (keeper != shard)
		tpool_fill_room(keeper, NULL);
	tpool_unreach(keeper, reached);
	call->keeper = NULL;
	tpool_tie(shard, -1);
}

static void await_done(struct tpool_shard *shard, struct tpool_call *call)
{
	struct tpool_task *task = call->task;

	task->ran_inline = call->is_inline;
	tpool_set_state(task, TPOOL_TASK_FINISHED);
	shard->load.held++;
	shard->runs_before_done++;
	tpool_watch(shard);
	tpool_fill_room(shard, call->group);
}

/* The callback has returned, and its thread counts as free. Leaves @call fit for reuse. */
void tpool_end_call(struct tpool_shard *shard, struct tpool_call *call)
{
	struct tpool_group *group = call->group;

	tpool_assert_locked(shard);
	if (unlikely(call->sampled))
		tpool_record_sample(&shard->latency, &call->sample);
	if (group && call->type == TPOOL_CALL_RUN)
		group->nr_running--;
	if (group && call->type == TPOOL_CALL_DONE)
		group->completing = false;

	if (unlikely(call->keeper))
		unlist_from_keeper(shard, call);
	else
		unlist(shard, call);

	if (call->owned && group && group->config.done) {
		await_done(shard, call);
	} else {
		tpool_end_callback(shard, call, TPOOL_GENERAL);
		tpool_wake_task_waits(shard->pool, call->task);
	}

	call->task = NULL;
	call->group = NULL;
	call->type = TPOOL_CALL_RUN;
	call->owned = false;
	call->sampled = false;
	call->is_inline = false;
}

/* Ends a task that is in no place, and for which no callback is due. */
void tpool_end_unrun(struct tpool_shard *shard, struct tpool_task *task)
{
	const struct tpool_kind *kind = tpool_kind(task);

	tpool_end_acceptance(shard, task->ticket, task->group, TPOOL_GENERAL);
	if (kind->release)
		kind->release(task, -ECANCELED);
	else
		tpool_release(task);
	tpool_wake_task_waits(shard->pool, task);
}
