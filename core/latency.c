// SPDX-License-Identifier: GPL-2.0
/* Sampling tasks for the latency histograms. */

#include "core/latency.h"

#include <linux/hash.h>
#include <linux/jiffies.h>

#include "queue.h"

/* Makes a task that has just got its ticket a sample. Returns the ticket of the next one. */
u64 tpool_sample_task(struct tpool_task *task)
{
	task->flags |= TPOOL_TASK_SAMPLED;
	task->sampled_us = tpool_now_us();
	/* Every n-th ticket would keep hitting the same task of a round. */
	return task->ticket + 1 + hash_64(task->ticket, 32) % (2 * TPOOL_SAMPLE_PERIOD - 1);
}

/* A task has room for the low bits of the time only. Its age in jiffies gives the rest. */
u32 tpool_queued_at(const struct tpool_task *task)
{
	u32 now = tpool_now_us();
	u32 roughly = now - (u32)((u32)jiffies - task->since) * (u32)(USEC_PER_SEC / HZ);
	u32 queued = roughly + (s16)(task->sampled_us - roughly);

	return (s32)(now - queued) < 0 ? now : queued;
}

static void record(struct tpool_histogram *histogram, u32 us)
{
	histogram->buckets[min(fls(us), TPOOL_LATENCY_BUCKETS - 1)]++;
	histogram->sum_us += us;
}

void tpool_record_sample(struct tpool_latency *latency, const struct tpool_sample *sample)
{
	record(&latency->wait, sample->started - sample->queued);
	record(&latency->run, sample->ended - sample->started);
}
