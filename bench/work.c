// SPDX-License-Identifier: GPL-2.0
/* Tasks that have work to do, and that are compared with doing it in a plain loop. */
#include <linux/math64.h>
#include <linux/slab.h>

#include "bench.h"

#define BUSY_TASKS		2000
#define WORK_TOTAL_US		16000
#define MESSAGE_WORDS		32
#define CALIBRATION_SPINS	100000
#define CALIBRATION_TRIES	20

/* Four cache lines that the submitter writes and the task reads. */
struct message {
	u64 words[MESSAGE_WORDS];
};

struct job {
	unsigned long spins;
	struct message *messages;	/* one for each task */
	bool garbled;
};

/*
 * A fixed amount of work: watching the clock would hide time taken by others.
 * Each step waits for the last, so the speed does not depend on what else the
 * core is doing.
 */
static noinline void spin(unsigned long spins)
{
	u64 value = spins;

	while (spins--) {
		value *= value;
		barrier_data(value);
	}
}

/* Calibrated once, so that every rival gets the same work. */
static unsigned long spins_for(unsigned int us)
{
	static ktime_t best = KTIME_MAX;
	static unsigned int tries;
	ktime_t start;

	for (; tries < CALIBRATION_TRIES; tries++) {
		start = ktime_get();
		spin(CALIBRATION_SPINS);
		best = min(best, ktime_get() - start);
	}
	return div64_u64((u64)CALIBRATION_SPINS * us * NSEC_PER_USEC, best ?: 1);
}

static void busy_body(struct bench_task *task)
{
	struct job *job = task->executor->context;

	spin(job->spins);
}

static int measure_overhead(const struct sample *s)
{
	struct job job = { .spins = spins_for(s->size) };
	ktime_t bare, start;
	struct executor *e;
	unsigned int i;

	e = executor_create(s->rival, BENCH_WORKERS, sample_count(s, BUSY_TASKS), busy_body);
	if (IS_ERR(e))
		return PTR_ERR(e);
	e->context = &job;

	start = ktime_get();
	for (i = 0; i < e->count; i++)
		busy_body(&e->tasks[i]);
	bare = ktime_get() - start;

	start = ktime_get();
	executor_submit(e, 0, e->count);
	executor_flush(e);
	sample_report(s, "percent", 100 * (ktime_get() - start - bare), bare);
	return executor_finish(e);
}

static void write_message(struct job *job, unsigned int index)
{
	memset64(job->messages[index].words, index + 1, MESSAGE_WORDS);
}

static void read_message_and_work(struct bench_task *task)
{
	unsigned int i, index = task - task->executor->tasks;
	struct job *job = task->executor->context;
	u64 sum = 0;

	for (i = 0; i < MESSAGE_WORDS; i++)
		sum += job->messages[index].words[i];
	if (sum != (u64)MESSAGE_WORDS * (index + 1))
		WRITE_ONCE(job->garbled, true);
	spin(job->spins);
}

static int alone_create(struct executor *e)
{
	return 0;
}

static unsigned int alone_submit(struct executor *e, struct bench_task *tasks, unsigned int count)
{
	unsigned int i;

	for (i = 0; i < count; i++)
		bench_task_run(&tasks[i]);
	return count;
}

static void alone_is_done(struct executor *e)
{
}

static const struct executor_ops alone_ops = {
	.create = alone_create,
	.submit = alone_submit,
	.flush = alone_is_done,
	.destroy = alone_is_done,
};

/* The submitter does the work itself, on one CPU. */
static const struct rival rival_alone = { .name = "alone", .ops = &alone_ops };

static int time_work(const struct sample *s, struct job *job, unsigned int count)
{
	unsigned int i, workers = s->rival == &rival_alone ? 0 : BENCH_WORKERS;
	struct executor *e = executor_create(s->rival, workers, count, read_message_and_work);
	ktime_t start;

	if (IS_ERR(e))
		return PTR_ERR(e);
	e->context = job;

	start = stopwatch_start();
	for (i = 0; i < count; i++) {
		write_message(job, i);
		executor_submit(e, i, 1);
	}
	executor_flush(e);
	sample_report(s, "task_ns", stopwatch_stop(start), count);
	return executor_finish(e) ?: job->garbled ? -EIO : 0;
}

static int measure_work(const struct sample *s)
{
	struct job job ____cacheline_aligned = { .spins = spins_for(s->size) };
	unsigned int count = WORK_TOTAL_US / s->size;
	int err;

	job.messages = kvcalloc(count, sizeof(*job.messages), GFP_KERNEL);
	if (!job.messages)
		return -ENOMEM;
	err = time_work(s, &job, count);
	kvfree(job.messages);
	return err;
}

/* Their sizes are microseconds of work. */
const struct workload work_workloads[] = {
	{
		.name = "overhead",
		.measure = measure_overhead,
		.rivals = AGAINST_ALL(&rival_tpool),
		.sizes = { 10 },
		.rounds = 5,
	}, {
		.name = "work",
		.measure = measure_work,
		.rivals = RIVALS(&rival_tpool, &rival_stealing, &rival_strict, &rival_unbound,
				 &rival_percpu, &rival_kthread_worker, &rival_alone),
		.sizes = { 1, 10, 100 },
		.rounds = 3,
	},
	{}
};
