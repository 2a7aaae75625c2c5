// SPDX-License-Identifier: GPL-2.0
/* The submit functions. From here a plain task goes through ready.h to run.c. */

#include "core/debug.h"
#include "core/lane.h"
#include "core/give_way.h"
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

/* The steps of tpool_offer(), for the fast paths. False, with nothing done, if it takes more. */
static __always_inline bool offer(struct tpool_shard *shard, struct tpool_task *task,
				  unsigned int flags, enum tpool_verdict verdict,
				  enum tpool_path path)
{
	int claim = atomic_read(&task->claim);

	if (claim && unlikely(claim != shard->tag || tpool_find_run(shard, task)))
		return false;
	if (unlikely(verdict == TPOOL_SATURATED || !tpool_take(shard, task, claim, flags, path)))
		return false;
	if (path != TPOOL_PLAIN && task->group)
		tpool_lane_enlist(task, path);
	tpool_make_ready(shard, task, verdict, path);
	return true;
}

/*
 * For a valid task. Unlocks @shard, which was locked with @irq_flags. Without @timeout,
 * the policy says whether to wait for room.
 */
static noinline int submit_any_locked(struct tpool_shard *shard, int cpu, struct tpool_task *task,
				      unsigned int flags, const long *timeout,
				      unsigned long irq_flags)
	__releases(&shard->lock)
{
	struct tpool_request request = {
		.task = task,
		.flags = flags,
		.timeout = timeout ? *timeout : MAX_SCHEDULE_TIMEOUT,
		.ignores_policy = timeout,
	};
	struct tpool *pool = shard->pool;
	int result;

	for (;;) {
		if (tpool_needs_pool_lock(shard, task))
			tpool_widen(shard);
		result = unlikely(shard->substitute) ? TPOOL_RETRY : tpool_offer(shard, &request);
		if (unlikely(result == -EAGAIN))
			result = tpool_apply_policy(shard, &request, irq_flags);
		tpool_unlock_irqrestore(shard, irq_flags);
		if (likely(result != TPOOL_RETRY))
			break;
		shard = shard_for(pool, cpu);
		irq_flags = tpool_lock_irqsave(shard);
	}

	tpool_finish_request(pool, &request);
	return result;
}

static noinline int submit_any(struct tpool *pool, int cpu, struct tpool_task *task,
			       unsigned int flags, const long *timeout)
{
	struct tpool_shard *shard = shard_for(pool, cpu);

	if (unlikely(!tpool_task_is_valid(pool, task)))
		return -EINVAL;
	return submit_any_locked(shard, cpu, task, flags, timeout, tpool_lock_irqsave(shard));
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

static __always_inline bool offer_if_simple(struct tpool_shard *shard, struct tpool_task *task,
					    unsigned int flags)
{
	return likely(tpool_is_simple(shard, task->group)) &&
	       likely(offer(shard, task, flags, tpool_judge(shard), TPOOL_SIMPLE));
}

/* For a lone shard. */
static noinline int submit_plain_locked(struct tpool_shard *shard, struct tpool_task *task,
					unsigned int flags, unsigned long irq_flags)
	__releases(&shard->lock)
{
	if (!offer_if_simple(shard, task, 0))
		return submit_any_locked(shard, THIS_CPU, task, flags, NULL, irq_flags);
	raw_spin_unlock_irqrestore(&shard->lock, irq_flags);
	return 0;
}

static noinline int submit_simple(struct tpool *pool, int cpu, struct tpool_task *task,
				  unsigned int flags)
{
	struct tpool_shard *shard = shard_for(pool, cpu);
	unsigned long irq_flags;

	if (unlikely(!task->run || flags & TPOOL_SUBMIT_NOQUEUE ||
		     (task->group && (task->group->pool != pool || !pool->lone))))
		return submit_any(pool, cpu, task, flags, NULL);

	/* Without the pool's lock, since a coupled shard is not simple. */
	raw_spin_lock_irqsave(&shard->lock, irq_flags);
	if (offer_if_simple(shard, task, flags)) {
		tpool_unlock_irqrestore(shard, irq_flags);
		return 0;
	}
	raw_spin_unlock_irqrestore(&shard->lock, irq_flags);
	return submit_any(pool, cpu, task, flags, NULL);
}

static noinline int submit_plain(struct tpool_shard *shard, struct tpool_task *task,
				 unsigned int flags)
{
	unsigned long irq_flags;

	if (unlikely(raw_spin_is_locked(&shard->lock)) && !(flags & TPOOL_SUBMIT_ATOMIC))
		tpool_submitter_gives_way(shard);
	raw_spin_lock_irqsave(&shard->lock, irq_flags);
	if (unlikely(!tpool_sure_room(shard) || !offer(shard, task, 0, TPOOL_ENQUEUE, TPOOL_PLAIN)))
		return submit_plain_locked(shard, task, flags, irq_flags);
	tpool_kick(shard);
	raw_spin_unlock_irqrestore(&shard->lock, irq_flags);
	return 0;
}

static __always_inline int submit(struct tpool *pool, int cpu, struct tpool_task *task,
				  unsigned int flags)
{
	check_context(flags);
	if (likely(pool->lone && is_plain_and_valid(task) && !(flags & ~TPOOL_SUBMIT_ATOMIC)))
		return submit_plain(pool->lone, task, flags);
	return submit_simple(pool, cpu, task, flags);
}

int tpool_submit(struct tpool *pool, struct tpool_task *task)
{
	return submit(pool, THIS_CPU, task, 0);
}

int tpool_submit_atomic(struct tpool *pool, struct tpool_task *task)
{
	return submit(pool, THIS_CPU, task, TPOOL_SUBMIT_ATOMIC);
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
	return submit(pool, cpu, task, flags);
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

/* Returns the first of the tasks from @next to @end that it did not take. */
static noinline struct tpool_task **append(struct tpool_shard *shard, struct tpool_task **next,
					   struct tpool_task **end)
{
	while (likely(next < end && is_plain_and_valid(*next) &&
		      offer(shard, *next, 0, TPOOL_ENQUEUE, TPOOL_PLAIN)))
		next++;
	tpool_kick(shard);
	return next;
}

static noinline bool offer_simply(struct tpool_shard *shard, struct tpool_task *task)
{
	return is_plain_and_valid(task) && offer_if_simple(shard, task, 0);
}

/* Returns how many of the first @tasks it took, in one hold of the lock. */
static unsigned int submit_plain_tasks(struct tpool *pool, struct tpool_task **tasks,
				       unsigned int count)
{
	struct tpool_shard *shard = tpool_local_shard(pool);
	struct tpool_task **next = tasks, **end = tasks + count;

	tpool_lock_irq(shard);
	do {
		size_t room = min_t(size_t, end - next, tpool_sure_room(shard));

		next = append(shard, next, next + room);
	} while (next < end && offer_simply(shard, *next) && ++next < end);
	tpool_unlock_irq(shard);
	return next - tasks;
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
			err = submit_simple(pool, THIS_CPU, tasks[taken], 0);
			if (err < 0)
				break;
		}
	}
	tpool_put(pool);
	return taken ?: err;
}
