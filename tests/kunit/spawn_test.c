// SPDX-License-Identifier: GPL-2.0
// not-on: 6.1 6.12-rt
/* Thread creation that fails or hangs, and the pools that must not need it. */

#include "harness.h"

static void one_submit_survives_three_failed_creations(struct kunit *test)
{
	struct tpool *pool = POOL(test, .max_size = 1, .queue_capacity = 1);
	struct probe *probe;

	spawn_fail(test, pool, 3);
	probe = submit_new(test, pool, 1, 0);
	finish(probe, 1);
	EXPECT_FATE(test, probe, "ran");
	EXPECT_STAT(test, pool, spawn_failures, 3);
	EXPECT_STAT(test, pool, spawned, 1);
}

/* A probe that was promised the first worker of a new pool, whose creation hangs. */
static struct probe *stalled(struct kunit *test, enum tpool_policy policy)
{
	struct tpool *pool = POOL(test, .max_size = 1, .policy = policy);
	struct probe *probe;

	spawn_hang(test, pool);
	probe = submit_new(test, pool, 1, 0);
	AWAIT_HUNG_SPAWN(test);
	return probe;
}

static void worker_and_task_count_before_the_thread_exists(struct kunit *test)
{
	struct tpool *pool = stalled(test, TPOOL_POLICY_ABORT)->pool;

	EXPECT_STAT(test, pool, threads, 1);
	EXPECT_STAT(test, pool, active, 1);
	EXPECT_STAT(test, pool, spawned, 0);
	KUNIT_EXPECT_EQ(test, probe_submit(pool, probe_new(test, 0)), -EAGAIN);
}

static void task_that_waits_for_a_thread_can_be_cancelled(struct kunit *test)
{
	struct probe *probe = stalled(test, TPOOL_POLICY_ABORT);

	KUNIT_EXPECT_TRUE(test, tpool_cancel(probe->pool, &probe->task));
	KUNIT_EXPECT_EQ(test, call_join(call_start(test, do_flush, probe->pool, NULL)), 0);
	spawn_heal(test);
	finish(submit_new(test, probe->pool, 1, 0), 1);
	EXPECT_FATE(test, probe, "untouched");
}

static void task_that_waits_for_a_thread_survives_shutdown_now(struct kunit *test)
{
	struct probe *probe = stalled(test, TPOOL_POLICY_ABORT);

	tpool_shutdown_now(probe->pool);
	spawn_heal(test);
	finish(probe, 1);
	EXPECT_FATE(test, probe, "ran");
}

static void deferred_drop_does_not_wait_for_a_creation(struct kunit *test)
{
	struct tpool *pool = stalled(test, TPOOL_POLICY_DISCARD)->pool;
	struct probe *probe = probe_new(test, 0);

	KUNIT_ASSERT_EQ(test, tpool_submit_atomic(pool, &probe->task), 0);
	AWAIT_DROP(test, probe);
}

static void destroy_waits_for_a_creation_in_progress(struct kunit *test)
{
	struct probe *probe = stalled(test, TPOOL_POLICY_ABORT);
	struct call *destroy;

	KUNIT_ASSERT_TRUE(test, tpool_cancel(probe->pool, &probe->task));
	destroy = call_blocked(test, do_destroy, pool_disown(test, probe->pool), NULL);
	spawn_heal(test);
	call_join(destroy);
}

static void live_worker_does_everything_while_creation_hangs(struct kunit *test)
{
	struct tpool *pool = POOL(test, .core_size = 4, .max_size = 8, .queue_capacity = 100);
	struct probe *first = occupy(test, pool, 1), *probes;

	finish(first, 1);
	spawn_hang(test, pool);
	probes = submit_new(test, pool, 100, 0);
	AWAIT_HUNG_SPAWN(test);
	KUNIT_ASSERT_EQ(test, call_join(call_start(test, do_flush, pool, NULL)), 0);
	for (int i = 0; i < 100; i++) {
		EXPECT_FATE(test, &probes[i], "ran");
		KUNIT_EXPECT_PTR_EQ(test, probes[i].thread, first->thread);
	}
}

static void other_pools_grow_and_end_while_one_creation_hangs(struct kunit *test)
{
	struct probe *busy;

	stalled(test, TPOOL_POLICY_ABORT);
	busy = BUSY_POOL(test);
	probe_release(busy);
	call_join(call_start(test, do_destroy, pool_disown(test, busy->pool), NULL));
}

static void last_live_worker_outstays_those_that_never_started(struct kunit *test)
{
	struct tpool *pool = POOL(test, .core_size = 1, .max_size = 3);
	struct probe *busy = occupy(test, pool, 1);

	spawn_hang(test, pool);
	submit_new(test, pool, 2, 0);
	finish(busy, 1);
	AWAIT_STAT(test, pool, threads, 1);
	KUNIT_EXPECT_PTR_EQ(test, occupy(test, pool, 1)->thread, busy->thread);
}

static void failure_after_shutdown_drops_what_it_can_and_retries(struct kunit *test)
{
	struct tpool *pool = POOL(test, .core_size = 2, .max_size = 2, .queue_capacity = 2);
	struct probe *droppable[2], *kept[2];

	spawn_fail(test, pool, INT_MAX);
	for (int i = 0; i < 2; i++) {
		kept[i] = submit_new(test, pool, 1, PROBE_NO_DROP);
		droppable[i] = submit_new(test, pool, 1, 0);
	}
	tpool_shutdown(pool);
	AWAIT_EVENT(test, drops_of(droppable[0]) && drops_of(droppable[1]));
	KUNIT_EXPECT_EQ(test, tpool_await_termination(pool, 0), -ETIMEDOUT);
	spawn_heal(test);
	KUNIT_ASSERT_EQ(test, tpool_await_termination(pool, PATIENCE), 0);
	for (int i = 0; i < 2; i++) {
		EXPECT_FATE(test, droppable[i], "shut down");
		EXPECT_FATE(test, kept[i], "ran");
	}
}

static void failure_after_shutdown_drops_nothing_while_a_worker_lives(struct kunit *test)
{
	struct tpool *pool = POOL(test, .max_size = 2);
	struct probe *busy = occupy(test, pool, 1), *probe;
	u64 failures;

	spawn_fail(test, pool, INT_MAX);
	probe = submit_new(test, pool, 1, 0);
	tpool_shutdown(pool);
	failures = stats_of(test, pool).spawn_failures;
	AWAIT(test, stats_of(test, pool).spawn_failures > failures);
	probe_release(busy);
	KUNIT_ASSERT_EQ(test, tpool_await_termination(pool, PATIENCE), 0);
	EXPECT_FATE(test, probe, "ran");
}

static void reclaim_pool_has_a_worker_from_creation_and_keeps_one(struct kunit *test)
{
	struct tpool *pool = POOL(test, .max_size = 3, .allow_core_timeout = true,
				  .flags = TPOOL_MEM_RECLAIM);

	EXPECT_STAT(test, pool, spawned, 1);
	finish(occupy(test, pool, 3), 3);
	AWAIT_STAT(test, pool, threads, 1);
	spawn_fail(test, pool, INT_MAX);
	occupy(test, pool, 1);
}

static void reclaim_pool_is_not_created_without_its_worker(struct kunit *test)
{
	struct tpool_config config = { .max_size = 1, .flags = TPOOL_MEM_RECLAIM };

	spawn_fail(test, NULL, 1);
	KUNIT_EXPECT_EQ(test, PTR_ERR(tpool_create(&config, "kunit0")), -ENOMEM);
	pool_from(test, &config);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(one_submit_survives_three_failed_creations),
	KUNIT_CASE(worker_and_task_count_before_the_thread_exists),
	KUNIT_CASE(task_that_waits_for_a_thread_can_be_cancelled),
	KUNIT_CASE(task_that_waits_for_a_thread_survives_shutdown_now),
	KUNIT_CASE(deferred_drop_does_not_wait_for_a_creation),
	KUNIT_CASE(destroy_waits_for_a_creation_in_progress),
	KUNIT_CASE(live_worker_does_everything_while_creation_hangs),
	KUNIT_CASE(other_pools_grow_and_end_while_one_creation_hangs),
	KUNIT_CASE(last_live_worker_outstays_those_that_never_started),
	KUNIT_CASE(failure_after_shutdown_drops_what_it_can_and_retries),
	KUNIT_CASE(failure_after_shutdown_drops_nothing_while_a_worker_lives),
	KUNIT_CASE(reclaim_pool_has_a_worker_from_creation_and_keeps_one),
	KUNIT_CASE(reclaim_pool_is_not_created_without_its_worker),
	{}
};

HARNESS_SUITE(spawn, cases);

MODULE_DESCRIPTION("Tests of tpool when thread creation fails or hangs");
MODULE_LICENSE("GPL");
