// SPDX-License-Identifier: GPL-2.0
/* Workers that wait for their own pool, and other waits that must come to an end. */

#include "self_wait.h"

static long wait_for_future(struct link *link)
{
	return tpool_future_wait(&link->future, MAX_SCHEDULE_TIMEOUT, NULL);
}

static long wait_for_group(struct link *link)
{
	return tpool_group_wait(&link->group, MAX_SCHEDULE_TIMEOUT);
}

static long flush_task(struct link *link)
{
	return min(tpool_flush_task(link->probe.pool, &link->future.task), 0);
}

static long flush_group(struct link *link)
{
	return tpool_group_flush(&link->group);
}

static const struct way ways[] = {
	{ "future", wait_for_future },
	{ "future, in a batch, lifo", wait_for_future, true, TPOOL_ORDER_LIFO },
	{ "group", wait_for_group },
	{ "group, in a batch, priority", wait_for_group, true, TPOOL_ORDER_PRIORITY },
	{ "flush_task", flush_task },
	{ "group_flush", flush_group },
};

KUNIT_ARRAY_PARAM_DESC(way, ways, name);

/* A probe's hook that makes the call in ->data, on its own pool. */
struct hook_call {
	call_fn fn;
	void *arg;
};

static void make_hook_call(struct probe *probe)
{
	struct hook_call *call = probe->data;

	probe->result = call->fn(probe->pool, call->arg);
}

static void release_into(struct probe *probe, call_fn fn, void *arg)
{
	struct hook_call *call = zalloc(probe->test, sizeof(*call));

	*call = (struct hook_call){ fn, arg };
	probe->data = call;
	probe->on_run = make_hook_call;
	probe_release(probe);
	AWAIT(probe->test, probe_waits_or_ran(probe));
}

static long result_of(struct probe *probe)
{
	AWAIT_RUN(probe->test, probe);
	return probe->result;
}

static struct tpool *sized_pool(struct kunit *test, unsigned int core, unsigned int max)
{
	return POOL(test, .core_size = core, .max_size = max, .queue_capacity = 64,
		    .keepalive_ms = HOUR_MS);
}

static long wait_patiently(struct tpool *unused, void *future)
{
	return outcome_within(future, 2 * PATIENCE);
}

static long wait_briefly(struct tpool *unused, void *future)
{
	return outcome_within(future, 2);
}

static void wait_with_a_timeout_gets_a_worker_too(struct kunit *test)
{
	struct probe *waiter = occupy(test, sized_pool(test, 1, 2), 1);

	release_into(waiter, wait_patiently, future_on(test, waiter->pool, 0));
	KUNIT_EXPECT_EQ(test, result_of(waiter), ANSWER);
}

static void wait_with_a_timeout_is_never_refused(struct kunit *test)
{
	struct probe *waiter = occupy(test, sized_pool(test, 1, 1), 1);

	release_into(waiter, wait_briefly, future_on(test, waiter->pool, 0));
	KUNIT_EXPECT_EQ(test, result_of(waiter), -ETIMEDOUT);
}

/* That worker will be back, so the other's wait can end. */
static void wait_is_not_refused_while_another_has_a_timeout(struct kunit *test)
{
	struct probe *waiters = occupy(test, sized_pool(test, 2, 2), 2);
	struct future_probe *first = future_on(test, waiters->pool, 0);

	release_into(&waiters[0], wait_patiently, first);
	release_into(&waiters[1], do_future_wait, future_on(test, waiters->pool, 0));
	KUNIT_EXPECT_TRUE(test, tpool_cancel(waiters->pool, &first->future.task));
	KUNIT_EXPECT_EQ(test, result_of(&waiters[0]), -ECANCELED);
	KUNIT_EXPECT_EQ(test, result_of(&waiters[1]), ANSWER);
}

static void wait_for_a_finished_future_is_not_refused(struct kunit *test)
{
	struct tpool *pool = sized_pool(test, 1, 1);
	struct future_probe *done = future_on(test, pool, 0);
	struct probe *waiter = occupy(test, pool, 1);

	submit_new(test, pool, 1, 0);
	release_into(waiter, do_future_wait, done);
	KUNIT_EXPECT_EQ(test, result_of(waiter), ANSWER);
}

static struct tpool_group *group_due_in(struct kunit *test, struct tpool *pool, ktime_t delay)
{
	struct tpool_group *group = group_on(test, pool);
	struct timed_probe *member = timed_new(test, 0);

	tpool_task_set_group(&member->timed.task, group);
	KUNIT_ASSERT_EQ(test, tpool_schedule(pool, &member->timed, delay), 0);
	return group;
}

static void member_that_falls_due_during_the_wait_gets_a_worker(struct kunit *test)
{
	struct probe *waiter = occupy(test, sized_pool(test, 1, 2), 1);

	release_into(waiter, do_group_wait, group_due_in(test, waiter->pool, ms_to_ktime(100)));
	KUNIT_EXPECT_EQ(test, result_of(waiter), 0);
}

static void only_worker_cannot_wait_for_a_member_that_is_not_due(struct kunit *test)
{
	struct probe *waiter = occupy(test, sized_pool(test, 1, 1), 1);

	release_into(waiter, do_group_wait, group_due_in(test, waiter->pool, AN_HOUR));
	KUNIT_EXPECT_EQ(test, result_of(waiter), -EDEADLK);
}

static void task_submitted_during_the_wait_gets_a_worker(struct kunit *test)
{
	struct probe *waiter = occupy(test, sized_pool(test, 1, 2), 1), *later;

	release_into(waiter, do_group_wait, group_due_in(test, waiter->pool, AN_HOUR));
	later = submit_new(test, waiter->pool, 1, 0);
	AWAIT_RUN(test, later);
}

static void group_shutdown_gets_a_worker_for_a_member_that_must_run(struct kunit *test)
{
	struct probe *waiter = occupy(test, sized_pool(test, 1, 2), 1);
	struct tpool_group *group = group_on(test, waiter->pool);
	struct probe *member = member_new(test, group, PROBE_NO_DROP);

	KUNIT_ASSERT_EQ(test, probe_submit(waiter->pool, member), 0);
	release_into(waiter, do_group_shutdown, group);
	KUNIT_EXPECT_TRUE(test, eventually(runs_of(waiter)));
	EXPECT_FATE(test, member, "ran");
	tpool_cancel(waiter->pool, &member->task);
}

/* One worker waits for a queued future, and then the other for that worker's run. */
static long wait_then_cancel_sync(struct kunit *test, unsigned int max_size)
{
	struct probe *waiters = occupy(test, sized_pool(test, 2, max_size), 2);

	release_into(&waiters[0], do_future_wait, future_on(test, waiters->pool, 0));
	release_into(&waiters[1], do_cancel_sync, &waiters[0].task);
	AWAIT_RUN(test, &waiters[1]);
	return result_of(&waiters[0]);
}

static void worker_in_cancel_sync_counts_as_waiting(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, wait_then_cancel_sync(test, 3), ANSWER);
}

static void last_wait_that_cannot_fail_fails_an_earlier_one(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, wait_then_cancel_sync(test, 2), -EDEADLK);
}

static void wait_after_a_cancel_sync_is_refused(struct kunit *test)
{
	struct probe *waiters = occupy(test, sized_pool(test, 2, 2), 2);

	release_into(&waiters[1], do_cancel_sync, &waiters[0].task);
	release_into(&waiters[0], do_future_wait, future_on(test, waiters->pool, 0));
	KUNIT_EXPECT_EQ(test, result_of(&waiters[0]), -EDEADLK);
}

static struct probe *held_member(struct kunit *test, struct tpool_group *group, struct tpool *pool)
{
	struct probe *member = member_new(test, group, PROBE_HELD);

	KUNIT_ASSERT_EQ(test, probe_submit(pool, member), 0);
	return member;
}

/* A worker's flush is refused, after another thread has begun one that covers the same task. */
static void refuse_the_earlier_of_two_flushes(struct kunit *test, bool with_a_task_between)
{
	struct probe *waiters = occupy(test, sized_pool(test, 2, 2), 2);
	struct tpool *pool = waiters->pool;
	struct tpool_group *group = group_on(test, pool);
	struct probe *first = held_member(test, group, pool);
	struct call *flush;

	release_into(&waiters[0], do_group_flush, group);
	if (with_a_task_between)
		probe_release(held_member(test, group, pool));
	flush = call_blocked(test, do_group_flush, pool, group);
	release_into(&waiters[1], do_cancel_sync, &waiters[0].task);
	KUNIT_EXPECT_EQ(test, result_of(&waiters[0]), -EDEADLK);

	AWAIT_STAT(test, pool, completed, 2 + with_a_task_between);
	KUNIT_EXPECT_TRUE(test, call_sleeps(flush));
	probe_release(first);
	KUNIT_EXPECT_EQ(test, call_join(flush), 0);
}

static void flush_of_the_same_tasks_outlasts_one_that_is_refused(struct kunit *test)
{
	refuse_the_earlier_of_two_flushes(test, false);
}

static void flush_of_more_tasks_outlasts_one_that_is_refused(struct kunit *test)
{
	refuse_the_earlier_of_two_flushes(test, true);
}

static void default_pool_starts_one_sleeper_more_than_its_core(struct kunit *test)
{
	unsigned int count = config_of(tpool_default).core_size + 1;
	struct probe *probes = submit_new(test, tpool_default, count, PROBE_HELD);

	for (int i = 0; i < count; i++)
		KUNIT_EXPECT_TRUE(test, eventually(starts_of(&probes[i])));
	probes_release(probes, count);
	for (int i = 0; i < count; i++)
		tpool_cancel_sync(tpool_default, &probes[i].task);
}

static int wait_once_stopped(void *data)
{
	struct future_probe *f = data;
	struct kunit *test = f->probe.test;

	probe_release(f->probe.other);
	while (!signal_pending(current))
		schedule_timeout_idle(1);

	KUNIT_EXPECT_EQ(test, outcome_within(f, MAX_SCHEDULE_TIMEOUT), -ERESTARTSYS);
	WRITE_ONCE(f->probe.data, current);
	KUNIT_EXPECT_EQ(test, tpool_flush_task(f->probe.pool, &f->future.task), 1);
	return outcome_within(f, 0);
}

static long stop_thread(struct tpool *unused, void *thread)
{
	return kthread_stop(thread);
}

static void stopped_kthread_waits_for_a_future_by_flushing_it(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 2);
	struct future_probe *f = future_on(test, pool, PROBE_HELD);
	struct task_struct *thread;
	struct call *stop;

	AWAIT_START(test, &f->probe);
	f->probe.pool = pool;
	f->probe.other = occupy(test, pool, 1);
	thread = kthread_run(wait_once_stopped, f, "tpool_stopped");
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, thread);
	/* A kthread that is stopped too soon never runs. */
	AWAIT_RUN(test, f->probe.other);

	stop = call_blocked(test, stop_thread, NULL, thread);
	AWAIT(test, READ_ONCE(f->probe.data) && !READ_ONCE(thread->on_rq));
	probe_release(&f->probe);
	KUNIT_EXPECT_EQ(test, call_join(stop), ANSWER);
}

/* Dropping what is queued frees the workers of a case that failed by deadlock. */
static void self_wait_exit(struct kunit *test)
{
	struct harness *harness = harness_of(test);

	for (int i = 0; harness && i < harness->nr_pools; i++)
		tpool_shutdown_now(harness->pools[i]);
	harness_exit(test);
}

static struct kunit_case cases[] = {
	EACH(way, nested_waits_get_a_worker_each),
	EACH(way, no_worker_is_added_while_another_can_go_on),
	EACH(way, only_worker_is_refused_and_the_task_still_runs),
	EACH(way, only_the_last_of_several_workers_is_refused),
	EACH(way, nesting_deeper_than_max_size_is_refused_at_that_depth),
	EACH(way, wait_for_another_pool_is_neither_refused_nor_made_up_for),
	EACH(way, wait_for_a_run_in_a_submitter_is_not_refused),
	EACH(way, wait_ends_though_the_pool_shrinks_meanwhile),
	EACH(way, wait_ends_on_a_pool_that_is_shut_down),
	KUNIT_CASE(wait_with_a_timeout_gets_a_worker_too),
	KUNIT_CASE(wait_with_a_timeout_is_never_refused),
	KUNIT_CASE(wait_is_not_refused_while_another_has_a_timeout),
	KUNIT_CASE(wait_for_a_finished_future_is_not_refused),
	KUNIT_CASE(member_that_falls_due_during_the_wait_gets_a_worker),
	KUNIT_CASE(only_worker_cannot_wait_for_a_member_that_is_not_due),
	KUNIT_CASE(task_submitted_during_the_wait_gets_a_worker),
	KUNIT_CASE(group_shutdown_gets_a_worker_for_a_member_that_must_run),
	KUNIT_CASE(worker_in_cancel_sync_counts_as_waiting),
	KUNIT_CASE(last_wait_that_cannot_fail_fails_an_earlier_one),
	KUNIT_CASE(wait_after_a_cancel_sync_is_refused),
	KUNIT_CASE(flush_of_the_same_tasks_outlasts_one_that_is_refused),
	KUNIT_CASE(flush_of_more_tasks_outlasts_one_that_is_refused),
	KUNIT_CASE(default_pool_starts_one_sleeper_more_than_its_core),
	KUNIT_CASE(stopped_kthread_waits_for_a_future_by_flushing_it),
	{}
};

static struct kunit_suite suite = {
	.name = "tpool_self_wait",
	.init = harness_init,
	.exit = self_wait_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);

MODULE_DESCRIPTION("Tests of tpool's workers that wait for their own pool");
MODULE_LICENSE("GPL");
