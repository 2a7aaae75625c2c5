// SPDX-License-Identifier: GPL-2.0
/* Where the tasks of a pool with many shards run, and which settings apply to each shard. */
#include <linux/mm.h>

#include "harness_observe.h"
#include "shards.h"

static void scope_is_shown_and_fixed(struct kunit *test)
{
	static const char * const names[] = { "system", "node", "cpu" };
	const struct tpool_config unknown = { .max_size = 1, .scope = TPOOL_SCOPE_CPU + 1 };

	for (int scope = 0; scope < ARRAY_SIZE(names); scope++) {
		struct tpool *pool = POOL(test, .max_size = 1, .scope = scope);
		char path[32];

		snprintf(path, sizeof(path), "kunit%d/scope", scope);
		KUNIT_EXPECT_EQ(test, tune(pool, scope, (scope + 1) % 3), -EINVAL);
		KUNIT_EXPECT_LT(test, sysfs_set(path, names[(scope + 1) % 3]), 0);
		KUNIT_EXPECT_STREQ(test, sysfs_text(test, path), names[scope]);
		KUNIT_EXPECT_EQ(test, config_of(pool).scope, scope);
		finish(occupy(test, pool, 1), 1);
	}
	KUNIT_EXPECT_EQ(test, PTR_ERR(tpool_create(&unknown, "unknown")), -EINVAL);
}

static void cpu_must_be_a_possible_one_in_any_scope(struct kunit *test)
{
	struct tpool *pools[] = { fixed_pool(test, 1), SHARDED(test, .queue_capacity = 1) };
	const int impossible[] = { -1, INT_MIN, nr_cpu_ids, INT_MAX };

	for (int i = 0; i < ARRAY_SIZE(pools); i++) {
		struct probe *probe = probe_new(test, 0);

		for (int j = 0; j < ARRAY_SIZE(impossible); j++)
			KUNIT_EXPECT_EQ(test, tpool_submit_on(pools[i], impossible[j],
							      &probe->task, 0), -EINVAL);
		KUNIT_EXPECT_EQ(test, tpool_submit_on(pools[i], nr_cpu_ids - 1, &probe->task, 0),
				0);
		AWAIT_RUN(test, probe);
	}
}

static void task_runs_in_the_shard_of_the_cpu_that_gave_it(struct kunit *test)
{
	struct tpool *pool = SHARDED(test, .flags = TPOOL_STRICT);

	for (int shard = 0; shard < nr_shards(); shard++) {
		struct subject *s = subject_new(test, variant_of(test), 0);

		s->probe->on_run = note_shard;
		move_to(test, shard);
		KUNIT_ASSERT_EQ(test, subject_give(pool, s, SOON), 0);
		move_to(test, !shard);
		KUNIT_EXPECT_EQ(test, shard_that_ran(s->probe), shard);
	}
}

static void series_stays_in_its_shard_when_flushed_from_another(struct kunit *test)
{
	struct tpool *pool = SHARDED(test, .flags = TPOOL_STRICT);
	struct subject *s;

	move_to(test, 1);
	s = subject_on(test, pool, AN_HOUR, 0);
	s->probe->on_run = note_shard;
	move_to(test, 0);
	for (int round = 0; round < 3; round++) {
		KUNIT_EXPECT_EQ(test, tpool_flush_task(pool, s->task), 1);
		KUNIT_EXPECT_EQ(test, shard_that_ran(s->probe), 1);
	}
}

static void interrupt_submits_to_its_own_shard(struct kunit *test)
{
	struct tpool *pool = SHARDED(test, .flags = TPOOL_STRICT);
	struct probe *probe = probe_new(test, 0);

	probe->on_run = note_shard;
	move_to(test, 1);
	KUNIT_ASSERT_EQ(test, call_in_context(test, do_submit_atomic, pool, &probe->task), 0);
	KUNIT_EXPECT_EQ(test, shard_that_ran(probe), 1);
}

static void each_cpu_names_a_shard_whose_worker_lives_there(struct kunit *test)
{
	struct tpool *pool = SHARDED(test, .queue_capacity = 1, .flags = TPOOL_STRICT);
	int cpu, allowed;

	for_each_online_cpu(cpu) {
		struct probe *probe = probe_new(test, 0);

		probe->on_run = note_shard;
		KUNIT_ASSERT_EQ(test, tpool_submit_on(pool, cpu, &probe->task, 0), 0);
		KUNIT_EXPECT_EQ(test, shard_that_ran(probe), shard_of(cpu));
		KUNIT_EXPECT_EQ(test, page_to_nid(virt_to_page(probe->thread)), cpu_to_node(cpu));
		for_each_online_cpu(allowed)
			KUNIT_EXPECT_EQ(test, cpumask_test_cpu(allowed, &probe->thread->cpus_mask),
					shard_of(allowed) == shard_of(cpu));
	}
	EXPECT_STAT(test, pool, threads, nr_shards());
}

static void sizes_and_capacity_apply_to_each_shard(struct kunit *test)
{
	struct tpool *pool = SHARDED(test, .core_size = 1, .max_size = 2, .queue_capacity = 3,
				     .flags = TPOOL_STRICT);

	for (int shard = 0; shard < nr_shards(); shard++) {
		submit_to(test, pool, shard, 4, PROBE_HELD);
		EXPECT_STAT(test, pool, threads, 2 * shard + 1);
		submit_to(test, pool, shard, 1, PROBE_HELD);
		KUNIT_EXPECT_EQ(test, probe_submit_to(pool, shard, probe_new(test, 0)), -EAGAIN);
	}
	EXPECT_STAT(test, pool, active, 2 * nr_shards());
	EXPECT_STAT(test, pool, queued, 3 * nr_shards());
	EXPECT_STAT(test, pool, rejected, nr_shards());
}

static void order_and_eviction_apply_to_each_shard(struct kunit *test)
{
	struct tpool *pool = SHARDED(test, .queue_capacity = 2, .queue_order = variant_of(test),
				     .policy = TPOOL_POLICY_DISCARD_OLDEST, .flags = TPOOL_STRICT);
	struct probe *busy = occupy_shards(test, pool);
	struct probe *elsewhere = submit_to(test, pool, 0, 1, 0);
	struct probe *probes = submit_to(test, pool, 1, 3, 0);

	finish(busy, nr_shards());
	EXPECT_FATE(test, elsewhere, "ran");
	EXPECT_FATE(test, &probes[0], "evicted");
	KUNIT_EXPECT_EQ(test, probes[2].order < probes[1].order,
			variant_of(test) == TPOOL_ORDER_LIFO);
}

static long do_submit_to_second(struct tpool *pool, void *probe)
{
	return probe_submit_to(pool, 1, probe);
}

static void blocked_submitter_waits_for_its_own_shard(struct kunit *test)
{
	struct tpool *pool = SHARDED(test, .policy = TPOOL_POLICY_BLOCK, .flags = TPOOL_STRICT);
	struct probe *busy = occupy_shards(test, pool), *probe = probe_new(test, 0);
	struct call *submit = call_blocked(test, do_submit_to_second, pool, probe);

	finish_one(&busy[0]);
	KUNIT_EXPECT_TRUE(test, call_sleeps(submit));
	EXPECT_STAT(test, pool, blocked, 1);
	probe_release(&busy[1]);
	KUNIT_EXPECT_EQ(test, call_join(submit), 0);
	KUNIT_EXPECT_EQ(test, shard_that_ran(probe), 1);
}

static void prestart_and_the_reserve_apply_to_each_usable_shard(struct kunit *test)
{
	struct tpool *pool = SHARDED(test, .core_size = 2, .max_size = 3);
	struct tpool *confined = SHARDED(test, .core_size = 2, .max_size = 3);
	struct tpool *reserved = SHARDED(test, .max_size = 3, .flags = TPOOL_MEM_RECLAIM);

	KUNIT_EXPECT_EQ(test, tpool_prestart(pool), 2 * nr_shards());
	EXPECT_STAT(test, pool, threads, 2 * nr_shards());
	confine(test, confined, BIT(1));
	KUNIT_EXPECT_EQ(test, tpool_prestart(confined), 2);

	EXPECT_STAT(test, reserved, spawned, nr_shards());
	finish(occupy_shards(test, reserved), nr_shards());
	EXPECT_STAT(test, reserved, spawned, nr_shards());
	EXPECT_STAT(test, reserved, threads, nr_shards());
}

static void strict_task_stays_behind_its_busy_worker(struct kunit *test)
{
	struct tpool *pool = SHARDED(test, .queue_capacity = 4, .flags = TPOOL_STRICT);
	struct probe *busy = occupy_shard(test, pool, 1), *queued = submit_to(test, pool, 1, 1, 0);

	finish_one(submit_to(test, pool, 0, 1, 0));
	EXPECT_STAT(test, pool, queued, 1);
	probe_release(busy);
	KUNIT_EXPECT_EQ(test, shard_that_ran(queued), 1);
}

static void strict_task_given_during_its_run_elsewhere_moves_after_it(struct kunit *test)
{
	struct tpool *pool = SHARDED(test, .flags = TPOOL_STRICT);
	struct subject *s;

	move_to(test, 0);
	s = subject_running(test, pool);
	s->probe->on_run = note_shard;
	move_to(test, 1);
	KUNIT_ASSERT_EQ(test, subject_give(pool, s, 0), 0);
	KUNIT_EXPECT_EQ(test, subject_give(pool, s, 0), -EBUSY);
	EXPECT_STAT(test, pool, active, 1);
	EXPECT_STAT(test, pool, queued, 1);
	finish(s->probe, 1);
	KUNIT_EXPECT_EQ(test, runs_of(s->probe), 2);
	KUNIT_EXPECT_EQ(test, s->probe->result, 1);
}

static void strict_task_scheduled_during_its_run_elsewhere_moves_too(struct kunit *test)
{
	struct tpool *pool = SHARDED(test, .flags = TPOOL_STRICT);
	struct timed_probe *t;

	move_to(test, 0);
	t = timed_on(test, pool, 0, PROBE_HELD);
	t->probe.on_run = note_shard;
	AWAIT_START(test, &t->probe);
	move_to(test, 1);
	KUNIT_ASSERT_EQ(test, tpool_schedule(pool, &t->timed, AN_HOUR), 0);
	finish(&t->probe, 1);
	move_to(test, 0);
	KUNIT_EXPECT_EQ(test, tpool_flush_task(pool, &t->timed.task), 1);
	KUNIT_EXPECT_EQ(test, t->probe.result, 1);
}

static void strict_tasks_of_a_serial_lane_each_run_in_their_own_shard(struct kunit *test)
{
	struct lane *lane = LANE(test, SHARDED(test, .queue_capacity = 8, .flags = TPOOL_STRICT),
				 .max_running = 1);
	struct probe *probes = probes_new(test, 6, PROBE_HELD);

	for (int i = 0; i < 6; i++) {
		lane_adopt(lane, &probes[i]);
		KUNIT_ASSERT_EQ(test, probe_submit_to(lane->pool, i % nr_shards(), &probes[i]), 0);
	}
	EXPECT_STAT(test, lane->pool, queued, 5);
	finish(probes, 6);
	for (int i = 0; i < 6; i++)
		KUNIT_EXPECT_EQ(test, shard_that_ran(&probes[i]), i % nr_shards());
	expect_ran_in_order(probes, 6);
}

static void caller_runs_for_another_shard_unless_strict(struct kunit *test)
{
	struct tpool *pool = SHARDED(test, .policy = TPOOL_POLICY_CALLER_RUNS,
				     .flags = variant_of(test));

	occupy_shards(test, pool);
	move_to(test, 0);
	KUNIT_EXPECT_PTR_EQ(test, submit_to(test, pool, 0, 1, 0)->thread, current);
	KUNIT_EXPECT_EQ(test, probe_submit_to(pool, 1, probe_new(test, 0)),
			variant_of(test) ? -EAGAIN : 0);
}

static void task_behind_a_stuck_worker_is_taken_by_a_shard_with_no_threads(struct kunit *test)
{
	struct tpool *pool = SHARDED(test, .queue_capacity = 4);
	struct subject *s;

	move_to(test, 0);
	occupy(test, pool, 1);
	s = subject_on(test, pool, SOON, 0);
	AWAIT_RUN(test, s->probe);
}

static void lone_producer_keeps_every_shard_busy(struct kunit *test)
{
	struct tpool *pool = SHARDED(test, .queue_capacity = 64, .queue_order = variant_of(test));

	for (int round = 0; round < 3; round++) {
		struct probe *probes = submit_to(test, pool, 0, nr_shards(), PROBE_HELD);
		unsigned long shards = 0;

		for (int i = 0; i < nr_shards(); i++)
			AWAIT_START(test, &probes[i]);
		finish(probes, nr_shards());
		for (int i = 0; i < nr_shards(); i++)
			shards |= BIT(shard_that_ran(&probes[i]));
		KUNIT_EXPECT_EQ(test, shards, BIT(nr_shards()) - 1);
	}
}

static void shard_that_runs_out_of_work_takes_a_whole_backlog(struct kunit *test)
{
	struct tpool *pool = SHARDED(test, .queue_capacity = 64);
	struct probe *busy = occupy_shards(test, pool), *backlog = submit_to(test, pool, 0, 40, 0);

	EXPECT_STAT(test, pool, queued, 40);
	probe_release(&busy[1]);
	for (int i = 0; i < 40; i++)
		KUNIT_EXPECT_EQ(test, shard_that_ran(&backlog[i]), 1);
}

static void stealing_makes_room_for_a_blocked_submitter(struct kunit *test)
{
	struct tpool *pool = SHARDED(test, .queue_capacity = 1, .policy = TPOOL_POLICY_BLOCK);
	struct probe *busy = occupy_shards(test, pool), *probe = probe_new(test, 0);
	struct call *submit;

	submit_to(test, pool, 1, 1, 0);
	submit = call_blocked(test, do_submit_to_second, pool, probe);
	probe_release(&busy[0]);
	KUNIT_EXPECT_EQ(test, call_join(submit), 0);
	KUNIT_EXPECT_EQ(test, shard_that_ran(probe), 0);
}

static void next_of_a_lane_does_not_stay_behind_a_stuck_worker(struct kunit *test)
{
	struct lane *lane = LANE(test, SHARDED(test, .queue_capacity = 8), .max_running = 1);
	struct probe *first = lane_probe(lane, PROBE_HELD), *next = lane_probe(lane, 0);

	occupy_shard(test, lane->pool, 0);
	KUNIT_ASSERT_EQ(test, probe_submit_to(lane->pool, 1, first), 0);
	KUNIT_ASSERT_EQ(test, probe_submit_to(lane->pool, 0, next), 0);
	probe_release(first);
	KUNIT_EXPECT_NE(test, shard_that_ran(next), 0);
}

static void cpu_outside_the_mask_is_served_by_another_shard(struct kunit *test)
{
	struct tpool *pool = SHARDED(test, .queue_capacity = 4, .flags = variant_of(test));
	struct timed_probe *t = timed_new(test, 0);
	struct probe *busy, *queued;

	finish(occupy_shards(test, pool), nr_shards());
	confine(test, pool, BIT(1));
	move_to(test, 0);
	t->probe.on_run = note_shard;
	KUNIT_ASSERT_EQ(test, tpool_schedule(pool, &t->timed, SOON), 0);
	KUNIT_EXPECT_EQ(test, shard_that_ran(&t->probe), 1);

	busy = occupy_shard(test, pool, 0);
	queued = submit_to(test, pool, 0, 1, 0);
	EXPECT_STAT(test, pool, queued, 1);
	probe_release(busy);
	KUNIT_EXPECT_EQ(test, shard_that_ran(queued), 1);

	finish(busy, 1);
	confine(test, pool, ~0UL);
	KUNIT_EXPECT_EQ(test, shard_that_ran(submit_to(test, pool, 0, 1, 0)), 0);
}

static void tasks_leave_a_shard_that_is_taken_out_of_the_mask(struct kunit *test)
{
	struct tpool *pool = SHARDED(test, .queue_capacity = 2, .flags = variant_of(test));
	struct probe *busy = occupy_shards(test, pool), *queued = submit_to(test, pool, 0, 2, 0);
	struct timed_probe *t;

	submit_to(test, pool, 1, 2, 0);
	move_to(test, 0);
	t = timed_on(test, pool, AN_HOUR, 0);
	t->probe.on_run = note_shard;
	confine(test, pool, BIT(1));
	probe_release(&busy[1]);
	KUNIT_EXPECT_EQ(test, shard_that_ran(&queued[0]), 1);
	KUNIT_EXPECT_EQ(test, shard_that_ran(&queued[1]), 1);
	KUNIT_EXPECT_EQ(test, call_aside(test, do_flush_task, pool, &t->timed.task), 1);
	KUNIT_EXPECT_EQ(test, shard_that_ran(&t->probe), 1);
}

static void shard_that_joins_the_mask_takes_waiting_work(struct kunit *test)
{
	struct tpool *pool = SHARDED(test, .queue_capacity = 2);
	struct probe *queued;

	confine(test, pool, BIT(0));
	occupy_shard(test, pool, 0);
	queued = submit_to(test, pool, 0, 1, 0);
	confine(test, pool, BIT(0) | BIT(1));
	KUNIT_EXPECT_EQ(test, shard_that_ran(queued), 1);
}

static void worker_keeps_to_the_part_of_its_shard_that_is_in_the_mask(struct kunit *test)
{
	struct tpool *pool = SHARDED(test, .flags = TPOOL_STRICT);
	struct probe *busy = occupy_shard(test, pool, 1);

	KUNIT_ASSERT_EQ(test, tpool_set_cpumask(pool, cpumask_of(cpu_in(1))), 0);
	AWAIT(test, cpumask_equal(&busy->thread->cpus_mask, cpumask_of(cpu_in(1))));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(scope_is_shown_and_fixed),
	KUNIT_CASE(cpu_must_be_a_possible_one_in_any_scope),
	EACH(kind, task_runs_in_the_shard_of_the_cpu_that_gave_it),
	EACH(periodic_kind, series_stays_in_its_shard_when_flushed_from_another),
	EACH(context, interrupt_submits_to_its_own_shard),
	KUNIT_CASE(each_cpu_names_a_shard_whose_worker_lives_there),
	KUNIT_CASE(sizes_and_capacity_apply_to_each_shard),
	EACH(order, order_and_eviction_apply_to_each_shard),
	KUNIT_CASE(blocked_submitter_waits_for_its_own_shard),
	KUNIT_CASE(prestart_and_the_reserve_apply_to_each_usable_shard),
	KUNIT_CASE(strict_task_stays_behind_its_busy_worker),
	EACH(repeatable_kind, strict_task_given_during_its_run_elsewhere_moves_after_it),
	KUNIT_CASE(strict_task_scheduled_during_its_run_elsewhere_moves_too),
	KUNIT_CASE(strict_tasks_of_a_serial_lane_each_run_in_their_own_shard),
	EACH(strictness, caller_runs_for_another_shard_unless_strict),
	EACH(kind, task_behind_a_stuck_worker_is_taken_by_a_shard_with_no_threads),
	EACH(order, lone_producer_keeps_every_shard_busy),
	KUNIT_CASE(shard_that_runs_out_of_work_takes_a_whole_backlog),
	KUNIT_CASE(stealing_makes_room_for_a_blocked_submitter),
	KUNIT_CASE(next_of_a_lane_does_not_stay_behind_a_stuck_worker),
	EACH(strictness, cpu_outside_the_mask_is_served_by_another_shard),
	EACH(strictness, tasks_leave_a_shard_that_is_taken_out_of_the_mask),
	KUNIT_CASE(shard_that_joins_the_mask_takes_waiting_work),
	KUNIT_CASE(worker_keeps_to_the_part_of_its_shard_that_is_in_the_mask),
	{}
};

#ifndef REPEATED
HARNESS_SUITE(shard, cases);
#endif

MODULE_DESCRIPTION("Tests of where tpool's shards run their tasks");
MODULE_LICENSE("GPL");
