/* SPDX-License-Identifier: GPL-2.0 */
/* A pool's files in debugfs. */
#ifndef _TPOOL_DEBUGFS_H
#define _TPOOL_DEBUGFS_H

#include "core/pool.h"

void tpool_debugfs_init(void);
void tpool_debugfs_exit(void);
void tpool_debugfs_add(struct tpool *pool);

#endif /* _TPOOL_DEBUGFS_H */
