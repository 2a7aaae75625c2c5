// SPDX-License-Identifier: GPL-2.0
/* A freezable pool whose tasks are asleep in every call that waits, when the system suspends. */

#include <linux/delay.h>
#include <linux/iopoll.h>

#include "sleep_device.h"

/* Past the time that running tasks get to finish. */
#define TOO_LATE_MS 2500

/* A pool whose only worker is held by a future in a group, and a task that waits for that. */
struct stage {
	struct tpool *pool;
	struct tpool_future held;
	struct tpool_group group;
	struct counted extra;
	struct tpool_task waiter;
	struct task_struct *thread;
	int result;
	atomic_t endings;
};

static DECLARE_COMPLETION(holding);
static DECLARE_COMPLETION(released);
static DECLARE_COMPLETION(preparing);

static long hold(struct tpool_future *future)
{
	complete(&holding);
	return wait_for_completion_state(&released, TASK_IDLE);
}

static int start_slowly(struct tpool *pool, void **unused)
{
	return wait_for_completion_state(&released, TASK_IDLE);
}

static const struct tpool_ops slow_start = { .worker_start = start_slowly };

static int submit(struct stage *s)
{
	return tpool_submit(s->pool, &s->extra.task);
}

static int submit_batch(struct stage *s)
{
	struct tpool_task *task = &s->extra.task;

	return tpool_submit_batch(s->pool, &task, 1) != 1;
}

static int submit_timeout(struct stage *s)
{
	return tpool_submit_timeout(s->pool, &s->extra.task, PATIENCE);
}

static int future_wait(struct stage *s)
{
	return tpool_future_wait(&s->held, MAX_SCHEDULE_TIMEOUT, NULL);
}

static int group_wait(struct stage *s)
{
	return tpool_group_wait(&s->group, MAX_SCHEDULE_TIMEOUT);
}

static int group_shutdown(struct stage *s)
{
	tpool_group_shutdown(&s->group);
	return 0;
}

static int flush(struct stage *s)
{
	return tpool_flush(s->pool);
}

static int drain(struct stage *s)
{
	return tpool_drain(s->pool);
}

static int cancel_sync(struct stage *s)
{
	return tpool_cancel_sync(s->pool, &s->held.task);
}

static int disable_sync(struct stage *s)
{
	return tpool_disable_sync(s->pool, &s->held.task);
}

static int flush_task(struct stage *s)
{
	return tpool_flush_task(s->pool, &s->held.task) != 1;
}

static int group_flush(struct stage *s)
{
	return tpool_group_flush(&s->group);
}

static int submit_to_full_lane(struct stage *s)
{
	struct tpool_group_config config = { .max_running = 1 };

	tpool_task_set_group(&s->extra.task, &s->group);
	return tpool_group_configure(&s->group, &config) ?: submit(s);
}

static int await_termination(struct stage *s)
{
	tpool_shutdown(s->pool);
	return tpool_await_termination(s->pool, MAX_SCHEDULE_TIMEOUT);
}

static int destroy(struct stage *s)
{
	tpool_destroy(xchg(&s->pool, NULL));
	return 0;
}

static int create(struct stage *s)
{
	struct tpool_config config = {
		.max_size = 1, .flags = TPOOL_MEM_RECLAIM, .ops = &slow_start,
	};
	struct tpool *pool = tpool_create(&config, "created");

	tpool_destroy(pool);
	return PTR_ERR_OR_ZERO(pool);
}

static int prestart(struct stage *s)
{
	struct tpool_config config = { .core_size = 1, .max_size = 1, .ops = &slow_start };
	struct tpool *pool = tpool_create(&config, "prestarted");
	int started = IS_ERR(pool) ? 0 : tpool_prestart(pool);

	tpool_destroy(pool);
	return started != 1;
}

/* Each returns 0 if all went as it should. */
static const struct {
	int (*call)(struct stage *s);
	int extra_runs;
} waits[] = {
	{ submit, 1 }, { submit_batch, 1 }, { submit_timeout, 1 }, { future_wait }, { group_wait },
	{ group_shutdown }, { flush }, { drain }, { cancel_sync }, { await_termination },
	{ destroy }, { create }, { prestart }, { disable_sync }, { flush_task }, { group_flush },
	{ submit_to_full_lane, 1 },
};

static struct stage stages[ARRAY_SIZE(waits)];
static struct tpool *waiters;
static unsigned int release_ms;
static bool late;

static void wait_on_stage(struct tpool_task *task)
{
	struct stage *s = container_of(task, struct stage, waiter);

	WRITE_ONCE(s->thread, current);
	if (late) {
		wait_for_completion(&preparing);
		msleep(TOO_LATE_MS);
	}
	s->result = waits[s - stages].call(s);
	atomic_inc_return(&s->endings);
}

static bool is_asleep(struct stage *s)
{
	struct task_struct *thread = READ_ONCE(s->thread);

	return thread && !READ_ONCE(thread->on_rq);
}

/* @flags are those of the pools that are waited for. */
static int begin_waits(unsigned int flags)
{
	struct tpool_config config = { .max_size = ARRAY_SIZE(waits), .flags = TPOOL_FREEZABLE };
	struct tpool_config full = {
		.core_size = 1, .max_size = 1, .policy = TPOOL_POLICY_BLOCK, .flags = flags,
	};
	bool asleep;

	waiters = tpool_create(&config, "waiters");
	if (IS_ERR(waiters))
		return PTR_ERR(waiters);
	for (struct stage *s = stages; s < stages + ARRAY_SIZE(stages); s++) {
		s->pool = tpool_create(&full, "stage%td", s - stages);
		if (IS_ERR(s->pool))
			return PTR_ERR(s->pool);
		tpool_group_init(&s->group, s->pool);
		tpool_future_init(&s->held, hold);
		tpool_task_set_group(&s->held.task, &s->group);
		counted_init(&s->extra);
		tpool_task_init(&s->waiter, wait_on_stage, NULL);

		if (!EXPECT(!tpool_submit(s->pool, &s->held.task)))
			break;
		wait_for_completion(&holding);
		EXPECT(!tpool_submit(waiters, &s->waiter));
		EXPECT(!read_poll_timeout(is_asleep, asleep, asleep, USEC_PER_MSEC,
					  jiffies_to_usecs(PATIENCE), false, s));
	}
	return 0;
}

static int wait_for_ordinary_pools(unsigned int unused)
{
	return begin_waits(0);
}

static int wait_for_freezable_pools(unsigned int unused)
{
	return begin_waits(TPOOL_FREEZABLE);
}

static int wait_only_late_in_the_freeze(unsigned int unused)
{
	late = true;
	return begin_waits(0);
}

static int release_during_the_freeze(unsigned int ms)
{
	release_ms = ms;
	return 0;
}

static void release(struct work_struct *unused)
{
	complete_all(&released);
}

static DECLARE_DELAYED_WORK(release_work, release);

static void on_prepare(void)
{
	complete_all(&preparing);
	if (release_ms)
		schedule_delayed_work(&release_work, msecs_to_jiffies(release_ms));
}

/* A task that has not ended would still hold its driver's locks. */
static void on_suspend(void)
{
	for (struct stage *s = stages; s < stages + ARRAY_SIZE(stages); s++)
		if (!EXPECT(atomic_read(&s->endings) == !!release_ms))
			pr_err(KBUILD_MODNAME ": that is in %ps\n", waits[s - stages].call);
}

static void on_resume(void)
{
}

static int expect_one_ending_each(unsigned int unused)
{
	EXPECT(suspends == 1);
	complete_all(&released);
	EXPECT(!tpool_flush(waiters));
	for (struct stage *s = stages; s < stages + ARRAY_SIZE(stages); s++) {
		tpool_destroy(xchg(&s->pool, NULL));
		if (!EXPECT(atomic_read(&s->endings) == 1 && !s->result &&
			    atomic_read(&s->extra.runs) == waits[s - stages].extra_runs))
			pr_err(KBUILD_MODNAME ": that is in %ps\n", waits[s - stages].call);
	}
	return 0;
}

static struct scenario scenarios[] = {
	SCENARIO(wait_for_ordinary_pools),
	SCENARIO(wait_for_freezable_pools),
	SCENARIO(wait_only_late_in_the_freeze),
	SCENARIO(release_during_the_freeze),
	SCENARIO(expect_one_ending_each),
	{}
};

static int __init freezer_init(void)
{
	return sleep_device_add(scenarios);
}
module_init(freezer_init);

static void __exit freezer_exit(void)
{
	sleep_device_remove();
	cancel_delayed_work_sync(&release_work);
	complete_all(&preparing);
	complete_all(&released);
	tpool_destroy(waiters);
	for (struct stage *s = stages; s < stages + ARRAY_SIZE(stages); s++)
		tpool_destroy(s->pool);
}
module_exit(freezer_exit);

MODULE_DESCRIPTION("Test client of tpool whose tasks wait while the system suspends");
MODULE_LICENSE("GPL");
