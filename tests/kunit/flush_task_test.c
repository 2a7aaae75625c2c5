// SPDX-License-Identifier: GPL-2.0
/* Waiting for one task. */
#include "rivals.h"
#include "variants.h"

static void idle_task_is_not_waited_for(struct kunit *test)
{
	struct subject *s = subject_new(test, variant_of(test), 0);
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 1);

	KUNIT_EXPECT_EQ(test, call_aside(test, do_flush_task, busy->pool, s->task), 0);
	KUNIT_ASSERT_EQ(test, subject_give(busy->pool, s, 0), 0);
	KUNIT_ASSERT_TRUE(test, tpool_cancel(busy->pool, s->task));
	KUNIT_EXPECT_EQ(test, call_aside(test, do_flush_task, busy->pool, s->task), 0);
	EXPECT_STAT(test, busy->pool, accepted, 2);
}

static void queued_task_is_waited_for_until_its_run_returns(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 1);
	struct subject *s = subject_on(test, busy->pool, 0, PROBE_HELD);
	struct call *flush = call_blocked(test, do_flush_task, busy->pool, s->task);
	struct call *rival = call_blocked(test, do_flush_task, busy->pool, s->task);

	probe_release(busy);
	AWAIT_START(test, s->probe);
	KUNIT_EXPECT_TRUE(test, call_sleeps(flush));
	probe_release(s->probe);
	KUNIT_EXPECT_EQ(test, call_join(flush), 1);
	KUNIT_EXPECT_EQ(test, call_join(rival), 1);
	EXPECT_FATE(test, s->probe, "ran");
	if (!is_periodic(s))
		KUNIT_EXPECT_EQ(test, tpool_flush_task(busy->pool, s->task), 0);
}

static void each_of_a_crowd_of_callers_is_woken(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test);
	struct call *calls[OVER_TWO_BATCHES];

	for (int i = 0; i < ARRAY_SIZE(calls); i++)
		calls[i] = call_blocked(test, do_flush_task, busy->pool, &busy->task);
	probe_release(busy);
	for (int i = 0; i < ARRAY_SIZE(calls); i++)
		KUNIT_EXPECT_EQ(test, call_join(calls[i]), 1);
}

static void run_in_progress_is_waited_for_and_not_repeated(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 2);
	struct subject *s = subject_running(test, pool);
	struct call *flush = call_blocked(test, do_flush_task, pool, s->task);

	probe_release(s->probe);
	KUNIT_EXPECT_EQ(test, call_join(flush), 1);
	KUNIT_EXPECT_EQ(test, runs_of(s->probe), 1);
	KUNIT_EXPECT_EQ(test, tpool_drain(pool), 0);
	EXPECT_FATE(test, s->probe, "ran");
	EXPECT_STAT(test, pool, delayed, is_periodic(s));
}

static void task_whose_worker_is_being_created_is_waited_for(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 1);
	struct call *flush;
	struct subject *s;

	spawn_hang(test, pool);
	s = subject_on(test, pool, 0, 0);
	AWAIT_HUNG_SPAWN(test);
	flush = call_blocked(test, do_flush_task, pool, s->task);
	spawn_heal(test);
	KUNIT_EXPECT_EQ(test, call_join(flush), 1);
	EXPECT_FATE(test, s->probe, "ran");
}

static void run_and_the_acceptance_behind_it_are_both_waited_for(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 2);
	struct subject *s = subject_running(test, pool);
	struct call *flush;

	s->probe->on_run = hold_next_run;
	KUNIT_ASSERT_EQ(test, subject_give(pool, s, AN_HOUR), 0);
	flush = call_blocked(test, do_flush_task, pool, s->task);
	probe_release(s->probe);
	AWAIT_STARTS(test, s->probe, 2);
	KUNIT_EXPECT_TRUE(test, call_sleeps(flush));
	probe_release(s->probe);
	KUNIT_EXPECT_EQ(test, call_join(flush), 1);
	KUNIT_EXPECT_EQ(test, runs_of(s->probe), 2);
}

static void later_acceptance_is_not_waited_for(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 2);
	struct subject *s = subject_running(test, pool);
	struct call *flush = call_blocked(test, do_flush_task, pool, s->task);

	s->probe->on_run = hold_next_run;
	KUNIT_ASSERT_EQ(test, subject_give(pool, s, 0), 0);
	probe_release(s->probe);
	KUNIT_EXPECT_EQ(test, call_join(flush), 1);
	AWAIT_STARTS(test, s->probe, 2);
	KUNIT_EXPECT_EQ(test, runs_of(s->probe), 1);
}

static void cancelling_the_acceptance_leaves_the_run_to_wait_for(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 2);
	struct subject *s = subject_running(test, pool);
	struct call *flush;

	KUNIT_ASSERT_EQ(test, subject_give(pool, s, 0), 0);
	flush = call_blocked(test, do_flush_task, pool, s->task);
	KUNIT_EXPECT_TRUE(test, tpool_cancel(pool, s->task));
	KUNIT_EXPECT_TRUE(test, call_sleeps(flush));
	probe_release(s->probe);
	KUNIT_EXPECT_EQ(test, call_join(flush), 1);
	EXPECT_FATE(test, s->probe, "ran");
}

static void other_tasks_are_not_waited_for(struct kunit *test)
{
	struct tpool *pool = POOL(test, .core_size = 2, .max_size = 2,
				  .queue_order = variant_of(test));
	struct probe *probes = occupy(test, pool, 2);
	struct call *flush = call_blocked(test, do_flush_task, pool, &probes[1].task);

	probe_release(&probes[1]);
	KUNIT_EXPECT_EQ(test, call_join(flush), 1);
	EXPECT_FATE(test, &probes[0], "running");
}

static void task_that_is_not_due_becomes_due_even_in_a_full_pool(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = TPOOL_QUEUE_DIRECT);
	struct subject *s = subject_on(test, busy->pool, KTIME_MAX, 0);
	struct call *flush = call_blocked(test, do_flush_task, busy->pool, s->task);

	EXPECT_STAT(test, busy->pool, delayed, 0);
	EXPECT_STAT(test, busy->pool, queued, 1);
	EXPECT_STAT(test, busy->pool, accepted, 2);
	probe_release(busy);
	KUNIT_EXPECT_EQ(test, call_join(flush), 1);
	EXPECT_FATE(test, s->probe, "ran");
}

static void periodic_task_carries_on(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 2);
	struct subject *s = subject_on(test, pool, AN_HOUR, 0);

	for (int round = 1; round <= 3; round++) {
		KUNIT_EXPECT_EQ(test, call_aside(test, do_flush_task, pool, s->task), 1);
		KUNIT_EXPECT_EQ(test, runs_of(s->probe), round);
		EXPECT_STAT(test, pool, delayed, 1);
	}
}

static void flushing_the_earliest_does_not_strand_the_next(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 1);
	struct timed_probe *first = timed_on(test, pool, ms_to_ktime(50), 0);
	ktime_t due = ktime_add_ms(ktime_get(), 100);
	struct timed_probe *next = timed_on(test, pool, ms_to_ktime(100), 0);

	KUNIT_EXPECT_GE(test, tpool_flush_task(pool, &first->timed.task), 0);
	EXPECT_FATE(test, &first->probe, "ran");
	AWAIT_RUN(test, &next->probe);
	KUNIT_EXPECT_GE(test, next->started[0], due);
}

static void only_the_named_pool_is_concerned(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 1);
	struct subject *waiting = subject_on(test, busy->pool, AN_HOUR, 0);
	struct tpool *other = fixed_pool(test, 1);

	KUNIT_EXPECT_EQ(test, call_aside(test, do_flush_task, other, &busy->task), 0);
	KUNIT_EXPECT_EQ(test, call_aside(test, do_flush_task, other, waiting->task), 0);
	EXPECT_STAT(test, busy->pool, delayed, !!waiting->timed);
	EXPECT_STAT(test, other, accepted, 0);
}

static void cancel_from_an_interrupt_ends_the_wait(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 1);
	struct subject *s = subject_on(test, busy->pool, AN_HOUR, 0);
	struct call *flush = call_blocked(test, do_flush_task, busy->pool, s->task);

	KUNIT_EXPECT_TRUE(test, call_in_hardirq(test, do_cancel, busy->pool, s->task));
	/* A new acceptance is not the one that was flushed. */
	KUNIT_EXPECT_EQ(test, subject_give(busy->pool, s, 0), 0);
	KUNIT_EXPECT_EQ(test, call_join(flush), 1);
	EXPECT_FATE(test, s->probe, "untouched");
}

static void shutdown_now_ends_the_wait(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 1);
	struct subject *s = subject_on(test, busy->pool, 0, 0);
	struct call *flush = call_blocked(test, do_flush_task, busy->pool, s->task);

	tpool_shutdown_now(busy->pool);
	KUNIT_EXPECT_EQ(test, call_join(flush), 1);
	EXPECT_FATE(test, s->probe, s->future ? "untouched" : "shut down");
}

static void wait_works_after_shutdown_and_holds_up_destroy(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 1);
	struct probe *queued = submit_new(test, busy->pool, 1, 0);
	struct call *flush, *destroy;

	tpool_shutdown(busy->pool);
	flush = call_blocked(test, do_flush_task, busy->pool, &queued->task);
	destroy = call_blocked(test, do_destroy, pool_disown(test, busy->pool), NULL);
	probe_release(busy);
	KUNIT_EXPECT_EQ(test, call_join(flush), 1);
	call_join(destroy);
	EXPECT_FATE(test, queued, "ran");
}

/* A drop must not sleep. */
static void spin_while_held(struct probe *probe)
{
	WRITE_ONCE(probe->result, true);
	while (READ_ONCE(probe->held) && !READ_ONCE(harness_of(probe->test)->ending))
		cpu_relax();
}

static void drop_in_progress_is_waited_for(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 1,
				       .policy = TPOOL_POLICY_DISCARD_OLDEST);
	struct probe *victim = submit_new(test, busy->pool, 1, PROBE_HELD);
	struct call *before = call_blocked(test, do_flush_task, busy->pool, &victim->task);

	victim->on_drop = spin_while_held;
	KUNIT_ASSERT_EQ(test, tpool_submit_atomic(busy->pool, &probe_new(test, 0)->task), 0);
	AWAIT(test, READ_ONCE(victim->result));
	KUNIT_EXPECT_TRUE(test, call_sleeps(before));
	probe_release(victim);
	KUNIT_EXPECT_EQ(test, call_join(before), 1);
	EXPECT_FATE(test, victim, "evicted");
}

static void inline_run_is_waited_for(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .policy = TPOOL_POLICY_CALLER_RUNS);
	struct probe *probe = probe_new(test, PROBE_HELD);
	struct call *flush;

	call_start(test, do_submit, busy->pool, &probe->task);
	AWAIT_START(test, probe);
	flush = call_blocked(test, do_flush_task, busy->pool, &probe->task);
	probe_release(probe);
	KUNIT_EXPECT_EQ(test, call_join(flush), 1);
	EXPECT_FATE(test, probe, "ran");
}

static void task_of_a_blocked_submitter_is_idle(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .policy = TPOOL_POLICY_BLOCK);
	struct probe *probe = probe_new(test, 0);

	call_blocked(test, do_submit, busy->pool, &probe->task);
	KUNIT_EXPECT_EQ(test, call_aside(test, do_flush_task, busy->pool, &probe->task), 0);
	EXPECT_STAT(test, busy->pool, blocked, 1);
}

static void no_signal_ends_the_wait(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 1);
	struct subject *s = subject_running(test, pool);
	struct call *flush = call_blocked(test, do_flush_task, pool, s->task);

	call_signal(flush, SIGKILL);
	KUNIT_EXPECT_TRUE(test, call_sleeps(flush));
	probe_release(s->probe);
	KUNIT_EXPECT_EQ(test, call_join(flush), 1);
}

static void it_works_on_the_default_pool(struct kunit *test)
{
	struct subject *s = subject_on(test, tpool_default, AN_HOUR, 0);

	KUNIT_EXPECT_GE(test, tpool_flush_task(tpool_default, s->task), !!s->timed);
	EXPECT_FATE(test, s->probe, "ran");
	KUNIT_EXPECT_EQ(test, tpool_cancel_sync(tpool_default, s->task), is_periodic(s));
}

static void flush_self(struct probe *probe)
{
	struct subject *s = probe->data;

	probe->result = tpool_flush_task(probe->pool, s->task);
}

static void own_run_would_deadlock(struct kunit *test)
{
	struct subject *s = subject_running(test, fixed_pool(test, 2));

	s->probe->on_run = flush_self;
	finish(s->probe, 1);
	KUNIT_EXPECT_EQ(test, s->probe->result, -EDEADLK);
	EXPECT_FATE(test, s->probe, "ran");
}

static void own_inline_run_would_deadlock(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .policy = TPOOL_POLICY_CALLER_RUNS);
	struct subject *s = subject_new(test, PLAIN, 0);

	s->probe->on_run = flush_self;
	KUNIT_EXPECT_EQ(test, subject_give(busy->pool, s, 0), 0);
	KUNIT_EXPECT_EQ(test, s->probe->result, -EDEADLK);
}

static void flush_other(struct probe *probe)
{
	probe->result = tpool_flush_task(probe->other->pool, &probe->other->task);
}

static void run_that_encloses_an_inline_one_would_deadlock(struct kunit *test)
{
	struct probe *outer = BUSY_POOL(test, .policy = TPOOL_POLICY_CALLER_RUNS);
	struct probe *inner = probe_new(test, 0);

	outer->on_run = probe_submit_other;
	outer->other = inner;
	inner->on_run = flush_other;
	inner->other = outer;
	inner->pool = outer->pool;
	finish(outer, 1);
	KUNIT_EXPECT_EQ(test, inner->result, -EDEADLK);
}

static void task_may_flush_another_of_its_pool(struct kunit *test)
{
	struct probe *probes = occupy(test, fixed_pool(test, 2), 2);

	probes[0].on_run = flush_other;
	probes[0].other = &probes[1];
	finish(probes, 2);
	KUNIT_EXPECT_GE(test, probes[0].result, 0);
}

#define ROUNDS 300

struct tally {
	struct tpool_task task;
	atomic_t kicks;
	int seen;
};

static void tally_run(struct tpool_task *task)
{
	struct tally *tally = container_of(task, struct tally, task);
	int kicks = atomic_read(&tally->kicks);

	cond_resched();
	WRITE_ONCE(tally->seen, kicks);
}

static void kick_and_flush(struct rival *rival)
{
	struct tally *tally = rival->shared;

	for (int i = 0; rival_plays_on(rival, i, ROUNDS); i++) {
		int kick = atomic_inc_return(&tally->kicks);
		int err = tpool_submit(rival->pool, &tally->task);

		KUNIT_EXPECT_TRUE_MSG(rival->test, !err || err == -EBUSY, "error %d", err);
		KUNIT_EXPECT_GE(rival->test, tpool_flush_task(rival->pool, &tally->task), 0);
		KUNIT_EXPECT_GE(rival->test, READ_ONCE(tally->seen), kick);
	}
}

static void each_rival_finds_its_kick_served_after_its_flush(struct kunit *test)
{
	struct tally *tally = zalloc(test, sizeof(*tally));

	tpool_task_init(&tally->task, tally_run, NULL);
	rivals_play(test, kick_and_flush, laid_out_pool(test, 2), tally);
}

static void task_that_always_resubmits_itself_cannot_keep_a_flush_waiting(struct kunit *test)
{
	struct tpool *pool = laid_out_pool(test, 2);
	struct probe *probe = probe_new(test, 0);

	probe->on_run = probe_resubmit;
	KUNIT_ASSERT_EQ(test, probe_submit(pool, probe), 0);
	for (int i = 0; i < 20; i++) {
		int started = starts_of(probe);

		KUNIT_EXPECT_EQ(test, call_aside(test, do_flush_task, pool, &probe->task), 1);
		KUNIT_EXPECT_GE(test, runs_of(probe), started);
	}
}

static struct kunit_case cases[] = {
	EACH(kind, idle_task_is_not_waited_for),
	EACH(kind, queued_task_is_waited_for_until_its_run_returns),
	KUNIT_CASE(each_of_a_crowd_of_callers_is_woken),
	EACH(kind, run_in_progress_is_waited_for_and_not_repeated),
	EACH(kind, task_whose_worker_is_being_created_is_waited_for),
	EACH(repeatable_kind, run_and_the_acceptance_behind_it_are_both_waited_for),
	EACH(repeatable_kind, later_acceptance_is_not_waited_for),
	EACH(repeatable_kind, cancelling_the_acceptance_leaves_the_run_to_wait_for),
	EACH(order, other_tasks_are_not_waited_for),
	EACH(timed_kind, task_that_is_not_due_becomes_due_even_in_a_full_pool),
	EACH(periodic_kind, periodic_task_carries_on),
	KUNIT_CASE(flushing_the_earliest_does_not_strand_the_next),
	EACH(kind, only_the_named_pool_is_concerned),
	EACH(kind, cancel_from_an_interrupt_ends_the_wait),
	EACH(kind, shutdown_now_ends_the_wait),
	KUNIT_CASE(wait_works_after_shutdown_and_holds_up_destroy),
	KUNIT_CASE(drop_in_progress_is_waited_for),
	KUNIT_CASE(inline_run_is_waited_for),
	KUNIT_CASE(task_of_a_blocked_submitter_is_idle),
	EACH(kind, no_signal_ends_the_wait),
	EACH(kind, it_works_on_the_default_pool),
	EACH(kind, own_run_would_deadlock),
	KUNIT_CASE(own_inline_run_would_deadlock),
	KUNIT_CASE(run_that_encloses_an_inline_one_would_deadlock),
	KUNIT_CASE(task_may_flush_another_of_its_pool),
	EACH(layout, each_rival_finds_its_kick_served_after_its_flush),
	EACH(layout, task_that_always_resubmits_itself_cannot_keep_a_flush_waiting),
	{}
};

HARNESS_SUITE(flush_task, cases);

MODULE_DESCRIPTION("Tests of tpool_flush_task()");
MODULE_LICENSE("GPL");
