// SPDX-License-Identifier: GPL-2.0
/*
 * Fails the nth allocation of tpool's load, counted from just before its
 * parameters are parsed. /proc/PID/fail-nth would count from insmod's exec.
 */

#include <linux/module.h>
#include <linux/notifier.h>
#include <linux/sched.h>

static unsigned int nth;
module_param(nth, uint, 0644);
MODULE_PARM_DESC(nth, "Which allocation fails; reads 0 after a load that got that far");

static int module_event(struct notifier_block *block, unsigned long state, void *data)
{
	struct module *module = data;

	if (strcmp(module->name, "tpool"))
		return NOTIFY_DONE;
	if (state == MODULE_STATE_COMING) {
		current->fail_nth = nth;
		nth = 0;
	} else if (current->fail_nth) {
		nth = current->fail_nth;
		current->fail_nth = 0;
	}
	return NOTIFY_OK;
}

/* Last, so that the other notifiers' allocations are not counted. */
static struct notifier_block notifier = { .notifier_call = module_event, .priority = INT_MIN };

static int __init fail_load_init(void)
{
	return register_module_notifier(&notifier);
}
module_init(fail_load_init);

static void __exit fail_load_exit(void)
{
	unregister_module_notifier(&notifier);
}
module_exit(fail_load_exit);

MODULE_DESCRIPTION("Fails one allocation while tpool is loaded");
MODULE_LICENSE("GPL");
