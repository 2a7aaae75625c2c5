/* SPDX-License-Identifier: GPL-2.0 */
/* Groups that have limits or a done callback, and probes to put in them. */
#ifndef _TPOOL_LANES_H
#define _TPOOL_LANES_H

#include "variants.h"

struct lane {
	struct tpool_group group;
	struct tpool *pool;
	struct kunit *test;
};

#define configure(lane, ...) \
	tpool_group_configure(&(lane)->group, &(struct tpool_group_config){ __VA_ARGS__ })

static inline struct lane *lane_from(struct kunit *test, struct tpool *pool,
				     const struct tpool_group_config *config)
{
	struct lane *lane = zalloc(test, sizeof(*lane));

	lane->pool = pool;
	lane->test = test;
	tpool_group_init(&lane->group, pool);
	KUNIT_ASSERT_EQ(test, tpool_group_configure(&lane->group, config), 0);
	return lane;
}

/* LANE(test, pool, .max_running = 1, ...) */
#define LANE(test, pool, ...) lane_from(test, pool, &(struct tpool_group_config){ __VA_ARGS__ })

static inline void lane_adopt(struct lane *lane, struct probe *probe)
{
	tpool_task_set_group(&probe->task, &lane->group);
	probe->pool = lane->pool;
	probe->data = lane;
}

static inline struct probe *lane_probe(struct lane *lane, unsigned int flags)
{
	struct probe *probe = probe_new(lane->test, flags);

	lane_adopt(lane, probe);
	return probe;
}

/* New probes, all of which the lane has to accept. */
static inline struct probe *lane_submit(struct lane *lane, unsigned int count, unsigned int flags)
{
	struct probe *probes = probes_new(lane->test, count, flags);

	for (int i = 0; i < count; i++) {
		lane_adopt(lane, &probes[i]);
		KUNIT_ASSERT_EQ_MSG(lane->test, probe_submit(lane->pool, &probes[i]), 0,
				    "probe %d", i);
	}
	return probes;
}

/* New probes that have started, and are held. */
static inline struct probe *lane_occupy(struct lane *lane, unsigned int count)
{
	struct probe *probes = lane_submit(lane, count, PROBE_HELD);

	for (int i = 0; i < count; i++)
		AWAIT_START(lane->test, &probes[i]);
	return probes;
}

/* The result of submitting a new probe with these TPOOL_SUBMIT_* flags. */
static inline int lane_try(struct lane *lane, unsigned int flags)
{
	return tpool_submit_flags(lane->pool, &lane_probe(lane, 0)->task, flags);
}

/* A new subject of the case's kind, which the lane has to accept. */
static inline struct subject *lane_subject(struct lane *lane, ktime_t delay, unsigned int flags)
{
	struct subject *s = subject_new(lane->test, variant_of(lane->test), flags);

	tpool_task_set_group(s->task, &lane->group);
	KUNIT_ASSERT_EQ(lane->test, subject_give(lane->pool, s, delay), 0);
	return s;
}

static inline struct timed_probe *lane_schedule(struct lane *lane, ktime_t delay)
{
	struct timed_probe *t = timed_new(lane->test, 0);

	tpool_task_set_group(&t->timed.task, &lane->group);
	KUNIT_ASSERT_EQ(lane->test, tpool_schedule(lane->pool, &t->timed, delay), 0);
	return t;
}

static inline void expect_ran_in_order(struct probe *probes, unsigned int count)
{
	for (int i = 0; i < count; i++) {
		EXPECT_FATE(probes->test, &probes[i], "ran");
		if (i)
			KUNIT_EXPECT_LT(probes->test, probes[i - 1].order, probes[i].order);
	}
}

/* A task for a lane with job_done(), whose calls to it are the runs of a second probe. */
struct job {
	struct probe run;
	struct probe done;
};

static inline void job_done(struct tpool_task *task)
{
	struct job *job = container_of(task, struct job, run.task);

	might_sleep();
	KUNIT_EXPECT_EQ(job->run.test, runs_of(&job->run), starts_of(&job->done) + 1);
	probe_run(&job->done.task);
}

static inline struct job *job_new(struct lane *lane, unsigned int flags)
{
	struct job *job = zalloc(lane->test, sizeof(*job));

	job->run = (struct probe){ .test = lane->test, .held = flags & PROBE_HELD };
	job->done = (struct probe){ .test = lane->test, .pool = lane->pool, .data = lane };
	job->done.other = &job->run;
	tpool_task_init(&job->run.task, probe_run, probe_drop);
	lane_adopt(lane, &job->run);
	return job;
}

/* A new job, which the lane has to accept. */
static inline struct job *job_on(struct lane *lane, unsigned int flags)
{
	struct job *job = job_new(lane, flags);

	KUNIT_ASSERT_EQ(lane->test, probe_submit(lane->pool, &job->run), 0);
	return job;
}

#endif /* _TPOOL_LANES_H */
