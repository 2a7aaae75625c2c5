/* SPDX-License-Identifier: GPL-2.0 */
/* Futures and timed tasks that act as probes, and calls for them and for groups. */
#ifndef _TPOOL_FAMILY_H
#define _TPOOL_FAMILY_H

#include "harness.h"

#define ANSWER		42
#define AN_HOUR		ms_to_ktime(HOUR_MS)
#define RUNS_TIMED	8

struct future_probe {
	struct tpool_future future;
	struct probe probe;		/* its result is the future's */
};

struct timed_probe {
	struct tpool_timed_task timed;
	struct probe probe;
	ktime_t started[RUNS_TIMED];	/* of the first runs */
	ktime_t ended[RUNS_TIMED];
};

static inline long future_probe_call(struct tpool_future *future)
{
	struct probe *probe = &container_of(future, struct future_probe, future)->probe;

	probe_run(&probe->task);
	return probe->result;
}

static inline struct future_probe *future_new(struct kunit *test, unsigned int flags)
{
	struct future_probe *f = zalloc(test, sizeof(*f));

	tpool_future_init(&f->future, future_probe_call);
	f->probe = (struct probe){ .test = test, .held = flags & PROBE_HELD, .result = ANSWER };
	return f;
}

/* A new future, which @pool has to accept. */
static inline struct future_probe *future_on(struct kunit *test, struct tpool *pool,
					     unsigned int flags)
{
	struct future_probe *f = future_new(test, flags);

	KUNIT_ASSERT_EQ(test, tpool_submit(pool, &f->future.task), 0);
	return f;
}

/* The future's result, or the error of the wait. */
static inline long outcome_within(struct future_probe *f, long timeout)
{
	long result = 0;

	return tpool_future_wait(&f->future, timeout, &result) ?: result;
}

static inline long do_future_wait(struct tpool *unused, void *f)
{
	return outcome_within(f, MAX_SCHEDULE_TIMEOUT);
}

static inline void timed_probe_run(struct tpool_task *task)
{
	struct timed_probe *t = container_of(task, struct timed_probe, timed.task);
	int run = starts_of(&t->probe);

	KUNIT_EXPECT_EQ_MSG(t->probe.test, runs_of(&t->probe), run, "runs overlap");
	KUNIT_EXPECT_EQ_MSG(t->probe.test, drops_of(&t->probe), 0, "a run follows the drop");
	if (run < RUNS_TIMED)
		t->started[run] = ktime_get();
	probe_run(&t->probe.task);
	if (run < RUNS_TIMED)
		t->ended[run] = ktime_get();
}

static inline void timed_probe_drop(struct tpool_task *task, enum tpool_drop_reason why)
{
	struct probe *probe = &container_of(task, struct timed_probe, timed.task)->probe;

	KUNIT_EXPECT_EQ_MSG(probe->test, runs_of(probe), starts_of(probe), "dropped during a run");
	probe_drop(&probe->task, why);
}

static inline struct timed_probe *timed_new(struct kunit *test, unsigned int flags)
{
	struct timed_probe *t = zalloc(test, sizeof(*t));

	tpool_timed_task_init(&t->timed, timed_probe_run,
			      flags & PROBE_NO_DROP ? NULL : timed_probe_drop);
	t->probe = (struct probe){ .test = test, .held = flags & PROBE_HELD };
	return t;
}

/* A new timed task, which @pool has to accept. */
static inline struct timed_probe *timed_on(struct kunit *test, struct tpool *pool, ktime_t delay,
					   unsigned int flags)
{
	struct timed_probe *t = timed_new(test, flags);

	t->probe.pool = pool;
	KUNIT_ASSERT_EQ(test, tpool_schedule(pool, &t->timed, delay), 0);
	return t;
}

static inline struct tpool_group *group_on(struct kunit *test, struct tpool *pool)
{
	struct tpool_group *group = zalloc(test, sizeof(*group));

	tpool_group_init(group, pool);
	return group;
}

static inline struct probe *member_new(struct kunit *test, struct tpool_group *group,
				       unsigned int flags)
{
	struct probe *probe = probe_new(test, flags);

	tpool_task_set_group(&probe->task, group);
	probe->data = group;
	return probe;
}

static inline long do_group_wait(struct tpool *unused, void *group)
{
	return tpool_group_wait(group, MAX_SCHEDULE_TIMEOUT);
}

static inline long do_group_shutdown(struct tpool *unused, void *group)
{
	tpool_group_shutdown(group);
	return 0;
}

static inline struct tpool *fixed_pool(struct kunit *test, unsigned int size)
{
	return pool_from(test, &(struct tpool_config)TPOOL_FIXED(size));
}

#endif /* _TPOOL_FAMILY_H */
