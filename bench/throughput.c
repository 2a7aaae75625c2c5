// SPDX-License-Identifier: GPL-2.0
/* What a task costs, from its submit to the end of the flush that follows. */
#include <linux/math64.h>
#include <linux/slab.h>

#include "bench.h"

#define STREAM_TASKS		20000
#define ROUND_TASKS		64
#define ROUNDS			100
#define BUSY_TASKS		2000
#define CALIBRATION_SPINS	100000
#define CALIBRATION_TRIES	5

static s64 time_rounds(struct executor *e, unsigned int round_tasks)
{
	ktime_t start = ktime_get();
	unsigned int first;

	for (first = 0; first < e->count; first += round_tasks) {
		executor_submit(e, first, round_tasks);
		executor_flush(e);
	}
	return ktime_get() - start;
}

static int measure_empty_tasks(const struct sample *s, unsigned int rounds,
			       unsigned int round_tasks)
{
	struct executor *e = executor_create(s->rival, s->size, rounds * round_tasks, NULL);

	if (IS_ERR(e))
		return PTR_ERR(e);
	sample_report(s, "task_ns", time_rounds(e, round_tasks), e->count);
	return executor_finish(e);
}

static int measure_stream(const struct sample *s)
{
	return measure_empty_tasks(s, 1, sample_count(s, STREAM_TASKS));
}

static int measure_rounds(const struct sample *s)
{
	return measure_empty_tasks(s, sample_count(s, ROUNDS), ROUND_TASKS);
}

/* A fixed amount of work: watching the clock would hide time taken by others. */
static noinline void spin(unsigned long spins)
{
	while (spins--)
		barrier();
}

static unsigned long spins_for(unsigned int ns)
{
	ktime_t start, best = KTIME_MAX;
	unsigned int i;

	for (i = 0; i < CALIBRATION_TRIES; i++) {
		start = ktime_get();
		spin(CALIBRATION_SPINS);
		best = min(best, ktime_get() - start);
	}
	return div64_u64((u64)CALIBRATION_SPINS * ns, best ?: 1);
}

static void busy_body(struct bench_task *task)
{
	spin(*(unsigned long *)task->executor->context);
}

static int measure_overhead(const struct sample *s)
{
	unsigned long spins = spins_for(s->size * NSEC_PER_USEC);
	struct executor *e;
	unsigned int i;
	ktime_t bare;

	e = executor_create(s->rival, BENCH_WORKERS, sample_count(s, BUSY_TASKS), busy_body);
	if (IS_ERR(e))
		return PTR_ERR(e);
	e->context = &spins;

	bare = ktime_get();
	for (i = 0; i < e->count; i++)
		busy_body(&e->tasks[i]);
	bare = ktime_get() - bare;

	sample_report(s, "percent", 100 * (time_rounds(e, e->count) - bare), bare);
	return executor_finish(e);
}

struct producer {
	struct executor *executor;
	unsigned int first;
	unsigned int count;
	struct completion *go;
	struct completion exited;
};

static int produce(void *data)
{
	struct producer *producer = data;

	wait_for_completion(producer->go);
	executor_submit(producer->executor, producer->first, producer->count);
	kthread_complete_and_exit(&producer->exited, 0);
}

static int measure_producers(const struct sample *s)
{
	unsigned int i, started, share = sample_count(s, STREAM_TASKS) / s->size;
	DECLARE_COMPLETION_ONSTACK(go);
	struct producer *producers;
	struct executor *e;
	ktime_t start;
	int err = 0;

	producers = kcalloc(s->size, sizeof(*producers), GFP_KERNEL);
	if (!producers)
		return -ENOMEM;
	e = executor_create(s->rival, BENCH_WORKERS, share * s->size, NULL);
	if (IS_ERR(e)) {
		kfree(producers);
		return PTR_ERR(e);
	}

	for (started = 0; started < s->size; started++) {
		producers[started] = (struct producer){
			.executor = e, .first = started * share, .count = share, .go = &go,
		};
		init_completion(&producers[started].exited);
		err = PTR_ERR_OR_ZERO(bench_run_pinned(produce, &producers[started], started));
		if (err)
			break;
	}

	start = ktime_get();
	complete_all(&go);
	for (i = 0; i < started; i++)
		wait_for_completion(&producers[i].exited);
	executor_flush(e);
	sample_report(s, "task_ns", ktime_get() - start, e->count);

	kfree(producers);
	if (err) {
		executor_destroy(e);
		return err;
	}
	return executor_finish(e);
}

const struct workload throughput_workloads[] = {
	{
		.name = "empty",
		.measure = measure_stream,
		.rivals = AGAINST_ALL(&rival_tpool, &rival_batch),
		.sizes = { BENCH_WORKERS },
		.rounds = 5,
	}, {
		.name = "rounds",
		.measure = measure_rounds,
		.rivals = AGAINST_ALL(&rival_tpool),
		.sizes = { BENCH_WORKERS },
		.rounds = 5,
	}, {
		.name = "overhead",
		.measure = measure_overhead,
		.rivals = AGAINST_ALL(&rival_tpool),
		.sizes = { 10 },			/* microseconds of work */
		.rounds = 5,
	}, {
		.name = "producers",
		.measure = measure_producers,
		.rivals = AGAINST_ALL(&rival_tpool),
		.sizes = { 1, 2, 4, 8 },
		.rounds = 3,
	}, {
		.name = "workers",
		.measure = measure_rounds,
		.rivals = RIVALS(&rival_tpool, &rival_unbound, &rival_percpu,
				 &rival_kthread_worker),
		.sizes = { 1, 2, 4, 8, 16, 32, 64 },
		.rounds = 2,
	},
	{}
};
