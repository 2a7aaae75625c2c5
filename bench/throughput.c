// SPDX-License-Identifier: GPL-2.0
/* What a task costs, from its submit to the end of the flush that follows. */
#include <linux/slab.h>

#include "bench.h"

#define STREAM_TASKS		20000
#define ROUND_TASKS		64
#define ROUNDS			100

static s64 time_rounds(struct executor *e, unsigned int round_tasks)
{
	void (*wait)(struct bench_task *tasks, unsigned int count) = e->rival->ops->wait;
	ktime_t start = stopwatch_start();
	unsigned int first, accepted;

	for (first = 0; first < e->count; first += round_tasks) {
		accepted = executor_submit(e, first, round_tasks);
		if (wait)
			wait(e->tasks + first, accepted);
		else
			executor_flush(e);
	}
	return stopwatch_stop(start);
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

	start = stopwatch_start();
	complete_all(&go);
	for (i = 0; i < started; i++)
		wait_for_completion(&producers[i].exited);
	executor_flush(e);
	sample_report(s, "task_ns", stopwatch_stop(start), e->count);

	kfree(producers);
	if (err) {
		executor_destroy(e);
		return err;
	}
	return executor_finish(e);
}

/* A stream of empty tasks, on a pool that is used in some way and on its nearest match. */
#define SHAPE(label, ours, theirs) {	\
	.name = label,			\
	.measure = measure_stream,	\
	.rivals = RIVALS(ours, theirs),	\
	.sizes = { BENCH_WORKERS },	\
	.rounds = 5,			\
}

const struct workload throughput_workloads[] = {
	SHAPE("init", &rival_pool_init, &rival_wq_init),
	SHAPE("group", &rival_pool_group, &rival_unbound),
	SHAPE("future", &rival_pool_future, &rival_wq_completion),
	SHAPE("hook", &rival_pool_hook, &rival_unbound),
	SHAPE("lifo", &rival_pool_lifo, &rival_unbound),
	SHAPE("priority", &rival_pool_priority, &rival_unbound),
	SHAPE("block", &rival_pool_block, &rival_wq_semaphore),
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
		.name = "producers",
		.measure = measure_producers,
		.rivals = AGAINST_ALL(&rival_tpool, &rival_stealing, &rival_strict),
		.sizes = { 1, 2, 4, 8 },
		.rounds = 5,
	}, {
		.name = "workers",
		.measure = measure_rounds,
		.rivals = RIVALS(&rival_tpool, &rival_unbound, &rival_percpu,
				 &rival_kthread_worker),
		.sizes = { 1, 2, 4, 8, 16, 32, 64 },
		.rounds = 3,
	},
	{}
};
