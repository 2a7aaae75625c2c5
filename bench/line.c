// SPDX-License-Identifier: GPL-2.0
/*
 * How far apart the first two CPUs are. A hypervisor moves them between cores
 * that share a cache and cores that do not, which changes every figure.
 */
#include <linux/sched/task.h>

#include "bench.h"

#define TRIPS		100
#define BATCHES		5
#define GIVE_UP_MS	20
#define SPINS_PER_LOOK	4096

enum ball { BALL_HERE, BALL_THERE, BALL_GONE };

/* There is one workload at a time. */
static struct {
	enum ball ball;
} court ____cacheline_aligned;

static int return_balls(void *unused)
{
	enum ball ball;

	while ((ball = READ_ONCE(court.ball)) != BALL_GONE)
		if (ball == BALL_THERE)
			cmpxchg(&court.ball, BALL_THERE, BALL_HERE);
	return 0;
}

static bool serve(ktime_t deadline)
{
	unsigned int spins = 0;

	WRITE_ONCE(court.ball, BALL_THERE);
	while (READ_ONCE(court.ball) != BALL_HERE)
		if (++spins % SPINS_PER_LOOK == 0 && ktime_after(ktime_get(), deadline))
			return false;
	return true;
}

static u64 best_round_trip(void)
{
	ktime_t start, best = KTIME_MAX, deadline = ktime_add_ms(ktime_get(), GIVE_UP_MS);
	unsigned int batch, trip;

	for (batch = 0; batch < BATCHES; batch++) {
		start = ktime_get();
		for (trip = 0; trip < TRIPS; trip++)
			if (!serve(deadline))
				return 0;
		best = min(best, ktime_get() - start);
	}
	return ktime_divns(best, TRIPS);
}

/* Called on the first CPU. Returns 0 if the two did not run at the same time. */
u64 line_round_trip_ns(void)
{
	struct task_struct *partner;
	u64 ns;

	WRITE_ONCE(court.ball, BALL_HERE);
	partner = kthread_create_on_cpu(return_balls, NULL, bench_cpu(1), "bench/%u");
	if (IS_ERR(partner))
		return 0;
	get_task_struct(partner);
	wake_up_process(partner);
	ns = best_round_trip();
	WRITE_ONCE(court.ball, BALL_GONE);
	kthread_stop(partner);
	put_task_struct(partner);
	return ns;
}
