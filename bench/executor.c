// SPDX-License-Identifier: GPL-2.0
/* What is the same for every rival: setting up, warming up and checking. */
#include <linux/delay.h>
#include <linux/slab.h>

#include "bench.h"

/* A worker is asleep some time after its last task, and nothing tells when. */
#define SETTLE_US	4000

static void hold_worker(struct bench_task *task)
{
	complete(&task->executor->held);
	wait_for_completion(&task->executor->released);
}

static void free_executor(struct executor *e)
{
	kvfree(e->tasks);
	kfree(e);
}

/* An executor with no threads of its own yet. */
struct executor *executor_create_cold(const struct rival *rival, unsigned int workers,
				      unsigned int count, bench_body_fn body)
{
	struct executor *e;
	unsigned int i;
	int err;

	e = kzalloc(sizeof(*e), GFP_KERNEL);
	if (!e)
		return ERR_PTR(-ENOMEM);
	e->rival = rival;
	e->workers = workers;
	e->count = count;
	/* User Mode Linux would take longer to map them than to run them. */
	e->tasks = kvcalloc(count + workers, sizeof(*e->tasks), GFP_KERNEL);
	err = e->tasks ? rival->ops->create(e) : -ENOMEM;
	if (err) {
		free_executor(e);
		return ERR_PTR(err);
	}

	for (i = 0; i < count + workers; i++) {
		e->tasks[i].executor = e;
		e->tasks[i].body = i < count ? body : hold_worker;
		if (rival->ops->init_task)
			rival->ops->init_task(&e->tasks[i], i);
	}
	return e;
}

int executor_start(struct executor *e)
{
	return e->rival->ops->start ? e->rival->ops->start(e) : 0;
}

/* An executor whose workers have all run a task, and are now idle. */
struct executor *executor_create(const struct rival *rival, unsigned int workers,
				 unsigned int count, bench_body_fn body)
{
	struct executor *e = executor_create_cold(rival, workers, count, body);
	int err;

	if (IS_ERR(e))
		return e;
	err = executor_start(e) ?: executor_hold(e);
	if (err) {
		executor_destroy(e);
		return ERR_PTR(err);
	}
	executor_release(e);
	usleep_range(SETTLE_US, 2 * SETTLE_US);
	return e;
}

static unsigned int submit_holders(struct executor *e)
{
	const struct executor_ops *ops = e->rival->ops;
	unsigned int i;

	if (!ops->submit_on)
		return executor_submit(e, e->count, e->workers);
	for (i = 0; i < e->workers; i++)
		if (!ops->submit_on(e, &e->tasks[e->count + i], bench_cpu(i)))
			break;
	return i;
}

/* Keeps every worker busy until executor_release(), unless it fails. */
int executor_hold(struct executor *e)
{
	unsigned int i, accepted;

	init_completion(&e->held);
	init_completion(&e->released);
	accepted = submit_holders(e);
	if (accepted < e->workers) {
		executor_release(e);
		return -EAGAIN;
	}
	for (i = 0; i < accepted; i++)
		wait_for_completion(&e->held);
	return 0;
}

void executor_release(struct executor *e)
{
	complete_all(&e->released);
	executor_flush(e);
}

int executor_check(struct executor *e, unsigned int first, unsigned int end, int runs, int drops)
{
	unsigned int i;

	for (i = first; i < end; i++) {
		int ran = atomic_read(&e->tasks[i].runs);
		int dropped = atomic_read(&e->tasks[i].drops);

		if (ran != runs || dropped != drops) {
			pr_err("tpool_bench: task %u had %d runs and %d drops, not %d and %d\n",
			       i, ran, dropped, runs, drops);
			return -EIO;
		}
	}
	return 0;
}

void executor_destroy(struct executor *e)
{
	e->rival->ops->destroy(e);
	free_executor(e);
}

/* Destroys a flushed executor, and fails unless each task had run just once. */
int executor_finish(struct executor *e)
{
	int err = executor_check(e, 0, e->count, 1, 0);

	executor_destroy(e);
	return err;
}
