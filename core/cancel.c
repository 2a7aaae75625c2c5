// SPDX-License-Identifier: GPL-2.0
/* Taking one task back, waiting for it, and disabling it. */

#include "core/claim.h"
#include "core/context.h"
#include "core/debug.h"
#include "core/end.h"
#include "core/lock.h"
#include "core/sleep.h"
#include "core/task.h"
#include "core/task_wait.h"

#define ONE_DISABLE FIELD_PREP(TPOOL_CLAIM_DISABLED, 1)

static bool cancel(struct tpool_shard *shard, struct tpool_task *task)
{
	tpool_assert_locked(shard);
	if (tpool_state_is_pending(task->state)) {
		tpool_withdraw(shard, task);
	} else if (task->state == TPOOL_TASK_RUNNING && tpool_kind(task)->repeat) {
		/* What gets cancelled is the next occurrence, which must never look pending. */
		tpool_find_run(shard, task)->owned = false;
		tpool_count_acceptance(shard, task, TPOOL_GENERAL);
		task->ticket = TPOOL_NO_TICKET;
	} else {
		return false;
	}
	shard->stats.cancelled++;
	trace_tpool_cancel(shard->pool->name, task, tpool_function(task));
	tpool_end_unrun(shard, task);
	return true;
}

/* The shard that the claim of @task names, if that is of @pool or @pool is NULL. Under RCU. */
static struct tpool_shard *named_shard(struct tpool *pool, int claim)
{
	return pool ? tpool_shard_in(pool, claim) : tpool_shard_by_claim(claim);
}

bool tpool_cancel(struct tpool *pool, struct tpool_task *task)
{
	struct tpool_shard *shard;
	bool cancelled = false, moved;
	unsigned long flags;

	rcu_read_lock();
	do {
		/* Pairs with tpool_release(). */
		int claim = atomic_read_acquire(&task->claim);

		shard = claim & TPOOL_CLAIM_OWNED ? named_shard(pool, claim) : NULL;
		if (!shard)
			break;
		flags = tpool_lock_irqsave(shard);
		moved = tpool_owner(shard->pool, task) != shard;
		if (!moved)
			cancelled = cancel(shard, task);
		tpool_unlock_irqrestore(shard, flags);
	} while (moved);
	rcu_read_unlock();
	return cancelled;
}

/* Locks and observes @pool, or with NULL the last one of @task. Returns NULL if there is none. */
static struct tpool_shard *observe_pool_of(struct tpool *pool, const struct tpool_task *task)
{
	struct tpool_shard *shard;

	/* It has never been accepted. */
	if (!(atomic_read(&task->claim) & TPOOL_CLAIM_TAG))
		return NULL;

	rcu_read_lock();
	for (;;) {
		shard = pool ? pool->shards[0] : tpool_shard_by_claim(atomic_read(&task->claim));
		if (!shard)
			break;
		tpool_lock_irq(shard);
		tpool_widen(shard);
		if (pool || tpool_shard_in(shard->pool, atomic_read(&task->claim))) {
			tpool_observe(shard->pool, 1);
			__release(&shard->lock);
			break;
		}
		tpool_unlock_irq(shard);
	}
	/* A pool that has anything of the task to wait for cannot be destroyed yet. */
	rcu_read_unlock();
	return shard;
}

static void stop_observing(struct tpool_shard *shard)
{
	__acquire(&shard->lock);
	tpool_observe(shard->pool, -1);
	tpool_unlock_irq(shard);
}

/* Returns 1 if it waited, 0 if there was no need to, or -EDEADLK. */
static int wait_for_task(struct tpool_shard *shard, struct tpool_task_wait *wait,
			 unsigned int flags)
{
	int err;

	if (!tpool_task_wait_begin(shard->pool, wait))
		return 0;
	err = tpool_sleep(shard, &wait->waiter, TASK_UNINTERRUPTIBLE, MAX_SCHEDULE_TIMEOUT,
			  TPOOL_SLEEP_FOR_TASKS | flags);
	tpool_task_wait_end(shard->pool, wait);
	return err ?: 1;
}

bool tpool_cancel_sync(struct tpool *pool, struct tpool_task *task)
{
	struct tpool_task_wait wait = { .task = task, .cutoff = TPOOL_NO_TICKET };
	struct tpool_shard *shard, *owner;
	bool cancelled = false;

	__might_sleep(__FILE__, __LINE__);
	/* A drop cannot sleep, so it can only be here for its own task. */
	if (!tpool_frame_find(TPOOL_IN_DROP, NULL))
		tpool_lockdep_wait(TPOOL_DEP_FUNCTION, tpool_function(task));

	shard = observe_pool_of(pool, task);
	if (!shard)
		return false;
	wait.id = task->id;
	owner = tpool_owner(shard->pool, task);
	if (owner) {
		shard = tpool_switch(shard, owner);
		cancelled = cancel(shard, task);
	}
	if (!tpool_is_own_callback(shard->pool, &wait))
		wait_for_task(shard, &wait, 0);
	stop_observing(shard);
	return cancelled;
}

bool tpool_disable_sync(struct tpool *pool, struct tpool_task *task)
{
	int claim = atomic_read(&task->claim);

	do {
		if (WARN((claim & TPOOL_CLAIM_DISABLED) == TPOOL_CLAIM_DISABLED,
			 pr_fmt("task %ps is disabled too often\n"), tpool_function(task)))
			break;
	} while (!atomic_try_cmpxchg(&task->claim, &claim, claim + ONE_DISABLE));
	return tpool_cancel_sync(pool, task);
}

void tpool_enable(struct tpool_task *task)
{
	int claim = atomic_read(&task->claim);

	do {
		if (WARN(!(claim & TPOOL_CLAIM_DISABLED), pr_fmt("task %ps is not disabled\n"),
			 tpool_function(task)))
			break;
	} while (!atomic_try_cmpxchg(&task->claim, &claim, claim - ONE_DISABLE));
}

int tpool_flush_task(struct tpool *pool, struct tpool_task *task)
{
	struct tpool_task_wait wait = { .task = task, .cutoff = TPOOL_NO_TICKET };
	struct tpool_shard *shard, *owner;
	int result = -EDEADLK;

	__might_sleep(__FILE__, __LINE__);
	if (!tpool_frame_find(TPOOL_IN_DROP, NULL))
		tpool_lockdep_wait(TPOOL_DEP_FUNCTION, tpool_function(task));

	shard = observe_pool_of(pool, task);
	if (!shard)
		return 0;
	wait.id = task->id;
	if (!tpool_is_own_callback(shard->pool, &wait)) {
		owner = tpool_owner(shard->pool, task);
		if (owner && task->state == TPOOL_TASK_DELAYED) {
			shard = tpool_switch(shard, owner);
			tpool_kind(task)->hasten(shard, task);
		}
		wait.cutoff = tpool_cut_tickets(shard->pool);
		result = wait_for_task(shard, &wait, TPOOL_SLEEP_MAY_FAIL | TPOOL_SLEEP_IN_LINE);
	}
	stop_observing(shard);
	return result;
}
