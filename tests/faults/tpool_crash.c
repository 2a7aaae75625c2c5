// SPDX-License-Identifier: GPL-2.0
/* Tasks that crash the kernel, for test-crash. Nothing here can be undone, so it never unloads. */

#include "scenario.h"

static struct tpool *pool;
static int *nowhere;

static noinline void crashing_task(struct tpool_task *task)
{
	WRITE_ONCE(*READ_ONCE(nowhere), 1);
}

static long crashing_future(struct tpool_future *future)
{
	return READ_ONCE(*READ_ONCE(nowhere));
}

static void panicking_task(struct tpool_task *task)
{
	panic("a task gave up");
}

static int oops_in_task(unsigned int unused)
{
	static struct tpool_task task;

	tpool_task_init(&task, crashing_task, NULL);
	return tpool_submit(pool, &task);
}

static int oops_in_future(unsigned int unused)
{
	static struct tpool_future future;

	tpool_future_init(&future, crashing_future);
	return tpool_submit(tpool_default, &future.task);
}

static int oops_in_process(unsigned int unused)
{
	crashing_task(NULL);
	return 0;
}

static int panic_in_task(unsigned int unused)
{
	static struct tpool_task task;

	tpool_task_init(&task, panicking_task, NULL);
	return tpool_submit(pool, &task);
}

static struct scenario scenarios[] = {
	SCENARIO(oops_in_task),
	SCENARIO(oops_in_future),
	SCENARIO(oops_in_process),
	SCENARIO(panic_in_task),
	{}
};

static int __init crash_init(void)
{
	struct tpool_config config = TPOOL_CACHED;

	pool = tpool_create(&config, "crash%%s");
	if (IS_ERR(pool))
		return PTR_ERR(pool);
	scenarios_add(scenarios);
	return 0;
}
module_init(crash_init);

MODULE_DESCRIPTION("Test client of tpool that oopses and panics");
MODULE_LICENSE("GPL");
