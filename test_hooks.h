/* SPDX-License-Identifier: GPL-2.0 */
/* Exists only in a build with TPOOL_TEST_HOOKS=y. */
#ifndef _TPOOL_TEST_HOOKS_H
#define _TPOOL_TEST_HOOKS_H

struct tpool;

typedef int (*tpool_spawn_hook_fn)(struct tpool *pool);

/* Called before each kthread_create(). An error fails that, and a sleep stalls it. */
extern tpool_spawn_hook_fn tpool_spawn_hook;

#endif /* _TPOOL_TEST_HOOKS_H */
