// SPDX-License-Identifier: GPL-2.0
/* Futures: a waiter always wakes, with the result or with the news that there is none. */
#include "family.h"

static struct call *waiter_on(struct kunit *test, struct future_probe *f)
{
	return call_blocked(test, do_future_wait, NULL, f);
}

static void every_waiter_gets_the_result(struct kunit *test)
{
	struct future_probe *f = future_on(test, fixed_pool(test, 1), PROBE_HELD);
	struct call *first = waiter_on(test, f), *second = waiter_on(test, f);

	probe_release(&f->probe);
	KUNIT_EXPECT_EQ(test, call_join(first), ANSWER);
	KUNIT_EXPECT_EQ(test, call_join(second), ANSWER);
	KUNIT_EXPECT_EQ(test, outcome_within(f, 0), ANSWER);
	KUNIT_EXPECT_EQ(test, tpool_future_wait(&f->future, 0, NULL), 0);
	EXPECT_FATE(test, &f->probe, "ran");
}

static void result_is_never_taken_for_an_error(struct kunit *test)
{
	static const long results[] = { -ECANCELED, -ETIMEDOUT, 0, LONG_MIN, LONG_MAX };
	struct tpool *pool = fixed_pool(test, 1);

	for (int i = 0; i < ARRAY_SIZE(results); i++) {
		struct future_probe *f = future_new(test, 0);
		long result = ANSWER;

		f->probe.result = results[i];
		KUNIT_ASSERT_EQ(test, tpool_submit(pool, &f->future.task), 0);
		KUNIT_EXPECT_EQ(test, tpool_future_wait(&f->future, PATIENCE, &result), 0);
		KUNIT_EXPECT_EQ(test, result, results[i]);
	}
}

static void wait_times_out_and_can_be_repeated(struct kunit *test)
{
	struct future_probe *f = future_on(test, fixed_pool(test, 1), PROBE_HELD);
	unsigned long before = jiffies;

	KUNIT_EXPECT_EQ(test, outcome_within(f, 0), -ETIMEDOUT);
	KUNIT_EXPECT_EQ(test, outcome_within(f, 20), -ETIMEDOUT);
	KUNIT_EXPECT_GE(test, jiffies - before, 20);
	probe_release(&f->probe);
	KUNIT_EXPECT_EQ(test, outcome_within(f, PATIENCE), ANSWER);
}

static void signal_ends_only_its_own_wait(struct kunit *test)
{
	struct future_probe *f = future_on(test, fixed_pool(test, 1), PROBE_HELD);
	struct call *signalled = waiter_on(test, f), *other = waiter_on(test, f);

	call_signal(signalled, SIGUSR1);
	KUNIT_EXPECT_EQ(test, call_join(signalled), -ERESTARTSYS);
	probe_release(&f->probe);
	KUNIT_EXPECT_EQ(test, call_join(other), ANSWER);
}

static void check_eviction_by(struct kunit *test, call_fn submit)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 1,
				       .policy = TPOOL_POLICY_DISCARD_OLDEST);
	struct future_probe *old = future_on(test, busy->pool, 0), *new = future_new(test, 0);
	struct call *waiter = waiter_on(test, old);

	KUNIT_ASSERT_EQ(test, submit(busy->pool, &new->future.task), 0);
	KUNIT_EXPECT_EQ(test, call_join(waiter), -ECANCELED);
	EXPECT_FATE(test, busy, "running");

	finish(busy, 1);
	KUNIT_EXPECT_EQ(test, outcome_within(new, 0), ANSWER);
	EXPECT_FATE(test, &old->probe, "untouched");
	EXPECT_STAT(test, busy->pool, dropped, 1);
}

static void eviction_wakes_the_waiter_while_the_worker_is_held(struct kunit *test)
{
	check_eviction_by(test, do_submit);
}

static void eviction_by_an_atomic_submit_wakes_the_waiter(struct kunit *test)
{
	check_eviction_by(test, do_submit_atomic);
}

static void discarded_future_is_cancelled(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .policy = TPOOL_POLICY_DISCARD);
	struct future_probe *f = future_on(test, busy->pool, 0);

	KUNIT_EXPECT_EQ(test, outcome_within(f, PATIENCE), -ECANCELED);
	finish(busy, 1);
	EXPECT_FATE(test, &f->probe, "untouched");
}

static void shutdown_now_wakes_every_waiter(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 5);
	struct future_probe *futures[5];
	struct call *waiters[10];

	for (int i = 0; i < 5; i++)
		futures[i] = future_on(test, busy->pool, 0);
	for (int i = 0; i < 10; i++)
		waiters[i] = waiter_on(test, futures[i / 2]);

	tpool_shutdown_now(busy->pool);
	for (int i = 0; i < 10; i++)
		KUNIT_EXPECT_EQ(test, call_join(waiters[i]), -ECANCELED);
	finish(busy, 1);
	for (int i = 0; i < 5; i++)
		EXPECT_FATE(test, &futures[i]->probe, "untouched");
}

static void result_outlives_an_orderly_shutdown_and_the_pool(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 1);
	struct future_probe *f = future_on(test, busy->pool, 0);
	struct call *waiter = waiter_on(test, f);

	tpool_shutdown(busy->pool);
	probe_release(busy);
	tpool_destroy(pool_disown(test, busy->pool));
	KUNIT_EXPECT_EQ(test, call_join(waiter), ANSWER);
	KUNIT_EXPECT_EQ(test, outcome_within(f, 0), ANSWER);
}

static void cancel_from_an_interrupt_wakes_the_waiter(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 1);
	struct future_probe *f = future_on(test, busy->pool, 0);
	struct call *waiter = waiter_on(test, f);

	KUNIT_EXPECT_TRUE(test, call_in_hardirq(test, do_cancel, busy->pool, &f->future.task));
	KUNIT_EXPECT_EQ(test, call_join(waiter), -ECANCELED);
	KUNIT_EXPECT_EQ(test, outcome_within(f, 0), -ECANCELED);
	finish(busy, 1);
	EXPECT_FATE(test, &f->probe, "untouched");
}

static void running_future_cannot_be_cancelled(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 1);
	struct future_probe *f = future_on(test, pool, PROBE_HELD);
	struct call *canceller;

	AWAIT_START(test, &f->probe);
	KUNIT_EXPECT_FALSE(test, tpool_cancel(pool, &f->future.task));
	canceller = call_blocked(test, do_cancel_sync, pool, &f->future.task);
	probe_release(&f->probe);
	KUNIT_EXPECT_FALSE(test, call_join(canceller));
	KUNIT_EXPECT_EQ(test, outcome_within(f, 0), ANSWER);
}

static void second_submit_is_refused_and_spoils_nothing(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 2);
	struct future_probe *f = future_on(test, busy->pool, 0);
	struct call *waiter = waiter_on(test, f);

	KUNIT_EXPECT_EQ(test, tpool_submit(busy->pool, &f->future.task), -EBUSY);
	finish(busy, 1);
	KUNIT_EXPECT_EQ(test, call_join(waiter), ANSWER);
	EXPECT_FATE(test, &f->probe, "ran");
}

static void refused_future_can_be_submitted_elsewhere(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test);
	struct future_probe *f = future_new(test, 0);

	KUNIT_EXPECT_EQ(test, tpool_submit(busy->pool, &f->future.task), -EAGAIN);
	KUNIT_ASSERT_EQ(test, tpool_submit(fixed_pool(test, 1), &f->future.task), 0);
	KUNIT_EXPECT_EQ(test, outcome_within(f, PATIENCE), ANSWER);
}

static void inline_run_gives_the_result_at_once(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .policy = TPOOL_POLICY_CALLER_RUNS);
	struct future_probe *f = future_on(test, busy->pool, 0);

	KUNIT_EXPECT_EQ(test, outcome_within(f, 0), ANSWER);
	KUNIT_EXPECT_PTR_EQ(test, f->probe.thread, current);
}

static void reinitialised_future_forgets_its_ending(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 1);
	struct future_probe *f = future_on(test, busy->pool, 0);

	KUNIT_ASSERT_TRUE(test, tpool_cancel(busy->pool, &f->future.task));
	KUNIT_ASSERT_EQ(test, outcome_within(f, 0), -ECANCELED);

	tpool_future_init(&f->future, future_probe_call);
	KUNIT_ASSERT_EQ(test, tpool_submit(busy->pool, &f->future.task), 0);
	KUNIT_EXPECT_EQ(test, outcome_within(f, 0), -ETIMEDOUT);
	probe_release(busy);
	KUNIT_EXPECT_EQ(test, outcome_within(f, PATIENCE), ANSWER);
}

static void wait_for_inner(struct probe *probe)
{
	probe->result = outcome_within(probe->data, PATIENCE) + 1;
}

static void task_may_wait_for_a_future_of_its_own_pool(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 2);
	struct future_probe *inner = future_on(test, pool, PROBE_HELD);
	struct future_probe *outer = future_new(test, 0);

	outer->probe.on_run = wait_for_inner;
	outer->probe.data = inner;
	KUNIT_ASSERT_EQ(test, tpool_submit(pool, &outer->future.task), 0);
	AWAIT_START(test, &outer->probe);
	AWAIT(test, !task_is_running(outer->probe.thread));
	probe_release(&inner->probe);
	KUNIT_EXPECT_EQ(test, outcome_within(outer, PATIENCE), ANSWER + 1);
}

static long answer(struct tpool_future *future)
{
	return ANSWER;
}

/* Polling sees the ending at the earliest moment; KASAN sees any touch after it. */
static int submit_wait_and_free(struct tpool *pool, bool poll)
{
	struct tpool_future *future = kmalloc(sizeof(*future), GFP_KERNEL);
	int err;

	if (!future)
		return -ENOMEM;
	tpool_future_init(future, answer);
	err = tpool_submit(pool, &future->task);
	if (!err)
		while ((err = tpool_future_wait(future, poll ? 0 : PATIENCE, NULL)) == -ETIMEDOUT)
			cond_resched();
	kfree(future);
	return err;
}

static void serial_client_is_never_refused_and_may_free_at_once(struct kunit *test)
{
	struct tpool *pool = POOL(test, .core_size = 1, .max_size = 1);

	for (int i = 0; i < 300; i++)
		KUNIT_ASSERT_EQ_MSG(test, submit_wait_and_free(pool, i % 4 == 0), 0, "round %d", i);
	EXPECT_STAT(test, pool, completed, 300);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(every_waiter_gets_the_result),
	KUNIT_CASE(result_is_never_taken_for_an_error),
	KUNIT_CASE(wait_times_out_and_can_be_repeated),
	KUNIT_CASE(signal_ends_only_its_own_wait),
	KUNIT_CASE(eviction_wakes_the_waiter_while_the_worker_is_held),
	KUNIT_CASE(eviction_by_an_atomic_submit_wakes_the_waiter),
	KUNIT_CASE(discarded_future_is_cancelled),
	KUNIT_CASE(shutdown_now_wakes_every_waiter),
	KUNIT_CASE(result_outlives_an_orderly_shutdown_and_the_pool),
	KUNIT_CASE(cancel_from_an_interrupt_wakes_the_waiter),
	KUNIT_CASE(running_future_cannot_be_cancelled),
	KUNIT_CASE(second_submit_is_refused_and_spoils_nothing),
	KUNIT_CASE(refused_future_can_be_submitted_elsewhere),
	KUNIT_CASE(inline_run_gives_the_result_at_once),
	KUNIT_CASE(reinitialised_future_forgets_its_ending),
	KUNIT_CASE(task_may_wait_for_a_future_of_its_own_pool),
	KUNIT_CASE_SLOW(serial_client_is_never_refused_and_may_free_at_once),
	{}
};

HARNESS_SUITE(future, cases);

MODULE_DESCRIPTION("Tests of tpool's futures");
MODULE_LICENSE("GPL");
