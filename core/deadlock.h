/* SPDX-License-Identifier: GPL-2.0 */
/* Waits of a pool's own tasks that could never end. Under the pool's lock. */
#ifndef _TPOOL_DEADLOCK_H
#define _TPOOL_DEADLOCK_H

#include "core/sleep.h"

bool tpool_refuse_own_lane(struct tpool_own_wait *own, const struct tpool_worker *worker);
void tpool_break_deadlock(struct tpool *pool);

#endif /* _TPOOL_DEADLOCK_H */
