// SPDX-License-Identifier: GPL-2.0
/* What a worker does: start, run tasks, idle, and leave. */

#include "threads/worker.h"

#include <linux/sched/clock.h>
#include <linux/sched/stat.h>

#include "core/debug.h"
#include "core/lock.h"
#include "core/run.h"
#include "core/share.h"
#include "core/trace.h"
#include "threads/clean.h"
#include "threads/freezer.h"
#include "threads/retire.h"
#include "threads/spawn.h"

static void poll_for_work(struct tpool_shard *shard, struct tpool_worker *worker)
	__must_hold(&shard->lock)
{
	u64 duration = (u64)shard->pool->config.poll_us * NSEC_PER_USEC;
	u64 start;

	shard->crew->has_poller = true;
	WRITE_ONCE(worker->state, TPOOL_WORKER_POLLING);
	/* To stay on one CPU's clock. need_resched() ends the poll at once. */
	preempt_disable();
	tpool_unlock_irq(shard);

	start = local_clock();
	while (READ_ONCE(worker->state) == TPOOL_WORKER_POLLING && single_task_running() &&
	       !need_resched() && local_clock() - start < duration)
		cpu_relax();

	tpool_lock_irq(shard);
	preempt_enable();
	shard->crew->has_poller = false;
	if (worker->state == TPOOL_WORKER_POLLING)
		worker->state = TPOOL_WORKER_ASLEEP;
}

/* An idle pool causes no wake-up. A watch that has gone off already ends by itself. */
static void stop_watch_if_idle(struct tpool_shard *shard)
{
	if (shard->watching && !tpool_outstanding(shard) && !shard->stats.blocked &&
	    list_empty(&shard->pool->own_waits) && !tpool_expects_workers(shard) &&
	    timer_delete(&shard->watch_timer))
		shard->watching = false;
}

/* Returns once the worker is to look for a task again, or has been retired. */
static void idle(struct tpool_shard *shard, struct tpool_worker *worker)
	__must_hold(&shard->lock)
{
	unsigned int state = tpool_is_freezable(shard) ? TASK_IDLE : TASK_IDLE | TASK_FREEZABLE;

	tpool_assert_locked(shard);
	tpool_hide_from_freezer(shard);
	shard->nr_looking--;
	worker->state = TPOOL_WORKER_ASLEEP;
	worker->idle_since = jiffies;
	list_add(&worker->link, &shard->idle);
	stop_watch_if_idle(shard);
	if (shard->load.threads > tpool_lasting_size(shard))
		tpool_retire_due(shard);

	if (shard->pool->config.poll_us && !shard->crew->has_poller &&
	    worker->state == TPOOL_WORKER_ASLEEP)
		poll_for_work(shard, worker);

	while (worker->state == TPOOL_WORKER_ASLEEP) {
		/* No barrier: tpool_rouse() holds the lock too. */
		__set_current_state(state);
		tpool_unlock_irq(shard);
		schedule();
		tpool_lock_irq(shard);
	}
}

/* Returns when there is nothing that @worker may do. */
static void work_while_possible(struct tpool_shard *shard, struct tpool_worker *worker)
	__must_hold(&shard->lock)
{
	tpool_show_to_freezer(shard);
	if (unlikely(!tpool_thread_is_clean(&worker->clean))) {
		tpool_unlock_irq(shard);
		tpool_clean_thread(worker);
		tpool_lock_irq(shard);
	}

	for (;;) {
		tpool_run_tasks(worker);
		if (unlikely(tpool_has_task(shard))) {
			if (tpool_freeze(shard))
				return;
			continue;
		}
		if (shard->steals)
			tpool_steal(shard);
		if (!tpool_has_task(shard))
			return;
	}
}

static void work_until_retired(struct tpool_shard *shard, struct tpool_worker *worker)
	__must_hold(&shard->lock)
{
	shard->crew->nr_live++;
	shard->nr_looking++;
	do {
		work_while_possible(shard, worker);
		idle(shard, worker);
	} while (worker->state != TPOOL_WORKER_RETIRED);
	tpool_retire_due(shard);
}

void tpool_live(struct tpool_worker *worker)
{
	struct tpool_member *member = tpool_to_member(worker);
	struct tpool_shard *shard = worker->shard;
	struct tpool *pool = shard->pool;
	int err = 0;

	complete(&member->running);
	wait_for_completion(&member->placed);

	tpool_take_cpus(member);
	if (pool->ops.worker_start)
		err = pool->ops.worker_start(pool, &worker->data);
	if (err)
		tpool_complain(pool->name, "worker_start", "failed with error %d", err);
	else
		trace_tpool_worker_start(pool->name);
	tpool_note_clean_thread(member);

	tpool_lock_irq(shard);
	tpool_report_start(shard, err);
	/* The pool may have shrunk while this thread was being made. */
	if (!err && shard->crew->nr_live < shard->load.threads)
		work_until_retired(shard, worker);
	tpool_unlock_irq(shard);

	if (!err) {
		if (pool->ops.worker_stop)
			pool->ops.worker_stop(pool, worker->data);
		trace_tpool_worker_exit(pool->name);
	}

	tpool_lock_irq(shard);
	tpool_report_exit(member);
	tpool_unlock_irq(shard);
}
