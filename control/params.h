/* SPDX-License-Identifier: GPL-2.0 */
/* The module parameters. */
#ifndef _TPOOL_PARAMS_H
#define _TPOOL_PARAMS_H

#include "tpool.h"

struct tpool *tpool_create_default(void);

#endif /* _TPOOL_PARAMS_H */
