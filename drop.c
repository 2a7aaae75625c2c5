// SPDX-License-Identifier: GPL-2.0
/* Ending an accepted task with its drop callback. */

#include "task.h"

static void deliver(struct tpool *pool, struct tpool_task *task)
	__must_hold(&pool->lock)
{
	struct tpool_frame frame = { .kind = TPOOL_IN_DROP, .pool = pool, .group = task->group };
	struct tpool_call call = { .thread = current, .group = task->group, .is_drop = true };
	enum tpool_drop_reason why = task->why;
	tpool_drop_fn drop = task->drop;

	tpool_begin_call(pool, &call, task);
	tpool_release(task);
	raw_spin_unlock_irq(&pool->lock);

	tpool_frame_enter(&frame);
	drop(task, why);
	tpool_frame_exit(&frame);

	raw_spin_lock_irq(&pool->lock);
	pool->nr_dropping--;
	tpool_end_call(pool, &call);
}

/* Counts an unlinked task as dropped. True if the caller has to see to its callback. */
static bool condemn(struct tpool *pool, struct tpool_task *task, enum tpool_drop_reason why)
{
	struct tpool_call *run;

	pool->stats.dropped++;
	trace_tpool_drop(pool->name, task, tpool_function(task), why);
	if (!task->drop) {
		tpool_end_unrun(pool, task);
		return false;
	}

	tpool_leave_pending(task);
	if (task->ticket == TPOOL_NO_TICKET)
		tpool_issue_ticket(pool, task);
	task->state = TPOOL_TASK_DROPPING;
	task->why = why;
	pool->nr_dropping++;

	/* The callback may free the task, so it must not overlap a run. */
	run = tpool_find_run(pool, task);
	if (run)
		run->next = task;
	tpool_admit_blocked(pool);
	return !run;
}

void tpool_drop(struct tpool *pool, struct tpool_task *task, enum tpool_drop_reason why)
{
	if (condemn(pool, task, why))
		deliver(pool, task);
}

void tpool_drop_later(struct tpool *pool, struct tpool_task *task, enum tpool_drop_reason why)
{
	if (condemn(pool, task, why))
		tpool_defer_drop(pool, task);
}

/* One step of a shutdown's sweep. */
void tpool_drop_pending(struct tpool *pool, struct tpool_task *task)
{
	tpool_unlink(pool, task);
	tpool_drop(pool, task, TPOOL_DROP_SHUTDOWN);
}

/* Leaves the callback of a condemned task to the helper thread. */
void tpool_defer_drop(struct tpool *pool, struct tpool_task *task)
{
	if (list_empty(&pool->drops))
		kthread_queue_work(tpool_helper, &pool->drop_work);
	list_add_tail(&task->link, &pool->drops);
}

void tpool_drop_work(struct kthread_work *work)
{
	struct tpool *pool = container_of(work, struct tpool, drop_work);
	struct tpool_task *task;
	int i;

	raw_spin_lock_irq(&pool->lock);
	for (i = 0; i < TPOOL_BATCH && !list_empty(&pool->drops); i++) {
		task = list_first_entry(&pool->drops, struct tpool_task, link);
		list_del(&task->link);
		deliver(pool, task);
	}
	/* The helper serves every pool, so the rest waits its turn. */
	if (!list_empty(&pool->drops))
		kthread_queue_work(tpool_helper, work);
	raw_spin_unlock_irq(&pool->lock);
}
