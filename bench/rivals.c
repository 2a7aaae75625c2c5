// SPDX-License-Identifier: GPL-2.0
/* tpool, workqueues, kthread_worker and a thread per task, behind executor_ops. */
#include <linux/slab.h>
#include <linux/version.h>

#include "bench.h"

#if LINUX_VERSION_MAJOR == 6 && LINUX_VERSION_PATCHLEVEL < 14
#define kthread_run_worker kthread_create_worker
#endif

#if LINUX_VERSION_MAJOR == 6 && LINUX_VERSION_PATCHLEVEL < 17
#define WQ_PERCPU 0
#endif

#define BATCH_SIZE	16U

static void pool_run(struct tpool_task *pooled)
{
	bench_task_run(container_of(pooled, struct bench_task, pooled));
}

static void pool_drop(struct tpool_task *pooled, enum tpool_drop_reason why)
{
	atomic_inc(&container_of(pooled, struct bench_task, pooled)->drops);
}

static int pool_create(struct executor *e)
{
	static atomic_t serial;
	struct tpool_config config = e->rival->pool_config;

	config.max_size = e->workers;
	if (config.growth == TPOOL_GROWTH_QUEUE_FIRST)
		config.core_size = e->workers;
	e->pool = tpool_create(&config, "bench-%d", atomic_inc_return(&serial));
	return PTR_ERR_OR_ZERO(e->pool);
}

static void pool_init_task(struct bench_task *task, unsigned int index)
{
	tpool_task_init(&task->pooled, pool_run, pool_drop);
	tpool_task_set_priority(&task->pooled, bench_priority(index));
}

static unsigned int pool_submit(struct executor *e, struct bench_task *tasks, unsigned int count)
{
	struct bench_task *task = tasks;

	while (task < tasks + count && !tpool_submit(e->pool, &task->pooled))
		task++;
	return task - tasks;
}

static unsigned int pool_submit_batches(struct executor *e, struct bench_task *tasks,
					unsigned int count)
{
	struct tpool_task *batch[BATCH_SIZE];
	unsigned int i, size, done = 0;
	int taken;

	while (done < count) {
		size = min(count - done, BATCH_SIZE);
		for (i = 0; i < size; i++)
			batch[i] = &tasks[done + i].pooled;
		taken = tpool_submit_batch(e->pool, batch, size);
		if (taken < 0)
			break;
		done += taken;
	}
	return done;
}

static bool pool_submit_atomic(struct executor *e, struct bench_task *task)
{
	return !tpool_submit_atomic(e->pool, &task->pooled);
}

static void pool_flush(struct executor *e)
{
	tpool_flush(e->pool);
}

static void pool_destroy(struct executor *e)
{
	tpool_destroy(e->pool);
}

#define POOL_OPS(submit_fn) {				\
	.task_bytes = sizeof(struct tpool_task),	\
	.create = pool_create,				\
	.init_task = pool_init_task,			\
	.submit = submit_fn,				\
	.submit_atomic = pool_submit_atomic,		\
	.flush = pool_flush,				\
	.destroy = pool_destroy,			\
}

static const struct executor_ops pool_ops = POOL_OPS(pool_submit);
static const struct executor_ops batch_ops = POOL_OPS(pool_submit_batches);

static void wq_run(struct work_struct *work)
{
	bench_task_run(container_of(work, struct bench_task, work));
}

static int wq_create(struct executor *e)
{
	e->workqueue = alloc_workqueue("bench", e->rival->workqueue_flags, e->workers);
	return e->workqueue ? 0 : -ENOMEM;
}

static void wq_init_task(struct bench_task *task, unsigned int index)
{
	INIT_WORK(&task->work, wq_run);
}

static unsigned int wq_submit(struct executor *e, struct bench_task *tasks, unsigned int count)
{
	struct bench_task *task = tasks;

	while (task < tasks + count && queue_work(e->workqueue, &task->work))
		task++;
	return task - tasks;
}

static bool wq_submit_atomic(struct executor *e, struct bench_task *task)
{
	return queue_work(e->workqueue, &task->work);
}

static void wq_flush(struct executor *e)
{
	flush_workqueue(e->workqueue);
}

static void wq_destroy(struct executor *e)
{
	destroy_workqueue(e->workqueue);
}

static const struct executor_ops wq_ops = {
	.task_bytes = sizeof(struct work_struct),
	.create = wq_create,
	.init_task = wq_init_task,
	.submit = wq_submit,
	.submit_atomic = wq_submit_atomic,
	.flush = wq_flush,
	.destroy = wq_destroy,
};

/* A kthread_worker has one thread, so the tasks are dealt among several: the lanes. */
static void lane_run(struct kthread_work *work)
{
	bench_task_run(container_of(work, struct bench_task, lane_work));
}

static int lanes_create(struct executor *e)
{
	e->lanes = kcalloc(e->workers, sizeof(*e->lanes), GFP_KERNEL);
	return e->lanes ? 0 : -ENOMEM;
}

static int lanes_start(struct executor *e)
{
	struct kthread_worker *lane;
	unsigned int i;

	for (i = 0; i < e->workers; i++) {
		lane = kthread_run_worker(0, "bench-lane/%u", i);
		if (IS_ERR(lane))
			return PTR_ERR(lane);
		e->lanes[i] = lane;
	}
	return 0;
}

static void lanes_init_task(struct bench_task *task, unsigned int index)
{
	kthread_init_work(&task->lane_work, lane_run);
	task->lane = index % task->executor->workers;
}

static unsigned int lanes_submit(struct executor *e, struct bench_task *tasks, unsigned int count)
{
	struct bench_task *task = tasks;

	while (task < tasks + count && kthread_queue_work(e->lanes[task->lane], &task->lane_work))
		task++;
	return task - tasks;
}

static void lanes_flush(struct executor *e)
{
	unsigned int i;

	for (i = 0; i < e->workers; i++)
		kthread_flush_worker(e->lanes[i]);
}

static void lanes_destroy(struct executor *e)
{
	unsigned int i;

	for (i = 0; i < e->workers && e->lanes[i]; i++)
		kthread_destroy_worker(e->lanes[i]);
	kfree(e->lanes);
}

static const struct executor_ops lanes_ops = {
	.task_bytes = sizeof(struct kthread_work),
	.create = lanes_create,
	.start = lanes_start,
	.init_task = lanes_init_task,
	.submit = lanes_submit,
	.flush = lanes_flush,
	.destroy = lanes_destroy,
};

/* A thread per task, with no more at once than the others have workers. */
struct thread_slot {
	struct bench_task *task;	/* NULL once its thread is joined */
	struct completion exited;
};

static int slot_run(void *data)
{
	struct thread_slot *slot = data;

	bench_task_run(slot->task);
	kthread_complete_and_exit(&slot->exited, 0);
}

static void slot_join(struct thread_slot *slot)
{
	if (slot->task)
		wait_for_completion(&slot->exited);
	slot->task = NULL;
}

static int slots_create(struct executor *e)
{
	mutex_init(&e->slot_lock);
	e->slots = kcalloc(e->workers, sizeof(*e->slots), GFP_KERNEL);
	return e->slots ? 0 : -ENOMEM;
}

static unsigned int slots_submit(struct executor *e, struct bench_task *tasks, unsigned int count)
{
	struct thread_slot *slot;
	unsigned int i;

	mutex_lock(&e->slot_lock);
	for (i = 0; i < count; i++) {
		slot = &e->slots[e->next_slot++ % e->workers];
		slot_join(slot);
		slot->task = &tasks[i];
		init_completion(&slot->exited);
		if (IS_ERR(kthread_run(slot_run, slot, "bench-task"))) {
			slot->task = NULL;
			break;
		}
	}
	mutex_unlock(&e->slot_lock);
	return i;
}

static void slots_flush(struct executor *e)
{
	unsigned int i;

	mutex_lock(&e->slot_lock);
	for (i = 0; i < e->workers; i++)
		slot_join(&e->slots[i]);
	mutex_unlock(&e->slot_lock);
}

static void slots_destroy(struct executor *e)
{
	slots_flush(e);
	kfree(e->slots);
}

static const struct executor_ops slots_ops = {
	.create = slots_create,
	.submit = slots_submit,
	.flush = slots_flush,
	.destroy = slots_destroy,
};

#define UNBOUNDED_POOL(label, ...) {						\
	.name = label,								\
	.ops = &pool_ops,							\
	.pool_config = { .queue_capacity = TPOOL_QUEUE_UNBOUNDED, __VA_ARGS__ }	\
}

const struct rival rival_tpool = UNBOUNDED_POOL("tpool");
const struct rival rival_poll = UNBOUNDED_POOL("tpool-poll", .poll_us = 20);
const struct rival rival_realtime = UNBOUNDED_POOL("tpool-rt", .rt_priority = 1);
const struct rival rival_fifo = UNBOUNDED_POOL("fifo", .queue_order = TPOOL_ORDER_FIFO);
const struct rival rival_lifo = UNBOUNDED_POOL("lifo", .queue_order = TPOOL_ORDER_LIFO);
const struct rival rival_priority = UNBOUNDED_POOL("priority", .queue_order = TPOOL_ORDER_PRIORITY);
const struct rival rival_growing = UNBOUNDED_POOL("tpool", .growth = TPOOL_GROWTH_THREADS_FIRST,
						  .keepalive_ms = 60 * MSEC_PER_SEC);

const struct rival rival_batch = {
	.name = "tpool-batch",
	.ops = &batch_ops,
	.pool_config.queue_capacity = TPOOL_QUEUE_UNBOUNDED,
};

const struct rival rival_bounded = {
	.name = "tpool",
	.ops = &pool_ops,
	.pool_config.queue_capacity = 64,
};

const struct rival rival_unbound = {
	.name = "unbound",
	.ops = &wq_ops,
	.workqueue_flags = WQ_UNBOUND,
};

const struct rival rival_percpu = {
	.name = "percpu",
	.ops = &wq_ops,
	.workqueue_flags = WQ_PERCPU,
};

const struct rival rival_highpri = {
	.name = "highpri",
	.ops = &wq_ops,
	.workqueue_flags = WQ_PERCPU | WQ_HIGHPRI,
};

const struct rival rival_kthread_worker = { .name = "kthread_worker", .ops = &lanes_ops };
const struct rival rival_thread = { .name = "thread", .ops = &slots_ops, .slow = true };
