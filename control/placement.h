/* SPDX-License-Identifier: GPL-2.0 */
/* Which shards serve which CPUs. */
#ifndef _TPOOL_PLACEMENT_H
#define _TPOOL_PLACEMENT_H

#include "core/pool.h"

void tpool_place_shards(struct tpool *pool);
int tpool_change_cpus(struct tpool *pool, const struct cpumask *cpus);
int tpool_hotplug_init(void);
void tpool_hotplug_exit(void);

#endif /* _TPOOL_PLACEMENT_H */
