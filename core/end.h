/* SPDX-License-Identifier: GPL-2.0 */
/* The end of a task's acceptance, and telling all who may have waited for it. */
#ifndef _TPOOL_END_H
#define _TPOOL_END_H

#include "core/call.h"
#include "core/flush_part.h"
#include "core/kind.h"
#include "core/path.h"

void tpool_withdraw(struct tpool_shard *shard, struct tpool_task *task);
void tpool_spread_ending(struct tpool_shard *shard, struct tpool_group *group);
void tpool_end_call(struct tpool_shard *shard, struct tpool_call *call);
void tpool_end_unrun(struct tpool_shard *shard, struct tpool_task *task);
void tpool_defer_drop(struct tpool_shard *shard, struct tpool_task *task);

/* The task with @ticket is outstanding no more. */
static __always_inline void tpool_retire_ticket(struct tpool_shard *shard, u64 ticket,
						struct tpool_group *group, enum tpool_path path)
{
	tpool_assert_locked(shard);
	if (group && (path != TPOOL_GENERAL || ticket != TPOOL_NO_TICKET)) {
		group->nr_ticketed--;
		tpool_ledger_end(&group->flushers, ticket);
	}
	if (path == TPOOL_PLAIN || !shard->has_siblings)
		tpool_ledger_end(&shard->pool->flushers, ticket);
	else
		tpool_count_off(shard, ticket);
	if (path == TPOOL_GENERAL)
		tpool_spread_ending(shard, group);
}

/* The group may be freed as soon as the pool is unlocked. */
static inline void tpool_group_put(struct tpool_group *group)
{
	tpool_assert_pool_locked(group->pool);
	if (!--group->unfinished)
		tpool_wake_all(&group->waiters, 0);
}

static __always_inline void tpool_end_acceptance(struct tpool_shard *shard, u64 ticket,
						 struct tpool_group *group, enum tpool_path path)
{
	tpool_retire_ticket(shard, ticket, group, path);
	if (group)
		tpool_group_put(group);
	if (group && path == TPOOL_GENERAL)
		tpool_tie(shard, -1);
}

/* Ends the acceptance whose last callback @call was. */
static __always_inline void tpool_end_callback(struct tpool_shard *shard, struct tpool_call *call,
					       enum tpool_path path)
{
	const struct tpool_kind *kind = NULL;

	if (path == TPOOL_GENERAL && call->type == TPOOL_CALL_DROP)
		shard->nr_dropping--;
	else if (path == TPOOL_GENERAL && call->is_inline)
		shard->stats.caller_ran++;
	else
		shard->completed++;

	if (path != TPOOL_PLAIN && call->owned)
		kind = tpool_kind(call->task);
	if (kind && kind->repeat)
		kind->repeat(shard, call->task);
	tpool_end_acceptance(shard, call->ticket, path == TPOOL_PLAIN ? NULL : call->group, path);
	/* Last, because a future's waiter needs no lock of the pool to go and free the group. */
	if (kind && !kind->repeat)
		kind->release(call->task, 0);
}

/* tpool_end_call() for a worker's run that nothing has come to wait for, but for its listing. */
static __always_inline void tpool_end_quiet_run(struct tpool_shard *shard, struct tpool_call *call,
						enum tpool_path path)
{
	if (path != TPOOL_PLAIN && call->group)
		call->group->nr_running--;
	tpool_end_callback(shard, call, path);
	if (path != TPOOL_PLAIN) {
		call->group = NULL;
		call->owned = false;
	}
}

#endif /* _TPOOL_END_H */
