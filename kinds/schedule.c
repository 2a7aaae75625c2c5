// SPDX-License-Identifier: GPL-2.0
/* The calls that schedule a timed task, or move it. */

#include "core/admit.h"
#include "core/debug.h"
#include "core/end.h"
#include "core/lock.h"
#include "core/task_wait.h"
#include "kinds/timed.h"

struct plan {
	ktime_t delay;
	ktime_t period;
	bool fixed_rate;
	bool may_move;		/* a task that the pool owns already */
};

void tpool_timed_task_init(struct tpool_timed_task *t, tpool_run_fn run, tpool_drop_fn drop)
{
	tpool_task_init(&t->task, run, drop);
	t->task.kind = TPOOL_TASK_TIMED;
}

static void delay_by(struct tpool_shard *shard, struct tpool_timed_task *t, ktime_t delay)
{
	ktime_t now = ktime_get();

	tpool_delay_until(shard, t, ktime_add_safe(now, delay), now);
}

static int accept(struct tpool_shard *shard, struct tpool_timed_task *t, int claim,
		  const struct plan *plan)
{
	if (!tpool_claim(shard, &t->task, claim))
		return TPOOL_RETRY;
	t->period = plan->period;
	t->fixed_rate = plan->fixed_rate;
	tpool_accept(shard, &t->task, TPOOL_GENERAL);
	t->task.ticket = TPOOL_NO_TICKET;
	delay_by(shard, t, plan->delay);
	return 0;
}

/* Gives a task of @owner a new deadline, and the shard @here. */
static int move(struct tpool_shard *owner, struct tpool_shard *here, struct tpool_timed_task *t,
		ktime_t delay)
{
	struct tpool_task *task = &t->task;
	u64 ticket = task->ticket;

	tpool_assert_locked(owner);
	if (task->state == TPOOL_TASK_RUNNING) {
		t->deadline = ktime_add_safe(ktime_get(), delay);
		t->moved = true;
		return 0;
	}
	if (!tpool_state_is_pending(task->state))
		return -EBUSY;
	if (task->state != TPOOL_TASK_DELAYED && !delay)
		return 1;

	tpool_withdraw(owner, task);
	task->ticket = TPOOL_NO_TICKET;
	task->flags = TPOOL_TASK_NOT_PLAIN;
	if (ticket != TPOOL_NO_TICKET) {
		tpool_retire_ticket(owner, ticket, task->group, TPOOL_GENERAL);
		tpool_wake_task_waits(owner->pool, task);
	}
	tpool_rehome(owner, here, task);
	delay_by(here, t, delay);
	return 1;
}

/* tpool_examine() has said -EBUSY. */
static int find_and_move(struct tpool_shard *shard, struct tpool_timed_task *t, ktime_t delay)
{
	int claim = atomic_read(&t->task.claim);
	struct tpool *pool = shard->pool;
	struct tpool_shard *owner = tpool_shard_in(pool, claim);
	int result = TPOOL_RETRY;
	bool reached;

	if (shard->observed && tpool_is_being_cancelled(pool, &t->task))
		return -EBUSY;
	if (!(claim & TPOOL_CLAIM_OWNED))
		return TPOOL_RETRY;
	if (!owner)
		return -EBUSY;
	if (owner != shard && !shard->pool_locked)
		return TPOOL_RETRY;

	reached = owner != shard && tpool_reach(owner);
	if (tpool_owner(pool, &t->task) == owner)
		result = move(owner, shard, t, delay);
	tpool_unreach(owner, reached);
	return result;
}

static int schedule_task(struct tpool *pool, struct tpool_timed_task *t, struct plan plan)
{
	struct tpool_task *task = &t->task;
	int claim, result;

	if (!tpool_task_is_valid(pool, task))
		return -EINVAL;
	if (task->kind != TPOOL_TASK_TIMED) {
		tpool_complain(pool->name, "task", "%ps was not made by tpool_timed_task_init()",
			       task->run);
		return -EINVAL;
	}
	plan.delay = max_t(ktime_t, plan.delay, 0);

	do {
		struct tpool_shard *shard = tpool_local_shard(pool);
		unsigned long flags = tpool_lock_irqsave(shard);

		if (tpool_needs_pool_lock(shard, task))
			tpool_widen(shard);
		result = shard->substitute ? TPOOL_RETRY : tpool_examine(shard, task, &claim);
		if (!result)
			result = accept(shard, t, claim, &plan);
		else if (result == -EBUSY && plan.may_move)
			result = find_and_move(shard, t, plan.delay);
		tpool_unlock_irqrestore(shard, flags);
	} while (result == TPOOL_RETRY);
	return result;
}

static int schedule_series(struct tpool *pool, struct tpool_timed_task *t, struct plan plan)
{
	if (plan.period >= 1)
		return schedule_task(pool, t, plan);
	tpool_complain(pool->name, plan.fixed_rate ? "period" : "gap", "%lld ns is below 1 ns",
		       plan.period);
	return -EINVAL;
}

int tpool_schedule(struct tpool *pool, struct tpool_timed_task *t, ktime_t delay)
{
	return schedule_task(pool, t, (struct plan){ .delay = delay });
}

int tpool_reschedule(struct tpool *pool, struct tpool_timed_task *t, ktime_t delay)
{
	return schedule_task(pool, t, (struct plan){ .delay = delay, .may_move = true });
}

int tpool_schedule_at_rate(struct tpool *pool, struct tpool_timed_task *t, ktime_t delay,
			   ktime_t period)
{
	struct plan plan = { .delay = delay, .period = period, .fixed_rate = true };

	return schedule_series(pool, t, plan);
}

int tpool_schedule_with_gap(struct tpool *pool, struct tpool_timed_task *t, ktime_t delay,
			    ktime_t gap)
{
	return schedule_series(pool, t, (struct plan){ .delay = delay, .period = gap });
}
