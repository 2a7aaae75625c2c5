// SPDX-License-Identifier: GPL-2.0
/* Tasks that check their own endings, and the calls that give and take them. */

#include <linux/delay.h>
#include <linux/hash.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "torture.h"

/* Restless and periodic items stop by themselves, so that they cannot starve their owner. */
#define MAX_RUNS 6

static bool is_contended(const struct item *item)
{
	return item->kind == ITEM_SHARED || item->kind == ITEM_ROAMING;
}

/* The item may be freed as soon as this is called. */
static void end(struct item *item, enum counter how)
{
	count(how);
	if (!check(atomic_dec_return_relaxed(&item->owed) >= 0,
		   "a task of kind %d had an ending too many", item->kind))
		return;

	if (item->kind == ITEM_STRAY) {
		atomic_dec(&item->subject->strays);
		kfree(item);
	} else if (!is_contended(item)) {
		complete(&item->ended);
	}
}

static void check_callback(struct item *item)
{
	struct subject *subject = item->subject;

	check(in_task() && !irqs_disabled(), "a callback was made in atomic context");
	if (subject && item->group == &subject->group)
		check(!atomic_read(&subject->group_closed),
		      "a callback outlasted its group's shutdown");
}

/* Runs of different lengths, some of them asleep, move the races about. */
static void dawdle(u32 dice)
{
	if (tpool_should_stop())
		return;
	if (dice % 8 == 0)
		usleep_range(100, 1000);
	else if (dice % 8 == 1)
		cond_resched();
	else if (dice % 8 == 2)
		udelay(9);
}

static void act_from_inside(struct item *item, int runs, u32 dice)
{
	struct subject *subject = item->subject;

	if (item->kind == ITEM_PERIODIC) {
		/* Each run is followed by one more acceptance, whatever becomes of that. */
		atomic64_inc(&subject->accepted);
		count(COUNT_ACCEPTED);
		count(COUNT_RAN);
		if (runs >= MAX_RUNS)
			item_cancel(item, subject, dice % 2);
	} else if ((item->kind == ITEM_RESTLESS && runs < MAX_RUNS) ||
		   (item->kind == ITEM_SHARED && dice % 4 == 0)) {
		item_submit(item, subject, dice % NR_SUBMIT_CALLS);
	} else if (subject && !subject_is_default(subject) && dice % 16 == 1) {
		check(tpool_flush(subject->pool) == -EDEADLK, "a task could flush its own pool");
	}
}

static void run(struct tpool_task *task)
{
	struct item *item = container_of(task, struct item, task);
	int runs = atomic_inc_return_relaxed(&item->runs);
	u32 dice = hash_32(item->dice + runs, 24);
	int overlap = atomic_fetch_inc_relaxed(&item->running);
	struct tpool *unhooked = subject_unhooked_pool();

	if (unhooked)
		subject_before_run(unhooked, task);
	check(!overlap || item->kind == ITEM_ROAMING, "a task of kind %d ran twice at once",
	      item->kind);
	check(!item->due || ktime_get() >= item->due, "a timed task started early");
	act_from_inside(item, runs, dice);
	dawdle(dice >> 8);
	check_callback(item);
	if (unhooked)
		subject_after_run(unhooked);
	atomic_dec(&item->running);
	if (item->kind != ITEM_PERIODIC)
		end(item, COUNT_RAN);
}

static long call(struct tpool_future *future)
{
	long result = container_of(future, struct item, future)->dice;

	run(&future->task);
	return result;
}

static void drop(struct tpool_task *task, enum tpool_drop_reason why)
{
	struct item *item = container_of(task, struct item, task);

	if (item->kind == ITEM_TIMED || item->kind == ITEM_PERIODIC)
		check(why == TPOOL_DROP_SHUTDOWN, "a timed task was dropped by a policy");
	/* Another thread may submit a contended item as soon as its drop begins. */
	check(is_contended(item) || !atomic_read(&item->running),
	      "a task of kind %d was dropped during its run", item->kind);
	/* Now and then long enough for a waiter that ought to wait to get ahead. */
	if (item->dice % 8 == 0)
		udelay(9);
	check_callback(item);
	end(item, COUNT_DROPPED);
}

void item_init(struct item *item, enum item_kind kind, struct subject *subject,
	       struct tpool_group *group, u32 dice)
{
	*item = (struct item){ .subject = subject, .group = group, .kind = kind, .dice = dice };
	init_completion(&item->ended);

	if (kind == ITEM_FUTURE)
		tpool_future_init(&item->future, call);
	else if (kind == ITEM_TIMED || kind == ITEM_PERIODIC)
		tpool_timed_task_init(&item->timed, run, drop);
	else
		tpool_task_init(&item->task, run, dice % 5 ? drop : NULL);
	tpool_task_set_priority(&item->task, (int)(dice % 7) - 3);
	tpool_task_set_group(&item->task, group);
}

/* What is known before a submit. Afterwards an accepted item may be gone. */
struct attempt {
	struct subject *subject;
	bool closed;
	bool may_time_out;
};

static struct attempt begin_attempt(struct item *item, struct subject *subject)
{
	struct attempt attempt = { .subject = subject };

	attempt.closed = atomic_read_acquire(&subject->pool_closed) ||
			 (item->group == &subject->group &&
			  atomic_read_acquire(&subject->group_closed));
	atomic_inc(&item->owed);
	return attempt;
}

static bool may_fail_with(const struct item *item, const struct attempt *attempt, int err)
{
	switch (err) {
	case -EAGAIN:
	case REJECT_ERROR:
		return !attempt->may_time_out && !item->due;
	case -ETIMEDOUT:
		return attempt->may_time_out;
	case -EBUSY:
		return is_contended(item) ||
		       (item->kind == ITEM_RESTLESS && atomic_read(&item->runs));
	case -EDEADLK:
		return atomic_read(&item->running);
	case -ESHUTDOWN:
		/* A round shuts its own group down while restless items still submit. */
		return atomic_read(&attempt->subject->closing) || item->kind == ITEM_RESTLESS;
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
		check(may_fail_with(item, attempt, err), "a submit of kind %d failed with %d",
		      item->kind, err);
		withdraw(item);
		count(COUNT_REFUSED);
	} else {
		check(!attempt->closed, "a task was accepted after shutdown");
		atomic64_inc(&attempt->subject->accepted);
		count(COUNT_ACCEPTED);
	}
	return err;
}

int item_submit(struct item *item, struct subject *subject, enum submit_call call)
{
	struct attempt attempt = begin_attempt(item, subject);
	int err;

	attempt.may_time_out = call == SUBMIT_TIMEOUT;
	if (call == SUBMIT_ATOMIC)
		err = tpool_submit_atomic(subject->pool, &item->task);
	else if (call == SUBMIT_SLEEP)
		err = tpool_submit(subject->pool, &item->task);
	else
		err = tpool_submit_timeout(subject->pool, &item->task, item->dice % 3);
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
		attempts[i] = begin_attempt(items[i], subject);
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

int item_schedule(struct item *item, ktime_t delay)
{
	struct attempt attempt = begin_attempt(item, item->subject);
	ktime_t period = 1 + item->dice % NSEC_PER_MSEC;
	struct tpool *pool = item->subject->pool;
	int err;

	item->due = delay == KTIME_MAX ? KTIME_MAX : ktime_get() + delay;
	if (item->kind == ITEM_TIMED)
		err = tpool_schedule(pool, &item->timed, delay);
	else if (item->dice % 2)
		err = tpool_schedule_at_rate(pool, &item->timed, delay, period);
	else
		err = tpool_schedule_with_gap(pool, &item->timed, delay, period);
	return end_attempt(item, &attempt, err);
}

void item_cancel(struct item *item, struct subject *subject, bool sync)
{
	if (sync ? tpool_cancel_sync(subject->pool, &item->task) :
		   tpool_cancel(subject->pool, &item->task)) {
		atomic64_inc(&subject->cancelled);
		end(item, COUNT_CANCELLED);
	}
}

/* For when tpool has promised that the item is neither pending nor in a callback. */
void item_check_over(struct item *item, const char *after)
{
	check(!atomic_read(&item->running), "a task of kind %d still ran after %s", item->kind,
	      after);
	check(!atomic_read(&item->owed), "a task of kind %d had no ending after %s", item->kind,
	      after);
}
