// SPDX-License-Identifier: GPL-2.0
/*
 * A worker calls these for itself, with no lock held. A change that it finds in its
 * thread is the pool's if the crew's version has gone up, and is undone otherwise.
 */

#include "threads/clean.h"

#include "core/debug.h"
#include "core/lock.h"
#include "threads/sched.h"

static void note_priority(struct tpool_clean_thread *clean)
{
	/* A change that comes meanwhile is the pool's, and is found after the next task. */
	clean->normal_prio = data_race(current->normal_prio);
	/* Likewise. */
	clean->policy = data_race(current->policy);
}

static void note_cpus(struct tpool_member *member)
{
	struct tpool_clean_thread *clean = &member->worker.clean;

	cpumask_copy(member->cpus, &current->cpus_mask);
	clean->cpus = cpumask_bits(member->cpus)[0];
	if (nr_cpu_ids > BITS_PER_LONG)
		clean->cpus = ~clean->cpus;
}

/* After worker_start, and with the CPUs taken before it. */
void tpool_note_clean_thread(struct tpool_member *member)
{
	struct tpool_clean_thread *clean = &member->worker.clean;

	clean->flags = current->flags;
	if (member->worker.shard->pool->config.flags & TPOOL_FREEZABLE)
		clean->flags &= ~PF_NOFREEZE;
	note_priority(clean);
	/* If the pool changes these meanwhile, its new version overrides them. */
	member->priority = data_race(((struct sched_attr){
		.sched_policy = clean->policy,
		.sched_priority = current->rt_priority,
		.sched_nice = task_nice(current),
	}));
	member->has_own_cpus = member->worker.shard->pool->ops.worker_start &&
			       !cpumask_equal(member->cpus, &current->cpus_mask);
	note_cpus(member);
}

static void report(struct tpool_worker *worker, enum tpool_residue residue)
{
	tpool_report_residue(worker->shard->pool, worker->call.task ? worker->call.function : NULL,
			     residue);
}

/* True if the pool's priority has changed since the last call. */
static bool fetch_priority(struct tpool_member *member)
{
	struct tpool_shard *shard = member->worker.shard;
	bool changed;

	tpool_lock_irq(shard);
	changed = member->priority_version != shard->crew->priority_version;
	member->priority_version = shard->crew->priority_version;
	if (changed)
		tpool_wanted_priority(shard->pool, &member->priority);
	tpool_unlock_irq(shard);
	return changed;
}

static void restore_priority(struct tpool_member *member)
{
	if (!fetch_priority(member))
		report(&member->worker, TPOOL_LEFT_PRIORITY);
	/* Again, if this may have overwritten a newer one. */
	do {
		sched_setattr_nocheck(current, &member->priority);
		note_priority(&member->worker.clean);
	} while (fetch_priority(member));
}

/* Puts the CPUs to run on in member->cpus. True if the pool's have changed since the last call. */
static bool fetch_cpus(struct tpool_member *member, bool anyway)
{
	struct tpool_shard *shard = member->worker.shard;
	bool changed;

	tpool_lock_irq(shard);
	changed = member->cpus_version != shard->crew->cpus_version;
	member->cpus_version = shard->crew->cpus_version;
	if (changed)
		member->has_own_cpus = false;
	if ((changed || anyway) && !member->has_own_cpus)
		tpool_wanted_cpus(member, member->cpus);
	tpool_unlock_irq(shard);
	return changed;
}

/* Making or removing a cpuset partition gives every kthread the same mask. */
static bool cpuset_did_it(void)
{
	bool same;

	rcu_read_lock();
	same = cpumask_equal(&current->cpus_mask, tpool_unpartitioned_cpus(current));
	rcu_read_unlock();
	return same;
}

/* True if the pool's CPUs had changed, or are all offline. */
bool tpool_take_cpus(struct tpool_member *member)
{
	bool changed = fetch_cpus(member, true);

	do {
		changed |= !!set_cpus_allowed_ptr(current, member->cpus);
		note_cpus(member);
	} while (fetch_cpus(member, false));
	return changed;
}

static void restore_cpus(struct tpool_member *member)
{
	bool blameless = cpuset_did_it();

	if (!tpool_take_cpus(member) && !blameless)
		report(&member->worker, TPOOL_LEFT_CPUS);
}

void tpool_clean_thread(struct tpool_worker *worker)
{
	struct tpool_member *member = tpool_to_member(worker);
	struct tpool_clean_thread *clean = &worker->clean;

	if ((current->flags ^ clean->flags) & TPOOL_THREAD_FLAGS) {
		report(worker, TPOOL_LEFT_FLAGS);
		tpool_set_thread_flags(clean->flags, TPOOL_THREAD_FLAGS);
	}
	if (task_sigpending(current)) {
		report(worker, TPOOL_LEFT_SIGNAL);
		flush_signals(current);
	}
	if (!tpool_priority_is_clean(clean))
		restore_priority(member);
	if (!cpumask_equal(&current->cpus_mask, member->cpus))
		restore_cpus(member);
	cond_resched();
}
