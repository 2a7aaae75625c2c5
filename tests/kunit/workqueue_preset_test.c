// SPDX-License-Identifier: GPL-2.0
/* TPOOL_WORKQUEUE, and the two things that it switches on: automatic names and timer slack. */
#include "harness_observe.h"
#include "rivals.h"
#include "variants.h"

static struct tpool *workqueue_pool(struct kunit *test, unsigned int max_active)
{
	const struct tpool_config config = TPOOL_WORKQUEUE(max_active);

	return pool_from(test, &config);
}

static void it_runs_max_active_sleepers_at_once_and_never_refuses(struct kunit *test)
{
	struct tpool *pool = workqueue_pool(test, 5);
	struct probe *queued = probes_new(test, 2000, 0), *busy;

	EXPECT_STAT(test, pool, threads, 0);
	busy = occupy(test, pool, 5);
	for (int i = 0; i < 2000; i++)
		KUNIT_ASSERT_EQ(test, tpool_submit_atomic(pool, &queued[i].task), 0);
	EXPECT_STAT(test, pool, queued, 2000);
	finish(busy, 5);
	EXPECT_STAT(test, pool, completed, 2005);
	EXPECT_STAT(test, pool, largest, 5);
}

static void zero_means_256(struct kunit *test)
{
	static const struct tpool_config config = TPOOL_WORKQUEUE(0);

	KUNIT_EXPECT_EQ(test, config_of(pool_from(test, &config)).max_size, 256);
}

static void argument_is_evaluated_once(struct kunit *test)
{
	unsigned int max_active = 2;
	const struct tpool_config config = TPOOL_WORKQUEUE(max_active++);

	KUNIT_EXPECT_EQ(test, max_active, 3);
	KUNIT_EXPECT_EQ(test, config.max_size, 2);
}

static void serial_tasks_need_one_thread(struct kunit *test)
{
	struct tpool *pool = workqueue_pool(test, 0);

	for (int i = 0; i < 10; i++) {
		submit_new(test, pool, 1, 0);
		KUNIT_EXPECT_EQ(test, tpool_flush(pool), 0);
	}
	EXPECT_STAT(test, pool, largest, 1);
}

static void root_can_resize_it_but_not_make_it_refuse_or_drop(struct kunit *test)
{
	struct tpool *pool = workqueue_pool(test, 4);

	KUNIT_EXPECT_LT(test, sysfs_set("kunit0/queue_capacity", "1"), 0);
	KUNIT_EXPECT_LT(test, sysfs_set("kunit0/queue_order", "lifo"), 0);
	KUNIT_EXPECT_LT(test, sysfs_set("kunit0/policy", "discard"), 0);
	KUNIT_EXPECT_LT(test, sysfs_set("kunit0/expire_after_ms", "1"), 0);
	KUNIT_EXPECT_EQ(test, sysfs_set("kunit0/max_size", "2"), 0);
	KUNIT_EXPECT_EQ(test, sysfs_set("kunit0/core_size", "1"), 0);
	occupy(test, pool, 2);
	submit_new(test, pool, 3, PROBE_HELD);
	EXPECT_STAT(test, pool, queued, 3);
	KUNIT_EXPECT_EQ(test, sysfs_set("kunit0/max_size", "5"), 0);
	AWAIT_STAT(test, pool, active, 5);
}

static void it_has_automatic_names_and_a_few_milliseconds_of_slack(struct kunit *test)
{
	struct tpool_config config = config_of(workqueue_pool(test, 1));

	KUNIT_EXPECT_TRUE(test, config.flags & TPOOL_AUTO_NAME);
	KUNIT_EXPECT_GE(test, config.timer_slack_us, 1 * USEC_PER_MSEC);
	KUNIT_EXPECT_LE(test, config.timer_slack_us, 10 * USEC_PER_MSEC);
}

static void slack_goes_up_to_a_second(struct kunit *test)
{
	const struct tpool_config excessive = { .max_size = 1, .timer_slack_us = USEC_PER_SEC + 1 };
	struct tpool *pool = POOL(test, .max_size = 1, .timer_slack_us = USEC_PER_SEC);

	KUNIT_EXPECT_EQ(test, PTR_ERR(tpool_create(&excessive, "excessive")), -EINVAL);
	KUNIT_EXPECT_EQ(test, tune(pool, timer_slack_us, USEC_PER_SEC + 1), -EINVAL);
	KUNIT_EXPECT_LT(test, sysfs_set("kunit0/timer_slack_us", "1000001"), 0);
	KUNIT_EXPECT_STREQ(test, sysfs_text(test, "kunit0/timer_slack_us"), "1000000");
	KUNIT_EXPECT_EQ(test, sysfs_set("kunit0/timer_slack_us", " 250\r\n"), 0);
	KUNIT_EXPECT_EQ(test, config_of(pool).timer_slack_us, 250);
}

static void slack_does_not_wrap_a_huge_delay(struct kunit *test)
{
	struct tpool *pool = POOL(test, .max_size = 1, .timer_slack_us = 10 * USEC_PER_MSEC);
	struct timed_probe *never = timed_on(test, pool, KTIME_MAX, 0);
	struct timed_probe *soon = timed_on(test, pool, SOON, 0);

	AWAIT_RUN(test, &soon->probe);
	KUNIT_EXPECT_EQ(test, tpool_drain(pool), 0);
	EXPECT_FATE(test, &never->probe, "untouched");
}

static const struct tpool_config auto_named = { .max_size = 1, .flags = TPOOL_AUTO_NAME };

/* A new pool that asks for the name @wanted has to get @given. */
static struct tpool *expect_name(struct kunit *test, const char *wanted, const char *given)
{
	char path[2 * TPOOL_NAME_SIZE];
	struct tpool *pool;

	snprintf(path, sizeof(path), "%s/max_size", given);
	KUNIT_EXPECT_STREQ_MSG(test, sysfs_text(test, path), "ENOENT", "%s", given);
	pool = pool_adopt(test, tpool_create(&auto_named, "%s", wanted));
	KUNIT_EXPECT_STREQ_MSG(test, sysfs_text(test, path), "1", "%s", given);
	return pool;
}

static void name_that_is_taken_gets_the_first_free_number(struct kunit *test)
{
	const struct tpool_config exact = { .max_size = 1 };
	struct tpool *second;

	expect_name(test, "twin", "twin");
	second = expect_name(test, "twin", "twin-1");
	expect_name(test, "twin-2", "twin-2");
	expect_name(test, "twin", "twin-3");
	KUNIT_EXPECT_EQ(test, PTR_ERR(tpool_create(&exact, "twin-1")), -EEXIST);
	tpool_destroy(pool_disown(test, second));
	expect_name(test, "twin", "twin-1");
	expect_name(test, "default", "default-1");
}

static void slash_space_and_leading_dot_become_underscores(struct kunit *test)
{
	expect_name(test, "kcryptd/253:0 a.b", "kcryptd_253:0_a.b");
	expect_name(test, "..", "_.");
	expect_name(test, "/", "_");
	expect_name(test, " ", "_-1");
	expect_name(test, "100%s", "100%s");
	expect_name(test, "100%s", "100%s-1");
}

static void long_name_is_cut_with_its_suffix(struct kunit *test)
{
	char wanted[300] = {}, given[TPOOL_NAME_SIZE] = {};

	memset(wanted, 'n', sizeof(wanted) - 1);
	memset(given, 'n', sizeof(given) - 1);
	expect_name(test, wanted, given);
	memcpy(given + sizeof(given) - sizeof("-1"), "-1", sizeof("-1"));
	expect_name(test, wanted, given);
}

static void empty_or_unprintable_name_is_still_invalid(struct kunit *test)
{
	static const char * const names[] = { "", "new\nline", "tab\t", "\x7f", "caf\xc3\xa9" };

	for (int i = 0; i < ARRAY_SIZE(names); i++) {
		struct tpool *pool = tpool_create(&auto_named, "%s", names[i]);

		KUNIT_EXPECT_EQ_MSG(test, PTR_ERR_OR_ZERO(pool), -EINVAL, "name %d", i);
		tpool_destroy(pool);
	}
}

#define NAMESAKES 5

static void create_namesakes(struct rival *rival)
{
	struct tpool **pools = rival->shared;

	for (int i = 0; i < NAMESAKES; i++)
		pools[rival->index * NAMESAKES + i] = tpool_create(&auto_named, "%070d", 0);
}

/* There are enough of them for a suffix of two digits. */
static void rivals_for_one_name_all_get_a_pool(struct kunit *test)
{
	struct tpool **pools = zalloc(test, RIVALS * NAMESAKES * sizeof(*pools));
	char last[2 * TPOOL_NAME_SIZE];

	rivals_play(test, create_namesakes, NULL, pools);
	snprintf(last, sizeof(last), "%060d-%d/max_size", 0, RIVALS * NAMESAKES - 1);
	KUNIT_EXPECT_STREQ(test, sysfs_text(test, last), "1");
	for (int i = 0; i < RIVALS * NAMESAKES; i++) {
		KUNIT_EXPECT_EQ(test, PTR_ERR_OR_ZERO(pools[i]), 0);
		tpool_destroy(pools[i]);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(it_runs_max_active_sleepers_at_once_and_never_refuses),
	KUNIT_CASE(zero_means_256),
	KUNIT_CASE(argument_is_evaluated_once),
	KUNIT_CASE(serial_tasks_need_one_thread),
	KUNIT_CASE(root_can_resize_it_but_not_make_it_refuse_or_drop),
	KUNIT_CASE(it_has_automatic_names_and_a_few_milliseconds_of_slack),
	KUNIT_CASE(slack_goes_up_to_a_second),
	KUNIT_CASE(slack_does_not_wrap_a_huge_delay),
	KUNIT_CASE(name_that_is_taken_gets_the_first_free_number),
	KUNIT_CASE(slash_space_and_leading_dot_become_underscores),
	KUNIT_CASE(long_name_is_cut_with_its_suffix),
	KUNIT_CASE(empty_or_unprintable_name_is_still_invalid),
	KUNIT_CASE(rivals_for_one_name_all_get_a_pool),
	{}
};

HARNESS_SUITE(workqueue_preset, cases);

MODULE_DESCRIPTION("Tests of TPOOL_WORKQUEUE and automatic names");
MODULE_LICENSE("GPL");
