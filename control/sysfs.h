/* SPDX-License-Identifier: GPL-2.0 */
/* A pool's files in sysfs. */
#ifndef _TPOOL_SYSFS_H
#define _TPOOL_SYSFS_H

#include "core/pool.h"

extern const struct kobj_type tpool_ktype;

int tpool_sysfs_init(void);
void tpool_sysfs_exit(void);
int tpool_sysfs_add(struct tpool *pool);
void tpool_announce(struct tpool *pool);

#endif /* _TPOOL_SYSFS_H */
