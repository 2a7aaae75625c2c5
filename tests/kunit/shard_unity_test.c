// SPDX-License-Identifier: GPL-2.0
/* A pool with many shards is still one pool, from whichever CPU it is called. */
#include "rivals.h"
#include "shards.h"

static struct tpool *roomy_pool(struct kunit *test)
{
	return SHARDED(test, .queue_capacity = TPOOL_QUEUE_UNBOUNDED, .flags = variant_of(test));
}

static void task_never_runs_in_two_shards_at_once(struct kunit *test)
{
	struct tpool *pool = roomy_pool(test);
	struct probe *probe = occupy_shard(test, pool, 0);

	KUNIT_EXPECT_EQ(test, tpool_submit_on(pool, cpu_in(1), &probe->task, TPOOL_SUBMIT_NOQUEUE),
			-EAGAIN);
	KUNIT_EXPECT_EQ(test, probe_submit_to(pool, 1, probe), 0);
	KUNIT_EXPECT_EQ(test, probe_submit_to(pool, 0, probe), -EBUSY);
	finish_one(submit_to(test, pool, 1, 1, 0));
	KUNIT_EXPECT_EQ(test, starts_of(probe), 1);
	finish(probe, 1);
	KUNIT_EXPECT_EQ(test, runs_of(probe), 2);
}

static void task_is_cancelled_and_awaited_from_another_shard(struct kunit *test)
{
	struct tpool *pool = SHARDED(test, .queue_capacity = 1, .flags = TPOOL_STRICT);
	struct subject *running, *queued;
	struct call *cancel;

	move_to(test, 1);
	running = subject_running(test, pool);
	queued = subject_on(test, pool, 0, 0);
	move_to(test, 0);
	KUNIT_EXPECT_EQ(test, subject_give(pool, queued, 0), -EBUSY);
	KUNIT_EXPECT_TRUE(test, call_in_hardirq(test, do_cancel, pool, queued->task));

	cancel = call_blocked(test, do_cancel_sync, pool, running->task);
	KUNIT_EXPECT_EQ(test, subject_give(pool, running, 0), -EBUSY);
	probe_release(running->probe);
	KUNIT_EXPECT_EQ(test, call_join(cancel), is_periodic(running));
	EXPECT_FATE(test, running->probe, "ran");
	EXPECT_FATE(test, queued->probe, "untouched");
}

static void cancel_of_an_acceptance_elsewhere_does_not_lose_track_of_the_run(struct kunit *test)
{
	struct tpool *pool = roomy_pool(test);
	struct probe *probe = occupy_shard(test, pool, 0);
	struct call *flush;

	KUNIT_EXPECT_EQ(test, probe_submit_to(pool, 1, probe), 0);
	KUNIT_EXPECT_TRUE(test, tpool_cancel(pool, &probe->task));
	flush = call_blocked(test, do_flush_task, pool, &probe->task);
	KUNIT_EXPECT_EQ(test, probe_submit_to(pool, 1, probe), 0);
	EXPECT_STAT(test, pool, active, 1);
	probe_release(probe);
	KUNIT_EXPECT_EQ(test, call_join(flush), 1);
}

static void flush_and_drain_wait_for_every_shard(struct kunit *test)
{
	struct tpool *pool = roomy_pool(test);
	struct probe *busy = occupy_shards(test, pool), *later;
	struct call *flush = call_blocked(test, do_flush, pool, NULL);
	struct call *drain = call_blocked(test, do_drain, pool, NULL);

	finish_one(&busy[1]);
	later = occupy_shard(test, pool, 1);
	for (int shard = 0; shard < nr_shards(); shard++) {
		if (shard == 1)
			continue;
		KUNIT_EXPECT_TRUE(test, call_sleeps(flush));
		finish_one(&busy[shard]);
	}
	KUNIT_EXPECT_EQ(test, call_join(flush), 0);
	KUNIT_EXPECT_TRUE(test, call_sleeps(drain));
	probe_release(later);
	KUNIT_EXPECT_EQ(test, call_join(drain), 0);
}

static void flush_follows_a_task_that_is_stolen(struct kunit *test)
{
	for (int victim = 0; victim < 2; victim++) {
		struct tpool *pool = SHARDED(test, .queue_capacity = 1);
		struct probe *busy = occupy_shards(test, pool);
		struct probe *stolen = submit_to(test, pool, victim, 1, PROBE_HELD);
		struct call *flush = call_blocked(test, do_flush, pool, NULL);
		struct call *flush_task = call_blocked(test, do_flush_task, pool, &stolen->task);

		probe_release(&busy[!victim]);
		AWAIT_START(test, stolen);
		probes_release(busy, nr_shards());
		AWAIT_STAT(test, pool, completed, nr_shards());
		KUNIT_EXPECT_TRUE(test, call_sleeps(flush));
		KUNIT_EXPECT_TRUE(test, call_sleeps(flush_task));
		probe_release(stolen);
		KUNIT_EXPECT_EQ(test, call_join(flush), 0);
		KUNIT_EXPECT_EQ(test, call_join(flush_task), 1);
	}
}

#define HOPS 50

static void hop_backwards(struct probe *probe)
{
	int left = HOPS - 1 - runs_of(probe);
	struct tpool_task *next = &probe->other->task;
	int cpu = cpu_in(left % nr_shards());

	if (left)
		KUNIT_EXPECT_EQ(probe->test, tpool_submit_on(probe->pool, cpu, next, 0), 0);
}

/* Two tasks hand on to each other, so the next is in its shard before the last has ended. */
static void drain_outlasts_a_chain_that_hops_between_shards(struct kunit *test)
{
	struct tpool *pool = roomy_pool(test);

	for (int round = 0; round < 5; round++) {
		struct probe *pair = probes_new(test, 2, 0);

		for (int i = 0; i < 2; i++) {
			pair[i].on_run = hop_backwards;
			pair[i].other = &pair[!i];
			pair[i].pool = pool;
		}
		KUNIT_ASSERT_EQ(test, probe_submit(pool, &pair[0]), 0);
		KUNIT_EXPECT_EQ(test, tpool_drain(pool), 0);
		KUNIT_EXPECT_EQ(test, runs_of(&pair[0]) + runs_of(&pair[1]), 2 * HOPS - 1);
	}
}

static void wait_for_own_pool(struct probe *probe)
{
	KUNIT_EXPECT_EQ(probe->test, tpool_flush(probe->pool), -EDEADLK);
	KUNIT_EXPECT_EQ(probe->test, tpool_drain(probe->pool), -EDEADLK);
	KUNIT_EXPECT_EQ(probe->test, tpool_flush_task(probe->pool, &probe->task), -EDEADLK);
	KUNIT_EXPECT_PTR_EQ(probe->test, tpool_current(), probe->pool);
}

static void task_in_any_shard_cannot_wait_for_its_pool(struct kunit *test)
{
	struct probe *busy = occupy_shards(test, roomy_pool(test));

	for (int shard = 0; shard < nr_shards(); shard++)
		busy[shard].on_run = wait_for_own_pool;
	finish(busy, nr_shards());
}

static void bound_of_a_group_spans_the_shards(struct kunit *test)
{
	struct lane *lane = LANE(test, roomy_pool(test), .max_queued = 2);
	struct probe *oldest = lane_probe(lane, 0), *extra = lane_probe(lane, 0);
	struct call *submit;

	occupy_shards(test, lane->pool);
	KUNIT_ASSERT_EQ(test, probe_submit_to(lane->pool, 0, oldest), 0);
	KUNIT_ASSERT_EQ(test, probe_submit_to(lane->pool, 1, lane_probe(lane, 0)), 0);
	KUNIT_EXPECT_EQ(test, probe_submit_to(lane->pool, 1, extra), -EAGAIN);

	KUNIT_ASSERT_EQ(test, tune(lane->pool, policy, TPOOL_POLICY_DISCARD_OLDEST), 0);
	KUNIT_EXPECT_EQ(test, probe_submit_to(lane->pool, 1, extra), 0);
	EXPECT_FATE(test, oldest, "evicted");

	submit = call_blocked(test, do_submit_timeout, lane->pool, &oldest->task);
	KUNIT_EXPECT_TRUE(test, tpool_cancel(lane->pool, &extra->task));
	KUNIT_EXPECT_EQ(test, call_join(submit), 0);
}

static void order_of_done_spans_the_shards(struct kunit *test)
{
	struct lane *lane = LANE(test, roomy_pool(test), .done = job_done);
	struct job *first = job_new(lane, PROBE_HELD), *second = job_new(lane, 0);

	KUNIT_ASSERT_EQ(test, probe_submit_to(lane->pool, 1, &first->run), 0);
	KUNIT_ASSERT_EQ(test, probe_submit_to(lane->pool, 0, &second->run), 0);
	AWAIT_RUN(test, &second->run);
	AWAIT_STAT(test, lane->pool, queued, 1);
	KUNIT_EXPECT_EQ(test, probe_submit_to(lane->pool, 1, &second->run), -EBUSY);
	probe_release(&first->run);
	AWAIT_RUN(test, &second->done);
	KUNIT_EXPECT_LT(test, first->done.order, second->done.order);
}

/* The shard keeps a worker for its finished task, which then has its done in another. */
static void shut_down_shard_ends_when_its_last_task_moves_away(struct kunit *test)
{
	struct tpool *pool = SHARDED(test, .queue_capacity = 4,
				     .flags = variant_of(test) | TPOOL_MEM_RECLAIM);
	struct lane *lane = LANE(test, pool, .done = job_done);
	struct job *first = job_new(lane, PROBE_HELD), *second = job_new(lane, 0);

	KUNIT_ASSERT_EQ(test, probe_submit_to(pool, 0, &first->run), 0);
	KUNIT_ASSERT_EQ(test, probe_submit_to(pool, 1, &second->run), 0);
	AWAIT_START(test, &first->run);
	AWAIT_RUN(test, &second->run);
	AWAIT_STAT(test, pool, queued, 1);
	tpool_shutdown(pool);
	probe_release(&first->run);
	AWAIT_RUN(test, &second->done);
	AWAIT_STAT(test, pool, threads, 0);
	KUNIT_EXPECT_EQ(test, tpool_await_termination(pool, PATIENCE), 0);
}

static void group_shutdown_reaches_every_shard(struct kunit *test)
{
	struct lane *lane = LANE(test, roomy_pool(test), .max_running = 0);

	occupy_shards(test, lane->pool);
	for (int shard = 0; shard < nr_shards(); shard++) {
		move_to(test, shard);
		lane_submit(lane, 1, 0);
		lane_schedule(lane, AN_HOUR);
	}
	call_aside(test, do_group_shutdown, lane->pool, &lane->group);
	EXPECT_STAT(test, lane->pool, dropped, 2 * nr_shards());
	for (int shard = 0; shard < nr_shards(); shard++)
		KUNIT_EXPECT_EQ(test, probe_submit_to(lane->pool, shard, lane_probe(lane, 0)),
				-ESHUTDOWN);
}

static void count_termination(struct tpool *pool)
{
	atomic_inc(tpool_data(pool));
}

static void shutdown_reaches_every_shard_and_ends_once(struct kunit *test)
{
	static const struct tpool_ops ops = { .terminated = count_termination };
	atomic_t *terminations = zalloc(test, sizeof(*terminations));
	struct tpool *pool = SHARDED(test, .queue_capacity = 1, .flags = variant_of(test),
				     .ops = &ops, .data = terminations);
	struct probe *busy = occupy_shards(test, pool);

	for (int shard = 0; shard < nr_shards(); shard++) {
		move_to(test, shard);
		submit_new(test, pool, 1, 0);
		timed_on(test, pool, AN_HOUR, 0);
	}
	tpool_shutdown_now(pool);
	EXPECT_STAT(test, pool, dropped, 2 * nr_shards());
	for (int shard = 0; shard < nr_shards(); shard++) {
		KUNIT_EXPECT_EQ(test, probe_submit_to(pool, shard, probe_new(test, 0)), -ESHUTDOWN);
		KUNIT_EXPECT_EQ(test, tpool_await_termination(pool, 0), -ETIMEDOUT);
		finish_one(&busy[shard]);
	}
	KUNIT_EXPECT_EQ(test, tpool_await_termination(pool, PATIENCE), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(terminations), 1);
}

static void task_that_moves_after_a_shutdown_still_runs(struct kunit *test)
{
	struct lane *lane = LANE(test, roomy_pool(test), .max_running = 1);
	struct probe *again = lane_probe(lane, PROBE_HELD), *next = lane_probe(lane, 0);

	KUNIT_ASSERT_EQ(test, probe_submit_to(lane->pool, 0, again), 0);
	AWAIT_START(test, again);
	KUNIT_ASSERT_EQ(test, probe_submit_to(lane->pool, 1, again), 0);
	KUNIT_ASSERT_EQ(test, probe_submit_to(lane->pool, nr_shards() - 1, next), 0);
	tpool_shutdown(lane->pool);
	probe_release(again);
	KUNIT_EXPECT_EQ(test, tpool_await_termination(lane->pool, PATIENCE), 0);
	KUNIT_EXPECT_EQ(test, runs_of(again), 2);
	EXPECT_FATE(test, next, "ran");
}

static void tuning_reaches_every_shard_or_none(struct kunit *test)
{
	struct tpool *pool = SHARDED(test, .queue_capacity = 1, .flags = TPOOL_STRICT);
	struct probe *busy = occupy_shards(test, pool);
	struct tpool_config config = config_of(pool);

	submit_to(test, pool, nr_shards() - 1, 1, 0);
	config.max_size = 2;
	config.queue_order = TPOOL_ORDER_PRIORITY;
	KUNIT_EXPECT_EQ(test, tpool_reconfigure(pool, &config), -EBUSY);
	submit_to(test, pool, 0, 1, 0);
	KUNIT_EXPECT_EQ(test, probe_submit_to(pool, 0, probe_new(test, 0)), -EAGAIN);

	config.queue_order = TPOOL_ORDER_FIFO;
	config.core_size = 2;
	config.nice = 5;
	KUNIT_EXPECT_EQ(test, tpool_reconfigure(pool, &config), 0);
	AWAIT_STAT(test, pool, completed, 2);
	occupy_shards(test, pool);
	for (int shard = 0; shard < nr_shards(); shard++)
		AWAIT(test, task_nice(busy[shard].thread) == 5);
}

static void largest_sums_the_peaks_of_the_shards(struct kunit *test)
{
	struct tpool *pool = SHARDED(test, .max_size = 2, .flags = TPOOL_STRICT);

	for (int shard = 0; shard < 2; shard++) {
		finish(submit_to(test, pool, shard, 2, PROBE_HELD), 2);
		AWAIT_STAT(test, pool, threads, 0);
	}
	EXPECT_STAT(test, pool, largest, 4);
	EXPECT_STAT(test, pool, completed, 4);
}

#define WANDERERS	8
#define ROUNDS		150

struct wanderer {
	struct tpool_task task;
	struct kunit *test;
	atomic_t running;
	atomic_t runs;
	atomic_t acceptances;
};

static void wanderer_run(struct tpool_task *task)
{
	struct wanderer *w = container_of(task, struct wanderer, task);

	KUNIT_EXPECT_EQ(w->test, atomic_inc_return(&w->running), 1);
	cond_resched();
	atomic_inc(&w->runs);
	atomic_dec(&w->running);
}

static void scatter_and_flush(struct rival *rival)
{
	struct wanderer *wanderers = rival->shared;
	int accepted[WANDERERS];

	for (int round = 0; rival_plays_on(rival, round, ROUNDS); round++) {
		for (int i = 0; i < WANDERERS; i++) {
			struct wanderer *w = &wanderers[i];
			int cpu = cpu_in((round + i / 4) % nr_shards());
			int err = tpool_submit_on(rival->pool, cpu, &w->task, 0);

			accepted[i] = atomic_add_return(!err, &w->acceptances);
		}
		stats_of(rival->test, rival->pool);
		if (!rival->index && round % 16 == 0)
			KUNIT_EXPECT_EQ(rival->test,
					tpool_set_cpumask(rival->pool, round % 32 ?
							  cpumask_of(0) : cpu_possible_mask), 0);
		KUNIT_EXPECT_EQ(rival->test, tpool_flush(rival->pool), 0);
		for (int i = 0; i < WANDERERS; i++)
			KUNIT_EXPECT_GE(rival->test, atomic_read(&wanderers[i].runs), accepted[i]);
	}
}

static void flush_and_statistics_hold_while_tasks_move(struct kunit *test)
{
	struct wanderer *wanderers = zalloc(test, WANDERERS * sizeof(*wanderers));
	struct tpool *pool = roomy_pool(test);
	int acceptances = 0;

	for (int i = 0; i < WANDERERS; i++) {
		tpool_task_init(&wanderers[i].task, wanderer_run, NULL);
		wanderers[i].test = test;
	}
	rivals_play(test, scatter_and_flush, pool, wanderers);
	for (int i = 0; i < WANDERERS; i++)
		acceptances += atomic_read(&wanderers[i].acceptances);
	EXPECT_STAT(test, pool, accepted, acceptances);
	EXPECT_STAT(test, pool, completed, acceptances);
}

static struct kunit_case cases[] = {
	EACH(strictness, task_never_runs_in_two_shards_at_once),
	EACH(kind, task_is_cancelled_and_awaited_from_another_shard),
	EACH(strictness, cancel_of_an_acceptance_elsewhere_does_not_lose_track_of_the_run),
	EACH(strictness, flush_and_drain_wait_for_every_shard),
	KUNIT_CASE(flush_follows_a_task_that_is_stolen),
	EACH(strictness, drain_outlasts_a_chain_that_hops_between_shards),
	EACH(strictness, task_in_any_shard_cannot_wait_for_its_pool),
	EACH(strictness, bound_of_a_group_spans_the_shards),
	EACH(strictness, order_of_done_spans_the_shards),
	EACH(strictness, shut_down_shard_ends_when_its_last_task_moves_away),
	EACH(strictness, group_shutdown_reaches_every_shard),
	EACH(strictness, shutdown_reaches_every_shard_and_ends_once),
	EACH(strictness, task_that_moves_after_a_shutdown_still_runs),
	KUNIT_CASE(tuning_reaches_every_shard_or_none),
	KUNIT_CASE(largest_sums_the_peaks_of_the_shards),
	EACH(strictness, flush_and_statistics_hold_while_tasks_move),
	{}
};

#ifndef REPEATED
HARNESS_SUITE(shard_unity, cases);
#endif

MODULE_DESCRIPTION("Tests that tpool's shards act as one pool");
MODULE_LICENSE("GPL");
