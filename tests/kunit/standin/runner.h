/* SPDX-License-Identifier: GPL-2.0 */
/* Part of the stand-in for KUnit: runs a suite, and logs the results as KTAP. */
#ifndef _TPOOL_STANDIN_RUNNER_H
#define _TPOOL_STANDIN_RUNNER_H

static inline void standin_join(struct task_struct *thread)
{
	kthread_stop(thread);
	put_task_struct(thread);
}

static inline int standin_run_case(void *data)
{
	struct kunit *test = data;

	if (test->suite->init)
		KUNIT_ASSERT_EQ(test, test->suite->init(test), 0);
	test->run_case(test);
	standin_abort(test);
}

static inline int standin_end_case(void *data)
{
	struct kunit *test = data;

	if (test->suite->exit)
		test->suite->exit(test);
	standin_undo_all(test);
	standin_abort(test);
}

/* In a thread of its own, which an assertion ends. The guest's time-out catches a hang. */
static inline void standin_step(struct kunit *test, int (*step)(void *test))
{
	struct task_struct *thread = kthread_create(step, test, "kunit_standin");

	KUNIT_EXPECT_NOT_ERR_OR_NULL(test, thread);
	if (IS_ERR(thread))
		return;
	init_completion(&test->step_done);
	get_task_struct(thread);
	wake_up_process(thread);
	wait_for_completion(&test->step_done);
	standin_join(thread);
}

static inline bool standin_report(int depth, int index, const char *name, bool passed,
				  const char *skip_reason)
{
	pr_info("%*s%s %d %s%s%s\n", 4 * depth, "", passed ? "ok" : "not ok", index + 1, name,
		skip_reason ? " # SKIP " : "", skip_reason ?: "");
	return passed;
}

static inline void standin_announce(int depth, const char *name)
{
	pr_info("%*sKTAP version 1\n", 4 * depth, "");
	pr_info("%*s# Subtest: %s\n", 4 * depth, "", name);
}

/* @test is a copy, so each parameter starts afresh. */
static inline bool standin_run(struct kunit test, int depth, int index, const char *name)
{
	standin_step(&test, standin_run_case);
	standin_step(&test, standin_end_case);
	return standin_report(depth, index, name, !test.failed,
			      test.failed ? NULL : test.skip_reason);
}

static inline bool standin_run_all_params(const struct kunit_suite *suite, int index)
{
	const struct kunit_case *entry = &suite->test_cases[index];
	struct kunit test = { .name = entry->name, .suite = suite, .run_case = entry->run_case };
	char description[KUNIT_PARAM_DESC_SIZE];
	bool passed = true;

	if (!entry->next_param)
		return standin_run(test, 1, index, entry->name);

	standin_announce(2, entry->name);
	for (; (test.param_value = entry->next_param(test.param_value, description));
	     test.param_index++)
		passed &= standin_run(test, 2, test.param_index, description);
	return standin_report(1, index, entry->name, passed, NULL);
}

static inline void standin_run_suite(const struct kunit_suite *suite)
{
	bool passed = true;
	int count = 0;

	while (suite->test_cases[count].run_case)
		count++;
	pr_info("KTAP version 1\n");
	pr_info("1..1\n");
	standin_announce(1, suite->name);
	pr_info("    1..%d\n", count);
	for (int i = 0; i < count; i++)
		passed &= standin_run_all_params(suite, i);
	standin_report(0, 0, suite->name, passed, NULL);
}

static const struct kunit_suite *standin_suite;

#define kunit_test_suite(suite) static const struct kunit_suite *standin_suite = &(suite)

static int __init standin_init(void)
{
	standin_run_suite(standin_suite);
	return 0;
}
module_init(standin_init);

static void __exit standin_exit(void)
{
}
module_exit(standin_exit);

#endif /* _TPOOL_STANDIN_RUNNER_H */
