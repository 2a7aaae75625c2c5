// SPDX-License-Identifier: GPL-2.0
/* A submitter that the freezer ignores is running a freezable pool's task when a suspend begins. */

#include <linux/delay.h>

#include "sleep_device.h"

static DECLARE_COMPLETION(started);
static DECLARE_COMPLETION(preparing);
static struct tpool *pool;
static struct tpool_task occupant, overflow;
static unsigned int work_ms;
static bool ended;

static void occupy(struct tpool_task *task)
{
	wait_for_completion(&started);
}

static void work_into_the_suspend(struct tpool_task *task)
{
	EXPECT(current_work());
	complete_all(&started);
	wait_for_completion(&preparing);
	msleep(work_ms);
	WRITE_ONCE(ended, true);
}

static void submit_overflow(struct work_struct *unused)
{
	EXPECT(!tpool_submit(pool, &overflow));
}

static DECLARE_WORK(submitter, submit_overflow);

static int run_inline(unsigned int ms)
{
	static const struct tpool_config config = {
		.max_size = 1, .policy = TPOOL_POLICY_CALLER_RUNS, .flags = TPOOL_FREEZABLE,
	};

	pool = tpool_create(&config, "inliner");
	if (IS_ERR(pool))
		return PTR_ERR(pool);
	work_ms = ms;
	tpool_task_init(&occupant, occupy, NULL);
	tpool_task_init(&overflow, work_into_the_suspend, NULL);
	EXPECT(!tpool_submit(pool, &occupant));
	queue_work(system_long_wq, &submitter);
	EXPECT(wait_for_completion_timeout(&started, PATIENCE));
	return 0;
}

static void on_prepare(void)
{
	complete_all(&preparing);
}

static void on_suspend(void)
{
	EXPECT(READ_ONCE(ended));
}

static void on_resume(void)
{
}

static int expect_one_suspend(unsigned int unused)
{
	EXPECT(suspends == 1);
	return 0;
}

static struct scenario scenarios[] = {
	SCENARIO(run_inline),
	SCENARIO(expect_one_suspend),
	{}
};

static int __init inliner_init(void)
{
	return sleep_device_add(scenarios);
}
module_init(inliner_init);

static void __exit inliner_exit(void)
{
	sleep_device_remove();
	complete_all(&started);
	complete_all(&preparing);
	flush_work(&submitter);
	tpool_destroy(pool);
}
module_exit(inliner_exit);

MODULE_DESCRIPTION("Test client of tpool whose inline run meets a suspend");
MODULE_LICENSE("GPL");
