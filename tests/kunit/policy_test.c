// SPDX-License-Identifier: GPL-2.0
/* The admission and saturation verdicts by themselves. */

#include <kunit/test.h>

#include "../../policy.c"

#define QUEUE_FIRST	TPOOL_GROWTH_QUEUE_FIRST
#define THREADS_FIRST	TPOOL_GROWTH_THREADS_FIRST

static const struct admission {
	const char *name;
	enum tpool_growth growth;
	unsigned int core, max, capacity;
	struct tpool_load load;		/* threads, assigned, held */
	unsigned int length;
	enum tpool_verdict verdict;
} admissions[] = {
	{ "below core, spawns past an idle worker",
	  QUEUE_FIRST, 2, 4, 2, { 1, 0 }, 0, TPOOL_SPAWN },
	{ "at core, uses an idle worker", QUEUE_FIRST, 2, 4, 2, { 2, 1 }, 0, TPOOL_HAND_OFF },
	{ "at core, queues", QUEUE_FIRST, 2, 4, 2, { 2, 2 }, 1, TPOOL_ENQUEUE },
	{ "with no worker, starts one", QUEUE_FIRST, 0, 4, 2, { 0, 0 }, 0, TPOOL_SPAWN },
	{ "with core 0 and one worker, queues", QUEUE_FIRST, 0, 4, 2, { 1, 1 }, 0, TPOOL_ENQUEUE },
	{ "with a full queue, grows", QUEUE_FIRST, 2, 4, 2, { 3, 3 }, 2, TPOOL_SPAWN },
	{ "at max with a full queue, saturates",
	  QUEUE_FIRST, 2, 4, 2, { 4, 4 }, 2, TPOOL_SATURATED },
	{ "direct never queues", QUEUE_FIRST, 1, 1, 0, { 1, 1 }, 0, TPOOL_SATURATED },
	{ "direct uses an idle worker", QUEUE_FIRST, 1, 1, 0, { 1, 0 }, 0, TPOOL_HAND_OFF },
	{ "unbounded never grows",
	  QUEUE_FIRST, 1, 4, TPOOL_QUEUE_UNBOUNDED, { 1, 1 }, INT_MAX, TPOOL_ENQUEUE },
	{ "a queue over its capacity is full", QUEUE_FIRST, 1, 1, 2, { 1, 1 }, 5, TPOOL_SATURATED },
	{ "a resubmitted task takes up room",
	  QUEUE_FIRST, 1, 1, 2, { 1, 1, 1 }, 1, TPOOL_SATURATED },
	{ "a task with a worker coming takes none",
	  QUEUE_FIRST, 2, 2, 1, { 2, 1 }, 1, TPOOL_ENQUEUE },
	{ "a worker that is spoken for is not idle",
	  QUEUE_FIRST, 2, 2, 0, { 2, 1 }, 1, TPOOL_SATURATED },
	{ "nor is one above max", QUEUE_FIRST, 1, 1, 0, { 2, 1 }, 0, TPOOL_SATURATED },
	{ "threads_first uses an idle worker below core",
	  THREADS_FIRST, 2, 4, 2, { 1, 0 }, 0, TPOOL_HAND_OFF },
	{ "threads_first grows before it queues",
	  THREADS_FIRST, 2, 4, 2, { 3, 3 }, 0, TPOOL_SPAWN },
	{ "threads_first queues at max", THREADS_FIRST, 2, 4, 2, { 4, 4 }, 1, TPOOL_ENQUEUE },
	{ "threads_first saturates", THREADS_FIRST, 2, 4, 2, { 4, 4 }, 2, TPOOL_SATURATED },
};

KUNIT_ARRAY_PARAM_DESC(admission, admissions, name);

static void admission(struct kunit *test)
{
	const struct admission *row = test->param_value;
	struct tpool_config config = {
		.core_size = row->core,
		.max_size = row->max,
		.queue_capacity = row->capacity,
		.growth = row->growth,
	};

	KUNIT_EXPECT_EQ(test, tpool_admit(&config, &row->load, row->length), row->verdict);
}

static void never_called(struct tpool_task *task, enum tpool_drop_reason why)
{
}

static const struct tpool_task plain = { .drop = never_called };
static const struct tpool_task urgent = { .drop = never_called, .priority = 1 };
static const struct tpool_task undroppable;
static const struct tpool_task future = { .kind = TPOOL_TASK_FUTURE };

#define ATOMIC		{}
#define SLEEPER(...)	{ .may_sleep = true, __VA_ARGS__ }

static const struct saturation {
	const char *name;
	enum tpool_policy policy;
	struct tpool_submitter submitter;
	enum tpool_remedy remedy;
	const struct tpool_task *task, *victim;
	enum tpool_order order;
} saturations[] = {
	{ "abort refuses", TPOOL_POLICY_ABORT, SLEEPER(), TPOOL_REFUSE, &plain, &plain },
	{ "discard drops the new task",
	  TPOOL_POLICY_DISCARD, ATOMIC, TPOOL_DISCARD, &plain, &plain },
	{ "discard needs a drop", TPOOL_POLICY_DISCARD, SLEEPER(), TPOOL_REFUSE, &undroppable },
	{ "a future needs none", TPOOL_POLICY_DISCARD, SLEEPER(), TPOOL_DISCARD, &future },
	{ "eviction needs no drop of the new task",
	  TPOOL_POLICY_DISCARD_OLDEST, ATOMIC, TPOOL_EVICT, &undroppable, &plain },
	{ "eviction needs the victim's drop",
	  TPOOL_POLICY_DISCARD_OLDEST, SLEEPER(), TPOOL_REFUSE, &plain, &undroppable },
	{ "eviction without a victim discards",
	  TPOOL_POLICY_DISCARD_OLDEST, SLEEPER(), TPOOL_DISCARD, &plain },
	{ "eviction ignores priority in FIFO order",
	  TPOOL_POLICY_DISCARD_OLDEST, SLEEPER(), TPOOL_EVICT, &plain, &urgent },
	{ "eviction takes an equal priority",
	  TPOOL_POLICY_DISCARD_OLDEST, SLEEPER(), TPOOL_EVICT, &plain, &plain,
	  TPOOL_ORDER_PRIORITY },
	{ "eviction spares a higher priority",
	  TPOOL_POLICY_DISCARD_OLDEST, SLEEPER(), TPOOL_DISCARD, &plain, &urgent,
	  TPOOL_ORDER_PRIORITY },
	{ "a lower priority without a drop is refused",
	  TPOOL_POLICY_DISCARD_OLDEST, SLEEPER(), TPOOL_REFUSE, &undroppable, &urgent,
	  TPOOL_ORDER_PRIORITY },
	{ "caller_runs runs inline",
	  TPOOL_POLICY_CALLER_RUNS, SLEEPER(), TPOOL_RUN_INLINE, &plain },
	{ "caller_runs is never atomic", TPOOL_POLICY_CALLER_RUNS, ATOMIC, TPOOL_REFUSE, &plain },
	{ "caller_runs does not nest",
	  TPOOL_POLICY_CALLER_RUNS, SLEEPER(.in_inline_run = true), TPOOL_REFUSE, &plain },
	{ "caller_runs respects the freezer",
	  TPOOL_POLICY_CALLER_RUNS, SLEEPER(.pool_frozen = true), TPOOL_REFUSE, &plain },
	{ "block waits", TPOOL_POLICY_BLOCK, SLEEPER(), TPOOL_WAIT, &plain },
	{ "block is never atomic", TPOOL_POLICY_BLOCK, { .own_task = true }, TPOOL_REFUSE, &plain },
	{ "block does not wait for itself",
	  TPOOL_POLICY_BLOCK, SLEEPER(.own_task = true), TPOOL_REFUSE_DEADLOCK, &plain },
	{ "custom calls the handler", TPOOL_POLICY_CUSTOM, ATOMIC, TPOOL_CALL_REJECT, &plain },
};

KUNIT_ARRAY_PARAM_DESC(saturation, saturations, name);

static void saturation(struct kunit *test)
{
	const struct saturation *row = test->param_value;
	struct tpool_config config = { .policy = row->policy, .queue_order = row->order };

	KUNIT_EXPECT_EQ(test, tpool_choose_remedy(&config, &row->submitter, row->task, row->victim),
			row->remedy);
}

static void expect_under_every_policy(struct kunit *test, struct tpool_submitter submitter,
				      enum tpool_remedy remedy)
{
	for (struct tpool_config config = {}; config.policy <= TPOOL_POLICY_CUSTOM; config.policy++)
		KUNIT_EXPECT_EQ_MSG(test, tpool_choose_remedy(&config, &submitter, &plain, &plain),
				    remedy, "policy %d", config.policy);
}

static void handler_is_refused_under_every_policy(struct kunit *test)
{
	struct tpool_submitter submitter = SLEEPER(.in_handler = true);

	expect_under_every_policy(test, submitter, TPOOL_REFUSE);
}

static void timed_submit_waits_under_every_policy(struct kunit *test)
{
	struct tpool_submitter submitter = SLEEPER(.ignores_policy = true);

	expect_under_every_policy(test, submitter, TPOOL_WAIT);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(admission, admission_gen_params),
	KUNIT_CASE_PARAM(saturation, saturation_gen_params),
	KUNIT_CASE(handler_is_refused_under_every_policy),
	KUNIT_CASE(timed_submit_waits_under_every_policy),
	{}
};

static struct kunit_suite suite = { .name = "tpool_policy", .test_cases = cases };

kunit_test_suite(suite);

MODULE_DESCRIPTION("Tests of tpool's admission and saturation verdicts");
MODULE_LICENSE("GPL");
