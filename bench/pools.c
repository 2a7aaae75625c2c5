// SPDX-License-Identifier: GPL-2.0
/* tpool, used in each of its ways, behind executor_ops. */
#include "bench.h"

#define BATCH_SIZE	16U

static void pool_run(struct tpool_task *pooled)
{
	bench_task_run(container_of(pooled, struct bench_task, pooled));
}

static void pool_drop(struct tpool_task *pooled, enum tpool_drop_reason why)
{
	atomic_inc(&container_of(pooled, struct bench_task, pooled)->drops);
}

static int pool_create_sized(struct executor *e, unsigned int size)
{
	static atomic_t serial;
	struct tpool_config config = e->rival->pool_config;

	config.max_size = size;
	if (config.growth == TPOOL_GROWTH_QUEUE_FIRST)
		config.core_size = size;
	e->pool = tpool_create(&config, "bench-%d", atomic_inc_return(&serial));
	return PTR_ERR_OR_ZERO(e->pool);
}

static int pool_create(struct executor *e)
{
	return pool_create_sized(e, e->workers);
}

static void pool_init_task(struct bench_task *task, unsigned int index)
{
	unsigned int levels = task->executor->rival->priority_levels;
	int priority = bench_priority(index);

	tpool_task_init(&task->pooled, pool_run, pool_drop);
	tpool_task_set_priority(&task->pooled, levels ? priority % levels : priority);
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

static unsigned int pool_init_and_submit(struct executor *e, struct bench_task *tasks,
					 unsigned int count)
{
	struct bench_task *task;

	for (task = tasks; task < tasks + count; task++) {
		tpool_task_init(&task->pooled, pool_run, pool_drop);
		if (tpool_submit(e->pool, &task->pooled))
			break;
	}
	return task - tasks;
}

static int group_create(struct executor *e)
{
	int err = pool_create(e);

	if (!err)
		tpool_group_init(&e->group, e->pool);
	return err;
}

static void group_init_task(struct bench_task *task, unsigned int index)
{
	pool_init_task(task, index);
	tpool_task_set_group(&task->pooled, &task->executor->group);
}

static void group_flush(struct executor *e)
{
	tpool_group_wait(&e->group, MAX_SCHEDULE_TIMEOUT);
}

static void group_destroy(struct executor *e)
{
	tpool_group_shutdown(&e->group);
	pool_destroy(e);
}

static long future_call(struct tpool_future *future)
{
	bench_task_run(container_of(future, struct bench_task, future));
	return 0;
}

/* pool_submit() serves for futures too. */
static_assert(offsetof(struct bench_task, future.task) == offsetof(struct bench_task, pooled));

static void future_init_task(struct bench_task *task, unsigned int index)
{
	tpool_future_init(&task->future, future_call);
}

static void future_wait(struct bench_task *tasks, unsigned int count)
{
	struct bench_task *task;
	long result;

	for (task = tasks; task < tasks + count; task++)
		tpool_future_wait(&task->future, MAX_SCHEDULE_TIMEOUT, &result);
}

static void after_run(struct tpool *pool)
{
}

static const struct tpool_ops hooks = { .after_run = after_run };

/* The workers are divided among the shards. */
static int shards_create(struct executor *e)
{
	return pool_create_sized(e, DIV_ROUND_UP(e->workers, num_online_cpus()));
}

static int shards_start(struct executor *e)
{
	return min(tpool_prestart(e->pool), 0);
}

static bool shards_submit_on(struct executor *e, struct bench_task *task, int cpu)
{
	return !tpool_submit_on(e->pool, cpu, &task->pooled, 0);
}

#define POOL_OPS(create_fn, init_fn, submit_fn, ...) {	\
	.is_tpool = true,				\
	.task_bytes = sizeof(struct tpool_task),	\
	.create = create_fn,				\
	.init_task = init_fn,				\
	.submit = submit_fn,				\
	.submit_atomic = pool_submit_atomic,		\
	.flush = pool_flush,				\
	.destroy = pool_destroy,			\
	__VA_ARGS__					\
}

static const struct executor_ops
	pool_ops = POOL_OPS(pool_create, pool_init_task, pool_submit),
	batch_ops = POOL_OPS(pool_create, pool_init_task, pool_submit_batches),
	init_ops = POOL_OPS(pool_create, NULL, pool_init_and_submit),
	future_ops = POOL_OPS(pool_create, future_init_task, pool_submit, .wait = future_wait);

static const struct executor_ops group_ops = {
	.is_tpool = true,
	.create = group_create,
	.init_task = group_init_task,
	.submit = pool_submit,
	.flush = group_flush,
	.destroy = group_destroy,
};

#define UNBOUNDED(label, executor_ops, ...) {					\
	.name = label,								\
	.ops = executor_ops,							\
	.pool_config = { .queue_capacity = TPOOL_QUEUE_UNBOUNDED, __VA_ARGS__ }	\
}

const struct rival
	rival_tpool = UNBOUNDED("tpool", &pool_ops),
	rival_batch = UNBOUNDED("tpool-batch", &batch_ops),
	rival_poll = UNBOUNDED("tpool-poll", &pool_ops, .poll_us = 20),
	rival_realtime = UNBOUNDED("tpool-rt", &pool_ops, .rt_priority = 1),
	rival_fifo = UNBOUNDED("fifo", &pool_ops, .queue_order = TPOOL_ORDER_FIFO),
	rival_lifo = UNBOUNDED("lifo", &pool_ops, .queue_order = TPOOL_ORDER_LIFO),
	rival_priority = UNBOUNDED("priority", &pool_ops, .queue_order = TPOOL_ORDER_PRIORITY),
	rival_pool_init = UNBOUNDED("tpool", &init_ops),
	rival_pool_group = UNBOUNDED("tpool", &group_ops),
	rival_pool_future = UNBOUNDED("tpool", &future_ops),
	rival_pool_hook = UNBOUNDED("tpool", &pool_ops, .ops = &hooks),
	rival_pool_lifo = UNBOUNDED("tpool", &pool_ops, .queue_order = TPOOL_ORDER_LIFO),
	rival_growing = UNBOUNDED("tpool", &pool_ops, .growth = TPOOL_GROWTH_THREADS_FIRST,
				  .keepalive_ms = 60 * MSEC_PER_SEC);

static const struct executor_ops shards_ops =
	POOL_OPS(shards_create, pool_init_task, pool_submit, .start = shards_start,
		 .submit_on = shards_submit_on);

const struct rival
	rival_stealing = UNBOUNDED("tpool-cpu", &shards_ops, .scope = TPOOL_SCOPE_CPU),
	rival_strict = UNBOUNDED("tpool-strict", &shards_ops, .scope = TPOOL_SCOPE_CPU,
				 .flags = TPOOL_STRICT);

const struct rival rival_pool_priority = {
	.name = "tpool",
	.ops = &pool_ops,
	.pool_config.queue_capacity = TPOOL_QUEUE_UNBOUNDED,
	.pool_config.queue_order = TPOOL_ORDER_PRIORITY,
	.priority_levels = 8,
};

const struct rival rival_bounded = {
	.name = "tpool",
	.ops = &pool_ops,
	.pool_config.queue_capacity = BENCH_CAPACITY,
};

const struct rival rival_pool_block = {
	.name = "tpool",
	.ops = &pool_ops,
	.pool_config.queue_capacity = BENCH_CAPACITY,
	.pool_config.policy = TPOOL_POLICY_BLOCK,
};
