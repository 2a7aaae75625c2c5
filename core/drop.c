// SPDX-License-Identifier: GPL-2.0
/* Dropping a task, at once or through the helper. */

#include "core/drop.h"

#include "core/blocked.h"
#include "core/context.h"
#include "core/end.h"
#include "core/ledger.h"
#include "core/lock.h"

#define MAX_DEFERRED_DROPS 1024

static void deliver(struct tpool_shard *shard, struct tpool_task *task)
	__must_hold(&shard->lock)
{
	struct tpool_group *group = task->group;
	struct tpool_frame frame = { .kind = TPOOL_IN_DROP, .pool = shard->pool, .group = group };
	struct tpool_call call = { .thread = current, .group = group, .type = TPOOL_CALL_DROP };
	enum tpool_drop_reason why = task->why;
	bool pool_locked = shard->pool_locked;
	tpool_drop_fn drop = task->drop;

	tpool_begin_call(&call, task);
	tpool_hash_call(shard, &call);
	tpool_release(task);
	tpool_unlock_irq(shard);

	tpool_frame_enter(&frame);
	drop(task, why);
	tpool_frame_exit(&frame);

	tpool_relock_irq(shard, pool_locked);
	tpool_end_call(shard, &call);
}

/* Counts a task that is in no place as dropped. True if the caller has to see to its callback. */
static bool condemn(struct tpool_shard *shard, struct tpool_task *task, enum tpool_drop_reason why)
{
	struct tpool_call *run;

	tpool_assert_locked(shard);
	shard->stats.dropped++;
	trace_tpool_drop(shard->pool->name, task, tpool_function(task), why);
	if (!task->drop) {
		tpool_end_unrun(shard, task);
		return false;
	}

	if (task->ticket == TPOOL_NO_TICKET)
		tpool_issue_ticket(shard, task, TPOOL_GENERAL);
	tpool_set_state(task, TPOOL_TASK_DROPPING);
	task->why = why;
	shard->nr_dropping++;

	/* The callback may free the task, so it must not overlap a run. */
	run = tpool_find_run(shard, task);
	if (run)
		run->next = task;
	tpool_fill_room(shard, task->group);
	return !run;
}

/* For a task that is in no place. Lets go of the lock, in a thread. */
void tpool_drop(struct tpool_shard *shard, struct tpool_task *task, enum tpool_drop_reason why)
{
	if (condemn(shard, task, why))
		deliver(shard, task);
}

void tpool_drop_pending(struct tpool_shard *shard, struct tpool_task *task,
			enum tpool_drop_reason why)
{
	tpool_withdraw(shard, task);
	tpool_drop(shard, task, why);
}

/* tpool_drop() for any context. */
void tpool_drop_later(struct tpool_shard *shard, struct tpool_task *task,
		      enum tpool_drop_reason why)
{
	if (condemn(shard, task, why))
		tpool_defer_drop(shard, task);
}

bool tpool_drops_lag(struct tpool *pool)
{
	return atomic_read(&pool->nr_deferred_drops) >= MAX_DEFERRED_DROPS;
}

/* For a shutdown, deals with one more task of @queue. False if none is left. */
bool tpool_sweep_queue(struct tpool_shard *shard, struct tpool_queue *queue)
{
	struct tpool_task *task = tpool_queue_first_unkept(queue);

	tpool_assert_locked(shard);
	if (!task)
		return false;
	if (tpool_can_drop(task))
		tpool_drop_pending(shard, task, TPOOL_DROP_SHUTDOWN);
	else
		tpool_queue_keep(queue, task);
	tpool_lock_break(shard);
	return true;
}

/* The helper delivers drops. Having the lock, it also admits and shares what is left. */
void tpool_do_chores(struct work_struct *work)
{
	struct tpool_shard *shard = container_of(work, struct tpool_shard, chores);
	struct tpool_task *task;

	tpool_lock_irq(shard);
	for (int i = 0; i < TPOOL_BATCH && !list_empty(&shard->drops); i++) {
		task = list_first_entry(&shard->drops, struct tpool_task, link);
		list_del(&task->link);
		atomic_dec(&shard->pool->nr_deferred_drops);
		deliver(shard, task);
	}
	/* Without memory one thread serves every pool, so the rest waits its turn. */
	if (!list_empty(&shard->drops))
		tpool_request_chores(shard);
	tpool_widen(shard);
	tpool_fill_room(shard, NULL);
	tpool_unlock_irq(shard);
}
