/* SPDX-License-Identifier: GPL-2.0 */
/* The benchmark runs each workload on several rivals, through one interface. */
#ifndef _TPOOL_BENCH_H
#define _TPOOL_BENCH_H

#include <linux/atomic.h>
#include <linux/completion.h>
#include <linux/hash.h>
#include <linux/kthread.h>
#include <linux/mutex.h>
#include <linux/sched/clock.h>
#include <linux/semaphore.h>
#include <linux/workqueue.h>

#include "profile/marks.h"
#include "tpool.h"

#define BENCH_WORKERS	2
#define BENCH_CAPACITY	64
#define BENCH_MAX_SIZES	8

struct bench_task;
struct executor;
struct seq_file;
struct thread_slot;

typedef void (*bench_body_fn)(struct bench_task *task);

/* Aligned, so that no two share a cache line. */
struct bench_task {
	union {
		struct tpool_task pooled;
		struct tpool_future future;
		struct {
			struct work_struct work;
			struct completion worked;
		};
		struct {
			struct kthread_work lane_work;
			unsigned int lane;
		};
	};
	bench_body_fn body;		/* NULL in an empty task */
	atomic_t runs;
	atomic_t drops;
	struct executor *executor;
	ktime_t stamp;			/* the submitter's until submitted, then the body's */
} ____cacheline_aligned;

/*
 * @submit takes an array, so that no rival pays for an indirect call per task,
 * and returns how many it accepted. Those after @destroy are optional: @start
 * makes the threads that are not made on demand, @submit_on reaches the threads
 * of another CPU, and @wait waits for each task by itself, in place of a flush.
 */
struct executor_ops {
	bool is_tpool;
	size_t task_bytes;
	int (*create)(struct executor *e);
	unsigned int (*submit)(struct executor *e, struct bench_task *tasks, unsigned int count);
	void (*flush)(struct executor *e);
	void (*destroy)(struct executor *e);
	int (*start)(struct executor *e);
	void (*init_task)(struct bench_task *task, unsigned int index);
	bool (*submit_atomic)(struct executor *e, struct bench_task *task);
	bool (*submit_on)(struct executor *e, struct bench_task *task, int cpu);
	void (*wait)(struct bench_task *tasks, unsigned int count);
};

/* A way to run tasks, with its settings. */
struct rival {
	const char *name;
	const struct executor_ops *ops;
	struct tpool_config pool_config;	/* but for the sizes */
	unsigned int priority_levels;		/* 0 for all of bench_priority() */
	unsigned int workqueue_flags;
	bool slow;				/* is given fewer tasks */
};

/* An instance of a rival, and the tasks for it. */
struct executor {
	const struct rival *rival;
	unsigned int workers;
	unsigned int count;
	struct bench_task *tasks;	/* @count of them, then one to hold each worker */
	void *context;			/* for the bodies */
	struct completion held;
	struct completion released;
	union {
		struct {
			struct tpool *pool;
			struct tpool_group group;
		};
		struct {
			struct workqueue_struct *workqueue;
			struct semaphore room ____cacheline_aligned;
		};
		struct kthread_worker **lanes;
		struct {
			struct mutex slot_lock;	/* guards the next two */
			struct thread_slot *slots;
			unsigned int next_slot;
		};
	};
};

/* One measurement of one rival. */
struct sample {
	struct seq_file *out;
	const struct workload *workload;
	const struct rival *rival;
	unsigned int size;
	unsigned int round;		/* 0 is the warm-up, which is not reported */
};

struct workload {
	const char *name;
	int (*measure)(const struct sample *s);
	const struct rival *const *rivals;	/* ends with NULL */
	unsigned int sizes[BENCH_MAX_SIZES];	/* what a size counts is up to @measure */
	unsigned int rounds;			/* with 1 there is no warm-up */
};

#define RIVALS(...) ((const struct rival *const []){ __VA_ARGS__, NULL })
#define AGAINST_ALL(...) \
	RIVALS(__VA_ARGS__, &rival_unbound, &rival_percpu, &rival_kthread_worker, &rival_thread)

/* pools.c */
extern const struct rival rival_tpool, rival_batch, rival_poll, rival_growing, rival_bounded,
	rival_realtime, rival_fifo, rival_lifo, rival_priority, rival_stealing, rival_strict,
	rival_pool_init, rival_pool_group, rival_pool_future, rival_pool_hook, rival_pool_lifo,
	rival_pool_priority, rival_pool_block;
/* workqueues.c */
extern const struct rival rival_unbound, rival_percpu, rival_highpri, rival_wq_init,
	rival_wq_completion, rival_wq_semaphore;
/* threads.c */
extern const struct rival rival_kthread_worker, rival_thread;

/* Each ends with an entry that has no name. */
extern const struct workload throughput_workloads[], work_workloads[], latency_workloads[],
	footprint_workloads[], scale_workloads[];

/* 1,024 levels, in no order. */
static inline int bench_priority(unsigned int index)
{
	return hash_32(index, 10);
}

/* Consecutive values of @index take the CPUs in turn. */
static inline int bench_cpu(unsigned int index)
{
	return cpumask_local_spread(index, NUMA_NO_NODE);
}

static inline void bench_task_run(struct bench_task *task)
{
	atomic_inc(&task->runs);
	if (task->body)
		task->body(task);
}

static inline unsigned int executor_submit(struct executor *e, unsigned int first,
					   unsigned int count)
{
	return e->rival->ops->submit(e, e->tasks + first, count);
}

static inline void executor_flush(struct executor *e)
{
	e->rival->ops->flush(e);
}

/* Leaves a mark for the profiler. */
#define bench_mark(mark) do {								\
	if (IS_ENABLED(CONFIG_X86_64))							\
		asm volatile(".byte 0x0f, 0x1f, 0x80; .long " __stringify(mark));	\
} while (0)

/*
 * A profile counts what lies between these two. User Mode Linux's ktime_get()
 * moves in steps of 256 ns, a tenth of a round trip.
 */
static inline ktime_t stopwatch_start(void)
{
	bench_mark(MARK_START);
	return sched_clock();
}

static inline ktime_t stopwatch_stop(ktime_t start)
{
	ktime_t now = sched_clock();

	bench_mark(MARK_STOP);
	return now - start;
}

struct executor *executor_create_cold(const struct rival *rival, unsigned int workers,
				      unsigned int count, bench_body_fn body);
struct executor *executor_create(const struct rival *rival, unsigned int workers,
				 unsigned int count, bench_body_fn body);
int executor_start(struct executor *e);
int executor_hold(struct executor *e);
void executor_release(struct executor *e);
int executor_check(struct executor *e, unsigned int first, unsigned int end, int runs, int drops);
void executor_destroy(struct executor *e);
int executor_finish(struct executor *e);

struct task_struct *bench_run_pinned(int (*fn)(void *data), void *data, unsigned int index);
u64 line_round_trip_ns(void);
unsigned int sample_count(const struct sample *s, unsigned int count);
void sample_report(const struct sample *s, const char *metric, s64 total, u64 divisor);

#endif /* _TPOOL_BENCH_H */
