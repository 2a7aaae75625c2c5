// SPDX-License-Identifier: GPL-2.0
/* tpool_cancel() and tpool_cancel_sync(). */

#include <linux/mutex.h>

#include "harness.h"

static void cancelled_task_gets_no_callback(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 4);
	struct probe *probes = submit_new(test, busy->pool, 4, 0);

	KUNIT_EXPECT_TRUE(test, tpool_cancel(busy->pool, &probes[1].task));
	KUNIT_EXPECT_TRUE(test, tpool_cancel_sync(busy->pool, &probes[2].task));
	EXPECT_STAT(test, busy->pool, queued, 2);
	EXPECT_STAT(test, busy->pool, cancelled, 2);
	finish(busy, 1);
	EXPECT_FATE(test, &probes[0], "ran");
	EXPECT_FATE(test, &probes[1], "untouched");
	EXPECT_FATE(test, &probes[2], "untouched");
	EXPECT_FATE(test, &probes[3], "ran");
}

static void cancel_is_false_unless_pending(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 1), *probe = probe_new(test, 0);
	struct tpool *pool = busy->pool;

	KUNIT_EXPECT_FALSE(test, tpool_cancel(pool, &probe->task));
	KUNIT_EXPECT_FALSE(test, tpool_cancel_sync(pool, &probe->task));
	KUNIT_ASSERT_EQ(test, probe_submit(pool, probe), 0);
	KUNIT_EXPECT_TRUE(test, tpool_cancel(pool, &probe->task));
	KUNIT_EXPECT_FALSE(test, tpool_cancel(pool, &probe->task));
	finish(busy, 1);
	KUNIT_EXPECT_FALSE(test, tpool_cancel(pool, &busy->task));
	EXPECT_STAT(test, pool, cancelled, 1);
}

static void cancelled_task_may_be_submitted_again(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 1);
	struct probe *probe = submit_new(test, busy->pool, 1, 0);

	KUNIT_EXPECT_TRUE(test, tpool_cancel_sync(busy->pool, &probe->task));
	KUNIT_EXPECT_EQ(test, probe_submit(busy->pool, probe), 0);
	finish(busy, 1);
	EXPECT_FATE(test, probe, "ran");
}

static void cancel_works_in_any_context(struct kunit *test)
{
	struct tpool *pool = BUSY_POOL(test, .queue_capacity = 3)->pool;
	struct probe *probes = submit_new(test, pool, 3, 0);

	KUNIT_EXPECT_TRUE(test, call_in_hardirq(test, do_cancel, pool, &probes[0].task));
	KUNIT_EXPECT_TRUE(test, call_in_softirq(test, do_cancel, pool, &probes[1].task));
	KUNIT_EXPECT_TRUE(test, call_under_spinlock(test, do_cancel, pool, &probes[2].task));
	EXPECT_STAT(test, pool, queued, 0);
}

static void cancel_concerns_only_the_named_pool(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 1);
	struct probe *probe = submit_new(test, busy->pool, 1, 0);
	struct tpool *other = POOL(test, .max_size = 1);

	KUNIT_EXPECT_FALSE(test, tpool_cancel(other, &probe->task));
	KUNIT_EXPECT_FALSE(test, tpool_cancel_sync(other, &probe->task));
	KUNIT_EXPECT_FALSE(test, call_join(call_start(test, do_cancel_sync, other, &busy->task)));
	finish(busy, 1);
	EXPECT_FATE(test, probe, "ran");
}

static void cancel_works_after_shutdown(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 1);
	struct probe *probe = submit_new(test, busy->pool, 1, PROBE_NO_DROP);

	tpool_shutdown_now(busy->pool);
	KUNIT_EXPECT_TRUE(test, tpool_cancel(busy->pool, &probe->task));
	finish(busy, 1);
	EXPECT_FATE(test, probe, "untouched");
}

static void take_mutex(struct probe *probe)
{
	guard(mutex)(probe->data);
}

static void cancel_does_not_wait_for_a_task_that_wants_our_mutex(struct kunit *test)
{
	struct mutex *mutex = zalloc(test, sizeof(*mutex));
	struct probe *busy = BUSY_POOL(test);

	mutex_init(mutex);
	busy->data = mutex;
	busy->on_run = take_mutex;
	scoped_guard(mutex, mutex) {
		probe_release(busy);
		KUNIT_EXPECT_FALSE(test, tpool_cancel(busy->pool, &busy->task));
		EXPECT_FATE(test, busy, "running");
	}
	AWAIT_RUN(test, busy);
}

static void cancel_takes_back_a_resubmission(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test);

	KUNIT_ASSERT_EQ(test, probe_submit(busy->pool, busy), 0);
	KUNIT_EXPECT_TRUE(test, tpool_cancel(busy->pool, &busy->task));
	EXPECT_STAT(test, busy->pool, queued, 0);
	finish(busy, 1);
	EXPECT_FATE(test, busy, "ran");
}

static void expect_sync_waits(struct kunit *test, struct probe *running, bool was_pending)
{
	struct call *cancel = call_blocked(test, do_cancel_sync, running->pool, &running->task);

	probe_release(running);
	KUNIT_EXPECT_EQ(test, call_join(cancel), was_pending);
	EXPECT_FATE(test, running, "ran");
}

static void cancel_sync_waits_for_the_run(struct kunit *test)
{
	expect_sync_waits(test, BUSY_POOL(test), false);
}

static void cancel_sync_takes_back_a_resubmission_and_waits(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test);

	KUNIT_ASSERT_EQ(test, probe_submit(busy->pool, busy), 0);
	expect_sync_waits(test, busy, true);
}

static void cancel_sync_waits_for_no_other_task(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 1);

	submit_new(test, busy->pool, 1, PROBE_HELD);
	expect_sync_waits(test, busy, false);
}

static void cancel_sync_defeats_a_task_that_resubmits_itself(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test);

	busy->on_run = probe_resubmit;
	expect_sync_waits(test, busy, false);
	KUNIT_EXPECT_EQ(test, busy->result, -EBUSY);
}

static void cancel_sync_stops_a_free_running_loop(struct kunit *test)
{
	struct tpool *pool = POOL(test, .core_size = 2, .max_size = 2, .queue_capacity = 1);
	struct probe *probe = probe_new(test, 0);

	probe->on_run = probe_resubmit;
	for (int round = 0; round < 20; round++) {
		int before = runs_of(probe);

		KUNIT_ASSERT_EQ(test, probe_submit(pool, probe), 0);
		AWAIT_EVENT(test, runs_of(probe) > before + round);
		tpool_cancel_sync(pool, &probe->task);
		KUNIT_ASSERT_EQ(test, starts_of(probe), runs_of(probe));
		EXPECT_STAT(test, pool, active, 0);
		EXPECT_STAT(test, pool, queued, 0);
	}
}

static void task_is_busy_until_every_cancel_sync_returns(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test);
	struct call *first = call_blocked(test, do_cancel_sync, busy->pool, &busy->task);

	KUNIT_EXPECT_EQ(test, probe_submit(busy->pool, busy), -EBUSY);
	expect_sync_waits(test, busy, false);
	KUNIT_EXPECT_FALSE(test, call_join(first));
	KUNIT_EXPECT_EQ(test, probe_submit(busy->pool, busy), 0);
}

static void cancel_self(struct probe *probe)
{
	probe->result = tpool_cancel_sync(probe->pool, &probe->task);
}

static void cancel_sync_from_own_run_does_not_wait(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test);

	busy->on_run = cancel_self;
	KUNIT_ASSERT_EQ(test, probe_submit(busy->pool, busy), 0);
	finish(busy, 1);
	KUNIT_EXPECT_TRUE(test, busy->result);
	EXPECT_FATE(test, busy, "ran");
}

static void cancel_sync_from_own_drop_does_not_wait(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .policy = TPOOL_POLICY_DISCARD);
	struct probe *probe = probe_new(test, 0);

	probe->on_drop = cancel_self;
	KUNIT_ASSERT_EQ(test, probe_submit(busy->pool, probe), 0);
	KUNIT_EXPECT_FALSE(test, probe->result);
	EXPECT_FATE(test, probe, "rejected");
}

static void cancel_and_run_never_both_win(struct kunit *test)
{
	struct tpool *pool = POOL(test, .core_size = 2, .max_size = 2, .queue_capacity = 1);
	struct probe *probe = probe_new(test, 0);
	int rounds = 0, cancelled = 0;
	ktime_t delay = 0;

	/* The delay moves towards the loser, so the race is close on a machine of any speed. */
	while (rounds < 500 || (rounds < 50000 && !(cancelled && runs_of(probe)))) {
		ktime_t until;
		bool won;

		KUNIT_ASSERT_EQ(test, probe_submit(pool, probe), 0);
		for (until = ktime_get() + delay; ktime_before(ktime_get(), until);)
			cond_resched();
		won = tpool_cancel_sync(pool, &probe->task);
		delay = won ? delay + delay / 8 + NSEC_PER_USEC : delay - delay / 4;
		cancelled += won;
		rounds++;
	}
	KUNIT_EXPECT_GT(test, cancelled, 0);
	KUNIT_EXPECT_GT(test, runs_of(probe), 0);
	KUNIT_EXPECT_EQ(test, cancelled + runs_of(probe), rounds);
	EXPECT_STAT(test, pool, cancelled, cancelled);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(cancelled_task_gets_no_callback),
	KUNIT_CASE(cancel_is_false_unless_pending),
	KUNIT_CASE(cancelled_task_may_be_submitted_again),
	KUNIT_CASE(cancel_works_in_any_context),
	KUNIT_CASE(cancel_concerns_only_the_named_pool),
	KUNIT_CASE(cancel_works_after_shutdown),
	KUNIT_CASE(cancel_does_not_wait_for_a_task_that_wants_our_mutex),
	KUNIT_CASE(cancel_takes_back_a_resubmission),
	KUNIT_CASE(cancel_sync_waits_for_the_run),
	KUNIT_CASE(cancel_sync_takes_back_a_resubmission_and_waits),
	KUNIT_CASE(cancel_sync_waits_for_no_other_task),
	KUNIT_CASE(cancel_sync_defeats_a_task_that_resubmits_itself),
	KUNIT_CASE(cancel_sync_stops_a_free_running_loop),
	KUNIT_CASE(task_is_busy_until_every_cancel_sync_returns),
	KUNIT_CASE(cancel_sync_from_own_run_does_not_wait),
	KUNIT_CASE(cancel_sync_from_own_drop_does_not_wait),
	KUNIT_CASE(cancel_and_run_never_both_win),
	{}
};

HARNESS_SUITE(cancel, cases);

MODULE_DESCRIPTION("Tests of cancelling tpool tasks");
MODULE_LICENSE("GPL");
