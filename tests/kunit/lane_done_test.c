// SPDX-License-Identifier: GPL-2.0
/* A group's done callback: tasks that run side by side, and end in order. */
#include <linux/hash.h>

#include "lanes.h"
#include "rivals.h"

static struct lane *ordered_lane(struct kunit *test, struct tpool *pool)
{
	return LANE(test, pool, .done = job_done);
}

static struct job *job_running(struct lane *lane)
{
	struct job *job = job_on(lane, PROBE_HELD);

	AWAIT_START(lane->test, &job->run);
	return job;
}

/* A job whose run has returned, behind one that is held. No other task may start or end. */
static struct job *job_waiting(struct lane *lane)
{
	unsigned int active = stats_of(lane->test, lane->pool).active;
	struct job *job = job_on(lane, 0);

	AWAIT_RUN(lane->test, &job->run);
	AWAIT_STAT(lane->test, lane->pool, active, active);
	return job;
}

/* A job that is held in its done. */
static struct job *job_ending(struct lane *lane)
{
	struct job *job = job_running(lane);

	job->done.held = true;
	probe_release(&job->run);
	AWAIT_START(lane->test, &job->done);
	return job;
}

static void expect_done_in_order(struct lane *lane, struct job **jobs, unsigned int count)
{
	KUNIT_EXPECT_EQ(lane->test, tpool_group_wait(&lane->group, PATIENCE), 0);
	for (int i = 0; i < count; i++) {
		EXPECT_FATE(lane->test, &jobs[i]->run, "ran");
		EXPECT_FATE(lane->test, &jobs[i]->done, "ran");
		if (i)
			KUNIT_EXPECT_LT(lane->test, jobs[i - 1]->done.order, jobs[i]->done.order);
	}
}

static void done_follows_the_order_of_acceptance(struct kunit *test)
{
	struct lane *lane = ordered_lane(test, fixed_pool(test, 4));
	struct job *jobs[4];

	for (int i = 0; i < 4; i++)
		jobs[i] = job_running(lane);
	for (int i = 3; i > 0; i--) {
		probe_release(&jobs[i]->run);
		AWAIT_STAT(test, lane->pool, active, i);
		EXPECT_STAT(test, lane->pool, queued, 4 - i);
		EXPECT_FATE(test, &jobs[i]->done, "untouched");
	}
	probe_release(&jobs[0]->run);
	expect_done_in_order(lane, jobs, 4);
	EXPECT_STAT(test, lane->pool, accepted, 4);
	EXPECT_STAT(test, lane->pool, completed, 4);
}

static void no_queue_order_or_flag_changes_that(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 6, .queue_order = variant_of(test));
	struct lane *lane = ordered_lane(test, busy->pool);
	struct job *jobs[6];

	for (int i = 0; i < 6; i++) {
		jobs[i] = job_new(lane, 0);
		tpool_task_set_priority(&jobs[i]->run.task, i);
		KUNIT_ASSERT_EQ(test, tpool_submit_flags(lane->pool, &jobs[i]->run.task,
							 i % 2 ? TPOOL_SUBMIT_FRONT : 0), 0);
	}
	probe_release(busy);
	expect_done_in_order(lane, jobs, 6);
	KUNIT_EXPECT_EQ(test, jobs[5]->run.order, 2);
}

static void one_call_is_made_at_a_time(struct kunit *test)
{
	struct lane *lane = ordered_lane(test, fixed_pool(test, 3));
	struct job *jobs[] = { job_ending(lane), NULL };

	jobs[1] = job_waiting(lane);
	EXPECT_FATE(test, &jobs[1]->done, "untouched");
	probe_release(&jobs[0]->done);
	expect_done_in_order(lane, jobs, 2);
}

static void one_group_does_not_wait_for_another(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 3);
	struct job *job;

	job_running(ordered_lane(test, pool));
	job_ending(ordered_lane(test, pool));
	job = job_on(ordered_lane(test, pool), 0);
	AWAIT_RUN(test, &job->done);
}

static void task_is_busy_until_its_done(struct kunit *test)
{
	struct lane *lane = ordered_lane(test, fixed_pool(test, 3));
	struct job *jobs[] = { job_running(lane), NULL };

	jobs[1] = job_waiting(lane);
	for (int i = 0; i < 2; i++) {
		struct tpool_task *task = &jobs[i]->run.task;

		KUNIT_EXPECT_EQ(test, tpool_submit(lane->pool, task), -EBUSY);
		KUNIT_EXPECT_EQ(test, tpool_submit_flags(lane->pool, task, TPOOL_SUBMIT_FORCE),
				-EBUSY);
		KUNIT_EXPECT_FALSE(test, tpool_task_pending(task));
		KUNIT_EXPECT_FALSE(test, tpool_cancel(lane->pool, task));
	}
	probe_release(&jobs[0]->run);
	expect_done_in_order(lane, jobs, 2);
	KUNIT_EXPECT_EQ(test, probe_submit(lane->pool, &jobs[0]->run), 0);
	AWAIT_RUNS(test, &jobs[0]->done, 2);
}

static void resubmit_twice(struct probe *done)
{
	if (runs_of(done) < 2)
		KUNIT_EXPECT_EQ(done->test, probe_submit(done->pool, done->other), 0);
}

static void done_may_resubmit_its_task(struct kunit *test)
{
	struct lane *lane = ordered_lane(test, fixed_pool(test, 2));
	struct job *again = job_running(lane), *other = job_waiting(lane);

	again->done.on_run = resubmit_twice;
	probe_release(&again->run);
	KUNIT_EXPECT_EQ(test, tpool_group_wait(&lane->group, PATIENCE), 0);
	KUNIT_EXPECT_EQ(test, runs_of(&again->done), 3);
	KUNIT_EXPECT_LT(test, other->done.order, again->done.order);
}

static void task_submitted_during_its_done_waits_for_it(struct kunit *test)
{
	struct lane *lane = ordered_lane(test, fixed_pool(test, 2));
	struct job *job = job_ending(lane);

	KUNIT_ASSERT_EQ(test, probe_submit(lane->pool, &job->run), 0);
	EXPECT_STAT(test, lane->pool, queued, 1);
	probe_release(&job->done);
	AWAIT_RUNS(test, &job->done, 2);
}

static long do_shutdown_and_wait(struct tpool *pool, void *unused)
{
	tpool_shutdown_now(pool);
	return tpool_await_termination(pool, MAX_SCHEDULE_TIMEOUT);
}

enum wait_target { ON_POOL, ON_TASK, ON_GROUP };

static const struct wait {
	const char *name;
	call_fn fn;
	enum wait_target target;
	long result;
} waits[] = {
	{ "flush", do_flush, ON_POOL },
	{ "drain", do_drain, ON_POOL },
	{ "shutdown_now", do_shutdown_and_wait, ON_POOL },
	{ "flush_task", do_flush_task, ON_TASK, 1 },
	{ "cancel_sync", do_cancel_sync, ON_TASK },
	{ "disable_sync", do_disable_sync, ON_TASK },
	{ "group_wait", do_group_wait, ON_GROUP },
	{ "group_flush", do_group_flush, ON_GROUP },
	{ "group_shutdown", do_group_shutdown, ON_GROUP },
};

KUNIT_ARRAY_PARAM_DESC(wait, waits, name);

static struct call *wait_for_job(struct lane *lane, struct job *job)
{
	const struct wait *wait = lane->test->param_value;
	void *targets[] = { [ON_TASK] = &job->run.task, [ON_GROUP] = &lane->group };

	return call_blocked(lane->test, wait->fn, lane->pool, targets[wait->target]);
}

static void expect_wait_ends_with_done(struct call *call, struct job *job)
{
	const struct wait *wait = call->test->param_value;

	AWAIT_START(call->test, &job->done);
	KUNIT_EXPECT_TRUE(call->test, call_sleeps(call));
	probe_release(&job->done);
	KUNIT_EXPECT_EQ(call->test, call_join(call), wait->result);
	EXPECT_FATE(call->test, &job->run, "ran");
	EXPECT_FATE(call->test, &job->done, "ran");
}

static void wait_that_begins_during_the_run_covers_done(struct kunit *test)
{
	struct lane *lane = ordered_lane(test, fixed_pool(test, 2));
	struct job *job = job_running(lane);
	struct call *call = wait_for_job(lane, job);

	job->done.held = true;
	probe_release(&job->run);
	expect_wait_ends_with_done(call, job);
}

static void wait_that_begins_before_its_turn_covers_done(struct kunit *test)
{
	struct lane *lane = ordered_lane(test, fixed_pool(test, 2));
	struct job *first = job_running(lane), *job = job_waiting(lane);
	struct call *call = wait_for_job(lane, job);

	job->done.held = true;
	probe_release(&first->run);
	expect_wait_ends_with_done(call, job);
}

static void wait_that_begins_during_done_covers_it(struct kunit *test)
{
	struct lane *lane = ordered_lane(test, fixed_pool(test, 2));
	struct job *job = job_ending(lane);

	expect_wait_ends_with_done(wait_for_job(lane, job), job);
}

static void wait_for_self(struct probe *done)
{
	struct lane *lane = done->data;
	struct kunit *test = done->test;

	KUNIT_EXPECT_EQ(test, tpool_flush_task(lane->pool, &done->other->task), -EDEADLK);
	KUNIT_EXPECT_EQ(test, tpool_group_flush(&lane->group), -EDEADLK);
	KUNIT_EXPECT_EQ(test, tpool_group_wait(&lane->group, PATIENCE), -EDEADLK);
	KUNIT_EXPECT_EQ(test, tpool_flush(lane->pool), -EDEADLK);
	KUNIT_EXPECT_FALSE(test, tpool_cancel_sync(lane->pool, &done->other->task));
	KUNIT_EXPECT_NULL(test, tpool_current_task());
}

static void done_cannot_wait_for_itself_and_is_no_run(struct kunit *test)
{
	struct lane *lane = ordered_lane(test, fixed_pool(test, 2));
	struct job *jobs[] = { job_running(lane), NULL };

	jobs[1] = job_waiting(lane);
	jobs[0]->done.on_run = wait_for_self;
	jobs[1]->done.on_run = wait_for_self;
	probe_release(&jobs[0]->run);
	expect_done_in_order(lane, jobs, 2);
}

static void waiting_task_takes_up_capacity_but_no_worker(struct kunit *test)
{
	struct tpool *pool = POOL(test, .core_size = 2, .max_size = 2, .queue_capacity = 3);
	struct lane *lane = ordered_lane(test, pool);

	job_running(lane);
	job_waiting(lane);
	job_waiting(lane);
	occupy(test, pool, 1);
	submit_new(test, pool, 1, 0);
	KUNIT_EXPECT_EQ(test, probe_submit(pool, probe_new(test, 0)), -EAGAIN);
}

static void waiting_task_does_not_count_as_running(struct kunit *test)
{
	struct lane *lane = LANE(test, fixed_pool(test, 3), .max_running = 2, .done = job_done);

	job_running(lane);
	job_waiting(lane);
	job_waiting(lane);
	job_running(lane);
	job_on(lane, 0);
	EXPECT_STAT(test, lane->pool, active, 2);
	EXPECT_STAT(test, lane->pool, queued, 3);
}

static void backlog_saturates_the_group_though_workers_are_idle(struct kunit *test)
{
	struct tpool *pool = POOL(test, .core_size = 4, .max_size = 4, .queue_capacity = 2,
				  .policy = variant_of(test), .ops = &exfull_ops);
	struct lane *lane = ordered_lane(test, pool);
	struct job *jobs[] = { job_running(lane), NULL, NULL }, *extra = job_new(lane, 0);
	struct call *submit;

	jobs[1] = job_waiting(lane);
	jobs[2] = job_waiting(lane);
	submit = call_start(test, do_submit, pool, &extra->run.task);
	KUNIT_EXPECT_EQ(test, call_sleeps(submit), variant_of(test) == TPOOL_POLICY_BLOCK);
	KUNIT_EXPECT_EQ(test, starts_of(&extra->run), 0);
	KUNIT_EXPECT_EQ(test, lane_try(lane, TPOOL_SUBMIT_NOQUEUE), -EAGAIN);
	EXPECT_STAT(test, pool, queued, 2);

	KUNIT_EXPECT_EQ(test, call_aside(test, do_submit, pool, &probe_new(test, 0)->task), 0);
	probe_release(&jobs[0]->run);
	call_join(submit);
	expect_done_in_order(lane, jobs, 3);
	KUNIT_EXPECT_EQ(test, runs_of(&extra->done), variant_of(test) == TPOOL_POLICY_BLOCK);
}

static void backlog_is_bounded_without_a_queue(struct kunit *test)
{
	struct lane *lane = ordered_lane(test, POOL(test, .max_size = 4));
	struct job *jobs[] = { job_running(lane), NULL, job_new(lane, 0) };
	struct call *submit;

	jobs[1] = job_waiting(lane);
	submit = call_blocked(test, do_submit_timeout, lane->pool, &jobs[2]->run.task);
	probe_release(&jobs[0]->run);
	KUNIT_EXPECT_EQ(test, call_join(submit), 0);
	expect_done_in_order(lane, jobs, 3);
}

static void backlog_counts_towards_max_queued(struct kunit *test)
{
	struct lane *lane = LANE(test, fixed_pool(test, 3), .max_queued = 2, .done = job_done);
	struct job *jobs[] = { job_running(lane), NULL, NULL, job_new(lane, 0) };

	jobs[1] = job_waiting(lane);
	jobs[2] = job_waiting(lane);
	KUNIT_EXPECT_EQ(test, probe_submit(lane->pool, &jobs[3]->run), -EAGAIN);
	KUNIT_EXPECT_EQ(test, tpool_submit_flags(lane->pool, &jobs[3]->run.task,
						 TPOOL_SUBMIT_FORCE), 0);
	probe_release(&jobs[0]->run);
	expect_done_in_order(lane, jobs, 4);
}

static void waiting_task_is_neither_evicted_nor_expired(struct kunit *test)
{
	struct tpool *pool = POOL(test, .core_size = 2, .max_size = 2, .queue_capacity = 2,
				  .queue_order = variant_of(test),
				  .policy = TPOOL_POLICY_DISCARD_OLDEST);
	struct lane *lane = ordered_lane(test, pool);
	struct job *jobs[] = { job_running(lane), NULL };
	struct probe *strangers;

	jobs[1] = job_waiting(lane);
	occupy(test, pool, 1);
	strangers = submit_new(test, pool, 2, 0);
	EXPECT_FATE(test, &strangers[0], "evicted");
	KUNIT_ASSERT_EQ(test, tune(pool, expire_after_ms, 10), 0);
	AWAIT_DROP(test, &strangers[1]);
	probe_release(&jobs[0]->run);
	expect_done_in_order(lane, jobs, 2);
}

/* In LIFO order the second job runs first, and the first is left queued behind a held task. */
static struct job *queued_ahead_of(struct lane **lane, struct job **waiting, struct probe **busy)
{
	struct kunit *test = (*busy)->test;
	struct probe *first_busy = *busy;
	struct job *queued;

	*lane = ordered_lane(test, first_busy->pool);
	queued = job_on(*lane, 0);
	*busy = submit_new(test, first_busy->pool, 1, PROBE_HELD);
	*waiting = job_on(*lane, 0);
	probe_release(first_busy);
	AWAIT_START(test, *busy);
	return queued;
}

enum removal { CANCEL, EVICTION, EXPIRY, SHUTDOWN_NOW, GROUP_SHUTDOWN };

VARIANTS(removal, { "cancel", CANCEL }, { "eviction", EVICTION }, { "expiry", EXPIRY },
	 { "shutdown_now", SHUTDOWN_NOW }, { "group_shutdown", GROUP_SHUTDOWN });

static void task_removed_before_its_run_gets_no_done_and_holds_up_nobody(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 3, .queue_order = TPOOL_ORDER_LIFO,
				       .policy = TPOOL_POLICY_DISCARD_OLDEST);
	struct job *waiting, *removed;
	struct lane *lane;

	removed = queued_ahead_of(&lane, &waiting, &busy);
	switch (variant_of(test)) {
	case CANCEL:
		KUNIT_EXPECT_TRUE(test, call_in_hardirq(test, do_cancel, lane->pool,
							&removed->run.task));
		break;
	case EVICTION:
		submit_new(test, lane->pool, 1, 0);
		KUNIT_EXPECT_EQ(test, call_in_hardirq(test, do_submit_atomic, lane->pool,
						      &probe_new(test, 0)->task), 0);
		break;
	case EXPIRY:
		KUNIT_EXPECT_EQ(test, tune(lane->pool, expire_after_ms, 10), 0);
		break;
	case SHUTDOWN_NOW:
		tpool_shutdown_now(lane->pool);
		break;
	case GROUP_SHUTDOWN:
		call_start(test, do_group_shutdown, lane->pool, &lane->group);
		break;
	}
	if (variant_of(test) != CANCEL)
		AWAIT_DROP(test, &removed->run);
	probe_release(busy);
	expect_done_in_order(lane, &waiting, 1);
	KUNIT_EXPECT_EQ(test, starts_of(&removed->run), 0);
	EXPECT_FATE(test, &removed->done, "untouched");
}

static void cancel_in_the_middle_leaves_the_order_of_the_rest(struct kunit *test)
{
	struct lane *lane = ordered_lane(test, fixed_pool(test, 1));
	struct job *jobs[] = { job_running(lane), NULL, NULL };

	jobs[2] = job_on(lane, 0);
	jobs[1] = job_on(lane, 0);
	KUNIT_EXPECT_TRUE(test, tpool_cancel(lane->pool, &jobs[2]->run.task));
	KUNIT_EXPECT_EQ(test, probe_submit(lane->pool, &jobs[2]->run), 0);
	probe_release(&jobs[0]->run);
	expect_done_in_order(lane, jobs, 3);
}

static void discarded_task_gets_no_done(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .policy = TPOOL_POLICY_DISCARD);
	struct lane *lane = ordered_lane(test, busy->pool);
	struct job *discarded = job_on(lane, 0), *next;

	finish(busy, 1);
	next = job_on(lane, 0);
	expect_done_in_order(lane, &next, 1);
	EXPECT_FATE(test, &discarded->run, "rejected");
	EXPECT_FATE(test, &discarded->done, "untouched");
}

static void inline_run_gets_its_done_in_turn(struct kunit *test)
{
	struct tpool *pool = POOL(test, .max_size = 1, .policy = TPOOL_POLICY_CALLER_RUNS);
	struct lane *lane = ordered_lane(test, pool);
	struct job *jobs[] = { job_running(lane), NULL };

	jobs[1] = job_on(lane, 0);
	KUNIT_EXPECT_PTR_EQ(test, jobs[1]->run.thread, current);
	EXPECT_FATE(test, &jobs[1]->done, "untouched");
	probe_release(&jobs[0]->run);
	expect_done_in_order(lane, jobs, 2);
	KUNIT_EXPECT_EQ(test, stats_of(test, pool).caller_ran, 1);
}

static void done_behind_an_inline_run_is_called_after_the_workers_have_left(struct kunit *test)
{
	struct tpool *pool = POOL(test, .max_size = 1, .policy = TPOOL_POLICY_CALLER_RUNS);
	struct lane *lane = ordered_lane(test, pool);
	struct job *jobs[] = { job_new(lane, PROBE_HELD), NULL };
	struct probe *busy = occupy(test, pool, 1);

	call_start(test, do_submit, pool, &jobs[0]->run.task);
	AWAIT_START(test, &jobs[0]->run);
	finish_one(busy);
	jobs[1] = job_waiting(lane);
	tpool_shutdown(pool);
	AWAIT_STAT(test, pool, threads, 0);
	probe_release(&jobs[0]->run);
	expect_done_in_order(lane, jobs, 2);
}

static void futures_and_timed_tasks_are_invalid(struct kunit *test)
{
	struct lane *lane = ordered_lane(test, fixed_pool(test, 1));

	for (enum kind kind = FUTURE; kind <= WITH_GAP; kind++) {
		struct subject *s = subject_new(test, kind, 0);

		tpool_task_set_group(s->task, &lane->group);
		KUNIT_EXPECT_EQ(test, subject_give(lane->pool, s, 0), -EINVAL);
		KUNIT_EXPECT_EQ(test, tpool_submit(lane->pool, s->task), -EINVAL);
		if (s->timed)
			KUNIT_EXPECT_EQ(test, tpool_reschedule(lane->pool, s->timed, 0), -EINVAL);
	}
	EXPECT_STAT(test, lane->pool, accepted, 0);
}

static void done_changes_only_while_the_group_is_empty(struct kunit *test)
{
	struct lane *lane = LANE(test, fixed_pool(test, 3), .done = NULL);
	struct timed_probe *delayed = lane_schedule(lane, AN_HOUR);
	struct job *job;

	KUNIT_EXPECT_EQ(test, configure(lane, .max_running = 1, .done = job_done), -EBUSY);
	finish(lane_occupy(lane, 2), 2);
	KUNIT_EXPECT_TRUE(test, tpool_cancel(lane->pool, &delayed->timed.task));
	KUNIT_ASSERT_EQ(test, configure(lane, .done = job_done), 0);

	job = job_ending(lane);
	KUNIT_EXPECT_EQ(test, configure(lane, .done = NULL), -EBUSY);
	KUNIT_EXPECT_EQ(test, configure(lane, .max_running = 2, .done = job_done), 0);
	probe_release(&job->done);
	expect_done_in_order(lane, &job, 1);
	KUNIT_EXPECT_EQ(test, configure(lane, .done = NULL), 0);
	KUNIT_EXPECT_EQ(test, probe_submit(lane->pool, &job->run), 0);
	KUNIT_EXPECT_EQ(test, tpool_group_flush(&lane->group), 0);
	KUNIT_EXPECT_EQ(test, runs_of(&job->run), 2);
	KUNIT_EXPECT_EQ(test, runs_of(&job->done), 1);
}

#define PARCELS 400

struct depot {
	struct lane *lane;
	atomic_t in_done;
	atomic_t cancelled;
	int ended;			/* these are kept by done, with no lock */
	int last[RIVALS];
};

struct parcel {
	struct tpool_task task;
	struct depot *depot;
	int sender;
	int number;
	bool ran;
};

static void parcel_run(struct tpool_task *task)
{
	struct parcel *parcel = container_of(task, struct parcel, task);

	if (!hash_32(parcel->number, 5))
		schedule_timeout_idle(1);
	parcel->ran = true;
}

static void parcel_done(struct tpool_task *task)
{
	struct parcel *parcel = container_of(task, struct parcel, task);
	struct depot *depot = parcel->depot;
	struct kunit *test = depot->lane->test;

	KUNIT_EXPECT_EQ(test, atomic_inc_return(&depot->in_done), 1);
	KUNIT_EXPECT_TRUE(test, parcel->ran);
	KUNIT_EXPECT_GT(test, parcel->number, depot->last[parcel->sender]);
	depot->last[parcel->sender] = parcel->number;
	depot->ended++;
	if (parcel->number % 3)
		kfree(parcel);
	atomic_dec(&depot->in_done);
}

/* Every third parcel is its sender's to free, so that it can try to cancel it. */
static void send_parcels(struct rival *rival)
{
	struct depot *depot = rival->shared;

	for (int i = 1; rival_plays_on(rival, i - 1, PARCELS); i++) {
		struct parcel *parcel = kmalloc(sizeof(*parcel), GFP_KERNEL | __GFP_NOFAIL);

		*parcel = (struct parcel){ .depot = depot, .sender = rival->index, .number = i };
		tpool_task_init(&parcel->task, parcel_run, NULL);
		tpool_task_set_group(&parcel->task, &depot->lane->group);
		KUNIT_EXPECT_EQ(rival->test,
				tpool_submit_timeout(rival->pool, &parcel->task, PATIENCE), 0);
		if (i % 3)
			continue;
		atomic_add(tpool_cancel_sync(rival->pool, &parcel->task), &depot->cancelled);
		kfree(parcel);
	}
}

static void order_holds_among_rivals_who_cancel_and_free(struct kunit *test)
{
	struct depot *depot = zalloc(test, sizeof(*depot));
	struct tpool *pool = laid_out_pool(test, 2);
	int sent;

	KUNIT_ASSERT_EQ(test, tune(pool, queue_capacity, 3), 0);
	KUNIT_ASSERT_EQ(test, tune(pool, queue_order, TPOOL_ORDER_LIFO), 0);
	depot->lane = LANE(test, pool, .done = parcel_done);
	sent = rivals_play(test, send_parcels, pool, depot);
	KUNIT_EXPECT_EQ(test, tpool_group_wait(&depot->lane->group, PATIENCE), 0);
	KUNIT_EXPECT_EQ(test, depot->ended + atomic_read(&depot->cancelled), sent);
	EXPECT_STAT(test, pool, completed, depot->ended);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(done_follows_the_order_of_acceptance),
	EACH(order, no_queue_order_or_flag_changes_that),
	KUNIT_CASE(one_call_is_made_at_a_time),
	KUNIT_CASE(one_group_does_not_wait_for_another),
	KUNIT_CASE(task_is_busy_until_its_done),
	KUNIT_CASE(done_may_resubmit_its_task),
	KUNIT_CASE(task_submitted_during_its_done_waits_for_it),
	EACH(wait, wait_that_begins_during_the_run_covers_done),
	EACH(wait, wait_that_begins_before_its_turn_covers_done),
	EACH(wait, wait_that_begins_during_done_covers_it),
	KUNIT_CASE(done_cannot_wait_for_itself_and_is_no_run),
	KUNIT_CASE(waiting_task_takes_up_capacity_but_no_worker),
	KUNIT_CASE(waiting_task_does_not_count_as_running),
	EACH(policy, backlog_saturates_the_group_though_workers_are_idle),
	KUNIT_CASE(backlog_is_bounded_without_a_queue),
	KUNIT_CASE(backlog_counts_towards_max_queued),
	EACH(order, waiting_task_is_neither_evicted_nor_expired),
	EACH(removal, task_removed_before_its_run_gets_no_done_and_holds_up_nobody),
	KUNIT_CASE(cancel_in_the_middle_leaves_the_order_of_the_rest),
	KUNIT_CASE(discarded_task_gets_no_done),
	KUNIT_CASE(inline_run_gets_its_done_in_turn),
	KUNIT_CASE(done_behind_an_inline_run_is_called_after_the_workers_have_left),
	KUNIT_CASE(futures_and_timed_tasks_are_invalid),
	KUNIT_CASE(done_changes_only_while_the_group_is_empty),
	EACH(layout, order_holds_among_rivals_who_cancel_and_free),
	{}
};

HARNESS_SUITE(lane_done, cases);

MODULE_DESCRIPTION("Tests of a tpool group's completion in order");
MODULE_LICENSE("GPL");
