/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the suites that drive real pools share; declare one with HARNESS_SUITE().
 *
 * However a case ends, held probes and hung creations are released, calls are
 * joined and pools destroyed, all before kunit_kzalloc() memory is freed. The
 * case's stack is gone by then, so nothing that a pool can reach lives there.
 */
#ifndef _TPOOL_HARNESS_H
#define _TPOOL_HARNESS_H

#include <kunit/test.h>
#include <linux/delay.h>
#include <linux/iopoll.h>
#include <linux/module.h>
#include <linux/wait.h>

#include "tpool.h"

/* Only a failing case waits this long. */
#define PATIENCE_MS	60000
#define PATIENCE	msecs_to_jiffies(PATIENCE_MS)
/* A keepalive that no case outlives. */
#define HOUR_MS		3600000
#define MAX_POOLS	8
/* More than tpool deals with in two holds of a lock. */
#define OVER_TWO_BATCHES 40

/* In test->priv. The lists and pools belong to the case's own thread. */
struct harness {
	wait_queue_head_t changed;	/* woken by probes, calls and creations */
	bool ending;			/* nothing is held any longer */
	atomic_t clock;			/* orders the probes' starts */
	struct tpool *pools[MAX_POOLS];
	unsigned int nr_pools;
	struct list_head calls;
};

static inline struct harness *harness_of(struct kunit *test)
{
	return test->priv;
}

/* Waits for a condition whose change is followed by announce(). */
#define AWAIT_EVENT(test, condition) ({								\
	struct kunit *__test = (test);								\
	long __met = wait_event_idle_timeout(harness_of(__test)->changed, condition, PATIENCE);	\
												\
	KUNIT_ASSERT_TRUE_MSG(__test, __met, "never true: %s", #condition);			\
})

/* Polls a condition that has no event; false if it never came true. */
#define eventually(condition) ({							\
	bool __met;									\
											\
	!read_poll_timeout((bool), __met, __met, 1000, PATIENCE_MS * USEC_PER_MSEC,	\
			   false, condition);						\
})

#define AWAIT(test, condition)								\
	KUNIT_ASSERT_TRUE_MSG(test, eventually(condition), "never true: %s", #condition)

static inline void announce(struct kunit *test)
{
	wake_up_all(&harness_of(test)->changed);
}

/* Sleeps until *@held is cleared and announced, or the case ends. */
static inline void sleep_while(struct kunit *test, const bool *held)
{
	struct harness *harness = harness_of(test);

	wait_event_idle(harness->changed, !READ_ONCE(*held) || READ_ONCE(harness->ending));
}

static inline void *zalloc(struct kunit *test, size_t size)
{
	void *memory = kunit_kzalloc(test, size, GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, memory);
	return memory;
}

/* Has a pool, straight from tpool_create(), destroyed with the case. */
static inline struct tpool *pool_adopt(struct kunit *test, struct tpool *pool)
{
	struct harness *harness = harness_of(test);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, pool);
	KUNIT_ASSERT_LT(test, harness->nr_pools, MAX_POOLS);
	harness->pools[harness->nr_pools++] = pool;
	return pool;
}

/* For a pool that the case destroys by itself. */
static inline struct tpool *pool_disown(struct kunit *test, struct tpool *pool)
{
	struct harness *harness = harness_of(test);

	for (int i = 0; i < harness->nr_pools; i++)
		if (harness->pools[i] == pool)
			harness->pools[i] = NULL;
	return pool;
}

/* A case's pools are named kunit0, kunit1 and so on. */
static inline struct tpool *pool_from(struct kunit *test, const struct tpool_config *config)
{
	return pool_adopt(test, tpool_create(config, "kunit%u", harness_of(test)->nr_pools));
}

/* POOL(test, .max_size = 2, ...) */
#define POOL(test, ...) pool_from(test, &(struct tpool_config){ __VA_ARGS__ })

static inline struct tpool_config config_of(struct tpool *pool)
{
	struct tpool_config config;

	tpool_get_config(pool, &config);
	return config;
}

/* Changes one setting, and is the result of tpool_reconfigure(). */
#define tune(pool, setting, value) ({				\
	struct tpool *__pool = (pool);				\
	struct tpool_config __config = config_of(__pool);	\
								\
	__config.setting = (value);				\
	tpool_reconfigure(__pool, &__config);			\
})

/* A snapshot, which has to add up. */
static inline struct tpool_stats stats_of(struct kunit *test, struct tpool *pool)
{
	struct tpool_stats s;

	tpool_get_stats(pool, &s);
	KUNIT_EXPECT_EQ(test, s.accepted, s.completed + s.caller_ran + s.dropped + s.cancelled +
					  s.delayed + s.queued + s.active);
	return s;
}

#define EXPECT_STAT(test, pool, field, value) ({			\
	struct kunit *__test = (test);					\
									\
	KUNIT_EXPECT_EQ(__test, stats_of(__test, pool).field, value);	\
})

#define AWAIT_STAT(test, pool, field, value) ({							\
	struct kunit *__test = (test);								\
	u64 __seen;										\
	bool __reached = eventually((__seen = stats_of(__test, pool).field) == (value));	\
												\
	KUNIT_ASSERT_TRUE_MSG(__test, __reached, "%s stays at %llu, not %s", #field,		\
			      __seen, #value);							\
})

#include "harness_probe.h"
#include "harness_call.h"
#include "harness_spawn.h"

static inline int harness_init(struct kunit *test)
{
	struct harness *harness = zalloc(test, sizeof(*harness));

	init_waitqueue_head(&harness->changed);
	INIT_LIST_HEAD(&harness->calls);
	test->priv = harness;
	return 0;
}

static inline void harness_exit(struct kunit *test)
{
	struct harness *harness = harness_of(test);

	if (!harness)
		return;
	WRITE_ONCE(harness->ending, true);
	announce(test);
	/* Shutdown ends the calls that are still waiting, and no call may race destroy. */
	for (int i = 0; i < harness->nr_pools; i++)
		if (harness->pools[i])
			tpool_shutdown(harness->pools[i]);
	calls_reap(test);
	/* One pool's tasks may use another, so none goes before all are quiet. */
	for (int i = 0; i < harness->nr_pools; i++) {
		struct tpool *pool = harness->pools[i];

		if (pool)
			KUNIT_EXPECT_EQ(test, tpool_await_termination(pool, PATIENCE), 0);
	}
	for (int i = 0; i < harness->nr_pools; i++)
		tpool_destroy(harness->pools[i]);
	spawn_faults_remove();
}

#define HARNESS_SUITE(suite, cases)			\
	static struct kunit_suite suite##_suite = {	\
		.name = "tpool_" #suite,		\
		.init = harness_init,			\
		.exit = harness_exit,			\
		.test_cases = cases,			\
	};						\
	kunit_test_suite(suite##_suite)

#endif /* _TPOOL_HARNESS_H */
