// SPDX-License-Identifier: GPL-2.0
/*
 * Runs one future after another on tpool_default, in a group of its own, and
 * counts in debugfs those that gave the right answer and those that did not.
 */
#include <linux/debugfs.h>
#include <linux/kthread.h>
#include <linux/module.h>

#include "tpool.h"

struct question {
	struct tpool_future future;
	long number;
};

static struct tpool_group group;
static struct task_struct *asker;
static struct dentry *directory;
static atomic_t answered, disturbed;

static long negate(struct tpool_future *future)
{
	return -container_of(future, struct question, future)->number;
}

static bool answers(long number)
{
	struct question question = { .number = number };
	long answer;

	tpool_future_init(&question.future, negate);
	tpool_task_set_group(&question.future.task, &group);
	if (tpool_submit_timeout(tpool_default, &question.future.task, MAX_SCHEDULE_TIMEOUT))
		return false;
	if (tpool_future_wait(&question.future, MAX_SCHEDULE_TIMEOUT, &answer)) {
		/* kthread_stop() interrupts the wait, and the question is on the stack. */
		tpool_cancel_sync(tpool_default, &question.future.task);
		return false;
	}
	return answer == -number;
}

static int ask(void *unused)
{
	for (long number = 1; !kthread_should_stop(); number++) {
		atomic_inc(answers(number) ? &answered : &disturbed);
		/* Only to leave the CPUs to the rest of the test. */
		schedule_timeout_idle(msecs_to_jiffies(5));
	}
	return 0;
}

static int __init stayer_init(void)
{
	tpool_group_init(&group, tpool_default);
	asker = kthread_run(ask, NULL, KBUILD_MODNAME);
	if (IS_ERR(asker))
		return PTR_ERR(asker);

	directory = debugfs_create_dir(KBUILD_MODNAME, NULL);
	debugfs_create_atomic_t("answered", 0444, directory, &answered);
	debugfs_create_atomic_t("disturbed", 0444, directory, &disturbed);
	return 0;
}
module_init(stayer_init);

static void __exit stayer_exit(void)
{
	debugfs_remove(directory);
	kthread_stop(asker);
	tpool_group_shutdown(&group);
}
module_exit(stayer_exit);

MODULE_DESCRIPTION("tpool test client that stays on the default pool");
MODULE_LICENSE("GPL");
