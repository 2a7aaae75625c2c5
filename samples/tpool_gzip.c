// SPDX-License-Identifier: GPL-2.0
/*
 * A parallel gzip device:
 *
 *	cat /dev/tpool_gzip >file.gz &
 *	cat file >/dev/tpool_gzip
 *
 * The input is cut into chunks, and a pool turns each into one gzip member.
 * They are in a group whose done callback, which gets them in order, offers
 * each to the reader. Behind a slow reader they fill the queue, and then the
 * writer waits. The pool's limits are thus the only limits on memory that the
 * device needs.
 */
#include <linux/cpumask.h>
#include <linux/crc32.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/wait.h>
#include <linux/zlib.h>

#include "tpool.h"

#define QUEUED_CHUNKS	8
#define CHUNK_SIZE	(28 * SZ_1K)	/* so that a struct chunk fits in 64 KiB */
#define DEFLATED_MAX	(CHUNK_SIZE + CHUNK_SIZE / 4)	/* above deflateBound() */

/* RFC 1952: magic, deflate, no flags, no time stamp, no hints, Unix. */
static const u8 gzip_header[] = { 0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3 };

struct gzip_trailer {
	__le32 crc;
	__le32 size;
};

/* The writer's until it is accepted, and then the pool's until chunk_done(). */
struct chunk {
	struct tpool_task task;
	bool last;
	size_t size;
	size_t member_size;		/* 0 if zlib failed */
	u8 bytes[CHUNK_SIZE];
	u8 member[sizeof(gzip_header) + DEFLATED_MAX + sizeof(struct gzip_trailer)];
};

/* What each worker owns, and so uses without a lock. */
struct compressor {
	z_stream zlib;
	u8 workspace[] __aligned(sizeof(long));
};

static struct tpool *pool;
static struct tpool_group chunks;

static unsigned long busy;
#define STREAM_BUSY	0		/* from a writer's open until its end is read */
#define READER_BUSY	1

static DEFINE_MUTEX(writer_mutex);
static struct chunk *filling;		/* under writer_mutex */

static DEFINE_MUTEX(reader_mutex);
static size_t read_offset;		/* under reader_mutex: within the offered member */
static bool read_ended;			/* under reader_mutex */

static struct chunk *offered;		/* set by chunk_done(), cleared by the reader */
static DECLARE_WAIT_QUEUE_HEAD(offer_changed);

/* If this fails, the pool keeps the worker's chunk and tries again later. */
static int compressor_start(struct tpool *unused, void **worker_data)
{
	size_t workspace_size = zlib_deflate_workspacesize(MAX_WBITS, DEF_MEM_LEVEL);
	struct compressor *c;

	c = kvzalloc(struct_size(c, workspace, workspace_size), GFP_KERNEL);
	if (!c)
		return -ENOMEM;

	/* A negative window size asks for raw deflate, without zlib's own header. */
	c->zlib.workspace = c->workspace;
	if (zlib_deflateInit2(&c->zlib, Z_DEFAULT_COMPRESSION, Z_DEFLATED, -MAX_WBITS,
			      DEF_MEM_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK) {
		kvfree(c);
		return -EINVAL;
	}
	*worker_data = c;
	return 0;
}

static void compressor_stop(struct tpool *unused, void *worker_data)
{
	struct compressor *c = worker_data;

	zlib_deflateEnd(&c->zlib);
	kvfree(c);
}

static void chunk_compress(struct tpool_task *task)
{
	struct chunk *chunk = container_of(task, struct chunk, task);
	struct compressor *c = tpool_worker_data();
	const struct gzip_trailer trailer = {
		.crc = cpu_to_le32(~crc32_le(~0, chunk->bytes, chunk->size)),
		.size = cpu_to_le32(chunk->size),
	};
	z_stream *zlib = &c->zlib;

	zlib_deflateReset(zlib);
	zlib->next_in = chunk->bytes;
	zlib->avail_in = chunk->size;
	zlib->next_out = chunk->member + sizeof(gzip_header);
	zlib->avail_out = DEFLATED_MAX;
	if (zlib_deflate(zlib, Z_FINISH) != Z_STREAM_END)
		return;

	memcpy(chunk->member, gzip_header, sizeof(gzip_header));
	memcpy(zlib->next_out, &trailer, sizeof(trailer));
	chunk->member_size = zlib->next_out + sizeof(trailer) - chunk->member;
}

static void set_offer(struct chunk *chunk)
{
	/* Hands a chunk's contents to the reader, or back. Pairs with get_offer(). */
	smp_store_release(&offered, chunk);
	wake_up_all(&offer_changed);
}

static struct chunk *get_offer(void)
{
	/* Pairs with set_offer(). */
	return smp_load_acquire(&offered);
}

/* Called for one chunk at a time, in the order of the input. */
static void chunk_done(struct tpool_task *task)
{
	struct chunk *chunk = container_of(task, struct chunk, task);

	set_offer(chunk);
	/* An idle wait, since a reader that never comes is neither load nor a hang. */
	wait_event_idle(offer_changed, !get_offer() || tpool_should_stop());
	kvfree(chunk);
}

static struct chunk *chunk_new(void)
{
	struct chunk *chunk = kvzalloc(sizeof(*chunk), GFP_KERNEL);

	if (!chunk)
		return NULL;

	/* With no drop callback, no setting of the pool can lose a part of the stream. */
	tpool_task_init(&chunk->task, chunk_compress, NULL);
	tpool_task_set_group(&chunk->task, &chunks);
	return chunk;
}

/* On an error nothing has changed, so the write can be restarted. */
static int submit_full_chunk(void)
{
	struct chunk *next = chunk_new();
	int err;

	if (!next)
		return -ENOMEM;

	/* Unlike the block policy, this lets any signal end the wait for room. */
	err = tpool_submit_timeout(pool, &filling->task, MAX_SCHEDULE_TIMEOUT);
	if (err) {
		kvfree(next);
		return err;
	}
	filling = next;
	return 0;
}

/*
 * Closing a file can neither wait nor fail, so this chunk goes even into a full
 * queue. STREAM_BUSY sees to it that there is only one of these.
 */
static void submit_last_chunk(void)
{
	struct chunk *chunk = filling;

	filling = NULL;
	chunk->last = true;
	if (WARN_ON(tpool_submit_flags(pool, &chunk->task, TPOOL_SUBMIT_FORCE)))
		kvfree(chunk);
}

static ssize_t fill_chunk(const char __user *buf, size_t count)
{
	if (filling->size == CHUNK_SIZE) {
		int err = submit_full_chunk();

		if (err)
			return err;
	}
	count = min_t(size_t, count, CHUNK_SIZE - filling->size);
	if (copy_from_user(filling->bytes + filling->size, buf, count))
		return -EFAULT;
	filling->size += count;
	return count;
}

static ssize_t gzip_write(struct file *file, const char __user *buf, size_t count, loff_t *pos)
{
	size_t written = 0;
	ssize_t ret = 0;

	if (mutex_lock_interruptible(&writer_mutex))
		return -ERESTARTSYS;
	while (written < count) {
		ret = fill_chunk(buf + written, count - written);
		if (ret < 0)
			break;
		written += ret;
	}
	mutex_unlock(&writer_mutex);
	return written ?: ret;
}

/* Gives @chunk back to chunk_done(). */
static void finish_member(const struct chunk *chunk)
{
	read_offset = 0;
	read_ended = chunk->last;
	set_offer(NULL);
	if (read_ended)
		clear_bit_unlock(STREAM_BUSY, &busy);
}

static ssize_t read_member(char __user *buf, size_t count)
{
	struct chunk *chunk;

	if (wait_event_interruptible(offer_changed, get_offer()))
		return -ERESTARTSYS;
	chunk = get_offer();
	if (!chunk->member_size)
		return -EIO;

	count = min(count, chunk->member_size - read_offset);
	if (copy_to_user(buf, chunk->member + read_offset, count))
		return -EFAULT;
	read_offset += count;
	if (read_offset == chunk->member_size)
		finish_member(chunk);
	return count;
}

static ssize_t gzip_read(struct file *file, char __user *buf, size_t count, loff_t *pos)
{
	ssize_t ret = 0;

	if (mutex_lock_interruptible(&reader_mutex))
		return -ERESTARTSYS;
	if (count && !read_ended)
		ret = read_member(buf, count);
	mutex_unlock(&reader_mutex);
	return ret;
}

/* Opening and closing need no mutex: the busy bit excludes every other user. */
static int open_writer(void)
{
	if (test_and_set_bit_lock(STREAM_BUSY, &busy))
		return -EBUSY;

	filling = chunk_new();
	if (!filling) {
		clear_bit_unlock(STREAM_BUSY, &busy);
		return -ENOMEM;
	}
	return 0;
}

static int open_reader(void)
{
	if (test_and_set_bit_lock(READER_BUSY, &busy))
		return -EBUSY;
	read_ended = false;
	return 0;
}

static int gzip_open(struct inode *inode, struct file *file)
{
	stream_open(inode, file);
	switch (file->f_flags & O_ACCMODE) {
	case O_WRONLY:
		return open_writer();
	case O_RDONLY:
		return open_reader();
	default:
		/* Only closing ends the input, so this file could never read the end. */
		return -EINVAL;
	}
}

static int gzip_release(struct inode *inode, struct file *file)
{
	if (file->f_mode & FMODE_WRITE)
		submit_last_chunk();
	else
		clear_bit_unlock(READER_BUSY, &busy);
	return 0;
}

static const struct file_operations gzip_fops = {
	.owner = THIS_MODULE,
	.open = gzip_open,
	.release = gzip_release,
	.read = gzip_read,
	.write = gzip_write,
};

static struct miscdevice gzip_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = KBUILD_MODNAME,
	.fops = &gzip_fops,
};

static const struct tpool_ops gzip_pool_ops = {
	.worker_start = compressor_start,
	.worker_stop = compressor_stop,
};

static int __init gzip_init(void)
{
	const struct tpool_group_config in_order = { .done = chunk_done };
	const struct tpool_config config = {
		.max_size = min_t(unsigned int, num_online_cpus(), TPOOL_MAX_THREADS),
		.keepalive_ms = 10 * MSEC_PER_SEC,
		.queue_capacity = QUEUED_CHUNKS,
		.growth = TPOOL_GROWTH_THREADS_FIRST,
		.ops = &gzip_pool_ops,
	};
	int err;

	pool = tpool_create(&config, "gzip");
	if (IS_ERR(pool))
		return PTR_ERR(pool);

	tpool_group_init(&chunks, pool);
	err = tpool_group_configure(&chunks, &in_order);
	if (!err)
		err = misc_register(&gzip_device);
	if (err)
		tpool_destroy(pool);
	return err;
}
module_init(gzip_init);

static void __exit gzip_exit(void)
{
	misc_deregister(&gzip_device);

	/* No file is open, but unread output may still hold a worker and the queue. */
	tpool_shutdown_now(pool);
	wake_up_all(&offer_changed);
	tpool_destroy(pool);
}
module_exit(gzip_exit);

MODULE_DESCRIPTION("A parallel gzip device built on tpool");
MODULE_LICENSE("GPL");
