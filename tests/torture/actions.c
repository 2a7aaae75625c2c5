// SPDX-License-Identifier: GPL-2.0
/* The subjects that all actors share, and what an actor does in one step. */

#include <linux/irqflags.h>
#include <linux/slab.h>

#include "torture.h"

#define MAX_STRAYS	64
#define NR_ROAMERS	4

/* The first stands for the default pool. */
static struct subject subjects[NR_SUBJECTS];
static struct item roamers[NR_ROAMERS];

static struct subject *get_any_subject(struct rnd_state *rng)
{
	struct subject *subject = &subjects[roll(rng, NR_SUBJECTS)];

	return subject_get(subject) ? subject : NULL;
}

static void send_stray(struct subject *subject, struct rnd_state *rng)
{
	struct item *item;

	if (atomic_read(&subject->strays) >= MAX_STRAYS)
		return;
	item = item_new(ITEM_STRAY, subject, subject_pick_lane(subject, rng),
			prandom_u32_state(rng));
	atomic_inc(&subject->strays);
	if (item_submit(item, subject, prandom_u32_state(rng), 0)) {
		atomic_dec(&subject->strays);
		item_free(item, "its refusal");
	}
}

static int give(struct item *item, struct subject *subject, struct rnd_state *rng, bool may_sleep)
{
	static const ktime_t delays[] = { 0, 0, NSEC_PER_USEC, 100 * NSEC_PER_USEC, KTIME_MAX };

	if (!item_is_timed(item))
		return item_submit(item, subject, prandom_u32_state(rng),
				   may_sleep ? 0 : TPOOL_SUBMIT_ATOMIC);
	if (roll(rng, 4))
		return item_reschedule(item, subject, roll_among(rng, delays));
	return item_schedule(item, subject, roll_among(rng, delays), 0);
}

static void give_and_flush(struct item *item, struct subject *subject, struct rnd_state *rng)
{
	int endings = atomic_read(&item->endings);
	int mark = window_mark(&item->cancels);
	int err = give(item, subject, rng, true);

	item_flush(item, subject);
	/* A cancel enters its ending too late, and a timed task may have been moved back. */
	check(err || atomic_read(&item->endings) != endings ||
	      windows_since(&item->cancels, mark) || item_is_timed(item),
	      "flush_task did not wait for a task of sharing %d", item->sharing);
}

/* Makes a call on an item that others are making calls on. */
static void contend(struct subject *subject, struct rnd_state *rng, bool may_sleep)
{
	struct item *item = &roll_among(rng, subject->shared);

	/* Submitted during its run, the item would be let in above the capacity. */
	if (subject->bounded)
		return;
	if (!subject_is_default(subject) && !roll(rng, 4))
		item = &roll_among(rng, roamers);

	if (!roll(rng, 4))
		item_cancel(item, subject, may_sleep ? roll(rng, CANCEL_DISABLE + 1) : CANCEL);
	else if (may_sleep && !roll(rng, 12))
		give_and_flush(item, subject, rng);
	else
		give(item, subject, rng, may_sleep);
}

static void burst(struct subject *subject, struct rnd_state *rng)
{
	int steps = 1 + roll(rng, 16);

	while (steps--) {
		if (!roll(rng, 3)) {
			send_stray(subject, rng);
		} else if (roll(rng, 4)) {
			contend(subject, rng, true);
		} else {
			local_irq_disable();
			contend(subject, rng, false);
			local_irq_enable();
		}
	}
}

static void play_scene(struct subject *subject, struct rnd_state *rng)
{
	if (!subject->bounded && !roll(rng, 6))
		play_duel(subject, rng);
	else if (!roll(rng, 16))
		play_flood(subject, rng);
	else if (!roll(rng, 16))
		play_rally(subject, rng);
	else
		play_round(subject, rng);
}

/* On a busy pool the next submit makes up for a lost wake-up. On this one none does. */
static void use_private_pool(struct rnd_state *rng)
{
	struct subject *subject = kzalloc(sizeof(*subject), GFP_KERNEL | __GFP_NOFAIL);
	int scenes = roll(rng, 24);

	if (!subject_open(subject, rng, false)) {
		while (scenes-- && next_step()) {
			if (roll(rng, 4))
				play_scene(subject, rng);
			else
				play_siege(subject, rng);
		}
		send_stray(subject, rng);
		subject_close(subject, rng);
	}
	kfree(subject);
}

void act_in_process(struct rnd_state *rng)
{
	struct subject *subject;
	u32 choice = roll(rng, 64);

	if (!choice) {
		use_private_pool(rng);
		return;
	}

	check(!tpool_current_task(), "an actor had a current task");
	subject = get_any_subject(rng);
	if (!subject)
		return;
	if (choice < 4)
		subject_tune(subject, rng);
	else if (choice < 32)
		burst(subject, rng);
	else
		play_scene(subject, rng);
	subject_put(subject);
}

void act_in_interrupt(struct rnd_state *rng)
{
	struct subject *subject = get_any_subject(rng);
	int steps = 1 + roll(rng, 4);

	check(!tpool_current() && !tpool_worker_data() && !tpool_should_stop() &&
	      !tpool_current_task(),
	      "an interrupt was taken for the task that it interrupted");
	if (!subject)
		return;
	while (steps--)
		contend(subject, rng, false);
	subject_check_stats(subject);
	subject_put(subject);
}

/* Only one actor calls this. It goes by turns, since a drain may last until then. */
void replace_subject(struct rnd_state *rng)
{
	static unsigned int turn;
	unsigned int i = ++turn % NR_SUBJECTS;

	subject_close(&subjects[i], rng);
	subject_open(&subjects[i], rng, !i);
}

int actions_init(struct rnd_state *rng)
{
	int i, err = placement_init() ?: duel_init();

	for (i = 0; i < NR_ROAMERS; i++) {
		item_init(&roamers[i], i ? ITEM_PLAIN : ITEM_TIMED, NULL, NULL,
			  prandom_u32_state(rng));
		roamers[i].sharing = ITEM_ROAMING;
	}
	for (i = 0; i < NR_SUBJECTS && !err; i++)
		err = subject_open(&subjects[i], rng, !i);
	return err;
}

/* Every other actor has stopped. This also follows an actions_init() that failed. */
void actions_exit(struct rnd_state *rng)
{
	int i;

	for (i = 0; i < NR_SUBJECTS; i++)
		if (atomic_read(&subjects[i].users))
			subject_close(&subjects[i], rng);
	for (i = 0; i < NR_ROAMERS; i++)
		item_check_over(&roamers[i], "every pool was gone");
	duel_exit();
	placement_exit();
}
