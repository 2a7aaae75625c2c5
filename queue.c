// SPDX-License-Identifier: GPL-2.0
/* The order of queued tasks: FIFO, LIFO or priority, and whom to evict. */

#include "queue.h"

#include <linux/bitops.h>

/* A walk takes each bin's list and tree as a part, then the kept tasks, then each level. */
#define KEPT_PART	(2 * TPOOL_NR_BINS)
#define LEVEL_PARTS	GENMASK(KEPT_PART + TPOOL_NR_LEVELS, KEPT_PART + 1)

static struct tpool_task *node_task(const struct rb_node *node)
{
	return rb_entry_safe((struct rb_node *)node, struct tpool_task, node);
}

static struct tpool_task *oldest_on(struct list_head *list)
{
	return list_first_entry_or_null(list, struct tpool_task, link);
}

static struct tpool_task *newest_on(struct list_head *list)
{
	return list_empty(list) ? NULL : list_last_entry(list, struct tpool_task, link);
}

static unsigned int bin_index(enum tpool_bin_class class, bool front)
{
	return 2 * class + front;
}

static __always_inline unsigned int bin_of(const struct tpool_task *task)
{
	enum tpool_bin_class class = TPOOL_BIN_ORDINARY;

	if (tpool_is_protected(task))
		class = TPOOL_BIN_PROTECTED;
	else if (task->flags & TPOOL_TASK_LASTING)
		class = TPOOL_BIN_LASTING;
	return bin_index(class, task->flags & TPOOL_TASK_FRONT);
}

static bool runs_before(const struct tpool_task *a, const struct tpool_task *b,
			enum tpool_order order)
{
	if (order == TPOOL_ORDER_PRIORITY && a->priority != b->priority)
		return a->priority > b->priority;
	if (order == TPOOL_ORDER_LIFO || a->flags & b->flags & TPOOL_TASK_FRONT)
		return a->ticket > b->ticket;
	if ((a->flags | b->flags) & TPOOL_TASK_FRONT)
		return a->flags & TPOOL_TASK_FRONT;
	return a->ticket < b->ticket;
}

/* Either may be NULL. */
static struct tpool_task *first_of(struct tpool_task *a, struct tpool_task *b,
				   enum tpool_order order)
{
	return !a || (b && runs_before(b, a, order)) ? b : a;
}

static bool is_older(struct rb_node *a, const struct rb_node *b)
{
	return node_task(a)->ticket < node_task(b)->ticket;
}

static __always_inline bool outranks(struct rb_node *a, const struct rb_node *b)
{
	const struct tpool_task *x = rb_entry(a, struct tpool_task, node);
	const struct tpool_task *y = rb_entry((struct rb_node *)b, struct tpool_task, node);

	return x->priority != y->priority ? x->priority > y->priority : x->ticket < y->ticket;
}

static int compare_priority(const void *priority, const struct rb_node *node)
{
	return node_task(node)->priority > *(const int *)priority;
}

/* The newest task that has the priority of @first, the tree's first. */
static struct tpool_task *newest_equal(struct rb_root *root, struct tpool_task *first)
{
	struct tpool_task *found = first;
	struct rb_node *node = root->rb_node;

	while (node) {
		if (node_task(node)->priority == first->priority) {
			found = node_task(node);
			node = node->rb_right;
		} else {
			node = node->rb_left;
		}
	}
	return found;
}

static struct tpool_task *bin_first(struct tpool_bin *bin, enum tpool_order order, bool front)
{
	struct tpool_task *first = node_task(rb_first_cached(&bin->tree));

	if (order == TPOOL_ORDER_PRIORITY)
		return front && first ? newest_equal(&bin->tree.rb_root, first) : first;
	if (order == TPOOL_ORDER_FIFO && !front)
		return first_of(oldest_on(&bin->list), first, order);
	return first_of(newest_on(&bin->list),
			first ? node_task(rb_last(&bin->tree.rb_root)) : NULL, order);
}

void tpool_queue_init(struct tpool_queue *queue, enum tpool_order order)
{
	*queue = (struct tpool_queue){ .order = order };
	for (int i = 0; i < TPOOL_NR_BINS; i++)
		INIT_LIST_HEAD(&queue->bins[i].list);
	for (int i = 0; i < TPOOL_NR_LEVELS; i++)
		INIT_LIST_HEAD(&queue->levels[i]);
	INIT_LIST_HEAD(&queue->kept);
}

static bool bin_is_empty(const struct tpool_bin *bin)
{
	return list_empty(&bin->list) && RB_EMPTY_ROOT(&bin->tree.rb_root);
}

/* The list that a task of the bin with @index is on, unless it is in the tree. */
static __always_inline struct list_head *list_for(struct tpool_queue *queue,
						  const struct tpool_task *task, unsigned int index,
						  bool by_priority)
{
	if (by_priority && !index)
		return &queue->levels[(unsigned int)task->priority % TPOOL_NR_LEVELS];
	return &queue->bins[index].list;
}

static __always_inline void consider_level(struct tpool_queue *queue, struct list_head *level)
{
	struct list_head *top = queue->top_level;

	if (!list_empty(level) && (!top || oldest_on(level)->priority > oldest_on(top)->priority))
		queue->top_level = level;
}

static noinline void find_top_level(struct tpool_queue *queue)
{
	queue->top_level = NULL;
	for (int i = 0; i < TPOOL_NR_LEVELS; i++)
		consider_level(queue, &queue->levels[i]);
}

static noinline void add_to_tree(struct tpool_queue *queue, struct tpool_task *task,
				 struct tpool_bin *bin)
{
	if (queue->order == TPOOL_ORDER_PRIORITY)
		rb_add_cached(&task->node, &bin->tree, outranks);
	else
		rb_add_cached(&task->node, &bin->tree, is_older);
	task->flags |= TPOOL_TASK_IN_TREE;
}

static __always_inline void add_to_bin(struct tpool_queue *queue, struct tpool_task *task,
				       unsigned int index, bool by_priority)
{
	struct list_head *list = list_for(queue, task, index, by_priority);
	struct tpool_task *newest = newest_on(list);

	queue->length++;
	queue->used_bins |= BIT(index) & ~1;
	if ((by_priority && (index || (newest && newest->priority != task->priority))) ||
	    (newest && newest->ticket > task->ticket)) {
		queue->nr_irregular++;
		add_to_tree(queue, task, &queue->bins[index]);
		return;
	}
	queue->nr_irregular += by_priority || index;
	list_add_tail(&task->link, list);
	if (by_priority && !newest)
		consider_level(queue, list);
}

/* A task that had to wait for its own run or its group comes late, and gets its turn by ticket. */
void tpool_queue_push(struct tpool_queue *queue, struct tpool_task *task)
{
	unsigned int index = bin_of(task);

	/* Each is compiled for its own case. */
	if (queue->order == TPOOL_ORDER_PRIORITY)
		add_to_bin(queue, task, index, true);
	else if (index)
		add_to_bin(queue, task, index, false);
	else
		add_to_bin(queue, task, 0, false);
}

void tpool_queue_append_by_priority(struct tpool_queue *queue, struct tpool_task *task)
{
	add_to_bin(queue, task, 0, true);
}

void tpool_queue_push_kept(struct tpool_queue *queue, struct tpool_task *task)
{
	list_add_tail(&task->link, &queue->kept);
	task->flags |= TPOOL_TASK_KEPT;
	queue->length++;
	queue->nr_irregular++;
}

/* The task after @task on its list or in its tree, or NULL. */
static noinline struct tpool_task *successor(struct tpool_queue *queue, struct tpool_task *task)
{
	bool by_priority = queue->order == TPOOL_ORDER_PRIORITY;

	if (task->flags & TPOOL_TASK_IN_TREE)
		return node_task(rb_next(&task->node));
	if (list_is_last(&task->link, task->flags & TPOOL_TASK_KEPT ? &queue->kept :
				      list_for(queue, task, bin_of(task), by_priority)))
		return NULL;
	return list_next_entry(task, link);
}

void __tpool_queue_remove(struct tpool_queue *queue, struct tpool_task *task)
{
	unsigned int index = bin_of(task);

	for (int i = 0; i < TPOOL_NR_WALKERS; i++)
		if (unlikely(queue->cursors[i].next == task))
			queue->cursors[i].next = successor(queue, task);

	queue->length--;
	if (index || queue->order == TPOOL_ORDER_PRIORITY ||
	    task->flags & (TPOOL_TASK_IN_TREE | TPOOL_TASK_KEPT))
		queue->nr_irregular--;
	if (unlikely(task->flags & TPOOL_TASK_IN_TREE))
		rb_erase_cached(&task->node, &queue->bins[index].tree);
	else
		__list_del_entry(&task->link);
	task->flags &= ~(TPOOL_TASK_IN_TREE | TPOOL_TASK_KEPT);

	if (index && bin_is_empty(&queue->bins[index]))
		queue->used_bins &= ~BIT(index);
	if (queue->top_level && list_empty(queue->top_level))
		find_top_level(queue);
}

static noinline struct tpool_task *first_of_all(struct tpool_queue *queue)
{
	struct tpool_task *first = queue->top_level ? oldest_on(queue->top_level) : NULL;
	unsigned int bins = queue->used_bins | (bin_is_empty(&queue->bins[0]) ? 0 : BIT(0));

	for (; bins; bins &= bins - 1) {
		unsigned int index = __ffs(bins);

		first = first_of(first, bin_first(&queue->bins[index], queue->order, index % 2),
				 queue->order);
	}
	return first;
}

/* The task that runs next among those not kept, or NULL. */
struct tpool_task *tpool_queue_first_unkept(struct tpool_queue *queue)
{
	unsigned int protected = bin_index(TPOOL_BIN_PROTECTED, false);

	if (queue->top_level && !queue->used_bins && RB_EMPTY_ROOT(&queue->bins[0].tree.rb_root))
		return list_first_entry(queue->top_level, struct tpool_task, link);
	if (!queue->nr_irregular)
		return queue->length ? tpool_queue_first_regular(queue) : NULL;
	/* As when timed tasks fall due together. */
	if (queue->order == TPOOL_ORDER_FIFO && queue->used_bins == BIT(protected) &&
	    bin_is_empty(&queue->bins[0]) && RB_EMPTY_ROOT(&queue->bins[protected].tree.rb_root))
		return oldest_on(&queue->bins[protected].list);
	return first_of_all(queue);
}

/* Sets aside what tpool_queue_first_unkept() returned, without changing its turn. */
void tpool_queue_keep(struct tpool_queue *queue, struct tpool_task *task)
{
	__tpool_queue_remove(queue, task);
	tpool_queue_push_kept(queue, task);
}

/* Takes an ordinary task out of %TPOOL_WALK_ORDINARY, without changing its turn. */
void tpool_queue_mark_lasting(struct tpool_queue *queue, struct tpool_task *task)
{
	__tpool_queue_remove(queue, task);
	task->flags |= TPOOL_TASK_LASTING;
	tpool_queue_push(queue, task);
}

bool tpool_queue_has_ordinary(const struct tpool_queue *queue)
{
	return queue->top_level ||
	       !bin_is_empty(&queue->bins[bin_index(TPOOL_BIN_ORDINARY, false)]) ||
	       !bin_is_empty(&queue->bins[bin_index(TPOOL_BIN_ORDINARY, true)]);
}

/* The one to evict first. Either may be NULL. */
struct tpool_task *tpool_better_victim(struct tpool_task *a, struct tpool_task *b,
				       enum tpool_order order)
{
	if (!a || !b)
		return a ?: b;
	if (order == TPOOL_ORDER_PRIORITY && a->priority != b->priority)
		return a->priority < b->priority ? a : b;
	return a->ticket < b->ticket ? a : b;
}

static struct tpool_task *bin_victim(struct tpool_bin *bin, enum tpool_order order)
{
	struct tpool_task *first = node_task(rb_first_cached(&bin->tree));
	struct rb_root *root = &bin->tree.rb_root;

	if (order != TPOOL_ORDER_PRIORITY || !first)
		return tpool_better_victim(oldest_on(&bin->list), first, order);
	return node_task(rb_find_first(&node_task(rb_last(root))->priority, root,
				       compare_priority));
}

struct tpool_task *__tpool_queue_victim(struct tpool_queue *queue)
{
	struct tpool_task *victim = NULL;

	for (int i = 0; i < bin_index(TPOOL_BIN_PROTECTED, false); i++)
		victim = tpool_better_victim(victim, bin_victim(&queue->bins[i], queue->order),
					     queue->order);
	for (int i = 0; queue->top_level && i < TPOOL_NR_LEVELS; i++)
		victim = tpool_better_victim(victim, oldest_on(&queue->levels[i]), queue->order);
	return victim;
}

/* @which is of enum tpool_walk. The walk sees each task that stays where it is meanwhile. */
void tpool_walk_begin(struct tpool_queue *queue, enum tpool_walker walker, unsigned int which)
{
	struct tpool_cursor *cursor = &queue->cursors[walker];

	*cursor = (struct tpool_cursor){};
	for (int part = 0; part <= KEPT_PART; part++)
		if (which & BIT(part / 4))
			cursor->parts |= BIT(part);
	if (which & TPOOL_WALK_ORDINARY)
		cursor->parts |= LEVEL_PARTS;
	queue->nr_irregular++;
}

static struct tpool_task *part_first(struct tpool_queue *queue, unsigned int part)
{
	if (part > KEPT_PART)
		return oldest_on(&queue->levels[part - KEPT_PART - 1]);
	if (part == KEPT_PART)
		return oldest_on(&queue->kept);
	if (part % 2)
		return node_task(rb_first_cached(&queue->bins[part / 2].tree));
	return oldest_on(&queue->bins[part / 2].list);
}

/* NULL at the end. */
struct tpool_task *tpool_walk_next(struct tpool_queue *queue, enum tpool_walker walker)
{
	struct tpool_cursor *cursor = &queue->cursors[walker];
	struct tpool_task *task;

	while (!cursor->next && cursor->parts) {
		cursor->next = part_first(queue, __ffs(cursor->parts));
		cursor->parts &= cursor->parts - 1;
	}
	task = cursor->next;
	if (task)
		cursor->next = successor(queue, task);
	return task;
}

/* Passes over tasks that are known to have been queued after the last one that was visited. */
void tpool_walk_skip_newer(struct tpool_queue *queue, enum tpool_walker walker)
{
	struct tpool_cursor *cursor = &queue->cursors[walker];

	if (cursor->next && !(cursor->next->flags & (TPOOL_TASK_IN_TREE | TPOOL_TASK_KEPT)))
		cursor->next = NULL;
}

void tpool_walk_end(struct tpool_queue *queue, enum tpool_walker walker)
{
	queue->cursors[walker].next = NULL;
	queue->nr_irregular--;
}
