/* SPDX-License-Identifier: GPL-2.0 */
/* Which pool and which callback the caller is in. */
#ifndef _TPOOL_CONTEXT_H
#define _TPOOL_CONTEXT_H

#include "core/worker.h"

enum tpool_frame_kind {
	TPOOL_IN_INLINE_RUN	= BIT(0),
	TPOOL_IN_DROP		= BIT(1),
	TPOOL_IN_REJECT		= BIT(2),
	TPOOL_IN_TERMINATED	= BIT(3),
	/* What a flush waits for, and what termination does. */
	TPOOL_IN_TASK		= TPOOL_IN_INLINE_RUN | TPOOL_IN_DROP,
	TPOOL_IN_CALLBACK	= TPOOL_IN_TASK | TPOOL_IN_REJECT | TPOOL_IN_TERMINATED,
};

/* Marks a thread or interrupt as being inside a callback that no worker made. */
struct tpool_frame {
	struct hlist_node node;		/* under its bucket's lock; the rest is I */
	struct task_struct *thread;
	unsigned int level;
	enum tpool_frame_kind kind;
	struct tpool *pool;
	struct tpool_group *group;
	struct tpool_call *call;	/* of an inline run */
};

void tpool_context_init(void);
void tpool_frame_enter(struct tpool_frame *frame);
void tpool_frame_exit(struct tpool_frame *frame);
const struct tpool_frame *tpool_frame_find(unsigned int kinds, const void *owner);
int tpool_worker_main(void *data);
struct tpool_worker *tpool_thread_worker(void);
bool tpool_is_inside(struct tpool *pool, unsigned int kinds);

static inline struct tpool_worker *tpool_this_worker(void)
{
	return in_task() ? tpool_thread_worker() : NULL;
}

#endif /* _TPOOL_CONTEXT_H */
