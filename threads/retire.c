// SPDX-License-Identifier: GPL-2.0
/* Which workers leave, and when. */

#include "threads/retire.h"

#include "core/lock.h"
#include "core/ready.h"

static bool expects_tasks(const struct tpool_shard *shard)
{
	return shard->pool->state == TPOOL_RUNNING && !shard->substitute;
}

/* The number of threads that stay however long they are idle. */
unsigned int tpool_lasting_size(const struct tpool_shard *shard)
{
	const struct tpool_config *config = &shard->pool->config;
	bool reclaim = config->flags & TPOOL_MEM_RECLAIM;
	unsigned int size = config->allow_core_timeout ? 0 : config->core_size;

	/* Even after shutdown, an inline run or a task that waits can end up in the queue. */
	if (!expects_tasks(shard))
		return reclaim && (shard->nr_inline || shard->load.held);
	/* A creation that has stalled would stand in for, and so block, the next one. */
	return reclaim || shard->crew->nr_starting ? max(size, 1U) : size;
}

/* Gives up workers that have not started and that no task waits for, down to @keep threads. */
void tpool_give_up_unborn(struct tpool_shard *shard, unsigned int keep)
{
	tpool_assert_locked(shard);
	keep = max3(keep, shard->crew->nr_live, shard->load.assigned + shard->queue.length);
	shard->load.threads = min(shard->load.threads, keep);
	tpool_update_detours(shard);
}

/* Whether an idle worker should leave now. Sets the timer if it should later. */
static bool is_due(struct tpool_shard *shard, const struct tpool_worker *worker)
{
	const struct tpool_config *config = &shard->pool->config;
	unsigned long expiry;

	if (shard->load.threads <= tpool_lasting_size(shard) ||
	    (shard->frozen && tpool_nr_ready(shard)))
		return false;
	if (shard->load.threads > config->max_size)
		return true;
	/* Its wake-up is only put off until the last one has arrived. */
	if (tpool_nr_ready(shard) > shard->nr_looking)
		return false;
	if (!expects_tasks(shard) || !config->keepalive_ms)
		return true;

	/* One more, because part of the first jiffy had already passed. */
	expiry = worker->idle_since + msecs_to_jiffies(config->keepalive_ms) + 1;
	if (time_after_eq(jiffies, expiry))
		return true;
	timer_reduce(&shard->crew->keepalive_timer, expiry);
	return false;
}

/* Makes the shard smaller by one thread, if that is due. */
static bool retire_one(struct tpool_shard *shard)
{
	struct tpool_worker *oldest;

	tpool_assert_locked(shard);
	/* A worker that passed the queue by, as one too many, may be one no longer. */
	if (shard->load.threads <= shard->pool->config.max_size)
		tpool_kick(shard);
	if (list_empty(&shard->idle))
		return false;
	oldest = list_last_entry(&shard->idle, struct tpool_worker, link);
	/* One too many is still needed for a task that was promised it. */
	if (shard->load.threads <= shard->load.assigned || !is_due(shard, oldest))
		return false;

	/* Rather give up a worker that has not started, since it may never do. */
	if (shard->load.threads-- == shard->crew->nr_live) {
		shard->crew->nr_live--;
		tpool_rouse(oldest, TPOOL_WORKER_RETIRED);
	}
	tpool_update_detours(shard);
	return true;
}

/* Retires a batch. Each worker that leaves calls this again, so none is left over. */
void tpool_retire_due(struct tpool_shard *shard)
{
	unsigned int live = shard->crew->nr_live;

	while (live - shard->crew->nr_live < TPOOL_BATCH && retire_one(shard))
		;
}

/* Lets go of the lock. */
void tpool_retire_all_due(struct tpool_shard *shard)
{
	while (retire_one(shard))
		tpool_lock_break(shard);
}

void tpool_keepalive_timer(struct timer_list *timer)
{
	struct tpool_shard *shard = container_of(timer, struct tpool_crew, keepalive_timer)->shard;
	unsigned long flags = tpool_lock_irqsave(shard);

	tpool_retire_due(shard);
	tpool_unlock_irqrestore(shard, flags);
}
