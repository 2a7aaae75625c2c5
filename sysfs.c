// SPDX-License-Identifier: GPL-2.0
/* /sys/kernel/tpool/<name>/. A pool's kobject also owns its memory. */

#include "config.h"

#include <linux/slab.h>
#include <linux/sysfs.h>

struct tpool_attribute {
	struct attribute attr;
	ssize_t (*show)(struct tpool *pool, const struct tpool_attribute *file, char *page);
	int (*store)(struct tpool *pool, const struct tpool_attribute *file, char *text);
	size_t index;	/* of a setting, or the offset of a statistic */
};

static struct kobject *root;

static ssize_t show_setting(struct tpool *pool, const struct tpool_attribute *file, char *page)
{
	struct tpool_config config;

	tpool_get_config(pool, &config);
	return tpool_format_setting(&tpool_settings[file->index], &config, page);
}

static bool is_locked(struct tpool *pool, const struct tpool_attribute *file)
{
	return file->show == show_setting && pool->config.flags & tpool_settings[file->index].lock;
}

static int store_setting(struct tpool *pool, const struct tpool_attribute *file, char *text)
{
	const struct tpool_setting *setting = &tpool_settings[file->index];
	struct tpool_config config;
	int err;

	/* The file's mode is not enough, since root can change that. */
	if (is_locked(pool, file)) {
		tpool_complain(pool->name, setting->name, "locked by the pool's owner");
		return -EPERM;
	}

	mutex_lock(&pool->mutex);
	config = pool->config;
	err = tpool_parse_setting(pool->name, setting, text, &config);
	if (!err)
		err = tpool_apply_config(pool, &config, setting->name);
	mutex_unlock(&pool->mutex);
	return err;
}

static ssize_t show_cpus(struct tpool *pool, const struct tpool_attribute *file, char *page)
{
	ssize_t length;

	mutex_lock(&pool->mutex);
	length = sysfs_emit(page, "%*pbl\n", cpumask_pr_args(pool->cpus));
	mutex_unlock(&pool->mutex);
	return length;
}

static int store_cpus(struct tpool *pool, const struct tpool_attribute *file, char *text)
{
	cpumask_var_t cpus;
	int err;

	if (!zalloc_cpumask_var(&cpus, GFP_KERNEL))
		return -ENOMEM;
	err = tpool_parse_cpus(pool->name, text, cpus) ?: tpool_change_cpus(pool, cpus);
	free_cpumask_var(cpus);
	return err;
}

static int store_prestart(struct tpool *pool, const struct tpool_attribute *file, char *text)
{
	unsigned int value;

	text = strim(text);
	if (kstrtouint(text, 10, &value) || value != 1)
		return tpool_bad_text(pool->name, "prestart", text, "1");
	if (tpool_prestart(pool) >= 0)
		return 0;
	tpool_complain(pool->name, "prestart", "the pool is shut down");
	return -ESHUTDOWN;
}

static ssize_t show_state(struct tpool *pool, const struct tpool_attribute *file, char *page)
{
	static const char *const names[] = {
		[TPOOL_RUNNING] = "running",
		[TPOOL_SHUTDOWN] = "shutdown",
		[TPOOL_STOPPING] = "stopping",
		[TPOOL_TERMINATED] = "terminated",
	};

	return sysfs_emit(page, "%s\n", names[READ_ONCE(pool->state)]);
}

static ssize_t show_stat(struct tpool *pool, const struct tpool_attribute *file, char *page)
{
	struct tpool_stats stats;
	void *field = (void *)&stats + file->index;

	tpool_get_stats(pool, &stats);
	if (file->index < offsetof(struct tpool_stats, accepted))
		return sysfs_emit(page, "%u\n", *(unsigned int *)field);
	return sysfs_emit(page, "%llu\n", *(u64 *)field);
}

#define FILE(text, perms, ...) \
	(&(&(struct tpool_attribute){ { .name = (text), .mode = (perms) }, __VA_ARGS__ })->attr)
#define SETTING(field, id) FILE(#field, 0644, show_setting, store_setting, id)
#define STAT(field) FILE(#field, 0444, show_stat, NULL, offsetof(struct tpool_stats, field))

static struct attribute *pool_files[] = {
	SETTING(core_size, TPOOL_CORE_SIZE),
	SETTING(max_size, TPOOL_MAX_SIZE),
	SETTING(keepalive_ms, TPOOL_KEEPALIVE_MS),
	SETTING(allow_core_timeout, TPOOL_ALLOW_CORE_TIMEOUT),
	SETTING(queue_capacity, TPOOL_QUEUE_CAPACITY),
	SETTING(queue_order, TPOOL_QUEUE_ORDER),
	SETTING(growth, TPOOL_GROWTH),
	SETTING(policy, TPOOL_POLICY),
	SETTING(nice, TPOOL_NICE),
	SETTING(rt_priority, TPOOL_RT_PRIORITY),
	SETTING(poll_us, TPOOL_POLL_US),
	FILE("cpus", 0644, show_cpus, store_cpus),
	FILE("prestart", 0200, NULL, store_prestart),
	FILE("state", 0444, show_state),
	NULL
};

static struct attribute *stats_files[] = {
	STAT(threads), STAT(active), STAT(queued), STAT(delayed), STAT(blocked), STAT(largest),
	STAT(accepted), STAT(completed), STAT(caller_ran), STAT(dropped), STAT(cancelled),
	STAT(rejected), STAT(spawned), STAT(spawn_failures),
	NULL
};

static struct tpool *to_pool(struct kobject *kobj)
{
	return container_of(kobj, struct tpool, kobj);
}

static const struct tpool_attribute *to_file(const struct attribute *attr)
{
	return container_of(attr, struct tpool_attribute, attr);
}

static umode_t file_mode(struct kobject *kobj, struct attribute *attr, int index)
{
	return is_locked(to_pool(kobj), to_file(attr)) ? 0444 : attr->mode;
}

static ssize_t show(struct kobject *kobj, struct attribute *attr, char *page)
{
	const struct tpool_attribute *file = to_file(attr);

	return file->show ? file->show(to_pool(kobj), file, page) : -EIO;
}

static ssize_t store(struct kobject *kobj, struct attribute *attr, const char *buf, size_t count)
{
	const struct tpool_attribute *file = to_file(attr);
	struct tpool *pool = to_pool(kobj);
	char *text;
	int err;

	if (!file->store)
		return -EIO;
	if (strlen(buf) + 1 < count) {
		tpool_complain(pool->name, attr->name, "the text goes on after a NUL");
		return -EINVAL;
	}
	text = kstrdup(buf, GFP_KERNEL);
	if (!text)
		return -ENOMEM;
	err = file->store(pool, file, text);
	kfree(text);
	return err ?: count;
}

static void release(struct kobject *kobj)
{
	kfree(to_pool(kobj));
}

static const struct attribute_group pool_group = { .attrs = pool_files, .is_visible = file_mode };
static const struct attribute_group stats_group = { .name = "stats", .attrs = stats_files };
static const struct attribute_group *groups[] = { &pool_group, &stats_group, NULL };
static const struct sysfs_ops file_ops = { .show = show, .store = store };

const struct kobj_type tpool_ktype = {
	.release = release,
	.sysfs_ops = &file_ops,
	.default_groups = groups,
};

int tpool_sysfs_add(struct tpool *pool)
{
	return kobject_add(&pool->kobj, root, "%s", pool->name);
}

int __init tpool_sysfs_init(void)
{
	root = kobject_create_and_add("tpool", kernel_kobj);
	return root ? 0 : -ENOMEM;
}

void tpool_sysfs_exit(void)
{
	kobject_put(root);
}
