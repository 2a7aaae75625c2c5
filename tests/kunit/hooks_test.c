// SPDX-License-Identifier: GPL-2.0
/* The hooks around workers, runs and termination, and each worker's own data. */
#include "family.h"

/* A pool's data. The hooks write one letter each, in the order of their calls. */
struct journal {
	struct kunit *test;
	char text[64];
	atomic_t length;
	atomic_t starts_to_fail;
	bool hold_start, hold_after, hold_stop, hold_terminated;
	struct tpool_task *last_task;
};

static void record(struct journal *journal, char letter)
{
	int at = atomic_fetch_inc(&journal->length);

	if (at < sizeof(journal->text) - 1)
		WRITE_ONCE(journal->text[at], letter);
	announce(journal->test);
}

/* A worker's data names its thread, and kmemleak sees one that is never stopped. */
static int worker_start(struct tpool *pool, void **worker_data)
{
	struct journal *journal = tpool_data(pool);
	bool fail = atomic_dec_if_positive(&journal->starts_to_fail) >= 0;
	struct task_struct *owner = current;

	record(journal, fail ? '!' : '[');
	sleep_while(journal->test, &journal->hold_start);
	if (fail)
		return -ENODEV;
	*worker_data = kmemdup(&owner, sizeof(void *), GFP_KERNEL);
	return *worker_data ? 0 : -ENOMEM;
}

static void worker_stop(struct tpool *pool, void *worker_data)
{
	struct journal *journal = tpool_data(pool);

	KUNIT_EXPECT_PTR_EQ(journal->test, *(struct task_struct **)worker_data, current);
	kfree(worker_data);
	record(journal, ']');
	sleep_while(journal->test, &journal->hold_stop);
}

static void before_run(struct tpool *pool, struct tpool_task *task)
{
	struct journal *journal = tpool_data(pool);

	WRITE_ONCE(journal->last_task, task);
	record(journal, '<');
}

static void after_run(struct tpool *pool)
{
	struct journal *journal = tpool_data(pool);

	record(journal, '>');
	sleep_while(journal->test, &journal->hold_after);
}

static void terminated(struct tpool *pool)
{
	struct journal *journal = tpool_data(pool);

	record(journal, '.');
	sleep_while(journal->test, &journal->hold_terminated);
}

static const struct tpool_ops all_hooks = {
	.worker_start = worker_start,
	.worker_stop = worker_stop,
	.before_run = before_run,
	.after_run = after_run,
	.terminated = terminated,
};

static struct journal *journal_new(struct kunit *test)
{
	struct journal *journal = zalloc(test, sizeof(*journal));

	journal->test = test;
	return journal;
}

static struct tpool *hooked_pool(struct journal *journal, unsigned int size)
{
	return POOL(journal->test, .core_size = size, .max_size = size, .queue_capacity = 10,
		    .ops = &all_hooks, .data = journal);
}

static void await_journal(struct journal *journal, const char *expected)
{
	KUNIT_ASSERT_TRUE_MSG(journal->test, eventually(!strcmp(journal->text, expected)),
			      "the hooks wrote %s, not %s", journal->text, expected);
}

static void let_go(struct journal *journal, bool *hold)
{
	WRITE_ONCE(*hold, false);
	announce(journal->test);
}

static void record_run(struct probe *probe)
{
	record(tpool_data(probe->pool), 'r');
}

static void record_drop(struct probe *probe)
{
	record(tpool_data(probe->pool), 'd');
}

static struct probe *submit_recorded(struct kunit *test, struct tpool *pool, unsigned int flags)
{
	struct probe *probe = probe_new(test, flags);

	probe->on_run = record_run;
	probe->on_drop = record_drop;
	KUNIT_ASSERT_EQ(test, probe_submit(pool, probe), 0);
	return probe;
}

static void hooks_come_in_order_and_once(struct kunit *test)
{
	struct journal *journal = journal_new(test);
	struct tpool *pool = hooked_pool(journal, 1);
	struct probe *last;

	submit_recorded(test, pool, 0);
	last = submit_recorded(test, pool, 0);
	tpool_shutdown(pool);
	tpool_shutdown(pool);
	tpool_destroy(pool_disown(test, pool));
	KUNIT_EXPECT_STREQ(test, journal->text, "[<r><r>].");
	KUNIT_EXPECT_PTR_EQ(test, journal->last_task, &last->task);
}

static void pool_that_never_had_a_worker_terminates(struct kunit *test)
{
	struct journal *journal = journal_new(test);
	struct tpool *pool = hooked_pool(journal, 1);

	tpool_shutdown(pool);
	await_journal(journal, ".");
}

static void task_that_does_not_run_gets_no_run_hooks(struct kunit *test)
{
	struct journal *journal = journal_new(test);
	struct tpool *pool = hooked_pool(journal, 1);
	struct probe *busy = occupy(test, pool, 1);

	KUNIT_EXPECT_TRUE(test, tpool_cancel(pool, &submit_recorded(test, pool, 0)->task));
	submit_recorded(test, pool, 0);
	tpool_shutdown_now(pool);
	probe_release(busy);
	KUNIT_ASSERT_EQ(test, tpool_await_termination(pool, PATIENCE), 0);
	KUNIT_EXPECT_STREQ(test, journal->text, "[<d>].");
}

static void run_hooks_wrap_futures_and_timed_tasks(struct kunit *test)
{
	struct journal *journal = journal_new(test);
	struct tpool *pool = hooked_pool(journal, 1);
	struct future_probe *f = future_on(test, pool, 0);
	struct timed_probe *t;

	KUNIT_EXPECT_EQ(test, outcome_within(f, PATIENCE), ANSWER);
	KUNIT_EXPECT_PTR_EQ(test, journal->last_task, &f->future.task);
	t = timed_on(test, pool, 1, 0);
	await_journal(journal, "[<><>");
	KUNIT_EXPECT_PTR_EQ(test, READ_ONCE(journal->last_task), &t->timed.task);
}

static void run_hooks_wrap_an_inline_run(struct kunit *test)
{
	static const struct tpool_ops ops = { .before_run = before_run, .after_run = after_run };
	struct journal *journal = journal_new(test);
	struct probe *busy = BUSY_POOL(test, .policy = TPOOL_POLICY_CALLER_RUNS, .ops = &ops,
				       .data = journal);

	submit_recorded(test, busy->pool, 0);
	KUNIT_EXPECT_STREQ(test, journal->text, "<<r>");
}

/* The hook's code may be in the module that the group's shutdown lets go. */
static void group_shutdown_and_flush_wait_for_after_run(struct kunit *test)
{
	struct journal *journal = journal_new(test);
	struct tpool *pool = hooked_pool(journal, 1);
	struct tpool_group *group = group_on(test, pool);
	struct call *shutdown, *flush;

	journal->hold_after = true;
	KUNIT_ASSERT_EQ(test, probe_submit(pool, member_new(test, group, 0)), 0);
	await_journal(journal, "[<>");
	shutdown = call_blocked(test, do_group_shutdown, pool, group);
	flush = call_blocked(test, do_flush, pool, NULL);
	let_go(journal, &journal->hold_after);
	call_join(shutdown);
	KUNIT_EXPECT_EQ(test, call_join(flush), 0);
}

static long get_worker_data(struct tpool *pool, void *unused)
{
	return (long)tpool_worker_data();
}

static void find_owner_of_data(struct probe *probe)
{
	struct task_struct **owner = tpool_worker_data();

	probe->data = owner ? *owner : NULL;
}

static void each_worker_has_its_own_data(struct kunit *test)
{
	struct probe *probes = occupy(test, hooked_pool(journal_new(test), 3), 3);

	for (int i = 0; i < 3; i++)
		probes[i].on_run = find_owner_of_data;
	finish(probes, 3);
	for (int i = 0; i < 3; i++)
		KUNIT_EXPECT_PTR_EQ(test, probes[i].data, (void *)probes[i].thread);
	KUNIT_EXPECT_NULL(test, tpool_worker_data());
}

static void get_data_in_run(struct probe *probe)
{
	probe->result = get_worker_data(NULL, NULL);
}

static void borrow_the_worker(struct probe *probe)
{
	struct kunit *test = probe->test;

	KUNIT_EXPECT_EQ(test, call_in_hardirq(test, get_worker_data, NULL, NULL), 0);
	KUNIT_EXPECT_EQ(test, tpool_submit(probe->other->pool, &probe->other->task), 0);
	find_owner_of_data(probe);
}

static void interrupts_and_inline_runs_do_not_see_the_data(struct kunit *test)
{
	struct probe *probe = occupy(test, hooked_pool(journal_new(test), 1), 1);
	struct probe *borrower = probe_new(test, 0);

	borrower->pool = BUSY_POOL(test, .policy = TPOOL_POLICY_CALLER_RUNS)->pool;
	borrower->on_run = get_data_in_run;
	probe->other = borrower;
	probe->on_run = borrow_the_worker;
	finish(probe, 1);
	KUNIT_EXPECT_PTR_EQ(test, borrower->thread, probe->thread);
	KUNIT_EXPECT_EQ(test, borrower->result, 0);
	KUNIT_EXPECT_PTR_EQ(test, probe->data, (void *)probe->thread);
}

static void failed_start_is_retried_and_never_stopped(struct kunit *test)
{
	struct journal *journal = journal_new(test);
	struct tpool *pool = hooked_pool(journal, 1);

	atomic_set(&journal->starts_to_fail, 2);
	submit_recorded(test, pool, 0);
	AWAIT_STAT(test, pool, completed, 1);
	EXPECT_STAT(test, pool, spawn_failures, 2);
	EXPECT_STAT(test, pool, spawned, 1);
	tpool_destroy(pool_disown(test, pool));
	KUNIT_EXPECT_STREQ(test, journal->text, "!![<r>].");
}

static void sleeping_start_holds_up_no_task(struct kunit *test)
{
	struct journal *journal = journal_new(test);
	struct tpool *pool = hooked_pool(journal, 2);
	struct probe *first = occupy(test, pool, 1), *second;

	WRITE_ONCE(journal->hold_start, true);
	second = submit_new(test, pool, 1, 0);
	await_journal(journal, "[<[");
	probe_release(first);
	AWAIT_RUN(test, second);
	KUNIT_EXPECT_PTR_EQ(test, second->thread, first->thread);
}

static void worker_that_expires_is_stopped(struct kunit *test)
{
	struct journal *journal = journal_new(test);
	struct tpool *pool = POOL(test, .max_size = 1, .keepalive_ms = 1, .ops = &all_hooks,
				  .data = journal);

	submit_recorded(test, pool, 0);
	await_journal(journal, "[<r>]");
	submit_recorded(test, pool, 0);
	await_journal(journal, "[<r>][<r>]");
}

static void termination_waits_on_each_hook_in_turn(struct kunit *test)
{
	struct journal *journal = journal_new(test);
	struct tpool *pool = hooked_pool(journal, 1);
	struct call *waiter = call_blocked(test, do_await_termination, pool, NULL);

	journal->hold_start = true;
	journal->hold_stop = true;
	journal->hold_terminated = true;
	KUNIT_ASSERT_EQ(test, tpool_prestart(pool), 1);
	await_journal(journal, "[");
	tpool_shutdown(pool);
	KUNIT_EXPECT_TRUE(test, call_sleeps(waiter));

	let_go(journal, &journal->hold_start);
	await_journal(journal, "[]");
	KUNIT_EXPECT_TRUE(test, call_sleeps(waiter));

	let_go(journal, &journal->hold_stop);
	await_journal(journal, "[].");
	KUNIT_EXPECT_TRUE(test, call_sleeps(waiter));

	let_go(journal, &journal->hold_terminated);
	KUNIT_EXPECT_EQ(test, call_join(waiter), 0);
}

/* The run is held, in a pool that is shut down and has no worker left to call the hook. */
static struct probe *last_run_is_inline(struct journal *journal)
{
	static const struct tpool_ops ops = { .terminated = terminated };
	struct kunit *test = journal->test;
	struct probe *busy = BUSY_POOL(test, .policy = TPOOL_POLICY_CALLER_RUNS, .ops = &ops,
				       .data = journal);
	struct probe *probe = probe_new(test, PROBE_HELD);
	struct task_struct *worker;

	probe->pool = busy->pool;
	probe->on_run = record_run;
	call_start(test, do_submit, busy->pool, &probe->task);
	AWAIT_START(test, probe);
	tpool_shutdown(busy->pool);

	worker = get_task_struct(busy->thread);
	probe_release(busy);
	KUNIT_EXPECT_TRUE(test, eventually(READ_ONCE(worker->flags) & PF_EXITING));
	put_task_struct(worker);
	return probe;
}

static void terminated_is_called_though_no_worker_is_left(struct kunit *test)
{
	struct journal *journal = journal_new(test);
	struct probe *probe = last_run_is_inline(journal);

	probe_release(probe);
	KUNIT_ASSERT_EQ(test, tpool_await_termination(probe->pool, PATIENCE), 0);
	KUNIT_EXPECT_STREQ(test, journal->text, "r.");
}

static void destroy_that_waits_for_an_inline_run_calls_terminated(struct kunit *test)
{
	struct journal *journal = journal_new(test);
	struct probe *probe = last_run_is_inline(journal);
	struct call *destroy = call_blocked(test, do_destroy, pool_disown(test, probe->pool), NULL);

	probe_release(probe);
	call_join(destroy);
	KUNIT_EXPECT_STREQ(test, journal->text, "r.");
}

static struct kunit_case cases[] = {
	KUNIT_CASE(hooks_come_in_order_and_once),
	KUNIT_CASE(pool_that_never_had_a_worker_terminates),
	KUNIT_CASE(task_that_does_not_run_gets_no_run_hooks),
	KUNIT_CASE(run_hooks_wrap_futures_and_timed_tasks),
	KUNIT_CASE(run_hooks_wrap_an_inline_run),
	KUNIT_CASE(group_shutdown_and_flush_wait_for_after_run),
	KUNIT_CASE(each_worker_has_its_own_data),
	KUNIT_CASE(interrupts_and_inline_runs_do_not_see_the_data),
	KUNIT_CASE(failed_start_is_retried_and_never_stopped),
	KUNIT_CASE(sleeping_start_holds_up_no_task),
	KUNIT_CASE(worker_that_expires_is_stopped),
	KUNIT_CASE(termination_waits_on_each_hook_in_turn),
	KUNIT_CASE(terminated_is_called_though_no_worker_is_left),
	KUNIT_CASE(destroy_that_waits_for_an_inline_run_calls_terminated),
	{}
};

HARNESS_SUITE(hooks, cases);

MODULE_DESCRIPTION("Tests of tpool's hooks");
MODULE_LICENSE("GPL");
