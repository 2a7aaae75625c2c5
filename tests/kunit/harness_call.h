/* SPDX-License-Identifier: GPL-2.0 */
/* Part of harness.h: making a call from another thread or context. */
#ifndef _TPOOL_HARNESS_CALL_H
#define _TPOOL_HARNESS_CALL_H

#include <linux/interrupt.h>
#include <linux/irq_work.h>
#include <linux/kthread.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/workqueue.h>

/* @arg is the caller's own; for the ready-made calls below, a task or NULL. */
typedef long (*call_fn)(struct tpool *pool, void *arg);

struct call {
	struct kunit *test;
	call_fn fn;
	struct tpool *pool;
	void *arg;
	long result;
	struct completion entered;
	struct completion returned;
	struct list_head link;
	struct task_struct *thread;
	struct irq_work hardirq;
	struct tasklet_struct softirq;
};

static inline struct call *call_new(struct kunit *test, call_fn fn, struct tpool *pool, void *arg)
{
	struct call *call = zalloc(test, sizeof(*call));

	*call = (struct call){ .test = test, .fn = fn, .pool = pool, .arg = arg };
	init_completion(&call->entered);
	init_completion(&call->returned);
	return call;
}

static inline void call_make(struct call *call)
{
	call->result = call->fn(call->pool, call->arg);
}

static inline bool call_returned(struct call *call)
{
	return completion_done(&call->returned);
}

/* Waits for the call, and gives its result. */
static inline long call_join(struct call *call)
{
	KUNIT_ASSERT_TRUE_MSG(call->test, wait_for_completion_timeout(&call->returned, PATIENCE),
			      "%ps never returned", call->fn);
	return call->result;
}

static inline int call_thread(void *data)
{
	struct call *call = data;

	allow_signal(SIGUSR1);
	allow_signal(SIGKILL);
	complete(&call->entered);
	call_make(call);
	complete_all(&call->returned);
	return 0;
}

/* Starts the call in a new thread, which takes SIGUSR1 and SIGKILL. */
static inline struct call *call_start(struct kunit *test, call_fn fn, struct tpool *pool, void *arg)
{
	struct call *call = call_new(test, fn, pool, arg);

	call->thread = kthread_create(call_thread, call, "tpool_call");
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, call->thread);
	get_task_struct(call->thread);
	list_add_tail(&call->link, &harness_of(test)->calls);
	wake_up_process(call->thread);
	wait_for_completion(&call->entered);
	return call;
}

/* Whether the call goes to sleep, or back to sleep, rather than returning. */
static inline bool call_sleeps(struct call *call)
{
	AWAIT(call->test, !task_is_running(call->thread) && !READ_ONCE(call->thread->on_rq));
	return !call_returned(call);
}

/* Starts a call that has to wait, and returns once it does. */
static inline struct call *call_blocked(struct kunit *test, call_fn fn, struct tpool *pool,
					void *arg)
{
	struct call *call = call_start(test, fn, pool, arg);

	KUNIT_ASSERT_TRUE_MSG(test, call_sleeps(call), "%ps returned %ld", fn, call->result);
	return call;
}

static inline void call_signal(struct call *call, int signal)
{
	KUNIT_ASSERT_EQ(call->test, send_sig(signal, call->thread, 1), 0);
}

static inline void calls_reap(struct kunit *test)
{
	struct call *call;

	list_for_each_entry(call, &harness_of(test)->calls, link)
		kthread_stop_put(call->thread);
}

static inline void call_hardirq(struct irq_work *work)
{
	struct call *call = container_of(work, struct call, hardirq);

	KUNIT_EXPECT_TRUE(call->test, in_hardirq());
	call_make(call);
}

/* Interrupts the calling thread itself. */
static inline long call_in_hardirq(struct kunit *test, call_fn fn, struct tpool *pool, void *arg)
{
	struct call *call = call_new(test, fn, pool, arg);

	call->hardirq = IRQ_WORK_INIT_HARD(call_hardirq);
	irq_work_queue(&call->hardirq);
	irq_work_sync(&call->hardirq);
	return call->result;
}

static inline void call_softirq(struct tasklet_struct *tasklet)
{
	struct call *call = container_of(tasklet, struct call, softirq);

	KUNIT_EXPECT_TRUE(call->test, in_serving_softirq());
	call_make(call);
}

static inline long call_in_softirq(struct kunit *test, call_fn fn, struct tpool *pool, void *arg)
{
	struct call *call = call_new(test, fn, pool, arg);

	tasklet_setup(&call->softirq, call_softirq);
	tasklet_schedule(&call->softirq);
	/* This lets it run first. */
	tasklet_kill(&call->softirq);
	return call->result;
}

static inline long call_under_spinlock(struct kunit *test, call_fn fn, struct tpool *pool,
				       void *arg)
{
	static DEFINE_RAW_SPINLOCK(lock);

	guard(raw_spinlock_irqsave)(&lock);
	return fn(pool, arg);
}

static inline long do_submit(struct tpool *pool, void *task)
{
	return tpool_submit(pool, task);
}

static inline long do_submit_atomic(struct tpool *pool, void *task)
{
	return tpool_submit_atomic(pool, task);
}

static inline long do_submit_timeout(struct tpool *pool, void *task)
{
	return tpool_submit_timeout(pool, task, MAX_SCHEDULE_TIMEOUT);
}

static inline long do_cancel(struct tpool *pool, void *task)
{
	return tpool_cancel(pool, task);
}

static inline long do_cancel_sync(struct tpool *pool, void *task)
{
	return tpool_cancel_sync(pool, task);
}

static inline long do_flush(struct tpool *pool, void *unused)
{
	return tpool_flush(pool);
}

static inline long do_drain(struct tpool *pool, void *unused)
{
	return tpool_drain(pool);
}

static inline long do_await_termination(struct tpool *pool, void *unused)
{
	return tpool_await_termination(pool, MAX_SCHEDULE_TIMEOUT);
}

/* Give it pool_disown(test, pool). */
static inline long do_destroy(struct tpool *pool, void *unused)
{
	tpool_destroy(pool);
	return 0;
}

#endif /* _TPOOL_HARNESS_CALL_H */
