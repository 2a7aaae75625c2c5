// SPDX-License-Identifier: GPL-2.0
/* Which queued tasks expire, and what follows. The suite on_time has when. */

#include "harness_observe.h"
#include "variants.h"

#define PERIOD_MS 20

/* The setting comes last, so that the task which holds the worker cannot expire. */
static struct probe *stuck_pool(struct kunit *test, unsigned int capacity, enum tpool_order order)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = capacity, .queue_order = order);

	KUNIT_ASSERT_EQ(test, tune(busy->pool, expire_after_ms, PERIOD_MS), 0);
	return busy;
}

static void expect_expiry(struct probe *probe)
{
	AWAIT_DROP(probe->test, probe);
	KUNIT_EXPECT_EQ(probe->test, probe->why, TPOOL_DROP_EXPIRED);
	KUNIT_EXPECT_EQ(probe->test, starts_of(probe), 0);
	KUNIT_EXPECT_EQ(probe->test, drops_of(probe), 1);
}

/* Returns once all that is queued now has been looked at, and found old enough. */
static void let_a_later_task_expire(struct kunit *test, struct tpool *pool)
{
	expect_expiry(submit_new(test, pool, 1, 0));
}

static void tasks_expire_while_every_worker_is_stuck(struct kunit *test)
{
	struct tpool *pool = stuck_pool(test, 100, variant_of(test))->pool;
	struct probe *probes = probes_new(test, 100, 0);
	unsigned long start = jiffies;

	for (int i = 0; i < 100; i++) {
		tpool_task_set_priority(&probes[i].task, i % 7);
		KUNIT_ASSERT_EQ(test, probe_submit(pool, &probes[i]), 0);
	}
	expect_expiry(probes);
	KUNIT_EXPECT_GE(test, jiffies - start, msecs_to_jiffies(PERIOD_MS));
	for (int i = 0; i < 100; i++)
		expect_expiry(&probes[i]);
	EXPECT_STAT(test, pool, queued, 0);
	EXPECT_STAT(test, pool, dropped, 100);
	EXPECT_STAT(test, pool, rejected, 0);
}

static void expiry_makes_room_for_a_blocked_submitter(struct kunit *test)
{
	struct tpool *pool = BUSY_POOL(test, .queue_capacity = 1,
				       .queue_order = variant_of(test))->pool;
	struct probe *old = submit_new(test, pool, 1, 0), *next = probe_new(test, PROBE_NO_DROP);
	struct call *submit = call_blocked(test, do_submit_timeout, pool, &next->task);

	KUNIT_ASSERT_EQ(test, sysfs_set("kunit0/expire_after_ms", "10\n"), 0);
	expect_expiry(old);
	KUNIT_EXPECT_EQ(test, call_join(submit), 0);
	EXPECT_STAT(test, pool, queued, 1);
}

static void timed_and_undroppable_tasks_are_passed_over_and_keep_their_order(struct kunit *test)
{
	struct probe *busy = stuck_pool(test, 64, variant_of(test));
	struct probe *kept = submit_new(test, busy->pool, 40, PROBE_NO_DROP);
	struct timed_probe *due = timed_on(test, busy->pool, 0, 0);
	struct timed_probe *periodic = timed_new(test, 0);

	KUNIT_ASSERT_EQ(test, tpool_schedule_at_rate(busy->pool, &periodic->timed, 0, AN_HOUR), 0);
	AWAIT_STAT(test, busy->pool, queued, 42);
	let_a_later_task_expire(test, busy->pool);
	let_a_later_task_expire(test, busy->pool);
	EXPECT_STAT(test, busy->pool, queued, 42);

	finish(busy, 1);
	EXPECT_FATE(test, &due->probe, "ran");
	EXPECT_FATE(test, &periodic->probe, "ran");
	for (int i = 1; i < 40; i++)
		KUNIT_EXPECT_EQ(test, kept[i].order - kept[i - 1].order,
				variant_of(test) == TPOOL_ORDER_LIFO ? -1 : 1);
}

static void future_expires_and_its_waiter_hears(struct kunit *test)
{
	struct tpool *pool = stuck_pool(test, 1, TPOOL_ORDER_FIFO)->pool;

	KUNIT_EXPECT_EQ(test, outcome_within(future_on(test, pool, 0), PATIENCE), -ECANCELED);
}

static void expiry_of_its_last_member_ends_the_wait_for_a_group(struct kunit *test)
{
	struct tpool *pool = stuck_pool(test, 1, TPOOL_ORDER_FIFO)->pool;
	struct tpool_group *group = group_on(test, pool);
	struct probe *member = member_new(test, group, 0);

	KUNIT_ASSERT_EQ(test, probe_submit(pool, member), 0);
	KUNIT_EXPECT_EQ(test, tpool_group_wait(group, PATIENCE), 0);
	KUNIT_EXPECT_EQ(test, drops_of(member), 1);
}

static void resubmit_twice(struct probe *probe)
{
	if (drops_of(probe) < 2)
		probe->result |= tpool_submit_atomic(probe->pool, &probe->task);
}

static void task_that_its_drop_submits_again_gets_a_new_period(struct kunit *test)
{
	struct tpool *pool = stuck_pool(test, 1, TPOOL_ORDER_FIFO)->pool;
	struct probe *probe = probe_new(test, 0);
	unsigned long start = jiffies;

	probe->on_drop = resubmit_twice;
	KUNIT_ASSERT_EQ(test, probe_submit(pool, probe), 0);
	AWAIT_EVENT(test, drops_of(probe) == 3);
	KUNIT_EXPECT_GE(test, jiffies - start, 3 * msecs_to_jiffies(PERIOD_MS));
	KUNIT_EXPECT_EQ(test, probe->result, 0);
}

static void drop_never_overlaps_the_run_of_its_own_task(struct kunit *test)
{
	struct probe *busy = stuck_pool(test, 2, TPOOL_ORDER_FIFO);

	KUNIT_ASSERT_EQ(test, probe_submit(busy->pool, busy), 0);
	let_a_later_task_expire(test, busy->pool);
	KUNIT_EXPECT_EQ(test, drops_of(busy), 0);
	probe_release(busy);
	KUNIT_ASSERT_EQ(test, tpool_flush(busy->pool), 0);
	KUNIT_EXPECT_EQ(test, runs_of(busy) + drops_of(busy), 2);
}

static void tasks_expire_after_a_shutdown_too(struct kunit *test)
{
	struct tpool *pool = stuck_pool(test, 1, TPOOL_ORDER_FIFO)->pool;
	struct probe *probe = submit_new(test, pool, 1, 0);

	tpool_shutdown(pool);
	expect_expiry(probe);
}

static void zero_means_never(struct kunit *test)
{
	struct probe *busy = stuck_pool(test, 1, TPOOL_ORDER_FIFO), *probe;

	let_a_later_task_expire(test, busy->pool);
	KUNIT_ASSERT_EQ(test, tune(busy->pool, expire_after_ms, 0), 0);
	probe = submit_new(test, busy->pool, 1, 0);
	msleep(6 * PERIOD_MS);
	finish(busy, 1);
	EXPECT_FATE(test, probe, "ran");
}

static void lock_policy_binds_sysfs_but_not_the_owner(struct kunit *test)
{
	struct tpool *pool = POOL(test, .max_size = 1, .flags = TPOOL_LOCK_POLICY);

	KUNIT_EXPECT_EQ(test, sysfs_set("kunit0/expire_after_ms", "5"), -EACCES);
	KUNIT_EXPECT_EQ(test, config_of(pool).expire_after_ms, 0);
	KUNIT_EXPECT_EQ(test, tune(pool, expire_after_ms, 5), 0);
	KUNIT_EXPECT_STREQ(test, sysfs_text(test, "kunit0/expire_after_ms"), "5");
}

static struct kunit_case cases[] = {
	EACH(order, tasks_expire_while_every_worker_is_stuck),
	EACH(order, expiry_makes_room_for_a_blocked_submitter),
	EACH(order, timed_and_undroppable_tasks_are_passed_over_and_keep_their_order),
	KUNIT_CASE(future_expires_and_its_waiter_hears),
	KUNIT_CASE(expiry_of_its_last_member_ends_the_wait_for_a_group),
	KUNIT_CASE(task_that_its_drop_submits_again_gets_a_new_period),
	KUNIT_CASE(drop_never_overlaps_the_run_of_its_own_task),
	KUNIT_CASE(tasks_expire_after_a_shutdown_too),
	KUNIT_CASE(zero_means_never),
	KUNIT_CASE(lock_policy_binds_sysfs_but_not_the_owner),
	{}
};

HARNESS_SUITE(expiry, cases);

MODULE_DESCRIPTION("Tests of tpool's shedding by age");
MODULE_LICENSE("GPL");
