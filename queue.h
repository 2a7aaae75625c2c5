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

/* Tasks in order of arrival, or in the tree by priority and then arrival. */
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
	unsigned int nr_aside;		/* in timed and kept */
	struct tpool_lane evictable;
	struct tpool_lane timed;
	struct list_head kept;		/* these were ahead of all the others */
};

void tpool_queue_init(struct tpool_queue *queue, enum tpool_order order);
void __tpool_queue_push(struct tpool_queue *queue, struct tpool_task *task);
struct tpool_task *__tpool_queue_pop(struct tpool_queue *queue);
void tpool_queue_remove(struct tpool_queue *queue, struct tpool_task *task);
struct tpool_task *tpool_queue_victim(struct tpool_queue *queue);
struct tpool_task *tpool_queue_first_unkept(struct tpool_queue *queue);
void tpool_queue_keep(struct tpool_queue *queue, struct tpool_task *task);

static __always_inline void tpool_queue_push(struct tpool_queue *queue, struct tpool_task *task)
{
	if (unlikely(queue->order == TPOOL_ORDER_PRIORITY || task->kind == TPOOL_TASK_TIMED)) {
		__tpool_queue_push(queue, task);
		return;
	}
	list_add_tail(&task->link, &queue->evictable.list);
	queue->length++;
}

/* Removes the task that runs next from a queue that is not empty. */
static __always_inline struct tpool_task *tpool_queue_pop(struct tpool_queue *queue)
{
	struct tpool_task *task;

	if (unlikely(queue->order != TPOOL_ORDER_FIFO || queue->nr_aside))
		return __tpool_queue_pop(queue);
	task = list_first_entry(&queue->evictable.list, struct tpool_task, link);
	list_del(&task->link);
	queue->length--;
	return task;
}

#endif /* _TPOOL_QUEUE_H */
