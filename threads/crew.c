// SPDX-License-Identifier: GPL-2.0
/* Making and ending a crew. */

#include "threads/crew.h"

#include "threads/freezer.h"
#include "threads/retire.h"
#include "threads/spawn.h"

/* @crew is zeroed. It can be stopped and freed even if this fails. */
int tpool_crew_init(struct tpool_crew *crew, struct tpool_shard *shard)
{
	shard->crew = crew;
	crew->shard = shard;
	INIT_LIST_HEAD(&crew->starters);
	INIT_LIST_HEAD(&crew->exited);
	INIT_LIST_HEAD(&crew->members);
	INIT_DELAYED_WORK(&crew->spawn_work, tpool_spawn_work);
	INIT_WORK(&crew->join_work, tpool_join_work);
	INIT_WORK(&crew->thaw_work, tpool_thaw_work);
	timer_setup(&crew->keepalive_timer, tpool_keepalive_timer, 0);
	return zalloc_cpumask_var_node(&crew->cpus, GFP_KERNEL, shard->node) ? 0 : -ENOMEM;
}

/* The pool has terminated. A work item that has begun is one of its users. */
void tpool_crew_stop(struct tpool_crew *crew)
{
	struct tpool *pool = crew->shard->pool;

	timer_delete_sync(&crew->keepalive_timer);
	if (cancel_delayed_work(&crew->spawn_work))
		tpool_put(pool);
	tpool_cancel_work(pool, &crew->join_work);
	tpool_cancel_work(pool, &crew->thaw_work);
}

void tpool_crew_free(struct tpool_crew *crew)
{
	free_cpumask_var(crew->cpus);
}
