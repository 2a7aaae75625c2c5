// SPDX-License-Identifier: GPL-2.0
/*
 * Which pool and which callback the caller is in. A worker is known by its
 * kthread. A module has no room in anyone else's task_struct, so callbacks that
 * borrow a thread or an interrupt leave a frame in a table.
 */

#include "core/context.h"

#define FRAME_HASH_BITS 6

static struct frame_bucket {
	raw_spinlock_t lock;	/* protects frames */
	struct hlist_head frames;
} buckets[1 << FRAME_HASH_BITS];

static struct frame_bucket *my_bucket(void)
{
	return &buckets[hash_ptr(current, FRAME_HASH_BITS)];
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
	/* An interrupt is not inside the callback that it interrupted. */
	frame->level = interrupt_context_level();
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
		if (frame->thread == current && frame->level == interrupt_context_level() &&
		    (frame->kind & kinds) &&
		    (!owner || owner == frame->pool || owner == frame->group))
			break;
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
	return frame;
}

/* The function of every worker's kthread, by which it is known. */
int tpool_worker_main(void *data)
{
	struct tpool_worker *worker = data;

	worker->shard->pool->services->live(worker);
	return 0;
}

/* The worker that this CPU is running or has interrupted, or NULL. Takes no lock. */
struct tpool_worker *tpool_thread_worker(void)
{
	struct tpool_worker *worker;

	if (kthread_func(current) != tpool_worker_main)
		return NULL;
	worker = kthread_data(current);
	return worker->has_left ? NULL : worker;
}

/* Whether the caller is a worker of @pool, or in a frame of it of one of @kinds. */
bool tpool_is_inside(struct tpool *pool, unsigned int kinds)
{
	struct tpool_worker *worker = tpool_this_worker();

	return (worker && worker->shard->pool == pool) || tpool_frame_find(kinds, pool);
}

struct tpool *tpool_current(void)
{
	struct tpool_worker *worker = tpool_this_worker();

	return worker && !worker->in_inline_run ? worker->shard->pool : NULL;
}

struct tpool_task *tpool_current_task(void)
{
	const struct tpool_frame *frame = tpool_frame_find(TPOOL_IN_INLINE_RUN, NULL);
	struct tpool_worker *worker = tpool_this_worker();
	const struct tpool_call *call = frame ? frame->call : worker ? &worker->call : NULL;

	return call && call->type == TPOOL_CALL_RUN && !call->in_hook ? call->task : NULL;
}

void *tpool_worker_data(void)
{
	return tpool_current() ? tpool_this_worker()->data : NULL;
}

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
