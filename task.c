// SPDX-License-Identifier: GPL-2.0
/* Making tasks, and the less common parts of the steps in task.h. */

#include "task.h"

#include <linux/percpu.h>

#define GIVE_WAY_SPINS	16

/* An id tells a task from an earlier one that still runs at the same address. */
static DEFINE_PER_CPU(u32, tasks_made);

void tpool_task_init(struct tpool_task *task, tpool_run_fn run, tpool_drop_fn drop)
{
	unsigned int cpu = get_cpu();
	u32 id = this_cpu_inc_return(tasks_made) * nr_cpu_ids + cpu;

	put_cpu();
	*task = (struct tpool_task){ .id = id, .run = run, .drop = drop };
	tpool_classify(task);
}
EXPORT_SYMBOL_GPL(tpool_task_init);

static bool may_change(struct tpool_task *task, const char *subject)
{
	if (!READ_ONCE(task->owner))
		return true;
	tpool_complain("task", subject, "%ps is pending, and stays as it is", tpool_function(task));
	return false;
}

void tpool_task_set_priority(struct tpool_task *task, int priority)
{
	if (may_change(task, "priority"))
		task->priority = priority;
}
EXPORT_SYMBOL_GPL(tpool_task_set_priority);

void tpool_task_set_group(struct tpool_task *task, struct tpool_group *group)
{
	if (!may_change(task, "group"))
		return;
	task->group = group;
	tpool_classify(task);
}
EXPORT_SYMBOL_GPL(tpool_task_set_group);

/* Called without the lock, since it logs. */
int tpool_refuse_invalid(struct tpool *pool, struct tpool_task *task)
{
	if (!task->run)
		tpool_complain(pool->name, "run", "the task's function is NULL");
	else
		tpool_complain(pool->name, "group", "that of %ps belongs to another pool",
			       tpool_function(task));
	return -EINVAL;
}

void tpool_begin_run(struct tpool_call *call, struct tpool_task *task)
{
	call->function = tpool_function(task);
	call->group = task->group;
	call->queued_us = task->queued_us;
	tpool_leave_pending(task);

	/* Futures and periodic tasks stay the pool's while they run. */
	if (tpool_is_periodic(task)) {
		tpool_timed_start(task);
	} else if (task->kind != TPOOL_TASK_FUTURE) {
		tpool_release(task);
		return;
	}
	task->state = TPOOL_TASK_RUNNING;
	call->owned = true;
}

/*
 * Spinlocks are fair, so two busy CPUs would take strict turns, and pass the
 * pool's cache lines to and fro for every task. If one holds back for a moment,
 * the other gets several turns in a row, and both finish sooner.
 */
void tpool_give_way(void)
{
	for (int i = 0; i < GIVE_WAY_SPINS; i++)
		cpu_relax();
}

/* The run that @task had to wait for has returned. */
static void resume(struct tpool *pool, struct tpool_task *task)
{
	if (task->state == TPOOL_TASK_DROPPING) {
		tpool_defer_drop(pool, task);
		return;
	}
	pool->load.held--;
	task->state = TPOOL_TASK_QUEUED;
	tpool_queue_push(&pool->queue, task);
	tpool_staff_queue(pool);
}

/* The caller has taken the task out of the pool's counts. */
void tpool_end_call(struct tpool *pool, struct tpool_call *call)
{
	bool future = call->owned && call->task->kind == TPOOL_TASK_FUTURE;

	__hlist_del(&call->node);
	if (call->queued_us)
		tpool_record_latency(pool, call);
	if (call->next)
		resume(pool, call->next);
	else if (call->owned && !future)
		tpool_timed_repeat(pool, call->task);
	tpool_settle(pool, call->ticket, call->group);

	/* After settling: a future's waiter needs no pool lock to go and free the group. */
	if (future)
		tpool_future_finish(call->task, 0);
	if (!list_empty(&pool->cancellers))
		tpool_wake_cancellers(pool, call->task);

	call->next = NULL;
	call->group = NULL;
	call->owned = false;
	call->queued_us = 0;
}

/* Ends an unlinked task for which no callback is due. */
void tpool_end_unrun(struct tpool *pool, struct tpool_task *task)
{
	tpool_leave_pending(task);
	tpool_settle(pool, task->ticket, task->group);
	if (task->kind == TPOOL_TASK_FUTURE)
		tpool_future_finish(task, -ECANCELED);
	else
		tpool_release(task);
}
