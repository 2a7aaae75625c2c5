// SPDX-License-Identifier: GPL-2.0
/* Carries out the remedy that policy.c chooses. */

#include "core/saturation.h"

#include "core/blocked.h"
#include "core/context.h"
#include "core/drop.h"
#include "core/end.h"
#include "core/inline_run.h"
#include "core/lock.h"
#include "core/sleep.h"

static bool may_sleep(const struct tpool_request *request)
{
	return !(request->flags & TPOOL_SUBMIT_ATOMIC);
}

static int refuse(struct tpool_shard *shard, struct tpool_task *task, int err)
{
	tpool_assert_locked(shard);
	shard->stats.rejected++;
	trace_tpool_reject(shard->pool->name, task, tpool_function(task), err);
	return err;
}

static int wait_for_room(struct tpool_shard *shard, struct tpool_request *request)
{
	unsigned long start = jiffies;
	struct tpool_blocked blocked;
	int result;

	/* It may be told to start again, and is still a call that waits in the pool then. */
	if (!request->holds_pool)
		tpool_get(shard->pool);
	request->holds_pool = true;

	tpool_block(shard, &blocked, request);
	result = tpool_sleep(shard, &blocked.waiter,
			     request->ignores_policy ? TASK_INTERRUPTIBLE : TASK_KILLABLE,
			     request->timeout, 0);
	if (!blocked.waiter.woken)
		tpool_give_up_blocking(&blocked);
	if (request->timeout != MAX_SCHEDULE_TIMEOUT)
		request->timeout -= jiffies - start;
	return result == -ETIMEDOUT ? refuse(shard, request->task, result) : result;
}

/* Ends the waits of the submitters who are now on @blocked. Lets go of the lock. */
void tpool_turn_away(struct tpool_shard *shard, struct list_head *blocked, int result)
{
	LIST_HEAD(present);

	list_splice_init(blocked, &present);
	while (!list_empty(&present)) {
		tpool_unblock(list_first_entry(&present, struct tpool_blocked, waiter.link),
			      result);
		tpool_lock_break(shard);
	}
	tpool_fill_room(shard, NULL);
}

static int call_reject(struct tpool_shard *shard, struct tpool_request *request,
		       unsigned long irq_flags)
	__must_hold(&shard->lock)
{
	struct tpool *pool = shard->pool;
	struct tpool_frame frame = { .kind = TPOOL_IN_REJECT, .pool = pool };
	int result;

	refuse(shard, request->task, 0);
	shard->nr_rejecting++;
	tpool_unlock_irqrestore(shard, irq_flags);

	tpool_frame_enter(&frame);
	result = pool->ops.reject(pool, request->task, may_sleep(request));
	tpool_frame_exit(&frame);

	tpool_lock_irqsave(shard);
	shard->nr_rejecting--;
	if (pool->state != TPOOL_RUNNING)
		pool->services->wind_down(shard);
	return result == TPOOL_RETRY ? -EINVAL : result;
}

static int run_here(struct tpool_shard *shard, struct tpool_request *request)
{
	if (shard->pool->config.flags & TPOOL_FREEZABLE && !request->holds_freezer) {
		request->holds_freezer = true;
		if (!tpool_begin_freezable_inline())
			return refuse(shard, request->task, -EAGAIN);
	}
	if (!tpool_take_request(shard, request))
		return TPOOL_RETRY;
	tpool_run_inline(shard, request->task);
	return 0;
}

static void drop(struct tpool_shard *shard, const struct tpool_request *request,
		 struct tpool_task *task, enum tpool_drop_reason why)
{
	if (may_sleep(request))
		tpool_drop(shard, task, why);
	else
		tpool_drop_later(shard, task, why);
}

static int discard(struct tpool_shard *shard, struct tpool_request *request)
{
	if (!tpool_take_request(shard, request))
		return TPOOL_RETRY;
	drop(shard, request, request->task, TPOOL_DROP_REJECTED);
	return 0;
}

/* A group's own oldest may be on another shard. */
static int evict(struct tpool_shard *shard, struct tpool_request *request,
		 struct tpool_task *victim)
{
	struct tpool_shard *owner = tpool_owner(shard->pool, victim);
	bool reached;

	if (!tpool_take_request(shard, request))
		return TPOOL_RETRY;
	reached = owner != shard && tpool_reach(owner);
	tpool_withdraw(owner, victim);
	tpool_rehome(owner, shard, victim);
	tpool_enter(shard, request->task, NULL, tpool_judge(shard));
	if (owner != shard)
		tpool_fill_room(owner, NULL);
	tpool_unreach(owner, reached);
	drop(shard, request, victim, TPOOL_DROP_EVICTED);
	return 0;
}

static struct tpool_task *find_victim(struct tpool_shard *shard,
				      const struct tpool_request *request)
{
	if (shard->pool->config.policy != TPOOL_POLICY_DISCARD_OLDEST)
		return NULL;
	if (request->lack == TPOOL_LACKS_SHARE)
		return tpool_lane_victim(request->task->group);
	return tpool_better_victim(tpool_shard_backlog(shard) ? tpool_queue_victim(&shard->queue) :
								NULL,
				   tpool_queue_victim(&shard->waiting), shard->queue.order);
}

static bool must_not_run(struct tpool_shard *shard, const struct tpool_group *group)
{
	if (group && (tpool_lane_is_full(group) || group->nr_finished))
		return true;
	return !shard->steals && tpool_home_index(shard->pool, smp_processor_id()) != shard->index;
}

static enum tpool_remedy choose_remedy(struct tpool_shard *shard,
				       const struct tpool_request *request,
				       const struct tpool_task *victim)
{
	struct tpool *pool = shard->pool;
	/* The answers take time to find, and most policies do not ask. */
	bool may_run = pool->config.policy == TPOOL_POLICY_CALLER_RUNS;
	bool may_wait = request->timeout > 0 &&
			(request->ignores_policy || pool->config.policy == TPOOL_POLICY_BLOCK);
	struct tpool_submitter submitter = {
		.may_sleep = may_sleep(request),
		.ignores_policy = request->ignores_policy,
		.in_handler = tpool_frame_find(TPOOL_IN_DROP | TPOOL_IN_REJECT, NULL),
		.in_inline_run = may_run && tpool_frame_find(TPOOL_IN_INLINE_RUN, NULL),
		.own_task = may_wait && tpool_is_inside(pool, TPOOL_IN_TASK),
		.pool_frozen = may_run && tpool_is_frozen(pool),
		.must_not_run = may_run && must_not_run(shard, request->task->group),
		.drops_lag = tpool_drops_lag(pool),
		.over_share = request->lack == TPOOL_LACKS_SHARE,
	};

	return tpool_choose_remedy(&pool->config, &submitter, request->task, victim);
}

/* tpool_offer() has said -EAGAIN. The lock was taken with @irq_flags, and is held on return. */
int tpool_apply_policy(struct tpool_shard *shard, struct tpool_request *request,
		       unsigned long irq_flags)
	__must_hold(&shard->lock)
{
	struct tpool_task *victim;

	if (request->flags & TPOOL_SUBMIT_NOQUEUE)
		return refuse(shard, request->task, -EAGAIN);

	victim = find_victim(shard, request);
	switch (choose_remedy(shard, request, victim)) {
	case TPOOL_WAIT:
		return wait_for_room(shard, request);
	case TPOOL_CALL_REJECT:
		return call_reject(shard, request, irq_flags);
	case TPOOL_RUN_INLINE:
		return run_here(shard, request);
	case TPOOL_DISCARD:
		return discard(shard, request);
	case TPOOL_EVICT:
		return evict(shard, request, victim);
	case TPOOL_REFUSE_DEADLOCK:
		return refuse(shard, request->task, -EDEADLK);
	default:
		return refuse(shard, request->task, -EAGAIN);
	}
}
