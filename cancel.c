// SPDX-License-Identifier: GPL-2.0
/* Taking a task back. */

#include "task.h"

struct canceller {
	struct tpool_waiter waiter;
	const struct tpool_task *task;
	u32 id;
};

/* Takes a pending task out of its place. The pool still owns it. */
void tpool_unlink(struct tpool *pool, struct tpool_task *task)
{
	switch (task->state) {
	case TPOOL_TASK_QUEUED:
		tpool_queue_remove(&pool->queue, task);
		break;
	case TPOOL_TASK_HANDED:
		list_del(&task->link);
		pool->nr_handed--;
		pool->load.assigned--;
		break;
	case TPOOL_TASK_HELD:
		tpool_find_run(pool, task)->next = NULL;
		pool->load.held--;
		break;
	case TPOOL_TASK_DELAYED:
		tpool_timed_remove(pool, task);
		break;
	}
}

static bool cancel(struct tpool *pool, struct tpool_task *task)
{
	/* Only the holder of this pool's lock sets the owner to or from this pool. */
	if (READ_ONCE(task->owner) != pool || task->state == TPOOL_TASK_DROPPING)
		return false;

	if (task->state == TPOOL_TASK_RUNNING) {
		if (!tpool_is_periodic(task))
			return false;
		/* What gets cancelled is the next occurrence. */
		tpool_find_run(pool, task)->owned = false;
		tpool_accept(pool, task, false);
		task->ticket = TPOOL_NO_TICKET;
	} else {
		tpool_unlink(pool, task);
	}
	pool->stats.cancelled++;
	trace_tpool_cancel(pool->name, task, tpool_function(task));
	tpool_end_unrun(pool, task);
	return true;
}

bool tpool_cancel(struct tpool *pool, struct tpool_task *task)
{
	unsigned long flags;
	bool cancelled;

	raw_spin_lock_irqsave(&pool->lock, flags);
	cancelled = cancel(pool, task);
	raw_spin_unlock_irqrestore(&pool->lock, flags);
	return cancelled;
}
EXPORT_SYMBOL_GPL(tpool_cancel);

/* Whether a callback of the task is in progress in @thread, or with NULL in any. */
static bool in_callback(struct tpool *pool, const struct canceller *canceller,
			const struct task_struct *thread)
{
	struct tpool_call *call;

	hash_for_each_possible(pool->calls, call, node, tpool_call_key(canceller->task))
		if (call->task == canceller->task && call->id == canceller->id &&
		    (!thread || call->thread == thread))
			return true;
	return false;
}

/* Once cancelled, a task is the pool's only while its run or its drop is due to end. */
static bool must_wait(struct tpool *pool, const struct canceller *canceller)
{
	return in_callback(pool, canceller, NULL) || READ_ONCE(canceller->task->owner) == pool;
}

bool tpool_is_being_cancelled(struct tpool *pool, const struct tpool_task *task)
{
	struct canceller *canceller;

	list_for_each_entry(canceller, &pool->cancellers, waiter.link)
		if (canceller->task == task)
			return true;
	return false;
}

/* A callback of @task has returned. Only a canceller keeps @task alive. */
void tpool_wake_cancellers(struct tpool *pool, const struct tpool_task *task)
{
	struct canceller *canceller, *next;

	list_for_each_entry_safe(canceller, next, &pool->cancellers, waiter.link)
		if (canceller->task == task && !must_wait(pool, canceller))
			tpool_waiter_wake(&canceller->waiter, 0);
}

bool tpool_cancel_sync(struct tpool *pool, struct tpool_task *task)
{
	struct canceller self = { .task = task };
	bool cancelled;

	__might_sleep(__FILE__, __LINE__);
	/* A drop cannot sleep, so it can only be here for its own task. */
	if (!tpool_frame_find(TPOOL_IN_DROP, NULL))
		tpool_lockdep_wait(TPOOL_DEP_FUNCTION, tpool_function(task));

	raw_spin_lock_irq(&pool->lock);
	self.id = task->id;
	cancelled = cancel(pool, task);
	if (must_wait(pool, &self) && !in_callback(pool, &self, current))
		tpool_sleep(pool, &pool->cancellers, &self.waiter, TASK_UNINTERRUPTIBLE,
			    MAX_SCHEDULE_TIMEOUT);
	raw_spin_unlock_irq(&pool->lock);
	return cancelled;
}
EXPORT_SYMBOL_GPL(tpool_cancel_sync);
