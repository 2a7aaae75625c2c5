// SPDX-License-Identifier: GPL-2.0
/* A client that makes the mistakes which tpool is to point out, without coming to harm. */

#include <linux/cpumask.h>
#include <linux/mutex.h>

#include "scenario.h"

static DEFINE_MUTEX(client_lock);
static struct tpool *pool;
static struct tpool_group group;
static struct tpool_task task;

/* Runs @function on the pool's one worker, and waits with no lock held. */
static int run_to_end(tpool_run_fn function)
{
	tpool_task_init(&task, function, NULL);
	tpool_task_set_group(&task, &group);
	return tpool_submit(pool, &task) ?: tpool_flush(pool);
}

static void expect_working(struct tpool *survivor)
{
	struct counted counted;
	struct tpool_group own;

	tpool_group_init(&own, survivor);
	tpool_task_set_group(counted_init(&counted), &own);
	EXPECT(!tpool_submit(survivor, &counted.task));
	EXPECT(!tpool_group_wait(&own, PATIENCE));
	tpool_group_shutdown(&own);
	EXPECT(atomic_read(&counted.runs) == 1);
}

static noinline void take_client_lock(struct tpool_task *unused)
{
	mutex_lock(&client_lock);
	mutex_unlock(&client_lock);
}

/* The task is over by then, so this deadlock is one that only could have happened. */
static int wait_under_lock(void (*wait)(void))
{
	int err = run_to_end(take_client_lock);

	mutex_lock(&client_lock);
	wait();
	mutex_unlock(&client_lock);
	return err;
}

static void flush(void)
{
	EXPECT(!tpool_flush(pool));
}

static void cancel(void)
{
	EXPECT(!tpool_cancel_sync(pool, &task));
}

static void destroy(void)
{
	tpool_destroy(pool);
	pool = NULL;
}

static void shut_group_down(void)
{
	tpool_group_shutdown(&group);
}

static int flush_under_lock(unsigned int unused)
{
	return wait_under_lock(flush);
}

static int cancel_under_lock(unsigned int unused)
{
	return wait_under_lock(cancel);
}

static int destroy_under_lock(unsigned int unused)
{
	return wait_under_lock(destroy);
}

static int shut_group_down_under_lock(unsigned int unused)
{
	return wait_under_lock(shut_group_down);
}

/* Another pool, another function and another group: none of them takes the lock. */
static void wait_for_others(void)
{
	struct tpool_config config = TPOOL_FIXED(1);
	struct tpool *other = tpool_create(&config, "other");
	struct counted counted;

	if (EXPECT(!IS_ERR(other)))
		expect_working(other);
	tpool_destroy(other);
	EXPECT(!tpool_cancel_sync(pool, counted_init(&counted)));
	EXPECT(!tpool_cancel(pool, &task));
}

static int wait_for_others_under_lock(unsigned int unused)
{
	return wait_under_lock(wait_for_others);
}

static void keeps_a_lock(struct tpool_task *unused)
{
	mutex_lock(&client_lock);
}

static void gives_the_lock_back(struct tpool_task *unused)
{
	mutex_unlock(&client_lock);
}

static int leak_lock(unsigned int unused)
{
	return run_to_end(keeps_a_lock) ?: run_to_end(gives_the_lock_back);
}

static void keeps_preemption_off(struct tpool_task *unused)
{
	preempt_disable();
}

static void keeps_interrupts_off(struct tpool_task *unused)
{
	local_irq_disable();
}

static void expects_to_sleep(struct tpool_task *unused)
{
	EXPECT(preemptible());
}

static int leak_preemption(unsigned int unused)
{
	return run_to_end(keeps_preemption_off) ?: run_to_end(expects_to_sleep);
}

static int leak_interrupts(unsigned int unused)
{
	return run_to_end(keeps_interrupts_off) ?: run_to_end(expects_to_sleep);
}

static void destroys_its_pool(struct tpool_task *unused)
{
	tpool_destroy(pool);
}

static void shuts_its_group_down(struct tpool_task *unused)
{
	tpool_group_shutdown(&group);
}

static int destroy_from_task(unsigned int unused)
{
	return run_to_end(destroys_its_pool) ?: run_to_end(expects_to_sleep);
}

static int shut_group_down_from_member(unsigned int unused)
{
	return run_to_end(shuts_its_group_down) ?: run_to_end(expects_to_sleep);
}

static int end_default_pool(unsigned int how)
{
	static void (*const calls[])(struct tpool *pool) = {
		tpool_shutdown, tpool_shutdown_now, tpool_destroy,
	};

	if (how >= ARRAY_SIZE(calls))
		return -ERANGE;
	calls[how](tpool_default);
	expect_working(tpool_default);
	return 0;
}

static long nothing(struct tpool_future *future)
{
	return 0;
}

/* In the order of the list in misuse.sh. None has anything to wait for. */
static int sleep_in_atomic(unsigned int which)
{
	struct tpool_future future;
	struct tpool_task *tasks[] = { &future.task };
	struct tpool_config config = {};
	struct tpool_group empty;
	int err;

	tpool_group_init(&empty, pool);
	tpool_future_init(&future, nothing);
	err = tpool_submit(pool, &future.task) ?: tpool_flush(pool);

	preempt_disable();
	switch (which) {
	case 0:
		tpool_submit(pool, &future.task);
		break;
	case 1:
		tpool_submit_timeout(pool, &future.task, HZ);
		break;
	case 2:
		tpool_submit_batch(pool, tasks, ARRAY_SIZE(tasks));
		break;
	case 3:
		tpool_cancel_sync(pool, &future.task);
		break;
	case 4:
		tpool_flush(pool);
		break;
	case 5:
		tpool_drain(pool);
		break;
	case 6:
		tpool_future_wait(&future, HZ, NULL);
		break;
	case 7:
		tpool_group_wait(&empty, HZ);
		break;
	case 8:
		tpool_group_shutdown(&empty);
		break;
	case 9:
		tpool_await_termination(pool, 0);
		break;
	case 10:
		tpool_prestart(pool);
		break;
	case 11:
		tpool_reconfigure(tpool_default, &config);
		break;
	case 12:
		tpool_set_cpumask(tpool_default, cpu_online_mask);
		break;
	case 13:
		tpool_create(&config, "invalid");
		break;
	case 14:
		tpool_destroy(NULL);
		break;
	case 15:
		tpool_shutdown(pool);
		break;
	default:
		err = -ERANGE;
	}
	preempt_enable();

	tpool_cancel_sync(pool, &future.task);
	return err;
}

static struct scenario scenarios[] = {
	SCENARIO(flush_under_lock),
	SCENARIO(cancel_under_lock),
	SCENARIO(destroy_under_lock),
	SCENARIO(shut_group_down_under_lock),
	SCENARIO(wait_for_others_under_lock),
	SCENARIO(leak_lock),
	SCENARIO(leak_preemption),
	SCENARIO(leak_interrupts),
	SCENARIO(destroy_from_task),
	SCENARIO(shut_group_down_from_member),
	SCENARIO(end_default_pool),
	SCENARIO(sleep_in_atomic),
	{}
};

static int __init careless_init(void)
{
	struct tpool_config config = TPOOL_SINGLE;

	pool = tpool_create(&config, "careless");
	if (IS_ERR(pool))
		return PTR_ERR(pool);
	tpool_group_init(&group, pool);
	scenarios_add(scenarios);
	return 0;
}
module_init(careless_init);

static void __exit careless_exit(void)
{
	scenarios_remove();
	tpool_destroy(pool);
}
module_exit(careless_exit);

MODULE_DESCRIPTION("Test client of tpool that makes mistakes");
MODULE_LICENSE("GPL");
