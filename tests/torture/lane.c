// SPDX-License-Identifier: GPL-2.0
/* Groups with random limits, and the checks of those limits and of their tasks' order. */

#include <linux/sched.h>

#include "torture.h"

static void configure(struct lane *lane, struct rnd_state *rng)
{
	static const unsigned int running[] = { 0, 0, 1, 2, 3 };
	static const unsigned int queued[] = { 0, 0, 1, 4 };
	struct tpool_group_config config = {
		.max_running = lane->serial ? 1 : roll_among(rng, running),
		.max_queued = roll_among(rng, queued),
		.done = lane->has_done ? item_done : NULL,
	};
	int err;

	atomic_set(&lane->max_running, config.max_running);
	err = tpool_group_configure(&lane->group, &config);
	check(!err, "configuring a group failed with %d", err);
}

/* The caller has initialised the group, and so has chosen its lock class. */
void lane_open(struct lane *lane, struct rnd_state *rng, bool has_done)
{
	lane->has_done = has_done;
	/* A group that was never configured has paths of its own. */
	if (!has_done && !roll(rng, 3))
		return;
	lane->serial = !roll(rng, 4);
	configure(lane, rng);
}

void lane_tune(struct lane *lane, struct rnd_state *rng)
{
	if (!window_open_alone(&lane->changes))
		return;
	configure(lane, rng);
	window_close(&lane->changes);
}

void lane_close(struct lane *lane)
{
	atomic_set(&lane->closing, 1);
	tpool_group_shutdown(&lane->group);
	atomic_set_release(&lane->closed, 1);
}

struct lane_limit lane_limit(struct lane *lane)
{
	struct lane_limit limit = { .mark = window_mark(&lane->changes) };

	limit.max_running = atomic_read(&lane->max_running);
	return limit;
}

/* The max_running that has held ever since @limit was taken, or 0. */
unsigned int lane_limit_since(struct lane *lane, struct lane_limit limit)
{
	if (lane->serial)
		return 1;
	return windows_since(&lane->changes, limit.mark) ? 0 : limit.max_running;
}

static u64 tick(struct lane *lane)
{
	return atomic64_inc_return_relaxed(&lane->clock);
}

void lane_begin_run(struct item *item)
{
	struct lane *lane = item->lane;
	unsigned int running = atomic_inc_return_relaxed(&lane->running);
	unsigned int limit = lane_limit_since(lane, item->limit);

	check(!limit || running <= limit, "%u of a group's tasks ran at once, with a limit of %u",
	      running, limit);
	if (lane->serial)
		check(lane->serial_runs++ % 2 == 0, "a serial group's run did not see the last");
	if (item->turn && !item->turn->begun)
		item->turn->begun = tick(lane);
}

void lane_end_run(struct item *item)
{
	struct lane *lane = item->lane;

	if (item->turn && !item->turn->ended)
		item->turn->ended = tick(lane);
	if (lane->serial)
		lane->serial_runs++;
	atomic_dec(&lane->running);
}

void lane_begin_done(struct item *item)
{
	check(!xchg_relaxed(&item->lane->in_done, current), "two of a group's dones overlapped");
	if (item->turn && !item->turn->done)
		item->turn->done = tick(item->lane);
}

void lane_end_done(struct lane *lane)
{
	WRITE_ONCE(lane->in_done, NULL);
}

/*
 * @turns are of tasks that a lane accepted in that order. A task may be slow to
 * reach its function, but it keeps its place among the @max_running meanwhile.
 */
void check_turns(const struct turn *turns, unsigned int nr, unsigned int max_running)
{
	unsigned int i, later, passed;

	for (later = 0; later < nr; later++) {
		if (!turns[later].begun)
			continue;
		for (i = 0, passed = 0; i < later; i++) {
			passed += turns[i].ended > turns[later].begun;
			check(turns[i].done <= turns[later].done,
			      "a group's done %u came before its done %u", later, i);
		}
		check(!max_running || passed < max_running,
		      "a task passed %u earlier ones of a group with a limit of %u", passed,
		      max_running);
	}
}
