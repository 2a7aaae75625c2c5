// SPDX-License-Identifier: GPL-2.0
/*
 * The torture's threads, its watchdog and its verdict. It starts when loaded,
 * and the parameter "verdict" is empty until it is over. run.sh is the other half.
 */

#define pr_fmt(fmt) "tpool_torture: " fmt

#include <linux/delay.h>
#include <linux/freezer.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/sched/debug.h>
#include <linux/sched/task.h>
#include <linux/sysfs.h>

#include "compat.h"
#include "torture.h"

#define NR_SUBMITTERS 8

static unsigned int seconds = 60;
module_param(seconds, uint, 0444);
MODULE_PARM_DESC(seconds, "How long to run");

static unsigned long long seed;
module_param(seed, ullong, 0444);
MODULE_PARM_DESC(seed, "Decides what each actor does, though not how they interleave");

static unsigned int stall_seconds = 60;
module_param(stall_seconds, uint, 0444);
MODULE_PARM_DESC(stall_seconds, "How long one step may take before progress has stopped");

/* A one-shot timer. Only its actor's steps arm it, so it cannot swamp a slow machine. */
struct interrupter {
	struct hrtimer timer;
	enum hrtimer_mode mode;
	struct rnd_state rng;
};

struct actor {
	struct task_struct *thread;
	struct rnd_state rng;
	struct interrupter interrupters[2];
	atomic_long_t last_step;	/* jiffies */
	struct completion done;
};

/* The last one replaces the subjects, and closes them when the others are done. */
static struct actor actors[NR_SUBMITTERS + 1];
static struct task_struct *watchdog;
static unsigned long started;		/* jiffies; constant once the threads run */
static atomic_t stopping;
static atomic64_t counters[NR_COUNTERS];
static DECLARE_COMPLETION(judged);

static DEFINE_RAW_SPINLOCK(failure_lock);
static char failure[160];		/* the first; under failure_lock */

void count(enum counter counter)
{
	atomic64_inc(&counters[counter]);
}

bool check(bool holds, const char *fmt, ...)
{
	va_list args;
	struct va_format cause = { .fmt = fmt, .va = &args };
	unsigned long flags;

	if (likely(holds))
		return true;

	va_start(args, fmt);
	raw_spin_lock_irqsave(&failure_lock, flags);
	if (!failure[0]) {
		snprintf(failure, sizeof(failure), "after %u ms, %pV",
			 jiffies_to_msecs(jiffies - started), &cause);
		/* Logged too, in case the kernel does not live to give the verdict. */
		pr_err("%s\n", failure);
	}
	raw_spin_unlock_irqrestore(&failure_lock, flags);
	va_end(args);
	atomic_set(&stopping, 1);
	return false;
}

static enum hrtimer_restart interrupt(struct hrtimer *timer)
{
	struct interrupter *self = container_of(timer, struct interrupter, timer);

	count(in_hardirq() ? COUNT_HARDIRQ : COUNT_SOFTIRQ);
	act_in_interrupt(&self->rng);
	return HRTIMER_NORESTART;
}

/* For an actor's thread. It tells the watchdog, and is false when it is time to stop. */
bool next_step(void)
{
	struct actor *self = kthread_data(current);

	atomic_long_set(&self->last_step, jiffies);
	cond_resched();
	return !atomic_read(&stopping);
}

static int submitter(void *data)
{
	struct actor *self = data;
	struct interrupter *irq;
	int i;

	while (next_step()) {
		irq = &self->interrupters[roll(&self->rng, ARRAY_SIZE(self->interrupters))];
		hrtimer_start(&irq->timer, roll(&self->rng, 200 * NSEC_PER_USEC), irq->mode);
		act_in_process(&self->rng);
	}
	for (i = 0; i < ARRAY_SIZE(self->interrupters); i++)
		hrtimer_cancel(&self->interrupters[i].timer);
	complete_all(&self->done);
	return 0;
}

static int replacer(void *data)
{
	struct actor *self = data;
	int i;

	while (next_step()) {
		replace_subject(&self->rng);
		msleep(roll(&self->rng, 300));
	}
	for (i = 0; i < NR_SUBMITTERS; i++) {
		wait_for_completion(&actors[i].done);
		next_step();
	}
	actions_exit(&self->rng);
	complete_all(&self->done);
	return 0;
}

static bool has_stalled(struct actor *actor)
{
	unsigned long last_step = atomic_long_read(&actor->last_step);

	if (completion_done(&actor->done) || time_is_after_jiffies(last_step + stall_seconds * HZ))
		return false;
	check(false, "%s made no progress for %u s", actor->thread->comm, stall_seconds);
	sched_show_task(actor->thread);
	return true;
}

static int watch(void *unused)
{
	bool stalled = false;
	int i;

	while (!stalled && !wait_for_completion_timeout(&actors[NR_SUBMITTERS].done, HZ / 4)) {
		if (time_is_before_jiffies(started + (unsigned long)seconds * HZ))
			atomic_set(&stopping, 1);
		for (i = 0; i < ARRAY_SIZE(actors); i++)
			stalled |= has_stalled(&actors[i]);
	}
	complete_all(&judged);
	return 0;
}

static int show_verdict(char *buffer, const struct kernel_param *kp)
{
	static const char *const names[] = {
		[COUNT_ACCEPTED] = "accepted",
		[COUNT_RAN] = "ran",
		[COUNT_DROPPED] = "dropped",
		[COUNT_CANCELLED] = "cancelled",
		[COUNT_REFUSED] = "refused",
		[COUNT_EXPIRED] = "expired",
		[COUNT_DONE] = "dones",
		[COUNT_MOVED] = "moved",
		[COUNT_PLACED] = "placed",
		[COUNT_NESTED] = "nested",
		[COUNT_DEADLOCKS] = "deadlocks",
		[COUNT_SIEGES] = "sieges",
		[COUNT_FLOODED] = "flooded",
		[COUNT_HARDIRQ] = "hardirqs",
		[COUNT_SOFTIRQ] = "softirqs",
		[COUNT_FLUSHES] = "flushes",
		[COUNT_POOLS] = "pools",
	};
	int i, length = 0;

	if (!completion_done(&judged))
		return 0;

	for (i = 0; i < NR_COUNTERS; i++)
		length += sysfs_emit_at(buffer, length, "%s%s=%lld", i ? " " : "", names[i],
					atomic64_read(&counters[i]));
	raw_spin_lock_irq(&failure_lock);
	length += sysfs_emit_at(buffer, length, "\n%s\n", failure);
	raw_spin_unlock_irq(&failure_lock);
	return length;
}

static int refuse_verdict(const char *value, const struct kernel_param *kp)
{
	return -EPERM;
}

static const struct kernel_param_ops verdict_ops = { .set = refuse_verdict, .get = show_verdict };
module_param_cb(verdict, &verdict_ops, NULL, 0444);
MODULE_PARM_DESC(verdict, "A line of counts, then a line with the first failure, if any");

static void init_actor(struct actor *actor, struct rnd_state *seeds)
{
	struct interrupter *irq;
	int i;

	prandom_seed_state(&actor->rng, prandom_u32_state(seeds));
	atomic_long_set(&actor->last_step, jiffies);
	init_completion(&actor->done);
	for (i = 0; i < ARRAY_SIZE(actor->interrupters); i++) {
		irq = &actor->interrupters[i];
		irq->mode = i ? HRTIMER_MODE_REL_SOFT : HRTIMER_MODE_REL_HARD;
		prandom_seed_state(&irq->rng, prandom_u32_state(seeds));
		hrtimer_setup(&irq->timer, interrupt, CLOCK_MONOTONIC, irq->mode);
	}
}

/* The reference lets a thread return before it is joined. */
static int make_thread(struct task_struct **thread, int (*function)(void *), void *data, int id)
{
	struct task_struct *made = kthread_create(function, data, "torture/%d", id);

	if (IS_ERR(made))
		return PTR_ERR(made);
	*thread = get_task_struct(made);
	return 0;
}

static void join_thread(struct task_struct *thread)
{
	if (!thread)
		return;
	kthread_stop(thread);
	put_task_struct(thread);
}

static void join_threads(void)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(actors); i++)
		join_thread(actors[i].thread);
	join_thread(watchdog);
}

static int __init torture_init(void)
{
	struct rnd_state seeds;
	int i, err;

	/*
	 * Otherwise each freeze patches the code that the workers are in, and QEMU
	 * can then run a stale breakpoint. freezing() gives the same answers.
	 */
	static_branch_inc(&freezer_active);

	started = jiffies;
	prandom_seed_state(&seeds, seed);
	err = actions_init(&seeds);
	for (i = 0; i < ARRAY_SIZE(actors) && !err; i++) {
		init_actor(&actors[i], &seeds);
		err = make_thread(&actors[i].thread, i < NR_SUBMITTERS ? submitter : replacer,
				  &actors[i], i);
	}
	if (!err)
		err = make_thread(&watchdog, watch, NULL, i);
	if (err) {
		join_threads();
		actions_exit(&seeds);
		static_branch_dec(&freezer_active);
		return err;
	}

	for (i = 0; i < ARRAY_SIZE(actors); i++)
		wake_up_process(actors[i].thread);
	wake_up_process(watchdog);
	return 0;
}
module_init(torture_init);

static void __exit torture_exit(void)
{
	atomic_set(&stopping, 1);
	wait_for_completion(&judged);
	join_threads();
	static_branch_dec(&freezer_active);
}
module_exit(torture_exit);

MODULE_DESCRIPTION("Torture test for tpool");
MODULE_LICENSE("GPL");
