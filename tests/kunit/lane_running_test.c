// SPDX-License-Identifier: GPL-2.0
/* A group's max_running. */
#include "lanes.h"
#include "rivals.h"

static struct lane *serial_lane(struct kunit *test, struct tpool *pool)
{
	return LANE(test, pool, .max_running = 1);
}

static void the_rest_are_queued_and_start_no_worker(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 8);
	struct lane *lane = LANE(test, pool, .max_running = 2);
	struct probe *running = lane_occupy(lane, 2), *rest = lane_submit(lane, 4, PROBE_HELD);

	EXPECT_STAT(test, pool, active, 2);
	EXPECT_STAT(test, pool, queued, 4);
	EXPECT_STAT(test, pool, threads, 2);
	KUNIT_EXPECT_TRUE(test, tpool_task_pending(&rest[0].task));
	KUNIT_EXPECT_EQ(test, probe_submit(pool, &rest[0]), -EBUSY);

	probe_release(&running[1]);
	AWAIT_START(test, &rest[0]);
	EXPECT_STAT(test, pool, active, 2);
	EXPECT_STAT(test, pool, queued, 3);
}

static void zero_is_no_limit(struct kunit *test)
{
	lane_occupy(LANE(test, fixed_pool(test, 4), .max_running = 0), 4);
}

static void the_rest_wait_in_the_order_of_acceptance(struct kunit *test)
{
	struct tpool *pool = POOL(test, .core_size = 3, .max_size = 3, .queue_capacity = 8,
				  .queue_order = variant_of(test));
	struct lane *lane = serial_lane(test, pool);
	struct probe *first = lane_occupy(lane, 1), *rest = probes_new(test, 6, 0);

	for (int i = 0; i < 6; i++) {
		unsigned int flags[] = { 0, TPOOL_SUBMIT_FRONT, TPOOL_SUBMIT_FORCE };

		lane_adopt(lane, &rest[i]);
		tpool_task_set_priority(&rest[i].task, i);
		KUNIT_ASSERT_EQ(test, tpool_submit_flags(pool, &rest[i].task, flags[i % 3]), 0);
	}
	finish(first, 1);
	expect_ran_in_order(rest, 6);
}

static void serial_lane_keeps_its_order_behind_a_busy_worker(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 8, .queue_order = variant_of(test));
	struct probe *probes = lane_submit(serial_lane(test, busy->pool), 5, 0);

	finish(busy, 1);
	expect_ran_in_order(probes, 5);
}

static void every_kind_waits_for_its_turn_and_passes_it_on(struct kunit *test)
{
	struct lane *lane = serial_lane(test, fixed_pool(test, 3));
	struct probe *first = lane_occupy(lane, 1);
	struct subject *s = lane_subject(lane, 0, PROBE_HELD);
	struct probe *last = lane_submit(lane, 1, 0);

	EXPECT_STAT(test, lane->pool, queued, 2);
	probe_release(first);
	AWAIT_START(test, s->probe);
	EXPECT_STAT(test, lane->pool, queued, 1);
	probe_release(s->probe);
	AWAIT_RUN(test, last);
}

static void task_that_is_not_due_holds_up_nobody(struct kunit *test)
{
	struct lane *lane = serial_lane(test, fixed_pool(test, 2));
	struct subject *s = lane_subject(lane, AN_HOUR, 0);
	struct probe *running = lane_occupy(lane, 1);
	struct call *flush = call_blocked(test, do_flush_task, lane->pool, s->task);

	EXPECT_STAT(test, lane->pool, queued, 1);
	probe_release(running);
	KUNIT_EXPECT_EQ(test, call_join(flush), 1);
	EXPECT_FATE(test, s->probe, "ran");
}

static void task_that_falls_due_obeys_the_limit(struct kunit *test)
{
	struct lane *lane = serial_lane(test, fixed_pool(test, 2));
	struct probe *running = lane_occupy(lane, 1);
	struct timed_probe *t = lane_schedule(lane, SOON);

	AWAIT_STAT(test, lane->pool, delayed, 0);
	EXPECT_STAT(test, lane->pool, queued, 1);
	finish(running, 1);
	EXPECT_FATE(test, &t->probe, "ran");
}

static void waiting_tasks_take_up_capacity_but_leave_the_workers(struct kunit *test)
{
	struct tpool *pool = POOL(test, .core_size = 2, .max_size = 2, .queue_capacity = 2);
	struct lane *lane = serial_lane(test, pool);

	lane_occupy(lane, 1);
	lane_submit(lane, 2, 0);
	KUNIT_EXPECT_EQ(test, lane_try(lane, 0), -EAGAIN);
	EXPECT_STAT(test, pool, threads, 1);

	finish_one(occupy(test, pool, 1));
	KUNIT_EXPECT_EQ(test, lane_try(lane, 0), -EAGAIN);
	occupy(test, pool, 1);
	KUNIT_EXPECT_EQ(test, probe_submit(pool, probe_new(test, 0)), -EAGAIN);
}

static void without_a_queue_the_limit_saturates(struct kunit *test)
{
	struct tpool *pool = POOL(test, .max_size = 4, .policy = TPOOL_POLICY_BLOCK);
	struct lane *lane = serial_lane(test, pool);
	struct probe *running = lane_occupy(lane, 1), *next = lane_probe(lane, 0);
	struct call *submit = call_blocked(test, do_submit, pool, &next->task);

	KUNIT_EXPECT_EQ(test, lane_try(lane, TPOOL_SUBMIT_ATOMIC), -EAGAIN);
	KUNIT_EXPECT_EQ(test, call_aside(test, do_submit, pool, &probe_new(test, 0)->task), 0);
	probe_release(running);
	KUNIT_EXPECT_EQ(test, call_join(submit), 0);
	AWAIT_RUN(test, next);
}

static void noqueue_cannot_wait_for_a_turn(struct kunit *test)
{
	struct lane *lane = LANE(test, fixed_pool(test, 4), .max_running = 2);
	struct probe *second = lane_probe(lane, PROBE_HELD);

	lane_occupy(lane, 1);
	KUNIT_EXPECT_EQ(test, tpool_submit_flags(lane->pool, &second->task, TPOOL_SUBMIT_NOQUEUE),
			0);
	KUNIT_EXPECT_EQ(test, lane_try(lane, TPOOL_SUBMIT_NOQUEUE), -EAGAIN);
	AWAIT_START(test, second);
}

static void others_are_delayed_no_more_than_by_ungrouped_tasks(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 16), *others[3];
	struct lane *lane = serial_lane(test, busy->pool);

	for (int i = 0; i < 3; i++) {
		lane_submit(lane, 2, 0);
		others[i] = submit_new(test, busy->pool, 1, 0);
	}
	lane_submit(lane, 4, 0);
	finish(busy, 1);
	for (int i = 0; i < 3; i++)
		KUNIT_EXPECT_LE(test, others[i]->order, 1 + 3 * (i + 1));
}

static void waiting_task_does_not_pass_a_higher_priority(struct kunit *test)
{
	struct tpool *pool = POOL(test, .core_size = 1, .max_size = 1, .queue_capacity = 8,
				  .queue_order = TPOOL_ORDER_PRIORITY);
	struct lane *lane = serial_lane(test, pool);
	struct probe *running = lane_occupy(lane, 1), *urgent = probe_new(test, 0);

	lane_submit(lane, 3, 0);
	tpool_task_set_priority(&urgent->task, 1);
	KUNIT_ASSERT_EQ(test, probe_submit(pool, urgent), 0);
	finish(running, 1);
	KUNIT_EXPECT_EQ(test, urgent->order, 2);
}

static void lane_that_feeds_itself_neither_starves_nor_is_starved(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 8);
	struct probe *members = lane_submit(serial_lane(test, busy->pool), 2, 0);
	struct probe *stranger = submit_new(test, busy->pool, 1, 0);

	members[0].on_run = probe_resubmit;
	members[1].on_run = probe_resubmit;
	stranger->on_run = probe_resubmit;
	probe_release(busy);
	AWAIT_RUNS(test, &members[0], 20);
	AWAIT_RUNS(test, &members[1], 20);
	AWAIT_RUNS(test, stranger, 20);
}

static void task_submitted_during_its_run_keeps_its_turn(struct kunit *test)
{
	struct lane *lane = serial_lane(test, fixed_pool(test, 3));
	struct probe *again = lane_occupy(lane, 1), *before = lane_submit(lane, 1, 0), *after;

	KUNIT_ASSERT_EQ(test, probe_submit(lane->pool, again), 0);
	after = lane_submit(lane, 1, 0);
	finish(again, 1);
	KUNIT_EXPECT_EQ(test, before->order, 2);
	KUNIT_EXPECT_EQ(test, again->order, 3);
	KUNIT_EXPECT_EQ(test, after->order, 4);
}

static void task_submitted_during_its_run_still_waits_for_that_run(struct kunit *test)
{
	struct lane *lane = LANE(test, fixed_pool(test, 3), .max_running = 2);
	struct probe *running = lane_occupy(lane, 2);

	KUNIT_ASSERT_EQ(test, probe_submit(lane->pool, &running[0]), 0);
	finish_one(&running[1]);
	EXPECT_STAT(test, lane->pool, active, 1);
	finish(running, 1);
	KUNIT_EXPECT_EQ(test, runs_of(&running[0]), 2);
}

static void task_that_joins_during_its_run_is_not_passed(struct kunit *test)
{
	struct lane *lane = serial_lane(test, fixed_pool(test, 3));
	struct probe *joiner = occupy(test, lane->pool, 1), *after;

	lane_adopt(lane, joiner);
	KUNIT_ASSERT_EQ(test, probe_submit(lane->pool, joiner), 0);
	after = lane_submit(lane, 1, 0);
	EXPECT_STAT(test, lane->pool, threads, 1);
	finish(joiner, 1);
	KUNIT_EXPECT_EQ(test, joiner->order, 2);
	KUNIT_EXPECT_EQ(test, after->order, 3);
}

static void caller_runs_never_jumps_the_limit(struct kunit *test)
{
	struct tpool *pool = POOL(test, .max_size = 1, .policy = TPOOL_POLICY_CALLER_RUNS);
	struct lane *lane = serial_lane(test, pool);

	lane_occupy(lane, 1);
	KUNIT_EXPECT_EQ(test, lane_try(lane, 0), -EAGAIN);
	EXPECT_STAT(test, pool, caller_ran, 0);
}

static void caller_runs_never_jumps_a_serial_queue(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 1,
				       .policy = TPOOL_POLICY_CALLER_RUNS);
	struct lane *lane = serial_lane(test, busy->pool);

	lane_submit(lane, 1, 0);
	KUNIT_EXPECT_EQ(test, lane_try(lane, 0), -EAGAIN);
}

static void inline_run_counts_towards_the_limit(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .policy = TPOOL_POLICY_CALLER_RUNS);
	struct lane *lane = serial_lane(test, busy->pool);
	struct probe *in_caller = lane_probe(lane, PROBE_HELD);
	struct call *submit = call_start(test, do_submit, lane->pool, &in_caller->task);
	struct timed_probe *next;

	AWAIT_START(test, in_caller);
	KUNIT_EXPECT_EQ(test, lane_try(lane, 0), -EAGAIN);
	next = lane_schedule(lane, 0);
	finish_one(busy);
	EXPECT_STAT(test, lane->pool, queued, 1);
	probe_release(in_caller);
	KUNIT_EXPECT_EQ(test, call_join(submit), 0);
	AWAIT_RUN(test, &next->probe);
}

static void cancel_from_an_interrupt_passes_the_turn_on(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 8);
	struct lane *lane = serial_lane(test, busy->pool);
	struct subject *first = lane_subject(lane, 0, 0), *second = lane_subject(lane, 0, 0);
	struct probe *rest = lane_submit(lane, 2, 0);

	KUNIT_EXPECT_TRUE(test, call_in_hardirq(test, do_cancel, lane->pool, second->task));
	KUNIT_EXPECT_TRUE(test, call_in_hardirq(test, do_cancel, lane->pool, first->task));
	finish(busy, 1);
	expect_ran_in_order(rest, 2);
	EXPECT_STAT(test, lane->pool, completed, 3);
}

static void cancel_while_the_worker_is_being_created_passes_the_turn_on(struct kunit *test)
{
	struct lane *lane = serial_lane(test, POOL(test, .max_size = 2, .queue_capacity = 8));
	struct probe *probes;

	spawn_hang(test, lane->pool);
	probes = lane_submit(lane, 2, 0);
	AWAIT_HUNG_SPAWN(test);
	KUNIT_EXPECT_TRUE(test, tpool_cancel(lane->pool, &probes[0].task));
	spawn_heal(test);
	AWAIT_RUN(test, &probes[1]);
}

static void moving_back_passes_the_turn_on(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 8);
	struct lane *lane = serial_lane(test, busy->pool);
	struct timed_probe *first = lane_schedule(lane, 0), *second = lane_schedule(lane, 0);
	struct probe *last = lane_submit(lane, 1, 0);

	KUNIT_EXPECT_EQ(test, tpool_reschedule(lane->pool, &second->timed, AN_HOUR), 1);
	KUNIT_EXPECT_EQ(test, tpool_reschedule(lane->pool, &first->timed, AN_HOUR), 1);
	finish(busy, 1);
	EXPECT_FATE(test, last, "ran");
	EXPECT_STAT(test, lane->pool, delayed, 2);
}

static void eviction_passes_the_turn_on(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 3, .queue_order = variant_of(test),
				       .policy = TPOOL_POLICY_DISCARD_OLDEST);
	struct probe *probes = lane_submit(serial_lane(test, busy->pool), 5, 0);

	finish(busy, 1);
	EXPECT_FATE(test, &probes[0], "evicted");
	EXPECT_FATE(test, &probes[1], "evicted");
	expect_ran_in_order(&probes[2], 3);
}

static void waiting_task_is_evicted_if_it_is_the_oldest(struct kunit *test)
{
	struct tpool *pool = POOL(test, .core_size = 1, .max_size = 1, .queue_capacity = 2,
				  .queue_order = variant_of(test),
				  .policy = TPOOL_POLICY_DISCARD_OLDEST);
	struct lane *lane = serial_lane(test, pool);
	struct probe *running = lane_occupy(lane, 1), *waiting = lane_submit(lane, 1, 0);

	submit_new(test, pool, 2, 0);
	finish(running, 1);
	EXPECT_FATE(test, waiting, "evicted");
	EXPECT_STAT(test, pool, completed, 3);
}

static void waiting_task_expires(struct kunit *test)
{
	struct lane *lane = serial_lane(test, fixed_pool(test, 2));
	struct probe *waiting;

	lane_occupy(lane, 1);
	KUNIT_ASSERT_EQ(test, tune(lane->pool, expire_after_ms, 10), 0);
	waiting = lane_submit(lane, 2, 0);
	AWAIT_DROP(test, &waiting[1]);
	KUNIT_EXPECT_EQ(test, waiting[1].why, TPOOL_DROP_EXPIRED);
	AWAIT_DROP(test, &waiting[0]);
}

static void waiting_tasks_count_as_queued_for_a_change_to_priority_order(struct kunit *test)
{
	struct lane *lane = serial_lane(test, fixed_pool(test, 2));

	lane_occupy(lane, 1);
	lane_submit(lane, 1, 0);
	KUNIT_EXPECT_EQ(test, tune(lane->pool, queue_order, TPOOL_ORDER_PRIORITY), -EBUSY);
}

static void flush_drain_and_shutdown_wait_for_the_whole_lane(struct kunit *test)
{
	struct lane *lane = serial_lane(test, fixed_pool(test, 3));
	struct probe *running = lane_occupy(lane, 1), *rest = lane_submit(lane, 3, 0);
	struct probe *last = lane_submit(lane, 1, PROBE_HELD);
	const call_fn waits[] = { do_flush, do_drain, do_await_termination };
	struct call *calls[ARRAY_SIZE(waits)];

	tpool_shutdown(lane->pool);
	for (int i = 0; i < ARRAY_SIZE(waits); i++)
		calls[i] = call_blocked(test, waits[i], lane->pool, NULL);
	probe_release(running);
	AWAIT_START(test, last);
	expect_ran_in_order(rest, 3);
	for (int i = 0; i < ARRAY_SIZE(waits); i++)
		KUNIT_EXPECT_TRUE(test, call_sleeps(calls[i]));
	probe_release(last);
	for (int i = 0; i < ARRAY_SIZE(waits); i++)
		KUNIT_EXPECT_EQ(test, call_join(calls[i]), 0);
}

static long do_shutdown_now_and_wait(struct tpool *pool, void *unused)
{
	tpool_shutdown_now(pool);
	return tpool_await_termination(pool, MAX_SCHEDULE_TIMEOUT);
}

static void check_abrupt_end(struct kunit *test, call_fn end)
{
	struct lane *lane = serial_lane(test, fixed_pool(test, 3));
	struct probe *running = lane_occupy(lane, 1), *dropped = lane_submit(lane, 1, 0);
	struct probe *kept = lane_submit(lane, 2, PROBE_NO_DROP), *last = lane_submit(lane, 1, 0);
	struct call *call = call_start(test, end, lane->pool, &lane->group);

	AWAIT_DROP(test, dropped);
	AWAIT_DROP(test, last);
	EXPECT_STAT(test, lane->pool, queued, 2);
	probe_release(running);
	KUNIT_EXPECT_EQ(test, call_join(call), 0);
	EXPECT_FATE(test, last, "shut down");
	expect_ran_in_order(kept, 2);
}

static void shutdown_now_drops_what_it_can_and_runs_the_rest_in_turn(struct kunit *test)
{
	check_abrupt_end(test, do_shutdown_now_and_wait);
}

static void group_shutdown_drops_what_it_can_and_runs_the_rest_in_turn(struct kunit *test)
{
	check_abrupt_end(test, do_group_shutdown);
}

static void raising_the_limit_starts_waiting_tasks(struct kunit *test)
{
	struct lane *lane = serial_lane(test, fixed_pool(test, 8));
	struct probe *probes = lane_submit(lane, 5, PROBE_HELD);

	KUNIT_EXPECT_EQ(test, configure(lane, .max_running = 3), 0);
	for (int i = 0; i < 3; i++)
		AWAIT_START(test, &probes[i]);
	EXPECT_STAT(test, lane->pool, queued, 2);
	KUNIT_EXPECT_EQ(test, configure(lane, .max_running = 0), 0);
	AWAIT_START(test, &probes[3]);
	AWAIT_START(test, &probes[4]);
}

static void lifting_the_limit_starts_a_long_lane_while_none_ends(struct kunit *test)
{
	struct lane *lane = serial_lane(test, fixed_pool(test, OVER_TWO_BATCHES));
	struct probe *probes = lane_submit(lane, OVER_TWO_BATCHES, PROBE_HELD);

	KUNIT_EXPECT_EQ(test, configure(lane, .max_running = 0), 0);
	for (int i = 0; i < OVER_TWO_BATCHES; i++)
		AWAIT_START(test, &probes[i]);
}

static void new_limit_counts_the_tasks_that_are_running(struct kunit *test)
{
	struct lane *lane = LANE(test, fixed_pool(test, 4), .max_running = 0);
	struct probe *running = lane_occupy(lane, 3), *next;

	KUNIT_EXPECT_EQ(test, configure(lane, .max_running = 2), 0);
	next = lane_submit(lane, 1, 0);
	finish_one(&running[0]);
	EXPECT_STAT(test, lane->pool, queued, 1);
	probe_release(&running[1]);
	AWAIT_RUN(test, next);
}

static void check_lowered_limit(struct kunit *test, unsigned int old_limit)
{
	struct tpool *pool = POOL(test, .core_size = 3, .max_size = 3, .queue_capacity = 8,
				  .queue_order = variant_of(test));
	struct lane *lane = LANE(test, pool, .max_running = old_limit);
	struct probe *busy = occupy(test, pool, 3), *probes = lane_submit(lane, 5, PROBE_HELD);

	KUNIT_EXPECT_EQ(test, configure(lane, .max_running = 1), 0);
	for (int i = 0; i < 3; i++)
		finish_one(&busy[i]);
	AWAIT_START(test, &probes[0]);
	EXPECT_STAT(test, pool, queued, 4);
	finish(probes, 5);
	expect_ran_in_order(probes, 5);
}

static void new_limit_binds_tasks_that_are_queued(struct kunit *test)
{
	check_lowered_limit(test, 0);
}

static void lower_limit_binds_tasks_that_are_queued(struct kunit *test)
{
	check_lowered_limit(test, 3);
}

static void new_limit_binds_tasks_whose_workers_are_being_created(struct kunit *test)
{
	struct lane *lane = LANE(test, fixed_pool(test, 3), .max_running = 0);
	struct probe *probes;

	spawn_hang(test, lane->pool);
	probes = lane_submit(lane, 3, PROBE_HELD);
	KUNIT_EXPECT_EQ(test, configure(lane, .max_running = 1), 0);
	spawn_heal(test);
	AWAIT_START(test, &probes[0]);
	AWAIT_STAT(test, lane->pool, queued, 2);
	finish(probes, 3);
	expect_ran_in_order(probes, 3);
}

static void lift_own_limit(struct probe *probe)
{
	struct lane *lane = probe->data;

	probe->result = configure(lane, .max_running = 0);
}

static void task_may_configure_its_own_group(struct kunit *test)
{
	struct lane *lane = serial_lane(test, fixed_pool(test, 3));
	struct probe *running = lane_occupy(lane, 1), *rest = lane_submit(lane, 2, PROBE_HELD);

	running->on_run = lift_own_limit;
	probe_release(running);
	AWAIT_START(test, &rest[1]);
	KUNIT_EXPECT_EQ(test, running->result, 0);
}

static void default_pool_has_serial_lanes_too(struct kunit *test)
{
	struct lane *lane = serial_lane(test, tpool_default);
	struct probe *probes = lane_submit(lane, 20, 0);

	KUNIT_EXPECT_EQ(test, tpool_group_flush(&lane->group), 0);
	expect_ran_in_order(probes, 20);
	tpool_group_shutdown(&lane->group);
}

#define LETTERS 400

struct post {
	struct lane *lane;
	unsigned int limit;
	atomic_t inside;
	atomic_t delivered;
	int next[RIVALS];		/* kept by a serial lane's tasks, with no lock */
};

struct letter {
	struct tpool_task task;
	struct post *post;
	int sender;
	int number;
};

static void deliver_and_free(struct tpool_task *task)
{
	struct letter letter = *container_of(task, struct letter, task);
	struct post *post = letter.post;

	KUNIT_EXPECT_LE(post->lane->test, atomic_inc_return(&post->inside), post->limit);
	kfree(task);
	if (post->limit == 1)
		KUNIT_EXPECT_EQ(post->lane->test, post->next[letter.sender]++, letter.number);
	if (letter.number % 64 == 0)
		schedule_timeout_idle(1);
	atomic_inc(&post->delivered);
	atomic_dec(&post->inside);
}

static void send_letters(struct rival *rival)
{
	struct post *post = rival->shared;

	for (int i = 0; rival_plays_on(rival, i, LETTERS); i++) {
		struct letter *letter = kmalloc(sizeof(*letter), GFP_KERNEL | __GFP_NOFAIL);

		*letter = (struct letter){ .post = post, .sender = rival->index, .number = i };
		tpool_task_init(&letter->task, deliver_and_free, NULL);
		tpool_task_set_group(&letter->task, &post->lane->group);
		KUNIT_EXPECT_EQ(rival->test, tpool_submit(rival->pool, &letter->task), 0);
		if (i % 50 == 0)
			KUNIT_EXPECT_EQ(rival->test, tpool_group_flush(&post->lane->group), 0);
	}
}

static void limit_and_order_hold_among_rivals_whose_tasks_free_themselves(struct kunit *test)
{
	struct tpool *pool = laid_out_pool(test, 3);

	for (unsigned int limit = 1; limit <= 2; limit++) {
		struct post *post = zalloc(test, sizeof(*post));
		int sent;

		post->lane = LANE(test, pool, .max_running = limit);
		post->limit = limit;
		sent = rivals_play(test, send_letters, pool, post);
		KUNIT_EXPECT_EQ(test, tpool_group_wait(&post->lane->group, PATIENCE), 0);
		KUNIT_EXPECT_EQ(test, atomic_read(&post->delivered), sent);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(the_rest_are_queued_and_start_no_worker),
	KUNIT_CASE(zero_is_no_limit),
	EACH(order, the_rest_wait_in_the_order_of_acceptance),
	EACH(order, serial_lane_keeps_its_order_behind_a_busy_worker),
	EACH(kind, every_kind_waits_for_its_turn_and_passes_it_on),
	EACH(timed_kind, task_that_is_not_due_holds_up_nobody),
	KUNIT_CASE(task_that_falls_due_obeys_the_limit),
	KUNIT_CASE(waiting_tasks_take_up_capacity_but_leave_the_workers),
	KUNIT_CASE(without_a_queue_the_limit_saturates),
	KUNIT_CASE(noqueue_cannot_wait_for_a_turn),
	KUNIT_CASE(others_are_delayed_no_more_than_by_ungrouped_tasks),
	KUNIT_CASE(waiting_task_does_not_pass_a_higher_priority),
	KUNIT_CASE(lane_that_feeds_itself_neither_starves_nor_is_starved),
	KUNIT_CASE(task_submitted_during_its_run_keeps_its_turn),
	KUNIT_CASE(task_submitted_during_its_run_still_waits_for_that_run),
	KUNIT_CASE(task_that_joins_during_its_run_is_not_passed),
	KUNIT_CASE(caller_runs_never_jumps_the_limit),
	KUNIT_CASE(caller_runs_never_jumps_a_serial_queue),
	KUNIT_CASE(inline_run_counts_towards_the_limit),
	EACH(kind, cancel_from_an_interrupt_passes_the_turn_on),
	KUNIT_CASE(cancel_while_the_worker_is_being_created_passes_the_turn_on),
	KUNIT_CASE(moving_back_passes_the_turn_on),
	EACH(order, eviction_passes_the_turn_on),
	EACH(order, waiting_task_is_evicted_if_it_is_the_oldest),
	KUNIT_CASE(waiting_task_expires),
	KUNIT_CASE(waiting_tasks_count_as_queued_for_a_change_to_priority_order),
	KUNIT_CASE(flush_drain_and_shutdown_wait_for_the_whole_lane),
	KUNIT_CASE(shutdown_now_drops_what_it_can_and_runs_the_rest_in_turn),
	KUNIT_CASE(group_shutdown_drops_what_it_can_and_runs_the_rest_in_turn),
	KUNIT_CASE(raising_the_limit_starts_waiting_tasks),
	KUNIT_CASE(lifting_the_limit_starts_a_long_lane_while_none_ends),
	KUNIT_CASE(new_limit_counts_the_tasks_that_are_running),
	EACH(order, new_limit_binds_tasks_that_are_queued),
	EACH(order, lower_limit_binds_tasks_that_are_queued),
	KUNIT_CASE(new_limit_binds_tasks_whose_workers_are_being_created),
	KUNIT_CASE(task_may_configure_its_own_group),
	KUNIT_CASE(default_pool_has_serial_lanes_too),
	EACH(layout, limit_and_order_hold_among_rivals_whose_tasks_free_themselves),
	{}
};

HARNESS_SUITE(lane_running, cases);

MODULE_DESCRIPTION("Tests of a tpool group's limit on running tasks");
MODULE_LICENSE("GPL");
