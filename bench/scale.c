// SPDX-License-Identifier: GPL-2.0
/* Long queues and many workers: time per item, and how long interrupts stay off. */
#include <linux/vmalloc.h>

#include "bench.h"
#include "compat.h"

#define PROBE_PERIOD_NS		(50 * NSEC_PER_USEC)
#define TIMED_DELAY_MS		1000

/* A hard timer is late by as much as is left of a stretch with interrupts off. */
struct probe {
	struct hrtimer timer;
	ktime_t started;
	ktime_t worst;		/* the timer's until it is cancelled */
};

static enum hrtimer_restart probe_fire(struct hrtimer *timer)
{
	struct probe *probe = container_of(timer, struct probe, timer);
	ktime_t now = ktime_get();

	probe->worst = max(probe->worst, now - hrtimer_get_expires(timer));
	hrtimer_forward(timer, now, PROBE_PERIOD_NS);
	return HRTIMER_RESTART;
}

/* There is one workload at a time. */
static struct probe probe;

static void probe_start(void)
{
	probe.worst = 0;
	probe.started = stopwatch_start();
	hrtimer_setup(&probe.timer, probe_fire, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	hrtimer_start(&probe.timer, PROBE_PERIOD_NS, HRTIMER_MODE_REL_PINNED_HARD);
}

static void probe_stop(const struct sample *s)
{
	hrtimer_cancel(&probe.timer);
	sample_report(s, "irqs_off_ns", probe.worst, 1);
}

static void probe_stop_and_time(const struct sample *s)
{
	sample_report(s, "task_ns", stopwatch_stop(probe.started), s->size);
	probe_stop(s);
}

/* Submits a few at a time, or a million would be the benchmark's own soft lockup. */
static void submit_range(struct executor *e, unsigned int first, unsigned int end)
{
	while (first < end) {
		unsigned int count = min(end - first, 1000U);

		executor_submit(e, first, count);
		first += count;
		cond_resched();
	}
}

/* @scenario finds the workers held and the queue empty, and releases them. */
static int with_held_workers(const struct sample *s, unsigned int count,
			     int (*scenario)(const struct sample *s, struct executor *e))
{
	struct executor *e = executor_create(s->rival, BENCH_WORKERS, count, NULL);
	int err;

	if (IS_ERR(e))
		return PTR_ERR(e);
	err = executor_hold(e) ?: scenario(s, e);
	executor_destroy(e);
	return err;
}

static int queue_then_run(const struct sample *s, struct executor *e)
{
	ktime_t start = stopwatch_start();

	submit_range(e, 0, e->count);
	executor_release(e);
	sample_report(s, "task_ns", stopwatch_stop(start), e->count);
	return executor_check(e, 0, e->count, 1, 0);
}

static int queue_then_cancel(const struct sample *s, struct executor *e)
{
	unsigned int i, cancelled = 0;

	probe_start();
	submit_range(e, 0, e->count);
	for (i = 0; i < e->count; i++) {
		cancelled += tpool_cancel(e->pool, &e->tasks[i].pooled);
		cond_resched();
	}
	probe_stop_and_time(s);
	executor_release(e);
	return cancelled == e->count ? executor_check(e, 0, e->count, 0, 0) : -EIO;
}

/* The second half of the tasks outranks the first, and takes its place. */
static int queue_then_evict(const struct sample *s, struct executor *e)
{
	struct tpool_config config;
	unsigned int i;
	int err;

	for (i = 0; i < s->size; i++)
		tpool_task_set_priority(&e->tasks[i].pooled, -1 - bench_priority(i));
	tpool_get_config(e->pool, &config);
	config.queue_capacity = s->size;
	config.policy = TPOOL_POLICY_DISCARD_OLDEST;
	err = tpool_reconfigure(e->pool, &config);
	if (!err) {
		probe_start();
		submit_range(e, 0, e->count);
		probe_stop_and_time(s);
	}
	executor_release(e);
	return err ?: executor_check(e, 0, s->size, 0, 1) ?:
		      executor_check(e, s->size, e->count, 1, 0);
}

static int queue_then_drop(const struct sample *s, struct executor *e)
{
	probe_start();
	submit_range(e, 0, e->count);
	tpool_shutdown_now(e->pool);
	executor_release(e);
	probe_stop_and_time(s);
	return executor_check(e, 0, e->count, 0, 1);
}

static int measure_queue(const struct sample *s)
{
	return with_held_workers(s, s->size, queue_then_run);
}

static int measure_cancel(const struct sample *s)
{
	return with_held_workers(s, s->size, queue_then_cancel);
}

static int measure_evict(const struct sample *s)
{
	return with_held_workers(s, 2 * s->size, queue_then_evict);
}

static int measure_drop(const struct sample *s)
{
	return with_held_workers(s, s->size, queue_then_drop);
}

static int measure_shutdown(const struct sample *s)
{
	struct executor *e = executor_create(s->rival, s->size, 0, NULL);

	if (IS_ERR(e))
		return PTR_ERR(e);
	probe_start();
	executor_destroy(e);
	probe_stop_and_time(s);
	return 0;
}

struct reminder {
	struct tpool_timed_task timed;
	atomic_t runs;
};

static void reminder_run(struct tpool_task *task)
{
	atomic_inc(&container_of(task, struct reminder, timed.task)->runs);
}

static int run_when_due(const struct sample *s, struct tpool *pool, struct reminder *reminders)
{
	ktime_t due = ktime_add_ms(ktime_get(), TIMED_DELAY_MS);
	struct tpool_group group;
	unsigned int i;
	int err = 0;

	tpool_group_init(&group, pool);
	probe_start();
	for (i = 0; !err && i < s->size; i++) {
		tpool_timed_task_init(&reminders[i].timed, reminder_run, NULL);
		tpool_task_set_group(&reminders[i].timed.task, &group);
		err = tpool_schedule(pool, &reminders[i].timed, due - ktime_get());
		cond_resched();
	}
	if (!err)
		err = ktime_before(ktime_get(), due) ? 0 : -ETIME;
	if (!err)
		err = tpool_group_wait(&group, MAX_SCHEDULE_TIMEOUT);
	sample_report(s, "task_ns", ktime_get() - due, s->size);
	probe_stop(s);
	tpool_group_shutdown(&group);

	for (i = 0; !err && i < s->size; i++)
		err = atomic_read(&reminders[i].runs) == 1 ? 0 : -EIO;
	return err;
}

static int measure_timed(const struct sample *s)
{
	struct executor *e = executor_create(s->rival, BENCH_WORKERS, 0, NULL);
	struct reminder *reminders;
	int err;

	if (IS_ERR(e))
		return PTR_ERR(e);
	reminders = vcalloc(s->size, sizeof(*reminders));
	err = reminders ? run_when_due(s, e->pool, reminders) : -ENOMEM;
	executor_destroy(e);
	vfree(reminders);
	return err;
}

#define ENDING(label, measure_fn) {					\
	.name = label,							\
	.measure = measure_fn,						\
	.rivals = RIVALS(&rival_fifo, &rival_lifo, &rival_priority),	\
	.sizes = { 100000, 1000000 },					\
	.rounds = 1,							\
}

const struct workload scale_workloads[] = {
	{
		.name = "queue",
		.measure = measure_queue,
		.rivals = RIVALS(&rival_fifo, &rival_lifo, &rival_priority, &rival_unbound),
		.sizes = { 1000, 10000, 100000, 1000000 },
		.rounds = 1,
	},
	ENDING("cancel", measure_cancel),
	ENDING("evict", measure_evict),
	ENDING("drop", measure_drop),
	{
		.name = "shutdown",
		.measure = measure_shutdown,
		.rivals = RIVALS(&rival_tpool, &rival_kthread_worker),
		.sizes = { TPOOL_MAX_THREADS },
		.rounds = 1,
	}, {
		.name = "timed",
		.measure = measure_timed,
		.rivals = RIVALS(&rival_tpool),
		.sizes = { 100000 },
		.rounds = 1,
	},
	{}
};
