/* SPDX-License-Identifier: GPL-2.0 */
/* Changing the module parameter stall_warn_s for the length of a case. */
#ifndef _TPOOL_STALL_PERIOD_H
#define _TPOOL_STALL_PERIOD_H

#include "harness_observe.h"

#define STALL_WARN_S "../../module/tpool/parameters/stall_warn_s"

static inline void restore_stall_warn_s(void *unused)
{
	sysfs_set(STALL_WARN_S, "30");
}

static inline void set_stall_warn_s(struct kunit *test, const char *seconds)
{
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, restore_stall_warn_s, NULL), 0);
	KUNIT_ASSERT_EQ(test, sysfs_set(STALL_WARN_S, seconds), 0);
}

#endif /* _TPOOL_STALL_PERIOD_H */
