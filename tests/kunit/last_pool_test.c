// SPDX-License-Identifier: GPL-2.0
/* The calls on one task, given NULL for the pool that accepted it last. */
#include "lanes.h"
#include "rivals.h"

static const call_fn waits[] = { do_cancel_sync, do_disable_sync, do_flush_task };

VARIANTS(wait, { "cancel_sync", 0 }, { "disable_sync", 1 }, { "flush_task", 2 });

/* No call finds anything to do, and the task is as usable as before. */
static void expect_idle(struct kunit *test, struct subject *s)
{
	struct tpool *fresh = fixed_pool(test, 1);

	KUNIT_EXPECT_FALSE(test, tpool_cancel(NULL, s->task));
	KUNIT_EXPECT_FALSE(test, call_in_hardirq(test, do_cancel, NULL, s->task));
	for (int i = 0; i < ARRAY_SIZE(waits); i++)
		KUNIT_EXPECT_EQ(test, call_aside(test, waits[i], NULL, s->task), 0);
	KUNIT_EXPECT_EQ(test, subject_give(fresh, s, 0), -EPERM);
	tpool_enable(s->task);
	KUNIT_EXPECT_EQ(test, subject_give(fresh, s, AN_HOUR), 0);
}

static void task_that_no_pool_accepted_is_idle(struct kunit *test)
{
	expect_idle(test, subject_new(test, variant_of(test), 0));
}

static void defined_task_is_idle(struct kunit *test)
{
	static DEFINE_TPOOL_TASK(task, probe_run, NULL);

	KUNIT_EXPECT_FALSE(test, tpool_cancel(NULL, &task));
	for (int i = 0; i < ARRAY_SIZE(waits); i++)
		KUNIT_EXPECT_EQ(test, waits[i](NULL, &task), 0);
	tpool_enable(&task);
}

static void task_that_has_ended_is_idle(struct kunit *test)
{
	struct subject *s = subject_running(test, fixed_pool(test, 1));

	finish(s->probe, 1);
	KUNIT_EXPECT_EQ(test, tpool_cancel(NULL, s->task), is_periodic(s));
	expect_idle(test, s);
}

static void task_of_a_destroyed_pool_is_idle(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 1);
	struct subject *s = subject_running(test, pool);

	finish(s->probe, 1);
	tpool_cancel(pool, s->task);
	tpool_destroy(pool_disown(test, pool));
	rcu_barrier();
	expect_idle(test, s);
}

/* The new pool has the old one's name, and may have its memory. */
static void pool_that_replaces_a_destroyed_one_is_left_alone(struct kunit *test)
{
	const struct tpool_config config = TPOOL_FIXED(1);
	struct tpool *pool = pool_adopt(test, tpool_create(&config, "reborn"));
	struct subject *s = subject_new(test, PLAIN, 0);
	struct probe *busy;

	KUNIT_ASSERT_EQ(test, subject_give(pool, s, 0), 0);
	tpool_destroy(pool_disown(test, pool));
	rcu_barrier();
	pool = pool_adopt(test, tpool_create(&config, "reborn"));
	busy = occupy(test, pool, 1);
	submit_new(test, pool, 1, 0);
	expect_idle(test, s);
	finish(busy, 1);
	EXPECT_STAT(test, pool, completed, 2);
}

static void pending_task_is_cancelled_wherever_it_is(struct kunit *test)
{
	const call_fn cancels[] = { do_cancel, do_cancel_sync, do_disable_sync };
	struct subject *s = subject_new(test, variant_of(test), 0);

	for (int i = 0; i < ARRAY_SIZE(cancels); i++) {
		struct tpool *pool = BUSY_POOL(test, .queue_capacity = 1)->pool;

		KUNIT_ASSERT_EQ(test, subject_give(pool, s, AN_HOUR), 0);
		KUNIT_EXPECT_TRUE(test, call_aside(test, cancels[i], NULL, s->task));
		KUNIT_EXPECT_FALSE(test, tpool_task_pending(s->task));
		EXPECT_STAT(test, pool, cancelled, 1);
	}
	KUNIT_EXPECT_EQ(test, subject_give(tpool_default, s, 0), -EPERM);
	EXPECT_FATE(test, s->probe, "untouched");
}

static void cancel_works_in_any_context(struct kunit *test)
{
	struct probe *probe = submit_new(test, BUSY_POOL(test, .queue_capacity = 1)->pool, 1, 0);

	KUNIT_EXPECT_TRUE(test, call_in_context(test, do_cancel, NULL, &probe->task));
	EXPECT_STAT(test, probe->pool, cancelled, 1);
}

static void flush_makes_a_timed_task_due(struct kunit *test)
{
	struct subject *s = subject_on(test, fixed_pool(test, 1), AN_HOUR, 0);

	KUNIT_EXPECT_EQ(test, call_aside(test, do_flush_task, NULL, s->task), 1);
	EXPECT_FATE(test, s->probe, "ran");
}

static struct call *wait_blocked(struct probe *probe)
{
	return call_blocked(probe->test, waits[variant_of(probe->test)], NULL, &probe->task);
}

static void expect_wait_ends_with_the_run(struct call *wait, struct probe *probe)
{
	KUNIT_EXPECT_TRUE(probe->test, call_sleeps(wait));
	probe_release(probe);
	KUNIT_EXPECT_EQ(probe->test, call_join(wait), wait->fn == do_flush_task);
	KUNIT_EXPECT_EQ(probe->test, runs_of(probe), starts_of(probe));
}

static void run_is_waited_for(struct kunit *test)
{
	struct probe *probe = occupy(test, fixed_pool(test, 1), 1);

	expect_wait_ends_with_the_run(wait_blocked(probe), probe);
}

static void run_in_another_shard_is_waited_for(struct kunit *test)
{
	struct tpool *pool = POOL(test, .max_size = 1, .scope = TPOOL_SCOPE_CPU);
	struct probe *probe = probe_new(test, PROBE_HELD);

	KUNIT_ASSERT_EQ(test, tpool_submit_on(pool, cpumask_last(cpu_online_mask), &probe->task, 0),
			0);
	AWAIT_START(test, probe);
	expect_wait_ends_with_the_run(wait_blocked(probe), probe);
}

static void inline_run_is_waited_for(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .policy = TPOOL_POLICY_CALLER_RUNS);
	struct probe *probe = probe_new(test, PROBE_HELD);

	call_start(test, do_submit, busy->pool, &probe->task);
	AWAIT_START(test, probe);
	expect_wait_ends_with_the_run(wait_blocked(probe), probe);
}

static void done_is_waited_for(struct kunit *test)
{
	struct job *job = job_on(LANE(test, fixed_pool(test, 1), .done = job_done), PROBE_HELD);

	WRITE_ONCE(job->done.held, true);
	probe_release(&job->run);
	AWAIT_START(test, &job->done);
	expect_wait_ends_with_the_run(wait_blocked(&job->run), &job->done);
}

static void last_pool_is_meant_and_not_the_first(struct kunit *test)
{
	struct probe *probe = occupy(test, fixed_pool(test, 1), 1);

	finish(probe, 1);
	WRITE_ONCE(probe->held, true);
	KUNIT_ASSERT_EQ(test, probe_submit(fixed_pool(test, 1), probe), 0);
	AWAIT_STARTS(test, probe, 2);
	expect_wait_ends_with_the_run(wait_blocked(probe), probe);
}

static void pool_that_refused_it_does_not_count(struct kunit *test)
{
	struct probe *probe = occupy(test, fixed_pool(test, 1), 1);
	struct tpool *full = BUSY_POOL(test, .queue_capacity = 0)->pool;
	struct tpool *closed = fixed_pool(test, 1);

	tpool_shutdown(closed);
	KUNIT_EXPECT_EQ(test, tpool_submit(full, &probe->task), -EAGAIN);
	KUNIT_EXPECT_EQ(test, tpool_submit_timeout(full, &probe->task, 1), -ETIMEDOUT);
	KUNIT_EXPECT_EQ(test, tpool_submit(closed, &probe->task), -ESHUTDOWN);
	expect_wait_ends_with_the_run(wait_blocked(probe), probe);
}

static void call_on_another_pool_does_not_count(struct kunit *test)
{
	struct probe *probe = occupy(test, fixed_pool(test, 1), 1);
	struct tpool *other = fixed_pool(test, 1);

	for (int i = 0; i < ARRAY_SIZE(waits); i++)
		KUNIT_EXPECT_EQ(test, call_aside(test, waits[i], other, &probe->task), 0);
	tpool_enable(&probe->task);
	expect_wait_ends_with_the_run(wait_blocked(probe), probe);
}

static void wait_may_begin_before_or_during_a_destroy(struct kunit *test)
{
	struct probe *probe = occupy(test, fixed_pool(test, 1), 1);
	struct call *before = wait_blocked(probe);
	struct call *destroy = call_blocked(test, do_destroy, pool_disown(test, probe->pool), NULL);

	expect_wait_ends_with_the_run(wait_blocked(probe), probe);
	call_join(before);
	call_join(destroy);
}

static void wait_for_self(struct probe *probe)
{
	probe->result = waits[variant_of(probe->test)](NULL, &probe->task);
}

static void own_run_is_not_waited_for(struct kunit *test)
{
	struct probe *probe = occupy(test, fixed_pool(test, 2), 1);

	probe->on_run = wait_for_self;
	finish(probe, 1);
	KUNIT_EXPECT_EQ(test, probe->result,
			waits[variant_of(test)] == do_flush_task ? -EDEADLK : 0);
}

#define POOLS_IN_TURN 100

struct lodger {
	struct tpool_task task;
	atomic_t endings;
	atomic_t cancels;
	bool over;
};

static void lodger_run(struct tpool_task *task)
{
	atomic_inc(&container_of(task, struct lodger, task)->endings);
}

static void chase(struct rival *rival)
{
	struct lodger *lodger = rival->shared;

	while (!READ_ONCE(lodger->over) && !READ_ONCE(harness_of(rival->test)->ending)) {
		if (rival->index == 0)
			atomic_add(tpool_cancel(NULL, &lodger->task), &lodger->cancels);
		else if (rival->index == 1)
			atomic_add(tpool_cancel_sync(NULL, &lodger->task), &lodger->cancels);
		else
			KUNIT_EXPECT_GE(rival->test, tpool_flush_task(NULL, &lodger->task), 0);
		cond_resched();
	}
}

/* A caller that names no pool cannot keep one from being destroyed under its call. */
static void calls_may_race_with_destroy(struct kunit *test)
{
	struct lodger *lodger = zalloc(test, sizeof(*lodger));
	struct tpool_config config = TPOOL_FIXED(1);
	unsigned long start = jiffies;
	struct rival *rivals;
	int accepted = 0;

	tpool_task_init(&lodger->task, lodger_run, NULL);
	rivals = rivals_start(test, chase, NULL, lodger);
	for (int round = 0; is_time_for_round(round, POOLS_IN_TURN, start); round++) {
		struct tpool *pool;

		config.scope = round % 2 ? TPOOL_SCOPE_CPU : TPOOL_SCOPE_SYSTEM;
		pool = tpool_create(&config, "brief");
		KUNIT_ASSERT_NOT_ERR_OR_NULL(test, pool);
		for (int i = 0; i < 10; i++)
			accepted += !tpool_submit(pool, &lodger->task);
		tpool_destroy(pool);
	}
	WRITE_ONCE(lodger->over, true);
	rivals_join(rivals);
	KUNIT_EXPECT_GT(test, accepted, 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&lodger->endings) + atomic_read(&lodger->cancels),
			accepted);
}

static struct kunit_case cases[] = {
	EACH(kind, task_that_no_pool_accepted_is_idle),
	KUNIT_CASE(defined_task_is_idle),
	EACH(kind, task_that_has_ended_is_idle),
	EACH(kind, task_of_a_destroyed_pool_is_idle),
	KUNIT_CASE(pool_that_replaces_a_destroyed_one_is_left_alone),
	EACH(kind, pending_task_is_cancelled_wherever_it_is),
	EACH(context, cancel_works_in_any_context),
	EACH(timed_kind, flush_makes_a_timed_task_due),
	EACH(wait, run_is_waited_for),
	EACH(wait, run_in_another_shard_is_waited_for),
	EACH(wait, inline_run_is_waited_for),
	EACH(wait, done_is_waited_for),
	EACH(wait, last_pool_is_meant_and_not_the_first),
	EACH(wait, pool_that_refused_it_does_not_count),
	EACH(wait, call_on_another_pool_does_not_count),
	EACH(wait, wait_may_begin_before_or_during_a_destroy),
	EACH(wait, own_run_is_not_waited_for),
	KUNIT_CASE(calls_may_race_with_destroy),
	{}
};

HARNESS_SUITE(last_pool, cases);

MODULE_DESCRIPTION("Tests of tpool's calls on a task whose pool is not named");
MODULE_LICENSE("GPL");
