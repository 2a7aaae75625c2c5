// SPDX-License-Identifier: GPL-2.0
/*
 * Waiters are on plain lists, as a semaphore's are: they are woken under a raw
 * lock and from hard interrupts, where a wait queue is illegal on PREEMPT_RT.
 */

#include "core/wait.h"

#include <linux/freezer.h>

#include "core/context.h"
#include "core/suspend.h"

/* Half of the shortest time-out that the hung-task detector can have. */
#define PULSE_PERIOD (HZ / 2)

/* Wakes a sleeper whenever its pool has got on, so that it is reported as hung only otherwise. */
struct pulse {
	struct timer_list timer;
	struct task_struct *thread;
	struct tpool *pool;
	unsigned long endings;
};

atomic_t tpool_wakeups_owed;

/* A waiter takes its list's lock before it returns, so it outlasts this. */
void tpool_waiter_wake(struct tpool_waiter *waiter, int result)
{
	list_del_init(&waiter->link);
	waiter->result = result;
	WRITE_ONCE(waiter->woken, true);
	wake_up_process(waiter->thread);
}

/* Empties @list. It wakes a batch, whose last member goes on with the rest. */
void __tpool_wake_all(struct list_head *list, int result)
{
	struct tpool_waiter *waiter;
	int count = 0;

	do {
		waiter = list_first_entry(list, struct tpool_waiter, link);
		tpool_waiter_wake(waiter, result);
	} while (!list_empty(list) && ++count < TPOOL_BATCH);

	if (!list_empty(list)) {
		list_splice_init(list, &waiter->followers);
		waiter->has_followers = true;
		atomic_inc(&tpool_wakeups_owed);
	}
}

/*
 * Ends a wait, under the lock of its list. Returns what the waker said, even if
 * that raced with what ended the sleep, or else @err.
 */
int tpool_waiter_leave(struct tpool_waiter *waiter, int err)
{
	if (!waiter->woken) {
		list_del(&waiter->link);
		return err;
	}
	if (waiter->has_followers) {
		tpool_wake_all(&waiter->followers, waiter->result);
		tpool_wakeups_paid();
	}
	return waiter->result;
}

static unsigned long count_endings(struct tpool *pool)
{
	struct tpool_shard *shard;
	unsigned long endings = 0;

	tpool_for_each_shard(shard, pool)
		/* Only a change matters. */
		endings += data_race(shard->completed + shard->stats.caller_ran +
				     shard->stats.dropped + shard->stats.cancelled);
	return endings;
}

static void beat(struct timer_list *timer)
{
	struct pulse *pulse = container_of(timer, struct pulse, timer);
	unsigned long endings = count_endings(pulse->pool);

	if (endings != pulse->endings)
		wake_up_process(pulse->thread);
	pulse->endings = endings;
	mod_timer(timer, jiffies + PULSE_PERIOD);
}

/*
 * No signal gets a kthread out for the freezer, and what a worker waits for may
 * be frozen already. But its task may hold locks, so it is frozen only when its
 * time is up. "Unsafe" is for those locks.
 */
static void heed_freezer(unsigned int *state, long *timeout)
{
	long grace;

	if (likely(!freezing(current)) || !tpool_this_worker())
		return;
	grace = tpool_freezer_grace();
	if (grace)
		*timeout = min(*timeout, grace);
	else
		*state |= TASK_FREEZABLE_UNSAFE;
}

static int sleep_until_woken(struct tpool_waiter *waiter, unsigned int state, long timeout)
{
	int err = 0;

	for (;;) {
		unsigned int this_state = state;
		long slice = timeout;

		heed_freezer(&this_state, &slice);
		/* Pairs with wake_up_process(), which follows each store that is tested here. */
		set_current_state(this_state);
		if (READ_ONCE(waiter->woken))
			break;
		if (READ_ONCE(waiter->doomed))
			err = -EDEADLK;
		else if (timeout <= 0)
			err = -ETIMEDOUT;
		else if (signal_pending_state(state, current))
			err = -ERESTARTSYS;
		if (err)
			break;

		slice -= schedule_timeout(slice);
		if (timeout != MAX_SCHEDULE_TIMEOUT)
			timeout -= slice;
	}
	__set_current_state(TASK_RUNNING);
	return err;
}

/*
 * Called without the lock, and followed by tpool_waiter_leave(). @progressing, if
 * not NULL, is a pool whose tasks' endings bring the end of this wait nearer.
 */
int tpool_waiter_sleep(struct tpool_waiter *waiter, unsigned int state, long timeout,
		       struct tpool *progressing)
{
	struct pulse pulse;
	int err;

	if (!IS_ENABLED(CONFIG_DETECT_HUNG_TASK) || !progressing || state != TASK_UNINTERRUPTIBLE)
		return sleep_until_woken(waiter, state, timeout);

	pulse.thread = current;
	pulse.pool = progressing;
	pulse.endings = count_endings(progressing);
	timer_setup_on_stack(&pulse.timer, beat, 0);
	mod_timer(&pulse.timer, jiffies + PULSE_PERIOD);
	err = sleep_until_woken(waiter, state, timeout);
	timer_delete_sync(&pulse.timer);
	timer_destroy_on_stack(&pulse.timer);
	return err;
}
