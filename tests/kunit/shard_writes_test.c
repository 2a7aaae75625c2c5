// SPDX-License-Identifier: GPL-2.0
// kernels: 6.12
// guest: --single --cpus 8 --nodes 2
/*
 * A shard that has work of its own writes to neither its pool nor a sibling. A
 * hardware watchpoint goes over each of their words in turn, and so also sees a
 * lock that is taken and let go.
 */
#include <linux/hw_breakpoint.h>

#include "core/shard.h"
#include "rivals.h"
#include "shards.h"

#define BURST 8

struct scene {
	struct kunit *test;
	struct tpool *pool;
	struct probe *probes;
	struct task_struct *submitter, *worker;
	int rounds;
	atomic_t writes;
};

/* The first is held until all are queued, so that the shard has some to spare. */
static bool run_burst(struct scene *s)
{
	WRITE_ONCE(s->probes[0].held, true);
	for (int i = 0; i < BURST; i++)
		KUNIT_EXPECT_EQ(s->test, probe_submit(s->pool, &s->probes[i]), 0);
	probe_release(&s->probes[0]);
	s->rounds++;
	for (int i = 0; i < BURST; i++)
		if (!EXPECT_EVENT(s->test, runs_of(&s->probes[i]) == s->rounds))
			return false;
	return true;
}

static void count_write(struct perf_event *event, struct perf_sample_data *data,
			struct pt_regs *regs)
{
	struct scene *s = event->overflow_handler_context;

	/* A sibling's own timer may fire on this CPU. */
	if (!in_serving_softirq() && (current == s->submitter || current == s->worker))
		atomic_inc(&s->writes);
}

static int writes_to(struct scene *s, const void *word)
{
	struct perf_event_attr attr;
	struct perf_event *event;
	bool ran;

	hw_breakpoint_init(&attr);
	attr.bp_addr = (unsigned long)word;
	attr.bp_len = HW_BREAKPOINT_LEN_4;
	attr.bp_type = HW_BREAKPOINT_W;
	atomic_set(&s->writes, 0);
	event = perf_event_create_kernel_counter(&attr, cpu_in(0), NULL, count_write, s);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(s->test, event);
	ran = run_burst(s);
	perf_event_release_kernel(event);
	KUNIT_ASSERT_TRUE(s->test, ran);
	return atomic_read(&s->writes);
}

static void expect_unwritten(struct scene *s, const char *name, const void *memory, size_t size)
{
	for (size_t offset = 0; offset < size; offset += sizeof(u32))
		KUNIT_EXPECT_EQ_MSG(s->test, writes_to(s, memory + offset), 0, "%s + %zu", name,
				    offset);
}

static void only_a_task_of_a_group_writes_outside_its_shard(struct kunit *test)
{
	struct tpool *pool = SHARDED(test, .core_size = 2, .max_size = 2, .queue_capacity = BURST,
				     .flags = variant_of(test));
	struct scene *s = zalloc(test, sizeof(*s));

	*s = (struct scene){ test, pool, probes_new(test, BURST, 0), current };
	for (int shard = nr_shards() - 1; shard >= 0; shard--) {
		move_to(test, shard);
		occupy(test, pool, 1);
	}
	KUNIT_ASSERT_TRUE(test, run_burst(s));
	s->worker = s->probes[0].thread;

	KUNIT_EXPECT_GT(test, writes_to(s, &pool->shards[0]->lock), 0);
	expect_unwritten(s, "pool", pool, sizeof(*pool));
	expect_unwritten(s, "idle", pool->idle.bits, sizeof(long));
	expect_unwritten(s, "backlogged", pool->backlogged.bits, sizeof(long));
	expect_unwritten(s, "sibling", pool->shards[1], sizeof(struct tpool_shard));

	tpool_task_set_group(&s->probes[0].task, group_on(test, pool));
	KUNIT_EXPECT_GT(test, writes_to(s, &pool->lock), 0);
}

static struct kunit_case cases[] = {
	EACH(strictness, only_a_task_of_a_group_writes_outside_its_shard),
	{}
};

HARNESS_SUITE(shard_writes, cases);

MODULE_DESCRIPTION("Tests that tpool's busy shards keep out of each other's memory");
MODULE_LICENSE("GPL");
