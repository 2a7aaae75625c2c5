// SPDX-License-Identifier: GPL-2.0
/*
 * A flood: one actor submits many brief items as fast as it can, wave after wave.
 * Only so do queues get long, workers run streaks and siblings steal in batches.
 */

#include <linux/sched.h>
#include <linux/slab.h>

#include "torture.h"

#define MAX_ITEMS	2048
#define MIN_ITEMS	64
#define FLOOD_JIFFIES	(HZ / 10)
/* On a slow machine a whole wave would take long enough to pass for a stall. */
#define WAVE_JIFFIES	(2 * HZ)

struct flood {
	struct subject *subject;
	struct rnd_state *rng;
	unsigned long wave_end;		/* jiffies */
	unsigned int nr;
	unsigned int nr_accepted;	/* of this wave; they come first */
	struct item *items[];
};

static void note_accepted(struct flood *flood, unsigned int position)
{
	swap(flood->items[flood->nr_accepted], flood->items[position]);
	flood->nr_accepted++;
}

/* A submit flag takes a worker off the plain path, so some waves have none. */
static void submit_singly(struct flood *flood)
{
	static const u32 rarities[] = { 4, 64, U32_MAX, U32_MAX };
	u32 rarity = roll_among(flood->rng, rarities);

	for (unsigned int i = 0; i < flood->nr && time_before(jiffies, flood->wave_end); i++) {
		u32 dice = roll(flood->rng, rarity) ? 0 : prandom_u32_state(flood->rng);

		if (!item_submit(flood->items[i], flood->subject, dice, 0))
			note_accepted(flood, i);
	}
}

static void submit_batches(struct flood *flood)
{
	for (unsigned int i = 0; i < flood->nr && time_before(jiffies, flood->wave_end);
	     i += MAX_ROUND) {
		unsigned int size = min_t(unsigned int, flood->nr - i, MAX_ROUND);
		int taken = item_submit_batch(&flood->items[i], size, flood->subject);

		for (int j = 0; j < taken; j++)
			note_accepted(flood, i + j);
	}
}

static void play_wave(struct flood *flood)
{
	struct subject *subject = flood->subject;
	bool flushes = !subject_is_default(subject) && roll(flood->rng, 2);

	flood->nr_accepted = 0;
	flood->wave_end = jiffies + WAVE_JIFFIES;
	if (roll(flood->rng, 2))
		submit_singly(flood);
	else
		submit_batches(flood);
	for (int cancels = roll(flood->rng, 8); cancels; cancels--)
		item_cancel(flood->items[roll(flood->rng, flood->nr)], subject, CANCEL);
	subject_check_stats(subject);

	if (flushes) {
		check(!tpool_flush(subject->pool), "the flush of a flood failed");
		count(COUNT_FLUSHES);
	}
	/* The last one first, which mostly leaves one sleep for all. */
	for (unsigned int i = flood->nr_accepted; i--;) {
		if (flushes)
			item_check_over(flood->items[i], "the flush of a flood");
		wait_for_completion(&flood->items[i]->ended);
		count(COUNT_FLOODED);
	}
}

void play_flood(struct subject *subject, struct rnd_state *rng)
{
	struct lane *lane = roll(rng, 8) ? NULL : &subject->lanes[0];
	unsigned long end = jiffies + FLOOD_JIFFIES;
	struct tpool_config config;
	struct flood *flood;
	unsigned int i, nr;

	tpool_get_config(subject->pool, &config);
	if (subject->bounded || config.queue_capacity < MIN_ITEMS)
		return;
	nr = MIN_ITEMS + roll(rng, MAX_ITEMS - MIN_ITEMS);
	flood = kzalloc(struct_size(flood, items, nr), GFP_KERNEL);
	if (!flood)
		return;
	*flood = (struct flood){ .subject = subject, .rng = rng, .nr = nr };
	for (i = 0; i < nr; i++)
		flood->items[i] = item_new(ITEM_BRIEF, subject, lane, prandom_u32_state(rng));

	do {
		play_wave(flood);
		cond_resched();
	} while (flood->nr_accepted && time_before(jiffies, end));

	for (i = 0; i < nr; i++)
		item_free(flood->items[i], "a flood");
	kfree(flood);
}
