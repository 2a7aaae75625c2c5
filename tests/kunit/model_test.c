// SPDX-License-Identifier: GPL-2.0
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
MODULE_PARM_DESC(sequences, "How many sequences to try of each variant");

/* The tide turns now and then, so that the pool both saturates and empties. */
#define TIDE		50
/* Ends on a rising one, so that the shutdown finds tasks pending. */
#define STEPS		(7 * TIDE)
#define MAX_WORKERS	4
#define MAX_CAPACITY	6

/* Some do not go together, since the rules then leave the outcome to a race or to the pool. */
enum feature {
	FLAGS	= BIT(0),	/* of a submit; also disabling and the flushes */
	TIMED	= BIT(1),
	CLOCKS	= BIT(2),	/* growth by time, and expiry */
	LANES	= BIT(3),
	DONE	= BIT(4),
	SHARDS	= BIT(5),
	STRICT	= BIT(6),
};

static const struct variant {
	const char *name;
	unsigned int features;
} variants[] = {
	{ "plain tasks" },
	{ "flags and time", FLAGS | TIMED | CLOCKS },
	{ "lanes", FLAGS | TIMED | CLOCKS | LANES },
	{ "lanes with done", FLAGS | CLOCKS | LANES | DONE },
	{ "strict shards", FLAGS | TIMED | LANES | SHARDS | STRICT },
	{ "stealing", FLAGS | CLOCKS | SHARDS },
};

/* A task of the pool, whose runs and dones each wait for a permit. */
struct twin {
	union {
		struct tpool_task task;
		struct tpool_timed_task timed;
	};
	struct trial *trial;
	atomic_t starts;
	atomic_t dones;
	atomic_t drops;
	int permits;
	enum tpool_drop_reason why;
	int cpu;			/* of its last run */
	struct tpool_task *seen;	/* what tpool_current_task() said there */
};

struct trial {
	struct kunit *test;
	struct task_struct *driver;
	unsigned int features;
	unsigned int seed;
	unsigned int step;
	struct rnd_state random;
	struct model model;

	struct tpool *pool;
	struct tpool_group groups[MODEL_LANES];
	struct twin twins[MODEL_TASKS];
	struct call *flusher;		/* asleep, or NULL */
	struct model_wait wait;		/* what that is for */
};

#define ASSERT_SAME(where, real, modelled) ({						\
	struct trial *__trial = (where);						\
											\
	KUNIT_ASSERT_EQ_MSG(__trial->test, real, modelled, "seed %u, step %u",		\
			    __trial->seed, __trial->step);				\
})

static unsigned int below(struct trial *trial, unsigned int limit)
{
	return reciprocal_scale(prandom_u32_state(&trial->random), limit);
}

static struct twin *twin(struct trial *trial, struct model_task *t)
{
	return &trial->twins[t - trial->model.tasks];
}

static struct model_task *any_task(struct trial *trial)
{
	return &trial->model.tasks[below(trial, MODEL_TASKS)];
}

static void count_and_wait(struct twin *twin, atomic_t *counter)
{
	struct trial *trial = twin->trial;
	struct harness *harness = harness_of(trial->test);
	int calls = atomic_read(&twin->starts) + atomic_read(&twin->dones);

	atomic_inc_return(counter);
	if (current != trial->driver)
		wait_event_idle(harness->changed,
				READ_ONCE(harness->ending) || READ_ONCE(twin->permits) > calls);
}

static void twin_run(struct tpool_task *task)
{
	struct twin *twin = container_of(task, struct twin, task);

	twin->cpu = raw_smp_processor_id();
	twin->seen = tpool_current_task();
	count_and_wait(twin, &twin->starts);
}

static void twin_done(struct tpool_task *task)
{
	struct twin *twin = container_of(task, struct twin, task);

	count_and_wait(twin, &twin->dones);
}

static void twin_drop(struct tpool_task *task, enum tpool_drop_reason why)
{
	struct twin *twin = container_of(task, struct twin, task);

	twin->why = why;
	atomic_inc_return(&twin->drops);
}

static void permit(struct twin *twin, int calls)
{
	WRITE_ONCE(twin->permits, calls);
	announce(twin->trial->test);
}

static void compare_stats(struct trial *trial)
{
	struct tpool_stats real = stats_of(trial->test, trial->pool);
	struct tpool_stats model = model_stats(&trial->model);

	ASSERT_SAME(trial, real.threads, model.threads);
	ASSERT_SAME(trial, real.active, model.active);
	ASSERT_SAME(trial, real.queued, model.queued);
	ASSERT_SAME(trial, real.delayed, model.delayed);
	ASSERT_SAME(trial, real.largest, model.largest);
	ASSERT_SAME(trial, real.completed, model.completed);
	ASSERT_SAME(trial, real.caller_ran, model.caller_ran);
	ASSERT_SAME(trial, real.dropped, model.dropped);
	ASSERT_SAME(trial, real.cancelled, model.cancelled);
	ASSERT_SAME(trial, real.rejected, model.rejected);
}

static void compare_callbacks(struct trial *trial)
{
	struct model_task *t;

	model_for_each_task(t, &trial->model) {
		struct twin *real = twin(trial, t);

		ASSERT_SAME(trial, atomic_read_acquire(&real->starts), t->starts);
		ASSERT_SAME(trial, atomic_read_acquire(&real->dones), t->dones);
		ASSERT_SAME(trial, atomic_read_acquire(&real->drops), t->drops);
		ASSERT_SAME(trial, real->why, t->why);
		ASSERT_SAME(trial, real->seen == &real->task, t->starts > 0);
	}
}

static void compare_places(struct trial *trial)
{
	struct model_task *t;

	model_for_each_task(t, &trial->model) {
		struct twin *real = twin(trial, t);

		ASSERT_SAME(trial, tpool_task_pending(&real->task), model_pending(t));
		if (t->call && trial->features & SHARDS)
			ASSERT_SAME(trial, real->cpu, t->call_shard - trial->model.shards);
	}
}

static void compare_flusher(struct trial *trial)
{
	if (!trial->flusher)
		return;
	if (model_must_wait(&trial->model, &trial->wait)) {
		ASSERT_SAME(trial, call_sleeps(trial->flusher), true);
		return;
	}
	ASSERT_SAME(trial, call_join(trial->flusher), !!trial->wait.task);
	trial->flusher = NULL;
}

/* Totals, so that a wrong choice of task fails at once and not by a time-out. */
static bool caught_up(struct trial *trial)
{
	struct tpool_stats real = stats_of(trial->test, trial->pool);
	struct tpool_stats model = model_stats(&trial->model);
	int callbacks_due = 0;
	struct model_task *t;

	model_for_each_task(t, &trial->model) {
		struct twin *real = twin(trial, t);

		callbacks_due += t->starts - atomic_read(&real->starts) +
				 t->dones - atomic_read(&real->dones) +
				 t->drops - atomic_read(&real->drops);
	}
	return callbacks_due <= 0 && real.spawned >= model.spawned && real.active <= model.active &&
	       real.completed + real.caller_ran >= model.completed + model.caller_ran &&
	       real.threads <= model.threads && real.dropped >= model.dropped;
}

static void compare(struct trial *trial)
{
	bool settled = eventually(caught_up(trial));

	compare_stats(trial);
	compare_callbacks(trial);
	ASSERT_SAME(trial, settled, true);
	compare_places(trial);
	compare_flusher(trial);
}

/* Moves the driver to the CPU of a shard. */
static struct model_shard *go_to(struct trial *trial, unsigned int cpu)
{
	if (trial->features & SHARDS)
		ASSERT_SAME(trial, set_cpus_allowed_ptr(current, cpumask_of(cpu)), 0);
	return &trial->model.shards[cpu];
}

static void schedule_task(struct trial *trial, struct model_task *t)
{
	struct model *model = &trial->model;
	/* Always the same, since a reschedule may or may not take a task to its caller's shard. */
	struct model_shard *here = go_to(trial, (t - model->tasks) % model->nr_shards);
	struct tpool_timed_task *timed = &twin(trial, t)->timed;
	bool now = below(trial, 2);

	if (below(trial, 3))
		ASSERT_SAME(trial, tpool_reschedule(trial->pool, timed, now ? 0 : KTIME_MAX),
			    model_reschedule(model, here, t, now));
	else
		ASSERT_SAME(trial, tpool_schedule(trial->pool, timed, now ? 0 : KTIME_MAX),
			    model_schedule(model, here, t, now));
}

static unsigned int any_flags(struct trial *trial)
{
	unsigned int flags = 0;

	if (below(trial, 2) || trial->model.config.policy == TPOOL_POLICY_BLOCK)
		flags |= TPOOL_SUBMIT_ATOMIC;
	if (!(trial->features & FLAGS))
		return flags;
	if (!below(trial, 8))
		flags |= TPOOL_SUBMIT_FORCE;
	if (!below(trial, 4))
		flags |= TPOOL_SUBMIT_FRONT;
	if (!below(trial, 10))
		flags |= TPOOL_SUBMIT_NOQUEUE;
	return flags;
}

static void submit_task(struct trial *trial, struct model_task *t)
{
	struct model *model = &trial->model;
	struct model_shard *here = go_to(trial, below(trial, model->nr_shards));
	/* Mostly the first, so that the second has time to steal. */
	unsigned int cpu = below(trial, 3) ? 0 : model->nr_shards - 1;
	struct tpool_task *task = &twin(trial, t)->task;
	unsigned int flags = any_flags(trial);
	int result;

	if (here != &model->shards[cpu])
		result = tpool_submit_on(trial->pool, cpu, task, flags);
	else if (flags & ~TPOOL_SUBMIT_ATOMIC)
		result = tpool_submit_flags(trial->pool, task, flags);
	else
		result = (flags ? tpool_submit_atomic : tpool_submit)(trial->pool, task);
	ASSERT_SAME(trial, result, model_submit(model, &model->shards[cpu], t, flags, here));
}

static void step_submit(struct trial *trial)
{
	struct model_task *t = any_task(trial), *other;

	/* A submit during a done has rules of its own, and would be rare. */
	model_for_each_task(other, &trial->model)
		if (other->call == MODEL_DONE && !model_is_busy(other) && below(trial, 2))
			t = other;
	if (!model_is_busy(t)) {
		t->priority = below(trial, 4) - 1;
		tpool_task_set_priority(&twin(trial, t)->task, t->priority);
	}
	if (t->timed)
		schedule_task(trial, t);
	else
		submit_task(trial, t);
	/* Admission is decided inside the call, so this needs no wait. */
	compare_stats(trial);
}

static void step_finish(struct trial *trial)
{
	struct model_task *t;

	if (!model_stats(&trial->model).active)
		return;
	do
		t = any_task(trial);
	while (!t->call);
	permit(twin(trial, t), t->starts + t->dones);
	model_finish(&trial->model, t);
}

static void step_cancel(struct trial *trial)
{
	struct model_task *t = any_task(trial);
	struct tpool_task *task = &twin(trial, t)->task;
	struct tpool *pool = below(trial, 4) ? trial->pool : NULL;
	bool cancelled;

	if (t->call || t->state == MODEL_FINISHED || below(trial, 2)) {
		cancelled = tpool_cancel(pool, task);
	} else if (trial->features & FLAGS && below(trial, 2)) {
		cancelled = tpool_disable_sync(pool, task);
		t->disabled++;
	} else {
		cancelled = tpool_cancel_sync(pool, task);
	}
	ASSERT_SAME(trial, cancelled, model_cancel(&trial->model, t));
}

static void step_enable(struct trial *trial)
{
	struct model_task *t;

	model_for_each_task(t, &trial->model) {
		if (t->disabled) {
			tpool_enable(&twin(trial, t)->task);
			t->disabled--;
		}
	}
}

static long flush_task(struct tpool *pool, void *task)
{
	return tpool_flush_task(pool, task);
}

static long flush_group(struct tpool *pool, void *group)
{
	return tpool_group_flush(group);
}

static void step_flush(struct trial *trial)
{
	struct model_wait *wait = &trial->wait;
	unsigned int lane = below(trial, MODEL_LANES);
	call_fn flush = do_flush;
	void *arg = NULL;
	long result;

	if (trial->flusher)
		return;
	*wait = (struct model_wait){};
	if (below(trial, 3)) {
		wait->task = any_task(trial);
		flush = flush_task;
		arg = &twin(trial, wait->task)->task;
	} else if (trial->features & LANES && below(trial, 3)) {
		wait->lane = &trial->model.lanes[lane];
		flush = flush_group;
		arg = &trial->groups[lane];
	}

	model_begin_wait(&trial->model, wait);
	if (model_must_wait(&trial->model, wait)) {
		trial->flusher = call_start(trial->test, flush, trial->pool, arg);
		ASSERT_SAME(trial, call_sleeps(trial->flusher), true);
		return;
	}
	result = flush(trial->pool, arg);
	/* A drop is counted just before it returns, and may have been waited for. */
	ASSERT_SAME(trial, result == 1 && wait->task && wait->task->drops ? 0 : result, 0);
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

static void limit_lane(struct trial *trial, unsigned int lane)
{
	struct tpool_group_config *config = &trial->model.lanes[lane];

	config->max_running = below(trial, 4);
	config->max_queued = below(trial, 2) ? below(trial, 4) : 0;
	ASSERT_SAME(trial, tpool_group_configure(&trial->groups[lane], config), 0);
	model_rebalance(&trial->model);
}

static void step_limit(struct trial *trial)
{
	limit_lane(trial, below(trial, MODEL_LANES));
}

/* Turns a period on until it has done all that it can. */
static void step_pass_time(struct trial *trial)
{
	struct tpool_config config = trial->model.config;

	if (below(trial, 2)) {
		config.grow_after_ms = 1;
		model_grow(&trial->model);
	} else {
		config.expire_after_ms = 1;
		model_expire(&trial->model);
	}
	ASSERT_SAME(trial, tpool_reconfigure(trial->pool, &config), 0);
	compare(trial);
	ASSERT_SAME(trial, tpool_reconfigure(trial->pool, &trial->model.config), 0);
}

static void take_step(struct trial *trial)
{
	unsigned int submits = trial->step / TIDE % 2 ? 25 : 60;
	const struct {
		void (*take)(struct trial *trial);
		unsigned int weight;
		unsigned int needs;
	} steps[] = {
		{ step_submit, submits },
		{ step_finish, 78 - submits },
		{ step_cancel, 8 },
		{ step_reconfigure, 13 },
		{ step_prestart, 1 },
		{ step_enable, 3, FLAGS },
		{ step_flush, 8, FLAGS },
		{ step_limit, 4, LANES },
		{ step_pass_time, 2, CLOCKS },
	};
	unsigned int i;

	do
		i = below(trial, ARRAY_SIZE(steps));
	while (steps[i].needs & ~trial->features || below(trial, 60) >= steps[i].weight);
	steps[i].take(trial);
}

static void make_pool(struct trial *trial)
{
	struct tpool_config *config = &trial->model.config;
	static struct cpumask cpus;

	config->keepalive_ms = HOUR_MS;
	config->scope = trial->features & SHARDS ? TPOOL_SCOPE_CPU : TPOOL_SCOPE_SYSTEM;
	config->flags = trial->features & STRICT ? TPOOL_STRICT : 0;
	for (enum setting setting = 0; setting < NR_SETTINGS; setting++)
		randomise(trial, config, setting);
	trial->pool = pool_from(trial->test, config);

	trial->model.nr_shards = trial->features & SHARDS ? MODEL_SHARDS : 1;
	for (int i = 0; i < trial->model.nr_shards; i++)
		trial->model.shards[i].exists = true;
	if (trial->features & SHARDS) {
		bitmap_set(cpumask_bits(&cpus), 0, MODEL_SHARDS);
		ASSERT_SAME(trial, tpool_set_cpumask(trial->pool, &cpus), 0);
	}

	trial->model.lanes[0].done = trial->features & DONE ? twin_done : NULL;
	for (int lane = 0; lane < MODEL_LANES; lane++) {
		tpool_group_init(&trial->groups[lane], trial->pool);
		limit_lane(trial, lane);
	}
}

static void make_task(struct trial *trial, struct model_task *t)
{
	unsigned int lane = below(trial, MODEL_LANES + 1);
	struct twin *real = twin(trial, t);

	real->trial = trial;
	t->droppable = below(trial, 4);
	t->timed = trial->features & TIMED && !below(trial, 4);
	if (t->timed)
		tpool_timed_task_init(&real->timed, twin_run, t->droppable ? twin_drop : NULL);
	else
		tpool_task_init(&real->task, twin_run, t->droppable ? twin_drop : NULL);

	if (trial->features & LANES && lane < MODEL_LANES) {
		t->lane = &trial->model.lanes[lane];
		tpool_task_set_group(&real->task, &trial->groups[lane]);
	}
}

static void terminate(struct trial *trial, bool now)
{
	if (now)
		tpool_shutdown_now(trial->pool);
	else
		tpool_shutdown(trial->pool);
	model_terminate(&trial->model, now);
	for (int i = 0; i < MODEL_TASKS; i++)
		permit(&trial->twins[i], INT_MAX);
	ASSERT_SAME(trial, tpool_await_termination(trial->pool, PATIENCE), 0);
	compare_callbacks(trial);
	if (trial->flusher)
		ASSERT_SAME(trial, call_join(trial->flusher), !!trial->wait.task);

	tpool_destroy(pool_disown(trial->test, trial->pool));
	harness_of(trial->test)->nr_pools--;
}

static void try_sequence(struct kunit *test, unsigned int features, unsigned int seed)
{
	struct trial *trial = zalloc(test, sizeof(*trial));
	struct model_task *t;

	trial->test = test;
	trial->driver = current;
	trial->features = features;
	trial->seed = seed;
	prandom_seed_state(&trial->random, hash_64(seed, 32));
	make_pool(trial);
	model_for_each_task(t, &trial->model)
		make_task(trial, t);

	for (; trial->step < STEPS; trial->step++) {
		take_step(trial);
		compare(trial);
	}
	terminate(trial, below(trial, 2));
}

static void pool_matches_the_model(struct kunit *test)
{
	const struct variant *variant = test->param_value;

	for (unsigned int i = 0; i < sequences; i++)
		try_sequence(test, variant->features, first_seed + i);
}

KUNIT_ARRAY_PARAM_DESC(variant, variants, name);

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(pool_matches_the_model, variant_gen_params),
	{}
};

HARNESS_SUITE(model, cases);

MODULE_DESCRIPTION("Tests of tpool against a sequential model");
MODULE_LICENSE("GPL");
