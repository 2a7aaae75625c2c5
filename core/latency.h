/* SPDX-License-Identifier: GPL-2.0 */
/* How long a sample of the tasks waited and ran. The caller provides the locking. */
#ifndef _TPOOL_LATENCY_H
#define _TPOOL_LATENCY_H

#include "tpool.h"

#define TPOOL_SAMPLE_PERIOD	128
#define TPOOL_LATENCY_BUCKETS	32

/* Bucket n counts the samples below 2^n microseconds; the last has the rest. */
struct tpool_histogram {
	u64 buckets[TPOOL_LATENCY_BUCKETS];
	u64 sum_us;
};

struct tpool_latency {
	struct tpool_histogram wait;
	struct tpool_histogram run;
};

/* In microseconds, which wrap after 71 minutes. That only shortens a sample that long. */
struct tpool_sample {
	u32 waited;		/* in jiffies */
	u16 queued;		/* the low bits, which are all that a task has room for */
	u32 started;
	u32 ended;
};

u64 tpool_sample_task(struct tpool_task *task);
void tpool_record_sample(struct tpool_latency *latency, const struct tpool_sample *sample);

static inline u32 tpool_now_us(void)
{
	return ktime_to_us(ktime_get());
}

#endif /* _TPOOL_LATENCY_H */
