// SPDX-License-Identifier: GPL-2.0
/* The ready-made configurations. */
#include "family.h"
#include "harness_observe.h"

static void fixed_has_that_many_workers_and_queues_the_rest(struct kunit *test)
{
	static const struct tpool_config config = TPOOL_FIXED(3);
	struct tpool *pool = pool_from(test, &config);

	KUNIT_EXPECT_EQ(test, config.core_size, 3);
	KUNIT_EXPECT_EQ(test, config.max_size, 3);
	KUNIT_EXPECT_EQ(test, config.queue_capacity, TPOOL_QUEUE_UNBOUNDED);
	KUNIT_EXPECT_EQ(test, config.flags, 0);
	occupy(test, pool, 3);
	submit_new(test, pool, 100, 0);
	EXPECT_STAT(test, pool, threads, 3);
	EXPECT_STAT(test, pool, queued, 100);
}

static void fixed_evaluates_its_argument_once(struct kunit *test)
{
	unsigned int size = 2;
	const struct tpool_config config = TPOOL_FIXED(size++);

	KUNIT_EXPECT_EQ(test, size, 3);
	KUNIT_EXPECT_EQ(test, config.core_size, 2);
	KUNIT_EXPECT_EQ(test, config.max_size, 2);
}

static void cached_never_queues_and_reuses_idle_workers(struct kunit *test)
{
	static const struct tpool_config config = TPOOL_CACHED;
	struct tpool *pool = pool_from(test, &config);

	KUNIT_EXPECT_EQ(test, config.core_size, 0);
	KUNIT_EXPECT_EQ(test, config.max_size, 4096);
	KUNIT_EXPECT_EQ(test, config.queue_capacity, TPOOL_QUEUE_DIRECT);
	KUNIT_EXPECT_EQ(test, config.keepalive_ms, 60000);
	finish(occupy(test, pool, 8), 8);
	occupy(test, pool, 10);
	EXPECT_STAT(test, pool, largest, 10);
}

static void single_runs_tasks_in_order_on_one_thread(struct kunit *test)
{
	static const struct tpool_config config = TPOOL_SINGLE;
	struct probe *probes = submit_new(test, pool_from(test, &config), 100, 0);

	finish(probes, 100);
	for (int i = 0; i < 100; i++) {
		KUNIT_EXPECT_EQ(test, probes[i].order, i + 1);
		KUNIT_EXPECT_PTR_EQ(test, probes[i].thread, probes[0].thread);
	}
}

static void single_cannot_be_made_unordered_through_sysfs(struct kunit *test)
{
	static const struct tpool_config config = TPOOL_SINGLE;

	pool_from(test, &config);
	KUNIT_EXPECT_LT(test, sysfs_set("kunit0/max_size", "2"), 0);
	KUNIT_EXPECT_LT(test, sysfs_set("kunit0/core_size", "0"), 0);
	KUNIT_EXPECT_LT(test, sysfs_set("kunit0/queue_capacity", "1"), 0);
	KUNIT_EXPECT_LT(test, sysfs_set("kunit0/queue_order", "lifo"), 0);
	KUNIT_EXPECT_LT(test, sysfs_set("kunit0/policy", "caller_runs"), 0);
	KUNIT_EXPECT_EQ(test, sysfs_set("kunit0/nice", "5"), 0);
	KUNIT_EXPECT_STREQ(test, sysfs_text(test, "kunit0/max_size"), "1");
	KUNIT_EXPECT_STREQ(test, sysfs_text(test, "kunit0/queue_capacity"), "unbounded");
}

static struct kunit_case cases[] = {
	KUNIT_CASE(fixed_has_that_many_workers_and_queues_the_rest),
	KUNIT_CASE(fixed_evaluates_its_argument_once),
	KUNIT_CASE(cached_never_queues_and_reuses_idle_workers),
	KUNIT_CASE(single_runs_tasks_in_order_on_one_thread),
	KUNIT_CASE(single_cannot_be_made_unordered_through_sysfs),
	{}
};

HARNESS_SUITE(presets, cases);

MODULE_DESCRIPTION("Tests of tpool's presets");
MODULE_LICENSE("GPL");
