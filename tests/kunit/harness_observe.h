/* SPDX-License-Identifier: GPL-2.0 */
/* What an administrator sees of a pool: its sysfs files and the kernel's log. */
#ifndef _TPOOL_HARNESS_OBSERVE_H
#define _TPOOL_HARNESS_OBSERVE_H

#include <linux/file.h>
#include <linux/fs.h>
#include <linux/fs_struct.h>
#include <linux/kmsg_dump.h>
#include <linux/pid_namespace.h>

#include "harness.h"

/* From the first process's root: on the newest kernels, a kthread's own is empty. */
static inline struct file *open_as_init(const char *path, int mode)
{
	struct file *file;
	struct path root;

	get_fs_root(init_pid_ns.child_reaper->fs, &root);
	file = file_open_root(&root, path, mode, 0);
	path_put(&root);
	return file;
}

/* @path is below /sys/kernel/tpool. Returns an error, or how much was transferred. */
static inline ssize_t sysfs_transfer(const char *path, int mode, char *text, size_t size)
{
	struct file *file;
	char name[128];
	ssize_t result;

	snprintf(name, sizeof(name), "/sys/kernel/tpool/%s", path);
	file = open_as_init(name, mode);
	if (IS_ERR(file))
		return PTR_ERR(file);
	if (mode == O_WRONLY)
		result = kernel_write(file, text, size, &file->f_pos);
	else
		result = kernel_read(file, text, size, &file->f_pos);
	/* A kthread's fput() is deferred, and the file would outlive the case. */
	__fput_sync(file);
	return result;
}

static inline int sysfs_set(const char *path, const char *text)
{
	return min(sysfs_transfer(path, O_WRONLY, (char *)text, strlen(text)), 0);
}

/* The file's text without its newline, or the name of the error. */
static inline const char *sysfs_text(struct kunit *test, const char *path)
{
	const size_t size = 128;
	char *text = zalloc(test, size);
	ssize_t result = sysfs_transfer(path, O_RDONLY, text, size - 1);

	if (result == -ENOENT)
		return "ENOENT";
	KUNIT_ASSERT_GT(test, result, 0);
	return strim(text);
}

static inline struct kmsg_dump_iter log_mark(void)
{
	struct kmsg_dump_iter mark;

	kmsg_dump_rewind(&mark);
	mark.cur_seq = mark.next_seq;
	return mark;
}

/* How many lines since @mark hold both strings. */
static inline int log_count(struct kmsg_dump_iter mark, const char *one, const char *other)
{
	char line[256];
	size_t length;
	int count = 0;

	while (kmsg_dump_get_line(&mark, false, line, sizeof(line), &length))
		count += strnstr(line, one, length) && strnstr(line, other, length);
	return count;
}

#endif /* _TPOOL_HARNESS_OBSERVE_H */
