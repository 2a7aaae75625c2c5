// SPDX-License-Identifier: GPL-2.0
/* System sleep: the running tasks of freezable pools get some time to finish first. */

#include "core/suspend.h"

#include <linux/suspend.h>
#include <linux/wait_bit.h>

#define GRACE (2 * HZ)

static bool system_sleeping;		/* written by the PM notifier alone */
static unsigned long grace_end;		/* 0 until a wait has met the freezer */
static atomic_t nr_inline_runs;		/* of freezable pools */

bool tpool_is_frozen(const struct tpool *pool)
{
	return pool->config.flags & TPOOL_FREEZABLE && READ_ONCE(system_sleeping);
}

/* For a worker that the freezer wants: how many jiffies its task may still go on for. */
long tpool_freezer_grace(void)
{
	unsigned long end = (jiffies + GRACE) | 1;

	if (!READ_ONCE(system_sleeping))
		return 0;
	end = cmpxchg(&grace_end, 0, end) ?: end;
	return max_t(long, end - jiffies, 0);
}

/* The freezer knows nothing of inline runs, so they are counted. False if it is too late. */
bool tpool_begin_freezable_inline(void)
{
	/* Pairs with the barrier in pm_event(). */
	atomic_inc_return(&nr_inline_runs);
	return !READ_ONCE(system_sleeping);
}

/* Follows every tpool_begin_freezable_inline(), with no lock held. */
void tpool_end_freezable_inline(void)
{
	if (atomic_dec_and_test(&nr_inline_runs))
		wake_up_var(&nr_inline_runs);
}

static int pm_event(struct notifier_block *block, unsigned long event, void *unused)
{
	bool sleeping = event == PM_SUSPEND_PREPARE || event == PM_HIBERNATION_PREPARE ||
			event == PM_RESTORE_PREPARE;

	WRITE_ONCE(grace_end, 0);
	/* Pairs with tpool_begin_freezable_inline(). */
	smp_store_mb(system_sleeping, sleeping);
	if (sleeping)
		wait_var_event_timeout(&nr_inline_runs, !atomic_read(&nr_inline_runs), GRACE);
	return NOTIFY_DONE;
}

static struct notifier_block pm_notifier = { .notifier_call = pm_event };

int __init tpool_suspend_init(void)
{
	return register_pm_notifier(&pm_notifier);
}

void tpool_suspend_exit(void)
{
	unregister_pm_notifier(&pm_notifier);
}
