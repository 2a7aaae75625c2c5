/* SPDX-License-Identifier: GPL-2.0 */
/* What the core has to know of system sleep. */
#ifndef _TPOOL_SUSPEND_H
#define _TPOOL_SUSPEND_H

#include "core/pool.h"

int tpool_suspend_init(void);
void tpool_suspend_exit(void);
bool tpool_is_frozen(const struct tpool *pool);
long tpool_freezer_grace(void);
bool tpool_begin_freezable_inline(void);
void tpool_end_freezable_inline(void);

#endif /* _TPOOL_SUSPEND_H */
