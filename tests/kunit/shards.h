/* SPDX-License-Identifier: GPL-2.0 */
/* Pools with a shard for each CPU, or for each node. The cases need two shards or more. */
#ifndef _TPOOL_SHARDS_H
#define _TPOOL_SHARDS_H

#include <linux/topology.h>

#include "lanes.h"

/* A suite's file may be included by another, which repeats it in another scope or guest. */
#ifndef SHARD_SCOPE
#define SHARD_SCOPE TPOOL_SCOPE_CPU
#endif

static const bool per_node = SHARD_SCOPE == TPOOL_SCOPE_NODE;

VARIANTS(strictness, { "strict", TPOOL_STRICT }, { "stealing", 0 });

static inline int shard_of(int cpu)
{
	return per_node ? cpu_to_node(cpu) : cpu;
}

static inline int nr_shards(void)
{
	return per_node ? num_online_nodes() : num_present_cpus();
}

/* The last CPU of a shard. It need not be online. */
static inline int cpu_in(int shard)
{
	int cpu, last = -1;

	for_each_present_cpu(cpu)
		if (shard_of(cpu) == shard)
			last = cpu;
	return last;
}

static inline struct tpool *sharded_from(struct kunit *test, struct tpool_config *config)
{
	KUNIT_ASSERT_GE(test, nr_shards(), 2);
	config->scope = SHARD_SCOPE;
	if (!config->max_size) {
		config->core_size = 1;
		config->max_size = 1;
	}
	return pool_from(test, config);
}

/* SHARDED(test, .flags = TPOOL_STRICT, ...) has one worker in each shard, unless it says more. */
#define SHARDED(test, ...) sharded_from(test, &(struct tpool_config){ __VA_ARGS__ })

/* The case goes on from a CPU of this shard. */
static inline void move_to(struct kunit *test, int shard)
{
	KUNIT_ASSERT_EQ(test, set_cpus_allowed_ptr(current, cpumask_of(cpu_in(shard))), 0);
}

/* An on_run hook. */
static inline void note_shard(struct probe *probe)
{
	probe->result = shard_of(raw_smp_processor_id());
}

static inline int probe_submit_to(struct tpool *pool, int shard, struct probe *probe)
{
	probe->pool = pool;
	probe->on_run = note_shard;
	return tpool_submit_on(pool, cpu_in(shard), &probe->task, 0);
}

/* New probes, all of which @pool has to accept. */
static inline struct probe *submit_to(struct kunit *test, struct tpool *pool, int shard,
				      unsigned int count, unsigned int flags)
{
	struct probe *probes = probes_new(test, count, flags);

	for (int i = 0; i < count; i++)
		KUNIT_ASSERT_EQ(test, probe_submit_to(pool, shard, &probes[i]), 0);
	return probes;
}

static inline struct probe *occupy_shard(struct kunit *test, struct tpool *pool, int shard)
{
	struct probe *probe = submit_to(test, pool, shard, 1, PROBE_HELD);

	AWAIT_START(test, probe);
	return probe;
}

/* Holds one worker of each shard. */
static inline struct probe *occupy_shards(struct kunit *test, struct tpool *pool)
{
	struct probe *probes = probes_new(test, nr_shards(), PROBE_HELD);

	for (int shard = 0; shard < nr_shards(); shard++) {
		KUNIT_ASSERT_EQ(test, probe_submit_to(pool, shard, &probes[shard]), 0);
		AWAIT_START(test, &probes[shard]);
	}
	return probes;
}

/* Waits for the run of a probe that has note_shard(), and gives where that was. */
static inline int shard_that_ran(struct probe *probe)
{
	AWAIT_RUN(probe->test, probe);
	return probe->result;
}

/* Sets the pool's CPUs to those of the shards in a bit mask. */
static inline void confine(struct kunit *test, struct tpool *pool, unsigned long shards)
{
	struct cpumask *mask = zalloc(test, cpumask_size());
	int cpu;

	for_each_present_cpu(cpu)
		if (shards & BIT(shard_of(cpu)))
			cpumask_set_cpu(cpu, mask);
	KUNIT_ASSERT_EQ(test, tpool_set_cpumask(pool, mask), 0);
}

#endif /* _TPOOL_SHARDS_H */
