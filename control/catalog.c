// SPDX-License-Identifier: GPL-2.0
/* Tells tools which settings and statistics there are, so that they keep no list of their own. */

#include "control/catalog.h"

#include <linux/module.h>
#include <linux/sysfs.h>

#include "control/settings.h"
#include "control/stats.h"

static ssize_t settings_show(tpool_module_attribute *attr, struct module_kobject *module,
			     char *page)
{
	static const char *const types[] = {
		[TPOOL_UNSIGNED] = "number",
		[TPOOL_SIGNED] = "number",
		[TPOOL_BOOLEAN] = "boolean",
		[TPOOL_CAPACITY] = "capacity",
		[TPOOL_CHOICE] = "choice",
	};
	const struct tpool_setting *setting;
	int length = 0;

	for (setting = tpool_settings; setting < TPOOL_SETTINGS_END; setting++)
		length += sysfs_emit_at(page, length, "%s %s %s\n", setting->name,
					setting->fixed ? "fixed" : types[setting->type],
					setting->help);
	return length + sysfs_emit_at(page, length, "cpus cpus %s\n", TPOOL_CPUS_HELP);
}

static ssize_t statistics_show(tpool_module_attribute *attr, struct module_kobject *module,
			       char *page)
{
	int length = 0;

	for (const struct tpool_statistic *row = tpool_statistics; row->name; row++)
		length += sysfs_emit_at(page, length, "%s %s %s\n", row->name,
					row->is_counter ? "counter" : "gauge", row->help);
	return length;
}

static struct module_attribute settings = __ATTR_RO(settings);
static struct module_attribute statistics = __ATTR_RO(statistics);
static struct attribute *files[] = { &settings.attr, &statistics.attr, NULL };
static const struct attribute_group group = { .attrs = files };

int __init tpool_catalog_init(void)
{
	return sysfs_create_group(&THIS_MODULE->mkobj.kobj, &group);
}

void tpool_catalog_exit(void)
{
	sysfs_remove_group(&THIS_MODULE->mkobj.kobj, &group);
}
