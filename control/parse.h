/* SPDX-License-Identifier: GPL-2.0 */
/* Settings as text. @text is what someone typed, and is changed in place. */
#ifndef _TPOOL_PARSE_H
#define _TPOOL_PARSE_H

#include "control/settings.h"

int tpool_parse_setting(const char *name, const struct tpool_setting *setting, char *text,
			struct tpool_config *config);
int tpool_parse_cpus(const char *name, char *text, struct cpumask *cpus);
int tpool_bad_text(const char *name, const char *subject, const char *text, const char *expected);
int tpool_format_setting(const struct tpool_setting *setting, const struct tpool_config *config,
			 bool menu, char *page);

#endif /* _TPOOL_PARSE_H */
