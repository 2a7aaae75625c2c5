// SPDX-License-Identifier: GPL-2.0
/* Putting a task in a place, taking it out, and moving it to another shard. */

#include "core/ready.h"

#include "core/claim.h"
#include "core/flush_part.h"
#include "core/lock.h"

/* Ends a worker's idling. */
void tpool_rouse(struct tpool_worker *worker, enum tpool_worker_state state)
{
	bool asleep = worker->state == TPOOL_WORKER_ASLEEP;

	tpool_assert_locked(worker->shard);
	list_del(&worker->link);
	WRITE_ONCE(worker->state, state);
	if (asleep)
		wake_up_process(worker->thread);
}

/* Takes the most recently idle worker, so that a trickle of tasks lets the rest expire. */
void tpool_wake_worker(struct tpool_shard *shard)
{
	if (unlikely(shard->frozen))
		return;
	/* A real-time run may keep it off the CPU for good. */
	if (unlikely(shard->pool->config.rt_priority) && tpool_nr_on_workers(shard))
		tpool_watch(shard);
	shard->nr_looking++;
	tpool_rouse(list_first_entry(&shard->idle, struct tpool_worker, link), TPOOL_WORKER_AWAKE);
}

/* They count at once. Their threads come later, so that nothing waits for a creation. */
void tpool_add_workers(struct tpool_shard *shard, unsigned int count)
{
	tpool_assert_locked(shard);
	if (!count)
		return;
	shard->load.threads += count;
	tpool_update_detours(shard);
	shard->stats.largest = max(shard->stats.largest, shard->load.threads);
	shard->pool->services->start_workers(shard);
	/* Tasks may be promised to them, and they may never come. */
	tpool_watch(shard);
}

/* Gives queued tasks the workers that they would get if they were submitted now. */
void tpool_staff(struct tpool_shard *shard)
{
	const struct tpool_config *config = &shard->pool->config;
	unsigned int size = tpool_eager_size(config);

	tpool_assert_locked(shard);
	/* Workers that wait for their own pool will not get to the queue. */
	if (unlikely(shard->nr_waiting_workers))
		size = clamp(shard->nr_waiting_workers + 1, size, config->max_size);
	if (shard->load.threads < size)
		tpool_add_workers(shard,
				  min(tpool_shard_backlog(shard), size - shard->load.threads));
	tpool_kick(shard);
}

void tpool_hold(struct tpool_shard *shard, struct tpool_task *task, struct tpool_call *run)
{
	tpool_set_state(task, TPOOL_TASK_HELD);
	run->next = task;
	tpool_queue_push_kept(&shard->waiting, task);
	shard->load.held++;
	tpool_watch(shard);
}

void tpool_park(struct tpool_shard *shard, struct tpool_task *task)
{
	tpool_set_state(task, TPOOL_TASK_PARKED);
	tpool_queue_push(&shard->waiting, task);
	shard->load.held++;
	tpool_watch(shard);
}

/* Takes a pending task that is not delayed out of its place. */
void tpool_unplace(struct tpool_shard *shard, struct tpool_task *task)
{
	switch (task->state) {
	case TPOOL_TASK_QUEUED:
		tpool_queue_remove(&shard->queue, task);
		break;
	case TPOOL_TASK_PROMISED:
		list_del(&task->link);
		shard->nr_promised--;
		shard->load.assigned--;
		break;
	case TPOOL_TASK_HELD:
		tpool_find_run(shard, task)->next = NULL;
		fallthrough;
	case TPOOL_TASK_PARKED:
		tpool_queue_remove(&shard->waiting, task);
		shard->load.held--;
		break;
	}
	tpool_set_state(task, TPOOL_TASK_UNPLACED);
}

/* Lets a run in progress follow its task to another shard's table. */
void tpool_move_run(struct tpool_shard *from, struct tpool_shard *to, struct tpool_task *task)
{
	struct tpool_call *run = tpool_find_run(from, task);

	tpool_assert_locked(to);
	if (!run)
		return;
	/* So that its thread has the pool's lock when it comes back for it. */
	if (!run->keeper)
		tpool_tie(from, 1);
	run->keeper = to;
	__hlist_del(&run->node);
	tpool_hash_call(to, run);
}

/* Makes a task that is in no place of @from another shard's. */
void tpool_rehome(struct tpool_shard *from, struct tpool_shard *to, struct tpool_task *task)
{
	tpool_assert_locked(from);
	tpool_assert_locked(to);
	if (from == to)
		return;
	tpool_end_favour(from, task);
	tpool_move_run(from, to, task);
	atomic_xor(from->tag ^ to->tag, &task->claim);
	tpool_move_flush_part(from, to, task->ticket);
	from->accepted--;
	to->accepted++;
	if (task->ticket != TPOOL_NO_TICKET)
		to->next_ticket = max(to->next_ticket, task->ticket + 1);
	if (task->group) {
		tpool_tie(from, -1);
		tpool_tie(to, 1);
	}
}

/* Queues a task of @shard that is in no place on @to or its substitute, whatever the capacity. */
static void queue_on(struct tpool_shard *shard, struct tpool_shard *to, struct tpool_task *task)
{
	bool reached;

	to = to->substitute ?: to;
	reached = to != shard && tpool_reach(to);
	tpool_rehome(shard, to, task);
	/* Until done is called, the task holds up its whole group. */
	if (task->state == TPOOL_TASK_COMPLETING) {
		tpool_queue_push_kept(&to->queue, task);
		tpool_watch(to);
	} else {
		tpool_make_ready(to, task, TPOOL_ENQUEUE, TPOOL_GENERAL);
	}
	tpool_staff(to);
	tpool_unreach(to, reached);
}

/* @task has nothing but a worker to wait for any more, and that wait begins now. */
void tpool_requeue(struct tpool_shard *shard, struct tpool_task *task)
{
	task->since = jiffies;
	if (unlikely(task->flags & TPOOL_TASK_SAMPLED))
		task->sampled_us = tpool_now_us();
	queue_on(shard, shard, task);
}

/* It is the turn of a finished task of @shard. A worker of @to is to call done. */
void tpool_queue_for_done(struct tpool_shard *shard, struct tpool_shard *to,
			  struct tpool_task *task)
{
	shard->load.held--;
	tpool_set_state(task, TPOOL_TASK_COMPLETING);
	task->since = jiffies;
	queue_on(shard, to, task);
}

/* Moves a task that waits for a worker. */
void tpool_transfer(struct tpool_shard *from, struct tpool_shard *to, struct tpool_task *task)
{
	if (task->state == TPOOL_TASK_COMPLETING)
		tpool_queue_remove(&from->queue, task);
	else
		tpool_unplace(from, task);
	queue_on(from, to, task);
}
