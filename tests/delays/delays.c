// SPDX-License-Identifier: GPL-2.0
/*
 * Linked into tpool.ko beside delays.h. A delay everywhere would only slow all
 * threads alike, so the seed picks a few lines at a time.
 */

#include <linux/delay.h>
#include <linux/jhash.h>
#include <linux/percpu.h>

#include "delays.h"

#define JIFFIES_PER_CHOICE	(HZ / 10)
#define ONE_LINE_IN		8
#define ONE_VISIT_IN		4
#define MAX_DELAY_US		50

static unsigned long long delay_seed;
module_param(delay_seed, ullong, 0444);
MODULE_PARM_DESC(delay_seed, "Decides where and for how long this build delays");

static DEFINE_PER_CPU(u32, visits);

/* A kernel that does not count its spinlocks never says that it is preemptible. */
static bool may_sleep(void)
{
	return preemptible() && !rcu_preempt_depth() && task_is_running(current);
}

void tpool_delay_at(unsigned int line)
{
	u32 dice = jhash_2words(line, jiffies / JIFFIES_PER_CHOICE, delay_seed);
	unsigned int us;

	if (dice % ONE_LINE_IN)
		return;
	dice = jhash_1word(this_cpu_inc_return(visits), dice);
	if (dice % ONE_VISIT_IN)
		return;

	dice /= ONE_VISIT_IN;
	us = 1 + dice / 2 % MAX_DELAY_US;
	if (dice % 2 && may_sleep())
		usleep_range(us, 2 * us);
	else
		udelay(us);
}
