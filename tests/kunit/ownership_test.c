// SPDX-License-Identifier: GPL-2.0
/* Who owns a task when, and how each submission ends. */

#include <linux/slab.h>

#include "harness.h"

static void plain_task_fits_in_96_bytes(struct kunit *test)
{
	KUNIT_EXPECT_LE(test, sizeof(struct tpool_task), 96);
}

static void accepted_task_runs_once_on_a_worker(struct kunit *test)
{
	struct probe *probe = submit_new(test, POOL(test, .max_size = 1), 1, 0);

	finish(probe, 1);
	EXPECT_FATE(test, probe, "ran");
	KUNIT_EXPECT_PTR_NE(test, probe->thread, current);
	EXPECT_STAT(test, probe->pool, accepted, 1);
	EXPECT_STAT(test, probe->pool, completed, 1);
}

static void refused_task_stays_with_the_caller(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test), *probe = probe_new(test, 0);

	KUNIT_EXPECT_EQ(test, probe_submit(busy->pool, probe), -EAGAIN);
	finish(busy, 1);
	EXPECT_FATE(test, probe, "untouched");
	KUNIT_EXPECT_EQ(test, probe_submit(busy->pool, probe), 0);
	AWAIT_RUN(test, probe);
}

static void task_without_run_is_invalid(struct kunit *test)
{
	struct tpool_task *task = zalloc(test, sizeof(*task));
	struct tpool *pool = POOL(test, .max_size = 1);

	tpool_task_init(task, NULL, NULL);
	KUNIT_EXPECT_EQ(test, tpool_submit(pool, task), -EINVAL);
	EXPECT_STAT(test, pool, accepted, 0);
}

static void pending_task_is_busy_on_every_pool(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 4);
	struct probe *probe = submit_new(test, busy->pool, 1, 0);
	struct tpool *pools[] = { busy->pool, POOL(test, .max_size = 1) };

	for (int i = 0; i < ARRAY_SIZE(pools); i++) {
		KUNIT_EXPECT_EQ(test, tpool_submit(pools[i], &probe->task), -EBUSY);
		KUNIT_EXPECT_EQ(test, tpool_submit_atomic(pools[i], &probe->task), -EBUSY);
		KUNIT_EXPECT_EQ(test, tpool_submit_timeout(pools[i], &probe->task, 1), -EBUSY);
	}
	finish(busy, 1);
	EXPECT_FATE(test, probe, "ran");
	EXPECT_STAT(test, busy->pool, rejected, 0);
}

static void pending_task_is_busy_rather_than_discarded(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 1, .policy = TPOOL_POLICY_DISCARD);
	struct probe *probe = submit_new(test, busy->pool, 1, 0);

	KUNIT_EXPECT_EQ(test, probe_submit(busy->pool, probe), -EBUSY);
	EXPECT_FATE(test, probe, "untouched");
}

static void run_and_free(struct tpool_task *task)
{
	kfree(task);
}

static void drop_and_free(struct tpool_task *task, enum tpool_drop_reason why)
{
	kfree(task);
}

/* KASAN sees a late touch, and kmemleak a task that got neither callback. */
static void submit_self_freeing(struct kunit *test, struct tpool *pool, call_fn submit)
{
	struct tpool_task *task = kmalloc(sizeof(*task), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, task);
	tpool_task_init(task, run_and_free, drop_and_free);
	KUNIT_ASSERT_EQ(test, submit(pool, task), 0);
}

static void run_may_free_its_task(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 1,
				       .policy = TPOOL_POLICY_CALLER_RUNS);

	submit_self_freeing(test, busy->pool, do_submit);
	submit_self_freeing(test, busy->pool, do_submit);
	finish(busy, 1);
	EXPECT_STAT(test, busy->pool, completed, 2);
	EXPECT_STAT(test, busy->pool, caller_ran, 1);
}

static void drop_may_free_its_task(struct kunit *test)
{
	struct tpool *pool = BUSY_POOL(test, .queue_capacity = 1,
				       .policy = TPOOL_POLICY_DISCARD_OLDEST)->pool;

	submit_self_freeing(test, pool, do_submit);
	submit_self_freeing(test, pool, do_submit);
	submit_self_freeing(test, pool, do_submit_atomic);
	KUNIT_ASSERT_EQ(test, tune(pool, policy, TPOOL_POLICY_DISCARD), 0);
	submit_self_freeing(test, pool, do_submit);
	submit_self_freeing(test, pool, do_submit_atomic);
	tpool_shutdown_now(pool);
	AWAIT_STAT(test, pool, dropped, 5);
}

static void resubmit_nine_times(struct probe *probe)
{
	if (starts_of(probe) < 10)
		KUNIT_EXPECT_EQ(probe->test, probe_submit(probe->pool, probe), 0);
}

static void run_may_resubmit_to_a_saturated_pool(struct kunit *test)
{
	struct probe *probe = BUSY_POOL(test);

	probe->on_run = resubmit_nine_times;
	finish(probe, 1);
	KUNIT_EXPECT_EQ(test, runs_of(probe), 10);
}

static void submit_to_data(struct probe *probe)
{
	probe->result = tpool_submit_atomic(probe->data, &probe->task);
}

static void drop_may_pass_its_task_to_another_pool(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .policy = TPOOL_POLICY_DISCARD);
	struct probe *probe = probe_new(test, 0);

	probe->data = POOL(test, .max_size = 1);
	probe->on_drop = submit_to_data;
	KUNIT_ASSERT_EQ(test, probe_submit(busy->pool, probe), 0);
	KUNIT_ASSERT_EQ(test, probe->result, 0);
	AWAIT_RUN(test, probe);
}

static void resubmitted_task_waits_for_its_own_run(struct kunit *test)
{
	struct tpool *pool = POOL(test, .core_size = 2, .max_size = 2);
	struct probe *probe = occupy(test, pool, 1);

	KUNIT_ASSERT_EQ(test, probe_submit(pool, probe), 0);
	KUNIT_EXPECT_EQ(test, probe_submit(pool, probe), -EBUSY);
	submit_new(test, pool, 1, 0);
	AWAIT_STAT(test, pool, completed, 1);
	EXPECT_STAT(test, pool, queued, 1);
	EXPECT_STAT(test, pool, active, 1);
	KUNIT_EXPECT_EQ(test, starts_of(probe), 1);
	finish(probe, 1);
	KUNIT_EXPECT_EQ(test, runs_of(probe), 2);
}

static void resubmitted_task_takes_up_capacity(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 1);

	KUNIT_ASSERT_EQ(test, probe_submit(busy->pool, busy), 0);
	KUNIT_EXPECT_EQ(test, probe_submit(busy->pool, probe_new(test, 0)), -EAGAIN);
}

static void resubmitted_task_does_not_starve_the_queue(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 1);
	struct probe *queued = submit_new(test, busy->pool, 1, 0);

	KUNIT_ASSERT_EQ(test, probe_submit(busy->pool, busy), 0);
	finish(busy, 1);
	KUNIT_EXPECT_EQ(test, queued->order, 2);
	KUNIT_EXPECT_EQ(test, busy->order, 3);
}

static void running_task_may_start_on_another_pool(struct kunit *test)
{
	struct probe *probe = BUSY_POOL(test);

	KUNIT_ASSERT_EQ(test, probe_submit(POOL(test, .max_size = 1), probe), 0);
	AWAIT_EVENT(test, starts_of(probe) == 2);
}

static void init_makes_a_new_task_at_a_running_address(struct kunit *test)
{
	struct tpool *pool = POOL(test, .core_size = 2, .max_size = 2);
	struct probe *probe = occupy(test, pool, 1);

	tpool_task_init(&probe->task, probe_run, probe_drop);
	KUNIT_EXPECT_FALSE(test, call_join(call_start(test, do_cancel_sync, pool, &probe->task)));
	KUNIT_ASSERT_EQ(test, probe_submit(pool, probe), 0);
	AWAIT_EVENT(test, starts_of(probe) == 2);
}

static void atomic_drop_needs_no_free_worker(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .policy = TPOOL_POLICY_DISCARD);
	struct probe *probe = probe_new(test, 0);

	KUNIT_ASSERT_EQ(test, call_in_hardirq(test, do_submit_atomic, busy->pool, &probe->task), 0);
	AWAIT_DROP(test, probe);
	EXPECT_FATE(test, probe, "rejected");
	KUNIT_EXPECT_PTR_NE(test, probe->thread, current);
}

/* A drop must not sleep, so holding one means spinning. */
static void spin_while_held(struct probe *probe)
{
	struct harness *harness = harness_of(probe->test);

	probe_count(probe, &probe->starts);
	while (READ_ONCE(probe->held) && !READ_ONCE(harness->ending))
		cpu_relax();
}

/* Two drops on a pool with nothing else to do: one in progress, and one behind it. */
static struct probe *stalled_drops(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .policy = TPOOL_POLICY_DISCARD);
	struct probe *probes = probes_new(test, 2, PROBE_HELD);

	probes[0].on_drop = spin_while_held;
	probes[0].pool = busy->pool;
	KUNIT_ASSERT_EQ(test, tpool_submit_atomic(busy->pool, &probes[0].task), 0);
	AWAIT_START(test, &probes[0]);
	KUNIT_ASSERT_EQ(test, tpool_submit_atomic(busy->pool, &probes[1].task), 0);
	probe_release(busy);
	AWAIT_STAT(test, busy->pool, completed, 1);
	return probes;
}

static void undelivered_drop_keeps_the_task_busy(struct kunit *test)
{
	struct probe *probes = stalled_drops(test);

	KUNIT_EXPECT_EQ(test, tpool_submit(probes->pool, &probes[1].task), -EBUSY);
	KUNIT_EXPECT_FALSE(test, tpool_cancel(probes->pool, &probes[1].task));
	probe_release(probes);
	AWAIT_DROP(test, &probes[1]);
	EXPECT_FATE(test, &probes[1], "rejected");
}

static void expect_wait_for_drop(struct kunit *test, struct probe *probes, call_fn fn,
				 struct probe *awaited)
{
	struct call *call = call_blocked(test, fn, probes->pool, &awaited->task);

	probe_release(probes);
	KUNIT_EXPECT_EQ(test, call_join(call), 0);
	KUNIT_EXPECT_EQ(test, drops_of(awaited), 1);
}

static void flush_waits_for_an_undelivered_drop(struct kunit *test)
{
	struct probe *probes = stalled_drops(test);

	expect_wait_for_drop(test, probes, do_flush, &probes[1]);
}

static void destroy_waits_for_an_undelivered_drop(struct kunit *test)
{
	struct probe *probes = stalled_drops(test);

	pool_disown(test, probes->pool);
	expect_wait_for_drop(test, probes, do_destroy, &probes[1]);
}

static void cancel_sync_waits_for_an_undelivered_drop(struct kunit *test)
{
	struct probe *probes = stalled_drops(test);

	expect_wait_for_drop(test, probes, do_cancel_sync, &probes[1]);
}

static void cancel_sync_waits_for_a_drop_in_progress(struct kunit *test)
{
	struct probe *probes = stalled_drops(test);

	expect_wait_for_drop(test, probes, do_cancel_sync, &probes[0]);
}

/* stats_of() checks the sum. */
static void every_snapshot_of_a_working_pool_adds_up(struct kunit *test)
{
	struct tpool *pool = POOL(test, .max_size = 3, .queue_capacity = 2,
				  .policy = TPOOL_POLICY_DISCARD_OLDEST);
	struct probe *probes = probes_new(test, 8, 0);
	int endings = 0;

	for (int i = 0; i < 1000; i++) {
		tpool_submit_atomic(pool, &probes[i % 8].task);
		if (i % 3 == 0)
			endings += tpool_cancel(pool, &probes[i % 7].task);
		stats_of(test, pool);
	}
	KUNIT_ASSERT_EQ(test, tpool_drain(pool), 0);
	for (int i = 0; i < 8; i++)
		endings += runs_of(&probes[i]) + drops_of(&probes[i]);
	EXPECT_STAT(test, pool, accepted, endings);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(plain_task_fits_in_96_bytes),
	KUNIT_CASE(accepted_task_runs_once_on_a_worker),
	KUNIT_CASE(refused_task_stays_with_the_caller),
	KUNIT_CASE(task_without_run_is_invalid),
	KUNIT_CASE(pending_task_is_busy_on_every_pool),
	KUNIT_CASE(pending_task_is_busy_rather_than_discarded),
	KUNIT_CASE(run_may_free_its_task),
	KUNIT_CASE(drop_may_free_its_task),
	KUNIT_CASE(run_may_resubmit_to_a_saturated_pool),
	KUNIT_CASE(drop_may_pass_its_task_to_another_pool),
	KUNIT_CASE(resubmitted_task_waits_for_its_own_run),
	KUNIT_CASE(resubmitted_task_takes_up_capacity),
	KUNIT_CASE(resubmitted_task_does_not_starve_the_queue),
	KUNIT_CASE(running_task_may_start_on_another_pool),
	KUNIT_CASE(init_makes_a_new_task_at_a_running_address),
	KUNIT_CASE(atomic_drop_needs_no_free_worker),
	KUNIT_CASE(undelivered_drop_keeps_the_task_busy),
	KUNIT_CASE(flush_waits_for_an_undelivered_drop),
	KUNIT_CASE(destroy_waits_for_an_undelivered_drop),
	KUNIT_CASE(cancel_sync_waits_for_an_undelivered_drop),
	KUNIT_CASE(cancel_sync_waits_for_a_drop_in_progress),
	KUNIT_CASE(every_snapshot_of_a_working_pool_adds_up),
	{}
};

HARNESS_SUITE(ownership, cases);

MODULE_DESCRIPTION("Tests of who owns a tpool task");
MODULE_LICENSE("GPL");
