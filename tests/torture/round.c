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
	FINISH_CANCEL,
	FINISH_GROUP_WAIT,
	FINISH_GROUP_SHUTDOWN,
	NR_FINISHES,
};

static const char *const finish_names[] = {
	[FINISH_ENDINGS] = "its ending",
	[FINISH_FLUSH] = "flush",
	[FINISH_DRAIN] = "drain",
	[FINISH_CANCEL] = "cancel_sync",
	[FINISH_GROUP_WAIT] = "group_wait",
	[FINISH_GROUP_SHUTDOWN] = "group_shutdown",
};

/* The kinds that each way of waiting is sure to see the end of. */
#define ONE_RUN		(BIT(ITEM_PLAIN) | BIT(ITEM_FUTURE))
#define ANY_KIND	(ONE_RUN | BIT(ITEM_TIMED) | BIT(ITEM_PERIODIC) | BIT(ITEM_RESTLESS))

static const unsigned int finish_kinds[] = {
	[FINISH_ENDINGS] = ONE_RUN | BIT(ITEM_TIMED),
	[FINISH_FLUSH] = ONE_RUN,
	[FINISH_DRAIN] = ONE_RUN | BIT(ITEM_RESTLESS),
	[FINISH_CANCEL] = ANY_KIND,
	[FINISH_GROUP_WAIT] = ANY_KIND,
	[FINISH_GROUP_SHUTDOWN] = ANY_KIND,
};

struct round {
	struct subject *subject;
	struct rnd_state *rng;
	enum finish finish;
	struct tpool_group *own_group;
	struct item *items[MAX_ROUND];	/* the accepted ones */
	unsigned int nr;
};

static struct item *new_item(struct round *round, unsigned int kinds)
{
	struct item *item = kmalloc(sizeof(*item), GFP_KERNEL | __GFP_NOFAIL);
	enum item_kind kind = roll(round->rng, ITEM_RESTLESS + 1);

	if (round->subject->strict)
		kinds &= ONE_RUN;
	item_init(item, kinds & BIT(kind) ? kind : ITEM_PLAIN, round->subject,
		  round->own_group ?: subject_pick_group(round->subject, round->rng),
		  prandom_u32_state(round->rng));
	return item;
}

static ktime_t pick_delay(struct round *round)
{
	bool cut_short = round->finish == FINISH_CANCEL || round->finish == FINISH_GROUP_SHUTDOWN;

	if (cut_short && !roll(round->rng, 8))
		return KTIME_MAX;
	return roll(round->rng, 4) ? roll(round->rng, 2 * NSEC_PER_MSEC) : 0;
}

static void submit_singly(struct round *round, unsigned int nr)
{
	struct item *item;
	int err;

	while (nr--) {
		item = new_item(round, finish_kinds[round->finish]);
		if (item->kind == ITEM_TIMED || item->kind == ITEM_PERIODIC)
			err = item_schedule(item, pick_delay(round));
		else
			err = item_submit(item, round->subject, roll(round->rng, NR_SUBMIT_CALLS));
		if (err)
			kfree(item);
		else
			round->items[round->nr++] = item;
	}
}

static void submit_batch(struct round *round, unsigned int nr)
{
	unsigned int i;

	for (i = 0; i < nr; i++)
		round->items[i] = new_item(round, ONE_RUN);
	round->nr = item_submit_batch(round->items, nr, round->subject);
	for (i = round->nr; i < nr; i++)
		kfree(round->items[i]);
}

/* A dropped future has no callback, so only its waiter can enter that ending. */
static void collect_future(struct item *item, long timeout, const char *after)
{
	long result;
	int err = tpool_future_wait(&item->future, timeout, &result);

	if (err == -ECANCELED) {
		check(!atomic_read(&item->runs), "a future that ran was reported as cancelled");
		if (atomic_xchg(&item->owed, 0))
			count(COUNT_DROPPED);
	} else if (check(!err, "a future's wait failed with %d after %s", err, after)) {
		check(result == item->dice && atomic_read(&item->runs) == 1,
		      "a future's result is not that of its one call");
	}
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
	case FINISH_GROUP_WAIT:
		/* A short wait first, so that its time-out races with the last ending. */
		err = tpool_group_wait(round->own_group, 1);
		if (err == -ETIMEDOUT)
			err = tpool_group_wait(round->own_group, MAX_SCHEDULE_TIMEOUT);
		break;
	case FINISH_GROUP_SHUTDOWN:
		tpool_group_shutdown(round->own_group);
		break;
	default:
		break;
	}
	check(!err, "%s failed with %d", finish_names[round->finish], err);
}

static void finish_item(struct round *round, struct item *item)
{
	const char *after = finish_names[round->finish];
	bool waited = round->finish != FINISH_ENDINGS;

	if (round->finish == FINISH_CANCEL)
		item_cancel(item, round->subject, true);

	if (item->kind == ITEM_FUTURE)
		collect_future(item, waited ? 0 : MAX_SCHEDULE_TIMEOUT, after);
	else if (!waited)
		wait_for_completion(&item->ended);
	item_check_over(item, after);
	kfree(item);
}

void play_round(struct subject *subject, struct rnd_state *rng)
{
	struct round round = { .subject = subject, .rng = rng, .finish = roll(rng, NR_FINISHES) };
	unsigned int i, nr = 1 + roll(rng, MAX_ROUND);

	if (subject_is_default(subject) &&
	    (round.finish == FINISH_FLUSH || round.finish == FINISH_DRAIN))
		round.finish = FINISH_ENDINGS;
	if (round.finish == FINISH_GROUP_WAIT || round.finish == FINISH_GROUP_SHUTDOWN) {
		round.own_group = kmalloc(sizeof(*round.own_group), GFP_KERNEL | __GFP_NOFAIL);
		tpool_group_init(round.own_group, subject->pool);
	}

	if (roll(rng, 4))
		submit_singly(&round, nr);
	else
		submit_batch(&round, nr);
	subject_check_stats(subject);

	if (!roll(rng, 4))
		usleep_range(100, 2000);
	for (i = 0; i < round.nr; i++)
		if (!roll(rng, 8))
			item_cancel(round.items[i], subject, false);

	wait_for_all(&round);
	kfree(round.own_group);
	for (i = 0; i < round.nr; i++)
		finish_item(&round, round.items[i]);
}
