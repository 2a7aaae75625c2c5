/* SPDX-License-Identifier: GPL-2.0 */
/* The order of queued tasks. The caller provides the locking. */
#ifndef _TPOOL_QUEUE_H
#define _TPOOL_QUEUE_H

#include "tpool.h"

enum tpool_task_kind {
	TPOOL_TASK_PLAIN,
	TPOOL_TASK_FUTURE,
	TPOOL_TASK_TIMED,
};

/* What a queued task is linked into. */
enum tpool_shelf {
	TPOOL_ON_LIST,
	TPOOL_IN_TREE,
	TPOOL_KEPT,
};

/*
 * Both are sorted by ticket, the tree by priority first in that order. The list
 * takes every task that can simply go at its end.
 */
struct tpool_lane {
	struct list_head list;
	struct rb_root_cached tree;
};

/*
 * Eviction passes over timed tasks, and a shutdown over tasks that it cannot
 * drop. Each sort is set aside, so that neither ever has to search.
 */
struct tpool_queue {
	enum tpool_order order;
	unsigned int length;
	unsigned int nr_aside;		/* tasks that are not on evictable.list */
	struct tpool_lane evictable;
	struct tpool_lane timed;
	struct list_head kept;		/* these were ahead of all the others */
};

void tpool_queue_init(struct tpool_queue *queue, enum tpool_order order);
void tpool_queue_push(struct tpool_queue *queue, struct tpool_task *task);
struct tpool_task *tpool_queue_pop(struct tpool_queue *queue);
void tpool_queue_remove(struct tpool_queue *queue, struct tpool_task *task);
struct tpool_task *tpool_queue_victim(struct tpool_queue *queue);
struct tpool_task *tpool_queue_first_unkept(struct tpool_queue *queue);
void tpool_queue_keep(struct tpool_queue *queue, struct tpool_task *task);

/* tpool_queue_push() for a task that is the newest and not timed, unless by priority. */
static __always_inline void tpool_queue_append(struct tpool_queue *queue, struct tpool_task *task)
{
	list_add_tail(&task->link, &queue->evictable.list);
	queue->length++;
}

/* Zero if the queue is a simple FIFO list for now. Cheap to OR with other such tests. */
static __always_inline unsigned int tpool_queue_irregular(const struct tpool_queue *queue)
{
	BUILD_BUG_ON(TPOOL_ORDER_FIFO);
	return queue->order | queue->nr_aside;
}

/* What tpool_queue_pop() would return, for a queue that is neither irregular nor empty. */
static __always_inline struct tpool_task *tpool_queue_head(struct tpool_queue *queue)
{
	return list_first_entry(&queue->evictable.list, struct tpool_task, link);
}

static __always_inline void tpool_queue_remove_head(struct tpool_queue *queue,
						    struct tpool_task *head)
{
	list_del(&head->link);
	queue->length--;
}

#endif /* _TPOOL_QUEUE_H */
