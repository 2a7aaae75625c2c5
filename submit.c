// SPDX-License-Identifier: GPL-2.0
/* Submitting: carries out what policy.c decides. */

#include "task.h"

enum submit_mode {
	SUBMIT_ATOMIC,
	SUBMIT_SLEEP,
	SUBMIT_TIMEOUT,
};

/* Wakes a blocked submitter whose pool has a new policy. Never reaches a client. */
#define POLICY_CHANGED 1

struct blocked_submitter {
	struct tpool_waiter waiter;
	struct tpool_task *task;
	bool ignores_policy;
};

static void hold(struct tpool *pool, struct tpool_task *task, struct tpool_call *run)
{
	task->state = TPOOL_TASK_HELD;
	run->next = task;
	pool->load.held++;
}

/* Gives @task its place, which is in the queue if the pool is saturated. */
static void place(struct tpool *pool, struct tpool_task *task, enum tpool_verdict verdict)
{
	if (verdict == TPOOL_HAND_OFF || verdict == TPOOL_SPAWN) {
		if (verdict == TPOOL_SPAWN)
			tpool_add_workers(pool, 1);
		task->state = TPOOL_TASK_HANDED;
		list_add_tail(&task->link, &pool->handed);
		pool->nr_handed++;
		pool->load.assigned++;
	} else {
		task->state = TPOOL_TASK_QUEUED;
		tpool_queue_push(&pool->queue, task);
	}
	/* Also for a new worker's task, since that worker may never come. */
	tpool_kick(pool);
}

static __always_inline bool take(struct tpool *pool, struct tpool_task *task, bool plain)
{
	if (!tpool_claim(pool, task, plain))
		return false;
	tpool_accept(pool, task, plain);
	tpool_issue_ticket(pool, task);
	return true;
}

/* Admission without the policy: -EAGAIN means saturated. */
static int offer(struct tpool *pool, struct tpool_task *task)
{
	enum tpool_verdict verdict;
	struct tpool_call *run;
	int err;

	err = tpool_check_open(pool, task);
	if (err)
		return err;

	run = tpool_find_run(pool, task);
	if (unlikely(run)) {
		if (!take(pool, task, false))
			return -EBUSY;
		hold(pool, task, run);
		return 0;
	}

	verdict = tpool_admit(&pool->config, &pool->load, pool->queue.length);
	if (unlikely(verdict == TPOOL_SATURATED))
		return READ_ONCE(task->owner) ? -EBUSY : -EAGAIN;
	if (!take(pool, task, false))
		return -EBUSY;
	place(pool, task, verdict);
	return 0;
}

/*
 * The fast path: what offer() does with plain tasks on a busy pool, with the
 * pool's side decided once. Returns how many of the first @tasks it took.
 */
static __always_inline unsigned int append(struct tpool *pool, struct tpool_task **tasks,
					   unsigned int count)
{
	unsigned int taken, i;

	if (unlikely(pool->nr_detours))
		return 0;
	count = min(count, tpool_sure_room(&pool->config, &pool->load, pool->queue.length));

	for (taken = 0; taken < count; taken++) {
		struct tpool_task *task = tasks[taken];

		if (unlikely(!task->plain || tpool_find_run(pool, task) || !take(pool, task, true)))
			break;
		task->state = TPOOL_TASK_QUEUED;
		tpool_queue_append(&pool->queue, task);
	}
	for (i = 0; i < taken && unlikely(!list_empty(&pool->idle)); i++)
		tpool_kick(pool);
	return taken;
}

/* Admits a timed task, whatever the capacity. */
void tpool_admit_due(struct tpool *pool, struct tpool_task *task)
{
	struct tpool_call *run = tpool_find_run(pool, task);

	tpool_issue_ticket(pool, task);
	if (run)
		hold(pool, task, run);
	else
		place(pool, task, tpool_admit(&pool->config, &pool->load, pool->queue.length));
}

static void unblock(struct tpool *pool, struct blocked_submitter *blocked, int result)
{
	pool->stats.blocked--;
	tpool_waiter_wake(&blocked->waiter, result);
}

/* Whoever makes room fills it in the same hold of the lock, so no newcomer can. */
void tpool_admit_blocked(struct tpool *pool)
{
	struct blocked_submitter *blocked, *next;
	int result;

	list_for_each_entry_safe(blocked, next, &pool->blocked, waiter.link) {
		result = offer(pool, blocked->task);
		if (result == -EAGAIN)
			break;
		unblock(pool, blocked, result);
	}
}

/* Turns away the blocked submitters of @group, or all of them with NULL. */
void tpool_fail_blocked(struct tpool *pool, const struct tpool_group *group)
{
	struct blocked_submitter *blocked, *next;

	list_for_each_entry_safe(blocked, next, &pool->blocked, waiter.link)
		if (!group || blocked->task->group == group)
			unblock(pool, blocked, -ESHUTDOWN);
}

void tpool_retry_blocked(struct tpool *pool)
{
	struct blocked_submitter *blocked, *next;

	list_for_each_entry_safe(blocked, next, &pool->blocked, waiter.link)
		if (!blocked->ignores_policy)
			unblock(pool, blocked, POLICY_CHANGED);
}

static int refuse(struct tpool *pool, struct tpool_task *task, int err)
{
	pool->stats.rejected++;
	trace_tpool_reject(pool->name, task, tpool_function(task), err);
	return err;
}

static int wait_for_room(struct tpool *pool, struct tpool_task *task, enum submit_mode mode,
			 long timeout)
{
	struct blocked_submitter self = { .task = task, .ignores_policy = mode == SUBMIT_TIMEOUT };
	int result;

	pool->stats.blocked++;
	result = tpool_sleep(pool, &pool->blocked, &self.waiter,
			     self.ignores_policy ? TASK_INTERRUPTIBLE : TASK_KILLABLE, timeout);
	if (result == -ETIMEDOUT || result == -ERESTARTSYS)
		pool->stats.blocked--;
	return result == -ETIMEDOUT ? refuse(pool, task, result) : result;
}

static void run_inline(struct tpool *pool, struct tpool_task *task)
	__must_hold(&pool->lock)
{
	struct tpool_frame frame = {
		.kind = TPOOL_IN_INLINE_RUN, .pool = pool, .group = task->group,
	};
	struct tpool_worker *worker = tpool_this_worker();
	struct tpool_call call = { .thread = current };

	if (worker)
		worker->in_inline_run = true;
	tpool_frame_enter(&frame);
	pool->nr_inline++;

	tpool_run(pool, &call, task, false);

	pool->nr_inline--;
	pool->stats.caller_ran++;
	tpool_frame_exit(&frame);
	if (worker)
		worker->in_inline_run = false;
	tpool_end_call(pool, &call);
}

static int call_reject(struct tpool *pool, struct tpool_task *task, bool may_sleep,
		       unsigned long flags)
	__must_hold(&pool->lock)
{
	struct tpool_frame frame = { .kind = TPOOL_IN_REJECT, .pool = pool };
	int result;

	refuse(pool, task, 0);
	pool->nr_rejecting++;
	raw_spin_unlock_irqrestore(&pool->lock, flags);

	tpool_frame_enter(&frame);
	result = pool->ops.reject(pool, task, may_sleep);
	tpool_frame_exit(&frame);

	raw_spin_lock_irqsave(&pool->lock, flags);
	pool->nr_rejecting--;
	if (pool->state != TPOOL_RUNNING)
		tpool_wind_down(pool);
	return result;
}

static struct tpool_task *eviction_victim(struct tpool *pool)
{
	if (pool->config.policy != TPOOL_POLICY_DISCARD_OLDEST ||
	    !tpool_backlog(&pool->config, &pool->load, pool->queue.length))
		return NULL;
	return tpool_queue_victim(&pool->queue);
}

static enum tpool_remedy choose_remedy(struct tpool *pool, struct tpool_task *task,
				       struct tpool_task *victim, enum submit_mode mode,
				       long timeout)
{
	struct tpool_submitter submitter = {
		.may_sleep = mode != SUBMIT_ATOMIC,
		.ignores_policy = mode == SUBMIT_TIMEOUT,
		.in_handler = tpool_frame_find(TPOOL_IN_DROP | TPOOL_IN_REJECT, NULL),
		.in_inline_run = tpool_frame_find(TPOOL_IN_INLINE_RUN, NULL),
		.own_task = timeout > 0 && tpool_is_inside(pool, TPOOL_IN_TASK),
		.pool_frozen = tpool_is_frozen(pool),
	};

	return tpool_choose_remedy(&pool->config, &submitter, task, victim);
}

/* Admission and policy. The lock was taken with @flags, and is held again on return. */
static noinline int admit(struct tpool *pool, struct tpool_task *task, enum submit_mode mode,
			  long timeout, unsigned long flags)
	__must_hold(&pool->lock)
{
	void (*drop)(struct tpool *pool, struct tpool_task *task, enum tpool_drop_reason why);
	struct tpool_task *victim;
	enum tpool_remedy remedy;
	int result;

	for (;;) {
		result = offer(pool, task);
		if (result != -EAGAIN)
			return result;
		victim = eviction_victim(pool);
		remedy = choose_remedy(pool, task, victim, mode, timeout);
		if (remedy != TPOOL_WAIT)
			break;
		result = wait_for_room(pool, task, mode, timeout);
		if (result != POLICY_CHANGED)
			return result;
	}

	if (remedy == TPOOL_REFUSE)
		return refuse(pool, task, -EAGAIN);
	if (remedy == TPOOL_REFUSE_DEADLOCK)
		return refuse(pool, task, -EDEADLK);
	if (remedy == TPOOL_CALL_REJECT)
		return call_reject(pool, task, mode != SUBMIT_ATOMIC, flags);

	if (!take(pool, task, false))
		return -EBUSY;
	drop = mode == SUBMIT_ATOMIC ? tpool_drop_later : tpool_drop;
	if (remedy == TPOOL_RUN_INLINE) {
		run_inline(pool, task);
	} else if (remedy == TPOOL_DISCARD) {
		drop(pool, task, TPOOL_DROP_REJECTED);
	} else {
		tpool_unlink(pool, victim);
		place(pool, task, TPOOL_ENQUEUE);
		drop(pool, victim, TPOOL_DROP_EVICTED);
	}
	return 0;
}

static __always_inline int submit(struct tpool *pool, struct tpool_task *task,
				  enum submit_mode mode, long timeout)
{
	unsigned long flags;
	int err;

	/*
	 * might_sleep() would also be a preemption point, at which the woken
	 * worker takes the CPU from the submitter after every single task.
	 */
	if (mode != SUBMIT_ATOMIC)
		__might_sleep(__FILE__, __LINE__);

	if (unlikely(!tpool_task_is_valid(pool, task)))
		return tpool_refuse_invalid(pool, task);

	raw_spin_lock_irqsave(&pool->lock, flags);
	err = append(pool, &task, 1) ? 0 : admit(pool, task, mode, timeout, flags);
	raw_spin_unlock_irqrestore(&pool->lock, flags);
	return err;
}

int tpool_submit(struct tpool *pool, struct tpool_task *task)
{
	return submit(pool, task, SUBMIT_SLEEP, MAX_SCHEDULE_TIMEOUT);
}
EXPORT_SYMBOL_GPL(tpool_submit);

int tpool_submit_atomic(struct tpool *pool, struct tpool_task *task)
{
	return submit(pool, task, SUBMIT_ATOMIC, 0);
}
EXPORT_SYMBOL_GPL(tpool_submit_atomic);

int tpool_submit_timeout(struct tpool *pool, struct tpool_task *task, long timeout_jiffies)
{
	return submit(pool, task, SUBMIT_TIMEOUT, timeout_jiffies);
}
EXPORT_SYMBOL_GPL(tpool_submit_timeout);

/* Submits as many of @tasks as one hold of the lock may deal with. */
static int submit_some(struct tpool *pool, struct tpool_task **tasks, unsigned int count,
		       unsigned int *taken, unsigned long flags)
	__must_hold(&pool->lock)
{
	unsigned int end = min(count, *taken + TPOOL_BATCH);
	int err;

	for (;;) {
		*taken += append(pool, tasks + *taken, end - *taken);
		if (*taken == end)
			return 0;

		if (tpool_task_is_valid(pool, tasks[*taken])) {
			err = admit(pool, tasks[*taken], SUBMIT_SLEEP, MAX_SCHEDULE_TIMEOUT, flags);
		} else {
			raw_spin_unlock_irq(&pool->lock);
			err = tpool_refuse_invalid(pool, tasks[*taken]);
			raw_spin_lock_irq(&pool->lock);
		}
		if (err < 0)
			return err;
		++*taken;
	}
}

int tpool_submit_batch(struct tpool *pool, struct tpool_task **tasks, unsigned int count)
{
	unsigned int taken = 0;
	unsigned long flags;
	int err;

	__might_sleep(__FILE__, __LINE__);
	count = min_t(unsigned int, count, INT_MAX);

	raw_spin_lock_irqsave(&pool->lock, flags);
	pool->nr_users++;
	while (!(err = submit_some(pool, tasks, count, &taken, flags)) && taken < count)
		tpool_relax(pool);
	tpool_put_user(pool);
	raw_spin_unlock_irqrestore(&pool->lock, flags);
	return taken ?: err;
}
EXPORT_SYMBOL_GPL(tpool_submit_batch);
