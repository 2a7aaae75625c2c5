// SPDX-License-Identifier: GPL-2.0
/* Groups: waiting for a set of tasks, and taking it off a pool that others go on using. */
#include "family.h"

static struct probe *member_on(struct kunit *test, struct tpool *pool, struct tpool_group *group,
			       unsigned int flags)
{
	struct probe *probe = member_new(test, group, flags);

	KUNIT_ASSERT_EQ(test, probe_submit(pool, probe), 0);
	return probe;
}

static struct timed_probe *timed_member(struct kunit *test, struct tpool_group *group,
					unsigned int flags)
{
	struct timed_probe *t = timed_new(test, flags);

	tpool_task_set_group(&t->timed.task, group);
	return t;
}

static void wait_covers_all_members_and_nothing_else(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 3);
	struct tpool_group *group = group_on(test, pool);
	struct probe *stranger = member_on(test, pool, group_on(test, pool), PROBE_HELD);
	struct probe *first = member_on(test, pool, group, PROBE_HELD);
	struct probe *second = member_on(test, pool, group, PROBE_HELD);
	struct call *waiter = call_blocked(test, do_group_wait, pool, group);
	struct call *rival = call_blocked(test, do_group_wait, pool, group);

	probe_release(second);
	AWAIT_STAT(test, pool, completed, 1);
	KUNIT_EXPECT_TRUE(test, call_sleeps(waiter));
	probe_release(first);
	KUNIT_EXPECT_EQ(test, call_join(waiter), 0);
	KUNIT_EXPECT_EQ(test, call_join(rival), 0);
	EXPECT_FATE(test, first, "ran");
	KUNIT_EXPECT_EQ(test, runs_of(stranger), 0);
}

static void wait_ends_by_time_out_or_signal(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 1);
	struct tpool_group *group = group_on(test, pool);
	unsigned long before = jiffies;
	struct call *waiter;

	member_on(test, pool, group, PROBE_HELD);
	KUNIT_EXPECT_EQ(test, tpool_group_wait(group, 0), -ETIMEDOUT);
	KUNIT_EXPECT_EQ(test, tpool_group_wait(group, 20), -ETIMEDOUT);
	KUNIT_EXPECT_GE(test, jiffies - before, 20);

	waiter = call_blocked(test, do_group_wait, pool, group);
	call_signal(waiter, SIGUSR1);
	KUNIT_EXPECT_EQ(test, call_join(waiter), -ERESTARTSYS);
}

static void group_starts_empty_and_can_be_waited_for_again(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 1);
	struct tpool_group *group = group_on(test, pool);
	struct probe *member = member_new(test, group, 0);

	KUNIT_EXPECT_EQ(test, tpool_group_wait(group, 0), 0);
	for (int round = 1; round <= 3; round++) {
		KUNIT_ASSERT_EQ(test, probe_submit(pool, member), 0);
		KUNIT_EXPECT_EQ(test, tpool_group_wait(group, PATIENCE), 0);
		KUNIT_EXPECT_EQ(test, runs_of(member), round);
	}
}

static void every_kind_of_ending_counts(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 1);
	struct tpool *pool = busy->pool;
	struct tpool_group *group = group_on(test, pool);
	struct probe *member = member_on(test, pool, group, 0);

	KUNIT_EXPECT_EQ(test, probe_submit(pool, member_new(test, group, 0)), -EAGAIN);
	KUNIT_EXPECT_TRUE(test, tpool_cancel(pool, &member->task));
	KUNIT_EXPECT_EQ(test, tpool_group_wait(group, 0), 0);

	KUNIT_ASSERT_EQ(test, tune(pool, policy, TPOOL_POLICY_DISCARD_OLDEST), 0);
	member = member_on(test, pool, group, 0);
	KUNIT_ASSERT_EQ(test, tpool_submit_atomic(pool, &probe_new(test, 0)->task), 0);
	KUNIT_EXPECT_EQ(test, tpool_group_wait(group, PATIENCE), 0);
	EXPECT_FATE(test, member, "evicted");

	KUNIT_ASSERT_EQ(test, tune(pool, policy, TPOOL_POLICY_DISCARD), 0);
	EXPECT_FATE(test, member_on(test, pool, group, 0), "rejected");
	KUNIT_ASSERT_EQ(test, tune(pool, policy, TPOOL_POLICY_CALLER_RUNS), 0);
	EXPECT_FATE(test, member_on(test, pool, group, 0), "ran");
	KUNIT_EXPECT_EQ(test, tpool_group_wait(group, 0), 0);
}

static void task_can_be_taken_out_of_its_group(struct kunit *test)
{
	struct tpool_group *group = group_on(test, fixed_pool(test, 1));
	struct probe *probe = member_new(test, group, PROBE_HELD);

	tpool_task_set_group(&probe->task, NULL);
	KUNIT_EXPECT_EQ(test, probe_submit(fixed_pool(test, 1), probe), 0);
	KUNIT_EXPECT_EQ(test, tpool_group_wait(group, 0), 0);
}

static void wait_covers_a_member_that_is_not_yet_due(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 1);
	struct tpool_group *group = group_on(test, pool);
	struct timed_probe *t = timed_member(test, group, 0);
	struct call *waiter;

	KUNIT_ASSERT_EQ(test, tpool_schedule(pool, &t->timed, AN_HOUR), 0);
	waiter = call_blocked(test, do_group_wait, pool, group);
	KUNIT_EXPECT_TRUE(test, tpool_cancel(pool, &t->timed.task));
	KUNIT_EXPECT_EQ(test, call_join(waiter), 0);
}

static void wait_for_group(struct probe *probe)
{
	probe->result = tpool_group_wait(probe->data, PATIENCE);
}

static void task_may_wait_for_any_group_but_its_own(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 2);
	struct tpool_group *group = group_on(test, pool);
	struct probe *member = member_new(test, group, PROBE_HELD), *outsider = probe_new(test, 0);

	member->on_run = wait_for_group;
	outsider->on_run = wait_for_group;
	outsider->data = group;
	KUNIT_ASSERT_EQ(test, probe_submit(pool, member), 0);
	KUNIT_ASSERT_EQ(test, probe_submit(pool, outsider), 0);
	AWAIT_START(test, outsider);
	AWAIT(test, !task_is_running(outsider->thread));
	finish(member, 1);
	KUNIT_EXPECT_EQ(test, member->result, -EDEADLK);
	KUNIT_EXPECT_EQ(test, outsider->result, 0);
}

static void shutdown_refuses_only_its_own_new_tasks(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 1);
	struct tpool_group *group = group_on(test, pool);
	struct tpool_timed_task *timed = &timed_member(test, group, 0)->timed;
	struct tpool_task *task = &member_new(test, group, 0)->task;
	struct probe *stranger;

	tpool_group_shutdown(group);
	tpool_group_shutdown(group);
	KUNIT_EXPECT_EQ(test, tpool_submit(pool, task), -ESHUTDOWN);
	KUNIT_EXPECT_EQ(test, tpool_submit_atomic(pool, task), -ESHUTDOWN);
	KUNIT_EXPECT_EQ(test, tpool_submit_timeout(pool, task, PATIENCE), -ESHUTDOWN);
	KUNIT_EXPECT_EQ(test, tpool_submit_batch(pool, &task, 1), -ESHUTDOWN);
	KUNIT_EXPECT_EQ(test, tpool_schedule(pool, timed, 0), -ESHUTDOWN);
	KUNIT_EXPECT_EQ(test, tpool_schedule_at_rate(pool, timed, 0, AN_HOUR), -ESHUTDOWN);
	KUNIT_EXPECT_EQ(test, tpool_schedule_with_gap(pool, timed, 0, AN_HOUR), -ESHUTDOWN);
	EXPECT_STAT(test, pool, accepted, 0);

	stranger = member_on(test, pool, group_on(test, pool), 0);
	AWAIT_RUN(test, stranger);
}

static void shutdown_fails_only_its_own_blocked_submitters(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .policy = TPOOL_POLICY_BLOCK);
	struct tpool *pool = busy->pool;
	struct tpool_group *group = group_on(test, pool);
	struct call *first = call_blocked(test, do_submit, pool, &member_new(test, group, 0)->task);
	struct call *stranger = call_blocked(test, do_submit, pool, &probe_new(test, 0)->task);
	struct call *last = call_blocked(test, do_submit_timeout, pool,
					 &member_new(test, group, 0)->task);

	tpool_group_shutdown(group);
	KUNIT_EXPECT_EQ(test, call_join(first), -ESHUTDOWN);
	KUNIT_EXPECT_EQ(test, call_join(last), -ESHUTDOWN);
	EXPECT_STAT(test, pool, blocked, 1);
	probe_release(busy);
	KUNIT_EXPECT_EQ(test, call_join(stranger), 0);
}

static void shutdown_drops_only_its_own_queued_tasks(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = TPOOL_QUEUE_UNBOUNDED);
	struct tpool_group *group = group_on(test, busy->pool);
	struct probe *probes = probes_new(test, 100, 0);
	struct future_probe *f = future_new(test, 0);

	for (int i = 0; i < 100; i++) {
		tpool_task_set_group(&probes[i].task, i % 2 ? group : NULL);
		KUNIT_ASSERT_EQ(test, probe_submit(busy->pool, &probes[i]), 0);
	}
	tpool_task_set_group(&f->future.task, group);
	KUNIT_ASSERT_EQ(test, tpool_submit(busy->pool, &f->future.task), 0);

	tpool_group_shutdown(group);
	KUNIT_EXPECT_EQ(test, outcome_within(f, 0), -ECANCELED);
	for (int i = 0; i < 100; i++)
		EXPECT_FATE(test, &probes[i], i % 2 ? "shut down" : "untouched");
	finish(busy, 1);
	for (int i = 0; i < 100; i += 2)
		KUNIT_EXPECT_EQ(test, probes[i].order, 2 + i / 2);
}

static void room_made_by_shutdown_admits_a_blocked_stranger(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 1, .policy = TPOOL_POLICY_BLOCK);
	struct tpool_group *group = group_on(test, busy->pool);
	struct call *stranger;

	member_on(test, busy->pool, group, 0);
	stranger = call_blocked(test, do_submit, busy->pool, &probe_new(test, 0)->task);
	tpool_group_shutdown(group);
	KUNIT_EXPECT_EQ(test, call_join(stranger), 0);
}

static void shutdown_waits_for_a_task_that_cannot_be_dropped(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 1);
	struct tpool_group *group = group_on(test, busy->pool);
	struct probe *member = member_on(test, busy->pool, group, PROBE_NO_DROP);
	struct call *shutdown = call_blocked(test, do_group_shutdown, busy->pool, group);

	call_signal(shutdown, SIGKILL);
	KUNIT_EXPECT_TRUE(test, call_sleeps(shutdown));
	probe_release(busy);
	call_join(shutdown);
	EXPECT_FATE(test, member, "ran");
}

static void resubmit(struct probe *probe)
{
	probe->result = tpool_submit(probe->pool, &probe->task);
}

static void shutdown_waits_for_a_run_and_stops_it_resubmitting(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 1);
	struct tpool_group *group = group_on(test, pool);
	struct probe *member = member_on(test, pool, group, PROBE_HELD);
	struct call *shutdown;

	member->on_run = resubmit;
	AWAIT_START(test, member);
	shutdown = call_blocked(test, do_group_shutdown, pool, group);
	probe_release(member);
	call_join(shutdown);
	EXPECT_FATE(test, member, "ran");
	KUNIT_EXPECT_EQ(test, member->result, -ESHUTDOWN);
}

static void shutdown_drops_a_task_that_waits_for_its_own_run(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 2);
	struct tpool_group *group = group_on(test, pool);
	struct probe *member = member_on(test, pool, group, PROBE_HELD);
	struct call *shutdown;

	AWAIT_START(test, member);
	KUNIT_ASSERT_EQ(test, probe_submit(pool, member), 0);
	shutdown = call_blocked(test, do_group_shutdown, pool, group);
	probe_release(member);
	call_join(shutdown);
	KUNIT_EXPECT_EQ(test, runs_of(member), 1);
	KUNIT_EXPECT_EQ(test, drops_of(member), 1);
}

static void shutdown_waits_for_an_inline_run(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .policy = TPOOL_POLICY_CALLER_RUNS);
	struct tpool_group *group = group_on(test, busy->pool);
	struct probe *member = member_new(test, group, PROBE_HELD);
	struct call *shutdown;

	call_blocked(test, do_submit, busy->pool, &member->task);
	shutdown = call_blocked(test, do_group_shutdown, busy->pool, group);
	probe_release(member);
	call_join(shutdown);
	EXPECT_FATE(test, member, "ran");
}

/* A drop must not sleep, so it spins. */
static void spin_while_held(struct probe *probe)
{
	probe_count(probe, &probe->other->starts);
	while (READ_ONCE(probe->held) && !READ_ONCE(harness_of(probe->test)->ending))
		cpu_relax();
}

static void shutdown_waits_for_a_drop_in_another_thread(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .policy = TPOOL_POLICY_DISCARD);
	struct tpool_group *group = group_on(test, busy->pool);
	struct probe *member = member_new(test, group, PROBE_HELD);
	struct call *shutdown;

	member->on_drop = spin_while_held;
	member->other = probe_new(test, 0);
	KUNIT_ASSERT_EQ(test, tpool_submit_atomic(busy->pool, &member->task), 0);
	AWAIT_START(test, member->other);
	shutdown = call_blocked(test, do_group_shutdown, busy->pool, group);
	probe_release(member);
	call_join(shutdown);
	EXPECT_FATE(test, member, "rejected");
}

static void shutdown_does_not_wait_for_a_worker_to_be_created(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 1);
	struct tpool_group *group = group_on(test, pool);
	struct probe *member;

	spawn_hang(test, pool);
	member = member_on(test, pool, group, 0);
	AWAIT_HUNG_SPAWN(test);
	call_join(call_start(test, do_group_shutdown, pool, group));
	EXPECT_FATE(test, member, "shut down");
}

static void shutdown_ends_its_timed_tasks_even_without_a_drop(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 1);
	struct tpool_group *group = group_on(test, pool);
	struct timed_probe *once = timed_member(test, group, 0);
	struct timed_probe *silent = timed_member(test, group, PROBE_NO_DROP);
	struct timed_probe *periodic = timed_member(test, group, 0);
	struct timed_probe *stranger = timed_on(test, pool, AN_HOUR, 0);

	KUNIT_ASSERT_EQ(test, tpool_schedule(pool, &once->timed, AN_HOUR), 0);
	KUNIT_ASSERT_EQ(test, tpool_schedule(pool, &silent->timed, AN_HOUR), 0);
	KUNIT_ASSERT_EQ(test, tpool_schedule_at_rate(pool, &periodic->timed, AN_HOUR, 1), 0);
	tpool_group_shutdown(group);
	EXPECT_FATE(test, &once->probe, "shut down");
	EXPECT_FATE(test, &silent->probe, "untouched");
	EXPECT_FATE(test, &periodic->probe, "shut down");
	EXPECT_FATE(test, &stranger->probe, "untouched");
	EXPECT_STAT(test, pool, dropped, 3);
	EXPECT_STAT(test, pool, delayed, 1);
}

static void shutdown_ends_a_running_series_with_one_drop(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 1);
	struct tpool_group *group = group_on(test, pool);
	struct timed_probe *t = timed_member(test, group, PROBE_HELD);
	struct call *shutdown;

	KUNIT_ASSERT_EQ(test, tpool_schedule_at_rate(pool, &t->timed, 0, 1), 0);
	AWAIT_START(test, &t->probe);
	shutdown = call_blocked(test, do_group_shutdown, pool, group);
	probe_release(&t->probe);
	call_join(shutdown);
	KUNIT_EXPECT_EQ(test, runs_of(&t->probe), 1);
	KUNIT_EXPECT_EQ(test, drops_of(&t->probe), 1);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(wait_covers_all_members_and_nothing_else),
	KUNIT_CASE(wait_ends_by_time_out_or_signal),
	KUNIT_CASE(group_starts_empty_and_can_be_waited_for_again),
	KUNIT_CASE(every_kind_of_ending_counts),
	KUNIT_CASE(task_can_be_taken_out_of_its_group),
	KUNIT_CASE(wait_covers_a_member_that_is_not_yet_due),
	KUNIT_CASE(task_may_wait_for_any_group_but_its_own),
	KUNIT_CASE(shutdown_refuses_only_its_own_new_tasks),
	KUNIT_CASE(shutdown_fails_only_its_own_blocked_submitters),
	KUNIT_CASE(shutdown_drops_only_its_own_queued_tasks),
	KUNIT_CASE(room_made_by_shutdown_admits_a_blocked_stranger),
	KUNIT_CASE(shutdown_waits_for_a_task_that_cannot_be_dropped),
	KUNIT_CASE(shutdown_waits_for_a_run_and_stops_it_resubmitting),
	KUNIT_CASE(shutdown_drops_a_task_that_waits_for_its_own_run),
	KUNIT_CASE(shutdown_waits_for_an_inline_run),
	KUNIT_CASE(shutdown_waits_for_a_drop_in_another_thread),
	KUNIT_CASE(shutdown_does_not_wait_for_a_worker_to_be_created),
	KUNIT_CASE(shutdown_ends_its_timed_tasks_even_without_a_drop),
	KUNIT_CASE(shutdown_ends_a_running_series_with_one_drop),
	{}
};

HARNESS_SUITE(group, cases);

MODULE_DESCRIPTION("Tests of tpool's groups");
MODULE_LICENSE("GPL");
