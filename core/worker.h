/* SPDX-License-Identifier: GPL-2.0 */
/* A worker, as far as the core is concerned. */
#ifndef _TPOOL_WORKER_H
#define _TPOOL_WORKER_H

#include <linux/sched/signal.h>

#include "core/call.h"

/* The flags of a thread that a task might set and forget. */
#define TPOOL_THREAD_FLAGS (PF_MEMALLOC | PF_MEMALLOC_NOFS | PF_MEMALLOC_NOIO | PF_MEMALLOC_PIN | \
			    PF_LOCAL_THROTTLE | PF_NOFREEZE)

enum tpool_worker_state {
	TPOOL_WORKER_AWAKE,
	TPOOL_WORKER_POLLING,
	TPOOL_WORKER_ASLEEP,
	TPOOL_WORKER_RETIRED,
};

/* How each task is to find its thread, in the form that is quickest to compare. */
struct tpool_clean_thread {
	unsigned int flags;
	int normal_prio;
	unsigned int policy;
	bool many_cpus;			/* one word does not hold them all */
	struct cpumask *cpus;
	unsigned long first_cpus;
};

struct tpool_worker {
	struct tpool_call call;
	struct tpool_shard *shard;	/* I */
	struct task_struct *thread;	/* I: we hold a reference */
	struct tpool_clean_thread clean;	/* T */
	void *data;			/* T */
	bool in_inline_run;		/* T */
	bool has_left;			/* T: only its thread remains */
	enum tpool_worker_state state;	/* L: read without it when polling */
	unsigned long idle_since;	/* L */
	struct list_head link;		/* L: on shard->idle, or among those to be joined */
};

/* The scheduler's fields change under locks of its own. A change seen late is seen next time. */
static __always_inline bool tpool_thread_is_clean(const struct tpool_clean_thread *clean)
{
	struct task_struct *thread = current;

	return !((thread->flags ^ clean->flags) & TPOOL_THREAD_FLAGS) &&
	       data_race(thread->normal_prio) == clean->normal_prio &&
	       data_race(thread->policy) == clean->policy && !task_sigpending(thread) &&
	       data_race(cpumask_bits(&thread->cpus_mask)[0]) == clean->first_cpus &&
	       (likely(!clean->many_cpus) ||
		data_race(cpumask_equal(&thread->cpus_mask, clean->cpus)));
}

#endif /* _TPOOL_WORKER_H */
