// SPDX-License-Identifier: GPL-2.0
/* Blocked submitters are not starved, and priority order holds when a pool grows or is full. */

#include "family.h"

#define A_FEW_RUNS 12

static long do_submit_batch(struct tpool *pool, void *task)
{
	struct tpool_task *tasks[] = { task };

	return min(tpool_submit_batch(pool, tasks, 1), 0);
}

static const struct blocking {
	const char *name;
	call_fn submit;
	enum tpool_order order;
} blockings[] = {
	{ "submit", do_submit },
	{ "submit, lifo", do_submit, TPOOL_ORDER_LIFO },
	{ "submit, priority", do_submit, TPOOL_ORDER_PRIORITY },
	{ "submit_timeout", do_submit_timeout },
	{ "submit_batch", do_submit_batch },
};

KUNIT_ARRAY_PARAM_DESC(blocking, blockings, name);

static struct probe *busy_blocking_pool(struct kunit *test)
{
	const struct blocking *blocking = test->param_value;

	return BUSY_POOL(test, .queue_capacity = 2, .policy = TPOOL_POLICY_BLOCK,
			 .queue_order = blocking->order);
}

/* ->other counts the runs that went by while a submitter was blocked. */
static void count_if_blocked(struct probe *probe)
{
	probe->other->result += stats_of(probe->test, probe->pool).blocked;
	schedule_timeout_idle(1);
}

static void count_and_resubmit(struct probe *probe)
{
	count_if_blocked(probe);
	probe_resubmit(probe);
}

static void expect_admission_past(struct probe *busy, struct probe **hogs, unsigned int count)
{
	struct kunit *test = busy->test;
	const struct blocking *blocking = test->param_value;
	struct probe *latecomer = probe_new(test, 0);
	struct call *call = call_blocked(test, blocking->submit, busy->pool, &latecomer->task);

	probe_release(busy);
	AWAIT(test, call_returned(call) || READ_ONCE(busy->result) > A_FEW_RUNS);
	KUNIT_ASSERT_LE(test, READ_ONCE(busy->result), A_FEW_RUNS);
	KUNIT_EXPECT_EQ(test, call_join(call), 0);

	/* Starving the oldest is what that order is for. */
	if (blocking->order == TPOOL_ORDER_LIFO)
		return;
	AWAIT_RUN(test, latecomer);
	for (int i = 0; i < count; i++) {
		int runs = runs_of(hogs[i]);

		AWAIT_EVENT(test, runs_of(hogs[i]) > runs + 1);
	}
}

static void submitter_gets_past_tasks_that_resubmit_themselves(struct kunit *test)
{
	struct probe *busy = busy_blocking_pool(test);
	struct probe *queued = submit_new(test, busy->pool, 2, 0);
	struct probe *hogs[] = { busy, &queued[0], &queued[1] };

	for (int i = 0; i < ARRAY_SIZE(hogs); i++) {
		hogs[i]->other = busy;
		hogs[i]->on_run = count_and_resubmit;
	}
	expect_admission_past(busy, hogs, ARRAY_SIZE(hogs));
}

static void schedule_again(struct probe *probe)
{
	count_if_blocked(probe);
	tpool_schedule(probe->pool, &container_of(probe, struct timed_probe, probe)->timed, 0);
}

static void expect_admission_past_timed(struct kunit *test, void (*on_run)(struct probe *probe),
					int (*schedule)(struct tpool *pool,
							struct tpool_timed_task *t,
							ktime_t delay, ktime_t period))
{
	struct probe *busy = busy_blocking_pool(test), *hogs[4];

	for (int i = 0; i < ARRAY_SIZE(hogs); i++) {
		struct timed_probe *t = timed_new(test, 0);

		hogs[i] = &t->probe;
		t->probe.pool = busy->pool;
		t->probe.other = busy;
		t->probe.on_run = on_run;
		KUNIT_ASSERT_EQ(test, schedule(busy->pool, &t->timed, 0, 1), 0);
	}
	AWAIT_STAT(test, busy->pool, queued, ARRAY_SIZE(hogs));
	expect_admission_past(busy, hogs, ARRAY_SIZE(hogs));
}

static void submitter_gets_past_periodic_tasks_that_overrun(struct kunit *test)
{
	expect_admission_past_timed(test, count_if_blocked, tpool_schedule_at_rate);
}

static void submitter_gets_past_periodic_tasks_with_hardly_a_gap(struct kunit *test)
{
	expect_admission_past_timed(test, count_if_blocked, tpool_schedule_with_gap);
}

static int schedule_once(struct tpool *pool, struct tpool_timed_task *t, ktime_t delay,
			 ktime_t unused)
{
	return tpool_schedule(pool, t, delay);
}

static void submitter_gets_past_timed_tasks_that_schedule_themselves(struct kunit *test)
{
	expect_admission_past_timed(test, schedule_again, schedule_once);
}

static struct probe *ranked(struct kunit *test, const int *priorities, unsigned int count)
{
	struct probe *probes = probes_new(test, count, 0);

	for (int i = 0; i < count; i++)
		tpool_task_set_priority(&probes[i].task, priorities[i]);
	return probes;
}

/* @expected has the probes' indices, in the order of their starts. */
static void expect_order(struct probe *probes, const char *expected)
{
	int count = strlen(expected);
	char seen[8] = "";

	for (int i = 0; i < count; i++)
		AWAIT_RUN(probes->test, &probes[i]);
	for (int i = 0; i < count; i++) {
		int earlier = 0;

		for (int j = 0; j < count; j++)
			earlier += probes[j].order < probes[i].order;
		seen[earlier] = '0' + i;
	}
	KUNIT_EXPECT_STREQ(probes->test, (const char *)seen, expected);
}

static void expect_growth_order(struct kunit *test, call_fn submit, const int *priorities,
				const char *expected)
{
	struct tpool *pool = POOL(test, .core_size = 1, .max_size = 2, .queue_capacity = 2,
				  .keepalive_ms = HOUR_MS, .queue_order = TPOOL_ORDER_PRIORITY);
	struct probe *probes = ranked(test, priorities, 3);

	occupy(test, pool, 1);
	for (int i = 0; i < 3; i++)
		KUNIT_ASSERT_EQ(test, submit(pool, &probes[i].task), 0);
	expect_order(probes, expected);
}

static void new_worker_takes_the_highest_priority(struct kunit *test)
{
	expect_growth_order(test, do_submit, (int []){ 5, 9, 1 }, "102");
	expect_growth_order(test, do_submit_atomic, (int []){ 5, 9, 7 }, "120");
	expect_growth_order(test, do_submit_batch, (int []){ 5, 9, 1 }, "102");
	expect_growth_order(test, do_submit, (int []){ 5, 1, 9 }, "201");
}

static void new_worker_takes_the_oldest_of_equals(struct kunit *test)
{
	expect_growth_order(test, do_submit, (int []){ 5, 5, 5 }, "012");
}

static void worker_for_a_due_task_takes_the_highest_priority(struct kunit *test)
{
	struct tpool *pool = POOL(test, .core_size = 1, .max_size = 2, .queue_capacity = 2,
				  .keepalive_ms = HOUR_MS, .queue_order = TPOOL_ORDER_PRIORITY);
	struct probe *probes = ranked(test, (int []){ 5, 9 }, 2);
	struct timed_probe *lowest;

	occupy(test, pool, 1);
	for (int i = 0; i < 2; i++)
		KUNIT_ASSERT_EQ(test, probe_submit(pool, &probes[i]), 0);
	lowest = timed_on(test, pool, ms_to_ktime(1), 0);
	expect_order(probes, "10");
	AWAIT_RUN(test, &lowest->probe);
	KUNIT_EXPECT_GT(test, lowest->probe.order, probes[0].order);
}

static void worker_for_a_blocked_submitter_takes_the_highest_priority(struct kunit *test)
{
	struct tpool *pool = BUSY_POOL(test, .queue_capacity = 2, .keepalive_ms = HOUR_MS,
				       .queue_order = TPOOL_ORDER_PRIORITY)->pool;
	struct probe *probes = ranked(test, (int []){ 5, 9, 1 }, 3);

	for (int i = 0; i < 2; i++)
		KUNIT_ASSERT_EQ(test, probe_submit(pool, &probes[i]), 0);
	call_blocked(test, do_submit_timeout, pool, &probes[2].task);
	KUNIT_ASSERT_EQ(test, tune(pool, max_size, 2), 0);
	expect_order(probes, "102");
}

static struct probe *block_four(struct probe *busy, call_fn submit)
{
	struct probe *probes = ranked(busy->test, (int []){ 1, 9, 5, 9 }, 4);

	for (int i = 0; i < 4; i++)
		call_blocked(busy->test, submit, busy->pool, &probes[i].task);
	return probes;
}

static void blocked_submitters_are_admitted_by_priority(struct kunit *test)
{
	static const call_fn submits[] = { do_submit, do_submit_timeout, do_submit_batch };

	for (int i = 0; i < 2 * ARRAY_SIZE(submits); i++) {
		struct probe *busy, *probes;

		busy = BUSY_POOL(test, .queue_capacity = i % 2, .policy = TPOOL_POLICY_BLOCK,
				 .queue_order = TPOOL_ORDER_PRIORITY);
		if (i % 2)
			submit_new(test, busy->pool, 1, 0);
		probes = block_four(busy, submits[i / 2]);
		probe_release(busy);
		expect_order(probes, "1320");
	}
}

static void blocked_submitters_ignore_priority_in_other_orders(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .policy = TPOOL_POLICY_BLOCK);
	struct probe *probes = block_four(busy, do_submit);

	probe_release(busy);
	expect_order(probes, "0123");
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(submitter_gets_past_tasks_that_resubmit_themselves, blocking_gen_params),
	KUNIT_CASE_PARAM(submitter_gets_past_periodic_tasks_that_overrun, blocking_gen_params),
	KUNIT_CASE_PARAM(submitter_gets_past_periodic_tasks_with_hardly_a_gap, blocking_gen_params),
	KUNIT_CASE_PARAM(submitter_gets_past_timed_tasks_that_schedule_themselves,
			 blocking_gen_params),
	KUNIT_CASE(new_worker_takes_the_highest_priority),
	KUNIT_CASE(new_worker_takes_the_oldest_of_equals),
	KUNIT_CASE(worker_for_a_due_task_takes_the_highest_priority),
	KUNIT_CASE(worker_for_a_blocked_submitter_takes_the_highest_priority),
	KUNIT_CASE(blocked_submitters_are_admitted_by_priority),
	KUNIT_CASE(blocked_submitters_ignore_priority_in_other_orders),
	{}
};

HARNESS_SUITE(fairness, cases);

MODULE_DESCRIPTION("Tests of tpool's fairness to blocked submitters and to priorities");
MODULE_LICENSE("GPL");
