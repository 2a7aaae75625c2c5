// SPDX-License-Identifier: GPL-2.0
/* A pool's settings: which are valid, and making new ones take effect. */

#include "config.h"

#define KNOWN_FLAGS \
	(TPOOL_FREEZABLE | TPOOL_MEM_RECLAIM | TPOOL_LOCK_SIZE | TPOOL_LOCK_QUEUE | \
	 TPOOL_LOCK_POLICY)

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

#define SETTING(field, ...) { #field, offsetof(struct tpool_config, field), __VA_ARGS__ }

const struct tpool_setting tpool_settings[TPOOL_NR_SETTINGS] = {
	[TPOOL_CORE_SIZE] = SETTING(core_size, TPOOL_UNSIGNED, 0, TPOOL_MAX_THREADS,
				    .lock = TPOOL_LOCK_SIZE),
	[TPOOL_MAX_SIZE] = SETTING(max_size, TPOOL_UNSIGNED, 1, TPOOL_MAX_THREADS,
				   .lock = TPOOL_LOCK_SIZE),
	[TPOOL_KEEPALIVE_MS] = SETTING(keepalive_ms, TPOOL_UNSIGNED, 0, UINT_MAX),
	[TPOOL_ALLOW_CORE_TIMEOUT] = SETTING(allow_core_timeout, TPOOL_BOOLEAN, 0, 1),
	[TPOOL_QUEUE_CAPACITY] = SETTING(queue_capacity, TPOOL_CAPACITY, 0, UINT_MAX,
					 .lock = TPOOL_LOCK_QUEUE),
	[TPOOL_QUEUE_ORDER] = SETTING(queue_order, TPOOL_CHOICE, 0, ARRAY_SIZE(orders) - 1,
				      orders, TPOOL_LOCK_QUEUE),
	[TPOOL_GROWTH] = SETTING(growth, TPOOL_CHOICE, 0, ARRAY_SIZE(growths) - 1, growths),
	[TPOOL_POLICY] = SETTING(policy, TPOOL_CHOICE, 0, ARRAY_SIZE(policies) - 1,
				 policies, TPOOL_LOCK_POLICY),
	[TPOOL_NICE] = SETTING(nice, TPOOL_SIGNED, MIN_NICE, MAX_NICE),
	[TPOOL_RT_PRIORITY] = SETTING(rt_priority, TPOOL_UNSIGNED, 0, MAX_RT_PRIO - 1),
	[TPOOL_POLL_US] = SETTING(poll_us, TPOOL_UNSIGNED, 0, TPOOL_MAX_POLL_US),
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

static int invalid(const char *name, const char *subject, const char *cause)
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
static int check_config(const char *name, const char *subject, const struct tpool_config *config)
{
	const struct tpool_setting *setting;
	const struct tpool_ops *ops = config->ops;

	for (setting = tpool_settings; setting < tpool_settings + TPOOL_NR_SETTINGS; setting++)
		if (tpool_check_range(name, setting, tpool_setting_get(setting, config)))
			return -EINVAL;

	if (config->flags & ~KNOWN_FLAGS)
		return invalid(name, "flags", "an unknown flag is set");
	if (config->policy == TPOOL_POLICY_CUSTOM && !(ops && ops->reject))
		return invalid(name, "policy", "custom needs a reject hook");
	if (config->policy == TPOOL_POLICY_CALLER_RUNS && ops && ops->worker_start)
		return invalid(name, "policy", "caller_runs would bypass the worker_start hook");
	return check_sizes(name, subject, config);
}

int tpool_check_config(const char *name, const struct tpool_config *config)
{
	return config ? check_config(name, "config", config) : invalid(name, "config", "is NULL");
}

static int switch_config(struct tpool *pool, const struct tpool_config *config)
{
	bool was_by_priority = pool->config.queue_order == TPOOL_ORDER_PRIORITY;
	bool by_priority = config->queue_order == TPOOL_ORDER_PRIORITY;
	bool new_policy = config->policy != pool->config.policy;

	if (pool->state != TPOOL_RUNNING)
		return -ESHUTDOWN;
	if (by_priority != was_by_priority && (pool->queue.length || pool->load.held))
		return -EBUSY;

	/* The fields from flags on are constant, and read without a lock. */
	memcpy(&pool->config, config, offsetof(struct tpool_config, flags));
	pool->queue.order = config->queue_order;
	pool->nr_detours += by_priority - was_by_priority;

	tpool_give_up_unborn(pool, config->max_size);
	tpool_staff_queue(pool);
	tpool_admit_blocked(pool);
	if (new_policy)
		tpool_retry_blocked(pool);
	tpool_retire_all_due(pool);
	return 0;
}

/* Called with pool->mutex held. @subject is what a refusal is logged as. */
int tpool_apply_config(struct tpool *pool, const struct tpool_config *config, const char *subject)
{
	bool new_priority = config->nice != pool->config.nice ||
			    config->rt_priority != pool->config.rt_priority;
	int err = check_config(pool->name, subject, config);

	if (err)
		return err;

	raw_spin_lock_irq(&pool->lock);
	err = switch_config(pool, config);
	raw_spin_unlock_irq(&pool->lock);

	if (err == -ESHUTDOWN)
		tpool_complain(pool->name, subject, "the pool is shut down");
	else if (err)
		tpool_complain(pool->name, "queue_order",
			       "a change to or from priority needs an empty queue");
	else if (new_priority)
		tpool_apply_priority(pool);
	return err;
}

int tpool_reconfigure(struct tpool *pool, const struct tpool_config *config)
{
	int err;

	might_sleep();
	if (pool == tpool_default)
		return -EPERM;
	if (!config)
		return invalid(pool->name, "config", "is NULL");
	if (config->flags != pool->config.flags || config->ops != pool->config.ops ||
	    config->data != pool->config.data)
		return invalid(pool->name, "config", "flags, ops and data are fixed at creation");

	mutex_lock(&pool->mutex);
	err = tpool_apply_config(pool, config, "config");
	mutex_unlock(&pool->mutex);
	return err;
}
EXPORT_SYMBOL_GPL(tpool_reconfigure);

void tpool_get_config(struct tpool *pool, struct tpool_config *config)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&pool->lock, flags);
	*config = pool->config;
	raw_spin_unlock_irqrestore(&pool->lock, flags);
}
EXPORT_SYMBOL_GPL(tpool_get_config);
