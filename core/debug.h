/* SPDX-License-Identifier: GPL-2.0 */
/* Tells of mistakes, and lets lockdep see that a wait for a task is one for its locks. */
#ifndef _TPOOL_DEBUG_H
#define _TPOOL_DEBUG_H

#include <linux/rcupdate.h>

#include "core/call.h"

#undef pr_fmt
#define pr_fmt(fmt) "tpool: " fmt

/* What a task may leave behind in its thread. Each is logged once for a pool. */
enum tpool_residue {
	TPOOL_LEFT_FLAGS,
	TPOOL_LEFT_SIGNAL,
	TPOOL_LEFT_PRIORITY,
	TPOOL_LEFT_CPUS,
};

__printf(3, 4) void tpool_complain(const char *name, const char *subject, const char *fmt, ...);
void tpool_report_residue(struct tpool *pool, void *function, enum tpool_residue residue);
void tpool_report_leak(struct tpool *pool, void *function);

static __always_inline bool tpool_in_rcu_reader(void)
{
#ifdef CONFIG_DEBUG_LOCK_ALLOC
	if (debug_locks && lock_is_held(&rcu_lock_map) == LOCK_STATE_HELD)
		return true;
#endif
	return rcu_preempt_depth();
}

/* A callback that may sleep has returned. */
static __always_inline void tpool_check_atomic(struct tpool *pool, const struct tpool_call *call)
{
	if (unlikely(preempt_count() || irqs_disabled() || tpool_in_rcu_reader()))
		tpool_report_leak(pool, call->function);
}

/* A run holds one pseudo-lock of each class, and a wait for it takes one. */
enum tpool_dependency {
	TPOOL_DEP_POOL,
	TPOOL_DEP_FUNCTION,
	TPOOL_DEP_GROUP,
	TPOOL_NR_DEPS,
};

struct tpool_run_deps {
	struct lockdep_map maps[TPOOL_NR_DEPS];
	int depth;
};

#ifdef CONFIG_LOCKDEP
void tpool_lockdep_enter(struct tpool_run_deps *deps, struct tpool *pool,
			 const struct tpool_call *call);
void tpool_lockdep_exit(struct tpool_run_deps *deps, struct tpool *pool,
			const struct tpool_call *call);
void tpool_lockdep_wait(enum tpool_dependency dependency, void *key);
#else
static inline void tpool_lockdep_enter(struct tpool_run_deps *deps, struct tpool *pool,
				       const struct tpool_call *call)
{
}

static inline void tpool_lockdep_exit(struct tpool_run_deps *deps, struct tpool *pool,
				      const struct tpool_call *call)
{
}

static inline void tpool_lockdep_wait(enum tpool_dependency dependency, void *key)
{
}
#endif

#endif /* _TPOOL_DEBUG_H */
