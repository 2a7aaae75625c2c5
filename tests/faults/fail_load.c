// SPDX-License-Identifier: GPL-2.0
/*
 * Fails the nth allocation of tpool's load. /proc/PID/fail-nth would count from
 * insmod's exec, and so spend hundreds of loads on the module loader's own.
 */

#include <linux/module.h>
#include <linux/notifier.h>
#include <linux/sched.h>
#include <linux/tracepoint.h>

static unsigned int nth;
module_param(nth, uint, 0644);
MODULE_PARM_DESC(nth, "Which allocation fails, in every load");

static bool reached;
module_param(reached, bool, 0444);
MODULE_PARM_DESC(reached, "Whether the last load made that many");

static bool from_parameters;
module_param(from_parameters, bool, 0644);
MODULE_PARM_DESC(from_parameters, "Count from the parsing of parameters, not the init function");

static struct tracepoint *initcall_start;

/* The process that is loading tpool. It alone writes this, and acts on it. */
static struct task_struct *loader;

static void init_starts(void *data, initcall_t function)
{
	if (current == loader && !from_parameters)
		current->fail_nth = nth;
}

static int module_event(struct notifier_block *block, unsigned long state, void *data)
{
	struct module *module = data;

	if (strcmp(module->name, "tpool"))
		return NOTIFY_DONE;
	if (state == MODULE_STATE_COMING) {
		loader = current;
		if (from_parameters)
			current->fail_nth = nth;
	} else if (loader) {
		loader = NULL;
		reached = !current->fail_nth;
		current->fail_nth = 0;
	}
	return NOTIFY_OK;
}

/* Last, so that the other notifiers' allocations are not counted. */
static struct notifier_block notifier = { .notifier_call = module_event, .priority = INT_MIN };

/* The tracepoint is not exported. */
static void find_initcall_start(struct tracepoint *tracepoint, void *data)
{
	if (!strcmp(tracepoint->name, "initcall_start"))
		initcall_start = tracepoint;
}

static int __init fail_load_init(void)
{
	int err;

	for_each_kernel_tracepoint(find_initcall_start, NULL);
	if (!initcall_start)
		return -ENOENT;
	err = register_module_notifier(&notifier);
	if (err)
		return err;
	err = tracepoint_probe_register(initcall_start, init_starts, NULL);
	if (err)
		unregister_module_notifier(&notifier);
	return err;
}
module_init(fail_load_init);

static void __exit fail_load_exit(void)
{
	tracepoint_probe_unregister(initcall_start, init_starts, NULL);
	tracepoint_synchronize_unregister();
	unregister_module_notifier(&notifier);
}
module_exit(fail_load_exit);

MODULE_DESCRIPTION("Fails one allocation while tpool is loaded");
MODULE_LICENSE("GPL");
