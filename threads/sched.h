/* SPDX-License-Identifier: GPL-2.0 */
/* Where workers run, and at what priority. */
#ifndef _TPOOL_SCHED_H
#define _TPOOL_SCHED_H

#include "threads/crew.h"

void tpool_default_cpus(struct cpumask *cpus);
void tpool_wanted_priority(const struct tpool *pool, struct sched_attr *attr);
void tpool_wanted_cpus(const struct tpool_member *member, struct cpumask *cpus);
void tpool_apply_priority(struct tpool_crew *crew);
void tpool_apply_cpus(struct tpool_crew *crew, const struct cpumask *cpus);
void tpool_attach(struct tpool_member *member);
void tpool_detach(struct tpool_member *member);
u64 tpool_cpu_time_ns(struct tpool_crew *crew);

/* The CPUs that no cpuset partition has taken: the kernel keeps kthreadd on those. Under RCU. */
static inline const struct cpumask *tpool_unpartitioned_cpus(const struct task_struct *kthread)
{
	return &rcu_dereference(kthread->real_parent)->cpus_mask;
}

#endif /* _TPOOL_SCHED_H */
