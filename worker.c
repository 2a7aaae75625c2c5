// SPDX-License-Identifier: GPL-2.0
/* What a live worker does: run tasks, idle and retire. */

#include "task.h"

#include <linux/freezer.h>
#include <linux/sched/clock.h>
#include <linux/sched/stat.h>

static void rouse(struct tpool_worker *worker, enum tpool_worker_state state)
{
	bool asleep = worker->state == TPOOL_WORKER_ASLEEP;

	list_del(&worker->link);
	WRITE_ONCE(worker->state, state);
	if (asleep)
		wake_up_process(worker->thread);
}

/* Takes the most recently idle worker, so that a trickle of tasks lets the rest expire. */
void tpool_wake_worker(struct tpool *pool)
{
	pool->nr_seeking++;
	rouse(list_first_entry(&pool->idle, struct tpool_worker, link), TPOOL_WORKER_AWAKE);
}

/* The number of threads that stay however long they are idle. */
unsigned int tpool_lasting_size(const struct tpool *pool)
{
	unsigned int size = pool->config.allow_core_timeout ? 0 : pool->config.core_size;

	if (pool->state != TPOOL_RUNNING)
		size = 0;
	/* Even after shutdown, the end of an inline run can put a task in the queue. */
	if (pool->config.flags & TPOOL_MEM_RECLAIM &&
	    (pool->state == TPOOL_RUNNING || pool->nr_inline))
		size = max(size, 1U);
	/* A creation that has stalled would stand in for, and so block, the next one. */
	if (pool->nr_starting && pool->state == TPOOL_RUNNING)
		size = max(size, 1U);
	return size;
}

/* Whether an idle worker should leave now. Sets the timer if it should later. */
static bool is_due(struct tpool *pool, const struct tpool_worker *worker)
{
	unsigned long expiry;

	if (pool->load.threads <= tpool_lasting_size(pool))
		return false;
	if (pool->load.threads > pool->config.max_size || pool->state != TPOOL_RUNNING ||
	    !pool->config.keepalive_ms)
		return true;

	/* One more, because part of the first jiffy had already passed. */
	expiry = worker->idle_since + msecs_to_jiffies(pool->config.keepalive_ms) + 1;
	if (time_after_eq(jiffies, expiry))
		return true;
	timer_reduce(&pool->keepalive_timer, expiry);
	return false;
}

/* Makes the pool smaller by one thread, if that is due. */
static bool retire_one(struct tpool *pool)
{
	struct tpool_worker *oldest;

	/* A worker that passed the queue by, as one too many, may be one no longer. */
	if (pool->load.threads <= pool->config.max_size)
		tpool_kick(pool);
	if (list_empty(&pool->idle))
		return false;
	oldest = list_last_entry(&pool->idle, struct tpool_worker, link);
	if (!is_due(pool, oldest))
		return false;

	/* Rather give up a worker that has not started, since it may never do. */
	if (pool->load.threads-- == pool->nr_live) {
		pool->nr_live--;
		rouse(oldest, TPOOL_WORKER_RETIRED);
	}
	return true;
}

/* Retires a batch. Each worker that leaves calls this again, so none is left over. */
void tpool_retire_due(struct tpool *pool)
{
	unsigned int live = pool->nr_live;

	while (live - pool->nr_live < TPOOL_BATCH && retire_one(pool))
		;
}

void tpool_retire_all_due(struct tpool *pool)
{
	while (retire_one(pool))
		tpool_relax(pool);
}

void tpool_keepalive_timer(struct timer_list *timer)
{
	struct tpool *pool = container_of(timer, struct tpool, keepalive_timer);
	unsigned long flags;

	raw_spin_lock_irqsave(&pool->lock, flags);
	tpool_retire_due(pool);
	raw_spin_unlock_irqrestore(&pool->lock, flags);
}

static void poll_for_work(struct tpool *pool, struct tpool_worker *worker)
	__must_hold(&pool->lock)
{
	u64 duration = (u64)pool->config.poll_us * NSEC_PER_USEC;
	u64 start;

	pool->has_poller = true;
	WRITE_ONCE(worker->state, TPOOL_WORKER_POLLING);
	/* To stay on one CPU's clock. need_resched() ends the poll at once. */
	preempt_disable();
	raw_spin_unlock_irq(&pool->lock);

	start = local_clock();
	while (READ_ONCE(worker->state) == TPOOL_WORKER_POLLING && single_task_running() &&
	       !need_resched() && local_clock() - start < duration)
		cpu_relax();

	raw_spin_lock_irq(&pool->lock);
	preempt_enable();
	pool->has_poller = false;
	if (worker->state == TPOOL_WORKER_POLLING)
		worker->state = TPOOL_WORKER_ASLEEP;
}

/* Returns once the worker is to look for a task again, or has been retired. */
static void idle(struct tpool *pool, struct tpool_worker *worker)
	__must_hold(&pool->lock)
{
	pool->nr_seeking--;
	worker->state = TPOOL_WORKER_ASLEEP;
	worker->idle_since = jiffies;
	list_add(&worker->link, &pool->idle);
	if (pool->load.threads > tpool_lasting_size(pool))
		tpool_retire_due(pool);

	if (pool->config.poll_us && !pool->has_poller && worker->state == TPOOL_WORKER_ASLEEP)
		poll_for_work(pool, worker);

	while (worker->state == TPOOL_WORKER_ASLEEP) {
		/* No barrier: rouse() holds the lock too. */
		__set_current_state(TASK_IDLE | TASK_FREEZABLE);
		raw_spin_unlock_irq(&pool->lock);
		schedule();
		raw_spin_lock_irq(&pool->lock);
	}
}

/* Done with a task, the worker is free and about to look for the next. */
static void come_free(struct tpool *pool)
{
	pool->nr_seeking++;
	pool->load.assigned--;
}

/* Runs or drops one task, or else idles. False once the worker has been retired. */
static noinline bool step(struct tpool *pool, struct tpool_worker *worker)
	__must_hold(&pool->lock)
{
	struct tpool_task *task;
	bool unwanted = false;

	if (pool->nr_handed) {
		task = list_first_entry(&pool->handed, struct tpool_task, link);
		list_del(&task->link);
		pool->nr_handed--;
	} else if (pool->queue.length && pool->load.threads <= pool->config.max_size) {
		task = tpool_queue_pop(&pool->queue);
		pool->load.assigned++;
		unwanted = pool->state == TPOOL_STOPPING;
	} else {
		idle(pool, worker);
		return worker->state != TPOOL_WORKER_RETIRED;
	}

	/* A shutdown drops one task at a time, and we must not outrun it. */
	if ((unwanted || tpool_group_closed(task)) && tpool_can_drop(task)) {
		pool->load.assigned--;
		tpool_drop(pool, task, TPOOL_DROP_SHUTDOWN);
		tpool_relax(pool);
	} else {
		pool->nr_seeking--;
		tpool_run(pool, &worker->call, task, false);
		pool->completed++;
		come_free(pool);
		tpool_end_call(pool, &worker->call);
	}
	return true;
}

/* Whether step() would do no more than run a plain task from the head of a FIFO. */
static __always_inline bool next_is_plain(struct tpool *pool)
{
	struct tpool_task *head = tpool_queue_head(&pool->queue);

	return !(tpool_queue_irregular(&pool->queue) | pool->nr_detours | pool->nr_handed) &&
	       pool->queue.length && pool->load.threads <= pool->config.max_size &&
	       head->plain && !head->queued_us && !freezing(current);
}

/* The fast path. Between two of these tasks the worker does not count as free. */
static void run_plain_tasks(struct tpool *pool, struct tpool_call *call)
	__must_hold(&pool->lock)
{
	struct tpool_task *task;

	pool->nr_seeking--;
	pool->load.assigned++;
	do {
		task = tpool_queue_head(&pool->queue);
		tpool_queue_remove_head(&pool->queue, task);
		tpool_run(pool, call, task, true);
		pool->completed++;
		if (unlikely(call->next || pool->nr_detours)) {
			come_free(pool);
			tpool_end_call(pool, call);
			return;
		}
		__hlist_del(&call->node);
		tpool_tell_flushers(pool, call->ticket);
	} while (likely(next_is_plain(pool)));
	come_free(pool);
}

/* Returns when the worker has been retired. */
void tpool_work(struct tpool_worker *worker)
	__must_hold(&worker->pool->lock)
{
	struct tpool *pool = worker->pool;

	pool->nr_live++;
	pool->nr_seeking++;
	/* This can freeze at once, so it follows the report that a creator may wait for. */
	if (pool->config.flags & TPOOL_FREEZABLE) {
		raw_spin_unlock_irq(&pool->lock);
		set_freezable();
		raw_spin_lock_irq(&pool->lock);
	}

	for (;;) {
		if (unlikely(freezing(current))) {
			raw_spin_unlock_irq(&pool->lock);
			try_to_freeze();
			raw_spin_lock_irq(&pool->lock);
		}

		if (next_is_plain(pool))
			run_plain_tasks(pool, &worker->call);
		else if (!step(pool, worker))
			break;
	}
	tpool_retire_due(pool);
}
