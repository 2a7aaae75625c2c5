/* SPDX-License-Identifier: GPL-2.0 */
/* A worker, as far as the core is concerned. */
#ifndef _TPOOL_WORKER_H
#define _TPOOL_WORKER_H

#include <linux/sched/signal.h>

#include "core/call.h"

/* The flags of a thread that a task might set and forget. */
#define TPOOL_THREAD_FLAGS (PF_MEMALLOC | PF_MEMALLOC_NOFS | PF_MEMALLOC_NOIO | PF_MEMALLOC_PIN | \
			    PF_LOCAL_THROTTLE | PF_NOFREEZE)

/* Sets the bits in @mask to those of @flags. */
static inline void tpool_set_thread_flags(unsigned int flags, unsigned int mask)
{
	/* Only this thread writes them. The scheduler and the freezer read them, unmarked. */
	data_race(current->flags = (current->flags & ~mask) | (flags & mask));
}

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
	unsigned long cpus;		/* never matches if one word does not hold them all */
};

struct tpool_worker {
	struct tpool_call call;
	struct tpool_shard *shard;	/* I */
	struct task_struct *thread;	/* I: we hold a reference */
	struct tpool_clean_thread clean;	/* T */
	void *data;			/* T */
	u64 gave_way_until;		/* T: by local_clock() */
	unsigned int gave_way_ns;	/* T */
	bool in_inline_run;		/* T */
	bool has_left;			/* T: only its thread remains */
	enum tpool_worker_state state;	/* L: read without it when polling */
	unsigned long idle_since;	/* L */
	struct list_head link;		/* L: on shard->idle, or among those to be joined */
};

static __always_inline bool tpool_priority_is_clean(const struct tpool_clean_thread *clean)
{
	/* Others change these under the scheduler's locks. What is missed is seen the next time. */
	return data_race(current->normal_prio == clean->normal_prio &&
			 current->policy == clean->policy);
}

/* False also if the thread is to give up its CPU. */
static __always_inline bool tpool_thread_is_clean(const struct tpool_clean_thread *clean)
{
	return likely(!((current->flags ^ clean->flags) & TPOOL_THREAD_FLAGS)) &&
	       likely(tpool_priority_is_clean(clean)) &&
	       /* As the priority. */
	       likely(data_race(cpumask_bits(&current->cpus_mask)[0]) == clean->cpus) &&
	       likely(!(read_thread_flags() & (_TIF_SIGPENDING | _TIF_NEED_RESCHED)));
}

#endif /* _TPOOL_WORKER_H */
