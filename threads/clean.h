/* SPDX-License-Identifier: GPL-2.0 */
/* Each task finds its thread as worker_start and the pool's settings left it. */
#ifndef _TPOOL_CLEAN_H
#define _TPOOL_CLEAN_H

#include "threads/crew.h"

bool tpool_take_cpus(struct tpool_member *member);
void tpool_note_clean_thread(struct tpool_member *member);
void tpool_clean_thread(struct tpool_worker *worker);

#endif /* _TPOOL_CLEAN_H */
