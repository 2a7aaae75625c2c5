// SPDX-License-Identifier: GPL-2.0
/*
 * A pool's settings can starve its workers, so others apply those settings to
 * them, and no worker ever holds the mutex that it takes to change them.
 */

#include "threads/sched.h"

#include <linux/cpu.h>
#include <linux/sched/isolation.h>

#include "core/debug.h"
#include "core/lock.h"

/* Every CPU but those set apart with isolcpus= or nohz_full=. */
void tpool_default_cpus(struct cpumask *cpus)
{
	rcu_read_lock();
	cpumask_and(cpus, cpu_possible_mask, housekeeping_cpumask(HK_TYPE_DOMAIN));
	if (cpumask_intersects(cpus, housekeeping_cpumask(HK_TYPE_WQ)))
		cpumask_and(cpus, cpus, housekeeping_cpumask(HK_TYPE_WQ));
	rcu_read_unlock();
}

/* Under the mutex or a shard's lock. */
void tpool_wanted_priority(const struct tpool *pool, struct sched_attr *attr)
{
	*attr = (struct sched_attr){
		.sched_policy = pool->config.rt_priority ? SCHED_FIFO : SCHED_NORMAL,
		.sched_priority = pool->config.rt_priority,
		.sched_nice = pool->config.nice,
	};
}

/*
 * Under the mutex or the shard's lock. The scheduler may pick a dying CPU for a
 * kthread and then not move it there, which leaves it running outside its mask.
 * So those are left out, until they come online again.
 */
void tpool_wanted_cpus(const struct tpool_member *member, struct cpumask *cpus)
{
	struct tpool_shard *shard = member->worker.shard;
	const struct cpumask *allowed;

	cpumask_copy(cpus, shard->crew->cpus);
	if (shard->crew->avoids_partitions) {
		rcu_read_lock();
		allowed = tpool_unpartitioned_cpus(member->worker.thread);
		if (!cpumask_intersects(cpus, allowed) &&
		    !(shard->pool->config.flags & TPOOL_STRICT))
			tpool_default_cpus(cpus);
		if (cpumask_intersects(cpus, allowed))
			cpumask_and(cpus, cpus, allowed);
		rcu_read_unlock();
	}
	cpumask_andnot(cpus, cpus, cpu_dying_mask);
}

static void set_priority(struct tpool_member *member)
{
	struct tpool *pool = member->worker.shard->pool;
	struct sched_attr attr;
	int err;

	lockdep_assert_held(&pool->mutex);
	tpool_wanted_priority(pool, &attr);
	err = sched_setattr_nocheck(member->worker.thread, &attr);
	if (err)
		tpool_complain(pool->name, "rt_priority", "the scheduler gave error %d", err);
}

/*
 * The hotplug lock keeps a CPU from starting to die meanwhile, but is only tried:
 * hotplug's callbacks may call us, or wait for this worker.
 */
static void set_cpus(struct tpool_member *member)
{
	struct tpool *pool = member->worker.shard->pool;
	bool locked = cpus_read_trylock();

	lockdep_assert_held(&pool->mutex);
	tpool_wanted_cpus(member, pool->scratch_cpus);
	set_cpus_allowed_ptr(member->worker.thread, pool->scratch_cpus);
	if (locked)
		cpus_read_unlock();
}

static void apply_to_members(struct tpool_crew *crew, void (*apply)(struct tpool_member *member))
{
	struct tpool_member *member;

	lockdep_assert_held(&crew->shard->pool->mutex);
	list_for_each_entry(member, &crew->members, sibling) {
		apply(member);
		cond_resched();
	}
}

/* The pool's settings have changed. */
void tpool_apply_priority(struct tpool_crew *crew)
{
	tpool_lock_irq(crew->shard);
	crew->priority_version++;
	tpool_unlock_irq(crew->shard);
	apply_to_members(crew, set_priority);
}

/* @cpus may be the pool's scratch space. */
void tpool_apply_cpus(struct tpool_crew *crew, const struct cpumask *cpus)
{
	struct tpool_shard *shard = crew->shard;

	tpool_lock_irq(shard);
	cpumask_copy(crew->cpus, cpus);
	crew->avoids_partitions = !shard->pool->chose_cpus;
	crew->cpus_version++;
	shard->max_looking = max(cpumask_weight_and(cpus, cpu_online_mask), 1U);
	tpool_unlock_irq(shard);
	apply_to_members(crew, set_cpus);
}

void tpool_attach(struct tpool_member *member)
{
	struct tpool_shard *shard = member->worker.shard;
	struct tpool_crew *crew = shard->crew;

	mutex_lock(&shard->pool->mutex);
	list_add_tail(&member->sibling, &crew->members);
	member->priority_version = crew->priority_version;
	member->cpus_version = crew->cpus_version;
	set_cpus(member);
	/* Last, so that it cannot take the CPU from us while we hold the mutex. */
	set_priority(member);
	mutex_unlock(&shard->pool->mutex);
}

static u64 run_time(const struct tpool_member *member)
{
	/* The scheduler adds to it under a lock of its own. */
	return data_race(member->worker.thread->se.sum_exec_runtime);
}

/* Its thread has ended. Until then, it may have needed a change of priority to get there. */
void tpool_detach(struct tpool_member *member)
{
	struct tpool_shard *shard = member->worker.shard;

	mutex_lock(&shard->pool->mutex);
	list_del(&member->sibling);
	shard->crew->joined_cpu_ns += run_time(member);
	mutex_unlock(&shard->pool->mutex);
}

u64 tpool_cpu_time_ns(struct tpool_crew *crew)
{
	struct tpool_member *member;
	u64 sum = crew->joined_cpu_ns;

	lockdep_assert_held(&crew->shard->pool->mutex);
	list_for_each_entry(member, &crew->members, sibling)
		sum += run_time(member);
	return sum;
}
