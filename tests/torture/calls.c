// SPDX-License-Identifier: GPL-2.0
/* The calls that give an item to a pool and take it back, and what each may return. */

#include <linux/irqflags.h>
#include <linux/sched.h>
#include <linux/smp.h>

#include "torture.h"

enum submit_call {
	SUBMIT_PLAIN,
	SUBMIT_TIMEOUT,
	SUBMIT_FLAGS,
	SUBMIT_ON,
	NR_SUBMIT_CALLS,
	SUBMIT_SCHEDULE,
	SUBMIT_RESCHEDULE,
};

/* What is known before a submit. Afterwards an accepted item may be gone. */
struct attempt {
	struct subject *subject;
	enum submit_call call;
	unsigned int flags;
	int cpu;
	bool closed;
	int disables_mark;
};

static void begin_attempt(struct item *item, struct attempt *attempt)
{
	struct subject *subject = attempt->subject;

	attempt->closed = atomic_read_acquire(&subject->closed) ||
			  (item->lane && atomic_read_acquire(&item->lane->closed));
	attempt->disables_mark = window_mark(&item->disables);
	if (item->sharing == ITEM_OWNED) {
		item->flags = attempt->flags;
		item->submitted = jiffies;
		item->placement = placement_for(subject, attempt->cpu);
		if (item->lane)
			item->limit = lane_limit(item->lane);
	}
	atomic_inc(&item->owed);
}

static bool may_meet_policy(const struct item *item, const struct attempt *attempt)
{
	return attempt->call < NR_SUBMIT_CALLS &&
	       !(attempt->flags & (TPOOL_SUBMIT_FORCE | TPOOL_SUBMIT_NOQUEUE)) &&
	       (!attempt->subject->workqueue || item->lane);
}

static bool may_be_busy(struct item *item, const struct attempt *attempt)
{
	switch (item->sharing) {
	case ITEM_OWNED:
		/* Its owner cancels it while it submits itself. */
		return atomic_read(&item->runs) && windows_since(&item->cancels, 0);
	case ITEM_KICKED:
		return attempt->call != SUBMIT_RESCHEDULE;
	default:
		return true;
	}
}

static bool may_fail_with(struct item *item, const struct attempt *attempt, int err)
{
	switch (err) {
	case -EAGAIN:
		if (attempt->flags & TPOOL_SUBMIT_NOQUEUE)
			return true;
		fallthrough;
	case REJECT_ERROR:
		return may_meet_policy(item, attempt) && attempt->call != SUBMIT_TIMEOUT;
	case -ETIMEDOUT:
		return may_meet_policy(item, attempt) && attempt->call == SUBMIT_TIMEOUT;
	case -EDEADLK:
		return may_meet_policy(item, attempt) && !(attempt->flags & TPOOL_SUBMIT_ATOMIC) &&
		       (tpool_current_task() ||
			(item->lane && READ_ONCE(item->lane->in_done) == current));
	case -EBUSY:
		return may_be_busy(item, attempt);
	case -EPERM:
		return windows_since(&item->disables, attempt->disables_mark);
	case -ESHUTDOWN:
		return atomic_read(&attempt->subject->closing) ||
		       (item->lane && atomic_read(&item->lane->closing));
	default:
		return false;
	}
}

static void withdraw(struct item *item)
{
	check(atomic_dec_return_relaxed(&item->owed) >= 0, "a refused task had an ending");
}

static int end_attempt(struct item *item, const struct attempt *attempt, int err)
{
	if (err) {
		check(may_fail_with(item, attempt, err),
		      "submit call %d of kind %d, sharing %d, with flags %#x failed with %d",
		      attempt->call, item->kind, item->sharing, attempt->flags, err);
		withdraw(item);
		count(COUNT_REFUSED);
	} else {
		check(!attempt->closed, "a task was accepted after shutdown");
		atomic64_inc(&attempt->subject->accepted);
		count(COUNT_ACCEPTED);
	}
	return err;
}

static struct attempt choose_submit(struct subject *subject, u32 dice, unsigned int flags)
{
	static const unsigned int extras[] = {
		0, 0, TPOOL_SUBMIT_FRONT, TPOOL_SUBMIT_NOQUEUE, TPOOL_SUBMIT_FORCE,
		TPOOL_SUBMIT_FORCE | TPOOL_SUBMIT_FRONT,
	};
	struct attempt attempt = { .subject = subject, .flags = flags, .cpu = ANY_CPU };

	attempt.call = throw(&dice, NR_SUBMIT_CALLS);
	if (flags & TPOOL_SUBMIT_FORCE && attempt.call < SUBMIT_FLAGS)
		attempt.call = SUBMIT_FLAGS;
	else if (flags && attempt.call == SUBMIT_TIMEOUT)
		attempt.call = SUBMIT_PLAIN;

	if (attempt.call != SUBMIT_TIMEOUT && throw(&dice, 2))
		attempt.flags |= TPOOL_SUBMIT_ATOMIC;
	if (attempt.call >= SUBMIT_FLAGS)
		attempt.flags |= extras[throw(&dice, ARRAY_SIZE(extras))];
	if (attempt.call == SUBMIT_ON)
		attempt.cpu = cpumask_nth(throw(&dice, num_possible_cpus()), cpu_possible_mask);

	if (flags & TPOOL_SUBMIT_FORCE)
		attempt.flags &= ~TPOOL_SUBMIT_NOQUEUE;
	if (subject->bounded)
		attempt.flags &= ~TPOOL_SUBMIT_FORCE;
	return attempt;
}

static int submit(struct item *item, const struct attempt *attempt)
{
	struct tpool *pool = attempt->subject->pool;

	switch (attempt->call) {
	case SUBMIT_TIMEOUT:
		return tpool_submit_timeout(pool, &item->task, item->dice % 3);
	case SUBMIT_FLAGS:
		return tpool_submit_flags(pool, &item->task, attempt->flags);
	case SUBMIT_ON:
		return tpool_submit_on(pool, attempt->cpu, &item->task, attempt->flags);
	default:
		return attempt->flags ? tpool_submit_atomic(pool, &item->task) :
					tpool_submit(pool, &item->task);
	}
}

/* By the call that @dice picks, with at least @flags. */
int item_submit(struct item *item, struct subject *subject, u32 dice, unsigned int flags)
{
	struct attempt attempt = choose_submit(subject, dice, flags);
	bool from_known_cpu = attempt.cpu == ANY_CPU && attempt.flags & TPOOL_SUBMIT_ATOMIC &&
			      subject->config.flags & TPOOL_STRICT;
	int err;

	if (from_known_cpu)
		attempt.cpu = get_cpu();
	begin_attempt(item, &attempt);
	err = submit(item, &attempt);
	if (from_known_cpu)
		put_cpu();
	return end_attempt(item, &attempt, err);
}

/* Returns how many were taken. */
int item_submit_batch(struct item **items, unsigned int nr, struct subject *subject)
{
	struct tpool_task *tasks[MAX_ROUND];
	struct attempt attempts[MAX_ROUND];
	int i, taken;

	for (i = 0; i < nr; i++) {
		tasks[i] = &items[i]->task;
		attempts[i] = (struct attempt){ .subject = subject, .cpu = ANY_CPU };
		begin_attempt(items[i], &attempts[i]);
	}
	taken = tpool_submit_batch(subject->pool, tasks, nr);
	for (i = 0; i < nr; i++) {
		if (i < taken)
			end_attempt(items[i], &attempts[i], 0);
		else if (!i)
			end_attempt(items[i], &attempts[i], taken);
		else
			withdraw(items[i]);
	}
	return max(taken, 0);
}

/* Only a periodic item heeds @period. */
int item_schedule(struct item *item, struct subject *subject, ktime_t delay, ktime_t period)
{
	struct attempt attempt = {
		.subject = subject, .call = SUBMIT_SCHEDULE, .flags = TPOOL_SUBMIT_ATOMIC,
	};
	int err;

	atomic64_set(&item->due, ktime_add_safe(ktime_get(), delay));
	attempt.cpu = get_cpu();
	begin_attempt(item, &attempt);
	if (item->kind == ITEM_TIMED)
		err = tpool_schedule(subject->pool, &item->timed, delay);
	else if (item->dice % 2)
		err = tpool_schedule_at_rate(subject->pool, &item->timed, delay, period);
	else
		err = tpool_schedule_with_gap(subject->pool, &item->timed, delay, period);
	put_cpu();
	return end_attempt(item, &attempt, err);
}

/* For an item that outlives the call and, if it is periodic, that nobody cancels. */
int item_reschedule(struct item *item, struct subject *subject, ktime_t delay)
{
	struct attempt attempt = { .subject = subject, .call = SUBMIT_RESCHEDULE, .cpu = ANY_CPU };
	int result;

	begin_attempt(item, &attempt);
	result = tpool_reschedule(subject->pool, &item->timed, delay);
	if (result != 1 && (result || item->kind != ITEM_PERIODIC))
		return end_attempt(item, &attempt, result);

	/* An acceptance that was there already has moved. */
	withdraw(item);
	count(COUNT_MOVED);
	return result;
}

static void check_disabled(struct item *item, struct subject *subject)
{
	int mark = window_mark(&item->cancels);
	int err;

	atomic_inc(&item->disabled);
	if (item->sharing != ITEM_ROAMING)
		check(!atomic_read(&item->running) && !tpool_task_pending(&item->task),
		      "a task of kind %d ran or was pending after disable_sync", item->kind);

	if (item_is_timed(item))
		err = tpool_reschedule(subject->pool, &item->timed, 0);
	else
		err = tpool_submit(subject->pool, &item->task);
	check(err == -EPERM ||
	      (err == -EBUSY && (item->sharing == ITEM_ROAMING ||
				 windows_since(&item->cancels, mark))) ||
	      (err == -ESHUTDOWN && atomic_read(&subject->closing)),
	      "a submit of a disabled task of kind %d gave %d", item->kind, err);
	atomic_dec(&item->disabled);
}

void item_cancel(struct item *item, struct subject *subject, enum cancel_call call)
{
	bool cancelled;

	window_open(&item->cancels);
	if (call == CANCEL_DISABLE) {
		window_open(&item->disables);
		cancelled = tpool_disable_sync(subject->pool, &item->task);
	} else if (call == CANCEL_SYNC) {
		cancelled = tpool_cancel_sync(subject->pool, &item->task);
	} else {
		cancelled = tpool_cancel(subject->pool, &item->task);
	}
	if (cancelled) {
		atomic64_inc(&subject->cancelled);
		item_end(item, COUNT_CANCELLED);
	}
	window_close(&item->cancels);
	if (call != CANCEL_DISABLE)
		return;

	check_disabled(item, subject);
	local_irq_disable();
	tpool_enable(&item->task);
	local_irq_enable();
	window_close(&item->disables);
}

/* Returns 0, or -EDEADLK to a task of the same pool. */
int item_flush(struct item *item, struct subject *subject)
{
	int result;

	atomic64_set(&item->due, 0);
	result = tpool_flush_task(subject->pool, &item->task);
	check(result == 0 || result == 1 || (result == -EDEADLK && tpool_current_task()),
	      "flush_task gave %d", result);
	count(COUNT_FLUSHES);
	return min(result, 0);
}
