/* SPDX-License-Identifier: GPL-2.0 */
/* The life of a worker's thread. */
#ifndef _TPOOL_THREADS_WORKER_H
#define _TPOOL_THREADS_WORKER_H

#include "threads/crew.h"

void tpool_live(struct tpool_worker *worker);

#endif /* _TPOOL_THREADS_WORKER_H */
