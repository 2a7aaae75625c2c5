// SPDX-License-Identifier: GPL-2.0
/* Slow callbacks take a pool neither past its max_size nor far past its capacity. */

#include "slow_callbacks.h"

#define CAPACITY	8
#define DROP_BOUND	1024
#define FLOOD		(3 * DROP_BOUND)

static const struct shedding {
	const char *name;
	enum tpool_policy policy;
} sheddings[] = {
	{ "discard", TPOOL_POLICY_DISCARD },
	{ "discard_oldest", TPOOL_POLICY_DISCARD_OLDEST },
};

KUNIT_ARRAY_PARAM_DESC(shedding, sheddings, name);

static void atomic_submits_fail_while_too_many_drops_are_undelivered(struct kunit *test)
{
	const struct shedding *shedding = test->param_value;
	struct probe *busy = BUSY_POOL(test, .queue_capacity = CAPACITY,
				       .policy = shedding->policy);
	struct probe *probes = probes_new(test, FLOOD, 0), *spare = probes_new(test, 2, 0);
	struct gate *gate = gate_new(test);
	struct tpool *pool = busy->pool;
	int taken, err = 0;

	for (taken = 0; taken < FLOOD; taken++) {
		probes[taken].data = gate;
		probes[taken].on_drop = slow_drop;
		err = tpool_submit_atomic(pool, &probes[taken].task);
		if (err)
			break;
	}
	KUNIT_ASSERT_EQ(test, err, -EAGAIN);
	KUNIT_EXPECT_GE(test, taken - CAPACITY, DROP_BOUND * 3 / 4);
	KUNIT_EXPECT_LE(test, taken - CAPACITY, DROP_BOUND * 5 / 4);
	EXPECT_STAT(test, pool, dropped, taken - CAPACITY);
	EXPECT_STAT(test, pool, rejected, 1);

	/* One that causes no drop is taken all the same. */
	KUNIT_ASSERT_EQ(test, tune(pool, queue_capacity, CAPACITY + 1), 0);
	KUNIT_EXPECT_EQ(test, tpool_submit_atomic(pool, &spare[0].task), 0);

	gate_open(gate);
	AWAIT_ARRIVALS(test, gate, taken - CAPACITY);
	KUNIT_EXPECT_EQ(test, tpool_submit_atomic(pool, &spare[1].task), 0);
	probe_release(busy);
	KUNIT_ASSERT_EQ(test, tpool_flush(pool), 0);
	for (int i = 0; i < FLOOD; i++)
		KUNIT_ASSERT_EQ(test, runs_of(&probes[i]) + drops_of(&probes[i]), (int)(i < taken));
}

static void sleeping_submit_delivers_its_own_drop_at_the_bound(struct kunit *test)
{
	struct tpool *pool = BUSY_POOL(test, .policy = TPOOL_POLICY_DISCARD)->pool;
	struct probe *probes = probes_new(test, FLOOD, 0), *probe;

	probes->data = gate_new(test);
	probes->on_drop = slow_drop;
	for (int i = 0; i < FLOOD; i++)
		tpool_submit_atomic(pool, &probes[i].task);
	probe = submit_new(test, pool, 1, 0);
	EXPECT_FATE(test, probe, "rejected");
}

/* A pool's data. */
struct turnover {
	struct gate stop;
	atomic_t starts;
};

static struct turnover *turnover_of(struct tpool *pool)
{
	return container_of(tpool_data(pool), struct turnover, stop);
}

static int count_start(struct tpool *pool, void **unused)
{
	atomic_inc(&turnover_of(pool)->starts);
	return 0;
}

/* A pool all of whose @config->max_size workers are in worker_stop. */
static struct tpool *all_stopping(struct kunit *test, struct tpool_config *config)
{
	static const struct tpool_ops ops = {
		.worker_start = count_start, .worker_stop = slow_worker_stop,
	};
	struct turnover *turnover = zalloc(test, sizeof(*turnover));
	struct tpool *pool;

	gate_init(&turnover->stop, test);
	config->ops = &ops;
	config->data = &turnover->stop;
	pool = pool_from(test, config);
	finish(occupy(test, pool, config->max_size), config->max_size);
	AWAIT_ARRIVALS(test, &turnover->stop, config->max_size);
	return pool;
}

static void expect_no_new_worker_until_stop_returns(struct kunit *test, struct tpool *pool)
{
	give_it_a_chance();
	KUNIT_EXPECT_EQ(test, atomic_read(&turnover_of(pool)->starts), config_of(pool).max_size);
	KUNIT_EXPECT_LE(test, stats_of(test, pool).largest, config_of(pool).max_size);
	gate_open(tpool_data(pool));
}

static void queued_task_waits_for_a_worker_that_is_stopping(struct kunit *test)
{
	struct tpool *pool = all_stopping(test, &(struct tpool_config){
		.max_size = 1, .queue_capacity = TPOOL_QUEUE_UNBOUNDED,
	});
	struct probe *probe = submit_new(test, pool, 1, 0);

	expect_no_new_worker_until_stop_returns(test, pool);
	AWAIT_RUN(test, probe);
}

static void threads_first_waits_for_workers_that_are_stopping(struct kunit *test)
{
	struct tpool *pool = all_stopping(test, &(struct tpool_config){
		.max_size = 3, .queue_capacity = 8, .growth = TPOOL_GROWTH_THREADS_FIRST,
	});
	struct probe *probes = submit_new(test, pool, 3, PROBE_HELD);

	expect_no_new_worker_until_stop_returns(test, pool);
	for (int i = 0; i < 3; i++)
		AWAIT_START(test, &probes[i]);
}

static void blocked_submitter_waits_for_a_worker_that_is_stopping(struct kunit *test)
{
	struct tpool *pool = all_stopping(test, &(struct tpool_config){
		.max_size = 1, .policy = TPOOL_POLICY_BLOCK,
	});
	struct probe *probe = probe_new(test, 0);
	struct call *submit = call_start(test, do_submit, pool, &probe->task);

	expect_no_new_worker_until_stop_returns(test, pool);
	KUNIT_EXPECT_EQ(test, call_join(submit), 0);
	AWAIT_RUN(test, probe);
}

static long do_prestart(struct tpool *pool, void *unused)
{
	return tpool_prestart(pool);
}

static void prestart_adds_no_worker_beside_one_that_is_stopping(struct kunit *test)
{
	struct tpool *pool = all_stopping(test, &(struct tpool_config){ .max_size = 1 });
	struct call *prestart;

	KUNIT_ASSERT_EQ(test, tune(pool, core_size, 1), 0);
	prestart = call_start(test, do_prestart, pool, NULL);
	expect_no_new_worker_until_stop_returns(test, pool);
	KUNIT_EXPECT_GE(test, call_join(prestart), 0);
}

static void task_accepted_beside_a_stopping_worker_runs_after_shutdown(struct kunit *test)
{
	struct tpool *pool = all_stopping(test, &(struct tpool_config){
		.max_size = 1, .queue_capacity = 1,
	});
	struct probe *probe = submit_new(test, pool, 1, 0);

	tpool_shutdown(pool);
	expect_no_new_worker_until_stop_returns(test, pool);
	KUNIT_EXPECT_EQ(test, tpool_await_termination(pool, PATIENCE), 0);
	EXPECT_FATE(test, probe, "ran");
}

static void larger_max_size_makes_room_beside_a_stopping_worker(struct kunit *test)
{
	struct tpool *pool = all_stopping(test, &(struct tpool_config){
		.max_size = 1, .queue_capacity = 1,
	});
	struct probe *probe = submit_new(test, pool, 1, 0);

	KUNIT_ASSERT_EQ(test, tune(pool, max_size, 2), 0);
	AWAIT_RUN(test, probe);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(atomic_submits_fail_while_too_many_drops_are_undelivered,
			 shedding_gen_params),
	KUNIT_CASE(sleeping_submit_delivers_its_own_drop_at_the_bound),
	KUNIT_CASE(queued_task_waits_for_a_worker_that_is_stopping),
	KUNIT_CASE(threads_first_waits_for_workers_that_are_stopping),
	KUNIT_CASE(blocked_submitter_waits_for_a_worker_that_is_stopping),
	KUNIT_CASE(prestart_adds_no_worker_beside_one_that_is_stopping),
	KUNIT_CASE(task_accepted_beside_a_stopping_worker_runs_after_shutdown),
	KUNIT_CASE(larger_max_size_makes_room_beside_a_stopping_worker),
	{}
};

HARNESS_SUITE(bounds, cases);

MODULE_DESCRIPTION("Tests of tpool's bounds when callbacks are slow");
MODULE_LICENSE("GPL");
