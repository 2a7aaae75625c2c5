// SPDX-License-Identifier: GPL-2.0
// guest: --icount --cpus 1 --memory 256
// not-on: um um-debug
/* An idle pool wakes nothing, whatever it watches for, and one task wakes one worker. */

#include <linux/kallsyms.h>
#include <linux/tracepoint.h>

#include "exact_clock.h"

#define WORKERS		8
/* Longer than any period that these cases set. */
#define SETTLE_MS	2500

/* What the kernel's tracepoints show of tpool's timers, work items and threads. */
struct activity {
	struct kunit *test;
	atomic_t callbacks;
	atomic_t wakeups;
};

static void count_if_in_tpool(struct activity *activity, void *function)
{
	char symbol[KSYM_SYMBOL_LEN];

	if ((unsigned long)function < MODULES_VADDR)
		return;
	sprint_symbol_no_offset(symbol, (unsigned long)function);
	if (strstr(symbol, "[tpool]"))
		atomic_inc(&activity->callbacks);
}

static void on_hrtimer(void *activity, struct hrtimer *timer, ktime_t *now)
{
	count_if_in_tpool(activity, timer->function);
}

static void on_timer(void *activity, struct timer_list *timer, unsigned long base)
{
	count_if_in_tpool(activity, timer->function);
}

static void on_work(void *activity, struct work_struct *work)
{
	count_if_in_tpool(activity, work->func);
}

static void on_waking(void *data, struct task_struct *thread)
{
	struct activity *activity = data;

	if (str_has_prefix(thread->comm, "tp/") || str_has_prefix(thread->comm, "tpool"))
		atomic_inc(&activity->wakeups);
}

static const struct {
	const char *name;
	void *probe;
} points[] = {
	{ "hrtimer_expire_entry", on_hrtimer },
	{ "timer_expire_entry", on_timer },
	{ "workqueue_execute_start", on_work },
	{ "sched_waking", on_waking },
};

static void attach(struct tracepoint *point, void *data)
{
	struct activity *activity = data;

	for (int i = 0; i < ARRAY_SIZE(points); i++)
		if (!strcmp(point->name, points[i].name))
			KUNIT_EXPECT_EQ(activity->test,
					tracepoint_probe_register(point, points[i].probe, data), 0);
}

static void detach(struct tracepoint *point, void *activity)
{
	for (int i = 0; i < ARRAY_SIZE(points); i++)
		if (!strcmp(point->name, points[i].name))
			tracepoint_probe_unregister(point, points[i].probe, activity);
}

static void stop_watching(void *activity)
{
	for_each_kernel_tracepoint(detach, activity);
	tracepoint_synchronize_unregister();
}

static struct activity *watch_tpool(struct kunit *test)
{
	struct activity *activity = zalloc(test, sizeof(*activity));

	activity->test = test;
	for_each_kernel_tracepoint(attach, activity);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, stop_watching, activity), 0);
	return activity;
}

static void idle_pool_is_silent_with_growth_expiry_and_stall_reports_on(struct kunit *test)
{
	struct activity *activity = watch_tpool(test);
	struct tpool *pool = POOL(test, .core_size = 1, .max_size = 2, .queue_capacity = 4,
				  .keepalive_ms = 10, .grow_after_ms = 10, .expire_after_ms = 100,
				  .timer_slack_us = 1000);
	struct probe *busy, *old;

	set_stall_warn_s(test, "1");
	busy = occupy(test, pool, 2);
	old = submit_new(test, pool, 1, 0);
	AWAIT_DROP(test, old);
	submit_new(test, pool, 1, PROBE_NO_DROP);
	AWAIT_STAT(test, pool, stalls, 1);
	timed_on(test, pool, AN_HOUR, 0);
	finish(busy, 2);
	pass_ms(SETTLE_MS);

	/* All that had to be noticed, or the silence would mean nothing. */
	KUNIT_EXPECT_GT(test, atomic_xchg(&activity->callbacks, 0), 0);
	KUNIT_EXPECT_GT(test, atomic_xchg(&activity->wakeups, 0), 0);
	pass_ms(70 * MSEC_PER_SEC);
	KUNIT_EXPECT_EQ(test, atomic_read(&activity->callbacks), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&activity->wakeups), 0);
}

static struct tpool *idle_workers(struct kunit *test)
{
	struct tpool *pool = POOL(test, .core_size = WORKERS, .max_size = 2 * WORKERS,
				  .queue_capacity = 4, .grow_after_ms = 10, .expire_after_ms = 100);

	set_stall_warn_s(test, "1");
	KUNIT_ASSERT_EQ(test, tpool_prestart(pool), WORKERS);
	pass_ms(SETTLE_MS);
	return pool;
}

static void one_task_wakes_one_worker_and_leaves_no_timer_behind(struct kunit *test)
{
	struct tpool *pool = idle_workers(test);
	struct activity *activity = watch_tpool(test);

	for (int i = 1; i <= 3; i++) {
		finish(submit_new(test, pool, 1, 0), 1);
		pass_ms(SETTLE_MS);
		KUNIT_EXPECT_EQ(test, atomic_read(&activity->wakeups), i);
	}
	KUNIT_EXPECT_EQ(test, atomic_read(&activity->callbacks), 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_SLOW(idle_pool_is_silent_with_growth_expiry_and_stall_reports_on),
	KUNIT_CASE_SLOW(one_task_wakes_one_worker_and_leaves_no_timer_behind),
	{}
};

HARNESS_SUITE(idle, cases);

MODULE_DESCRIPTION("Tests that an idle tpool costs nothing");
MODULE_LICENSE("GPL");
