/* SPDX-License-Identifier: GPL-2.0 */
/* Admission: whether a shard takes a task, with no regard to its policy. */
#ifndef _TPOOL_ADMIT_H
#define _TPOOL_ADMIT_H

#include "core/claim.h"
#include "core/task.h"

/* Submit again from the start, with whatever shard and locks that takes. Never reaches a client. */
#define TPOOL_RETRY INT_MIN

/* One call of a submit function. */
struct tpool_request {
	struct tpool_task *task;
	unsigned int flags;		/* TPOOL_SUBMIT_* */
	int claim;			/* as tpool_examine() saw it */
	enum tpool_lack lack;		/* after -EAGAIN */
	long timeout;			/* of a wait for room */
	bool ignores_policy;
	bool is_blocked;
	/* What to undo once the shard is unlocked. */
	bool holds_pool;
	bool holds_freezer;
};

int tpool_examine(struct tpool_shard *shard, struct tpool_task *task, int *claim);
bool tpool_take_request(struct tpool_shard *shard, const struct tpool_request *request);
void tpool_enter(struct tpool_shard *shard, struct tpool_task *task, struct tpool_call *run,
		 enum tpool_verdict verdict);
int tpool_offer(struct tpool_shard *shard, struct tpool_request *request);
void tpool_admit_due(struct tpool_shard *shard, struct tpool_task *task);

/* Whether a submit of @task to @shard may touch other shards. */
static inline bool tpool_needs_pool_lock(struct tpool_shard *shard, const struct tpool_task *task)
{
	return shard->has_siblings &&
	       (task->group || tpool_claim_is_foreign(atomic_read(&task->claim), shard));
}

#endif /* _TPOOL_ADMIT_H */
