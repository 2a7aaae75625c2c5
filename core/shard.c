// SPDX-License-Identifier: GPL-2.0
/* Making a shard, finding it by its tag, and what keeps it off the fast path. */

#include "core/shard.h"

#include <linux/topology.h>
#include <linux/xarray.h>

#include "core/claim.h"

struct tpool *tpool_default;
struct workqueue_struct *tpool_helper;

static DEFINE_XARRAY_ALLOC1(shards);

/* @shard is zeroed. */
int tpool_shard_init(struct tpool_shard *shard, struct tpool *pool, unsigned int index, int node)
{
	static u32 next_id;	/* under the array's lock */
	u32 id;
	int err;

	raw_spin_lock_init(&shard->lock);
	shard->pool = pool;
	shard->index = index;
	shard->node = node;
	shard->has_siblings = pool->nr_shards > 1;
	shard->steals = shard->has_siblings && !(pool->config.flags & TPOOL_STRICT);
	shard->pool_locked = !shard->has_siblings;
	shard->max_looking = 1;
	tpool_queue_init(&shard->queue, pool->config.queue_order);
	tpool_queue_init(&shard->waiting, pool->config.queue_order);
	INIT_LIST_HEAD(&shard->promised);
	INIT_LIST_HEAD(&shard->idle);
	INIT_LIST_HEAD(&shard->runs);
	INIT_LIST_HEAD(&shard->drops);
	INIT_LIST_HEAD(&shard->blocked_by_policy);
	INIT_LIST_HEAD(&shard->blocked_by_choice);

	raw_spin_lock_irq(&shard->lock);
	tpool_update_detours(shard);
	raw_spin_unlock_irq(&shard->lock);

	/* Reserved first, since a task's old tag may lead here as soon as this is stored. */
	err = xa_alloc_cyclic(&shards, &id, NULL, XA_LIMIT(1, FIELD_MAX(TPOOL_CLAIM_TAG)), &next_id,
			      GFP_KERNEL);
	if (err < 0)
		return -ENOMEM;
	shard->tag = FIELD_PREP(TPOOL_CLAIM_TAG, id);
	return 0;
}

/* Once all of its pool's shards are whole. The slot is reserved, so this cannot fail. */
void tpool_shard_publish(struct tpool_shard *shard)
{
	xa_store(&shards, FIELD_GET(TPOOL_CLAIM_TAG, shard->tag), shard, GFP_KERNEL);
}

/* Its memory has to last for a grace period more. */
void tpool_shard_exit(struct tpool_shard *shard)
{
	if (shard->tag)
		xa_erase(&shards, FIELD_GET(TPOOL_CLAIM_TAG, shard->tag));
}

/* The shard that @claim names, or NULL. Under RCU, or with interrupts off. */
struct tpool_shard *tpool_shard_by_claim(int claim)
{
	return xa_load(&shards, FIELD_GET(TPOOL_CLAIM_TAG, claim));
}

/* To be called after a change of anything that it reads. */
void tpool_update_detours(struct tpool_shard *shard)
{
	struct tpool *pool = shard->pool;
	unsigned int detours = 0;

	tpool_assert_locked(shard);
	if (pool->ops.before_run || pool->ops.after_run)
		detours |= TPOOL_DETOUR_HOOKS;
	if (shard->has_siblings)
		detours |= TPOOL_DETOUR_SIBLINGS;
	if (shard->load.threads > pool->config.max_size)
		detours |= TPOOL_DETOUR_OVERSIZE;
	if (pool->state != TPOOL_RUNNING)
		detours |= TPOOL_DETOUR_CLOSING;
	if (shard->stats.blocked || shard->fairness.favoured)
		detours |= TPOOL_DETOUR_BLOCKED;
	if (shard->observed)
		detours |= TPOOL_DETOUR_OBSERVED;
	if (shard->nr_waiting_workers)
		detours |= TPOOL_DETOUR_WAITING;
	if (shard->has_siblings && (shard->coupled || shard->nr_ties || shard->substitute))
		detours |= TPOOL_DETOUR_COUPLED;
	shard->detours = detours;
	shard->sure_limit = 0;
	if (!(detours & ~TPOOL_MILD_DETOURS))
		shard->sure_limit = tpool_sure_limit(&pool->config, &shard->load);
}

/* Has the helper go on with what one hold of the lock had no time for. */
void tpool_request_chores(struct tpool_shard *shard)
{
	tpool_assert_locked(shard);
	if (shard->pool->state != TPOOL_TERMINATED)
		queue_work(tpool_helper, &shard->chores);
}

/* The index of the shard that @cpu belongs to, whether or not that is usable. */
unsigned int tpool_home_index(const struct tpool *pool, int cpu)
{
	if (pool->nr_shards == 1)
		return 0;
	return pool->config.scope == TPOOL_SCOPE_CPU ? cpu : max(cpu_to_node(cpu), 0);
}
