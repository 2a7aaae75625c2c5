// SPDX-License-Identifier: GPL-2.0
// kernels: 6.12
// guest: --icount --cpus 1 --memory 256
/*
 * When moved, flushed and coarse timed tasks start. This guest's clock counts
 * instructions and skips idle time, so upper bounds on time hold however busy
 * the host is, and a long wait costs nothing.
 */
#include "lanes.h"

#define PERIOD		ms_to_ktime(100)
/* Far more than starting a run takes, and far less than the period. */
#define LATENESS_MS	10

static void sleep_until(ktime_t origin, unsigned int ms)
{
	ktime_t end = ktime_add_ms(origin, ms);

	set_current_state(TASK_IDLE);
	schedule_hrtimeout(&end, HRTIMER_MODE_ABS);
}

static void expect_start(struct timed_probe *t, int run, ktime_t origin, int ms, int slack_ms)
{
	struct kunit *test = t->probe.test;
	s64 start_ms;

	AWAIT_STARTS(test, &t->probe, run + 1);
	start_ms = ktime_ms_delta(t->started[run], origin);
	KUNIT_EXPECT_GE_MSG(test, start_ms, ms, "run %d", run);
	KUNIT_EXPECT_LT_MSG(test, start_ms, ms + slack_ms + LATENESS_MS, "run %d", run);
}

static struct timed_probe *series_on(struct kunit *test, struct tpool *pool, unsigned int flags)
{
	typeof(tpool_schedule_at_rate) *start =
		variant_of(test) == AT_RATE ? tpool_schedule_at_rate : tpool_schedule_with_gap;
	struct timed_probe *t = timed_new(test, flags);

	KUNIT_ASSERT_EQ(test, start(pool, &t->timed, PERIOD, PERIOD), 0);
	return t;
}

static void new_delay_counts_from_the_move(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 1);
	ktime_t origin = ktime_get();
	struct timed_probe *later = timed_on(test, pool, ms_to_ktime(100), 0);
	struct timed_probe *unmoved = timed_on(test, pool, ms_to_ktime(200), 0);
	struct timed_probe *sooner = timed_on(test, pool, ms_to_ktime(300), 0);

	sleep_until(origin, 50);
	KUNIT_EXPECT_EQ(test, tpool_reschedule(pool, &later->timed, ms_to_ktime(400)), 1);
	KUNIT_EXPECT_EQ(test, tpool_reschedule(pool, &sooner->timed, ms_to_ktime(20)), 1);
	expect_start(sooner, 0, origin, 70, 0);
	expect_start(unmoved, 0, origin, 200, 0);
	expect_start(later, 0, origin, 450, 0);
	EXPECT_FATE(test, &sooner->probe, "ran");
}

static void watchdog_that_is_kicked_in_time_never_runs(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 1);
	struct timed_probe *t = timed_on(test, pool, PERIOD, 0);
	ktime_t origin = ktime_get();

	for (int kick = 1; kick <= 10; kick++) {
		sleep_until(origin, kick * 80);
		KUNIT_EXPECT_EQ(test, tpool_reschedule(pool, &t->timed, PERIOD), 1);
	}
	expect_start(t, 0, origin, 900, 0);
}

static void moved_series_counts_from_the_new_time(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 1);
	ktime_t origin = ktime_get();
	struct timed_probe *t = series_on(test, pool, 0);

	sleep_until(origin, 120);
	KUNIT_EXPECT_EQ(test, tpool_reschedule(pool, &t->timed, ms_to_ktime(130)), 1);
	expect_start(t, 1, origin, 250, 0);
	expect_start(t, 2, origin, 350, 0);
}

static void series_moved_during_a_run_counts_from_the_new_time(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 2);
	ktime_t origin = ktime_get();
	struct timed_probe *t = series_on(test, pool, PROBE_HELD);

	sleep_until(origin, 120);
	KUNIT_EXPECT_EQ(test, tpool_reschedule(pool, &t->timed, ms_to_ktime(230)), 0);
	sleep_until(origin, 140);
	probe_release(&t->probe);
	expect_start(t, 1, origin, 350, 0);
	expect_start(t, 2, origin, 450, 0);
}

static void flushed_series_counts_from_the_flush(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 1);
	ktime_t origin = ktime_get();
	struct timed_probe *t = series_on(test, pool, 0);

	sleep_until(origin, 30);
	KUNIT_EXPECT_EQ(test, tpool_flush_task(pool, &t->timed.task), 1);
	expect_start(t, 0, origin, 30, 0);
	expect_start(t, 1, origin, 130, 0);
	expect_start(t, 2, origin, 230, 0);
}

static struct tpool *slack_pool(struct kunit *test, unsigned int slack_ms)
{
	return POOL(test, .core_size = 1, .max_size = 1, .timer_slack_us = slack_ms * 1000);
}

#define SPREAD		40
#define SPACING_MS	5

/* How many separate times the worker had to wake, for deadlines that lie apart. */
static int count_wake_ups(struct kunit *test, unsigned int slack_ms)
{
	struct tpool *pool = slack_pool(test, slack_ms);
	struct timed_probe *tasks[SPREAD];
	ktime_t origin = ktime_get();
	int wake_ups = 1;

	for (int i = SPREAD - 1; i >= 0; i--)
		tasks[i] = timed_on(test, pool, PERIOD + ms_to_ktime(i * SPACING_MS), 0);
	for (int i = 0; i < SPREAD; i++) {
		expect_start(tasks[i], 0, origin, 100 + i * SPACING_MS, slack_ms);
		if (i)
			wake_ups += tasks[i]->started[0] - tasks[i - 1]->started[0] > NSEC_PER_MSEC;
	}
	return wake_ups;
}

/* The kernel's own timers may end a wait early, which costs no interrupt. */
static void close_deadlines_share_a_wake_up_within_the_slack(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, count_wake_ups(test, 0), SPREAD);
	KUNIT_EXPECT_LE(test, count_wake_ups(test, 100), SPREAD / 4);
}

static void task_with_no_delay_gets_no_slack(struct kunit *test)
{
	struct tpool *pool = slack_pool(test, 1000);
	struct timed_probe *moved = timed_on(test, pool, PERIOD, 0);
	struct timed_probe *flushed = timed_on(test, pool, PERIOD, 0);
	ktime_t origin = ktime_get();

	expect_start(timed_on(test, pool, 0, 0), 0, origin, 0, 0);
	KUNIT_EXPECT_EQ(test, tpool_reschedule(pool, &moved->timed, 0), 1);
	expect_start(moved, 0, origin, 0, 0);
	KUNIT_EXPECT_EQ(test, tpool_flush_task(pool, &flushed->timed.task), 1);
	expect_start(flushed, 0, origin, 0, 0);
}

static void slack_does_not_add_up_over_a_fixed_rate(struct kunit *test)
{
	struct timed_probe *t = timed_new(test, 0);
	struct tpool *pool = slack_pool(test, 30);
	ktime_t origin = ktime_get();

	KUNIT_ASSERT_EQ(test, tpool_schedule_at_rate(pool, &t->timed, PERIOD, PERIOD), 0);
	for (int run = 0; run < RUNS_TIMED; run++)
		expect_start(t, run, origin, 100 * (run + 1), 30);
}

static void lowered_slack_binds_the_next_task(struct kunit *test)
{
	struct tpool *pool = slack_pool(test, 1000);
	ktime_t origin = ktime_get();

	timed_on(test, pool, PERIOD, 0);
	KUNIT_ASSERT_EQ(test, tune(pool, timer_slack_us, 0), 0);
	expect_start(timed_on(test, pool, PERIOD + SOON, 0), 0, origin, 105, 0);
}

static void workqueue_preset_has_no_threads_after_an_idle_minute(struct kunit *test)
{
	const struct tpool_config config = TPOOL_WORKQUEUE(0);
	struct tpool *pool = pool_from(test, &config);

	timed_on(test, pool, AN_HOUR, 0);
	finish(occupy(test, pool, 8), 8);
	sleep_until(ktime_get(), 63 * MSEC_PER_SEC);
	EXPECT_STAT(test, pool, threads, 0);
}

static void tasks_that_wait_in_a_lane_do_not_grow_the_pool(struct kunit *test)
{
	struct tpool *pool = POOL(test, .core_size = 1, .max_size = 4, .queue_capacity = 16,
				  .queue_order = variant_of(test), .grow_after_ms = 10);
	struct lane *serial = LANE(test, pool, .max_running = 1);

	lane_occupy(serial, 1);
	lane_submit(serial, 3, 0);
	sleep_until(ktime_get(), 500);
	EXPECT_STAT(test, pool, largest, 1);
	occupy(test, pool, 1);
}

static void tasks_that_wait_for_their_done_do_not_grow_the_pool(struct kunit *test)
{
	struct tpool *pool = POOL(test, .core_size = 2, .max_size = 4, .queue_capacity = 16,
				  .grow_after_ms = 10);
	struct lane *lane = LANE(test, pool, .done = job_done);

	job_on(lane, PROBE_HELD);
	job_on(lane, 0);
	occupy(test, pool, 1);
	sleep_until(ktime_get(), 500);
	EXPECT_STAT(test, pool, queued, 1);
	EXPECT_STAT(test, pool, largest, 2);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(new_delay_counts_from_the_move),
	KUNIT_CASE(watchdog_that_is_kicked_in_time_never_runs),
	EACH(periodic_kind, moved_series_counts_from_the_new_time),
	EACH(periodic_kind, series_moved_during_a_run_counts_from_the_new_time),
	EACH(periodic_kind, flushed_series_counts_from_the_flush),
	KUNIT_CASE(close_deadlines_share_a_wake_up_within_the_slack),
	KUNIT_CASE(task_with_no_delay_gets_no_slack),
	KUNIT_CASE(slack_does_not_add_up_over_a_fixed_rate),
	KUNIT_CASE(lowered_slack_binds_the_next_task),
	KUNIT_CASE(workqueue_preset_has_no_threads_after_an_idle_minute),
	EACH(order, tasks_that_wait_in_a_lane_do_not_grow_the_pool),
	KUNIT_CASE(tasks_that_wait_for_their_done_do_not_grow_the_pool),
	{}
};

HARNESS_SUITE(deadline_clock, cases);

MODULE_DESCRIPTION("Tests of when tpool's moved and coarse timed tasks start");
MODULE_LICENSE("GPL");
