// SPDX-License-Identifier: GPL-2.0
// kernels: 6.12 um-debug 6.1 6.12-rt
/* 10,000 groups and 100,000 timed tasks on one pool. multitude_cost_test.c has their cost. */
#include "multitude.h"

#define DEPTH 3

/* Gives each group DEPTH tasks, which lie side by side in the result. */
static struct member *fill_groups(struct kunit *test, struct tpool *pool,
				  struct tpool_group *groups)
{
	struct member *members = members_new(test, DEPTH * MANY_GROUPS, PLAIN);

	for (int depth = 0; depth < DEPTH; depth++)
		for (int i = 0; i < MANY_GROUPS; i++) {
			int group = i * STRIDE % MANY_GROUPS;

			KUNIT_ASSERT_EQ(test, member_submit(pool, &members[DEPTH * group + depth],
							    &groups[group], 0), 0);
		}
	return members;
}

static struct probe *held_lifo_pool(struct kunit *test)
{
	return occupy(test, POOL(test, .core_size = 2, .max_size = 2,
				 .queue_capacity = TPOOL_QUEUE_UNBOUNDED,
				 .queue_order = TPOOL_ORDER_LIFO), 2);
}

static void serial_lanes_keep_their_order_and_their_bounds(struct kunit *test)
{
	const struct tpool_group_config config = { .max_running = 1, .max_queued = DEPTH };
	struct probe *busy = held_lifo_pool(test);
	struct tpool_group *groups = groups_new(test, busy->pool, MANY_GROUPS, &config);
	struct member *members = fill_groups(test, busy->pool, groups);
	struct member *extra = members_new(test, 1, PLAIN);

	for (int i = 0; i < MANY_GROUPS; i++) {
		KUNIT_ASSERT_EQ(test, member_submit(busy->pool, extra, &groups[i], 0), -EAGAIN);
		if (i % 10 == 0)
			tpool_group_shutdown(&groups[i]);
	}
	probes_release(busy, 2);
	for (int i = 0; i < DEPTH * MANY_GROUPS; i++) {
		KUNIT_ASSERT_EQ(test, tpool_group_flush(&groups[i / DEPTH]), 0);
		KUNIT_ASSERT_EQ(test, members[i].endings, 1);
		if (i / DEPTH % 10 == 0)
			KUNIT_ASSERT_EQ(test, members[i].ran_at, 0);
		else
			KUNIT_ASSERT_GT(test, members[i].ran_at,
					i % DEPTH ? members[i - 1].ran_at : 0);
		cond_resched();
	}
}

static void ordered_groups_each_end_in_order(struct kunit *test)
{
	const struct tpool_group_config config = { .done = member_done };
	struct probe *busy = held_lifo_pool(test);
	struct tpool_group *groups = groups_new(test, busy->pool, MANY_GROUPS, &config);
	struct member *members = fill_groups(test, busy->pool, groups);

	probes_release(busy, 2);
	KUNIT_ASSERT_EQ(test, tpool_flush(busy->pool), 0);
	for (int i = 0; i < DEPTH * MANY_GROUPS; i++) {
		KUNIT_ASSERT_EQ(test, members[i].endings, 1);
		KUNIT_ASSERT_GT(test, members[i].done_at, members[i].ran_at);
		if (i % DEPTH)
			KUNIT_ASSERT_GT(test, members[i].done_at, members[i - 1].done_at);
	}
}

enum fate { STAYS, MOVED_BACK, BROUGHT_FORWARD, CANCELLED, FATES };

static void timed_tasks_are_each_moved_or_cancelled(struct kunit *test)
{
	struct member *members = members_new(test, MANY_TIMED, TIMED);
	struct tpool *pool = fixed_pool(test, 2);

	for (int i = 0; i < MANY_TIMED; i++) {
		KUNIT_ASSERT_EQ(test, tpool_reschedule(pool, &members[i].timed, AN_HOUR + i), 0);
		cond_resched();
	}
	for (int step = 0; step < MANY_TIMED; step++) {
		int i = step * STRIDE % MANY_TIMED;
		struct tpool_timed_task *timed = &members[i].timed;

		if (i % FATES == MOVED_BACK)
			KUNIT_ASSERT_EQ(test, tpool_reschedule(pool, timed, 2 * AN_HOUR), 1);
		if (i % FATES == BROUGHT_FORWARD)
			KUNIT_ASSERT_EQ(test, tpool_reschedule(pool, timed, SOON), 1);
		if (i % FATES == CANCELLED)
			KUNIT_ASSERT_TRUE(test, tpool_cancel(pool, &timed->task));
		cond_resched();
	}
	AWAIT_STAT(test, pool, completed, MANY_TIMED / FATES);
	EXPECT_STAT(test, pool, accepted, MANY_TIMED);
	EXPECT_STAT(test, pool, delayed, 2 * MANY_TIMED / FATES);
	tpool_destroy(pool_disown(test, pool));
	for (int i = 0; i < MANY_TIMED; i++) {
		KUNIT_ASSERT_EQ(test, members[i].endings, i % FATES != CANCELLED);
		KUNIT_ASSERT_EQ(test, !!members[i].ran_at, i % FATES == BROUGHT_FORWARD);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE_SLOW(serial_lanes_keep_their_order_and_their_bounds),
	KUNIT_CASE_SLOW(ordered_groups_each_end_in_order),
	KUNIT_CASE_SLOW(timed_tasks_are_each_moved_or_cancelled),
	{}
};

HARNESS_SUITE(multitude, cases);

MODULE_DESCRIPTION("Tests of tpool with very many groups and timed tasks");
MODULE_LICENSE("GPL");
