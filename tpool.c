// SPDX-License-Identifier: GPL-2.0
/* The life of the module, and what all pools share. */

#include "internal.h"

struct tpool *tpool_default;
EXPORT_SYMBOL_GPL(tpool_default);

/* Delivers deferred drops and timer backlogs. Never allocates, never waits for a task. */
struct kthread_worker *tpool_helper;

/* Creates and joins threads, which may stall, for each pool apart from the others. */
struct workqueue_struct *tpool_wq;

static int __init tpool_init(void)
{
	struct tpool *pool;
	int err;

	tpool_context_init();

	tpool_helper = kthread_create_worker(0, "tpool_helper");
	if (IS_ERR(tpool_helper))
		return PTR_ERR(tpool_helper);
	set_user_nice(tpool_helper->task, MIN_NICE);
	wake_up_process(tpool_helper->task);

	err = -ENOMEM;
	tpool_wq = alloc_workqueue("tpool", WQ_UNBOUND, 0);
	if (!tpool_wq)
		goto destroy_helper;
	err = tpool_sched_init();
	if (err)
		goto destroy_wq;
	err = tpool_sysfs_init();
	if (err)
		goto exit_sched;
	tpool_debugfs_init();

	pool = tpool_create_default();
	if (!IS_ERR(pool)) {
		tpool_default = pool;
		return 0;
	}
	err = PTR_ERR(pool);

	tpool_debugfs_exit();
	tpool_sysfs_exit();
exit_sched:
	tpool_sched_exit();
destroy_wq:
	destroy_workqueue(tpool_wq);
destroy_helper:
	kthread_destroy_worker(tpool_helper);
	return err;
}

static void __exit tpool_exit(void)
{
	tpool_free(tpool_default);
	tpool_debugfs_exit();
	tpool_sysfs_exit();
	tpool_sched_exit();
	destroy_workqueue(tpool_wq);
	kthread_destroy_worker(tpool_helper);
}

module_init(tpool_init);
module_exit(tpool_exit);

MODULE_DESCRIPTION("Bounded, tunable thread pools for other modules");
MODULE_LICENSE("GPL");
MODULE_VERSION("1.0.0");
