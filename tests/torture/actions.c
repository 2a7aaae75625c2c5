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
	item = kmalloc(sizeof(*item), GFP_KERNEL | __GFP_NOFAIL);
	item_init(item, ITEM_STRAY, subject, subject_pick_group(subject, rng),
		  prandom_u32_state(rng));
	atomic_inc(&subject->strays);
	if (item_submit(item, subject, roll(rng, NR_SUBMIT_CALLS))) {
		atomic_dec(&subject->strays);
		kfree(item);
	}
}

/* Submits or cancels an item that others are submitting and cancelling. */
static void contend(struct subject *subject, struct rnd_state *rng, bool may_sleep)
{
	struct item *item = &subject->shared[roll(rng, NR_SHARED)];

	/* Submitted during its run, the item would be let in above the capacity. */
	if (subject->strict)
		return;
	if (!subject_is_default(subject) && !roll(rng, 4))
		item = &roamers[roll(rng, NR_ROAMERS)];

	if (roll(rng, 4))
		item_submit(item, subject, may_sleep ? roll(rng, NR_SUBMIT_CALLS) : SUBMIT_ATOMIC);
	else
		item_cancel(item, subject, may_sleep && roll(rng, 2));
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

/* On a busy pool the next submit makes up for a lost wake-up. On this one none does. */
static void use_private_pool(struct rnd_state *rng)
{
	struct subject *subject = kzalloc(sizeof(*subject), GFP_KERNEL | __GFP_NOFAIL);
	int rounds = roll(rng, 24);

	if (!subject_open(subject, rng, false)) {
		while (rounds--)
			play_round(subject, rng);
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

	subject = get_any_subject(rng);
	if (!subject)
		return;
	if (choice < 4)
		subject_tune(subject, rng);
	else if (choice < 32)
		burst(subject, rng);
	else
		play_round(subject, rng);
	subject_put(subject);
}

void act_in_interrupt(struct rnd_state *rng)
{
	struct subject *subject = get_any_subject(rng);
	int steps = 1 + roll(rng, 4);

	check(!tpool_current() && !tpool_worker_data() && !tpool_should_stop(),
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
	int i, err = 0;

	for (i = 0; i < NR_ROAMERS; i++)
		item_init(&roamers[i], ITEM_ROAMING, NULL, NULL, prandom_u32_state(rng));
	for (i = 0; i < NR_SUBJECTS && !err; i++)
		err = subject_open(&subjects[i], rng, !i);
	return err;
}

/* Every other actor has stopped. */
void actions_exit(struct rnd_state *rng)
{
	int i;

	for (i = 0; i < NR_SUBJECTS; i++)
		if (atomic_read(&subjects[i].users))
			subject_close(&subjects[i], rng);
	for (i = 0; i < NR_ROAMERS; i++)
		item_check_over(&roamers[i], "every pool was gone");
}
