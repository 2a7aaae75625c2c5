// SPDX-License-Identifier: GPL-2.0
/* A driver that manages its freezable pools from its suspend or resume callback. */

#include <linux/delay.h>

#include "sleep_device.h"

/* A freezable pool, with its workers started, and what a callback does to it. */
struct stage {
	struct tpool *pool;
	struct tpool_timed_task timed;
	struct work_struct work;
	struct completion done;
};

static const struct tpool_config freezable = {
	.core_size = 2, .max_size = 2, .queue_capacity = 1, .flags = TPOOL_FREEZABLE,
};

static void destroy(struct stage *s)
{
	tpool_destroy(xchg(&s->pool, NULL));
}

static void await_termination(struct stage *s)
{
	tpool_shutdown(s->pool);
	EXPECT(!tpool_await_termination(s->pool, MAX_SCHEDULE_TIMEOUT));
}

static void flush_and_tune(struct stage *s)
{
	struct tpool_config config = freezable;

	config.core_size = 1;
	config.max_size = 1;
	config.nice = 1;
	EXPECT(!tpool_flush(s->pool) && !tpool_drain(s->pool));
	EXPECT(!tpool_reconfigure(s->pool, &config));
	EXPECT(!tpool_set_cpumask(s->pool, cpumask_of(0)));
	destroy(s);
}

static void replace(struct stage *s)
{
	struct tpool *pool = tpool_create(&freezable, "born_frozen");

	EXPECT(!IS_ERR(pool) && tpool_prestart(pool) == 2);
	tpool_destroy(pool);
}

static void replace_with_shards(struct stage *s)
{
	struct tpool_config config = freezable;
	struct tpool *pool;

	config.scope = TPOOL_SCOPE_CPU;
	config.flags |= TPOOL_MEM_RECLAIM;
	pool = tpool_create(&config, "born_sharded");
	EXPECT(!IS_ERR(pool));
	tpool_destroy(pool);
}

static void cancel_and_destroy(struct stage *s)
{
	EXPECT(tpool_cancel_sync(s->pool, &s->timed.task));
	destroy(s);
}

static void drop_and_destroy(struct stage *s)
{
	tpool_shutdown_now(s->pool);
	destroy(s);
}

static const struct {
	void (*act)(struct stage *s);
	bool busy;			/* until it is frozen */
} acts[] = {
	{ destroy }, { await_termination }, { flush_and_tune }, { replace },
	{ replace_with_shards }, { cancel_and_destroy, true }, { drop_and_destroy, true },
};

static struct stage stages[ARRAY_SIZE(acts)];
static enum { NEVER, IN_SUSPEND, IN_RESUME } when;
static struct tpool *waiting;
static struct counted latecomer;

static void work_a_while(struct tpool_task *task)
{
	msleep(20);
}

static void forget(struct tpool_task *task, enum tpool_drop_reason why)
{
}

static void act(struct work_struct *work)
{
	struct stage *s = container_of(work, struct stage, work);

	acts[s - stages].act(s);
	complete(&s->done);
}

static int set_stages(void)
{
	for (struct stage *s = stages; s < stages + ARRAY_SIZE(stages); s++) {
		s->pool = tpool_create(&freezable, "stage%td", s - stages);
		if (IS_ERR(s->pool))
			return PTR_ERR(s->pool);
		EXPECT(tpool_prestart(s->pool) == 2);
		INIT_WORK(&s->work, act);
		init_completion(&s->done);
		tpool_timed_task_init(&s->timed, work_a_while, forget);
		if (acts[s - stages].busy)
			EXPECT(!tpool_schedule_at_rate(s->pool, &s->timed, 0, NSEC_PER_MSEC));
	}
	return 0;
}

/* Through work items, so that a call which waits for the thaw fails the test and no more. */
static void act_on_every_stage(void)
{
	long left = PATIENCE;

	for (struct stage *s = stages; s < stages + ARRAY_SIZE(stages); s++)
		queue_work(system_long_wq, &s->work);
	for (struct stage *s = stages; s < stages + ARRAY_SIZE(stages); s++) {
		left = wait_for_completion_timeout(&s->done, left);
		if (!EXPECT(left))
			pr_err(KBUILD_MODNAME ": that is in %ps\n", acts[s - stages].act);
	}
}

static void on_prepare(void)
{
}

static void on_suspend(void)
{
	if (when == IN_SUSPEND)
		act_on_every_stage();
	if (waiting)
		EXPECT(!tpool_submit(waiting, counted_init(&latecomer)));
}

static void on_resume(void)
{
	if (when == IN_RESUME)
		act_on_every_stage();
	EXPECT(!atomic_read(&latecomer.runs));
}

static int act_in_suspend(unsigned int unused)
{
	when = IN_SUSPEND;
	return set_stages();
}

static int act_in_resume(unsigned int unused)
{
	when = IN_RESUME;
	return set_stages();
}

static int submit_in_suspend(unsigned int unused)
{
	waiting = tpool_create(&freezable, "waiting");
	return PTR_ERR_OR_ZERO(waiting);
}

static int expect_one_suspend(unsigned int unused)
{
	EXPECT(suspends == 1);
	return 0;
}

static struct scenario scenarios[] = {
	SCENARIO(act_in_suspend),
	SCENARIO(act_in_resume),
	SCENARIO(submit_in_suspend),
	SCENARIO(expect_one_suspend),
	{}
};

static int __init frozen_init(void)
{
	return sleep_device_add(scenarios);
}
module_init(frozen_init);

static void __exit frozen_exit(void)
{
	sleep_device_remove();
	for (struct stage *s = stages; s < stages + ARRAY_SIZE(stages); s++) {
		if (s->work.func)
			flush_work(&s->work);
		tpool_destroy(s->pool);
	}
	tpool_destroy(waiting);
}
module_exit(frozen_exit);

MODULE_DESCRIPTION("Test client of tpool that manages frozen pools");
MODULE_LICENSE("GPL");
