// SPDX-License-Identifier: GPL-2.0
// kernels: 6.12 6.1 6.12-rt um-debug
/* One client's slow callbacks do not hold up another's pool. */

#include "lanes.h"
#include "slow_callbacks.h"

/* More than a workqueue runs at once by default. */
#define CROWD		300
#define DUE_AT_ONCE	100

static void expect_new_pool_lives_and_ends(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .policy = TPOOL_POLICY_DISCARD);
	struct probe *surplus = probe_new(test, 0);
	ktime_t due = ktime_add_ms(ktime_get(), 50);

	KUNIT_ASSERT_EQ(test, tpool_submit_atomic(busy->pool, &surplus->task), 0);
	AWAIT_DROP(test, surplus);
	occupy(test, POOL(test, .core_size = 1, .max_size = 2, .queue_capacity = 1,
			  .grow_after_ms = 1), 2);
	for (int i = 0; i < DUE_AT_ONCE; i++)
		timed_on(test, busy->pool, due - ktime_get(), 0);
	AWAIT_STAT(test, busy->pool, delayed, 0);
	finish(busy, 1);
	tpool_shutdown(busy->pool);
	KUNIT_EXPECT_EQ(test, tpool_await_termination(busy->pool, PATIENCE), 0);
}

static void slow_terminated(struct tpool *pool)
{
	gate_pass(tpool_data(pool));
}

static const struct slow_hook {
	const char *name;
	struct tpool_ops ops;
} slow_hooks[] = {
	{ "terminated", { .terminated = slow_terminated } },
	{ "worker_start", { .worker_start = slow_worker_start } },
	{ "worker_stop", { .worker_stop = slow_worker_stop } },
};

KUNIT_ARRAY_PARAM_DESC(slow_hook, slow_hooks, name);

static void wait_at_gate(struct tpool_task *task)
{
	gate_pass(probe_of(task)->data);
}

static void destroy_crowd(void *data)
{
	struct probe *probes = data;

	for (int i = 0; i < CROWD; i++)
		tpool_destroy(probes[i].pool);
}

static void pool_works_while_hundreds_of_others_sleep_in_a_hook(struct kunit *test)
{
	const struct slow_hook *hook = test->param_value;
	struct gate *gate = gate_new(test), *tasks = gate_new(test);
	struct tpool_config config = { .max_size = 1, .ops = &hook->ops, .data = gate };
	struct probe *probes = probes_new(test, CROWD, 0);

	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, destroy_crowd, probes), 0);
	for (int i = 0; i < CROWD; i++) {
		struct tpool *pool = tpool_create(&config, "crowd%d", i);

		KUNIT_ASSERT_NOT_ERR_OR_NULL(test, pool);
		tpool_task_init(&probes[i].task, wait_at_gate, NULL);
		probes[i].data = tasks;
		KUNIT_ASSERT_EQ(test, probe_submit(pool, &probes[i]), 0);
		/* With a task still to end, the terminated hook is not this thread's to run. */
		tpool_shutdown(pool);
	}
	gate_open(tasks);
	AWAIT_ARRIVALS(test, gate, CROWD);
	expect_new_pool_lives_and_ends(test);
	gate_open(gate);
}

static void pool_works_while_another_is_in_a_slow_drop(struct kunit *test)
{
	struct tpool *pool = BUSY_POOL(test, .policy = TPOOL_POLICY_DISCARD)->pool;
	struct probe *probe = probe_new(test, 0);
	struct gate *gate = gate_new(test);

	probe->data = gate;
	probe->on_drop = slow_drop;
	KUNIT_ASSERT_EQ(test, tpool_submit_atomic(pool, &probe->task), 0);
	AWAIT_ARRIVALS(test, gate, 1);
	expect_new_pool_lives_and_ends(test);
}

static void pool_works_while_another_is_in_a_slow_expiry(struct kunit *test)
{
	struct tpool *pool = BUSY_POOL(test, .queue_capacity = 1)->pool;
	struct probe *probe = submit_new(test, pool, 1, 0);
	struct gate *gate = gate_new(test);

	probe->data = gate;
	probe->on_drop = slow_drop;
	KUNIT_ASSERT_EQ(test, tune(pool, expire_after_ms, 1), 0);
	AWAIT_ARRIVALS(test, gate, 1);
	expect_new_pool_lives_and_ends(test);
}

static void pool_works_while_hundreds_of_groups_sleep_in_done(struct kunit *test)
{
	struct tpool *pool = POOL(test, .max_size = CROWD, .keepalive_ms = HOUR_MS,
				  .queue_capacity = CROWD, .growth = TPOOL_GROWTH_THREADS_FIRST);
	struct gate *gate = gate_new(test);
	struct job *job;

	for (int i = 0; i < CROWD; i++) {
		struct probe *probe = lane_probe(LANE(test, pool, .done = wait_at_gate), 0);

		probe->data = gate;
		KUNIT_ASSERT_EQ(test, probe_submit(pool, probe), 0);
	}
	AWAIT_ARRIVALS(test, gate, CROWD);
	job = job_on(LANE(test, fixed_pool(test, 1), .done = job_done), 0);
	AWAIT_RUN(test, &job->done);
	gate_open(gate);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(pool_works_while_hundreds_of_others_sleep_in_a_hook, slow_hook_gen_params),
	KUNIT_CASE(pool_works_while_another_is_in_a_slow_drop),
	KUNIT_CASE(pool_works_while_another_is_in_a_slow_expiry),
	KUNIT_CASE(pool_works_while_hundreds_of_groups_sleep_in_done),
	{}
};

HARNESS_SUITE(neighbours, cases);

MODULE_DESCRIPTION("Tests that one tpool's callbacks hold up no other");
MODULE_LICENSE("GPL");
