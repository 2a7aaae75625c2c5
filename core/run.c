// SPDX-License-Identifier: GPL-2.0
/* From the queue to the end of the run. For @plain, see task.h. */

#include "core/run.h"

#include <linux/freezer.h>

#include "core/blocked.h"
#include "core/context.h"
#include "core/debug.h"
#include "core/drop.h"
#include "core/end.h"
#include "core/ledger.h"
#include "core/lock.h"

#define GIVE_WAY_SPINS 64

/*
 * Spinlocks are fair, so two busy CPUs would take strict turns, and pass the
 * shard's cache lines to and fro for every task. If one holds back for a moment,
 * the other gets several turns in a row, and both finish sooner.
 */
static noinline void give_way(void)
{
	for (int i = 0; i < GIVE_WAY_SPINS; i++)
		cpu_relax();
}

/* Returns what to call. Unless the task stays the pool's meanwhile, this is its last touch. */
static tpool_run_fn start(struct tpool_shard *shard, struct tpool_call *call,
			  struct tpool_task *task)
{
	struct tpool_group *group = task->group;
	tpool_run_fn run = task->run;

	call->group = group;
	if (call->type == TPOOL_CALL_DONE) {
		run = group->config.done;
		call->function = run;
		call->is_inline = task->flags & TPOOL_TASK_RAN_INLINE;
	} else {
		call->function = tpool_function(task);
		call->owned = task->kind && tpool_kind(task)->start && tpool_kind(task)->start(task);
		if (unlikely(task->flags & TPOOL_TASK_SAMPLED)) {
			call->sampled = true;
			call->sample.queued = tpool_queued_at(task);
		}
		if (group)
			group->nr_running++;
		if (group && group->config.done) {
			call->owned = true;
			tpool_lane_start(task);
		}
	}

	if (call->owned || call->type == TPOOL_CALL_DONE)
		tpool_set_state(task, TPOOL_TASK_RUNNING, false);
	if (call->owned)
		/* Pairs with tpool_is_owned(), as the one in tpool_release() does. */
		smp_mb();
	else
		tpool_release(task);
	if (group && unlikely(rb_first_cached(&group->blocked)))
		tpool_fill_room(shard, group);
	return run;
}

static __always_inline void invoke(struct tpool *pool, struct tpool_call *call,
				   struct tpool_task *task, tpool_run_fn run, bool plain)
{
	bool is_run = plain || call->type == TPOOL_CALL_RUN;
	struct tpool_run_deps deps;

	tpool_lockdep_enter(&deps, pool, call);
	if (!plain && unlikely(call->sampled))
		call->sample.started = tpool_now_us();
	if (!plain && is_run && pool->ops.before_run) {
		call->in_hook = true;
		pool->ops.before_run(pool, task);
		call->in_hook = false;
	}

	/* The tests keep the arguments from being loaded for nothing. */
	if (trace_tpool_run_start_enabled() && is_run)
		trace_tpool_run_start(pool->name, task, call->function);
	run(task);
	if (trace_tpool_run_end_enabled() && is_run)
		trace_tpool_run_end(pool->name, call->task, call->function);

	tpool_check_atomic(pool, call);
	if (!plain && is_run && pool->ops.after_run) {
		call->in_hook = true;
		pool->ops.after_run(pool);
		call->in_hook = false;
	}
	if (!plain && unlikely(call->sampled))
		call->sample.ended = tpool_now_us();
	tpool_lockdep_exit(&deps, pool, call);
}

/* Takes the next task, runs it without the lock, and comes free again. */
static __always_inline void run_on_worker(struct tpool_shard *shard, struct tpool_worker *worker,
					  struct tpool_task *task, bool plain)
	__must_hold(&shard->lock)
{
	struct tpool_call *call = &worker->call;
	tpool_run_fn run = task->run;

	if (shard->nr_promised) {
		__list_del_entry(&task->link);
		shard->nr_promised--;
	} else {
		tpool_queue_remove(&shard->queue, task);
		shard->load.assigned++;
	}
	shard->nr_looking--;
	if (plain || call->type == TPOOL_CALL_RUN) {
		tpool_set_state(task, TPOOL_TASK_UNPLACED, plain);
		if (!plain)
			tpool_end_favour(shard, task);
		if (!plain && task->group)
			tpool_lane_delist(task);
	}

	/* Within one jiffy, the order of the runs does not matter. */
	if (unlikely(call->started != jiffies)) {
		call->started = jiffies;
		list_move_tail(&call->by_age, &shard->runs);
	}
	tpool_begin_call(shard, call, task);
	if (plain) {
		call->function = run;
		tpool_release(task);
	} else {
		run = start(shard, call, task);
	}
	tpool_kick(shard);
	tpool_unlock_irq(shard);

	invoke(shard->pool, call, task, run, plain);
	if (unlikely(!tpool_thread_is_clean(&worker->clean)))
		shard->pool->services->clean(worker);
	if (unlikely(need_resched()))
		cond_resched();
	if (unlikely(raw_spin_is_locked(&shard->lock)))
		give_way();

	tpool_lock_irq(shard);
	shard->nr_looking++;
	shard->load.assigned--;
}

/* A shutdown drops one task at a time, and workers must not outrun it. */
static bool is_unwanted(struct tpool_shard *shard, const struct tpool_task *task)
{
	return (tpool_group_closed(task) ||
		(shard->pool->state == TPOOL_STOPPING && task->state == TPOOL_TASK_QUEUED)) &&
	       tpool_can_drop(task);
}

static noinline void deal_with(struct tpool_shard *shard, struct tpool_worker *worker,
			       struct tpool_task *task)
	__must_hold(&shard->lock)
{
	worker->call.task = NULL;
	if (unlikely(task->state == TPOOL_TASK_COMPLETING)) {
		worker->call.type = TPOOL_CALL_DONE;
	} else if (unlikely(is_unwanted(shard, task))) {
		tpool_drop_pending(shard, task, TPOOL_DROP_SHUTDOWN);
		tpool_lock_break(shard);
		return;
	} else if (task->group && unlikely(tpool_lane_is_overfull(task->group))) {
		tpool_lane_demote(task->group);
		tpool_lock_break(shard);
		return;
	}
	run_on_worker(shard, worker, task, false);
	tpool_end_call(shard, &worker->call);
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

	while (likely(tpool_has_task(shard) && !freezing(current))) {
		if (shard->nr_promised)
			task = list_first_entry(&shard->promised, struct tpool_task, link);
		else
			task = tpool_queue_first(&shard->queue);

		if (unlikely(shard->detours || !tpool_is_plain(task) ||
			     task->flags & TPOOL_TASK_SAMPLED)) {
			deal_with(shard, worker, task);
			continue;
		}
		run_on_worker(shard, worker, task, true);
		if (unlikely(shard->detours || call->next)) {
			tpool_end_call(shard, call);
			continue;
		}
		/* All that is left of tpool_end_call(). */
		shard->completed++;
		__hlist_del(&call->node);
		tpool_ledger_end(&shard->pool->flushers, call->ticket);
	}

	call->task = NULL;
	list_del(&call->by_age);
}

/* For a task that has been accepted, and is in no place. */
void tpool_run_inline(struct tpool_shard *shard, struct tpool_task *task)
	__must_hold(&shard->lock)
{
	struct tpool_call call = { .thread = current, .started = jiffies, .is_inline = true };
	struct tpool_frame frame = {
		.kind = TPOOL_IN_INLINE_RUN, .pool = shard->pool, .group = task->group, .call = &call,
	};
	struct tpool_worker *worker = tpool_this_worker();
	unsigned int thread_flags = current->flags;
	tpool_run_fn run;

	shard->nr_inline++;
	list_add_tail(&call.by_age, &shard->runs);
	tpool_begin_call(shard, &call, task);
	run = start(shard, &call, task);
	tpool_unlock_irq(shard);

	if (worker)
		worker->in_inline_run = true;
	tpool_frame_enter(&frame);
	invoke(shard->pool, &call, task, run, false);
	tpool_frame_exit(&frame);
	if (worker)
		worker->in_inline_run = false;
	if ((current->flags ^ thread_flags) & TPOOL_THREAD_FLAGS) {
		tpool_report_residue(shard->pool, call.function, TPOOL_LEFT_FLAGS);
		current_restore_flags(thread_flags, TPOOL_THREAD_FLAGS);
	}
	cond_resched();

	tpool_lock_irq(shard);
	list_del(&call.by_age);
	shard->nr_inline--;
	tpool_end_call(shard, &call);
}
