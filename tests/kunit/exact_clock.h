/* SPDX-License-Identifier: GPL-2.0 */
/*
 * For suites whose guest has --icount. Its clock counts instructions and skips
 * idle time, so upper bounds hold on a busy host, and a long wait costs nothing.
 */
#ifndef _TPOOL_EXACT_CLOCK_H
#define _TPOOL_EXACT_CLOCK_H

#include "family.h"
#include "stall_period.h"

#define JIFFY_MS	((int)jiffies_to_msecs(1))

static inline void pass_ms(unsigned int ms)
{
	usleep_idle_range(ms * USEC_PER_MSEC, ms * USEC_PER_MSEC);
}

static inline s64 ms_since(ktime_t then)
{
	return ktime_ms_delta(ktime_get(), then);
}

#endif /* _TPOOL_EXACT_CLOCK_H */
