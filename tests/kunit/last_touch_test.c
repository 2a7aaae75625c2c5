// SPDX-License-Identifier: GPL-2.0
/* A waiter that outranks the thread which wakes it frees what it waited for, at once. */

#include "variants.h"

#define WAITERS 50

/* So that a later use shows without KASAN too. */
static void poison_and_free(void *memory, size_t size)
{
	memset(memory, POISON_FREE, size);
	barrier_data(memory);
	kfree(memory);
}

static void join_first_cpu(void)
{
	set_cpus_allowed_ptr(current, cpumask_of(0));
}

static long wait_and_free_group(struct tpool *unused, void *group)
{
	int err;

	join_first_cpu();
	sched_set_fifo(current);
	err = tpool_group_wait(group, MAX_SCHEDULE_TIMEOUT);
	poison_and_free(group, sizeof(struct tpool_group));
	return err;
}

static struct tpool_task *delayed_member(struct kunit *test, struct tpool *pool,
					 struct tpool_group *group, unsigned int flags)
{
	struct timed_probe *t = timed_new(test, flags);

	tpool_task_set_group(&t->timed.task, group);
	KUNIT_ASSERT_EQ(test, tpool_schedule(pool, &t->timed, AN_HOUR), 0);
	return &t->timed.task;
}

static struct tpool_task *queued_member(struct kunit *test, struct tpool *pool,
					struct tpool_group *group, unsigned int flags)
{
	struct probe *probe = member_new(test, group, flags);

	KUNIT_ASSERT_EQ(test, probe_submit(pool, probe), 0);
	return &probe->task;
}

static struct tpool_task *future_member(struct kunit *test, struct tpool *pool,
					struct tpool_group *group, unsigned int flags)
{
	struct future_probe *f = future_new(test, flags);

	tpool_task_set_group(&f->future.task, group);
	KUNIT_ASSERT_EQ(test, tpool_submit(pool, &f->future.task), 0);
	return &f->future.task;
}

static const struct member {
	const char *name;
	struct tpool_task *(*add)(struct kunit *test, struct tpool *pool,
				  struct tpool_group *group, unsigned int flags);
	unsigned int flags;
} members[] = {
	{ "not yet due", delayed_member },
	{ "not yet due, with no drop", delayed_member, PROBE_NO_DROP },
	{ "queued", queued_member },
	{ "a future", future_member },
};

KUNIT_ARRAY_PARAM_DESC(member, members, name);

struct doomed {
	struct tpool *pool;
	struct tpool_group *group;
	struct tpool_task *member;
	struct call *waiter;
};

/* A group of one, which is freed the moment that it is empty. */
static struct doomed doomed_group(struct kunit *test)
{
	const struct member *member = test->param_value;
	struct doomed d = { .pool = BUSY_POOL(test, .queue_capacity = 1)->pool };

	d.group = kmalloc(sizeof(*d.group), GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, d.group);
	tpool_group_init(d.group, d.pool);
	d.member = member->add(test, d.pool, d.group, member->flags);
	join_first_cpu();
	d.waiter = call_blocked(test, wait_and_free_group, NULL, d.group);
	return d;
}

static void group_is_freed_during_its_shutdown(struct kunit *test)
{
	struct doomed d = doomed_group(test);

	tpool_group_shutdown(d.group);
	KUNIT_EXPECT_EQ(test, call_join(d.waiter), 0);
	EXPECT_STAT(test, d.pool, dropped, 1);
}

static void group_is_freed_during_the_shutdown_of_its_pool(struct kunit *test)
{
	struct doomed d = doomed_group(test);

	tpool_shutdown_now(d.pool);
	KUNIT_EXPECT_EQ(test, call_join(d.waiter), 0);
	EXPECT_STAT(test, d.pool, dropped, 1);
}

static void group_is_freed_during_a_cancel(struct kunit *test)
{
	struct doomed d = doomed_group(test);

	KUNIT_EXPECT_TRUE(test, tpool_cancel_sync(d.pool, d.member));
	KUNIT_EXPECT_EQ(test, call_join(d.waiter), 0);
}

static void group_is_freed_during_an_expiry(struct kunit *test)
{
	struct doomed d = doomed_group(test);

	KUNIT_ASSERT_EQ(test, tune(d.pool, expire_after_ms, 1), 0);
	KUNIT_EXPECT_EQ(test, call_join(d.waiter), 0);
}

/* Timed tasks do not expire. */
static const struct member expiring[] = {
	{ "queued", queued_member },
	{ "a future", future_member },
};

KUNIT_ARRAY_PARAM_DESC(expiring, expiring, name);

static void group_is_freed_while_others_still_leave_their_waits(struct kunit *test)
{
	struct doomed d = doomed_group(test);
	struct call *flush = call_blocked(test, do_group_flush, NULL, d.group);

	tpool_group_shutdown(d.group);
	KUNIT_EXPECT_EQ(test, call_join(flush), 0);
	KUNIT_EXPECT_EQ(test, call_join(d.waiter), 0);
}

struct shared_future {
	struct tpool_future *future;
	atomic_t waiters;
};

static long answer(struct tpool_future *future)
{
	return ANSWER;
}

static long wait_and_free_if_last(struct tpool *unused, void *arg)
{
	struct shared_future *shared = arg;
	long result;
	int err;

	join_first_cpu();
	sched_set_fifo(current);
	err = tpool_future_wait(shared->future, MAX_SCHEDULE_TIMEOUT, &result);
	if (atomic_dec_and_test(&shared->waiters))
		poison_and_free(shared->future, sizeof(*shared->future));
	return err ?: result;
}

static void future_is_freed_by_the_last_of_many_waiters(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 1);
	struct shared_future *shared = zalloc(test, sizeof(*shared));
	struct call *waiters[WAITERS];

	KUNIT_ASSERT_EQ(test, tpool_set_cpumask(busy->pool, cpumask_of(0)), 0);
	shared->future = kmalloc(sizeof(*shared->future), GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, shared->future);
	atomic_set(&shared->waiters, WAITERS);
	tpool_future_init(shared->future, answer);
	KUNIT_ASSERT_EQ(test, tpool_submit(busy->pool, &shared->future->task), 0);
	for (int i = 0; i < WAITERS; i++)
		waiters[i] = call_blocked(test, wait_and_free_if_last, NULL, shared);
	probe_release(busy);
	for (int i = 0; i < WAITERS; i++)
		KUNIT_EXPECT_EQ(test, call_join(waiters[i]), ANSWER);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(future_is_freed_by_the_last_of_many_waiters),
	KUNIT_CASE_PARAM(group_is_freed_during_a_cancel, member_gen_params),
	KUNIT_CASE_PARAM(group_is_freed_during_the_shutdown_of_its_pool, member_gen_params),
	KUNIT_CASE_PARAM(group_is_freed_during_its_shutdown, member_gen_params),
	EACH(expiring, group_is_freed_during_an_expiry),
	EACH(expiring, group_is_freed_while_others_still_leave_their_waits),
	{}
};

HARNESS_SUITE(last_touch, cases);

MODULE_DESCRIPTION("Tests that tpool touches no group or future that its waiter may have freed");
MODULE_LICENSE("GPL");
