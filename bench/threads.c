// SPDX-License-Identifier: GPL-2.0
/* kthread_worker and a thread per task, behind executor_ops. */
#include <linux/slab.h>
#include <linux/version.h>

#include "bench.h"

#if LINUX_VERSION_MAJOR == 6 && LINUX_VERSION_PATCHLEVEL < 14
#define kthread_run_worker kthread_create_worker
#endif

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

const struct rival rival_kthread_worker = { .name = "kthread_worker", .ops = &lanes_ops };
const struct rival rival_thread = { .name = "thread", .ops = &slots_ops, .slow = true };
