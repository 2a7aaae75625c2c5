/* SPDX-License-Identifier: GPL-2.0 */
/* The order of queued tasks. The caller provides the locking. */
#ifndef _TPOOL_QUEUE_H
#define _TPOOL_QUEUE_H

#include "tpool.h"

/* In tpool_task.flags, which each acceptance clears. */
enum tpool_task_flag {
	TPOOL_TASK_FRONT	= BIT(0),
	TPOOL_TASK_FORCED	= BIT(1),
	TPOOL_TASK_SAMPLED	= BIT(2),	/* for the latency histograms */
	TPOOL_TASK_BEHIND	= BIT(3),	/* on a behind list of its group */
	TPOOL_TASK_NOT_PLAIN	= BIT(4),	/* it has a kind or a group */
	/* The queue's own. */
	TPOOL_TASK_IN_TREE	= BIT(5),
	TPOOL_TASK_KEPT		= BIT(6),
	TPOOL_TASK_LASTING	= BIT(7),
};

/* Tasks that eviction or expiry pass over have bins of their own, so that neither searches. */
enum tpool_bin_class {
	TPOOL_BIN_ORDINARY,
	TPOOL_BIN_LASTING,	/* expiry has found that these cannot be dropped */
	TPOOL_BIN_PROTECTED,
	TPOOL_NR_BIN_CLASSES,
};

/* Each class has a second bin for the tasks that were put at the front. */
#define TPOOL_NR_BINS (2 * TPOOL_NR_BIN_CLASSES)

/*
 * Both are sorted by ticket, the tree by priority first in that order. The list
 * takes every task that can simply go at its end.
 */
struct tpool_bin {
	struct list_head list;
	struct rb_root_cached tree;
};

/*
 * In priority order, these lists spare the tasks of bins[0] its tree. Each holds one
 * priority at a time, of those that leave its index as a remainder.
 */
#define TPOOL_NR_LEVELS 8

/* Who may walk through a queue, letting go of its lock between steps; one of each at a time. */
enum tpool_walker {
	TPOOL_WALKER_WATCH,
	TPOOL_WALKER_DEBUGFS,
	TPOOL_NR_WALKERS,
};

/* Which tasks a walk visits. */
enum tpool_walk {
	TPOOL_WALK_ORDINARY	= BIT(TPOOL_BIN_ORDINARY),
	TPOOL_WALK_KEPT		= BIT(TPOOL_NR_BIN_CLASSES),
	TPOOL_WALK_ALL		= 2 * TPOOL_WALK_KEPT - 1,
};

struct tpool_cursor {
	struct tpool_task *next;	/* or NULL at the end of a list or tree */
	unsigned int parts;		/* the lists and trees that are still to come */
};

struct tpool_queue {
	enum tpool_order order;
	unsigned int length;
	unsigned int nr_irregular;	/* walks, and tasks that are not on bins[0].list */
	unsigned int used_bins;		/* a bit for each but bins[0] that has tasks */
	struct tpool_bin bins[TPOOL_NR_BINS];
	struct list_head levels[TPOOL_NR_LEVELS];
	struct list_head *top_level;	/* the one of the highest priority, or NULL */
	struct list_head kept;		/* these go ahead of all others, and are never evicted */
	struct tpool_cursor cursors[TPOOL_NR_WALKERS];
};

void tpool_queue_init(struct tpool_queue *queue, enum tpool_order order);
void tpool_queue_push(struct tpool_queue *queue, struct tpool_task *task);
void tpool_queue_append_by_priority(struct tpool_queue *queue, struct tpool_task *task);
void tpool_queue_push_kept(struct tpool_queue *queue, struct tpool_task *task);
void tpool_queue_keep(struct tpool_queue *queue, struct tpool_task *task);
void tpool_queue_mark_lasting(struct tpool_queue *queue, struct tpool_task *task);
void __tpool_queue_remove(struct tpool_queue *queue, struct tpool_task *task);
struct tpool_task *tpool_queue_first_unkept(struct tpool_queue *queue);
struct tpool_task *__tpool_queue_victim(struct tpool_queue *queue);
struct tpool_task *tpool_better_victim(struct tpool_task *a, struct tpool_task *b,
				       enum tpool_order order);
bool tpool_queue_has_ordinary(const struct tpool_queue *queue);

void tpool_walk_begin(struct tpool_queue *queue, enum tpool_walker walker, unsigned int which);
struct tpool_task *tpool_walk_next(struct tpool_queue *queue, enum tpool_walker walker);
void tpool_walk_skip_newer(struct tpool_queue *queue, enum tpool_walker walker);
void tpool_walk_end(struct tpool_queue *queue, enum tpool_walker walker);

static inline bool tpool_can_drop(const struct tpool_task *task)
{
	return task->drop || task->kind & __TPOOL_KIND_DROPPABLE;
}

/* From eviction and expiry. */
static inline bool tpool_is_protected(const struct tpool_task *task)
{
	return task->kind & __TPOOL_KIND_PROTECTED || task->flags & TPOOL_TASK_FORCED;
}

static inline bool tpool_is_ordinary(const struct tpool_task *task)
{
	return !tpool_is_protected(task) && !(task->flags & TPOOL_TASK_FRONT);
}

/* tpool_queue_push() for an ordinary task that has the newest ticket. */
static __always_inline void tpool_queue_append(struct tpool_queue *queue, struct tpool_task *task)
{
	if (unlikely(queue->order == TPOOL_ORDER_PRIORITY)) {
		tpool_queue_append_by_priority(queue, task);
		return;
	}
	list_add_tail(&task->link, &queue->bins[0].list);
	queue->length++;
}

/* The next two are for a queue whose nr_irregular is 0. */
static __always_inline struct tpool_task *tpool_queue_first_regular(struct tpool_queue *queue)
{
	struct list_head *list = &queue->bins[0].list;

	return list_entry(queue->order == TPOOL_ORDER_FIFO ? list->next : list->prev,
			  struct tpool_task, link);
}

static __always_inline void tpool_queue_remove_regular(struct tpool_queue *queue,
						       struct tpool_task *task)
{
	__list_del_entry(&task->link);
	queue->length--;
}

/* The task that runs next, of a queue that is not empty. */
static __always_inline struct tpool_task *tpool_queue_first(struct tpool_queue *queue)
{
	if (likely(!queue->nr_irregular))
		return tpool_queue_first_regular(queue);
	return list_first_entry_or_null(&queue->kept, struct tpool_task, link) ?:
	       tpool_queue_first_unkept(queue);
}

static __always_inline void tpool_queue_remove(struct tpool_queue *queue, struct tpool_task *task)
{
	if (likely(!queue->nr_irregular))
		tpool_queue_remove_regular(queue, task);
	else
		__tpool_queue_remove(queue, task);
}

/* The oldest evictable task, of the lowest priority in that order, or NULL. */
static inline struct tpool_task *tpool_queue_victim(struct tpool_queue *queue)
{
	if (likely(!queue->nr_irregular))
		return list_first_entry_or_null(&queue->bins[0].list, struct tpool_task, link);
	return __tpool_queue_victim(queue);
}

static inline struct tpool_task *tpool_queue_pop(struct tpool_queue *queue)
{
	struct tpool_task *task = tpool_queue_first(queue);

	tpool_queue_remove(queue, task);
	return task;
}

#endif /* _TPOOL_QUEUE_H */
