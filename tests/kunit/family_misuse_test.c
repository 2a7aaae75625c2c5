// SPDX-License-Identifier: GPL-2.0
/* Misuse of futures, groups and timed tasks is named in the log, and changes nothing. */
#include "family.h"
#include "harness_observe.h"

static void expect_refusals(struct kunit *test, struct tpool *pool, struct kmsg_dump_iter mark,
			    const char *subject, int count)
{
	KUNIT_EXPECT_EQ_MSG(test, log_count(mark, "tpool: kunit0: ", subject), count,
			    "%s", subject);
	EXPECT_STAT(test, pool, accepted, 0);
}

static void period_or_gap_below_a_nanosecond_is_refused(struct kunit *test)
{
	static const ktime_t bad[] = { 0, -1, KTIME_MIN };
	struct kmsg_dump_iter mark = log_mark();
	struct tpool *pool = fixed_pool(test, 1);
	struct timed_probe *t = timed_new(test, 0);

	for (int i = 0; i < ARRAY_SIZE(bad); i++) {
		KUNIT_EXPECT_EQ(test, tpool_schedule_at_rate(pool, &t->timed, 0, bad[i]), -EINVAL);
		KUNIT_EXPECT_EQ(test, tpool_schedule_with_gap(pool, &t->timed, 0, bad[i]), -EINVAL);
	}
	expect_refusals(test, pool, mark, "period: ", ARRAY_SIZE(bad));
	expect_refusals(test, pool, mark, "gap: ", ARRAY_SIZE(bad));
	KUNIT_EXPECT_EQ(test, tpool_schedule(pool, &t->timed, 0), 0);
	AWAIT_RUN(test, &t->probe);
}

static void missing_function_is_refused(struct kunit *test)
{
	struct tpool_timed_task *timed = zalloc(test, sizeof(*timed));
	struct tpool_future *future = zalloc(test, sizeof(*future));
	struct kmsg_dump_iter mark = log_mark();
	struct tpool *pool = fixed_pool(test, 1);

	tpool_future_init(future, NULL);
	tpool_timed_task_init(timed, NULL, NULL);
	KUNIT_EXPECT_EQ(test, tpool_submit(pool, &future->task), -EINVAL);
	KUNIT_EXPECT_EQ(test, tpool_schedule(pool, timed, 0), -EINVAL);
	KUNIT_EXPECT_EQ(test, tpool_schedule_at_rate(pool, timed, 0, 1), -EINVAL);
	KUNIT_EXPECT_EQ(test, tpool_schedule_with_gap(pool, timed, 0, 1), -EINVAL);
	expect_refusals(test, pool, mark, "run: ", 4);
}

static void missing_group_config_is_refused(struct kunit *test)
{
	struct kmsg_dump_iter mark = log_mark();
	struct tpool *pool = fixed_pool(test, 1);

	KUNIT_EXPECT_EQ(test, tpool_group_configure(group_on(test, pool), NULL), -EINVAL);
	expect_refusals(test, pool, mark, "group: ", 1);
}

static void member_is_refused_by_another_pool(struct kunit *test)
{
	struct tpool *wrong = fixed_pool(test, 1), *right = fixed_pool(test, 1);
	struct tpool_group *group = group_on(test, right);
	struct tpool_task *task = &member_new(test, group, 0)->task;
	struct timed_probe *t = timed_new(test, 0);
	struct kmsg_dump_iter mark = log_mark();

	tpool_task_set_group(&t->timed.task, group);
	KUNIT_EXPECT_EQ(test, tpool_submit(wrong, task), -EINVAL);
	KUNIT_EXPECT_EQ(test, call_in_hardirq(test, do_submit_atomic, wrong, task), -EINVAL);
	KUNIT_EXPECT_EQ(test, tpool_submit_timeout(wrong, task, 0), -EINVAL);
	KUNIT_EXPECT_EQ(test, tpool_submit_batch(wrong, &task, 1), -EINVAL);
	KUNIT_EXPECT_EQ(test, tpool_schedule(wrong, &t->timed, 0), -EINVAL);
	expect_refusals(test, wrong, mark, "group: ", 5);
	KUNIT_EXPECT_EQ(test, tpool_group_wait(group, 0), 0);
	KUNIT_EXPECT_EQ(test, tpool_submit(right, task), 0);
}

static void plain_task_is_not_taken_for_a_timed_one(struct kunit *test)
{
	struct timed_probe *t = timed_new(test, 0);
	struct kmsg_dump_iter mark = log_mark();
	struct tpool *pool = fixed_pool(test, 1);

	tpool_task_init(&t->timed.task, timed_probe_run, NULL);
	KUNIT_EXPECT_EQ(test, tpool_schedule(pool, &t->timed, 0), -EINVAL);
	expect_refusals(test, pool, mark, "tpool_timed_task_init()", 1);
}

static void pending_task_cannot_change_its_group(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 1);
	struct tpool_group *group = group_on(test, busy->pool);
	struct probe *member = member_new(test, group, 0);
	struct kmsg_dump_iter mark = log_mark();

	KUNIT_ASSERT_EQ(test, probe_submit(busy->pool, member), 0);
	tpool_task_set_group(&member->task, NULL);
	KUNIT_EXPECT_EQ(test, log_count(mark, "group: ", "pending"), 1);
	probe_release(busy);
	KUNIT_EXPECT_EQ(test, tpool_group_wait(group, PATIENCE), 0);
	EXPECT_FATE(test, member, "ran");
}

static void shut_own_group_down(struct probe *probe)
{
	tpool_group_shutdown(probe->data);
}

static void group_shutdown_from_a_member_warns_and_does_nothing(struct kunit *test)
{
	struct tpool *pool = fixed_pool(test, 1);
	struct tpool_group *group = group_on(test, pool);
	struct probe *member = member_new(test, group, 0);
	struct kmsg_dump_iter mark = log_mark();

	member->on_run = shut_own_group_down;
	pr_info("expect-warning: WARNING.*tpool_group_shutdown\n");
	KUNIT_ASSERT_EQ(test, probe_submit(pool, member), 0);
	AWAIT_RUN(test, member);
	pr_info("expect-warning-end\n");
	KUNIT_EXPECT_EQ(test, log_count(mark, "tpool: kunit0: ", "its own task"), 1);
	KUNIT_EXPECT_EQ(test, probe_submit(pool, member_new(test, group, 0)), 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(period_or_gap_below_a_nanosecond_is_refused),
	KUNIT_CASE(missing_function_is_refused),
	KUNIT_CASE(missing_group_config_is_refused),
	KUNIT_CASE(member_is_refused_by_another_pool),
	KUNIT_CASE(plain_task_is_not_taken_for_a_timed_one),
	KUNIT_CASE(pending_task_cannot_change_its_group),
	KUNIT_CASE(group_shutdown_from_a_member_warns_and_does_nothing),
	{}
};

HARNESS_SUITE(family_misuse, cases);

MODULE_DESCRIPTION("Tests of misusing tpool's futures, groups and timed tasks");
MODULE_LICENSE("GPL");
