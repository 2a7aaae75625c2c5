/* SPDX-License-Identifier: GPL-2.0 */
/* A shard: a lock, a queue, counters, idle workers and the calls in progress. */
#ifndef _TPOOL_SHARD_H
#define _TPOOL_SHARD_H

#include <linux/hashtable.h>
#include <linux/kthread.h>

#include "core/latency.h"
#include "core/pool.h"
#include "policy.h"

/* Why tasks have to leave the fast path. tpool_update_detours() alone derives these. */
enum tpool_detour {
	TPOOL_DETOUR_HOOKS	= BIT(0),	/* before_run or after_run */
	TPOOL_DETOUR_SIBLINGS	= BIT(1),	/* the pool has other shards */
	TPOOL_DETOUR_OVERSIZE	= BIT(2),	/* there may be more workers than max_size */
	TPOOL_MILD_DETOURS	= BIT(3) - 1,
	TPOOL_DETOUR_CLOSING	= BIT(3),	/* the pool is shut down */
	TPOOL_DETOUR_BLOCKED	= BIT(4),	/* submitters wait, or one was favoured */
	TPOOL_DETOUR_OBSERVED	= BIT(5),	/* a caller has to hear of each submit or ending */
	TPOOL_DETOUR_WAITING	= BIT(6),	/* a worker waits for its own pool */
	TPOOL_DETOUR_COUPLED	= BIT(7),	/* its lock is only to be had with the pool's */
};

/* What a submitter that was not admitted has to wait for. */
enum tpool_lack {
	TPOOL_LACKS_PLACE,	/* a worker or room in the queue */
	TPOOL_LACKS_ROOM,	/* room in the queue, as its group may not use a worker now */
	TPOOL_LACKS_SHARE,	/* room within its group's max_queued */
	TPOOL_LACKS_NOTHING,
};

/* All fields are L unless they say otherwise. */
struct tpool_shard {
	raw_spinlock_t lock;

	/* What every task writes shares a cache line, away from those who spin on the lock. */
	u64 accepted ____cacheline_aligned_in_smp;
	u64 completed;
	u64 next_ticket;
	struct tpool_queue queue;

	struct tpool *pool;		/* I */
	struct tpool_load load;
	unsigned int detours;
	unsigned int sure_limit;	/* tpool_sure_limit(), or 0 unless the detours are mild */
	int tag;			/* I: stands for it in a task's claim */
	unsigned int nr_promised;
	unsigned int nr_looking;	/* workers that are awake, and about to look for a task */
	unsigned int max_looking;	/* more would only wait for a CPU */
	bool has_siblings;		/* I */
	bool steals;			/* I: it shares its tasks with them */
	bool pool_locked;		/* PL: whoever holds it holds the pool's lock too */
	bool watching;			/* watch_timer or its work is due */
	bool frozen;			/* its tasks wait for the system to wake */
	unsigned int flush_left;	/* its tasks with tickets below flush_cutoff */
	u64 flush_cutoff;		/* 0 unless it has a part in a flush */
	u64 next_sample;		/* a ticket */
	struct list_head promised;	/* tasks that have a worker of their own coming */
	struct list_head idle;		/* workers, the most recently idle first */
	struct list_head runs;		/* calls, the earliest started first */
	struct hlist_head streaks;	/* the calls of a few workers that run task after task */
	unsigned int nr_streaks;
	DECLARE_HASHTABLE(calls, 7);	/* all other calls, by their task */

	struct tpool_queue waiting;	/* parked tasks, and held ones as its kept */
	struct tpool_stats stats;	/* those that have no field here */
	u64 runs_before_done;		/* that have returned; done is what completes them */
	unsigned int nr_inline;
	unsigned int nr_dropping;	/* drops not yet returned from */
	unsigned int nr_rejecting;	/* calls of ops.reject in progress */
	unsigned int nr_waiting_workers;	/* in a wait for their own pool */
	unsigned int nr_stuck;		/* P: scratch space of deadlock.c */
	struct list_head drops;		/* those that wait for the helper */
	struct work_struct chores;

	struct rb_root_cached blocked[TPOOL_LACKS_SHARE];	/* submitters, in their turn */
	struct list_head blocked_by_policy;	/* all submitters are on one of these two */
	struct list_head blocked_by_choice;
	u64 next_blocked;
	struct tpool_fairness fairness;

	unsigned int index;		/* I: its CPU or node */
	int node;			/* I */
	unsigned int nr_ties;		/* its tasks, calls and submitters that concern others */
	bool coupled;			/* PL: the pool has couplers */
	bool observed;			/* PL: the pool has observers */
	u64 stole_at;			/* by local_clock() */
	struct tpool_shard *substitute;	/* PL: takes its tasks, as it has no CPU; else NULL */

	struct timer_list watch_timer;
	struct tpool_crew *crew;	/* I: these three belong to the layers above */
	struct tpool_timers *timers;	/* I */
	struct tpool_watch *watch;	/* I */
	struct tpool_latency latency;
};

/*
 * Delivers deferred drops and works off backlogs, for each shard apart from the
 * others. Its work never allocates, and never waits for a task.
 */
extern struct workqueue_struct *tpool_helper;

int tpool_shard_init(struct tpool_shard *shard, struct tpool *pool, unsigned int index, int node);
void tpool_shard_publish(struct tpool_shard *shard);
void tpool_shard_exit(struct tpool_shard *shard);
struct tpool_shard *tpool_shard_by_claim(int claim);
void tpool_update_detours(struct tpool_shard *shard);
void tpool_request_chores(struct tpool_shard *shard);
unsigned int tpool_home_index(const struct tpool *pool, int cpu);

static __always_inline void tpool_assert_locked(struct tpool_shard *shard)
{
	lockdep_assert_held(&shard->lock);
}

static __always_inline void tpool_assert_pool_locked(struct tpool *pool)
{
	lockdep_assert_held(pool->lone ? &pool->lone->lock : &pool->lock);
}

/* Tasks in the queue that have no worker coming for them. */
static inline unsigned int tpool_shard_backlog(const struct tpool_shard *shard)
{
	return tpool_backlog(&shard->pool->config, &shard->load, shard->queue.length);
}

/* Tasks that take up capacity. */
static inline unsigned int tpool_nr_queued(const struct tpool_shard *shard)
{
	return tpool_shard_backlog(shard) + shard->load.held;
}

/* Tasks that wait for nothing but a worker. */
static __always_inline unsigned int tpool_nr_ready(const struct tpool_shard *shard)
{
	return shard->nr_promised + shard->queue.length;
}

/* The one of those, of which there are some, that a worker is to take next. */
static __always_inline struct tpool_task *tpool_first_ready(struct tpool_shard *shard)
{
	if (shard->nr_promised)
		return list_first_entry(&shard->promised, struct tpool_task, link);
	return tpool_queue_first(&shard->queue);
}

static inline unsigned int tpool_nr_on_workers(const struct tpool_shard *shard)
{
	return shard->load.assigned - shard->nr_promised;
}

/* Tasks that a flush would wait for. */
static inline unsigned int tpool_outstanding(const struct tpool_shard *shard)
{
	return shard->load.assigned + shard->load.held + shard->queue.length + shard->nr_inline +
	       shard->nr_dropping;
}

/* While it has ties, whoever locks @shard may go on to touch groups and other shards. */
static inline void tpool_tie(struct tpool_shard *shard, int change)
{
	if (likely(!shard->has_siblings))
		return;
	shard->nr_ties += change;
	tpool_update_detours(shard);
}

static __always_inline void tpool_watch(struct tpool_shard *shard)
{
	if (unlikely(!shard->watching))
		shard->pool->services->watch(shard);
}

#endif /* _TPOOL_SHARD_H */
