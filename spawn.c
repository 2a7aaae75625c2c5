// SPDX-License-Identifier: GPL-2.0
/*
 * Creating and joining kthreads. Admission only raises load.threads; a work
 * item then makes up the difference, so nothing else waits for a creation.
 */

#include "task.h"
#include "test_hooks.h"

#include <linux/sched/task.h>
#include <linux/slab.h>

#define MIN_BACKOFF_MS	10U
#define MAX_BACKOFF_MS	1000U

#ifdef TPOOL_TEST_HOOKS
tpool_spawn_hook_fn tpool_spawn_hook;
EXPORT_SYMBOL_GPL(tpool_spawn_hook);

static int inject_fault(struct tpool *pool)
{
	tpool_spawn_hook_fn hook = READ_ONCE(tpool_spawn_hook);

	return hook ? hook(pool) : 0;
}
#else
static int inject_fault(struct tpool *pool)
{
	return 0;
}
#endif

void tpool_add_workers(struct tpool *pool, unsigned int count)
{
	if (!count)
		return;
	pool->load.threads += count;
	pool->stats.largest = max(pool->stats.largest, pool->load.threads);
	queue_delayed_work(tpool_wq, &pool->spawn_work, 0);
}

/* Gives up workers that have not started and that no task waits for, down to @keep threads. */
void tpool_give_up_unborn(struct tpool *pool, unsigned int keep)
{
	keep = max3(keep, pool->nr_live, pool->load.assigned + pool->queue.length);
	pool->load.threads = min(pool->load.threads, keep);
}

/* Gives queued tasks the workers that they would get if they were submitted now. */
void tpool_staff_queue(struct tpool *pool)
{
	unsigned int backlog = tpool_backlog(&pool->config, &pool->load, pool->queue.length);
	unsigned int size = tpool_eager_size(&pool->config);

	if (pool->load.threads < size)
		tpool_add_workers(pool, min(backlog, size - pool->load.threads));
	tpool_kick(pool);
}

/* Relocks. */
static void report_start(struct tpool *pool, int err)
{
	pool->nr_starting--;
	tpool_wake_all(&pool->creator, 0);
	tpool_retire_due(pool);
	if (!err) {
		pool->stats.spawned++;
		if (pool->backoff_ms)
			mod_delayed_work(tpool_wq, &pool->spawn_work, 0);
		pool->backoff_ms = 0;
		return;
	}

	pool->stats.spawn_failures++;
	pool->spawn_error = err < 0 ? err : -EIO;
	if (pool->backoff_ms == MAX_BACKOFF_MS)
		tpool_give_up_unborn(pool, tpool_lasting_size(pool));
	pool->backoff_ms = clamp(2 * pool->backoff_ms, MIN_BACKOFF_MS, MAX_BACKOFF_MS);
	pool->retry_at = get_jiffies_64() + msecs_to_jiffies(pool->backoff_ms);
	queue_delayed_work(tpool_wq, &pool->spawn_work, msecs_to_jiffies(pool->backoff_ms));
	if (pool->state != TPOOL_RUNNING)
		tpool_drop_stranded(pool);
}

int tpool_thread(void *data)
{
	struct tpool_worker *worker = data;
	struct tpool *pool = worker->pool;
	int err = 0;

	tpool_attach_worker(worker);
	if (pool->ops.worker_start)
		err = pool->ops.worker_start(pool, &worker->data);
	if (err)
		tpool_complain(pool->name, "worker_start", "failed with error %d", err);
	else
		trace_tpool_worker_start(pool->name);

	raw_spin_lock_irq(&pool->lock);
	report_start(pool, err);
	/* The pool may have shrunk while this thread was being made. */
	if (!err && pool->nr_live < pool->load.threads)
		tpool_work(worker);
	raw_spin_unlock_irq(&pool->lock);

	if (!err) {
		if (pool->ops.worker_stop)
			pool->ops.worker_stop(pool, worker->data);
		trace_tpool_worker_exit(pool->name);
	}
	tpool_detach_worker(worker);

	raw_spin_lock_irq(&pool->lock);
	list_add_tail(&worker->link, &pool->exited);
	queue_work(tpool_wq, &pool->reap_work);
	raw_spin_unlock_irq(&pool->lock);
	return 0;
}

static int create_thread(struct tpool *pool, unsigned int id)
{
	struct tpool_worker *worker;
	struct task_struct *thread;
	int err = inject_fault(pool);

	if (err)
		return err;
	worker = kzalloc(sizeof(*worker), GFP_KERNEL);
	if (!worker)
		return -ENOMEM;
	worker->pool = pool;

	/* A short prefix, because some tools show only 15 characters. */
	thread = kthread_create(tpool_thread, worker, "tp/%s/%u", pool->name, id);
	if (IS_ERR(thread)) {
		kfree(worker);
		return PTR_ERR(thread);
	}
	worker->thread = get_task_struct(thread);
	worker->call.thread = thread;
	wake_up_process(thread);
	return 0;
}

void tpool_spawn_work(struct work_struct *work)
{
	struct tpool *pool = container_of(work, struct tpool, spawn_work.work);
	unsigned int id;
	u64 now;
	int err;

	raw_spin_lock_irq(&pool->lock);
	while (pool->nr_live + pool->nr_starting < pool->load.threads) {
		now = get_jiffies_64();
		if (pool->backoff_ms && time_before64(now, pool->retry_at)) {
			queue_delayed_work(tpool_wq, &pool->spawn_work, pool->retry_at - now);
			break;
		}
		pool->nr_starting++;
		pool->nr_kthreads++;
		id = pool->next_worker_id++;
		raw_spin_unlock_irq(&pool->lock);

		err = create_thread(pool, id);
		if (err)
			tpool_complain(pool->name, "kthread", "creation failed with error %d", err);

		raw_spin_lock_irq(&pool->lock);
		if (!err)
			continue;
		report_start(pool, err);
		pool->nr_kthreads--;
		if (pool->state != TPOOL_RUNNING)
			tpool_wind_down(pool);
	}
	raw_spin_unlock_irq(&pool->lock);
}

/* Joins the workers that left, so that none is still in this module's text at unload. */
void tpool_reap_work(struct work_struct *work)
{
	struct tpool *pool = container_of(work, struct tpool, reap_work);
	struct tpool_worker *worker;

	raw_spin_lock_irq(&pool->lock);
	while ((worker = list_first_entry_or_null(&pool->exited, struct tpool_worker, link))) {
		list_del(&worker->link);
		raw_spin_unlock_irq(&pool->lock);

		kthread_stop(worker->thread);
		put_task_struct(worker->thread);
		kfree(worker);
		cond_resched();

		raw_spin_lock_irq(&pool->lock);
		pool->nr_kthreads--;
	}
	tpool_try_terminate(pool);
	raw_spin_unlock_irq(&pool->lock);
}

/* Starts the worker of a new TPOOL_MEM_RECLAIM pool, and waits for the outcome. */
int tpool_start_first_worker(struct tpool *pool)
{
	struct tpool_waiter waiter;
	int err;

	raw_spin_lock_irq(&pool->lock);
	tpool_add_workers(pool, 1);
	tpool_sleep(pool, &pool->creator, &waiter, TASK_UNINTERRUPTIBLE, MAX_SCHEDULE_TIMEOUT);
	err = pool->spawn_error;
	raw_spin_unlock_irq(&pool->lock);
	return err;
}

int tpool_prestart(struct tpool *pool)
{
	int missing = -ESHUTDOWN;

	might_sleep();
	raw_spin_lock_irq(&pool->lock);
	if (pool->state == TPOOL_RUNNING) {
		missing = pool->config.core_size - min(pool->config.core_size, pool->load.threads);
		tpool_add_workers(pool, missing);
	}
	pool->nr_users++;
	raw_spin_unlock_irq(&pool->lock);

	if (missing > 0)
		flush_work(&pool->spawn_work.work);

	raw_spin_lock_irq(&pool->lock);
	tpool_put_user(pool);
	raw_spin_unlock_irq(&pool->lock);
	return missing;
}
EXPORT_SYMBOL_GPL(tpool_prestart);
