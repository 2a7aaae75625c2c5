/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The structures behind tpool.h, and their locking.
 *
 * Locks nest in this order: tpool_list_mutex, pool->mutex, pool->lock, then a
 * future's lock or a frame bucket's. A field's tag names what protects it:
 *
 * I:  set at creation, then constant
 * L:  pool->lock
 * M:  pool->mutex
 * ML: written under both, read under either
 * G:  tpool_list_mutex
 * T:  used only by the thread that it belongs to
 */
#ifndef _TPOOL_INTERNAL_H
#define _TPOOL_INTERNAL_H

#undef pr_fmt
#define pr_fmt(fmt) "tpool: " fmt

#include <linux/cpumask.h>
#include <linux/hashtable.h>
#include <linux/kobject.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/sched.h>
#include <linux/workqueue.h>

#include "compat.h"
#include "policy.h"

/* The most tasks or workers that are dealt with in one hold of pool->lock. */
#define TPOOL_BATCH		16

#define TPOOL_SAMPLE_PERIOD	128
#define TPOOL_LATENCY_BUCKETS	32

/* The ticket of a timed task that is not due: no flush waits for it. */
#define TPOOL_NO_TICKET		U64_MAX

enum tpool_state {
	TPOOL_RUNNING,
	TPOOL_SHUTDOWN,
	TPOOL_STOPPING,
	TPOOL_TERMINATED,
};

/* Where a task is, for as long as a pool owns it. */
enum tpool_task_state {
	TPOOL_TASK_QUEUED,	/* in pool->queue */
	TPOOL_TASK_HANDED,	/* on pool->handed */
	TPOOL_TASK_HELD,	/* the next of its own call */
	TPOOL_TASK_DELAYED,	/* in pool->timers */
	TPOOL_TASK_RUNNING,	/* a future or periodic task; others are let go first */
	TPOOL_TASK_DROPPING,	/* on pool->drops, or the next of its own call */
};

/*
 * A run or drop in progress. It holds all that the pool needs afterwards,
 * since the callback may free the task. All fields are L, but the calling
 * thread reads those that it set without the lock.
 */
struct tpool_call {
	struct hlist_node node;
	struct tpool_task *task;	/* only an address, unless owned */
	struct tpool_task *next;	/* the same task, submitted again */
	struct task_struct *thread;
	struct tpool_group *group;
	void *function;			/* the client's, which a future's run wraps */
	u64 ticket;
	unsigned long started;		/* jiffies */
	u32 id;
	u32 queued_us;			/* 0 unless sampled */
	u32 started_us;			/* T */
	u32 ended_us;			/* T */
	bool owned;			/* the task is TPOOL_TASK_RUNNING */
	bool is_drop;
};

enum tpool_worker_state {
	TPOOL_WORKER_AWAKE,
	TPOOL_WORKER_POLLING,
	TPOOL_WORKER_ASLEEP,
	TPOOL_WORKER_RETIRED,
};

struct tpool_worker {
	struct tpool *pool;		/* I */
	struct task_struct *thread;	/* I: we hold a reference */
	void *data;			/* T */
	bool in_inline_run;		/* T */
	enum tpool_worker_state state;	/* L: read without it when polling */
	unsigned long idle_since;	/* L */
	struct list_head link;		/* L: on pool->idle or pool->exited */
	struct list_head sibling;	/* M: on pool->workers */
	struct tpool_call call;
};

/* Bucket n counts the samples below 2^n microseconds; the last has the rest. */
struct tpool_histogram {
	u64 buckets[TPOOL_LATENCY_BUCKETS];
	u64 sum_us;
};

struct tpool {
	raw_spinlock_t lock;

	/* What every task writes shares a cache line, away from those who spin on the lock. */
	u64 accepted ____cacheline_aligned_in_smp;	/* L */
	u64 completed;			/* L */
	u64 next_ticket;		/* L: tickets tell a flush whom to wait for */
	struct tpool_queue queue;	/* L */

	enum tpool_state state;		/* L: tpool_should_stop() reads without it */
	struct tpool_load load;		/* L */
	unsigned int nr_handed;		/* L */
	unsigned int nr_seeking;	/* L: workers about to look for a task */
	unsigned int nr_users;		/* L: calls that let go of the lock midway */
	unsigned int nr_detours;	/* L: reasons to keep off the fast paths */
	struct list_head handed;	/* L: tasks that were promised a worker */
	struct list_head idle;		/* L: the most recently idle first */
	struct list_head flushers;	/* L */
	struct tpool_config config;	/* ML; flags, ops and data are I */
	struct tpool_stats stats;	/* L: those that have no field above */
	struct tpool_ops ops;		/* I */
	DECLARE_HASHTABLE(calls, 7);	/* L: by the address of the task */

	unsigned int nr_inline;		/* L */
	unsigned int nr_dropping;	/* L: drops not yet returned from */
	unsigned int nr_rejecting;	/* L: calls of ops.reject in progress */
	struct list_head drops;		/* L: those that wait for drop_work */
	struct kthread_work drop_work;

	struct list_head blocked;	/* L: submitters, oldest first */
	struct list_head drainers;	/* L */
	struct list_head cancellers;	/* L */
	struct list_head creator;	/* L: waits for the first worker */
	struct list_head watchers;	/* L: wait for termination */

	unsigned int nr_live;		/* L: of load.threads, those that have started */
	unsigned int nr_starting;	/* L: kthreads that have yet to report */
	unsigned int nr_kthreads;	/* L: from before creation until joined */
	unsigned int next_worker_id;	/* L */
	unsigned int backoff_ms;	/* L: 0 unless the last creation failed */
	u64 retry_at;			/* L: jiffies */
	int spawn_error;		/* L */
	bool has_poller;		/* L */
	bool terminating;		/* L */
	struct list_head exited;	/* L: workers to join */
	struct delayed_work spawn_work;
	struct work_struct reap_work;
	struct timer_list keepalive_timer;

	struct timerqueue_head timers;	/* L */
	struct hrtimer timer;		/* armed under the lock, for the first of timers */
	struct kthread_work timer_work;

	struct tpool_histogram wait_time;	/* L */
	struct tpool_histogram run_time;	/* L */

	struct mutex mutex;		/* never held across a callback or a wait for one */
	struct list_head workers;	/* M */
	cpumask_var_t cpus;		/* M */
	cpumask_var_t usable_cpus;	/* M: scratch space */

	char name[TPOOL_NAME_SIZE];	/* I */
	struct list_head link;		/* G */
	struct kobject kobj;
	struct dentry *debugfs;		/* I */
	struct lock_class_key key;	/* stands for any of its tasks */
	struct lock_class_key reap_key;
};

/* A sleeping caller. Its fields are under the lock of the list that it is on. */
struct tpool_waiter {
	struct list_head link;
	struct task_struct *thread;
	int result;
};

struct tpool_flusher {
	struct tpool_waiter waiter;
	u64 cutoff;			/* L */
	unsigned int remaining;		/* L: outstanding tasks with a ticket below cutoff */
};

enum tpool_frame_kind {
	TPOOL_IN_INLINE_RUN	= BIT(0),
	TPOOL_IN_DROP		= BIT(1),
	TPOOL_IN_REJECT		= BIT(2),
	TPOOL_IN_TERMINATED	= BIT(3),
	/* What a flush waits for, and what termination does. */
	TPOOL_IN_TASK		= TPOOL_IN_INLINE_RUN | TPOOL_IN_DROP,
	TPOOL_IN_CALLBACK	= TPOOL_IN_TASK | TPOOL_IN_REJECT | TPOOL_IN_TERMINATED,
};

/* Marks a thread or interrupt as being inside a callback that no worker made. */
struct tpool_frame {
	struct hlist_node node;		/* under its bucket's lock; the rest is I */
	struct task_struct *thread;
	unsigned int level;
	enum tpool_frame_kind kind;
	struct tpool *pool;
	struct tpool_group *group;
};

/* For pool->calls. A narrow key is the cheaper to hash. */
static __always_inline u32 tpool_call_key(const struct tpool_task *task)
{
	return (unsigned long)task;
}

/* Tasks that a flush would wait for. */
static inline unsigned int tpool_outstanding(const struct tpool *pool)
{
	return pool->load.assigned + pool->load.held + pool->queue.length + pool->nr_inline +
	       pool->nr_dropping;
}

/* Lets interrupts and other threads in, between the steps of a long job. */
static inline void tpool_relax(struct tpool *pool)
{
	raw_spin_unlock_irq(&pool->lock);
	cond_resched();
	raw_spin_lock_irq(&pool->lock);
}

/*
 * Below, functions marked "locked" are called with pool->lock held. Those
 * marked "relocks" too, from process context, and may drop it for a while.
 */

/* tpool.c */
extern struct kthread_worker *tpool_helper;
extern struct workqueue_struct *tpool_wq;

/* cancel.c, locked */
void tpool_unlink(struct tpool *pool, struct tpool_task *task);
bool tpool_is_being_cancelled(struct tpool *pool, const struct tpool_task *task);
void tpool_wake_cancellers(struct tpool *pool, const struct tpool_task *task);

/* context.c */
void tpool_context_init(void);
void tpool_frame_enter(struct tpool_frame *frame);
void tpool_frame_exit(struct tpool_frame *frame);
const struct tpool_frame *tpool_frame_find(unsigned int kinds, const void *owner);
struct tpool_worker *tpool_this_worker(void);
bool tpool_is_inside(struct tpool *pool, unsigned int kinds);

/* debug.c */
__printf(3, 4) void tpool_complain(const char *name, const char *subject, const char *fmt, ...);
void tpool_report_leak(struct tpool *pool, void *function);

/* debugfs.c */
void tpool_debugfs_init(void);
void tpool_debugfs_exit(void);
void tpool_debugfs_add(struct tpool *pool);
void tpool_record_latency(struct tpool *pool, const struct tpool_call *call);	/* locked */

/* drop.c; the first two relock, the next two are locked */
void tpool_drop(struct tpool *pool, struct tpool_task *task, enum tpool_drop_reason why);
void tpool_drop_pending(struct tpool *pool, struct tpool_task *task);
void tpool_drop_later(struct tpool *pool, struct tpool_task *task, enum tpool_drop_reason why);
void tpool_defer_drop(struct tpool *pool, struct tpool_task *task);
void tpool_drop_work(struct kthread_work *work);

/* future.c, locked */
void tpool_future_reset(struct tpool_task *task);
void tpool_future_finish(struct tpool_task *task, int status);

/* group.c, locked */
void tpool_group_put(struct tpool_group *group);

/* params.c */
struct tpool *tpool_create_default(void);

/* pool.c */
extern struct list_head tpool_list;
extern struct mutex tpool_list_mutex;	/* protects tpool_list */
struct tpool *tpool_create_named(const struct tpool_config *config, const struct cpumask *cpus,
				 const char *name);
void tpool_free(struct tpool *pool);

/* sched.c */
int tpool_sched_init(void);
void tpool_sched_exit(void);
void tpool_default_cpus(struct cpumask *cpus);
int tpool_check_cpus(const char *name, const struct cpumask *cpus);
int tpool_change_cpus(struct tpool *pool, const struct cpumask *cpus);
void tpool_apply_priority(struct tpool *pool);
void tpool_attach_worker(struct tpool_worker *worker);
void tpool_detach_worker(struct tpool_worker *worker);
bool tpool_is_frozen(const struct tpool *pool);

/* shutdown.c; the first is locked, the next two relock */
void tpool_wind_down(struct tpool *pool);
void tpool_try_terminate(struct tpool *pool);
void tpool_drop_stranded(struct tpool *pool);
void tpool_terminate(struct tpool *pool);

/* spawn.c; the first three are locked */
void tpool_give_up_unborn(struct tpool *pool, unsigned int keep);
void tpool_add_workers(struct tpool *pool, unsigned int count);
void tpool_staff_queue(struct tpool *pool);
int tpool_start_first_worker(struct tpool *pool);
int tpool_thread(void *data);
void tpool_spawn_work(struct work_struct *work);
void tpool_reap_work(struct work_struct *work);

/* submit.c, locked */
void tpool_admit_due(struct tpool *pool, struct tpool_task *task);
void tpool_admit_blocked(struct tpool *pool);
void tpool_fail_blocked(struct tpool *pool, const struct tpool_group *group);
void tpool_retry_blocked(struct tpool *pool);

/* sysfs.c */
int tpool_sysfs_init(void);
void tpool_sysfs_exit(void);
int tpool_sysfs_add(struct tpool *pool);
extern const struct kobj_type tpool_ktype;

/* timed.c; the first two relock, the next three are locked */
void tpool_timers_catch_up(struct tpool *pool);
void tpool_timers_drop_all(struct tpool *pool);
void tpool_timed_remove(struct tpool *pool, struct tpool_task *task);
void tpool_timed_start(struct tpool_task *task);
void tpool_timed_repeat(struct tpool *pool, struct tpool_task *task);
void tpool_timers_init(struct tpool *pool);
void tpool_timers_exit(struct tpool *pool);

/* wait.c; the first two relock, the rest are locked */
int tpool_waiter_sleep(raw_spinlock_t *lock, struct list_head *list, struct tpool_waiter *waiter,
		       unsigned int state, long timeout);
int tpool_sleep(struct tpool *pool, struct list_head *list, struct tpool_waiter *waiter,
		unsigned int state, long timeout);
void tpool_waiter_wake(struct tpool_waiter *waiter, int result);
void tpool_wake_all(struct list_head *list, int result);
void tpool_put_user(struct tpool *pool);
void tpool_settle(struct tpool *pool, u64 ticket, struct tpool_group *group);

/* worker.c; the first two relock, the next three are locked */
void tpool_work(struct tpool_worker *worker);
void tpool_retire_all_due(struct tpool *pool);
void tpool_retire_due(struct tpool *pool);
unsigned int tpool_lasting_size(const struct tpool *pool);
void tpool_wake_worker(struct tpool *pool);
void tpool_keepalive_timer(struct timer_list *timer);

/* Locked. Wakes an idle worker unless enough are on their way already. */
static __always_inline void tpool_kick(struct tpool *pool)
{
	if (!list_empty(&pool->idle) && pool->nr_handed + pool->queue.length > pool->nr_seeking)
		tpool_wake_worker(pool);
}

/* Locked. The task with @ticket has ended. */
static __always_inline void tpool_tell_flushers(struct tpool *pool, u64 ticket)
{
	struct tpool_flusher *flusher, *next;

	list_for_each_entry_safe(flusher, next, &pool->flushers, waiter.link)
		if (ticket < flusher->cutoff && unlikely(!--flusher->remaining))
			tpool_waiter_wake(&flusher->waiter, 0);
}

#endif /* _TPOOL_INTERNAL_H */
