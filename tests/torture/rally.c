// SPDX-License-Identifier: GPL-2.0
/*
 * A rally: one future after another is submitted, polled and freed. A waiter that
 * does not sleep is the only one that can catch the pool still touching its future.
 */

#include <linux/sched.h>

#include "torture.h"

#define MAX_STROKES	256
#define POLL_US		200

static bool ends_while_polled(struct item *item)
{
	ktime_t end = ktime_add_us(ktime_get(), POLL_US);

	do {
		if (!item_collect(item, 0))
			return true;
		cond_resched();
	} while (ktime_get() < end);
	return false;
}

void play_rally(struct subject *subject, struct rnd_state *rng)
{
	unsigned long end = jiffies + HZ / 10;
	struct item *item;
	int err = 0;

	for (int i = 0; i < MAX_STROKES && !err && time_before(jiffies, end); i++) {
		item = item_new(ITEM_FUTURE, subject, NULL, prandom_u32_state(rng));
		err = item_submit(item, subject, 0, 0);
		if (!err && !ends_while_polled(item))
			check(!item_collect(item, MAX_SCHEDULE_TIMEOUT), "a rally's wait failed");
		item_free(item, "a rally");
	}
}
