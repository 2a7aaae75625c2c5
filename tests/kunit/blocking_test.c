// SPDX-License-Identifier: GPL-2.0
/* Submitters that wait for room: the block policy and tpool_submit_timeout(). */

#include "harness.h"

#define BLOCKING_POOL(test, ...) BUSY_POOL(test, .policy = TPOOL_POLICY_BLOCK, __VA_ARGS__)

/* A new probe whose submitter is blocked; that call is its ->data. */
static struct probe *block(struct kunit *test, call_fn submit, struct tpool *pool,
			   unsigned int flags)
{
	unsigned int before = stats_of(test, pool).blocked;
	struct probe *probe = probe_new(test, flags);

	probe->data = call_start(test, submit, pool, &probe->task);
	AWAIT_STAT(test, pool, blocked, before + 1);
	return probe;
}

static void blocked_submitters_are_served_in_order(struct kunit *test)
{
	struct probe *busy = BLOCKING_POOL(test), *probes[4];

	for (int i = 0; i < ARRAY_SIZE(probes); i++)
		probes[i] = block(test, i % 2 ? do_submit_timeout : do_submit, busy->pool, 0);
	EXPECT_STAT(test, busy->pool, accepted, 1);
	finish(busy, 1);
	for (int i = 0; i < ARRAY_SIZE(probes); i++) {
		KUNIT_EXPECT_EQ(test, call_join(probes[i]->data), 0);
		KUNIT_EXPECT_EQ(test, probes[i]->order, i + 2);
	}
	EXPECT_STAT(test, busy->pool, rejected, 0);
}

static void room_from_a_cancel_goes_to_the_blocked_not_a_newcomer(struct kunit *test)
{
	struct tpool *pool = BLOCKING_POOL(test, .queue_capacity = 1)->pool;
	struct probe *queued = submit_new(test, pool, 1, 0);
	struct probe *blocked = block(test, do_submit, pool, 0);

	KUNIT_ASSERT_TRUE(test, tpool_cancel(pool, &queued->task));
	KUNIT_EXPECT_EQ(test, tpool_submit_atomic(pool, &queued->task), -EAGAIN);
	KUNIT_EXPECT_EQ(test, call_join(blocked->data), 0);
}

static void room_appears_when_a_queued_task_starts(struct kunit *test)
{
	struct probe *busy = BLOCKING_POOL(test, .queue_capacity = 1), *first;

	submit_new(test, busy->pool, 1, PROBE_HELD);
	first = block(test, do_submit, busy->pool, 0);
	block(test, do_submit, busy->pool, 0);
	probe_release(busy);
	KUNIT_EXPECT_EQ(test, call_join(first->data), 0);
	EXPECT_STAT(test, busy->pool, blocked, 1);
}

static void blocked_task_is_not_yet_pending(struct kunit *test)
{
	struct probe *busy = BLOCKING_POOL(test), *probe = block(test, do_submit, busy->pool, 0);

	KUNIT_EXPECT_FALSE(test, tpool_cancel(busy->pool, &probe->task));
	finish(busy, 1);
	EXPECT_FATE(test, probe, "ran");
}

static void block_yields_only_to_a_fatal_signal(struct kunit *test)
{
	struct probe *busy = BLOCKING_POOL(test), *probe = block(test, do_submit, busy->pool, 0);

	call_signal(probe->data, SIGUSR1);
	KUNIT_ASSERT_TRUE(test, call_sleeps(probe->data));
	call_signal(probe->data, SIGKILL);
	KUNIT_EXPECT_EQ(test, call_join(probe->data), -ERESTARTSYS);
	finish(busy, 1);
	EXPECT_FATE(test, probe, "untouched");
}

static void timed_submit_yields_to_any_signal_and_the_next_moves_up(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test);
	struct probe *first = block(test, do_submit_timeout, busy->pool, 0);
	struct probe *second = block(test, do_submit_timeout, busy->pool, 0);

	call_signal(first->data, SIGUSR1);
	KUNIT_EXPECT_EQ(test, call_join(first->data), -ERESTARTSYS);
	finish(busy, 1);
	EXPECT_FATE(test, first, "untouched");
	EXPECT_FATE(test, second, "ran");
}

static void timed_submit_runs_out_no_sooner_than_asked(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test), *probe = probe_new(test, 0);
	unsigned long deadline = jiffies + HZ / 20;

	KUNIT_EXPECT_EQ(test, tpool_submit_timeout(busy->pool, &probe->task, HZ / 20), -ETIMEDOUT);
	KUNIT_EXPECT_TRUE(test, time_after_eq(jiffies, deadline));
	finish(busy, 1);
	EXPECT_FATE(test, probe, "untouched");
	EXPECT_STAT(test, busy->pool, rejected, 1);
}

static void zero_timeout_takes_room_but_ignores_the_policy(struct kunit *test)
{
	struct tpool *pool = BUSY_POOL(test, .queue_capacity = 1)->pool;
	struct probe *probes = probes_new(test, 2, 0);

	KUNIT_EXPECT_EQ(test, tpool_submit_timeout(pool, &probes[0].task, 0), 0);
	for (enum tpool_policy each = 0; each < TPOOL_POLICY_CUSTOM; each++) {
		KUNIT_ASSERT_EQ(test, tune(pool, policy, each), 0);
		KUNIT_EXPECT_EQ(test, tpool_submit_timeout(pool, &probes[1].task, 0), -ETIMEDOUT);
	}
}

static void submit_other_both_ways(struct probe *probe)
{
	struct tpool *pool = probe->other->pool;
	struct tpool_task *task = &probe->other->task;

	KUNIT_EXPECT_EQ(probe->test, tpool_submit(pool, task), -EDEADLK);
	KUNIT_EXPECT_EQ(probe->test, tpool_submit_timeout(pool, task, PATIENCE), -EDEADLK);
}

static void own_task_may_not_block(struct kunit *test)
{
	struct probe *busy = BLOCKING_POOL(test);

	busy->on_run = submit_other_both_ways;
	busy->other = probe_new(test, 0);
	busy->other->pool = busy->pool;
	finish(busy, 1);
	EXPECT_STAT(test, busy->pool, rejected, 2);
}

static void task_of_another_pool_may_block(struct kunit *test)
{
	struct probe *busy = BLOCKING_POOL(test), *producer = BUSY_POOL(test);

	producer->on_run = probe_submit_other;
	producer->other = probe_new(test, 0);
	producer->other->pool = busy->pool;
	probe_release(producer);
	AWAIT_STAT(test, busy->pool, blocked, 1);
	finish(busy, 1);
	AWAIT_RUN(test, producer);
	KUNIT_EXPECT_EQ(test, producer->result, 0);
}

static void expect_blocked_turned_away(struct kunit *test, void (*shutdown)(struct tpool *pool))
{
	struct probe *busy = BLOCKING_POOL(test, .queue_capacity = 1), *probes[3];

	submit_new(test, busy->pool, 1, 0);
	for (int i = 0; i < ARRAY_SIZE(probes); i++)
		probes[i] = block(test, i ? do_submit : do_submit_timeout, busy->pool, 0);
	shutdown(busy->pool);
	for (int i = 0; i < ARRAY_SIZE(probes); i++)
		KUNIT_EXPECT_EQ(test, call_join(probes[i]->data), -ESHUTDOWN);
	finish(busy, 1);
	EXPECT_STAT(test, busy->pool, accepted, 2);
}

static void shutdown_wakes_the_blocked_before_any_task_ends(struct kunit *test)
{
	expect_blocked_turned_away(test, tpool_shutdown);
}

static void shutdown_now_gives_its_room_to_none_of_the_blocked(struct kunit *test)
{
	expect_blocked_turned_away(test, tpool_shutdown_now);
}

static void destroy_waits_for_the_submitters_that_it_wakes(struct kunit *test)
{
	struct probe *busy = BLOCKING_POOL(test), *probe = block(test, do_submit, busy->pool, 0);
	struct call *destroy = call_start(test, do_destroy, pool_disown(test, busy->pool), NULL);

	KUNIT_EXPECT_EQ(test, call_join(probe->data), -ESHUTDOWN);
	probe_release(busy);
	call_join(destroy);
}

/* Keeps ordinary threads off the last CPU for far longer than it takes to destroy a pool. */
static long hog_last_cpu(struct tpool *unused, void *data)
{
	ktime_t end = ktime_add_ms(ktime_get(), 200);
	bool *hogging = data;

	set_cpus_allowed_ptr(current, cpumask_of(cpumask_last(cpu_online_mask)));
	/* Not by disabling preemption, which would hold up the destruction's grace periods. */
	sched_set_fifo(current);
	WRITE_ONCE(*hogging, true);
	while (ktime_before(ktime_get(), end))
		cond_resched();
	return 0;
}

/* KASAN sees a submitter that comes back to a freed pool. */
static void destroy_outlasts_a_woken_submitter_that_gets_no_cpu(struct kunit *test)
{
	const struct cpumask *first = cpumask_of(cpumask_first(cpu_online_mask));
	struct probe *busy = BLOCKING_POOL(test);
	struct call *submit = block(test, do_submit, busy->pool, 0)->data;
	bool *hogging = zalloc(test, sizeof(*hogging));

	KUNIT_ASSERT_EQ(test, tpool_set_cpumask(busy->pool, first), 0);
	KUNIT_ASSERT_EQ(test, set_cpus_allowed_ptr(current, first), 0);
	KUNIT_ASSERT_EQ(test, set_cpus_allowed_ptr(submit->thread,
						   cpumask_of(cpumask_last(cpu_online_mask))), 0);
	call_start(test, hog_last_cpu, NULL, hogging);
	AWAIT(test, READ_ONCE(*hogging));
	tpool_shutdown(busy->pool);
	probe_release(busy);
	tpool_destroy(pool_disown(test, busy->pool));
	KUNIT_EXPECT_EQ(test, call_join(submit), -ESHUTDOWN);
}

static void larger_capacity_admits_as_many_as_fit(struct kunit *test)
{
	struct tpool *pool = BLOCKING_POOL(test)->pool;
	struct probe *probes[3];

	for (int i = 0; i < ARRAY_SIZE(probes); i++)
		probes[i] = block(test, do_submit, pool, 0);
	KUNIT_ASSERT_EQ(test, tune(pool, queue_capacity, 2), 0);
	KUNIT_EXPECT_EQ(test, call_join(probes[0]->data), 0);
	KUNIT_EXPECT_EQ(test, call_join(probes[1]->data), 0);
	EXPECT_STAT(test, pool, blocked, 1);
}

static void larger_capacity_admits_a_crowd_in_order(struct kunit *test)
{
	struct probe *busy = BLOCKING_POOL(test), *probes[OVER_TWO_BATCHES];

	for (int i = 0; i < ARRAY_SIZE(probes); i++)
		probes[i] = block(test, do_submit, busy->pool, 0);
	KUNIT_ASSERT_EQ(test, tune(busy->pool, queue_capacity, ARRAY_SIZE(probes)), 0);
	for (int i = 0; i < ARRAY_SIZE(probes); i++)
		KUNIT_EXPECT_EQ(test, call_join(probes[i]->data), 0);
	finish(busy, 1);
	for (int i = 0; i < ARRAY_SIZE(probes); i++)
		KUNIT_EXPECT_EQ(test, probes[i]->order, i + 2);
}

static void larger_max_admits_the_blocked(struct kunit *test)
{
	struct tpool *pool = BLOCKING_POOL(test)->pool;
	struct probe *probe = block(test, do_submit, pool, 0);

	KUNIT_ASSERT_EQ(test, tune(pool, max_size, 2), 0);
	KUNIT_EXPECT_EQ(test, call_join(probe->data), 0);
	AWAIT_RUN(test, probe);
}

static void expect_new_policy(struct kunit *test, enum tpool_policy policy, int result,
			      const char *fate)
{
	struct tpool *pool = BLOCKING_POOL(test)->pool;
	struct probe *probe = block(test, do_submit, pool, 0);

	block(test, do_submit_timeout, pool, 0);
	KUNIT_ASSERT_EQ(test, tune(pool, policy, policy), 0);
	KUNIT_EXPECT_EQ(test, call_join(probe->data), result);
	EXPECT_FATE(test, probe, fate);
	EXPECT_STAT(test, pool, blocked, 1);
}

static void new_policy_applies_to_the_blocked_but_not_to_timed_submits(struct kunit *test)
{
	expect_new_policy(test, TPOOL_POLICY_ABORT, -EAGAIN, "untouched");
	expect_new_policy(test, TPOOL_POLICY_DISCARD, 0, "rejected");
	expect_new_policy(test, TPOOL_POLICY_CALLER_RUNS, 0, "ran");
}

static struct kunit_case cases[] = {
	KUNIT_CASE(blocked_submitters_are_served_in_order),
	KUNIT_CASE(room_from_a_cancel_goes_to_the_blocked_not_a_newcomer),
	KUNIT_CASE(room_appears_when_a_queued_task_starts),
	KUNIT_CASE(blocked_task_is_not_yet_pending),
	KUNIT_CASE(block_yields_only_to_a_fatal_signal),
	KUNIT_CASE(timed_submit_yields_to_any_signal_and_the_next_moves_up),
	KUNIT_CASE(timed_submit_runs_out_no_sooner_than_asked),
	KUNIT_CASE(zero_timeout_takes_room_but_ignores_the_policy),
	KUNIT_CASE(own_task_may_not_block),
	KUNIT_CASE(task_of_another_pool_may_block),
	KUNIT_CASE(shutdown_wakes_the_blocked_before_any_task_ends),
	KUNIT_CASE(shutdown_now_gives_its_room_to_none_of_the_blocked),
	KUNIT_CASE(destroy_waits_for_the_submitters_that_it_wakes),
	KUNIT_CASE(destroy_outlasts_a_woken_submitter_that_gets_no_cpu),
	KUNIT_CASE(larger_capacity_admits_as_many_as_fit),
	KUNIT_CASE(larger_capacity_admits_a_crowd_in_order),
	KUNIT_CASE(larger_max_admits_the_blocked),
	KUNIT_CASE(new_policy_applies_to_the_blocked_but_not_to_timed_submits),
	{}
};

HARNESS_SUITE(blocking, cases);

MODULE_DESCRIPTION("Tests of tpool submitters that wait for room");
MODULE_LICENSE("GPL");
