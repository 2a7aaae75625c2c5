// SPDX-License-Identifier: GPL-2.0
/* The module parameters: the first settings of the default pool, and stall_warn_s. */

#include "control/params.h"

#include <linux/moduleparam.h>
#include <linux/slab.h>
#include <linux/sysfs.h>

#include "control/parse.h"
#include "control/pool.h"
#include "control/watch.h"
#include "threads/sched.h"

#define DEFAULT_NAME		"default"
#define MAX_THREADS_PER_CPU	4

/* All three are written only while the module loads. */
static struct tpool_config initial = {
	.keepalive_ms = 60000,
	.queue_capacity = 1024,
	.grow_after_ms = 10,
};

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
	return tpool_format_setting(setting, &initial, false, page);
}

static const struct kernel_param_ops param_ops = {
	.flags = KERNEL_PARAM_OPS_FL_NOARG,
	.set = set_param,
	.get = get_param,
};

#define ROW(id) ((void *)&tpool_settings[id])
#define SETTING(field, ...) module_param_cb(field, &param_ops, ROW(TPOOL_SETTING_##field), 0444);
#include "control/setting_rows.h"
#undef SETTING

#define SETTING(field, help, ...) MODULE_PARM_DESC(field, help);
#include "control/setting_rows.h"

module_param_cb(cpus, &param_ops, NULL, 0444);
MODULE_PARM_DESC(cpus, TPOOL_CPUS_HELP);

static int set_seconds(const char *value, const struct kernel_param *param)
{
	char *copy = kstrdup(value, GFP_KERNEL), *text;
	unsigned int seconds;
	int err = 0;

	if (!copy)
		return -ENOMEM;
	text = strim(copy);
	if (kstrtouint(text, 10, &seconds))
		err = tpool_bad_text("module", param->name, text, "a decimal number in range");
	else
		WRITE_ONCE(*(unsigned int *)param->arg, seconds);
	kfree(copy);
	return err;
}

static const struct kernel_param_ops seconds_ops = { .set = set_seconds, .get = param_get_uint };

module_param_cb(stall_warn_s, &seconds_ops, &tpool_stall_warn_s, 0644);
MODULE_PARM_DESC(stall_warn_s, "How long a pool is stuck before that is logged, or 0 (default: 30)");

/* The sizes apply to each shard. */
static unsigned int __init cpus_per_shard(void)
{
	unsigned int cpus = cpumask_weight_and(&initial_cpus, cpu_online_mask);

	if (initial.scope == TPOOL_SCOPE_CPU)
		return 1;
	if (initial.scope == TPOOL_SCOPE_NODE)
		cpus = DIV_ROUND_UP(cpus, num_node_state(N_CPU));
	return clamp_t(unsigned int, cpus, 1, TPOOL_MAX_THREADS);
}

struct tpool * __init tpool_create_default(void)
{
	bool chosen = !cpumask_empty(&initial_cpus);

	if (!chosen)
		tpool_default_cpus(&initial_cpus);
	if (!test_bit(TPOOL_SETTING_max_size, given))
		initial.max_size = clamp_t(unsigned int, MAX_THREADS_PER_CPU * cpus_per_shard(),
					   initial.core_size, TPOOL_MAX_THREADS);
	if (!test_bit(TPOOL_SETTING_core_size, given))
		initial.core_size = min(cpus_per_shard(), initial.max_size);

	return tpool_create_named(&initial, chosen ? &initial_cpus : NULL, DEFAULT_NAME);
}
