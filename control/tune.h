/* SPDX-License-Identifier: GPL-2.0 */
/* Changing a live pool's settings. */
#ifndef _TPOOL_TUNE_H
#define _TPOOL_TUNE_H

#include "core/pool.h"

int tpool_apply_config(struct tpool *pool, const struct tpool_config *config, const char *subject);

#endif /* _TPOOL_TUNE_H */
