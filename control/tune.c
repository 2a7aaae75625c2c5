// SPDX-License-Identifier: GPL-2.0
/* Making new settings take effect in every shard. */

#include "control/tune.h"

#include "control/settings.h"
#include "control/watch.h"
#include "core/blocked.h"
#include "core/debug.h"
#include "core/lock.h"
#include "core/saturation.h"
#include "kinds/timed.h"
#include "threads/retire.h"
#include "threads/sched.h"
#include "threads/spawn.h"

/* The shards are coupled. */
static int switch_config(struct tpool *pool, const struct tpool_config *config)
{
	bool resort = (pool->config.queue_order == TPOOL_ORDER_PRIORITY) !=
		      (config->queue_order == TPOOL_ORDER_PRIORITY);
	const struct tpool_setting *setting;
	struct tpool_shard *shard;

	tpool_assert_pool_locked(pool);
	if (pool->state != TPOOL_RUNNING)
		return -ESHUTDOWN;
	tpool_for_each_shard(shard, pool)
		if (resort && (shard->queue.length || shard->load.held))
			return -EBUSY;

	/* What is fixed is read without a lock, and so is not written. */
	for (setting = tpool_settings; setting < TPOOL_SETTINGS_END; setting++)
		if (!setting->fixed)
			tpool_setting_put(setting, &pool->config,
					  tpool_setting_get(setting, config));
	tpool_for_each_shard(shard, pool) {
		bool reached = tpool_reach(shard);

		shard->queue.order = config->queue_order;
		shard->waiting.order = config->queue_order;
		tpool_update_detours(shard);
		tpool_unreach(shard, reached);
	}
	return 0;
}

static void adjust(struct tpool_shard *shard)
{
	tpool_give_up_unborn(shard, shard->pool->config.max_size);
	tpool_staff(shard);
	tpool_start_workers(shard);
	tpool_fill_room(shard, NULL);
	tpool_retune_watch(shard);
	if (shard->stats.delayed)
		tpool_timers_rearm(shard);
}

/* @subject is what a refusal is logged as. */
int tpool_apply_config(struct tpool *pool, const struct tpool_config *config, const char *subject)
{
	bool new_priority = config->nice != pool->config.nice ||
			    config->rt_priority != pool->config.rt_priority;
	bool new_policy = config->policy != pool->config.policy;
	struct tpool_shard *held, *shard;
	int err;

	lockdep_assert_held(&pool->mutex);
	err = tpool_check_config(pool->name, subject, config);
	if (err)
		return err;

	held = tpool_lock_pool_irq(pool);
	tpool_couple(pool, 1);
	err = switch_config(pool, config);
	tpool_for_each_shard(shard, pool) {
		if (err)
			break;
		held = tpool_switch(held, shard);
		adjust(shard);
		if (new_policy)
			tpool_turn_away(shard, &shard->blocked_by_policy, TPOOL_RETRY);
		tpool_retire_all_due(shard);
	}
	tpool_couple(pool, -1);
	tpool_unlock_irq(held);

	if (err == -ESHUTDOWN)
		tpool_complain(pool->name, subject, "the pool is shut down");
	else if (err)
		tpool_complain(pool->name, "queue_order",
			       "a change to or from priority needs an empty queue");
	else if (new_priority)
		tpool_for_each_shard(shard, pool)
			tpool_apply_priority(shard->crew);
	return err;
}

int tpool_reconfigure(struct tpool *pool, const struct tpool_config *config)
{
	const struct tpool_setting *setting;
	int err;

	might_sleep();
	if (pool == tpool_default)
		return -EPERM;
	if (!config)
		return tpool_invalid(pool->name, "config", "is NULL");
	if (config->flags != pool->config.flags || config->ops != pool->config.ops ||
	    config->data != pool->config.data)
		return tpool_invalid(pool->name, "config",
				     "flags, ops and data are fixed at creation");
	for (setting = tpool_settings; setting < TPOOL_SETTINGS_END; setting++)
		if (setting->fixed &&
		    tpool_setting_get(setting, config) != tpool_setting_get(setting, &pool->config))
			return tpool_invalid(pool->name, setting->name, "is fixed at creation");

	/* Its shutdown may come meanwhile, and be followed by its destruction. */
	tpool_get(pool);
	mutex_lock(&pool->mutex);
	err = tpool_apply_config(pool, config, "config");
	mutex_unlock(&pool->mutex);
	tpool_put(pool);
	return err;
}

void tpool_get_config(struct tpool *pool, struct tpool_config *config)
{
	struct tpool_shard *shard = pool->shards[0];
	unsigned long flags = tpool_lock_irqsave(shard);

	*config = pool->config;
	tpool_unlock_irqrestore(shard, flags);
}
