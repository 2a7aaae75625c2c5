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
		tpool_lane_delist(task);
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

/* The task with @ticket is outstanding no more. */
void tpool_retire_ticket(struct tpool_shard *shard, u64 ticket, struct tpool_group *group)
{
	struct tpool *pool = shard->pool;

	tpool_assert_locked(shard);
	if (group && ticket != TPOOL_NO_TICKET) {
		group->nr_ticketed--;
		tpool_ledger_end(&group->flushers, ticket);
	}
	tpool_ledger_end(&pool->flushers, ticket);

	/* Before these, so that a drain or a group's wait takes the tasks that this admits in too. */
	tpool_fill_room(shard, group);
	if (unlikely(!list_empty(&pool->drainers)) && !tpool_outstanding(shard) && is_drained(pool))
		tpool_wake_all(&pool->drainers, 0);
	if (unlikely(pool->state != TPOOL_RUNNING))
		pool->services->wind_down(shard);
}

/* The group may be freed as soon as the pool is unlocked. */
void tpool_group_put(struct tpool_group *group)
{
	tpool_assert_pool_locked(group->pool);
	if (!--group->unfinished)
		tpool_wake_all(&group->waiters, 0);
}

static void end_acceptance(struct tpool_shard *shard, u64 ticket, struct tpool_group *group)
{
	tpool_retire_ticket(shard, ticket, group);
	if (group) {
		tpool_group_put(group);
		tpool_tie(shard, -1);
	}
}

/* Leaves the callback of a task that is being dropped to the helper thread. */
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

	if (call->is_inline)
		task->flags |= TPOOL_TASK_RAN_INLINE;
	tpool_set_state(task, TPOOL_TASK_FINISHED, false);
	shard->load.held++;
	shard->runs_before_done++;
	tpool_watch(shard);
	tpool_fill_room(shard, call->group);
}

static void end_callback(struct tpool_shard *shard, struct tpool_call *call)
{
	const struct tpool_kind *kind = call->owned ? tpool_kind(call->task) : NULL;

	if (call->type == TPOOL_CALL_DROP)
		shard->nr_dropping--;
	else if (call->is_inline)
		shard->stats.caller_ran++;
	else
		shard->completed++;

	if (kind && kind->repeat)
		kind->repeat(shard, call->task);
	end_acceptance(shard, call->ticket, call->group);
	/* Last, because a future's waiter needs no lock of the pool to go and free the group. */
	if (kind && !kind->repeat)
		kind->release(call->task, 0);
	tpool_wake_task_waits(shard->pool, call->task);
}

/* The callback has returned, and its thread no longer counts as busy. Leaves @call fit for reuse. */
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

	if (call->owned && group && group->config.done)
		await_done(shard, call);
	else
		end_callback(shard, call);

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

	end_acceptance(shard, task->ticket, task->group);
	if (kind->release)
		kind->release(task, -ECANCELED);
	else
		tpool_release(task);
	tpool_wake_task_waits(shard->pool, task);
}
