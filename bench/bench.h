/* SPDX-License-Identifier: GPL-2.0 */
/* The benchmark runs each workload on several rivals, through one interface. */
#ifndef _TPOOL_BENCH_H
#define _TPOOL_BENCH_H

#include <linux/atomic.h>
#include <linux/completion.h>
#include <linux/hash.h>
#include <linux/kthread.h>
#include <linux/mutex.h>
#include <linux/workqueue.h>

#include "tpool.h"

#define BENCH_WORKERS	2
#define BENCH_MAX_SIZES	8

struct bench_task;
struct executor;
struct seq_file;
struct thread_slot;

typedef void (*bench_body_fn)(struct bench_task *task);

struct bench_task {
	union {
		struct tpool_task pooled;
		struct work_struct work;
		struct {
			struct kthread_work lane_work;
			unsigned int lane;
		};
	};
	bench_body_fn body;		/* NULL in an empty task */
	struct executor *executor;
	ktime_t stamp;			/* the submitter's until submitted, then the body's */
	atomic_t runs;
	atomic_t drops;
};

/*
 * @submit takes an array, so that no rival pays for an indirect call per task,
 * and returns how many it accepted. @start makes the threads that are not made
 * on demand. It, @init_task and @submit_atomic are optional.
 */
struct executor_ops {
	size_t task_bytes;
	int (*create)(struct executor *e);
	int (*start)(struct executor *e);
	void (*init_task)(struct bench_task *task, unsigned int index);
	unsigned int (*submit)(struct executor *e, struct bench_task *tasks, unsigned int count);
	bool (*submit_atomic)(struct executor *e, struct bench_task *task);
	void (*flush)(struct executor *e);
	void (*destroy)(struct executor *e);
};

/* A way to run tasks, with its settings. */
struct rival {
	const char *name;
	const struct executor_ops *ops;
	struct tpool_config pool_config;	/* but for the sizes */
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
		struct tpool *pool;
		struct workqueue_struct *workqueue;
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

extern const struct rival rival_tpool, rival_batch, rival_poll, rival_growing, rival_bounded,
	rival_realtime, rival_fifo, rival_lifo, rival_priority, rival_unbound, rival_percpu,
	rival_highpri, rival_kthread_worker, rival_thread;

/* Each ends with an entry that has no name. */
extern const struct workload throughput_workloads[], latency_workloads[],
	footprint_workloads[], scale_workloads[];

/* 1,024 levels, in no order. */
static inline int bench_priority(unsigned int index)
{
	return hash_32(index, 10);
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
unsigned int sample_count(const struct sample *s, unsigned int count);
void sample_report(const struct sample *s, const char *metric, s64 total, u64 divisor);

#endif /* _TPOOL_BENCH_H */
