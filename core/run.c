// SPDX-License-Identifier: GPL-2.0
/* From the queue to the end of the run. */

#include "core/run.h"

#include <linux/freezer.h>

#include "core/blocked.h"
#include "core/drop.h"
#include "core/end.h"
#include "core/give_way.h"
#include "core/invoke.h"
#include "core/lock.h"

/* A submit of a task that has run before looks at each of them. */
#define MAX_STREAKS	4

/* As tpool_start(), for the call of its group's done. */
static tpool_run_fn start_done(struct tpool_call *call, struct tpool_task *task)
{
	tpool_run_fn done = task->group->config.done;

	tpool_begin_call(call, task);
	call->type = TPOOL_CALL_DONE;
	call->function = done;
	call->group = task->group;
	call->is_inline = task->ran_inline;
	tpool_set_state(task, TPOOL_TASK_RUNNING);
	tpool_release(task);
	return done;
}

static __always_inline void become_busy(struct tpool_shard *shard)
{
	shard->nr_looking--;
	shard->load.assigned++;
}

static __always_inline void come_free(struct tpool_shard *shard)
{
	shard->nr_looking++;
	shard->load.assigned--;
}

/* Takes the first of the ready tasks out of its place, and starts it. */
static __always_inline tpool_run_fn take(struct tpool_shard *shard, struct tpool_call *call,
					 struct tpool_task *task, enum tpool_path path)
{
	if (path != TPOOL_PLAIN && shard->nr_promised) {
		__list_del_entry(&task->link);
		shard->nr_promised--;
		shard->load.assigned--;
		tpool_move_state(task, TPOOL_TASK_PROMISED, TPOOL_TASK_UNPLACED, path);
	} else if (path == TPOOL_PLAIN) {
		tpool_queue_remove_regular(&shard->queue, task);
		tpool_move_state(task, TPOOL_TASK_QUEUED, TPOOL_TASK_UNPLACED, path);
	} else {
		tpool_queue_remove(&shard->queue, task);
		if (path == TPOOL_GENERAL && task->state == TPOOL_TASK_COMPLETING)
			return start_done(call, task);
		tpool_move_state(task, TPOOL_TASK_QUEUED, TPOOL_TASK_UNPLACED, path);
	}
	if (path == TPOOL_GENERAL)
		tpool_end_favour(shard, task);
	if (path != TPOOL_PLAIN && task->group)
		tpool_lane_delist(task, path);
	return tpool_start(call, task, path);
}

/* Runs the first of the ready tasks, without the lock. @worker counts as busy. */
static __always_inline void run_on_worker(struct tpool_shard *shard, struct tpool_worker *worker,
					  struct tpool_task *task, bool in_streak,
					  enum tpool_path path)
	__must_hold(&shard->lock)
{
	struct tpool_call *call = &worker->call;
	tpool_run_fn run = take(shard, call, task, path);

	if (!in_streak)
		tpool_hash_call(shard, call);
	/* Within one jiffy, the order of the runs does not matter. */
	if (unlikely(time_after(jiffies, call->started))) {
		call->started = jiffies;
		list_move_tail(&call->by_age, &shard->runs);
	}
	/* Its group has one task fewer queued. */
	if (path == TPOOL_GENERAL && call->group && unlikely(tpool_has_blocked(call->group)))
		tpool_fill_room(shard, call->group);
	tpool_kick(shard);
	if (path == TPOOL_PLAIN)
		raw_spin_unlock_irq(&shard->lock);
	else
		tpool_unlock_irq(shard);

	tpool_invoke(shard->pool, call, task, run, path);
	if (unlikely(!tpool_thread_is_clean(&worker->clean)))
		shard->pool->services->clean(worker);

	if (unlikely(raw_spin_is_locked(&shard->lock)))
		tpool_worker_gives_way(worker);
	raw_spin_lock_irq(&shard->lock);
	if (path != TPOOL_PLAIN)
		tpool_widen_if_coupled(shard);
}

/* A shutdown drops one task at a time, and workers must not outrun it. */
static bool is_unwanted(struct tpool_shard *shard, const struct tpool_task *task)
{
	return (tpool_group_closed(task) ||
		(shard->pool->state == TPOOL_STOPPING && task->state == TPOOL_TASK_QUEUED)) &&
	       tpool_can_drop(task);
}

static noinline void run_general(struct tpool_shard *shard, struct tpool_worker *worker,
				 struct tpool_task *task)
	__must_hold(&shard->lock)
{
	bool pending = tpool_state_is_pending(task->state);

	worker->call.task = NULL;
	if (pending && unlikely(is_unwanted(shard, task))) {
		tpool_drop_pending(shard, task, TPOOL_DROP_SHUTDOWN);
		tpool_lock_break(shard);
	} else if (pending && task->group && unlikely(tpool_lane_is_overfull(task->group))) {
		tpool_lane_demote(task->group);
		tpool_lock_break(shard);
	} else {
		become_busy(shard);
		run_on_worker(shard, worker, task, false, TPOOL_GENERAL);
		come_free(shard);
		tpool_end_call(shard, &worker->call);
	}
}

static __always_inline bool is_simple(struct tpool_shard *shard, const struct tpool_task *task)
{
	return tpool_is_simple(shard, task->group) && !(task->flags & TPOOL_TASK_SAMPLED);
}

static __always_inline bool only_plain_tasks(const struct tpool_shard *shard)
{
	return !(shard->detours | shard->nr_promised | shard->queue.nr_irregular);
}

/* The task that a worker is to run next, if there is one and @path will do for it. */
static __always_inline struct tpool_task *pick(struct tpool_shard *shard, enum tpool_path path)
{
	struct tpool_task *task;

	if (unlikely(freezing(current)))
		return NULL;
	if (path == TPOOL_PLAIN) {
		if (unlikely(!only_plain_tasks(shard) || !shard->queue.length))
			return NULL;
		task = tpool_queue_first_regular(&shard->queue);
		return likely(!task->flags) ? task : NULL;
	}
	if (unlikely(!tpool_has_task(shard)))
		return NULL;
	task = tpool_first_ready(shard);
	/* Back to the plain path, as soon as that will do. */
	if (path == TPOOL_SIMPLE &&
	    (unlikely(!is_simple(shard, task)) || (!task->flags && only_plain_tasks(shard))))
		return NULL;
	return task;
}

/* Whether the end of @call concerns nobody but flushers and its own group or future. */
static __always_inline bool ends_quietly(struct tpool_shard *shard, const struct tpool_call *call,
					 enum tpool_path path)
{
	if (path == TPOOL_PLAIN)
		return !shard->detours && !call->next;
	return tpool_is_simple(shard, call->group) && !call->next &&
	       !(call->owned && tpool_kind(call->task)->repeat);
}

/*
 * Runs @task and those that follow, for as long as @path will do. The lock is held
 * between two of them, so the worker stays busy, and its call stays listed.
 */
static __always_inline void run_streak(struct tpool_shard *shard, struct tpool_worker *worker,
				       struct tpool_task *task, enum tpool_path path)
	__must_hold(&shard->lock)
{
	struct tpool_call *call = &worker->call;

	become_busy(shard);
	shard->nr_streaks++;
	hlist_add_head(&call->node, &shard->streaks);
	do {
		run_on_worker(shard, worker, task, true, path);
		if (unlikely(!ends_quietly(shard, call, path))) {
			shard->nr_streaks--;
			come_free(shard);
			tpool_end_call(shard, call);
			return;
		}
		tpool_end_quiet_run(shard, call, path);
	} while (likely(task = pick(shard, path)));
	__hlist_del(&call->node);
	shard->nr_streaks--;
	come_free(shard);
}

static noinline void run_plain_streak(struct tpool_shard *shard, struct tpool_worker *worker,
				      struct tpool_task *task)
	__must_hold(&shard->lock)
{
	run_streak(shard, worker, task, TPOOL_PLAIN);
}

static noinline void run_simple_streak(struct tpool_shard *shard, struct tpool_worker *worker,
				       struct tpool_task *task)
	__must_hold(&shard->lock)
{
	run_streak(shard, worker, task, TPOOL_SIMPLE);
}

static noinline void run_simple(struct tpool_shard *shard, struct tpool_worker *worker,
				struct tpool_task *task)
	__must_hold(&shard->lock)
{
	struct tpool_call *call = &worker->call;

	become_busy(shard);
	run_on_worker(shard, worker, task, false, TPOOL_SIMPLE);
	come_free(shard);
	if (likely(ends_quietly(shard, call, TPOOL_SIMPLE))) {
		__hlist_del(&call->node);
		tpool_end_quiet_run(shard, call, TPOOL_SIMPLE);
	} else {
		tpool_end_call(shard, call);
	}
}

/* Returns when there is no task for @worker, or the freezer wants it. */
void tpool_run_tasks(struct tpool_worker *worker)
	__must_hold(&worker->shard->lock)
{
	struct tpool_shard *shard = worker->shard;
	struct tpool_call *call = &worker->call;
	struct tpool_task *task;

	tpool_assert_locked(shard);
	call->started = jiffies;
	list_add_tail(&call->by_age, &shard->runs);

	while ((task = pick(shard, TPOOL_GENERAL))) {
		if (unlikely(!is_simple(shard, task)))
			run_general(shard, worker, task);
		else if (shard->nr_streaks == MAX_STREAKS)
			run_simple(shard, worker, task);
		else if (!task->flags && only_plain_tasks(shard))
			run_plain_streak(shard, worker, task);
		else
			run_simple_streak(shard, worker, task);
	}

	call->task = NULL;
	list_del(&call->by_age);
}
