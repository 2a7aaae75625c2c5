// SPDX-License-Identifier: GPL-2.0
/* A pool's settings, and which values are valid. */

#include "control/settings.h"

#include "core/debug.h"

#define KNOWN_FLAGS \
	(TPOOL_FREEZABLE | TPOOL_MEM_RECLAIM | TPOOL_LOCK_SIZE | TPOOL_LOCK_QUEUE | \
	 TPOOL_LOCK_POLICY | TPOOL_LOCK_GROWTH | TPOOL_AUTO_NAME | TPOOL_STRICT)

static const char *const orders[] = {
	[TPOOL_ORDER_FIFO] = "fifo",
	[TPOOL_ORDER_LIFO] = "lifo",
	[TPOOL_ORDER_PRIORITY] = "priority",
};

static const char *const growths[] = {
	[TPOOL_GROWTH_QUEUE_FIRST] = "queue_first",
	[TPOOL_GROWTH_THREADS_FIRST] = "threads_first",
};

static const char *const policies[] = {
	[TPOOL_POLICY_ABORT] = "abort",
	[TPOOL_POLICY_DISCARD] = "discard",
	[TPOOL_POLICY_DISCARD_OLDEST] = "discard_oldest",
	[TPOOL_POLICY_CALLER_RUNS] = "caller_runs",
	[TPOOL_POLICY_BLOCK] = "block",
	[TPOOL_POLICY_CUSTOM] = "custom",
};

static const char *const scopes[] = {
	[TPOOL_SCOPE_SYSTEM] = "system",
	[TPOOL_SCOPE_NODE] = "node",
	[TPOOL_SCOPE_CPU] = "cpu",
};

#define SETTING(field, text, ...) \
	{ #field, (text), offsetof(struct tpool_config, field), __VA_ARGS__ },

const struct tpool_setting tpool_settings[TPOOL_NR_SETTINGS] = {
#include "control/setting_rows.h"
};

s64 tpool_setting_get(const struct tpool_setting *setting, const struct tpool_config *config)
{
	const void *field = (const void *)config + setting->offset;

	if (setting->type == TPOOL_BOOLEAN)
		return *(const bool *)field;
	if (setting->type == TPOOL_SIGNED)
		return *(const int *)field;
	return *(const unsigned int *)field;
}

void tpool_setting_put(const struct tpool_setting *setting, struct tpool_config *config, s64 value)
{
	void *field = (void *)config + setting->offset;

	if (setting->type == TPOOL_BOOLEAN)
		*(bool *)field = value;
	else
		*(unsigned int *)field = value;
}

int tpool_check_range(const char *name, const struct tpool_setting *setting, s64 value)
{
	if (value >= setting->min && value <= setting->max)
		return 0;
	tpool_complain(name, setting->name, "%lld is outside the range %lld to %lld", value,
		       setting->min, setting->max);
	return -EINVAL;
}

int tpool_invalid(const char *name, const char *subject, const char *cause)
{
	tpool_complain(name, subject, "%s", cause);
	return -EINVAL;
}

static int check_sizes(const char *name, const char *subject, const struct tpool_config *config)
{
	if (config->core_size <= config->max_size)
		return 0;
	tpool_complain(name, subject, "core_size %u would exceed max_size %u", config->core_size,
		       config->max_size);
	return -EINVAL;
}

/* A conflict of the sizes is blamed on @subject. */
int tpool_check_config(const char *name, const char *subject, const struct tpool_config *config)
{
	const struct tpool_setting *setting;
	const struct tpool_ops *ops;

	if (!config)
		return tpool_invalid(name, "config", "is NULL");
	ops = config->ops;

	for (setting = tpool_settings; setting < TPOOL_SETTINGS_END; setting++)
		if (tpool_check_range(name, setting, tpool_setting_get(setting, config)))
			return -EINVAL;

	if (config->flags & ~KNOWN_FLAGS)
		return tpool_invalid(name, "flags", "an unknown flag is set");
	if (config->policy == TPOOL_POLICY_CUSTOM && !(ops && ops->reject))
		return tpool_invalid(name, "policy", "custom needs a reject hook");
	if (config->policy == TPOOL_POLICY_CALLER_RUNS && ops && ops->worker_start)
		return tpool_invalid(name, "policy",
				     "caller_runs would bypass the worker_start hook");
	return check_sizes(name, subject, config);
}

int tpool_check_cpus(const char *name, const struct cpumask *cpus)
{
	if (cpus && cpumask_intersects(cpus, cpu_online_mask))
		return 0;
	return tpool_invalid(name, "cpus", "none of them is online");
}
