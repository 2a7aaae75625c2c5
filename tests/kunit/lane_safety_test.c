// SPDX-License-Identifier: GPL-2.0
/* Progress, fairness and bounds, where a group's limits or its done callback are in the way. */

#include <linux/sched/mm.h>

#include "lanes.h"
#include "slow_callbacks.h"

#define A_FEW_RUNS	12
#define DROP_BOUND	1024
#define FLOOD		(3 * DROP_BOUND)

static void count_and_resubmit(struct probe *probe)
{
	probe->other->result += stats_of(probe->test, probe->pool).blocked;
	schedule_timeout_idle(1);
	tpool_submit(probe->pool, &probe->task);
}

/* Three tasks of @hogs keep resubmitting themselves, and a newcomer of @lane must get in. */
static void expect_admission(struct kunit *test, struct lane *hogs, struct lane *lane)
{
	struct probe *busy = lane_occupy(hogs, 1), *queued = lane_submit(hogs, 2, 0);
	struct probe *all[] = { busy, &queued[0], &queued[1] }, *latecomer = lane_probe(lane, 0);
	struct call *call = call_blocked(test, do_submit_timeout, lane->pool, &latecomer->task);

	for (int i = 0; i < ARRAY_SIZE(all); i++) {
		all[i]->other = busy;
		all[i]->on_run = count_and_resubmit;
	}
	probe_release(busy);
	AWAIT(test, call_returned(call) || READ_ONCE(busy->result) > A_FEW_RUNS);
	KUNIT_ASSERT_LE(test, READ_ONCE(busy->result), A_FEW_RUNS);
	KUNIT_EXPECT_EQ(test, call_join(call), 0);
	AWAIT_RUN(test, latecomer);
	for (int i = 0; i < ARRAY_SIZE(all); i++) {
		int runs = runs_of(all[i]);

		AWAIT_RUNS(test, all[i], runs + 2);
	}
}

static void submitter_gets_past_resubmitters_at_the_bound_of_its_group(struct kunit *test)
{
	struct lane *lane = LANE(test, laid_out_pool(test, 1), .max_running = 1, .max_queued = 2);

	expect_admission(test, lane, lane);
}

static void submitter_gets_past_a_serial_lane_that_keeps_the_pool_full(struct kunit *test)
{
	struct tpool *pool = POOL(test, .core_size = 1, .max_size = 1, .queue_capacity = 2);

	expect_admission(test, LANE(test, pool, .max_running = 1), LANE(test, pool));
}

static void submitters_at_the_bound_of_a_group_are_admitted_by_priority(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 8,
				       .queue_order = TPOOL_ORDER_PRIORITY);
	struct lane *lane = LANE(test, busy->pool, .max_queued = 1);
	static const int priorities[] = { 1, 9, 5, 9 }, places[] = { 4, 1, 3, 2 };
	struct probe *first = lane_submit(lane, 1, 0), *probes = probes_new(test, 4, 0);

	for (int i = 0; i < 4; i++) {
		lane_adopt(lane, &probes[i]);
		tpool_task_set_priority(&probes[i].task, priorities[i]);
		call_blocked(test, do_submit_timeout, lane->pool, &probes[i].task);
	}
	finish(busy, 1);
	for (int i = 0; i < 4; i++)
		KUNIT_EXPECT_EQ(test, probes[i].order - first->order, places[i]);
}

VARIANTS(shedding, { "discard", TPOOL_POLICY_DISCARD },
	 { "discard_oldest", TPOOL_POLICY_DISCARD_OLDEST });

static void drops_at_the_bound_of_a_group_are_bounded_too(struct kunit *test)
{
	struct tpool *pool = BUSY_POOL(test, .queue_capacity = TPOOL_QUEUE_UNBOUNDED,
				       .policy = variant_of(test))->pool;
	struct lane *lane = LANE(test, pool, .max_queued = 1);
	struct probe *probes = probes_new(test, FLOOD, 0);
	struct gate *gate = gate_new(test);
	int taken, err = 0;

	for (taken = 0; taken < FLOOD && !err; taken++) {
		lane_adopt(lane, &probes[taken]);
		probes[taken].data = gate;
		probes[taken].on_drop = slow_drop;
		err = tpool_submit_atomic(pool, &probes[taken].task);
	}
	KUNIT_EXPECT_EQ(test, err, -EAGAIN);
	KUNIT_EXPECT_LE(test, taken, DROP_BOUND * 5 / 4);
}

/* Expiry makes room, so it would let a producer outrun the delivery of its drops. */
static void expired_tasks_that_await_their_drop_are_bounded_too(struct kunit *test)
{
	struct tpool *pool = BUSY_POOL(test, .queue_capacity = DROP_BOUND / 4)->pool;
	struct probe *probes = probes_new(test, FLOOD, 0);
	struct gate *gate = gate_new(test);
	int taken = 0;

	KUNIT_ASSERT_EQ(test, tune(pool, expire_after_ms, 1), 0);
	for (int i = 0; i < FLOOD; i++) {
		probes[i].data = gate;
		probes[i].on_drop = slow_drop;
	}
	for (int before = -1; taken > before && taken < FLOOD; give_it_a_chance())
		for (before = taken; taken < FLOOD; taken++)
			if (tpool_submit_atomic(pool, &probes[taken].task))
				break;
	KUNIT_EXPECT_LE(test, taken, 2 * DROP_BOUND);
	gate_open(gate);
	for (int i = 0; i < taken; i++)
		AWAIT_DROP(test, &probes[i]);
}

static void leave_residue(struct probe *probe)
{
	memalloc_noreclaim_save();
	set_user_nice(current, 15);
}

static void note_residue(struct probe *probe)
{
	probe->result = current->flags & PF_MEMALLOC || task_nice(current);
}

static void done_neither_inherits_residue_nor_leaves_any(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 4);
	struct lane *lane = LANE(test, busy->pool, .done = job_done);
	struct job *first = job_on(lane, 0), *second = job_on(lane, 0);
	struct probe *witness = submit_new(test, busy->pool, 1, 0);

	first->run.on_run = leave_residue;
	first->done.on_run = note_residue;
	second->done.on_run = leave_residue;
	witness->on_run = note_residue;
	finish(busy, 1);
	KUNIT_EXPECT_FALSE(test, first->done.result);
	KUNIT_EXPECT_FALSE(test, witness->result);
}

static void wait_for_future_in_data(struct probe *probe)
{
	probe->result = do_future_wait(NULL, probe->data);
}

static struct future_probe *lane_future(struct lane *lane)
{
	struct future_probe *f = future_new(lane->test, 0);

	tpool_task_set_group(&f->future.task, &lane->group);
	KUNIT_ASSERT_EQ(lane->test, tpool_submit(lane->pool, &f->future.task), 0);
	return f;
}

static void expect_outcome(struct probe *waiter, struct future_probe *f, long outcome)
{
	waiter->data = f;
	waiter->on_run = wait_for_future_in_data;
	probe_release(waiter);
	KUNIT_EXPECT_TRUE(waiter->test, eventually(runs_of(waiter)));
	KUNIT_EXPECT_EQ(waiter->test, waiter->result, outcome);
	/* That frees a waiter that was not answered. */
	tpool_shutdown_now(waiter->pool);
}

static struct tpool *growing_pool(struct kunit *test, unsigned int max_size)
{
	return POOL(test, .core_size = 1, .max_size = max_size, .queue_capacity = 8,
		    .keepalive_ms = HOUR_MS);
}

static void wait_for_a_future_in_another_lane_gets_a_worker(struct kunit *test)
{
	struct tpool *pool = growing_pool(test, 2);
	struct probe *waiter = lane_occupy(LANE(test, pool, .max_running = 1), 1);

	expect_outcome(waiter, lane_future(LANE(test, pool, .max_running = 1)), ANSWER);
}

/* No number of workers would help. */
static void wait_for_a_future_behind_the_waiter_in_its_serial_lane_is_refused(struct kunit *test)
{
	struct lane *lane = LANE(test, growing_pool(test, 4), .max_running = 1);
	struct probe *waiter = lane_occupy(lane, 1);

	expect_outcome(waiter, lane_future(lane), -EDEADLK);
}

VARIANTS(room, { "with room to grow", 2 }, { "at max_size", 1 });

static void done_that_waits_for_its_own_pool_gets_a_worker_or_is_refused(struct kunit *test)
{
	struct tpool *pool = growing_pool(test, variant_of(test));
	struct job *job = job_new(LANE(test, pool, .done = job_done), 0);

	job->done.held = true;
	KUNIT_ASSERT_EQ(test, probe_submit(pool, &job->run), 0);
	AWAIT_START(test, &job->done);
	expect_outcome(&job->done, future_on(test, pool, 0),
		       variant_of(test) > 1 ? ANSWER : -EDEADLK);
}

static struct kunit_case cases[] = {
	EACH(layout, submitter_gets_past_resubmitters_at_the_bound_of_its_group),
	KUNIT_CASE(submitter_gets_past_a_serial_lane_that_keeps_the_pool_full),
	KUNIT_CASE(submitters_at_the_bound_of_a_group_are_admitted_by_priority),
	EACH(shedding, drops_at_the_bound_of_a_group_are_bounded_too),
	KUNIT_CASE(expired_tasks_that_await_their_drop_are_bounded_too),
	KUNIT_CASE(done_neither_inherits_residue_nor_leaves_any),
	KUNIT_CASE(wait_for_a_future_in_another_lane_gets_a_worker),
	KUNIT_CASE(wait_for_a_future_behind_the_waiter_in_its_serial_lane_is_refused),
	EACH(room, done_that_waits_for_its_own_pool_gets_a_worker_or_is_refused),
	{}
};

HARNESS_SUITE(lane_safety, cases);

MODULE_DESCRIPTION("Tests of tpool's progress and bounds with groups as lanes");
MODULE_LICENSE("GPL");
