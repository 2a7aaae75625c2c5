/* SPDX-License-Identifier: GPL-2.0 */
/* Starting a task under the lock, and calling it without, on a worker or inline. */
#ifndef _TPOOL_INVOKE_H
#define _TPOOL_INVOKE_H

#include "core/debug.h"
#include "core/lane.h"
#include "core/task.h"

/* Returns what to call. Unless the task stays the pool's meanwhile, this is its last touch. */
static __always_inline tpool_run_fn tpool_start(struct tpool_call *call,
						struct tpool_task *task, enum tpool_path path)
{
	struct tpool_group *group = path == TPOOL_PLAIN ? NULL : task->group;
	tpool_run_fn run = task->run;
	bool owned = false;

	tpool_begin_call(call, task);
	call->function = run;
	if (path != TPOOL_PLAIN && task->kind) {
		call->function = tpool_function(task);
		owned = !tpool_kind(task)->start || tpool_kind(task)->start(task);
	}
	if (path == TPOOL_GENERAL && unlikely(task->flags & TPOOL_TASK_SAMPLED)) {
		task->flags &= ~TPOOL_TASK_SAMPLED;
		call->sampled = true;
		call->sample.waited = (u32)jiffies - task->since;
		call->sample.queued = task->sampled_us;
	}
	if (group) {
		call->group = group;
		group->nr_running++;
	}
	if (group && path == TPOOL_GENERAL && group->config.done) {
		owned = true;
		tpool_lane_start(task);
	}

	if (owned) {
		call->owned = true;
		tpool_move_state(task, TPOOL_TASK_UNPLACED, TPOOL_TASK_RUNNING, path);
		/* Pairs with tpool_is_owned(), as the one in tpool_release() does. */
		smp_mb();
	} else {
		tpool_release(task);
	}
	return run;
}

static __always_inline void tpool_invoke(struct tpool *pool, struct tpool_call *call,
					 struct tpool_task *task, tpool_run_fn run,
					 enum tpool_path path)
{
	bool is_run = path != TPOOL_GENERAL || call->type == TPOOL_CALL_RUN;
	struct tpool_run_deps deps;

	tpool_lockdep_enter(&deps, pool, call);
	if (path == TPOOL_GENERAL && unlikely(call->sampled))
		call->sample.started = tpool_now_us();
	if (path != TPOOL_PLAIN && is_run && pool->ops.before_run) {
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
	if (path != TPOOL_PLAIN && is_run && pool->ops.after_run) {
		call->in_hook = true;
		pool->ops.after_run(pool);
		call->in_hook = false;
	}
	if (path == TPOOL_GENERAL && unlikely(call->sampled))
		call->sample.ended = tpool_now_us();
	tpool_lockdep_exit(&deps, pool, call);
}

#endif /* _TPOOL_INVOKE_H */
