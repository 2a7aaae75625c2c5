/* SPDX-License-Identifier: GPL-2.0 */
/* The pools that there are, by their names. */
#ifndef _TPOOL_NAMES_H
#define _TPOOL_NAMES_H

#include "core/pool.h"

int tpool_fit_name(char *fit, const char *name, bool mend);
int tpool_register(struct tpool *pool, const char *name);
void tpool_unregister(struct tpool *pool);
void tpool_visit_pools(void (*visit)(struct tpool *pool));

#endif /* _TPOOL_NAMES_H */
