/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Measures how long one CPU keeps interrupts off, by the lateness of a fast hard
 * timer. The longest stretch lies between the worst lateness and that plus one
 * period. Only a guest with "--icount --cpus 1" gives figures that a test can
 * rely on: there a nanosecond is an instruction, whatever the host is doing.
 *
 * Log nothing while it runs, since the console keeps interrupts off too.
 */
#ifndef _TESTS_IRQ_PROBE_H
#define _TESTS_IRQ_PROBE_H

#include <linux/hrtimer.h>
#include <linux/stacktrace.h>

#include "compat.h"

/* Static or allocated: the kernel's timer debugging objects to one on the stack. */
struct irq_probe {
	struct hrtimer timer;
	ktime_t period;
	ktime_t worst;
	unsigned int depth;
	unsigned long stack[24];	/* of the code that ended the worst stretch */
};

static inline enum hrtimer_restart irq_probe_fire(struct hrtimer *timer)
{
	struct irq_probe *probe = container_of(timer, struct irq_probe, timer);
	ktime_t late = ktime_get() - hrtimer_get_expires(timer);

	if (late > probe->worst) {
		probe->worst = late;
		probe->depth = stack_trace_save(probe->stack, ARRAY_SIZE(probe->stack), 0);
	}
	/* From now, so that the probe's own work never counts as lateness. */
	hrtimer_set_expires(timer, ktime_get() + probe->period);
	return HRTIMER_RESTART;
}

/* Watches the caller's CPU. 20 us suits a stock kernel; a sanitized one needs 200. */
static inline void irq_probe_start(struct irq_probe *probe, unsigned int period_us)
{
	probe->period = period_us * NSEC_PER_USEC;
	probe->worst = 0;
	probe->depth = 0;
	hrtimer_setup(&probe->timer, irq_probe_fire, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	hrtimer_start(&probe->timer, probe->period, HRTIMER_MODE_REL_PINNED_HARD);
}

/* Returns the worst lateness, in nanoseconds. */
static inline s64 irq_probe_stop(struct irq_probe *probe)
{
	hrtimer_cancel(&probe->timer);
	return probe->worst;
}

/* After the stop: logs who was to blame. */
static inline void irq_probe_print_stack(const struct irq_probe *probe)
{
	stack_trace_print(probe->stack, probe->depth, 0);
}

#endif /* _TESTS_IRQ_PROBE_H */
