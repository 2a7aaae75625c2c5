// SPDX-License-Identifier: GPL-2.0
/* Stopping a shard for system sleep, and starting it again. */

#include "threads/freezer.h"

#include <linux/freezer.h>

#include "core/lock.h"
#include "core/ready.h"
#include "core/suspend.h"
#include "threads/retire.h"

struct workqueue_struct *tpool_thaw_wq;

/* The freezer wants a worker that has a task to take. True if it is to idle instead. */
bool tpool_freeze(struct tpool_shard *shard)
	__must_hold(&shard->lock)
{
	tpool_assert_locked(shard);
	if (tpool_is_frozen(shard->pool)) {
		shard->frozen = true;
		tpool_queue_work(shard->pool, tpool_thaw_wq, &shard->crew->thaw_work);
		return true;
	}

	/* A cgroup's freezer, or a thread that worker_start made freezable. */
	tpool_unlock_irq(shard);
	try_to_freeze();
	tpool_lock_irq(shard);
	return false;
}

void tpool_thaw_work(struct work_struct *work)
{
	struct tpool_shard *shard = container_of(work, struct tpool_crew, thaw_work)->shard;

	tpool_lock_irq(shard);
	shard->frozen = false;
	tpool_kick(shard);
	tpool_retire_due(shard);
	tpool_put(shard->pool);
	tpool_unlock_irq(shard);
}
