// SPDX-License-Identifier: GPL-2.0
// not-on: um-debug
/*
 * Makes the same random calls on a pool and on model.h, and compares every
 * result, statistic and callback. A seed always gives the same calls.
 */

#include <linux/hash.h>
#include <linux/prandom.h>

#include "harness.h"
#include "model.h"

static unsigned int first_seed = 1;
module_param(first_seed, uint, 0);
MODULE_PARM_DESC(first_seed, "The seed of the first sequence; the others count up from it");

static unsigned int sequences = 10;
module_param(sequences, uint, 0);
MODULE_PARM_DESC(sequences, "How many sequences to try");

/* The tide turns now and then, so that the pool both saturates and empties. */
#define TIDE		50
/* Ends on a rising one, so that the shutdown finds tasks pending. */
#define STEPS		(7 * TIDE)
#define MAX_WORKERS	4
#define MAX_CAPACITY	6

struct trial {
	struct kunit *test;
	struct task_struct *driver;
	struct tpool *pool;
	struct probe *probes;	/* result is how many of its runs may end */
	struct model model;
	struct rnd_state random;
	unsigned int step;
};

#define ASSERT_SAME(where, real, modelled) ({						\
	struct trial *__trial = (where);						\
											\
	KUNIT_ASSERT_EQ_MSG(__trial->test, real, modelled, "step %u", __trial->step);	\
})

static unsigned int below(struct trial *trial, unsigned int limit)
{
	return reciprocal_scale(prandom_u32_state(&trial->random), limit);
}

static struct probe *twin(struct trial *trial, struct model_task *t)
{
	return &trial->probes[t - trial->model.tasks];
}

static struct model_task *any_task(struct trial *trial)
{
	return &trial->model.tasks[below(trial, MODEL_TASKS)];
}

static void wait_for_permit(struct probe *probe)
{
	struct harness *harness = harness_of(probe->test);
	struct trial *trial = probe->data;

	if (current != trial->driver)
		wait_event_idle(harness->changed, READ_ONCE(harness->ending) ||
				READ_ONCE(probe->result) > runs_of(probe));
}

static void permit(struct probe *probe, long runs)
{
	WRITE_ONCE(probe->result, runs);
	announce(probe->test);
}

static void compare_stats(struct trial *trial)
{
	struct tpool_stats real = stats_of(trial->test, trial->pool), *model = &trial->model.stats;

	ASSERT_SAME(trial, real.threads, model->threads);
	ASSERT_SAME(trial, real.active, model->active);
	ASSERT_SAME(trial, real.queued, model->queued);
	ASSERT_SAME(trial, real.largest, model->largest);
	ASSERT_SAME(trial, real.completed, model->completed);
	ASSERT_SAME(trial, real.caller_ran, model->caller_ran);
	ASSERT_SAME(trial, real.dropped, model->dropped);
	ASSERT_SAME(trial, real.cancelled, model->cancelled);
	ASSERT_SAME(trial, real.rejected, model->rejected);
}

static void compare_tasks(struct trial *trial)
{
	for (int i = 0; i < MODEL_TASKS; i++) {
		struct model_task *t = &trial->model.tasks[i];

		ASSERT_SAME(trial, starts_of(twin(trial, t)), t->starts);
		ASSERT_SAME(trial, drops_of(twin(trial, t)), t->drops);
		ASSERT_SAME(trial, twin(trial, t)->why, t->why);
	}
}

/* Totals, so that a wrong choice of task fails at once and not by a time-out. */
static bool caught_up(struct trial *trial)
{
	struct tpool_stats real = stats_of(trial->test, trial->pool);
	int callbacks_due = 0;

	for (int i = 0; i < MODEL_TASKS; i++) {
		struct model_task *t = &trial->model.tasks[i];

		callbacks_due += t->starts - starts_of(twin(trial, t)) +
				 t->drops - drops_of(twin(trial, t));
	}
	return callbacks_due <= 0 && real.completed >= trial->model.stats.completed &&
	       real.spawned >= trial->model.stats.spawned;
}

static void step_submit(struct trial *trial)
{
	bool may_sleep = below(trial, 2) && trial->model.config.policy != TPOOL_POLICY_BLOCK;
	call_fn submit = may_sleep ? do_submit : do_submit_atomic;
	struct model_task *t = any_task(trial);
	struct tpool_task *task = &twin(trial, t)->task;

	if (!model_pending(t)) {
		t->priority = below(trial, 4) - 1;
		tpool_task_set_priority(task, t->priority);
	}
	ASSERT_SAME(trial, submit(trial->pool, task), model_submit(&trial->model, t, may_sleep));
	/* Admission is decided inside the call, so this needs no wait. */
	compare_stats(trial);
}

static void step_finish(struct trial *trial)
{
	struct model_task *t;

	if (!trial->model.stats.active)
		return;
	do
		t = any_task(trial);
	while (!t->running);
	permit(twin(trial, t), t->starts);
	model_finish(&trial->model, t);
}

static void step_cancel(struct trial *trial)
{
	struct model_task *t = any_task(trial);
	call_fn cancel = t->running || below(trial, 2) ? do_cancel : do_cancel_sync;

	ASSERT_SAME(trial, cancel(trial->pool, &twin(trial, t)->task),
		    model_cancel(&trial->model, t));
}

static void step_prestart(struct trial *trial)
{
	ASSERT_SAME(trial, tpool_prestart(trial->pool), model_prestart(&trial->model));
}

enum setting { SIZES, CAPACITY, ORDER, GROWTH, POLICY, NR_SETTINGS };

static void randomise(struct trial *trial, struct tpool_config *config, enum setting setting)
{
	switch (setting) {
	case SIZES:
		config->max_size = 1 + below(trial, MAX_WORKERS);
		config->core_size = below(trial, config->max_size + 1);
		break;
	case CAPACITY:
		config->queue_capacity = below(trial, MAX_CAPACITY + 1);
		break;
	case ORDER:
		config->queue_order = below(trial, TPOOL_ORDER_PRIORITY + 1);
		break;
	case GROWTH:
		config->growth = below(trial, TPOOL_GROWTH_THREADS_FIRST + 1);
		break;
	default:
		/* Eviction has the most rules, so it takes custom's turn as well. */
		config->policy = below(trial, TPOOL_POLICY_CUSTOM + 1);
		if (config->policy == TPOOL_POLICY_CUSTOM)
			config->policy = TPOOL_POLICY_DISCARD_OLDEST;
	}
}

static void step_reconfigure(struct trial *trial)
{
	struct tpool_config config = trial->model.config;

	randomise(trial, &config, below(trial, NR_SETTINGS));
	ASSERT_SAME(trial, tpool_reconfigure(trial->pool, &config),
		    model_reconfigure(&trial->model, &config));
}

static void take_step(struct trial *trial)
{
	unsigned int submits = trial->step / TIDE % 2 ? 25 : 60;
	unsigned int roll = below(trial, 100);

	if (roll < submits)
		step_submit(trial);
	else if (roll < 78)
		step_finish(trial);
	else if (roll < 86)
		step_cancel(trial);
	else if (roll < 99)
		step_reconfigure(trial);
	else
		step_prestart(trial);
}

static struct trial *trial_new(struct kunit *test, unsigned int seed)
{
	struct trial *trial = zalloc(test, sizeof(*trial));

	trial->test = test;
	trial->driver = current;
	prandom_seed_state(&trial->random, hash_64(seed, 32));
	trial->model.config.keepalive_ms = HOUR_MS;
	for (enum setting setting = 0; setting < NR_SETTINGS; setting++)
		randomise(trial, &trial->model.config, setting);
	trial->pool = pool_from(test, &trial->model.config);

	trial->probes = probes_new(test, MODEL_TASKS, 0);
	for (int i = 0; i < MODEL_TASKS; i++) {
		struct model_task *t = &trial->model.tasks[i];
		struct probe *probe = twin(trial, t);

		t->droppable = below(trial, 4);
		tpool_task_init(&probe->task, probe_run, t->droppable ? probe_drop : NULL);
		probe->on_run = wait_for_permit;
		probe->data = trial;
	}
	return trial;
}

static void terminate(struct trial *trial, bool now)
{
	if (now)
		tpool_shutdown_now(trial->pool);
	else
		tpool_shutdown(trial->pool);
	model_terminate(&trial->model, now);
	for (int i = 0; i < MODEL_TASKS; i++)
		permit(&trial->probes[i], LONG_MAX);
	ASSERT_SAME(trial, tpool_await_termination(trial->pool, PATIENCE), 0);
	compare_tasks(trial);
}

static void pool_matches_the_model(struct kunit *test)
{
	struct trial *trial = trial_new(test, first_seed + test->param_index);

	for (; trial->step < STEPS; trial->step++) {
		take_step(trial);
		ASSERT_SAME(trial, eventually(caught_up(trial)), true);
		compare_stats(trial);
		compare_tasks(trial);
	}
	terminate(trial, below(trial, 2));
}

/* The value only counts the sequences so far. */
static const void *next_sequence(const void *previous, char *description)
{
	unsigned long index = (unsigned long)previous;

	if (index == sequences)
		return NULL;
	snprintf(description, KUNIT_PARAM_DESC_SIZE, "seed %lu", first_seed + index);
	return (const void *)(index + 1);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(pool_matches_the_model, next_sequence),
	{}
};

HARNESS_SUITE(model, cases);

MODULE_DESCRIPTION("Tests of tpool against a sequential model");
MODULE_LICENSE("GPL");
