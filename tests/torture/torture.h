/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Actors do random things with items (tasks that keep their own books) to
 * subjects (pools that do) and lanes (groups that do), and compare the books
 * with what tpool promises.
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
#include "window.h"

/* No pool ever gets a larger max_size or a shorter expiry, from here or from run.sh. */
#define MAX_WORKERS	6
#define MIN_EXPIRY_MS	2

#define NR_SUBJECTS	5
#define NR_SHARED	8
#define MAX_ROUND	8
#define ANY_CPU		(-1)

/* What the reject hook fails with, so that it can be told from tpool's errors. */
#define REJECT_ERROR	(-ENOSPC)

enum counter {
	COUNT_ACCEPTED,
	COUNT_RAN,
	COUNT_DROPPED,
	COUNT_CANCELLED,
	COUNT_REFUSED,
	COUNT_EXPIRED,
	COUNT_DONE,
	COUNT_MOVED,
	COUNT_PLACED,
	COUNT_NESTED,
	COUNT_DEADLOCKS,
	COUNT_SIEGES,
	COUNT_FLOODED,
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
	ITEM_PARENT,	/* submits a child to its own pool, and waits for it */
	ITEM_CHILD,
	ITEM_STRAY,	/* frees itself */
	ITEM_BRIEF,	/* only keeps its books */
};

enum item_sharing {
	ITEM_OWNED,	/* has one submitter at a time */
	ITEM_KICKED,	/* submitted by a few rivals, and cancelled by none */
	ITEM_SHARED,	/* submitted and cancelled by all actors at once */
	ITEM_ROAMING,	/* likewise, and to any pool */
};

enum cancel_call {
	CANCEL,
	CANCEL_SYNC,
	CANCEL_DISABLE,
};

/* The CPU that a task has to run on, unless that or the pool's mask changes first. */
struct placement {
	int cpu;
	int node;
	bool whole_node;	/* any CPU of the node will do */
	int hotplug_mark;
	int mask_mark;
};

/* A lane's max_running, unless that changes first. */
struct lane_limit {
	unsigned int max_running;
	int mark;
};

/* When an item's first run began and ended, and its done came, by its lane's clock; or 0. */
struct turn {
	u64 begun;
	u64 ended;
	u64 done;
};

struct lane {
	struct tpool_group group;
	bool has_done;
	bool serial;			/* max_running is 1 for good */
	unsigned long serial_runs;	/* plain on purpose: only tpool orders the runs */

	struct window changes;
	atomic_t max_running;
	atomic_t running;
	atomic64_t clock;
	struct task_struct *in_done;	/* by xchg */

	/* Set before and after its shutdown. */
	atomic_t closing;
	atomic_t closed;
};

struct item {
	union {
		struct tpool_task task;
		struct tpool_future future;
		struct tpool_timed_task timed;
	};
	/* Plain on purpose: only tpool publishes these to the callbacks. */
	struct subject *subject;	/* NULL if roaming */
	struct lane *lane;
	enum item_kind kind;
	enum item_sharing sharing;
	bool can_drop;
	u32 dice;			/* decides what the callbacks do */
	void (*on_run)(struct item *item, u32 dice);
	void *data;
	struct turn *turn;

	/* The terms of an owned item's last submit. */
	unsigned int flags;
	unsigned long submitted;	/* jiffies */
	struct placement placement;
	struct lane_limit limit;
	atomic64_t due;

	atomic_t owed;			/* endings to come, counted before the submit */
	atomic_t endings;		/* those so far, and a periodic item's runs */
	atomic_t running;
	atomic_t runs;
	atomic_t dones;
	atomic_t disabled;
	struct window cancels;
	struct window disables;
	struct completion ended;	/* once for each of the endings */
};

struct subject {
	atomic_t users;			/* 0 while there is no pool to use */
	struct completion unused;

	/* Constant while there are users. */
	struct tpool *pool;
	struct device *device;		/* owns the pool, or NULL */
	struct tpool_config config;	/* as at creation */
	struct tpool_ops ops;
	bool bounded;			/* fixed bounds, and no task that may exceed them */
	bool workqueue;			/* from TPOOL_WORKQUEUE, and only ever resized */
	bool calm;			/* run.sh does not write to its files */
	u32 dice;
	struct lane lanes[2];		/* the second may have a done */
	struct item shared[NR_SHARED];

	/* Set by the closer, before and after its calls. */
	atomic_t closing;
	atomic_t closed;
	atomic_t abandoned;		/* it gets no new users, or they might always overlap */

	struct window mask_changes;
	atomic_t only_cpu;
	struct window nested_waits;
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

#define roll_among(rng, choices) (*({				\
	__auto_type __choices = &(choices);			\
								\
	&(*__choices)[roll(rng, ARRAY_SIZE(*__choices))];	\
}))

/* Takes one of several independent throws out of @dice. */
static inline u32 throw(u32 *dice, u32 sides)
{
	u32 result = *dice % sides;

	*dice /= sides;
	return result;
}

static inline bool subject_is_default(const struct subject *subject)
{
	return subject->pool == tpool_default;
}

static inline bool item_is_timed(const struct item *item)
{
	return item->kind == ITEM_TIMED || item->kind == ITEM_PERIODIC;
}

static inline bool item_has_done(const struct item *item)
{
	return item->lane && item->lane->has_done;
}

/* main.c */
__printf(2, 3) bool check(bool holds, const char *fmt, ...);
void count(enum counter counter);
bool next_step(void);

/* actions.c */
int actions_init(struct rnd_state *rng);
void actions_exit(struct rnd_state *rng);
void act_in_process(struct rnd_state *rng);
void act_in_interrupt(struct rnd_state *rng);
void replace_subject(struct rnd_state *rng);

/* item.c */
void item_init(struct item *item, enum item_kind kind, struct subject *subject, struct lane *lane,
	       u32 dice);
struct item *item_new(enum item_kind kind, struct subject *subject, struct lane *lane, u32 dice);
void item_end(struct item *item, enum counter how);
void item_done(struct tpool_task *task);
int item_collect(struct item *item, long timeout);
bool item_check_over(struct item *item, const char *after);
void item_free(struct item *item, const char *after);

/* calls.c */
int item_submit(struct item *item, struct subject *subject, u32 dice, unsigned int flags);
int item_submit_batch(struct item **items, unsigned int nr, struct subject *subject);
int item_schedule(struct item *item, struct subject *subject, ktime_t delay, ktime_t period);
int item_reschedule(struct item *item, struct subject *subject, ktime_t delay);
void item_cancel(struct item *item, struct subject *subject, enum cancel_call call);
int item_flush(struct item *item, struct subject *subject);

/* lane.c */
void lane_open(struct lane *lane, struct rnd_state *rng, bool has_done);
void lane_tune(struct lane *lane, struct rnd_state *rng);
void lane_close(struct lane *lane);
struct lane_limit lane_limit(struct lane *lane);
unsigned int lane_limit_since(struct lane *lane, struct lane_limit limit);
void lane_begin_run(struct item *item);
void lane_end_run(struct item *item);
void lane_begin_done(struct item *item);
void lane_end_done(struct lane *lane);
void check_turns(const struct turn *turns, unsigned int nr, unsigned int max_running);

/* placement.c */
int placement_init(void);
void placement_exit(void);
struct placement placement_for(struct subject *subject, int cpu);
void placement_check(struct subject *subject, struct placement placement);

/* The scenes: round.c, duel.c, nest.c, siege.c, flood.c and rally.c */
void play_round(struct subject *subject, struct rnd_state *rng);
int duel_init(void);
void duel_exit(void);
void play_duel(struct subject *subject, struct rnd_state *rng);
void play_parent(struct item *parent, u32 dice);
void play_siege(struct subject *subject, struct rnd_state *rng);
void play_flood(struct subject *subject, struct rnd_state *rng);
void play_rally(struct subject *subject, struct rnd_state *rng);

/* subject.c */
int subject_open(struct subject *subject, struct rnd_state *rng, bool use_default);
void subject_close(struct subject *subject, struct rnd_state *rng);
bool subject_get(struct subject *subject);
void subject_put(struct subject *subject);
struct lane *subject_pick_lane(struct subject *subject, struct rnd_state *rng);
unsigned int subject_worker_limit(const struct subject *subject);
void subject_check_stats(struct subject *subject);

/* hooks.c */
void roll_hooks(struct tpool_ops *ops, struct rnd_state *rng);
struct tpool *unhooked_pool(void);
void hook_before_run(struct tpool *pool, struct tpool_task *task);
void hook_after_run(struct tpool *pool);

/* settings.c */
void roll_config(struct subject *subject, struct rnd_state *rng);
void subject_tune(struct subject *subject, struct rnd_state *rng);

#endif /* _TORTURE_H */
