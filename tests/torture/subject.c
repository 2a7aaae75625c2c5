// SPDX-License-Identifier: GPL-2.0
/* Pools with random settings, and the checks that concern a pool as a whole. */

#include <linux/cpumask.h>
#include <linux/device.h>
#include <linux/hash.h>
#include <linux/sched.h>

#include "torture.h"

static unsigned int worker_limit(const struct subject *subject)
{
	return subject->strict ? subject->config.max_size : MAX_WORKERS;
}

static struct subject *hooked_subject(struct tpool *pool)
{
	struct subject *subject = tpool_data(pool);

	check(!atomic_read(&subject->terminations), "a hook was called after terminated");
	return subject;
}

static int reject(struct tpool *pool, struct tpool_task *task, bool may_sleep)
{
	hooked_subject(pool);
	if (container_of(task, struct item, task)->dice % 2)
		return REJECT_ERROR;
	return may_sleep ? tpool_submit(pool, task) : tpool_submit_atomic(pool, task);
}

static int worker_start(struct tpool *pool, void **worker_data)
{
	struct subject *subject = hooked_subject(pool);
	int nth = atomic_fetch_inc_relaxed(&subject->worker_starts);

	/* A TPOOL_MEM_RECLAIM pool cannot be made without its first worker. */
	if ((nth || !(subject->config.flags & TPOOL_MEM_RECLAIM)) &&
	    !hash_32(subject->dice + nth, 3))
		return -EIO;
	atomic_inc(&subject->workers);
	*worker_data = current;
	return 0;
}

static void worker_stop(struct tpool *pool, void *worker_data)
{
	check(worker_data == current, "a leaving worker got the data of another");
	atomic_dec(&hooked_subject(pool)->workers);
}

void subject_before_run(struct tpool *pool, struct tpool_task *task)
{
	struct subject *subject = hooked_subject(pool);

	atomic64_inc(&subject->runs_begun);
	if (!tpool_current())
		return;
	check(tpool_current() == pool, "a task ran on another pool's worker");
	check(tpool_worker_data() == (subject->ops.worker_start ? current : NULL),
	      "a task got another worker's data");
	check(atomic_inc_return_relaxed(&subject->busy_workers) <= worker_limit(subject),
	      "more than max_size workers ran tasks");
}

void subject_after_run(struct tpool *pool)
{
	struct subject *subject = hooked_subject(pool);

	if (tpool_current())
		atomic_dec(&subject->busy_workers);
	atomic64_inc(&subject->runs_ended);
}

/* The calling worker's pool, if it has no run hooks and the task is to stand in for them. */
struct tpool *subject_unhooked_pool(void)
{
	struct tpool *pool = tpool_current();
	struct subject *subject = pool ? tpool_data(pool) : NULL;

	return subject && !subject->ops.before_run ? pool : NULL;
}

static void terminated(struct tpool *pool)
{
	struct subject *subject = hooked_subject(pool);

	tpool_get_stats(pool, &subject->last_stats);
	atomic_inc(&subject->terminations);
}

static void roll_hooks(struct tpool_ops *ops, struct rnd_state *rng)
{
	*ops = (struct tpool_ops){ .reject = reject, .terminated = terminated };
	/* These rule out caller_runs. */
	if (roll(rng, 2)) {
		ops->worker_start = worker_start;
		ops->worker_stop = worker_stop;
	}
	/* These keep a pool off the fast paths. */
	if (!roll(rng, 3)) {
		ops->before_run = subject_before_run;
		ops->after_run = subject_after_run;
	}
}

static void roll_settings(struct tpool_config *config, struct rnd_state *rng)
{
	static const unsigned int capacities[] = { 0, 1, 2, 4, 16, TPOOL_QUEUE_UNBOUNDED };
	static const unsigned int keepalives[] = { 0, 1, 10, 60000 };

	config->max_size = 1 + roll(rng, MAX_WORKERS);
	config->core_size = roll(rng, config->max_size + 1);
	config->keepalive_ms = keepalives[roll(rng, ARRAY_SIZE(keepalives))];
	config->allow_core_timeout = !roll(rng, 4);
	config->queue_capacity = capacities[roll(rng, ARRAY_SIZE(capacities))];
	config->queue_order = roll(rng, TPOOL_ORDER_PRIORITY + 1);
	config->growth = roll(rng, TPOOL_GROWTH_THREADS_FIRST + 1);
	config->policy = roll(rng, TPOOL_POLICY_CUSTOM + 1);
	config->nice = (int)roll(rng, 11) - 5;
	config->rt_priority = !roll(rng, 8);
	config->poll_us = roll(rng, 4) ? 0 : 100;
	if (config->policy == TPOOL_POLICY_CALLER_RUNS && config->ops->worker_start)
		config->policy = TPOOL_POLICY_BLOCK;
}

static struct tpool *create_pool(struct subject *subject, struct rnd_state *rng)
{
	static atomic_t serial;
	struct tpool_config *config = &subject->config;
	char name[TPOOL_NAME_SIZE];

	roll_hooks(&subject->ops, rng);
	*config = (struct tpool_config){ .ops = &subject->ops, .data = subject };
	if (!roll(rng, 3))
		config->flags |= TPOOL_FREEZABLE;
	if (!roll(rng, 4))
		config->flags |= TPOOL_MEM_RECLAIM;
	if (subject->strict)
		config->flags |= TPOOL_LOCK_SIZE | TPOOL_LOCK_QUEUE;
	roll_settings(config, rng);

	snprintf(name, sizeof(name), "torture%d", atomic_inc_return(&serial));
	if (roll(rng, 8))
		return tpool_create(config, "%s", name);

	subject->device = root_device_register(name);
	if (IS_ERR(subject->device))
		return ERR_CAST(subject->device);
	return devm_tpool_create(subject->device, config, "%s", name);
}

int subject_open(struct subject *subject, struct rnd_state *rng, bool use_default)
{
	int i;

	/* Others may be looking at the count of users, which comes first. */
	memset_startat(subject, 0, unused);
	init_completion(&subject->unused);
	subject->dice = prandom_u32_state(rng);
	subject->strict = !use_default && !roll(rng, 4);
	subject->pool = use_default ? tpool_default : create_pool(subject, rng);
	if (!check(!IS_ERR(subject->pool), "creating a pool failed with %pe", subject->pool))
		return PTR_ERR(subject->pool);

	tpool_group_init(&subject->group, subject->pool);
	for (i = 0; i < NR_SHARED; i++)
		item_init(&subject->shared[i], ITEM_SHARED, subject,
			  subject_pick_group(subject, rng), prandom_u32_state(rng));
	count(COUNT_POOLS);
	/* Pairs with subject_get(). */
	atomic_set_release(&subject->users, 1);
	return 0;
}

bool subject_get(struct subject *subject)
{
	return atomic_inc_not_zero(&subject->users);
}

void subject_put(struct subject *subject)
{
	if (atomic_dec_and_test(&subject->users))
		complete(&subject->unused);
}

/* The group is the only way to leave the default pool. */
struct tpool_group *subject_pick_group(struct subject *subject, struct rnd_state *rng)
{
	return subject_is_default(subject) || !roll(rng, 4) ? &subject->group : NULL;
}

static void check_snapshot(struct subject *subject, const struct tpool_stats *stats)
{
	check(stats->accepted == stats->completed + stats->caller_ran + stats->dropped +
	      stats->cancelled + stats->delayed + stats->queued + stats->active,
	      "the statistics do not add up");
	check(stats->threads <= stats->largest && stats->largest <= worker_limit(subject),
	      "%u threads, and %u at the peak, with a limit of %u", stats->threads, stats->largest,
	      worker_limit(subject));
	check(!subject->strict || stats->queued <= subject->config.queue_capacity,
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
	      !stats->blocked, "a pool terminated with something left in it");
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
	atomic_set_release(&subject->pool_closed, 1);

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
	if (is_default || !roll(rng, 3)) {
		tpool_group_shutdown(&subject->group);
		atomic_set_release(&subject->group_closed, 1);
	}
	if (!is_default && roll(rng, 4))
		shut_pool_down(subject, rng);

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

static int confine(struct tpool *pool, struct rnd_state *rng)
{
	int err = tpool_set_cpumask(pool, roll(rng, 2) ? cpu_possible_mask :
							 cpumask_of(roll(rng, nr_cpu_ids)));

	/* That CPU may be offline. */
	return err == -EINVAL ? 0 : err;
}

static int reconfigure(struct tpool *pool, struct rnd_state *rng)
{
	struct tpool_config config;
	int err;

	tpool_get_config(pool, &config);
	roll_settings(&config, rng);
	err = tpool_reconfigure(pool, &config);
	/* The order may be one that needs an empty queue. */
	return err == -EBUSY ? 0 : err;
}

void subject_tune(struct subject *subject, struct rnd_state *rng)
{
	int result;

	if (subject_is_default(subject) || !roll(rng, 4))
		result = tpool_prestart(subject->pool);
	else if (subject->strict || !roll(rng, 3))
		result = confine(subject->pool, rng);
	else
		result = reconfigure(subject->pool, rng);
	check(result >= 0 || (result == -ESHUTDOWN && atomic_read(&subject->closing)),
	      "tuning failed with %d", result);
}
