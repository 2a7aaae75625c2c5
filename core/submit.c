// SPDX-License-Identifier: GPL-2.0
/* The submit functions. From here a plain task goes through task.h to run.c. */

#include "core/debug.h"
#include "core/lock.h"
#include "core/saturation.h"

#define KNOWN_FLAGS \
	(TPOOL_SUBMIT_ATOMIC | TPOOL_SUBMIT_FORCE | TPOOL_SUBMIT_FRONT | TPOOL_SUBMIT_NOQUEUE)

/* In place of a CPU's number. */
#define THIS_CPU (-1)

static __always_inline struct tpool_shard *shard_for(struct tpool *pool, int cpu)
{
	return cpu == THIS_CPU ? tpool_local_shard(pool) : tpool_route(pool, cpu);
}

static __always_inline bool takes_plain_tasks(const struct tpool_shard *shard)
{
	return !(shard->detours & ~TPOOL_DETOUR_HOOKS);
}

/* The steps of tpool_offer(), for a plain task. False, with nothing done, if it needs more. */
static __always_inline bool offer_plain(struct tpool_shard *shard, struct tpool_task *task)
{
	int claim = atomic_read(&task->claim);
	enum tpool_verdict verdict;

	if (unlikely(claim && (claim != shard->tag || tpool_find_run(shard, task))))
		return false;
	verdict = tpool_judge(shard);
	if (unlikely(verdict == TPOOL_SATURATED || !tpool_claim(shard, task, claim)))
		return false;
	tpool_accept(shard, task, true);
	tpool_issue_ticket(shard, task, true);
	tpool_make_ready(shard, task, verdict, true);
	return true;
}

static noinline int submit_any(struct tpool *pool, int cpu, struct tpool_task *task,
			       unsigned int flags, const long *timeout)
{
	struct tpool_request request = {
		.task = task,
		.flags = flags,
		.timeout = timeout ? *timeout : MAX_SCHEDULE_TIMEOUT,
		.ignores_policy = timeout,
	};
	bool saturated = false;
	int result;

	if (unlikely(!tpool_task_is_valid(pool, task)))
		return -EINVAL;
	do {
		struct tpool_shard *shard = shard_for(pool, cpu);
		unsigned long irq_flags = tpool_lock_irqsave(shard);

		if (tpool_needs_pool_lock(shard, task))
			tpool_widen(shard);
		result = unlikely(shard->substitute) ? TPOOL_RETRY : tpool_offer(shard, &request);
		if (unlikely(result == -EAGAIN)) {
			saturated = true;
			result = tpool_apply_policy(shard, &request, irq_flags);
		}
		tpool_unlock_irqrestore(shard, irq_flags);
	} while (unlikely(result == TPOOL_RETRY));

	if (saturated)
		tpool_finish_request(pool, &request);
	return result;
}

/*
 * might_sleep() would also be a preemption point, at which the woken worker takes
 * the CPU from the submitter after every single task.
 */
static __always_inline void check_context(unsigned int flags)
{
	if (!(flags & TPOOL_SUBMIT_ATOMIC))
		__might_sleep(__FILE__, __LINE__);
}

static __always_inline bool is_plain_and_valid(const struct tpool_task *task)
{
	return tpool_is_plain(task) && task->run;
}

/* Without @timeout, the policy says whether to wait for room. */
static __always_inline int submit(struct tpool *pool, int cpu, struct tpool_task *task,
				  unsigned int flags, const long *timeout)
{
	check_context(flags);
	if (likely(is_plain_and_valid(task) && !(flags & ~TPOOL_SUBMIT_ATOMIC))) {
		struct tpool_shard *shard = shard_for(pool, cpu);
		unsigned long irq_flags;
		bool taken;

		raw_spin_lock_irqsave(&shard->lock, irq_flags);
		if (likely(takes_plain_tasks(shard))) {
			taken = offer_plain(shard, task);
			tpool_unlock_irqrestore(shard, irq_flags);
			if (likely(taken))
				return 0;
		} else {
			raw_spin_unlock_irqrestore(&shard->lock, irq_flags);
		}
	}
	return submit_any(pool, cpu, task, flags, timeout);
}

int tpool_submit(struct tpool *pool, struct tpool_task *task)
{
	return submit(pool, THIS_CPU, task, 0, NULL);
}

int tpool_submit_atomic(struct tpool *pool, struct tpool_task *task)
{
	return submit(pool, THIS_CPU, task, TPOOL_SUBMIT_ATOMIC, NULL);
}

int tpool_submit_timeout(struct tpool *pool, struct tpool_task *task, long timeout_jiffies)
{
	check_context(0);
	return submit_any(pool, THIS_CPU, task, 0, &timeout_jiffies);
}

static int submit_flagged(struct tpool *pool, int cpu, struct tpool_task *task, unsigned int flags)
{
	if (unlikely(flags & ~KNOWN_FLAGS)) {
		tpool_complain(pool->name, "flags", "%#x has an unknown submit flag", flags);
		return -EINVAL;
	}
	if (unlikely(flags & TPOOL_SUBMIT_NOQUEUE) &&
	    flags & (TPOOL_SUBMIT_FORCE | TPOOL_SUBMIT_FRONT)) {
		tpool_complain(pool->name, "flags", "NOQUEUE goes with neither FORCE nor FRONT");
		return -EINVAL;
	}
	return submit(pool, cpu, task, flags, NULL);
}

int tpool_submit_flags(struct tpool *pool, struct tpool_task *task, unsigned int flags)
{
	return submit_flagged(pool, THIS_CPU, task, flags);
}

int tpool_submit_on(struct tpool *pool, int cpu, struct tpool_task *task, unsigned int flags)
{
	if (unlikely((unsigned int)cpu >= nr_cpu_ids || !cpu_possible(cpu))) {
		tpool_complain(pool->name, "cpu", "%d is not one of this machine's", cpu);
		return -EINVAL;
	}
	return submit_flagged(pool, cpu, task, flags);
}

/* Returns how many of the first @tasks it took, in one hold of the lock. */
static unsigned int submit_plain_tasks(struct tpool *pool, struct tpool_task **tasks,
				       unsigned int count)
{
	struct tpool_shard *shard = tpool_local_shard(pool);
	unsigned int taken = 0;

	tpool_lock_irq(shard);
	if (likely(takes_plain_tasks(shard)))
		while (taken < count && is_plain_and_valid(tasks[taken]) &&
		       offer_plain(shard, tasks[taken]))
			taken++;
	tpool_unlock_irq(shard);
	return taken;
}

int tpool_submit_batch(struct tpool *pool, struct tpool_task **tasks, unsigned int count)
{
	unsigned int taken = 0;
	int err = 0;

	check_context(0);
	count = min_t(unsigned int, count, INT_MAX);

	/* One of the first tasks may lead somebody to destroy the pool. */
	tpool_get(pool);
	while (taken < count && err >= 0) {
		unsigned int end = min(count, taken + TPOOL_BATCH);

		if (taken)
			cond_resched();
		taken += submit_plain_tasks(pool, tasks + taken, end - taken);
		for (; taken < end; taken++) {
			err = submit_any(pool, THIS_CPU, tasks[taken], 0, NULL);
			if (err < 0)
				break;
		}
	}
	tpool_put(pool);
	return taken ?: err;
}
