// SPDX-License-Identifier: GPL-2.0
/* Floods the pool "flood" with tasks that free themselves, and keeps a tally of each. */

#include <linux/delay.h>
#include <linux/slab.h>

#include "scenario.h"

struct droplet {
	struct tpool_task task;
	unsigned int number;
};

static struct tpool *pool;
static unsigned int submitted;	/* scenarios are played one at a time */
static atomic_t runs[10000];

static void run(struct tpool_task *task)
{
	struct droplet *droplet = container_of(task, struct droplet, task);

	atomic_inc(&runs[droplet->number]);
	kfree(droplet);
	/* The pool shows the task as running for a while after it is gone. */
	usleep_range(100, 200);
}

static int submit(unsigned int count)
{
	struct droplet *droplet;
	int err;

	if (count > ARRAY_SIZE(runs) - submitted)
		return -ERANGE;
	for (; count; count--, submitted++) {
		droplet = kmalloc(sizeof(*droplet), GFP_KERNEL);
		if (!droplet)
			return -ENOMEM;
		droplet->number = submitted;
		tpool_task_init(&droplet->task, run, NULL);
		err = tpool_submit(pool, &droplet->task);
		if (err) {
			kfree(droplet);
			return err;
		}
	}
	return 0;
}

static int expect_each_ran_once(unsigned int count)
{
	unsigned int i;
	int err = tpool_flush(pool);

	EXPECT(submitted == count);
	for (i = 0; i < submitted; i++)
		if (!EXPECT(atomic_read(&runs[i]) == 1))
			break;
	return err;
}

static long report_cpu(struct tpool_future *future)
{
	return raw_smp_processor_id();
}

static int expect_task_runs_on(unsigned int cpu)
{
	struct tpool_future future;
	long ran_on = -1;
	int err;

	tpool_future_init(&future, report_cpu);
	err = tpool_submit(pool, &future.task) ?: tpool_future_wait(&future, PATIENCE, &ran_on);
	tpool_cancel_sync(pool, &future.task);
	EXPECT(ran_on == cpu);
	return err;
}

static struct scenario scenarios[] = {
	SCENARIO(submit),
	SCENARIO(expect_each_ran_once),
	SCENARIO(expect_task_runs_on),
	{}
};

static int __init flood_init(void)
{
	struct tpool_config config = TPOOL_FIXED(4);

	pool = tpool_create(&config, "flood");
	if (IS_ERR(pool))
		return PTR_ERR(pool);
	scenarios_add(scenarios);
	return 0;
}
module_init(flood_init);

static void __exit flood_exit(void)
{
	scenarios_remove();
	tpool_destroy(pool);
}
module_exit(flood_exit);

MODULE_DESCRIPTION("Test client of tpool with many tasks that free themselves");
MODULE_LICENSE("GPL");
