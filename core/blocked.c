// SPDX-License-Identifier: GPL-2.0
/*
 * Blocked submitters are admitted by priority, and equals as they came. One that
 * only its group holds up steps out of the shard's line, so as to delay no other.
 * Whenever something changes in a group, the first of its submitters steps back in.
 */

#include "core/blocked.h"

#include "core/lock.h"

static struct tpool_blocked *in_shard(const struct rb_node *node)
{
	return rb_entry_safe((struct rb_node *)node, struct tpool_blocked, in_shard);
}

static struct tpool_blocked *in_group(const struct rb_node *node)
{
	return rb_entry_safe((struct rb_node *)node, struct tpool_blocked, in_group);
}

static bool goes_first(const struct tpool_blocked *a, const struct tpool_blocked *b)
{
	return a->rank != b->rank ? a->rank > b->rank : a->arrival < b->arrival;
}

static bool first_in_shard(struct rb_node *a, const struct rb_node *b)
{
	return goes_first(in_shard(a), in_shard(b));
}

static bool first_in_group(struct rb_node *a, const struct rb_node *b)
{
	return in_group(a)->rank > in_group(b)->rank;
}

static void set_lack(struct tpool_blocked *blocked, enum tpool_lack lack)
{
	struct tpool_shard *shard = blocked->shard;

	tpool_assert_locked(shard);
	if (lack == blocked->lack)
		return;
	if (blocked->lack < ARRAY_SIZE(shard->blocked))
		rb_erase_cached(&blocked->in_shard, &shard->blocked[blocked->lack]);
	blocked->lack = lack;
	if (lack < ARRAY_SIZE(shard->blocked))
		rb_add_cached(&blocked->in_shard, &shard->blocked[lack], first_in_shard);
}

struct tpool_blocked *tpool_first_blocked_in(struct tpool_group *group)
{
	tpool_assert_pool_locked(group->pool);
	return in_group(rb_first_cached(&group->blocked));
}

/* Gives the first of the submitters of @group another try, at once or else soon. */
static void recall_first(struct tpool_shard *here, struct tpool_group *group, bool at_once)
{
	struct tpool_blocked *first = tpool_first_blocked_in(group);
	struct tpool_shard *shard;
	bool reached;

	if (!first)
		return;
	shard = first->shard;
	reached = tpool_reach(shard);
	set_lack(first, TPOOL_LACKS_PLACE);
	if (shard != here && at_once)
		tpool_admit_blocked(shard);
	else if (shard != here)
		tpool_request_chores(shard);
	tpool_unreach(shard, reached);
}

/* The caller goes on to admit those of @shard. */
void tpool_admit_blocked_member(struct tpool_shard *shard, struct tpool_group *group)
{
	recall_first(shard, group, true);
}

/* @request has just got -EAGAIN. */
void tpool_block(struct tpool_shard *shard, struct tpool_blocked *blocked,
		 struct tpool_request *request)
{
	struct tpool_task *task = request->task;
	struct tpool_group *group = task->group;

	tpool_waiter_add(&blocked->waiter, request->ignores_policy ? &shard->blocked_by_choice :
								     &shard->blocked_by_policy);
	blocked->request = request;
	blocked->group = group;
	blocked->shard = shard;
	blocked->lack = TPOOL_LACKS_NOTHING;
	blocked->rank = shard->queue.order == TPOOL_ORDER_PRIORITY ? task->priority : 0;
	blocked->arrival = shard->next_blocked++;
	blocked->ties_shard = tpool_needs_pool_lock(shard, task);
	request->is_blocked = true;
	set_lack(blocked, request->lack);

	if (group) {
		if (!tpool_first_blocked_in(group))
			group->fairness.overtakes = 0;
		rb_add_cached(&blocked->in_group, &group->blocked, first_in_group);
	}
	if (!shard->stats.blocked++)
		shard->fairness.overtakes = 0;
	shard->nr_ties += blocked->ties_shard;
	tpool_update_detours(shard);
	tpool_watch(shard);
}

static void remove(struct tpool_blocked *blocked)
{
	struct tpool_group *group = blocked->group;
	struct tpool_shard *shard = blocked->shard;

	blocked->request->is_blocked = false;
	set_lack(blocked, TPOOL_LACKS_NOTHING);
	shard->stats.blocked--;
	shard->nr_ties -= blocked->ties_shard;
	tpool_update_detours(shard);
	if (group) {
		rb_erase_cached(&blocked->in_group, &group->blocked);
		recall_first(shard, group, false);
	}
}

/* Its wait has timed out or was interrupted. */
void tpool_give_up_blocking(struct tpool_blocked *blocked)
{
	remove(blocked);
	tpool_admit_blocked(blocked->shard);
}

void tpool_unblock(struct tpool_blocked *blocked, int result)
{
	remove(blocked);
	tpool_waiter_wake(&blocked->waiter, result);
}

static struct tpool_blocked *next_to_try(struct tpool_shard *shard, bool may_have_room)
{
	struct tpool_blocked *any = in_shard(rb_first_cached(&shard->blocked[TPOOL_LACKS_PLACE]));
	struct tpool_blocked *picky = in_shard(rb_first_cached(&shard->blocked[TPOOL_LACKS_ROOM]));

	return may_have_room && picky && (!any || goes_first(picky, any)) ? picky : any;
}

void tpool_admit_blocked(struct tpool_shard *shard)
{
	struct tpool_blocked *blocked;
	bool may_have_room = true;
	int count = 0;

	tpool_assert_locked(shard);
	while ((blocked = next_to_try(shard, may_have_room))) {
		struct tpool_request *request = blocked->request;
		int result;

		if (count++ == TPOOL_BATCH) {
			tpool_request_chores(shard);
			return;
		}
		result = tpool_offer(shard, request);
		if (result == -EAGAIN) {
			set_lack(blocked, request->lack);
			if (request->lack == TPOOL_LACKS_PLACE)
				return;
			may_have_room &= request->lack != TPOOL_LACKS_ROOM;
			continue;
		}
		if (!result) {
			shard->fairness.overtakes = 0;
			if (blocked->group)
				blocked->group->fairness.overtakes = 0;
		}
		tpool_unblock(blocked, result);
	}
}
