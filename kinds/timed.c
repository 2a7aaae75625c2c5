// SPDX-License-Identifier: GPL-2.0
/* Timed tasks while they are not due: a tree and one hrtimer for each shard. */

#include "kinds/timed.h"

#include "core/admit.h"
#include "core/drop.h"
#include "core/ledger.h"
#include "core/lock.h"

static struct tpool_timed_task *to_timed(const struct tpool_task *task)
{
	return container_of(task, struct tpool_timed_task, task);
}

static struct tpool_timed_task *node_timed(const struct rb_node *node)
{
	return rb_entry_safe((struct rb_node *)node, struct tpool_timed_task, task.node);
}

static struct tpool_timed_task *first_timed(struct tpool_shard *shard)
{
	return node_timed(rb_first_cached(&shard->timers->tasks));
}

static bool is_sooner(struct rb_node *a, const struct rb_node *b)
{
	return node_timed(a)->deadline < node_timed(b)->deadline;
}

static void dequeue(struct tpool_shard *shard, struct tpool_task *task)
{
	tpool_assert_locked(shard);
	rb_erase_cached(&task->node, &shard->timers->tasks);
	shard->stats.delayed--;
	if (task->group)
		list_del(&task->member);
	tpool_move_state(task, TPOOL_TASK_DELAYED, TPOOL_TASK_UNPLACED, TPOOL_GENERAL);
}

/* Whatever else falls due within the first task's slack shares its interrupt. */
void tpool_timers_rearm(struct tpool_shard *shard)
{
	u64 slack = (u64)shard->pool->config.timer_slack_us * NSEC_PER_USEC;
	struct tpool_timed_task *first = first_timed(shard);

	tpool_assert_locked(shard);
	if (first)
		hrtimer_start_range_ns(&shard->timers->timer, first->deadline, slack,
				       HRTIMER_MODE_ABS_HARD);
	else
		hrtimer_try_to_cancel(&shard->timers->timer);
}

/* Admits a batch of the tasks that are due by @now. True if more are. */
static bool admit_batch(struct tpool_shard *shard, ktime_t now)
{
	struct tpool_timed_task *t;
	int count = 0;

	while ((t = first_timed(shard)) && t->deadline <= now) {
		if (count++ == TPOOL_BATCH)
			return true;
		dequeue(shard, &t->task);
		tpool_admit_due(shard, &t->task);
	}
	tpool_timers_rearm(shard);
	return false;
}

/*
 * What one batch leaves goes to a thread, since firing again at once would keep
 * interrupts off. The timer only sees to it that a starved thread is no obstacle.
 */
static void expire(struct tpool_shard *shard)
{
	if (!admit_batch(shard, ktime_get()))
		return;
	queue_work(tpool_helper, &shard->timers->backlog);
	hrtimer_start(&shard->timers->timer, ktime_add_ms(ktime_get(), 1), HRTIMER_MODE_ABS_HARD);
}

static void lock_and_expire(struct tpool_shard *shard)
{
	unsigned long flags = tpool_lock_irqsave(shard);

	expire(shard);
	tpool_unlock_irqrestore(shard, flags);
}

static enum hrtimer_restart timer_fired(struct hrtimer *timer)
{
	lock_and_expire(container_of(timer, struct tpool_timers, timer)->shard);
	return HRTIMER_NORESTART;
}

static void work_off_backlog(struct work_struct *work)
{
	lock_and_expire(container_of(work, struct tpool_timers, backlog)->shard);
}

/* Lets go of the lock. */
void tpool_timers_catch_up(struct tpool_shard *shard)
{
	ktime_t now = ktime_get();

	while (admit_batch(shard, now))
		tpool_lock_break(shard);
}

/* Lets go of the lock. */
void tpool_timers_drop_all(struct tpool_shard *shard)
{
	struct tpool_timed_task *t;

	while ((t = first_timed(shard))) {
		dequeue(shard, &t->task);
		tpool_drop(shard, &t->task, TPOOL_DROP_SHUTDOWN);
		tpool_lock_break(shard);
	}
	tpool_timers_rearm(shard);
}

/* For a task that is accepted, and has no ticket and no place. */
void tpool_delay_until(struct tpool_shard *shard, struct tpool_timed_task *t, ktime_t deadline,
		       ktime_t now)
{
	struct tpool_timed_task *first = first_timed(shard);
	struct tpool_task *task = &t->task;

	t->deadline = deadline;
	if (deadline <= now && (!first || first->deadline > deadline)) {
		tpool_admit_due(shard, task);
		return;
	}

	tpool_set_state(task, TPOOL_TASK_DELAYED);
	if (task->group)
		list_add_tail(&task->member, &task->group->delayed);
	shard->stats.delayed++;
	/* A very short delay is over by now, and needs no interrupt. */
	if (rb_add_cached(&task->node, &shard->timers->tasks, is_sooner) || deadline <= now)
		expire(shard);
}

static void submitted(struct tpool_task *task)
{
	to_timed(task)->period = 0;
}

static bool start(struct tpool_task *task)
{
	struct tpool_timed_task *t = to_timed(task);

	t->moved = false;
	/* This run stands for every tick up to now. */
	if (t->period && t->fixed_rate)
		t->deadline += ktime_divns(ktime_get() - t->deadline, t->period) * t->period;
	return t->period;
}

static void repeat(struct tpool_shard *shard, struct tpool_task *task)
{
	struct tpool_timed_task *t = to_timed(task);
	ktime_t now = ktime_get();
	ktime_t next = ktime_add_safe(t->fixed_rate ? t->deadline : now, t->period);

	tpool_accept(shard, task, TPOOL_GENERAL);
	task->ticket = TPOOL_NO_TICKET;
	if (shard->pool->state != TPOOL_RUNNING || tpool_group_closed(task))
		tpool_drop_later(shard, task, TPOOL_DROP_SHUTDOWN);
	else
		tpool_delay_until(shard, t, t->moved ? t->deadline : next, now);
}

static void remove(struct tpool_shard *shard, struct tpool_task *task)
{
	bool was_first = to_timed(task) == first_timed(shard);

	dequeue(shard, task);
	if (was_first)
		tpool_timers_rearm(shard);
}

static void hasten(struct tpool_shard *shard, struct tpool_task *task)
{
	struct tpool_timed_task *t = to_timed(task);

	remove(shard, task);
	t->deadline = min(t->deadline, ktime_get());
	tpool_admit_due(shard, task);
}

const struct tpool_kind tpool_timed_kind = {
	.submitted = submitted,
	.start = start,
	.repeat = repeat,
	.remove = remove,
	.hasten = hasten,
};

void tpool_timers_init(struct tpool_timers *timers, struct tpool_shard *shard)
{
	shard->timers = timers;
	timers->shard = shard;
	timers->tasks = RB_ROOT_CACHED;
	hrtimer_setup(&timers->timer, timer_fired, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_HARD);
	INIT_WORK(&timers->backlog, work_off_backlog);
}

/* No timed task is left, so neither of these starts the other again. */
void tpool_timers_stop(struct tpool_timers *timers)
{
	hrtimer_cancel(&timers->timer);
	cancel_work_sync(&timers->backlog);
}
