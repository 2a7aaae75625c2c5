/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a crowd of waiters costs each task, and how long waking it keeps
 * interrupts off. For a guest with --icount, whose nanoseconds are instructions.
 */
#ifndef _TPOOL_CROWD_H
#define _TPOOL_CROWD_H

#include "family.h"
#include "tests/irq_probe.h"

#define CROWD		1000
#define TASKS		2000
/* Waking the whole crowd in one go takes over ten times as long. */
#define IRQS_OFF_NS	(100 * NSEC_PER_USEC)

/* A held future, alone in its group, on a pool that has a second worker. */
struct attraction {
	struct tpool *pool;
	struct future_probe *held;
	struct tpool_group *group;
	struct call *crowd[CROWD];
};

struct crowd_wait {
	const char *name;
	long (*wait)(struct tpool *pool, void *attraction);
};

static inline struct attraction *attraction_new(struct kunit *test)
{
	struct attraction *a = zalloc(test, sizeof(*a));

	a->pool = fixed_pool(test, 2);
	a->group = group_on(test, a->pool);
	a->held = future_new(test, PROBE_HELD);
	tpool_task_set_group(&a->held->future.task, a->group);
	KUNIT_ASSERT_EQ(test, tpool_submit(a->pool, &a->held->future.task), 0);
	AWAIT_START(test, &a->held->probe);
	return a;
}

static inline void gather(struct kunit *test, struct attraction *a)
{
	const struct crowd_wait *wait = test->param_value;

	for (int i = 0; i < CROWD; i++)
		a->crowd[i] = call_blocked(test, wait->wait, a->pool, a);
}

static inline void do_nothing(struct tpool_task *task)
{
}

/* The least of three rounds, which leaves out whatever else the kernel did. */
static inline s64 cost_of_a_task(struct kunit *test, struct tpool *pool)
{
	struct tpool_task *tasks = zalloc(test, TASKS * sizeof(*tasks));
	struct probe *last = probes_new(test, 3, 0);
	s64 least = S64_MAX;

	for (int round = 0; round < 3; round++, last++) {
		struct probe *busy = occupy(test, pool, 1);
		ktime_t start = ktime_get();

		for (int i = 0; i < TASKS; i++) {
			tpool_task_init(&tasks[i], do_nothing, NULL);
			KUNIT_ASSERT_EQ(test, tpool_submit(pool, &tasks[i]), 0);
		}
		KUNIT_ASSERT_EQ(test, probe_submit(pool, last), 0);
		probe_release(busy);
		AWAIT_RUN(test, last);
		least = min(least, ktime_get() - start);
	}
	return least / TASKS;
}

/* Against one waiter, since even that may take a pool off its fast path. */
static inline void crowd_costs_a_task_no_more_than_one_waiter(struct kunit *test)
{
	const struct crowd_wait *wait = test->param_value;
	struct attraction *a = attraction_new(test);
	s64 one, many;

	call_blocked(test, wait->wait, a->pool, a);
	one = cost_of_a_task(test, a->pool);
	gather(test, a);
	many = cost_of_a_task(test, a->pool);
	kunit_info(test, "%lld instructions with one, %lld with %d\n", one, many, CROWD);
	KUNIT_EXPECT_LE(test, many, one + one / 4);
}

/* Runs @act, and waits until every call in @crowd has returned. */
static inline void expect_short_steps(struct kunit *test, struct call **crowd, call_fn act,
				      struct tpool *pool, void *arg)
{
	struct irq_probe *probe = zalloc(test, sizeof(*probe));
	s64 worst;

	irq_probe_start(probe, 20);
	act(pool, arg);
	for (int i = 0; i < CROWD; i++)
		wait_for_completion(&crowd[i]->returned);
	worst = irq_probe_stop(probe);
	kunit_info(test, "interrupts were off for %lld instructions\n", worst);
	KUNIT_EXPECT_LE(test, worst, IRQS_OFF_NS);
	if (worst > IRQS_OFF_NS)
		irq_probe_print_stack(probe);
}

static inline long do_release(struct tpool *unused, void *probe)
{
	probe_release(probe);
	return 0;
}

static inline void crowd_is_woken_in_batches(struct kunit *test)
{
	struct attraction *a = attraction_new(test);

	gather(test, a);
	expect_short_steps(test, a->crowd, do_release, NULL, &a->held->probe);
}

#endif /* _TPOOL_CROWD_H */
