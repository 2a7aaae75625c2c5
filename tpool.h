/* SPDX-License-Identifier: GPL-2.0 */
/*
 * tpool: bounded, tunable thread pools for kernel modules.
 *
 * This is the whole public API. "Any context" below means any but NMI, raw
 * spinlocks and hard interrupts on PREEMPT_RT included.
 */
#ifndef _TPOOL_H
#define _TPOOL_H

#include <linux/atomic.h>
#include <linux/bits.h>
#include <linux/container_of.h>
#include <linux/err.h>
#include <linux/ktime.h>
#include <linux/limits.h>
#include <linux/list.h>
#include <linux/lockdep.h>
#include <linux/rbtree.h>
#include <linux/spinlock.h>
#include <linux/types.h>

struct cpumask;
struct device;
struct tpool;
struct tpool_group;
struct tpool_task;

#define TPOOL_MAX_THREADS	4096
#define TPOOL_MAX_POLL_US	1000
#define TPOOL_MAX_SLACK_US	1000000
#define TPOOL_NAME_SIZE		64	/* with the final NUL */

#define TPOOL_QUEUE_DIRECT	0
#define TPOOL_QUEUE_UNBOUNDED	UINT_MAX

#define TPOOL_FREEZABLE		BIT(0)	/* run no task during system sleep */
#define TPOOL_MEM_RECLAIM	BIT(1)	/* always keep one worker */
#define TPOOL_LOCK_SIZE		BIT(2)	/* sysfs cannot set core_size or max_size */
#define TPOOL_LOCK_QUEUE	BIT(3)	/* nor queue_capacity or queue_order */
#define TPOOL_LOCK_POLICY	BIT(4)	/* nor policy or expire_after_ms */
#define TPOOL_LOCK_GROWTH	BIT(5)	/* nor growth or grow_after_ms */
#define TPOOL_AUTO_NAME		BIT(6)	/* mend a name that is taken, too long or unfit */
#define TPOOL_STRICT		BIT(7)	/* a shard's tasks run on its CPUs alone */

#define TPOOL_SUBMIT_ATOMIC	BIT(0)	/* as tpool_submit_atomic() */
#define TPOOL_SUBMIT_FORCE	BIT(1)	/* queue it even if full; never evict or expire it */
#define TPOOL_SUBMIT_FRONT	BIT(2)	/* queue it ahead of the tasks that are there */
#define TPOOL_SUBMIT_NOQUEUE	BIT(3)	/* give it an idle or a new worker, or fail */

/**
 * enum tpool_drop_reason - why an accepted task will not run
 * @TPOOL_DROP_REJECTED: it found the pool saturated
 * @TPOOL_DROP_EVICTED: a newer task took its place in the queue
 * @TPOOL_DROP_SHUTDOWN: its pool or group was shut down
 * @TPOOL_DROP_EXPIRED: it was queued for &tpool_config.expire_after_ms
 *
 * Later releases may add reasons, so expect ones that are not listed.
 */
enum tpool_drop_reason {
	TPOOL_DROP_REJECTED,
	TPOOL_DROP_EVICTED,
	TPOOL_DROP_SHUTDOWN,
	TPOOL_DROP_EXPIRED,
};

/**
 * enum tpool_order - which queued task runs next
 * @TPOOL_ORDER_FIFO: the oldest
 * @TPOOL_ORDER_LIFO: the newest
 * @TPOOL_ORDER_PRIORITY: the oldest of the highest priority
 */
enum tpool_order {
	TPOOL_ORDER_FIFO,
	TPOOL_ORDER_LIFO,
	TPOOL_ORDER_PRIORITY,
};

/**
 * enum tpool_growth - when a pool starts a worker
 * @TPOOL_GROWTH_QUEUE_FIRST: below core_size, or once the queue is full
 * @TPOOL_GROWTH_THREADS_FIRST: whenever none is idle
 */
enum tpool_growth {
	TPOOL_GROWTH_QUEUE_FIRST,
	TPOOL_GROWTH_THREADS_FIRST,
};

/**
 * enum tpool_policy - what becomes of a task that finds the pool saturated
 * @TPOOL_POLICY_ABORT: the submit fails with -EAGAIN
 * @TPOOL_POLICY_DISCARD: it is dropped
 * @TPOOL_POLICY_DISCARD_OLDEST: the oldest queued task is dropped instead
 * @TPOOL_POLICY_CALLER_RUNS: the submitter runs it
 * @TPOOL_POLICY_BLOCK: the submitter waits for room
 * @TPOOL_POLICY_CUSTOM: it is passed to &tpool_ops.reject
 */
enum tpool_policy {
	TPOOL_POLICY_ABORT,
	TPOOL_POLICY_DISCARD,
	TPOOL_POLICY_DISCARD_OLDEST,
	TPOOL_POLICY_CALLER_RUNS,
	TPOOL_POLICY_BLOCK,
	TPOOL_POLICY_CUSTOM,
};

/**
 * enum tpool_scope - what a pool has a shard for, with its own queue and workers
 * @TPOOL_SCOPE_SYSTEM: the whole machine
 * @TPOOL_SCOPE_NODE: each NUMA node
 * @TPOOL_SCOPE_CPU: each CPU
 */
enum tpool_scope {
	TPOOL_SCOPE_SYSTEM,
	TPOOL_SCOPE_NODE,
	TPOOL_SCOPE_CPU,
};

typedef void (*tpool_run_fn)(struct tpool_task *task);
typedef void (*tpool_drop_fn)(struct tpool_task *task, enum tpool_drop_reason why);

/* Private. A kind of task is a row in the table of kinds, and some of these traits. */
#define __TPOOL_KIND_ROW	0x0f
#define __TPOOL_KIND_DROPPABLE	0x10	/* even without a drop callback */
#define __TPOOL_KIND_PROTECTED	0x20	/* from eviction and expiry */

enum tpool_task_kind {
	TPOOL_TASK_PLAIN,
	TPOOL_TASK_FUTURE = 1 | __TPOOL_KIND_DROPPABLE,
	TPOOL_TASK_TIMED = 2 | __TPOOL_KIND_PROTECTED,
};

/*
 * A unit of work, usually embedded in the caller's own structure. Every field
 * is private, and tagged with what protects it:
 *
 * I: changed only while no pool owns the task
 * L: the lock of the shard that owns it
 * P: the lock of the pool that owns it
 */
struct tpool_task {
	atomic_t claim;			/* who owns it, or did last */
	u32 since;			/* L: when it began to wait, in jiffies */
	union {				/* L; P from its start until its group's done */
		struct list_head link;
		struct rb_node node;
	};
	u64 ticket;			/* L: its turn */
	union {				/* I */
		u64 id;			/* tells it from earlier tasks at this address */
		u8 kind;
	};
	u8 state;			/* L: tpool_task_pending() reads without it */
	u8 flags;			/* L */
	union {				/* L: which one depends on the state */
		u16 sampled_us;
		u16 why;
		bool ran_inline;
	};
	int priority;			/* I */
	tpool_run_fn run;		/* I */
	struct tpool_group *group;	/* I */
	tpool_drop_fn drop;		/* I */
	struct list_head member;	/* P: on a list of its group */
};

/* As tpool_task_init(). May follow "static". */
#define DEFINE_TPOOL_TASK(name, run_fn, drop_fn)			\
	struct tpool_task name = { .run = (run_fn), .drop = (drop_fn) }

/**
 * struct tpool_future - a task with a result to wait for
 * @task: what to submit or cancel
 */
struct tpool_future {
	struct tpool_task task;
	/* private: */
	long (*call)(struct tpool_future *f);
	long result;			/* published by the change of status */
	raw_spinlock_t lock;
	int status;			/* under lock; reset by whoever claims the task */
	struct list_head waiters;	/* under lock */
};

/**
 * struct tpool_timed_task - a task that runs later, once or periodically
 * @task: what to cancel
 */
struct tpool_timed_task {
	struct tpool_task task;
	/* private: under the lock of the shard that owns it */
	ktime_t deadline;
	ktime_t period;
	bool fixed_rate;
	bool moved;			/* during this run of a series */
};

/* As tpool_timed_task_init(). May follow "static". */
#define DEFINE_TPOOL_TIMED_TASK(name, run_fn, drop_fn)			\
	struct tpool_timed_task name = {				\
		.task = { .run = (run_fn), .drop = (drop_fn), .kind = TPOOL_TASK_TIMED }, \
	}

/**
 * struct tpool_group_config - what makes a group a lane; zero is valid for all
 * @max_running: the most of its tasks that run at once. The others wait in the
 *	order of their acceptance, take up capacity, and use no worker.
 * @max_queued: with this many of its tasks queued, the pool is saturated for
 *	this group alone
 * @done: called for each task after its run, in the order of acceptance and one
 *	call at a time; may sleep. The task is the pool's until then, so only
 *	@done may free it or submit it again. Such a group takes plain tasks only.
 */
struct tpool_group_config {
	unsigned int max_running;
	unsigned int max_queued;
	tpool_run_fn done;
};

/* Private. Keeps tasks that are exempt from a bound from starving those who wait for room. */
struct tpool_fairness {
	const struct tpool_task *favoured;	/* let in above the bound, and still pending */
	unsigned int overtakes;
};

/* Private. Who waits for which tasks to end. */
struct tpool_ledger {
	u64 cutoff;			/* nobody waits for a ticket from this one on */
	unsigned int covered;		/* tasks that somebody waits for */
	struct rb_root_cached marks;
};

/* A set of tasks on one pool. Every field is private. */
struct tpool_group {
	struct tpool *pool;
	struct lock_class_key *key;
	/* The rest is under the pool's lock. */
	struct tpool_group_config config;
	unsigned long unfinished;
	u64 next_ticket;
	unsigned int nr_ticketed;	/* tasks that a flush would wait for */
	unsigned int nr_queued;		/* as max_queued counts them */
	unsigned int nr_ready;		/* those that wait for nothing but a worker */
	unsigned int nr_running;
	unsigned int nr_finished;	/* those that wait for done */
	unsigned int nr_ahead;
	unsigned int nr_behind;
	bool has_rules;			/* it has been configured or closed */
	bool closed;
	bool completing;		/* a call of done is due or in progress */
	struct list_head ahead[4];	/* pending tasks that max_running let pass, by class */
	struct list_head behind[4];	/* and those that it holds back */
	struct list_head delayed;
	struct rb_root_cached started;	/* by ticket, from their start until done is due */
	struct rb_root_cached blocked;
	struct tpool_fairness fairness;
	struct tpool_ledger flushers;
	struct list_head waiters;
};

/**
 * struct tpool_ops - a pool's hooks, all optional
 * @reject: takes a task that found the pool saturated under
 *	%TPOOL_POLICY_CUSTOM, in the submitter's context. The submit returns its
 *	result; with 0, the task is the handler's to finish, which for a future
 *	means submitting it somewhere.
 * @worker_start: called by each new worker; may sleep. What it stores is that
 *	worker's tpool_worker_data(). An error counts as a failed creation.
 * @worker_stop: called by a worker that leaves, if its start succeeded. The
 *	worker counts toward max_size until this returns.
 * @before_run: called before each task, by the thread that runs it
 * @after_run: called after each task, which may have been freed by then
 * @terminated: called once, after every other callback; may sleep. If no
 *	worker is left to wait for, the caller of the shutdown runs it.
 */
struct tpool_ops {
	int (*reject)(struct tpool *pool, struct tpool_task *task, bool may_sleep);
	int (*worker_start)(struct tpool *pool, void **worker_data);
	void (*worker_stop)(struct tpool *pool, void *worker_data);
	void (*before_run)(struct tpool *pool, struct tpool_task *task);
	void (*after_run)(struct tpool *pool);
	void (*terminated)(struct tpool *pool);
};

/**
 * struct tpool_config - a pool's settings; zero is valid for all but @max_size
 * @core_size: workers that stay when idle; at most @max_size
 * @max_size: the most workers, 1 to %TPOOL_MAX_THREADS
 * @keepalive_ms: how long any other worker stays idle before it leaves
 * @allow_core_timeout: whether core workers leave too
 * @queue_capacity: a number, %TPOOL_QUEUE_DIRECT or %TPOOL_QUEUE_UNBOUNDED
 * @queue_order: see &enum tpool_order
 * @growth: see &enum tpool_growth
 * @policy: see &enum tpool_policy
 * @nice: the workers' nice value, -20 to 19
 * @rt_priority: 0 for normal scheduling, or the SCHED_FIFO priority, 1 to 99
 * @poll_us: how long one idle worker looks for work before it sleeps, while
 *	its CPU has nothing else to run; at most %TPOOL_MAX_POLL_US
 * @flags: %TPOOL_FREEZABLE, %TPOOL_MEM_RECLAIM, %TPOOL_AUTO_NAME, %TPOOL_STRICT
 *	and TPOOL_LOCK_*; fixed at creation
 * @ops: the hooks, or NULL; fixed at creation
 * @data: what tpool_data() returns; fixed at creation
 * @grow_after_ms: while a task has waited this long for a worker, one more is
 *	started in each such period, up to @max_size; 0 for never
 * @expire_after_ms: a task that has been queued this long is dropped, unless it
 *	has no drop callback, is timed or was forced; 0 for never
 * @timer_slack_us: how late a timed task may start, so that close deadlines
 *	share an interrupt; at most %TPOOL_MAX_SLACK_US
 * @scope: see &enum tpool_scope; fixed at creation. The sizes, the capacity,
 *	the order and the policy apply to each shard.
 */
struct tpool_config {
	union {
		struct {
			unsigned int core_size;
			unsigned int max_size;
		};
		/* private: lets TPOOL_FIXED() evaluate its argument once */
		unsigned int __sizes[2];
		/* public: */
	};
	unsigned int keepalive_ms;
	bool allow_core_timeout;
	unsigned int queue_capacity;
	enum tpool_order queue_order;
	enum tpool_growth growth;
	enum tpool_policy policy;
	int nice;
	unsigned int rt_priority;
	unsigned int poll_us;
	unsigned int flags;
	const struct tpool_ops *ops;
	void *data;
	unsigned int grow_after_ms;
	unsigned int expire_after_ms;
	unsigned int timer_slack_us;
	enum tpool_scope scope;
};

/* Initialisers of struct tpool_config. */
#define TPOOL_FIXED(n) {						\
	.__sizes = { [0 ... 1] = (n) },					\
	.queue_capacity = TPOOL_QUEUE_UNBOUNDED,			\
}

#define TPOOL_SINGLE {							\
	.core_size = 1,							\
	.max_size = 1,							\
	.queue_capacity = TPOOL_QUEUE_UNBOUNDED,			\
	.flags = TPOOL_LOCK_SIZE | TPOOL_LOCK_QUEUE | TPOOL_LOCK_POLICY, \
}

#define TPOOL_CACHED {							\
	.max_size = TPOOL_MAX_THREADS,					\
	.keepalive_ms = 60000,						\
	.queue_capacity = TPOOL_QUEUE_DIRECT,				\
}

/* Like an unbound workqueue: it never refuses or drops, whatever root does. */
#define TPOOL_WORKQUEUE(max_active) {					\
	.max_size = (max_active) ?: 256,				\
	.keepalive_ms = 60000,						\
	.queue_capacity = TPOOL_QUEUE_UNBOUNDED,			\
	.growth = TPOOL_GROWTH_THREADS_FIRST,				\
	.timer_slack_us = 4000,						\
	.flags = TPOOL_AUTO_NAME | TPOOL_LOCK_QUEUE | TPOOL_LOCK_POLICY | TPOOL_LOCK_GROWTH, \
}

/**
 * struct tpool_stats - a snapshot of a pool
 * @threads: workers, those still being created included
 * @active: tasks that are running or have a worker on its way
 * @queued: tasks that wait for a worker, their own run or their turn in a group
 * @delayed: timed tasks that are not yet due
 * @blocked: submitters that wait for room
 * @largest: the peak of @threads, summed over the shards
 * @accepted: always the sum of @completed, @caller_ran, @dropped, @cancelled,
 *	@delayed, @queued and @active
 * @completed: runs that workers finished
 * @caller_ran: runs that submitters finished
 * @dropped: tasks dropped by a policy, by expiry or by a shutdown
 * @cancelled: cancels that returned true
 * @rejected: submits refused, or passed to &tpool_ops.reject, for lack of room
 * @spawned: workers started
 * @spawn_failures: attempts to start a worker that failed
 * @stalls: times that tasks waited for stall_warn_s while no run began or ended
 * @oldest_run_ms: the age of the longest run in progress, or 0
 */
struct tpool_stats {
	unsigned int threads;
	unsigned int active;
	unsigned int queued;
	unsigned int delayed;
	unsigned int blocked;
	unsigned int largest;
	u64 accepted;
	u64 completed;
	u64 caller_ran;
	u64 dropped;
	u64 cancelled;
	u64 rejected;
	u64 spawned;
	u64 spawn_failures;
	u64 stalls;
	unsigned int oldest_run_ms;
};

/* The pool named "default": shared by all modules, and tuned by root alone. */
extern struct tpool *tpool_default;

/**
 * tpool_create() - make a pool, and its directory in /sys/kernel/tpool
 * @config: its settings, which are copied
 * @name_fmt: printf format of its name: 1 to 63 printable ASCII characters,
 *	with no slash, space or leading dot. With %TPOOL_AUTO_NAME those three
 *	become underscores, a long name is cut, and a taken one gets a number.
 * @...: arguments for @name_fmt
 *
 * Context: May sleep.
 * Return: The pool, or an ERR_PTR(): -EINVAL, -EEXIST if the name is taken,
 * -ENOMEM, or why the first worker of a %TPOOL_MEM_RECLAIM pool did not start.
 */
__printf(2, 3)
struct tpool *tpool_create(const struct tpool_config *config, const char *name_fmt, ...);

/**
 * devm_tpool_create() - make a pool that is destroyed when a device is unbound
 * @dev: the device
 * @config: as for tpool_create()
 * @name_fmt: as for tpool_create()
 * @...: arguments for @name_fmt
 *
 * Context: May sleep.
 * Return: As tpool_create().
 */
__printf(3, 4)
struct tpool *devm_tpool_create(struct device *dev, const struct tpool_config *config,
				const char *name_fmt, ...);

/**
 * tpool_destroy() - shut a pool down, wait for it and free it
 * @pool: the pool; NULL and error pointers are ignored
 *
 * Queued tasks still run. Calls already waiting in the pool are waited for,
 * but no new call from outside its callbacks may race with this one.
 *
 * Context: May sleep. On tpool_default, or from one of the pool's own
 * callbacks, it warns and does nothing.
 */
void tpool_destroy(struct tpool *pool);

/**
 * tpool_get_config() - read a pool's present settings
 * @pool: the pool
 * @config: where to put them
 *
 * Context: Any context.
 */
void tpool_get_config(struct tpool *pool, struct tpool_config *config);

/**
 * tpool_reconfigure() - change a live pool's settings, all or none
 * @pool: the pool
 * @config: the new settings, with flags, ops, data and scope unchanged
 *
 * Context: May sleep.
 * Return: 0, -EINVAL, -EBUSY for a change to or from priority order with tasks
 * queued, -ESHUTDOWN, or -EPERM for tpool_default.
 */
int tpool_reconfigure(struct tpool *pool, const struct tpool_config *config);

/**
 * tpool_set_cpumask() - confine a pool's workers, present and future
 * @pool: the pool
 * @mask: the CPUs, of which at least one is online
 *
 * While all of them are offline the workers run elsewhere.
 *
 * Context: May sleep.
 * Return: 0, -EINVAL, -ESHUTDOWN, or -EPERM for tpool_default.
 */
int tpool_set_cpumask(struct tpool *pool, const struct cpumask *mask);

/**
 * tpool_prestart() - start the missing core workers
 * @pool: the pool
 *
 * They count as idle at once, and have their priority and CPUs when this
 * returns. A creation that fails is retried later.
 *
 * Context: May sleep.
 * Return: How many were missing, or -ESHUTDOWN.
 */
int tpool_prestart(struct tpool *pool);

/**
 * tpool_get_stats() - take one consistent snapshot of a pool
 * @pool: the pool, whose shards are read in turn
 * @stats: where to put it
 *
 * Context: Any context.
 */
void tpool_get_stats(struct tpool *pool, struct tpool_stats *stats);

/**
 * tpool_data() - get the data pointer that a pool was made with
 * @pool: the pool
 *
 * Context: Any context.
 * Return: &tpool_config.data.
 */
void *tpool_data(struct tpool *pool);

/**
 * tpool_task_init() - make a new task
 * @task: its memory, which is not that of a pending task
 * @run: does the work; may sleep
 * @drop: called in place of @run, in task context, and must not sleep. With
 *	NULL the task is never dropped.
 *
 * Either callback may free the task or submit it again.
 *
 * Context: Any context.
 */
void tpool_task_init(struct tpool_task *task, tpool_run_fn run, tpool_drop_fn drop);

/**
 * tpool_task_set_priority() - set a task's rank in a queue in priority order
 * @task: a task that is not pending
 * @priority: higher runs first; the default is 0
 *
 * Context: Any context.
 */
void tpool_task_set_priority(struct tpool_task *task, int priority);

/**
 * tpool_task_pending() - ask whether a task was accepted, and has not yet started or ended
 * @task: the task
 *
 * Context: Any context.
 * Return: Whether it is pending, on any pool.
 */
bool tpool_task_pending(const struct tpool_task *task);

/**
 * tpool_submit() - give a task to a pool
 * @pool: the pool
 * @task: the task
 *
 * A task that is running on @pool is accepted whatever the capacity, and runs
 * again after that run returns. After 0, or -EBUSY for a pending task, its next
 * run sees all that the caller stored before this call.
 *
 * Context: May sleep, and may run @task. Unless the policy is locked, hold no
 * lock that the pool's tasks take.
 * Return: 0, after which exactly one of these follows: run, drop, or a cancel
 * that returns true. Otherwise the caller keeps the task: -EAGAIN if the pool
 * is saturated, -EBUSY if the task is pending or being cancelled, -EPERM if it
 * is disabled, -ESHUTDOWN, -EDEADLK if one of the pool's own tasks would block,
 * -ERESTARTSYS if killed while blocked, -EINVAL, or what &tpool_ops.reject
 * returned.
 */
int tpool_submit(struct tpool *pool, struct tpool_task *task);

/**
 * tpool_submit_atomic() - give a task to a pool without sleeping or running it
 * @pool: the pool
 * @task: the task
 *
 * A drop that this causes is delivered soon after, by another thread.
 *
 * Context: Any context.
 * Return: As tpool_submit(), with -EAGAIN where that would block or run @task,
 * or cause a drop while about 1,024 others wait to be delivered.
 */
int tpool_submit_atomic(struct tpool *pool, struct tpool_task *task);

/**
 * tpool_submit_flags() - give a task to a pool, in a particular way
 * @pool: the pool
 * @task: the task
 * @flags: TPOOL_SUBMIT_*; %TPOOL_SUBMIT_NOQUEUE goes with neither
 *	%TPOOL_SUBMIT_FORCE nor %TPOOL_SUBMIT_FRONT
 *
 * Context: Any context with %TPOOL_SUBMIT_ATOMIC, or else as tpool_submit().
 * Return: As tpool_submit(). %TPOOL_SUBMIT_NOQUEUE gives -EAGAIN if no worker
 * can take @task now, whatever the policy, and also while @task is running.
 */
int tpool_submit_flags(struct tpool *pool, struct tpool_task *task, unsigned int flags);

/**
 * tpool_submit_on() - give a task to the shard that serves a CPU
 * @pool: the pool
 * @cpu: a possible CPU. If it is offline or not among the pool's CPUs, another
 *	shard serves it.
 * @task: the task
 * @flags: as for tpool_submit_flags()
 *
 * Context: As tpool_submit_flags().
 * Return: As tpool_submit_flags().
 */
int tpool_submit_on(struct tpool *pool, int cpu, struct tpool_task *task, unsigned int flags);

/**
 * tpool_submit_timeout() - give a task to a pool, waiting for room
 * @pool: the pool, whose policy is ignored
 * @task: the task
 * @timeout_jiffies: how long to wait, or %MAX_SCHEDULE_TIMEOUT
 *
 * Context: May sleep, interruptibly.
 * Return: As tpool_submit(), or -ETIMEDOUT, or -ERESTARTSYS on any signal.
 */
int tpool_submit_timeout(struct tpool *pool, struct tpool_task *task, long timeout_jiffies);

/**
 * tpool_submit_batch() - call tpool_submit() for several tasks, more cheaply
 * @pool: the pool
 * @tasks: the tasks, submitted in order up to the first error
 * @count: how many
 *
 * Context: As tpool_submit().
 * Return: How many were taken, or the error if none was.
 */
int tpool_submit_batch(struct tpool *pool, struct tpool_task **tasks, unsigned int count);

/**
 * tpool_cancel() - take back a pending task, or end a periodic one
 * @pool: the pool to take it from, or NULL for the one that accepted it last,
 *	which may have been destroyed since
 * @task: the task, which the caller keeps alive during the call
 *
 * Context: Any context.
 * Return: Whether it was pending on @pool. If so, drop is not called.
 */
bool tpool_cancel(struct tpool *pool, struct tpool_task *task);

/**
 * tpool_cancel_sync() - cancel a task and wait for its run or drop in progress
 * @pool: as for tpool_cancel()
 * @task: the task, which the caller keeps alive during the call
 *
 * Meanwhile, submitting it to @pool fails with -EBUSY. Then it may be freed,
 * unless its callback initialises it again: that makes another task.
 *
 * Context: May sleep. From the task's own callback it does not wait.
 * Return: As tpool_cancel().
 */
bool tpool_cancel_sync(struct tpool *pool, struct tpool_task *task);

/**
 * tpool_disable_sync() - cancel a task, wait for it, and keep it from being submitted
 * @pool: as for tpool_cancel_sync()
 * @task: as for tpool_cancel_sync()
 *
 * Every submit or schedule, to any pool, then fails with -EPERM until each
 * call of this has had its tpool_enable(), or the task is initialised again.
 * Calls nest up to 4,095 deep.
 *
 * Context: As tpool_cancel_sync().
 * Return: As tpool_cancel().
 */
bool tpool_disable_sync(struct tpool *pool, struct tpool_task *task);

/**
 * tpool_enable() - undo one tpool_disable_sync()
 * @task: the task
 *
 * Context: Any context. Warns if @task is not disabled.
 */
void tpool_enable(struct tpool_task *task);

/**
 * tpool_flush_task() - wait for a task's pending acceptance and its run in progress
 * @pool: as for tpool_cancel(); it may be tpool_default
 * @task: the task, which the caller keeps alive during the call
 *
 * A timed task that is not due becomes due now. Later acceptances are not
 * waited for.
 *
 * Context: May sleep, uninterruptibly.
 * Return: 1 if it waited, 0 if @task was idle on @pool, or -EDEADLK from the
 * task's own callback or as for tpool_future_wait().
 */
int tpool_flush_task(struct tpool *pool, struct tpool_task *task);

/**
 * tpool_flush() - wait for the tasks accepted before this call
 * @pool: the pool
 *
 * Timed tasks that are not yet due are not waited for.
 *
 * Context: May sleep, uninterruptibly.
 * Return: 0, -EDEADLK from the pool's own task, or -EPERM for tpool_default.
 */
int tpool_flush(struct tpool *pool);

/**
 * tpool_drain() - wait until nothing is queued or running
 * @pool: the pool, which goes on accepting tasks
 *
 * Context: May sleep, uninterruptibly.
 * Return: As tpool_flush().
 */
int tpool_drain(struct tpool *pool);

/**
 * tpool_shutdown() - refuse new tasks, and let the queued ones run
 * @pool: the pool
 *
 * Blocked submitters fail, and timed tasks that are not yet due are dropped.
 *
 * Context: May sleep, but waits for no task. Warns on tpool_default.
 */
void tpool_shutdown(struct tpool *pool);

/**
 * tpool_shutdown_now() - shut down, drop the queue and ask running tasks to stop
 * @pool: the pool
 *
 * Queued tasks without a drop callback still run. One that waits for its own
 * run to return is dropped after that run.
 *
 * Context: As tpool_shutdown().
 */
void tpool_shutdown_now(struct tpool *pool);

/**
 * tpool_await_termination() - wait until a shut down pool has no task or worker
 * @pool: the pool
 * @timeout_jiffies: how long to wait, or %MAX_SCHEDULE_TIMEOUT
 *
 * Context: May sleep, interruptibly.
 * Return: 0, -ETIMEDOUT, -ERESTARTSYS, or -EDEADLK from the pool's own callback.
 */
int tpool_await_termination(struct tpool *pool, long timeout_jiffies);

/**
 * tpool_should_stop() - ask whether the calling task should return early
 *
 * Context: Any context.
 * Return: Whether the caller is a task whose pool has had tpool_shutdown_now().
 */
bool tpool_should_stop(void);

/**
 * tpool_current() - get the pool whose worker the caller is
 *
 * Context: Any context.
 * Return: The pool; NULL in other threads, in interrupts and in inline runs.
 */
struct tpool *tpool_current(void);

/**
 * tpool_current_task() - get the task whose run the caller is in
 *
 * Context: Any context.
 * Return: Its address, the innermost if runs are inline; NULL in interrupts and
 * outside a run.
 */
struct tpool_task *tpool_current_task(void);

/**
 * tpool_worker_data() - get what &tpool_ops.worker_start stored for this worker
 *
 * Context: Any context.
 * Return: That pointer; NULL wherever tpool_current() is.
 */
void *tpool_worker_data(void);

/**
 * tpool_future_init() - make a new future
 * @f: its memory; every earlier wait on it has returned
 * @call: computes the result, and neither frees nor resubmits @f
 *
 * Context: Any context.
 */
void tpool_future_init(struct tpool_future *f, long (*call)(struct tpool_future *f));

/**
 * tpool_future_wait() - wait for a future's result
 * @f: a future that was accepted
 * @timeout_jiffies: how long to wait, or %MAX_SCHEDULE_TIMEOUT
 * @result: where to put the result, or NULL
 *
 * @f may be freed once every wait has returned, one with 0 or -ECANCELED.
 *
 * While a worker waits for its own pool, the pool starts another if none is left
 * to make progress.
 *
 * Context: May sleep, interruptibly, which includes kthread_stop() on the caller.
 * tpool_flush_task() is the uninterruptible wait.
 * Return: 0, -ECANCELED if it was dropped or cancelled, -ETIMEDOUT,
 * -ERESTARTSYS, or -EDEADLK if a worker's wait without a time-out could never
 * end. After the last three, @f is still the pool's.
 */
int tpool_future_wait(struct tpool_future *f, long timeout_jiffies, long *result);

/**
 * tpool_group_init() - make an empty group
 * @group: its memory, which lasts until a wait for it, or its shutdown, has seen it empty
 * @pool: the only pool that its tasks may be given to
 *
 * Context: Any context.
 */
void tpool_group_init(struct tpool_group *group, struct tpool *pool);

/**
 * __tpool_group_init() - make an empty group that lockdep can follow
 * @group: as for tpool_group_init()
 * @pool: as for tpool_group_init()
 * @key: its lock class, which tpool_group_init() supplies under lockdep
 *
 * Context: Any context.
 */
void __tpool_group_init(struct tpool_group *group, struct tpool *pool,
			struct lock_class_key *key);

#ifdef CONFIG_LOCKDEP
#define tpool_group_init(group, pool)					\
	__tpool_group_init(group, pool, ({ static struct lock_class_key __key; &__key; }))
#endif

/**
 * tpool_task_set_group() - put a task's future submissions in a group
 * @task: a task that is not pending
 * @group: the group, or NULL for none
 *
 * Context: Any context.
 */
void tpool_task_set_group(struct tpool_task *task, struct tpool_group *group);

/**
 * tpool_group_configure() - set a group's limits and its done callback
 * @group: the group
 * @config: the settings, which are copied. The limits bind queued tasks too.
 *
 * Context: May sleep, but waits for no task.
 * Return: 0, -EINVAL, or -EBUSY for a change of done while @group has tasks.
 */
int tpool_group_configure(struct tpool_group *group, const struct tpool_group_config *config);

/**
 * tpool_group_flush() - wait for a group's tasks that were accepted before this call
 * @group: the group, which may be on tpool_default
 *
 * Timed tasks that are not yet due are not waited for.
 *
 * Context: May sleep, uninterruptibly.
 * Return: 0, or -EDEADLK as for tpool_group_wait().
 */
int tpool_group_flush(struct tpool_group *group);

/**
 * tpool_group_wait() - wait until all of a group's tasks have ended
 * @group: the group; its timed tasks count from when they are scheduled
 * @timeout_jiffies: how long to wait, or %MAX_SCHEDULE_TIMEOUT
 *
 * Context: May sleep, interruptibly.
 * Return: 0, -ETIMEDOUT, -ERESTARTSYS, or -EDEADLK from the group's own task or
 * as for tpool_future_wait().
 */
int tpool_group_wait(struct tpool_group *group, long timeout_jiffies);

/**
 * tpool_group_shutdown() - take a group's tasks off its pool for good
 * @group: the group
 *
 * Refuses its new tasks and blocked submitters, drops the pending tasks that
 * can be dropped and the timed ones not yet due, and returns after its last
 * callback has returned. The module that owns those may then unload.
 *
 * Context: May sleep, uninterruptibly. From the group's own task it warns and
 * does nothing.
 */
void tpool_group_shutdown(struct tpool_group *group);

/**
 * tpool_timed_task_init() - make a new timed task
 * @t: its memory, which is not that of a pending task
 * @run: as for tpool_task_init(), but must not free a periodic task
 * @drop: as for tpool_task_init(). Shutdown ends a task that is not yet due
 *	even if this is NULL.
 *
 * Context: Any context.
 */
void tpool_timed_task_init(struct tpool_timed_task *t, tpool_run_fn run, tpool_drop_fn drop);

/**
 * tpool_schedule() - run a task once, no sooner than after a delay
 * @pool: the pool, which admits it when due whatever the capacity
 * @t: the task
 * @delay: up to %KTIME_MAX, on the monotonic clock; zero or less means now
 *
 * Context: Any context.
 * Return: 0, -EBUSY, -EPERM, -ESHUTDOWN or -EINVAL, as for tpool_submit().
 */
int tpool_schedule(struct tpool *pool, struct tpool_timed_task *t, ktime_t delay);

/**
 * tpool_reschedule() - schedule a task, or move its deadline, in one step
 * @pool: the pool
 * @t: the task. Of a periodic one, this moves the next occurrence.
 * @delay: as for tpool_schedule(). A task that is due and has not started is
 *	moved back, unless this is zero or less.
 *
 * Context: Any context.
 * Return: 1 if @t was pending on @pool, 0 if it was not, or an error as for
 * tpool_schedule().
 */
int tpool_reschedule(struct tpool *pool, struct tpool_timed_task *t, ktime_t delay);

/**
 * tpool_schedule_at_rate() - run a task at fixed times
 * @pool: the pool
 * @t: the task, to be freed only in its drop or after tpool_cancel_sync()
 * @delay: until the first run, as for tpool_schedule()
 * @period: between one start and the next; at least 1 ns
 *
 * Runs never overlap, and missed ticks merge into one. A cancel ends the
 * series, and so does shutdown, with one drop after any run in progress.
 *
 * Context: Any context.
 * Return: As tpool_schedule().
 */
int tpool_schedule_at_rate(struct tpool *pool, struct tpool_timed_task *t, ktime_t delay,
			   ktime_t period);

/**
 * tpool_schedule_with_gap() - run a task again and again, with a pause between
 * @pool: the pool
 * @t: the task, as for tpool_schedule_at_rate()
 * @delay: until the first run, as for tpool_schedule()
 * @gap: between one run's end and the next one's start; at least 1 ns
 *
 * Context: Any context.
 * Return: As tpool_schedule().
 */
int tpool_schedule_with_gap(struct tpool *pool, struct tpool_timed_task *t, ktime_t delay,
			    ktime_t gap);

#endif /* _TPOOL_H */
