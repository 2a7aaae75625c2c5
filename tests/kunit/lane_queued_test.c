// SPDX-License-Identifier: GPL-2.0
/* A group's max_queued. */
#include "lanes.h"
#include "rivals.h"

/* A lane with a bound of @bound, on a roomy pool whose only worker *@busy holds. */
static struct lane *bounded_lane(struct kunit *test, enum tpool_policy policy, unsigned int bound,
				 struct probe **busy)
{
	*busy = BUSY_POOL(test, .queue_capacity = 16, .policy = policy, .ops = &exfull_ops);
	return LANE(test, (*busy)->pool, .max_queued = bound);
}

static void policy_applies_to_the_group_alone(struct kunit *test)
{
	static const struct outcome {
		int result;
		const char *newest, *oldest;
	} outcomes[] = {
		[TPOOL_POLICY_ABORT] = { -EAGAIN, "untouched", "untouched" },
		[TPOOL_POLICY_DISCARD] = { 0, "rejected", "untouched" },
		[TPOOL_POLICY_DISCARD_OLDEST] = { 0, "untouched", "evicted" },
		[TPOOL_POLICY_CALLER_RUNS] = { 0, "ran", "untouched" },
		[TPOOL_POLICY_BLOCK] = { -ERESTARTSYS, "untouched", "untouched" },
		[TPOOL_POLICY_CUSTOM] = { -EXFULL, "untouched", "untouched" },
	};
	const struct outcome *outcome = &outcomes[variant_of(test)];
	struct probe *busy;
	struct lane *lane = bounded_lane(test, variant_of(test), 2, &busy);
	struct probe *stranger = submit_new(test, lane->pool, 1, 0);
	struct probe *queued = lane_submit(lane, 2, 0), *newest = lane_probe(lane, 0);
	struct call *submit = call_start(test, do_submit, lane->pool, &newest->task);

	if (variant_of(test) == TPOOL_POLICY_BLOCK) {
		AWAIT_STAT(test, lane->pool, blocked, 1);
		call_signal(submit, SIGKILL);
	}
	KUNIT_EXPECT_EQ(test, call_join(submit), outcome->result);
	EXPECT_FATE(test, newest, outcome->newest);
	EXPECT_FATE(test, &queued[0], outcome->oldest);
	EXPECT_FATE(test, stranger, "untouched");

	submit_new(test, lane->pool, 3, 0);
	lane_submit(LANE(test, lane->pool, .max_queued = 2), 2, 0);
	EXPECT_STAT(test, lane->pool, queued, 8);
}

static void only_queued_tasks_count(struct kunit *test)
{
	struct lane *lane = LANE(test, fixed_pool(test, 3), .max_queued = 1);

	lane_schedule(lane, AN_HOUR);
	spawn_hang(test, lane->pool);
	lane_submit(lane, 3, PROBE_HELD);
	KUNIT_EXPECT_EQ(test, lane_try(lane, 0), 0);
	KUNIT_EXPECT_EQ(test, lane_try(lane, 0), -EAGAIN);
	EXPECT_STAT(test, lane->pool, rejected, 1);
}

static void tasks_that_wait_for_their_turn_count_though_workers_are_free(struct kunit *test)
{
	struct lane *lane = LANE(test, fixed_pool(test, 4), .max_running = 1, .max_queued = 2);
	struct probe *probes = lane_submit(lane, 3, PROBE_HELD);

	KUNIT_EXPECT_EQ(test, lane_try(lane, 0), -EAGAIN);
	probe_release(&probes[0]);
	AWAIT_START(test, &probes[1]);
	KUNIT_EXPECT_EQ(test, lane_try(lane, 0), 0);
	KUNIT_EXPECT_EQ(test, lane_try(lane, 0), -EAGAIN);
}

static void capacity_still_applies(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 2);
	struct lane *lane = LANE(test, busy->pool, .max_queued = 5);

	lane_submit(lane, 2, 0);
	KUNIT_EXPECT_EQ(test, lane_try(lane, 0), -EAGAIN);
}

static void what_capacity_exempts_is_exempt_but_counts(struct kunit *test)
{
	struct lane *lane = LANE(test, fixed_pool(test, 1), .max_queued = 1);
	struct probe *running = lane_occupy(lane, 1), *queued = lane_submit(lane, 1, 0);
	struct probe *forced = lane_probe(lane, 0);
	struct timed_probe *due = lane_schedule(lane, SOON);
	struct tpool_task *tasks[] = {
		&queued->task, &forced->task, &running->task, &due->timed.task,
	};

	KUNIT_EXPECT_EQ(test, probe_submit(lane->pool, running), 0);
	KUNIT_EXPECT_EQ(test, tpool_submit_flags(lane->pool, &forced->task, TPOOL_SUBMIT_FORCE), 0);
	AWAIT_STAT(test, lane->pool, queued, 4);
	for (int i = 0; i < ARRAY_SIZE(tasks); i++) {
		KUNIT_EXPECT_EQ(test, lane_try(lane, TPOOL_SUBMIT_FRONT), -EAGAIN);
		KUNIT_EXPECT_TRUE(test, tpool_cancel(lane->pool, tasks[i]));
	}
	KUNIT_EXPECT_EQ(test, lane_try(lane, 0), 0);
}

static void discard_oldest_takes_the_oldest_that_the_group_can_spare(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 5, .queue_order = variant_of(test),
				       .policy = TPOOL_POLICY_DISCARD_OLDEST);
	struct lane *lane = LANE(test, busy->pool, .max_queued = 4);
	struct probe *stranger = submit_new(test, lane->pool, 1, 0), *probes;

	KUNIT_ASSERT_EQ(test, lane_try(lane, TPOOL_SUBMIT_FORCE), 0);
	lane_schedule(lane, 0);
	probes = lane_submit(lane, 3, 0);
	KUNIT_EXPECT_EQ(test, call_in_hardirq(test, do_submit_atomic, lane->pool,
					      &lane_probe(lane, 0)->task), 0);
	finish(busy, 1);
	AWAIT_DROP(test, &probes[1]);
	EXPECT_FATE(test, &probes[0], "evicted");
	EXPECT_FATE(test, &probes[1], "evicted");
	EXPECT_FATE(test, stranger, "ran");
	EXPECT_STAT(test, lane->pool, dropped, 2);
}

static void discard_oldest_in_a_serial_lane_keeps_the_order(struct kunit *test)
{
	struct tpool *pool = POOL(test, .core_size = 2, .max_size = 2, .queue_capacity = 16,
				  .policy = TPOOL_POLICY_DISCARD_OLDEST);
	struct lane *lane = LANE(test, pool, .max_running = 1, .max_queued = 2);
	struct probe *running = lane_occupy(lane, 1), *probes = lane_submit(lane, 5, 0);

	finish(running, 1);
	EXPECT_STAT(test, pool, dropped, 3);
	expect_ran_in_order(&probes[3], 2);
}

static void discard_oldest_never_turns_to_other_groups(struct kunit *test)
{
	struct probe *busy;
	struct lane *lane = bounded_lane(test, TPOOL_POLICY_DISCARD_OLDEST, 1, &busy);
	struct probe *stranger = submit_new(test, lane->pool, 1, 0);
	struct timed_probe *due = lane_schedule(lane, 0);

	EXPECT_FATE(test, lane_submit(lane, 1, 0), "rejected");
	KUNIT_ASSERT_TRUE(test, tpool_cancel(lane->pool, &due->timed.task));
	lane_submit(lane, 1, PROBE_NO_DROP);
	KUNIT_EXPECT_EQ(test, lane_try(lane, 0), -EAGAIN);
	EXPECT_FATE(test, stranger, "untouched");
}

static struct call *lane_blocked(struct lane *lane)
{
	return call_blocked(lane->test, do_submit_timeout, lane->pool, &lane_probe(lane, 0)->task);
}

static void submitter_blocked_by_its_group_holds_up_no_other(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 3, .queue_order = variant_of(test),
				       .policy = TPOOL_POLICY_BLOCK);
	struct lane *lane = LANE(test, busy->pool, .max_queued = 1);
	struct probe *member = lane_submit(lane, 1, 0), *strangers = probes_new(test, 3, 0);
	struct call *bound = lane_blocked(lane), *behind;

	KUNIT_EXPECT_EQ(test, call_aside(test, do_submit, lane->pool, &strangers[0].task), 0);
	KUNIT_EXPECT_EQ(test, tpool_submit_atomic(lane->pool, &strangers[1].task), 0);
	behind = call_blocked(test, do_submit, lane->pool, &strangers[2].task);
	EXPECT_STAT(test, lane->pool, blocked, 2);

	KUNIT_EXPECT_TRUE(test, tpool_cancel(lane->pool, &strangers[0].task));
	KUNIT_EXPECT_EQ(test, call_join(behind), 0);
	KUNIT_EXPECT_TRUE(test, call_sleeps(bound));
	KUNIT_EXPECT_TRUE(test, tpool_cancel(lane->pool, &member->task));
	KUNIT_EXPECT_EQ(test, call_join(bound), 0);
}

static void submitter_whose_group_fills_while_it_waits_holds_up_no_other(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 3);
	struct lane *lane = LANE(test, busy->pool, .max_queued = 1);
	struct probe *strangers = submit_new(test, lane->pool, 3, 0);
	struct call *first = lane_blocked(lane), *second = lane_blocked(lane);
	struct call *last = call_blocked(test, do_submit_timeout, lane->pool,
					 &probe_new(test, 0)->task);

	for (int i = 0; i < 3; i++)
		KUNIT_EXPECT_TRUE(test, tpool_cancel(lane->pool, &strangers[i].task));
	KUNIT_EXPECT_EQ(test, call_join(first), 0);
	KUNIT_EXPECT_EQ(test, call_join(last), 0);
	KUNIT_EXPECT_TRUE(test, call_sleeps(second));
	probe_release(busy);
	KUNIT_EXPECT_EQ(test, call_join(second), 0);
}

static void blocked_submitters_enter_one_by_one_as_tasks_start(struct kunit *test)
{
	struct lane *lane = LANE(test, fixed_pool(test, 2), .max_running = 1, .max_queued = 1);
	struct probe *probes = probes_new(test, 5, PROBE_HELD);
	struct call *calls[5];

	for (int i = 0; i < 5; i++) {
		lane_adopt(lane, &probes[i]);
		calls[i] = call_start(test, do_submit_timeout, lane->pool, &probes[i].task);
		KUNIT_ASSERT_EQ(test, call_sleeps(calls[i]), i >= 2);
	}
	for (int i = 2; i < 5; i++) {
		probe_release(&probes[i - 2]);
		KUNIT_EXPECT_EQ(test, call_join(calls[i]), 0);
		EXPECT_STAT(test, lane->pool, blocked, 4 - i);
	}
	finish(probes, 5);
	expect_ran_in_order(probes, 5);
}

static void submitter_that_gives_up_leaves_no_trace(struct kunit *test)
{
	struct probe *busy;
	struct lane *lane = bounded_lane(test, TPOOL_POLICY_ABORT, 1, &busy);
	struct probe *queued = lane_submit(lane, 1, 0);
	struct call *first = lane_blocked(lane), *second = lane_blocked(lane);

	KUNIT_EXPECT_EQ(test, tpool_submit_timeout(lane->pool, &lane_probe(lane, 0)->task, 1),
			-ETIMEDOUT);
	call_signal(first, SIGUSR1);
	KUNIT_EXPECT_EQ(test, call_join(first), -ERESTARTSYS);
	KUNIT_EXPECT_TRUE(test, call_in_hardirq(test, do_cancel, lane->pool, &queued->task));
	KUNIT_EXPECT_EQ(test, call_join(second), 0);
	finish(busy, 1);
	KUNIT_EXPECT_EQ(test, tpool_group_wait(&lane->group, 0), 0);
}

static void moving_back_makes_room(struct kunit *test)
{
	struct probe *busy;
	struct lane *lane = bounded_lane(test, TPOOL_POLICY_ABORT, 1, &busy);
	struct timed_probe *due = lane_schedule(lane, 0);
	struct call *submit = lane_blocked(lane);

	KUNIT_EXPECT_EQ(test, tpool_reschedule(lane->pool, &due->timed, AN_HOUR), 1);
	KUNIT_EXPECT_EQ(test, call_join(submit), 0);
}

static void bound_changes_live_and_drops_nothing(struct kunit *test)
{
	struct probe *busy;
	struct lane *lane = bounded_lane(test, TPOOL_POLICY_ABORT, 0, &busy);
	struct call *first, *second;

	lane_submit(lane, 3, 0);
	KUNIT_EXPECT_EQ(test, configure(lane, .max_queued = 2), 0);
	first = lane_blocked(lane);
	second = lane_blocked(lane);
	KUNIT_EXPECT_EQ(test, configure(lane, .max_queued = 4), 0);
	KUNIT_EXPECT_EQ(test, call_join(first), 0);
	KUNIT_EXPECT_TRUE(test, call_sleeps(second));
	KUNIT_EXPECT_EQ(test, configure(lane, .max_queued = 0), 0);
	KUNIT_EXPECT_EQ(test, call_join(second), 0);
	EXPECT_STAT(test, lane->pool, queued, 5);
}

static void either_shutdown_wakes_the_submitter(struct kunit *test)
{
	struct probe *busy;
	struct lane *one = bounded_lane(test, TPOOL_POLICY_ABORT, 1, &busy);
	struct lane *other = LANE(test, one->pool, .max_queued = 1);
	struct call *in_one, *in_other;

	lane_submit(one, 1, 0);
	lane_submit(other, 1, 0);
	in_one = lane_blocked(one);
	in_other = lane_blocked(other);
	tpool_group_shutdown(&one->group);
	KUNIT_EXPECT_EQ(test, call_join(in_one), -ESHUTDOWN);
	KUNIT_EXPECT_TRUE(test, call_sleeps(in_other));
	tpool_shutdown(one->pool);
	KUNIT_EXPECT_EQ(test, call_join(in_other), -ESHUTDOWN);
}

static void task_cannot_block_on_its_own_group(struct kunit *test)
{
	struct tpool *pool = POOL(test, .core_size = 2, .max_size = 2, .queue_capacity = 8,
				  .policy = TPOOL_POLICY_BLOCK);
	struct lane *lane = LANE(test, pool, .max_running = 1, .max_queued = 1);
	struct probe *running = lane_occupy(lane, 1);

	lane_submit(lane, 1, 0);
	running->on_run = probe_submit_other;
	running->other = lane_probe(lane, 0);
	finish(running, 1);
	KUNIT_EXPECT_EQ(test, running->result, -EDEADLK);
}

#define SUBMITS	300
#define BOUND	2

static void free_self(struct tpool_task *task)
{
	kfree(task);
}

static void submit_and_check_the_bound(struct rival *rival)
{
	struct lane *lane = rival->shared;

	for (int i = 0; rival_plays_on(rival, i, SUBMITS); i++) {
		struct tpool_task *task = kmalloc(sizeof(*task), GFP_KERNEL | __GFP_NOFAIL);

		tpool_task_init(task, free_self, NULL);
		tpool_task_set_group(task, &lane->group);
		KUNIT_EXPECT_EQ(rival->test, tpool_submit_timeout(lane->pool, task, PATIENCE), 0);
		/* Shards are read in turn, so only one shard's count is of one moment. */
		if (variant_of(rival->test) == ONE_SHARD)
			KUNIT_EXPECT_LE(rival->test, stats_of(rival->test, lane->pool).queued,
					BOUND);
	}
}

static void rival_submitters_all_get_through(struct kunit *test)
{
	struct lane *lane = LANE(test, laid_out_pool(test, 2), .max_running = 1,
				 .max_queued = BOUND);
	int sent = rivals_play(test, submit_and_check_the_bound, lane->pool, lane);

	KUNIT_EXPECT_EQ(test, tpool_group_wait(&lane->group, PATIENCE), 0);
	EXPECT_STAT(test, lane->pool, completed, sent);
}

static struct kunit_case cases[] = {
	EACH(policy, policy_applies_to_the_group_alone),
	KUNIT_CASE(only_queued_tasks_count),
	KUNIT_CASE(tasks_that_wait_for_their_turn_count_though_workers_are_free),
	KUNIT_CASE(capacity_still_applies),
	KUNIT_CASE(what_capacity_exempts_is_exempt_but_counts),
	EACH(order, discard_oldest_takes_the_oldest_that_the_group_can_spare),
	KUNIT_CASE(discard_oldest_in_a_serial_lane_keeps_the_order),
	KUNIT_CASE(discard_oldest_never_turns_to_other_groups),
	EACH(order, submitter_blocked_by_its_group_holds_up_no_other),
	KUNIT_CASE(submitter_whose_group_fills_while_it_waits_holds_up_no_other),
	KUNIT_CASE(blocked_submitters_enter_one_by_one_as_tasks_start),
	KUNIT_CASE(submitter_that_gives_up_leaves_no_trace),
	KUNIT_CASE(moving_back_makes_room),
	KUNIT_CASE(bound_changes_live_and_drops_nothing),
	KUNIT_CASE(either_shutdown_wakes_the_submitter),
	KUNIT_CASE(task_cannot_block_on_its_own_group),
	EACH(layout, rival_submitters_all_get_through),
	{}
};

HARNESS_SUITE(lane_queued, cases);

MODULE_DESCRIPTION("Tests of a tpool group's bound on queued tasks");
MODULE_LICENSE("GPL");
