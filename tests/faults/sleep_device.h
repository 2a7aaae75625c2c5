/* SPDX-License-Identifier: GPL-2.0 */
/* A device that tells a module of scenarios about each stage of a suspend. */
#ifndef _SLEEP_DEVICE_H
#define _SLEEP_DEVICE_H

#include <linux/platform_device.h>
#include <linux/suspend.h>

#include "scenario.h"

/* The module defines these. The first comes before tpool hears, the others while it is frozen. */
static void on_prepare(void);
static void on_suspend(void);
static void on_resume(void);

static struct platform_device *sleep_device;
static unsigned int suspends;

static int sleep_device_suspend(struct device *dev)
{
	suspends++;
	on_suspend();
	return 0;
}

static int sleep_device_resume(struct device *dev)
{
	on_resume();
	return 0;
}

static const struct dev_pm_ops sleep_ops = {
	.suspend = sleep_device_suspend,
	.resume = sleep_device_resume,
};

static struct platform_driver sleep_driver = {
	.driver = { .name = KBUILD_MODNAME, .pm = &sleep_ops },
};

static int sleep_event(struct notifier_block *block, unsigned long event, void *unused)
{
	if (event == PM_SUSPEND_PREPARE)
		on_prepare();
	return NOTIFY_DONE;
}

static struct notifier_block sleep_notifier = { .notifier_call = sleep_event, .priority = INT_MAX };

static int sleep_device_probe(struct platform_device *pdev)
{
	return register_pm_notifier(&sleep_notifier);
}

static inline int __init sleep_device_add(struct scenario *scenarios)
{
	sleep_device = platform_create_bundle(&sleep_driver, sleep_device_probe, NULL, 0, NULL, 0);
	if (IS_ERR(sleep_device))
		return PTR_ERR(sleep_device);
	scenarios_add(scenarios);
	return 0;
}

static inline void sleep_device_remove(void)
{
	scenarios_remove();
	unregister_pm_notifier(&sleep_notifier);
	platform_device_unregister(sleep_device);
	platform_driver_unregister(&sleep_driver);
}

#endif /* _SLEEP_DEVICE_H */
