/* SPDX-License-Identifier: GPL-2.0 */
/*
 * tpool's calls with workqueue's conventions, for code that tpool-convert has
 * rewritten: true for success, delays in jiffies, WQ_* flags, and NULL for a
 * failed allocation. Pools and tasks are tpool's own, so tpool.h applies too.
 */
#ifndef _TPOOL_WQ_H
#define _TPOOL_WQ_H

#include <linux/bug.h>
#include <linux/cpumask.h>
#include <linux/device.h>
#include <linux/jiffies.h>
#include <linux/math.h>
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/sched/prio.h>
#include <linux/workqueue.h>
#include "tpool.h"

/* A workqueue takes work in any context, and never refuses it. */
#define TPOOL_WQ_SUBMIT	(TPOOL_SUBMIT_ATOMIC | TPOOL_SUBMIT_FORCE)

static inline struct tpool_config tpool_wq_config(unsigned int flags, int max_active)
{
	struct tpool_config config =
		TPOOL_WORKQUEUE(max_active ? clamp_t(int, max_active, 1, WQ_MAX_ACTIVE) : 0);

	/* Drivers count on a limit of one for order and for exclusion. */
	if (config.max_size == 1)
		config.flags |= TPOOL_LOCK_SIZE;
	if (!(flags & WQ_UNBOUND)) {
		config.scope = TPOOL_SCOPE_CPU;
		config.flags |= TPOOL_STRICT;
	}
	if (flags & WQ_MEM_RECLAIM)
		config.flags |= TPOOL_MEM_RECLAIM;
	if (flags & WQ_FREEZABLE)
		config.flags |= TPOOL_FREEZABLE;
	if (flags & WQ_HIGHPRI)
		config.nice = MIN_NICE;
	return config;
}

static inline struct tpool *tpool_wq_created(struct tpool *pool, const struct tpool_config *config)
{
	if (IS_ERR(pool))
		return NULL;

	/* A per-CPU workqueue serves isolated CPUs too, which a pool has to ask for. */
	if (config->scope == TPOOL_SCOPE_CPU && tpool_set_cpumask(pool, cpu_possible_mask)) {
		tpool_destroy(pool);
		return NULL;
	}
	return pool;
}

#define tpool_alloc_workqueue(fmt, flags, max_active, args...)			\
({										\
	struct tpool_config __config = tpool_wq_config(flags, max_active);	\
										\
	tpool_wq_created(tpool_create(&__config, fmt, ##args), &__config);	\
})

#define tpool_alloc_ordered_workqueue(fmt, flags, args...)			\
	tpool_alloc_workqueue(fmt, WQ_UNBOUND | (flags), 1, ##args)

/* Work that queues more work gets to finish, which tpool_destroy() alone would refuse. */
static inline void tpool_destroy_workqueue(struct tpool *pool)
{
	tpool_drain(pool);
	tpool_destroy(pool);
}

static inline bool tpool_queue_work(struct tpool *pool, struct tpool_task *task)
{
	return !tpool_submit_flags(pool, task, TPOOL_WQ_SUBMIT);
}

static inline bool tpool_queue_work_on(int cpu, struct tpool *pool, struct tpool_task *task)
{
	if (cpu == WORK_CPU_UNBOUND)
		return tpool_queue_work(pool, task);
	return !tpool_submit_on(pool, cpu, task, TPOOL_WQ_SUBMIT);
}

/*
 * Delayed work is coarse: it is due on a tick, and the longer the delay, the
 * fewer ticks qualify. Choosing the tick that the timer wheel would choose lets
 * a task share an interrupt with other tasks, and with the kernel's timers.
 */
static inline ktime_t tpool_wq_delay(unsigned long delay)
{
	unsigned long now = jiffies, grain = 1, rest;
	u32 since_tick;

	/* Jiffies wrap, so a delay that is negative as a long lies in the past. */
	if ((long)delay <= 0)
		return 0;
	if (delay > KTIME_MAX / 4 / TICK_NSEC)
		return KTIME_MAX;

	for (rest = delay; rest >= 63; rest /= 8)
		grain *= 8;
	div_u64_rem(ktime_get_ns(), TICK_NSEC, &since_tick);
	return (u64)(round_up(now + delay + 1, grain) - now) * TICK_NSEC - since_tick;
}

static inline bool tpool_queue_delayed_work(struct tpool *pool, struct tpool_timed_task *t,
					    unsigned long delay)
{
	return !tpool_schedule(pool, t, tpool_wq_delay(delay));
}

static inline bool tpool_mod_delayed_work(struct tpool *pool, struct tpool_timed_task *t,
					  unsigned long delay)
{
	int ret = tpool_reschedule(pool, t, tpool_wq_delay(delay));
	bool moved = false, took = true;

	/*
	 * It is pending on another pool, or is being cancelled. A cancel that
	 * fails may have lost to its start, so it is scheduled even then.
	 */
	while (ret == -EBUSY && took) {
		took = tpool_cancel(NULL, &t->task);
		moved |= took;
		ret = tpool_reschedule(pool, t, tpool_wq_delay(delay));
	}
	return ret > 0 || moved;
}

static inline bool tpool_flush_work(struct tpool_task *task)
{
	int ret = tpool_flush_task(NULL, task);

	/* Where a workqueue would hang, and the caller expects no failure. */
	WARN_ON_ONCE(ret < 0);
	return ret > 0;
}

static inline struct tpool_timed_task *to_tpool_timed_task(struct tpool_task *task)
{
	return container_of(task, struct tpool_timed_task, task);
}

/* tpool keeps no record of a task that has ended, wherever it lives. */
static inline void tpool_destroy_work_on_stack(const void *task)
{
}

static inline void tpool_wq_autocancel(void *task)
{
	tpool_cancel_sync(NULL, task);
}

static inline int devm_tpool_task_autocancel(struct device *dev, struct tpool_task *task,
					     tpool_run_fn run)
{
	tpool_task_init(task, run, NULL);
	return devm_add_action(dev, tpool_wq_autocancel, task);
}

static inline int devm_tpool_timed_task_autocancel(struct device *dev, struct tpool_timed_task *t,
						   tpool_run_fn run)
{
	tpool_timed_task_init(t, run, NULL);
	return devm_add_action(dev, tpool_wq_autocancel, &t->task);
}

#endif /* _TPOOL_WQ_H */
