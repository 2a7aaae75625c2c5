// SPDX-License-Identifier: GPL-2.0
/* A hundred delayed works that poll every two to three seconds, as drivers' watchdogs do. */

#include <linux/module.h>
#include <linux/string.h>
#include <linux/workqueue.h>

#define POLLERS 100

static struct delayed_work pollers[POLLERS];
static struct workqueue_struct *own_queue;
static bool on_system_queue;

static void arm(struct delayed_work *poller)
{
	unsigned long period = 2 * HZ + HZ * (poller - pollers) / POLLERS;

	if (on_system_queue)
		schedule_delayed_work(poller, period);
	else
		queue_delayed_work(own_queue, poller, period);
}

static void poll(struct work_struct *work)
{
	arm(to_delayed_work(work));
}

static int start(const char *queue, const struct kernel_param *param)
{
	int i;

	if (!own_queue)
		return -EAGAIN;
	on_system_queue = sysfs_streq(queue, "system");
	for (i = 0; i < POLLERS; i++)
		arm(&pollers[i]);
	return 0;
}

module_param_call(start, start, NULL, NULL, 0200);
MODULE_PARM_DESC(start, "Write \"system\" or \"own\", once loaded, to start on that queue");

static int __init timers_init(void)
{
	int i;

	for (i = 0; i < POLLERS; i++)
		INIT_DELAYED_WORK(&pollers[i], poll);
	own_queue = alloc_workqueue("timers", WQ_UNBOUND, 0);
	return own_queue ? 0 : -ENOMEM;
}

static void __exit timers_exit(void)
{
	int i;

	for (i = 0; i < POLLERS; i++)
		cancel_delayed_work_sync(&pollers[i]);
	destroy_workqueue(own_queue);
}

module_init(timers_init);
module_exit(timers_exit);

MODULE_DESCRIPTION("A hundred coarse timers");
MODULE_LICENSE("GPL");
