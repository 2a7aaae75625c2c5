/* SPDX-License-Identifier: GPL-2.0 */
/* The places where an accepted task waits, and finding it a worker. */
#ifndef _TPOOL_READY_H
#define _TPOOL_READY_H

#include "core/state.h"
#include "core/worker.h"

void tpool_rouse(struct tpool_worker *worker, enum tpool_worker_state state);
void tpool_wake_worker(struct tpool_shard *shard);
void tpool_add_workers(struct tpool_shard *shard, unsigned int count);
void tpool_staff(struct tpool_shard *shard);
void tpool_hold(struct tpool_shard *shard, struct tpool_task *task, struct tpool_call *run);
void tpool_park(struct tpool_shard *shard, struct tpool_task *task);
void tpool_unplace(struct tpool_shard *shard, struct tpool_task *task);
void tpool_requeue(struct tpool_shard *shard, struct tpool_task *task);
void tpool_queue_for_done(struct tpool_shard *shard, struct tpool_shard *to,
			  struct tpool_task *task);
void tpool_move_run(struct tpool_shard *from, struct tpool_shard *to, struct tpool_task *task);
void tpool_rehome(struct tpool_shard *from, struct tpool_shard *to, struct tpool_task *task);
void tpool_transfer(struct tpool_shard *from, struct tpool_shard *to, struct tpool_task *task);

/*
 * Wakes an idle worker, unless enough are on their way. A wake-up is dear, so few
 * are in flight: each worker that takes a task does this again.
 */
static __always_inline void tpool_kick(struct tpool_shard *shard)
{
	if (shard->nr_looking < shard->max_looking && !list_empty(&shard->idle) &&
	    tpool_nr_ready(shard) > shard->nr_looking)
		tpool_wake_worker(shard);
}

/*
 * The one way to make a task ready. If the shard is saturated, it is queued all the
 * same. After plain tasks, however many, the caller has to kick.
 */
static __always_inline void tpool_make_ready(struct tpool_shard *shard, struct tpool_task *task,
					     enum tpool_verdict verdict, enum tpool_path path)
{
	tpool_assert_locked(shard);
	if (unlikely(verdict == TPOOL_SPAWN || verdict == TPOOL_SPAWN_FOR_QUEUE))
		tpool_add_workers(shard, 1);

	if (verdict == TPOOL_HAND_OFF || verdict == TPOOL_SPAWN) {
		tpool_move_state(task, TPOOL_TASK_UNPLACED, TPOOL_TASK_PROMISED, path);
		list_add_tail(&task->link, &shard->promised);
		shard->nr_promised++;
		shard->load.assigned++;
	} else {
		tpool_move_state(task, TPOOL_TASK_UNPLACED, TPOOL_TASK_QUEUED, path);
		if (path == TPOOL_PLAIN || (path == TPOOL_SIMPLE && tpool_is_ordinary(task)))
			tpool_queue_append(&shard->queue, task);
		else
			tpool_queue_push(&shard->queue, task);
		/* A plain task is never the first to wait. */
		if (path != TPOOL_PLAIN)
			tpool_watch(shard);
	}
	/* Also for a new worker's task, since that worker may never come. */
	if (path != TPOOL_PLAIN)
		tpool_kick(shard);
}

/* @task is about to start, or to end without a run, or to leave @shard. */
static inline void tpool_end_favour(struct tpool_shard *shard, const struct tpool_task *task)
{
	if (unlikely(shard->fairness.favoured == task)) {
		shard->fairness.favoured = NULL;
		tpool_update_detours(shard);
	}
}

#endif /* _TPOOL_READY_H */
