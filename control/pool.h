/* SPDX-License-Identifier: GPL-2.0 */
/* Making and freeing a pool. */
#ifndef _TPOOL_CONTROL_POOL_H
#define _TPOOL_CONTROL_POOL_H

#include "core/pool.h"

struct tpool *tpool_create_named(const struct tpool_config *config, const struct cpumask *cpus,
				 const char *name);
void tpool_free(struct tpool *pool);

#endif /* _TPOOL_CONTROL_POOL_H */
