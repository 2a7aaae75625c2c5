/* SPDX-License-Identifier: GPL-2.0 */
/* Sleeping until something happens in a pool. */
#ifndef _TPOOL_WAIT_H
#define _TPOOL_WAIT_H

#include <linux/sched.h>

#include "core/shard.h"

/* A sleeping caller. Its fields are under the lock of the list that it is on. */
struct tpool_waiter {
	struct list_head link;
	struct list_head followers;	/* whom it is to wake in its turn */
	struct task_struct *thread;
	/* What it waits for, if that is one task or one group: the tickets below cutoff. */
	const struct tpool_task *task;
	struct tpool_group *group;
	u64 cutoff;
	int result;
	bool has_followers;
	bool woken;			/* read without the lock */
	bool doomed;			/* P, read without: its wait could never end */
};

/* While it is not zero, some waiter that seems stuck may just not have been told yet. */
extern atomic_t tpool_wakeups_owed;

void tpool_waiter_wake(struct tpool_waiter *waiter, int result);
void __tpool_wake_all(struct list_head *list, int result);
int tpool_waiter_sleep(struct tpool_waiter *waiter, unsigned int state, long timeout,
		       struct tpool *progressing);
int tpool_waiter_leave(struct tpool_waiter *waiter, int err);

/* With NULL for @list, the waker finds it in some other way. */
static inline void tpool_waiter_add(struct tpool_waiter *waiter, struct list_head *list)
{
	*waiter = (struct tpool_waiter){ .thread = current, .cutoff = U64_MAX };
	INIT_LIST_HEAD(&waiter->followers);
	INIT_LIST_HEAD(&waiter->link);
	if (list)
		list_add_tail(&waiter->link, list);
}

static inline void tpool_wakeups_paid(void)
{
	/* Pairs with wakeups_are_owed(), whose caller must then see who was woken. */
	atomic_dec_return_release(&tpool_wakeups_owed);
}

static inline void tpool_wake_all(struct list_head *list, int result)
{
	if (!list_empty(list))
		__tpool_wake_all(list, result);
}

#endif /* _TPOOL_WAIT_H */
