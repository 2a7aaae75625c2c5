// SPDX-License-Identifier: GPL-2.0
/* Which tasks are pending, which is the current one, and tasks that are defined statically. */
#include "rivals.h"
#include "variants.h"

static void task_is_pending_from_acceptance_to_start(struct kunit *test)
{
	struct subject *s = subject_new(test, variant_of(test), PROBE_HELD);
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 1);

	KUNIT_EXPECT_FALSE(test, tpool_task_pending(s->task));
	KUNIT_ASSERT_EQ(test, subject_give(busy->pool, s, 0), 0);
	KUNIT_EXPECT_TRUE(test, tpool_task_pending(s->task));
	probe_release(busy);
	AWAIT_START(test, s->probe);
	KUNIT_EXPECT_FALSE(test, tpool_task_pending(s->task));
	finish(s->probe, 1);
	KUNIT_EXPECT_EQ(test, tpool_task_pending(s->task), is_periodic(s));
}

static void during_its_run_it_is_pending_only_if_accepted_again(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 2);
	struct subject *s = subject_running(test, pool);
	bool repeatable = s->kind == PLAIN || s->kind == TIMED;

	KUNIT_EXPECT_EQ(test, subject_give(pool, s, AN_HOUR), repeatable ? 0 : -EBUSY);
	KUNIT_EXPECT_EQ(test, tpool_task_pending(s->task), repeatable);
}

static void task_whose_worker_is_being_created_is_pending(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 1);
	struct subject *s;

	spawn_hang(test, pool);
	s = subject_on(test, pool, 0, 0);
	AWAIT_HUNG_SPAWN(test);
	KUNIT_EXPECT_TRUE(test, tpool_task_pending(s->task));
}

static void note_pending(struct probe *probe)
{
	struct subject *s = probe->data;

	probe->result = tpool_task_pending(s->task);
}

static void cancel_and_drop_end_it(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 2);
	struct subject *cancelled = subject_on(test, busy->pool, AN_HOUR, 0);
	struct subject *dropped = subject_on(test, busy->pool, AN_HOUR, 0);

	KUNIT_EXPECT_TRUE(test, tpool_task_pending(cancelled->task));
	KUNIT_EXPECT_TRUE(test, tpool_cancel(busy->pool, cancelled->task));
	KUNIT_EXPECT_FALSE(test, tpool_task_pending(cancelled->task));

	dropped->probe->on_drop = note_pending;
	dropped->probe->result = false;
	tpool_shutdown_now(busy->pool);
	finish(busy, 1);
	KUNIT_EXPECT_FALSE(test, dropped->probe->result);
	KUNIT_EXPECT_FALSE(test, tpool_task_pending(dropped->task));
}

static void task_that_was_not_accepted_is_not_pending(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test), *probe = probe_new(test, 0);

	KUNIT_EXPECT_EQ(test, probe_submit(busy->pool, probe), -EAGAIN);
	KUNIT_EXPECT_FALSE(test, tpool_task_pending(&probe->task));
	call_blocked(test, do_submit_timeout, busy->pool, &probe->task);
	KUNIT_EXPECT_FALSE(test, tpool_task_pending(&probe->task));
	call_blocked(test, do_cancel_sync, busy->pool, &busy->task);
	KUNIT_EXPECT_FALSE(test, tpool_task_pending(&busy->task));
}

static long do_task_pending(struct tpool *unused, void *task)
{
	return tpool_task_pending(task);
}

static void pending_can_be_asked_in_any_context(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 1);
	struct probe *queued = submit_new(test, busy->pool, 1, 0);

	KUNIT_EXPECT_FALSE(test, call_in_context(test, do_task_pending, NULL, &busy->task));
	KUNIT_EXPECT_TRUE(test, call_in_context(test, do_task_pending, NULL, &queued->task));
}

static long do_current_task(struct tpool *unused, void *arg)
{
	return (long)tpool_current_task();
}

static void note_current(struct probe *probe)
{
	probe->result = (long)tpool_current_task();
}

#define EXPECT_NOTED(test, probe, task) \
	KUNIT_EXPECT_PTR_EQ(test, (struct tpool_task *)(probe)->result, task)

static void current_task_is_the_one_being_run(struct kunit *test)
{
	struct subject *s = subject_running(test, fixed_pool(test, 1));

	KUNIT_EXPECT_NULL(test, tpool_current_task());
	s->probe->on_run = note_current;
	finish(s->probe, 1);
	EXPECT_NOTED(test, s->probe, s->task);
}

static void run_other_inline(struct probe *probe)
{
	KUNIT_EXPECT_EQ(probe->test, probe_submit(probe->other->pool, probe->other), 0);
	note_current(probe);
}

static void current_task_is_the_innermost(struct kunit *test)
{
	struct probe *outer = BUSY_POOL(test), *inner = probe_new(test, 0);

	inner->pool = BUSY_POOL(test, .policy = TPOOL_POLICY_CALLER_RUNS)->pool;
	inner->on_run = note_current;
	outer->on_run = run_other_inline;
	outer->other = inner;
	finish(outer, 1);
	KUNIT_EXPECT_PTR_EQ(test, inner->thread, outer->thread);
	EXPECT_NOTED(test, inner, &inner->task);
	EXPECT_NOTED(test, outer, &outer->task);
}

static void inline_runs_in_other_threads_each_have_their_own(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .policy = TPOOL_POLICY_CALLER_RUNS);
	struct probe *probes = probes_new(test, 3, PROBE_HELD);
	struct call *calls[3];

	for (int i = 0; i < 3; i++) {
		probes[i].on_run = note_current;
		calls[i] = call_start(test, do_submit, busy->pool, &probes[i].task);
		AWAIT_START(test, &probes[i]);
	}
	KUNIT_EXPECT_NULL(test, tpool_current_task());
	for (int i = 0; i < 3; i++) {
		probe_release(&probes[i]);
		KUNIT_EXPECT_EQ(test, call_join(calls[i]), 0);
		EXPECT_NOTED(test, &probes[i], &probes[i].task);
	}
	KUNIT_EXPECT_EQ(test, probe_submit(busy->pool, probes), 0);
	KUNIT_EXPECT_NULL(test, tpool_current_task());
}

static void ask_in_each_context(struct probe *probe)
{
	struct kunit *test = probe->test;

	KUNIT_EXPECT_EQ(test, call_in_hardirq(test, do_current_task, NULL, NULL), 0);
	KUNIT_EXPECT_EQ(test, call_in_softirq(test, do_current_task, NULL, NULL), 0);
	probe->result = call_under_spinlock(test, do_current_task, NULL, NULL);
}

static void interrupt_of_a_run_has_no_current_task(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .policy = TPOOL_POLICY_CALLER_RUNS);
	struct probe *in_caller = probe_new(test, 0);

	in_caller->on_run = ask_in_each_context;
	KUNIT_EXPECT_EQ(test, probe_submit(busy->pool, in_caller), 0);
	EXPECT_NOTED(test, in_caller, &in_caller->task);
	busy->on_run = ask_in_each_context;
	finish(busy, 1);
	EXPECT_NOTED(test, busy, &busy->task);
}

static void drop_has_no_current_task(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .policy = TPOOL_POLICY_DISCARD);
	struct probe *probes = probes_new(test, 2, 0);

	for (int i = 0; i < 2; i++) {
		probes[i].on_drop = note_current;
		probes[i].result = -1;
	}
	KUNIT_EXPECT_EQ(test, tpool_submit(busy->pool, &probes[0].task), 0);
	KUNIT_EXPECT_EQ(test, tpool_submit_atomic(busy->pool, &probes[1].task), 0);
	for (int i = 0; i < 2; i++) {
		AWAIT_DROP(test, &probes[i]);
		EXPECT_NOTED(test, &probes[i], NULL);
	}
}

static void stop_outside_any_run(struct tpool *pool, void *worker_data)
{
	note_current(tpool_data(pool));
}

static void free_and_note_current(struct tpool_task *task)
{
	struct probe *witness = tpool_data(tpool_current());

	kfree(task);
	note_current(witness);
}

static void current_task_outlasts_its_memory_but_not_its_run(struct kunit *test)
{
	static const struct tpool_ops ops = { .worker_stop = stop_outside_any_run };
	struct probe *witness = probe_new(test, 0);
	struct tpool *pool = POOL(test, .core_size = 1, .max_size = 1, .ops = &ops,
				  .data = witness);
	struct tpool_task *task = kmalloc(sizeof(*task), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, task);
	tpool_task_init(task, free_and_note_current, NULL);
	KUNIT_ASSERT_EQ(test, tpool_submit(pool, task), 0);
	KUNIT_EXPECT_EQ(test, tpool_flush(pool), 0);
	EXPECT_NOTED(test, witness, task);
	tpool_destroy(pool_disown(test, pool));
	EXPECT_NOTED(test, witness, NULL);
}

/* Statically defined tasks pass their callbacks on to this. */
static struct probe *stand_in;

static void static_run(struct tpool_task *task)
{
	probe_run(&stand_in->task);
}

static void static_drop(struct tpool_task *task, enum tpool_drop_reason why)
{
	probe_drop(&stand_in->task, why);
}

static DEFINE_TPOOL_TASK(file_task, static_run, static_drop);
static DEFINE_TPOOL_TIMED_TASK(file_timed_task, static_run, static_drop);

static void defined_task_runs_and_is_dropped_like_any_other(struct kunit *test)
{
	struct tpool *pool = POOL(test, .core_size = 1, .max_size = 1,
				  .policy = TPOOL_POLICY_DISCARD);

	stand_in = probe_new(test, 0);
	KUNIT_EXPECT_FALSE(test, tpool_task_pending(&file_task));
	KUNIT_EXPECT_FALSE(test, tpool_cancel_sync(pool, &file_task));
	KUNIT_EXPECT_EQ(test, tpool_flush_task(pool, &file_task), 0);
	KUNIT_EXPECT_EQ(test, tpool_submit(pool, &file_task), 0);
	KUNIT_EXPECT_EQ(test, tpool_flush(pool), 0);
	EXPECT_FATE(test, stand_in, "ran");

	stand_in = probe_new(test, 0);
	occupy(test, pool, 1);
	KUNIT_EXPECT_EQ(test, tpool_submit(pool, &file_task), 0);
	EXPECT_FATE(test, stand_in, "rejected");
}

static void defined_timed_task_is_moved_repeated_and_dropped(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 1);

	stand_in = probe_new(test, 0);
	KUNIT_EXPECT_FALSE(test, tpool_cancel(pool, &file_timed_task.task));
	KUNIT_EXPECT_EQ(test, tpool_reschedule(pool, &file_timed_task, AN_HOUR), 0);
	KUNIT_EXPECT_EQ(test, tpool_flush_task(pool, &file_timed_task.task), 1);
	EXPECT_FATE(test, stand_in, "ran");
	KUNIT_EXPECT_EQ(test, tpool_schedule_with_gap(pool, &file_timed_task, 0, SOON), 0);
	AWAIT_RUNS(test, stand_in, 3);
	tpool_shutdown(pool);
	AWAIT_DROP(test, stand_in);
}

static void defined_tasks_are_distinct_and_never_run_twice_at_once(struct kunit *test)
{
	static DEFINE_TPOOL_TASK(one, static_run, NULL);
	static DEFINE_TPOOL_TASK(other, static_run, NULL);
	struct tpool *pool = fixed_pool(test, 3);

	stand_in = probe_new(test, PROBE_HELD);
	KUNIT_ASSERT_EQ(test, tpool_submit(pool, &one), 0);
	KUNIT_ASSERT_EQ(test, tpool_submit(pool, &other), 0);
	AWAIT_STARTS(test, stand_in, 2);
	KUNIT_ASSERT_EQ(test, tpool_submit(pool, &one), 0);
	EXPECT_STAT(test, pool, queued, 1);
	EXPECT_STAT(test, pool, active, 2);
	probe_release(stand_in);
	AWAIT_RUNS(test, stand_in, 3);
}

static void defined_task_takes_a_group_and_a_priority(struct kunit *test)
{
	static DEFINE_TPOOL_TASK(task, static_run, NULL);
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 2,
				       .queue_order = TPOOL_ORDER_PRIORITY);
	struct tpool_group *group = group_on(test, busy->pool);

	stand_in = probe_new(test, 0);
	submit_new(test, busy->pool, 1, 0);
	tpool_task_set_group(&task, group);
	tpool_task_set_priority(&task, 1);
	KUNIT_ASSERT_EQ(test, tpool_submit(busy->pool, &task), 0);
	KUNIT_EXPECT_EQ(test, tpool_group_wait(group, 0), -ETIMEDOUT);
	finish(busy, 1);
	KUNIT_EXPECT_EQ(test, stand_in->order, 2);
}

#define STORES 500

struct mailbox {
	struct tpool_task task;
	struct kunit *test;
	struct tpool *pools[2];
	int stored[RIVALS];
	atomic_t seen[RIVALS];
};

/* Two pools may run it at once, so what it has seen must only go up. */
static void mailbox_run(struct tpool_task *task)
{
	struct mailbox *box = container_of(task, struct mailbox, task);

	for (int i = 0; i < RIVALS; i++) {
		int stored = READ_ONCE(box->stored[i]);

		atomic_cmpxchg(&box->seen[i], stored - 1, stored);
	}
	announce(box->test);
}

static void store_and_submit(struct rival *rival)
{
	struct mailbox *box = rival->shared;

	for (int i = 1; rival_plays_on(rival, i - 1, STORES); i++) {
		int err;

		WRITE_ONCE(box->stored[rival->index], i);
		err = tpool_submit_atomic(box->pools[rival->index % 2], &box->task);
		KUNIT_EXPECT_TRUE_MSG(rival->test, !err || err == -EBUSY, "error %d", err);
		if (!EXPECT_EVENT(rival->test, atomic_read(&box->seen[rival->index]) == i))
			return;
	}
}

static void next_run_sees_what_was_stored_before_a_busy_submit(struct kunit *test)
{
	struct mailbox *box = zalloc(test, sizeof(*box));

	tpool_task_init(&box->task, mailbox_run, NULL);
	box->test = test;
	box->pools[0] = laid_out_pool(test, 1);
	box->pools[1] = laid_out_pool(test, 1);
	rivals_play(test, store_and_submit, NULL, box);
}

static struct kunit_case cases[] = {
	EACH(kind, task_is_pending_from_acceptance_to_start),
	EACH(kind, during_its_run_it_is_pending_only_if_accepted_again),
	EACH(kind, task_whose_worker_is_being_created_is_pending),
	EACH(kind, cancel_and_drop_end_it),
	KUNIT_CASE(task_that_was_not_accepted_is_not_pending),
	EACH(context, pending_can_be_asked_in_any_context),
	EACH(kind, current_task_is_the_one_being_run),
	KUNIT_CASE(current_task_is_the_innermost),
	KUNIT_CASE(inline_runs_in_other_threads_each_have_their_own),
	KUNIT_CASE(interrupt_of_a_run_has_no_current_task),
	KUNIT_CASE(drop_has_no_current_task),
	KUNIT_CASE(current_task_outlasts_its_memory_but_not_its_run),
	KUNIT_CASE(defined_task_runs_and_is_dropped_like_any_other),
	KUNIT_CASE(defined_timed_task_is_moved_repeated_and_dropped),
	KUNIT_CASE(defined_tasks_are_distinct_and_never_run_twice_at_once),
	KUNIT_CASE(defined_task_takes_a_group_and_a_priority),
	EACH(layout, next_run_sees_what_was_stored_before_a_busy_submit),
	{}
};

HARNESS_SUITE(task_state, cases);

MODULE_DESCRIPTION("Tests of what can be asked about a tpool task");
MODULE_LICENSE("GPL");
