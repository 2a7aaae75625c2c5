// SPDX-License-Identifier: GPL-2.0
/* What a pool shows of its work: who fills its queue, and what runs where. */

#include "lanes.h"
#include "views.h"

static void common(struct tpool_task *task)
{
	probe_run(task);
}

static void rare(struct tpool_task *task)
{
	probe_run(task);
	/* Or the compiler may make one function of the two. */
	cond_resched();
}

static void submit_as(struct kunit *test, struct tpool *pool, struct tpool_group *group,
		      tpool_run_fn run, unsigned int count)
{
	struct probe *probes = probes_new(test, count, 0);

	for (int i = 0; i < count; i++) {
		tpool_task_init(&probes[i].task, run, i % 2 ? probe_drop : NULL);
		tpool_task_set_priority(&probes[i].task, i % 3);
		tpool_task_set_group(&probes[i].task, group);
		KUNIT_ASSERT_EQ(test, probe_submit(pool, &probes[i]), 0);
	}
}

static void queue_is_counted_by_function_and_module(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 512,
				       .queue_order = variant_of(test));
	const char *view;

	submit_as(test, busy->pool, NULL, rare, 3);
	submit_as(test, busy->pool, NULL, common, 200);
	future_on(test, busy->pool, 0);
	timed_on(test, busy->pool, 0, 0);
	timed_on(test, busy->pool, AN_HOUR, 0);
	AWAIT_STAT(test, busy->pool, queued, 205);

	view = view_of(test, "queue");
	expect_row(test, view, "200 common" HERE);
	expect_row(test, view, "3 rare" HERE);
	expect_row(test, view, "1 future_probe_call" HERE);
	expect_row(test, view, "1 timed_probe_run" HERE);
	KUNIT_EXPECT_TRUE(test, strstr(view, "common") < strstr(view, "rare"));

	finish(busy, 1);
	KUNIT_EXPECT_NULL(test, strstr(view_of(test, "queue"), HERE));
}

static void tasks_that_wait_for_their_turn_or_their_own_run_are_counted(struct kunit *test)
{
	struct lane *lane = LANE(test, laid_out_pool(test, 2), .max_running = 1);
	struct probe *again = occupy(test, lane->pool, 1);
	const char *view;

	lane_occupy(lane, 1);
	submit_as(test, lane->pool, &lane->group, common, 50);
	KUNIT_ASSERT_EQ(test, probe_submit(lane->pool, again), 0);
	EXPECT_STAT(test, lane->pool, queued, 51);

	view = view_of(test, "queue");
	expect_row(test, view, "50 common" HERE);
	expect_row(test, view, "1 probe_run" HERE);
}

static void expect_inline_row(struct kunit *test, pid_t pid, const char *function)
{
	const char *view = view_of(test, "workers");
	char start[32], *row;

	snprintf(start, sizeof(start), "\n%d inline ", pid);
	row = strstr(view, start);
	KUNIT_EXPECT_EQ_MSG(test, !!row, !!function, "in %s", view);
	if (row && function)
		KUNIT_EXPECT_NOT_NULL(test, strnstr(row, function, strcspn(row + 1, "\n") + 1));
}

static void inline_runs_are_listed_with_the_workers_while_they_last(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .policy = TPOOL_POLICY_CALLER_RUNS);
	struct future_probe *f = future_new(test, PROBE_HELD);
	struct probe *plain = probe_new(test, PROBE_HELD);
	struct call *first, *second;

	tpool_task_init(&plain->task, rare, NULL);
	first = call_start(test, do_submit, busy->pool, &plain->task);
	second = call_start(test, do_submit, busy->pool, &f->future.task);
	AWAIT_START(test, plain);
	AWAIT_START(test, &f->probe);
	KUNIT_EXPECT_NOT_NULL(test, strstr(view_of(test, "workers"), " probe_run" HERE));
	expect_inline_row(test, first->thread->pid, " rare" HERE);
	expect_inline_row(test, second->thread->pid, " future_probe_call" HERE);

	probe_release(plain);
	KUNIT_ASSERT_EQ(test, call_join(first), 0);
	expect_inline_row(test, first->thread->pid, NULL);
	expect_inline_row(test, second->thread->pid, " future_probe_call" HERE);
}

static struct kunit_case cases[] = {
	EACH(order, queue_is_counted_by_function_and_module),
	EACH(layout, tasks_that_wait_for_their_turn_or_their_own_run_are_counted),
	KUNIT_CASE(inline_runs_are_listed_with_the_workers_while_they_last),
	{}
};

HARNESS_SUITE(insight, cases);

MODULE_DESCRIPTION("Tests of what a tpool shows of its queue and its runs");
MODULE_LICENSE("GPL");
