// SPDX-License-Identifier: GPL-2.0
/* Tells clients and operators of their own mistakes. */

#include "core/debug.h"

#include <linux/debug_locks.h>
#include <linux/ratelimit.h>

/* Logs why something was refused. The burst is enough for a script's worth of errors. */
void tpool_complain(const char *name, const char *subject, const char *fmt, ...)
{
	static DEFINE_RATELIMIT_STATE(limit, DEFAULT_RATELIMIT_INTERVAL, 50);
	va_list args;
	struct va_format cause = { .fmt = fmt, .va = &args };

	if (!__ratelimit(&limit))
		return;
	va_start(args, fmt);
	pr_err("%s: %s: %pV\n", name, subject, &cause);
	va_end(args);
}

void tpool_report_residue(struct tpool *pool, void *function, enum tpool_residue residue)
{
	static const char *const what[] = {
		[TPOOL_LEFT_FLAGS] = "its thread's flags changed",
		[TPOOL_LEFT_SIGNAL] = "a signal pending",
		[TPOOL_LEFT_PRIORITY] = "another priority",
		[TPOOL_LEFT_CPUS] = "another CPU affinity",
	};

	if (function && !test_and_set_bit(residue, &pool->faults_logged))
		pr_notice("%s: task %ps returned with %s, which is undone\n", pool->name, function,
			  what[residue]);
}

/* Names a task that returned in atomic context, and makes the thread usable again. */
void tpool_report_leak(struct tpool *pool, void *function)
{
	if (tpool_in_rcu_reader())
		WARN_RATELIMIT(1, pr_fmt("%s: task %ps returned inside rcu_read_lock()\n"),
			       pool->name, function);
	while (tpool_in_rcu_reader()) {
		__acquire(RCU);
		rcu_read_unlock();
	}
	if (!preempt_count() && !irqs_disabled())
		return;

	WARN(1, pr_fmt("%s: task %ps returned with %s disabled\n"), pool->name, function,
	     irqs_disabled() ? "interrupts" : "preemption");
	preempt_count_set(0);
	local_irq_enable();
}

#ifdef CONFIG_LOCKDEP
/*
 * A function's address serves as its key: it is static, it goes when its module
 * does, and it takes no room in the task.
 */
static void init_map(struct lockdep_map *map, enum tpool_dependency dependency, void *key)
{
	static const char *const names[] = {
		[TPOOL_DEP_POOL] = "(tpool)",
		[TPOOL_DEP_FUNCTION] = "(tpool task)",
		[TPOOL_DEP_GROUP] = "(tpool group)",
	};

	lockdep_init_map(map, names[dependency], key, 0);
}

void tpool_lockdep_enter(struct tpool_run_deps *deps, struct tpool *pool,
			 const struct tpool_call *call)
{
	void *keys[] = {
		[TPOOL_DEP_POOL] = &pool->key,
		[TPOOL_DEP_FUNCTION] = call->function,
		[TPOOL_DEP_GROUP] = call->group ? call->group->key : NULL,
	};
	int i;

	for (i = 0; i < TPOOL_NR_DEPS; i++) {
		deps->maps[i].key = NULL;
		if (!keys[i])
			continue;
		init_map(&deps->maps[i], i, keys[i]);
		/* As a trylock, so that the three do not come to depend on each other. */
		lock_acquire_exclusive(&deps->maps[i], 0, 1, NULL, _RET_IP_);
	}
	deps->depth = lockdep_depth(current);
}

void tpool_lockdep_exit(struct tpool_run_deps *deps, struct tpool *pool,
			const struct tpool_call *call)
{
	int i;

	if (WARN(lockdep_depth(current) > deps->depth,
		 pr_fmt("%s: task %ps returned with a lock held\n"), pool->name, call->function))
		debug_show_held_locks(current);

	for (i = TPOOL_NR_DEPS - 1; i >= 0; i--)
		if (deps->maps[i].key)
			lock_map_release(&deps->maps[i]);
}

void tpool_lockdep_wait(enum tpool_dependency dependency, void *key)
{
	struct lockdep_map map;
	int i;

	if (!key || !debug_locks)
		return;
	/* A task may wait for another that has the same function or kind of group. */
	for (i = 0; i < lockdep_depth(current); i++)
		if (current->held_locks[i].instance->key == key)
			return;

	init_map(&map, dependency, key);
	lock_map_acquire(&map);
	lock_map_release(&map);
}
#endif
