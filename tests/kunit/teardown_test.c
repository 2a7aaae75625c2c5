// SPDX-License-Identifier: GPL-2.0
/* Flush, drain, shutdown and destroy. */

#include <kunit/device.h>
#include <linux/device.h>

#include "harness_observe.h"

static void flush_and_drain_of_an_empty_pool_return(struct kunit *test)
{
	struct tpool *pool = POOL(test, .max_size = 1);

	KUNIT_EXPECT_EQ(test, tpool_flush(pool), 0);
	KUNIT_EXPECT_EQ(test, tpool_drain(pool), 0);
}

static void flush_waits_for_earlier_tasks_and_no_later_one(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 2);
	struct probe *earlier = submit_new(test, busy->pool, 1, PROBE_HELD);
	struct call *flush = call_blocked(test, do_flush, busy->pool, NULL);

	submit_new(test, busy->pool, 1, PROBE_HELD);
	probe_release(busy);
	AWAIT_START(test, earlier);
	KUNIT_EXPECT_TRUE(test, call_sleeps(flush));
	probe_release(earlier);
	KUNIT_EXPECT_EQ(test, call_join(flush), 0);
}

static void flush_is_not_satisfied_by_tasks_that_overtake(struct kunit *test)
{
	struct tpool *pool = POOL(test, .core_size = 2, .max_size = 2, .queue_capacity = 4);
	struct probe *slow = occupy(test, pool, 1);
	struct call *flush = call_blocked(test, do_flush, pool, NULL);

	submit_new(test, pool, 3, 0);
	AWAIT_STAT(test, pool, completed, 3);
	KUNIT_EXPECT_TRUE(test, call_sleeps(flush));
	probe_release(slow);
	KUNIT_EXPECT_EQ(test, call_join(flush), 0);
}

static void each_flush_has_its_own_cut_off(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 1);
	struct call *first = call_blocked(test, do_flush, busy->pool, NULL);
	struct probe *later = submit_new(test, busy->pool, 1, PROBE_HELD);
	struct call *second = call_blocked(test, do_flush, busy->pool, NULL);

	probe_release(busy);
	KUNIT_EXPECT_EQ(test, call_join(first), 0);
	KUNIT_EXPECT_TRUE(test, call_sleeps(second));
	probe_release(later);
	KUNIT_EXPECT_EQ(test, call_join(second), 0);
}

static void flush_takes_a_cancel_or_an_eviction_as_an_ending(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 2,
				       .policy = TPOOL_POLICY_DISCARD_OLDEST);
	struct probe *queued = submit_new(test, busy->pool, 2, PROBE_HELD);
	struct call *flush = call_blocked(test, do_flush, busy->pool, NULL);

	submit_new(test, busy->pool, 1, PROBE_HELD);
	KUNIT_ASSERT_TRUE(test, tpool_cancel(busy->pool, &queued[1].task));
	KUNIT_EXPECT_TRUE(test, call_sleeps(flush));
	probe_release(busy);
	KUNIT_EXPECT_EQ(test, call_join(flush), 0);
}

static void flush_outlasts_a_task_that_always_resubmits(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test);
	int runs;

	busy->on_run = probe_resubmit;
	probe_release(busy);
	KUNIT_EXPECT_EQ(test, call_join(call_start(test, do_flush, busy->pool, NULL)), 0);
	KUNIT_EXPECT_GE(test, runs_of(busy), 1);
	/* Or the flush may have ended only because the task did. */
	runs = runs_of(busy);
	AWAIT_EVENT(test, runs_of(busy) > runs + 1);
}

static void drain_waits_for_later_tasks_too(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 1);
	struct call *drain = call_blocked(test, do_drain, busy->pool, NULL);
	struct probe *later = submit_new(test, busy->pool, 1, PROBE_HELD);

	probe_release(busy);
	AWAIT_START(test, later);
	KUNIT_EXPECT_TRUE(test, call_sleeps(drain));
	probe_release(later);
	KUNIT_EXPECT_EQ(test, call_join(drain), 0);
}

static void wait_for_own_pool(struct probe *probe)
{
	KUNIT_EXPECT_EQ(probe->test, tpool_flush(probe->pool), -EDEADLK);
	KUNIT_EXPECT_EQ(probe->test, tpool_drain(probe->pool), -EDEADLK);
	KUNIT_EXPECT_EQ(probe->test, tpool_await_termination(probe->pool, PATIENCE), -EDEADLK);
}

static void own_task_may_not_wait_for_the_pool(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .policy = TPOOL_POLICY_CALLER_RUNS);
	struct probe *in_caller = probe_new(test, 0);

	in_caller->on_run = wait_for_own_pool;
	KUNIT_ASSERT_EQ(test, probe_submit(busy->pool, in_caller), 0);
	EXPECT_FATE(test, in_caller, "ran");
	busy->on_run = wait_for_own_pool;
	finish(busy, 1);
}

static void shutdown_refuses_new_tasks_whatever_the_policy(struct kunit *test)
{
	struct tpool_task *task = &probe_new(test, 0)->task;

	for (enum tpool_policy policy = 0; policy < TPOOL_POLICY_CUSTOM; policy++) {
		struct probe *busy = BUSY_POOL(test, .policy = policy);

		tpool_shutdown(busy->pool);
		KUNIT_EXPECT_EQ(test, tpool_submit(busy->pool, task), -ESHUTDOWN);
		KUNIT_EXPECT_EQ(test, tpool_submit_atomic(busy->pool, task), -ESHUTDOWN);
		KUNIT_EXPECT_EQ(test, tpool_submit_timeout(busy->pool, task, 1), -ESHUTDOWN);
		KUNIT_EXPECT_EQ(test, tpool_submit_batch(busy->pool, &task, 1), -ESHUTDOWN);
		KUNIT_EXPECT_EQ(test, tpool_submit(busy->pool, &busy->task), -ESHUTDOWN);
		EXPECT_STAT(test, busy->pool, rejected, 0);
	}
	EXPECT_FATE(test, probe_of(task), "untouched");
}

static void shutdown_refuses_tuning(struct kunit *test)
{
	struct tpool *pool = BUSY_POOL(test)->pool;

	tpool_shutdown(pool);
	KUNIT_EXPECT_EQ(test, tune(pool, max_size, 2), -ESHUTDOWN);
	KUNIT_EXPECT_EQ(test, tpool_set_cpumask(pool, cpu_online_mask), -ESHUTDOWN);
	KUNIT_EXPECT_EQ(test, tpool_prestart(pool), -ESHUTDOWN);
}

static void release_and_terminate(struct kunit *test, struct probe *busy)
{
	probe_release(busy);
	KUNIT_ASSERT_EQ(test, tpool_await_termination(busy->pool, PATIENCE), 0);
}

static void shutdown_runs_the_queued_tasks(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 4);

	submit_new(test, busy->pool, 3, 0);
	KUNIT_ASSERT_EQ(test, probe_submit(busy->pool, busy), 0);
	tpool_shutdown(busy->pool);
	release_and_terminate(test, busy);
	EXPECT_STAT(test, busy->pool, completed, 5);
	EXPECT_STAT(test, busy->pool, threads, 0);
}

static void idle_workers_leave_at_shutdown(struct kunit *test)
{
	struct tpool *pool = POOL(test, .core_size = 3, .max_size = 3, .keepalive_ms = HOUR_MS);

	probes_release(occupy(test, pool, 3), 2);
	AWAIT_STAT(test, pool, completed, 2);
	tpool_shutdown(pool);
	AWAIT_STAT(test, pool, threads, 1);
}

static void shutdown_now_drops_what_it_can_and_runs_the_rest_in_order(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 42);
	struct probe *first = submit_new(test, busy->pool, 1, PROBE_NO_DROP);
	struct probe *droppable = submit_new(test, busy->pool, 40, 0);
	struct probe *last = submit_new(test, busy->pool, 1, PROBE_NO_DROP);

	tpool_shutdown_now(busy->pool);
	for (int i = 0; i < 40; i++)
		EXPECT_FATE(test, &droppable[i], "shut down");
	release_and_terminate(test, busy);
	KUNIT_EXPECT_EQ(test, first->order, 2);
	KUNIT_EXPECT_EQ(test, last->order, 3);
}

static void shutdown_now_drops_a_resubmission_after_its_run(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test);

	KUNIT_ASSERT_EQ(test, probe_submit(busy->pool, busy), 0);
	tpool_shutdown_now(busy->pool);
	EXPECT_FATE(test, busy, "running");
	release_and_terminate(test, busy);
	KUNIT_EXPECT_EQ(test, runs_of(busy), 1);
	KUNIT_EXPECT_EQ(test, drops_of(busy), 1);
	KUNIT_EXPECT_EQ(test, busy->why, TPOOL_DROP_SHUTDOWN);
}

static void shut_down_in_two_steps(struct probe *probe)
{
	tpool_shutdown(probe->pool);
	KUNIT_EXPECT_FALSE(probe->test, tpool_should_stop());
	tpool_shutdown_now(probe->pool);
	KUNIT_EXPECT_TRUE(probe->test, tpool_should_stop());
}

static void only_shutdown_now_asks_a_task_to_stop(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test);

	busy->on_run = shut_down_in_two_steps;
	release_and_terminate(test, busy);
	KUNIT_EXPECT_FALSE(test, tpool_should_stop());
}

static void shutdown_now_asks_an_inline_run_to_stop(struct kunit *test)
{
	struct tpool *pool = BUSY_POOL(test, .policy = TPOOL_POLICY_CALLER_RUNS)->pool;
	struct probe *probe = probe_new(test, 0);

	probe->on_run = shut_down_in_two_steps;
	KUNIT_ASSERT_EQ(test, probe_submit(pool, probe), 0);
	EXPECT_FATE(test, probe, "ran");
}

static void state_only_moves_forward(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test);

	KUNIT_EXPECT_STREQ(test, sysfs_text(test, "kunit0/state"), "running");
	tpool_shutdown(busy->pool);
	KUNIT_EXPECT_STREQ(test, sysfs_text(test, "kunit0/state"), "shutdown");
	tpool_shutdown_now(busy->pool);
	tpool_shutdown(busy->pool);
	KUNIT_EXPECT_STREQ(test, sysfs_text(test, "kunit0/state"), "stopping");
	release_and_terminate(test, busy);
	tpool_shutdown_now(busy->pool);
	KUNIT_EXPECT_STREQ(test, sysfs_text(test, "kunit0/state"), "terminated");
}

static void await_times_out_until_the_pool_has_terminated(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test);

	KUNIT_EXPECT_EQ(test, tpool_await_termination(busy->pool, 0), -ETIMEDOUT);
	tpool_shutdown(busy->pool);
	KUNIT_EXPECT_EQ(test, tpool_await_termination(busy->pool, 2), -ETIMEDOUT);
	release_and_terminate(test, busy);
	KUNIT_EXPECT_EQ(test, tpool_await_termination(busy->pool, 0), 0);
}

static void await_yields_to_a_signal(struct kunit *test)
{
	struct call *await = call_blocked(test, do_await_termination, POOL(test, .max_size = 1),
					  NULL);

	call_signal(await, SIGUSR1);
	KUNIT_EXPECT_EQ(test, call_join(await), -ERESTARTSYS);
}

static void destroy_runs_the_queue_and_waits_for_waiters(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 1);
	struct probe *queued = submit_new(test, busy->pool, 1, 0);
	call_fn waits[] = { do_flush, do_drain, do_cancel_sync, do_await_termination, do_destroy };
	struct call *calls[ARRAY_SIZE(waits)];

	pool_disown(test, busy->pool);
	for (int i = 0; i < ARRAY_SIZE(waits); i++)
		calls[i] = call_blocked(test, waits[i], busy->pool, &busy->task);
	probe_release(busy);
	for (int i = 0; i < ARRAY_SIZE(waits); i++)
		KUNIT_EXPECT_EQ(test, call_join(calls[i]), 0);
	EXPECT_FATE(test, queued, "ran");
}

static void destroy_leaves_no_thread_directory_or_name(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test);
	struct task_struct *worker = get_task_struct(busy->thread);

	probe_release(busy);
	tpool_destroy(pool_disown(test, busy->pool));
	KUNIT_EXPECT_TRUE(test, worker->flags & PF_EXITING);
	put_task_struct(worker);
	KUNIT_EXPECT_STREQ(test, sysfs_text(test, "kunit0/state"), "ENOENT");
	pool_adopt(test, tpool_create(&(struct tpool_config){ .max_size = 1 }, "kunit0"));
}

static void destroy_ignores_null_and_errors(struct kunit *test)
{
	struct kmsg_dump_iter mark = log_mark();

	tpool_destroy(NULL);
	tpool_destroy(ERR_PTR(-ENOMEM));
	KUNIT_EXPECT_EQ(test, log_count(mark, "tpool", ""), 0);
}

static void devm_pool_goes_with_its_device(struct kunit *test)
{
	struct device *dev = kunit_device_register(test, "tpool_test");
	struct tpool_config config = TPOOL_SINGLE;
	struct probe *probes;
	struct tpool *pool;

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, dev);
	pool = devm_tpool_create(dev, &config, "devm%d", 7);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, pool);
	KUNIT_EXPECT_EQ(test, PTR_ERR(devm_tpool_create(dev, &config, "devm7")), -EEXIST);
	probes = submit_new(test, pool, 3, 0);
	kunit_device_unregister(test, dev);
	EXPECT_FATE(test, &probes[2], "ran");
	KUNIT_EXPECT_STREQ(test, sysfs_text(test, "devm7/state"), "ENOENT");
}

static int reject_by_running(struct tpool *pool, struct tpool_task *task, bool may_sleep)
{
	probe_run(task);
	return 0;
}

static void termination_waits_for_a_reject_handler(struct kunit *test)
{
	static const struct tpool_ops ops = { .reject = reject_by_running };
	struct probe *busy = BUSY_POOL(test, .policy = TPOOL_POLICY_CUSTOM, .ops = &ops);
	struct probe *rejected = probe_new(test, PROBE_HELD);

	rejected->pool = busy->pool;
	call_start(test, do_submit, busy->pool, &rejected->task);
	AWAIT_START(test, rejected);
	finish(busy, 1);
	tpool_shutdown(busy->pool);
	KUNIT_EXPECT_EQ(test, tpool_await_termination(busy->pool, HZ / 10), -ETIMEDOUT);
	release_and_terminate(test, rejected);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(flush_and_drain_of_an_empty_pool_return),
	KUNIT_CASE(flush_waits_for_earlier_tasks_and_no_later_one),
	KUNIT_CASE(flush_is_not_satisfied_by_tasks_that_overtake),
	KUNIT_CASE(each_flush_has_its_own_cut_off),
	KUNIT_CASE(flush_takes_a_cancel_or_an_eviction_as_an_ending),
	KUNIT_CASE(flush_outlasts_a_task_that_always_resubmits),
	KUNIT_CASE(drain_waits_for_later_tasks_too),
	KUNIT_CASE(own_task_may_not_wait_for_the_pool),
	KUNIT_CASE(shutdown_refuses_new_tasks_whatever_the_policy),
	KUNIT_CASE(shutdown_refuses_tuning),
	KUNIT_CASE(shutdown_runs_the_queued_tasks),
	KUNIT_CASE(idle_workers_leave_at_shutdown),
	KUNIT_CASE(shutdown_now_drops_what_it_can_and_runs_the_rest_in_order),
	KUNIT_CASE(shutdown_now_drops_a_resubmission_after_its_run),
	KUNIT_CASE(only_shutdown_now_asks_a_task_to_stop),
	KUNIT_CASE(shutdown_now_asks_an_inline_run_to_stop),
	KUNIT_CASE(state_only_moves_forward),
	KUNIT_CASE(await_times_out_until_the_pool_has_terminated),
	KUNIT_CASE(await_yields_to_a_signal),
	KUNIT_CASE(destroy_runs_the_queue_and_waits_for_waiters),
	KUNIT_CASE(destroy_leaves_no_thread_directory_or_name),
	KUNIT_CASE(destroy_ignores_null_and_errors),
	KUNIT_CASE(devm_pool_goes_with_its_device),
	KUNIT_CASE(termination_waits_for_a_reject_handler),
	{}
};

HARNESS_SUITE(teardown, cases);

MODULE_DESCRIPTION("Tests of waiting for and ending a tpool");
MODULE_LICENSE("GPL");
