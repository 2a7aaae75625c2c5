// SPDX-License-Identifier: GPL-2.0
/* Tasks that report where they may run, and one that keeps its CPU, on the pool "placed". */

#include <linux/delay.h>
#include <linux/iopoll.h>
#include <linux/sched/signal.h>

#include "scenario.h"

/* Short of an RCU stall warning. Only a failing test spins for that long. */
#define SPIN_LIMIT (18 * HZ)

static struct tpool *pool;

static DECLARE_COMPLETION(arrived);
static DECLARE_COMPLETION(all_arrived);
static struct tpool_future visitors[8];
static u32 allowed;			/* the union of the last visitors' CPUs */

static struct tpool_task spinner;
static struct counted starved;
static int spinning;

static long visit(struct tpool_future *future)
{
	long cpus = cpumask_bits(current->cpus_ptr)[0];

	complete(&arrived);
	wait_for_completion(&all_arrived);
	return cpus;
}

static int visit_workers_of(struct tpool *target, unsigned int count)
{
	unsigned int accepted;
	long cpus = 0;

	reinit_completion(&all_arrived);
	for (accepted = 0; accepted < min_t(size_t, count, ARRAY_SIZE(visitors)); accepted++) {
		tpool_future_init(&visitors[accepted], visit);
		if (tpool_submit(target, &visitors[accepted].task))
			break;
		EXPECT(wait_for_completion_timeout(&arrived, PATIENCE));
	}
	EXPECT(accepted == count);
	complete_all(&all_arrived);

	for (allowed = 0; accepted--; allowed |= cpus)
		EXPECT(!tpool_future_wait(&visitors[accepted], MAX_SCHEDULE_TIMEOUT, &cpus));
	return 0;
}

static int visit_placed(unsigned int count)
{
	return visit_workers_of(pool, count);
}

static int visit_default(unsigned int count)
{
	return visit_workers_of(tpool_default, count);
}

static int visit_new_pool(unsigned int count)
{
	struct tpool_config config = TPOOL_CACHED;
	struct tpool *new = tpool_create(&config, "new");

	if (IS_ERR(new))
		return PTR_ERR(new);
	visit_workers_of(new, count);
	tpool_destroy(new);
	return 0;
}

static void spin(struct tpool_task *task)
{
	unsigned long limit = jiffies + SPIN_LIMIT;

	WRITE_ONCE(spinning, true);
	complete(&arrived);
	while (READ_ONCE(spinning) && time_before(jiffies, limit))
		cond_resched();
	WRITE_ONCE(spinning, false);
}

static int count_workers(void)
{
	struct task_struct *thread;
	int count = 0;

	rcu_read_lock();
	for_each_process(thread)
		count += str_has_prefix(thread->comm, "tp/placed/") > 0;
	rcu_read_unlock();
	return count;
}

static int starve_a_new_worker(unsigned int unused)
{
	int workers;

	tpool_task_init(&spinner, spin, NULL);
	if (!EXPECT(!tpool_submit(pool, &spinner)))
		return 0;
	wait_for_completion(&arrived);
	EXPECT(!tpool_submit(pool, counted_init(&starved)));
	EXPECT(!read_poll_timeout(count_workers, workers, workers == 2, USEC_PER_MSEC,
				  jiffies_to_usecs(PATIENCE), false));
	/* No event says that it has got as far as it can. */
	msleep(200);
	EXPECT(!atomic_read(&starved.runs));
	return 0;
}

static int expect_it_still_spins(unsigned int unused)
{
	EXPECT(xchg(&spinning, false));
	EXPECT(!tpool_flush(pool));
	EXPECT(atomic_read(&starved.runs) == 1);
	return 0;
}

static struct scenario scenarios[] = {
	SCENARIO(visit_placed),
	SCENARIO(visit_default),
	SCENARIO(visit_new_pool),
	SCENARIO(starve_a_new_worker),
	SCENARIO(expect_it_still_spins),
	{}
};

static int __init placed_init(void)
{
	struct tpool_config config = TPOOL_CACHED;

	pool = tpool_create(&config, "placed");
	if (IS_ERR(pool))
		return PTR_ERR(pool);
	scenarios_add(scenarios);
	debugfs_create_u32("allowed", 0400, scenario_folder, &allowed);
	return 0;
}
module_init(placed_init);

static void __exit placed_exit(void)
{
	scenarios_remove();
	WRITE_ONCE(spinning, false);
	tpool_destroy(pool);
}
module_exit(placed_exit);

MODULE_DESCRIPTION("Test client of tpool for CPU masks and real-time starvation");
MODULE_LICENSE("GPL");
