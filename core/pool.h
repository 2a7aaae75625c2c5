/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A pool: a name, settings, hooks and shards.
 *
 * Locks nest in this order: the list of pools' mutex, pool->mutex, the pool's
 * lock, a shard's, then a future's or a frame bucket's. lock.h says how the
 * pool's lock and the shards' work together. A field's tag names what protects it:
 *
 * I:  set at creation, then constant
 * L:  the shard's lock
 * P:  the pool's lock
 * PL: written under both, read under either
 * C:  written under the pool's lock while the shards are coupled, so read under any lock
 * M:  pool->mutex
 * ML: written under the mutex and the shard's lock, read under either; MC likewise
 * G:  the list of pools' mutex
 * T:  used only by the thread that it belongs to
 */
#ifndef _TPOOL_POOL_H
#define _TPOOL_POOL_H

#include <linux/completion.h>
#include <linux/cpumask.h>
#include <linux/kobject.h>
#include <linux/mutex.h>
#include <linux/refcount.h>
#include <linux/workqueue.h>

#include "compat.h"
#include "tpool.h"

/* The most tasks, workers or waiters that are dealt with in one hold of a lock. */
#define TPOOL_BATCH 16

struct tpool_shard;
struct tpool_worker;

enum tpool_state {
	TPOOL_RUNNING,
	TPOOL_SHUTDOWN,
	TPOOL_STOPPING,
	TPOOL_TERMINATED,
};

/* What the layers above do for a shard. Unless it says otherwise, each is called locked. */
struct tpool_services {
	/* Unlocked: the whole life of a worker's thread. */
	void (*live)(struct tpool_worker *worker);
	/* Unlocked: the calling worker's thread is no longer as it should be. */
	void (*clean)(struct tpool_worker *worker);
	/* load.threads has gone up. */
	void (*start_workers)(struct tpool_shard *shard);
	/* Tasks have begun to wait. */
	void (*watch)(struct tpool_shard *shard);
	/* Admit every timed task that is due. May let go of the lock. */
	void (*catch_up)(struct tpool_shard *shard);
	/* A shard that is shut down has less left than before. */
	void (*wind_down)(struct tpool_shard *shard);
	/* The same, from a thread that may be kept for long. May let go of the lock. */
	void (*try_terminate)(struct tpool_shard *shard);
};

/* Some of a pool's shards. A bit is set under its shard's lock, and cleared under both. */
struct tpool_shard_set {
	atomic_t count;
	unsigned long *bits;
};

enum tpool_hook_state {
	TPOOL_HOOK_DUE,
	TPOOL_HOOK_RUNNING,
	TPOOL_HOOK_DONE,
};

struct tpool {
	/* Every task reads these, and none writes them. */
	struct tpool_shard *lone;		/* I: its one shard, or NULL if it has more */
	struct tpool_shard **route;		/* P, read without: the shard for each CPU */
	struct tpool_config config;		/* MC; flags, ops, data and scope are I */
	enum tpool_state state;			/* C: tpool_should_stop() reads without */
	struct tpool_ops ops;			/* I */
	const struct tpool_services *services;	/* I */
	unsigned int nr_shards;			/* I */
	struct tpool_ledger flushers;		/* P */
	struct tpool_shard_set idle;		/* may have nothing to do */
	struct tpool_shard_set backlogged;	/* may have tasks to spare */

	raw_spinlock_t lock ____cacheline_aligned_in_smp;	/* unused with a lone shard */
	unsigned int nr_reached;		/* P: shards locked beside the first */
	unsigned int nr_couplers;		/* P */
	unsigned int nr_observers;		/* P */
	struct rb_root task_waits;		/* C: callers who wait for one task */
	struct list_head drainers;		/* C */
	struct list_head own_waits;		/* C: its tasks that wait for it with no time-out */
	unsigned int nr_waiting_runs;		/* P: the runs that those hold up */
	atomic_t nr_deferred_drops;
	atomic_t next_worker_id;
	unsigned long faults_logged;		/* atomic bits: what its tasks have left behind */
	refcount_t users;			/* sleeping callers, queued work, and its owner */
	struct completion unused;

	struct tpool_shard *stalled;		/* P: the last one that was reported */

	enum tpool_hook_state terminated_hook;	/* P */
	unsigned int nr_closers;		/* P: callers who will see to its termination */
	bool closer_has_work;			/* P */
	struct list_head closers;		/* P: those of them who sleep */
	struct list_head awaiters;		/* P: wait for termination */
	struct work_struct terminate_work;

	struct mutex mutex;			/* never held by a worker, or across a callback */
	cpumask_var_t cpus;			/* M */
	cpumask_var_t scratch_cpus;		/* M */
	bool chose_cpus;			/* M: they are not the default ones */

	char name[TPOOL_NAME_SIZE];		/* I */
	struct hlist_node by_name;		/* G */
	struct kobject kobj;
	struct dentry *debugfs;			/* I */
	struct mutex census_mutex;		/* whoever holds it is the queues' debugfs walker */
	struct lock_class_key key;		/* stands for any of its tasks */
	struct rcu_head rcu;
	struct tpool_shard *shards[];		/* I: and a NULL */
};

#define tpool_for_each_shard(shard, pool)					\
	for (struct tpool_shard **__at = (pool)->shards; ((shard) = *__at); __at++)

/* Keeps tpool_destroy() waiting. */
static inline void tpool_get(struct tpool *pool)
{
	refcount_inc(&pool->users);
}

/* A pool's memory outlasts this by a grace period, so its caller may still unlock it. */
static inline void tpool_put(struct tpool *pool)
{
	if (refcount_dec_and_test(&pool->users))
		complete(&pool->unused);
}

/* Under a lock that @work takes before its tpool_put(). */
static inline void tpool_queue_work(struct tpool *pool, struct workqueue_struct *wq,
				    struct work_struct *work)
{
	if (queue_work(wq, work))
		tpool_get(pool);
}

/* Never waits, since no thread may be had to run @work. */
static inline void tpool_cancel_work(struct tpool *pool, struct work_struct *work)
{
	if (cancel_work(work))
		tpool_put(pool);
}

static __always_inline struct tpool_shard *tpool_route(struct tpool *pool, int cpu)
{
	return pool->lone ?: READ_ONCE(pool->route[cpu]);
}

static __always_inline struct tpool_shard *tpool_local_shard(struct tpool *pool)
{
	return likely(pool->lone) ? pool->lone : READ_ONCE(pool->route[raw_smp_processor_id()]);
}

#endif /* _TPOOL_POOL_H */
