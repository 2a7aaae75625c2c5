/* SPDX-License-Identifier: GPL-2.0 */
/* Futures, as a kind of task. */
#ifndef _TPOOL_FUTURE_H
#define _TPOOL_FUTURE_H

#include "core/kind.h"

extern const struct tpool_kind tpool_future_kind;

#endif /* _TPOOL_FUTURE_H */
