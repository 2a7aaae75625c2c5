// SPDX-License-Identifier: GPL-2.0
/* The flags of a submit, under each policy and queue order. */
#include "variants.h"

#define ATOMIC	TPOOL_SUBMIT_ATOMIC
#define FORCE	TPOOL_SUBMIT_FORCE
#define FRONT	TPOOL_SUBMIT_FRONT
#define NOQUEUE	TPOOL_SUBMIT_NOQUEUE

static int try_new(struct kunit *test, struct tpool *pool, unsigned int flags)
{
	return tpool_submit_flags(pool, &probe_new(test, 0)->task, flags);
}

/* A new probe, which @pool has to accept. */
static struct probe *ranked(struct kunit *test, struct tpool *pool, unsigned int flags,
			    int priority)
{
	struct probe *probe = probe_new(test, 0);

	probe->pool = pool;
	tpool_task_set_priority(&probe->task, priority);
	KUNIT_ASSERT_EQ(test, tpool_submit_flags(pool, &probe->task, flags), 0);
	return probe;
}

static struct probe *flagged(struct kunit *test, struct tpool *pool, unsigned int flags)
{
	return ranked(test, pool, flags, 0);
}

/* Its one place in the queue is taken, and it has the case's policy. */
static struct probe *saturated_pool(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 1, .policy = variant_of(test),
				       .ops = &exfull_ops);

	busy->other = submit_new(test, busy->pool, 1, 0);
	return busy;
}

static long do_submit_no_flags(struct tpool *pool, void *task)
{
	return tpool_submit_flags(pool, task, 0);
}

static long do_submit_front(struct tpool *pool, void *task)
{
	return tpool_submit_flags(pool, task, FRONT);
}

static void without_flags_a_submit_may_run_the_task_or_block(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .policy = TPOOL_POLICY_CALLER_RUNS);
	struct call *submit;

	KUNIT_EXPECT_PTR_EQ(test, flagged(test, busy->pool, 0)->thread, current);
	KUNIT_ASSERT_EQ(test, tune(busy->pool, policy, TPOOL_POLICY_BLOCK), 0);
	submit = call_blocked(test, do_submit_no_flags, busy->pool, &probe_new(test, 0)->task);
	probe_release(busy);
	KUNIT_EXPECT_EQ(test, call_join(submit), 0);
}

static void unknown_or_contrary_flags_are_invalid(struct kunit *test)
{
	const unsigned int known = ATOMIC | FORCE | FRONT | NOQUEUE;
	struct tpool *pool = fixed_pool(test, 1);
	struct probe *probe = probe_new(test, 0);

	for (unsigned int flag = 1; flag; flag <<= 1) {
		if (flag & known)
			continue;
		KUNIT_EXPECT_EQ(test, tpool_submit_flags(pool, &probe->task, flag), -EINVAL);
		KUNIT_EXPECT_EQ(test, tpool_submit_on(pool, 0, &probe->task, flag), -EINVAL);
	}
	KUNIT_EXPECT_EQ(test, tpool_submit_flags(pool, &probe->task, NOQUEUE | FORCE), -EINVAL);
	KUNIT_EXPECT_EQ(test, tpool_submit_flags(pool, &probe->task, NOQUEUE | FRONT), -EINVAL);
	EXPECT_STAT(test, pool, accepted, 0);
	KUNIT_EXPECT_EQ(test, tpool_submit_flags(pool, &probe->task, ATOMIC | FORCE | FRONT), 0);
	AWAIT_RUN(test, probe);
}

static void no_flag_gets_past_a_pending_task_or_a_shutdown(struct kunit *test)
{
	static const unsigned int flags[] = { ATOMIC, FORCE, FRONT, NOQUEUE };
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 2);
	struct probe *queued = submit_new(test, busy->pool, 2, 0);

	for (int i = 0; i < ARRAY_SIZE(flags); i++)
		KUNIT_EXPECT_EQ(test, tpool_submit_flags(busy->pool, &queued[1].task, flags[i]),
				-EBUSY);
	tpool_shutdown(busy->pool);
	for (int i = 0; i < ARRAY_SIZE(flags); i++)
		KUNIT_EXPECT_EQ(test, try_new(test, busy->pool, flags[i]), -ESHUTDOWN);
	finish(busy, 1);
	KUNIT_EXPECT_LT(test, queued[0].order, queued[1].order);
}

static long do_submit_flag_atomic(struct tpool *pool, void *task)
{
	return tpool_submit_flags(pool, task, ATOMIC);
}

static void atomic_neither_sleeps_nor_calls_back(struct kunit *test)
{
	static const int results[] = {
		[TPOOL_POLICY_ABORT] = -EAGAIN,
		[TPOOL_POLICY_CALLER_RUNS] = -EAGAIN,
		[TPOOL_POLICY_BLOCK] = -EAGAIN,
		[TPOOL_POLICY_CUSTOM] = -EXFULL,
	};
	struct probe *busy = saturated_pool(test), *probe = probe_new(test, 0);
	struct probe *victim = variant_of(test) == TPOOL_POLICY_DISCARD ? probe : busy->other;
	long err = call_in_hardirq(test, do_submit_flag_atomic, busy->pool, &probe->task);

	KUNIT_ASSERT_EQ(test, err, results[variant_of(test)]);
	if (!err) {
		AWAIT_DROP(test, victim);
		KUNIT_EXPECT_PTR_NE(test, victim->thread, current);
	}
}

static long do_force_atomic(struct tpool *pool, void *task)
{
	return tpool_submit_flags(pool, task, ATOMIC | FORCE);
}

static void force_queues_in_a_saturated_pool(struct kunit *test)
{
	struct probe *busy = saturated_pool(test), *first = flagged(test, busy->pool, FORCE);
	struct future_probe *f = future_new(test, 0);

	KUNIT_EXPECT_EQ(test, call_in_hardirq(test, do_force_atomic, busy->pool, &f->future.task),
			0);
	EXPECT_STAT(test, busy->pool, queued, 3);
	EXPECT_STAT(test, busy->pool, threads, 1);
	EXPECT_STAT(test, busy->pool, rejected, 0);
	finish(busy, 1);
	KUNIT_EXPECT_EQ(test, busy->other->order, 2);
	KUNIT_EXPECT_EQ(test, first->order, 3);
	KUNIT_EXPECT_EQ(test, outcome_within(f, 0), ANSWER);
}

static void force_grows_the_pool_before_it_overfills_the_queue(struct kunit *test)
{
	struct tpool *pool = POOL(test, .max_size = 2, .queue_capacity = TPOOL_QUEUE_DIRECT);
	struct probe *probes = probes_new(test, 3, PROBE_HELD);

	for (int i = 0; i < 3; i++)
		KUNIT_ASSERT_EQ(test, tpool_submit_flags(pool, &probes[i].task, FORCE), 0);
	AWAIT_START(test, &probes[0]);
	AWAIT_START(test, &probes[1]);
	EXPECT_STAT(test, pool, queued, 1);
	probe_release(&probes[1]);
	AWAIT_START(test, &probes[2]);
}

static void forced_task_takes_up_capacity_and_passes_blocked_submitters(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 1);
	struct probe *first = flagged(test, busy->pool, FORCE), *second;
	struct call *submit;

	KUNIT_EXPECT_EQ(test, try_new(test, busy->pool, 0), -EAGAIN);
	submit = call_blocked(test, do_submit_timeout, busy->pool, &probe_new(test, 0)->task);
	second = flagged(test, busy->pool, FORCE);
	KUNIT_EXPECT_TRUE(test, tpool_cancel(busy->pool, &first->task));
	KUNIT_EXPECT_TRUE(test, call_sleeps(submit));
	KUNIT_EXPECT_TRUE(test, tpool_cancel(busy->pool, &second->task));
	KUNIT_EXPECT_EQ(test, call_join(submit), 0);
}

static void eviction_passes_over_a_task_forced_into_a_pool_with_room(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 2, .queue_order = variant_of(test),
				       .policy = TPOOL_POLICY_DISCARD_OLDEST);
	struct probe *forced = ranked(test, busy->pool, FORCE, -1);
	struct probe *plain = submit_new(test, busy->pool, 2, 0);

	finish(busy, 1);
	EXPECT_FATE(test, forced, "ran");
	EXPECT_FATE(test, &plain[0], "evicted");
	EXPECT_FATE(test, &plain[1], "ran");
}

static void with_only_forced_tasks_queued_the_new_one_is_dropped(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 1, .queue_order = variant_of(test),
				       .policy = TPOOL_POLICY_DISCARD_OLDEST);

	flagged(test, busy->pool, FORCE);
	flagged(test, busy->pool, FORCE | FRONT);
	EXPECT_FATE(test, ranked(test, busy->pool, 0, 1), "rejected");
	finish(busy, 1);
	EXPECT_STAT(test, busy->pool, completed, 3);
}

static void forced_task_keeps_its_turn(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 8, .queue_order = variant_of(test));
	struct probe *probes[5];

	for (int i = 0; i < 5; i++)
		probes[i] = flagged(test, busy->pool, i % 2 ? FORCE : 0);
	finish(busy, 1);
	for (int i = 0; i < 5; i++)
		KUNIT_EXPECT_EQ(test, probes[i]->order,
				variant_of(test) == TPOOL_ORDER_LIFO ? 6 - i : 2 + i);
}

static void expiry_passes_over_a_forced_task(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 2, .queue_order = variant_of(test));
	struct probe *forced = flagged(test, busy->pool, FORCE), *plain;

	KUNIT_ASSERT_EQ(test, tune(busy->pool, expire_after_ms, 10), 0);
	plain = flagged(test, busy->pool, 0);
	AWAIT_DROP(test, plain);
	KUNIT_EXPECT_EQ(test, plain->why, TPOOL_DROP_EXPIRED);
	finish(busy, 1);
	EXPECT_FATE(test, forced, "ran");
}

static void force_during_its_own_run_protects_it_in_the_queue(struct kunit *test)
{
	struct probe *first = BUSY_POOL(test, .queue_capacity = 2,
					.policy = TPOOL_POLICY_DISCARD_OLDEST);
	struct probe *second = submit_new(test, first->pool, 1, PROBE_HELD), *plain;

	KUNIT_ASSERT_EQ(test, tpool_submit_flags(first->pool, &first->task, FORCE), 0);
	probe_release(first);
	AWAIT_START(test, second);
	plain = submit_new(test, first->pool, 2, 0);
	finish(second, 1);
	KUNIT_EXPECT_EQ(test, runs_of(first), 2);
	EXPECT_FATE(test, &plain[0], "evicted");
}

static void shutdown_now_drops_a_forced_task(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test), *forced = flagged(test, busy->pool, FORCE);

	tpool_shutdown_now(busy->pool);
	AWAIT_DROP(test, forced);
	EXPECT_FATE(test, forced, "shut down");
}

static void flags_last_for_one_submit(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 3,
				       .policy = TPOOL_POLICY_DISCARD_OLDEST);
	struct probe *was_forced = flagged(test, busy->pool, FORCE);
	struct probe *was_front = flagged(test, busy->pool, FRONT), *plain;

	KUNIT_ASSERT_TRUE(test, tpool_cancel(busy->pool, &was_forced->task));
	KUNIT_ASSERT_TRUE(test, tpool_cancel(busy->pool, &was_front->task));
	KUNIT_ASSERT_EQ(test, probe_submit(busy->pool, was_forced), 0);
	plain = flagged(test, busy->pool, 0);
	KUNIT_ASSERT_EQ(test, probe_submit(busy->pool, was_front), 0);
	flagged(test, busy->pool, 0);
	finish(busy, 1);
	EXPECT_FATE(test, was_forced, "evicted");
	KUNIT_EXPECT_LT(test, plain->order, was_front->order);
}

static void front_runs_before_all_that_are_queued(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 8, .queue_order = variant_of(test));
	struct probe *earlier, *later;

	flagged(test, busy->pool, 0);
	flagged(test, busy->pool, FORCE);
	timed_on(test, busy->pool, 0, 0);
	earlier = flagged(test, busy->pool, FRONT | FORCE);
	later = flagged(test, busy->pool, FRONT);
	finish(busy, 1);
	KUNIT_EXPECT_EQ(test, later->order, 2);
	KUNIT_EXPECT_EQ(test, earlier->order, 3);
}

static void front_passes_only_its_equals_in_priority_order(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 8,
				       .queue_order = TPOOL_ORDER_PRIORITY);
	struct probe *low = ranked(test, busy->pool, 0, 1), *equal = ranked(test, busy->pool, 0, 2);
	struct probe *high = ranked(test, busy->pool, 0, 3);
	struct probe *front = ranked(test, busy->pool, FRONT, 2);

	finish(busy, 1);
	KUNIT_EXPECT_EQ(test, high->order, 2);
	KUNIT_EXPECT_EQ(test, front->order, 3);
	KUNIT_EXPECT_EQ(test, equal->order, 4);
	KUNIT_EXPECT_EQ(test, low->order, 5);
}

static void front_during_its_own_run_goes_first_after_that_run(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 2, .queue_order = variant_of(test));

	submit_new(test, busy->pool, 2, 0);
	KUNIT_ASSERT_EQ(test, tpool_submit_flags(busy->pool, &busy->task, FRONT), 0);
	finish(busy, 1);
	KUNIT_EXPECT_EQ(test, runs_of(busy), 2);
	KUNIT_EXPECT_EQ(test, busy->order, 2);
}

static void front_needs_room_and_keeps_its_claim_while_it_waits(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 2), *front = probe_new(test, 0);
	struct probe *queued = submit_new(test, busy->pool, 2, 0);
	struct call *submit;

	KUNIT_EXPECT_EQ(test, try_new(test, busy->pool, FRONT), -EAGAIN);
	KUNIT_ASSERT_EQ(test, tune(busy->pool, policy, TPOOL_POLICY_BLOCK), 0);
	submit = call_blocked(test, do_submit_front, busy->pool, &front->task);
	KUNIT_EXPECT_TRUE(test, tpool_cancel(busy->pool, &queued[1].task));
	KUNIT_EXPECT_EQ(test, call_join(submit), 0);
	finish(busy, 1);
	KUNIT_EXPECT_EQ(test, front->order, 2);
}

static void front_task_is_not_taken_for_the_oldest(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 2, .queue_order = variant_of(test),
				       .policy = TPOOL_POLICY_DISCARD_OLDEST);
	struct probe *oldest = flagged(test, busy->pool, 0);
	struct probe *front = flagged(test, busy->pool, FRONT);

	flagged(test, busy->pool, 0);
	EXPECT_FATE(test, oldest, "evicted");
	EXPECT_FATE(test, front, "untouched");
	flagged(test, busy->pool, 0);
	EXPECT_FATE(test, front, "evicted");
}

static void flush_goes_by_acceptance_and_not_by_place(struct kunit *test)
{
	struct tpool *pool = POOL(test, .core_size = 2, .max_size = 2, .queue_capacity = 8,
				  .queue_order = variant_of(test));
	struct probe *busy = occupy(test, pool, 2), *held = probes_new(test, 2, PROBE_HELD);
	struct call *flush;

	KUNIT_ASSERT_EQ(test, tpool_submit_flags(pool, &held[0].task, FRONT), 0);
	flush = call_blocked(test, do_flush, pool, NULL);
	KUNIT_ASSERT_EQ(test, tpool_submit_flags(pool, &held[1].task, FRONT), 0);
	flagged(test, pool, FRONT);
	probes_release(busy, 2);
	AWAIT_START(test, &held[0]);
	AWAIT_START(test, &held[1]);
	KUNIT_EXPECT_TRUE(test, call_sleeps(flush));
	probe_release(&held[0]);
	KUNIT_EXPECT_EQ(test, call_join(flush), 0);
}

static void noqueue_takes_an_idle_worker(struct kunit *test)
{
	struct tpool *pool = POOL(test, .core_size = 1, .max_size = 2, .queue_capacity = 8);
	struct probe *probe;

	finish(occupy(test, pool, 1), 1);
	probe = flagged(test, pool, NOQUEUE);
	AWAIT_RUN(test, probe);
	EXPECT_STAT(test, pool, largest, 1);
}

static long do_noqueue_atomic(struct tpool *pool, void *task)
{
	return tpool_submit_flags(pool, task, ATOMIC | NOQUEUE);
}

static void noqueue_has_a_new_worker_to_itself_though_the_queue_has_room(struct kunit *test)
{
	struct tpool *pool = POOL(test, .core_size = 1, .max_size = 2, .queue_capacity = 8,
				  .queue_order = variant_of(test));
	struct probe *probe = probe_new(test, PROBE_HELD), *queued;

	occupy(test, pool, 1);
	queued = ranked(test, pool, 0, 9);
	KUNIT_ASSERT_EQ(test, call_in_hardirq(test, do_noqueue_atomic, pool, &probe->task), 0);
	AWAIT_START(test, probe);
	EXPECT_FATE(test, queued, "untouched");
	EXPECT_STAT(test, pool, threads, 2);
}

static void noqueue_without_a_worker_fails_whatever_the_policy(struct kunit *test)
{
	struct probe *busy = saturated_pool(test), *probe = probe_new(test, 0);

	KUNIT_EXPECT_EQ(test, tpool_submit_flags(busy->pool, &probe->task, NOQUEUE), -EAGAIN);
	EXPECT_FATE(test, busy->other, "untouched");
	KUNIT_ASSERT_TRUE(test, tpool_cancel(busy->pool, &busy->other->task));
	KUNIT_EXPECT_EQ(test, tpool_submit_flags(busy->pool, &probe->task, NOQUEUE), -EAGAIN);
	EXPECT_FATE(test, probe, "untouched");
	EXPECT_STAT(test, busy->pool, rejected, 2);
	KUNIT_EXPECT_EQ(test, probe_submit(busy->pool, probe), 0);
}

static void noqueue_fails_during_its_own_run(struct kunit *test)
{
	struct probe *probe = occupy(test, fixed_pool(test, 2), 1);

	KUNIT_EXPECT_EQ(test, tpool_submit_flags(probe->pool, &probe->task, NOQUEUE), -EAGAIN);
	finish(probe, 1);
	EXPECT_FATE(test, probe, "ran");
}

static void noqueue_promises_each_idle_worker_once(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 4);
	struct probe *probes = probes_new(test, 4, PROBE_HELD);

	finish(occupy(test, pool, 4), 4);
	for (int i = 0; i < 4; i++)
		KUNIT_EXPECT_EQ(test, tpool_submit_flags(pool, &probes[i].task, NOQUEUE), 0);
	KUNIT_EXPECT_EQ(test, try_new(test, pool, NOQUEUE), -EAGAIN);
	flagged(test, pool, FRONT);
	for (int i = 0; i < 4; i++)
		AWAIT_START(test, &probes[i]);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(without_flags_a_submit_may_run_the_task_or_block),
	KUNIT_CASE(unknown_or_contrary_flags_are_invalid),
	KUNIT_CASE(no_flag_gets_past_a_pending_task_or_a_shutdown),
	EACH(policy, atomic_neither_sleeps_nor_calls_back),
	EACH(policy, force_queues_in_a_saturated_pool),
	KUNIT_CASE(force_grows_the_pool_before_it_overfills_the_queue),
	KUNIT_CASE(forced_task_takes_up_capacity_and_passes_blocked_submitters),
	EACH(order, eviction_passes_over_a_task_forced_into_a_pool_with_room),
	EACH(order, with_only_forced_tasks_queued_the_new_one_is_dropped),
	EACH(order, forced_task_keeps_its_turn),
	EACH(order, expiry_passes_over_a_forced_task),
	KUNIT_CASE(force_during_its_own_run_protects_it_in_the_queue),
	KUNIT_CASE(shutdown_now_drops_a_forced_task),
	KUNIT_CASE(flags_last_for_one_submit),
	EACH(order, front_runs_before_all_that_are_queued),
	KUNIT_CASE(front_passes_only_its_equals_in_priority_order),
	EACH(order, front_during_its_own_run_goes_first_after_that_run),
	KUNIT_CASE(front_needs_room_and_keeps_its_claim_while_it_waits),
	EACH(order, front_task_is_not_taken_for_the_oldest),
	EACH(order, flush_goes_by_acceptance_and_not_by_place),
	KUNIT_CASE(noqueue_takes_an_idle_worker),
	EACH(order, noqueue_has_a_new_worker_to_itself_though_the_queue_has_room),
	EACH(policy, noqueue_without_a_worker_fails_whatever_the_policy),
	KUNIT_CASE(noqueue_fails_during_its_own_run),
	KUNIT_CASE(noqueue_promises_each_idle_worker_once),
	{}
};

HARNESS_SUITE(submit_flags, cases);

MODULE_DESCRIPTION("Tests of tpool_submit_flags()");
MODULE_LICENSE("GPL");
