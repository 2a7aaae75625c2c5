// SPDX-License-Identifier: GPL-2.0
/* Random settings for a subject, when it is made and while it works. */

#include <linux/cpumask.h>

#include "torture.h"

static void roll_sizes(struct tpool_config *config, struct rnd_state *rng)
{
	config->max_size = 1 + roll(rng, MAX_WORKERS);
	config->core_size = roll(rng, config->max_size + 1);
}

static void roll_settings(struct tpool_config *config, struct rnd_state *rng)
{
	static const unsigned int capacities[] = { 0, 1, 2, 4, 16, 256, TPOOL_QUEUE_UNBOUNDED };
	static const unsigned int keepalives[] = { 0, 1, 10, 60000 };
	static const unsigned int growth_delays[] = { 0, 0, 1, 10 };
	static const unsigned int expiries[] = { 0, 0, 0, MIN_EXPIRY_MS, 20 };
	static const unsigned int slacks[] = { 0, 0, 50, 3000 };

	roll_sizes(config, rng);
	config->keepalive_ms = roll_among(rng, keepalives);
	config->allow_core_timeout = !roll(rng, 4);
	config->queue_capacity = roll_among(rng, capacities);
	config->queue_order = roll(rng, TPOOL_ORDER_PRIORITY + 1);
	config->growth = roll(rng, TPOOL_GROWTH_THREADS_FIRST + 1);
	config->policy = roll(rng, TPOOL_POLICY_CUSTOM + 1);
	config->nice = (int)roll(rng, 11) - 5;
	config->rt_priority = !roll(rng, 8);
	config->poll_us = roll(rng, 4) ? 0 : 100;
	config->grow_after_ms = roll_among(rng, growth_delays);
	config->expire_after_ms = roll_among(rng, expiries);
	config->timer_slack_us = roll_among(rng, slacks);
	if (config->policy == TPOOL_POLICY_CALLER_RUNS && config->ops->worker_start)
		config->policy = TPOOL_POLICY_BLOCK;
}

static unsigned int roll_flags(struct subject *subject, struct rnd_state *rng)
{
	unsigned int flags = subject->bounded ? TPOOL_LOCK_SIZE | TPOOL_LOCK_QUEUE : 0;

	if (!roll(rng, 3))
		flags |= TPOOL_FREEZABLE;
	if (!roll(rng, 4))
		flags |= TPOOL_MEM_RECLAIM;
	if (!roll(rng, 4))
		flags |= TPOOL_AUTO_NAME;
	if (!roll(rng, 8))
		flags |= TPOOL_LOCK_GROWTH;
	if (subject->config.scope != TPOOL_SCOPE_SYSTEM && roll(rng, 2))
		flags |= TPOOL_STRICT;
	return flags;
}

void roll_config(struct subject *subject, struct rnd_state *rng)
{
	static const enum tpool_scope scopes[] = {
		TPOOL_SCOPE_SYSTEM, TPOOL_SCOPE_SYSTEM, TPOOL_SCOPE_SYSTEM, TPOOL_SCOPE_NODE,
		TPOOL_SCOPE_CPU, TPOOL_SCOPE_CPU, TPOOL_SCOPE_CPU,
	};
	struct tpool_config *config = &subject->config;
	unsigned int max_active = 1 + roll(rng, MAX_WORKERS);

	subject->bounded = !roll(rng, 5);
	subject->workqueue = !subject->bounded && !roll(rng, 8);
	subject->calm = roll(rng, 2);
	roll_hooks(&subject->ops, rng);

	*config = (struct tpool_config)TPOOL_WORKQUEUE(max_active);
	config->ops = &subject->ops;
	config->data = subject;
	if (!subject->workqueue) {
		config->flags = 0;
		roll_settings(config, rng);
	}
	config->scope = roll_among(rng, scopes);
	config->flags |= roll_flags(subject, rng);
}

static int confine(struct subject *subject, struct rnd_state *rng)
{
	int cpu = roll(rng, 2) ? ANY_CPU : roll(rng, nr_cpu_ids);
	const struct cpumask *mask = cpu == ANY_CPU ? cpu_possible_mask : cpumask_of(cpu);
	int err;

	if (subject->calm && !window_open_alone(&subject->mask_changes))
		return 0;
	err = tpool_set_cpumask(subject->pool, mask);
	if (!err)
		atomic_set(&subject->only_cpu, cpu);
	if (subject->calm)
		window_close(&subject->mask_changes);
	/* That CPU may be offline. */
	return err == -EINVAL && cpu != ANY_CPU ? 0 : err;
}

static int reconfigure(struct subject *subject, struct rnd_state *rng)
{
	struct tpool_config config;
	int err;

	tpool_get_config(subject->pool, &config);
	if (subject->workqueue)
		roll_sizes(&config, rng);
	else
		roll_settings(&config, rng);
	err = tpool_reconfigure(subject->pool, &config);
	/* The order may be one that needs an empty queue. */
	return err == -EBUSY ? 0 : err;
}

void subject_tune(struct subject *subject, struct rnd_state *rng)
{
	int result = 0;

	if (!subject->bounded && !roll(rng, 4))
		lane_tune(&roll_among(rng, subject->lanes), rng);
	else if (subject_is_default(subject) || !roll(rng, 4))
		result = tpool_prestart(subject->pool);
	else if (subject->bounded || !roll(rng, 3))
		result = confine(subject, rng);
	else
		result = reconfigure(subject, rng);
	check(result >= 0 || (result == -ESHUTDOWN && atomic_read(&subject->closing)),
	      "tuning failed with %d", result);
}
