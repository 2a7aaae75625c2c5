// SPDX-License-Identifier: GPL-2.0
// guest: --icount --cpus 1 --memory 256
// not-on: um um-debug
/* The stall report, and the age of the oldest run. */

#include "exact_clock.h"

#define WARN_MS		2000
#define REPORTED_MS	(2 * WARN_MS + WARN_MS / 4)

static struct probe *stuck_pool(struct kunit *test)
{
	set_stall_warn_s(test, "2");
	return BUSY_POOL(test, .queue_capacity = TPOOL_QUEUE_UNBOUNDED);
}

static int reports_since(struct kmsg_dump_iter mark)
{
	return log_count(mark, "tpool: kunit0: stalled: ", "");
}

static void stall_is_reported_once_and_not_early(struct kunit *test)
{
	struct tpool *pool = stuck_pool(test)->pool;
	struct kmsg_dump_iter mark = log_mark();

	submit_new(test, pool, 1, 0);
	pass_ms(WARN_MS - 50);
	EXPECT_STAT(test, pool, stalls, 0);
	KUNIT_EXPECT_STREQ(test, sysfs_text(test, "kunit0/stats/stalls"), "0");
	pass_ms(REPORTED_MS - WARN_MS);
	EXPECT_STAT(test, pool, stalls, 1);

	/* Neither a submit nor a change of settings is progress. */
	submit_new(test, pool, 1, 0);
	KUNIT_ASSERT_EQ(test, tune(pool, keepalive_ms, 1), 0);
	pass_ms(3 * REPORTED_MS);
	KUNIT_EXPECT_STREQ(test, sysfs_text(test, "kunit0/stats/stalls"), "1");
	KUNIT_EXPECT_EQ(test, reports_since(mark), 1);
	KUNIT_EXPECT_EQ(test, log_count(mark, "Call Trace", ""), 0);
}

static void stall_after_some_progress_is_reported_again(struct kunit *test)
{
	struct probe *busy = stuck_pool(test);
	struct kmsg_dump_iter mark = log_mark();

	submit_new(test, busy->pool, 2, PROBE_HELD);
	pass_ms(REPORTED_MS);
	probe_release(busy);
	pass_ms(WARN_MS - 50);
	EXPECT_STAT(test, busy->pool, stalls, 1);
	pass_ms(REPORTED_MS - WARN_MS);
	EXPECT_STAT(test, busy->pool, stalls, 2);
	KUNIT_EXPECT_EQ(test, reports_since(mark), 2);
}

static void common_function(struct tpool_task *task)
{
	probe_run(task);
}

static long stuck_future(struct tpool_future *future)
{
	return future_probe_call(future) + 1;
}

static void report_names_what_runs_and_what_waits(struct kunit *test)
{
	struct tpool *pool = POOL(test, .core_size = 2, .max_size = 2, .queue_capacity = 777);
	struct future_probe *f = future_new(test, PROBE_HELD);
	struct probe *queued = probes_new(test, 123, 0);
	struct kmsg_dump_iter mark = log_mark();

	set_stall_warn_s(test, "2");
	tpool_future_init(&f->future, stuck_future);
	KUNIT_ASSERT_EQ(test, tpool_submit(pool, &f->future.task), 0);
	occupy(test, pool, 1);
	for (int i = 0; i < 123; i++) {
		tpool_task_init(&queued[i].task, common_function, NULL);
		KUNIT_ASSERT_EQ(test, probe_submit(pool, &queued[i]), 0);
	}
	pass_ms(REPORTED_MS);
	KUNIT_EXPECT_EQ(test, log_count(mark, "tpool: kunit0: stalled: ", "123"), 1);
	KUNIT_EXPECT_EQ(test, log_count(mark, "tpool: kunit0:", "stuck_future"), 1);
	KUNIT_EXPECT_EQ(test, log_count(mark, "tpool: kunit0:", "probe_run"), 1);
	KUNIT_EXPECT_EQ(test, log_count(mark, "common_function", "123"), 1);
}

static void long_run_with_nothing_waiting_is_no_stall(struct kunit *test)
{
	struct tpool *pool = stuck_pool(test)->pool;

	timed_on(test, pool, AN_HOUR, 0);
	pass_ms(2 * REPORTED_MS);
	EXPECT_STAT(test, pool, stalls, 0);
}

static void take_most_of_the_period(struct probe *probe)
{
	pass_ms(WARN_MS * 3 / 4);
}

static void slow_progress_is_no_stall(struct kunit *test)
{
	struct probe *busy = stuck_pool(test), *slow = submit_new(test, busy->pool, 8, 0);

	for (int i = 0; i < 8; i++)
		slow[i].on_run = take_most_of_the_period;
	probe_release(busy);
	AWAIT_RUN(test, &slow[7]);
	EXPECT_STAT(test, busy->pool, stalls, 0);
}

static void task_that_waits_for_its_own_run_can_stall(struct kunit *test)
{
	struct probe *busy = stuck_pool(test);

	KUNIT_ASSERT_EQ(test, probe_submit(busy->pool, busy), 0);
	pass_ms(REPORTED_MS);
	EXPECT_STAT(test, busy->pool, stalls, 1);
}

static void due_timed_task_can_stall(struct kunit *test)
{
	struct tpool *pool = stuck_pool(test)->pool;

	timed_on(test, pool, ms_to_ktime(10), 0);
	pass_ms(REPORTED_MS);
	EXPECT_STAT(test, pool, stalls, 1);
}

static void submitter_that_is_blocked_on_a_direct_queue_can_stall(struct kunit *test)
{
	struct tpool *pool = stuck_pool(test)->pool;

	KUNIT_ASSERT_EQ(test, tune(pool, queue_capacity, TPOOL_QUEUE_DIRECT), 0);
	call_blocked(test, do_submit_timeout, pool, &probe_new(test, 0)->task);
	pass_ms(REPORTED_MS);
	EXPECT_STAT(test, pool, stalls, 1);
}

static int never_start(struct tpool *pool, void **unused)
{
	static const bool held = true;

	sleep_while(tpool_data(pool), &held);
	return 0;
}

static void task_whose_worker_never_starts_can_stall(struct kunit *test)
{
	static const struct tpool_ops ops = { .worker_start = never_start };
	struct tpool *pool = POOL(test, .max_size = 1, .ops = &ops, .data = test);

	set_stall_warn_s(test, "2");
	submit_new(test, pool, 1, 0);
	pass_ms(REPORTED_MS);
	EXPECT_STAT(test, pool, stalls, 1);

	/* Nor is it any better if that worker was asked for before. */
	pool = POOL(test, .core_size = 1, .max_size = 1, .ops = &ops, .data = test);
	KUNIT_ASSERT_EQ(test, tpool_prestart(pool), 1);
	pass_ms(REPORTED_MS);
	submit_new(test, pool, 1, 0);
	pass_ms(REPORTED_MS);
	EXPECT_STAT(test, pool, stalls, 1);
}

static void pool_that_is_shut_down_can_stall(struct kunit *test)
{
	struct tpool *pool = stuck_pool(test)->pool;

	submit_new(test, pool, 1, 0);
	tpool_shutdown(pool);
	pass_ms(REPORTED_MS);
	EXPECT_STAT(test, pool, stalls, 1);
}

static void period_is_thirty_seconds_and_zero_is_never(struct kunit *test)
{
	struct tpool *pool = BUSY_POOL(test, .queue_capacity = 1)->pool;

	KUNIT_EXPECT_STREQ(test, sysfs_text(test, STALL_WARN_S), "30");
	KUNIT_EXPECT_STREQ(test, sysfs_text(test, "kunit0/stall_warn_s"), "ENOENT");
	submit_new(test, pool, 1, 0);
	set_stall_warn_s(test, "0");
	pass_ms(70 * MSEC_PER_SEC);
	EXPECT_STAT(test, pool, stalls, 0);

	/* It reaches a pool that is stuck already, with no submit to set it off. */
	set_stall_warn_s(test, "2");
	pass_ms(REPORTED_MS);
	EXPECT_STAT(test, pool, stalls, 1);
}

static void shorter_period_reaches_a_pool_that_is_stuck_already(struct kunit *test)
{
	struct tpool *pool = BUSY_POOL(test, .queue_capacity = 1)->pool;

	submit_new(test, pool, 1, 0);
	pass_ms(100);
	set_stall_warn_s(test, "2");
	pass_ms(REPORTED_MS);
	EXPECT_STAT(test, pool, stalls, 1);
}

static void expect_oldest_run(struct kunit *test, struct tpool *pool, ktime_t started)
{
	const char *text = sysfs_text(test, "kunit0/stats/oldest_run_ms");
	unsigned int shown;

	KUNIT_EXPECT_LE(test, abs(stats_of(test, pool).oldest_run_ms - ms_since(started)),
			2 * JIFFY_MS);
	KUNIT_ASSERT_EQ(test, kstrtouint(text, 10, &shown), 0);
	KUNIT_EXPECT_LE(test, abs(shown - ms_since(started)), 2 * JIFFY_MS);
}

static void oldest_run_is_that_of_a_worker_or_a_submitter(struct kunit *test)
{
	struct tpool *pool = POOL(test, .core_size = 2, .max_size = 2,
				  .policy = TPOOL_POLICY_CALLER_RUNS);
	struct probe *probes = probes_new(test, 3, PROBE_HELD);
	ktime_t started[3];

	EXPECT_STAT(test, pool, oldest_run_ms, 0);
	for (int i = 0; i < 3; i++) {
		call_start(test, do_submit, pool, &probes[i].task);
		AWAIT_START(test, &probes[i]);
		started[i] = ktime_get();
		pass_ms(500);
	}
	for (int i = 0; i < 3; i++) {
		expect_oldest_run(test, pool, started[i]);
		probe_release(&probes[i]);
		AWAIT_STAT(test, pool, active, 2 - i);
	}
	EXPECT_STAT(test, pool, caller_ran, 1);
	EXPECT_STAT(test, pool, oldest_run_ms, 0);
}

static void oldest_run_starts_anew_with_each_task_of_a_worker(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 2);
	struct probe *next = submit_new(test, busy->pool, 2, PROBE_HELD);

	for (int i = 0; i < 2; i++) {
		pass_ms(500);
		probe_release(i ? next : busy);
		AWAIT_START(test, &next[i]);
		expect_oldest_run(test, busy->pool, ktime_get());
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(stall_is_reported_once_and_not_early),
	KUNIT_CASE(stall_after_some_progress_is_reported_again),
	KUNIT_CASE(report_names_what_runs_and_what_waits),
	KUNIT_CASE(long_run_with_nothing_waiting_is_no_stall),
	KUNIT_CASE(slow_progress_is_no_stall),
	KUNIT_CASE(task_that_waits_for_its_own_run_can_stall),
	KUNIT_CASE(due_timed_task_can_stall),
	KUNIT_CASE(submitter_that_is_blocked_on_a_direct_queue_can_stall),
	KUNIT_CASE(task_whose_worker_never_starts_can_stall),
	KUNIT_CASE(pool_that_is_shut_down_can_stall),
	KUNIT_CASE_SLOW(period_is_thirty_seconds_and_zero_is_never),
	KUNIT_CASE(shorter_period_reaches_a_pool_that_is_stuck_already),
	KUNIT_CASE(oldest_run_is_that_of_a_worker_or_a_submitter),
	KUNIT_CASE(oldest_run_starts_anew_with_each_task_of_a_worker),
	{}
};

HARNESS_SUITE(stall, cases);

MODULE_DESCRIPTION("Tests of tpool's stall report");
MODULE_LICENSE("GPL");
