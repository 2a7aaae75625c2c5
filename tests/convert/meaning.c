// SPDX-License-Identifier: GPL-2.0
/* A client of workqueue that checks what it relies on. It must load, converted or not. */

#define pr_fmt(fmt) "meaning: " fmt

#include <linux/completion.h>
#include <linux/device.h>
#include <linux/devm-helpers.h>
#include <linux/module.h>
#include <linux/sched.h>
#include <linux/workqueue.h>

#define CHECK(condition) check(condition, #condition, __LINE__)

#define CROWD	50
#define WIDTH	4

struct item {
	struct work_struct work;
	struct completion started;
	struct completion *gate;
	int runs, turn, cpu, nice;
	bool is_current, in_task;
};

struct timed_item {
	struct delayed_work dwork;
	struct completion ran;
	unsigned long when;
	int turn;
};

static struct workqueue_struct *ordered, *wide, *per_cpu, *reserved, *brief;
static struct item items[CROWD];
static struct timed_item timed;
static DECLARE_COMPLETION(gate);
static atomic_t turns;
static int checks, failures;

static void check(bool holds, const char *text, int line)
{
	checks++;
	if (!holds) {
		failures++;
		pr_err("line %d: %s is false\n", line, text);
	}
}

static void run_item(struct work_struct *work)
{
	struct item *item = container_of(work, struct item, work);

	item->runs++;
	item->turn = atomic_inc_return(&turns);
	item->cpu = raw_smp_processor_id();
	item->nice = task_nice(current);
	item->is_current = current_work() == work;
	item->in_task = in_task() && !irqs_disabled();
	complete(&item->started);
	if (item->gate)
		wait_for_completion(item->gate);
}

static void run_timed(struct work_struct *work)
{
	struct timed_item *item = container_of(to_delayed_work(work), struct timed_item, dwork);

	item->when = jiffies;
	item->turn = atomic_inc_return(&turns);
	complete(&item->ran);
}

static void reset(void)
{
	struct item *item;

	for (item = items; item < items + CROWD; item++) {
		memset(item, 0, sizeof(*item));
		INIT_WORK(&item->work, run_item);
		init_completion(&item->started);
	}
	INIT_DELAYED_WORK(&timed.dwork, run_timed);
	init_completion(&timed.ran);
	reinit_completion(&gate);
	atomic_set(&turns, 0);
}

/* Returns once the item runs, which it does until the gate opens. */
static void hold(struct workqueue_struct *wq, struct item *item)
{
	item->gate = &gate;
	CHECK(queue_work(wq, &item->work));
	wait_for_completion(&item->started);
}

static void truth_values(void)
{
	struct work_struct *work = &items[1].work;

	hold(ordered, &items[0]);
	CHECK(!work_pending(&items[0].work));
	CHECK(!cancel_work(&items[0].work));
	CHECK(queue_work(ordered, work));
	CHECK(work_pending(work));
	CHECK(!queue_work(ordered, work));
	CHECK(!queue_work(wide, work));
	CHECK(cancel_work(work));
	CHECK(!cancel_work(work));
	CHECK(queue_work(ordered, work));
	CHECK(cancel_work_sync(work));
	complete_all(&gate);
	flush_workqueue(ordered);
	CHECK(!flush_work(&items[0].work));
	CHECK(items[0].runs == 1 && items[1].runs == 0);
	CHECK(items[0].is_current && items[0].nice == 0);
}

static void order_holds_for_work_that_is_running(void)
{
	int i;

	hold(ordered, &items[0]);
	for (i = 0; i < CROWD; i++)
		queue_work(ordered, &items[i].work);
	complete_all(&gate);
	drain_workqueue(ordered);
	for (i = 0; i < CROWD; i++)
		CHECK(items[i].turn == i + 2);
}

static void work_without_a_delay_keeps_its_turn(void)
{
	hold(ordered, &items[0]);
	CHECK(queue_work(ordered, &items[1].work));
	CHECK(queue_delayed_work(ordered, &timed.dwork, 0));
	CHECK(queue_work(ordered, &items[2].work));
	complete_all(&gate);
	flush_workqueue(ordered);
	CHECK(items[1].turn == 2 && timed.turn == 3 && items[2].turn == 4);
}

static void max_active_is_reached_and_kept(void)
{
	int i;

	for (i = 0; i < WIDTH; i++)
		hold(wide, &items[i]);
	CHECK(queue_work(wide, &items[WIDTH].work));
	CHECK(!wait_for_completion_timeout(&items[WIDTH].started, HZ / 10));
	complete_all(&gate);
	flush_workqueue(wide);
	CHECK(items[WIDTH].runs == 1);
}

static void system_queue_never_refuses(void)
{
	int i, taken = 0;

	items[0].gate = &gate;
	CHECK(schedule_work(&items[0].work));
	wait_for_completion(&items[0].started);
	local_irq_disable();
	for (i = 1; i < CROWD; i++)
		taken += schedule_work(&items[i].work);
	local_irq_enable();
	CHECK(taken == CROWD - 1);
	/* Long enough for them to expire, if they could. */
	schedule_timeout_uninterruptible(HZ / 20);
	complete_all(&gate);
	for (i = 0; i < CROWD; i++) {
		flush_work(&items[i].work);
		CHECK(items[i].runs == 1 && items[i].in_task);
	}
}

static void delays_are_jiffies(void)
{
	static const unsigned long delays[] = { 1, 7, HZ / 2 };
	unsigned long start;
	int i;

	for (i = 0; i < ARRAY_SIZE(delays); i++) {
		start = jiffies;
		CHECK(schedule_delayed_work(&timed.dwork, delays[i]));
		wait_for_completion(&timed.ran);
		CHECK(time_after_eq(timed.when, start + delays[i]));
	}
	/* A deadline that has passed. */
	CHECK(queue_delayed_work(wide, &timed.dwork, -5UL));
	wait_for_completion(&timed.ran);
	CHECK(queue_work(wide, &timed.dwork.work));
	wait_for_completion(&timed.ran);
}

static void long_delays_do_not_overflow(void)
{
	/* The first is just over 2^32 microseconds. */
	static const unsigned long delays[] = { 4295UL * HZ, MAX_JIFFY_OFFSET };
	int i;

	for (i = 0; i < ARRAY_SIZE(delays); i++) {
		CHECK(queue_delayed_work(wide, &timed.dwork, delays[i]));
		CHECK(!queue_delayed_work(wide, &timed.dwork, 0));
		CHECK(!wait_for_completion_timeout(&timed.ran, HZ / 5));
		CHECK(delayed_work_pending(&timed.dwork));
		CHECK(cancel_delayed_work(&timed.dwork));
		CHECK(!cancel_delayed_work_sync(&timed.dwork));
	}
}

static void delayed_work_can_be_moved(void)
{
	CHECK(!mod_delayed_work(wide, &timed.dwork, 3600 * HZ));
	CHECK(mod_delayed_work(wide, &timed.dwork, 7200 * HZ));
	CHECK(mod_delayed_work(ordered, &timed.dwork, 0));
	flush_workqueue(ordered);
	CHECK(try_wait_for_completion(&timed.ran));

	CHECK(schedule_delayed_work(&timed.dwork, 3600 * HZ));
	flush_delayed_work(&timed.dwork);
	CHECK(try_wait_for_completion(&timed.ran));
	CHECK(!flush_delayed_work(&timed.dwork));
}

static void work_runs_on_its_cpu(void)
{
	struct item *item = items;
	int cpu;

	for_each_online_cpu(cpu) {
		CHECK(queue_work_on(cpu, per_cpu, &item->work));
		flush_work(&item->work);
		CHECK(item->cpu == cpu && item->nice == MIN_NICE);
	}
	cpu = get_cpu();
	CHECK(queue_work_on(WORK_CPU_UNBOUND, per_cpu, &item->work));
	put_cpu();
	flush_work(&item->work);
	CHECK(item->cpu == cpu);
}

static void max_active_is_per_cpu(void)
{
	int first = cpumask_first(cpu_online_mask), last = cpumask_last(cpu_online_mask);

	CHECK(first != last);
	items[0].gate = &gate;
	CHECK(queue_work_on(first, per_cpu, &items[0].work));
	wait_for_completion(&items[0].started);
	CHECK(queue_work_on(first, per_cpu, &items[1].work));
	CHECK(queue_work_on(last, per_cpu, &items[2].work));
	wait_for_completion(&items[2].started);
	CHECK(!wait_for_completion_timeout(&items[1].started, HZ / 10));
	complete_all(&gate);
	flush_workqueue(per_cpu);
	CHECK(items[1].runs == 1 && items[1].cpu == first && items[2].cpu == last);
}

static int links;
static void run_link(struct work_struct *work);
static DECLARE_WORK(chain, run_link);

static void run_link(struct work_struct *work)
{
	schedule_timeout_uninterruptible(1);
	if (++links < 10)
		queue_work(brief, work);
}

static void work_outlives_its_queue(void)
{
	CHECK(!cancel_work_sync(&chain));
	brief = create_singlethread_workqueue("meaning_ordered");
	CHECK(!!brief);
	if (!brief)
		return;
	CHECK(queue_work(brief, &chain));
	destroy_workqueue(brief);
	CHECK(links == 10);
	CHECK(!flush_work(&chain));
	CHECK(!cancel_work(&chain));
	CHECK(!cancel_work_sync(&chain));
}

/* tpool refuses an empty name. */
static void failure_is_null(void)
{
	brief = alloc_workqueue("%s", WQ_UNBOUND, 0, "");
	CHECK(!IS_ERR(brief));
	if (!IS_ERR_OR_NULL(brief))
		destroy_workqueue(brief);
}

static void work_on_the_stack(void)
{
	struct item item = {};

	init_completion(&item.started);
	INIT_WORK_ONSTACK(&item.work, run_item);
	CHECK(schedule_work(&item.work));
	flush_work(&item.work);
	destroy_work_on_stack(&item.work);
	CHECK(item.runs == 1);
}

static void disabled_work_is_not_queued(void)
{
	CHECK(queue_delayed_work(wide, &timed.dwork, 3600 * HZ));
	CHECK(disable_delayed_work_sync(&timed.dwork));
	CHECK(!queue_delayed_work(wide, &timed.dwork, 0));
	CHECK(!mod_delayed_work(wide, &timed.dwork, 0));
	enable_delayed_work(&timed.dwork);
	CHECK(queue_delayed_work(wide, &timed.dwork, 0));
	wait_for_completion(&timed.ran);
}

static void a_device_cancels_its_work(void)
{
	struct device *dev = root_device_register("meaning");

	CHECK(!IS_ERR(dev));
	if (IS_ERR(dev))
		return;
	CHECK(!devm_work_autocancel(dev, &items[1].work, run_item));
	CHECK(!devm_delayed_work_autocancel(dev, &timed.dwork, run_timed));
	hold(ordered, &items[0]);
	CHECK(queue_work(ordered, &items[1].work));
	CHECK(schedule_delayed_work(&timed.dwork, 3600 * HZ));
	root_device_unregister(dev);
	CHECK(!work_pending(&items[1].work) && !delayed_work_pending(&timed.dwork));
	complete_all(&gate);
	flush_workqueue(ordered);
}

static void (*const cases[])(void) = {
	truth_values,
	order_holds_for_work_that_is_running,
	work_without_a_delay_keeps_its_turn,
	max_active_is_reached_and_kept,
	system_queue_never_refuses,
	delays_are_jiffies,
	long_delays_do_not_overflow,
	delayed_work_can_be_moved,
	work_runs_on_its_cpu,
	max_active_is_per_cpu,
	work_outlives_its_queue,
	failure_is_null,
	work_on_the_stack,
	disabled_work_is_not_queued,
	a_device_cancels_its_work,
};

static void discard(struct workqueue_struct *wq)
{
	if (wq)
		destroy_workqueue(wq);
}

static void meaning_exit(void)
{
	discard(ordered);
	discard(wide);
	discard(per_cpu);
	discard(reserved);
}

static int __init meaning_init(void)
{
	int i;

	ordered = alloc_ordered_workqueue("meaning_%s", 0, "ordered");
	wide = alloc_workqueue("meaning_wide", WQ_UNBOUND | WQ_FREEZABLE, WIDTH);
	per_cpu = alloc_workqueue("meaning_per_cpu", WQ_HIGHPRI, 1);
	reserved = create_singlethread_workqueue("meaning reserved");
	if (!ordered || !wide || !per_cpu || !reserved) {
		meaning_exit();
		return -ENOMEM;
	}
	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		reset();
		cases[i]();
		cancel_delayed_work_sync(&timed.dwork);
	}
	pr_info("%d checks, of which %d failed\n", checks, failures);
	if (failures)
		meaning_exit();
	return failures ? -EINVAL : 0;
}

module_init(meaning_init);
module_exit(meaning_exit);

MODULE_DESCRIPTION("Checks the promises of workqueue that converted code relies on");
MODULE_LICENSE("GPL");
