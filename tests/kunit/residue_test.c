// SPDX-License-Identifier: GPL-2.0
/* What a task leaves on its thread does not reach the next, and what worker_start did stays. */

#include <linux/sched/mm.h>

#include "harness_observe.h"

#define MEMALLOC_FLAGS	(PF_MEMALLOC | PF_MEMALLOC_NOIO | PF_MEMALLOC_NOFS)
#define HOOK_NICE	7

struct thread_state {
	unsigned int memalloc;
	int nice;
	unsigned int policy;
	unsigned long cpus;
	bool signal;
	int rcu_depth;
};

static void note_state(struct probe *probe)
{
	*(struct thread_state *)probe->data = (struct thread_state){
		.memalloc = current->flags & MEMALLOC_FLAGS,
		.nice = task_nice(current),
		.policy = current->policy,
		.cpus = cpumask_bits(current->cpus_ptr)[0],
		.signal = signal_pending(current),
		.rcu_depth = rcu_preempt_depth(),
	};
}

static struct probe *submit_witness(struct kunit *test, struct tpool *pool)
{
	struct probe *witness = probe_new(test, 0);

	witness->data = zalloc(test, sizeof(struct thread_state));
	witness->on_run = note_state;
	KUNIT_ASSERT_EQ(test, probe_submit(pool, witness), 0);
	return witness;
}

static const struct thread_state *seen_by(struct probe *witness)
{
	AWAIT_RUN(witness->test, witness);
	return witness->data;
}

static void expect_state(struct probe *witness, const struct thread_state *expected)
{
	const struct thread_state *seen = seen_by(witness);
	struct kunit *test = witness->test;

	KUNIT_EXPECT_EQ(test, seen->memalloc, expected->memalloc);
	KUNIT_EXPECT_EQ(test, seen->nice, expected->nice);
	KUNIT_EXPECT_EQ(test, seen->policy, expected->policy);
	KUNIT_EXPECT_EQ(test, seen->cpus, expected->cpus);
	KUNIT_EXPECT_EQ(test, seen->signal, expected->signal);
	KUNIT_EXPECT_EQ(test, seen->rcu_depth, expected->rcu_depth);
}

static void leave_signal(struct probe *probe)
{
	allow_signal(SIGUSR1);
	send_sig(SIGUSR1, current, 1);
}

static void leave_memalloc(struct probe *probe)
{
	memalloc_noreclaim_save();
}

static void flip_noio(struct probe *probe)
{
	current->flags ^= PF_MEMALLOC_NOIO;
}

static void leave_nofs(struct probe *probe)
{
	memalloc_nofs_save();
}

static void leave_nice(struct probe *probe)
{
	set_user_nice(current, 15);
}

static void leave_real_time(struct probe *probe)
{
	sched_set_fifo_low(current);
}

static void leave_affinity(struct probe *probe)
{
	set_cpus_allowed_ptr(current, cpumask_of(cpumask_first(cpu_online_mask)));
}

static const struct residue {
	const char *name;
	void (*leave)(struct probe *probe);
} residues[] = {
	{ "a signal", leave_signal },
	{ "PF_MEMALLOC", leave_memalloc },
	{ "PF_MEMALLOC_NOIO", flip_noio },
	{ "PF_MEMALLOC_NOFS", leave_nofs },
	{ "a nice value", leave_nice },
	{ "a real-time policy", leave_real_time },
	{ "an affinity", leave_affinity },
};

KUNIT_ARRAY_PARAM_DESC(residue, residues, name);

static int set_thread_up(struct tpool *pool, void **unused)
{
	memalloc_noio_save();
	set_user_nice(current, HOOK_NICE);
	return set_cpus_allowed_ptr(current, cpumask_of(cpumask_last(cpu_online_mask)));
}

static const struct tpool_ops setting_up = { .worker_start = set_thread_up };

static struct tpool *one_worker(struct kunit *test, const struct tpool_ops *ops)
{
	return POOL(test, .core_size = 1, .max_size = 1, .queue_capacity = 8, .ops = ops);
}

/* With @queued, the next task is there already; without, the worker idles first. */
static void expect_next_task_is_clean(struct kunit *test, struct tpool *pool,
				      void (*leave)(struct probe *probe), bool queued)
{
	const struct thread_state *clean = seen_by(submit_witness(test, pool));
	struct probe *culprit = occupy(test, pool, 1), *witness;

	culprit->on_run = leave;
	if (!queued)
		finish(culprit, 1);
	witness = submit_witness(test, pool);
	probe_release(culprit);
	expect_state(witness, clean);
}

static void expect_quiet_cleaning(struct kunit *test, const struct tpool_ops *ops, bool queued)
{
	const struct residue *residue = test->param_value;
	struct tpool *pool = one_worker(test, ops);
	struct kmsg_dump_iter mark = log_mark();

	expect_next_task_is_clean(test, pool, residue->leave, queued);
	KUNIT_EXPECT_LE(test, log_count(mark, "tpool:", ""), 1);
}

static void queued_task_starts_clean(struct kunit *test)
{
	expect_quiet_cleaning(test, NULL, true);
}

static void later_task_starts_clean(struct kunit *test)
{
	expect_quiet_cleaning(test, NULL, false);
}

static void next_task_gets_back_what_worker_start_set_up(struct kunit *test)
{
	expect_quiet_cleaning(test, &setting_up, true);
}

static void what_worker_start_set_up_lasts_and_is_not_reported(struct kunit *test)
{
	const struct thread_state set_up = {
		.memalloc = PF_MEMALLOC_NOIO,
		.nice = HOOK_NICE,
		.cpus = BIT(cpumask_last(cpu_online_mask)),
	};
	struct tpool *pool = one_worker(test, &setting_up);
	struct kmsg_dump_iter mark = log_mark();

	for (int i = 0; i < 3; i++) {
		expect_state(submit_witness(test, pool), &set_up);
		finish(submit_new(test, pool, 4, 0), 4);
		KUNIT_ASSERT_EQ(test, tune(pool, keepalive_ms, i), 0);
	}
	KUNIT_EXPECT_EQ(test, log_count(mark, "tpool:", ""), 0);
}

static void tuning_during_a_run_is_not_taken_for_residue(struct kunit *test)
{
	const unsigned int cpu = cpumask_last(cpu_online_mask);
	struct probe *busy = occupy(test, one_worker(test, NULL), 1), *witness;
	struct kmsg_dump_iter mark = log_mark();

	KUNIT_ASSERT_EQ(test, tune(busy->pool, nice, 3), 0);
	KUNIT_ASSERT_EQ(test, tpool_set_cpumask(busy->pool, cpumask_of(cpu)), 0);
	witness = submit_witness(test, busy->pool);
	probe_release(busy);
	expect_state(witness, &(struct thread_state){ .nice = 3, .cpus = BIT(cpu) });
	KUNIT_EXPECT_EQ(test, log_count(mark, "tpool:", ""), 0);

	expect_next_task_is_clean(test, busy->pool, leave_nice, true);
	expect_next_task_is_clean(test, busy->pool, leave_affinity, true);
}

static void inline_run_leaves_the_submitter_as_it_was(struct kunit *test)
{
	struct tpool *pool = BUSY_POOL(test, .policy = TPOOL_POLICY_CALLER_RUNS)->pool;
	struct thread_state before, after;

	KUNIT_ASSERT_EQ(test, set_thread_up(pool, NULL), 0);
	note_state(&(struct probe){ .data = &before });
	expect_state(submit_witness(test, pool), &before);
	note_state(&(struct probe){ .data = &after });
	KUNIT_EXPECT_EQ(test, after.memalloc, before.memalloc);
	KUNIT_EXPECT_EQ(test, after.nice, before.nice);
	KUNIT_EXPECT_EQ(test, after.cpus, before.cpus);
}

static void end_expected_warning(void *unused)
{
	pr_info("expect-warning-end\n");
}

static void keep_rcu_lock(struct tpool_task *task)
{
	rcu_read_lock();
}

static void task_after_one_that_kept_the_rcu_lock_starts_outside_it(struct kunit *test)
{
	struct tpool_task *culprit = zalloc(test, sizeof(*culprit));
	struct tpool *pool = one_worker(test, NULL);
	const struct thread_state *clean = seen_by(submit_witness(test, pool));

	if (!IS_ENABLED(CONFIG_PREEMPT_RCU))
		kunit_skip(test, "this kernel does not count RCU readers");
	pr_info("expect-warning: WARNING: .*tpool|tpool: kunit0: .*keep_rcu_lock\n");
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, end_expected_warning, NULL), 0);
	tpool_task_init(culprit, keep_rcu_lock, NULL);
	KUNIT_ASSERT_EQ(test, tpool_submit(pool, culprit), 0);
	expect_state(submit_witness(test, pool), clean);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(queued_task_starts_clean, residue_gen_params),
	KUNIT_CASE_PARAM(later_task_starts_clean, residue_gen_params),
	KUNIT_CASE_PARAM(next_task_gets_back_what_worker_start_set_up, residue_gen_params),
	KUNIT_CASE(what_worker_start_set_up_lasts_and_is_not_reported),
	KUNIT_CASE(tuning_during_a_run_is_not_taken_for_residue),
	KUNIT_CASE(inline_run_leaves_the_submitter_as_it_was),
	KUNIT_CASE(task_after_one_that_kept_the_rcu_lock_starts_outside_it),
	{}
};

HARNESS_SUITE(residue, cases);

MODULE_DESCRIPTION("Tests of what tpool's tasks leave behind on a worker");
MODULE_LICENSE("GPL");
