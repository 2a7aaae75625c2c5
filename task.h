/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The steps in a task's life: claim, accept, issue a ticket, run and end.
 * They are inline because every task pays for them, and are called with
 * pool->lock held.
 *
 * Where a step takes @plain, that is a constant. True says that the task has no
 * group, layer, sample or hook, and compiles the tests for those away.
 */
#ifndef _TPOOL_TASK_H
#define _TPOOL_TASK_H

#include "debug.h"
#include "trace.h"

void tpool_begin_run(struct tpool_call *call, struct tpool_task *task);
void tpool_give_way(void);
void tpool_end_call(struct tpool *pool, struct tpool_call *call);
void tpool_end_unrun(struct tpool *pool, struct tpool_task *task);
int tpool_refuse_invalid(struct tpool *pool, struct tpool_task *task);

static inline struct tpool_future *tpool_to_future(const struct tpool_task *task)
{
	return container_of(task, struct tpool_future, task);
}

static inline struct tpool_timed_task *tpool_to_timed(const struct tpool_task *task)
{
	return container_of(task, struct tpool_timed_task, task);
}

static inline bool tpool_is_periodic(const struct tpool_task *task)
{
	return task->kind == TPOOL_TASK_TIMED && tpool_to_timed(task)->period;
}

/* What people know the task by. */
static inline void *tpool_function(const struct tpool_task *task)
{
	if (task->kind == TPOOL_TASK_FUTURE)
		return tpool_to_future(task)->call;
	return task->run;
}

static inline bool tpool_group_closed(const struct tpool_task *task)
{
	return task->group && task->group->closed;
}

/* To be called after a change of any of these fields. */
static inline void tpool_classify(struct tpool_task *task)
{
	task->plain = task->run && !task->group && task->kind == TPOOL_TASK_PLAIN;
}

/* Wraps after 71 minutes, which only shortens a sample that long. */
static inline u32 tpool_now_us(void)
{
	return ktime_to_us(ktime_get());
}

/* Needs no lock. */
static __always_inline bool tpool_task_is_valid(struct tpool *pool, const struct tpool_task *task)
{
	return likely(task->plain) || (task->run && (!task->group || task->group->pool == pool));
}

static __always_inline int tpool_check_open(struct tpool *pool, const struct tpool_task *task)
{
	if (unlikely(pool->state != TPOOL_RUNNING || tpool_group_closed(task)))
		return -ESHUTDOWN;
	if (unlikely(!list_empty(&pool->cancellers)) && tpool_is_being_cancelled(pool, task))
		return -EBUSY;
	return 0;
}

/* The run of @task that is in progress on @pool, or NULL. */
static __always_inline struct tpool_call *tpool_find_run(struct tpool *pool,
							 const struct tpool_task *task)
{
	struct tpool_call *call;

	hash_for_each_possible(pool->calls, call, node, tpool_call_key(task))
		if (call->task == task && call->id == task->id && !call->is_drop)
			return call;
	return NULL;
}

/*
 * Makes @task the pool's. Nothing may fail after this, so that whoever gets
 * -EBUSY can count on the task having an ending.
 */
static __always_inline bool tpool_claim(struct tpool *pool, struct tpool_task *task, bool plain)
{
	/* Pairs with tpool_release(), which may be under another pool's lock. */
	if (unlikely(cmpxchg_acquire(&task->owner, NULL, pool)))
		return false;

	if (!plain && task->kind == TPOOL_TASK_FUTURE)
		tpool_future_reset(task);
	else if (!plain && task->kind == TPOOL_TASK_TIMED)
		tpool_to_timed(task)->period = 0;
	return true;
}

/* The last touch. */
static __always_inline void tpool_release(struct tpool_task *task)
{
	/* Pairs with tpool_claim(). */
	smp_store_release(&task->owner, NULL);
}

static __always_inline void tpool_accept(struct tpool *pool, struct tpool_task *task, bool plain)
{
	pool->accepted++;
	if (!plain && task->group) {
		task->group->unfinished++;
		list_add_tail(&task->member, &task->group->pending);
	}
	if (trace_tpool_submit_enabled())
		trace_tpool_submit(pool->name, task, tpool_function(task));
}

/* From here on, a flush waits for @task. */
static __always_inline void tpool_issue_ticket(struct tpool *pool, struct tpool_task *task)
{
	task->ticket = pool->next_ticket++;
	/* Every n-th ticket would keep hitting the same task of a round. */
	if (unlikely(__hash_32(task->ticket) <= U32_MAX / TPOOL_SAMPLE_PERIOD))
		task->queued_us = tpool_now_us();
	else
		task->queued_us = 0;
}

/* @task is no longer something that its group's shutdown could drop. */
static __always_inline void tpool_leave_pending(struct tpool_task *task)
{
	if (task->group)
		list_del_init(&task->member);
}

static __always_inline void tpool_begin_call(struct tpool *pool, struct tpool_call *call,
					     struct tpool_task *task)
{
	call->task = task;
	call->id = task->id;
	call->ticket = task->ticket;
	hash_add(pool->calls, &call->node, tpool_call_key(task));
}

/*
 * Runs @task, letting go of the lock meanwhile. @call has its thread set, and is
 * otherwise zeroed or as its last end left it.
 */
static __always_inline void tpool_run(struct tpool *pool, struct tpool_call *call,
				      struct tpool_task *task, bool plain)
	__must_hold(&pool->lock)
{
	tpool_run_fn run = task->run;
	struct tpool_run_deps deps;

	call->function = run;
	call->started = jiffies;
	tpool_begin_call(pool, call, task);
	if (plain)
		tpool_release(task);
	else
		tpool_begin_run(call, task);
	raw_spin_unlock_irq(&pool->lock);

	tpool_lockdep_enter(&deps, pool, call);
	if (!plain && call->queued_us)
		call->started_us = tpool_now_us();
	if (!plain && pool->ops.before_run)
		pool->ops.before_run(pool, task);

	/* The tests keep the arguments from being loaded for nothing. */
	if (trace_tpool_run_start_enabled())
		trace_tpool_run_start(pool->name, task, call->function);
	run(task);
	if (trace_tpool_run_end_enabled())
		trace_tpool_run_end(pool->name, call->task, call->function);

	if (unlikely(preempt_count() || irqs_disabled()))
		tpool_report_leak(pool, call->function);
	if (!plain && pool->ops.after_run)
		pool->ops.after_run(pool);
	if (!plain && call->queued_us)
		call->ended_us = tpool_now_us();
	tpool_lockdep_exit(&deps, pool, call);

	if (unlikely(need_resched()))
		cond_resched();
	if (unlikely(raw_spin_is_locked(&pool->lock)))
		tpool_give_way();
	raw_spin_lock_irq(&pool->lock);
}

#endif /* _TPOOL_TASK_H */
