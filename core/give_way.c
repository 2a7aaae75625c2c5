// SPDX-License-Identifier: GPL-2.0
/*
 * Spinlocks are fair, so two busy CPUs would take strict turns, and pass the
 * shard's cache lines to and fro for every task. If one holds back for a moment,
 * the other gets many turns in a row, and both finish sooner.
 */

#include "core/give_way.h"

#include <linux/sched/clock.h>

/* About what it costs to move the lines there and back between distant cores. */
#define LEAST_NS	1000U
#define MOST_NS		8000U
#define SUBMITTER_NS	4000

/* A worker that finds the lock taken again within this has short tasks. */
#define SOON_NS		3000

/* No task runs faster, so a pause is short beside the time that the queue takes. */
#define TASK_NS		16

/* Returns the time. */
static u64 spin_for(unsigned int ns)
{
	u64 now, start = local_clock();

	do {
		cpu_relax();
		now = local_clock();
	} while (now - start < ns && !need_resched());
	return now;
}

static u64 queue_ns(struct tpool_shard *shard)
{
	/* Only a hint, so it takes no lock. */
	return (u64)data_race(shard->queue.length) * TASK_NS;
}

void tpool_worker_gives_way(struct tpool_worker *worker)
{
	unsigned int ns = LEAST_NS;

	if (local_clock() - worker->gave_way_until < SOON_NS)
		ns = min_t(u64, clamp(2 * worker->gave_way_ns, LEAST_NS, MOST_NS),
			   LEAST_NS + queue_ns(worker->shard));
	worker->gave_way_ns = ns;
	worker->gave_way_until = spin_for(ns);
}

/* Only if its task would have to wait for longer than that anyway. */
void tpool_submitter_gives_way(struct tpool_shard *shard)
{
	if (queue_ns(shard) > SUBMITTER_NS)
		spin_for(SUBMITTER_NS);
}
