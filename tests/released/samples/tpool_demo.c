// SPDX-License-Identifier: GPL-2.0
/*
 * The classic ThreadPoolExecutor example: a burst of tasks meets a pool of core
 * 3, max 6 and a queue of 10, which discards the rest.
 *
 * Write a number to debugfs tpool_demo/burst to submit that many tasks, and read
 * the file to see what became of each. The pool is /sys/kernel/tpool/demo.
 */
#include <linux/bitmap.h>
#include <linux/completion.h>
#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/seq_file.h>

#include "tpool.h"

#define MAX_TASKS	100
#define IDS		(MAX_TASKS + 1)		/* counted from 1 */

static struct tpool *pool;
static struct dentry *directory;

static DEFINE_MUTEX(burst_lock);
static DECLARE_COMPLETION(one_started);
static DECLARE_COMPLETION(go_on);
static struct tpool_task tasks[IDS];

/* Under burst_lock, whose holder lends the bitmaps to its tasks. */
static struct {
	DECLARE_BITMAP(first, IDS);
	DECLARE_BITMAP(later, IDS);
	DECLARE_BITMAP(dropped, IDS);
	DECLARE_BITMAP(refused, IDS);
	unsigned int threads;
} burst;

/* Stands for work that takes longer than submitting the whole burst. */
static void demo_run(struct tpool_task *task)
{
	set_bit(task - tasks, completion_done(&go_on) ? burst.later : burst.first);
	complete(&one_started);
	wait_for_completion(&go_on);
}

static void demo_drop(struct tpool_task *task, enum tpool_drop_reason why)
{
	set_bit(task - tasks, burst.dropped);
}

static int run_burst(unsigned int count)
{
	struct tpool_stats stats;
	unsigned int id;
	int err = 0;

	memset(&burst, 0, sizeof(burst));
	reinit_completion(&one_started);
	reinit_completion(&go_on);

	/*
	 * Root may choose any policy. One that blocked this thread or ran a task
	 * in it would wait for go_on for ever, and the atomic call does neither.
	 */
	for (id = 1; id <= count; id++) {
		tpool_task_init(&tasks[id], demo_run, demo_drop);
		if (tpool_submit_atomic(pool, &tasks[id]))
			set_bit(id, burst.refused);
	}

	tpool_get_stats(pool, &stats);
	burst.threads = stats.threads;
	while (stats.active-- && !err)
		err = wait_for_completion_interruptible(&one_started);
	complete_all(&go_on);
	return tpool_flush(pool) ?: err;
}

static ssize_t burst_write(struct file *file, const char __user *text, size_t size, loff_t *pos)
{
	unsigned int count;
	int err;

	if (kstrtouint_from_user(text, size, 10, &count) || count > MAX_TASKS) {
		pr_err("tpool_demo: a burst is a number of tasks, at most %d\n", MAX_TASKS);
		return -EINVAL;
	}
	mutex_lock(&burst_lock);
	err = run_burst(count);
	mutex_unlock(&burst_lock);
	return err ?: size;
}

static void show_ids(struct seq_file *m, const char *label, const unsigned long *ids)
{
	if (bitmap_empty(ids, IDS))
		seq_printf(m, "%s: none\n", label);
	else
		seq_printf(m, "%s: %*pbl\n", label, IDS, ids);
}

static int burst_show(struct seq_file *m, void *unused)
{
	mutex_lock(&burst_lock);
	seq_printf(m, "threads: %u\n", burst.threads);
	show_ids(m, "started at once", burst.first);
	show_ids(m, "waited in the queue", burst.later);
	show_ids(m, "dropped", burst.dropped);
	show_ids(m, "refused", burst.refused);
	mutex_unlock(&burst_lock);
	return 0;
}

static int burst_open(struct inode *inode, struct file *file)
{
	return single_open(file, burst_show, NULL);
}

static const struct file_operations burst_fops = {
	.owner = THIS_MODULE,
	.open = burst_open,
	.read = seq_read,
	.write = burst_write,
	.llseek = seq_lseek,
	.release = single_release,
};

static int __init demo_init(void)
{
	static const struct tpool_config config = {
		.core_size = 3,
		.max_size = 6,
		.keepalive_ms = 1000,
		.queue_capacity = 10,
		.policy = TPOOL_POLICY_DISCARD,
	};

	pool = tpool_create(&config, "demo");
	if (IS_ERR(pool))
		return PTR_ERR(pool);
	directory = debugfs_create_dir(KBUILD_MODNAME, NULL);
	debugfs_create_file("burst", 0600, directory, NULL, &burst_fops);
	return 0;
}
module_init(demo_init);

static void __exit demo_exit(void)
{
	debugfs_remove(directory);
	tpool_destroy(pool);
}
module_exit(demo_exit);

MODULE_DESCRIPTION("Shows how a tpool meets a burst of tasks");
MODULE_LICENSE("GPL");
