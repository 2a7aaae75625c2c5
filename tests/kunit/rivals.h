/* SPDX-License-Identifier: GPL-2.0 */
/* Threads that make the same calls at once, from different CPUs. */
#ifndef _TPOOL_RIVALS_H
#define _TPOOL_RIVALS_H

#include <linux/cpumask.h>

#include "harness.h"

#define RIVALS		3
#define FEWEST_ROUNDS	20
#define MATCH_LENGTH	(2 * HZ)

struct rival {
	struct kunit *test;
	struct tpool *pool;
	void *shared;
	int index;
	void (*play)(struct rival *rival);	/* must not assert */
	struct completion *go;
	struct call *call;
	unsigned long start;
	int rounds;				/* that it has played */
};

/*
 * Contention is a hundred times dearer in some guests than in others. Those play
 * fewer rounds, so that no result depends on how fast the rivals get through.
 */
static inline bool is_time_for_round(int round, int most, unsigned long start)
{
	return round < most &&
	       (round < FEWEST_ROUNDS || time_is_after_jiffies(start + MATCH_LENGTH));
}

static inline bool rival_plays_on(struct rival *rival, int round, int most)
{
	if (!round)
		rival->start = jiffies;
	rival->rounds = round;
	return is_time_for_round(round, most, rival->start);
}

static inline long rival_main(struct tpool *unused, void *data)
{
	struct rival *rival = data;
	int cpu = cpumask_nth(rival->index % num_online_cpus(), cpu_online_mask);

	set_cpus_allowed_ptr(current, cpumask_of(cpu));
	wait_for_completion_timeout(rival->go, PATIENCE);
	rival->play(rival);
	return 0;
}

static inline struct rival *rivals_start(struct kunit *test, void (*play)(struct rival *rival),
					 struct tpool *pool, void *shared)
{
	struct rival *rivals = zalloc(test, RIVALS * sizeof(*rivals));
	struct completion *go = zalloc(test, sizeof(*go));

	init_completion(go);
	for (int i = 0; i < RIVALS; i++) {
		rivals[i] = (struct rival){ test, pool, shared, i, play, go };
		rivals[i].call = call_start(test, rival_main, pool, &rivals[i]);
	}
	complete_all(go);
	return rivals;
}

/* Returns the sum of their rounds. */
static inline int rivals_join(struct rival *rivals)
{
	int rounds = 0;

	for (int i = 0; i < RIVALS; i++) {
		call_join(rivals[i].call);
		rounds += rivals[i].rounds;
	}
	return rounds;
}

static inline int rivals_play(struct kunit *test, void (*play)(struct rival *rival),
			      struct tpool *pool, void *shared)
{
	return rivals_join(rivals_start(test, play, pool, shared));
}

/* AWAIT_EVENT() for a thread that must not assert. Returns whether the condition came true. */
#define EXPECT_EVENT(test, condition) ({							\
	struct kunit *__test = (test);								\
	bool __met = wait_event_idle_timeout(harness_of(__test)->changed, condition, PATIENCE);	\
												\
	KUNIT_EXPECT_TRUE_MSG(__test, __met, "never true: %s", #condition);			\
	__met;											\
})

#endif /* _TPOOL_RIVALS_H */
