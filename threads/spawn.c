// SPDX-License-Identifier: GPL-2.0
/*
 * Admission only raises load.threads. A work item then makes up the difference,
 * so that nothing else waits for a creation.
 */

#include "threads/spawn.h"

#include <linux/sched/task.h>
#include <linux/slab.h>

#include "core/context.h"
#include "core/debug.h"
#include "core/drop.h"
#include "core/lock.h"
#include "core/ready.h"
#include "core/sleep.h"
#include "test_hooks.h"
#include "threads/retire.h"
#include "threads/sched.h"

#define MIN_BACKOFF_MS	10U
#define MAX_BACKOFF_MS	1000U

struct workqueue_struct *tpool_wq;

#ifdef TPOOL_TEST_HOOKS
tpool_spawn_hook_fn tpool_spawn_hook;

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

static bool has_unborn(const struct tpool_shard *shard)
{
	return shard->crew->nr_live + shard->crew->nr_starting < shard->load.threads;
}

static void spawn_after(struct tpool_shard *shard, unsigned long delay)
{
	tpool_assert_locked(shard);
	if (queue_delayed_work(tpool_wq, &shard->crew->spawn_work, delay))
		tpool_get(shard->pool);
}

void tpool_start_workers(struct tpool_shard *shard)
{
	if (has_unborn(shard))
		spawn_after(shard, 0);
}

/* A creation failed after shutdown. With no live worker, waiting may be in vain. */
static void drop_unserved(struct tpool_shard *shard)
{
	struct tpool_crew *crew = shard->crew;
	struct tpool_task *task;

	for (unsigned int left = shard->nr_promised; left && shard->nr_promised && !crew->nr_live;
	     left--) {
		task = list_first_entry(&shard->promised, struct tpool_task, link);
		if (tpool_can_drop(task))
			tpool_drop_pending(shard, task, TPOOL_DROP_SHUTDOWN);
		else
			list_rotate_left(&shard->promised);
		tpool_lock_break(shard);
	}
	while (!crew->nr_live && (tpool_sweep_queue(shard, &shard->queue) ||
				  tpool_sweep_queue(shard, &shard->waiting)))
		;
}

/* A thread has got through worker_start, or has not. May let go of the lock. */
void tpool_report_start(struct tpool_shard *shard, int err)
{
	struct tpool_crew *crew = shard->crew;

	tpool_assert_locked(shard);
	crew->nr_starting--;
	tpool_wake_all(&crew->starters, 0);
	tpool_retire_due(shard);
	if (!err) {
		shard->stats.spawned++;
		if (crew->backoff_ms && !mod_delayed_work(tpool_wq, &crew->spawn_work, 0))
			tpool_get(shard->pool);
		crew->backoff_ms = 0;
		return;
	}

	shard->stats.spawn_failures++;
	crew->spawn_error = err < 0 ? err : -EIO;
	if (crew->backoff_ms == MAX_BACKOFF_MS)
		tpool_give_up_unborn(shard, tpool_lasting_size(shard));
	crew->backoff_ms = clamp(2 * crew->backoff_ms, MIN_BACKOFF_MS, MAX_BACKOFF_MS);
	crew->retry_at = get_jiffies_64() + msecs_to_jiffies(crew->backoff_ms);
	spawn_after(shard, msecs_to_jiffies(crew->backoff_ms));
	if (shard->pool->state != TPOOL_RUNNING)
		drop_unserved(shard);
}

/* The calling worker has returned from its last hook. May let go of the lock. */
void tpool_report_exit(struct tpool_member *member)
{
	struct tpool_shard *shard = member->worker.shard;
	struct tpool *pool = shard->pool;

	tpool_assert_locked(shard);
	member->gone = true;
	member->worker.has_left = true;
	shard->crew->nr_present--;
	tpool_start_workers(shard);
	if (pool->state != TPOOL_RUNNING)
		pool->services->try_terminate(shard);

	list_add_tail(&member->worker.link, &shard->crew->exited);
	tpool_queue_work(pool, tpool_wq, &shard->crew->join_work);
	if (pool->state != TPOOL_RUNNING)
		tpool_wake_closers(pool);
}

static void free_member(struct tpool_member *member)
{
	free_cpumask_var(member->cpus);
	kfree(member);
}

/* If @awaited, it is to be on its CPUs by the time that this returns. */
static int create_thread(struct tpool_shard *shard, bool awaited)
{
	struct tpool *pool = shard->pool;
	struct tpool_member *member;
	struct task_struct *thread;
	int err = inject_fault(pool);

	if (err)
		return err;
	member = kzalloc_node(sizeof(*member), GFP_KERNEL, shard->node);
	if (!member)
		return -ENOMEM;
	if (!zalloc_cpumask_var_node(&member->cpus, GFP_KERNEL, shard->node)) {
		kfree(member);
		return -ENOMEM;
	}
	member->worker.shard = shard;
	init_completion(&member->running);
	init_completion(&member->placed);

	/* A short prefix, because some tools show only 15 characters. */
	thread = kthread_create_on_node(tpool_worker_main, &member->worker, shard->node, "tp/%s/%u",
					pool->name, atomic_fetch_inc(&pool->next_worker_id));
	if (IS_ERR(thread)) {
		free_member(member);
		return PTR_ERR(thread);
	}
	member->worker.thread = get_task_struct(thread);
	member->worker.call.thread = thread;
	/* A mask that is set before the thread has begun can be lost, until it takes it again. */
	if (awaited) {
		wake_up_process(thread);
		wait_for_completion(&member->running);
	}
	tpool_attach(member);
	complete(&member->placed);
	if (!awaited)
		wake_up_process(thread);
	return 0;
}

static bool may_create(struct tpool_shard *shard)
{
	const struct tpool_config *config = &shard->pool->config;
	struct tpool_crew *crew = shard->crew;
	u64 now = get_jiffies_64();

	/* The workers that there are may have got through a burst in the meantime. */
	if (config->growth == TPOOL_GROWTH_THREADS_FIRST)
		tpool_give_up_unborn(shard, max3(config->core_size, tpool_lasting_size(shard),
						 crew->nr_live + crew->nr_starting));
	if (!has_unborn(shard) || crew->nr_present >= max(config->max_size, shard->load.assigned))
		return false;
	if (crew->backoff_ms && time_before64(now, crew->retry_at)) {
		spawn_after(shard, crew->retry_at - now);
		return false;
	}
	return true;
}

void tpool_spawn_work(struct work_struct *work)
{
	struct tpool_crew *crew = container_of(work, struct tpool_crew, spawn_work.work);
	struct tpool_shard *shard = crew->shard;
	struct tpool *pool = shard->pool;
	int err;

	tpool_lock_irq(shard);
	while (may_create(shard)) {
		bool awaited = !list_empty(&crew->starters);

		crew->nr_starting++;
		crew->nr_present++;
		crew->nr_unjoined++;
		tpool_unlock_irq(shard);

		err = create_thread(shard, awaited);
		if (err)
			tpool_complain(pool->name, "kthread", "creation failed with error %d", err);

		tpool_lock_irq(shard);
		if (!err)
			continue;
		tpool_report_start(shard, err);
		crew->nr_present--;
		crew->nr_unjoined--;
	}
	crew->spawn_passes++;
	tpool_wake_all(&crew->starters, 0);
	if (pool->state != TPOOL_RUNNING)
		pool->services->wind_down(shard);
	tpool_put(pool);
	tpool_unlock_irq(shard);
}

/* Joins the workers that left, so that none is still in this module's text at unload. */
void tpool_join_exited(struct tpool_shard *shard)
	__must_hold(&shard->lock)
{
	struct tpool_crew *crew = shard->crew;
	struct tpool_worker *worker;

	tpool_assert_locked(shard);
	while ((worker = list_first_entry_or_null(&crew->exited, struct tpool_worker, link))) {
		list_del(&worker->link);
		tpool_unlock_irq(shard);

		kthread_stop(worker->thread);
		tpool_detach(tpool_to_member(worker));
		put_task_struct(worker->thread);
		free_member(tpool_to_member(worker));
		cond_resched();

		tpool_lock_irq(shard);
		crew->nr_unjoined--;
	}
	if (shard->pool->state != TPOOL_RUNNING)
		shard->pool->services->wind_down(shard);
}

void tpool_join_work(struct work_struct *work)
{
	struct tpool_shard *shard = container_of(work, struct tpool_crew, join_work)->shard;

	tpool_lock_irq(shard);
	tpool_join_exited(shard);
	tpool_put(shard->pool);
	tpool_unlock_irq(shard);
}

static void await_news(struct tpool_shard *shard)
{
	tpool_sleep_on(shard, &shard->crew->starters, TASK_UNINTERRUPTIBLE, MAX_SCHEDULE_TIMEOUT,
		       0);
}

/* Waits for the outcome of starting each shard's worker in a new %TPOOL_MEM_RECLAIM pool. */
int tpool_await_first_workers(struct tpool *pool)
{
	struct tpool_shard *shard;
	int err = 0;

	tpool_for_each_shard(shard, pool) {
		tpool_lock_irq(shard);
		while (shard->load.threads && !shard->stats.spawned && !shard->crew->spawn_error)
			await_news(shard);
		err = err ?: shard->crew->spawn_error;
		tpool_unlock_irq(shard);
	}
	return err;
}

/* Returns once the creations have been tried, whether or not worker_start has returned. */
static int prestart(struct tpool_shard *shard)
{
	unsigned int core_size = shard->pool->config.core_size;
	unsigned int passes = shard->crew->spawn_passes;
	unsigned int missing = core_size - min(core_size, shard->load.threads);

	if (shard->pool->state != TPOOL_RUNNING)
		return -ESHUTDOWN;
	if (shard->substitute || !missing)
		return 0;
	tpool_add_workers(shard, missing);
	/* Threads that are still starting may make up the number. The pass has to come anyway. */
	spawn_after(shard, 0);
	while (!shard->crew->backoff_ms && shard->crew->spawn_passes == passes &&
	       shard->pool->state != TPOOL_TERMINATED)
		await_news(shard);
	return missing;
}

int tpool_prestart(struct tpool *pool)
{
	struct tpool_shard *shard;
	int total = 0, missing;

	might_sleep();
	tpool_get(pool);
	tpool_for_each_shard(shard, pool) {
		tpool_lock_irq(shard);
		missing = prestart(shard);
		tpool_unlock_irq(shard);
		if (missing < 0)
			break;
		total += missing;
	}
	tpool_put(pool);
	return total ?: missing;
}
