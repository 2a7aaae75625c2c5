// SPDX-License-Identifier: GPL-2.0
/* A client that confines a busy pool to a CPU which is just going offline. */

#include <linux/cpu.h>

#include "scenario.h"

static struct tpool *pool;
static struct task_struct *worker;
static DECLARE_COMPLETION(spinning);

static void spin(struct tpool_task *task)
{
	worker = current;
	complete(&spinning);
	while (!tpool_should_stop())
		cond_resched();
}

static int cpu_goes_offline(unsigned int cpu)
{
	EXPECT(!tpool_set_cpumask(pool, cpumask_of(cpu)));
	/* On PREEMPT_RT, the scheduler warns of a thread that runs outside its mask. */
	EXPECT(cpumask_test_cpu(task_cpu(worker), &worker->cpus_mask));
	return 0;
}

static int confine_to_departing_cpu(unsigned int cpu)
{
	struct tpool_config config = TPOOL_FIXED(1);
	struct tpool_task task;
	int state;

	pool = tpool_create(&config, "unplug");
	if (IS_ERR(pool))
		return PTR_ERR(pool);
	tpool_task_init(&task, spin, NULL);
	if (!EXPECT(!tpool_set_cpumask(pool, cpumask_of(0)) && !tpool_submit(pool, &task)))
		goto destroy;
	wait_for_completion(&spinning);

	state = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, KBUILD_MODNAME, NULL,
					  cpu_goes_offline);
	if (!EXPECT(state >= 0))
		goto destroy;
	EXPECT(!remove_cpu(cpu) && !add_cpu(cpu));
	EXPECT(task_cpu(worker) == cpu);
	cpuhp_remove_state_nocalls(state);
destroy:
	tpool_shutdown_now(pool);
	tpool_destroy(pool);
	return 0;
}

static struct scenario scenarios[] = {
	SCENARIO(confine_to_departing_cpu),
	{}
};

static int __init unplug_init(void)
{
	scenarios_add(scenarios);
	return 0;
}
module_init(unplug_init);

static void __exit unplug_exit(void)
{
	scenarios_remove();
}
module_exit(unplug_exit);

MODULE_DESCRIPTION("Test client of tpool that sets a CPU mask during hotplug");
MODULE_LICENSE("GPL");
