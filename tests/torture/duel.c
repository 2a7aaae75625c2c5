// SPDX-License-Identifier: GPL-2.0
/*
 * A duel: an actor, another thread and an interrupt each kick one task a few
 * times, by submitting or rescheduling it. Then they stop, so that no later kick
 * makes up for a lost one, and a run has to have seen them all.
 */

#include <linux/delay.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "compat.h"
#include "torture.h"

#define MAX_KICKS	12
#define MAX_DELAY_NS	(200 * NSEC_PER_USEC)

enum { RIVAL_ACTOR, RIVAL_THREAD, RIVAL_INTERRUPT, NR_RIVALS };

struct rival {
	struct rnd_state rng;
	ktime_t deadline;	/* of its last kick, or KTIME_MAX */
};

struct duel {
	struct item *item;
	bool with_delays;
	struct rival rivals[NR_RIVALS];
	struct work_struct work;
	struct completion work_began;
	struct hrtimer timer;

	atomic_t kicks;
	atomic_t seen;		/* the kicks that the last run saw */
	atomic64_t last_start;
};

static struct workqueue_struct *rival_threads;

static void see_kicks(struct item *item, u32 dice)
{
	struct duel *duel = item->data;

	atomic_set(&duel->seen, atomic_read(&duel->kicks));
	atomic64_set(&duel->last_start, ktime_get());
}

static void check_seen(struct duel *duel, int kick, const char *after)
{
	int seen = atomic_read(&duel->seen);

	check(seen >= kick || atomic_read(&duel->item->subject->closing),
	      "a task of kind %d had seen %d of %d kicks after %s", duel->item->kind, seen, kick,
	      after);
}

static ktime_t pick_delay(struct duel *duel, struct rnd_state *rng, bool last)
{
	if (!duel->with_delays || !roll(rng, 4))
		return 0;
	return last || roll(rng, 8) ? roll(rng, MAX_DELAY_NS) : KTIME_MAX;
}

static void kick(struct duel *duel, struct rival *rival, bool last)
{
	int number = atomic_inc_return_relaxed(&duel->kicks);
	ktime_t delay = pick_delay(duel, &rival->rng, last);
	bool may_sleep = rival != &duel->rivals[RIVAL_INTERRUPT];
	struct item *item = duel->item;

	rival->deadline = ktime_add_safe(ktime_get(), delay);
	if (item_is_timed(item))
		item_reschedule(item, item->subject, delay);
	else
		item_submit(item, item->subject, prandom_u32_state(&rival->rng),
			    TPOOL_SUBMIT_FORCE | (may_sleep ? 0 : TPOOL_SUBMIT_ATOMIC));

	/* A delay would end the wait, and a periodic task's next run is not yet accepted. */
	if (may_sleep && !duel->with_delays && item->kind != ITEM_PERIODIC &&
	    !roll(&rival->rng, 4)) {
		item_flush(item, item->subject);
		check_seen(duel, number, "a rival's flush_task");
	}
}

static void fight(struct duel *duel, struct rival *rival)
{
	int kicks = 1 + roll(&rival->rng, MAX_KICKS);

	while (kicks--) {
		kick(duel, rival, !kicks);
		if (!roll(&rival->rng, 4))
			udelay(roll(&rival->rng, 10));
	}
}

static void fight_in_thread(struct work_struct *work)
{
	struct duel *duel = container_of(work, struct duel, work);

	complete(&duel->work_began);
	fight(duel, &duel->rivals[RIVAL_THREAD]);
}

static enum hrtimer_restart kick_in_interrupt(struct hrtimer *timer)
{
	struct duel *duel = container_of(timer, struct duel, timer);

	kick(duel, &duel->rivals[RIVAL_INTERRUPT], true);
	return HRTIMER_NORESTART;
}

static void run_rivals(struct duel *duel, struct rnd_state *rng)
{
	int i;

	for (i = 0; i < NR_RIVALS; i++) {
		prandom_seed_state(&duel->rivals[i].rng, prandom_u32_state(rng));
		duel->rivals[i].deadline = KTIME_MAX;
	}
	INIT_WORK(&duel->work, fight_in_thread);
	init_completion(&duel->work_began);
	hrtimer_setup(&duel->timer, kick_in_interrupt, CLOCK_MONOTONIC, HRTIMER_MODE_REL_HARD);

	if (roll(rng, 4)) {
		queue_work(rival_threads, &duel->work);
		wait_for_completion(&duel->work_began);
	}
	hrtimer_start(&duel->timer, roll(rng, MAX_DELAY_NS), HRTIMER_MODE_REL_HARD);
	fight(duel, &duel->rivals[RIVAL_ACTOR]);
	flush_work(&duel->work);
	hrtimer_cancel(&duel->timer);
}

/* The last kick of all was some rival's last, and the last run is the one that it asked for. */
static void check_not_early(struct duel *duel)
{
	ktime_t earliest = KTIME_MAX;
	int i;

	for (i = 0; i < NR_RIVALS; i++)
		earliest = min(earliest, duel->rivals[i].deadline);
	check(atomic64_read(&duel->last_start) >= earliest ||
	      atomic_read(&duel->item->subject->closing), "a rescheduled task started early");
}

static void see_it_out(struct duel *duel, struct rnd_state *rng)
{
	int kicks = atomic_read(&duel->kicks);
	struct item *item = duel->item;
	bool periodic = item->kind == ITEM_PERIODIC;

	if (!periodic && roll(rng, 2)) {
		item_flush(item, item->subject);
		check_seen(duel, kicks, "flush_task");
		return;
	}

	while (atomic_read(&item->owed) && !(periodic && atomic_read(&duel->seen) == kicks))
		wait_for_completion(&item->ended);
	item_cancel(item, item->subject, CANCEL_SYNC);
	check_seen(duel, kicks, "its last ending");
	if (!periodic)
		check_not_early(duel);
}

void play_duel(struct subject *subject, struct rnd_state *rng)
{
	static const enum item_kind kinds[] = { ITEM_PLAIN, ITEM_TIMED, ITEM_TIMED, ITEM_PERIODIC };
	struct duel *duel = kzalloc(sizeof(*duel), GFP_KERNEL | __GFP_NOFAIL);
	struct item *item = item_new(roll_among(rng, kinds), subject,
				     roll(rng, 4) ? NULL : &subject->lanes[0],
				     prandom_u32_state(rng));

	item->sharing = ITEM_KICKED;
	item->on_run = see_kicks;
	item->data = duel;
	duel->item = item;
	duel->with_delays = item_is_timed(item) && roll(rng, 4);

	/* With such a period, only a kick makes it run. */
	if (item->kind != ITEM_PERIODIC || !item_schedule(item, subject, KTIME_MAX, KTIME_MAX)) {
		run_rivals(duel, rng);
		see_it_out(duel, rng);
	}
	item_free(item, "a duel");
	kfree(duel);
}

int duel_init(void)
{
	rival_threads = alloc_workqueue("torture_rivals", WQ_UNBOUND, 0);
	return rival_threads ? 0 : -ENOMEM;
}

void duel_exit(void)
{
	if (rival_threads)
		destroy_workqueue(rival_threads);
}
