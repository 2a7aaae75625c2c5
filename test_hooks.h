/* SPDX-License-Identifier: GPL-2.0 */
/* Exists only in a build with TPOOL_TEST_HOOKS=y. */
#ifndef _TPOOL_TEST_HOOKS_H
#define _TPOOL_TEST_HOOKS_H

struct tpool;

/* Called before each kthread_create(). An error fails that, and a sleep stalls it. */
extern int (*tpool_spawn_hook)(struct tpool *pool);

#endif /* _TPOOL_TEST_HOOKS_H */
