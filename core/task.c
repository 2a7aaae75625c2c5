// SPDX-License-Identifier: GPL-2.0
/* Making tasks, and what a client may ask or change of one. */

#include "core/task.h"

#include <linux/percpu.h>

#include "core/claim.h"
#include "core/debug.h"

static const struct tpool_kind plain_kind;

const struct tpool_kind *tpool_kinds[__TPOOL_KIND_ROW + 1] __ro_after_init = {
	[TPOOL_TASK_PLAIN] = &plain_kind,
};

static DEFINE_PER_CPU(u64, tasks_made);

void tpool_task_init(struct tpool_task *task, tpool_run_fn run, tpool_drop_fn drop)
{
	unsigned int cpu = get_cpu();
	u64 serial = this_cpu_inc_return(tasks_made) * nr_cpu_ids + cpu;

	put_cpu();
	atomic_set(&task->claim, 0);
	task->id = serial << BITS_PER_TYPE(task->kind);
	task->kind = TPOOL_TASK_PLAIN;
	task->state = TPOOL_TASK_UNPLACED;
	task->priority = 0;
	task->run = run;
	task->group = NULL;
	task->drop = drop;
}

static bool may_change(struct tpool_task *task, const char *subject)
{
	/* Pairs with tpool_release(). */
	if (!(atomic_read_acquire(&task->claim) & TPOOL_CLAIM_OWNED))
		return true;
	tpool_complain("task", subject, "%ps is pending, and stays as it is", tpool_function(task));
	return false;
}

void tpool_task_set_priority(struct tpool_task *task, int priority)
{
	if (may_change(task, "priority"))
		task->priority = priority;
}

void tpool_task_set_group(struct tpool_task *task, struct tpool_group *group)
{
	if (may_change(task, "group"))
		task->group = group;
}

bool tpool_task_pending(const struct tpool_task *task)
{
	/* Pairs with tpool_release(). */
	return atomic_read_acquire(&task->claim) & TPOOL_CLAIM_OWNED &&
	       tpool_state_is_pending(READ_ONCE(task->state));
}

bool __tpool_task_is_valid(struct tpool *pool, const struct tpool_task *task)
{
	if (!task->run)
		tpool_complain(pool->name, "run", "the task's function is NULL");
	else if (task->group->pool != pool)
		tpool_complain(pool->name, "group", "that of %ps belongs to another pool",
			       tpool_function(task));
	else if (READ_ONCE(task->group->config.done))
		tpool_complain(pool->name, "group",
			       "that of %ps has done, and so takes only plain tasks",
			       tpool_function(task));
	else
		return true;
	return false;
}
