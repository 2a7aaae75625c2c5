/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The steps in a task's life are inline, and take one of these as a constant. It
 * says what the caller has ruled out, and so compiles the tests for that away.
 * The fast paths are nothing more than that.
 */
#ifndef _TPOOL_PATH_H
#define _TPOOL_PATH_H

enum tpool_path {
	/* As the next, but with no kind, group, submit flag or hook, on a lone shard. */
	TPOOL_PLAIN,
	/* It is no sample, its group has no rules, and its shard has only mild detours. */
	TPOOL_SIMPLE,
	TPOOL_GENERAL,
};

#endif /* _TPOOL_PATH_H */
