/* SPDX-License-Identifier: GPL-2.0 */
/* The debugfs files of a case's first pool. */
#ifndef _TPOOL_VIEWS_H
#define _TPOOL_VIEWS_H

#include <linux/seq_file.h>
#include <linux/uio.h>

#include "harness_observe.h"

/* What follows the name of one of the suite's own functions. */
#define HERE " [" KBUILD_MODNAME "]"

/* kernel_read() wants a read_iter(), which debugfs lacks. These files are all seq_files. */
static inline ssize_t view_read(const char *path, char *text, size_t size)
{
	struct file *file = open_as_init(path, O_RDONLY);
	struct kvec vector = { text, size };
	struct iov_iter iter;
	struct kiocb request;
	ssize_t result;

	if (IS_ERR(file))
		return PTR_ERR(file);
	init_sync_kiocb(&request, file);
	iov_iter_kvec(&iter, READ, &vector, 1, size);
	do {
		result = seq_read_iter(&request, &iter);
	} while (result > 0);
	__fput_sync(file);
	return result;
}

/* The file's text, with a newline before the first row as well. */
static inline const char *view_of(struct kunit *test, const char *file)
{
	char *text = zalloc(test, PAGE_SIZE);
	char path[64];

	snprintf(path, sizeof(path), "/sys/kernel/debug/tpool/kunit0/%s", file);
	text[0] = '\n';
	KUNIT_ASSERT_GE(test, view_read(path, text + 1, PAGE_SIZE - 2), 0);
	return text;
}

static inline void expect_row(struct kunit *test, const char *view, const char *row)
{
	char line[128];

	snprintf(line, sizeof(line), "\n%s\n", row);
	KUNIT_EXPECT_TRUE_MSG(test, strstr(view, line), "no '%s' in %s", row, view);
}

#endif /* _TPOOL_VIEWS_H */
