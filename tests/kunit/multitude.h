/* SPDX-License-Identifier: GPL-2.0 */
/* Very many groups and tasks, which are lighter than probes. */
#ifndef _TPOOL_MULTITUDE_H
#define _TPOOL_MULTITUDE_H

#include <linux/vmalloc.h>

#include "lanes.h"

#define MANY_GROUPS	10000
#define MANY_TIMED	100000
/* A prime, so that steps of this length visit every member, in no useful order. */
#define STRIDE		7919

struct member {
	union {
		struct tpool_task task;
		struct tpool_timed_task timed;
	};
	atomic_t *clock;
	int ran_at;		/* from 1 */
	int done_at;
	int endings;
};

static inline struct member *member_of(struct tpool_task *task)
{
	return container_of(task, struct member, task);
}

static inline void member_run(struct tpool_task *task)
{
	struct member *member = member_of(task);

	member->ran_at = atomic_inc_return(member->clock);
	member->endings++;
}

static inline void member_drop(struct tpool_task *task, enum tpool_drop_reason why)
{
	member_of(task)->endings++;
}

static inline void member_done(struct tpool_task *task)
{
	member_of(task)->done_at = atomic_inc_return(member_of(task)->clock);
}

static inline void big_free(void *memory)
{
	vfree(memory);
}

/* Like zalloc(), for more than kmalloc() gives. */
static inline void *big_alloc(struct kunit *test, size_t count, size_t size)
{
	void *memory = vcalloc(count, size);

	KUNIT_ASSERT_NOT_NULL(test, memory);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, big_free, memory), 0);
	return memory;
}

static inline struct member *members_new(struct kunit *test, unsigned int count, enum kind kind)
{
	struct member *members = big_alloc(test, count, sizeof(*members));

	for (int i = 0; i < count; i++) {
		if (kind == TIMED)
			tpool_timed_task_init(&members[i].timed, member_run, member_drop);
		else
			tpool_task_init(&members[i].task, member_run, member_drop);
		members[i].clock = &harness_of(test)->clock;
		cond_resched();
	}
	return members;
}

static inline struct tpool_group *groups_new(struct kunit *test, struct tpool *pool,
					     unsigned int count,
					     const struct tpool_group_config *config)
{
	struct tpool_group *groups = big_alloc(test, count, sizeof(*groups));

	for (int i = 0; i < count; i++) {
		tpool_group_init(&groups[i], pool);
		KUNIT_ASSERT_EQ(test, tpool_group_configure(&groups[i], config), 0);
		cond_resched();
	}
	return groups;
}

static inline int member_submit(struct tpool *pool, struct member *member,
				struct tpool_group *group, unsigned int flags)
{
	cond_resched();
	tpool_task_set_group(&member->task, group);
	return tpool_submit_flags(pool, &member->task, flags);
}

#endif /* _TPOOL_MULTITUDE_H */
