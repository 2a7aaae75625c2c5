// SPDX-License-Identifier: GPL-2.0
/* Tasks whose callbacks check when, where and how often they are called. */

#include <linux/delay.h>
#include <linux/hash.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "torture.h"

/* Restless and periodic items stop by themselves, so that they cannot starve their owner. */
#define MAX_RUNS 6

static void announce(struct item *item)
{
	atomic_inc(&item->endings);
	if (item->sharing == ITEM_OWNED || item->sharing == ITEM_KICKED)
		complete(&item->ended);
}

/* The item may be freed as soon as this is called. */
void item_end(struct item *item, enum counter how)
{
	count(how);
	if (!check(atomic_dec_return_relaxed(&item->owed) >= 0,
		   "a task of kind %d had an ending too many", item->kind))
		return;

	if (item->kind == ITEM_STRAY) {
		atomic_dec(&item->subject->strays);
		kfree(item);
	} else {
		announce(item);
	}
}

static void check_callback(struct item *item)
{
	check(in_task() && !irqs_disabled(), "a callback was made in atomic context");
	check(!item->lane || !atomic_read(&item->lane->closed),
	      "a callback outlasted its group's shutdown");
	check(item->sharing == ITEM_ROAMING || !atomic_read(&item->disabled),
	      "a callback outlasted disable_sync");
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

/* Each of these would wait for the callback that makes it. */
static void wait_for_self(struct item *item, u32 dice)
{
	struct subject *subject = item->subject;

	if (dice % 3 == 0 && !subject_is_default(subject))
		check(tpool_flush(subject->pool) == -EDEADLK, "a task could flush its own pool");
	else if (dice % 3 == 1 && item->lane)
		check(tpool_group_flush(&item->lane->group) == -EDEADLK,
		      "a task could flush its own group");
	else
		check(tpool_flush_task(subject->pool, &item->task) == -EDEADLK,
		      "a task could flush itself");
}

static void submit_before_done(struct item *item)
{
	int err = tpool_submit_atomic(item->subject->pool, &item->task);

	check(err == -EBUSY || err == -ESHUTDOWN || err == -EPERM,
	      "a submit before the task's done gave %d", err);
}

static void submit_again(struct item *item, u32 dice)
{
	if (item->kind == ITEM_TIMED)
		item_reschedule(item, item->subject, dice % NSEC_PER_MSEC);
	else
		item_submit(item, item->subject, dice, 0);
}

static void act_from_inside(struct item *item, int runs, u32 dice)
{
	u32 choice = throw(&dice, 16);

	if (item->kind == ITEM_PERIODIC) {
		/* Each run is followed by one more acceptance, whatever becomes of that. */
		atomic64_inc(&item->subject->accepted);
		count(COUNT_ACCEPTED);
		count(COUNT_RAN);
		if (runs >= MAX_RUNS && item->sharing == ITEM_OWNED)
			item_cancel(item, item->subject, dice % 2 ? CANCEL : CANCEL_SYNC);
	} else if (item->kind == ITEM_RESTLESS && runs < MAX_RUNS && !item_has_done(item)) {
		submit_again(item, dice);
	} else if (choice == 0 && item->subject) {
		wait_for_self(item, dice);
	} else if (choice <= 4 && item_has_done(item)) {
		submit_before_done(item);
	} else if (choice <= 4 && item->sharing == ITEM_SHARED) {
		submit_again(item, dice);
	}
}

static void check_start(struct item *item)
{
	const unsigned int never_inline = TPOOL_SUBMIT_ATOMIC | TPOOL_SUBMIT_FORCE |
					  TPOOL_SUBMIT_NOQUEUE;

	if (item->sharing != ITEM_OWNED)
		return;
	check(!tpool_task_pending(&item->task), "a task of kind %d was pending in its run",
	      item->kind);
	check(!item_is_timed(item) || ktime_get() >= atomic64_read(&item->due),
	      "a timed task started early");
	if (tpool_current())
		placement_check(item->subject, item->placement);
	else
		check(!(item->flags & never_inline), "a submit with flags %#x ran its task",
		      item->flags);
}

static void run(struct tpool_task *task)
{
	struct item *item = container_of(task, struct item, task);
	int runs = atomic_inc_return_relaxed(&item->runs);
	u32 dice = hash_64((u64)runs << 32 | item->dice, 32);
	int overlap = atomic_fetch_inc_relaxed(&item->running);
	struct tpool *unhooked = unhooked_pool();

	if (unhooked)
		hook_before_run(unhooked, task);
	check(!overlap || item->sharing == ITEM_ROAMING, "a task of kind %d ran twice at once",
	      item->kind);
	check_start(item);
	if (item->lane)
		lane_begin_run(item);

	if (item->on_run)
		item->on_run(item, dice);
	if (item->kind != ITEM_BRIEF) {
		act_from_inside(item, runs, dice);
		dawdle(hash_32(dice, 8));
	}

	check(tpool_current_task() == task, "the current task was another");
	check_callback(item);
	if (item->lane)
		lane_end_run(item);
	if (unhooked)
		hook_after_run(unhooked);
	atomic_dec(&item->running);
	if (item->kind == ITEM_PERIODIC)
		announce(item);
	else if (!item_has_done(item))
		item_end(item, COUNT_RAN);
}

/* Lockdep knows a task by its function, and a parent waits for its child. */
static void run_child(struct tpool_task *task)
{
	run(task);
}

static long call(struct tpool_future *future)
{
	long result = container_of(future, struct item, future)->dice;

	run(&future->task);
	return result;
}

void item_done(struct tpool_task *task)
{
	struct item *item = container_of(task, struct item, task);
	int dones = atomic_inc_return_relaxed(&item->dones);
	u32 dice = hash_64((u64)item->dice << 32 | dones, 32);
	struct lane *lane = item->lane;

	might_sleep();
	count(COUNT_DONE);
	lane_begin_done(item);
	/* Another thread may submit a shared item as soon as its done begins. */
	check(item->sharing != ITEM_OWNED ||
	      (!atomic_read(&item->running) && dones == atomic_read(&item->runs)),
	      "a done did not follow its task's run");
	if (item->kind == ITEM_RESTLESS && dones < MAX_RUNS)
		submit_again(item, dice);
	else if (!throw(&dice, 16))
		wait_for_self(item, dice);
	dawdle(hash_32(dice, 8));
	check_callback(item);
	item_end(item, COUNT_RAN);
	lane_end_done(lane);
}

static void check_expiry(struct item *item)
{
	struct subject *subject = item->subject;
	bool known = subject->bounded && subject->calm;
	unsigned int ms = known ? subject->config.expire_after_ms : MIN_EXPIRY_MS;

	check(ms && time_is_before_eq_jiffies(item->submitted + msecs_to_jiffies(ms)),
	      "a task expired after %u ms, with a limit of %u",
	      jiffies_to_msecs(jiffies - item->submitted), ms);
}

static void check_reason(struct item *item, enum tpool_drop_reason why)
{
	if (why == TPOOL_DROP_SHUTDOWN) {
		check(!item->subject || atomic_read(&item->subject->closing) ||
		      (item->lane && atomic_read(&item->lane->closing)),
		      "a task was dropped for a shutdown that nobody asked for");
		return;
	}

	check(!item_is_timed(item), "a timed task was dropped, for reason %d", why);
	if (item->sharing != ITEM_OWNED)
		return;
	check(!(item->flags & TPOOL_SUBMIT_FORCE), "a forced task was dropped, for reason %d", why);
	check(!(item->flags & TPOOL_SUBMIT_NOQUEUE) || why != TPOOL_DROP_REJECTED,
	      "the policy was asked about a task that must not queue");
	check(!item->subject->workqueue || item->lane, "a workqueue dropped a task");
	if (why == TPOOL_DROP_EXPIRED) {
		count(COUNT_EXPIRED);
		check_expiry(item);
	}
}

static void drop(struct tpool_task *task, enum tpool_drop_reason why)
{
	struct item *item = container_of(task, struct item, task);

	check_reason(item, why);
	/* Another thread may submit a shared item as soon as its drop begins. */
	check(item->sharing != ITEM_OWNED || !atomic_read(&item->running),
	      "a task of kind %d was dropped during its run", item->kind);
	/* Now and then long enough for a waiter that ought to wait to get ahead. */
	if (item->dice % 8 == 0)
		udelay(9);
	check_callback(item);
	item_end(item, COUNT_DROPPED);
}

void item_init(struct item *item, enum item_kind kind, struct subject *subject, struct lane *lane,
	       u32 dice)
{
	*item = (struct item){ .subject = subject, .lane = lane, .kind = kind, .dice = dice };
	init_completion(&item->ended);
	item->can_drop = kind == ITEM_FUTURE || item_is_timed(item) || dice % 5;
	if (kind == ITEM_PARENT)
		item->on_run = play_parent;

	if (kind == ITEM_FUTURE)
		tpool_future_init(&item->future, call);
	else if (item_is_timed(item))
		tpool_timed_task_init(&item->timed, run, drop);
	else
		tpool_task_init(&item->task, kind == ITEM_CHILD ? run_child : run,
				item->can_drop ? drop : NULL);
	tpool_task_set_priority(&item->task, (int)(dice % 7) - 3);
	tpool_task_set_group(&item->task, lane ? &lane->group : NULL);
}

struct item *item_new(enum item_kind kind, struct subject *subject, struct lane *lane, u32 dice)
{
	struct item *item = kmalloc(sizeof(*item), GFP_KERNEL | __GFP_NOFAIL);

	item_init(item, kind, subject, lane, dice);
	return item;
}

/*
 * Waits for a future, and returns 0 if that has ended either way. A dropped one
 * has no callback, so only its waiter can enter that ending.
 */
int item_collect(struct item *item, long timeout)
{
	long result;
	int err = tpool_future_wait(&item->future, timeout, &result);

	if (err == -ECANCELED) {
		check(!atomic_read(&item->runs), "a future that ran was reported as cancelled");
		if (atomic_xchg(&item->owed, 0))
			count(COUNT_DROPPED);
		return 0;
	}
	check(err || (result == item->dice && atomic_read(&item->runs) == 1),
	      "a future's result is not that of its one call");
	return err;
}

/* For when tpool has promised that the item is neither pending nor in a callback. */
bool item_check_over(struct item *item, const char *after)
{
	return check(!atomic_read(&item->running), "a task of kind %d still ran after %s",
		     item->kind, after) &&
	       check(!atomic_read(&item->owed), "a task of kind %d had no ending after %s",
		     item->kind, after) &&
	       check(!tpool_task_pending(&item->task), "a task of kind %d was pending after %s",
		     item->kind, after);
}

/* At once, so that KASAN sees any later touch. */
void item_free(struct item *item, const char *after)
{
	if (item_check_over(item, after))
		kfree(item);
}
