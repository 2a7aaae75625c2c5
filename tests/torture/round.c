// SPDX-License-Identifier: GPL-2.0
/*
 * A round: one actor submits a few items of its own, waits for them in one of
 * the ways that tpool offers, checks that they are over and frees them at once.
 */

#include <linux/delay.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "torture.h"

enum finish {
	FINISH_ENDINGS,		/* no call at all, which could make up for a lost wake-up */
	FINISH_FLUSH,
	FINISH_DRAIN,
	FINISH_FLUSH_TASK,
	FINISH_CANCEL,
	FINISH_DISABLE,
	FINISH_GROUP_FLUSH,
	FINISH_GROUP_WAIT,
	FINISH_GROUP_SHUTDOWN,
	NR_FINISHES,
};

#define ONE_RUN		(BIT(ITEM_PLAIN) | BIT(ITEM_FUTURE) | BIT(ITEM_PARENT))
#define ANY_KIND	(ONE_RUN | BIT(ITEM_TIMED) | BIT(ITEM_PERIODIC) | BIT(ITEM_RESTLESS))
#define FIT_FOR_DONE	(BIT(ITEM_PLAIN) | BIT(ITEM_PARENT) | BIT(ITEM_RESTLESS))

static const struct {
	const char *name;
	unsigned int kinds;	/* those that it is sure to see the end of */
	bool cuts_delays_short;
} finishes[] = {
	[FINISH_ENDINGS] = { "its ending", ONE_RUN | BIT(ITEM_TIMED) },
	[FINISH_FLUSH] = { "flush", ONE_RUN },
	[FINISH_DRAIN] = { "drain", ONE_RUN | BIT(ITEM_RESTLESS) },
	[FINISH_FLUSH_TASK] = { "flush_task", ONE_RUN | BIT(ITEM_TIMED), true },
	[FINISH_CANCEL] = { "cancel_sync", ANY_KIND, true },
	[FINISH_DISABLE] = { "disable_sync", ANY_KIND, true },
	[FINISH_GROUP_FLUSH] = { "group_flush", ONE_RUN },
	[FINISH_GROUP_WAIT] = { "group_wait", ANY_KIND },
	[FINISH_GROUP_SHUTDOWN] = { "group_shutdown", ANY_KIND, true },
};

struct round {
	struct subject *subject;
	struct rnd_state *rng;
	enum finish finish;
	struct lane *lane;		/* of all its items, or NULL */
	bool owns_lane;
	struct lane_limit limit;
	unsigned int max_running;	/* what held throughout, once the lane is left */
	struct item *items[MAX_ROUND];	/* the accepted ones */
	struct turn turns[MAX_ROUND];
	unsigned int nr;
};

static struct item *new_item(struct round *round, unsigned int kinds, unsigned int position)
{
	enum item_kind kind = roll(round->rng, ITEM_PARENT + 1);
	struct item *item;

	if (round->subject->bounded)
		kinds &= ONE_RUN;
	if (round->lane && round->lane->has_done)
		kinds &= FIT_FOR_DONE;
	item = item_new(kinds & BIT(kind) ? kind : ITEM_PLAIN, round->subject, round->lane,
			prandom_u32_state(round->rng));
	if (!item_is_timed(item))
		item->turn = &round->turns[position];
	return item;
}

static int schedule_item(struct round *round, struct item *item)
{
	ktime_t delay = roll(round->rng, 4) ? roll(round->rng, 2 * NSEC_PER_MSEC) : 0;
	bool never = finishes[round->finish].cuts_delays_short && !roll(round->rng, 8);
	int err;

	err = item_schedule(item, round->subject, never ? KTIME_MAX : delay,
			    1 + roll(round->rng, NSEC_PER_MSEC));
	check(err || !never || tpool_task_pending(&item->task) ||
	      atomic_read(&round->subject->closing), "a task that is not yet due was not pending");
	return err;
}

static void submit_singly(struct round *round, unsigned int nr)
{
	struct item *item;
	int err;

	while (nr--) {
		item = new_item(round, finishes[round->finish].kinds, round->nr);
		if (item_is_timed(item))
			err = schedule_item(round, item);
		else
			err = item_submit(item, round->subject, prandom_u32_state(round->rng), 0);
		if (err)
			item_free(item, "its refusal");
		else
			round->items[round->nr++] = item;
	}
}

static void submit_batch(struct round *round, unsigned int nr)
{
	unsigned int i;

	for (i = 0; i < nr; i++)
		round->items[i] = new_item(round, ONE_RUN, i);
	round->nr = item_submit_batch(round->items, nr, round->subject);
	for (i = round->nr; i < nr; i++)
		item_free(round->items[i], "its refusal");
}

static void interfere(struct round *round)
{
	struct rnd_state *rng = round->rng;
	unsigned int i;

	subject_check_stats(round->subject);
	if (round->owns_lane && !round->subject->bounded && !roll(rng, 4))
		lane_tune(round->lane, rng);
	if (!roll(rng, 32))
		subject_tune(round->subject, rng);
	if (!roll(rng, 4))
		usleep_range(100, 2000);
	for (i = 0; i < round->nr; i++)
		if (!roll(rng, 8))
			item_cancel(round->items[i], round->subject, CANCEL);
}

static void wait_for_all(struct round *round)
{
	struct tpool *pool = round->subject->pool;
	int err = 0;

	switch (round->finish) {
	case FINISH_FLUSH:
		err = tpool_flush(pool);
		count(COUNT_FLUSHES);
		break;
	case FINISH_DRAIN:
		err = tpool_drain(pool);
		break;
	case FINISH_GROUP_FLUSH:
		err = tpool_group_flush(&round->lane->group);
		count(COUNT_FLUSHES);
		break;
	case FINISH_GROUP_WAIT:
		/* A short wait first, so that its time-out races with the last ending. */
		err = tpool_group_wait(&round->lane->group, 1);
		if (err == -ETIMEDOUT)
			err = tpool_group_wait(&round->lane->group, MAX_SCHEDULE_TIMEOUT);
		break;
	case FINISH_GROUP_SHUTDOWN:
		lane_close(round->lane);
		break;
	default:
		break;
	}
	check(!err, "%s failed with %d", finishes[round->finish].name, err);
}

static void finish_item(struct round *round, struct item *item)
{
	const char *after = finishes[round->finish].name;
	bool waited = round->finish != FINISH_ENDINGS;
	int err;

	if (round->finish == FINISH_FLUSH_TASK) {
		item_flush(item, round->subject);
	} else if (round->finish == FINISH_CANCEL || round->finish == FINISH_DISABLE) {
		if (item->kind == ITEM_PERIODIC && !roll(round->rng, 4)) {
			item_flush(item, round->subject);
			check(atomic_read(&item->endings), "flush_task passed a series over");
		}
		item_cancel(item, round->subject,
			    round->finish == FINISH_CANCEL ? CANCEL_SYNC : CANCEL_DISABLE);
	}

	if (item->kind == ITEM_FUTURE) {
		err = item_collect(item, waited ? 0 : MAX_SCHEDULE_TIMEOUT);
		check(!err, "a future's wait failed with %d after %s", err, after);
	} else if (!waited) {
		wait_for_completion(&item->ended);
	}
	item_free(item, after);
}

static bool empties_lane(const struct round *round)
{
	return round->finish == FINISH_GROUP_WAIT || round->finish == FINISH_GROUP_SHUTDOWN;
}

static void enter_lane(struct round *round)
{
	struct subject *subject = round->subject;

	round->owns_lane = empties_lane(round) || !roll(round->rng, 6);
	if (round->owns_lane) {
		round->lane = kzalloc(sizeof(*round->lane), GFP_KERNEL | __GFP_NOFAIL);
		tpool_group_init(&round->lane->group, subject->pool);
		lane_open(round->lane, round->rng, !subject->bounded && !roll(round->rng, 3));
	} else if (round->finish == FINISH_GROUP_FLUSH || !roll(round->rng, 4)) {
		round->lane = &roll_among(round->rng, subject->lanes);
	}
	if (round->lane)
		round->limit = lane_limit(round->lane);
}

static void leave_lane(struct round *round)
{
	int err;

	round->max_running = lane_limit_since(round->lane, round->limit);
	if (!round->owns_lane)
		return;
	if (!empties_lane(round)) {
		err = tpool_group_wait(&round->lane->group, MAX_SCHEDULE_TIMEOUT);
		check(!err, "group_wait failed with %d", err);
	}
	kfree(round->lane);
}

void play_round(struct subject *subject, struct rnd_state *rng)
{
	struct round round = { .subject = subject, .rng = rng, .finish = roll(rng, NR_FINISHES) };
	unsigned int i, nr = 1 + roll(rng, MAX_ROUND);

	if (subject_is_default(subject) &&
	    (round.finish == FINISH_FLUSH || round.finish == FINISH_DRAIN))
		round.finish = FINISH_ENDINGS;
	enter_lane(&round);

	if (roll(rng, 4))
		submit_singly(&round, nr);
	else
		submit_batch(&round, nr);
	interfere(&round);

	/* Whichever may go first, the group or its tasks, does. */
	wait_for_all(&round);
	if (empties_lane(&round))
		leave_lane(&round);
	for (i = 0; i < round.nr; i++)
		finish_item(&round, round.items[i]);
	if (round.lane && !empties_lane(&round))
		leave_lane(&round);
	check_turns(round.turns, round.nr, round.max_running);
}
