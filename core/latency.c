// SPDX-License-Identifier: GPL-2.0
/* Sampling tasks for the latency histograms. */

#include "core/latency.h"

#include <linux/hash.h>

#include "queue.h"

/* Makes a task that has just got its ticket a sample. Returns the ticket of the next one. */
u64 tpool_sample_task(struct tpool_task *task)
{
	task->flags |= TPOOL_TASK_SAMPLED;
	task->sampled_us = tpool_now_us();
	/* Every n-th ticket would keep hitting the same task of a round. */
	return task->ticket + 1 + hash_64(task->ticket, 32) % (2 * TPOOL_SAMPLE_PERIOD - 1);
}

/* The jiffies say roughly how long it was, and the low bits exactly. */
static u32 wait_us(const struct tpool_sample *sample)
{
	u32 roughly = sample->waited * (u32)(USEC_PER_SEC / HZ);
	s16 error = sample->started - sample->queued - roughly;

	return max_t(s64, (s64)roughly + error, 0);
}

static void record(struct tpool_histogram *histogram, u32 us)
{
	histogram->buckets[min(fls(us), TPOOL_LATENCY_BUCKETS - 1)]++;
	histogram->sum_us += us;
}

void tpool_record_sample(struct tpool_latency *latency, const struct tpool_sample *sample)
{
	record(&latency->wait, wait_us(sample));
	record(&latency->run, sample->ended - sample->started);
}
