// SPDX-License-Identifier: GPL-2.0
// kernels: 6.12
// guest: --icount --cpus 1
/*
 * No call's cost grows faster than the logarithm of the number of groups or
 * tasks around it. This guest's clock counts instructions, so each case counts
 * them for one step in a small crowd and in a large one.
 */
#include "multitude.h"

#define FEW	100
#define STEPS	64
/* The logarithm of the largest crowd is 2.5 times that of the smallest. */
#define GROWTH	3

struct scene {
	struct kunit *test;
	struct tpool *pool;
	unsigned int size;
	struct probe *busy;		/* holds one worker */
	struct tpool_group *groups;
	struct member *members;		/* the crowd */
	struct member *extras;		/* one for each step */
};

static void submit(struct scene *s, struct member *member, struct tpool_group *group,
		   unsigned int flags)
{
	KUNIT_ASSERT_EQ(s->test, member_submit(s->pool, member, group, flags), 0);
}

/* The member, and the group, that a step concerns. No two steps have the same. */
static int pick(struct scene *s, int step)
{
	return step * STRIDE % s->size;
}

static void free_a_worker(struct scene *s)
{
	struct tpool_config config = config_of(s->pool);

	config.core_size = 2;
	config.max_size = 2;
	KUNIT_ASSERT_EQ(s->test, tpool_reconfigure(s->pool, &config), 0);
}

static void one_group(struct scene *s, struct tpool_group_config config)
{
	s->groups = groups_new(s->test, s->pool, 1, &config);
	s->members = members_new(s->test, s->size, PLAIN);
}

static void many_timed(struct scene *s)
{
	s->groups = groups_new(s->test, s->pool, 1, &(struct tpool_group_config){});
	s->members = members_new(s->test, s->size, TIMED);
	for (int i = 0; i < s->size; i++) {
		tpool_task_set_group(&s->members[i].task, s->groups);
		KUNIT_ASSERT_EQ(s->test, tpool_schedule(s->pool, &s->members[i].timed, AN_HOUR), 0);
	}
	free_a_worker(s);
}

/* Each has one task that waits for a worker, and one that waits for that task. */
static void many_lanes(struct scene *s)
{
	const struct tpool_group_config config = { .max_running = 1, .max_queued = 2 };

	s->groups = groups_new(s->test, s->pool, s->size, &config);
	s->members = members_new(s->test, 2 * s->size, PLAIN);
	for (int i = 0; i < 2 * s->size; i++)
		submit(s, &s->members[i], &s->groups[i % s->size], 0);
}

static void full_of_lanes(struct scene *s)
{
	many_lanes(s);
	KUNIT_ASSERT_EQ(s->test, tune(s->pool, queue_capacity, 2 * s->size), 0);
}

/* A group that is stuck behind its first task, while a worker is free. */
static void stuck_group(struct scene *s, struct tpool_group_config config)
{
	struct probe *first = probe_new(s->test, PROBE_HELD);

	one_group(s, config);
	free_a_worker(s);
	tpool_task_set_group(&first->task, s->groups);
	KUNIT_ASSERT_EQ(s->test, probe_submit(s->pool, first), 0);
	AWAIT_START(s->test, first);
	finish_one(s->busy);
	for (int i = 0; i < s->size; i++)
		submit(s, &s->members[i], s->groups, 0);
}

static void long_lane(struct scene *s)
{
	stuck_group(s, (struct tpool_group_config){ .max_running = 1 });
}

static void ignore(struct tpool_task *task)
{
}

static void long_backlog(struct scene *s)
{
	stuck_group(s, (struct tpool_group_config){ .done = ignore });
	AWAIT_STAT(s->test, s->pool, active, 1);
}

static void group_full_of_forced_tasks(struct scene *s)
{
	one_group(s, (struct tpool_group_config){ .max_queued = s->size + 1 });
	for (int i = 0; i < s->size; i++)
		submit(s, &s->members[i], s->groups, TPOOL_SUBMIT_FORCE);
}

static void pool_full_of_forced_tasks(struct scene *s)
{
	group_full_of_forced_tasks(s);
	KUNIT_ASSERT_EQ(s->test, tune(s->pool, queue_capacity, s->size + 1), 0);
}

static void reschedule(struct scene *s, int step)
{
	KUNIT_ASSERT_EQ(s->test, tpool_reschedule(s->pool, &s->members[pick(s, step)].timed,
						  AN_HOUR - pick(s, step) * NSEC_PER_USEC), 1);
}

static void cancel(struct scene *s, int step)
{
	KUNIT_ASSERT_TRUE(s->test, tpool_cancel(s->pool, &s->members[pick(s, step)].task));
}

static void disable(struct scene *s, int step)
{
	KUNIT_ASSERT_TRUE(s->test, tpool_disable_sync(s->pool, &s->members[pick(s, step)].task));
}

static void flush_task(struct scene *s, int step)
{
	KUNIT_ASSERT_EQ(s->test, tpool_flush_task(s->pool, &s->members[pick(s, step)].task), 1);
}

static void run_and_flush_group(struct scene *s, int step)
{
	submit(s, &s->extras[step], s->groups, 0);
	KUNIT_ASSERT_EQ(s->test, tpool_group_flush(s->groups), 0);
}

static void run_stranger(struct scene *s, int step)
{
	submit(s, &s->extras[step], NULL, 0);
	KUNIT_ASSERT_GE(s->test, tpool_flush_task(s->pool, &s->extras[step].task), 0);
}

static void submit_stranger(struct scene *s, int step)
{
	submit(s, &s->extras[step], NULL, 0);
}

static void submit_to_front(struct scene *s, int step)
{
	submit(s, &s->extras[step], NULL, TPOOL_SUBMIT_FRONT);
}

static void submit_to_the_group(struct scene *s, int step)
{
	submit(s, &s->extras[step], s->groups, 0);
}

static void submit_to_a_group(struct scene *s, int step)
{
	submit(s, &s->extras[step], &s->groups[pick(s, step)], 0);
}

static void raise_and_lower_limit(struct scene *s, int step)
{
	for (unsigned int limit = 2; limit; limit--) {
		const struct tpool_group_config config = { .max_running = limit };

		KUNIT_ASSERT_EQ(s->test, tpool_group_configure(&s->groups[pick(s, step)], &config),
				0);
	}
}

static void shut_a_group_down(struct scene *s, int step)
{
	tpool_group_shutdown(&s->groups[pick(s, step)]);
}

/* The queue's order decides how much of it a step could wait for, so this one runs it all. */
static void run_everything(struct scene *s, int step)
{
	probe_release(s->busy);
	KUNIT_ASSERT_EQ(s->test, tpool_flush(s->pool), 0);
}

static const struct cost {
	const char *name;
	unsigned int crowd;
	void (*prepare)(struct scene *s);
	void (*step)(struct scene *s, int step);
} costs[] = {
	{ "reschedule among timed tasks", MANY_TIMED, many_timed, reschedule },
	{ "disable among timed tasks", MANY_TIMED, many_timed, disable },
	{ "flush one of the timed tasks", MANY_TIMED, many_timed, flush_task },
	{ "flush a group of timed tasks", MANY_TIMED, many_timed, run_and_flush_group },
	{ "cancel the first of a lane", MANY_GROUPS, many_lanes, cancel },
	{ "pass all lanes", MANY_GROUPS, many_lanes, submit_to_front },
	{ "evict within a lane", MANY_GROUPS, many_lanes, submit_to_a_group },
	{ "evict from any lane", MANY_GROUPS, full_of_lanes, submit_stranger },
	{ "configure a lane", MANY_GROUPS, many_lanes, raise_and_lower_limit },
	{ "shut a lane down", MANY_GROUPS, many_lanes, shut_a_group_down },
	{ "run all lanes, for each lane", MANY_GROUPS, many_lanes, run_everything },
	{ "join a long lane", MANY_GROUPS, long_lane, submit_to_the_group },
	{ "leave a long lane", MANY_GROUPS, long_lane, cancel },
	{ "run beside a long lane", MANY_GROUPS, long_lane, run_stranger },
	{ "run beside a backlog", MANY_GROUPS, long_backlog, run_stranger },
	{ "evict past a group's forced tasks", MANY_GROUPS, group_full_of_forced_tasks,
	  submit_to_the_group },
	{ "evict past a pool's forced tasks", MANY_GROUPS, pool_full_of_forced_tasks,
	  submit_stranger },
};

KUNIT_ARRAY_PARAM_DESC(cost, costs, name);

static s64 instructions(struct kunit *test, enum tpool_order order, unsigned int size)
{
	const struct cost *cost = test->param_value;
	struct probe *busy = BUSY_POOL(test, .queue_capacity = TPOOL_QUEUE_UNBOUNDED,
				       .queue_order = order, .policy = TPOOL_POLICY_DISCARD_OLDEST);
	struct scene s = { .test = test, .pool = busy->pool, .size = size, .busy = busy };
	ktime_t start;

	s.extras = members_new(test, STEPS, PLAIN);
	cost->prepare(&s);
	start = ktime_get();
	for (int step = 0; step < STEPS; step++)
		cost->step(&s, step);
	return div_s64(ktime_get() - start, cost->step == run_everything ? size : STEPS);
}

static void cost_grows_no_faster_than_the_logarithm(struct kunit *test)
{
	const struct cost *cost = test->param_value;

	for (int i = 0; i < ARRAY_SIZE(order_variants); i++) {
		s64 small = instructions(test, order_variants[i].value, FEW);
		s64 large = instructions(test, order_variants[i].value, cost->crowd);

		kunit_info(test, "%s, %s: %lld instructions among %d, %lld among %u\n", cost->name,
			   order_variants[i].name, small, FEW, large, cost->crowd);
		KUNIT_EXPECT_LE(test, large, GROWTH * small);
	}
}

static struct kunit_case cases[] = {
	EACH(cost, cost_grows_no_faster_than_the_logarithm),
	{}
};

HARNESS_SUITE(multitude_cost, cases);

MODULE_DESCRIPTION("Tests that tpool's calls stay cheap among very many groups and tasks");
MODULE_LICENSE("GPL");
