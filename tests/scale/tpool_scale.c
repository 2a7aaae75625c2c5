// SPDX-License-Identifier: GPL-2.0
/*
 * Very many pools, workers or queued tasks. Loading the module plays one
 * scenario, and fails if any task had another ending than it should, or if
 * interrupts stayed off for long.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/completion.h>
#include <linux/delay.h>
#include <linux/hash.h>
#include <linux/module.h>
#include <linux/sched.h>
#include <linux/string.h>
#include <linux/umh.h>
#include <linux/vmalloc.h>

#include "tests/irq_probe.h"
#include "tpool.h"

#define POOLS		1000
#define QUEUED		1000000
#define PRIORITY_BITS	10
#define NOT_DROPPED	(-1)
#define PROBE_PERIOD_US	50
/* The kernel takes a third of this itself. One instruction a task would be five times it. */
#define MAX_IRQS_OFF_US	200

static char *scenario = "";
module_param(scenario, charp, 0);
MODULE_PARM_DESC(scenario, "pools, workers, run, cancel, evict, drop, survey or hog");

static char *order = "fifo";
module_param(order, charp, 0);
MODULE_PARM_DESC(order, "the queue's order: fifo, lifo or priority");

static const char *const order_names[] = {
	[TPOOL_ORDER_FIFO] = "fifo",
	[TPOOL_ORDER_LIFO] = "lifo",
	[TPOOL_ORDER_PRIORITY] = "priority",
};

struct job {
	struct tpool_task task;
	struct tpool *ran_on;
	int priority;
	int why;		/* a drop reason, or NOT_DROPPED */
	unsigned int place;	/* among all the runs */
	atomic_t endings;
};

static struct job *jobs;
static enum tpool_order queue_order;
static atomic_t runs;
static DECLARE_COMPLETION(held);
static DECLARE_COMPLETION(released);
static unsigned int holding;
static unsigned int failures;

static bool expect(bool holds, const char *condition, int line)
{
	if (!holds && !failures++)
		pr_err("line %d: expected %s\n", line, condition);
	return holds;
}

#define EXPECT(condition) expect(condition, #condition, __LINE__)

static void job_run(struct tpool_task *task)
{
	struct job *job = container_of(task, struct job, task);

	job->ran_on = tpool_current();
	job->place = atomic_fetch_inc(&runs);
	atomic_inc(&job->endings);
}

static void job_hold(struct tpool_task *task)
{
	complete(&held);
	/* Idle, or a slow guest would report a hung task. */
	wait_for_completion_state(&released, TASK_IDLE);
	job_run(task);
}

static void job_drop(struct tpool_task *task, enum tpool_drop_reason why)
{
	struct job *job = container_of(task, struct job, task);

	job->why = why;
	atomic_inc(&job->endings);
}

static bool submit(struct tpool *pool, struct job *job, tpool_run_fn run, int priority)
{
	cond_resched();
	job->why = NOT_DROPPED;
	job->priority = priority;
	tpool_task_init(&job->task, run, job_drop);
	tpool_task_set_priority(&job->task, priority);
	return EXPECT(!tpool_submit(pool, &job->task));
}

/* Returns once a worker is busy with each. */
static void hold(struct tpool *pool, struct job *holders, unsigned int count)
{
	unsigned int i, accepted = 0;

	for (i = 0; i < count; i++)
		accepted += submit(pool, &holders[i], job_hold, 0);
	holding += accepted;
	while (accepted--)
		wait_for_completion(&held);
}

static void release(struct tpool *pool)
{
	/* complete_all() would wake them all with interrupts off. */
	for (; holding; holding--)
		complete(&released);
	EXPECT(!tpool_flush(pool));
}

static void expect_endings(unsigned int first, unsigned int count, int endings,
			   struct tpool *ran_on, int why)
{
	struct job *job;

	for (job = jobs + first; job < jobs + first + count; job++) {
		EXPECT(atomic_read(&job->endings) == endings);
		EXPECT(job->ran_on == ran_on);
		EXPECT(job->why == why);
		cond_resched();
	}
}

static struct tpool_stats stats_of(struct tpool *pool)
{
	struct tpool_stats stats;

	tpool_get_stats(pool, &stats);
	return stats;
}

/* All have a busy worker and a queued task at the same time. */
static void many_pools(void)
{
	const struct tpool_config config = TPOOL_FIXED(1);
	static struct tpool *pools[POOLS];
	unsigned int i, made;

	for (made = 0; made < POOLS; made++) {
		pools[made] = tpool_create(&config, "scale-%u", made);
		if (!EXPECT(!IS_ERR(pools[made])))
			break;
		hold(pools[made], &jobs[2 * made], 1);
		submit(pools[made], &jobs[2 * made + 1], job_run, 0);
	}
	EXPECT(!atomic_read(&runs));
	for (i = 0; i < made; i++) {
		release(pools[i]);
		expect_endings(2 * i, 2, 1, pools[i], NOT_DROPPED);
		EXPECT(stats_of(pools[i]).completed == 2);
	}
	while (made--)
		tpool_destroy(pools[made]);
}

static void many_workers(void)
{
	const struct tpool_config config = TPOOL_CACHED;
	struct tpool *pool = tpool_create(&config, "scale");
	struct tpool_task *extra = &jobs[TPOOL_MAX_THREADS].task;

	if (!EXPECT(!IS_ERR(pool)))
		return;
	hold(pool, jobs, TPOOL_MAX_THREADS);
	EXPECT(stats_of(pool).active == TPOOL_MAX_THREADS);
	EXPECT(stats_of(pool).spawned == TPOOL_MAX_THREADS);
	tpool_task_init(extra, job_run, NULL);
	EXPECT(tpool_submit(pool, extra) == -EAGAIN);

	release(pool);
	expect_endings(0, TPOOL_MAX_THREADS, 1, pool, NOT_DROPPED);
	tpool_shutdown(pool);
	EXPECT(!tpool_await_termination(pool, MAX_SCHEDULE_TIMEOUT));
	EXPECT(!stats_of(pool).threads);
	EXPECT(stats_of(pool).largest == TPOOL_MAX_THREADS);
	tpool_destroy(pool);
}

static void fill_queue(struct tpool *pool, unsigned int first, int lowest_priority)
{
	unsigned int i;

	for (i = first; i < first + QUEUED; i++)
		submit(pool, &jobs[i], job_run, lowest_priority + hash_32(i, PRIORITY_BITS));
	EXPECT(stats_of(pool).queued == QUEUED);
}

static bool runs_before(const struct job *a, const struct job *b)
{
	if (queue_order == TPOOL_ORDER_PRIORITY && a->priority != b->priority)
		return a->priority > b->priority;
	return queue_order == TPOOL_ORDER_LIFO ? a > b : a < b;
}

/* Lets the one worker run a full queue, after the task that held it. */
static void expect_run_in_order(struct tpool *pool, unsigned int first)
{
	struct job **by_place = vcalloc(QUEUED + 1, sizeof(*by_place));
	unsigned int i;

	release(pool);
	expect_endings(first, QUEUED, 1, pool, NOT_DROPPED);
	if (EXPECT(by_place) && EXPECT(atomic_read(&runs) == QUEUED + 1) && !failures) {
		for (i = first; i < first + QUEUED; i++) {
			by_place[jobs[i].place] = &jobs[i];
			cond_resched();
		}
		for (i = 1; i < QUEUED; i++) {
			EXPECT(runs_before(by_place[i], by_place[i + 1]));
			cond_resched();
		}
	}
	vfree(by_place);
}

static void run_queue(struct tpool *pool)
{
	expect_run_in_order(pool, 0);
}

static void cancel_queue(struct tpool *pool)
{
	/* Prime to QUEUED, so this visits every task, and mostly in mid-queue. */
	const unsigned int stride = 7919;
	unsigned int i, next = 0;

	for (i = 0; i < QUEUED; i++) {
		EXPECT(tpool_cancel(pool, &jobs[next].task));
		next = (next + stride) % QUEUED;
		cond_resched();
	}
	EXPECT(!stats_of(pool).queued);
	release(pool);
	expect_endings(0, QUEUED, 0, NULL, NOT_DROPPED);
	EXPECT(stats_of(pool).cancelled == QUEUED);
}

static void evict_queue(struct tpool *pool)
{
	fill_queue(pool, QUEUED, BIT(PRIORITY_BITS));
	expect_endings(0, QUEUED, 1, NULL, TPOOL_DROP_EVICTED);
	expect_run_in_order(pool, QUEUED);
	EXPECT(stats_of(pool).dropped == QUEUED);
}

static void drop_queue(struct tpool *pool)
{
	tpool_shutdown_now(pool);
	release(pool);
	expect_endings(0, QUEUED, 1, NULL, TPOOL_DROP_SHUTDOWN);
	EXPECT(stats_of(pool).dropped == QUEUED);
}

/* Leaves what it read in /tmp/queue. */
static void survey_queue(struct tpool *pool)
{
	static const char command[] =
		"/bin/dd if=/sys/kernel/debug/tpool/scale/queue of=/tmp/queue status=none";
	char **argv = argv_split(GFP_KERNEL, command, NULL);

	if (EXPECT(argv)) {
		EXPECT(!call_usermodehelper(argv[0], argv, NULL, UMH_WAIT_PROC));
		argv_free(argv);
	}
	drop_queue(pool);
}

/* @empty_queue finds the queue full and the worker held, and releases it. */
static void long_queue(void (*empty_queue)(struct tpool *pool))
{
	const struct tpool_config config = {
		.core_size = 1,
		.max_size = 1,
		.queue_capacity = QUEUED,
		.queue_order = queue_order,
		.policy = TPOOL_POLICY_DISCARD_OLDEST,
	};
	struct tpool *pool = tpool_create(&config, "scale");
	static struct job holder;

	if (!EXPECT(!IS_ERR(pool)))
		return;
	hold(pool, &holder, 1);
	fill_queue(pool, 0, 0);
	empty_queue(pool);
	tpool_destroy(pool);
}

/* Must fail, which shows that the probe works in this guest. */
static void hog_interrupts(void)
{
	local_irq_disable();
	udelay(2 * MAX_IRQS_OFF_US);
	local_irq_enable();
}

static const struct scenario {
	const char *name;
	unsigned int jobs;
	void (*play)(void);
	void (*empty_queue)(struct tpool *pool);
} scenarios[] = {
	{ "pools", 2 * POOLS, .play = many_pools },
	{ "workers", TPOOL_MAX_THREADS + 1, .play = many_workers },
	{ "run", QUEUED, .empty_queue = run_queue },
	{ "cancel", QUEUED, .empty_queue = cancel_queue },
	{ "evict", 2 * QUEUED, .empty_queue = evict_queue },
	{ "drop", QUEUED, .empty_queue = drop_queue },
	{ "survey", QUEUED, .empty_queue = survey_queue },
	{ "hog", 1, .play = hog_interrupts },
};

static int play(const struct scenario *chosen)
{
	static struct irq_probe probe;
	s64 irqs_off_ns;

	jobs = vcalloc(chosen->jobs, sizeof(*jobs));
	if (!jobs)
		return -ENOMEM;
	irq_probe_start(&probe, PROBE_PERIOD_US);
	if (chosen->play)
		chosen->play();
	else
		long_queue(chosen->empty_queue);
	irqs_off_ns = irq_probe_stop(&probe);
	vfree(jobs);

	pr_info("%s: interrupts off for %lld ns\n", chosen->name, irqs_off_ns);
	if (!EXPECT(irqs_off_ns < MAX_IRQS_OFF_US * NSEC_PER_USEC))
		irq_probe_print_stack(&probe);
	pr_info("%s: %u failures\n", chosen->name, failures);
	return failures ? -EIO : 0;
}

static int __init scale_init(void)
{
	int i = match_string(order_names, ARRAY_SIZE(order_names), order);

	if (i < 0) {
		pr_err("unknown order '%s'\n", order);
		return -EINVAL;
	}
	queue_order = i;

	for (i = 0; i < ARRAY_SIZE(scenarios); i++)
		if (!strcmp(scenario, scenarios[i].name))
			return play(&scenarios[i]);
	pr_err("unknown scenario '%s'\n", scenario);
	return -EINVAL;
}
module_init(scale_init);

static void __exit scale_exit(void)
{
}
module_exit(scale_exit);

MODULE_DESCRIPTION("Tests of tpool at scale");
MODULE_LICENSE("GPL");
