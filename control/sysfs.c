// SPDX-License-Identifier: GPL-2.0
/* /sys/kernel/tpool/<name>/. A pool's kobject also owns its memory. */

#include "control/sysfs.h"

#include <linux/slab.h>
#include <linux/sysfs.h>

#include "control/parse.h"
#include "control/placement.h"
#include "control/shards.h"
#include "control/stats.h"
#include "control/tune.h"
#include "core/debug.h"

struct tpool_attribute {
	struct attribute attr;
	ssize_t (*show)(struct tpool *pool, const struct tpool_attribute *file, char *page);
	int (*store)(struct tpool *pool, const struct tpool_attribute *file, char *text);
	size_t index;	/* of a setting or a statistic */
};

static struct kset *root;

static ssize_t show_setting(struct tpool *pool, const struct tpool_attribute *file, char *page)
{
	const struct tpool_setting *setting = &tpool_settings[file->index];
	struct tpool_config config;

	tpool_get_config(pool, &config);
	return tpool_format_setting(setting, &config, !setting->fixed, page);
}

static bool is_locked(struct tpool *pool, const struct tpool_attribute *file)
{
	const struct tpool_setting *setting = &tpool_settings[file->index];

	return file->show == show_setting && (setting->fixed || pool->config.flags & setting->lock);
}

static int store_setting(struct tpool *pool, const struct tpool_attribute *file, char *text)
{
	const struct tpool_setting *setting = &tpool_settings[file->index];
	struct tpool_config config;
	int err;

	/* The file's mode is not enough, since root can change that. */
	if (is_locked(pool, file)) {
		tpool_complain(pool->name, setting->name, "%s", setting->fixed ?
			       "is fixed at creation" : "locked by the pool's owner");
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
	return sysfs_emit(page, "%llu\n",
			  tpool_read_statistic(pool, &tpool_statistics[file->index]));
}

#define FILE(text, perms, ...) \
	(&(&(struct tpool_attribute){ { .name = (text), .mode = (perms) }, __VA_ARGS__ })->attr)
#define SETTING(field, ...) FILE(#field, 0644, show_setting, store_setting, TPOOL_SETTING_##field),

static struct attribute *pool_files[] = {
#include "control/setting_rows.h"
	FILE("cpus", 0644, show_cpus, store_cpus),
	FILE("prestart", 0200, NULL, store_prestart),
	FILE("state", 0444, show_state),
	NULL
};

/* Both are filled in when the module loads. */
static struct tpool_attribute stats_attributes[TPOOL_MAX_STATISTICS];
static struct attribute *stats_files[TPOOL_MAX_STATISTICS + 1];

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
	tpool_free_memory(to_pool(kobj));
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
	pool->kobj.kset = root;
	return kobject_add(&pool->kobj, NULL, "%s", pool->name);
}

/* Tells udev of a pool whose files all exist. */
void tpool_announce(struct tpool *pool)
{
	char name[sizeof("TPOOL_NAME=") + TPOOL_NAME_SIZE];

	scnprintf(name, sizeof(name), "TPOOL_NAME=%s", pool->name);
	kobject_uevent_env(&pool->kobj, KOBJ_ADD, (char *[]){ name, NULL });
}

int __init tpool_sysfs_init(void)
{
	for (size_t i = 0; tpool_statistics[i].name; i++) {
		stats_attributes[i] = (struct tpool_attribute){
			{ .name = tpool_statistics[i].name, .mode = 0444 }, show_stat, NULL, i
		};
		stats_files[i] = &stats_attributes[i].attr;
	}
	root = kset_create_and_add("tpool", NULL, kernel_kobj);
	return root ? 0 : -ENOMEM;
}

void tpool_sysfs_exit(void)
{
	kset_unregister(root);
}
