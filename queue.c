// SPDX-License-Identifier: GPL-2.0
/* The order of queued tasks: FIFO, LIFO or priority, and whom to evict. */

#include "queue.h"

static struct tpool_task *node_task(const struct rb_node *node)
{
	return rb_entry_safe((struct rb_node *)node, struct tpool_task, node);
}

static struct tpool_lane *lane_of(struct tpool_queue *queue, const struct tpool_task *task)
{
	return task->kind == TPOOL_TASK_TIMED ? &queue->timed : &queue->evictable;
}

static void lane_init(struct tpool_lane *lane)
{
	INIT_LIST_HEAD(&lane->list);
	lane->tree = RB_ROOT_CACHED;
}

static bool runs_before(const struct tpool_task *a, const struct tpool_task *b,
			enum tpool_order order)
{
	if (order == TPOOL_ORDER_PRIORITY && a->priority != b->priority)
		return a->priority > b->priority;
	return order == TPOOL_ORDER_LIFO ? a->ticket > b->ticket : a->ticket < b->ticket;
}

/* Either may be NULL. */
static struct tpool_task *first_of(struct tpool_task *a, struct tpool_task *b,
				   enum tpool_order order)
{
	return !a || (b && runs_before(b, a, order)) ? b : a;
}

static struct tpool_task *lane_newest_listed(struct tpool_lane *lane)
{
	if (list_empty(&lane->list))
		return NULL;
	return list_last_entry(&lane->list, struct tpool_task, link);
}

static struct tpool_task *lane_first(struct tpool_lane *lane, enum tpool_order order)
{
	if (order == TPOOL_ORDER_LIFO)
		return first_of(lane_newest_listed(lane), node_task(rb_last(&lane->tree.rb_root)),
				order);
	return first_of(list_first_entry_or_null(&lane->list, struct tpool_task, link),
			node_task(rb_first_cached(&lane->tree)), order);
}

static bool outranks(struct rb_node *a, const struct rb_node *b)
{
	return runs_before(node_task(a), node_task(b), TPOOL_ORDER_PRIORITY);
}

static bool is_older(struct rb_node *a, const struct rb_node *b)
{
	return runs_before(node_task(a), node_task(b), TPOOL_ORDER_FIFO);
}

static int compare_priority(const void *priority, const struct rb_node *node)
{
	return node_task(node)->priority > *(const int *)priority;
}

static bool is_aside(const struct tpool_task *task)
{
	return task->shelf != TPOOL_ON_LIST || task->kind == TPOOL_TASK_TIMED;
}

void tpool_queue_init(struct tpool_queue *queue, enum tpool_order order)
{
	*queue = (struct tpool_queue){ .order = order };
	lane_init(&queue->evictable);
	lane_init(&queue->timed);
	INIT_LIST_HEAD(&queue->kept);
}

/* A task that had to wait for its own run comes late, and gets its turn by ticket. */
void tpool_queue_push(struct tpool_queue *queue, struct tpool_task *task)
{
	struct tpool_lane *lane = lane_of(queue, task);
	struct tpool_task *newest = lane_newest_listed(lane);

	if (queue->order == TPOOL_ORDER_PRIORITY) {
		rb_add_cached(&task->node, &lane->tree, outranks);
		task->shelf = TPOOL_IN_TREE;
	} else if (newest && newest->ticket > task->ticket) {
		rb_add_cached(&task->node, &lane->tree, is_older);
		task->shelf = TPOOL_IN_TREE;
	} else {
		list_add_tail(&task->link, &lane->list);
	}
	queue->length++;
	queue->nr_aside += is_aside(task);
}

void tpool_queue_remove(struct tpool_queue *queue, struct tpool_task *task)
{
	if (task->shelf == TPOOL_IN_TREE)
		rb_erase_cached(&task->node, &lane_of(queue, task)->tree);
	else
		list_del(&task->link);
	queue->length--;
	queue->nr_aside -= is_aside(task);
	task->shelf = TPOOL_ON_LIST;
}

/* The task that runs next among those not kept, or NULL. */
struct tpool_task *tpool_queue_first_unkept(struct tpool_queue *queue)
{
	return first_of(lane_first(&queue->evictable, queue->order),
			lane_first(&queue->timed, queue->order), queue->order);
}

/* Sets aside what tpool_queue_first_unkept() returned, without changing its turn. */
void tpool_queue_keep(struct tpool_queue *queue, struct tpool_task *task)
{
	tpool_queue_remove(queue, task);
	list_add_tail(&task->link, &queue->kept);
	task->shelf = TPOOL_KEPT;
	queue->length++;
	queue->nr_aside++;
}

/* Removes the task that runs next from a queue that is not empty. */
struct tpool_task *tpool_queue_pop(struct tpool_queue *queue)
{
	struct tpool_task *task = list_first_entry_or_null(&queue->kept, struct tpool_task, link);

	if (!task)
		task = tpool_queue_first_unkept(queue);
	tpool_queue_remove(queue, task);
	return task;
}

/* The oldest evictable task, of the lowest priority in that order, or NULL. */
struct tpool_task *tpool_queue_victim(struct tpool_queue *queue)
{
	struct rb_root *root = &queue->evictable.tree.rb_root;
	struct tpool_task *lowest;

	if (queue->order != TPOOL_ORDER_PRIORITY)
		return lane_first(&queue->evictable, TPOOL_ORDER_FIFO);

	lowest = node_task(rb_last(root));
	if (!lowest)
		return NULL;
	return node_task(rb_find_first(&lowest->priority, root, compare_priority));
}
