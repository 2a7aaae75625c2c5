// SPDX-License-Identifier: GPL-2.0
// guest: --icount --cpus 1 --memory 256
// not-on: um um-debug
/* A pool grows and sheds no sooner than it was told to, and within about twice that. */

#include "exact_clock.h"
#include "variants.h"

#define PERIOD_MS	200
#define LATEST_MS	(2 * PERIOD_MS + PERIOD_MS / 4)
/* Prime to the period, so that tasks arrive at every phase of the pool's timer. */
#define STEP_MS		37

static struct probe *busy_with(struct kunit *test, unsigned int max, unsigned int grow_after_ms,
			       unsigned int expire_after_ms)
{
	return occupy(test, POOL(test, .core_size = 1, .max_size = max, .keepalive_ms = HOUR_MS,
				 .queue_capacity = TPOOL_QUEUE_UNBOUNDED,
				 .queue_order = variant_of(test), .grow_after_ms = grow_after_ms,
				 .expire_after_ms = expire_after_ms), 1);
}

/* Polls, so it is right to within a millisecond or two. */
static void expect_growth_a_period_after(struct kunit *test, struct tpool *pool, ktime_t since)
{
	unsigned int threads = stats_of(test, pool).threads;

	AWAIT(test, stats_of(test, pool).threads > threads);
	KUNIT_EXPECT_GE(test, ms_since(since), PERIOD_MS - JIFFY_MS - 2);
	KUNIT_EXPECT_LE(test, ms_since(since), LATEST_MS);
	EXPECT_STAT(test, pool, threads, threads + 1);
}

static void one_worker_is_added_each_period(struct kunit *test)
{
	struct tpool *pool = busy_with(test, 6, PERIOD_MS, 0)->pool;
	ktime_t start;

	/* An idle spell earns no workers. */
	pass_ms(5 * PERIOD_MS + STEP_MS);
	start = ktime_get();
	submit_new(test, pool, 8, PROBE_HELD);
	for (int i = 0; i < 5; i++)
		expect_growth_a_period_after(test, pool, ktime_get());
	KUNIT_EXPECT_LE(test, ms_since(start), LATEST_MS + 4 * (PERIOD_MS + PERIOD_MS / 4));
}

static void wait_of_a_task_that_has_left_does_not_count_for_the_next(struct kunit *test)
{
	struct tpool *pool = busy_with(test, 2, PERIOD_MS, 0)->pool;
	struct probe *probe = submit_new(test, pool, 1, 0), *next;

	/* The queue is never empty, but no task is in it for a whole period. */
	for (int i = 0; i < 12; i++, probe = next) {
		pass_ms(PERIOD_MS - STEP_MS);
		next = submit_new(test, pool, 1, 0);
		KUNIT_ASSERT_TRUE(test, tpool_cancel(pool, &probe->task));
	}
	expect_growth_a_period_after(test, pool, ktime_get());
}

static void take_a_step(struct probe *probe)
{
	pass_ms(STEP_MS);
}

static void make_way_for_other(struct probe *probe)
{
	probe_submit_other(probe);
	take_a_step(probe);
}

/* Two tasks that submit each other keep the only worker busy, and one of them queued. */
static void start_relay(struct probe *busy, int priority, unsigned int flags)
{
	struct probe *pair = probes_new(busy->test, 2, flags);

	for (int i = 0; i < 2; i++) {
		tpool_task_set_priority(&pair[i].task, priority);
		pair[i].pool = busy->pool;
		pair[i].other = &pair[!i];
		pair[i].on_run = make_way_for_other;
	}
	KUNIT_ASSERT_EQ(busy->test, probe_submit(busy->pool, pair), 0);
	probe_release(busy);
}

static void busy_pool_whose_tasks_wait_briefly_neither_grows_nor_sheds(struct kunit *test)
{
	struct probe *busy = busy_with(test, 2, PERIOD_MS, PERIOD_MS);

	start_relay(busy, 0, 0);
	pass_ms(10 * PERIOD_MS);
	KUNIT_EXPECT_GT(test, stats_of(test, busy->pool).completed, 40);
	EXPECT_STAT(test, busy->pool, largest, 1);
	EXPECT_STAT(test, busy->pool, dropped, 0);
}

/* One that newer or higher tasks keep overtaking; in FIFO order, one behind a backlog. */
static struct probe *starved_in(struct probe *busy)
{
	struct kunit *test = busy->test;
	struct probe *starved;

	if (variant_of(test) == TPOOL_ORDER_FIFO) {
		struct probe *backlog = submit_new(test, busy->pool, 30, PROBE_NO_DROP);

		for (int i = 0; i < 30; i++)
			backlog[i].on_run = take_a_step;
	}
	starved = submit_new(test, busy->pool, 1, 0);
	start_relay(busy, 1, PROBE_NO_DROP);
	return starved;
}

static void pool_grows_for_a_starved_task_though_others_flow(struct kunit *test)
{
	struct probe *busy = busy_with(test, 2, PERIOD_MS, 0);
	ktime_t start = ktime_get();

	starved_in(busy);
	expect_growth_a_period_after(test, busy->pool, start);
}

static void timed_task_waits_from_when_it_is_due(struct kunit *test)
{
	struct tpool *pool = busy_with(test, 2, PERIOD_MS, 0)->pool;
	ktime_t delay = ms_to_ktime(3 * PERIOD_MS + STEP_MS), due = ktime_get() + delay;

	timed_on(test, pool, delay, 0);
	expect_growth_a_period_after(test, pool, due);
}

/* The orders in which a task overtakes one that was accepted earlier. */
VARIANTS(overtaking, { "lifo", TPOOL_ORDER_LIFO }, { "priority", TPOOL_ORDER_PRIORITY });

static void resubmitted_task_waits_from_the_end_of_its_run(struct kunit *test)
{
	struct probe *busy = busy_with(test, 2, PERIOD_MS, 0), *other = probe_new(test, PROBE_HELD);

	KUNIT_ASSERT_EQ(test, probe_submit(busy->pool, busy), 0);
	pass_ms(3 * PERIOD_MS + STEP_MS);
	tpool_task_set_priority(&other->task, 1);
	KUNIT_ASSERT_EQ(test, probe_submit(busy->pool, other), 0);
	probe_release(busy);
	expect_growth_a_period_after(test, busy->pool, ktime_get());
	AWAIT_EVENT(test, runs_of(busy) == 2);
}

/* ->result is when it was submitted, and then how long it was queued. */
static void note_age(struct probe *probe)
{
	probe->result = ktime_get() - probe->result;
}

static void expect_expiry_on_time(struct probe *probe)
{
	AWAIT_DROP(probe->test, probe);
	KUNIT_EXPECT_GE(probe->test, ktime_to_ms(probe->result), PERIOD_MS);
	KUNIT_EXPECT_LE(probe->test, ktime_to_ms(probe->result), LATEST_MS);
}

static void each_task_expires_by_its_own_age(struct kunit *test)
{
	struct tpool *pool = busy_with(test, 1, 0, PERIOD_MS)->pool;
	struct probe *probes = probes_new(test, 40, 0);

	for (int i = 0; i < 40; i++) {
		tpool_task_set_priority(&probes[i].task, i % 3);
		probes[i].on_drop = note_age;
		probes[i].result = ktime_get();
		KUNIT_ASSERT_EQ(test, probe_submit(pool, &probes[i]), 0);
		submit_new(test, pool, 1, PROBE_NO_DROP);
		pass_ms(STEP_MS);
	}
	for (int i = 0; i < 40; i++)
		expect_expiry_on_time(&probes[i]);
}

static void starved_task_expires_though_others_flow(struct kunit *test)
{
	struct probe *busy = busy_with(test, 1, 0, PERIOD_MS), *starved;
	ktime_t start = ktime_get();

	starved = starved_in(busy);
	starved->result = start;
	starved->on_drop = note_age;
	expect_expiry_on_time(starved);
	EXPECT_STAT(test, busy->pool, dropped, 1);
}

static void growth_and_expiry_keep_their_own_periods(struct kunit *test)
{
	struct tpool *pool = busy_with(test, 2, PERIOD_MS, 20 * PERIOD_MS)->pool;
	struct probe *probe = probe_new(test, 0);

	submit_new(test, pool, 1, PROBE_HELD);
	expect_growth_a_period_after(test, pool, ktime_get());

	pool = busy_with(test, 2, 20 * PERIOD_MS, PERIOD_MS)->pool;
	probe->on_drop = note_age;
	probe->result = ktime_get();
	KUNIT_ASSERT_EQ(test, probe_submit(pool, probe), 0);
	expect_expiry_on_time(probe);
	EXPECT_STAT(test, pool, largest, 1);
}

static void longest_periods_do_not_wrap_into_short_ones(struct kunit *test)
{
	struct tpool *pool = busy_with(test, 2, 0, 0)->pool;
	struct probe *probe = submit_new(test, pool, 1, 0);

	for (unsigned int ms = UINT_MAX; ms > HOUR_MS; ms /= 2) {
		if (tune(pool, grow_after_ms, ms) == -EINVAL)
			continue;
		KUNIT_ASSERT_EQ(test, tune(pool, expire_after_ms, ms), 0);
		pass_ms(PERIOD_MS);
	}
	KUNIT_EXPECT_GT(test, config_of(pool).grow_after_ms, HOUR_MS);
	EXPECT_FATE(test, probe, "untouched");
}

static struct kunit_case cases[] = {
	EACH(order, one_worker_is_added_each_period),
	EACH(order, wait_of_a_task_that_has_left_does_not_count_for_the_next),
	EACH(order, busy_pool_whose_tasks_wait_briefly_neither_grows_nor_sheds),
	EACH(order, pool_grows_for_a_starved_task_though_others_flow),
	EACH(order, timed_task_waits_from_when_it_is_due),
	EACH(overtaking, resubmitted_task_waits_from_the_end_of_its_run),
	EACH(order, each_task_expires_by_its_own_age),
	EACH(order, starved_task_expires_though_others_flow),
	EACH(order, growth_and_expiry_keep_their_own_periods),
	EACH(order, longest_periods_do_not_wrap_into_short_ones),
	{}
};

HARNESS_SUITE(on_time, cases);

MODULE_DESCRIPTION("Tests of when a tpool grows and sheds");
MODULE_LICENSE("GPL");
