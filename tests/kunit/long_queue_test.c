// SPDX-License-Identifier: GPL-2.0
// kernels: 6.12
// guest: --icount --cpus 1 --memory 512
// guest: --append sysctl.vm.percpu_pagelist_high_fraction=1000000
/* Looking at a very long queue, or watching its age, keeps interrupts off only briefly. */

#include <linux/hash.h>
#include <linux/vmalloc.h>

#include "exact_clock.h"
#include "lanes.h"
#include "tests/irq_probe.h"
#include "views.h"

#define MILLION		1000000
/* Enough that a single instruction for each would exceed the limit. */
#define MANY		250000
/* As for every other step, in the suite scale. */
#define IRQS_OFF_NS	(200 * NSEC_PER_USEC)

static void run_even(struct tpool_task *task)
{
}

static void run_odd(struct tpool_task *task)
{
	cond_resched();
}

static void forget(struct tpool_task *task, enum tpool_drop_reason why)
{
}

static void free_tasks(void *tasks)
{
	vfree(tasks);
}

static void fill(struct kunit *test, struct tpool *pool, struct tpool_group *group,
		 unsigned int count, tpool_drop_fn drop)
{
	struct tpool_task *tasks = vcalloc(count, sizeof(*tasks));

	KUNIT_ASSERT_NOT_NULL(test, tasks);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, free_tasks, tasks), 0);
	for (int i = 0; i < count; i++) {
		tpool_task_init(&tasks[i], i % 2 ? run_odd : run_even, drop);
		tpool_task_set_priority(&tasks[i], hash_32(i, 10));
		tpool_task_set_group(&tasks[i], group);
		KUNIT_ASSERT_EQ(test, tpool_submit(pool, &tasks[i]), 0);
		cond_resched();
	}
}

static struct tpool *stuck_pool(struct kunit *test)
{
	return BUSY_POOL(test, .queue_capacity = TPOOL_QUEUE_UNBOUNDED,
			 .queue_order = variant_of(test))->pool;
}

static void stop_probe(void *probe)
{
	irq_probe_stop(probe);
}

static struct irq_probe *watch_interrupts(struct kunit *test)
{
	struct irq_probe *probe = zalloc(test, sizeof(*probe));

	irq_probe_start(probe, 50);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, stop_probe, probe), 0);
	return probe;
}

static void expect_short_steps(struct kunit *test, struct irq_probe *probe)
{
	s64 worst = irq_probe_stop(probe);

	kunit_info(test, "interrupts were off for %lld instructions\n", worst);
	KUNIT_EXPECT_LE(test, worst, IRQS_OFF_NS);
	if (worst > IRQS_OFF_NS)
		irq_probe_print_stack(probe);
}

static const char *view_in_short_steps(struct kunit *test)
{
	struct irq_probe *probe = watch_interrupts(test);
	const char *view = view_of(test, "queue");

	expect_short_steps(test, probe);
	return view;
}

static void view_counts_a_million_tasks(struct kunit *test)
{
	const char *view;

	fill(test, stuck_pool(test), NULL, MILLION, forget);
	view = view_in_short_steps(test);
	expect_row(test, view, "500000 run_even" HERE);
	expect_row(test, view, "500000 run_odd" HERE);
}

static void view_counts_a_long_lane(struct kunit *test)
{
	struct lane *lane = LANE(test, fixed_pool(test, 2), .max_running = 1);
	const char *view;

	lane_occupy(lane, 1);
	fill(test, lane->pool, &lane->group, MANY, forget);
	view = view_in_short_steps(test);
	expect_row(test, view, "125000 run_even" HERE);
	expect_row(test, view, "125000 run_odd" HERE);
}

static void many_tasks_expire_behind_as_many_that_cannot(struct kunit *test)
{
	struct tpool *pool = stuck_pool(test);
	struct irq_probe *probe;

	fill(test, pool, NULL, MANY, NULL);
	fill(test, pool, NULL, MANY, forget);
	probe = watch_interrupts(test);
	KUNIT_ASSERT_EQ(test, tune(pool, grow_after_ms, 10) ?: tune(pool, expire_after_ms, 10), 0);
	AWAIT_STAT(test, pool, dropped, MANY);
	pass_ms(50);
	expect_short_steps(test, probe);
	EXPECT_STAT(test, pool, queued, MANY);
}

static struct kunit_case cases[] = {
	EACH(order, view_counts_a_million_tasks),
	KUNIT_CASE(view_counts_a_long_lane),
	EACH(order, many_tasks_expire_behind_as_many_that_cannot),
	{}
};

HARNESS_SUITE(long_queue, cases);

MODULE_DESCRIPTION("Tests of tpool's view of, and watch over, a very long queue");
MODULE_LICENSE("GPL");
