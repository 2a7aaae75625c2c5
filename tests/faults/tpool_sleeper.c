// SPDX-License-Identifier: GPL-2.0
/* Processes that sleep in the full pool "full", and a freezable pool during system sleep. */

#include <linux/delay.h>
#include <linux/iopoll.h>
#include <linux/platform_device.h>

#include "scenario.h"

#define ANSWER 42

static struct tpool *full, *freezable, *born_frozen;
static struct platform_device *device;

static DECLARE_COMPLETION(released);
static struct tpool_task holder;
static struct tpool_future queued;
static struct counted latecomer;

/* For the frozen worker, for one born meanwhile, for the queue, and one too many. */
static struct counted sleepers[4];
static struct counted *const surplus = &sleepers[3];
static bool suspended;

static void hold(struct tpool_task *task)
{
	wait_for_completion(&released);
}

static long answer(struct tpool_future *future)
{
	return ANSWER;
}

static int fill(unsigned int unused)
{
	tpool_task_init(&holder, hold, NULL);
	tpool_future_init(&queued, answer);
	return tpool_submit(full, &holder) ?: tpool_submit(full, &queued.task);
}

static int release(unsigned int unused)
{
	complete(&released);
	return 0;
}

static int submit_blocking(unsigned int unused)
{
	return tpool_submit(full, counted_init(&latecomer));
}

static int submit_with_timeout(unsigned int unused)
{
	return tpool_submit_timeout(full, counted_init(&latecomer), PATIENCE);
}

static int wait_for_future(unsigned int unused)
{
	long result;
	int err;

	pr_info(KBUILD_MODNAME ": waiting for the future\n");
	err = tpool_future_wait(&queued, PATIENCE, &result);
	EXPECT(err || result == ANSWER);
	return err;
}

static int expect_latecomer_runs(unsigned int runs)
{
	int err = tpool_drain(full);

	EXPECT(atomic_read(&latecomer.runs) == runs);
	return err;
}

static int start_freezable_worker(unsigned int unused)
{
	return tpool_submit(freezable, counted_init(&sleepers[0])) ?: tpool_flush(freezable);
}

/* Its first worker has to report before it freezes. */
static void create_reclaim_pool(void)
{
	struct tpool_config config = {
		.max_size = 1, .flags = TPOOL_FREEZABLE | TPOOL_MEM_RECLAIM,
	};

	born_frozen = tpool_create(&config, "born_frozen");
	EXPECT(!IS_ERR(born_frozen));
}

/* Devices are suspended after everything freezable has been frozen. */
static int suspend(struct device *dev)
{
	struct tpool_stats stats;
	struct counted *sleeper;

	for (sleeper = sleepers; sleeper < surplus; sleeper++)
		EXPECT(tpool_submit(freezable, counted_init(sleeper)) == 0);
	EXPECT(tpool_submit(freezable, counted_init(surplus)) == -EAGAIN);
	EXPECT(!read_poll_timeout(stats_of, stats, stats.spawned == 2, USEC_PER_MSEC,
				  jiffies_to_usecs(PATIENCE), false, freezable));
	create_reclaim_pool();

	/* Another pool goes on, which also gives a worker that is wrongly awake its chance. */
	EXPECT(!tpool_submit(full, counted_init(&latecomer)) && !expect_latecomer_runs(1));
	msleep(100);
	for (sleeper = sleepers; sleeper <= surplus; sleeper++)
		EXPECT(atomic_read(&sleeper->runs) == 0);
	suspended = true;
	return 0;
}

static int expect_thawed_tasks_run(unsigned int unused)
{
	struct counted *sleeper;
	int err = tpool_flush(freezable);

	EXPECT(suspended);
	for (sleeper = sleepers; sleeper <= surplus; sleeper++)
		EXPECT(atomic_read(&sleeper->runs) == (sleeper != surplus));
	return err;
}

static struct scenario scenarios[] = {
	SCENARIO(fill),
	SCENARIO(release),
	SCENARIO(submit_blocking),
	SCENARIO(submit_with_timeout),
	SCENARIO(wait_for_future),
	SCENARIO(expect_latecomer_runs),
	SCENARIO(start_freezable_worker),
	SCENARIO(expect_thawed_tasks_run),
	{}
};

static int probe(struct platform_device *pdev)
{
	struct tpool_config config = {
		.core_size = 1, .max_size = 1, .queue_capacity = 1, .policy = TPOOL_POLICY_BLOCK,
	};

	full = devm_tpool_create(&pdev->dev, &config, "full");
	if (IS_ERR(full))
		return PTR_ERR(full);

	config.max_size = 2;
	config.policy = TPOOL_POLICY_CALLER_RUNS;
	config.flags = TPOOL_FREEZABLE;
	freezable = devm_tpool_create(&pdev->dev, &config, "freezable");
	return PTR_ERR_OR_ZERO(freezable);
}

static const struct dev_pm_ops pm_ops = { .suspend = suspend };

static struct platform_driver driver = {
	.driver = { .name = KBUILD_MODNAME, .pm = &pm_ops },
};

static int __init sleeper_init(void)
{
	device = platform_create_bundle(&driver, probe, NULL, 0, NULL, 0);
	if (IS_ERR(device))
		return PTR_ERR(device);
	scenarios_add(scenarios);
	return 0;
}
module_init(sleeper_init);

static void __exit sleeper_exit(void)
{
	scenarios_remove();
	complete(&released);
	tpool_destroy(born_frozen);
	platform_device_unregister(device);
	platform_driver_unregister(&driver);
}
module_exit(sleeper_exit);

MODULE_DESCRIPTION("Test client of tpool for signals and system sleep");
MODULE_LICENSE("GPL");
