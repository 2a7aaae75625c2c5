// SPDX-License-Identifier: GPL-2.0
/* debugfs, tpool/<name>/: what runs, what is queued, the shards, and the latency histograms. */

#include "control/debugfs.h"

#include <linux/debugfs.h>
#include <linux/seq_file.h>
#include <linux/xarray.h>

#include "control/census.h"
#include "control/stats.h"
#include "core/lock.h"
#include "threads/crew.h"

static struct dentry *root;

static void add_histogram(struct tpool_histogram *sum, const struct tpool_histogram *part)
{
	for (int i = 0; i < TPOOL_LATENCY_BUCKETS; i++)
		sum->buckets[i] += part->buckets[i];
	sum->sum_us += part->sum_us;
}

static int latency_show(struct seq_file *out, void *unused)
{
	struct tpool_histogram wait = {}, run = {};
	struct tpool *pool = out->private;
	struct tpool_shard *shard;
	int i;

	tpool_for_each_shard(shard, pool) {
		tpool_lock_irq(shard);
		add_histogram(&wait, &shard->latency.wait);
		add_histogram(&run, &shard->latency.run);
		tpool_unlock_irq(shard);
	}

	seq_printf(out, "sampling %d\nbelow_us wait run\n", TPOOL_SAMPLE_PERIOD);
	for (i = 0; i < TPOOL_LATENCY_BUCKETS - 1; i++)
		seq_printf(out, "%lu %llu %llu\n", BIT(i), wait.buckets[i], run.buckets[i]);
	seq_printf(out, "inf %llu %llu\n", wait.buckets[i], run.buckets[i]);
	seq_printf(out, "sum_us %llu %llu\n", wait.sum_us, run.sum_us);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(latency);

/* Copied from a call, since its task may have been freed. */
struct thread_row {
	pid_t pid;
	const char *state;
	unsigned long since;
	void *function;
};

static void show_thread(struct seq_file *out, const struct thread_row *row)
{
	seq_printf(out, "%d %s %llu ", row->pid, row->state,
		   jiffies64_to_msecs(jiffies - row->since));
	if (row->function)
		seq_printf(out, "%ps\n", row->function);
	else
		seq_puts(out, "-\n");
}

static struct thread_row call_row(const struct tpool_call *call, const char *state)
{
	return (struct thread_row){ call->thread->pid, state, call->started, call->function };
}

static void show_member(struct seq_file *out, struct tpool_member *member)
{
	struct tpool_worker *worker = &member->worker;
	struct thread_row row = { worker->thread->pid, "awake", jiffies };
	bool gone;

	tpool_lock_irq(worker->shard);
	gone = member->gone;
	if (worker->state == TPOOL_WORKER_ASLEEP || worker->state == TPOOL_WORKER_POLLING) {
		row.state = "idle";
		row.since = worker->idle_since;
	} else if (worker->call.task) {
		row = call_row(&worker->call, "running");
	}
	tpool_unlock_irq(worker->shard);

	if (!gone)
		show_thread(out, &row);
}

/* A call without a task holds the reader's place among the runs, and others pass over it. */
static void show_inline_runs(struct seq_file *out, struct tpool_shard *shard)
{
	struct tpool_call place = {};
	unsigned int left;

	tpool_lock_irq(shard);
	left = shard->nr_inline ? shard->nr_inline + shard->load.threads : 0;
	list_add(&place.by_age, &shard->runs);
	for (; left && !list_is_last(&place.by_age, &shard->runs); left--) {
		struct tpool_call *call = list_next_entry(&place, by_age);
		struct thread_row row = {};

		list_move(&place.by_age, &call->by_age);
		if (call->task && call->is_inline && call->type == TPOOL_CALL_RUN)
			row = call_row(call, "inline");
		tpool_unlock_irq(shard);
		if (row.state)
			show_thread(out, &row);
		tpool_lock_irq(shard);
	}
	list_del(&place.by_age);
	tpool_unlock_irq(shard);
}

static int workers_show(struct seq_file *out, void *unused)
{
	struct tpool *pool = out->private;
	struct tpool_member *member;
	struct tpool_shard *shard;

	seq_puts(out, "pid state ms function\n");
	mutex_lock(&pool->mutex);
	tpool_for_each_shard(shard, pool) {
		list_for_each_entry(member, &shard->crew->members, sibling) {
			show_member(out, member);
			cond_resched();
		}
		show_inline_runs(out, shard);
	}
	mutex_unlock(&pool->mutex);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(workers);

/* The counts are an array's values, at the address of each function. */
static int count_function(void *function, void *counts)
{
	unsigned long index = (unsigned long)function;
	unsigned long count = xa_to_value(xa_load(counts, index) ?: xa_mk_value(0));

	return xa_err(xa_store(counts, index, xa_mk_value(count + 1), GFP_KERNEL));
}

/* There are only as many as there are functions. */
static bool show_commonest(struct seq_file *out, struct xarray *counts)
{
	unsigned long index, best = 0, most = 0;
	void *count;

	xa_for_each(counts, index, count) {
		if (xa_to_value(count) > most) {
			most = xa_to_value(count);
			best = index;
		}
	}
	if (most)
		seq_printf(out, "%lu %ps\n", most, (void *)best);
	return xa_erase(counts, best);
}

static int queue_show(struct seq_file *out, void *unused)
{
	struct tpool *pool = out->private;
	struct tpool_shard *shard;
	struct xarray counts;
	int err = 0;

	xa_init(&counts);
	mutex_lock(&pool->census_mutex);
	tpool_for_each_shard(shard, pool)
		err = err ?: tpool_census(shard, TPOOL_WALKER_DEBUGFS, UINT_MAX, count_function,
					  &counts);
	mutex_unlock(&pool->census_mutex);

	seq_puts(out, "count function\n");
	while (!err && show_commonest(out, &counts))
		cond_resched();
	xa_destroy(&counts);
	return err;
}
DEFINE_SHOW_ATTRIBUTE(queue);

static void show_shard(struct seq_file *out, struct tpool_shard *shard)
{
	struct tpool_shard *substitute;
	struct tpool_stats stats;

	tpool_lock_irq(shard);
	tpool_shard_stats(shard, &stats);
	substitute = shard->substitute;
	tpool_unlock_irq(shard);

	seq_printf(out, "%u %u ", shard->index, (substitute ?: shard)->index);
	if (substitute)
		seq_putc(out, '-');
	else
		seq_printf(out, "%*pbl", cpumask_pr_args(shard->crew->cpus));
	seq_printf(out, " %u %u %u %u %u %llu %u\n", stats.threads, stats.active, stats.queued,
		   stats.delayed, stats.blocked, stats.completed, stats.oldest_run_ms);
}

static int shards_show(struct seq_file *out, void *unused)
{
	struct tpool *pool = out->private;
	struct tpool_shard *shard;

	seq_puts(out, "shard served_by cpus threads active queued delayed blocked completed oldest_run_ms\n");
	mutex_lock(&pool->mutex);
	tpool_for_each_shard(shard, pool)
		show_shard(out, shard);
	mutex_unlock(&pool->mutex);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(shards);

void tpool_debugfs_add(struct tpool *pool)
{
	mutex_init(&pool->census_mutex);
	pool->debugfs = debugfs_create_dir(pool->name, root);
	debugfs_create_file("workers", 0400, pool->debugfs, pool, &workers_fops);
	debugfs_create_file("queue", 0400, pool->debugfs, pool, &queue_fops);
	debugfs_create_file("shards", 0400, pool->debugfs, pool, &shards_fops);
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
