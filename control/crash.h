/* SPDX-License-Identifier: GPL-2.0 */
/* Naming a worker's pool and task in an oops or a panic. */
#ifndef _TPOOL_CRASH_H
#define _TPOOL_CRASH_H

#include "tpool.h"

void tpool_crash_init(void);
void tpool_crash_exit(void);

#endif /* _TPOOL_CRASH_H */
