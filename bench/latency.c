// SPDX-License-Identifier: GPL-2.0
/* How long a task waits: alone, in a burst, under overload and beside CPU hogs. */
#include <linux/hrtimer.h>
#include <linux/slab.h>
#include <linux/sort.h>

#include "bench.h"
#include "compat.h"

#define ROUND_TRIPS		1000
#define BURST_SLEEP_US		5000
#define OVERLOAD_SLEEP_US	1000
#define WAKEUPS			500
#define WAKEUP_PERIOD_US	700

static int compare_stamps(const void *a, const void *b)
{
	return ktime_compare(((const struct bench_task *)a)->stamp,
			     ((const struct bench_task *)b)->stamp);
}

/* The first @count tasks have ended, and each one's stamp is a duration. */
static void report_percentiles(const struct sample *s, struct executor *e, unsigned int count)
{
	sort(e->tasks, count, sizeof(*e->tasks), compare_stamps, NULL);
	sample_report(s, "p50_ns", e->tasks[count / 2].stamp, 1);
	sample_report(s, "p99_ns", e->tasks[count * 99 / 100].stamp, 1);
}

static void answer(struct bench_task *task)
{
	complete(task->executor->context);
}

static int measure_round_trip(const struct sample *s)
{
	DECLARE_COMPLETION_ONSTACK(answered);
	struct executor *e;
	unsigned int i;
	ktime_t start;

	e = executor_create(s->rival, s->size, sample_count(s, ROUND_TRIPS), answer);
	if (IS_ERR(e))
		return PTR_ERR(e);
	e->context = &answered;

	for (i = 0; i < e->count; i++) {
		start = stopwatch_start();
		if (!executor_submit(e, i, 1))
			break;
		wait_for_completion(&answered);
		e->tasks[i].stamp = stopwatch_stop(start);
	}
	executor_flush(e);
	report_percentiles(s, e, e->count);
	return executor_finish(e);
}

/* With no slack, which would make tasks longer and bunch the arrivals. */
static void sleep_until(ktime_t deadline)
{
	do
		set_current_state(TASK_UNINTERRUPTIBLE);
	while (schedule_hrtimeout(&deadline, HRTIMER_MODE_ABS));
}

static void burst_body(struct bench_task *task)
{
	sleep_until(ktime_add_us(ktime_get(), BURST_SLEEP_US));
}

static int time_burst(const struct sample *s)
{
	struct executor *e = executor_create_cold(s->rival, s->size, s->size, burst_body);
	ktime_t start = stopwatch_start();
	int err;

	if (IS_ERR(e))
		return PTR_ERR(e);
	err = executor_start(e);
	if (err) {
		executor_destroy(e);
		return err;
	}
	executor_submit(e, 0, e->count);
	executor_flush(e);
	sample_report(s, "total_ns", stopwatch_stop(start), 1);
	return executor_finish(e);
}

/*
 * Workqueues share their threads and keep them for minutes. So that each burst
 * starts from none, as many as the earlier rounds made are kept busy meanwhile.
 */
static int measure_burst(const struct sample *s)
{
	struct executor *leftovers;
	int err;

	if (!s->round)
		return time_burst(s);

	leftovers = executor_create(s->rival, s->round * s->size, 0, NULL);
	if (IS_ERR(leftovers))
		return PTR_ERR(leftovers);
	err = executor_hold(leftovers);
	if (!err) {
		err = time_burst(s);
		executor_release(leftovers);
	}
	executor_destroy(leftovers);
	return err;
}

static void overload_body(struct bench_task *task)
{
	task->stamp = ktime_get() - task->stamp;
	atomic_inc(task->executor->context);
	sleep_until(ktime_add_us(ktime_get(), OVERLOAD_SLEEP_US));
}

static int measure_overload(const struct sample *s)
{
	unsigned int arrival, accepted = 0, backlog = 0;
	atomic_t started = ATOMIC_INIT(0);
	struct executor *e;
	ktime_t next;
	int err;

	e = executor_create(s->rival, BENCH_WORKERS, s->size, overload_body);
	if (IS_ERR(e))
		return PTR_ERR(e);
	e->context = &started;

	next = ktime_get();
	for (arrival = 0; arrival < e->count; arrival++) {
		next = ktime_add_us(next, OVERLOAD_SLEEP_US / (2 * BENCH_WORKERS));
		sleep_until(next);

		e->tasks[accepted].stamp = ktime_get();
		accepted += executor_submit(e, accepted, 1);
		backlog = max(backlog, accepted - atomic_read(&started));
	}
	executor_flush(e);

	sample_report(s, "backlog", backlog, 1);
	sample_report(s, "refused_percent", 100 * (e->count - accepted), e->count);
	report_percentiles(s, e, accepted);
	err = executor_check(e, 0, accepted, 1, 0) ?: executor_check(e, accepted, e->count, 0, 0);
	executor_destroy(e);
	return err;
}

/* Submits one task from each interrupt of a timer, as a device would. */
struct ticker {
	struct hrtimer timer;
	struct executor *executor;
	unsigned int next;
	struct completion done;
};

static enum hrtimer_restart tick(struct hrtimer *timer)
{
	struct ticker *ticker = container_of(timer, struct ticker, timer);
	struct executor *e = ticker->executor;
	struct bench_task *task = &e->tasks[ticker->next++];

	task->stamp = ktime_get();
	if (!e->rival->ops->submit_atomic(e, task) || ticker->next == e->count) {
		complete(&ticker->done);
		return HRTIMER_NORESTART;
	}
	hrtimer_forward_now(timer, WAKEUP_PERIOD_US * NSEC_PER_USEC);
	return HRTIMER_RESTART;
}

static int tick_through(struct executor *e)
{
	struct ticker *ticker = kzalloc(sizeof(*ticker), GFP_KERNEL);

	if (!ticker)
		return -ENOMEM;
	ticker->executor = e;
	init_completion(&ticker->done);
	hrtimer_setup(&ticker->timer, tick, CLOCK_MONOTONIC, HRTIMER_MODE_REL_HARD);
	hrtimer_start(&ticker->timer, WAKEUP_PERIOD_US * NSEC_PER_USEC, HRTIMER_MODE_REL_HARD);
	wait_for_completion(&ticker->done);
	hrtimer_cancel(&ticker->timer);
	kfree(ticker);
	executor_flush(e);
	return 0;
}

static void note_wait(struct bench_task *task)
{
	task->stamp = ktime_get() - task->stamp;
}

static int time_wakeups(const struct sample *s)
{
	struct executor *e = executor_create(s->rival, BENCH_WORKERS, WAKEUPS, note_wait);
	int err;

	if (IS_ERR(e))
		return PTR_ERR(e);
	err = tick_through(e);
	if (err) {
		executor_destroy(e);
		return err;
	}
	report_percentiles(s, e, e->count);
	return executor_finish(e);
}

/* Gives way whenever the scheduler asks, as a process in user space does. */
static int hog(void *unused)
{
	while (!kthread_should_stop())
		cond_resched();
	return 0;
}

static int measure_wakeup(const struct sample *s)
{
	unsigned int started, count = s->size * num_online_cpus();
	struct task_struct **hogs;
	int err = 0;

	hogs = kcalloc(count, sizeof(*hogs), GFP_KERNEL);
	if (!hogs)
		return -ENOMEM;
	for (started = 0; started < count; started++) {
		hogs[started] = bench_run_pinned(hog, NULL, started);
		err = PTR_ERR_OR_ZERO(hogs[started]);
		if (err)
			break;
	}
	if (!err)
		err = time_wakeups(s);
	while (started--)
		kthread_stop(hogs[started]);
	kfree(hogs);
	return err;
}

const struct workload latency_workloads[] = {
	{
		.name = "roundtrip",
		.measure = measure_round_trip,
		.rivals = AGAINST_ALL(&rival_tpool, &rival_poll, &rival_stealing, &rival_strict),
		.sizes = { BENCH_WORKERS },
		.rounds = 3,
	}, {
		.name = "burst",
		.measure = measure_burst,
		.rivals = AGAINST_ALL(&rival_growing),
		.sizes = { 64 },			/* tasks, and the most workers */
		.rounds = 3,
	}, {
		.name = "overload",
		.measure = measure_overload,
		.rivals = RIVALS(&rival_bounded, &rival_unbound),
		.sizes = { 4000 },			/* arrivals */
		.rounds = 1,
	}, {
		.name = "wakeup",
		.measure = measure_wakeup,
		.rivals = RIVALS(&rival_realtime, &rival_highpri, &rival_tpool, &rival_unbound),
		.sizes = { 4 },				/* hogs on each CPU */
		.rounds = 1,
	},
	{}
};
