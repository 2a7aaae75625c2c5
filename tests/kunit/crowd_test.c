// SPDX-License-Identifier: GPL-2.0
// kernels: 6.12
// guest: --icount --cpus 1 --memory 512
// guest: --append sysctl.vm.percpu_pagelist_high_fraction=1000000
/*
 * A thousand callers asleep in one pool. Without that sysctl, the page allocator
 * frees their stacks by the thousand pages, with interrupts off.
 */

#include "crowd.h"

static long cancel_it(struct tpool *pool, void *data)
{
	return tpool_cancel_sync(pool, &((struct attraction *)data)->held->future.task);
}

static long wait_for_it(struct tpool *pool, void *data)
{
	return do_future_wait(pool, ((struct attraction *)data)->held);
}

static long wait_for_its_group(struct tpool *pool, void *data)
{
	return do_group_wait(pool, ((struct attraction *)data)->group);
}

static long shut_its_group_down(struct tpool *pool, void *data)
{
	return do_group_shutdown(pool, ((struct attraction *)data)->group);
}

static long flush_it(struct tpool *pool, void *data)
{
	return tpool_flush_task(pool, &((struct attraction *)data)->held->future.task);
}

static long disable_it(struct tpool *pool, void *data)
{
	return tpool_disable_sync(pool, &((struct attraction *)data)->held->future.task);
}

static long flush_its_group(struct tpool *pool, void *data)
{
	return tpool_group_flush(((struct attraction *)data)->group);
}

static const struct crowd_wait waits[] = {
	{ "flush", do_flush },
	{ "drain", do_drain },
	{ "cancel_sync", cancel_it },
	{ "future_wait", wait_for_it },
	{ "group_wait", wait_for_its_group },
	{ "group_shutdown", shut_its_group_down },
	{ "flush_task", flush_it },
	{ "disable_sync", disable_it },
	{ "group_flush", flush_its_group },
};

KUNIT_ARRAY_PARAM_DESC(wait, waits, name);

static long do_shutdown(struct tpool *pool, void *unused)
{
	tpool_shutdown(pool);
	return 0;
}

static long lift_capacity(struct tpool *pool, void *unused)
{
	return tune(pool, queue_capacity, TPOOL_QUEUE_UNBOUNDED);
}

static long stop_blocking(struct tpool *pool, void *unused)
{
	return tune(pool, policy, TPOOL_POLICY_ABORT);
}

static const struct unblocking {
	const char *name;
	call_fn act;
	int result;
} unblockings[] = {
	{ "shutdown", do_shutdown, -ESHUTDOWN },
	{ "group_shutdown", do_group_shutdown, -ESHUTDOWN },
	{ "a larger queue", lift_capacity, 0 },
	{ "another policy", stop_blocking, -EAGAIN },
};

KUNIT_ARRAY_PARAM_DESC(unblocking, unblockings, name);

static void blocked_submitters_are_woken_in_batches(struct kunit *test)
{
	const struct unblocking *unblocking = test->param_value;
	struct tpool *pool = BUSY_POOL(test, .policy = TPOOL_POLICY_BLOCK)->pool;
	struct call **crowd = zalloc(test, CROWD * sizeof(*crowd));
	struct tpool_group *group = group_on(test, pool);

	for (int i = 0; i < CROWD; i++)
		crowd[i] = call_blocked(test, do_submit, pool, &member_new(test, group, 0)->task);
	expect_short_steps(test, crowd, unblocking->act, pool, group);
	for (int i = 0; i < CROWD; i++)
		KUNIT_ASSERT_EQ(test, crowd[i]->result, unblocking->result);
}

static void waiters_for_termination_are_woken_in_batches(struct kunit *test)
{
	struct call **crowd = zalloc(test, CROWD * sizeof(*crowd));
	struct tpool *pool = fixed_pool(test, 1);

	for (int i = 0; i < CROWD; i++)
		crowd[i] = call_blocked(test, do_await_termination, pool, NULL);
	expect_short_steps(test, crowd, do_shutdown, pool, NULL);
}

static void waiters_for_a_cancelled_future_are_woken_in_batches(struct kunit *test)
{
	struct tpool *pool = BUSY_POOL(test, .queue_capacity = 1)->pool;
	struct call **crowd = zalloc(test, CROWD * sizeof(*crowd));
	struct future_probe *f = future_on(test, pool, 0);

	for (int i = 0; i < CROWD; i++)
		crowd[i] = call_blocked(test, do_future_wait, NULL, f);
	expect_short_steps(test, crowd, do_cancel, pool, &f->future.task);
}

/* Each run outlives its task, whose memory becomes the next. */
struct reused {
	struct tpool_task task;
	struct completion started;
	struct completion released;
};

static void outlive_task(struct tpool_task *task)
{
	struct reused *reused = container_of(task, struct reused, task);

	complete(&reused->started);
	wait_for_completion_state(&reused->released, TASK_IDLE);
}

/* The task never runs, since every worker is held. */
static s64 cost_at(struct kunit *test, struct tpool *pool, struct tpool_task *task)
{
	ktime_t start = ktime_get();

	for (int i = 0; i < TASKS; i++) {
		tpool_task_init(task, do_nothing, NULL);
		KUNIT_EXPECT_EQ(test, tpool_submit(pool, task), 0);
		KUNIT_EXPECT_TRUE(test, tpool_cancel_sync(pool, task));
	}
	return (ktime_get() - start) / TASKS;
}

static void runs_at_its_address_cost_a_task_nothing(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, CROWD), *quiet = fixed_pool(test, 1);
	struct reused *reused = zalloc(test, sizeof(*reused));
	s64 none, many;

	occupy(test, quiet, 1);
	none = cost_at(test, quiet, &reused->task);
	init_completion(&reused->started);
	init_completion(&reused->released);
	for (int i = 0; i < CROWD; i++) {
		tpool_task_init(&reused->task, outlive_task, NULL);
		KUNIT_EXPECT_EQ(test, tpool_submit(pool, &reused->task), 0);
		wait_for_completion(&reused->started);
	}
	many = cost_at(test, pool, &reused->task);
	complete_all(&reused->released);
	kunit_info(test, "%lld instructions with none, %lld with %d\n", none, many, CROWD);
	KUNIT_EXPECT_LE(test, many, 2 * none);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(crowd_costs_a_task_no_more_than_one_waiter, wait_gen_params),
	KUNIT_CASE_PARAM(crowd_is_woken_in_batches, wait_gen_params),
	KUNIT_CASE_PARAM(blocked_submitters_are_woken_in_batches, unblocking_gen_params),
	KUNIT_CASE(waiters_for_termination_are_woken_in_batches),
	KUNIT_CASE(waiters_for_a_cancelled_future_are_woken_in_batches),
	KUNIT_CASE(runs_at_its_address_cost_a_task_nothing),
	{}
};

HARNESS_SUITE(crowd, cases);

MODULE_DESCRIPTION("Tests of tpool with a thousand waiters");
MODULE_LICENSE("GPL");
