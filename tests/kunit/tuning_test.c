// SPDX-License-Identifier: GPL-2.0
/* Keepalive, and changing the settings of a live pool. */

#include "harness.h"

/* A pool of @config whose max_size workers have all just become idle. */
static struct tpool *idle_pool(struct kunit *test, struct tpool_config config)
{
	struct tpool *pool = pool_from(test, &config);

	finish(occupy(test, pool, config.max_size), config.max_size);
	return pool;
}

#define IDLE_POOL(test, ...) idle_pool(test, (struct tpool_config){ __VA_ARGS__ })

static void idle_workers_leave_down_to_core_and_not_early(struct kunit *test)
{
	struct tpool *pool = POOL(test, .core_size = 2, .max_size = 5, .keepalive_ms = 100);
	struct probe *probes = occupy(test, pool, 5);
	unsigned long earliest = jiffies + msecs_to_jiffies(100);

	probes_release(probes, 5);
	AWAIT(test, stats_of(test, pool).threads < 5);
	KUNIT_EXPECT_TRUE(test, time_after_eq(jiffies, earliest));
	AWAIT_STAT(test, pool, threads, 2);
	EXPECT_STAT(test, pool, largest, 5);
	EXPECT_STAT(test, pool, spawned, 5);
}

static void zero_keepalive_retires_at_once_and_no_worker_is_core(struct kunit *test)
{
	struct tpool *pool = POOL(test, .core_size = 1, .max_size = 2);
	struct probe *first = occupy(test, pool, 1), *second = occupy(test, pool, 1), *next;

	probe_release(first);
	AWAIT_STAT(test, pool, threads, 1);
	finish(second, 1);
	next = occupy(test, pool, 1);
	KUNIT_EXPECT_PTR_EQ(test, next->thread, second->thread);
	EXPECT_STAT(test, pool, spawned, 2);
}

static void core_timeout_empties_the_pool_and_it_starts_again(struct kunit *test)
{
	struct tpool *pool = IDLE_POOL(test, .core_size = 2, .max_size = 2, .keepalive_ms = 10,
				       .allow_core_timeout = true);

	AWAIT_STAT(test, pool, threads, 0);
	occupy(test, pool, 1);
	EXPECT_STAT(test, pool, spawned, 3);
}

static void most_recently_idle_worker_gets_the_next_task(struct kunit *test)
{
	struct tpool *pool = POOL(test, .max_size = 3, .keepalive_ms = HOUR_MS);
	struct probe *probes = occupy(test, pool, 3);

	for (int i = 0; i < 3; i++) {
		probe_release(&probes[i]);
		AWAIT_STAT(test, pool, completed, i + 1);
	}
	for (int i = 2; i >= 0; i--)
		KUNIT_EXPECT_PTR_EQ(test, occupy(test, pool, 1)->thread, probes[i].thread);
}

static unsigned int threads_after_running(struct tpool *pool, struct probe *probe)
{
	KUNIT_ASSERT_EQ(probe->test, probe_submit(pool, probe), 0);
	KUNIT_ASSERT_EQ(probe->test, tpool_flush(pool), 0);
	return stats_of(probe->test, pool).threads;
}

static void trickle_lets_the_other_workers_expire(struct kunit *test)
{
	struct tpool *pool = IDLE_POOL(test, .max_size = 4, .keepalive_ms = 200);
	struct probe *probe = probe_new(test, 0);

	AWAIT(test, threads_after_running(pool, probe) <= 1);
}

static void idle_worker_adds_nothing_to_the_load_average(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test);

	finish(busy, 1);
	AWAIT(test, READ_ONCE(busy->thread->__state) & TASK_NOLOAD);
}

static void longest_keepalive_does_not_overflow(struct kunit *test)
{
	struct tpool *pool = IDLE_POOL(test, .max_size = 2, .keepalive_ms = UINT_MAX);

	/* By the time another pool's timer has fired, a wrapped one would have too. */
	struct tpool *brief = IDLE_POOL(test, .max_size = 1, .keepalive_ms = 20);

	AWAIT_STAT(test, brief, threads, 0);
	EXPECT_STAT(test, pool, threads, 2);
}

static void idle_workers_follow_a_shorter_keepalive(struct kunit *test)
{
	struct tpool *pool = IDLE_POOL(test, .core_size = 1, .max_size = 3,
				       .keepalive_ms = HOUR_MS);

	EXPECT_STAT(test, pool, threads, 3);
	KUNIT_ASSERT_EQ(test, tune(pool, keepalive_ms, 50), 0);
	AWAIT_STAT(test, pool, threads, 1);
}

static void idle_workers_follow_a_lower_core_and_core_timeout(struct kunit *test)
{
	struct tpool *pool = IDLE_POOL(test, .core_size = 3, .max_size = 3, .keepalive_ms = 10);

	KUNIT_ASSERT_EQ(test, tune(pool, core_size, 1), 0);
	AWAIT_STAT(test, pool, threads, 1);
	KUNIT_ASSERT_EQ(test, tune(pool, allow_core_timeout, true), 0);
	AWAIT_STAT(test, pool, threads, 0);
}

static void raising_core_starts_at_most_a_worker_per_queued_task(struct kunit *test)
{
	struct tpool *pool = POOL(test, .core_size = 1, .max_size = 8, .queue_capacity = 8);
	struct probe *probes = submit_new(test, pool, 4, PROBE_HELD);

	KUNIT_ASSERT_EQ(test, tune(pool, core_size, 2), 0);
	EXPECT_STAT(test, pool, threads, 2);
	KUNIT_ASSERT_EQ(test, tune(pool, core_size, 8), 0);
	EXPECT_STAT(test, pool, threads, 4);
	for (int i = 0; i < 4; i++)
		AWAIT_START(test, &probes[i]);
}

static void raising_max_starts_workers_only_under_threads_first(struct kunit *test)
{
	struct tpool *pool = BUSY_POOL(test, .queue_capacity = 8)->pool;
	struct probe *probes = submit_new(test, pool, 3, PROBE_HELD);

	KUNIT_ASSERT_EQ(test, tune(pool, max_size, 2), 0);
	EXPECT_STAT(test, pool, threads, 1);
	KUNIT_ASSERT_EQ(test, tune(pool, growth, TPOOL_GROWTH_THREADS_FIRST), 0);
	AWAIT_START(test, &probes[0]);
	KUNIT_ASSERT_EQ(test, tune(pool, max_size, 8), 0);
	AWAIT_START(test, &probes[2]);
	EXPECT_STAT(test, pool, threads, 4);
}

static void lowering_max_retires_idle_workers_at_once(struct kunit *test)
{
	struct tpool *pool = IDLE_POOL(test, .max_size = 4, .keepalive_ms = HOUR_MS);

	KUNIT_ASSERT_EQ(test, tune(pool, max_size, 1), 0);
	EXPECT_STAT(test, pool, threads, 1);
}

static void lowering_max_retires_busy_workers_even_with_tasks_queued(struct kunit *test)
{
	struct tpool *pool = POOL(test, .max_size = 3, .queue_capacity = 2, .keepalive_ms = HOUR_MS,
				  .growth = TPOOL_GROWTH_THREADS_FIRST);
	struct probe *busy = occupy(test, pool, 3);

	submit_new(test, pool, 2, 0);
	KUNIT_ASSERT_EQ(test, tune(pool, max_size, 1), 0);
	EXPECT_STAT(test, pool, threads, 3);
	probes_release(busy, 2);
	AWAIT_STAT(test, pool, threads, 1);
	EXPECT_STAT(test, pool, queued, 2);
	finish(busy, 3);
	EXPECT_STAT(test, pool, completed, 5);
}

static void lowering_capacity_only_refuses_new_tasks(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 4);

	submit_new(test, busy->pool, 3, 0);
	KUNIT_ASSERT_EQ(test, tune(busy->pool, queue_capacity, TPOOL_QUEUE_DIRECT), 0);
	KUNIT_EXPECT_EQ(test, probe_submit(busy->pool, probe_new(test, 0)), -EAGAIN);
	finish(busy, 1);
	EXPECT_STAT(test, busy->pool, completed, 4);
}

static void lifo_applies_to_tasks_already_queued(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 2);
	struct probe *probes = submit_new(test, busy->pool, 2, 0);

	KUNIT_ASSERT_EQ(test, tune(busy->pool, queue_order, TPOOL_ORDER_LIFO), 0);
	finish(busy, 1);
	KUNIT_EXPECT_GT(test, probes[0].order, probes[1].order);
}

static void priority_order_comes_and_goes_only_with_an_empty_queue(struct kunit *test)
{
	enum tpool_order orders[] = { TPOOL_ORDER_PRIORITY, TPOOL_ORDER_LIFO };
	struct tpool *pool = BUSY_POOL(test, .queue_capacity = 1)->pool;

	for (int i = 0; i < ARRAY_SIZE(orders); i++) {
		struct probe *queued = submit_new(test, pool, 1, 0);

		KUNIT_EXPECT_EQ(test, tune(pool, queue_order, orders[i]), -EBUSY);
		KUNIT_EXPECT_NE(test, config_of(pool).queue_order, orders[i]);
		KUNIT_ASSERT_TRUE(test, tpool_cancel(pool, &queued->task));
		KUNIT_EXPECT_EQ(test, tune(pool, queue_order, orders[i]), 0);
	}
}

static void refused_reconfigure_changes_nothing(struct kunit *test)
{
	struct tpool *pool = BUSY_POOL(test, .queue_capacity = 1)->pool;
	struct tpool_config config = config_of(pool);

	submit_new(test, pool, 1, 0);
	config.core_size = 2;
	config.max_size = 2;
	config.queue_order = TPOOL_ORDER_PRIORITY;
	KUNIT_EXPECT_EQ(test, tpool_reconfigure(pool, &config), -EBUSY);
	KUNIT_EXPECT_EQ(test, config_of(pool).max_size, 1);
	EXPECT_STAT(test, pool, threads, 1);
}

static void nice_applies_to_present_and_future_workers(struct kunit *test)
{
	struct tpool *pool = POOL(test, .max_size = 2, .nice = 7);
	struct task_struct *worker = occupy(test, pool, 1)->thread;

	KUNIT_EXPECT_EQ(test, task_nice(worker), 7);
	KUNIT_ASSERT_EQ(test, tune(pool, nice, MIN_NICE), 0);
	KUNIT_EXPECT_EQ(test, task_nice(worker), MIN_NICE);
	KUNIT_EXPECT_EQ(test, task_nice(occupy(test, pool, 1)->thread), MIN_NICE);
}

static void rt_priority_switches_the_scheduling_class(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .rt_priority = 10, .nice = 3);

	KUNIT_EXPECT_EQ(test, busy->thread->policy, SCHED_FIFO);
	KUNIT_EXPECT_EQ(test, busy->thread->rt_priority, 10);
	KUNIT_ASSERT_EQ(test, tune(busy->pool, rt_priority, 99), 0);
	KUNIT_EXPECT_EQ(test, busy->thread->rt_priority, 99);
	KUNIT_ASSERT_EQ(test, tune(busy->pool, rt_priority, 0), 0);
	KUNIT_EXPECT_EQ(test, busy->thread->policy, SCHED_NORMAL);
	KUNIT_EXPECT_EQ(test, task_nice(busy->thread), 3);
}

static void cpumask_applies_to_present_and_future_workers(struct kunit *test)
{
	const struct cpumask *mask = cpumask_of(cpumask_last(cpu_online_mask));
	struct tpool *pool = POOL(test, .max_size = 2);
	struct task_struct *worker = occupy(test, pool, 1)->thread;

	KUNIT_ASSERT_EQ(test, tpool_set_cpumask(pool, mask), 0);
	KUNIT_EXPECT_EQ(test, tpool_set_cpumask(pool, cpu_none_mask), -EINVAL);
	KUNIT_EXPECT_TRUE(test, cpumask_equal(worker->cpus_ptr, mask));
	KUNIT_EXPECT_TRUE(test, cpumask_equal(occupy(test, pool, 1)->thread->cpus_ptr, mask));
}

static void polling_workers_miss_no_task(struct kunit *test)
{
	struct tpool *pool = IDLE_POOL(test, .core_size = 2, .max_size = 2, .poll_us = 200);
	struct probe *probe = probe_new(test, 0);

	for (int i = 1; i <= 200; i++) {
		udelay(i * 2);	/* sweeps the submit across the end of the poll */
		KUNIT_ASSERT_EQ(test, probe_submit(pool, probe), 0);
		AWAIT_EVENT(test, runs_of(probe) == i);
	}
}

/* Whether the worker stays awake for half of its poll after each of a few tasks. */
static bool stays_awake(struct probe *probe)
{
	for (int i = 0; i < 3; i++) {
		u64 completed = stats_of(probe->test, probe->pool).completed;

		KUNIT_ASSERT_EQ(probe->test, probe_submit(probe->pool, probe), 0);
		while (stats_of(probe->test, probe->pool).completed == completed)
			cond_resched();
		udelay(TPOOL_MAX_POLL_US / 2);
		if (!task_is_running(probe->thread))
			return false;
	}
	return true;
}

static void worker_polls_before_it_sleeps(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .poll_us = TPOOL_MAX_POLL_US);

	KUNIT_ASSERT_EQ(test, tpool_set_cpumask(busy->pool,
						cpumask_of(cpumask_last(cpu_online_mask))), 0);
	KUNIT_ASSERT_EQ(test, set_cpus_allowed_ptr(current,
						   cpumask_of(cpumask_first(cpu_online_mask))), 0);
	finish(busy, 1);
	AWAIT(test, stays_awake(busy));
}

static void polling_worker_goes_to_sleep_and_expires(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .poll_us = TPOOL_MAX_POLL_US);

	finish(busy, 1);
	AWAIT(test, READ_ONCE(busy->thread->__state) & TASK_NOLOAD);
	KUNIT_ASSERT_EQ(test, tune(busy->pool, allow_core_timeout, true), 0);
	AWAIT_STAT(test, busy->pool, threads, 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(idle_workers_leave_down_to_core_and_not_early),
	KUNIT_CASE(zero_keepalive_retires_at_once_and_no_worker_is_core),
	KUNIT_CASE(core_timeout_empties_the_pool_and_it_starts_again),
	KUNIT_CASE(most_recently_idle_worker_gets_the_next_task),
	KUNIT_CASE(trickle_lets_the_other_workers_expire),
	KUNIT_CASE(idle_worker_adds_nothing_to_the_load_average),
	KUNIT_CASE(longest_keepalive_does_not_overflow),
	KUNIT_CASE(idle_workers_follow_a_shorter_keepalive),
	KUNIT_CASE(idle_workers_follow_a_lower_core_and_core_timeout),
	KUNIT_CASE(raising_core_starts_at_most_a_worker_per_queued_task),
	KUNIT_CASE(raising_max_starts_workers_only_under_threads_first),
	KUNIT_CASE(lowering_max_retires_idle_workers_at_once),
	KUNIT_CASE(lowering_max_retires_busy_workers_even_with_tasks_queued),
	KUNIT_CASE(lowering_capacity_only_refuses_new_tasks),
	KUNIT_CASE(lifo_applies_to_tasks_already_queued),
	KUNIT_CASE(priority_order_comes_and_goes_only_with_an_empty_queue),
	KUNIT_CASE(refused_reconfigure_changes_nothing),
	KUNIT_CASE(nice_applies_to_present_and_future_workers),
	KUNIT_CASE(rt_priority_switches_the_scheduling_class),
	KUNIT_CASE(cpumask_applies_to_present_and_future_workers),
	KUNIT_CASE(polling_workers_miss_no_task),
	KUNIT_CASE(worker_polls_before_it_sleeps),
	KUNIT_CASE(polling_worker_goes_to_sleep_and_expires),
	{}
};

HARNESS_SUITE(tuning, cases);

MODULE_DESCRIPTION("Tests of tpool's keepalive and live tuning");
MODULE_LICENSE("GPL");
