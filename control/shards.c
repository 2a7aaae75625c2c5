// SPDX-License-Identifier: GPL-2.0
/* Putting a pool together from the layers' parts, and taking it apart. */

#include "control/shards.h"

#include <linux/slab.h>

#include "control/watch.h"
#include "core/drop.h"
#include "kinds/timed.h"
#include "threads/crew.h"

/* A shard with each layer's part of it, allocated where it is used. */
struct whole_shard {
	struct tpool_shard shard;
	struct tpool_crew crew;
	struct tpool_timers timers;
	struct tpool_watch watch;
};

static unsigned int shards_for(enum tpool_scope scope)
{
	if (scope == TPOOL_SCOPE_CPU)
		return nr_cpu_ids;
	return scope == TPOOL_SCOPE_NODE ? nr_node_ids : 1;
}

static int node_of(const struct tpool *pool, unsigned int index)
{
	int node = index;

	if (pool->nr_shards == 1)
		return NUMA_NO_NODE;
	if (pool->config.scope == TPOOL_SCOPE_CPU)
		node = cpu_possible(index) ? cpu_to_node(index) : NUMA_NO_NODE;
	return node != NUMA_NO_NODE && node_online(node) ? node : NUMA_NO_NODE;
}

static int add_shard(struct tpool *pool, unsigned int index)
{
	int node = node_of(pool, index);
	struct whole_shard *whole = kzalloc_node(sizeof(*whole), GFP_KERNEL, node);

	if (!whole)
		return -ENOMEM;
	pool->shards[index] = &whole->shard;
	INIT_WORK(&whole->shard.chores, tpool_do_chores);
	tpool_timers_init(&whole->timers, &whole->shard);
	tpool_watch_init(&whole->watch, &whole->shard);
	return tpool_shard_init(&whole->shard, pool, index, node) ?:
	       tpool_crew_init(&whole->crew, &whole->shard);
}

static int add_routes(struct tpool *pool)
{
	if (pool->nr_shards == 1) {
		pool->lone = pool->shards[0];
		return 0;
	}
	pool->route = kcalloc(nr_cpu_ids, sizeof(*pool->route), GFP_KERNEL);
	pool->idle.bits = bitmap_zalloc(pool->nr_shards, GFP_KERNEL);
	pool->backlogged.bits = bitmap_zalloc(pool->nr_shards, GFP_KERNEL);
	return pool->route && pool->idle.bits && pool->backlogged.bits ? 0 : -ENOMEM;
}

static int add_parts(struct tpool *pool)
{
	int err = 0;

	if (!zalloc_cpumask_var(&pool->cpus, GFP_KERNEL) ||
	    !zalloc_cpumask_var(&pool->scratch_cpus, GFP_KERNEL))
		return -ENOMEM;
	for (unsigned int index = 0; index < pool->nr_shards && !err; index++)
		err = add_shard(pool, index);
	return err ?: add_routes(pool);
}

static void free_parts(struct rcu_head *rcu)
{
	struct tpool *pool = container_of(rcu, struct tpool, rcu);
	struct tpool_shard *shard;

	tpool_for_each_shard(shard, pool) {
		struct whole_shard *whole = container_of(shard, struct whole_shard, shard);

		tpool_crew_free(&whole->crew);
		kfree(whole);
	}
	bitmap_free(pool->backlogged.bits);
	bitmap_free(pool->idle.bits);
	kfree(pool->route);
	free_cpumask_var(pool->scratch_cpus);
	free_cpumask_var(pool->cpus);
	kfree(pool);
}

/* A task's claim may still lead to the pool, and its last user may still be unlocking it. */
void tpool_free_memory(struct tpool *pool)
{
	struct tpool_shard *shard;

	tpool_for_each_shard(shard, pool)
		tpool_shard_exit(shard);
	call_rcu(&pool->rcu, free_parts);
}

/* Returns a pool that is whole, but has no name, CPUs or kobject yet. NULL if memory is short. */
struct tpool *tpool_alloc(const struct tpool_config *config, const struct tpool_services *services)
{
	unsigned int nr_shards = shards_for(config->scope);
	struct tpool_shard *shard;
	struct tpool *pool;

	pool = kzalloc(struct_size(pool, shards, nr_shards + 1), GFP_KERNEL);
	if (!pool)
		return NULL;
	pool->nr_shards = nr_shards;
	pool->config = *config;
	if (config->ops)
		pool->ops = *config->ops;
	pool->services = services;
	pool->terminated_hook = pool->ops.terminated ? TPOOL_HOOK_DUE : TPOOL_HOOK_DONE;
	raw_spin_lock_init(&pool->lock);
	mutex_init(&pool->mutex);
	refcount_set(&pool->users, 1);
	init_completion(&pool->unused);
	INIT_LIST_HEAD(&pool->drainers);
	INIT_LIST_HEAD(&pool->own_waits);
	INIT_LIST_HEAD(&pool->closers);
	INIT_LIST_HEAD(&pool->awaiters);

	if (add_parts(pool)) {
		tpool_free_memory(pool);
		return NULL;
	}
	tpool_for_each_shard(shard, pool)
		tpool_shard_publish(shard);
	return pool;
}

/* The pool has terminated. Stops its timers and what they start. */
void tpool_stop_shards(struct tpool *pool)
{
	struct tpool_shard *shard;

	tpool_for_each_shard(shard, pool) {
		tpool_crew_stop(shard->crew);
		tpool_timers_stop(shard->timers);
		tpool_watch_stop(shard->watch);
		cancel_work_sync(&shard->chores);
	}
}
