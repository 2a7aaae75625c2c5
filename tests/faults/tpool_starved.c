// SPDX-License-Identifier: GPL-2.0
/* A client whose allocations fail, one at a time or all at once. The suite sets failslab up. */

#include <linux/device.h>
#include <linux/iopoll.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "scenario.h"
#include "test_hooks.h"

static struct counted tasks[100];

static void fail_nth_allocation(unsigned int nth)
{
	WRITE_ONCE(current->fail_nth, nth);
}

/* Whether the allocation that was to fail has been made. */
static bool stop_failing(void)
{
	return !xchg(&current->fail_nth, 0);
}

static void expect_tasks_run(struct tpool *pool, unsigned int count)
{
	unsigned int i;

	for (i = 0; i < count; i++)
		EXPECT(!tpool_submit(pool, counted_init(&tasks[i])));
	EXPECT(!tpool_flush(pool));
	for (i = 0; i < count; i++)
		EXPECT(atomic_read(&tasks[i].runs) == 1);
}

/* Every attempt has the same name, so one that left its name or folder behind fails the next. */
static int create(unsigned int unused)
{
	struct device *owner = root_device_register("starved");
	struct tpool_config config = TPOOL_FIXED(1);
	unsigned int nth = 0, refusals = 0;
	struct tpool *pool;
	bool injected;
	void *resources;

	if (IS_ERR(owner))
		return PTR_ERR(owner);
	/* This call, with this flag, does all that any creation does. */
	config.flags = TPOOL_MEM_RECLAIM;
	do {
		resources = devres_open_group(owner, NULL, GFP_KERNEL);
		if (!EXPECT(resources))
			break;
		fail_nth_allocation(++nth);
		pool = devm_tpool_create(owner, &config, "starved");
		injected = stop_failing();

		if (IS_ERR(pool)) {
			EXPECT(injected && PTR_ERR(pool) == -ENOMEM);
			refusals++;
		} else {
			/* It may lack its debugfs files, but it has to work. */
			expect_tasks_run(pool, 1);
		}
		devres_release_group(owner, resources);
	} while (injected);

	EXPECT(refusals > 0);
	root_device_unregister(owner);
	return 0;
}

static int reconfigure(unsigned int unused)
{
	struct tpool_config before = TPOOL_FIXED(1), after = TPOOL_FIXED(3), now;
	struct tpool *pool = tpool_create(&before, "starved");
	unsigned int nth = 0;
	bool injected;
	int err;

	if (IS_ERR(pool))
		return PTR_ERR(pool);
	after.queue_order = TPOOL_ORDER_PRIORITY;
	after.nice = 5;
	do {
		EXPECT(!tpool_reconfigure(pool, &before));
		expect_tasks_run(pool, 1);
		fail_nth_allocation(++nth);
		err = tpool_reconfigure(pool, &after);
		injected = stop_failing();

		EXPECT(!err || (injected && err == -ENOMEM));
		tpool_get_config(pool, &now);
		EXPECT(now.max_size == (err ? before : after).max_size);
		EXPECT(now.queue_order == (err ? before : after).queue_order);
		EXPECT(now.nice == (err ? before : after).nice);
		expect_tasks_run(pool, 8);
	} while (injected);
	tpool_destroy(pool);
	return 0;
}

/* Returns whether a creation of a thread failed on the way. */
static int spawn_one_worker(void)
{
	struct tpool_config config = TPOOL_FIXED(1);
	struct tpool *pool = tpool_create(&config, "starved");
	int failures;

	if (!EXPECT(!IS_ERR(pool)))
		return 0;
	expect_tasks_run(pool, 1);
	failures = stats_of(pool).spawn_failures;
	EXPECT(failures <= 1);
	tpool_destroy(pool);
	return failures;
}

/* The suite fails an allocation of kthreadd. */
static int spawn(unsigned int unused)
{
	spawn_one_worker();
	return 0;
}

static struct task_struct *spawner;
static unsigned int spawner_nth;

static int starve_spawner(struct tpool *pool)
{
	if (!spawner) {
		spawner = get_task_struct(current);
		fail_nth_allocation(spawner_nth);
	}
	return 0;
}

static int spawn_starved(unsigned int unused)
{
	bool injected = true;
	int failures = 0;

	WRITE_ONCE(tpool_spawn_hook, starve_spawner);
	for (spawner_nth = 1; injected; spawner_nth++) {
		failures += spawn_one_worker();
		if (!EXPECT(spawner))
			break;
		injected = !xchg(&spawner->fail_nth, 0);
		put_task_struct(spawner);
		spawner = NULL;
	}
	WRITE_ONCE(tpool_spawn_hook, NULL);
	/* The worker's record, and the request to kthreadd. kmemleak's own failures are hidden. */
	EXPECT(failures >= 2);
	return 0;
}

/* Needs failslab's task filter, which a shell could not switch off again without memory. */
static void fail_every_allocation(bool fail)
{
	struct task_struct *process, *thread;
	void *probe;

	rcu_read_lock();
	for_each_process_thread(process, thread)
		WRITE_ONCE(thread->make_it_fail, fail);
	rcu_read_unlock();

	probe = kmalloc(1, GFP_KERNEL | __GFP_NOWARN);
	EXPECT(!probe == fail);
	kfree(probe);
}

static long answer(struct tpool_future *future)
{
	return 42;
}

static DECLARE_COMPLETION(timed_task_ran);

static void announce(struct tpool_task *task)
{
	complete(&timed_task_ran);
}

/* The pool would like to grow, and to let its only worker go. */
static int reclaim(unsigned int unused)
{
	struct tpool_config config = {
		.max_size = 4,
		.queue_capacity = 2,
		.growth = TPOOL_GROWTH_THREADS_FIRST,
		.policy = TPOOL_POLICY_BLOCK,
		.flags = TPOOL_MEM_RECLAIM,
	};
	struct tpool *pool = tpool_create(&config, "starved");
	struct tpool_timed_task timed;
	struct tpool_future future;
	long result = 0;

	if (IS_ERR(pool))
		return PTR_ERR(pool);
	tpool_future_init(&future, answer);
	tpool_timed_task_init(&timed, announce, NULL);

	fail_every_allocation(true);
	expect_tasks_run(pool, ARRAY_SIZE(tasks));
	EXPECT(!tpool_submit(pool, &future.task) && !tpool_future_wait(&future, PATIENCE, &result));
	EXPECT(result == 42);
	EXPECT(!tpool_schedule(pool, &timed, ms_to_ktime(10)));
	EXPECT(wait_for_completion_timeout(&timed_task_ran, PATIENCE));
	expect_tasks_run(pool, ARRAY_SIZE(tasks));
	EXPECT(stats_of(pool).spawned == 1);
	fail_every_allocation(false);

	tpool_destroy(pool);
	return 0;
}

/* A pool without the flag has no worker to fall back on. */
static int delay(unsigned int unused)
{
	struct tpool_config config = TPOOL_FIXED(1);
	struct tpool *pool = tpool_create(&config, "starved");
	struct tpool_stats stats;

	if (IS_ERR(pool))
		return PTR_ERR(pool);

	fail_every_allocation(true);
	EXPECT(!tpool_submit(pool, counted_init(&tasks[0])));
	/* Even the attempt may have to wait, if it needs a new kworker. */
	read_poll_timeout(stats_of, stats, stats.spawn_failures >= 2, USEC_PER_MSEC,
			  2 * USEC_PER_SEC, false, pool);
	EXPECT(stats.active == 1 && !stats.spawned);
	fail_every_allocation(false);

	EXPECT(!tpool_flush(pool));
	EXPECT(atomic_read(&tasks[0].runs) == 1);
	tpool_destroy(pool);
	return 0;
}

static DECLARE_COMPLETION(kworkers_freed);

static void keep_kworker(struct work_struct *work)
{
	wait_for_completion_state(&kworkers_freed, TASK_IDLE);
}

static void free_kworkers(struct timer_list *unused)
{
	complete_all(&kworkers_freed);
}

static DEFINE_TIMER(give_up, free_kworkers);

/* More for each CPU than it has idle kworkers. With allocations failing, there are no others. */
static struct work_struct keepers[2 * 4 * 32];

static void take_every_kworker(void)
{
	for (int i = 0; i < ARRAY_SIZE(keepers); i++) {
		INIT_WORK(&keepers[i], keep_kworker);
		queue_work_on(i / 2 % num_online_cpus(), i % 2 ? system_wq : system_unbound_wq,
			      &keepers[i]);
	}
	mod_timer(&give_up, jiffies + PATIENCE);
}

static atomic_t endings;

static void count_drop(struct tpool_task *task, enum tpool_drop_reason why)
{
	atomic_inc(&endings);
}

static void count_termination(struct tpool *pool)
{
	atomic_inc(&endings);
}

/* The pool has a worker, another that cannot be made, a drop to deliver and a timed task. */
static int destroy_without_kworkers(unsigned int unused)
{
	static const struct tpool_ops ops = { .terminated = count_termination };
	struct tpool_config config = {
		.max_size = 2,
		.policy = TPOOL_POLICY_DISCARD,
		.flags = TPOOL_MEM_RECLAIM,
		.ops = &ops,
	};
	struct tpool *pool = tpool_create(&config, "starved");
	struct tpool_timed_task timed;

	if (IS_ERR(pool))
		return PTR_ERR(pool);
	tpool_timed_task_init(&timed, announce, count_drop);

	fail_every_allocation(true);
	take_every_kworker();
	EXPECT(!tpool_schedule(pool, &timed, KTIME_MAX));
	for (int i = 0; i < ARRAY_SIZE(tasks); i++) {
		tpool_task_init(&tasks[i].task, count_run, count_drop);
		EXPECT(!tpool_submit_atomic(pool, &tasks[i].task));
	}
	EXPECT(!tpool_flush(pool));
	tpool_destroy(pool);
	EXPECT(timer_delete_sync(&give_up));
	EXPECT(work_pending(&keepers[ARRAY_SIZE(keepers) - 2]));
	free_kworkers(NULL);
	fail_every_allocation(false);

	for (int i = 0; i < ARRAY_SIZE(keepers); i++)
		flush_work(&keepers[i]);
	for (int i = 0; i < ARRAY_SIZE(tasks); i++)
		atomic_add(atomic_read(&tasks[i].runs), &endings);
	EXPECT(atomic_read(&endings) == ARRAY_SIZE(tasks) + 2);
	return 0;
}

static struct scenario scenarios[] = {
	SCENARIO(create),
	SCENARIO(reconfigure),
	SCENARIO(spawn),
	SCENARIO(spawn_starved),
	SCENARIO(reclaim),
	SCENARIO(delay),
	SCENARIO(destroy_without_kworkers),
	{}
};

static int __init starved_init(void)
{
	scenarios_add(scenarios);
	return 0;
}
module_init(starved_init);

static void __exit starved_exit(void)
{
	scenarios_remove();
}
module_exit(starved_exit);

MODULE_DESCRIPTION("Test client of tpool that runs out of memory");
MODULE_LICENSE("GPL");
