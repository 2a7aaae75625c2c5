// SPDX-License-Identifier: GPL-2.0
/* What an executor costs while it has nothing to do: memory and wake-ups. */
#include <linux/delay.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/vmalloc.h>

#include "bench.h"

#define QUIET_MS		1000

/* Free pages would be a poor measure, since each CPU caches thousands. */
static s64 slab_and_stack_bytes(void)
{
	/* What was freed before goes in steps, by RCU and by other threads. */
	msleep(QUIET_MS);
	rcu_barrier();
	return (s64)PAGE_SIZE * (global_node_page_state_pages(NR_SLAB_RECLAIMABLE_B) +
				 global_node_page_state_pages(NR_SLAB_UNRECLAIMABLE_B)) +
	       (s64)SZ_1K * global_node_page_state(NR_KERNEL_STACK_KB);
}

static int measure_pool_memory(const struct sample *s)
{
	struct executor *executors = vcalloc(s->size, sizeof(*executors));
	const struct executor_ops *ops = s->rival->ops;
	unsigned int made;
	int err = 0;
	s64 before;

	if (!executors)
		return -ENOMEM;
	before = slab_and_stack_bytes();
	for (made = 0; made < s->size; made++) {
		executors[made].rival = s->rival;
		executors[made].workers = 1;
		err = ops->create(&executors[made]);
		if (err)
			break;
	}
	sample_report(s, "pool_bytes", slab_and_stack_bytes() - before, s->size);
	while (made--)
		ops->destroy(&executors[made]);
	vfree(executors);
	return err;
}

static int measure_worker_memory(const struct sample *s)
{
	s64 before = slab_and_stack_bytes();
	struct executor *e = executor_create(s->rival, s->size, 0, NULL);

	if (IS_ERR(e))
		return PTR_ERR(e);
	sample_report(s, "worker_bytes", slab_and_stack_bytes() - before, s->size);
	sample_report(s, "task_bytes", s->rival->ops->task_bytes, 1);
	return executor_finish(e);
}

static int measure_memory(const struct sample *s)
{
	return measure_pool_memory(s) ?: measure_worker_memory(s);
}

/* The workers of every pool, and the module's own threads. */
static unsigned long tpool_context_switches(unsigned int *threads)
{
	struct task_struct *process;
	unsigned long switches = 0;

	*threads = 0;
	rcu_read_lock();
	for_each_process(process) {
		if ((process->flags & PF_KTHREAD) &&
		    (strstarts(process->comm, "tp/") || strstarts(process->comm, "tpool"))) {
			switches += READ_ONCE(process->nvcsw) + READ_ONCE(process->nivcsw);
			++*threads;
		}
	}
	rcu_read_unlock();
	return switches;
}

static int measure_idle(const struct sample *s)
{
	struct executor *e = executor_create(s->rival, BENCH_WORKERS, 0, NULL);
	unsigned long before;
	unsigned int threads;

	if (IS_ERR(e))
		return PTR_ERR(e);
	msleep(QUIET_MS);
	before = tpool_context_switches(&threads);
	ssleep(s->size);
	sample_report(s, "wakeups", tpool_context_switches(&threads) - before, 1);
	sample_report(s, "threads", threads, 1);
	executor_destroy(e);
	return threads < BENCH_WORKERS ? -ESRCH : 0;
}

const struct workload footprint_workloads[] = {
	{
		.name = "memory",
		.measure = measure_memory,
		.rivals = RIVALS(&rival_tpool, &rival_unbound, &rival_kthread_worker),
		.sizes = { 500 },			/* pools, then workers */
		.rounds = 1,
	}, {
		.name = "idle",
		.measure = measure_idle,
		.rivals = RIVALS(&rival_tpool, &rival_poll),
		.sizes = { 30 },			/* seconds */
		.rounds = 1,
	},
	{}
};
