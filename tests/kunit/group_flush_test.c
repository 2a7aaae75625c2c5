// SPDX-License-Identifier: GPL-2.0
/* Waiting for the tasks that a group has accepted so far. */
#include "lanes.h"
#include "rivals.h"

static struct lane *plain_group(struct kunit *test, struct tpool *pool)
{
	return LANE(test, pool, .max_running = 0);
}

static struct call *flush_blocked(struct lane *lane)
{
	return call_blocked(lane->test, do_group_flush, lane->pool, &lane->group);
}

static void it_waits_for_earlier_members_and_nothing_else(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 4);
	struct lane *lane = plain_group(test, pool);
	struct subject *earlier;
	struct call *flush;

	occupy(test, pool, 1);
	lane_occupy(plain_group(test, pool), 1);
	KUNIT_EXPECT_EQ(test, call_aside(test, do_group_flush, pool, &lane->group), 0);
	earlier = lane_subject(lane, 0, PROBE_HELD);
	flush = flush_blocked(lane);
	finish_one(lane_occupy(lane, 1));
	lane_occupy(lane, 1);
	KUNIT_EXPECT_TRUE(test, call_sleeps(flush));
	probe_release(earlier->probe);
	KUNIT_EXPECT_EQ(test, call_join(flush), 0);
	EXPECT_FATE(test, earlier->probe, "ran");
}

static void member_that_is_not_due_is_left_alone(struct kunit *test)
{
	struct lane *lane = plain_group(test, fixed_pool(test, 2));
	struct subject *s = lane_subject(lane, AN_HOUR, 0);
	struct probe *running = lane_occupy(lane, 1);
	struct call *flush = flush_blocked(lane);

	/* Its ending must not be taken for that of the task which is waited for. */
	KUNIT_EXPECT_EQ(test, tpool_flush_task(lane->pool, s->task), 1);
	KUNIT_EXPECT_TRUE(test, call_sleeps(flush));
	KUNIT_EXPECT_EQ(test, tpool_reschedule(lane->pool, s->timed, AN_HOUR), is_periodic(s));
	probe_release(running);
	KUNIT_EXPECT_EQ(test, call_join(flush), 0);
	KUNIT_EXPECT_EQ(test, call_aside(test, do_group_flush, lane->pool, &lane->group), 0);
	EXPECT_STAT(test, lane->pool, delayed, 1);
}

static void each_caller_has_its_own_set_to_wait_for(struct kunit *test)
{
	struct lane *lane = LANE(test, fixed_pool(test, 2), .max_running = 1);
	struct probe *probes[3];
	struct call *calls[3];

	for (int i = 0; i < 3; i++) {
		probes[i] = lane_submit(lane, 1, PROBE_HELD);
		calls[i] = flush_blocked(lane);
	}
	for (int i = 0; i < 3; i++) {
		KUNIT_EXPECT_TRUE(test, call_sleeps(calls[i]));
		probe_release(probes[i]);
		KUNIT_EXPECT_EQ(test, call_join(calls[i]), 0);
	}
}

static void cancel_and_eviction_end_the_wait(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 2,
				       .policy = TPOOL_POLICY_DISCARD_OLDEST);
	struct lane *lane = plain_group(test, busy->pool);
	struct probe *probes = lane_submit(lane, 2, 0);
	struct call *flush = flush_blocked(lane);

	KUNIT_EXPECT_EQ(test, lane_try(lane, TPOOL_SUBMIT_ATOMIC), 0);
	KUNIT_EXPECT_TRUE(test, call_in_hardirq(test, do_cancel, lane->pool, &probes[1].task));
	KUNIT_EXPECT_EQ(test, call_join(flush), 0);
	EXPECT_FATE(test, &probes[0], "evicted");
}

static void inline_run_is_waited_for_whatever_the_signal(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .policy = TPOOL_POLICY_CALLER_RUNS);
	struct lane *lane = plain_group(test, busy->pool);
	struct probe *probe = lane_probe(lane, PROBE_HELD);
	struct call *flush;

	call_start(test, do_submit, lane->pool, &probe->task);
	AWAIT_START(test, probe);
	flush = flush_blocked(lane);
	call_signal(flush, SIGKILL);
	KUNIT_EXPECT_TRUE(test, call_sleeps(flush));
	probe_release(probe);
	KUNIT_EXPECT_EQ(test, call_join(flush), 0);
}

static void it_works_on_the_default_pool_with_a_task_that_never_stops(struct kunit *test)
{
	struct lane *lane = plain_group(test, tpool_default);
	struct probe *probe = lane_probe(lane, 0);

	probe->on_run = probe_resubmit;
	KUNIT_ASSERT_EQ(test, probe_submit(lane->pool, probe), 0);
	for (int i = 0; i < 20; i++) {
		int started = starts_of(probe);

		KUNIT_EXPECT_EQ(test, tpool_group_flush(&lane->group), 0);
		KUNIT_EXPECT_GE(test, runs_of(probe), max(started, 1));
	}
	tpool_group_shutdown(&lane->group);
	KUNIT_EXPECT_EQ(test, tpool_group_flush(&lane->group), 0);
}

static void flush_group(struct probe *probe)
{
	struct lane *lane = probe->data;

	probe->result = tpool_group_flush(&lane->group);
}

static void own_task_would_deadlock_but_another_of_the_pool_may_wait(struct kunit *test)
{
	struct lane *lane = plain_group(test, fixed_pool(test, 2));
	struct probe *member = lane_occupy(lane, 1), *stranger = occupy(test, lane->pool, 1);

	member->on_run = flush_group;
	stranger->on_run = flush_group;
	stranger->data = lane;
	probe_release(stranger);
	finish(member, 1);
	KUNIT_EXPECT_EQ(test, member->result, -EDEADLK);
	KUNIT_EXPECT_EQ(test, stranger->result, 0);
}

static void do_nothing(struct tpool_task *task)
{
}

static void group_may_be_freed_once_it_has_been_flushed(struct kunit *test)
{
	const struct tpool_group_config configs[] = {
		{}, { .max_running = 1 }, { .max_queued = 4 }, { .done = do_nothing },
	};
	struct tpool *pool = laid_out_pool(test, 2);
	unsigned long start = jiffies;
	int round;

	for (round = 0; is_time_for_round(round, 400, start); round++) {
		struct {
			struct tpool_group group;
			struct tpool_task tasks[3];
		} *owner = kmalloc(sizeof(*owner), GFP_KERNEL);

		KUNIT_ASSERT_NOT_NULL(test, owner);
		tpool_group_init(&owner->group, pool);
		KUNIT_EXPECT_EQ(test, tpool_group_configure(&owner->group, &configs[round % 4]), 0);
		for (int i = 0; i < 3; i++) {
			tpool_task_init(&owner->tasks[i], do_nothing, NULL);
			tpool_task_set_group(&owner->tasks[i], &owner->group);
			KUNIT_EXPECT_EQ(test, tpool_submit_on(pool, i % num_online_cpus(),
							      &owner->tasks[i], 0), 0);
		}
		KUNIT_EXPECT_EQ(test, tpool_group_flush(&owner->group), 0);
		kfree(owner);
	}
	EXPECT_STAT(test, pool, completed, 3 * round);
}

static struct kunit_case cases[] = {
	EACH(kind, it_waits_for_earlier_members_and_nothing_else),
	EACH(timed_kind, member_that_is_not_due_is_left_alone),
	KUNIT_CASE(each_caller_has_its_own_set_to_wait_for),
	KUNIT_CASE(cancel_and_eviction_end_the_wait),
	KUNIT_CASE(inline_run_is_waited_for_whatever_the_signal),
	KUNIT_CASE(it_works_on_the_default_pool_with_a_task_that_never_stops),
	KUNIT_CASE(own_task_would_deadlock_but_another_of_the_pool_may_wait),
	EACH(layout, group_may_be_freed_once_it_has_been_flushed),
	{}
};

HARNESS_SUITE(group_flush, cases);

MODULE_DESCRIPTION("Tests of tpool_group_flush()");
MODULE_LICENSE("GPL");
