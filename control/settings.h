/* SPDX-License-Identifier: GPL-2.0 */
/* The table of settings, which serves the API, sysfs and module parameters alike. */
#ifndef _TPOOL_SETTINGS_H
#define _TPOOL_SETTINGS_H

#include "tpool.h"

#define TPOOL_CPUS_HELP "The workers' CPUs, as a list (default: all that are not set apart)"

enum tpool_setting_id {
#define SETTING(field, ...) TPOOL_SETTING_##field,
#include "control/setting_rows.h"
#undef SETTING
	TPOOL_NR_SETTINGS,
};

enum tpool_setting_type {
	TPOOL_UNSIGNED,
	TPOOL_SIGNED,
	TPOOL_BOOLEAN,
	TPOOL_CAPACITY,
	TPOOL_CHOICE,
};

struct tpool_setting {
	const char *name;
	const char *help;
	size_t offset;			/* in struct tpool_config */
	enum tpool_setting_type type;
	s64 min;
	s64 max;
	const char *const *choices;	/* max + 1 of them */
	unsigned int lock;		/* the flag that makes its file read-only */
	bool fixed;			/* at creation */
};

extern const struct tpool_setting tpool_settings[TPOOL_NR_SETTINGS];

#define TPOOL_SETTINGS_END (tpool_settings + TPOOL_NR_SETTINGS)

/* Each refusal is logged, under the pool's @name. */
s64 tpool_setting_get(const struct tpool_setting *setting, const struct tpool_config *config);
void tpool_setting_put(const struct tpool_setting *setting, struct tpool_config *config, s64 value);
int tpool_check_range(const char *name, const struct tpool_setting *setting, s64 value);
int tpool_check_config(const char *name, const char *subject, const struct tpool_config *config);
int tpool_check_cpus(const char *name, const struct cpumask *cpus);
int tpool_invalid(const char *name, const char *subject, const char *cause);

#endif /* _TPOOL_SETTINGS_H */
