/* SPDX-License-Identifier: GPL-2.0 */
/* The present kernel interfaces, for kernels back to 6.1. */
#ifndef _TPOOL_COMPAT_H
#define _TPOOL_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/timer.h>
#include <linux/version.h>

#if LINUX_VERSION_MAJOR == 6 && LINUX_VERSION_PATCHLEVEL < 2
#define timer_delete del_timer
#define timer_delete_sync del_timer_sync
#endif

#if LINUX_VERSION_MAJOR == 6 && LINUX_VERSION_PATCHLEVEL < 13
static inline void tpool_hrtimer_setup(struct hrtimer *timer,
				       enum hrtimer_restart (*function)(struct hrtimer *),
				       clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}

#define hrtimer_setup tpool_hrtimer_setup
#endif

#if LINUX_VERSION_MAJOR == 6 && LINUX_VERSION_PATCHLEVEL < 14
#define tpool_module_attribute struct module_attribute
#else
#define tpool_module_attribute const struct module_attribute
#endif

#if LINUX_VERSION_MAJOR == 6 && LINUX_VERSION_PATCHLEVEL < 16
#define timer_destroy_on_stack destroy_timer_on_stack
#endif

#endif /* _TPOOL_COMPAT_H */
