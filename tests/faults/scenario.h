/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Lets a shell test run a module's scenarios. Each is a file in the module's
 * debugfs folder: writing a number runs it, in the writer's own process, and
 * the write fails with its error. scenario.sh is the other side.
 */
#ifndef _SCENARIO_H
#define _SCENARIO_H

#include <linux/debugfs.h>
#include <linux/module.h>

#include "tpool.h"

/* Long enough for any machine; only a failing test waits for it. */
#define PATIENCE (120 * HZ)

struct scenario {
	const char *name;
	int (*play)(unsigned int argument);
};

#define SCENARIO(function) { #function, function }

static struct dentry *scenario_folder;
static atomic_t unmet_expectations;

/* Fails the scenario in progress, which goes on so that it can clean up. */
#define EXPECT(condition) expect(condition, #condition, __LINE__)

static inline bool expect(bool holds, const char *text, int line)
{
	if (!holds) {
		pr_err(KBUILD_MODNAME ": line %d expected %s\n", line, text);
		atomic_inc(&unmet_expectations);
	}
	return holds;
}

static ssize_t scenario_write(struct file *file, const char __user *text, size_t size, loff_t *pos)
{
	const struct scenario *scenario = file->private_data;
	unsigned int argument;
	int err;

	err = kstrtouint_from_user(text, size, 10, &argument) ?: scenario->play(argument);
	if (atomic_read(&unmet_expectations))
		return -EPROTO;
	return err ?: size;
}

static const struct file_operations scenario_fops = {
	.owner = THIS_MODULE,
	.open = simple_open,
	.write = scenario_write,
};

/* The list ends with an empty entry. */
static inline void scenarios_add(struct scenario *list)
{
	scenario_folder = debugfs_create_dir(KBUILD_MODNAME, NULL);
	for (; list->name; list++)
		debugfs_create_file(list->name, 0200, scenario_folder, list, &scenario_fops);
}

static inline void scenarios_remove(void)
{
	debugfs_remove(scenario_folder);
}

static inline struct tpool_stats stats_of(struct tpool *pool)
{
	struct tpool_stats stats;

	tpool_get_stats(pool, &stats);
	return stats;
}

/* A task that counts its runs. */
struct counted {
	struct tpool_task task;
	atomic_t runs;
};

static inline void count_run(struct tpool_task *task)
{
	atomic_inc(&container_of(task, struct counted, task)->runs);
}

static inline struct tpool_task *counted_init(struct counted *counted)
{
	atomic_set(&counted->runs, 0);
	tpool_task_init(&counted->task, count_run, NULL);
	return &counted->task;
}

#endif /* _SCENARIO_H */
