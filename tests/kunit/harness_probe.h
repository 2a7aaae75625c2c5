/* SPDX-License-Identifier: GPL-2.0 */
/* Part of harness.h: tasks that can be held, and record what became of them. */
#ifndef _TPOOL_HARNESS_PROBE_H
#define _TPOOL_HARNESS_PROBE_H

#define PROBE_HELD	BIT(0)	/* its runs sleep until probe_release() */
#define PROBE_NO_DROP	BIT(1)	/* it has no drop callback */

/* The callbacks write the plain fields before they raise the matching counter. */
struct probe {
	struct tpool_task task;
	struct kunit *test;
	bool held;
	atomic_t starts;
	atomic_t runs;			/* those that reached their end */
	atomic_t drops;
	int order;			/* of its last start in the case, from 1 */
	struct task_struct *thread;	/* of its last callback */
	enum tpool_drop_reason why;

	/* For the case's own use. The hooks follow any hold, and must not assert. */
	void (*on_run)(struct probe *probe);
	void (*on_drop)(struct probe *probe);
	struct tpool *pool;		/* set by the helpers that submit */
	struct probe *other;
	void *data;
	long result;
};

static inline struct probe *probe_of(struct tpool_task *task)
{
	return container_of(task, struct probe, task);
}

static inline void probe_count(struct probe *probe, atomic_t *counter)
{
	atomic_inc_return(counter);
	announce(probe->test);
}

static inline void probe_run(struct tpool_task *task)
{
	struct probe *probe = probe_of(task);

	probe->thread = current;
	probe->order = atomic_inc_return(&harness_of(probe->test)->clock);
	probe_count(probe, &probe->starts);
	sleep_while(probe->test, &probe->held);
	if (probe->on_run)
		probe->on_run(probe);
	probe_count(probe, &probe->runs);
}

static inline void probe_drop(struct tpool_task *task, enum tpool_drop_reason why)
{
	struct probe *probe = probe_of(task);

	KUNIT_EXPECT_TRUE(probe->test, in_task() && preemptible());
	probe->thread = current;
	probe->why = why;
	if (probe->on_drop)
		probe->on_drop(probe);
	probe_count(probe, &probe->drops);
}

static inline struct probe *probes_new(struct kunit *test, unsigned int count, unsigned int flags)
{
	struct probe *probes = zalloc(test, count * sizeof(*probes));

	for (int i = 0; i < count; i++) {
		tpool_task_init(&probes[i].task, probe_run,
				flags & PROBE_NO_DROP ? NULL : probe_drop);
		probes[i].test = test;
		probes[i].held = flags & PROBE_HELD;
	}
	return probes;
}

static inline struct probe *probe_new(struct kunit *test, unsigned int flags)
{
	return probes_new(test, 1, flags);
}

static inline int probe_submit(struct tpool *pool, struct probe *probe)
{
	probe->pool = pool;
	return tpool_submit(pool, &probe->task);
}

/* Ready-made on_run hooks. */
static inline void probe_resubmit(struct probe *probe)
{
	probe->result = probe_submit(probe->pool, probe);
}

static inline void probe_submit_other(struct probe *probe)
{
	probe->result = probe_submit(probe->other->pool, probe->other);
}

/* New probes, all of which @pool has to accept. */
static inline struct probe *submit_new(struct kunit *test, struct tpool *pool,
				       unsigned int count, unsigned int flags)
{
	struct probe *probes = probes_new(test, count, flags);

	for (int i = 0; i < count; i++)
		KUNIT_ASSERT_EQ_MSG(test, probe_submit(pool, &probes[i]), 0, "probe %d", i);
	return probes;
}

static inline void probes_release(struct probe *probes, unsigned int count)
{
	for (int i = 0; i < count; i++)
		WRITE_ONCE(probes[i].held, false);
	announce(probes->test);
}

static inline void probe_release(struct probe *probe)
{
	probes_release(probe, 1);
}

#define starts_of(probe)	atomic_read_acquire(&(probe)->starts)
#define runs_of(probe)		atomic_read_acquire(&(probe)->runs)
#define drops_of(probe)		atomic_read_acquire(&(probe)->drops)

#define AWAIT_START(test, probe)	AWAIT_EVENT(test, starts_of(probe))
#define AWAIT_RUN(test, probe)		AWAIT_EVENT(test, runs_of(probe))
#define AWAIT_DROP(test, probe)		AWAIT_EVENT(test, drops_of(probe))

/* Whether a probe that was released has gone on to sleep in a call to tpool, or has ended. */
static inline bool probe_waits_or_ran(struct probe *probe)
{
	unsigned int state = READ_ONCE(probe->thread->__state);

	/* It was held in TASK_IDLE. */
	return runs_of(probe) || ((state == TASK_INTERRUPTIBLE || state == TASK_UNINTERRUPTIBLE) &&
				  !READ_ONCE(probe->thread->on_rq));
}

static inline const char *fate_of(struct probe *probe)
{
	static const char * const dropped[] = {
		[TPOOL_DROP_REJECTED] = "rejected",
		[TPOOL_DROP_EVICTED] = "evicted",
		[TPOOL_DROP_SHUTDOWN] = "shut down",
	};

	if (starts_of(probe) + drops_of(probe) > 1)
		return "called again";
	if (drops_of(probe))
		return dropped[probe->why];
	if (starts_of(probe))
		return runs_of(probe) ? "ran" : "running";
	return "untouched";
}

/* @fate is one of the strings above. */
#define EXPECT_FATE(test, probe, fate) KUNIT_EXPECT_STREQ(test, fate_of(probe), fate)

/* Holds @count workers, each in a new probe that has started. */
static inline struct probe *occupy(struct kunit *test, struct tpool *pool, unsigned int count)
{
	struct probe *probes = submit_new(test, pool, count, PROBE_HELD);

	for (int i = 0; i < count; i++)
		AWAIT_START(test, &probes[i]);
	return probes;
}

static inline struct probe *busy_pool(struct kunit *test, const struct tpool_config *config)
{
	return occupy(test, pool_from(test, config), 1);
}

/* A probe that holds the only worker of a new pool, which is its ->pool. */
#define BUSY_POOL(test, ...)	\
	busy_pool(test, &(struct tpool_config){ .core_size = 1, .max_size = 1, __VA_ARGS__ })

/* Releases the probes, and waits until their pool has nothing left to do. */
static inline void finish(struct probe *probes, unsigned int count)
{
	struct kunit *test = probes->test;

	probes_release(probes, count);
	AWAIT(test, ({
		struct tpool_stats stats = stats_of(test, probes->pool);

		!stats.active && !stats.queued && !stats.blocked;
	}));
}

#endif /* _TPOOL_HARNESS_PROBE_H */
