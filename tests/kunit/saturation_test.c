// SPDX-License-Identifier: GPL-2.0
/* What each policy but block does with a task that finds the pool saturated. */

#include "harness_observe.h"

static void abort_refuses_and_counts_only_that(struct kunit *test)
{
	struct tpool *pool = BUSY_POOL(test)->pool;
	struct probe *probe = probe_new(test, 0);

	KUNIT_EXPECT_EQ(test, tpool_submit(pool, &probe->task), -EAGAIN);
	KUNIT_EXPECT_EQ(test, tpool_submit_atomic(pool, &probe->task), -EAGAIN);
	EXPECT_STAT(test, pool, rejected, 2);
	EXPECT_STAT(test, pool, accepted, 1);
}

static void discard_drops_the_new_task(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 1, .policy = TPOOL_POLICY_DISCARD);
	struct probe *probes = submit_new(test, busy->pool, 2, 0);

	EXPECT_FATE(test, &probes[1], "rejected");
	finish(busy, 1);
	EXPECT_FATE(test, &probes[0], "ran");
	EXPECT_STAT(test, busy->pool, dropped, 1);
	EXPECT_STAT(test, busy->pool, rejected, 0);
}

static void discard_refuses_a_task_without_drop(struct kunit *test)
{
	struct tpool *pool = BUSY_POOL(test, .policy = TPOOL_POLICY_DISCARD)->pool;

	KUNIT_EXPECT_EQ(test, probe_submit(pool, probe_new(test, PROBE_NO_DROP)), -EAGAIN);
	EXPECT_STAT(test, pool, dropped, 0);
}

#define EVICTING_POOL(test, ...) BUSY_POOL(test, .policy = TPOOL_POLICY_DISCARD_OLDEST, __VA_ARGS__)

static void discard_oldest_evicts_the_oldest_in_any_order(struct kunit *test)
{
	for (enum tpool_order order = 0; order <= TPOOL_ORDER_PRIORITY; order++) {
		struct probe *busy = EVICTING_POOL(test, .queue_capacity = 2, .queue_order = order);
		struct probe *probes = submit_new(test, busy->pool, 3, 0);

		EXPECT_FATE(test, &probes[0], "evicted");
		finish(busy, 1);
		EXPECT_FATE(test, &probes[1], "ran");
		EXPECT_FATE(test, &probes[2], "ran");
	}
}

static struct probe *submit_ranked(struct kunit *test, struct tpool *pool, int priority)
{
	struct probe *probe = probe_new(test, 0);

	tpool_task_set_priority(&probe->task, priority);
	KUNIT_ASSERT_EQ(test, probe_submit(pool, probe), 0);
	return probe;
}

static void discard_oldest_drops_the_lowest_priority(struct kunit *test)
{
	struct tpool *pool = EVICTING_POOL(test, .queue_capacity = 3,
					   .queue_order = TPOOL_ORDER_PRIORITY)->pool;
	struct probe *low;

	submit_ranked(test, pool, 5);
	low = submit_ranked(test, pool, 1);
	submit_ranked(test, pool, 1);
	EXPECT_FATE(test, submit_ranked(test, pool, 0), "rejected");
	EXPECT_FATE(test, submit_ranked(test, pool, 1), "untouched");
	EXPECT_FATE(test, low, "evicted");
	EXPECT_STAT(test, pool, dropped, 2);
}

static void discard_oldest_with_nothing_queued_discards(struct kunit *test)
{
	EXPECT_FATE(test, submit_ranked(test, EVICTING_POOL(test)->pool, 0), "rejected");
}

static void discard_oldest_tries_only_one_victim(struct kunit *test)
{
	struct tpool *pool = EVICTING_POOL(test, .queue_capacity = 2)->pool;

	submit_new(test, pool, 1, PROBE_NO_DROP);
	submit_new(test, pool, 1, 0);
	KUNIT_EXPECT_EQ(test, probe_submit(pool, probe_new(test, 0)), -EAGAIN);
	EXPECT_STAT(test, pool, dropped, 0);
}

static void eviction_passes_over_a_resubmitted_task(struct kunit *test)
{
	struct probe *busy = EVICTING_POOL(test, .queue_capacity = 2), *probes;

	KUNIT_ASSERT_EQ(test, probe_submit(busy->pool, busy), 0);
	probes = submit_new(test, busy->pool, 2, 0);
	EXPECT_FATE(test, &probes[0], "evicted");
	finish(busy, 1);
	KUNIT_EXPECT_EQ(test, runs_of(busy), 2);
}

static void resubmit(struct probe *probe)
{
	probe->result = tpool_submit_atomic(probe->pool, &probe->task);
}

static void drop_that_resubmits_is_refused(struct kunit *test)
{
	for (unsigned int capacity = 0; capacity < 2; capacity++) {
		struct tpool *pool = EVICTING_POOL(test, .queue_capacity = capacity)->pool;
		struct probe *probe = probe_new(test, 0);

		probe->on_drop = resubmit;
		KUNIT_ASSERT_EQ(test, probe_submit(pool, probe), 0);
		if (capacity)
			submit_new(test, pool, 1, 0);
		KUNIT_EXPECT_EQ(test, probe->result, -EAGAIN);
		EXPECT_FATE(test, probe, capacity ? "evicted" : "rejected");
	}
}

#define INLINE_POOL(test) BUSY_POOL(test, .policy = TPOOL_POLICY_CALLER_RUNS)

static void caller_runs_in_the_submitter(struct kunit *test)
{
	struct probe *probe = submit_new(test, INLINE_POOL(test)->pool, 1, PROBE_NO_DROP);

	EXPECT_FATE(test, probe, "ran");
	KUNIT_EXPECT_PTR_EQ(test, probe->thread, current);
	EXPECT_STAT(test, probe->pool, caller_ran, 1);
	EXPECT_STAT(test, probe->pool, completed, 0);
	EXPECT_STAT(test, probe->pool, rejected, 0);
}

static void inline_runs_do_not_nest_across_pools(struct kunit *test)
{
	struct probe *outer = probe_new(test, 0);

	outer->on_run = probe_submit_other;
	outer->other = probe_new(test, 0);
	outer->other->pool = INLINE_POOL(test)->pool;
	KUNIT_ASSERT_EQ(test, probe_submit(INLINE_POOL(test)->pool, outer), 0);
	KUNIT_EXPECT_EQ(test, outer->result, -EAGAIN);
	EXPECT_FATE(test, outer->other, "untouched");
}

static void note_current(struct probe *probe)
{
	probe->data = tpool_current();
}

static void submit_other_and_note_current(struct probe *probe)
{
	probe_submit_other(probe);
	note_current(probe);
}

static void worker_has_no_current_pool_during_an_inline_run(struct kunit *test)
{
	struct probe *busy = INLINE_POOL(test), *inner = probe_new(test, 0);

	busy->on_run = submit_other_and_note_current;
	busy->other = inner;
	inner->on_run = note_current;
	inner->pool = busy->pool;
	finish(busy, 1);
	KUNIT_EXPECT_PTR_EQ(test, inner->thread, busy->thread);
	KUNIT_EXPECT_NULL(test, inner->data);
	KUNIT_EXPECT_PTR_EQ(test, busy->data, (void *)busy->pool);
}

static void inline_run_is_active_and_waited_for(struct kunit *test)
{
	struct probe *busy = INLINE_POOL(test), *probe = probe_new(test, PROBE_HELD);
	struct tpool *pool = busy->pool;
	call_fn waits[] = { do_flush, do_drain, do_cancel_sync, do_await_termination };
	struct call *calls[ARRAY_SIZE(waits)];

	call_start(test, do_submit, pool, &probe->task);
	AWAIT_START(test, probe);
	EXPECT_STAT(test, pool, active, 2);
	probe_release(busy);
	tpool_shutdown(pool);
	AWAIT_STAT(test, pool, threads, 0);
	for (int i = 0; i < ARRAY_SIZE(waits); i++)
		calls[i] = call_blocked(test, waits[i], pool, &probe->task);
	probe_release(probe);
	for (int i = 0; i < ARRAY_SIZE(waits); i++)
		KUNIT_EXPECT_EQ(test, call_join(calls[i]), 0);
}

static void task_resubmitted_during_its_inline_run_goes_to_a_worker(struct kunit *test)
{
	struct probe *busy = INLINE_POOL(test), *probe = probe_new(test, PROBE_HELD);
	struct call *call = call_start(test, do_submit, busy->pool, &probe->task);

	AWAIT_START(test, probe);
	KUNIT_ASSERT_EQ(test, probe_submit(busy->pool, probe), 0);
	probe_release(busy);
	AWAIT_STAT(test, busy->pool, completed, 1);
	EXPECT_FATE(test, probe, "running");
	finish(probe, 1);
	KUNIT_EXPECT_EQ(test, call_join(call), 0);
	KUNIT_EXPECT_PTR_EQ(test, probe->thread, busy->thread);
}

static void inline_runs_resubmission_gets_a_worker_after_shutdown(struct kunit *test)
{
	struct probe *busy = INLINE_POOL(test), *probe = probe_new(test, PROBE_HELD);

	call_start(test, do_submit, busy->pool, &probe->task);
	AWAIT_START(test, probe);
	KUNIT_ASSERT_EQ(test, probe_submit(busy->pool, probe), 0);
	probe_release(busy);
	tpool_shutdown(busy->pool);
	AWAIT_STAT(test, busy->pool, threads, 0);
	finish(probe, 1);
	KUNIT_EXPECT_EQ(test, runs_of(probe), 2);
}

/* The pool's data. */
struct handler {
	int verdict;
	bool resubmits;
	unsigned int calls;
	struct tpool_task *task;
	bool may_sleep;
};

static int handle_reject(struct tpool *pool, struct tpool_task *task, bool may_sleep)
{
	struct handler *handler = tpool_data(pool);

	handler->calls++;
	handler->task = task;
	handler->may_sleep = may_sleep;
	return handler->resubmits ? tpool_submit(pool, task) : handler->verdict;
}

static const struct tpool_ops reject_ops = { .reject = handle_reject };

static struct tpool *custom_pool(struct kunit *test, struct handler settings)
{
	struct handler *handler = zalloc(test, sizeof(*handler));

	*handler = settings;
	return BUSY_POOL(test, .policy = TPOOL_POLICY_CUSTOM, .ops = &reject_ops,
			 .data = handler)->pool;
}

static void custom_returns_the_handlers_result(struct kunit *test)
{
	struct tpool *pool = custom_pool(test, (struct handler){ .verdict = -ENOSPC });
	struct handler *handler = tpool_data(pool);
	struct probe *probe = probe_new(test, 0);

	KUNIT_EXPECT_EQ(test, tpool_submit(pool, &probe->task), -ENOSPC);
	KUNIT_EXPECT_PTR_EQ(test, handler->task, &probe->task);
	KUNIT_EXPECT_TRUE(test, handler->may_sleep);
	KUNIT_EXPECT_EQ(test, tpool_submit_atomic(pool, &probe->task), -ENOSPC);
	KUNIT_EXPECT_FALSE(test, handler->may_sleep);
}

static void custom_that_takes_the_task_counts_only_as_rejected(struct kunit *test)
{
	struct probe *probe = submit_new(test, custom_pool(test, (struct handler){}), 1, 0);

	EXPECT_FATE(test, probe, "untouched");
	KUNIT_EXPECT_FALSE(test, tpool_cancel(probe->pool, &probe->task));
	EXPECT_STAT(test, probe->pool, rejected, 1);
	EXPECT_STAT(test, probe->pool, accepted, 1);
}

static void reject_that_resubmits_is_refused(struct kunit *test)
{
	struct tpool *pool = custom_pool(test, (struct handler){ .resubmits = true });
	struct handler *handler = tpool_data(pool);

	KUNIT_EXPECT_EQ(test, probe_submit(pool, probe_new(test, 0)), -EAGAIN);
	KUNIT_EXPECT_EQ(test, handler->calls, 1);
}

/* The debug kernel itself reports any sleep in these contexts. */
static void atomic_submit_neither_runs_nor_sleeps_as_sysfs_cycles_the_policy(struct kunit *test)
{
	static const struct {
		const char *policy;
		int result;
	} steps[] = {
		{ "abort", -EAGAIN }, { "discard", 0 }, { "discard_oldest", 0 },
		{ "caller_runs", -EAGAIN }, { "block", -EAGAIN }, { "custom", -ENOSPC },
	};
	typeof(call_in_hardirq) *contexts[] = {
		call_in_hardirq, call_in_softirq, call_under_spinlock
	};
	struct tpool *pool = custom_pool(test, (struct handler){ .verdict = -ENOSPC });

	for (int i = 0; i < ARRAY_SIZE(steps); i++) {
		KUNIT_ASSERT_EQ(test, sysfs_set("kunit0/policy", steps[i].policy), 0);
		for (int j = 0; j < ARRAY_SIZE(contexts); j++) {
			struct probe *probe = probe_new(test, 0);

			KUNIT_ASSERT_EQ_MSG(test,
					    contexts[j](test, do_submit_atomic, pool, &probe->task),
					    steps[i].result, "%s", steps[i].policy);
			if (!steps[i].result)
				AWAIT_DROP(test, probe);
			EXPECT_FATE(test, probe, steps[i].result ? "untouched" : "rejected");
		}
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(abort_refuses_and_counts_only_that),
	KUNIT_CASE(discard_drops_the_new_task),
	KUNIT_CASE(discard_refuses_a_task_without_drop),
	KUNIT_CASE(discard_oldest_evicts_the_oldest_in_any_order),
	KUNIT_CASE(discard_oldest_drops_the_lowest_priority),
	KUNIT_CASE(discard_oldest_with_nothing_queued_discards),
	KUNIT_CASE(discard_oldest_tries_only_one_victim),
	KUNIT_CASE(eviction_passes_over_a_resubmitted_task),
	KUNIT_CASE(drop_that_resubmits_is_refused),
	KUNIT_CASE(caller_runs_in_the_submitter),
	KUNIT_CASE(inline_runs_do_not_nest_across_pools),
	KUNIT_CASE(worker_has_no_current_pool_during_an_inline_run),
	KUNIT_CASE(inline_run_is_active_and_waited_for),
	KUNIT_CASE(task_resubmitted_during_its_inline_run_goes_to_a_worker),
	KUNIT_CASE(inline_runs_resubmission_gets_a_worker_after_shutdown),
	KUNIT_CASE(custom_returns_the_handlers_result),
	KUNIT_CASE(custom_that_takes_the_task_counts_only_as_rejected),
	KUNIT_CASE(reject_that_resubmits_is_refused),
	KUNIT_CASE(atomic_submit_neither_runs_nor_sleeps_as_sysfs_cycles_the_policy),
	{}
};

HARNESS_SUITE(saturation, cases);

MODULE_DESCRIPTION("Tests of tpool's saturation policies");
MODULE_LICENSE("GPL");
