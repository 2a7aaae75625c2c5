// SPDX-License-Identifier: GPL-2.0
/* The life of the module, and what all pools share. */

#include <linux/module.h>

#include "control/catalog.h"
#include "control/crash.h"
#include "control/debugfs.h"
#include "control/params.h"
#include "control/placement.h"
#include "control/pool.h"
#include "control/shutdown.h"
#include "control/sysfs.h"
#include "core/context.h"
#include "core/suspend.h"
#include "kinds/future.h"
#include "kinds/timed.h"
#include "threads/freezer.h"

static int __init start_threads(void)
{
	tpool_helper = alloc_workqueue("tpool_helper", WQ_UNBOUND | WQ_HIGHPRI | WQ_MEM_RECLAIM,
				       WQ_MAX_ACTIVE);
	if (!tpool_helper)
		return -ENOMEM;
	tpool_wq = alloc_workqueue("tpool", WQ_UNBOUND, WQ_MAX_ACTIVE);
	if (!tpool_wq)
		goto destroy_helper;
	tpool_hook_wq = alloc_workqueue("tpool_hooks", WQ_UNBOUND, WQ_MAX_ACTIVE);
	if (!tpool_hook_wq)
		goto destroy_wq;
	tpool_thaw_wq = alloc_workqueue("tpool_thaw", WQ_UNBOUND | WQ_FREEZABLE, 0);
	if (tpool_thaw_wq)
		return 0;

	destroy_workqueue(tpool_hook_wq);
destroy_wq:
	destroy_workqueue(tpool_wq);
destroy_helper:
	destroy_workqueue(tpool_helper);
	return -ENOMEM;
}

static void stop_threads(void)
{
	destroy_workqueue(tpool_thaw_wq);
	destroy_workqueue(tpool_hook_wq);
	destroy_workqueue(tpool_wq);
	destroy_workqueue(tpool_helper);
	/* Pools are freed by a callback in this module. */
	rcu_barrier();
}

static int __init tpool_init(void)
{
	struct tpool *pool;
	int err;

	tpool_kinds[TPOOL_KIND_ROW(TPOOL_TASK_FUTURE)] = &tpool_future_kind;
	tpool_kinds[TPOOL_KIND_ROW(TPOOL_TASK_TIMED)] = &tpool_timed_kind;
	tpool_context_init();

	err = start_threads();
	if (err)
		return err;
	err = tpool_suspend_init();
	if (err)
		goto stop_threads;
	err = tpool_hotplug_init();
	if (err)
		goto exit_suspend;
	err = tpool_catalog_init();
	if (err)
		goto exit_hotplug;
	err = tpool_sysfs_init();
	if (err)
		goto exit_catalog;
	tpool_debugfs_init();
	tpool_crash_init();

	pool = tpool_create_default();
	if (!IS_ERR(pool)) {
		tpool_default = pool;
		return 0;
	}
	err = PTR_ERR(pool);

	tpool_crash_exit();
	tpool_debugfs_exit();
	tpool_sysfs_exit();
exit_catalog:
	tpool_catalog_exit();
exit_hotplug:
	tpool_hotplug_exit();
exit_suspend:
	tpool_suspend_exit();
stop_threads:
	stop_threads();
	return err;
}

static void __exit tpool_exit(void)
{
	tpool_free(tpool_default);
	tpool_crash_exit();
	tpool_debugfs_exit();
	tpool_sysfs_exit();
	tpool_catalog_exit();
	tpool_hotplug_exit();
	tpool_suspend_exit();
	stop_threads();
}

module_init(tpool_init);
module_exit(tpool_exit);

MODULE_DESCRIPTION("Bounded, tunable thread pools for other modules");
MODULE_LICENSE("GPL");
MODULE_VERSION("2.0.0");
