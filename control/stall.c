// SPDX-License-Identifier: GPL-2.0
/* Says what a pool is stuck on. It allocates nothing, since memory may be what it waits for. */

#include "control/stall.h"

#include <linux/sort.h>

#include "control/census.h"
#include "core/debug.h"
#include "core/lock.h"

#define MAX_COUNTED	512
#define MAX_FUNCTIONS	64
#define MAX_QUEUED_SHOWN 5

struct tally_row {
	void *function;
	unsigned int count;
	unsigned long age;	/* of its oldest run, in jiffies */
};

static DEFINE_MUTEX(report_mutex);	/* protects tally, and keeps each report in one piece */

static struct tally {
	struct tally_row rows[MAX_FUNCTIONS];
	unsigned int nr_rows;
} tally;

static struct tally_row *add(void *function)
{
	struct tally_row *row = tally.rows;

	while (row < tally.rows + tally.nr_rows && row->function != function)
		row++;
	if (row == tally.rows + MAX_FUNCTIONS)
		return NULL;
	if (row == tally.rows + tally.nr_rows) {
		*row = (struct tally_row){ .function = function };
		tally.nr_rows++;
	}
	row->count++;
	return row;
}

static int count_queued(void *function, void *unused)
{
	add(function);
	return 0;
}

static void count_runs(struct tpool_shard *shard)
{
	struct tally_row *row;
	struct tpool_call *call;
	int count = 0;

	tpool_lock_irq(shard);
	list_for_each_entry(call, &shard->runs, by_age) {
		if (count++ == MAX_COUNTED)
			break;
		row = call->task ? add(call->function) : NULL;
		if (row)
			row->age = max(row->age, jiffies - call->started);
	}
	tpool_unlock_irq(shard);
}

static int commoner_first(const void *a, const void *b)
{
	return ((const struct tally_row *)b)->count - ((const struct tally_row *)a)->count;
}

/* From the helper, with no lock held. @stuck is the shard in which it was noticed. */
void tpool_report_stall(struct tpool_shard *stuck, unsigned int seconds)
{
	struct tpool *pool = stuck->pool;
	struct tpool_config config;
	struct tpool_shard *shard;
	struct tpool_stats stats;

	tpool_get_config(pool, &config);
	tpool_get_stats(pool, &stats);
	mutex_lock(&report_mutex);
	pr_err("%s: stalled: no task has started or ended for %u s; threads %u, core_size %u, max_size %u, active %u, queued %u, blocked %u\n",
	       pool->name, seconds, stats.threads, config.core_size, config.max_size, stats.active,
	       stats.queued, stats.blocked);
	if (stuck->has_siblings)
		pr_err("%s:   in shard %u\n", pool->name, stuck->index);

	tally.nr_rows = 0;
	tpool_for_each_shard(shard, pool)
		count_runs(shard);
	for (struct tally_row *row = tally.rows; row < tally.rows + tally.nr_rows; row++)
		pr_err("%s:   running %ps for %llu ms (%u of them)\n", pool->name, row->function,
		       jiffies64_to_msecs(row->age), row->count);

	tally.nr_rows = 0;
	tpool_census(stuck, TPOOL_WALKER_WATCH, MAX_COUNTED, count_queued, NULL);
	sort(tally.rows, tally.nr_rows, sizeof(tally.rows[0]), commoner_first, NULL);
	for (int i = 0; i < min_t(int, tally.nr_rows, MAX_QUEUED_SHOWN); i++)
		pr_err("%s:   queued %ps (%u of them)\n", pool->name, tally.rows[i].function,
		       tally.rows[i].count);
	mutex_unlock(&report_mutex);
}
