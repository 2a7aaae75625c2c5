// SPDX-License-Identifier: GPL-2.0
/* Reads a queue of any length in steps, and lets go of its lock between them. */

#include "control/census.h"

#include "core/kind.h"
#include "core/lock.h"

static int count_queue(struct tpool_shard *shard, struct tpool_queue *queue,
		       enum tpool_walker walker, unsigned int *limit, tpool_count_fn count,
		       void *data)
{
	void *functions[TPOOL_BATCH];
	struct tpool_task *task;
	unsigned int left;
	int found, err = 0;

	tpool_lock_irq(shard);
	/* Or new tasks could keep it going for ever. */
	left = min(queue->length, *limit);
	*limit -= left;
	tpool_walk_begin(queue, walker, TPOOL_WALK_ALL);
	do {
		for (found = 0; found < TPOOL_BATCH && left; found++, left--) {
			task = tpool_walk_next(queue, walker);
			if (!task)
				break;
			functions[found] = tpool_function(task);
		}
		tpool_unlock_irq(shard);

		for (int i = 0; i < found && !err; i++)
			err = count(functions[i], data);
		cond_resched();
		tpool_lock_irq(shard);
	} while (found == TPOOL_BATCH && !err);
	tpool_walk_end(queue, walker);
	tpool_unlock_irq(shard);
	return err;
}

/* Calls @count, with no lock held, for up to @limit of the tasks that wait in @shard. */
int tpool_census(struct tpool_shard *shard, enum tpool_walker walker, unsigned int limit,
		 tpool_count_fn count, void *data)
{
	return count_queue(shard, &shard->queue, walker, &limit, count, data) ?:
	       count_queue(shard, &shard->waiting, walker, &limit, count, data);
}
