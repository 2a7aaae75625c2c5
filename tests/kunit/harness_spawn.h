/* SPDX-License-Identifier: GPL-2.0 */
/* Part of harness.h: thread creation that fails or hangs. Needs TPOOL_TEST_HOOKS. */
#ifndef _TPOOL_HARNESS_SPAWN_H
#define _TPOOL_HARNESS_SPAWN_H

#include "test_hooks.h"

/* At file scope, because the hook has no argument to carry it. */
static struct spawn_faults {
	struct kunit *test;
	struct tpool *pool;	/* NULL for every pool */
	atomic_t to_fail;
	atomic_t hung;		/* creations that met the hang */
	bool hang;
} spawn_faults;

static inline int spawn_faults_hook(struct tpool *pool)
{
	struct spawn_faults *faults = &spawn_faults;

	if (faults->pool && faults->pool != pool)
		return 0;
	if (READ_ONCE(faults->hang)) {
		atomic_inc(&faults->hung);
		announce(faults->test);
		sleep_while(faults->test, &faults->hang);
	}
	if (READ_ONCE(harness_of(faults->test)->ending))
		return 0;
	return atomic_dec_if_positive(&faults->to_fail) < 0 ? 0 : -ENOMEM;
}

static inline void spawn_faults_install(struct kunit *test, struct tpool *pool)
{
	if (!IS_ENABLED(CONFIG_KUNIT))
		kunit_skip(test, "tpool has no test hooks on a stock kernel");
	spawn_faults.test = test;
	spawn_faults.pool = pool;
	/* A creation that sees the hook sees its settings. */
	smp_store_release(&tpool_spawn_hook, spawn_faults_hook);
}

static inline void spawn_faults_remove(void)
{
	if (IS_ENABLED(CONFIG_KUNIT))
		WRITE_ONCE(tpool_spawn_hook, NULL);
	spawn_faults = (struct spawn_faults){};
}

/* Fails the next @count creations with -ENOMEM; INT_MAX is all of them. */
static inline void spawn_fail(struct kunit *test, struct tpool *pool, int count)
{
	atomic_set(&spawn_faults.to_fail, count);
	spawn_faults_install(test, pool);
}

static inline void spawn_hang(struct kunit *test, struct tpool *pool)
{
	WRITE_ONCE(spawn_faults.hang, true);
	spawn_faults_install(test, pool);
}

#define AWAIT_HUNG_SPAWN(test) AWAIT_EVENT(test, atomic_read(&spawn_faults.hung))

/* Ends both faults. */
static inline void spawn_heal(struct kunit *test)
{
	atomic_set(&spawn_faults.to_fail, 0);
	WRITE_ONCE(spawn_faults.hang, false);
	announce(test);
}

#endif /* _TPOOL_HARNESS_SPAWN_H */
