/* SPDX-License-Identifier: GPL-2.0 */
/* All that the core knows of a kind of task. */
#ifndef _TPOOL_KIND_H
#define _TPOOL_KIND_H

#include "tpool.h"

struct tpool_shard;

/* Any member may be NULL. All but the first are called with the task's shard locked. */
struct tpool_kind {
	/* What people know the task by, if not its run. */
	void *(*function)(const struct tpool_task *task);
	/* A submit has claimed it. */
	void (*submitted)(struct tpool_task *task);
	/* Its run is about to begin. The task stays the pool's meanwhile, unless this is false. */
	bool (*start)(struct tpool_task *task);
	/* Such a run has returned, and the task is to come again. */
	void (*repeat)(struct tpool_shard *shard, struct tpool_task *task);
	/* In place of tpool_release(), at the end of such a run (0) or with none (-ECANCELED). */
	void (*release)(struct tpool_task *task, int status);
	/* Take it out of the delayed tasks. */
	void (*remove)(struct tpool_shard *shard, struct tpool_task *task);
	/* It is delayed, and to be due now. */
	void (*hasten)(struct tpool_shard *shard, struct tpool_task *task);
};

#define TPOOL_KIND_ROW(kind)	((kind) & __TPOOL_KIND_ROW)

/* Filled in when the module loads. */
extern const struct tpool_kind *tpool_kinds[__TPOOL_KIND_ROW + 1];

static inline const struct tpool_kind *tpool_kind(const struct tpool_task *task)
{
	return tpool_kinds[TPOOL_KIND_ROW(task->kind)];
}

static inline void *tpool_function(const struct tpool_task *task)
{
	if (task->kind && tpool_kind(task)->function)
		return tpool_kind(task)->function(task);
	return task->run;
}

#endif /* _TPOOL_KIND_H */
