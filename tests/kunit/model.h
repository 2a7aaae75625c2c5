/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A sequential model of a pool, written from the documented rules and sharing
 * no code with the module. Workers start at once and never expire, and a task
 * runs until model_finish().
 */
#ifndef _TPOOL_MODEL_H
#define _TPOOL_MODEL_H

#include "tpool.h"

#define MODEL_TASKS 16

struct model_task {
	int priority;
	bool droppable;
	bool running;
	unsigned int arrival;	/* counts the submits; 0 unless pending */
	int starts;
	int drops;
	enum tpool_drop_reason why;
};

struct model {
	struct tpool_config config;
	struct tpool_stats stats;
	struct model_task tasks[MODEL_TASKS];
	unsigned int arrivals;
};

static inline bool model_pending(const struct model_task *t)
{
	return t->arrival;
}

static inline bool model_by_priority(const struct tpool_config *config)
{
	return config->queue_order == TPOOL_ORDER_PRIORITY;
}

/* The queued task that runs next, or is evicted next. One that still runs keeps its turn. */
static inline struct model_task *model_pick(struct model *m, bool victim)
{
	bool newest = !victim && m->config.queue_order == TPOOL_ORDER_LIFO;
	struct model_task *best = NULL;

	for (int i = 0; i < MODEL_TASKS; i++) {
		struct model_task *t = &m->tasks[i];

		if (!t->arrival || t->running)
			continue;
		if (!best)
			best = t;
		else if (model_by_priority(&m->config) && t->priority != best->priority)
			best = (t->priority < best->priority) == victim ? t : best;
		else
			best = (t->arrival > best->arrival) == newest ? t : best;
	}
	return best;
}

static inline void model_enqueue(struct model *m, struct model_task *t)
{
	t->arrival = ++m->arrivals;
	m->stats.queued++;
}

static inline void model_dequeue(struct model *m, struct model_task *t)
{
	t->arrival = 0;
	m->stats.queued--;
}

static inline void model_add_worker(struct model *m)
{
	m->stats.threads++;
	m->stats.spawned++;
	m->stats.largest = max(m->stats.largest, m->stats.threads);
}

static inline void model_start(struct model *m, struct model_task *t)
{
	t->running = true;
	t->starts++;
	m->stats.active++;
}

static inline int model_drop(struct model *m, struct model_task *t, enum tpool_drop_reason why)
{
	if (!t->droppable)
		return -EAGAIN;
	if (model_pending(t))
		model_dequeue(m, t);
	t->drops++;
	t->why = why;
	m->stats.dropped++;
	return 0;
}

static inline int model_saturated(struct model *m, struct model_task *t, bool may_sleep)
{
	struct model_task *victim = model_pick(m, true);

	switch (m->config.policy) {
	case TPOOL_POLICY_DISCARD_OLDEST:
		if (victim && !(model_by_priority(&m->config) && t->priority < victim->priority)) {
			if (model_drop(m, victim, TPOOL_DROP_EVICTED))
				return -EAGAIN;
			model_enqueue(m, t);
			return 0;
		}
		fallthrough;
	case TPOOL_POLICY_DISCARD:
		return model_drop(m, t, TPOOL_DROP_REJECTED);
	case TPOOL_POLICY_CALLER_RUNS:
		if (!may_sleep)
			return -EAGAIN;
		t->starts++;
		m->stats.caller_ran++;
		return 0;
	default:
		return -EAGAIN;
	}
}

static inline bool model_admit(struct model *m, struct model_task *t)
{
	bool queue_first = m->config.growth == TPOOL_GROWTH_QUEUE_FIRST;
	bool room = m->stats.queued < m->config.queue_capacity;
	bool below_max = m->stats.threads < m->config.max_size;
	bool idle = m->stats.active < m->stats.threads;

	if (queue_first && m->stats.threads < m->config.core_size) {
		model_add_worker(m);
	} else if (!idle) {
		if (room && (queue_first ? m->stats.threads : !below_max)) {
			model_enqueue(m, t);
			return true;
		}
		if (!below_max)
			return false;
		model_add_worker(m);
	}
	model_start(m, t);
	return true;
}

static inline int model_submit(struct model *m, struct model_task *t, bool may_sleep)
{
	if (model_pending(t))
		return -EBUSY;
	if (t->running) {
		model_enqueue(m, t);
	} else if (!model_admit(m, t) && model_saturated(m, t, may_sleep)) {
		m->stats.rejected++;
		return -EAGAIN;
	}
	m->stats.accepted++;
	return 0;
}

static inline bool model_cancel(struct model *m, struct model_task *t)
{
	if (!model_pending(t))
		return false;
	model_dequeue(m, t);
	m->stats.cancelled++;
	return true;
}

/* Idle workers above max_size leave; then the queue gets the workers that it is due. */
static inline void model_rebalance(struct model *m)
{
	bool queue_first = m->config.growth == TPOOL_GROWTH_QUEUE_FIRST;
	unsigned int size = queue_first ? m->config.core_size : m->config.max_size;
	struct model_task *t;

	m->stats.threads = min(m->stats.threads, max(m->config.max_size, m->stats.active));
	while ((t = model_pick(m, false))) {
		if (m->stats.active == m->stats.threads) {
			if (m->stats.threads >= size)
				break;
			model_add_worker(m);
		}
		model_dequeue(m, t);
		model_start(m, t);
	}
}

static inline void model_finish(struct model *m, struct model_task *t)
{
	t->running = false;
	m->stats.active--;
	m->stats.completed++;
	model_rebalance(m);
}

static inline int model_reconfigure(struct model *m, const struct tpool_config *config)
{
	if (m->stats.queued && model_by_priority(config) != model_by_priority(&m->config))
		return -EBUSY;
	m->config = *config;
	model_rebalance(m);
	return 0;
}

static inline int model_prestart(struct model *m)
{
	int started;

	for (started = 0; m->stats.threads < m->config.core_size; started++)
		model_add_worker(m);
	return started;
}

/* Shuts down, and gives each pending task its ending. Only the tasks stay exact. */
static inline void model_terminate(struct model *m, bool now)
{
	for (int i = 0; i < MODEL_TASKS; i++) {
		struct model_task *t = &m->tasks[i];

		if (model_pending(t) && (!now || model_drop(m, t, TPOOL_DROP_SHUTDOWN)))
			t->starts++;
	}
}

#endif /* _TPOOL_MODEL_H */
