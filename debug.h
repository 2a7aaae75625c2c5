/* SPDX-License-Identifier: GPL-2.0 */
/* Lets lockdep see that waiting for a task is waiting for the locks it takes. */
#ifndef _TPOOL_DEBUG_H
#define _TPOOL_DEBUG_H

#include "internal.h"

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
