// SPDX-License-Identifier: GPL-2.0
/*
 * A submit that finds its task pending orders the caller's earlier stores before
 * that run. A CPU may let a load pass a store, x86 too, so a submit that merely
 * looked at the task would now and then lose the store.
 */
#include "variants.h"

#define ROUNDS 20000

struct mailbox {
	struct tpool_task task;
	int stored ____cacheline_aligned;
	int seen ____cacheline_aligned;
};

static void collect(struct tpool_task *task)
{
	struct mailbox *box = container_of(task, struct mailbox, task);
	int stored = READ_ONCE(box->stored);

	/* Two pools may run it at once. */
	cmpxchg(&box->seen, stored - 1, stored);
}

static struct tpool *polling_pool(struct kunit *test, int cpu)
{
	struct tpool *pool = POOL(test, .core_size = 1, .max_size = 1, .queue_capacity = 1,
				  .poll_us = TPOOL_MAX_POLL_US);

	KUNIT_ASSERT_EQ(test, tpool_set_cpumask(pool, cpumask_of(cpu)), 0);
	return pool;
}

VARIANTS(target, { "the same pool", false }, { "another pool", true });

static void next_run_sees_what_was_stored_before_a_busy_submit(struct kunit *test)
{
	struct tpool *first = polling_pool(test, cpumask_last(cpu_online_mask));
	struct tpool *second = variant_of(test) ? polling_pool(test, 0) : first;
	struct mailbox *box = zalloc(test, sizeof(*box));
	int busy = 0, pause = 0;

	KUNIT_ASSERT_EQ(test, set_cpus_allowed_ptr(current, cpumask_of(0)), 0);
	tpool_task_init(&box->task, collect, NULL);
	for (int round = 1; round <= ROUNDS; round++) {
		unsigned long limit = jiffies + PATIENCE;
		int err;

		tpool_submit_atomic(first, &box->task);
		for (int i = 0; i < pause; i++)
			barrier();
		WRITE_ONCE(box->stored, round);
		err = tpool_submit_atomic(second, &box->task);
		KUNIT_ASSERT_TRUE_MSG(test, !err || err == -EBUSY, "error %d", err);
		busy += !!err;
		/* Homes in on the moment at which the worker takes the task. */
		pause = clamp(pause + (err ? 16 : -16), 0, 4096);
		while (READ_ONCE(box->seen) != round && time_before(jiffies, limit))
			cond_resched();
		KUNIT_ASSERT_EQ(test, READ_ONCE(box->seen), round);
	}
	KUNIT_EXPECT_GT(test, busy, 0);
}

static struct kunit_case cases[] = {
	EACH(target, next_run_sees_what_was_stored_before_a_busy_submit),
	{}
};

HARNESS_SUITE(store_order, cases);

MODULE_DESCRIPTION("Tests that tpool's submit orders its caller's stores");
MODULE_LICENSE("GPL");
