// SPDX-License-Identifier: GPL-2.0
/* Growth, expiry, stalls, bounds and waits on the own pool, when that has a shard for each CPU. */

#include "shards.h"
#include "slow_callbacks.h"
#include "stall_period.h"

#define DROP_BOUND	1024
#define FLOOD		(3 * DROP_BOUND)

static void each_shard_grows_for_its_own_tasks(struct kunit *test)
{
	struct tpool *pool = SHARDED(test, .core_size = 1, .max_size = 2, .queue_capacity = 4,
				     .keepalive_ms = HOUR_MS, .grow_after_ms = 10,
				     .flags = TPOOL_STRICT);

	occupy_shards(test, pool);
	for (int shard = 0; shard < nr_shards(); shard++) {
		KUNIT_EXPECT_EQ(test, shard_that_ran(submit_to(test, pool, shard, 1, 0)), shard);
		EXPECT_STAT(test, pool, threads, nr_shards() + shard + 1);
	}
}

static void tasks_expire_in_every_shard(struct kunit *test)
{
	struct tpool *pool = SHARDED(test, .queue_capacity = 4, .flags = variant_of(test));

	occupy_shards(test, pool);
	KUNIT_ASSERT_EQ(test, tune(pool, expire_after_ms, 10), 0);
	for (int shard = 0; shard < nr_shards(); shard++) {
		struct probe *probe = submit_to(test, pool, shard, 1, 0);

		AWAIT_DROP(test, probe);
		KUNIT_EXPECT_EQ(test, probe->why, TPOOL_DROP_EXPIRED);
	}
}

static void undelivered_drops_are_bounded_for_the_whole_pool(struct kunit *test)
{
	struct tpool *pool = SHARDED(test, .policy = TPOOL_POLICY_DISCARD, .flags = TPOOL_STRICT);
	struct probe *probes = probes_new(test, FLOOD, 0);
	struct gate *gate = gate_new(test);
	int taken = 0;

	occupy_shards(test, pool);
	for (int i = 0; i < FLOOD; i++) {
		probes[i].data = gate;
		probes[i].on_drop = slow_drop;
		taken += !tpool_submit_on(pool, cpu_in(i % nr_shards()), &probes[i].task,
					  TPOOL_SUBMIT_ATOMIC);
	}
	KUNIT_EXPECT_GE(test, taken, DROP_BOUND * 3 / 4);
	KUNIT_EXPECT_LE(test, taken, DROP_BOUND * 5 / 4);
}

static void wait_for_future_in_data(struct probe *probe)
{
	probe->result = do_future_wait(NULL, probe->data);
}

/* Has a held probe go on to wait for a new future in @shard. */
static void begin_wait(struct probe *waiter, int shard)
{
	struct kunit *test = waiter->test;
	struct future_probe *f = future_new(test, 0);

	KUNIT_ASSERT_EQ(test, tpool_submit_on(waiter->pool, cpu_in(shard), &f->future.task, 0), 0);
	waiter->data = f;
	waiter->on_run = wait_for_future_in_data;
	probe_release(waiter);
	AWAIT(test, probe_waits_or_ran(waiter));
}

static long outcome_of(struct probe *waiter)
{
	if (!eventually(runs_of(waiter))) {
		/* That frees the waiter. */
		tpool_shutdown_now(waiter->pool);
		return -ETIME;
	}
	return waiter->result;
}

static struct tpool *sized(struct kunit *test, unsigned int max_size, unsigned int flags)
{
	return SHARDED(test, .core_size = 1, .max_size = max_size, .queue_capacity = 4,
		       .keepalive_ms = HOUR_MS, .flags = flags);
}

static void strict_shard_grows_for_its_waiter_though_others_are_busy(struct kunit *test)
{
	struct probe *waiter = occupy_shards(test, sized(test, 2, TPOOL_STRICT));

	begin_wait(waiter, 0);
	KUNIT_EXPECT_EQ(test, outcome_of(waiter), ANSWER);
}

static void only_worker_of_a_strict_shard_is_refused_though_others_are_busy(struct kunit *test)
{
	struct probe *waiter = occupy_shards(test, sized(test, 1, TPOOL_STRICT));

	begin_wait(waiter, 0);
	KUNIT_EXPECT_EQ(test, outcome_of(waiter), -EDEADLK);
}

static void wait_is_not_refused_while_another_shard_can_take_the_task(struct kunit *test)
{
	struct probe *busy = occupy_shards(test, sized(test, 1, 0));

	begin_wait(&busy[0], 0);
	probe_release(&busy[1]);
	KUNIT_EXPECT_EQ(test, outcome_of(&busy[0]), ANSWER);
}

static void only_worker_of_a_strict_shard_may_wait_for_another_shard(struct kunit *test)
{
	struct probe *busy = occupy_shards(test, sized(test, 1, TPOOL_STRICT));

	submit_to(test, busy->pool, 0, 1, 0);
	begin_wait(&busy[0], 1);
	probe_release(&busy[1]);
	KUNIT_EXPECT_EQ(test, outcome_of(&busy[0]), ANSWER);
}

static void last_wait_in_a_ring_of_shards_is_refused(struct kunit *test)
{
	struct probe *waiters = occupy_shards(test, sized(test, 1, variant_of(test)));
	const int last = nr_shards() - 1;

	for (int shard = 0; shard <= last; shard++)
		begin_wait(&waiters[shard], (shard + 1) % nr_shards());
	for (int shard = 0; shard <= last; shard++)
		KUNIT_EXPECT_EQ(test, outcome_of(&waiters[shard]),
				shard == last ? -EDEADLK : ANSWER);
}

static void ring_of_shards_with_room_to_grow_finishes(struct kunit *test)
{
	struct probe *waiters = occupy_shards(test, sized(test, 2, variant_of(test)));

	for (int shard = 0; shard < nr_shards(); shard++)
		begin_wait(&waiters[shard], (shard + 1) % nr_shards());
	for (int shard = 0; shard < nr_shards(); shard++)
		KUNIT_EXPECT_EQ(test, outcome_of(&waiters[shard]), ANSWER);
}

static void stuck_shards_make_one_stall_and_one_report(struct kunit *test)
{
	struct tpool *pool = sized(test, 1, variant_of(test));
	struct kmsg_dump_iter mark;

	occupy_shards(test, pool);
	for (int shard = 0; shard < nr_shards(); shard++)
		submit_to(test, pool, shard, 1, 0);
	mark = log_mark();
	set_stall_warn_s(test, "1");
	AWAIT(test, log_count(mark, "tpool: kunit0: stalled: ", ""));
	give_it_a_chance();
	EXPECT_STAT(test, pool, stalls, 1);
	KUNIT_EXPECT_EQ(test, log_count(mark, "tpool: kunit0: stalled: ", ""), 1);
}

static void stuck_strict_shard_is_reported_though_another_works(struct kunit *test)
{
	struct tpool *pool = sized(test, 1, TPOOL_STRICT);
	struct timed_probe *ticker = timed_new(test, 0);

	move_to(test, 0);
	KUNIT_ASSERT_EQ(test, tpool_schedule_with_gap(pool, &ticker->timed, 0, SOON), 0);
	occupy_shard(test, pool, 1);
	submit_to(test, pool, 1, 1, 0);
	set_stall_warn_s(test, "1");
	AWAIT_STAT(test, pool, stalls, 1);
}

static void take_a_while(struct probe *probe)
{
	schedule_timeout_idle(HZ / 20);
}

static void task_behind_a_lane_that_gets_on_in_another_shard_is_no_stall(struct kunit *test)
{
	struct lane *lane = LANE(test, SHARDED(test, .queue_capacity = 64, .flags = TPOOL_STRICT),
				 .max_running = 1);
	struct probe *probes = probes_new(test, 41, 0);

	set_stall_warn_s(test, "1");
	for (int i = 0; i <= 40; i++) {
		lane_adopt(lane, &probes[i]);
		probes[i].on_run = take_a_while;
		KUNIT_ASSERT_EQ(test, tpool_submit_on(lane->pool, cpu_in(i == 40), &probes[i].task,
						      0), 0);
	}
	AWAIT_RUN(test, &probes[40]);
	EXPECT_STAT(test, lane->pool, stalls, 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(each_shard_grows_for_its_own_tasks),
	EACH(strictness, tasks_expire_in_every_shard),
	KUNIT_CASE(undelivered_drops_are_bounded_for_the_whole_pool),
	KUNIT_CASE(strict_shard_grows_for_its_waiter_though_others_are_busy),
	KUNIT_CASE(only_worker_of_a_strict_shard_is_refused_though_others_are_busy),
	KUNIT_CASE(wait_is_not_refused_while_another_shard_can_take_the_task),
	KUNIT_CASE(only_worker_of_a_strict_shard_may_wait_for_another_shard),
	EACH(strictness, last_wait_in_a_ring_of_shards_is_refused),
	EACH(strictness, ring_of_shards_with_room_to_grow_finishes),
	EACH(strictness, stuck_shards_make_one_stall_and_one_report),
	KUNIT_CASE(stuck_strict_shard_is_reported_though_another_works),
	KUNIT_CASE(task_behind_a_lane_that_gets_on_in_another_shard_is_no_stall),
	{}
};

HARNESS_SUITE(shard_safety, cases);

MODULE_DESCRIPTION("Tests of tpool's progress and bounds with several shards");
MODULE_LICENSE("GPL");
