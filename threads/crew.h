/* SPDX-License-Identifier: GPL-2.0 */
/* The threads of a shard. core/pool.h explains the tags. */
#ifndef _TPOOL_CREW_H
#define _TPOOL_CREW_H

#include <uapi/linux/sched/types.h>

#include "core/worker.h"

/* A worker, with what it takes to start its thread, keep it in shape and join it. */
struct tpool_member {
	struct tpool_worker worker;
	struct list_head sibling;	/* M: on crew->members */
	struct completion running;	/* its thread has begun */
	struct completion placed;	/* and has been given its priority and CPUs */
	bool gone;			/* L: it only waits to be joined */
	/* The rest is T, once it has been placed. */
	unsigned int priority_version;	/* the crew's, when it last took that */
	unsigned int cpus_version;
	struct sched_attr priority;
	bool has_own_cpus;		/* worker_start chose them */
	cpumask_var_t cpus;
};

/* All fields are L unless they say otherwise. */
struct tpool_crew {
	struct tpool_shard *shard;	/* I */
	unsigned int nr_live;		/* of load.threads, those that have started */
	unsigned int nr_starting;	/* threads that have yet to report */
	unsigned int nr_present;	/* from before creation until worker_stop has returned */
	unsigned int nr_unjoined;	/* from before creation until joined */
	bool has_poller;

	unsigned int backoff_ms;	/* 0 unless the last creation failed */
	u64 retry_at;			/* jiffies */
	int spawn_error;
	unsigned int spawn_passes;	/* how often spawn_work has done all that it could */
	struct list_head starters;	/* wait for a report or a pass */
	struct list_head exited;	/* workers to join */
	struct delayed_work spawn_work;
	struct work_struct join_work;
	struct work_struct thaw_work;
	struct timer_list keepalive_timer;

	struct list_head members;	/* M */
	u64 joined_cpu_ns;		/* M: the CPU time of those that are no more */
	cpumask_var_t cpus;		/* ML */
	bool avoids_partitions;		/* ML: keeps out of cpuset partitions */
	bool has_cpu;			/* M: one of its own is online, and is the pool's */
	unsigned int priority_version;	/* ML: each goes up before a change is applied */
	unsigned int cpus_version;
};

/* Creates and joins threads, which may stall, for each shard apart from the others. */
extern struct workqueue_struct *tpool_wq;

int tpool_crew_init(struct tpool_crew *crew, struct tpool_shard *shard);
void tpool_crew_stop(struct tpool_crew *crew);
void tpool_crew_free(struct tpool_crew *crew);

/* Whether a task can be promised to a worker that is not there yet. */
static inline bool tpool_expects_workers(const struct tpool_shard *shard)
{
	return shard->crew->nr_live < shard->load.threads;
}

static inline struct tpool_member *tpool_to_member(struct tpool_worker *worker)
{
	return container_of(worker, struct tpool_member, worker);
}

#endif /* _TPOOL_CREW_H */
