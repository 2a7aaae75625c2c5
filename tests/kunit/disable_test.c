// SPDX-License-Identifier: GPL-2.0
/* Disabling a task, and enabling it again. */
#include "rivals.h"
#include "variants.h"

static void expect_every_way_in_is_barred(struct kunit *test, struct tpool *pool,
					  struct subject *s)
{
	u64 accepted = stats_of(test, pool).accepted;

	KUNIT_EXPECT_EQ(test, tpool_submit(pool, s->task), -EPERM);
	KUNIT_EXPECT_EQ(test, call_in_hardirq(test, do_submit_atomic, pool, s->task), -EPERM);
	KUNIT_EXPECT_EQ(test, tpool_submit_timeout(pool, s->task, 1), -EPERM);
	KUNIT_EXPECT_EQ(test, tpool_submit_batch(pool, &s->task, 1), -EPERM);
	KUNIT_EXPECT_EQ(test, tpool_submit_flags(pool, s->task, TPOOL_SUBMIT_FORCE), -EPERM);
	KUNIT_EXPECT_EQ(test, tpool_submit_flags(pool, s->task, TPOOL_SUBMIT_NOQUEUE), -EPERM);
	KUNIT_EXPECT_EQ(test, tpool_submit_on(pool, 0, s->task, 0), -EPERM);
	if (s->timed) {
		KUNIT_EXPECT_EQ(test, tpool_schedule(pool, s->timed, 0), -EPERM);
		KUNIT_EXPECT_EQ(test, tpool_schedule_at_rate(pool, s->timed, 0, SOON), -EPERM);
		KUNIT_EXPECT_EQ(test, tpool_schedule_with_gap(pool, s->timed, 0, SOON), -EPERM);
		KUNIT_EXPECT_EQ(test, tpool_reschedule(pool, s->timed, AN_HOUR), -EPERM);
	}
	KUNIT_EXPECT_FALSE(test, tpool_task_pending(s->task));
	EXPECT_STAT(test, pool, accepted, accepted);
}

static void no_pool_takes_it_until_it_is_enabled(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 1), *other = fixed_pool(test, 1);
	struct subject *s = subject_new(test, variant_of(test), 0);

	KUNIT_EXPECT_FALSE(test, tpool_disable_sync(pool, s->task));
	expect_every_way_in_is_barred(test, pool, s);
	expect_every_way_in_is_barred(test, other, s);
	KUNIT_EXPECT_FALSE(test, tpool_cancel_sync(pool, s->task));
	KUNIT_EXPECT_EQ(test, tpool_flush_task(pool, s->task), 0);
	KUNIT_EXPECT_EQ(test, subject_give(pool, s, 0), -EPERM);

	tpool_enable(s->task);
	EXPECT_FATE(test, s->probe, "untouched");
	KUNIT_EXPECT_EQ(test, subject_give(other, s, 0), 0);
	AWAIT_RUN(test, s->probe);
}

static void policy_is_not_asked(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .policy = variant_of(test), .ops = &exfull_ops);
	struct subject *s = subject_new(test, PLAIN, 0);

	tpool_disable_sync(busy->pool, s->task);
	expect_every_way_in_is_barred(test, busy->pool, s);
	EXPECT_FATE(test, s->probe, "untouched");
	EXPECT_STAT(test, busy->pool, rejected, 0);
}

static void batch_stops_at_it(struct kunit *test)
{
	struct probe *probes = probes_new(test, 3, 0);
	struct tpool_task *tasks[] = { &probes[0].task, &probes[1].task, &probes[2].task };
	struct tpool *pool = fixed_pool(test, 1);

	tpool_disable_sync(pool, tasks[1]);
	KUNIT_EXPECT_EQ(test, tpool_submit_batch(pool, tasks, 3), 1);
	EXPECT_STAT(test, pool, accepted, 1);
}

static void pending_task_is_cancelled(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 1);
	struct subject *s = subject_on(test, busy->pool, AN_HOUR, 0);

	KUNIT_EXPECT_TRUE(test, tpool_disable_sync(busy->pool, s->task));
	expect_every_way_in_is_barred(test, busy->pool, s);
	if (s->future)
		KUNIT_EXPECT_EQ(test, outcome_within(s->future, 0), -ECANCELED);
	finish(busy, 1);
	EXPECT_FATE(test, s->probe, "untouched");
	EXPECT_STAT(test, busy->pool, cancelled, 1);
}

static void try_to_come_back(struct probe *probe)
{
	int err = subject_give(probe->pool, probe->data, 0);

	KUNIT_EXPECT_TRUE_MSG(probe->test, err == -EBUSY || err == -EPERM, "result %d", err);
}

static void run_is_waited_for_and_cannot_come_back(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 2);
	struct subject *s = subject_running(test, pool);
	struct call *disable = call_blocked(test, do_disable_sync, pool, s->task);

	call_signal(disable, SIGKILL);
	KUNIT_EXPECT_TRUE(test, call_sleeps(disable));
	try_to_come_back(s->probe);
	s->probe->on_run = try_to_come_back;
	probe_release(s->probe);
	KUNIT_EXPECT_EQ(test, call_join(disable), is_periodic(s));
	EXPECT_FATE(test, s->probe, "ran");
	expect_every_way_in_is_barred(test, pool, s);
}

static void disable_self(struct probe *probe)
{
	struct subject *s = probe->data;

	probe->result = tpool_disable_sync(probe->pool, s->task);
	KUNIT_EXPECT_EQ(probe->test, subject_give(probe->pool, s, 0), -EPERM);
}

static void task_may_disable_itself(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 2);
	struct subject *s = subject_running(test, pool);

	s->probe->on_run = disable_self;
	finish(s->probe, 1);
	KUNIT_EXPECT_EQ(test, s->probe->result, is_periodic(s));
	expect_every_way_in_is_barred(test, pool, s);
	EXPECT_STAT(test, pool, delayed, 0);
}

static void acceptance_by_another_pool_stands_but_is_the_last(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 1);
	struct subject *s = subject_on(test, busy->pool, 0, 0);

	KUNIT_EXPECT_FALSE(test, tpool_disable_sync(fixed_pool(test, 1), s->task));
	KUNIT_EXPECT_TRUE(test, tpool_task_pending(s->task));
	finish(busy, 1);
	EXPECT_FATE(test, s->probe, "ran");
	tpool_cancel(busy->pool, s->task);
	expect_every_way_in_is_barred(test, busy->pool, s);
}

static void blocked_submitter_does_not_get_it_in_afterwards(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .policy = TPOOL_POLICY_BLOCK);
	struct probe *probe = probe_new(test, 0);
	struct call *submit = call_blocked(test, do_submit, busy->pool, &probe->task);
	long err;

	KUNIT_EXPECT_FALSE(test, call_aside(test, do_disable_sync, busy->pool, &probe->task));
	finish(busy, 1);
	err = call_join(submit);
	KUNIT_EXPECT_TRUE_MSG(test, err == -EBUSY || err == -EPERM, "result %ld", err);
	EXPECT_FATE(test, probe, "untouched");
}

static void calls_nest(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 1);
	struct probe *probe = probe_new(test, 0);
	const int depth = 1000;

	for (int i = 0; i < depth; i++)
		tpool_disable_sync(pool, &probe->task);
	for (int i = 0; i < depth; i++) {
		KUNIT_ASSERT_EQ_MSG(test, probe_submit(pool, probe), -EPERM, "%d enables", i);
		tpool_enable(&probe->task);
	}
	KUNIT_EXPECT_EQ(test, probe_submit(pool, probe), 0);
	AWAIT_RUN(test, probe);
}

static void initialising_clears_the_count(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 1);
	struct future_probe *f = future_new(test, 0);
	struct timed_probe *t = timed_new(test, 0);
	struct probe *probe = probe_new(test, 0);
	struct tpool_task *tasks[] = { &probe->task, &f->future.task, &t->timed.task };

	for (int i = 0; i < 2 * ARRAY_SIZE(tasks); i++)
		tpool_disable_sync(pool, tasks[i / 2]);
	tpool_task_init(&probe->task, probe_run, NULL);
	tpool_future_init(&f->future, future_probe_call);
	tpool_timed_task_init(&t->timed, timed_probe_run, NULL);
	KUNIT_EXPECT_EQ(test, tpool_submit_batch(pool, tasks, ARRAY_SIZE(tasks)), 3);
}

static void group_and_priority_can_be_set_meanwhile(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 1);
	struct tpool_group *group = group_on(test, pool);
	struct probe *probe = probe_new(test, PROBE_HELD);

	tpool_disable_sync(pool, &probe->task);
	tpool_task_set_group(&probe->task, group);
	tpool_task_set_priority(&probe->task, -1);
	KUNIT_EXPECT_EQ(test, probe_submit(pool, probe), -EPERM);
	KUNIT_EXPECT_EQ(test, tpool_group_wait(group, 0), 0);
	tpool_enable(&probe->task);
	KUNIT_EXPECT_EQ(test, probe_submit(pool, probe), 0);
	KUNIT_EXPECT_EQ(test, tpool_group_wait(group, 0), -ETIMEDOUT);
}

static long do_enable_and_submit(struct tpool *pool, void *task)
{
	tpool_enable(task);
	return tpool_submit_atomic(pool, task);
}

static void enable_works_in_any_context(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 1);
	struct probe *probe = probe_new(test, 0);

	tpool_disable_sync(pool, &probe->task);
	KUNIT_EXPECT_EQ(test, call_in_context(test, do_enable_and_submit, pool, &probe->task), 0);
	AWAIT_RUN(test, probe);
}

static void unbalanced_enable_warns_and_changes_nothing(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 1);
	struct probe *probe = submit_new(test, busy->pool, 1, 0);

	pr_info("expect-warning: WARNING:.*tpool_enable\n");
	tpool_enable(&probe->task);
	pr_info("expect-warning-end\n");
	KUNIT_EXPECT_TRUE(test, tpool_disable_sync(busy->pool, &probe->task));
	KUNIT_EXPECT_EQ(test, probe_submit(busy->pool, probe), -EPERM);
	tpool_enable(&probe->task);
	KUNIT_EXPECT_EQ(test, probe_submit(busy->pool, probe), 0);
}

#define ROUNDS 300

struct guarded {
	struct tpool_timed_task timed;
	struct kunit *test;
	struct tpool *pool;
	atomic_t disablers;	/* whose call has returned */
};

static void guarded_run(struct tpool_task *task)
{
	struct guarded *g = container_of(task, struct guarded, timed.task);

	KUNIT_EXPECT_EQ(g->test, atomic_read(&g->disablers), 0);
	tpool_submit(g->pool, task);
	KUNIT_EXPECT_EQ(g->test, atomic_read(&g->disablers), 0);
}

static void disable_enable_and_kick(struct rival *rival)
{
	struct guarded *g = rival->shared;
	struct tpool_task *task = &g->timed.task;

	for (int i = 0; rival_plays_on(rival, i, ROUNDS); i++) {
		tpool_disable_sync(g->pool, task);
		atomic_inc(&g->disablers);
		KUNIT_EXPECT_EQ(g->test, tpool_submit(g->pool, task), -EPERM);
		KUNIT_EXPECT_FALSE(g->test, tpool_task_pending(task));
		atomic_dec(&g->disablers);
		tpool_enable(task);
		for (int kick = 0; kick < 5; kick++) {
			tpool_submit(g->pool, task);
			tpool_reschedule(g->pool, &g->timed, kick % 2);
			tpool_flush_task(g->pool, task);
		}
	}
}

static void it_never_runs_while_any_rival_has_it_disabled(struct kunit *test)
{
	struct guarded *g = zalloc(test, sizeof(*g));

	tpool_timed_task_init(&g->timed, guarded_run, NULL);
	g->test = test;
	g->pool = laid_out_pool(test, 2);
	rivals_play(test, disable_enable_and_kick, g->pool, g);
	tpool_cancel_sync(g->pool, &g->timed.task);
	KUNIT_EXPECT_GT(test, stats_of(test, g->pool).completed, 0);
	KUNIT_EXPECT_EQ(test, tpool_schedule(g->pool, &g->timed, AN_HOUR), 0);
}

static struct kunit_case cases[] = {
	EACH(kind, no_pool_takes_it_until_it_is_enabled),
	EACH(policy, policy_is_not_asked),
	KUNIT_CASE(batch_stops_at_it),
	EACH(kind, pending_task_is_cancelled),
	EACH(kind, run_is_waited_for_and_cannot_come_back),
	EACH(kind, task_may_disable_itself),
	EACH(kind, acceptance_by_another_pool_stands_but_is_the_last),
	KUNIT_CASE(blocked_submitter_does_not_get_it_in_afterwards),
	KUNIT_CASE(calls_nest),
	KUNIT_CASE(initialising_clears_the_count),
	KUNIT_CASE(group_and_priority_can_be_set_meanwhile),
	EACH(context, enable_works_in_any_context),
	KUNIT_CASE(unbalanced_enable_warns_and_changes_nothing),
	EACH(layout, it_never_runs_while_any_rival_has_it_disabled),
	{}
};

HARNESS_SUITE(disable, cases);

MODULE_DESCRIPTION("Tests of tpool_disable_sync() and tpool_enable()");
MODULE_LICENSE("GPL");
