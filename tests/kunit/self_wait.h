/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Cases in which a pool's task waits for another task of that pool. Their
 * parameter is a struct way, which says by what call.
 */
#ifndef _TPOOL_SELF_WAIT_H
#define _TPOOL_SELF_WAIT_H

#include "variants.h"

#define DEPTH 6

/* A future, alone in its group, that may submit another and wait for that. */
struct link {
	struct tpool_future future;
	struct tpool_group group;
	struct probe probe;
	const struct way *way;
	struct link *awaited;
	long error;			/* of its wait */
};

struct way {
	const char *name;
	long (*wait)(struct link *link);
	bool batch;
	enum tpool_order order;
};

static inline long link_call(struct tpool_future *future)
{
	struct link *link = container_of(future, struct link, future);

	probe_run(&link->probe.task);
	return ANSWER;
}

static inline int link_submit(struct link *link)
{
	struct tpool_task *task = &link->future.task;

	if (link->way->batch)
		return min(tpool_submit_batch(link->probe.pool, &task, 1), 0);
	return tpool_submit(link->probe.pool, task);
}

static inline void link_wait(struct probe *probe)
{
	struct link *link = container_of(probe, struct link, probe);

	link->error = link->way->wait(link->awaited);
	if (!link->error)
		KUNIT_EXPECT_EQ(probe->test, runs_of(&link->awaited->probe), 1);
}

static inline void link_submit_and_wait(struct probe *probe)
{
	KUNIT_EXPECT_EQ(probe->test, link_submit(container_of(probe, struct link, probe)->awaited),
			0);
	link_wait(probe);
}

static inline struct link *link_new(struct kunit *test, struct tpool *pool, struct link *awaited)
{
	struct link *link = zalloc(test, sizeof(*link));

	tpool_future_init(&link->future, link_call);
	tpool_group_init(&link->group, pool);
	tpool_task_set_group(&link->future.task, &link->group);
	link->probe = (struct probe){
		.test = test, .pool = pool, .on_run = awaited ? link_submit_and_wait : NULL,
	};
	link->way = test->param_value;
	link->awaited = awaited;
	link->error = -EINPROGRESS;
	return link;
}

/* Has a worker hold a new link, which goes on when its probe is released. */
static inline struct link *link_held(struct kunit *test, struct tpool *pool, struct link *awaited)
{
	struct link *link = link_new(test, pool, awaited);

	link->probe.held = true;
	KUNIT_ASSERT_EQ(test, link_submit(link), 0);
	AWAIT_START(test, &link->probe);
	return link;
}

/* Releases a held link, and returns once its worker sleeps in the wait or has left it. */
static inline void link_begin_wait(struct link *link)
{
	probe_release(&link->probe);
	AWAIT(link->probe.test, probe_waits_or_ran(&link->probe));
}

static inline long link_outcome(struct link *link)
{
	AWAIT_RUN(link->probe.test, &link->probe);
	return link->error;
}

static inline struct tpool *pool_for_way(struct kunit *test, unsigned int core, unsigned int max)
{
	const struct way *way = test->param_value;

	return POOL(test, .core_size = core, .max_size = max, .queue_capacity = 64,
		    .keepalive_ms = HOUR_MS, .queue_order = way->order);
}

static inline void nested_waits_get_a_worker_each(struct kunit *test)
{
	struct tpool *pool = pool_for_way(test, 1, 2 * DEPTH);
	struct link *link = NULL;

	for (int i = 0; i < DEPTH; i++)
		link = link_new(test, pool, link);
	KUNIT_ASSERT_EQ(test, link_submit(link), 0);
	for (; link->awaited; link = link->awaited)
		KUNIT_EXPECT_EQ(test, link_outcome(link), 0);
	EXPECT_STAT(test, pool, largest, DEPTH);
}

static inline void no_worker_is_added_while_another_can_go_on(struct kunit *test)
{
	struct tpool *pool = pool_for_way(test, 2, 4);
	struct probe *busy = occupy(test, pool, 1);
	struct link *link = link_held(test, pool, link_new(test, pool, NULL));

	link_begin_wait(link);
	probe_release(busy);
	KUNIT_EXPECT_EQ(test, link_outcome(link), 0);
	EXPECT_STAT(test, pool, largest, 2);
}

static inline void only_worker_is_refused_and_the_task_still_runs(struct kunit *test)
{
	struct tpool *pool = pool_for_way(test, 1, 1);
	struct link *link = link_new(test, pool, link_new(test, pool, NULL));

	KUNIT_ASSERT_EQ(test, link_submit(link), 0);
	KUNIT_EXPECT_EQ(test, link_outcome(link), -EDEADLK);
	AWAIT_RUN(test, &link->awaited->probe);
	EXPECT_STAT(test, pool, largest, 1);
}

static inline void only_the_last_of_several_workers_is_refused(struct kunit *test)
{
	struct tpool *pool = pool_for_way(test, 3, 3);
	struct link *links[3];

	for (int i = 0; i < 3; i++)
		links[i] = link_held(test, pool, link_new(test, pool, NULL));
	for (int i = 0; i < 3; i++)
		link_begin_wait(links[i]);
	for (int i = 0; i < 3; i++)
		KUNIT_EXPECT_EQ(test, link_outcome(links[i]), i == 2 ? -EDEADLK : 0);
	EXPECT_STAT(test, pool, largest, 3);
}

static inline void nesting_deeper_than_max_size_is_refused_at_that_depth(struct kunit *test)
{
	struct tpool *pool = pool_for_way(test, 1, 3);
	struct link *link = NULL;

	for (int i = 0; i < 4; i++)
		link = link_new(test, pool, link);
	KUNIT_ASSERT_EQ(test, link_submit(link), 0);
	for (int depth = 1; depth <= 3; depth++, link = link->awaited)
		KUNIT_EXPECT_EQ(test, link_outcome(link), depth == 3 ? -EDEADLK : 0);
	EXPECT_STAT(test, pool, largest, 3);
}

static inline void wait_for_another_pool_is_neither_refused_nor_made_up_for(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .queue_capacity = 2);

	for (unsigned int max = 1; max <= 2; max++) {
		struct tpool *pool = pool_for_way(test, 1, max);
		struct link *link = link_held(test, pool, link_new(test, busy->pool, NULL));

		submit_new(test, pool, 1, 0);
		probe_release(&link->probe);
		AWAIT_STAT(test, busy->pool, queued, 1);
		AWAIT(test, probe_waits_or_ran(&link->probe));
		finish(busy, 1);
		KUNIT_EXPECT_EQ(test, link_outcome(link), 0);
		EXPECT_STAT(test, pool, largest, 1);
		busy = occupy(test, busy->pool, 1);
	}
}

static inline void wait_for_a_run_in_a_submitter_is_not_refused(struct kunit *test)
{
	struct tpool *pool = POOL(test, .core_size = 1, .max_size = 1,
				  .policy = TPOOL_POLICY_CALLER_RUNS);
	struct link *inner = link_new(test, pool, NULL), *link = link_held(test, pool, inner);

	inner->probe.held = true;
	call_start(test, do_submit, pool, &inner->future.task);
	AWAIT_START(test, &inner->probe);
	link->probe.on_run = link_wait;
	probe_release(&link->probe);
	AWAIT(test, probe_waits_or_ran(&link->probe));
	probe_release(&inner->probe);
	KUNIT_EXPECT_EQ(test, link_outcome(link), 0);
}

/* Whether the pool finds a worker or refuses the wait, it does not hang. */
static inline void expect_wait_ends(struct link *link)
{
	long error = link_outcome(link);

	KUNIT_EXPECT_TRUE_MSG(link->probe.test, !error || error == -EDEADLK, "it is %ld", error);
	AWAIT_RUN(link->probe.test, &link->awaited->probe);
}

static inline void wait_ends_though_the_pool_shrinks_meanwhile(struct kunit *test)
{
	struct tpool *pool = pool_for_way(test, 2, 2);
	struct probe *busy = occupy(test, pool, 1);
	struct link *link = link_held(test, pool, link_new(test, pool, NULL));

	link_begin_wait(link);
	KUNIT_ASSERT_EQ(test, tune(pool, core_size, 1) ?: tune(pool, max_size, 1), 0);
	probe_release(busy);
	expect_wait_ends(link);
}

static inline void wait_ends_on_a_pool_that_is_shut_down(struct kunit *test)
{
	struct tpool *pool = pool_for_way(test, 1, 2);
	struct link *link = link_held(test, pool, link_new(test, pool, NULL));

	link->probe.on_run = link_wait;
	KUNIT_ASSERT_EQ(test, link_submit(link->awaited), 0);
	tpool_shutdown(pool);
	probe_release(&link->probe);
	expect_wait_ends(link);
}

#endif /* _TPOOL_SELF_WAIT_H */
