/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A sequential model of a pool, written from the documented rules and sharing
 * no code with the module. Workers start at once and never expire, a callback
 * lasts until model_finish(), and a delay is either zero or for ever.
 *
 * It keeps no queue and no count that it can derive: it searches its tasks.
 */
#ifndef _TPOOL_MODEL_H
#define _TPOOL_MODEL_H

#include "tpool.h"

#define MODEL_TASKS	16
#define MODEL_SHARDS	2
#define MODEL_THEFT	16U
#define MODEL_LANES	2

enum model_state {
	MODEL_IDLE,
	MODEL_DELAYED,
	MODEL_QUEUED,
	MODEL_FINISHED,		/* waits for its done */
	MODEL_EXPIRED,		/* its drop waits for its own run */
};

enum model_call { MODEL_NO_CALL, MODEL_RUN, MODEL_DONE };

struct model_shard {
	bool exists;
	unsigned int threads;
	unsigned int largest;
};

struct model_task {
	int priority;
	bool droppable;
	bool timed;
	struct tpool_group_config *lane;
	unsigned int disabled;

	/* Its latest acceptance. */
	enum model_state state;
	struct model_shard *shard;
	unsigned int flags;
	unsigned int arrival;

	/* The callback in progress, which may be of an earlier one. */
	enum model_call call;
	struct model_shard *call_shard;
	unsigned int call_arrival;
	bool ran_inline;

	int starts;
	int dones;
	int drops;
	enum tpool_drop_reason why;
};

/* For the acceptances up to @arrival: of @task, of @lane, or with neither all. */
struct model_wait {
	struct model_task *task;
	struct tpool_group_config *lane;
	unsigned int arrival;
};

struct model {
	struct tpool_config config;
	struct tpool_stats totals;
	struct model_task tasks[MODEL_TASKS];
	struct model_shard shards[MODEL_SHARDS + 1];
	struct tpool_group_config lanes[MODEL_LANES];
	unsigned int nr_shards;
	unsigned int arrivals;
};

#define model_for_each_task(t, m)						\
	for (struct model_task *__at = (m)->tasks, *__end = __at + MODEL_TASKS;	\
	     ((t) = __at++) != __end;)
#define model_for_each_shard(s, m)						\
	for (struct model_shard *__at = (m)->shards; ((s) = __at++)->exists;)

/* How many of the tasks, each in turn called "each", meet @condition. */
#define model_count(m, condition) ({		\
	unsigned int __count = 0;		\
	struct model_task *each;		\
						\
	model_for_each_task(each, m)		\
		__count += !!(condition);	\
	__count;				\
})

static inline bool model_pending(const struct model_task *t)
{
	return t->state == MODEL_DELAYED || t->state == MODEL_QUEUED;
}

static inline bool model_takes_room(const struct model_task *t)
{
	return t->state == MODEL_QUEUED || t->state == MODEL_FINISHED;
}

static inline bool model_has_done(const struct model_task *t)
{
	return t->lane && t->lane->done;
}

/* From its run until its done begins, a task of such a group is the pool's. */
static inline bool model_is_busy(const struct model_task *t)
{
	return t->state != MODEL_IDLE || (model_has_done(t) && t->call == MODEL_RUN);
}

static inline bool model_by_priority(const struct tpool_config *config)
{
	return config->queue_order == TPOOL_ORDER_PRIORITY;
}

static inline unsigned int model_active(struct model *m, struct model_shard *s)
{
	return model_count(m, each->call && each->call_shard == s);
}

static inline unsigned int model_queued(struct model *m, struct model_shard *s)
{
	return model_count(m, model_takes_room(each) && each->shard == s);
}

static inline struct tpool_stats model_stats(struct model *m)
{
	struct tpool_stats stats = m->totals;
	struct model_shard *s;

	stats.delayed = model_count(m, each->state == MODEL_DELAYED);
	model_for_each_shard(s, m) {
		stats.threads += s->threads;
		stats.largest += s->largest;
		stats.active += model_active(m, s);
		stats.queued += model_queued(m, s);
	}
	return stats;
}

/* Whether @lane lets the task of @arrival run. Only a serial one waits for a busy task. */
static inline bool model_lane_lets_pass(struct model *m, struct tpool_group_config *lane,
					unsigned int arrival)
{
	unsigned int ahead = 0;
	struct model_task *t;

	if (!lane || !lane->max_running)
		return true;
	model_for_each_task(t, m) {
		if (t->lane != lane)
			continue;
		ahead += t->call == MODEL_RUN;
		ahead += t->state == MODEL_QUEUED && t->arrival < arrival &&
			 (!t->call || lane->max_running == 1);
	}
	return ahead < lane->max_running;
}

static inline bool model_lane_is_full(struct model *m, struct tpool_group_config *lane)
{
	return !model_lane_lets_pass(m, lane, UINT_MAX);
}

static inline bool model_lane_lags(struct model *m, struct tpool_group_config *lane)
{
	return lane && model_count(m, each->lane == lane && each->state == MODEL_FINISHED);
}

static inline bool model_over_share(struct model *m, struct tpool_group_config *lane)
{
	return lane && lane->max_queued &&
	       model_count(m, each->lane == lane && model_takes_room(each)) >= lane->max_queued;
}

static inline bool model_covers(const struct model_task *t, unsigned int arrival)
{
	return (t->state > MODEL_DELAYED && t->arrival <= arrival) ||
	       (t->call && t->call_arrival <= arrival);
}

static inline bool model_must_wait(struct model *m, const struct model_wait *wait)
{
	return model_count(m, (!wait->task || each == wait->task) &&
			   (!wait->lane || each->lane == wait->lane) &&
			   model_covers(each, wait->arrival));
}

/* Whether @t waits for nothing but a worker. */
static inline bool model_is_ready(struct model *m, struct model_task *t)
{
	struct model_wait earlier = { .lane = t->lane, .arrival = t->arrival - 1 };

	if (t->state == MODEL_FINISHED)
		return !model_must_wait(m, &earlier);
	return t->state == MODEL_QUEUED && !t->call && model_lane_lets_pass(m, t->lane, t->arrival);
}

static inline bool model_runs_before(struct model *m, struct model_task *a, struct model_task *b)
{
	if (a->state != b->state)
		return a->state == MODEL_FINISHED;
	if (model_by_priority(&m->config) && a->priority != b->priority)
		return a->priority > b->priority;
	if (m->config.queue_order == TPOOL_ORDER_LIFO)
		return a->arrival > b->arrival;
	return a->arrival > b->arrival ? a->flags & TPOOL_SUBMIT_FRONT :
					 !(b->flags & TPOOL_SUBMIT_FRONT);
}

static inline struct model_task *model_next(struct model *m, struct model_shard *s)
{
	struct model_task *best = NULL;
	struct model_task *t;

	model_for_each_task(t, m)
		if (t->shard == s && model_is_ready(m, t) &&
		    (!best || model_runs_before(m, t, best)))
			best = t;
	return best;
}

static inline bool model_may_shed(const struct model_task *t)
{
	return t->state == MODEL_QUEUED && !t->timed && !(t->flags & TPOOL_SUBMIT_FORCE);
}

/* The oldest of @lane, or without one the oldest of the lowest priority on @s. */
static inline struct model_task *model_victim(struct model *m, struct model_shard *s,
					      struct tpool_group_config *lane)
{
	bool by_priority = !lane && model_by_priority(&m->config);
	struct model_task *best = NULL;
	struct model_task *t;

	model_for_each_task(t, m) {
		if (!model_may_shed(t) || t->call || (lane ? t->lane != lane : t->shard != s))
			continue;
		if (!best || (by_priority && t->priority != best->priority ?
			      t->priority < best->priority : t->arrival < best->arrival))
			best = t;
	}
	return best;
}

static inline void model_add_worker(struct model *m, struct model_shard *s)
{
	s->threads++;
	s->largest = max(s->largest, s->threads);
	m->totals.spawned++;
}

static inline void model_start(struct model_task *t)
{
	t->call = t->state == MODEL_FINISHED ? MODEL_DONE : MODEL_RUN;
	t->call_shard = t->shard;
	t->call_arrival = t->arrival;
	t->state = MODEL_IDLE;
	if (t->call == MODEL_DONE) {
		t->dones++;
	} else {
		t->starts++;
		t->ran_inline = false;
	}
}

/* Up to this many workers, a task gets a new one and is not queued. */
static inline unsigned int model_eager_size(struct model *m)
{
	return m->config.growth == TPOOL_GROWTH_THREADS_FIRST ? m->config.max_size :
								max(m->config.core_size, 1U);
}

/* Idle workers above max_size leave. Ready tasks get the others, and new ones up to @size. */
static inline void model_staff(struct model *m, struct model_shard *s, unsigned int size)
{
	struct model_task *t;

	s->threads = min(s->threads, max(m->config.max_size, model_active(m, s)));
	while ((t = model_next(m, s))) {
		if (model_active(m, s) == s->threads) {
			if (s->threads >= size)
				break;
			model_add_worker(m, s);
		}
		model_start(t);
	}
}

/* An idle shard takes half of the tasks that wait for a worker, as far as it has room. */
static inline void model_steal(struct model *m, struct model_shard *s, struct model_shard *thief)
{
	unsigned int ready = model_count(m, each->shard == s && model_is_ready(m, each));
	unsigned int left = min(DIV_ROUND_UP(ready, 2), MODEL_THEFT);

	do {
		model_next(m, s)->shard = thief;
		model_staff(m, thief, model_eager_size(m));
	} while (--left && model_queued(m, thief) < m->config.queue_capacity);
}

static inline void model_rebalance(struct model *m)
{
	struct model_shard *s, *thief;

	model_for_each_shard(s, m)
		model_staff(m, s, model_eager_size(m));
	if (m->config.flags & TPOOL_STRICT)
		return;

	model_for_each_shard(thief, m) {
		model_for_each_shard(s, m)
			if (model_next(m, s) && !model_active(m, thief))
				model_steal(m, s, thief);
	}
}

static inline bool model_is_saturated(struct model *m, struct model_shard *s, struct model_task *t,
				      unsigned int flags)
{
	bool has_worker = model_active(m, s) < m->config.max_size;
	bool has_room = model_queued(m, s) < m->config.queue_capacity;
	bool may_start = has_worker && !model_lane_is_full(m, t->lane);

	if (flags & TPOOL_SUBMIT_NOQUEUE) {
		if (t->call || !may_start)
			return true;
	} else if (t->call || flags & TPOOL_SUBMIT_FORCE) {
		return false;
	}
	return model_over_share(m, t->lane) ||
	       (!has_room && (!may_start || model_lane_lags(m, t->lane)));
}

/* Puts an accepted task in the queue, or starts it. */
static inline void model_enter(struct model *m, struct model_shard *s, struct model_task *t,
			       unsigned int flags)
{
	bool queue_first = m->config.growth == TPOOL_GROWTH_QUEUE_FIRST;
	bool unqueued = flags & TPOOL_SUBMIT_NOQUEUE;
	bool queues = !unqueued && model_queued(m, s) < m->config.queue_capacity;
	bool idle = model_active(m, s) < s->threads;
	bool grow;

	t->state = MODEL_QUEUED;
	t->shard = s;
	t->flags = flags;
	t->arrival = ++m->arrivals;
	if (!model_is_ready(m, t))
		return;

	if (idle)
		grow = queue_first && !unqueued && s->threads < m->config.core_size;
	else
		grow = s->threads < (queues ? model_eager_size(m) : m->config.max_size);
	if (grow)
		model_add_worker(m, s);
	if (grow || idle)
		model_start(model_by_priority(&m->config) && !unqueued ? model_next(m, s) : t);
}

static inline void model_call_drop(struct model_task *t, enum tpool_drop_reason why)
{
	t->state = MODEL_IDLE;
	t->drops += t->droppable;
	if (t->droppable)
		t->why = why;
}

static inline void model_drop(struct model *m, struct model_task *t, enum tpool_drop_reason why)
{
	if (t->call && why == TPOOL_DROP_EXPIRED)
		t->state = MODEL_EXPIRED;
	else
		model_call_drop(t, why);
	m->totals.dropped++;
}

static inline void model_run_inline(struct model *m, struct model_shard *s, struct model_task *t)
{
	t->starts++;
	if (!model_has_done(t)) {
		m->totals.caller_ran++;
		return;
	}
	t->state = MODEL_FINISHED;
	t->shard = s;
	t->arrival = ++m->arrivals;
	t->ran_inline = true;
}

/* False if @t is refused. @here is the shard of the submitter's CPU. */
static inline bool model_apply_policy(struct model *m, struct model_shard *s, struct model_task *t,
				      unsigned int flags, struct model_shard *here)
{
	struct tpool_group_config *share = model_over_share(m, t->lane) ? t->lane : NULL;
	struct model_task *victim = model_victim(m, s, share);

	switch (m->config.policy) {
	case TPOOL_POLICY_DISCARD_OLDEST:
		if (victim && (share || !model_by_priority(&m->config) ||
			       t->priority >= victim->priority)) {
			if (!victim->droppable)
				return false;
			model_drop(m, victim, TPOOL_DROP_EVICTED);
			model_enter(m, s, t, flags);
			return true;
		}
		fallthrough;
	case TPOOL_POLICY_DISCARD:
		if (t->droppable)
			model_drop(m, t, TPOOL_DROP_REJECTED);
		return t->droppable;
	case TPOOL_POLICY_CALLER_RUNS:
		if (flags & TPOOL_SUBMIT_ATOMIC || model_lane_is_full(m, t->lane) ||
		    model_lane_lags(m, t->lane) || (m->config.flags & TPOOL_STRICT && s != here))
			return false;
		model_run_inline(m, s, t);
		return true;
	default:
		return false;
	}
}

static inline int model_submit(struct model *m, struct model_shard *s, struct model_task *t,
			       unsigned int flags, struct model_shard *here)
{
	if (flags & TPOOL_SUBMIT_NOQUEUE && flags & (TPOOL_SUBMIT_FORCE | TPOOL_SUBMIT_FRONT))
		return -EINVAL;
	if (t->disabled)
		return -EPERM;
	if (model_is_busy(t))
		return -EBUSY;

	if (!model_is_saturated(m, s, t, flags)) {
		model_enter(m, s, t, flags);
	} else if (flags & TPOOL_SUBMIT_NOQUEUE || !model_apply_policy(m, s, t, flags, here)) {
		m->totals.rejected++;
		return -EAGAIN;
	}
	m->totals.accepted++;
	model_rebalance(m);
	return 0;
}

static inline int model_reschedule(struct model *m, struct model_shard *s, struct model_task *t,
				   bool now)
{
	bool pending = model_pending(t);

	if (t->disabled)
		return -EPERM;
	if (!now || t->state != MODEL_QUEUED) {
		t->state = MODEL_DELAYED;
		t->shard = s;
		if (now)
			model_enter(m, s, t, 0);
	}
	m->totals.accepted += !pending;
	model_rebalance(m);
	return pending;
}

static inline int model_schedule(struct model *m, struct model_shard *s, struct model_task *t,
				 bool now)
{
	return model_pending(t) && !t->disabled ? -EBUSY : model_reschedule(m, s, t, now);
}

/* The part of a flush that does not wait. */
static inline void model_begin_wait(struct model *m, struct model_wait *wait)
{
	if (wait->task && wait->task->state == MODEL_DELAYED) {
		model_enter(m, wait->task->shard, wait->task, 0);
		model_rebalance(m);
	}
	wait->arrival = m->arrivals;
}

static inline bool model_cancel(struct model *m, struct model_task *t)
{
	if (!model_pending(t))
		return false;
	t->state = MODEL_IDLE;
	m->totals.cancelled++;
	model_rebalance(m);
	return true;
}

static inline void model_finish(struct model *m, struct model_task *t)
{
	if (t->call == MODEL_RUN && model_has_done(t))
		t->state = MODEL_FINISHED;
	else if (t->ran_inline && t->call == MODEL_DONE)
		m->totals.caller_ran++;
	else
		m->totals.completed++;
	t->call = MODEL_NO_CALL;
	if (t->state == MODEL_EXPIRED)
		model_call_drop(t, TPOOL_DROP_EXPIRED);
	model_rebalance(m);
}

/* What grow_after_ms does, given time. */
static inline void model_grow(struct model *m)
{
	struct model_shard *s;

	model_for_each_shard(s, m)
		model_staff(m, s, m->config.max_size);
}

/* What expire_after_ms does, given time. */
static inline void model_expire(struct model *m)
{
	struct model_task *t;

	model_for_each_task(t, m)
		if (model_may_shed(t) && t->droppable)
			model_drop(m, t, TPOOL_DROP_EXPIRED);
	model_rebalance(m);
}

static inline int model_reconfigure(struct model *m, const struct tpool_config *config)
{
	if (model_stats(m).queued && model_by_priority(config) != model_by_priority(&m->config))
		return -EBUSY;
	m->config = *config;
	model_rebalance(m);
	return 0;
}

static inline int model_prestart(struct model *m)
{
	int started = 0;
	struct model_shard *s;

	model_for_each_shard(s, m)
		for (; s->threads < m->config.core_size; started++)
			model_add_worker(m, s);
	return started;
}

/* Shuts down, and gives each task its ending. Only the tasks' counts stay exact. */
static inline void model_terminate(struct model *m, bool now)
{
	struct model_task *t;

	model_for_each_task(t, m) {
		if (t->state == MODEL_DELAYED || (t->state == MODEL_QUEUED && now && t->droppable))
			model_drop(m, t, TPOOL_DROP_SHUTDOWN);
		if (t->state == MODEL_EXPIRED)
			model_call_drop(t, TPOOL_DROP_EXPIRED);
		t->starts += t->state == MODEL_QUEUED;
		if (model_has_done(t))
			t->dones = t->starts;
	}
}

#endif /* _TPOOL_MODEL_H */
