// SPDX-License-Identifier: GPL-2.0
/*
 * The classic ThreadPoolExecutor example: a burst of tasks meets a pool of core
 * 3, max 6 and a queue of 10, which discards the rest.
 *
 * Write a number to debugfs tpool_demo/burst to submit that many tasks, and read
 * the file to see what became of each. The pool is /sys/kernel/tpool/demo.
 *
 * tpool_demo/stream does the same for tasks that come one by one, three times as
 * fast as a worker can run them, and shows how long they waited.
 */
#include <linux/bitmap.h>
#include <linux/completion.h>
#include <linux/debugfs.h>
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/seq_file.h>

#include "tpool.h"

#define MAX_TASKS	100
#define IDS		(MAX_TASKS + 1)		/* counted from 1 */
#define STREAM_GAP_MS	20
#define STREAM_RUN_MS	60

static struct tpool *pool;
static struct dentry *directory;

static DEFINE_MUTEX(lock);	/* one burst or stream at a time */
static DECLARE_COMPLETION(one_started);
static DECLARE_COMPLETION(go_on);
static struct tpool_task tasks[IDS];

/* Under the lock, whose holder lends the bitmaps to its tasks. */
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

static void show_ids(struct seq_file *m, const char *label, const unsigned long *ids)
{
	if (bitmap_empty(ids, IDS))
		seq_printf(m, "%s: none\n", label);
	else
		seq_printf(m, "%s: %*pbl\n", label, IDS, ids);
}

static int burst_show(struct seq_file *m, void *unused)
{
	mutex_lock(&lock);
	seq_printf(m, "threads: %u\n", burst.threads);
	show_ids(m, "started at once", burst.first);
	show_ids(m, "waited in the queue", burst.later);
	show_ids(m, "dropped", burst.dropped);
	show_ids(m, "refused", burst.refused);
	mutex_unlock(&lock);
	return 0;
}

static struct request {
	struct tpool_task task;
	ktime_t submitted;
	s64 waited_ms;
	enum { REFUSED, SERVED, EXPIRED, DROPPED, NR_OUTCOMES } outcome;
} requests[MAX_TASKS];

/* Under the lock, as the requests are. */
static struct {
	unsigned int threads;
	unsigned int outcomes[NR_OUTCOMES];
	s64 longest_wait_ms;		/* among those that were served */
} stream;

static void serve(struct tpool_task *task)
{
	struct request *request = container_of(task, struct request, task);

	request->waited_ms = ktime_ms_delta(ktime_get(), request->submitted);
	request->outcome = SERVED;
	fsleep(STREAM_RUN_MS * USEC_PER_MSEC);
}

static void give_up(struct tpool_task *task, enum tpool_drop_reason why)
{
	struct request *request = container_of(task, struct request, task);

	request->outcome = why == TPOOL_DROP_EXPIRED ? EXPIRED : DROPPED;
}

static int run_stream(unsigned int count)
{
	struct request *request;
	struct tpool_stats stats;
	int err;

	memset(&stream, 0, sizeof(stream));
	for (request = requests; request < requests + count; request++) {
		*request = (struct request){ .submitted = ktime_get(), .outcome = REFUSED };
		tpool_task_init(&request->task, serve, give_up);
		tpool_submit_atomic(pool, &request->task);
		fsleep(STREAM_GAP_MS * USEC_PER_MSEC);
		tpool_get_stats(pool, &stats);
		stream.threads = max(stream.threads, stats.threads);
	}
	err = tpool_flush(pool);
	for (request = requests; request < requests + count; request++) {
		stream.outcomes[request->outcome]++;
		stream.longest_wait_ms = max(stream.longest_wait_ms, request->waited_ms);
	}
	return err;
}

static int stream_show(struct seq_file *m, void *unused)
{
	mutex_lock(&lock);
	seq_printf(m, "threads: %u, served: %u, expired: %u, dropped: %u, refused: %u\n",
		   stream.threads, stream.outcomes[SERVED], stream.outcomes[EXPIRED],
		   stream.outcomes[DROPPED], stream.outcomes[REFUSED]);
	seq_printf(m, "longest wait: %lld ms\n", stream.longest_wait_ms);
	mutex_unlock(&lock);
	return 0;
}

/* What a debugfs file does. */
static struct load {
	int (*run)(unsigned int count);
	int (*show)(struct seq_file *m, void *unused);
} burst_load = { run_burst, burst_show }, stream_load = { run_stream, stream_show };

static ssize_t load_write(struct file *file, const char __user *text, size_t size, loff_t *pos)
{
	const struct load *load = file_inode(file)->i_private;
	unsigned int count;
	int err;

	if (kstrtouint_from_user(text, size, 10, &count) || count > MAX_TASKS) {
		pr_err("tpool_demo: a %pD is a number of tasks, at most %d\n", file, MAX_TASKS);
		return -EINVAL;
	}
	mutex_lock(&lock);
	err = load->run(count);
	mutex_unlock(&lock);
	return err ?: size;
}

static int load_open(struct inode *inode, struct file *file)
{
	const struct load *load = inode->i_private;

	return single_open(file, load->show, NULL);
}

static const struct file_operations load_fops = {
	.owner = THIS_MODULE,
	.open = load_open,
	.read = seq_read,
	.write = load_write,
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
	debugfs_create_file("burst", 0600, directory, &burst_load, &load_fops);
	debugfs_create_file("stream", 0600, directory, &stream_load, &load_fops);
	return 0;
}
module_init(demo_init);

static void __exit demo_exit(void)
{
	debugfs_remove(directory);
	tpool_destroy(pool);
}
module_exit(demo_exit);

MODULE_DESCRIPTION("Shows how a tpool meets a burst or a stream of tasks");
MODULE_LICENSE("GPL");
