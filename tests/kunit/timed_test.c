// SPDX-License-Identifier: GPL-2.0
/* Tasks that run once, after a delay. */
#include "family.h"

#define SOON ms_to_ktime(5)

static void tasks_never_start_early_whatever_the_order_of_arming(struct kunit *test)
{
	static const int delays_ms[] = { HOUR_MS, 60, 20, 40, 1, 20 };
	struct timed_probe *tasks[ARRAY_SIZE(delays_ms)];
	struct tpool *pool = fixed_pool(test, 2);
	ktime_t due[ARRAY_SIZE(delays_ms)];

	for (int i = 0; i < ARRAY_SIZE(delays_ms); i++) {
		due[i] = ktime_add_ms(ktime_get(), delays_ms[i]);
		tasks[i] = timed_on(test, pool, ms_to_ktime(delays_ms[i]), 0);
	}
	for (int i = 1; i < ARRAY_SIZE(delays_ms); i++) {
		AWAIT_RUN(test, &tasks[i]->probe);
		KUNIT_EXPECT_GE(test, tasks[i]->started[0], due[i]);
	}
	EXPECT_FATE(test, &tasks[0]->probe, "untouched");
}

static void delay_of_zero_or_less_means_now(struct kunit *test)
{
	static const ktime_t delays[] = { 0, -1, KTIME_MIN };
	struct tpool *pool = fixed_pool(test, 1);

	for (int i = 0; i < ARRAY_SIZE(delays); i++) {
		struct timed_probe *t = timed_on(test, pool, delays[i], 0);

		KUNIT_EXPECT_EQ(test, tpool_flush(pool), 0);
		EXPECT_FATE(test, &t->probe, "ran");
	}
}

static void huge_delay_neither_wraps_nor_holds_up_a_short_one(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 1);
	struct timed_probe *never = timed_on(test, pool, KTIME_MAX, 0);
	struct timed_probe *hardly = timed_on(test, pool, KTIME_MAX - 1, 0);
	ktime_t due = ktime_add_ms(ktime_get(), 50);
	struct timed_probe *soon = timed_on(test, pool, ms_to_ktime(50), 0);

	KUNIT_EXPECT_EQ(test, tpool_schedule_at_rate(pool, &timed_new(test, 0)->timed, 0, 0),
			-EINVAL);
	AWAIT_RUN(test, &soon->probe);
	KUNIT_EXPECT_GE(test, soon->started[0], due);
	KUNIT_EXPECT_EQ(test, tpool_drain(pool), 0);
	EXPECT_FATE(test, &never->probe, "untouched");
	EXPECT_FATE(test, &hardly->probe, "untouched");
	EXPECT_STAT(test, pool, delayed, 2);
}

static void due_task_is_queued_whatever_the_capacity_and_policy(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = TPOOL_QUEUE_DIRECT);
	struct timed_probe *tasks[TPOOL_POLICY_CUSTOM];

	for (int policy = 0; policy < ARRAY_SIZE(tasks); policy++) {
		KUNIT_ASSERT_EQ(test, tune(busy->pool, policy, policy), 0);
		tasks[policy] = timed_on(test, busy->pool, SOON, 0);
		AWAIT_STAT(test, busy->pool, queued, policy + 1);
	}
	EXPECT_STAT(test, busy->pool, delayed, 0);
	EXPECT_STAT(test, busy->pool, rejected, 0);
	finish(busy, 1);
	for (int i = 0; i < ARRAY_SIZE(tasks); i++)
		EXPECT_FATE(test, &tasks[i]->probe, "ran");
}

static void due_task_is_not_evicted(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 2,
				       .policy = TPOOL_POLICY_DISCARD_OLDEST);
	struct timed_probe *t = timed_on(test, busy->pool, SOON, 0);
	struct probe *plain;

	AWAIT_STAT(test, busy->pool, queued, 1);
	plain = submit_new(test, busy->pool, 2, 0);
	finish(busy, 1);
	EXPECT_FATE(test, &t->probe, "ran");
	EXPECT_FATE(test, &plain[0], "evicted");
	EXPECT_FATE(test, &plain[1], "ran");
}

static void due_task_keeps_its_priority(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 1,
				       .queue_order = TPOOL_ORDER_PRIORITY);
	struct probe *plain = submit_new(test, busy->pool, 1, 0);
	struct timed_probe *urgent = timed_new(test, 0);

	tpool_task_set_priority(&urgent->timed.task, 1);
	KUNIT_ASSERT_EQ(test, tpool_schedule(busy->pool, &urgent->timed, SOON), 0);
	AWAIT_STAT(test, busy->pool, queued, 2);
	finish(busy, 1);
	KUNIT_EXPECT_EQ(test, urgent->probe.order, 2);
	KUNIT_EXPECT_EQ(test, plain->order, 3);
}

static void waiting_task_needs_no_worker_and_holds_up_no_flush(struct kunit *test)
{
	struct tpool *pool = POOL(test, .max_size = 1);
	struct timed_probe *soon;

	timed_on(test, pool, AN_HOUR, 0);
	KUNIT_EXPECT_EQ(test, call_join(call_start(test, do_flush, pool, NULL)), 0);
	KUNIT_EXPECT_EQ(test, call_join(call_start(test, do_drain, pool, NULL)), 0);
	EXPECT_STAT(test, pool, accepted, 1);
	EXPECT_STAT(test, pool, delayed, 1);
	EXPECT_STAT(test, pool, threads, 0);

	soon = timed_on(test, pool, SOON, 0);
	AWAIT_RUN(test, &soon->probe);
}

static void flush_waits_for_a_task_that_is_due(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 1);
	struct timed_probe *t = timed_on(test, pool, SOON, PROBE_HELD);
	struct call *flush;

	AWAIT_START(test, &t->probe);
	flush = call_blocked(test, do_flush, pool, NULL);
	probe_release(&t->probe);
	KUNIT_EXPECT_EQ(test, call_join(flush), 0);
}

static void waiting_task_is_busy_until_cancelled(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 1), *other = fixed_pool(test, 1);
	struct timed_probe *t = timed_on(test, pool, AN_HOUR, 0);

	KUNIT_EXPECT_EQ(test, tpool_schedule(pool, &t->timed, 0), -EBUSY);
	KUNIT_EXPECT_EQ(test, tpool_schedule_at_rate(other, &t->timed, 0, SOON), -EBUSY);
	KUNIT_EXPECT_EQ(test, tpool_submit(pool, &t->timed.task), -EBUSY);
	KUNIT_EXPECT_FALSE(test, tpool_cancel(other, &t->timed.task));
	KUNIT_EXPECT_TRUE(test, tpool_cancel(pool, &t->timed.task));
	KUNIT_EXPECT_FALSE(test, tpool_cancel(pool, &t->timed.task));
	EXPECT_STAT(test, pool, cancelled, 1);
	EXPECT_FATE(test, &t->probe, "untouched");

	KUNIT_ASSERT_EQ(test, tpool_schedule(other, &t->timed, SOON), 0);
	AWAIT_RUN(test, &t->probe);
}

static void cancelling_the_earliest_does_not_strand_the_next(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 1);
	struct timed_probe *first = timed_on(test, pool, ms_to_ktime(50), 0);
	ktime_t due = ktime_add_ms(ktime_get(), 100);
	struct timed_probe *next = timed_on(test, pool, ms_to_ktime(100), 0);
	bool cancelled = tpool_cancel_sync(pool, &first->timed.task);

	AWAIT_RUN(test, &next->probe);
	KUNIT_EXPECT_GE(test, next->started[0], due);
	EXPECT_FATE(test, &first->probe, cancelled ? "untouched" : "ran");
}

static long do_schedule_soon(struct tpool *pool, void *timed)
{
	return tpool_schedule(pool, timed, SOON);
}

static long do_schedule_now(struct tpool *pool, void *timed)
{
	return tpool_schedule(pool, timed, 0);
}

static long do_schedule_at_rate(struct tpool *pool, void *timed)
{
	return tpool_schedule_at_rate(pool, timed, SOON, AN_HOUR);
}

static long do_schedule_with_gap(struct tpool *pool, void *timed)
{
	return tpool_schedule_with_gap(pool, timed, SOON, AN_HOUR);
}

static void scheduling_works_in_any_context(struct kunit *test)
{
	typeof(call_in_hardirq) *contexts[] = {
		call_in_hardirq, call_in_softirq, call_under_spinlock,
	};
	const call_fn ways[] = {
		do_schedule_now, do_schedule_soon, do_schedule_at_rate, do_schedule_with_gap,
	};

	for (int i = 0; i < ARRAY_SIZE(contexts); i++) {
		struct tpool *pool = fixed_pool(test, 1);

		for (int j = 0; j < ARRAY_SIZE(ways); j++) {
			struct timed_probe *t = timed_new(test, 0);

			KUNIT_ASSERT_EQ(test, contexts[i](test, ways[j], pool, &t->timed), 0);
			AWAIT_RUN(test, &t->probe);
		}
	}
}

static void reschedule_once(struct probe *probe)
{
	if (!runs_of(probe))
		probe->result = tpool_schedule(probe->pool, probe->data, SOON);
}

static void task_may_schedule_itself_again(struct kunit *test)
{
	struct timed_probe *t = timed_on(test, fixed_pool(test, 2), 0, PROBE_HELD);

	t->probe.on_run = reschedule_once;
	t->probe.data = &t->timed;
	probe_release(&t->probe);
	AWAIT_EVENT(test, runs_of(&t->probe) == 2);
	KUNIT_EXPECT_EQ(test, t->probe.result, 0);
	KUNIT_EXPECT_GE(test, t->started[1], t->started[0] + SOON);
}

static void task_that_falls_due_during_its_own_run_waits_for_it(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 2);
	struct timed_probe *t = timed_on(test, pool, 0, PROBE_HELD);

	AWAIT_START(test, &t->probe);
	KUNIT_ASSERT_EQ(test, tpool_schedule(pool, &t->timed, SOON), 0);
	AWAIT_STAT(test, pool, delayed, 0);
	EXPECT_STAT(test, pool, queued, 1);
	finish(&t->probe, 1);
	KUNIT_EXPECT_EQ(test, runs_of(&t->probe), 2);
}

static void check_shutdown(struct kunit *test, void (*shutdown)(struct tpool *pool),
			   const char *fate_of_due)
{
	struct probe *busy = BUSY_POOL(test);
	struct tpool *pool = busy->pool;
	struct timed_probe *due = timed_on(test, pool, 0, 0);
	struct timed_probe *due_kept = timed_on(test, pool, 0, PROBE_NO_DROP);
	struct timed_probe *later = timed_on(test, pool, AN_HOUR, 0);
	struct timed_probe *later_silent = timed_on(test, pool, AN_HOUR, PROBE_NO_DROP);

	shutdown(pool);
	KUNIT_EXPECT_EQ(test, tpool_schedule(pool, &timed_new(test, 0)->timed, 0), -ESHUTDOWN);
	probe_release(busy);
	KUNIT_ASSERT_EQ(test, tpool_await_termination(pool, PATIENCE), 0);
	EXPECT_FATE(test, &due->probe, fate_of_due);
	EXPECT_FATE(test, &due_kept->probe, "ran");
	EXPECT_FATE(test, &later->probe, "shut down");
	EXPECT_FATE(test, &later_silent->probe, "untouched");
	EXPECT_STAT(test, pool, dropped, 2 + drops_of(&due->probe));
}

static void shutdown_runs_the_due_and_drops_the_rest(struct kunit *test)
{
	check_shutdown(test, tpool_shutdown, "ran");
}

static void shutdown_now_runs_only_the_due_that_cannot_be_dropped(struct kunit *test)
{
	check_shutdown(test, tpool_shutdown_now, "shut down");
}

#define RACES	10000
#define VOLLEY	50
#define STEP_NS	(100 * NSEC_PER_USEC)

struct racer {
	struct tpool_timed_task timed;
	atomic_t *runs;
};

static void racer_run(struct tpool_task *task)
{
	atomic_inc(container_of(task, struct racer, timed.task)->runs);
}

/* Cancels and frees each of a volley of tasks at its deadline plus @skew. Returns the wins. */
static int race_volley(struct kunit *test, struct tpool *pool, atomic_t *runs, ktime_t skew)
{
	ktime_t first = ktime_get() + SOON;
	struct racer *racers[VOLLEY];
	int wins = 0;

	for (int i = 0; i < VOLLEY; i++) {
		racers[i] = kmalloc(sizeof(*racers[i]), GFP_KERNEL);
		KUNIT_ASSERT_NOT_NULL(test, racers[i]);
		tpool_timed_task_init(&racers[i]->timed, racer_run, NULL);
		racers[i]->runs = runs;
		KUNIT_ASSERT_EQ(test, tpool_schedule(pool, &racers[i]->timed,
						     first + i * STEP_NS - ktime_get()), 0);
	}
	for (int i = 0; i < VOLLEY; i++) {
		while (ktime_get() < first + i * STEP_NS + skew)
			cond_resched();
		wins += tpool_cancel_sync(pool, &racers[i]->timed.task);
		kfree(racers[i]);
	}
	return wins;
}

/* The skew moves towards the loser, so the race stays close on a machine of any speed. */
static void cancel_around_the_deadline_has_one_winner(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 2);
	atomic_t *runs = zalloc(test, sizeof(*runs));
	ktime_t skew = 0;
	int cancels = 0;

	for (int raced = VOLLEY; raced <= RACES; raced += VOLLEY) {
		int wins = race_volley(test, pool, runs, skew);

		cancels += wins;
		KUNIT_ASSERT_EQ(test, cancels + atomic_read(runs), raced);
		skew += wins > VOLLEY / 2 ? STEP_NS : -STEP_NS;
	}
	kunit_info(test, "%d cancels won, %d runs\n", cancels, atomic_read(runs));
	KUNIT_EXPECT_GT(test, cancels, 0);
	KUNIT_EXPECT_GT(test, atomic_read(runs), 0);
	EXPECT_STAT(test, pool, cancelled, cancels);
	EXPECT_STAT(test, pool, completed, RACES - cancels);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(tasks_never_start_early_whatever_the_order_of_arming),
	KUNIT_CASE(delay_of_zero_or_less_means_now),
	KUNIT_CASE(huge_delay_neither_wraps_nor_holds_up_a_short_one),
	KUNIT_CASE(due_task_is_queued_whatever_the_capacity_and_policy),
	KUNIT_CASE(due_task_is_not_evicted),
	KUNIT_CASE(due_task_keeps_its_priority),
	KUNIT_CASE(waiting_task_needs_no_worker_and_holds_up_no_flush),
	KUNIT_CASE(flush_waits_for_a_task_that_is_due),
	KUNIT_CASE(waiting_task_is_busy_until_cancelled),
	KUNIT_CASE(cancelling_the_earliest_does_not_strand_the_next),
	KUNIT_CASE(scheduling_works_in_any_context),
	KUNIT_CASE(task_may_schedule_itself_again),
	KUNIT_CASE(task_that_falls_due_during_its_own_run_waits_for_it),
	KUNIT_CASE(shutdown_runs_the_due_and_drops_the_rest),
	KUNIT_CASE(shutdown_now_runs_only_the_due_that_cannot_be_dropped),
	KUNIT_CASE_SLOW(cancel_around_the_deadline_has_one_winner),
	{}
};

HARNESS_SUITE(timed, cases);

MODULE_DESCRIPTION("Tests of tpool's delayed tasks");
MODULE_LICENSE("GPL");
