// SPDX-License-Identifier: GPL-2.0
/* debugfs, tpool/<name>/: what each worker is doing, and the latency histograms. */

#include "internal.h"

#include <linux/debugfs.h>
#include <linux/seq_file.h>

static struct dentry *root;

static void record(struct tpool_histogram *histogram, u32 us)
{
	histogram->buckets[min(fls(us), TPOOL_LATENCY_BUCKETS - 1)]++;
	histogram->sum_us += us;
}

void tpool_record_latency(struct tpool *pool, const struct tpool_call *call)
{
	record(&pool->wait_time, call->started_us - call->queued_us);
	record(&pool->run_time, call->ended_us - call->started_us);
}

static int latency_show(struct seq_file *out, void *unused)
{
	struct tpool *pool = out->private;
	struct tpool_histogram wait, run;
	int i;

	raw_spin_lock_irq(&pool->lock);
	wait = pool->wait_time;
	run = pool->run_time;
	raw_spin_unlock_irq(&pool->lock);

	seq_printf(out, "sampling %d\nbelow_us wait run\n", TPOOL_SAMPLE_PERIOD);
	for (i = 0; i < TPOOL_LATENCY_BUCKETS - 1; i++)
		seq_printf(out, "%lu %llu %llu\n", BIT(i), wait.buckets[i], run.buckets[i]);
	seq_printf(out, "inf %llu %llu\n", wait.buckets[i], run.buckets[i]);
	seq_printf(out, "sum_us %llu %llu\n", wait.sum_us, run.sum_us);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(latency);

static bool is_in_progress(struct tpool *pool, const struct tpool_call *call)
{
	struct tpool_call *other;

	hash_for_each_possible(pool->calls, other, node, tpool_call_key(call->task))
		if (other == call)
			return true;
	return false;
}

/* Reads the worker's own record, since the task may have been freed. */
static void show_worker(struct seq_file *out, struct tpool_worker *worker)
{
	struct tpool *pool = worker->pool;
	unsigned long since = 0;
	void *function = NULL;
	bool idle;

	raw_spin_lock_irq(&pool->lock);
	idle = worker->state == TPOOL_WORKER_ASLEEP || worker->state == TPOOL_WORKER_POLLING;
	if (idle) {
		since = jiffies - worker->idle_since;
	} else if (is_in_progress(pool, &worker->call)) {
		function = worker->call.function;
		since = jiffies - worker->call.started;
	}
	raw_spin_unlock_irq(&pool->lock);

	if (function)
		seq_printf(out, "%d running %llu %ps\n", worker->thread->pid,
			   jiffies64_to_msecs(since), function);
	else
		seq_printf(out, "%d %s %llu -\n", worker->thread->pid, idle ? "idle" : "awake",
			   jiffies64_to_msecs(since));
}

static int workers_show(struct seq_file *out, void *unused)
{
	struct tpool *pool = out->private;
	struct tpool_worker *worker;

	seq_puts(out, "pid state ms function\n");
	mutex_lock(&pool->mutex);
	list_for_each_entry(worker, &pool->workers, sibling) {
		show_worker(out, worker);
		cond_resched();
	}
	mutex_unlock(&pool->mutex);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(workers);

void tpool_debugfs_add(struct tpool *pool)
{
	pool->debugfs = debugfs_create_dir(pool->name, root);
	debugfs_create_file("workers", 0400, pool->debugfs, pool, &workers_fops);
	debugfs_create_file("latency", 0400, pool->debugfs, pool, &latency_fops);
}

void __init tpool_debugfs_init(void)
{
	root = debugfs_create_dir("tpool", NULL);
}

void tpool_debugfs_exit(void)
{
	debugfs_remove(root);
}
