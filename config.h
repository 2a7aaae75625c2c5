/* SPDX-License-Identifier: GPL-2.0 */
/* The table of settings, which serves the API, sysfs and module parameters alike. */
#ifndef _TPOOL_CONFIG_H
#define _TPOOL_CONFIG_H

#include "internal.h"

enum tpool_setting_id {
	TPOOL_CORE_SIZE,
	TPOOL_MAX_SIZE,
	TPOOL_KEEPALIVE_MS,
	TPOOL_ALLOW_CORE_TIMEOUT,
	TPOOL_QUEUE_CAPACITY,
	TPOOL_QUEUE_ORDER,
	TPOOL_GROWTH,
	TPOOL_POLICY,
	TPOOL_NICE,
	TPOOL_RT_PRIORITY,
	TPOOL_POLL_US,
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
	size_t offset;			/* in struct tpool_config */
	enum tpool_setting_type type;
	s64 min;
	s64 max;
	const char *const *choices;	/* max + 1 of them */
	unsigned int lock;		/* the flag that makes its file read-only */
};

extern const struct tpool_setting tpool_settings[TPOOL_NR_SETTINGS];

/* config.c. Each refusal is logged, under the pool's @name. */
s64 tpool_setting_get(const struct tpool_setting *setting, const struct tpool_config *config);
void tpool_setting_put(const struct tpool_setting *setting, struct tpool_config *config, s64 value);
int tpool_check_range(const char *name, const struct tpool_setting *setting, s64 value);
int tpool_check_config(const char *name, const struct tpool_config *config);
int tpool_apply_config(struct tpool *pool, const struct tpool_config *config, const char *subject);

/* parse.c. @text is what someone typed, and is changed in place. */
int tpool_parse_setting(const char *name, const struct tpool_setting *setting, char *text,
			struct tpool_config *config);
int tpool_parse_cpus(const char *name, char *text, struct cpumask *cpus);
int tpool_bad_text(const char *name, const char *subject, const char *text, const char *expected);
int tpool_format_setting(const struct tpool_setting *setting, const struct tpool_config *config,
			 char *page);

#endif /* _TPOOL_CONFIG_H */
