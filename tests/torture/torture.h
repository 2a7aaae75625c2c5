/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Actors do random things with items (tasks that keep their own books) to
 * subjects (pools that do), and compare the books with what tpool promises.
 *
 * The books are atomics, mostly unordered: a lock here would order the very
 * accesses that tpool has to order by itself.
 */
#ifndef _TORTURE_H
#define _TORTURE_H

#include <linux/atomic.h>
#include <linux/completion.h>
#include <linux/prandom.h>

#include "tpool.h"

/* No pool ever gets a larger max_size, from here or from run.sh. */
#define MAX_WORKERS	6
#define NR_SUBJECTS	5
#define NR_SHARED	8

/* What the reject hook fails with, so that it can be told from tpool's errors. */
#define REJECT_ERROR	(-ENOSPC)

enum counter {
	COUNT_ACCEPTED,
	COUNT_RAN,
	COUNT_DROPPED,
	COUNT_CANCELLED,
	COUNT_REFUSED,
	COUNT_HARDIRQ,
	COUNT_SOFTIRQ,
	COUNT_FLUSHES,
	COUNT_POOLS,
	NR_COUNTERS,
};

enum item_kind {
	ITEM_PLAIN,
	ITEM_FUTURE,
	ITEM_TIMED,
	ITEM_PERIODIC,
	ITEM_RESTLESS,	/* submits itself again and again */
	ITEM_STRAY,	/* frees itself */
	ITEM_SHARED,	/* submitted and cancelled by all actors at once */
	ITEM_ROAMING,	/* likewise, and to any pool */
};

enum submit_call {
	SUBMIT_ATOMIC,
	SUBMIT_SLEEP,
	SUBMIT_TIMEOUT,
	NR_SUBMIT_CALLS,
};

struct item {
	union {
		struct tpool_task task;
		struct tpool_future future;
		struct tpool_timed_task timed;
	};
	/* Plain on purpose: only tpool publishes these to the callbacks. */
	struct subject *subject;	/* NULL if roaming */
	struct tpool_group *group;
	enum item_kind kind;
	u32 dice;			/* decides what the callbacks do */
	ktime_t due;

	atomic_t owed;			/* endings to come, counted before the submit */
	atomic_t running;
	atomic_t runs;
	struct completion ended;
};

struct subject {
	atomic_t users;			/* 0 while there is no pool to use */
	struct completion unused;

	/* Constant while there are users. */
	struct tpool *pool;
	struct device *device;		/* owns the pool, or NULL */
	struct tpool_config config;	/* as at creation */
	struct tpool_ops ops;
	bool strict;			/* fixed bounds, and no task that may exceed them */
	u32 dice;
	struct tpool_group group;
	struct item shared[NR_SHARED];

	/* Set by the closer, before and after its calls. */
	atomic_t closing;
	atomic_t pool_closed;
	atomic_t group_closed;

	atomic_t strays;
	atomic_t workers;
	atomic_t busy_workers;
	atomic_t worker_starts;
	atomic_t terminations;
	atomic64_t accepted;
	atomic64_t cancelled;
	atomic64_t runs_begun;
	atomic64_t runs_ended;
	struct tpool_stats last_stats;	/* written by the terminated hook */
};

static inline u32 roll(struct rnd_state *rng, u32 sides)
{
	return prandom_u32_state(rng) % sides;
}

static inline bool subject_is_default(const struct subject *subject)
{
	return subject->pool == tpool_default;
}

/* main.c */
__printf(2, 3) bool check(bool holds, const char *fmt, ...);
void count(enum counter counter);

/* actions.c */
int actions_init(struct rnd_state *rng);
void actions_exit(struct rnd_state *rng);
void act_in_process(struct rnd_state *rng);
void act_in_interrupt(struct rnd_state *rng);
void replace_subject(struct rnd_state *rng);

/* item.c */
void item_init(struct item *item, enum item_kind kind, struct subject *subject,
	       struct tpool_group *group, u32 dice);
int item_submit(struct item *item, struct subject *subject, enum submit_call call);
int item_submit_batch(struct item **items, unsigned int nr, struct subject *subject);
int item_schedule(struct item *item, ktime_t delay);
void item_cancel(struct item *item, struct subject *subject, bool sync);
void item_check_over(struct item *item, const char *after);

/* round.c */
#define MAX_ROUND 8
void play_round(struct subject *subject, struct rnd_state *rng);

/* subject.c */
int subject_open(struct subject *subject, struct rnd_state *rng, bool use_default);
void subject_close(struct subject *subject, struct rnd_state *rng);
bool subject_get(struct subject *subject);
void subject_put(struct subject *subject);
struct tpool_group *subject_pick_group(struct subject *subject, struct rnd_state *rng);
struct tpool *subject_unhooked_pool(void);
void subject_before_run(struct tpool *pool, struct tpool_task *task);
void subject_after_run(struct tpool *pool);
void subject_check_stats(struct subject *subject);
void subject_tune(struct subject *subject, struct rnd_state *rng);

#endif /* _TORTURE_H */
