// SPDX-License-Identifier: GPL-2.0
/*
 * Each workload is a file in debugfs, under tpool_bench/. Reading one runs it
 * in the reader, and gives lines of "workload,size,rival,metric,value".
 */
#include <linux/debugfs.h>
#include <linux/math64.h>
#include <linux/module.h>
#include <linux/rcupdate.h>
#include <linux/sched/signal.h>
#include <linux/seq_file.h>
#include <linux/sizes.h>

#include "bench.h"

/* Ample, since seq_file would answer an overflow by measuring again. */
#define OUTPUT_BYTES	SZ_64K
#define SLOW_DIVISOR	20

static unsigned int only_size;
module_param(only_size, uint, 0644);
MODULE_PARM_DESC(only_size, "Measure only this one of a workload's sizes; 0 for all");

static bool only_tpool;
module_param(only_tpool, bool, 0644);
MODULE_PARM_DESC(only_tpool, "Leave out the rivals");

static bool time_line;
module_param(time_line, bool, 0644);
MODULE_PARM_DESC(time_line, "Time a cache line's round trip before and after each sample");

static DEFINE_MUTEX(one_at_a_time);
static struct dentry *directory;

struct task_struct *bench_run_pinned(int (*fn)(void *data), void *data, unsigned int index)
{
	return kthread_run_on_cpu(fn, data, bench_cpu(index), "bench/%u");
}

unsigned int sample_count(const struct sample *s, unsigned int count)
{
	return s->rival->slow ? count / SLOW_DIVISOR : count;
}

void sample_report(const struct sample *s, const char *metric, s64 total, u64 divisor)
{
	if (!s->round)
		return;
	seq_printf(s->out, "%s,%u,%s,%s,%llde-3\n", s->workload->name, s->size, s->rival->name,
		   metric, div64_s64(total * 1000, divisor));
	bench_mark(MARK_REPORT);
}

static void report_line(const struct sample *s)
{
	if (time_line && s->round && num_online_cpus() > 1)
		sample_report(s, "line_ns", line_round_trip_ns(), 1);
}

static int take_sample(const struct sample *s)
{
	int err;

	if (only_tpool && !s->rival->ops->is_tpool)
		return 0;
	/* Or this rival would pay for freeing the threads of the last. */
	rcu_barrier();
	report_line(s);
	bench_mark(MARK_FORGET);
	err = s->workload->measure(s);
	report_line(s);
	return err;
}

/* The rivals take turns, and a different one opens each round. */
static int run_rounds(struct sample *s)
{
	const struct workload *workload = s->workload;
	unsigned int turn, rivals = 0;
	int err;

	while (workload->rivals[rivals])
		rivals++;

	for (s->round = workload->rounds > 1 ? 0 : 1; s->round <= workload->rounds; s->round++) {
		for (turn = 0; turn < rivals; turn++) {
			if (fatal_signal_pending(current))
				return -EINTR;
			s->rival = workload->rivals[(s->round + turn) % rivals];
			err = take_sample(s);
			if (err) {
				pr_err("tpool_bench: %s failed on %s: %pe\n", workload->name,
				       s->rival->name, ERR_PTR(err));
				return err;
			}
		}
	}
	return 0;
}

static int workload_show(struct seq_file *out, void *unused)
{
	struct sample s = { .out = out, .workload = out->private };
	unsigned int i;
	int err;

	err = mutex_lock_killable(&one_at_a_time);
	if (err)
		return err;
	for (i = 0; !err && i < BENCH_MAX_SIZES && s.workload->sizes[i]; i++) {
		s.size = s.workload->sizes[i];
		if (!only_size || only_size == s.size)
			err = run_rounds(&s);
	}
	mutex_unlock(&one_at_a_time);
	return err;
}

static int workload_open(struct inode *inode, struct file *file)
{
	return single_open_size(file, workload_show, inode->i_private, OUTPUT_BYTES);
}

static const struct file_operations workload_fops = {
	.owner = THIS_MODULE,
	.open = workload_open,
	.read = seq_read,
	.release = single_release,
};

static void __init add_workloads(const struct workload *workload)
{
	for (; workload->name; workload++)
		debugfs_create_file(workload->name, 0400, directory, (void *)workload,
				    &workload_fops);
}

static int __init bench_init(void)
{
	directory = debugfs_create_dir(KBUILD_MODNAME, NULL);
	if (IS_ERR(directory))
		return PTR_ERR(directory);

	add_workloads(throughput_workloads);
	add_workloads(work_workloads);
	add_workloads(latency_workloads);
	add_workloads(footprint_workloads);
	add_workloads(scale_workloads);
	return 0;
}
module_init(bench_init);

static void __exit bench_exit(void)
{
	debugfs_remove(directory);
}
module_exit(bench_exit);

MODULE_DESCRIPTION("Benchmark of tpool against workqueues and kernel threads");
MODULE_LICENSE("GPL");
