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

/* With the id in it, the tasks that have had one address do not pile up in one bucket. */
static __always_inline u32 tpool_call_key(const struct tpool_task *task, u64 id)
{
	return (unsigned long)task + id;
}

static __always_inline bool tpool_is_call_of(const struct tpool_call *call,
					     const struct tpool_task *task, u64 id)
{
	return call->task == task && call->id == id;
}

/* The call in the table of @shard that the next run of @task has to wait for, or NULL. */
static __always_inline struct tpool_call *tpool_find_run(struct tpool_shard *shard,
							 const struct tpool_task *task)
{
	struct tpool_call *call;

	tpool_assert_locked(shard);
	hash_for_each_possible(shard->calls, call, node, tpool_call_key(task, task->id))
		if (tpool_is_call_of(call, task, task->id) && call->type != TPOOL_CALL_DROP)
			return call;
	return NULL;
}

static __always_inline void tpool_begin_call(struct tpool_shard *shard, struct tpool_call *call,
					     struct tpool_task *task)
{
	tpool_assert_locked(shard);
	call->task = task;
	call->id = task->id;
	call->ticket = task->ticket;
	hash_add(shard->calls, &call->node, tpool_call_key(task, task->id));
}

#endif /* _TPOOL_CALL_H */
