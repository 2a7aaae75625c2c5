// SPDX-License-Identifier: GPL-2.0
/* Creating a pool: limits, names, flags, and the default pool. */

#include "harness_observe.h"

static int start_worker(struct tpool *pool, void **worker_data)
{
	return 0;
}

static const struct tpool_ops start_ops = { .worker_start = start_worker };

/* Each breaks the named setting alone. */
static const struct {
	const char *setting;
	struct tpool_config config;
} invalid[] = {
	{ "max_size", {} },
	{ "max_size", { .max_size = TPOOL_MAX_THREADS + 1 } },
	{ "core_size", { .core_size = 2, .max_size = 1 } },
	{ "queue_order", { .max_size = 1, .queue_order = TPOOL_ORDER_PRIORITY + 1 } },
	{ "growth", { .max_size = 1, .growth = TPOOL_GROWTH_THREADS_FIRST + 1 } },
	{ "policy", { .max_size = 1, .policy = -1 } },
	{ "policy", { .max_size = 1, .policy = TPOOL_POLICY_CUSTOM } },
	{ "policy", { .max_size = 1, .policy = TPOOL_POLICY_CALLER_RUNS, .ops = &start_ops } },
	{ "nice", { .max_size = 1, .nice = -21 } },
	{ "nice", { .max_size = 1, .nice = 20 } },
	{ "rt_priority", { .max_size = 1, .rt_priority = 100 } },
	{ "poll_us", { .max_size = 1, .poll_us = TPOOL_MAX_POLL_US + 1 } },
};

static const struct tpool_config smallest = { .max_size = 1 };

static int create_error(const struct tpool_config *config, const char *name)
{
	struct tpool *pool = tpool_create(config, "%s", name);

	tpool_destroy(pool);
	return PTR_ERR_OR_ZERO(pool);
}

/* The cases that read the log come first, before its rate limit can be reached. */
static void unreachable_max_gets_one_hint_at_creation(struct kunit *test)
{
	struct tpool_config config = {
		.core_size = 2, .max_size = 8, .queue_capacity = TPOOL_QUEUE_UNBOUNDED
	};
	struct kmsg_dump_iter mark = log_mark();

	pool_from(test, &config);
	config.growth = TPOOL_GROWTH_THREADS_FIRST;
	pool_from(test, &config);
	pool_from(test, &(struct tpool_config)TPOOL_FIXED(2));
	KUNIT_EXPECT_EQ(test, log_count(mark, "tpool: kunit0", "threads_first"), 1);
	KUNIT_EXPECT_EQ(test, log_count(mark, "tpool: kunit", ""), 1);
}

static void invalid_setting_fails_creation_with_one_log_line(struct kunit *test)
{
	for (int i = 0; i < ARRAY_SIZE(invalid); i++) {
		struct kmsg_dump_iter mark = log_mark();

		KUNIT_EXPECT_EQ_MSG(test, create_error(&invalid[i].config, "bad"), -EINVAL,
				    "row %d", i);
		KUNIT_EXPECT_EQ_MSG(test, log_count(mark, "tpool: bad: ", invalid[i].setting), 1,
				    "row %d", i);
	}
}

static void invalid_setting_leaves_a_live_pool_as_it_was(struct kunit *test)
{
	for (int i = 0; i < ARRAY_SIZE(invalid); i++) {
		struct tpool *pool = tpool_create(&(struct tpool_config){
			.max_size = 3, .keepalive_ms = 5, .ops = invalid[i].config.ops }, "live");
		struct tpool_config before, after;

		KUNIT_ASSERT_NOT_ERR_OR_NULL(test, pool);
		tpool_get_config(pool, &before);
		KUNIT_EXPECT_EQ_MSG(test, tpool_reconfigure(pool, &invalid[i].config), -EINVAL,
				    "row %d", i);
		tpool_get_config(pool, &after);
		KUNIT_EXPECT_MEMEQ(test, &before, &after, sizeof(before));
		tpool_destroy(pool);
	}
}

static void missing_config_and_unknown_flag_are_invalid(struct kunit *test)
{
	struct tpool_config config = { .max_size = 1, .flags = BIT(31) };

	KUNIT_EXPECT_EQ(test, create_error(&config, "bad"), -EINVAL);
	KUNIT_EXPECT_EQ(test, create_error(NULL, "bad"), -EINVAL);
	KUNIT_EXPECT_EQ(test, tpool_reconfigure(pool_from(test, &smallest), NULL), -EINVAL);
}

static void largest_settings_are_valid_and_read_back(struct kunit *test)
{
	static const struct tpool_config largest = {
		.core_size = TPOOL_MAX_THREADS,
		.max_size = TPOOL_MAX_THREADS,
		.keepalive_ms = UINT_MAX,
		.allow_core_timeout = true,
		.queue_capacity = TPOOL_QUEUE_UNBOUNDED,
		.queue_order = TPOOL_ORDER_PRIORITY,
		.growth = TPOOL_GROWTH_THREADS_FIRST,
		.policy = TPOOL_POLICY_BLOCK,
		.nice = 19,
		.rt_priority = 99,
		.poll_us = TPOOL_MAX_POLL_US,
	};
	struct tpool *pool = pool_from(test, &smallest);
	struct tpool_config config;

	KUNIT_ASSERT_EQ(test, tpool_reconfigure(pool, &largest), 0);
	tpool_get_config(pool, &config);
	KUNIT_EXPECT_MEMEQ(test, &config, &largest, sizeof(config));
	KUNIT_EXPECT_EQ(test, create_error(&largest, "largest"), 0);
}

static void flags_ops_and_data_are_fixed_at_creation(struct kunit *test)
{
	struct tpool *pool = POOL(test, .max_size = 1, .data = test);

	KUNIT_EXPECT_EQ(test, tune(pool, flags, TPOOL_FREEZABLE), -EINVAL);
	KUNIT_EXPECT_EQ(test, tune(pool, ops, &start_ops), -EINVAL);
	KUNIT_EXPECT_EQ(test, tune(pool, data, NULL), -EINVAL);
	KUNIT_EXPECT_PTR_EQ(test, tpool_data(pool), (void *)test);
}

static void name_is_printable_without_slash_space_or_leading_dot(struct kunit *test)
{
	static const char * const bad[] = { "", "a/b", "a b", ".a", "a\n", "a\x7f" };

	for (int i = 0; i < ARRAY_SIZE(bad); i++)
		KUNIT_EXPECT_EQ_MSG(test, create_error(&smallest, bad[i]), -EINVAL, "name %d", i);
	KUNIT_EXPECT_EQ(test, create_error(&smallest, "a"), 0);
	KUNIT_EXPECT_EQ(test, create_error(&smallest, "0000:00:1f.2-%s_~"), 0);
}

static void name_is_refused_rather_than_cut_short(struct kunit *test)
{
	pool_adopt(test, tpool_create(&smallest, "%063d", 1));
	KUNIT_EXPECT_EQ(test, PTR_ERR(tpool_create(&smallest, "%064d", 2)), -EINVAL);
}

static void name_is_taken_until_destroy(struct kunit *test)
{
	tpool_shutdown(pool_from(test, &smallest));
	KUNIT_EXPECT_EQ(test, create_error(&smallest, "kunit0"), -EEXIST);
	KUNIT_EXPECT_EQ(test, create_error(&smallest, "default"), -EEXIST);
}

static void workers_carry_the_name_of_their_pool(struct kunit *test)
{
	KUNIT_EXPECT_TRUE(test, strstarts(BUSY_POOL(test)->thread->comm, "tp/kunit0/"));
}

static long get_current_pool(struct tpool *pool, void *unused)
{
	return (long)tpool_current();
}

static void check_current_pool(struct probe *probe)
{
	KUNIT_EXPECT_PTR_EQ(probe->test, tpool_current(), probe->pool);
	KUNIT_EXPECT_EQ(probe->test, call_in_hardirq(probe->test, get_current_pool, NULL, NULL), 0);
}

static void current_pool_is_known_only_to_its_workers(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test);

	busy->on_run = check_current_pool;
	finish(busy, 1);
	KUNIT_EXPECT_NULL(test, tpool_current());
}

static void only_a_freezable_pool_has_freezable_workers(struct kunit *test)
{
	KUNIT_EXPECT_TRUE(test, BUSY_POOL(test)->thread->flags & PF_NOFREEZE);
	KUNIT_EXPECT_FALSE(test,
			   BUSY_POOL(test, .flags = TPOOL_FREEZABLE)->thread->flags & PF_NOFREEZE);
}

static void each_lock_flag_guards_its_own_files(struct kunit *test)
{
	static const struct {
		const char *file, *value;
		unsigned int flag;
	} files[] = {
		{ "core_size", "1", TPOOL_LOCK_SIZE }, { "max_size", "2", TPOOL_LOCK_SIZE },
		{ "queue_capacity", "3", TPOOL_LOCK_QUEUE },
		{ "queue_order", "lifo", TPOOL_LOCK_QUEUE },
		{ "policy", "block", TPOOL_LOCK_POLICY }, { "nice", "1" },
	};
	unsigned int flags[] = { TPOOL_LOCK_SIZE, TPOOL_LOCK_QUEUE, TPOOL_LOCK_POLICY };
	char path[32];

	for (int i = 0; i < ARRAY_SIZE(flags); i++) {
		POOL(test, .max_size = 1, .flags = flags[i]);
		for (int j = 0; j < ARRAY_SIZE(files); j++) {
			snprintf(path, sizeof(path), "kunit%d/%s", i, files[j].file);
			KUNIT_EXPECT_EQ_MSG(test, sysfs_set(path, files[j].value) < 0,
					    files[j].flag == flags[i], "%s", path);
		}
	}
}

static void lock_flags_do_not_bind_the_owner(struct kunit *test)
{
	struct tpool *pool = pool_from(test, &(struct tpool_config)TPOOL_SINGLE);

	KUNIT_EXPECT_EQ(test, tune(pool, queue_capacity, 3), 0);
	KUNIT_EXPECT_EQ(test, tune(pool, max_size, 2), 0);
	KUNIT_EXPECT_EQ(test, tune(pool, policy, TPOOL_POLICY_BLOCK), 0);
	KUNIT_EXPECT_STREQ(test, sysfs_text(test, "kunit0/max_size"), "2");
}

static void default_pool_has_the_documented_settings(struct kunit *test)
{
	struct tpool_config config = config_of(tpool_default);

	KUNIT_EXPECT_EQ(test, config.core_size, num_online_cpus());
	KUNIT_EXPECT_EQ(test, config.max_size, 4 * num_online_cpus());
	KUNIT_EXPECT_EQ(test, config.keepalive_ms, 60000);
	KUNIT_EXPECT_EQ(test, config.queue_capacity, 1024);
	KUNIT_EXPECT_EQ(test, config.queue_order, TPOOL_ORDER_FIFO);
	KUNIT_EXPECT_EQ(test, config.growth, TPOOL_GROWTH_QUEUE_FIRST);
	KUNIT_EXPECT_EQ(test, config.policy, TPOOL_POLICY_ABORT);
	KUNIT_EXPECT_EQ(test, config.poll_us, 0);
}

static void default_pool_runs_tasks(struct kunit *test)
{
	struct probe *probe = submit_new(test, tpool_default, 1, 0);

	AWAIT_START(test, probe);
	KUNIT_EXPECT_FALSE(test, tpool_cancel_sync(tpool_default, &probe->task));
	EXPECT_FATE(test, probe, "ran");
}

static void no_module_may_tune_or_wait_for_the_default_pool(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, tune(tpool_default, nice, 1), -EPERM);
	KUNIT_EXPECT_EQ(test, tpool_set_cpumask(tpool_default, cpu_online_mask), -EPERM);
	KUNIT_EXPECT_EQ(test, tpool_flush(tpool_default), -EPERM);
	KUNIT_EXPECT_EQ(test, tpool_drain(tpool_default), -EPERM);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(unreachable_max_gets_one_hint_at_creation),
	KUNIT_CASE(invalid_setting_fails_creation_with_one_log_line),
	KUNIT_CASE(invalid_setting_leaves_a_live_pool_as_it_was),
	KUNIT_CASE(missing_config_and_unknown_flag_are_invalid),
	KUNIT_CASE(largest_settings_are_valid_and_read_back),
	KUNIT_CASE(flags_ops_and_data_are_fixed_at_creation),
	KUNIT_CASE(name_is_printable_without_slash_space_or_leading_dot),
	KUNIT_CASE(name_is_refused_rather_than_cut_short),
	KUNIT_CASE(name_is_taken_until_destroy),
	KUNIT_CASE(workers_carry_the_name_of_their_pool),
	KUNIT_CASE(current_pool_is_known_only_to_its_workers),
	KUNIT_CASE(only_a_freezable_pool_has_freezable_workers),
	KUNIT_CASE(each_lock_flag_guards_its_own_files),
	KUNIT_CASE(lock_flags_do_not_bind_the_owner),
	KUNIT_CASE(default_pool_has_the_documented_settings),
	KUNIT_CASE(default_pool_runs_tasks),
	KUNIT_CASE(no_module_may_tune_or_wait_for_the_default_pool),
	{}
};

HARNESS_SUITE(config, cases);

MODULE_DESCRIPTION("Tests of creating a tpool");
MODULE_LICENSE("GPL");
