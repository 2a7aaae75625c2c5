// SPDX-License-Identifier: GPL-2.0
/* Futures. Each has its own lock, because a wait may outlast the pool. */

#include "kinds/future.h"

#include "core/claim.h"
#include "core/context.h"
#include "core/lock.h"
#include "core/sleep.h"

static struct tpool_future *to_future(const struct tpool_task *task)
{
	return container_of(task, struct tpool_future, task);
}

static void run_future(struct tpool_task *task)
{
	struct tpool_future *f = to_future(task);

	f->result = f->call(f);
}

void tpool_future_init(struct tpool_future *f, long (*call)(struct tpool_future *f))
{
	tpool_task_init(&f->task, call ? run_future : NULL, NULL);
	f->task.kind = TPOOL_TASK_FUTURE;
	f->call = call;
	f->status = -EINPROGRESS;
	raw_spin_lock_init(&f->lock);
	INIT_LIST_HEAD(&f->waiters);
}

static void *function(const struct tpool_task *task)
{
	return to_future(task)->call;
}

/* A future that is submitted again must not show its last ending. */
static void submitted(struct tpool_task *task)
{
	struct tpool_future *f = to_future(task);

	/* The claim has ordered this after the last ending's store, if there was one. */
	if (READ_ONCE(f->status) == -EINPROGRESS)
		return;
	raw_spin_lock(&f->lock);
	f->status = -EINPROGRESS;
	raw_spin_unlock(&f->lock);
}

/* Every wait ends by taking the lock, so the unlock here is the last touch. */
static void release(struct tpool_task *task, int status)
{
	struct tpool_future *f = to_future(task);

	raw_spin_lock(&f->lock);
	f->status = status;
	tpool_release(task);
	tpool_wake_all(&f->waiters, status);
	raw_spin_unlock(&f->lock);
}

const struct tpool_kind tpool_future_kind = {
	.function = function,
	.submitted = submitted,
	.release = release,
};

/* The pool that owns @f, if the caller is one of its tasks, and so keeps it alive. */
static struct tpool *own_pool(struct tpool_future *f)
{
	int claim = atomic_read(&f->task.claim);
	struct tpool_shard *shard = claim & TPOOL_CLAIM_OWNED ? tpool_shard_by_claim(claim) : NULL;

	lockdep_assert_held(&f->lock);
	return shard && tpool_is_inside(shard->pool, TPOOL_IN_INLINE_RUN) ? shard->pool : NULL;
}

static int sleep_in_own_pool(struct tpool *pool, struct tpool_waiter *waiter, long timeout)
{
	struct tpool_shard *shard = tpool_lock_pool_irq(pool);
	struct tpool_own_wait own;
	int err;

	tpool_own_wait_begin(shard, &own, waiter, timeout, true);
	tpool_unlock_irq(shard);

	err = tpool_waiter_sleep(waiter, TASK_INTERRUPTIBLE, timeout, NULL);

	tpool_lock_pool_irq(pool);
	tpool_own_wait_end(pool, &own);
	tpool_unlock_irq(shard);
	return err;
}

static noinline int await_ending(struct tpool_future *f, long timeout)
	__must_hold(&f->lock)
{
	struct tpool *pool = own_pool(f);
	struct tpool_waiter waiter;
	int err;

	tpool_waiter_add(&waiter, &f->waiters);
	waiter.task = &f->task;
	raw_spin_unlock_irq(&f->lock);
	if (pool)
		err = sleep_in_own_pool(pool, &waiter, timeout);
	else
		err = tpool_waiter_sleep(&waiter, TASK_INTERRUPTIBLE, timeout, NULL);
	raw_spin_lock_irq(&f->lock);
	return tpool_waiter_leave(&waiter, err);
}

int tpool_future_wait(struct tpool_future *f, long timeout_jiffies, long *result)
{
	int err;

	__might_sleep(__FILE__, __LINE__);
	raw_spin_lock_irq(&f->lock);
	err = f->status;
	if (err == -EINPROGRESS)
		err = await_ending(f, timeout_jiffies);
	if (!err && result)
		*result = f->result;
	raw_spin_unlock_irq(&f->lock);
	return err;
}
