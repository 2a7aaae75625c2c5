// SPDX-License-Identifier: GPL-2.0
/* How a series of runs goes on and ends. Exact times are in timed_clock_test.c. */
#include "family.h"

#define PERIOD ms_to_ktime(5)

static const struct series {
	const char *name;
	int (*start)(struct tpool *pool, struct tpool_timed_task *t, ktime_t delay, ktime_t period);
} series[] = {
	{ "at_rate", tpool_schedule_at_rate },
	{ "with_gap", tpool_schedule_with_gap },
};

KUNIT_ARRAY_PARAM_DESC(series, series, name);

static struct timed_probe *series_on(struct kunit *test, struct tpool *pool, ktime_t delay,
				     ktime_t period, unsigned int flags)
{
	const struct series *kind = test->param_value;
	struct timed_probe *t = timed_new(test, flags);

	t->probe.pool = pool;
	t->probe.data = &t->timed.task;
	KUNIT_ASSERT_EQ(test, kind->start(pool, &t->timed, delay, period), 0);
	return t;
}

/* A series whose next run is overdue, held in its first while workers are to spare. */
static struct timed_probe *held_series(struct kunit *test)
{
	struct timed_probe *t = series_on(test, fixed_pool(test, 3), 0, 1, PROBE_HELD);

	AWAIT_START(test, &t->probe);
	return t;
}

static void expect_ended(struct kunit *test, struct timed_probe *t, int runs, int drops)
{
	finish(&t->probe, 1);
	EXPECT_STAT(test, t->probe.pool, delayed, 0);
	KUNIT_EXPECT_EQ(test, runs_of(&t->probe), runs);
	KUNIT_EXPECT_EQ(test, drops_of(&t->probe), drops);
}

static void each_run_is_one_acceptance_and_none_is_early(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 2);
	ktime_t first = ktime_get() + 2 * PERIOD;
	struct timed_probe *t = series_on(test, pool, 2 * PERIOD, PERIOD, 0);

	AWAIT_EVENT(test, runs_of(&t->probe) >= RUNS_TIMED);
	KUNIT_EXPECT_TRUE(test, tpool_cancel_sync(pool, &t->timed.task));
	for (int i = 0; i < RUNS_TIMED; i++)
		KUNIT_EXPECT_GE(test, t->started[i], first + i * PERIOD);
	EXPECT_STAT(test, pool, completed, runs_of(&t->probe));
	EXPECT_STAT(test, pool, cancelled, 1);
	EXPECT_STAT(test, pool, accepted, runs_of(&t->probe) + 1);
}

/* The probe itself checks for overlap. */
static void shortest_period_neither_overlaps_nor_starves_others(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 2);
	struct timed_probe *t = series_on(test, pool, 0, 1, 0);
	struct probe *other;

	AWAIT_EVENT(test, runs_of(&t->probe) >= 100);
	occupy(test, pool, 1);
	other = submit_new(test, pool, 1, 0);
	AWAIT_RUN(test, other);
	KUNIT_EXPECT_TRUE(test, tpool_cancel_sync(pool, &t->timed.task));
}

static void huge_period_does_not_wrap(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 1);
	struct timed_probe *t = series_on(test, pool, 0, KTIME_MAX, 0);

	AWAIT_RUN(test, &t->probe);
	KUNIT_EXPECT_EQ(test, call_join(call_start(test, do_drain, pool, NULL)), 0);
	EXPECT_STAT(test, pool, delayed, 1);
	EXPECT_FATE(test, &t->probe, "ran");
}

static void series_is_busy_even_during_a_run(struct kunit *test)
{
	struct timed_probe *t = held_series(test);

	KUNIT_EXPECT_EQ(test, tpool_schedule(t->probe.pool, &t->timed, 0), -EBUSY);
	KUNIT_EXPECT_EQ(test, tpool_submit(fixed_pool(test, 1), &t->timed.task), -EBUSY);
}

static void cancelled_series_can_be_used_for_a_single_run(struct kunit *test)
{
	struct timed_probe *t = series_on(test, fixed_pool(test, 1), AN_HOUR, 1, 0);

	KUNIT_EXPECT_TRUE(test, tpool_cancel(t->probe.pool, &t->timed.task));
	expect_ended(test, t, 0, 0);
	KUNIT_EXPECT_EQ(test, tpool_schedule(t->probe.pool, &t->timed, 0), 0);
	expect_ended(test, t, 1, 0);
}

static void cancel_ends_a_queued_series(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test);
	struct timed_probe *t = series_on(test, busy->pool, PERIOD, 1, 0);

	AWAIT_STAT(test, busy->pool, queued, 1);
	KUNIT_EXPECT_TRUE(test, tpool_cancel(busy->pool, &t->timed.task));
	probe_release(busy);
	expect_ended(test, t, 0, 0);
}

static void cancel_during_a_run_wins_once_and_calls_no_drop(struct kunit *test)
{
	struct timed_probe *t = held_series(test);

	KUNIT_EXPECT_TRUE(test, tpool_cancel(t->probe.pool, &t->timed.task));
	KUNIT_EXPECT_FALSE(test, tpool_cancel(t->probe.pool, &t->timed.task));
	tpool_shutdown(t->probe.pool);
	expect_ended(test, t, 1, 0);
	EXPECT_STAT(test, t->probe.pool, cancelled, 1);
}

static void cancel_sync_waits_for_the_run(struct kunit *test)
{
	struct timed_probe *t = held_series(test);
	struct call *cancel = call_blocked(test, do_cancel_sync, t->probe.pool, &t->timed.task);

	probe_release(&t->probe);
	KUNIT_EXPECT_TRUE(test, call_join(cancel));
	expect_ended(test, t, 1, 0);
}

static void cancel_in_third_run(struct probe *probe)
{
	if (starts_of(probe) == 3)
		probe->result = tpool_cancel_sync(probe->pool, probe->data);
}

static void series_can_cancel_itself(struct kunit *test)
{
	struct timed_probe *t = held_series(test);

	t->probe.on_run = cancel_in_third_run;
	expect_ended(test, t, 3, 0);
	KUNIT_EXPECT_TRUE(test, t->probe.result);
}

static void shutdown_ends_a_waiting_series_with_one_drop(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 1);
	struct timed_probe *t = series_on(test, pool, 0, AN_HOUR, 0);
	struct timed_probe *silent = series_on(test, pool, 0, AN_HOUR, PROBE_NO_DROP);

	AWAIT_STAT(test, pool, completed, 2);
	tpool_shutdown(pool);
	KUNIT_ASSERT_EQ(test, tpool_await_termination(pool, PATIENCE), 0);
	expect_ended(test, t, 1, 1);
	expect_ended(test, silent, 1, 0);
	KUNIT_EXPECT_EQ(test, t->probe.why, TPOOL_DROP_SHUTDOWN);
	EXPECT_STAT(test, pool, dropped, 2);
}

static void shutdown_drops_a_running_series_after_the_run(struct kunit *test)
{
	struct timed_probe *t = held_series(test);

	tpool_shutdown(t->probe.pool);
	tpool_shutdown_now(t->probe.pool);
	EXPECT_FATE(test, &t->probe, "running");
	probe_release(&t->probe);
	KUNIT_ASSERT_EQ(test, tpool_await_termination(t->probe.pool, PATIENCE), 0);
	expect_ended(test, t, 1, 1);
	EXPECT_STAT(test, t->probe.pool, dropped, 1);
}

static void check_queued_series(struct kunit *test, void (*shutdown)(struct tpool *pool), int runs)
{
	struct probe *busy = BUSY_POOL(test);
	struct timed_probe *t = series_on(test, busy->pool, 0, 1, 0);

	shutdown(busy->pool);
	probe_release(busy);
	KUNIT_ASSERT_EQ(test, tpool_await_termination(busy->pool, PATIENCE), 0);
	expect_ended(test, t, runs, 1);
}

static void shutdown_gives_a_queued_series_one_last_run(struct kunit *test)
{
	check_queued_series(test, tpool_shutdown, 1);
}

static void shutdown_now_gives_a_queued_series_none(struct kunit *test)
{
	check_queued_series(test, tpool_shutdown_now, 0);
}

static void do_nothing(struct tpool_task *task)
{
}

static void free_series(struct tpool_task *task, enum tpool_drop_reason why)
{
	kfree(container_of(task, struct tpool_timed_task, task));
}

/* KASAN sees a late touch, and kmemleak a missing drop. */
static void series_may_be_freed_in_its_drop_or_after_cancel_sync(struct kunit *test)
{
	const struct series *kind = test->param_value;
	struct tpool *pool = fixed_pool(test, 3);

	for (int i = 0; i < 100; i++) {
		struct tpool_timed_task *t = kmalloc(sizeof(*t), GFP_KERNEL);

		KUNIT_ASSERT_NOT_NULL(test, t);
		tpool_timed_task_init(t, do_nothing, free_series);
		KUNIT_ASSERT_EQ(test, kind->start(pool, t, 0, i % 2 ? PERIOD : 1), 0);
		if (i < 90) {
			KUNIT_EXPECT_TRUE(test, tpool_cancel_sync(pool, &t->task));
			kfree(t);
		}
	}
	tpool_shutdown(pool);
	KUNIT_ASSERT_EQ(test, tpool_await_termination(pool, PATIENCE), 0);
	EXPECT_STAT(test, pool, cancelled, 90);
	EXPECT_STAT(test, pool, dropped, 10);
}

#define SERIES_CASE(name) KUNIT_CASE_PARAM(name, series_gen_params)

static struct kunit_case cases[] = {
	SERIES_CASE(each_run_is_one_acceptance_and_none_is_early),
	SERIES_CASE(shortest_period_neither_overlaps_nor_starves_others),
	SERIES_CASE(huge_period_does_not_wrap),
	SERIES_CASE(series_is_busy_even_during_a_run),
	SERIES_CASE(cancelled_series_can_be_used_for_a_single_run),
	SERIES_CASE(cancel_ends_a_queued_series),
	SERIES_CASE(cancel_during_a_run_wins_once_and_calls_no_drop),
	SERIES_CASE(cancel_sync_waits_for_the_run),
	SERIES_CASE(series_can_cancel_itself),
	SERIES_CASE(shutdown_ends_a_waiting_series_with_one_drop),
	SERIES_CASE(shutdown_drops_a_running_series_after_the_run),
	SERIES_CASE(shutdown_gives_a_queued_series_one_last_run),
	SERIES_CASE(shutdown_now_gives_a_queued_series_none),
	SERIES_CASE(series_may_be_freed_in_its_drop_or_after_cancel_sync),
	{}
};

HARNESS_SUITE(periodic, cases);

MODULE_DESCRIPTION("Tests of tpool's periodic tasks");
MODULE_LICENSE("GPL");
