// SPDX-License-Identifier: GPL-2.0
/* A subject's life, and the checks that concern a pool as a whole. */

#include <linux/cpumask.h>
#include <linux/device.h>
#include <linux/nodemask.h>
#include <linux/sched.h>

#include "torture.h"

static unsigned int nr_shards(const struct subject *subject)
{
	switch (subject->config.scope) {
	case TPOOL_SCOPE_CPU:
		return num_possible_cpus();
	case TPOOL_SCOPE_NODE:
		return num_possible_nodes();
	default:
		return 1;
	}
}

unsigned int subject_worker_limit(const struct subject *subject)
{
	return nr_shards(subject) * (subject->bounded ? subject->config.max_size : MAX_WORKERS);
}

static struct tpool *create_pool(struct subject *subject, struct rnd_state *rng)
{
	static atomic_t serial;
	const char *prefix = subject->calm ? "calm" : "torture";
	char name[TPOOL_NAME_SIZE];

	/* All of these ask for the same name, which has to be mended as well. */
	if (subject->config.flags & TPOOL_AUTO_NAME)
		return tpool_create(&subject->config, "%s any/name", prefix);

	snprintf(name, sizeof(name), "%s%d", prefix, atomic_inc_return(&serial));
	if (roll(rng, 8))
		return tpool_create(&subject->config, "%s", name);

	subject->device = root_device_register(name);
	if (IS_ERR(subject->device))
		return ERR_CAST(subject->device);
	return devm_tpool_create(subject->device, &subject->config, "%s", name);
}

static void init_shared(struct subject *subject, struct item *item, struct rnd_state *rng)
{
	struct lane *lane = subject_pick_lane(subject, rng);
	bool timed = !roll(rng, 3) && !(lane && lane->has_done);

	item_init(item, timed ? ITEM_TIMED : ITEM_PLAIN, subject, lane, prandom_u32_state(rng));
	item->sharing = ITEM_SHARED;
}

int subject_open(struct subject *subject, struct rnd_state *rng, bool use_default)
{
	int i;

	/* Others may be looking at the count of users, which comes first. */
	memset_startat(subject, 0, unused);
	init_completion(&subject->unused);
	atomic_set(&subject->only_cpu, ANY_CPU);
	subject->dice = prandom_u32_state(rng);
	if (use_default) {
		subject->pool = tpool_default;
		tpool_get_config(tpool_default, &subject->config);
	} else {
		roll_config(subject, rng);
		subject->pool = create_pool(subject, rng);
	}
	if (!check(!IS_ERR(subject->pool), "creating a pool failed with %pe", subject->pool))
		return PTR_ERR(subject->pool);

	for (i = 0; i < ARRAY_SIZE(subject->lanes); i++) {
		tpool_group_init(&subject->lanes[i].group, subject->pool);
		/* Tasks that wait for their done may exceed the capacity. */
		lane_open(&subject->lanes[i], rng, i && !subject->bounded);
	}
	for (i = 0; i < NR_SHARED; i++)
		init_shared(subject, &subject->shared[i], rng);
	count(COUNT_POOLS);
	/* Pairs with subject_get(). */
	atomic_set_release(&subject->users, 1);
	return 0;
}

bool subject_get(struct subject *subject)
{
	if (!atomic_inc_not_zero(&subject->users))
		return false;
	if (!atomic_read(&subject->abandoned))
		return true;
	subject_put(subject);
	return false;
}

void subject_put(struct subject *subject)
{
	if (atomic_dec_and_test(&subject->users))
		complete(&subject->unused);
}

/* A group is the only way to leave the default pool. */
struct lane *subject_pick_lane(struct subject *subject, struct rnd_state *rng)
{
	if (!subject_is_default(subject) && roll(rng, 3))
		return NULL;
	return &roll_among(rng, subject->lanes);
}

static void check_snapshot(struct subject *subject, const struct tpool_stats *stats)
{
	unsigned int limit = subject_worker_limit(subject);

	check(stats->accepted == stats->completed + stats->caller_ran + stats->dropped +
	      stats->cancelled + stats->delayed + stats->queued + stats->active,
	      "the statistics do not add up: %llu, and %llu+%llu+%llu+%llu+%u+%u+%u",
	      stats->accepted, stats->completed, stats->caller_ran, stats->dropped,
	      stats->cancelled, stats->delayed, stats->queued, stats->active);
	check((stats->delayed | stats->queued | stats->active | stats->blocked) <= INT_MAX,
	      "a count went below zero: %d delayed, %d queued, %d active, %d blocked",
	      stats->delayed, stats->queued, stats->active, stats->blocked);
	check(stats->threads <= stats->largest && stats->largest <= limit,
	      "%u threads, and %u at the peak, with a limit of %u", stats->threads, stats->largest,
	      limit);
	/* A shard that goes out of use hands its tasks on, whatever the capacity. */
	check(!subject->bounded || nr_shards(subject) > 1 ||
	      stats->queued <= subject->config.queue_capacity,
	      "%u tasks queued with a capacity of %u", stats->queued,
	      subject->config.queue_capacity);
}

void subject_check_stats(struct subject *subject)
{
	struct tpool_stats stats;

	tpool_get_stats(subject->pool, &stats);
	check_snapshot(subject, &stats);
}

static void check_total(const char *name, u64 reported, atomic64_t *counted)
{
	u64 expected = atomic64_read(counted);

	check(reported == expected, "a pool reported %llu tasks %s, not %llu", reported, name,
	      expected);
}

static void check_destroyed(struct subject *subject)
{
	const struct tpool_stats *stats = &subject->last_stats;
	u64 runs = stats->completed + (subject->ops.before_run ? stats->caller_ran : 0);

	check(atomic_read(&subject->terminations) == 1, "terminated was not called once");
	check(!atomic_read(&subject->workers), "worker_start and worker_stop do not pair up");
	check(!stats->threads && !stats->active && !stats->queued && !stats->delayed &&
	      !stats->blocked && !stats->oldest_run_ms,
	      "a pool terminated with something left in it");
	check_snapshot(subject, stats);
	check_total("accepted", stats->accepted, &subject->accepted);
	check_total("cancelled", stats->cancelled, &subject->cancelled);
	check_total("begun", runs, &subject->runs_begun);
	check_total("ended", runs, &subject->runs_ended);
}

static void shut_pool_down(struct subject *subject, struct rnd_state *rng)
{
	bool now = roll(rng, 2);
	int err;

	if (!now || roll(rng, 2))
		tpool_shutdown(subject->pool);
	if (now)
		tpool_shutdown_now(subject->pool);
	atomic_set_release(&subject->closed, 1);

	if (roll(rng, 2)) {
		err = tpool_await_termination(subject->pool, MAX_SCHEDULE_TIMEOUT);
		check(!err, "await_termination failed with %d", err);
		check(!atomic_read(&subject->busy_workers), "a task ran after termination");
	}
}

/* The shutdowns race with the subject's users; the destroy, only with its tasks. */
void subject_close(struct subject *subject, struct rnd_state *rng)
{
	bool is_default = subject_is_default(subject);
	int i;

	atomic_set(&subject->closing, 1);
	for (i = 0; i < ARRAY_SIZE(subject->lanes); i++)
		if (is_default || !roll(rng, 3))
			lane_close(&subject->lanes[i]);
	if (!is_default && roll(rng, 4))
		shut_pool_down(subject, rng);

	atomic_set(&subject->abandoned, 1);
	subject_put(subject);
	wait_for_completion(&subject->unused);

	if (subject->device)
		root_device_unregister(subject->device);
	else if (!is_default)
		tpool_destroy(subject->pool);
	if (!is_default)
		check_destroyed(subject);

	check(!atomic_read(&subject->strays), "a task that frees itself had no ending");
	for (i = 0; i < NR_SHARED; i++)
		item_check_over(&subject->shared[i], "its pool or group was gone");
}
