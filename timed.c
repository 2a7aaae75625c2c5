// SPDX-License-Identifier: GPL-2.0
/* Delayed and periodic tasks: a timerqueue and one hrtimer for each pool. */

#include "task.h"

static struct tpool_timed_task *first_timer(struct tpool *pool)
{
	struct timerqueue_node *node = timerqueue_getnext(&pool->timers);

	return node ? container_of(node, struct tpool_timed_task, timer) : NULL;
}

static void dequeue(struct tpool *pool, struct tpool_timed_task *t)
{
	timerqueue_del(&pool->timers, &t->timer);
	pool->stats.delayed--;
}

static void rearm(struct tpool *pool)
{
	struct tpool_timed_task *first = first_timer(pool);

	if (first)
		hrtimer_start(&pool->timer, first->timer.expires, HRTIMER_MODE_ABS_HARD);
	else
		hrtimer_try_to_cancel(&pool->timer);
}

/* Admits a batch of the tasks that are due by @now. True if more are. */
static bool admit_batch(struct tpool *pool, ktime_t now)
{
	struct tpool_timed_task *t;
	int count = 0;

	while ((t = first_timer(pool)) && t->timer.expires <= now) {
		if (count++ == TPOOL_BATCH)
			return true;
		dequeue(pool, t);
		tpool_admit_due(pool, &t->task);
	}
	rearm(pool);
	return false;
}

/*
 * What one batch leaves goes to a thread, since firing again at once would keep
 * interrupts off. The timer only sees to it that a starved thread is no obstacle.
 */
static void expire(struct tpool *pool)
{
	if (!admit_batch(pool, ktime_get()))
		return;
	kthread_queue_work(tpool_helper, &pool->timer_work);
	hrtimer_start(&pool->timer, ktime_add_ms(ktime_get(), 1), HRTIMER_MODE_ABS_HARD);
}

static void lock_and_expire(struct tpool *pool)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&pool->lock, flags);
	expire(pool);
	raw_spin_unlock_irqrestore(&pool->lock, flags);
}

static enum hrtimer_restart timer_fired(struct hrtimer *timer)
{
	lock_and_expire(container_of(timer, struct tpool, timer));
	return HRTIMER_NORESTART;
}

static void timer_work(struct kthread_work *work)
{
	lock_and_expire(container_of(work, struct tpool, timer_work));
}

/* Admits all that is due, for a caller who treats that differently from what is not. */
void tpool_timers_catch_up(struct tpool *pool)
{
	ktime_t now;

	if (!pool->stats.delayed)
		return;
	now = ktime_get();
	pool->nr_users++;
	while (admit_batch(pool, now))
		tpool_relax(pool);
	tpool_put_user(pool);
}

void tpool_timers_drop_all(struct tpool *pool)
{
	struct tpool_timed_task *t;

	while ((t = first_timer(pool))) {
		dequeue(pool, t);
		tpool_drop(pool, &t->task, TPOOL_DROP_SHUTDOWN);
		tpool_relax(pool);
	}
	rearm(pool);
}

void tpool_timed_remove(struct tpool *pool, struct tpool_task *task)
{
	struct tpool_timed_task *t = tpool_to_timed(task);
	bool was_first = t == first_timer(pool);

	dequeue(pool, t);
	if (was_first)
		rearm(pool);
}

static void enqueue(struct tpool *pool, struct tpool_timed_task *t, ktime_t expires)
{
	t->task.state = TPOOL_TASK_DELAYED;
	t->timer.expires = expires;
	pool->stats.delayed++;
	if (timerqueue_add(&pool->timers, &t->timer))
		expire(pool);
}

static void accept_occurrence(struct tpool *pool, struct tpool_task *task)
{
	tpool_accept(pool, task, false);
	task->ticket = TPOOL_NO_TICKET;
}

/* A periodic task starts to run. This run stands for every tick up to now. */
void tpool_timed_start(struct tpool_task *task)
{
	struct tpool_timed_task *t = tpool_to_timed(task);

	if (t->fixed_rate)
		t->timer.expires += ktime_divns(ktime_get() - t->timer.expires, t->period) *
				    t->period;
}

/* A periodic task's run has returned. */
void tpool_timed_repeat(struct tpool *pool, struct tpool_task *task)
{
	struct tpool_timed_task *t = tpool_to_timed(task);
	ktime_t from = t->fixed_rate ? t->timer.expires : ktime_get();

	accept_occurrence(pool, task);
	if (pool->state != TPOOL_RUNNING || tpool_group_closed(task))
		tpool_drop_later(pool, task, TPOOL_DROP_SHUTDOWN);
	else
		enqueue(pool, t, ktime_add_safe(from, t->period));
}

void tpool_timed_task_init(struct tpool_timed_task *t, tpool_run_fn run, tpool_drop_fn drop)
{
	tpool_task_init(&t->task, run, drop);
	t->task.kind = TPOOL_TASK_TIMED;
	tpool_classify(&t->task);
	timerqueue_init(&t->timer);
}
EXPORT_SYMBOL_GPL(tpool_timed_task_init);

static int schedule_task(struct tpool *pool, struct tpool_timed_task *t, ktime_t delay,
			 ktime_t period, bool fixed_rate)
{
	struct tpool_task *task = &t->task;
	unsigned long flags;
	int err;

	if (!tpool_task_is_valid(pool, task))
		return tpool_refuse_invalid(pool, task);
	if (task->kind != TPOOL_TASK_TIMED) {
		tpool_complain(pool->name, "task", "%ps was not made by tpool_timed_task_init()",
			       task->run);
		return -EINVAL;
	}

	raw_spin_lock_irqsave(&pool->lock, flags);
	err = tpool_check_open(pool, task);
	if (!err && !tpool_claim(pool, task, false))
		err = -EBUSY;
	if (!err) {
		t->period = period;
		t->fixed_rate = fixed_rate;
		accept_occurrence(pool, task);
		enqueue(pool, t, ktime_add_safe(ktime_get(), max_t(ktime_t, delay, 0)));
	}
	raw_spin_unlock_irqrestore(&pool->lock, flags);
	return err;
}

static int schedule_series(struct tpool *pool, struct tpool_timed_task *t, ktime_t delay,
			   ktime_t period, bool fixed_rate)
{
	if (period >= 1)
		return schedule_task(pool, t, delay, period, fixed_rate);
	tpool_complain(pool->name, fixed_rate ? "period" : "gap", "%lld ns is below 1 ns", period);
	return -EINVAL;
}

int tpool_schedule(struct tpool *pool, struct tpool_timed_task *t, ktime_t delay)
{
	return schedule_task(pool, t, delay, 0, false);
}
EXPORT_SYMBOL_GPL(tpool_schedule);

int tpool_schedule_at_rate(struct tpool *pool, struct tpool_timed_task *t, ktime_t delay,
			   ktime_t period)
{
	return schedule_series(pool, t, delay, period, true);
}
EXPORT_SYMBOL_GPL(tpool_schedule_at_rate);

int tpool_schedule_with_gap(struct tpool *pool, struct tpool_timed_task *t, ktime_t delay,
			    ktime_t gap)
{
	return schedule_series(pool, t, delay, gap, false);
}
EXPORT_SYMBOL_GPL(tpool_schedule_with_gap);

void tpool_timers_init(struct tpool *pool)
{
	timerqueue_init_head(&pool->timers);
	hrtimer_setup(&pool->timer, timer_fired, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_HARD);
	kthread_init_work(&pool->timer_work, timer_work);
}

/* No timed task is left, so neither of these starts the other again. */
void tpool_timers_exit(struct tpool *pool)
{
	hrtimer_cancel(&pool->timer);
	kthread_cancel_work_sync(&pool->timer_work);
}
