/* SPDX-License-Identifier: GPL-2.0 */
/* Running one case for each kind of task, policy, queue order or scope. */
#ifndef _TPOOL_VARIANTS_H
#define _TPOOL_VARIANTS_H

#include "family.h"

#define SOON ms_to_ktime(5)

struct variant {
	const char *name;
	int value;
};

static inline void describe_variant(const struct variant *variant, char *text)
{
	strscpy(text, variant->name, KUNIT_PARAM_DESC_SIZE);
}

/* Declares a list for EACH(). */
#define VARIANTS(list, ...)							\
	static const struct variant list##_variants[] = { __VA_ARGS__ };	\
	__maybe_unused KUNIT_ARRAY_PARAM(list, list##_variants, describe_variant)

#define EACH(list, function) KUNIT_CASE_PARAM(function, list##_gen_params)

static inline int variant_of(struct kunit *test)
{
	return ((const struct variant *)test->param_value)->value;
}

enum kind { PLAIN, FUTURE, TIMED, AT_RATE, WITH_GAP };

VARIANTS(kind, { "plain", PLAIN }, { "future", FUTURE }, { "timed", TIMED },
	 { "at rate", AT_RATE }, { "with gap", WITH_GAP });
VARIANTS(timed_kind, { "timed", TIMED }, { "at rate", AT_RATE }, { "with gap", WITH_GAP });
VARIANTS(periodic_kind, { "at rate", AT_RATE }, { "with gap", WITH_GAP });
/* Those that can be accepted again during their own run. */
VARIANTS(repeatable_kind, { "plain", PLAIN }, { "timed", TIMED });

VARIANTS(order, { "fifo", TPOOL_ORDER_FIFO }, { "lifo", TPOOL_ORDER_LIFO },
	 { "priority", TPOOL_ORDER_PRIORITY });

VARIANTS(policy, { "abort", TPOOL_POLICY_ABORT }, { "discard", TPOOL_POLICY_DISCARD },
	 { "discard_oldest", TPOOL_POLICY_DISCARD_OLDEST },
	 { "caller_runs", TPOOL_POLICY_CALLER_RUNS }, { "block", TPOOL_POLICY_BLOCK },
	 { "custom", TPOOL_POLICY_CUSTOM });

enum layout { ONE_SHARD, PER_CPU, STRICTLY_PER_CPU };

VARIANTS(layout, { "one shard", ONE_SHARD }, { "per cpu", PER_CPU },
	 { "strictly per cpu", STRICTLY_PER_CPU });

/* @size workers in each shard of the case's layout, and an unbounded queue. */
static inline struct tpool *laid_out_pool(struct kunit *test, unsigned int size)
{
	struct tpool_config config = TPOOL_FIXED(size);

	if (variant_of(test) != ONE_SHARD)
		config.scope = TPOOL_SCOPE_CPU;
	if (variant_of(test) == STRICTLY_PER_CPU)
		config.flags = TPOOL_STRICT;
	return pool_from(test, &config);
}

static inline int reject_with_exfull(struct tpool *pool, struct tpool_task *task, bool may_sleep)
{
	return -EXFULL;
}

/* Lets a pool have any policy, and shows when the custom one was asked. */
static const struct tpool_ops exfull_ops = { .reject = reject_with_exfull };

/* A probe of any kind. A periodic one has a period of an hour. */
struct subject {
	enum kind kind;
	struct probe *probe;
	struct tpool_task *task;
	struct tpool_timed_task *timed;		/* of the timed kinds */
	struct future_probe *future;		/* of a future */
};

static inline struct subject *subject_new(struct kunit *test, enum kind kind, unsigned int flags)
{
	struct subject *s = zalloc(test, sizeof(*s));

	s->kind = kind;
	if (kind == PLAIN) {
		s->probe = probe_new(test, flags);
		s->task = &s->probe->task;
	} else if (kind == FUTURE) {
		s->future = future_new(test, flags);
		s->probe = &s->future->probe;
		s->task = &s->future->future.task;
	} else {
		struct timed_probe *t = timed_new(test, flags);

		s->probe = &t->probe;
		s->timed = &t->timed;
		s->task = &t->timed.task;
	}
	s->probe->data = s;
	return s;
}

static inline bool is_periodic(const struct subject *s)
{
	return s->kind == AT_RATE || s->kind == WITH_GAP;
}

/* Only the timed kinds take notice of @delay. */
static inline int subject_give(struct tpool *pool, struct subject *s, ktime_t delay)
{
	s->probe->pool = pool;
	switch (s->kind) {
	case TIMED:
		return tpool_schedule(pool, s->timed, delay);
	case AT_RATE:
		return tpool_schedule_at_rate(pool, s->timed, delay, AN_HOUR);
	case WITH_GAP:
		return tpool_schedule_with_gap(pool, s->timed, delay, AN_HOUR);
	default:
		return tpool_submit(pool, s->task);
	}
}

/* A new subject of the case's kind, which @pool has to accept. */
static inline struct subject *subject_on(struct kunit *test, struct tpool *pool, ktime_t delay,
					 unsigned int flags)
{
	struct subject *s = subject_new(test, variant_of(test), flags);

	KUNIT_ASSERT_EQ(test, subject_give(pool, s, delay), 0);
	return s;
}

/* Likewise, held in its first run. */
static inline struct subject *subject_running(struct kunit *test, struct tpool *pool)
{
	struct subject *s = subject_on(test, pool, 0, PROBE_HELD);

	AWAIT_START(test, s->probe);
	return s;
}

/* An on_run hook, with which each release lets one run end. */
static inline void hold_next_run(struct probe *probe)
{
	WRITE_ONCE(probe->held, true);
}

/* Releases one probe, and waits until its pool has seen that run end. */
static inline void finish_one(struct probe *probe)
{
	probe_release(probe);
	KUNIT_EXPECT_GE(probe->test, tpool_flush_task(probe->pool, &probe->task), 0);
}

#define AWAIT_STARTS(test, probe, count)	AWAIT_EVENT(test, starts_of(probe) >= (count))
#define AWAIT_RUNS(test, probe, count)		AWAIT_EVENT(test, runs_of(probe) >= (count))

typedef long (*context_fn)(struct kunit *test, call_fn fn, struct tpool *pool, void *arg);

VARIANTS(context, { "hardirq", 0 }, { "softirq", 1 }, { "raw spinlock", 2 });

static inline long call_in_context(struct kunit *test, call_fn fn, struct tpool *pool, void *arg)
{
	const context_fn contexts[] = { call_in_hardirq, call_in_softirq, call_under_spinlock };

	return contexts[variant_of(test)](test, fn, pool, arg);
}

static inline long do_flush_task(struct tpool *pool, void *task)
{
	return tpool_flush_task(pool, task);
}

static inline long do_disable_sync(struct tpool *pool, void *task)
{
	return tpool_disable_sync(pool, task);
}

static inline long do_group_flush(struct tpool *unused, void *group)
{
	return tpool_group_flush(group);
}

static inline long do_move_back(struct tpool *pool, void *timed)
{
	return tpool_reschedule(pool, timed, AN_HOUR);
}

/* For a call that must return by itself: the case fails, and does not hang, if it does not. */
static inline long call_aside(struct kunit *test, call_fn fn, struct tpool *pool, void *arg)
{
	return call_join(call_start(test, fn, pool, arg));
}

#endif /* _TPOOL_VARIANTS_H */
