// SPDX-License-Identifier: GPL-2.0
/*
 * A siege: tasks hold some of a pool's workers until one more task has ended.
 * Growth, another shard or expiry has to end it, wherever the settings say so.
 */

#include <linux/cpumask.h>

#include "torture.h"

static void hold_worker(struct item *item, u32 dice)
{
	wait_for_completion(item->data);
}

/* How many tasks the pool runs at once at the least, whichever shard gets them. */
static unsigned int sure_workers(struct subject *subject, const struct tpool_config *config)
{
	bool grows = subject->workqueue || config->grow_after_ms ||
		     config->growth == TPOOL_GROWTH_THREADS_FIRST;
	/* run.sh takes only one CPU offline at a time, and only with several to spare. */
	bool shares = config->scope == TPOOL_SCOPE_CPU && !(config->flags & TPOOL_STRICT) &&
		      atomic_read(&subject->only_cpu) == ANY_CPU && num_online_cpus() > 1;

	return (grows ? config->max_size : max(config->core_size, 1U)) + shares;
}

static bool must_end(struct item *item, unsigned int holders)
{
	struct tpool_config config;

	tpool_get_config(item->subject->pool, &config);
	return holders < sure_workers(item->subject, &config) ||
	       (config.expire_after_ms && item->can_drop &&
		!(item->flags & (TPOOL_SUBMIT_FORCE | TPOOL_SUBMIT_NOQUEUE)));
}

static struct item *send(struct subject *subject, struct rnd_state *rng, struct completion *hold)
{
	struct item *item = item_new(ITEM_PLAIN, subject, NULL, prandom_u32_state(rng));

	item->on_run = hold ? hold_worker : NULL;
	item->data = hold;
	if (!item_submit(item, subject, prandom_u32_state(rng), TPOOL_SUBMIT_ATOMIC))
		return item;
	item_free(item, "its refusal");
	return NULL;
}

/* For a subject that has no other user. */
void play_siege(struct subject *subject, struct rnd_state *rng)
{
	unsigned int tries = 1 + roll(rng, subject->config.max_size), nr = 0;
	struct item *items[MAX_WORKERS + 1], *last;
	DECLARE_COMPLETION_ONSTACK(released);

	/* The freezer would wait for the holders, and they for the thaw. */
	if (!subject->calm || subject->config.flags & TPOOL_FREEZABLE)
		return;

	while (tries--) {
		items[nr] = send(subject, rng, &released);
		nr += !!items[nr];
	}
	last = send(subject, rng, NULL);
	if (!roll(rng, 4))
		subject_tune(subject, rng);
	if (last && must_end(last, nr)) {
		wait_for_completion(&last->ended);
		count(COUNT_SIEGES);
	}
	if (last)
		items[nr++] = last;

	complete_all(&released);
	while (nr--) {
		item_flush(items[nr], subject);
		item_free(items[nr], "a siege");
	}
}
