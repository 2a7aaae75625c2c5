// SPDX-License-Identifier: GPL-2.0
// kernels: 6.1
// guest: --cpus 1 --memory 768 --append possible_cpus=512
/*
 * A new task is not taken for one that still runs at its address, however many
 * were made in between. If the CPUs shared 32 bits of identity, each one's share
 * would soon run out on this kernel, which can be told to expect 512 of them.
 */
#include "harness.h"

static void new_task_does_not_wait_for_an_old_run_at_its_address(struct kunit *test)
{
	struct probe *probe = occupy(test, POOL(test, .max_size = 2, .keepalive_ms = HOUR_MS), 1);
	const u64 share = BIT_ULL(32) / nr_cpu_ids;
	struct tpool_task scratch;

	KUNIT_ASSERT_EQ(test, nr_cpu_ids, 512);
	for (u64 made = 1; made < share; made++) {
		tpool_task_init(&scratch, probe_run, NULL);
		cond_resched();
	}
	tpool_task_init(&probe->task, probe_run, NULL);
	KUNIT_ASSERT_EQ(test, probe_submit(probe->pool, probe), 0);
	AWAIT_EVENT(test, starts_of(probe) == 2);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_SLOW(new_task_does_not_wait_for_an_old_run_at_its_address),
	{}
};

HARNESS_SUITE(many_inits, cases);

MODULE_DESCRIPTION("Tests that tpool's task identities do not wrap");
MODULE_LICENSE("GPL");
