// SPDX-License-Identifier: GPL-2.0
/* Where a task goes when there is room, and in what order the queue empties. */

#include "harness.h"

static void expect_load(struct kunit *test, struct tpool *pool, unsigned int threads,
			unsigned int active, unsigned int queued)
{
	struct tpool_stats stats = stats_of(test, pool);

	KUNIT_EXPECT_EQ(test, stats.threads, threads);
	KUNIT_EXPECT_EQ(test, stats.active, active);
	KUNIT_EXPECT_EQ(test, stats.queued, queued);
}

static void new_pool_has_no_threads_and_no_history(struct kunit *test)
{
	struct tpool_stats stats = stats_of(test, POOL(test, .core_size = 2, .max_size = 2));
	struct tpool_stats zero = {};

	KUNIT_EXPECT_MEMEQ(test, &stats, &zero, sizeof(zero));
}

static void queue_first_fills_core_then_queue_then_max(struct kunit *test)
{
	struct tpool *pool = POOL(test, .core_size = 2, .max_size = 4, .queue_capacity = 3);

	submit_new(test, pool, 2, PROBE_HELD);
	expect_load(test, pool, 2, 2, 0);
	submit_new(test, pool, 3, PROBE_HELD);
	expect_load(test, pool, 2, 2, 3);
	occupy(test, pool, 2);
	expect_load(test, pool, 4, 4, 3);
	KUNIT_EXPECT_EQ(test, probe_submit(pool, probe_new(test, 0)), -EAGAIN);
}

static void threads_first_fills_max_then_queue(struct kunit *test)
{
	struct tpool *pool = POOL(test, .core_size = 2, .max_size = 4, .queue_capacity = 3,
				  .growth = TPOOL_GROWTH_THREADS_FIRST);

	submit_new(test, pool, 4, PROBE_HELD);
	expect_load(test, pool, 4, 4, 0);
	submit_new(test, pool, 3, PROBE_HELD);
	expect_load(test, pool, 4, 4, 3);
	KUNIT_EXPECT_EQ(test, probe_submit(pool, probe_new(test, 0)), -EAGAIN);
}

static unsigned int threads_after_a_trickle(struct kunit *test, enum tpool_growth growth)
{
	struct tpool *pool = POOL(test, .core_size = 3, .max_size = 6, .keepalive_ms = HOUR_MS,
				  .growth = growth);

	for (int i = 0; i < 5; i++)
		finish(submit_new(test, pool, 1, 0), 1);
	return stats_of(test, pool).threads;
}

static void queue_first_grows_to_core_past_idle_workers(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, threads_after_a_trickle(test, TPOOL_GROWTH_QUEUE_FIRST), 3);
}

static void threads_first_prefers_an_idle_worker(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, threads_after_a_trickle(test, TPOOL_GROWTH_THREADS_FIRST), 1);
}

static void core_zero_starts_one_worker_for_the_queue(struct kunit *test)
{
	struct tpool *pool = POOL(test, .max_size = 4, .queue_capacity = 8);
	struct probe *probes = submit_new(test, pool, 3, PROBE_HELD);

	expect_load(test, pool, 1, 1, 2);
	finish(probes, 3);
	EXPECT_STAT(test, pool, completed, 3);
}

static void direct_pool_hands_over_or_refuses(struct kunit *test)
{
	struct tpool *pool = POOL(test, .max_size = 2, .keepalive_ms = HOUR_MS);

	for (int round = 0; round < 2; round++) {
		struct probe *probes = submit_new(test, pool, 2, PROBE_HELD);

		expect_load(test, pool, 2, 2, 0);
		KUNIT_EXPECT_EQ(test, probe_submit(pool, probe_new(test, 0)), -EAGAIN);
		finish(probes, 2);
	}
}

static void unbounded_queue_reaches_max_only_with_threads_first(struct kunit *test)
{
	struct tpool_config config = {
		.core_size = 2, .max_size = 8, .queue_capacity = TPOOL_QUEUE_UNBOUNDED
	};
	struct tpool *pool = pool_from(test, &config);

	submit_new(test, pool, 8, PROBE_HELD);
	expect_load(test, pool, 2, 2, 6);
	config.growth = TPOOL_GROWTH_THREADS_FIRST;
	occupy(test, pool_from(test, &config), 8);
}

#define PARTY 4

static long submit_party(struct tpool *pool, void *arg)
{
	struct probe *probes = arg;
	int err = 0;

	for (int i = 0; i < PARTY && !err; i++)
		err = tpool_submit_atomic(pool, &probes[i].task);
	return err;
}

static void worker_that_is_spoken_for_is_not_idle(struct kunit *test)
{
	struct tpool *pool = POOL(test, .core_size = 1, .max_size = PARTY, .queue_capacity = 8,
				  .growth = TPOOL_GROWTH_THREADS_FIRST);
	struct probe *probes = probes_new(test, PARTY, PROBE_HELD);

	finish(occupy(test, pool, 1), 1);
	KUNIT_ASSERT_EQ(test, call_under_spinlock(test, submit_party, pool, probes), 0);
	for (int i = 0; i < PARTY; i++)
		AWAIT_START(test, &probes[i]);
	probes_release(probes, PARTY);
	AWAIT_STAT(test, pool, completed, 1 + PARTY);
	EXPECT_STAT(test, pool, largest, PARTY);
}

static void atomic_submit_starts_workers_from_any_context(struct kunit *test)
{
	struct tpool *pool = POOL(test, .max_size = 3);
	struct probe *p = probes_new(test, 3, PROBE_HELD);

	KUNIT_ASSERT_EQ(test, call_in_hardirq(test, do_submit_atomic, pool, &p[0].task), 0);
	AWAIT_START(test, &p[0]);
	KUNIT_ASSERT_EQ(test, call_in_softirq(test, do_submit_atomic, pool, &p[1].task), 0);
	AWAIT_START(test, &p[1]);
	KUNIT_ASSERT_EQ(test, call_under_spinlock(test, do_submit_atomic, pool, &p[2].task), 0);
	AWAIT_START(test, &p[2]);
}

/* Tasks a to e have the priorities 1, default, 1, -1 and 2. */
static void expect_turns(struct kunit *test, enum tpool_order order, const char *turns)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 5, .queue_order = order);
	struct probe *probes = probes_new(test, 5, 0);

	tpool_task_set_priority(&probes[0].task, 1);
	tpool_task_set_priority(&probes[2].task, 1);
	tpool_task_set_priority(&probes[3].task, -1);
	tpool_task_set_priority(&probes[4].task, 2);
	for (int i = 0; i < 5; i++)
		KUNIT_ASSERT_EQ(test, probe_submit(busy->pool, &probes[i]), 0);
	finish(busy, 1);
	for (int i = 0; i < 5; i++)
		KUNIT_EXPECT_EQ(test, probes[turns[i] - 'a'].order, busy->order + 1 + i);
}

static void fifo_runs_the_oldest_first(struct kunit *test)
{
	expect_turns(test, TPOOL_ORDER_FIFO, "abcde");
}

static void lifo_runs_the_newest_first(struct kunit *test)
{
	expect_turns(test, TPOOL_ORDER_LIFO, "edcba");
}

static void priority_runs_the_highest_first_and_equals_in_order(struct kunit *test)
{
	expect_turns(test, TPOOL_ORDER_PRIORITY, "eacbd");
}

static void prestart_starts_only_the_missing_core_workers(struct kunit *test)
{
	struct tpool *pool = POOL(test, .core_size = 3, .max_size = 5);

	occupy(test, pool, 1);
	KUNIT_EXPECT_EQ(test, tpool_prestart(pool), 2);
	expect_load(test, pool, 3, 1, 0);
	KUNIT_EXPECT_EQ(test, tpool_prestart(pool), 0);
	AWAIT_STAT(test, pool, spawned, 3);
}

static void prestarted_workers_are_idle_before_they_exist(struct kunit *test)
{
	struct tpool *pool = POOL(test, .core_size = 2, .max_size = 4, .queue_capacity = 4);
	struct probe *probes;

	spawn_fail(test, pool, INT_MAX);
	KUNIT_EXPECT_EQ(test, tpool_prestart(pool), 2);
	probes = submit_new(test, pool, 2, PROBE_HELD);
	expect_load(test, pool, 2, 2, 0);
	spawn_heal(test);
	AWAIT_START(test, &probes[0]);
	AWAIT_START(test, &probes[1]);
}

static struct tpool_task **batch_of(struct kunit *test, struct probe *probes, unsigned int count)
{
	struct tpool_task **tasks = zalloc(test, count * sizeof(*tasks));

	for (int i = 0; i < count; i++)
		tasks[i] = &probes[i].task;
	return tasks;
}

static void long_batch_runs_in_order(struct kunit *test)
{
	struct tpool *pool = POOL(test, .max_size = 1, .queue_capacity = TPOOL_QUEUE_UNBOUNDED);
	const int count = 200;
	struct probe *probes = probes_new(test, count, 0);
	struct tpool_task **tasks = batch_of(test, probes, count);

	KUNIT_ASSERT_EQ(test, tpool_submit_batch(pool, tasks, count), count);
	AWAIT_STAT(test, pool, completed, count);
	for (int i = 0; i < count; i++)
		KUNIT_ASSERT_EQ(test, probes[i].order, i + 1);
}

static void batch_wakes_a_worker_per_task(struct kunit *test)
{
	struct tpool *pool = POOL(test, .core_size = 4, .max_size = 6);
	struct probe *probes = probes_new(test, 6, PROBE_HELD);

	finish(occupy(test, pool, 4), 4);
	KUNIT_ASSERT_EQ(test, tpool_submit_batch(pool, batch_of(test, probes, 6), 6), 6);
	for (int i = 0; i < 6; i++)
		AWAIT_START(test, &probes[i]);
}

static void batch_returns_the_error_only_if_none_was_taken(struct kunit *test)
{
	struct tpool *pool = BUSY_POOL(test, .queue_capacity = 2)->pool;
	struct tpool_task **tasks = batch_of(test, probes_new(test, 4, 0), 4);

	KUNIT_EXPECT_EQ(test, tpool_submit_batch(pool, tasks, 0), 0);
	KUNIT_EXPECT_EQ(test, tpool_submit_batch(pool, tasks, 4), 2);
	EXPECT_STAT(test, pool, rejected, 1);
	KUNIT_EXPECT_EQ(test, tpool_submit_batch(pool, tasks + 2, 2), -EAGAIN);
}

static void batch_stops_at_a_task_that_it_holds_twice(struct kunit *test)
{
	struct tpool *pool = BUSY_POOL(test, .queue_capacity = 8)->pool;
	struct tpool_task **tasks = batch_of(test, probes_new(test, 4, 0), 4);

	tasks[2] = tasks[0];
	KUNIT_EXPECT_EQ(test, tpool_submit_batch(pool, tasks, 4), 2);
	EXPECT_STAT(test, pool, queued, 2);
}

static void batch_applies_the_policy_to_each_task(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 1,
				       .policy = TPOOL_POLICY_DISCARD_OLDEST);
	struct probe *probes = probes_new(test, 3, 0);

	KUNIT_EXPECT_EQ(test, tpool_submit_batch(busy->pool, batch_of(test, probes, 3), 3), 3);
	finish(busy, 1);
	EXPECT_FATE(test, &probes[0], "evicted");
	EXPECT_FATE(test, &probes[1], "evicted");
	EXPECT_FATE(test, &probes[2], "ran");
}

static long submit_twenty(struct tpool *pool, void *tasks)
{
	return tpool_submit_batch(pool, tasks, 20);
}

static void batch_wakes_its_workers_before_it_blocks(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 1, .policy = TPOOL_POLICY_BLOCK);
	struct tpool_task **tasks = batch_of(test, probes_new(test, 20, 0), 20);

	finish(busy, 1);
	KUNIT_EXPECT_EQ(test, call_join(call_start(test, submit_twenty, busy->pool, tasks)), 20);
	AWAIT_STAT(test, busy->pool, completed, 21);
}

static void pending_task_keeps_its_priority(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 2,
				       .queue_order = TPOOL_ORDER_PRIORITY,
				       .policy = TPOOL_POLICY_DISCARD_OLDEST);
	struct probe *probes = submit_new(test, busy->pool, 2, 0);

	tpool_task_set_priority(&probes[1].task, -1);
	submit_new(test, busy->pool, 1, 0);
	EXPECT_FATE(test, &probes[0], "evicted");
}

static void batch_stops_at_an_invalid_task(struct kunit *test)
{
	struct tpool *pool = BUSY_POOL(test, .queue_capacity = 8)->pool;
	struct tpool_task **tasks = batch_of(test, probes_new(test, 3, 0), 3);

	tpool_task_init(tasks[1], NULL, NULL);
	KUNIT_EXPECT_EQ(test, tpool_submit_batch(pool, tasks, 3), 1);
	KUNIT_EXPECT_EQ(test, tpool_submit_batch(pool, tasks + 1, 2), -EINVAL);
	EXPECT_STAT(test, pool, queued, 1);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(new_pool_has_no_threads_and_no_history),
	KUNIT_CASE(queue_first_fills_core_then_queue_then_max),
	KUNIT_CASE(threads_first_fills_max_then_queue),
	KUNIT_CASE(queue_first_grows_to_core_past_idle_workers),
	KUNIT_CASE(threads_first_prefers_an_idle_worker),
	KUNIT_CASE(core_zero_starts_one_worker_for_the_queue),
	KUNIT_CASE(direct_pool_hands_over_or_refuses),
	KUNIT_CASE(unbounded_queue_reaches_max_only_with_threads_first),
	KUNIT_CASE(worker_that_is_spoken_for_is_not_idle),
	KUNIT_CASE(atomic_submit_starts_workers_from_any_context),
	KUNIT_CASE(fifo_runs_the_oldest_first),
	KUNIT_CASE(lifo_runs_the_newest_first),
	KUNIT_CASE(priority_runs_the_highest_first_and_equals_in_order),
	KUNIT_CASE(prestart_starts_only_the_missing_core_workers),
	KUNIT_CASE(prestarted_workers_are_idle_before_they_exist),
	KUNIT_CASE(long_batch_runs_in_order),
	KUNIT_CASE(batch_wakes_a_worker_per_task),
	KUNIT_CASE(batch_returns_the_error_only_if_none_was_taken),
	KUNIT_CASE(batch_stops_at_a_task_that_it_holds_twice),
	KUNIT_CASE(batch_applies_the_policy_to_each_task),
	KUNIT_CASE(batch_wakes_its_workers_before_it_blocks),
	KUNIT_CASE(pending_task_keeps_its_priority),
	KUNIT_CASE(batch_stops_at_an_invalid_task),
	{}
};

HARNESS_SUITE(admission, cases);

MODULE_DESCRIPTION("Tests of how tpool admits tasks");
MODULE_LICENSE("GPL");
