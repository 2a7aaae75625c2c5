// SPDX-License-Identifier: GPL-2.0
/* A pool's statistics. Each row of the table is a file in stats/, and a metric of tpoolctl. */

#include "control/stats.h"

#include "core/lock.h"
#include "threads/sched.h"

static u64 cpu_time_us(struct tpool *pool)
{
	struct tpool_shard *shard;
	u64 sum = 0;

	mutex_lock(&pool->mutex);
	tpool_for_each_shard(shard, pool)
		sum += tpool_cpu_time_ns(shard->crew);
	mutex_unlock(&pool->mutex);
	return div_u64(sum, NSEC_PER_USEC);
}

#define FIELD(field) .name = #field, .offset = offsetof(struct tpool_stats, field), \
		     .size = sizeof_field(struct tpool_stats, field)

const struct tpool_statistic tpool_statistics[TPOOL_MAX_STATISTICS + 1] = {
	{ FIELD(threads), .help = "Workers, those still being created included" },
	{ FIELD(active), .help = "Tasks that are running or have a worker on its way" },
	{ FIELD(queued), .help = "Tasks that wait for a worker, their own run or their group" },
	{ FIELD(delayed), .help = "Timed tasks that are not yet due" },
	{ FIELD(blocked), .help = "Submitters that wait for room" },
	{ FIELD(largest), .help = "The peak of threads" },
	{ FIELD(oldest_run_ms), .help = "The age of the longest run in progress" },
	{ FIELD(accepted), .is_counter = true, .help = "Tasks that the pool took" },
	{ FIELD(completed), .is_counter = true, .help = "Runs that workers finished" },
	{ FIELD(caller_ran), .is_counter = true, .help = "Runs that submitters finished" },
	{ FIELD(dropped), .is_counter = true, .help = "Tasks that were dropped, not run" },
	{ FIELD(cancelled), .is_counter = true, .help = "Tasks that were taken back" },
	{ FIELD(rejected), .is_counter = true, .help = "Submits refused for lack of room" },
	{ FIELD(spawned), .is_counter = true, .help = "Workers started" },
	{ FIELD(spawn_failures), .is_counter = true, .help = "Failed attempts to start a worker" },
	{ FIELD(stalls), .is_counter = true, .help = "Times that the pool was reported as stuck" },
	{ .name = "cpu_time_us", .read = cpu_time_us, .is_counter = true,
	  .help = "CPU time that workers have used" },
};

static u64 get(const struct tpool_statistic *statistic, const struct tpool_stats *stats)
{
	const void *field = (const void *)stats + statistic->offset;

	return statistic->size == sizeof(u64) ? *(const u64 *)field : *(const u32 *)field;
}

static void add(const struct tpool_statistic *statistic, struct tpool_stats *stats, u64 value)
{
	void *field = (void *)stats + statistic->offset;

	if (statistic->size == sizeof(u64))
		*(u64 *)field += value;
	else
		*(u32 *)field += value;
}

static unsigned int oldest_run_ms(struct tpool_shard *shard)
{
	struct tpool_call *call;

	list_for_each_entry(call, &shard->runs, by_age)
		if (call->task)
			return min_t(u64, jiffies64_to_msecs(jiffies - call->started), UINT_MAX);
	return 0;
}

void tpool_shard_stats(struct tpool_shard *shard, struct tpool_stats *stats)
{
	unsigned int backlog = tpool_shard_backlog(shard);

	tpool_assert_locked(shard);
	*stats = shard->stats;
	stats->accepted = shard->accepted;
	stats->completed = shard->completed;
	stats->threads = shard->load.threads;
	stats->queued = backlog + shard->load.held;
	stats->active = shard->load.assigned + shard->nr_inline + shard->queue.length - backlog;
	stats->oldest_run_ms = oldest_run_ms(shard);
}

static void add_shard(struct tpool_shard *shard, struct tpool_stats *sum)
{
	bool reached = tpool_reach(shard);
	struct tpool_stats stats;
	unsigned int oldest;

	tpool_shard_stats(shard, &stats);
	tpool_unreach(shard, reached);

	oldest = max(sum->oldest_run_ms, stats.oldest_run_ms);
	for (const struct tpool_statistic *row = tpool_statistics; row->name; row++)
		if (!row->read)
			add(row, sum, get(row, &stats));
	sum->oldest_run_ms = oldest;
}

void tpool_get_stats(struct tpool *pool, struct tpool_stats *stats)
{
	struct tpool_shard *first = pool->shards[0];
	unsigned long flags = tpool_lock_irqsave(first);

	/* So that no task moves from a shard that has been read to one that has not. */
	tpool_widen(first);
	tpool_shard_stats(first, stats);
	for (unsigned int i = 1; i < pool->nr_shards; i++)
		add_shard(pool->shards[i], stats);
	tpool_unlock_irqrestore(first, flags);
}

u64 tpool_read_statistic(struct tpool *pool, const struct tpool_statistic *statistic)
{
	struct tpool_stats stats;

	if (statistic->read)
		return statistic->read(pool);
	tpool_get_stats(pool, &stats);
	return get(statistic, &stats);
}
