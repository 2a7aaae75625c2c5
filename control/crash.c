// SPDX-License-Identifier: GPL-2.0
/* These take no lock and follow no pointer to a task, since anything may be broken by now. */

#include "control/crash.h"

#include <linux/kdebug.h>
#include <linux/panic_notifier.h>

#include "core/context.h"
#include "core/debug.h"

static void name_the_task(void)
{
	struct tpool_worker *worker = tpool_thread_worker();

	if (!worker)
		return;
	if (worker->call.task)
		pr_emerg("%s: this worker was running %ps\n", worker->shard->pool->name,
			 worker->call.function);
	else
		pr_emerg("%s: this worker was between tasks\n", worker->shard->pool->name);
}

static int on_die(struct notifier_block *block, unsigned long event, void *unused)
{
	if (event == DIE_OOPS)
		name_the_task();
	return NOTIFY_DONE;
}

static int on_panic(struct notifier_block *block, unsigned long event, void *unused)
{
	name_the_task();
	return NOTIFY_DONE;
}

static struct notifier_block die_block = { .notifier_call = on_die };
static struct notifier_block panic_block = { .notifier_call = on_panic };

void __init tpool_crash_init(void)
{
	register_die_notifier(&die_block);
	atomic_notifier_chain_register(&panic_notifier_list, &panic_block);
}

void tpool_crash_exit(void)
{
	atomic_notifier_chain_unregister(&panic_notifier_list, &panic_block);
	unregister_die_notifier(&die_block);
}
