// SPDX-License-Identifier: GPL-2.0
/* Futures. Each has its own lock, because a wait may outlast the pool. */

#include "task.h"

static void run_future(struct tpool_task *task)
{
	struct tpool_future *f = tpool_to_future(task);

	f->result = f->call(f);
}

void tpool_future_init(struct tpool_future *f, long (*call)(struct tpool_future *f))
{
	tpool_task_init(&f->task, call ? run_future : NULL, NULL);
	f->task.kind = TPOOL_TASK_FUTURE;
	tpool_classify(&f->task);
	f->call = call;
	f->status = -EINPROGRESS;
	raw_spin_lock_init(&f->lock);
	INIT_LIST_HEAD(&f->waiters);
}
EXPORT_SYMBOL_GPL(tpool_future_init);

/* A future that is submitted again must not show its last ending. */
void tpool_future_reset(struct tpool_task *task)
{
	struct tpool_future *f = tpool_to_future(task);

	raw_spin_lock(&f->lock);
	f->status = -EINPROGRESS;
	raw_spin_unlock(&f->lock);
}

/* Every wait ends by taking the lock, so the unlock here is the last touch. */
void tpool_future_finish(struct tpool_task *task, int status)
{
	struct tpool_future *f = tpool_to_future(task);

	raw_spin_lock(&f->lock);
	tpool_release(task);
	f->status = status;
	tpool_wake_all(&f->waiters, status);
	raw_spin_unlock(&f->lock);
}

int tpool_future_wait(struct tpool_future *f, long timeout_jiffies, long *result)
{
	struct tpool_waiter waiter;
	int err;

	__might_sleep(__FILE__, __LINE__);
	raw_spin_lock_irq(&f->lock);
	err = f->status;
	if (err == -EINPROGRESS)
		err = tpool_waiter_sleep(&f->lock, &f->waiters, &waiter, TASK_INTERRUPTIBLE,
					 timeout_jiffies);
	if (!err && result)
		*result = f->result;
	raw_spin_unlock_irq(&f->lock);
	return err;
}
EXPORT_SYMBOL_GPL(tpool_future_wait);
