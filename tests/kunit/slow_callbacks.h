/* SPDX-License-Identifier: GPL-2.0 */
/* Hooks and drop callbacks that do not return until a case lets them. */
#ifndef _TPOOL_SLOW_CALLBACKS_H
#define _TPOOL_SLOW_CALLBACKS_H

#include "harness.h"

/* The data of a pool with such hooks. */
struct gate {
	struct kunit *test;
	bool shut;
	atomic_t arrivals;
	wait_queue_head_t opened;	/* its own, or each probe would wake hundreds */
};

static inline void gate_init(struct gate *gate, struct kunit *test)
{
	*gate = (struct gate){ .test = test, .shut = true };
	init_waitqueue_head(&gate->opened);
}

static inline struct gate *gate_new(struct kunit *test)
{
	struct gate *gate = zalloc(test, sizeof(*gate));

	gate_init(gate, test);
	return gate;
}

static inline void gate_open(struct gate *gate)
{
	WRITE_ONCE(gate->shut, false);
	wake_up_all(&gate->opened);
}

static inline bool gate_is_open(struct gate *gate)
{
	return !READ_ONCE(gate->shut) || READ_ONCE(harness_of(gate->test)->ending);
}

static inline void gate_pass(struct gate *gate)
{
	atomic_inc(&gate->arrivals);
	/* Nothing wakes it for the end of a case that has failed. */
	while (!wait_event_idle_timeout(gate->opened, gate_is_open(gate), HZ))
		;
}

/* For a drop callback, which must not sleep. */
static inline void gate_spin(struct gate *gate)
{
	atomic_inc(&gate->arrivals);
	while (!gate_is_open(gate))
		cond_resched();
}

#define AWAIT_ARRIVALS(test, gate, count) AWAIT(test, atomic_read(&(gate)->arrivals) >= (count))

static inline void slow_drop(struct probe *probe)
{
	gate_spin(probe->data);
}

static inline int slow_worker_start(struct tpool *pool, void **unused)
{
	gate_pass(tpool_data(pool));
	return 0;
}

static inline void slow_worker_stop(struct tpool *pool, void *unused)
{
	gate_pass(tpool_data(pool));
}

/* Gives what must not happen, and has no event, the time to happen. */
static inline void give_it_a_chance(void)
{
	msleep(100);
}

#endif /* _TPOOL_SLOW_CALLBACKS_H */
