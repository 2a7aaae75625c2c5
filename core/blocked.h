/* SPDX-License-Identifier: GPL-2.0 */
/* Submitters that wait for room. */
#ifndef _TPOOL_BLOCKED_H
#define _TPOOL_BLOCKED_H

#include "core/admit.h"
#include "core/lane.h"
#include "core/wait.h"

/* All fields are L, and P too if the task has a group. */
struct tpool_blocked {
	struct tpool_waiter waiter;
	struct tpool_request *request;
	struct tpool_group *group;	/* its task's, which may be gone once it is admitted */
	struct tpool_shard *shard;
	struct rb_node in_shard;	/* in the tree for its lack, if the shard has one */
	struct rb_node in_group;
	enum tpool_lack lack;
	int rank;
	u64 arrival;
	bool ties_shard;
};

void tpool_block(struct tpool_shard *shard, struct tpool_blocked *blocked,
		 struct tpool_request *request);
void tpool_give_up_blocking(struct tpool_blocked *blocked);
void tpool_unblock(struct tpool_blocked *blocked, int result);
struct tpool_blocked *tpool_first_blocked_in(struct tpool_group *group);
void tpool_admit_blocked(struct tpool_shard *shard);
void tpool_admit_blocked_member(struct tpool_shard *shard, struct tpool_group *group);

static inline bool tpool_has_blocked(const struct tpool_group *group)
{
	return !RB_EMPTY_ROOT(&group->blocked.rb_root);
}

/* Whoever makes room fills it in the same hold of the lock, so that no newcomer can. */
static inline void tpool_fill_room(struct tpool_shard *shard, struct tpool_group *group)
{
	if (group) {
		tpool_lane_advance(shard, group);
		if (unlikely(tpool_has_blocked(group)))
			tpool_admit_blocked_member(shard, group);
	}
	if (shard->stats.blocked)
		tpool_admit_blocked(shard);
}

#endif /* _TPOOL_BLOCKED_H */
