// SPDX-License-Identifier: GPL-2.0
/* A run in the submitter's own thread. */

#include "core/inline_run.h"

#include "core/context.h"
#include "core/end.h"
#include "core/invoke.h"
#include "core/lock.h"

/* For a task that has been accepted, and is in no place. Lets go of the lock. */
void tpool_run_inline(struct tpool_shard *shard, struct tpool_task *task)
	__must_hold(&shard->lock)
{
	struct tpool_call call = { .thread = current, .started = jiffies, .is_inline = true };
	struct tpool_frame frame = {
		.kind = TPOOL_IN_INLINE_RUN, .pool = shard->pool, .group = task->group,
		.call = &call,
	};
	struct tpool_worker *worker = tpool_this_worker();
	unsigned int thread_flags = current->flags;
	tpool_run_fn run;

	shard->nr_inline++;
	list_add_tail(&call.by_age, &shard->runs);
	run = tpool_start(&call, task, TPOOL_GENERAL);
	tpool_hash_call(shard, &call);
	tpool_unlock_irq(shard);

	if (worker)
		worker->in_inline_run = true;
	tpool_frame_enter(&frame);
	tpool_invoke(shard->pool, &call, task, run, TPOOL_GENERAL);
	tpool_frame_exit(&frame);
	if (worker)
		worker->in_inline_run = false;
	if ((current->flags ^ thread_flags) & TPOOL_THREAD_FLAGS) {
		tpool_report_residue(shard->pool, call.function, TPOOL_LEFT_FLAGS);
		tpool_set_thread_flags(thread_flags, TPOOL_THREAD_FLAGS);
	}
	cond_resched();

	tpool_lock_irq(shard);
	list_del(&call.by_age);
	shard->nr_inline--;
	tpool_end_call(shard, &call);
}
