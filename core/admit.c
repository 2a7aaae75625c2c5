// SPDX-License-Identifier: GPL-2.0
/* Admission of any task to any shard. submit.c has the same steps for a plain one. */

#include "core/admit.h"

#include "core/lane.h"
#include "core/lock.h"
#include "core/task_wait.h"

/* How often exempt tasks may pass a blocked submitter, beyond once each. */
#define MAX_OVERTAKES 3

/* Brings any run of an idle task into the table of @shard. False if its claim has changed. */
static bool fetch_run(struct tpool_shard *shard, struct tpool_task *task, int *claim)
{
	struct tpool_shard *last = tpool_shard_in(shard->pool, *claim);
	bool reached, unchanged;

	/* It has been on another pool since, and only the pool's lock can bring it back. */
	if (!last) {
		tpool_for_each_shard(last, shard->pool) {
			reached = tpool_reach(last);
			if (last != shard)
				tpool_move_run(last, shard, task);
			tpool_unreach(last, reached);
		}
		return true;
	}

	reached = tpool_reach(last);
	unchanged = atomic_cmpxchg(&task->claim, *claim, shard->tag) == *claim;
	if (unchanged) {
		tpool_move_run(last, shard, task);
		*claim = shard->tag;
	}
	tpool_unreach(last, reached);
	return unchanged;
}

/* Whether @shard could claim @task, if it had room. If so, tpool_find_run() can be trusted. */
int tpool_examine(struct tpool_shard *shard, struct tpool_task *task, int *claim)
{
	struct tpool *pool = shard->pool;

	tpool_assert_locked(shard);
	if (unlikely(pool->state != TPOOL_RUNNING || tpool_group_closed(task)))
		return -ESHUTDOWN;
	if (unlikely(task->kind && task->group && task->group->config.done))
		return -EINVAL;

	for (;;) {
		/* Pairs with tpool_release(). */
		*claim = atomic_read_acquire(&task->claim);
		if (unlikely(*claim & TPOOL_CLAIM_DISABLED))
			return -EPERM;
		if (unlikely(shard->observed) && tpool_is_being_cancelled(pool, task))
			return -EBUSY;
		if (unlikely(*claim & TPOOL_CLAIM_OWNED)) {
			if (tpool_is_owned(task))
				return -EBUSY;
			continue;
		}
		if (likely(!tpool_claim_is_foreign(*claim, shard)))
			return 0;
		if (!shard->pool_locked)
			return TPOOL_RETRY;
		if (fetch_run(shard, task, claim))
			return 0;
	}
}

/* Accepts an examined task, unless its claim has changed since. */
bool tpool_take_request(struct tpool_shard *shard, const struct tpool_request *request)
{
	return tpool_take(shard, request->task, request->claim, request->flags, TPOOL_GENERAL);
}

/* Gives a task that has just got its ticket a place. @run is its run in progress, or NULL. */
void tpool_enter(struct tpool_shard *shard, struct tpool_task *task, struct tpool_call *run,
		 enum tpool_verdict verdict)
{
	if (task->group)
		tpool_lane_enlist(task, TPOOL_GENERAL);

	if (run)
		tpool_hold(shard, task, run);
	else if (task->flags & TPOOL_TASK_BEHIND)
		tpool_park(shard, task);
	else if (unlikely(shard->substitute))
		tpool_requeue(shard, task);
	else
		tpool_make_ready(shard, task, verdict, TPOOL_GENERAL);

	if (unlikely(shard->nr_waiting_workers))
		tpool_staff(shard);
}

/* A task got in whatever the bounds, and so ahead of any blocked submitter. */
static void note_overtake(struct tpool_shard *shard, struct tpool_group *group)
{
	shard->fairness.overtakes++;
	if (group)
		group->fairness.overtakes++;
}

/*
 * Tasks that resubmit themselves could keep a queue full for ever. Once they have
 * all come round, a blocked submitter may pass the bound too, one at a time.
 */
static bool is_owed(const struct tpool_request *request, const struct tpool_fairness *fairness,
		    unsigned int queued, unsigned int bound)
{
	const struct tpool_group *group = request->task->group;

	/* Behind a slow task, a favoured one would only add to those that wait for done. */
	return request->is_blocked && !fairness->favoured && !(group && group->nr_finished) &&
	       fairness->overtakes >= queued - min(queued, bound) + MAX_OVERTAKES;
}

static bool is_over_share(const struct tpool_group *group)
{
	return group && group->config.max_queued && group->nr_queued >= group->config.max_queued;
}

static enum tpool_lack shard_lack(struct tpool_shard *shard, const struct tpool_group *group,
				  enum tpool_verdict verdict)
{
	if (verdict == TPOOL_SATURATED)
		return TPOOL_LACKS_PLACE;
	if (group && (group->nr_finished || tpool_lane_is_full(group)) &&
	    tpool_nr_queued(shard) >= shard->pool->config.queue_capacity)
		return TPOOL_LACKS_ROOM;
	return TPOOL_LACKS_NOTHING;
}

/* For a task that the shard or its group has no room for. */
static int offer_above_bound(struct tpool_shard *shard, struct tpool_request *request,
			     enum tpool_verdict verdict, enum tpool_lack lack)
{
	struct tpool_task *task = request->task;
	struct tpool_group *group = task->group;
	bool forced = request->flags & TPOOL_SUBMIT_FORCE;
	bool over_share = is_over_share(group);

	request->lack = TPOOL_LACKS_SHARE;
	if (!forced && over_share &&
	    !is_owed(request, &group->fairness, group->nr_queued, group->config.max_queued))
		return -EAGAIN;
	request->lack = lack;
	if (!forced && lack != TPOOL_LACKS_NOTHING &&
	    !is_owed(request, &shard->fairness, tpool_nr_queued(shard),
		     shard->pool->config.queue_capacity))
		return -EAGAIN;

	if (!tpool_take_request(shard, request))
		return TPOOL_RETRY;
	if (forced)
		note_overtake(shard, group);
	if (!forced && over_share)
		group->fairness.favoured = task;
	if (!forced && lack != TPOOL_LACKS_NOTHING)
		shard->fairness.favoured = task;
	tpool_enter(shard, task, NULL, verdict);
	return 0;
}

static int offer_to_worker(struct tpool_shard *shard, struct tpool_request *request)
{
	const struct tpool_config *config = &shard->pool->config;
	struct tpool_group *group = request->task->group;
	enum tpool_verdict verdict;

	verdict = tpool_admit_unqueued(config, &shard->load, shard->queue.length);
	if (shard_lack(shard, group, verdict) != TPOOL_LACKS_NOTHING || is_over_share(group) ||
	    (group && tpool_lane_is_full(group)))
		return -EAGAIN;
	if (!tpool_take_request(shard, request))
		return TPOOL_RETRY;
	tpool_enter(shard, request->task, NULL, verdict);
	return 0;
}

/* Admission without the policy: -EAGAIN means saturated. */
int tpool_offer(struct tpool_shard *shard, struct tpool_request *request)
{
	struct tpool_task *task = request->task;
	enum tpool_verdict verdict = TPOOL_ENQUEUE;
	struct tpool_call *run;
	enum tpool_lack lack;
	int err;

	err = tpool_examine(shard, task, &request->claim);
	if (err)
		return err;

	run = request->claim ? tpool_find_run(shard, task) : NULL;
	if (unlikely(request->flags & TPOOL_SUBMIT_NOQUEUE))
		return run ? -EAGAIN : offer_to_worker(shard, request);
	if (likely(!run)) {
		verdict = tpool_judge(shard);
		lack = shard_lack(shard, task->group, verdict);
		if (unlikely(lack != TPOOL_LACKS_NOTHING || is_over_share(task->group)))
			return offer_above_bound(shard, request, verdict, lack);
	}

	if (!tpool_take_request(shard, request))
		return TPOOL_RETRY;
	if (run)
		note_overtake(shard, task->group);
	tpool_enter(shard, task, run, verdict);
	return 0;
}

/* Admits a timed task, whatever the capacity. */
void tpool_admit_due(struct tpool_shard *shard, struct tpool_task *task)
{
	note_overtake(shard, task->group);
	tpool_issue_ticket(shard, task, TPOOL_GENERAL);
	tpool_enter(shard, task, tpool_find_run(shard, task), tpool_judge(shard));
}
