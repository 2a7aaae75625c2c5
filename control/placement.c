// SPDX-License-Identifier: GPL-2.0
/*
 * A shard is usable while one of its CPUs is online and among the pool's. Any other
 * has a substitute, to which its tasks go as they become ready.
 */

#include "control/placement.h"

#include <linux/cpu.h>

#include "control/names.h"
#include "control/settings.h"
#include "core/debug.h"
#include "core/lock.h"
#include "core/saturation.h"
#include "core/share.h"
#include "threads/retire.h"
#include "threads/sched.h"

static enum cpuhp_state hotplug_state;

static bool is_live(unsigned int cpu)
{
	return cpu_online(cpu) && !cpu_dying(cpu);
}

/* Gives the workers of @shard its own CPUs, or else all of the pool's. False in that case. */
static bool place_workers(struct tpool_shard *shard)
{
	struct tpool *pool = shard->pool;
	bool usable = false;
	unsigned int cpu;

	cpumask_clear(pool->scratch_cpus);
	for_each_cpu(cpu, pool->cpus) {
		if (tpool_home_index(pool, cpu) == shard->index) {
			cpumask_set_cpu(cpu, pool->scratch_cpus);
			usable |= is_live(cpu);
		}
	}
	tpool_apply_cpus(shard->crew, usable ? pool->scratch_cpus : pool->cpus);
	return usable;
}

/* Each shard that is not usable gets the next that is, starting from @usable. */
static void route(struct tpool *pool, struct tpool_shard *usable)
{
	unsigned int last = usable->index;
	unsigned int cpu;

	tpool_assert_pool_locked(pool);
	for (unsigned int i = pool->nr_shards; i; i--) {
		struct tpool_shard *shard = pool->shards[(last + i) % pool->nr_shards];
		bool reached = tpool_reach(shard);

		if (shard->crew->has_cpu)
			usable = shard;
		shard->substitute = shard == usable ? NULL : usable;
		tpool_update_detours(shard);
		tpool_unreach(shard, reached);
	}
	for_each_possible_cpu(cpu) {
		struct tpool_shard *home = pool->shards[tpool_home_index(pool, cpu)];

		WRITE_ONCE(pool->route[cpu], home->substitute ?: home);
	}
}

static void vacate(struct tpool_shard *shard)
{
	while (tpool_evacuate_some(shard))
		tpool_lock_break(shard);
	tpool_turn_away(shard, &shard->blocked_by_policy, TPOOL_RETRY);
	tpool_turn_away(shard, &shard->blocked_by_choice, TPOOL_RETRY);
	tpool_give_up_unborn(shard, 0);
	tpool_retire_all_due(shard);
}

static void keep_reserve(struct tpool_shard *shard)
{
	if (shard->pool->config.flags & TPOOL_MEM_RECLAIM && !shard->load.threads &&
	    shard->pool->state == TPOOL_RUNNING)
		tpool_add_workers(shard, 1);
}

/* To be called at creation, and whenever the pool's or the machine's CPUs have changed. */
void tpool_place_shards(struct tpool *pool)
{
	struct tpool_shard *usable = NULL, *shard, *held;

	lockdep_assert_held(&pool->mutex);
	tpool_for_each_shard(shard, pool) {
		shard->crew->has_cpu = place_workers(shard);
		if (shard->crew->has_cpu)
			usable = shard;
	}

	held = tpool_lock_pool_irq(pool);
	/* With all of the pool's CPUs offline, one shard runs wherever it can. */
	if (!pool->lone)
		route(pool, usable ?: pool->shards[0]);
	tpool_for_each_shard(shard, pool) {
		held = tpool_switch(held, shard);
		if (shard->substitute)
			vacate(shard);
		else
			keep_reserve(shard);
		if (pool->state != TPOOL_RUNNING)
			pool->services->wind_down(shard);
	}
	tpool_unlock_irq(held);
}

int tpool_change_cpus(struct tpool *pool, const struct cpumask *cpus)
{
	int err = tpool_check_cpus(pool->name, cpus);

	if (err)
		return err;
	if (READ_ONCE(pool->state) != TPOOL_RUNNING) {
		tpool_complain(pool->name, "cpus", "the pool is shut down");
		return -ESHUTDOWN;
	}

	mutex_lock(&pool->mutex);
	cpumask_and(pool->cpus, cpus, cpu_possible_mask);
	pool->chose_cpus = true;
	tpool_place_shards(pool);
	mutex_unlock(&pool->mutex);
	return 0;
}

int tpool_set_cpumask(struct tpool *pool, const struct cpumask *mask)
{
	might_sleep();
	return pool == tpool_default ? -EPERM : tpool_change_cpus(pool, mask);
}

static void place_again(struct tpool *pool)
{
	mutex_lock(&pool->mutex);
	tpool_place_shards(pool);
	mutex_unlock(&pool->mutex);
}

/* Also for a lone shard: the scheduler forgets a mask once all of its CPUs have gone offline. */
static int cpus_changed(unsigned int cpu)
{
	tpool_visit_pools(place_again);
	return 0;
}

int __init tpool_hotplug_init(void)
{
	int ret = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "tpool:online", cpus_changed,
					    cpus_changed);

	if (ret < 0)
		return ret;
	hotplug_state = ret;
	return 0;
}

void tpool_hotplug_exit(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
}
