// SPDX-License-Identifier: GPL-2.0
// guest: --single
// not-on: um-debug
/* Shards whose CPUs go offline and come back. */
#include <linux/cpu.h>

#include "shards.h"

/* The shard that comes and goes. */
#define AWAY 1

static void plug_all(void *data)
{
	struct kunit *test = data;
	int cpu;

	for_each_present_cpu(cpu)
		if (!cpu_online(cpu))
			KUNIT_EXPECT_EQ(test, add_cpu(cpu), 0);
}

/* Takes a shard's CPUs offline, but for @spared, until plug_all() or the end of the case. */
static void unplug_but(struct kunit *test, int spared)
{
	int cpu;

	move_to(test, 0);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, plug_all, test), 0);
	for_each_online_cpu(cpu)
		if (shard_of(cpu) == AWAY && cpu != spared)
			KUNIT_ASSERT_EQ(test, remove_cpu(cpu), 0);
}

static void unplug(struct kunit *test)
{
	unplug_but(test, -1);
}

/* Releases all that occupy_shards() holds, except in the shard that is away. */
static void release_the_others(struct probe *busy)
{
	for (int shard = 0; shard < nr_shards(); shard++)
		if (shard != AWAY)
			probe_release(&busy[shard]);
}

static void offline_shard_is_served_by_another_until_it_returns(struct kunit *test)
{
	struct tpool *pool = SHARDED(test, .queue_capacity = 1, .flags = variant_of(test));
	struct probe *probe;

	finish(occupy_shard(test, pool, AWAY), 1);
	unplug(test);
	probe = submit_to(test, pool, AWAY, 1, 0);
	KUNIT_EXPECT_NE(test, shard_that_ran(probe), AWAY);
	finish(probe, 1);
	plug_all(test);
	KUNIT_EXPECT_EQ(test, shard_that_ran(submit_to(test, pool, AWAY, 1, 0)), AWAY);
}

static void shard_with_one_cpu_left_keeps_its_tasks(struct kunit *test)
{
	struct tpool *pool = SHARDED(test, .queue_capacity = 1, .flags = TPOOL_STRICT);
	struct probe *busy = occupy_shard(test, pool, AWAY);
	struct probe *queued = submit_to(test, pool, AWAY, 1, 0);

	unplug_but(test, cpu_in(AWAY));
	EXPECT_STAT(test, pool, queued, 1);
	probe_release(busy);
	KUNIT_EXPECT_EQ(test, shard_that_ran(queued), AWAY);
}

static void pool_made_while_a_shard_is_offline_gains_it(struct kunit *test)
{
	struct tpool *pool;

	unplug(test);
	pool = SHARDED(test, .flags = TPOOL_STRICT | TPOOL_MEM_RECLAIM);
	EXPECT_STAT(test, pool, threads, nr_shards() - 1);
	KUNIT_EXPECT_EQ(test, tpool_prestart(pool), 0);
	plug_all(test);
	AWAIT_STAT(test, pool, threads, nr_shards());
	KUNIT_EXPECT_EQ(test, shard_that_ran(submit_to(test, pool, AWAY, 1, 0)), AWAY);
}

static void queued_tasks_move_whatever_the_capacity(struct kunit *test)
{
	struct tpool *pool = SHARDED(test, .queue_capacity = 3, .flags = variant_of(test),
				     .policy = TPOOL_POLICY_DISCARD_OLDEST);
	struct probe *busy = occupy_shards(test, pool), *moved = NULL;
	struct call *flush;

	for (int shard = 0; shard < nr_shards(); shard++) {
		struct probe *queued = submit_to(test, pool, shard, 3, 0);

		if (shard == AWAY)
			moved = queued;
	}
	flush = call_blocked(test, do_flush, pool, NULL);
	unplug(test);
	EXPECT_STAT(test, pool, queued, 3 * nr_shards());
	KUNIT_EXPECT_TRUE(test, tpool_cancel(pool, &moved[1].task));

	release_the_others(busy);
	AWAIT_RUN(test, &moved[0]);
	AWAIT_RUN(test, &moved[2]);
	KUNIT_EXPECT_TRUE(test, call_sleeps(flush));
	probe_release(&busy[AWAY]);
	KUNIT_EXPECT_EQ(test, call_join(flush), 0);
	EXPECT_STAT(test, pool, completed, 4 * nr_shards() - 1);
}

static void timed_tasks_move_and_a_series_goes_on(struct kunit *test)
{
	struct tpool *pool = SHARDED(test, .flags = TPOOL_STRICT);
	struct timed_probe *series = timed_new(test, 0), *later;
	int runs;

	move_to(test, AWAY);
	occupy(test, pool, 1);
	later = timed_on(test, pool, AN_HOUR, 0);
	KUNIT_ASSERT_EQ(test, tpool_schedule_with_gap(pool, &series->timed, SOON, SOON), 0);
	unplug(test);
	runs = runs_of(&series->probe);
	AWAIT_RUNS(test, &series->probe, runs + 3);
	KUNIT_EXPECT_EQ(test, tpool_reschedule(pool, &later->timed, SOON), 1);
	AWAIT_RUN(test, &later->probe);
}

static long do_submit_away(struct tpool *pool, void *probe)
{
	return probe_submit_to(pool, AWAY, probe);
}

static void blocked_submitter_turns_to_another_shard(struct kunit *test)
{
	struct tpool *pool = SHARDED(test, .policy = TPOOL_POLICY_BLOCK, .flags = TPOOL_STRICT);
	struct probe *probe = probe_new(test, 0);
	struct call *submit;

	occupy_shard(test, pool, AWAY);
	submit = call_blocked(test, do_submit_away, pool, probe);
	unplug(test);
	KUNIT_EXPECT_EQ(test, call_join(submit), 0);
	AWAIT_RUN(test, probe);
}

static void tasks_that_wait_for_a_run_or_a_turn_move_too(struct kunit *test)
{
	struct tpool *pool = SHARDED(test, .queue_capacity = 8, .flags = variant_of(test));
	struct lane *lane = LANE(test, pool, .max_running = 1);
	struct probe *again, *rest;

	move_to(test, AWAY);
	again = lane_occupy(lane, 1);
	KUNIT_ASSERT_EQ(test, probe_submit(pool, again), 0);
	rest = lane_submit(lane, 3, 0);
	unplug(test);
	EXPECT_STAT(test, pool, queued, 4);
	finish(again, 1);
	KUNIT_EXPECT_EQ(test, again->order, 2);
	expect_ran_in_order(rest, 3);
}

static void pool_whose_only_shard_is_offline_still_works(struct kunit *test)
{
	struct tpool *pool = SHARDED(test, .queue_capacity = 2, .flags = TPOOL_STRICT);
	struct probe *busy, *queued;

	confine(test, pool, BIT(AWAY));
	busy = occupy_shard(test, pool, AWAY);
	queued = submit_to(test, pool, AWAY, 1, 0);
	unplug(test);
	finish(busy, 1);
	EXPECT_FATE(test, queued, "ran");
	finish(occupy(test, pool, 1), 1);
	plug_all(test);
	KUNIT_EXPECT_EQ(test, shard_that_ran(submit_to(test, pool, 0, 1, 0)), AWAY);
}

static void pool_that_is_shut_down_ends_though_a_shard_goes(struct kunit *test)
{
	struct tpool *pool = SHARDED(test, .queue_capacity = 2, .flags = TPOOL_STRICT);
	struct probe *busy = occupy_shard(test, pool, AWAY);
	struct probe *queued = submit_to(test, pool, AWAY, 2, 0);

	tpool_shutdown(pool);
	unplug(test);
	probe_release(busy);
	KUNIT_EXPECT_EQ(test, tpool_await_termination(pool, PATIENCE), 0);
	EXPECT_FATE(test, &queued[0], "ran");
	EXPECT_FATE(test, &queued[1], "ran");
}

static struct kunit_case cases[] = {
	EACH(strictness, offline_shard_is_served_by_another_until_it_returns),
	KUNIT_CASE(shard_with_one_cpu_left_keeps_its_tasks),
	KUNIT_CASE(pool_made_while_a_shard_is_offline_gains_it),
	EACH(strictness, queued_tasks_move_whatever_the_capacity),
	KUNIT_CASE(timed_tasks_move_and_a_series_goes_on),
	KUNIT_CASE(blocked_submitter_turns_to_another_shard),
	EACH(strictness, tasks_that_wait_for_a_run_or_a_turn_move_too),
	KUNIT_CASE(pool_whose_only_shard_is_offline_still_works),
	KUNIT_CASE(pool_that_is_shut_down_ends_though_a_shard_goes),
	{}
};

#ifndef REPEATED
HARNESS_SUITE(shard_hotplug, cases);
#endif

MODULE_DESCRIPTION("Tests of tpool's shards under CPU hotplug");
MODULE_LICENSE("GPL");
