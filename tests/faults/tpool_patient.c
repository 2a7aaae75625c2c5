// SPDX-License-Identifier: GPL-2.0
/* Processes that wait, uninterruptibly, behind tasks that are slow or stuck. */

#include <linux/slab.h>

#include "scenario.h"

#define TASKS	45
#define TASK_MS	100

struct line {
	struct tpool *pool;
	struct tpool_group group;
	struct tpool_task tasks[TASKS];
};

static DECLARE_COMPLETION(released);

static void be_slow(struct tpool_task *task)
{
	schedule_timeout_idle(msecs_to_jiffies(TASK_MS));
}

static void be_stuck(struct tpool_task *task)
{
	wait_for_completion_state(&released, TASK_IDLE);
}

static void flush(struct line *line)
{
	EXPECT(!tpool_flush(line->pool));
}

static void drain(struct line *line)
{
	EXPECT(!tpool_drain(line->pool));
}

static void destroy(struct line *line)
{
	tpool_destroy(xchg(&line->pool, NULL));
}

static void group_shutdown(struct line *line)
{
	tpool_group_shutdown(&line->group);
}

static void group_flush(struct line *line)
{
	EXPECT(!tpool_group_flush(&line->group));
}

static void flush_task(struct line *line)
{
	EXPECT(tpool_flush_task(line->pool, &line->tasks[TASKS - 1]) == 1);
}

static void (*const waits[])(struct line *line) = {
	flush, drain, destroy, group_shutdown, group_flush, flush_task,
};

static u32 nr_waits = ARRAY_SIZE(waits);

static int wait_behind(tpool_run_fn run, unsigned int wait)
{
	struct tpool_config config = TPOOL_SINGLE;
	struct line *line;
	int err;

	if (wait >= nr_waits)
		return -EINVAL;
	line = kzalloc(sizeof(*line), GFP_KERNEL);
	if (!line)
		return -ENOMEM;
	line->pool = tpool_create(&config, "patient%u", wait);
	err = PTR_ERR_OR_ZERO(line->pool);
	if (!err) {
		tpool_group_init(&line->group, line->pool);
		for (int i = 0; i < TASKS; i++) {
			tpool_task_init(&line->tasks[i], run, NULL);
			tpool_task_set_group(&line->tasks[i], &line->group);
			EXPECT(!tpool_submit(line->pool, &line->tasks[i]));
		}
		waits[wait](line);
		EXPECT(!line->pool || stats_of(line->pool).completed == TASKS);
		tpool_destroy(line->pool);
	}
	kfree(line);
	return err;
}

static int wait_behind_slow_tasks(unsigned int wait)
{
	return wait_behind(be_slow, wait);
}

static int wait_behind_a_stuck_task(unsigned int wait)
{
	return wait_behind(be_stuck, wait);
}

static int release(unsigned int unused)
{
	complete_all(&released);
	return 0;
}

static struct scenario scenarios[] = {
	SCENARIO(wait_behind_slow_tasks),
	SCENARIO(wait_behind_a_stuck_task),
	SCENARIO(release),
	{}
};

static int __init patient_init(void)
{
	scenarios_add(scenarios);
	debugfs_create_u32("nr_waits", 0400, scenario_folder, &nr_waits);
	return 0;
}
module_init(patient_init);

static void __exit patient_exit(void)
{
	scenarios_remove();
}
module_exit(patient_exit);

MODULE_DESCRIPTION("Test client of tpool for the hung task detector");
MODULE_LICENSE("GPL");
