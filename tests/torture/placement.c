// SPDX-License-Identifier: GPL-2.0
/* Which CPU a task has to run on, where hotplug and changes of mask let that be known. */

#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/percpu.h>
#include <linux/topology.h>

#include "torture.h"

static DEFINE_PER_CPU(atomic_t, departures);
static int hotplug_state;

/* For a task that is about to be given to the shard of @cpu, or to an unknown one. */
struct placement placement_for(struct subject *subject, int cpu)
{
	struct placement placement = { .cpu = ANY_CPU };
	int only_cpu;

	if (!subject->calm)
		return placement;

	placement.mask_mark = window_mark(&subject->mask_changes);
	only_cpu = atomic_read(&subject->only_cpu);
	if (only_cpu != ANY_CPU)
		cpu = only_cpu;
	else if (!(subject->config.flags & TPOOL_STRICT))
		cpu = ANY_CPU;
	else
		placement.whole_node = subject->config.scope == TPOOL_SCOPE_NODE;

	/* Waiting for a hotplug would keep the submit from racing with it. */
	if (cpu == ANY_CPU || !cpus_read_trylock())
		return placement;
	if (cpu_online(cpu)) {
		placement.cpu = cpu;
		placement.node = cpu_to_node(cpu);
		placement.hotplug_mark = atomic_read(per_cpu_ptr(&departures, cpu));
	}
	cpus_read_unlock();
	return placement;
}

/* The scheduler wakes no kthread on a dying CPU, even before it is inactive or a module hears. */
static bool has_left(struct placement placement)
{
	if (cpu_dying(placement.cpu) || !cpu_active(placement.cpu))
		return true;
	/* A CPU that is active again has been counted. */
	smp_rmb();
	return atomic_read(per_cpu_ptr(&departures, placement.cpu)) != placement.hotplug_mark;
}

void placement_check(struct subject *subject, struct placement placement)
{
	int cpu = raw_smp_processor_id();

	if (placement.cpu == ANY_CPU)
		return;
	count(COUNT_PLACED);
	check(cpu == placement.cpu || has_left(placement) ||
	      (placement.whole_node && cpu_to_node(cpu) == placement.node) ||
	      windows_since(&subject->mask_changes, placement.mask_mark),
	      "a task for CPU %d ran on CPU %d, with scope %d, flags %#x and only CPU %d",
	      placement.cpu, cpu, subject->config.scope, subject->config.flags,
	      atomic_read(&subject->only_cpu));
}

static int cpu_leaves(unsigned int cpu)
{
	atomic_inc(per_cpu_ptr(&departures, cpu));
	return 0;
}

int placement_init(void)
{
	hotplug_state = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "tpool_torture:online", NULL,
						  cpu_leaves);
	return min(hotplug_state, 0);
}

void placement_exit(void)
{
	if (hotplug_state > 0)
		cpuhp_remove_state_nocalls(hotplug_state);
}
