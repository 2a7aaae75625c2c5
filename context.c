// SPDX-License-Identifier: GPL-2.0
/*
 * Which pool and which callback the caller is in. A worker is known by its
 * kthread. A module has no room in anyone else's task_struct, so callbacks that
 * borrow a thread or an interrupt leave a frame in a table.
 */

#include "internal.h"

#define FRAME_HASH_BITS 6

static struct frame_bucket {
	raw_spinlock_t lock;	/* protects frames */
	struct hlist_head frames;
} buckets[1 << FRAME_HASH_BITS];

static struct frame_bucket *my_bucket(void)
{
	return &buckets[hash_ptr(current, FRAME_HASH_BITS)];
}

/* An interrupt is not inside the callback that it interrupted. */
static unsigned int my_level(void)
{
	return in_hardirq() ? 2 : !!in_serving_softirq();
}

void __init tpool_context_init(void)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(buckets); i++)
		raw_spin_lock_init(&buckets[i].lock);
}

void tpool_frame_enter(struct tpool_frame *frame)
{
	struct frame_bucket *bucket = my_bucket();
	unsigned long flags;

	frame->thread = current;
	frame->level = my_level();
	raw_spin_lock_irqsave(&bucket->lock, flags);
	hlist_add_head(&frame->node, &bucket->frames);
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
}

void tpool_frame_exit(struct tpool_frame *frame)
{
	struct frame_bucket *bucket = my_bucket();
	unsigned long flags;

	raw_spin_lock_irqsave(&bucket->lock, flags);
	hlist_del(&frame->node);
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
}

/* The caller's innermost frame of one of @kinds, for a pool or group, or for any with NULL. */
const struct tpool_frame *tpool_frame_find(unsigned int kinds, const void *owner)
{
	struct frame_bucket *bucket = my_bucket();
	struct tpool_frame *frame;
	unsigned long flags;

	/* Without the lock: a frame of our own would keep the bucket from being empty. */
	if (hlist_empty(&bucket->frames))
		return NULL;

	raw_spin_lock_irqsave(&bucket->lock, flags);
	hlist_for_each_entry(frame, &bucket->frames, node)
		if (frame->thread == current && frame->level == my_level() &&
		    (frame->kind & kinds) &&
		    (!owner || owner == frame->pool || owner == frame->group))
			break;
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
	return frame;
}

struct tpool_worker *tpool_this_worker(void)
{
	if (!in_task() || kthread_func(current) != tpool_thread)
		return NULL;
	return kthread_data(current);
}

/* Whether the caller is a worker of @pool, or in a frame of it of one of @kinds. */
bool tpool_is_inside(struct tpool *pool, unsigned int kinds)
{
	struct tpool_worker *worker = tpool_this_worker();

	return (worker && worker->pool == pool) || tpool_frame_find(kinds, pool);
}

struct tpool *tpool_current(void)
{
	struct tpool_worker *worker = tpool_this_worker();

	return worker && !worker->in_inline_run ? worker->pool : NULL;
}
EXPORT_SYMBOL_GPL(tpool_current);

void *tpool_worker_data(void)
{
	return tpool_current() ? tpool_this_worker()->data : NULL;
}
EXPORT_SYMBOL_GPL(tpool_worker_data);

bool tpool_should_stop(void)
{
	struct tpool *pool = tpool_current();
	const struct tpool_frame *frame;

	if (!pool) {
		frame = tpool_frame_find(TPOOL_IN_INLINE_RUN, NULL);
		if (!frame)
			return false;
		pool = frame->pool;
	}
	return READ_ONCE(pool->state) == TPOOL_STOPPING;
}
EXPORT_SYMBOL_GPL(tpool_should_stop);
