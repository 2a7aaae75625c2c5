// SPDX-License-Identifier: GPL-2.0
/*
 * While tasks wait in a shard, the helper looks at it now and then: to grow
 * it, to drop what has expired, and to notice a deadlock or a stall.
 */

#include "control/watch.h"

#include "control/stall.h"
#include "core/blocked.h"
#include "core/deadlock.h"
#include "core/drop.h"
#include "core/lock.h"
#include "core/ready.h"
#include "core/suspend.h"
#include "threads/crew.h"

/* Short enough for stall_warn_s, which may change at any time. */
#define MAX_PERIOD (HZ / 2)

/* A walk through one of the shard's queues, a batch at a time. */
struct tpool_duty {
	bool in_waiting;
	unsigned int which;
	bool (*is_wanted)(struct tpool_shard *shard);
	void (*visit)(struct tpool_shard *shard, struct tpool_queue *queue,
		      struct tpool_task *task);
};

unsigned int tpool_stall_warn_s = 30;

static u32 age(const struct tpool_task *task)
{
	return (u32)jiffies - task->since;
}

static bool is_frozen(const struct tpool_shard *shard)
{
	return shard->frozen || tpool_is_frozen(shard->pool);
}

static bool may_grow(struct tpool_shard *shard)
{
	const struct tpool_config *config = &shard->pool->config;

	return config->grow_after_ms && shard->load.threads < config->max_size &&
	       tpool_shard_backlog(shard) && !is_frozen(shard) &&
	       jiffies - shard->watch->grew_at >= msecs_to_jiffies(config->grow_after_ms);
}

static void grow_if_old(struct tpool_shard *shard, struct tpool_queue *queue,
			struct tpool_task *task)
{
	if (age(task) < msecs_to_jiffies(shard->pool->config.grow_after_ms)) {
		tpool_walk_skip_newer(queue, TPOOL_WALKER_WATCH);
		return;
	}
	shard->watch->grew_at = jiffies;
	tpool_add_workers(shard, 1);
	tpool_fill_room(shard, NULL);
}

static bool may_expire(struct tpool_shard *shard)
{
	return shard->pool->config.expire_after_ms;
}

static void drop_if_old(struct tpool_shard *shard, struct tpool_queue *queue,
			struct tpool_task *task)
{
	/* Part of its first jiffy had passed already. */
	if (age(task) <= msecs_to_jiffies(shard->pool->config.expire_after_ms))
		tpool_walk_skip_newer(queue, TPOOL_WALKER_WATCH);
	else if (tpool_can_drop(task) && !tpool_is_protected(task))
		tpool_drop_pending(shard, task, TPOOL_DROP_EXPIRED);
	else if (!(task->flags & TPOOL_TASK_KEPT))
		tpool_queue_mark_lasting(queue, task);
}

static const struct tpool_duty duties[] = {
	{ false, TPOOL_WALK_ALL, may_grow, grow_if_old },
	{ false, TPOOL_WALK_ORDINARY, may_expire, drop_if_old },
	{ true, TPOOL_WALK_ORDINARY | TPOOL_WALK_KEPT, may_expire, drop_if_old },
};

static struct tpool_queue *queue_of(struct tpool_watch *watch)
{
	return watch->duty->in_waiting ? &watch->shard->waiting : &watch->shard->queue;
}

static void begin_duty(struct tpool_watch *watch, const struct tpool_duty *duty)
{
	watch->duty = duty < duties + ARRAY_SIZE(duties) ? duty : NULL;
	if (watch->duty)
		tpool_walk_begin(queue_of(watch), TPOOL_WALKER_WATCH, duty->which);
}

/* May let go of the lock. */
static void step(struct tpool_watch *watch)
{
	struct tpool_queue *queue = queue_of(watch);
	struct tpool_task *task = NULL;

	tpool_assert_locked(watch->shard);
	if (watch->duty->is_wanted(watch->shard))
		task = tpool_walk_next(queue, TPOOL_WALKER_WATCH);
	if (task) {
		watch->duty->visit(watch->shard, queue, task);
	} else {
		tpool_walk_end(queue, TPOOL_WALKER_WATCH);
		begin_duty(watch, watch->duty + 1);
	}
}

/* Goes up with each start and each end of a run. */
static u64 progress(const struct tpool_shard *shard)
{
	return 2 * (shard->completed + shard->stats.caller_ran + shard->runs_before_done) +
	       tpool_nr_on_workers(shard) + shard->nr_inline;
}

static void note_progress(struct tpool_watch *watch)
{
	watch->progress = progress(watch->shard);
	watch->progress_at = jiffies;
}

static bool tasks_wait(const struct tpool_shard *shard)
{
	return tpool_nr_ready(shard) || shard->load.held || shard->stats.blocked;
}

/* Tasks that wait only for their group or their own run may depend on any shard. */
static bool awaited_siblings_got_on(struct tpool_watch *watch)
{
	struct tpool_shard *shard = watch->shard, *sibling;
	u64 before = watch->pool_progress;

	if (!shard->has_siblings || tpool_nr_ready(shard) ||
	    rb_first_cached(&shard->blocked[TPOOL_LACKS_PLACE]))
		return false;
	watch->pool_progress = 0;
	tpool_for_each_shard(sibling, shard->pool) {
		bool reached = tpool_reach(sibling);

		watch->pool_progress += progress(sibling);
		tpool_unreach(sibling, reached);
	}
	return watch->pool_progress != before;
}

/* Whether @shard has been reported, and has not got on since. */
static bool is_reported(struct tpool_shard *shard)
{
	bool reached = tpool_reach(shard);
	bool reported = shard->watch->reported == progress(shard) + 1;

	tpool_unreach(shard, reached);
	return reported;
}

/* Returns for how many seconds the shard has been stuck, if that is to be reported, or 0. */
static unsigned int check_for_stall(struct tpool_watch *watch)
{
	unsigned int limit = READ_ONCE(tpool_stall_warn_s);
	struct tpool_shard *shard = watch->shard;
	struct tpool *pool = shard->pool;
	unsigned long seconds;

	tpool_assert_pool_locked(pool);
	if (watch->progress != progress(shard) || !tasks_wait(shard) || is_frozen(shard) ||
	    awaited_siblings_got_on(watch))
		note_progress(watch);
	seconds = (jiffies - watch->progress_at) / HZ;
	if (!limit || seconds < limit || is_reported(shard) ||
	    (pool->stalled && is_reported(pool->stalled)))
		return 0;

	watch->reported = watch->progress + 1;
	pool->stalled = shard;
	shard->stats.stalls++;
	return seconds;
}

/* Twice in each period that the settings name. */
static unsigned long next_look(const struct tpool_config *config)
{
	unsigned long delay = MAX_PERIOD;

	if (config->grow_after_ms)
		delay = min(delay, msecs_to_jiffies(config->grow_after_ms) / 2);
	if (config->expire_after_ms)
		delay = min(delay, msecs_to_jiffies(config->expire_after_ms) / 2);
	/* A timer fires in the jiffy after its own. */
	return jiffies + (delay ? delay - 1 : 0);
}

static void look(struct work_struct *work)
{
	struct tpool_watch *watch = container_of(work, struct tpool_watch, work);
	struct tpool_shard *shard = watch->shard;
	struct tpool *pool = shard->pool;
	unsigned int stalled_for = 0;

	tpool_lock_irq(shard);
	if (!watch->duty)
		begin_duty(watch, duties);
	for (int i = 0; i < TPOOL_BATCH && watch->duty; i++)
		step(watch);

	/* Without memory one thread serves every pool, so the rest waits its turn. */
	if (watch->duty) {
		queue_work(tpool_helper, work);
	} else {
		tpool_widen(shard);
		tpool_break_deadlock(pool);
		stalled_for = check_for_stall(watch);
		shard->watching = tasks_wait(shard) || !list_empty(&pool->own_waits) ||
				  tpool_expects_workers(shard);
		if (shard->watching)
			mod_timer(&shard->watch_timer, next_look(&pool->config));
	}
	tpool_unlock_irq(shard);

	if (stalled_for)
		tpool_report_stall(shard, stalled_for);
}

static void timer_fired(struct timer_list *timer)
{
	struct tpool_shard *shard = container_of(timer, struct tpool_shard, watch_timer);

	queue_work(tpool_helper, &shard->watch->work);
}

void tpool_start_watch(struct tpool_shard *shard)
{
	tpool_assert_locked(shard);
	shard->watching = true;
	note_progress(shard->watch);
	mod_timer(&shard->watch_timer, next_look(&shard->pool->config));
}

/* The settings have changed. */
void tpool_retune_watch(struct tpool_shard *shard)
{
	tpool_assert_locked(shard);
	if (shard->pool->state != TPOOL_TERMINATED && timer_pending(&shard->watch_timer))
		timer_reduce(&shard->watch_timer, next_look(&shard->pool->config));
}

void tpool_watch_init(struct tpool_watch *watch, struct tpool_shard *shard)
{
	shard->watch = watch;
	watch->shard = shard;
	watch->grew_at = jiffies - MAX_JIFFY_OFFSET;
	INIT_WORK(&watch->work, look);
	timer_setup(&shard->watch_timer, timer_fired, 0);
}

/* No task is left, so the work does not start the timer again. */
void tpool_watch_stop(struct tpool_watch *watch)
{
	timer_delete_sync(&watch->shard->watch_timer);
	cancel_work_sync(&watch->work);
}
