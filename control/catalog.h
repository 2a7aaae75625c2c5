/* SPDX-License-Identifier: GPL-2.0 */
/* The lists of settings and statistics in /sys/module/tpool. */
#ifndef _TPOOL_CATALOG_H
#define _TPOOL_CATALOG_H

#include "tpool.h"

int tpool_catalog_init(void);
void tpool_catalog_exit(void);

#endif /* _TPOOL_CATALOG_H */
