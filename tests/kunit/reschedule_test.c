// SPDX-License-Identifier: GPL-2.0
/* Moving a timed task's deadline. deadline_clock_test.c checks the times themselves. */
#include "rivals.h"
#include "variants.h"

static void idle_task_is_scheduled(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 1);
	struct timed_probe *t = timed_new(test, 0);
	ktime_t due = ktime_get() + SOON;

	KUNIT_EXPECT_EQ(test, tpool_reschedule(pool, &t->timed, SOON), 0);
	AWAIT_RUN(test, &t->probe);
	KUNIT_EXPECT_GE(test, t->started[0], due);
	KUNIT_EXPECT_EQ(test, tpool_reschedule(pool, &t->timed, KTIME_MIN), 0);
	KUNIT_EXPECT_EQ(test, tpool_flush(pool), 0);
	EXPECT_STAT(test, pool, completed, 2);
}

static void waiting_task_is_moved_within_one_acceptance(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 1);
	struct subject *s = subject_on(test, pool, AN_HOUR, 0);

	KUNIT_EXPECT_EQ(test, tpool_reschedule(pool, s->timed, KTIME_MAX), 1);
	KUNIT_EXPECT_EQ(test, tpool_reschedule(pool, s->timed, AN_HOUR / 2), 1);
	EXPECT_STAT(test, pool, accepted, 1);
	EXPECT_STAT(test, pool, delayed, 1);

	KUNIT_EXPECT_EQ(test, tpool_reschedule(pool, s->timed, SOON), 1);
	AWAIT_STAT(test, pool, completed, 1);
	EXPECT_FATE(test, s->probe, "ran");
	EXPECT_STAT(test, pool, cancelled, 0);
	EXPECT_STAT(test, pool, delayed, is_periodic(s));
}

static void due_task_is_moved_back(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test);
	struct subject *s = subject_on(test, busy->pool, 0, 0);

	KUNIT_EXPECT_EQ(test, tpool_reschedule(busy->pool, s->timed, AN_HOUR), 1);
	EXPECT_STAT(test, busy->pool, queued, 0);
	EXPECT_STAT(test, busy->pool, accepted, 2);
	finish(busy, 1);
	EXPECT_FATE(test, s->probe, "untouched");
	KUNIT_EXPECT_TRUE(test, tpool_task_pending(s->task));

	KUNIT_EXPECT_EQ(test, tpool_reschedule(busy->pool, s->timed, 0), 1);
	KUNIT_EXPECT_EQ(test, tpool_flush(busy->pool), 0);
	EXPECT_FATE(test, s->probe, "ran");
}

static void task_that_was_submitted_is_moved_back_too(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 1);
	struct timed_probe *t = timed_new(test, 0);

	KUNIT_ASSERT_EQ(test, tpool_submit(busy->pool, &t->timed.task), 0);
	KUNIT_EXPECT_EQ(test, tpool_reschedule(busy->pool, &t->timed, AN_HOUR), 1);
	finish(busy, 1);
	EXPECT_FATE(test, &t->probe, "untouched");
	EXPECT_STAT(test, busy->pool, delayed, 1);
}

static void due_task_keeps_its_place_if_the_delay_is_zero_or_less(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 3, .queue_order = variant_of(test));
	struct timed_probe *t;

	submit_new(test, busy->pool, 1, 0);
	t = timed_on(test, busy->pool, 0, 0);
	submit_new(test, busy->pool, 1, 0);
	KUNIT_EXPECT_EQ(test, tpool_reschedule(busy->pool, &t->timed, 0), 1);
	KUNIT_EXPECT_EQ(test, tpool_reschedule(busy->pool, &t->timed, -1), 1);
	finish(busy, 1);
	EXPECT_FATE(test, &t->probe, "ran");
	KUNIT_EXPECT_EQ(test, t->probe.order, 3);
}

static void running_task_is_accepted_anew(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 2);
	struct timed_probe *t = timed_on(test, pool, 0, PROBE_HELD);

	AWAIT_START(test, &t->probe);
	KUNIT_EXPECT_EQ(test, tpool_reschedule(pool, &t->timed, 0), 0);
	EXPECT_STAT(test, pool, queued, 1);
	KUNIT_EXPECT_EQ(test, tpool_reschedule(pool, &t->timed, AN_HOUR), 1);
	EXPECT_STAT(test, pool, queued, 0);
	KUNIT_EXPECT_EQ(test, tpool_reschedule(pool, &t->timed, 0), 1);
	EXPECT_STAT(test, pool, accepted, 2);
	finish(&t->probe, 1);
	KUNIT_EXPECT_EQ(test, runs_of(&t->probe), 2);
}

static void task_moved_back_during_its_run_stays_back(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 2);
	struct timed_probe *t = timed_on(test, pool, 0, PROBE_HELD);

	AWAIT_START(test, &t->probe);
	KUNIT_EXPECT_EQ(test, tpool_reschedule(pool, &t->timed, 0), 0);
	KUNIT_EXPECT_EQ(test, tpool_reschedule(pool, &t->timed, AN_HOUR), 1);
	finish(&t->probe, 1);
	EXPECT_FATE(test, &t->probe, "ran");
	EXPECT_STAT(test, pool, delayed, 1);
}

static void next_occurrence_is_brought_forward_during_a_run(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 2);
	struct subject *s = subject_running(test, pool);

	KUNIT_EXPECT_EQ(test, tpool_reschedule(pool, s->timed, KTIME_MAX), 0);
	KUNIT_EXPECT_EQ(test, tpool_reschedule(pool, s->timed, 0), 0);
	KUNIT_EXPECT_EQ(test, tpool_submit(pool, s->task), -EBUSY);
	probe_release(s->probe);
	AWAIT_STAT(test, pool, completed, 2);
	KUNIT_EXPECT_EQ(test, tpool_drain(pool), 0);
	KUNIT_EXPECT_EQ(test, runs_of(s->probe), 2);
	EXPECT_STAT(test, pool, delayed, 1);
}

static void next_occurrence_is_put_off_during_a_run(struct kunit *test)
{
	typeof(tpool_schedule_at_rate) *start =
		variant_of(test) == AT_RATE ? tpool_schedule_at_rate : tpool_schedule_with_gap;
	struct timed_probe *t = timed_new(test, PROBE_HELD);
	struct tpool *pool = fixed_pool(test, 2);

	KUNIT_ASSERT_EQ(test, start(pool, &t->timed, 0, NSEC_PER_MSEC), 0);
	AWAIT_START(test, &t->probe);
	KUNIT_EXPECT_EQ(test, tpool_reschedule(pool, &t->timed, AN_HOUR), 0);
	probe_release(&t->probe);
	AWAIT_STAT(test, pool, completed, 1);
	AWAIT_STAT(test, pool, delayed, 1);
	timed_on(test, pool, SOON, 0);
	AWAIT_STAT(test, pool, completed, 2);
	EXPECT_FATE(test, &t->probe, "ran");

	KUNIT_EXPECT_EQ(test, tpool_reschedule(pool, &t->timed, 0), 1);
	AWAIT_RUNS(test, &t->probe, 4);
}

static void cancel_ends_a_series_that_was_moved_during_its_run(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 2);
	struct subject *s = subject_running(test, pool);

	KUNIT_EXPECT_EQ(test, tpool_reschedule(pool, s->timed, 0), 0);
	KUNIT_EXPECT_TRUE(test, tpool_cancel(pool, s->task));
	finish(s->probe, 1);
	EXPECT_FATE(test, s->probe, "ran");
	EXPECT_STAT(test, pool, delayed, 0);
}

static void cancelled_series_does_not_come_back(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 2);
	struct subject *s = subject_running(test, pool);

	KUNIT_EXPECT_TRUE(test, tpool_cancel(pool, s->task));
	KUNIT_EXPECT_EQ(test, tpool_reschedule(pool, s->timed, 0), 0);
	finish(s->probe, 1);
	KUNIT_EXPECT_EQ(test, runs_of(s->probe), 2);
	EXPECT_STAT(test, pool, delayed, 0);
}

static void kick_self_twice(struct probe *probe)
{
	struct subject *s = probe->data;

	if (runs_of(probe) < 2)
		KUNIT_EXPECT_EQ(probe->test, tpool_reschedule(probe->pool, s->timed, SOON), 0);
}

static void task_may_move_itself(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 2);
	struct subject *s = subject_running(test, pool);

	s->probe->on_run = kick_self_twice;
	probe_release(s->probe);
	AWAIT_STAT(test, pool, completed, 3);
	EXPECT_STAT(test, pool, delayed, is_periodic(s));
}

static long do_move_to_now(struct tpool *pool, void *timed)
{
	return tpool_reschedule(pool, timed, 0);
}

static void it_works_in_any_context(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test);
	struct timed_probe *t = timed_new(test, 0);

	KUNIT_EXPECT_EQ(test, call_in_context(test, do_move_back, busy->pool, &t->timed), 0);
	KUNIT_EXPECT_EQ(test, call_in_context(test, do_move_to_now, busy->pool, &t->timed), 1);
	KUNIT_EXPECT_EQ(test, call_in_context(test, do_move_back, busy->pool, &t->timed), 1);
	finish(busy, 1);
	EXPECT_FATE(test, &t->probe, "untouched");
	KUNIT_EXPECT_EQ(test, call_in_context(test, do_move_to_now, busy->pool, &t->timed), 1);
	AWAIT_RUN(test, &t->probe);
}

static void moving_back_makes_room(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 1, .policy = TPOOL_POLICY_BLOCK);
	struct timed_probe *t = timed_on(test, busy->pool, 0, 0);
	struct call *submit = call_blocked(test, do_submit, busy->pool, &probe_new(test, 0)->task);

	KUNIT_EXPECT_EQ(test, call_in_hardirq(test, do_move_back, busy->pool, &t->timed), 1);
	KUNIT_EXPECT_EQ(test, call_join(submit), 0);
	EXPECT_STAT(test, busy->pool, queued, 1);
}

static void moving_back_ends_the_waits_for_it(struct kunit *test)
{
	struct subject *s = subject_new(test, variant_of(test), 0);
	struct tpool *pool = fixed_pool(test, 1);
	struct tpool_group *group = group_on(test, pool);
	struct call *flush_task, *flush, *drain, *group_flush, *group_wait;

	tpool_task_set_group(s->task, group);
	spawn_hang(test, pool);
	KUNIT_ASSERT_EQ(test, subject_give(pool, s, 0), 0);
	AWAIT_HUNG_SPAWN(test);
	flush_task = call_blocked(test, do_flush_task, pool, s->task);
	flush = call_blocked(test, do_flush, pool, NULL);
	drain = call_blocked(test, do_drain, pool, NULL);
	group_flush = call_blocked(test, do_group_flush, pool, group);
	group_wait = call_blocked(test, do_group_wait, pool, group);

	KUNIT_EXPECT_EQ(test, tpool_reschedule(pool, s->timed, AN_HOUR), 1);
	KUNIT_EXPECT_EQ(test, call_join(flush_task), 1);
	KUNIT_EXPECT_EQ(test, call_join(flush), 0);
	KUNIT_EXPECT_EQ(test, call_join(drain), 0);
	KUNIT_EXPECT_EQ(test, call_join(group_flush), 0);
	KUNIT_EXPECT_TRUE(test, call_sleeps(group_wait));

	spawn_heal(test);
	KUNIT_EXPECT_EQ(test, tpool_reschedule(pool, s->timed, 0), 1);
	AWAIT_RUN(test, s->probe);
}

static void moving_back_does_not_end_the_wait_for_a_run(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 2);
	struct timed_probe *t = timed_on(test, pool, 0, PROBE_HELD);
	struct call *flush_task, *flush;

	AWAIT_START(test, &t->probe);
	KUNIT_ASSERT_EQ(test, tpool_schedule(pool, &t->timed, 0), 0);
	flush_task = call_blocked(test, do_flush_task, pool, &t->timed.task);
	flush = call_blocked(test, do_flush, pool, NULL);
	KUNIT_EXPECT_EQ(test, tpool_reschedule(pool, &t->timed, AN_HOUR), 1);
	KUNIT_EXPECT_TRUE(test, call_sleeps(flush_task));
	KUNIT_EXPECT_TRUE(test, call_sleeps(flush));
	probe_release(&t->probe);
	KUNIT_EXPECT_EQ(test, call_join(flush_task), 1);
	KUNIT_EXPECT_EQ(test, call_join(flush), 0);
	EXPECT_FATE(test, &t->probe, "ran");
}

static void task_moved_to_and_fro_counts_once_in_a_flush(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test);
	struct timed_probe *t = timed_on(test, busy->pool, 0, PROBE_HELD);
	struct call *flush = call_blocked(test, do_flush, busy->pool, NULL);

	for (int i = 0; i < 3; i++) {
		KUNIT_EXPECT_EQ(test, tpool_reschedule(busy->pool, &t->timed, AN_HOUR), 1);
		KUNIT_EXPECT_EQ(test, tpool_reschedule(busy->pool, &t->timed, 0), 1);
	}
	KUNIT_EXPECT_TRUE(test, call_sleeps(flush));
	probe_release(busy);
	KUNIT_EXPECT_EQ(test, call_join(flush), 0);
}

static void task_of_another_pool_is_busy(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 1), *other = fixed_pool(test, 1);
	struct subject *s = subject_on(test, pool, AN_HOUR, 0);

	KUNIT_EXPECT_EQ(test, tpool_reschedule(other, s->timed, 0), -EBUSY);
	EXPECT_STAT(test, pool, delayed, 1);
	EXPECT_STAT(test, other, accepted, 0);
}

static void task_is_busy_while_it_is_being_cancelled(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 2);
	struct subject *s = subject_running(test, pool);
	struct call *cancel = call_blocked(test, do_cancel_sync, pool, s->task);

	KUNIT_EXPECT_EQ(test, tpool_reschedule(pool, s->timed, 0), -EBUSY);
	probe_release(s->probe);
	call_join(cancel);
	KUNIT_EXPECT_FALSE(test, tpool_task_pending(s->task));
}

static void shutdown_refuses_it_and_the_due_task_still_runs(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test);
	struct subject *due = subject_on(test, busy->pool, 0, 0);

	tpool_shutdown(busy->pool);
	KUNIT_EXPECT_EQ(test, tpool_reschedule(busy->pool, &timed_new(test, 0)->timed, 0),
			-ESHUTDOWN);
	KUNIT_EXPECT_EQ(test, tpool_reschedule(busy->pool, due->timed, AN_HOUR), -ESHUTDOWN);
	probe_release(busy);
	KUNIT_EXPECT_EQ(test, tpool_await_termination(busy->pool, PATIENCE), 0);
	KUNIT_EXPECT_EQ(test, drops_of(due->probe), is_periodic(due));
	if (!is_periodic(due))
		EXPECT_FATE(test, due->probe, "ran");
}

static void closing_group_cannot_have_its_task_moved_back(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test);
	struct tpool_group *group = group_on(test, busy->pool);
	struct timed_probe *t = timed_new(test, PROBE_NO_DROP);
	struct call *shutdown;

	tpool_task_set_group(&t->timed.task, group);
	KUNIT_ASSERT_EQ(test, tpool_reschedule(busy->pool, &t->timed, 0), 0);
	shutdown = call_blocked(test, do_group_shutdown, busy->pool, group);
	KUNIT_EXPECT_EQ(test, tpool_reschedule(busy->pool, &t->timed, AN_HOUR), -ESHUTDOWN);
	probe_release(busy);
	call_join(shutdown);
	EXPECT_FATE(test, &t->probe, "ran");
	KUNIT_EXPECT_EQ(test, tpool_reschedule(busy->pool, &t->timed, 0), -ESHUTDOWN);
}

static void bad_task_is_refused(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 1);
	struct timed_probe *t = timed_new(test, 0);

	tpool_task_set_group(&t->timed.task, group_on(test, fixed_pool(test, 1)));
	KUNIT_EXPECT_EQ(test, tpool_reschedule(pool, &t->timed, 0), -EINVAL);
	tpool_timed_task_init(&t->timed, NULL, NULL);
	KUNIT_EXPECT_EQ(test, tpool_reschedule(pool, &t->timed, 0), -EINVAL);
	EXPECT_STAT(test, pool, accepted, 0);
}

#define BURSTS	60
#define BURST	20

struct kicked {
	struct tpool_timed_task timed;
	struct kunit *test;
	atomic_t kicks;
	atomic_t acceptances;
	atomic_t running;
	int seen;
};

static void kicked_run(struct tpool_task *task)
{
	struct kicked *k = container_of(task, struct kicked, timed.task);

	KUNIT_EXPECT_EQ(k->test, atomic_inc_return(&k->running), 1);
	WRITE_ONCE(k->seen, atomic_read(&k->kicks));
	announce(k->test);
	atomic_dec(&k->running);
}

static long do_kick(struct tpool *pool, void *data)
{
	struct kicked *k = data;
	int kick = atomic_inc_return(&k->kicks);
	int result = tpool_reschedule(pool, &k->timed, kick % 3 * 20 * NSEC_PER_USEC);

	KUNIT_EXPECT_TRUE_MSG(k->test, result == 0 || result == 1, "error %d", result);
	atomic_add(!result, &k->acceptances);
	return kick;
}

static void kick_in_bursts(struct rival *rival)
{
	struct kicked *k = rival->shared;

	for (int burst = 0; rival_plays_on(rival, burst, BURSTS); burst++) {
		int last = call_in_hardirq(rival->test, do_kick, rival->pool, k);

		for (int i = 0; i < BURST; i++)
			last = do_kick(rival->pool, k);
		if (!EXPECT_EVENT(rival->test, READ_ONCE(k->seen) >= last))
			return;
	}
}

static struct kicked *kicked_new(struct kunit *test)
{
	struct kicked *k = zalloc(test, sizeof(*k));

	tpool_timed_task_init(&k->timed, kicked_run, NULL);
	k->test = test;
	return k;
}

static void rivals_lose_no_kick_and_are_never_busy(struct kunit *test)
{
	struct tpool *pool = laid_out_pool(test, 2);
	struct kicked *k = kicked_new(test);

	rivals_play(test, kick_in_bursts, pool, k);
	KUNIT_EXPECT_GE(test, tpool_flush_task(pool, &k->timed.task), 0);
	EXPECT_STAT(test, pool, accepted, atomic_read(&k->acceptances));
	EXPECT_STAT(test, pool, completed, atomic_read(&k->acceptances));
}

static void rivals_lose_no_kick_of_a_periodic_task(struct kunit *test)
{
	struct tpool *pool = laid_out_pool(test, 2);
	struct kicked *k = kicked_new(test);

	KUNIT_ASSERT_EQ(test, tpool_schedule_at_rate(pool, &k->timed, AN_HOUR, AN_HOUR), 0);
	rivals_play(test, kick_in_bursts, pool, k);
	KUNIT_EXPECT_TRUE(test, tpool_cancel_sync(pool, &k->timed.task));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(idle_task_is_scheduled),
	EACH(timed_kind, waiting_task_is_moved_within_one_acceptance),
	EACH(timed_kind, due_task_is_moved_back),
	KUNIT_CASE(task_that_was_submitted_is_moved_back_too),
	EACH(order, due_task_keeps_its_place_if_the_delay_is_zero_or_less),
	KUNIT_CASE(running_task_is_accepted_anew),
	KUNIT_CASE(task_moved_back_during_its_run_stays_back),
	EACH(periodic_kind, next_occurrence_is_brought_forward_during_a_run),
	EACH(periodic_kind, next_occurrence_is_put_off_during_a_run),
	EACH(periodic_kind, cancel_ends_a_series_that_was_moved_during_its_run),
	EACH(periodic_kind, cancelled_series_does_not_come_back),
	EACH(timed_kind, task_may_move_itself),
	EACH(context, it_works_in_any_context),
	KUNIT_CASE(moving_back_makes_room),
	EACH(timed_kind, moving_back_ends_the_waits_for_it),
	KUNIT_CASE(moving_back_does_not_end_the_wait_for_a_run),
	KUNIT_CASE(task_moved_to_and_fro_counts_once_in_a_flush),
	EACH(timed_kind, task_of_another_pool_is_busy),
	EACH(timed_kind, task_is_busy_while_it_is_being_cancelled),
	EACH(timed_kind, shutdown_refuses_it_and_the_due_task_still_runs),
	KUNIT_CASE(closing_group_cannot_have_its_task_moved_back),
	KUNIT_CASE(bad_task_is_refused),
	EACH(layout, rivals_lose_no_kick_and_are_never_busy),
	EACH(layout, rivals_lose_no_kick_of_a_periodic_task),
	{}
};

HARNESS_SUITE(reschedule, cases);

MODULE_DESCRIPTION("Tests of tpool_reschedule()");
MODULE_LICENSE("GPL");
