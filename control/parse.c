// SPDX-License-Identifier: GPL-2.0
/* Settings as text: read as people type them, shown as sysfs does. */

#include "control/parse.h"

#include <linux/ctype.h>
#include <linux/string.h>
#include <linux/sysfs.h>

#include "core/debug.h"

#define MAX_QUOTED 32

int tpool_bad_text(const char *name, const char *subject, const char *text, const char *expected)
{
	tpool_complain(name, subject, "\"%*pE\" is not %s", (int)strnlen(text, MAX_QUOTED), text,
		       expected);
	return -EINVAL;
}

static bool is_word(const char *text, const char *word)
{
	for (; *word; text++, word++)
		if ((*text == '-' ? '_' : tolower(*text)) != *word)
			return false;
	return !*text;
}

static int parse_choice(const char *name, const struct tpool_setting *setting, const char *text,
			s64 *value)
{
	char expected[80] = "one of:";
	int i;

	for (i = 0; i <= setting->max; i++) {
		if (is_word(text, setting->choices[i])) {
			*value = i;
			return 0;
		}
		strlcat(expected, " ", sizeof(expected));
		strlcat(expected, setting->choices[i], sizeof(expected));
	}
	return tpool_bad_text(name, setting->name, text, expected);
}

/* kstrtobool() looks at two characters at most, and would take "yellow" or "1024". */
static int parse_boolean(const char *name, const struct tpool_setting *setting, const char *text,
			 s64 *value)
{
	static const char *const words[] = {
		"0", "1", "n", "y", "no", "yes", "off", "on", "f", "t", "false", "true",
	};

	for (int i = 0; i < ARRAY_SIZE(words); i++) {
		if (is_word(text, words[i])) {
			*value = i % 2;
			return 0;
		}
	}
	return tpool_bad_text(name, setting->name, text, "a boolean");
}

static int parse_value(const char *name, const struct tpool_setting *setting, const char *text,
		       s64 *value)
{
	switch (setting->type) {
	case TPOOL_CHOICE:
		return parse_choice(name, setting, text, value);
	case TPOOL_BOOLEAN:
		return parse_boolean(name, setting, text, value);
	case TPOOL_CAPACITY:
		if (is_word(text, "direct"))
			*value = TPOOL_QUEUE_DIRECT;
		else if (is_word(text, "unbounded"))
			*value = TPOOL_QUEUE_UNBOUNDED;
		else if (kstrtos64(text, 10, value))
			return tpool_bad_text(name, setting->name, text,
					      "a decimal number in range, direct or unbounded");
		return 0;
	default:
		if (kstrtos64(text, 10, value))
			return tpool_bad_text(name, setting->name, text,
					      "a decimal number in range");
		return 0;
	}
}

int tpool_parse_setting(const char *name, const struct tpool_setting *setting, char *text,
			struct tpool_config *config)
{
	s64 value = 0;

	if (parse_value(name, setting, strim(text), &value) ||
	    tpool_check_range(name, setting, value))
		return -EINVAL;
	tpool_setting_put(setting, config, value);
	return 0;
}

int tpool_parse_cpus(const char *name, char *text, struct cpumask *cpus)
{
	text = strim(text);
	/* cpulist_parse() would stop at a newline, and ignore the rest. */
	if (strchr(text, '\n') || cpulist_parse(text, cpus) ||
	    !cpumask_subset(cpus, cpu_possible_mask))
		return tpool_bad_text(name, "cpus", text, "a list of this machine's CPUs");
	return tpool_check_cpus(name, cpus);
}

/* With @menu, a choice is shown among the others. */
int tpool_format_setting(const struct tpool_setting *setting, const struct tpool_config *config,
			 bool menu, char *page)
{
	s64 value = tpool_setting_get(setting, config);
	int length = 0;
	int i;

	if (setting->type == TPOOL_CAPACITY && value == TPOOL_QUEUE_UNBOUNDED)
		return sysfs_emit(page, "unbounded\n");
	if (setting->type != TPOOL_CHOICE)
		return sysfs_emit(page, "%lld\n", value);
	if (!menu)
		return sysfs_emit(page, "%s\n", setting->choices[value]);

	for (i = 0; i <= setting->max; i++)
		length += sysfs_emit_at(page, length, i == value ? "[%s]%c" : "%s%c",
					setting->choices[i], i == setting->max ? '\n' : ' ');
	return length;
}
