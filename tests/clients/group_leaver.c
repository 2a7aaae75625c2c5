// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps tpool_default saturated with every kind of task, and relies on
 * tpool_group_shutdown() alone to be unloaded safely. A callback that outlived
 * it would run in freed module text.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "tpool.h"

#define TASK_MS 5

static struct tpool_group group;
static struct task_struct *feeder;
static struct tpool_task looper;
static struct tpool_timed_task ticker, distant;
static atomic_t accepted, ran, dropped, timed_dropped;

static void fed_run(struct tpool_task *task)
{
	kfree(task);
	msleep(TASK_MS);
	atomic_inc(&ran);
}

static void fed_drop(struct tpool_task *task, enum tpool_drop_reason why)
{
	kfree(task);
	atomic_inc(&dropped);
}

static void looper_run(struct tpool_task *task)
{
	int err = tpool_submit(tpool_default, task);

	WARN_ON(err && err != -ESHUTDOWN);
	msleep(TASK_MS);
}

static void timed_run(struct tpool_task *task)
{
	msleep(TASK_MS);
}

static void timed_drop(struct tpool_task *task, enum tpool_drop_reason why)
{
	atomic_inc(&timed_dropped);
}

/* One task in four cannot be dropped, so the shutdown must wait for its turn. */
static int feed_one(void)
{
	struct tpool_task *task = kmalloc(sizeof(*task), GFP_KERNEL);
	int err;

	if (!task)
		return -ENOMEM;
	tpool_task_init(task, fed_run, atomic_read(&accepted) % 4 ? fed_drop : NULL);
	tpool_task_set_group(task, &group);
	err = tpool_submit_timeout(tpool_default, task, MAX_SCHEDULE_TIMEOUT);
	if (err)
		kfree(task);
	else
		atomic_inc(&accepted);
	return err;
}

static int feed(void *unused)
{
	int err;

	do {
		err = feed_one();
	} while (!err);
	WARN_ON(err != -ESHUTDOWN);
	return 0;
}

static int start_standing_tasks(void)
{
	tpool_task_init(&looper, looper_run, NULL);
	tpool_task_set_group(&looper, &group);
	tpool_timed_task_init(&ticker, timed_run, timed_drop);
	tpool_task_set_group(&ticker.task, &group);
	tpool_timed_task_init(&distant, timed_run, timed_drop);
	tpool_task_set_group(&distant.task, &group);

	return tpool_submit_timeout(tpool_default, &looper, MAX_SCHEDULE_TIMEOUT) ?:
	       tpool_schedule_at_rate(tpool_default, &ticker, 0, ms_to_ktime(2 * TASK_MS)) ?:
	       tpool_schedule(tpool_default, &distant, KTIME_MAX);
}

static int __init leaver_init(void)
{
	int err;

	tpool_group_init(&group, tpool_default);
	err = start_standing_tasks();
	if (!err) {
		feeder = kthread_create(feed, NULL, KBUILD_MODNAME);
		err = PTR_ERR_OR_ZERO(feeder);
	}
	if (err) {
		tpool_group_shutdown(&group);
		return err;
	}
	/* The feeder returns by itself, before kthread_stop() joins it. */
	get_task_struct(feeder);
	wake_up_process(feeder);
	return 0;
}
module_init(leaver_init);

static void __exit leaver_exit(void)
{
	int runs, drops, timed_drops;

	tpool_group_shutdown(&group);
	runs = atomic_read(&ran);
	drops = atomic_read(&dropped);
	timed_drops = atomic_read(&timed_dropped);

	kthread_stop(feeder);
	put_task_struct(feeder);
	pr_info("left: unended=%d timed_dropped=%d ran=%d dropped=%d\n",
		atomic_read(&accepted) - runs - drops, timed_drops, runs, drops);
}
module_exit(leaver_exit);

MODULE_DESCRIPTION("tpool test client that saturates the default pool and leaves it");
MODULE_LICENSE("GPL");
