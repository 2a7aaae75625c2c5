// SPDX-License-Identifier: GPL-2.0
/* Which names are fit for a pool, and which are taken. */

#include "control/names.h"

#include <linux/ctype.h>
#include <linux/stringhash.h>

#include "core/debug.h"

static DEFINE_HASHTABLE(pools, 8);
static DEFINE_MUTEX(pools_mutex);	/* protects pools */

static const char *name_fault(const char *name, bool mend)
{
	if (!*name)
		return "is empty";
	if (!mend && strlen(name) >= TPOOL_NAME_SIZE)
		return "is longer than 63 characters";
	if (!mend && *name == '.')
		return "starts with a dot";
	for (; *name; name++)
		if (!isascii(*name) || !isprint(*name) || (!mend && (*name == ' ' || *name == '/')))
			return "has a slash, a space or a character that is not printable ASCII";
	return NULL;
}

/* Puts what @name becomes, before any suffix, in @fit. */
int tpool_fit_name(char *fit, const char *name, bool mend)
{
	const char *fault = name_fault(name, mend);

	if (fault) {
		char quoted[TPOOL_NAME_SIZE + 2];

		scnprintf(quoted, sizeof(quoted), "\"%*pE\"", (int)strlen(name), name);
		tpool_complain(quoted, "name", "%s", fault);
		return -EINVAL;
	}
	strscpy(fit, name, TPOOL_NAME_SIZE);
	strreplace(fit, '/', '_');
	strreplace(fit, ' ', '_');
	if (*fit == '.')
		*fit = '_';
	return 0;
}

static u32 key_of(const char *name)
{
	return full_name_hash(NULL, name, strlen(name));
}

static bool is_taken(const char *name)
{
	struct tpool *pool;

	lockdep_assert_held(&pools_mutex);
	hash_for_each_possible(pools, pool, by_name, key_of(name))
		if (!strcmp(pool->name, name))
			return true;
	return false;
}

static void add_suffix(char *name, const char *stem, unsigned int number)
{
	int room = TPOOL_NAME_SIZE - 1 - snprintf(NULL, 0, "-%u", number);

	scnprintf(name, TPOOL_NAME_SIZE, "%.*s-%u", room, stem, number);
}

/* Names @pool, and lists it for CPU hotplug. */
int tpool_register(struct tpool *pool, const char *name)
{
	bool taken;

	strscpy(pool->name, name, sizeof(pool->name));
	mutex_lock(&pools_mutex);
	for (unsigned int number = 1;
	     (taken = is_taken(pool->name)) && pool->config.flags & TPOOL_AUTO_NAME; number++)
		add_suffix(pool->name, name, number);
	if (!taken)
		hash_add(pools, &pool->by_name, key_of(pool->name));
	mutex_unlock(&pools_mutex);

	if (!taken)
		return 0;
	tpool_complain(pool->name, "name", "already in use");
	return -EEXIST;
}

/* Also for one that is not registered. */
void tpool_unregister(struct tpool *pool)
{
	mutex_lock(&pools_mutex);
	hash_del(&pool->by_name);
	mutex_unlock(&pools_mutex);
}

void tpool_visit_pools(void (*visit)(struct tpool *pool))
{
	struct tpool *pool;
	int bucket;

	mutex_lock(&pools_mutex);
	hash_for_each(pools, bucket, pool, by_name)
		visit(pool);
	mutex_unlock(&pools_mutex);
}
