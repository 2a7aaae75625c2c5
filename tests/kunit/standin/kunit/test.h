/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Stands in for <kunit/test.h> on kernels that were built without KUnit. It has
 * what tpool's suites use, and no more. A module holds one suite, which runs
 * when it is loaded.
 */
#ifndef _TPOOL_STANDIN_TEST_H
#define _TPOOL_STANDIN_TEST_H

#include <linux/completion.h>
#include <linux/kthread.h>
#include <linux/llist.h>
#include <linux/module.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#define KUNIT_PARAM_DESC_SIZE 128

struct kunit {
	const char *name;
	void *priv;
	const void *param_value;
	int param_index;

	/* The rest is the stand-in's own. */
	const struct kunit_suite *suite;
	void (*run_case)(struct kunit *test);
	struct llist_head actions;
	struct completion step_done;
	const char *skip_reason;
	bool failed;
};

struct kunit_case {
	void (*run_case)(struct kunit *test);
	const char *name;
	const void *(*next_param)(const void *previous, char *description);
};

struct kunit_suite {
	const char *name;
	int (*init)(struct kunit *test);
	void (*exit)(struct kunit *test);
	struct kunit_case *test_cases;
};

#define KUNIT_CASE(function)			{ function, #function }
#define KUNIT_CASE_SLOW(function)		KUNIT_CASE(function)
#define KUNIT_CASE_PARAM(function, params)	{ function, #function, params }

#define KUNIT_ARRAY_PARAM(name, array, describe)					\
	static const void *name##_gen_params(const void *previous, char *description)	\
	{										\
		const void *first = (array);						\
		const void *row = previous ? previous + sizeof((array)[0]) : first;	\
		bool exists = row < first + sizeof(array);				\
											\
		if (exists)								\
			(describe)(row, description);					\
		return exists ? row : NULL;						\
	}

#define KUNIT_ARRAY_PARAM_DESC(name, array, member)					\
	static void name##_describe(const void *row, char *text)			\
	{										\
		strscpy(text, (*(typeof((array) + 0))row).member, KUNIT_PARAM_DESC_SIZE);	\
	}										\
	KUNIT_ARRAY_PARAM(name, array, name##_describe)

#define kunit_info(test, fmt, ...) pr_info("    # %s: " fmt, (test)->name, ##__VA_ARGS__)

/* Only from the case's own thread. */
static inline void __noreturn standin_abort(struct kunit *test)
{
	kthread_complete_and_exit(&test->step_done, 0);
}

static inline void __noreturn kunit_skip(struct kunit *test, const char *reason)
{
	test->skip_reason = reason;
	standin_abort(test);
}

#include "../checks.h"
#include "../resources.h"
#include "../runner.h"

/* Linux 6.1 lacks it. */
#define kthread_stop_put standin_join

#endif /* _TPOOL_STANDIN_TEST_H */
