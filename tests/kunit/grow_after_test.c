// SPDX-License-Identifier: GPL-2.0
/* Which waiting tasks make a pool grow. The suite on_time has when. */

#include "harness_observe.h"
#include "variants.h"

#define PERIOD_MS 20

static struct probe *busy_growing_pool(struct kunit *test, unsigned int max, enum tpool_order order)
{
	return occupy(test, POOL(test, .core_size = 1, .max_size = max, .keepalive_ms = HOUR_MS,
				 .queue_capacity = TPOOL_QUEUE_UNBOUNDED, .queue_order = order,
				 .grow_after_ms = PERIOD_MS), 1);
}

static void expect_size_stays(struct kunit *test, struct tpool *pool, unsigned int size)
{
	msleep(6 * PERIOD_MS);
	EXPECT_STAT(test, pool, largest, size);
}

static void pool_grows_to_max_size_and_no_further(struct kunit *test)
{
	struct tpool *pool = busy_growing_pool(test, 4, variant_of(test))->pool;
	unsigned long start = jiffies;

	submit_new(test, pool, 6, PROBE_HELD);
	AWAIT_STAT(test, pool, threads, 4);
	KUNIT_EXPECT_GE(test, jiffies - start, 3 * (msecs_to_jiffies(PERIOD_MS) - 1));
	expect_size_stays(test, pool, 4);
	EXPECT_STAT(test, pool, queued, 3);
}

static void pool_stops_growing_once_nothing_waits(struct kunit *test)
{
	struct tpool *pool = busy_growing_pool(test, 8, variant_of(test))->pool;

	occupy(test, pool, 2);
	expect_size_stays(test, pool, 3);
}

static void new_worker_takes_the_task_that_is_next_in_order(struct kunit *test)
{
	static const int next[] = {
		[TPOOL_ORDER_FIFO] = 0, [TPOOL_ORDER_LIFO] = 2, [TPOOL_ORDER_PRIORITY] = 1,
	};
	struct tpool *pool = busy_growing_pool(test, 1, variant_of(test))->pool;
	struct probe *probes = probes_new(test, 3, PROBE_HELD);

	tpool_task_set_priority(&probes[1].task, 1);
	for (int i = 0; i < 3; i++)
		KUNIT_ASSERT_EQ(test, probe_submit(pool, &probes[i]), 0);
	msleep(3 * PERIOD_MS);
	KUNIT_ASSERT_EQ(test, tune(pool, max_size, 2), 0);
	AWAIT_START(test, &probes[next[variant_of(test)]]);
}

static void due_timed_task_counts(struct kunit *test)
{
	struct tpool *pool = busy_growing_pool(test, 2, variant_of(test))->pool;
	struct timed_probe *t = timed_on(test, pool, ms_to_ktime(1), 0);

	AWAIT_RUN(test, &t->probe);
}

static void future_and_task_without_a_drop_count(struct kunit *test)
{
	struct tpool *pool = busy_growing_pool(test, 3, variant_of(test))->pool;
	struct future_probe *f = future_on(test, pool, PROBE_HELD);
	struct probe *probe;

	AWAIT_START(test, &f->probe);
	probe = submit_new(test, pool, 1, PROBE_NO_DROP);
	AWAIT_RUN(test, probe);
}

static void task_that_is_not_due_does_not_count(struct kunit *test)
{
	struct tpool *pool = busy_growing_pool(test, 2, TPOOL_ORDER_FIFO)->pool;

	timed_on(test, pool, AN_HOUR, 0);
	expect_size_stays(test, pool, 1);
}

static void task_that_waits_for_its_own_run_does_not_count(struct kunit *test)
{
	struct probe *busy = busy_growing_pool(test, 2, TPOOL_ORDER_FIFO);

	KUNIT_ASSERT_EQ(test, probe_submit(busy->pool, busy), 0);
	EXPECT_STAT(test, busy->pool, queued, 1);
	expect_size_stays(test, busy->pool, 1);
}

static void zero_means_never_and_a_live_pool_can_be_changed(struct kunit *test)
{
	struct tpool *pool = busy_growing_pool(test, 2, TPOOL_ORDER_FIFO)->pool;
	struct probe *probe;

	KUNIT_ASSERT_EQ(test, tune(pool, grow_after_ms, 0), 0);
	probe = submit_new(test, pool, 1, 0);
	expect_size_stays(test, pool, 1);
	KUNIT_ASSERT_EQ(test, tune(pool, grow_after_ms, HOUR_MS), 0);
	expect_size_stays(test, pool, 1);
	KUNIT_ASSERT_EQ(test, sysfs_set("kunit0/grow_after_ms", "5\n"), 0);
	AWAIT_RUN(test, probe);
	KUNIT_EXPECT_EQ(test, config_of(pool).grow_after_ms, 5);
}

static void workers_that_were_added_leave_after_the_keepalive(struct kunit *test)
{
	struct probe *busy = busy_growing_pool(test, 3, TPOOL_ORDER_FIFO);
	struct probe *probes = occupy(test, busy->pool, 2);

	KUNIT_ASSERT_EQ(test, tune(busy->pool, keepalive_ms, 1), 0);
	probe_release(busy);
	finish(probes, 2);
	AWAIT_STAT(test, busy->pool, threads, 1);
}

static void unbounded_queue_gets_no_hint_that_max_size_is_unreachable(struct kunit *test)
{
	struct kmsg_dump_iter mark = log_mark();

	busy_growing_pool(test, 2, TPOOL_ORDER_FIFO);
	KUNIT_EXPECT_EQ(test, log_count(mark, "tpool:", "max_size"), 0);
}

static void default_pool_alone_has_it_from_the_start(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, config_of(tpool_default).grow_after_ms, 10);
	KUNIT_EXPECT_STREQ(test, sysfs_text(test, "default/grow_after_ms"), "10");
	KUNIT_EXPECT_EQ(test, config_of(fixed_pool(test, 1)).grow_after_ms, 0);
}

static void lock_growth_binds_sysfs_but_not_the_owner(struct kunit *test)
{
	struct tpool *pool = POOL(test, .max_size = 2, .grow_after_ms = 7,
				  .flags = TPOOL_LOCK_GROWTH);

	KUNIT_EXPECT_EQ(test, sysfs_set("kunit0/growth", "threads_first"), -EACCES);
	KUNIT_EXPECT_EQ(test, sysfs_set("kunit0/grow_after_ms", "8"), -EACCES);
	KUNIT_EXPECT_EQ(test, config_of(pool).growth, TPOOL_GROWTH_QUEUE_FIRST);
	KUNIT_EXPECT_EQ(test, config_of(pool).grow_after_ms, 7);
	KUNIT_EXPECT_EQ(test, sysfs_set("kunit0/max_size", "3"), 0);
	KUNIT_EXPECT_EQ(test, sysfs_set("kunit0/expire_after_ms", "3"), 0);
	KUNIT_EXPECT_EQ(test, tune(pool, grow_after_ms, 9), 0);
	KUNIT_EXPECT_EQ(test, tune(pool, growth, TPOOL_GROWTH_THREADS_FIRST), 0);
	KUNIT_EXPECT_STREQ(test, sysfs_text(test, "kunit0/grow_after_ms"), "9");

	POOL(test, .max_size = 2, .flags = TPOOL_LOCK_SIZE | TPOOL_LOCK_QUEUE | TPOOL_LOCK_POLICY);
	KUNIT_EXPECT_EQ(test, sysfs_set("kunit1/grow_after_ms", "8"), 0);
}

static struct kunit_case cases[] = {
	EACH(order, pool_grows_to_max_size_and_no_further),
	EACH(order, pool_stops_growing_once_nothing_waits),
	EACH(order, new_worker_takes_the_task_that_is_next_in_order),
	EACH(order, due_timed_task_counts),
	EACH(order, future_and_task_without_a_drop_count),
	KUNIT_CASE(task_that_is_not_due_does_not_count),
	KUNIT_CASE(task_that_waits_for_its_own_run_does_not_count),
	KUNIT_CASE(zero_means_never_and_a_live_pool_can_be_changed),
	KUNIT_CASE(workers_that_were_added_leave_after_the_keepalive),
	KUNIT_CASE(unbounded_queue_gets_no_hint_that_max_size_is_unreachable),
	KUNIT_CASE(default_pool_alone_has_it_from_the_start),
	KUNIT_CASE(lock_growth_binds_sysfs_but_not_the_owner),
	{}
};

HARNESS_SUITE(grow_after, cases);

MODULE_DESCRIPTION("Tests of tpool's growth by waiting time");
MODULE_LICENSE("GPL");
