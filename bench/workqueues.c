// SPDX-License-Identifier: GPL-2.0
/* Workqueues, and what their clients write for what they lack, behind executor_ops. */
#include <linux/version.h>

#include "bench.h"

#if LINUX_VERSION_MAJOR == 6 && LINUX_VERSION_PATCHLEVEL < 17
#define WQ_PERCPU 0
#endif

static void wq_run(struct work_struct *work)
{
	bench_task_run(container_of(work, struct bench_task, work));
}

static int wq_create(struct executor *e)
{
	sema_init(&e->room, BENCH_CAPACITY);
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

static unsigned int wq_init_and_submit(struct executor *e, struct bench_task *tasks,
				       unsigned int count)
{
	struct bench_task *task;

	for (task = tasks; task < tasks + count; task++) {
		INIT_WORK(&task->work, wq_run);
		if (!queue_work(e->workqueue, &task->work))
			break;
	}
	return task - tasks;
}

static void completion_run(struct work_struct *work)
{
	struct bench_task *task = container_of(work, struct bench_task, work);

	bench_task_run(task);
	complete(&task->worked);
}

static void completion_init_task(struct bench_task *task, unsigned int index)
{
	INIT_WORK(&task->work, completion_run);
	init_completion(&task->worked);
}

static void completion_wait(struct bench_task *tasks, unsigned int count)
{
	struct bench_task *task;

	for (task = tasks; task < tasks + count; task++)
		wait_for_completion(&task->worked);
}

/* Like a pool's capacity, the semaphore counts the tasks that have not started. */
static void semaphore_run(struct work_struct *work)
{
	struct bench_task *task = container_of(work, struct bench_task, work);

	up(&task->executor->room);
	bench_task_run(task);
}

static void semaphore_init_task(struct bench_task *task, unsigned int index)
{
	INIT_WORK(&task->work, semaphore_run);
}

static unsigned int semaphore_submit(struct executor *e, struct bench_task *tasks,
				     unsigned int count)
{
	struct bench_task *task;

	for (task = tasks; task < tasks + count; task++) {
		down(&e->room);
		if (!queue_work(e->workqueue, &task->work))
			break;
	}
	return task - tasks;
}

#define WQ_OPS(init_fn, submit_fn, ...) {		\
	.task_bytes = sizeof(struct work_struct),	\
	.create = wq_create,				\
	.init_task = init_fn,				\
	.submit = submit_fn,				\
	.flush = wq_flush,				\
	.destroy = wq_destroy,				\
	__VA_ARGS__					\
}

static const struct executor_ops
	wq_ops = WQ_OPS(wq_init_task, wq_submit, .submit_atomic = wq_submit_atomic),
	init_ops = WQ_OPS(NULL, wq_init_and_submit),
	completion_ops = WQ_OPS(completion_init_task, wq_submit, .wait = completion_wait),
	semaphore_ops = WQ_OPS(semaphore_init_task, semaphore_submit);

#define WORKQUEUE(label, executor_ops, flags) \
	{ .name = label, .ops = executor_ops, .workqueue_flags = flags }

const struct rival
	rival_unbound = WORKQUEUE("unbound", &wq_ops, WQ_UNBOUND),
	rival_percpu = WORKQUEUE("percpu", &wq_ops, WQ_PERCPU),
	rival_highpri = WORKQUEUE("highpri", &wq_ops, WQ_PERCPU | WQ_HIGHPRI),
	rival_wq_init = WORKQUEUE("unbound", &init_ops, WQ_UNBOUND),
	rival_wq_completion = WORKQUEUE("unbound", &completion_ops, WQ_UNBOUND),
	rival_wq_semaphore = WORKQUEUE("unbound", &semaphore_ops, WQ_UNBOUND);
