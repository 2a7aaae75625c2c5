// SPDX-License-Identifier: GPL-2.0
// not-on: 6.1
/*
 * The rows of the workqueue tables in docs/migrating.md, in their order. Where a
 * row compares results, the case makes the workqueue's call too.
 */
#include "harness_observe.h"
#include "lanes.h"
#include "rivals.h"

#define AN_HOUR_IN_JIFFIES msecs_to_jiffies(HOUR_MS)

static struct tpool *workqueue_pool(struct kunit *test, unsigned int max_active)
{
	const struct tpool_config config = TPOOL_WORKQUEUE(max_active);

	return pool_from(test, &config);
}

/* A work item that acts as a probe. */
struct item {
	struct delayed_work delayed;
	struct probe probe;
};

static void item_run(struct work_struct *work)
{
	probe_run(&container_of(work, struct item, delayed.work)->probe.task);
}

static void item_cancel(void *item)
{
	cancel_delayed_work_sync(&((struct item *)item)->delayed);
}

static struct item *item_new(struct kunit *test, unsigned int flags)
{
	struct item *item = zalloc(test, sizeof(*item));

	INIT_DELAYED_WORK(&item->delayed, item_run);
	item->probe = (struct probe){ .test = test, .held = flags & PROBE_HELD };
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, item_cancel, item), 0);
	return item;
}

/* A workqueue and a pool, each with its only thread held, and a probe for each. */
struct twins {
	struct workqueue_struct *wq;
	struct tpool *pool;
	struct item *busy_item, *item;
	struct probe *busy_probe;
	struct timed_probe *timed;
	struct work_struct *work;
	struct tpool_task *task;
};

static void destroy_twin_workqueue(void *twins)
{
	if (((struct twins *)twins)->wq)
		destroy_workqueue(((struct twins *)twins)->wq);
}

static struct twins *twins_new(struct kunit *test)
{
	struct twins *t = zalloc(test, sizeof(*t));

	t->wq = alloc_workqueue("kunit", WQ_UNBOUND, 1);
	KUNIT_ASSERT_NOT_NULL(test, t->wq);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, destroy_twin_workqueue, t), 0);
	t->busy_item = item_new(test, PROBE_HELD);
	queue_work(t->wq, &t->busy_item->delayed.work);
	AWAIT_START(test, &t->busy_item->probe);
	t->item = item_new(test, 0);
	t->work = &t->item->delayed.work;

	t->pool = workqueue_pool(test, 1);
	t->busy_probe = occupy(test, t->pool, 1);
	t->timed = timed_new(test, PROBE_NO_DROP);
	t->task = &t->timed->timed.task;
	return t;
}

static void twins_release(struct twins *t)
{
	probe_release(&t->busy_item->probe);
	probe_release(t->busy_probe);
}

static void twins_queue(struct kunit *test, struct twins *t)
{
	KUNIT_ASSERT_TRUE(test, queue_work(t->wq, t->work));
	KUNIT_ASSERT_EQ(test, tpool_submit_atomic(t->pool, t->task), 0);
}

static void twins_delay(struct kunit *test, struct twins *t)
{
	KUNIT_ASSERT_TRUE(test, queue_delayed_work(t->wq, &t->item->delayed, AN_HOUR_IN_JIFFIES));
	KUNIT_ASSERT_EQ(test, tpool_schedule(t->pool, &t->timed->timed, AN_HOUR), 0);
}

/* Lets both run what is due. */
static void expect_twin_runs(struct kunit *test, struct twins *t, int runs)
{
	twins_release(t);
	flush_workqueue(t->wq);
	KUNIT_EXPECT_EQ(test, tpool_flush(t->pool), 0);
	KUNIT_EXPECT_EQ(test, runs_of(&t->item->probe), runs);
	KUNIT_EXPECT_EQ(test, runs_of(&t->timed->probe), runs);
}

static void unbound_workqueue_needs_the_preset_and_not_just_max_size(struct kunit *test)
{
	struct tpool *no_queue = POOL(test, .max_size = 3), *preset = workqueue_pool(test, 3);
	struct tpool *one_thread = POOL(test, .max_size = 3,
					.queue_capacity = TPOOL_QUEUE_UNBOUNDED);
	const struct tpool_config config = TPOOL_WORKQUEUE(3);

	occupy(test, preset, 3);
	submit_new(test, preset, 100, 0);
	EXPECT_STAT(test, preset, queued, 100);
	KUNIT_EXPECT_EQ(test, PTR_ERR(tpool_create(&config, "%s", "")), -EINVAL);

	occupy(test, no_queue, 3);
	KUNIT_EXPECT_EQ(test, probe_submit(no_queue, probe_new(test, 0)), -EAGAIN);
	submit_new(test, one_thread, 3, PROBE_HELD);
	EXPECT_STAT(test, one_thread, threads, 1);
}

static void ordered_workqueue_is_the_single_preset(struct kunit *test)
{
	const struct tpool_config config = TPOOL_SINGLE;
	struct probe *probes = submit_new(test, pool_from(test, &config), 10, PROBE_HELD);

	workqueue_pool(test, 1);
	KUNIT_EXPECT_LT(test, sysfs_set("kunit0/max_size", "2"), 0);
	KUNIT_EXPECT_EQ(test, sysfs_set("kunit1/max_size", "2"), 0);
	finish(probes, 10);
	expect_ran_in_order(probes, 10);
}

static void workqueue_per_device_is_a_lane(struct kunit *test)
{
	struct tpool *pool = workqueue_pool(test, 0);
	struct probe *stuck = lane_submit(LANE(test, pool, .max_running = 1), 5, PROBE_HELD);

	for (int device = 0; device < 10; device++) {
		struct lane *lane = LANE(test, pool, .max_running = 1);
		struct probe *probes = lane_submit(lane, 5, 0);

		KUNIT_EXPECT_EQ(test, tpool_group_flush(&lane->group), 0);
		expect_ran_in_order(probes, 5);
	}
	EXPECT_FATE(test, &stuck[1], "untouched");
	KUNIT_EXPECT_LT(test, stats_of(test, pool).largest, 10);
}

static void shut_group_down(void *group)
{
	tpool_group_shutdown(group);
}

static void restore_default_max_size(void *text)
{
	sysfs_set("default/max_size", text);
}

static void system_workqueue_is_the_default_pool_with_force(struct kunit *test)
{
	struct tpool_config config = config_of(tpool_default);
	struct lane *lane = LANE(test, tpool_default, .max_running = 0);
	unsigned int sleepers = config.core_size + 1;
	struct probe *held, *probe = lane_probe(lane, PROBE_NO_DROP);
	void *old = (void *)sysfs_text(test, "default/max_size");
	char size[16];

	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, restore_default_max_size, old), 0);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, shut_group_down, &lane->group), 0);
	snprintf(size, sizeof(size), "%u", sleepers);
	KUNIT_ASSERT_EQ(test, sysfs_set("default/max_size", size), 0);
	held = lane_occupy(lane, sleepers);
	lane_submit(lane, config.queue_capacity, 0);

	KUNIT_EXPECT_EQ(test, tpool_submit_atomic(tpool_default, &probe->task), -EAGAIN);
	KUNIT_EXPECT_EQ(test, tpool_submit_flags(tpool_default, &probe->task,
						 TPOOL_SUBMIT_ATOMIC | TPOOL_SUBMIT_FORCE), 0);
	probes_release(held, sleepers);
	AWAIT_RUN(test, probe);
}

static void note_cpu(struct probe *probe)
{
	probe->result = smp_processor_id();
}

static void per_cpu_workqueue_is_a_strict_pool_with_cpu_scope(struct kunit *test)
{
	struct tpool_config config = TPOOL_WORKQUEUE(0);
	struct tpool *pool;
	int cpu;

	config.scope = TPOOL_SCOPE_CPU;
	config.flags |= TPOOL_STRICT;
	pool = pool_from(test, &config);
	for_each_online_cpu(cpu) {
		struct probe *probes = probes_new(test, 2, PROBE_HELD);

		for (int i = 0; i < 2; i++) {
			probes[i].on_run = note_cpu;
			KUNIT_ASSERT_EQ(test, tpool_submit_on(pool, cpu, &probes[i].task, 0), 0);
			AWAIT_START(test, &probes[i]);
		}
		probes_release(probes, 2);
		KUNIT_EXPECT_EQ(test, tpool_flush(pool), 0);
		KUNIT_EXPECT_EQ(test, probes[0].result, cpu);
		KUNIT_EXPECT_EQ(test, probes[1].result, cpu);
	}
}

static void mem_reclaim_keeps_one_worker_which_a_sleeper_can_hold(struct kunit *test)
{
	struct tpool_config config = TPOOL_WORKQUEUE(0);
	struct probe *sleeper, *rest;
	struct tpool *pool;

	config.flags |= TPOOL_MEM_RECLAIM;
	pool = pool_from(test, &config);
	spawn_fail(test, pool, INT_MAX);
	sleeper = occupy(test, pool, 1);
	rest = submit_new(test, pool, 3, 0);
	AWAIT(test, stats_of(test, pool).spawn_failures);
	EXPECT_FATE(test, &rest[0], "untouched");
	finish(sleeper, 1);
	EXPECT_STAT(test, pool, completed, 4);
	EXPECT_STAT(test, pool, spawned, 1);
}

static void note_nice(struct probe *probe)
{
	probe->result = task_nice(current);
}

static void highpri_is_the_lowest_nice(struct kunit *test)
{
	struct tpool *pool = workqueue_pool(test, 1);
	struct probe *probe = probe_new(test, 0);
	struct item *item = item_new(test, 0);

	item->probe.on_run = note_nice;
	probe->on_run = note_nice;
	KUNIT_ASSERT_EQ(test, tune(pool, nice, -20), 0);
	queue_work(system_highpri_wq, &item->delayed.work);
	KUNIT_ASSERT_EQ(test, probe_submit(pool, probe), 0);
	AWAIT_RUN(test, &item->probe);
	AWAIT_RUN(test, probe);
	KUNIT_EXPECT_EQ(test, probe->result, item->probe.result);
}

static void every_pool_is_in_sysfs(struct kunit *test)
{
	const struct tpool_config first = TPOOL_WORKQUEUE(3), second = TPOOL_WORKQUEUE(4);

	pool_adopt(test, tpool_create(&first, "crypt"));
	pool_adopt(test, tpool_create(&second, "crypt"));
	KUNIT_EXPECT_STREQ(test, sysfs_text(test, "crypt/max_size"), "3");
	KUNIT_EXPECT_STREQ(test, sysfs_text(test, "crypt-1/max_size"), "4");
}

static void set_max_active_is_a_new_max_size(struct kunit *test)
{
	struct twins *t = twins_new(test);

	twins_queue(test, t);
	workqueue_set_max_active(t->wq, 2);
	KUNIT_EXPECT_EQ(test, tune(t->pool, max_size, 2), 0);
	AWAIT_RUN(test, &t->item->probe);
	AWAIT_RUN(test, &t->timed->probe);
}

struct on_stack {
	struct tpool_task task;
	bool ran;
};

static void on_stack_run(struct tpool_task *task)
{
	container_of(task, struct on_stack, task)->ran = true;
}

static void initialised_task_may_be_on_the_stack_and_without_drop_is_kept(struct kunit *test)
{
	struct probe *busy = BUSY_POOL(test, .policy = TPOOL_POLICY_DISCARD);
	struct tpool *pool = workqueue_pool(test, 1);
	struct on_stack local = {};

	tpool_task_init(&local.task, on_stack_run, NULL);
	KUNIT_EXPECT_EQ(test, tpool_submit_atomic(busy->pool, &local.task), -EAGAIN);
	KUNIT_EXPECT_EQ(test, tpool_submit_atomic(pool, &local.task), 0);
	KUNIT_EXPECT_GE(test, tpool_flush_task(pool, &local.task), 0);
	KUNIT_EXPECT_TRUE(test, local.ran);
}

static void count_in_pool(struct tpool_task *task)
{
	atomic_inc(tpool_data(tpool_current()));
}

static void declared_work_is_a_defined_task(struct kunit *test)
{
	static DEFINE_TPOOL_TIMED_TASK(timed, count_in_pool, NULL);
	static DEFINE_TPOOL_TASK(task, count_in_pool, NULL);
	atomic_t *runs = zalloc(test, sizeof(*runs));
	struct tpool *pool = POOL(test, .max_size = 2, .data = runs);

	KUNIT_EXPECT_EQ(test, tpool_submit_atomic(pool, &task), 0);
	KUNIT_EXPECT_EQ(test, tpool_schedule(pool, &timed, SOON), 0);
	AWAIT(test, atomic_read(runs) == 2);
}

static void queue_work_is_an_atomic_submit(struct kunit *test)
{
	struct twins *t = twins_new(test);

	twins_queue(test, t);
	KUNIT_EXPECT_FALSE(test, queue_work(t->wq, t->work));
	KUNIT_EXPECT_EQ(test, call_in_hardirq(test, do_submit_atomic, t->pool, t->task), -EBUSY);
	expect_twin_runs(test, t, 1);
}

static void queue_delayed_work_is_a_schedule(struct kunit *test)
{
	struct twins *t = twins_new(test);

	twins_delay(test, t);
	KUNIT_EXPECT_FALSE(test, queue_delayed_work(t->wq, &t->item->delayed, 0));
	KUNIT_EXPECT_EQ(test, tpool_schedule(t->pool, &t->timed->timed, 0), -EBUSY);
	expect_twin_runs(test, t, 0);
}

static void expect_twin_move(struct kunit *test, struct twins *t, int hours, bool pending)
{
	unsigned long delay = hours * AN_HOUR_IN_JIFFIES;

	KUNIT_EXPECT_EQ(test, mod_delayed_work(t->wq, &t->item->delayed, delay), pending);
	KUNIT_EXPECT_EQ(test, tpool_reschedule(t->pool, &t->timed->timed, hours * AN_HOUR),
			pending);
}

static void put_off(struct rival *rival)
{
	for (int i = 0; rival_plays_on(rival, i, 1000); i++)
		KUNIT_EXPECT_EQ(rival->test, tpool_reschedule(rival->pool, rival->shared, AN_HOUR),
				1);
}

static void mod_delayed_work_is_a_reschedule(struct kunit *test)
{
	struct twins *t = twins_new(test);

	expect_twin_move(test, t, 0, false);
	expect_twin_move(test, t, 1, true);
	expect_twin_runs(test, t, 0);
	rivals_play(test, put_off, t->pool, &t->timed->timed);
	expect_twin_move(test, t, 0, true);
	expect_twin_runs(test, t, 1);
}

static void delayed_work_that_queues_itself_is_a_series(struct kunit *test)
{
	struct tpool *pool = workqueue_pool(test, 0);
	struct timed_probe *t = timed_new(test, PROBE_NO_DROP);

	KUNIT_ASSERT_EQ(test, tpool_schedule_with_gap(pool, &t->timed, 0, SOON), 0);
	AWAIT_RUNS(test, &t->probe, 3);
	KUNIT_EXPECT_TRUE(test, tpool_cancel_sync(pool, &t->timed.task));
	KUNIT_EXPECT_FALSE(test, tpool_task_pending(&t->timed.task));
}

static void work_pending_is_task_pending(struct kunit *test)
{
	struct twins *t = twins_new(test);

	KUNIT_EXPECT_FALSE(test, work_pending(&t->busy_item->delayed.work));
	KUNIT_EXPECT_FALSE(test, tpool_task_pending(&t->busy_probe->task));
	twins_delay(test, t);
	KUNIT_EXPECT_TRUE(test, delayed_work_pending(&t->item->delayed));
	KUNIT_EXPECT_TRUE(test, tpool_task_pending(t->task));
}

static void note_current_work(struct probe *probe)
{
	probe->data = current_work();
}

static void note_current_task(struct probe *probe)
{
	probe->data = tpool_current_task();
}

static void current_work_is_current_task(struct kunit *test)
{
	struct twins *t = twins_new(test);

	t->item->probe.on_run = note_current_work;
	t->timed->probe.on_run = note_current_task;
	twins_queue(test, t);
	expect_twin_runs(test, t, 1);
	KUNIT_EXPECT_PTR_EQ(test, t->item->probe.data, t->work);
	KUNIT_EXPECT_PTR_EQ(test, t->timed->probe.data, t->task);
}

static void cancel_work_is_a_cancel(struct kunit *test)
{
	struct twins *t = twins_new(test);

	twins_delay(test, t);
	KUNIT_EXPECT_TRUE(test, cancel_delayed_work(&t->item->delayed));
	KUNIT_EXPECT_TRUE(test, tpool_cancel(t->pool, t->task));
	KUNIT_EXPECT_FALSE(test, cancel_work(&t->busy_item->delayed.work));
	KUNIT_EXPECT_FALSE(test, tpool_cancel(t->pool, &t->busy_probe->task));
	expect_twin_runs(test, t, 0);
}

static long do_cancel_work_sync(struct tpool *unused, void *work)
{
	return cancel_work_sync(work);
}

static void cancel_self(struct probe *probe)
{
	probe->result = tpool_cancel_sync(probe->pool, &probe->task);
}

static void cancel_work_sync_is_cancel_sync(struct kunit *test)
{
	struct twins *t = twins_new(test);
	struct call *theirs = call_blocked(test, do_cancel_work_sync, NULL,
					   &t->busy_item->delayed.work);
	struct call *ours = call_blocked(test, do_cancel_sync, t->pool, &t->busy_probe->task);

	t->busy_probe->on_run = cancel_self;
	twins_release(t);
	KUNIT_EXPECT_FALSE(test, call_join(theirs));
	KUNIT_EXPECT_FALSE(test, call_join(ours));
	EXPECT_FATE(test, t->busy_probe, "ran");
}

static void disable_work_sync_is_disable_sync(struct kunit *test)
{
	struct twins *t = twins_new(test);

	twins_queue(test, t);
	KUNIT_EXPECT_TRUE(test, disable_work_sync(t->work));
	KUNIT_EXPECT_TRUE(test, tpool_disable_sync(t->pool, t->task));
	KUNIT_EXPECT_FALSE(test, queue_work(t->wq, t->work));
	KUNIT_EXPECT_EQ(test, tpool_submit_atomic(t->pool, t->task), -EPERM);
	enable_work(t->work);
	tpool_enable(t->task);
	twins_queue(test, t);
	expect_twin_runs(test, t, 1);
}

static long do_flush_work(struct tpool *unused, void *work)
{
	return flush_work(work);
}

static long do_flush_when_killed(struct tpool *pool, void *f)
{
	struct future_probe *future = f;

	send_sig(SIGKILL, current, 1);
	KUNIT_EXPECT_EQ(future->probe.test, do_future_wait(pool, future), -ERESTARTSYS);
	return tpool_flush_task(pool, &future->future.task);
}

static void flush_work_is_flush_task_which_a_killed_process_can_use(struct kunit *test)
{
	struct twins *t = twins_new(test);
	struct future_probe *f = future_on(test, t->pool, 0);
	struct call *theirs, *ours;

	KUNIT_EXPECT_FALSE(test, flush_work(t->work));
	KUNIT_EXPECT_EQ(test, tpool_flush_task(t->pool, t->task), 0);
	twins_queue(test, t);
	theirs = call_blocked(test, do_flush_work, NULL, t->work);
	ours = call_blocked(test, do_flush_when_killed, t->pool, f);
	twins_release(t);
	KUNIT_EXPECT_TRUE(test, call_join(theirs));
	KUNIT_EXPECT_EQ(test, call_join(ours), 1);
	KUNIT_EXPECT_EQ(test, outcome_within(f, 0), ANSWER);
}

static void flush_delayed_work_is_flush_task_too(struct kunit *test)
{
	struct twins *t = twins_new(test);

	twins_delay(test, t);
	twins_release(t);
	flush_delayed_work(&t->item->delayed);
	KUNIT_EXPECT_EQ(test, tpool_flush_task(t->pool, t->task), 1);
	EXPECT_FATE(test, &t->item->probe, "ran");
	EXPECT_FATE(test, &t->timed->probe, "ran");
}

static void flush_own_pool(struct probe *probe)
{
	probe->result = tpool_flush(probe->pool);
}

static void flush_workqueue_is_a_flush_of_the_pool_or_of_a_group(struct kunit *test)
{
	struct lane *lane = LANE(test, tpool_default, .max_running = 0);
	struct twins *t = twins_new(test);
	struct probe *shared;

	t->busy_probe->on_run = flush_own_pool;
	twins_queue(test, t);
	expect_twin_runs(test, t, 1);
	KUNIT_EXPECT_EQ(test, t->busy_probe->result, -EDEADLK);

	shared = lane_submit(lane, 1, 0);
	KUNIT_EXPECT_EQ(test, tpool_flush(tpool_default), -EPERM);
	KUNIT_EXPECT_EQ(test, tpool_group_flush(&lane->group), 0);
	EXPECT_FATE(test, shared, "ran");
}

static void drain_workqueue_is_a_drain_that_stays_open(struct kunit *test)
{
	struct probe *busy = occupy(test, workqueue_pool(test, 1), 1), *outsider;
	struct call *drain = call_blocked(test, do_drain, busy->pool, NULL);

	outsider = submit_new(test, busy->pool, 1, 0);
	probe_release(busy);
	KUNIT_EXPECT_EQ(test, call_join(drain), 0);
	EXPECT_FATE(test, outsider, "ran");
}

static void queue_other_item(struct probe *probe)
{
	queue_work(probe->data, &container_of(probe->other, struct item, probe)->delayed.work);
}

static long do_destroy_workqueue(struct tpool *unused, void *wq)
{
	destroy_workqueue(wq);
	return 0;
}

static long do_drain_and_destroy(struct tpool *pool, void *unused)
{
	return tpool_drain(pool) ?: do_destroy(pool, NULL);
}

/* Ends a pool while one task is about to submit another, and gives the result of that submit. */
static long chain_during(struct kunit *test, call_fn end)
{
	struct probe *first = occupy(test, workqueue_pool(test, 1), 1);
	struct timed_probe *later = timed_on(test, first->pool, AN_HOUR, 0);
	struct call *call = call_blocked(test, end, pool_disown(test, first->pool), NULL);

	first->on_run = probe_submit_other;
	first->other = probe_new(test, 0);
	first->other->pool = first->pool;
	probe_release(first);
	KUNIT_EXPECT_EQ(test, call_join(call), 0);
	KUNIT_EXPECT_EQ(test, runs_of(first->other), !first->result);
	EXPECT_FATE(test, &later->probe, "shut down");
	return first->result;
}

static void destroy_workqueue_is_a_drain_and_then_a_destroy(struct kunit *test)
{
	struct twins *t = twins_new(test);
	struct probe *first = &t->busy_item->probe;
	struct call *destroy = call_blocked(test, do_destroy_workqueue, NULL, t->wq);

	first->on_run = queue_other_item;
	first->other = &t->item->probe;
	first->data = t->wq;
	t->wq = NULL;
	probe_release(first);
	call_join(destroy);
	EXPECT_FATE(test, &t->item->probe, "ran");

	KUNIT_EXPECT_EQ(test, chain_during(test, do_drain_and_destroy), 0);
	KUNIT_EXPECT_EQ(test, chain_during(test, do_destroy), -ESHUTDOWN);
}

static void count_and_free(struct tpool_task *task)
{
	count_in_pool(task);
	kfree(task);
}

static void cancelling_each_item_is_one_group_shutdown(struct kunit *test)
{
	atomic_t *runs = zalloc(test, sizeof(*runs));
	struct tpool *pool = POOL(test, .max_size = 1, .queue_capacity = 10, .data = runs);
	struct lane *lane = LANE(test, pool, .max_running = 0);
	struct timed_probe *later = lane_schedule(lane, AN_HOUR);

	for (int i = 0; i < 10; i++) {
		struct tpool_task *task = kmalloc(sizeof(*task), GFP_KERNEL);

		KUNIT_ASSERT_NOT_NULL(test, task);
		tpool_task_init(task, count_and_free, NULL);
		tpool_task_set_group(task, &lane->group);
		KUNIT_ASSERT_EQ(test, tpool_submit(pool, task), 0);
	}
	tpool_group_shutdown(&lane->group);
	KUNIT_EXPECT_EQ(test, atomic_read(runs), 10);
	EXPECT_FATE(test, &later->probe, "shut down");
}

static struct kunit_case cases[] = {
	KUNIT_CASE(unbound_workqueue_needs_the_preset_and_not_just_max_size),
	KUNIT_CASE(ordered_workqueue_is_the_single_preset),
	KUNIT_CASE(workqueue_per_device_is_a_lane),
	KUNIT_CASE(system_workqueue_is_the_default_pool_with_force),
	KUNIT_CASE(per_cpu_workqueue_is_a_strict_pool_with_cpu_scope),
	KUNIT_CASE(mem_reclaim_keeps_one_worker_which_a_sleeper_can_hold),
	KUNIT_CASE(highpri_is_the_lowest_nice),
	KUNIT_CASE(every_pool_is_in_sysfs),
	KUNIT_CASE(set_max_active_is_a_new_max_size),
	KUNIT_CASE(initialised_task_may_be_on_the_stack_and_without_drop_is_kept),
	KUNIT_CASE(declared_work_is_a_defined_task),
	KUNIT_CASE(queue_work_is_an_atomic_submit),
	KUNIT_CASE(queue_delayed_work_is_a_schedule),
	KUNIT_CASE(mod_delayed_work_is_a_reschedule),
	KUNIT_CASE(delayed_work_that_queues_itself_is_a_series),
	KUNIT_CASE(work_pending_is_task_pending),
	KUNIT_CASE(current_work_is_current_task),
	KUNIT_CASE(cancel_work_is_a_cancel),
	KUNIT_CASE(cancel_work_sync_is_cancel_sync),
	KUNIT_CASE(disable_work_sync_is_disable_sync),
	KUNIT_CASE(flush_work_is_flush_task_which_a_killed_process_can_use),
	KUNIT_CASE(flush_delayed_work_is_flush_task_too),
	KUNIT_CASE(flush_workqueue_is_a_flush_of_the_pool_or_of_a_group),
	KUNIT_CASE(drain_workqueue_is_a_drain_that_stays_open),
	KUNIT_CASE(destroy_workqueue_is_a_drain_and_then_a_destroy),
	KUNIT_CASE(cancelling_each_item_is_one_group_shutdown),
	{}
};

HARNESS_SUITE(migrating, cases);

MODULE_DESCRIPTION("Tests of the way from workqueue to tpool");
MODULE_LICENSE("GPL");
