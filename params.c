// SPDX-License-Identifier: GPL-2.0
/* The module parameters, which are the first settings of the default pool. */

#include "config.h"

#include <linux/moduleparam.h>
#include <linux/slab.h>
#include <linux/sysfs.h>

#define DEFAULT_NAME		"default"
#define MAX_THREADS_PER_CPU	4

/* All three are written only while the module loads. */
static struct tpool_config initial = { .keepalive_ms = 60000, .queue_capacity = 1024 };
static struct cpumask initial_cpus;
static DECLARE_BITMAP(given, TPOOL_NR_SETTINGS);

/* The argument is the setting, or NULL for cpus. */
static int set_param(const char *value, const struct kernel_param *param)
{
	const struct tpool_setting *setting = param->arg;
	bool is_switch = setting && setting->type == TPOOL_BOOLEAN;
	char *text = kstrdup(value ?: is_switch ? "1" : "", GFP_KERNEL);
	int err;

	if (!text)
		return -ENOMEM;
	if (setting) {
		err = tpool_parse_setting(DEFAULT_NAME, setting, text, &initial);
		__set_bit(setting - tpool_settings, given);
	} else {
		err = tpool_parse_cpus(DEFAULT_NAME, text, &initial_cpus);
	}
	kfree(text);
	return err;
}

static int get_param(char *page, const struct kernel_param *param)
{
	const struct tpool_setting *setting = param->arg;

	if (!setting)
		return sysfs_emit(page, "%*pbl\n", cpumask_pr_args(&initial_cpus));
	/* Without the other choices, so that it can be given to insmod again. */
	if (setting->type == TPOOL_CHOICE)
		return sysfs_emit(page, "%s\n",
				  setting->choices[tpool_setting_get(setting, &initial)]);
	return tpool_format_setting(setting, &initial, page);
}

static const struct kernel_param_ops param_ops = {
	.flags = KERNEL_PARAM_OPS_FL_NOARG,
	.set = set_param,
	.get = get_param,
};

#define SETTING(id) ((void *)&tpool_settings[id])

module_param_cb(core_size, &param_ops, SETTING(TPOOL_CORE_SIZE), 0444);
MODULE_PARM_DESC(core_size, "Workers that stay when idle (default: the number of online CPUs)");
module_param_cb(max_size, &param_ops, SETTING(TPOOL_MAX_SIZE), 0444);
MODULE_PARM_DESC(max_size, "The most workers, 1 to 4096 (default: four for each online CPU)");
module_param_cb(keepalive_ms, &param_ops, SETTING(TPOOL_KEEPALIVE_MS), 0444);
MODULE_PARM_DESC(keepalive_ms, "How long a worker above core_size stays idle (default: 60000)");
module_param_cb(allow_core_timeout, &param_ops, SETTING(TPOOL_ALLOW_CORE_TIMEOUT), 0444);
MODULE_PARM_DESC(allow_core_timeout, "Whether core workers leave when idle too (default: 0)");
module_param_cb(queue_capacity, &param_ops, SETTING(TPOOL_QUEUE_CAPACITY), 0444);
MODULE_PARM_DESC(queue_capacity, "A number of tasks, direct or unbounded (default: 1024)");
module_param_cb(queue_order, &param_ops, SETTING(TPOOL_QUEUE_ORDER), 0444);
MODULE_PARM_DESC(queue_order, "fifo (default), lifo or priority");
module_param_cb(growth, &param_ops, SETTING(TPOOL_GROWTH), 0444);
MODULE_PARM_DESC(growth, "queue_first (default) or threads_first");
module_param_cb(policy, &param_ops, SETTING(TPOOL_POLICY), 0444);
MODULE_PARM_DESC(policy, "abort (default), discard, discard_oldest, caller_runs or block");
module_param_cb(nice, &param_ops, SETTING(TPOOL_NICE), 0444);
MODULE_PARM_DESC(nice, "The workers' nice value, -20 to 19 (default: 0)");
module_param_cb(rt_priority, &param_ops, SETTING(TPOOL_RT_PRIORITY), 0444);
MODULE_PARM_DESC(rt_priority, "SCHED_FIFO priority, 1 to 99, or 0 for none (default)");
module_param_cb(poll_us, &param_ops, SETTING(TPOOL_POLL_US), 0444);
MODULE_PARM_DESC(poll_us, "How long one idle worker polls, up to 1000 (default: 0)");
module_param_cb(cpus, &param_ops, NULL, 0444);
MODULE_PARM_DESC(cpus, "The workers' CPUs, as a list (default: all that are not isolated)");

struct tpool * __init tpool_create_default(void)
{
	unsigned int cpus = min_t(unsigned int, num_online_cpus(), TPOOL_MAX_THREADS);

	if (!test_bit(TPOOL_MAX_SIZE, given))
		initial.max_size = clamp_t(unsigned int, MAX_THREADS_PER_CPU * cpus,
					   initial.core_size, TPOOL_MAX_THREADS);
	if (!test_bit(TPOOL_CORE_SIZE, given))
		initial.core_size = min(cpus, initial.max_size);
	if (cpumask_empty(&initial_cpus))
		tpool_default_cpus(&initial_cpus);

	return tpool_create_named(&initial, &initial_cpus, DEFAULT_NAME);
}
