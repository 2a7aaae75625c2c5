/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Many promises hold only while nobody makes some other call. A window is open
 * during each such call, so that a check can tell whether one was in its way.
 */
#ifndef _TORTURE_WINDOW_H
#define _TORTURE_WINDOW_H

#include <linux/atomic.h>

struct window {
	atomic_t opened;
	atomic_t closed;
};

static inline void window_open(struct window *window)
{
	atomic_inc_return_acquire(&window->opened);
}

static inline void window_close(struct window *window)
{
	atomic_inc_return_release(&window->closed);
}

static inline int window_mark(struct window *window)
{
	return atomic_read_acquire(&window->closed);
}

/* For a call whose argument is recorded, which only one caller at a time can do. */
static inline bool window_open_alone(struct window *window)
{
	int closed = window_mark(window);

	return atomic_try_cmpxchg_acquire(&window->opened, &closed, closed + 1);
}

/* How many have been open at some time since @mark. */
static inline int windows_since(struct window *window, int mark)
{
	/* Whoever has seen what a call did also sees that it began. */
	smp_rmb();
	return atomic_read(&window->opened) - mark;
}

#endif /* _TORTURE_WINDOW_H */
