// SPDX-License-Identifier: GPL-2.0
/*
 * A client that shell suites drive by writing "VERB POOL [COUNT]" to its
 * parameter "command". A write returns when the command is done.
 */
#include <linux/completion.h>
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "tpool.h"

#define NAP_US 3000
#define SPIN_MS 100

struct puppet {
	struct list_head link;		/* under the module's parameter lock */
	struct tpool *pool;
	struct completion released;
	struct job *last;		/* the newest, which is gone once it has run */
	char name[TPOOL_NAME_SIZE];
};

struct job {
	struct tpool_task task;
	struct puppet *puppet;
};

static LIST_HEAD(puppets);

/* Jobs free themselves, so that KASAN sees an observer that looks at one too late. */
static void puppet_quick(struct tpool_task *task)
{
	kfree(container_of(task, struct job, task));
}

static void puppet_nap(struct tpool_task *task)
{
	puppet_quick(task);
	usleep_range(NAP_US, NAP_US + 100);
}

/* By the thread's own account, so that a busy host cannot shorten it. */
static void puppet_spin(struct tpool_task *task)
{
	u64 until = READ_ONCE(current->se.sum_exec_runtime) + SPIN_MS * NSEC_PER_MSEC;

	puppet_quick(task);
	while (READ_ONCE(current->se.sum_exec_runtime) < until)
		cond_resched();
}

static void puppet_stuck(struct tpool_task *task)
{
	struct puppet *puppet = container_of(task, struct job, task)->puppet;

	puppet_quick(task);
	wait_for_completion_interruptible(&puppet->released);
}

static void puppet_drop(struct tpool_task *task, enum tpool_drop_reason why)
{
	puppet_quick(task);
}

static int submit(struct puppet *puppet, tpool_run_fn run, unsigned int count)
{
	while (count--) {
		struct job *job = kmalloc(sizeof(*job), GFP_KERNEL);
		int err;

		if (!job)
			return -ENOMEM;
		job->puppet = puppet;
		tpool_task_init(&job->task, run, puppet_drop);
		err = tpool_submit(puppet->pool, &job->task);
		if (err) {
			kfree(job);
			return err;
		}
		puppet->last = job;
	}
	return 0;
}

/* Only while no worker is free: a job that ran would be gone. */
static int cancel_last(struct puppet *puppet)
{
	struct job *job = puppet->last;

	puppet->last = NULL;
	if (!job || !tpool_cancel(puppet->pool, &job->task))
		return -ESRCH;
	kfree(job);
	return 0;
}

/* The name "default" gives a puppet on the shared pool. */
static int create(const char *name, unsigned int flags, enum tpool_scope scope)
{
	struct tpool_config config = TPOOL_FIXED(1);
	struct puppet *puppet = kzalloc(sizeof(*puppet), GFP_KERNEL);

	if (!puppet)
		return -ENOMEM;
	config.flags = flags;
	config.scope = scope;
	if (!strcmp(name, "default"))
		puppet->pool = tpool_default;
	else
		puppet->pool = tpool_create(&config, "%s", name);
	if (IS_ERR(puppet->pool)) {
		int err = PTR_ERR(puppet->pool);

		kfree(puppet);
		return err;
	}
	init_completion(&puppet->released);
	strscpy(puppet->name, name, sizeof(puppet->name));
	list_add(&puppet->link, &puppets);
	return 0;
}

static void destroy(struct puppet *puppet)
{
	complete_all(&puppet->released);
	if (puppet->pool == tpool_default)
		tpool_flush(puppet->pool);
	else
		tpool_destroy(puppet->pool);
	list_del(&puppet->link);
	kfree(puppet);
}

static int obey(struct puppet *puppet, const char *verb, unsigned int count)
{
	if (!strcmp(verb, "quick"))
		return submit(puppet, puppet_quick, count);
	if (!strcmp(verb, "nap"))
		return submit(puppet, puppet_nap, count);
	if (!strcmp(verb, "spin"))
		return submit(puppet, puppet_spin, count);
	if (!strcmp(verb, "stick"))
		return submit(puppet, puppet_stuck, count);
	if (!strcmp(verb, "cancel"))
		return submit(puppet, puppet_quick, 1) ?: cancel_last(puppet);
	if (!strcmp(verb, "cancel_last"))
		return cancel_last(puppet);
	if (!strcmp(verb, "drain"))
		return tpool_drain(puppet->pool);

	if (!strcmp(verb, "release"))
		complete_all(&puppet->released);
	else if (!strcmp(verb, "shutdown"))
		tpool_shutdown(puppet->pool);
	else if (!strcmp(verb, "destroy"))
		destroy(puppet);
	else
		return -EINVAL;
	return 0;
}

static int command_set(const char *text, const struct kernel_param *param)
{
	char verb[16], name[TPOOL_NAME_SIZE];
	unsigned int count = 1;
	struct puppet *puppet;

	if (sscanf(text, "%15s %63s %u", verb, name, &count) < 2)
		return -EINVAL;
	if (!strcmp(verb, "create"))
		return create(name, 0, TPOOL_SCOPE_SYSTEM);
	if (!strcmp(verb, "create_per_cpu"))
		return create(name, TPOOL_STRICT, TPOOL_SCOPE_CPU);
	if (!strcmp(verb, "create_locked"))
		return create(name, TPOOL_LOCK_SIZE | TPOOL_LOCK_QUEUE | TPOOL_LOCK_POLICY |
			      TPOOL_LOCK_GROWTH, TPOOL_SCOPE_SYSTEM);

	list_for_each_entry(puppet, &puppets, link)
		if (!strcmp(puppet->name, name))
			return obey(puppet, verb, count);
	return -ENOENT;
}

static const struct kernel_param_ops command_ops = { .set = command_set };
module_param_cb(command, &command_ops, NULL, 0200);
MODULE_PARM_DESC(command, "VERB POOL [COUNT]");

static void __exit puppet_exit(void)
{
	struct puppet *puppet, *next;

	list_for_each_entry_safe(puppet, next, &puppets, link)
		destroy(puppet);
}
module_exit(puppet_exit);

MODULE_DESCRIPTION("Pools and tasks on a shell script's command");
MODULE_LICENSE("GPL");
