// SPDX-License-Identifier: GPL-2.0
/* The queue by itself. Tasks are named a, b, c... in order of arrival. */

#include <kunit/test.h>

#include "../../queue.c"

#define MAX_TASKS 26

struct fixture {
	struct tpool_queue queue;
	struct tpool_task tasks[MAX_TASKS];
	unsigned int arrivals;
	char popped[MAX_TASKS + 1];
};

static struct tpool_task *named(struct fixture *f, char name)
{
	return &f->tasks[name - 'a'];
}

static char name_of(struct fixture *f, struct tpool_task *task)
{
	return task ? 'a' + (task - f->tasks) : '-';
}

static void push(struct fixture *f, int priority, enum tpool_task_kind kind)
{
	struct tpool_task *task = &f->tasks[f->arrivals];

	*task = (struct tpool_task){ .priority = priority, .kind = kind, .ticket = f->arrivals++ };
	tpool_queue_push(&f->queue, task);
}

/* One task for each digit, which is its priority; a 't' after it makes it timed. */
static struct fixture *queue_of(struct kunit *test, enum tpool_order order, const char *tasks)
{
	struct fixture *f = kunit_kzalloc(test, sizeof(*f), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, f);
	tpool_queue_init(&f->queue, order);
	for (; *tasks; tasks++)
		if (*tasks != 't')
			push(f, *tasks - '0',
			     tasks[1] == 't' ? TPOOL_TASK_TIMED : TPOOL_TASK_PLAIN);
	return f;
}

static const char *pop_all(struct fixture *f)
{
	for (int i = 0; f->queue.length && i < MAX_TASKS; i++)
		f->popped[i] = name_of(f, tpool_queue_pop(&f->queue));
	return f->popped;
}

static char victim(struct fixture *f)
{
	return name_of(f, tpool_queue_victim(&f->queue));
}

static void keep_first(struct fixture *f)
{
	tpool_queue_keep(&f->queue, tpool_queue_first_unkept(&f->queue));
}

static void fifo_gives_the_oldest_whatever_its_priority(struct kunit *test)
{
	KUNIT_EXPECT_STREQ(test, pop_all(queue_of(test, TPOOL_ORDER_FIFO, "1302")), "abcd");
}

static void lifo_gives_the_newest_whatever_its_priority(struct kunit *test)
{
	KUNIT_EXPECT_STREQ(test, pop_all(queue_of(test, TPOOL_ORDER_LIFO, "1302")), "dcba");
}

static void priority_gives_the_oldest_of_the_highest(struct kunit *test)
{
	KUNIT_EXPECT_STREQ(test, pop_all(queue_of(test, TPOOL_ORDER_PRIORITY, "121020121")),
			   "behacgidf");
}

static void extreme_priorities_do_not_overflow(struct kunit *test)
{
	struct fixture *f = queue_of(test, TPOOL_ORDER_PRIORITY, "0");

	push(f, INT_MIN, TPOOL_TASK_PLAIN);
	push(f, INT_MAX, TPOOL_TASK_PLAIN);
	push(f, -1, TPOOL_TASK_PLAIN);
	KUNIT_EXPECT_EQ(test, victim(f), 'b');
	KUNIT_EXPECT_STREQ(test, pop_all(f), "cadb");
}

static void priority_victim_is_the_oldest_of_the_lowest(struct kunit *test)
{
	struct fixture *f = queue_of(test, TPOOL_ORDER_PRIORITY, "3121213");

	for (const char *next = "bdfceag"; *next; next++) {
		KUNIT_ASSERT_EQ(test, victim(f), *next);
		tpool_queue_remove(&f->queue, named(f, *next));
	}
}

static const enum tpool_order orders[] = {
	TPOOL_ORDER_FIFO, TPOOL_ORDER_LIFO, TPOOL_ORDER_PRIORITY
};

static void describe_order(const enum tpool_order *order, char *text)
{
	static const char * const names[] = { "fifo", "lifo", "priority" };

	strscpy(text, names[*order], KUNIT_PARAM_DESC_SIZE);
}

KUNIT_ARRAY_PARAM(order, orders, describe_order);

static struct fixture *in_each_order(struct kunit *test, const char *tasks)
{
	return queue_of(test, *(const enum tpool_order *)test->param_value, tasks);
}

static void expect_turns(struct kunit *test, struct fixture *f, const char *fifo,
			 const char *lifo, const char *priority)
{
	const char * const turns[] = { fifo, lifo, priority };

	KUNIT_EXPECT_STREQ(test, pop_all(f), turns[f->queue.order]);
}

static void empty_queue_offers_nothing(struct kunit *test)
{
	struct fixture *f = in_each_order(test, "");

	KUNIT_EXPECT_EQ(test, f->queue.length, 0);
	KUNIT_EXPECT_EQ(test, victim(f), '-');
	KUNIT_EXPECT_NULL(test, tpool_queue_first_unkept(&f->queue));
}

static void removal_leaves_the_rest_in_order(struct kunit *test)
{
	struct fixture *f = in_each_order(test, "01t2301");

	tpool_queue_remove(&f->queue, named(f, 'b'));
	tpool_queue_remove(&f->queue, named(f, 'd'));
	KUNIT_EXPECT_EQ(test, f->queue.length, 4);
	expect_turns(test, f, "acef", "feca", "cfae");
}

static void timed_tasks_take_their_turn_among_the_rest(struct kunit *test)
{
	expect_turns(test, in_each_order(test, "1t12t201t"), "abcdef", "fedcba", "cdabfe");
}

static void timed_tasks_by_themselves_keep_the_order(struct kunit *test)
{
	expect_turns(test, in_each_order(test, "1t2t0t"), "abc", "cba", "bac");
}

static void timed_task_that_comes_late_gets_its_turn(struct kunit *test)
{
	struct fixture *f = in_each_order(test, "0t0t0t");

	tpool_queue_remove(&f->queue, named(f, 'a'));
	tpool_queue_push(&f->queue, named(f, 'a'));
	expect_turns(test, f, "abc", "cba", "abc");
}

static void victim_is_the_oldest_of_equals(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, victim(in_each_order(test, "111")), 'a');
}

static void victim_is_never_a_timed_task(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, victim(in_each_order(test, "0t11")), 'b');
	KUNIT_EXPECT_EQ(test, victim(in_each_order(test, "0t0t")), '-');
}

static void kept_tasks_keep_their_turn(struct kunit *test)
{
	struct fixture *f = in_each_order(test, "13t02");

	keep_first(f);
	keep_first(f);
	KUNIT_EXPECT_EQ(test, f->queue.length, 4);
	expect_turns(test, f, "abcd", "dcba", "bdac");
}

static void kept_task_is_not_offered_again(struct kunit *test)
{
	struct fixture *f = in_each_order(test, "0");

	keep_first(f);
	KUNIT_EXPECT_NULL(test, tpool_queue_first_unkept(&f->queue));
}

static void kept_task_can_be_removed_and_queued_again(struct kunit *test)
{
	struct fixture *f = in_each_order(test, "010");

	for (int i = 0; i < 3; i++)
		keep_first(f);
	tpool_queue_remove(&f->queue, named(f, 'b'));
	KUNIT_EXPECT_EQ(test, f->queue.length, 2);
	tpool_queue_push(&f->queue, named(f, 'b'));
	expect_turns(test, f, "acb", "cab", "acb");
}

static void priorities_that_share_a_level_keep_their_order(struct kunit *test)
{
	struct fixture *f = queue_of(test, TPOOL_ORDER_PRIORITY, "19109");

	/* With its level empty, the newest 9 gets the list, and the older ones have the tree. */
	tpool_queue_remove(&f->queue, named(f, 'a'));
	tpool_queue_remove(&f->queue, named(f, 'c'));
	push(f, 9, TPOOL_TASK_PLAIN);
	push(f, 1, TPOOL_TASK_PLAIN);
	push(f, -7, TPOOL_TASK_PLAIN);
	KUNIT_EXPECT_EQ(test, victim(f), 'h');
	KUNIT_EXPECT_STREQ(test, pop_all(f), "befgdh");
	KUNIT_EXPECT_EQ(test, f->queue.nr_irregular, 0);
}

static void lasting_task_keeps_its_turn_and_can_be_evicted(struct kunit *test)
{
	struct fixture *f = in_each_order(test, "111");

	tpool_queue_mark_lasting(&f->queue, named(f, 'a'));
	tpool_queue_mark_lasting(&f->queue, named(f, 'c'));
	KUNIT_EXPECT_EQ(test, victim(f), 'a');
	expect_turns(test, f, "abc", "cba", "abc");
}

/* Whichever task is removed in mid-walk, each of the others is visited once. */
static void walk_survives_any_removal(struct kunit *test)
{
	for (char gone = 'a'; gone <= 'h'; gone++) {
		struct fixture *f = in_each_order(test, "11t919t012");
		unsigned int visits[MAX_TASKS] = {};
		struct tpool_task *task;

		keep_first(f);
		tpool_walk_begin(&f->queue, TPOOL_WALKER_DEBUGFS, TPOOL_WALK_ALL);
		visits[tpool_walk_next(&f->queue, TPOOL_WALKER_DEBUGFS) - f->tasks]++;
		tpool_queue_remove(&f->queue, named(f, gone));
		visits[gone - 'a'] = 1;
		while ((task = tpool_walk_next(&f->queue, TPOOL_WALKER_DEBUGFS)))
			visits[task - f->tasks]++;
		tpool_walk_end(&f->queue, TPOOL_WALKER_DEBUGFS);

		for (int i = 0; i < f->arrivals; i++)
			KUNIT_EXPECT_EQ_MSG(test, visits[i], 1, "%c, without %c", 'a' + i, gone);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(fifo_gives_the_oldest_whatever_its_priority),
	KUNIT_CASE(lifo_gives_the_newest_whatever_its_priority),
	KUNIT_CASE(priority_gives_the_oldest_of_the_highest),
	KUNIT_CASE(extreme_priorities_do_not_overflow),
	KUNIT_CASE(priority_victim_is_the_oldest_of_the_lowest),
	KUNIT_CASE_PARAM(empty_queue_offers_nothing, order_gen_params),
	KUNIT_CASE_PARAM(removal_leaves_the_rest_in_order, order_gen_params),
	KUNIT_CASE_PARAM(timed_tasks_take_their_turn_among_the_rest, order_gen_params),
	KUNIT_CASE_PARAM(timed_tasks_by_themselves_keep_the_order, order_gen_params),
	KUNIT_CASE_PARAM(timed_task_that_comes_late_gets_its_turn, order_gen_params),
	KUNIT_CASE_PARAM(victim_is_the_oldest_of_equals, order_gen_params),
	KUNIT_CASE_PARAM(victim_is_never_a_timed_task, order_gen_params),
	KUNIT_CASE_PARAM(kept_tasks_keep_their_turn, order_gen_params),
	KUNIT_CASE_PARAM(kept_task_is_not_offered_again, order_gen_params),
	KUNIT_CASE_PARAM(kept_task_can_be_removed_and_queued_again, order_gen_params),
	KUNIT_CASE(priorities_that_share_a_level_keep_their_order),
	KUNIT_CASE_PARAM(lasting_task_keeps_its_turn_and_can_be_evicted, order_gen_params),
	KUNIT_CASE_PARAM(walk_survives_any_removal, order_gen_params),
	{}
};

static struct kunit_suite suite = { .name = "tpool_queue", .test_cases = cases };

kunit_test_suite(suite);

MODULE_DESCRIPTION("Tests of tpool's queue");
MODULE_LICENSE("GPL");
