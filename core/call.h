/* SPDX-License-Identifier: GPL-2.0 */
/* The callbacks in progress on a shard, which are found by their task. */
#ifndef _TPOOL_CALL_H
#define _TPOOL_CALL_H

#include "core/shard.h"

enum tpool_call_type {
	TPOOL_CALL_RUN,
	TPOOL_CALL_DONE,
	TPOOL_CALL_DROP,
};

/*
 * It holds all that the pool needs afterwards, since the callback may free the
 * task. All fields are L, but the calling thread reads those that it set without
 * the lock.
 */
struct tpool_call {
	struct hlist_node node;		/* under its keeper's lock, as is next */
	struct tpool_task *task;	/* only an address, unless owned; NULL between calls */
	u64 id;
	struct tpool_task *next;	/* the same task, submitted again */
	void *function;			/* the client's, which a future's run wraps */
	u64 ticket;
	unsigned long started;		/* jiffies */
	struct list_head by_age;	/* on shard->runs */
	struct task_struct *thread;
	struct tpool_group *group;
	struct tpool_shard *keeper;	/* PL: has it in its table, if it followed its task */
	struct tpool_sample sample;	/* T */
	enum tpool_call_type type;
	bool owned;			/* the task is TPOOL_TASK_RUNNING */
	bool sampled;
	bool is_inline;
	bool in_hook;			/* T */
};

static __always_inline bool tpool_is_call_of(const struct tpool_call *call,
					     const struct tpool_task *task, u64 id)
{
	return call->task == task && call->id == id;
}

/* With the id in the key, the tasks that have had one address do not pile up in one bucket. */
static __always_inline struct hlist_head *tpool_call_bucket(struct tpool_shard *shard,
							    const struct tpool_task *task, u64 id)
{
	return &shard->calls[hash_32((unsigned long)task + id, HASH_BITS(shard->calls))];
}

static __always_inline struct tpool_call *tpool_run_on(struct hlist_head *calls,
						       const struct tpool_task *task)
{
	struct tpool_call *call;

	hlist_for_each_entry(call, calls, node)
		if (tpool_is_call_of(call, task, task->id) && call->type != TPOOL_CALL_DROP)
			break;
	return call;
}

/* The call in the table of @shard that the next run of @task has to wait for, or NULL. */
static __always_inline struct tpool_call *tpool_find_run(struct tpool_shard *shard,
							 const struct tpool_task *task)
{
	tpool_assert_locked(shard);
	return tpool_run_on(&shard->streaks, task) ?:
	       tpool_run_on(tpool_call_bucket(shard, task, task->id), task);
}

/* Unless @call is among the shard's streaks, tpool_hash_call() has to follow. */
static __always_inline void tpool_begin_call(struct tpool_call *call, struct tpool_task *task)
{
	call->task = task;
	call->id = task->id;
	call->ticket = task->ticket;
}

static inline void tpool_hash_call(struct tpool_shard *shard, struct tpool_call *call)
{
	tpool_assert_locked(shard);
	hlist_add_head(&call->node, tpool_call_bucket(shard, call->task, call->id));
}

#endif /* _TPOOL_CALL_H */
