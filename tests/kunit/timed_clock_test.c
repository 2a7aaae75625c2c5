// SPDX-License-Identifier: GPL-2.0
// guest: --icount --cpus 1 --memory 256
// not-on: um-debug
/*
 * What timed tasks do with the clock and its interrupts. This guest's clock
 * counts instructions and skips idle time, so upper bounds on time hold however
 * busy the host is, and a long wait costs nothing.
 */
#include <linux/tracepoint.h>
#include <linux/vmalloc.h>

#include "family.h"

#define PERIOD		ms_to_ktime(100)
/* Far more than starting a run takes, and far less than the period. */
#define LATENESS_MS	20

static void expect_starts(struct kunit *test, struct timed_probe *t, ktime_t origin,
			  const int *starts_ms, int count)
{
	AWAIT_EVENT(test, runs_of(&t->probe) >= count);
	for (int i = 0; i < count; i++) {
		s64 start_ms = ktime_ms_delta(t->started[i], origin);

		KUNIT_EXPECT_GE_MSG(test, start_ms, starts_ms[i], "run %d", i);
		KUNIT_EXPECT_LT_MSG(test, start_ms, starts_ms[i] + LATENESS_MS, "run %d", i);
	}
}

static void sleep_ms(unsigned int ms)
{
	usleep_range(ms * USEC_PER_MSEC, ms * USEC_PER_MSEC);
}

static void take_40_ms(struct probe *probe)
{
	sleep_ms(40);
}

static void stall_in_first_run(struct probe *probe)
{
	if (!runs_of(probe))
		sleep_ms(1050);
}

/* Every series here is first due after 50 ms. */
static void check_series(struct kunit *test, typeof(tpool_schedule_at_rate) *start,
			 void (*on_run)(struct probe *probe), const int *starts_ms)
{
	struct tpool *pool = fixed_pool(test, 2);
	struct timed_probe *t = timed_new(test, 0);
	ktime_t origin = ktime_get();

	t->probe.on_run = on_run;
	KUNIT_ASSERT_EQ(test, start(pool, &t->timed, ms_to_ktime(50), PERIOD), 0);
	expect_starts(test, t, origin, starts_ms, 4);
}

static void rate_is_measured_from_start_to_start(struct kunit *test)
{
	check_series(test, tpool_schedule_at_rate, take_40_ms, (int[]){ 50, 150, 250, 350 });
}

static void gap_is_measured_from_end_to_start(struct kunit *test)
{
	check_series(test, tpool_schedule_with_gap, take_40_ms, (int[]){ 50, 190, 330, 470 });
}

static void stalled_run_is_followed_by_one_catch_up_run(struct kunit *test)
{
	check_series(test, tpool_schedule_at_rate, stall_in_first_run,
		     (int[]){ 50, 1100, 1150, 1250 });
}

static void ticks_missed_in_the_queue_merge_into_one(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test);
	struct timed_probe *t = timed_new(test, 0);
	ktime_t origin = ktime_get();

	KUNIT_ASSERT_EQ(test, tpool_schedule_at_rate(busy->pool, &t->timed, 0, PERIOD), 0);
	sleep_ms(550);
	probe_release(busy);
	expect_starts(test, t, origin, (int[]){ 550, 600, 700 }, 3);
}

/* What the kernel's tracepoints say of timers that belong to a module, which can only be tpool. */
struct timer_watch {
	struct kunit *test;
	struct hrtimer *timer;		/* the last one started */
	int timers;			/* how often that changed */
	int expiries;
};

static void count_expiry(struct timer_watch *watch, void *function)
{
	if ((unsigned long)function >= MODULES_VADDR)
		watch->expiries++;
}

static void hrtimer_expires(void *watch, struct hrtimer *timer, ktime_t *now)
{
	count_expiry(watch, timer->function);
}

static void timer_expires(void *watch, struct timer_list *timer, unsigned long base)
{
	count_expiry(watch, timer->function);
}

static void hrtimer_starts(void *data, struct hrtimer *timer, enum hrtimer_mode mode)
{
	struct timer_watch *watch = data;

	if ((unsigned long)timer->function >= MODULES_VADDR && timer != watch->timer) {
		watch->timer = timer;
		watch->timers++;
	}
}

static void *probe_for(const struct tracepoint *point)
{
	if (!strcmp(point->name, "hrtimer_expire_entry"))
		return hrtimer_expires;
	if (!strcmp(point->name, "timer_expire_entry"))
		return timer_expires;
	return strcmp(point->name, "hrtimer_start") ? NULL : hrtimer_starts;
}

static void attach(struct tracepoint *point, void *data)
{
	struct timer_watch *watch = data;

	if (probe_for(point))
		KUNIT_EXPECT_EQ(watch->test,
				tracepoint_probe_register(point, probe_for(point), watch), 0);
}

static void detach(struct tracepoint *point, void *watch)
{
	if (probe_for(point))
		tracepoint_probe_unregister(point, probe_for(point), watch);
}

static void stop_watching(void *watch)
{
	for_each_kernel_tracepoint(detach, watch);
	tracepoint_synchronize_unregister();
}

static struct timer_watch *watch_timers(struct kunit *test)
{
	struct timer_watch *watch = zalloc(test, sizeof(*watch));

	watch->test = test;
	for_each_kernel_tracepoint(attach, watch);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, stop_watching, watch), 0);
	return watch;
}

#define CROWD		100000
#define CROWD_DELAY_MS	10000		/* well beyond the time to arm them */
#define SAMPLE_NS	(100 * NSEC_PER_USEC)

/* An interrupt of our own, which sees how many tasks are admitted between two of its kind. */
struct sampler {
	struct hrtimer timer;
	struct tpool *pool;
	unsigned int delayed;
	unsigned int largest_step;
	struct completion done;
};

static enum hrtimer_restart sample(struct hrtimer *timer)
{
	struct sampler *sampler = container_of(timer, struct sampler, timer);
	struct tpool_stats stats;

	tpool_get_stats(sampler->pool, &stats);
	sampler->largest_step = max(sampler->largest_step, sampler->delayed - stats.delayed);
	sampler->delayed = stats.delayed;
	if (!stats.delayed) {
		complete(&sampler->done);
		return HRTIMER_NORESTART;
	}
	hrtimer_forward_now(timer, SAMPLE_NS);
	return HRTIMER_RESTART;
}

static unsigned int largest_step_from(struct kunit *test, struct tpool *pool, ktime_t start)
{
	struct sampler *sampler = zalloc(test, sizeof(*sampler));

	KUNIT_ASSERT_LT(test, ktime_get(), start);
	*sampler = (struct sampler){ .pool = pool, .delayed = CROWD };
	init_completion(&sampler->done);
	hrtimer_init(&sampler->timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_HARD);
	sampler->timer.function = sample;
	hrtimer_start(&sampler->timer, start, HRTIMER_MODE_ABS_HARD);
	KUNIT_EXPECT_TRUE(test, wait_for_completion_timeout(&sampler->done, PATIENCE));
	hrtimer_cancel(&sampler->timer);
	return sampler->largest_step;
}

struct crowd_task {
	struct tpool_timed_task timed;
	ktime_t due;
	int runs;
	bool early;
};

static void crowd_run(struct tpool_task *task)
{
	struct crowd_task *member = container_of(task, struct crowd_task, timed.task);

	member->early = ktime_get() < member->due;
	member->runs++;
}

KUNIT_DEFINE_ACTION_WRAPPER(free_crowd, vfree, const void *);

static struct crowd_task *crowd_on(struct kunit *test, struct tpool *pool, ktime_t due)
{
	struct crowd_task *crowd = vcalloc(CROWD, sizeof(*crowd));
	int refused = 0;

	KUNIT_ASSERT_NOT_NULL(test, crowd);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, free_crowd, crowd), 0);
	for (int i = 0; i < CROWD; i++) {
		tpool_timed_task_init(&crowd[i].timed, crowd_run, NULL);
		crowd[i].due = due;
		refused += !!tpool_schedule(pool, &crowd[i].timed, due - ktime_get());
	}
	KUNIT_ASSERT_EQ(test, refused, 0);
	return crowd;
}

static void crowd_waits_on_one_silent_timer_and_falls_due_in_batches(struct kunit *test)
{
	struct timer_watch *watch = watch_timers(test);
	struct tpool *pool = POOL(test, .core_size = 1, .max_size = 1);
	ktime_t due = ktime_add_ms(ktime_get(), CROWD_DELAY_MS);
	struct crowd_task *crowd = crowd_on(test, pool, due);
	s64 quiet_ms = ktime_ms_delta(due, ktime_get()) - LATENESS_MS;
	unsigned int largest_step, correct = 0;

	KUNIT_ASSERT_GT(test, quiet_ms, CROWD_DELAY_MS / 2);
	sleep_ms(quiet_ms);
	EXPECT_STAT(test, pool, delayed, CROWD);
	EXPECT_STAT(test, pool, threads, 0);
	KUNIT_EXPECT_EQ(test, READ_ONCE(watch->timers), 1);
	KUNIT_EXPECT_EQ(test, READ_ONCE(watch->expiries), 0);

	/* The watch has to notice this one, or its silence meant nothing. */
	timed_on(test, pool, ms_to_ktime(1), 0);
	AWAIT(test, READ_ONCE(watch->expiries));

	largest_step = largest_step_from(test, pool, due - SAMPLE_NS);
	kunit_info(test, "at most %u admitted between two interrupts\n", largest_step);
	KUNIT_EXPECT_LE(test, largest_step, CROWD / 100);

	KUNIT_EXPECT_EQ(test, tpool_drain(pool), 0);
	for (int i = 0; i < CROWD; i++)
		correct += crowd[i].runs == 1 && !crowd[i].early;
	KUNIT_EXPECT_EQ(test, correct, CROWD);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(rate_is_measured_from_start_to_start),
	KUNIT_CASE(gap_is_measured_from_end_to_start),
	KUNIT_CASE_SLOW(stalled_run_is_followed_by_one_catch_up_run),
	KUNIT_CASE(ticks_missed_in_the_queue_merge_into_one),
	KUNIT_CASE_SLOW(crowd_waits_on_one_silent_timer_and_falls_due_in_batches),
	{}
};

HARNESS_SUITE(timed_clock, cases);

MODULE_DESCRIPTION("Tests of the exact timing of tpool's timed tasks");
MODULE_LICENSE("GPL");
