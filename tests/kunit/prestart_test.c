// SPDX-License-Identifier: GPL-2.0
/* What is true when tpool_prestart() returns, and calls from work that reclaim depends on. */

#include "harness_observe.h"
#include "slow_callbacks.h"

#define WORKERS	8
#define ROUNDS	8

static bool is_worker(struct task_struct *thread)
{
	return str_has_prefix(thread->comm, "tp/kunit");
}

static void prestarted_workers_have_their_priority_and_cpus(struct kunit *test)
{
	const struct cpumask *cpus = cpumask_of(cpumask_last(cpu_online_mask));

	/* So that no worker gets to run before it is looked at, unless the call waits for it. */
	sched_set_fifo(current);
	KUNIT_ASSERT_EQ(test, set_cpus_allowed_ptr(current, cpus), 0);

	for (int round = 1; round <= ROUNDS; round++) {
		struct tpool *pool = POOL(test, .core_size = WORKERS, .max_size = WORKERS,
					  .rt_priority = round);
		struct task_struct *thread;
		int ready = 0;

		KUNIT_ASSERT_EQ(test, tpool_set_cpumask(pool, cpus), 0);
		KUNIT_ASSERT_EQ(test, tpool_prestart(pool), WORKERS);
		rcu_read_lock();
		for_each_process(thread)
			ready += is_worker(thread) && thread->policy == SCHED_FIFO &&
				 thread->rt_priority == round &&
				 cpumask_equal(&thread->cpus_mask, cpus);
		rcu_read_unlock();
		KUNIT_EXPECT_EQ(test, ready, WORKERS);
	}
}

static int do_not_start(struct tpool *pool, void **unused)
{
	return -EIO;
}

static long do_prestart(struct tpool *pool, void *unused)
{
	return tpool_prestart(pool);
}

static void prestart_returns_though_no_worker_can_start(struct kunit *test)
{
	static const struct tpool_ops ops = { .worker_start = do_not_start };
	struct tpool *pool = POOL(test, .core_size = 2, .max_size = 2, .ops = &ops);

	KUNIT_EXPECT_EQ(test, call_join(call_start(test, do_prestart, pool, NULL)), 2);
}

/* A worker that was given up while it started makes up the number, and none is created. */
static void prestart_returns_though_no_creation_is_needed(struct kunit *test)
{
	static const struct tpool_ops ops = { .worker_start = slow_worker_start };
	struct gate *gate = gate_new(test);
	struct tpool *pool = POOL(test, .core_size = 2, .max_size = 2, .ops = &ops, .data = gate);

	KUNIT_ASSERT_EQ(test, tpool_prestart(pool), 2);
	KUNIT_ASSERT_EQ(test, tune(pool, core_size, 1) ?: tune(pool, max_size, 1), 0);
	KUNIT_ASSERT_EQ(test, tune(pool, max_size, 2) ?: tune(pool, core_size, 2), 0);
	KUNIT_EXPECT_EQ(test, call_join(call_start(test, do_prestart, pool, NULL)), 1);
	gate_open(gate);
}

struct reclaim_work {
	struct work_struct work;
	struct kunit *test;
};

static void live_a_whole_life(struct work_struct *work)
{
	struct kunit *test = container_of(work, struct reclaim_work, work)->test;
	struct tpool_config config = {
		.core_size = 3, .max_size = 3, .queue_capacity = 1, .flags = TPOOL_MEM_RECLAIM,
	};
	struct tpool *pool = tpool_create(&config, "reclaim");

	KUNIT_EXPECT_FALSE(test, IS_ERR(pool));
	if (IS_ERR(pool))
		return;
	KUNIT_EXPECT_EQ(test, tpool_prestart(pool), 2);
	KUNIT_EXPECT_EQ(test, tune(pool, nice, 1), 0);
	KUNIT_EXPECT_EQ(test, tpool_set_cpumask(pool, cpu_online_mask), 0);
	KUNIT_EXPECT_EQ(test, tpool_flush(pool), 0);
	tpool_shutdown(pool);
	KUNIT_EXPECT_EQ(test, tpool_await_termination(pool, PATIENCE), 0);
	tpool_destroy(pool);
}

/* The kernel gives this warning once, and the runner fails any boot that has it. */
static void calls_from_a_reclaim_workqueue_raise_no_warning(struct kunit *test)
{
	struct reclaim_work *item = zalloc(test, sizeof(*item));
	struct workqueue_struct *queue = alloc_ordered_workqueue("tpool_test", WQ_MEM_RECLAIM);
	struct kmsg_dump_iter mark = log_mark();

	KUNIT_ASSERT_NOT_NULL(test, queue);
	item->test = test;
	INIT_WORK(&item->work, live_a_whole_life);
	queue_work(queue, &item->work);
	destroy_workqueue(queue);
	KUNIT_EXPECT_EQ(test, log_count(mark, "WQ_MEM_RECLAIM", "is flushing"), 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(prestarted_workers_have_their_priority_and_cpus),
	KUNIT_CASE(prestart_returns_though_no_worker_can_start),
	KUNIT_CASE(prestart_returns_though_no_creation_is_needed),
	KUNIT_CASE(calls_from_a_reclaim_workqueue_raise_no_warning),
	{}
};

HARNESS_SUITE(prestart, cases);

MODULE_DESCRIPTION("Tests of tpool_prestart(), and of calls during reclaim");
MODULE_LICENSE("GPL");
