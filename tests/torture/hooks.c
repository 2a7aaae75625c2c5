// SPDX-License-Identifier: GPL-2.0
/* A subject's hooks, which count its workers and its runs. */

#include <linux/delay.h>
#include <linux/hash.h>
#include <linux/sched.h>

#include "torture.h"

static struct subject *hooked_subject(struct tpool *pool)
{
	struct subject *subject = tpool_data(pool);

	check(!atomic_read(&subject->terminations), "a hook was called after terminated");
	return subject;
}

static int reject(struct tpool *pool, struct tpool_task *task, bool may_sleep)
{
	struct item *item = container_of(task, struct item, task);

	hooked_subject(pool);
	if (item->dice % 2)
		return REJECT_ERROR;
	if (item->sharing == ITEM_OWNED)
		item->placement.cpu = ANY_CPU;
	return may_sleep ? tpool_submit(pool, task) : tpool_submit_atomic(pool, task);
}

static int worker_start(struct tpool *pool, void **worker_data)
{
	struct subject *subject = hooked_subject(pool);
	int nth = atomic_fetch_inc_relaxed(&subject->worker_starts);

	/* A TPOOL_MEM_RECLAIM pool cannot be made without its first workers. */
	if ((atomic_read(&subject->users) || !(subject->config.flags & TPOOL_MEM_RECLAIM)) &&
	    !hash_32(subject->dice + nth, 3))
		return -EIO;
	check(atomic_inc_return_relaxed(&subject->workers) <= subject_worker_limit(subject),
	      "more than max_size workers were between their start and their stop");
	*worker_data = current;
	return 0;
}

static void worker_stop(struct tpool *pool, void *worker_data)
{
	check(worker_data == current, "a leaving worker got the data of another");
	if (!hash_32(current->pid, 2))
		usleep_range(100, 1000);
	atomic_dec(&hooked_subject(pool)->workers);
}

void hook_before_run(struct tpool *pool, struct tpool_task *task)
{
	struct subject *subject = hooked_subject(pool);

	atomic64_inc(&subject->runs_begun);
	if (!tpool_current())
		return;
	check(tpool_current() == pool, "a task ran on another pool's worker");
	check(tpool_worker_data() == (subject->ops.worker_start ? current : NULL),
	      "a task got another worker's data");
	check(atomic_inc_return_relaxed(&subject->busy_workers) <= subject_worker_limit(subject),
	      "more than max_size workers ran tasks");
}

void hook_after_run(struct tpool *pool)
{
	struct subject *subject = hooked_subject(pool);

	if (tpool_current())
		atomic_dec(&subject->busy_workers);
	atomic64_inc(&subject->runs_ended);
}

/* The calling worker's pool, if it has no run hooks and the task is to stand in for them. */
struct tpool *unhooked_pool(void)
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

void roll_hooks(struct tpool_ops *ops, struct rnd_state *rng)
{
	*ops = (struct tpool_ops){ .reject = reject, .terminated = terminated };
	/* These rule out caller_runs. */
	if (roll(rng, 2)) {
		ops->worker_start = worker_start;
		ops->worker_stop = worker_stop;
	}
	/* These keep a pool off the fast paths. */
	if (!roll(rng, 3)) {
		ops->before_run = hook_before_run;
		ops->after_run = hook_after_run;
	}
}
