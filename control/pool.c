// SPDX-License-Identifier: GPL-2.0
/* The life of a pool: create and destroy. */

#include "control/pool.h"

#include <linux/debugfs.h>
#include <linux/device.h>
#include <linux/module.h>

#include "control/debugfs.h"
#include "control/names.h"
#include "control/placement.h"
#include "control/settings.h"
#include "control/shards.h"
#include "control/shutdown.h"
#include "control/sysfs.h"
#include "control/watch.h"
#include "core/context.h"
#include "core/debug.h"
#include "kinds/timed.h"
#include "threads/clean.h"
#include "threads/sched.h"
#include "threads/spawn.h"
#include "threads/worker.h"

static const struct tpool_services services = {
	.live = tpool_live,
	.clean = tpool_clean_thread,
	.start_workers = tpool_start_workers,
	.watch = tpool_start_watch,
	.catch_up = tpool_timers_catch_up,
	.wind_down = tpool_wind_down,
	.try_terminate = tpool_try_terminate,
};

/* Also for a pool whose creation failed halfway. */
void tpool_free(struct tpool *pool)
{
	tpool_terminate(pool);

	/* These wait for readers, writers and CPU hotplug, after which nothing starts anything. */
	debugfs_remove(pool->debugfs);
	if (pool->kobj.state_in_sysfs)
		kobject_del(&pool->kobj);
	tpool_unregister(pool);

	tpool_stop_shards(pool);
	tpool_cancel_work(pool, &pool->terminate_work);
	tpool_put(pool);
	wait_for_completion(&pool->unused);

	lockdep_unregister_key(&pool->key);
	kobject_put(&pool->kobj);
}

static void advise(struct tpool *pool, const struct tpool_config *config)
{
	if (config->queue_capacity == TPOOL_QUEUE_UNBOUNDED &&
	    !config->grow_after_ms && tpool_eager_size(config) < config->max_size)
		pr_notice("%s: max_size has no effect, as the queue never fills; see growth=threads_first\n",
			  pool->name);
}

static int start(struct tpool *pool, const char *name)
{
	int err = tpool_register(pool, name);

	if (err)
		return err;
	mutex_lock(&pool->mutex);
	tpool_place_shards(pool);
	mutex_unlock(&pool->mutex);

	if (pool->config.flags & TPOOL_MEM_RECLAIM)
		err = tpool_await_first_workers(pool);
	return err ?: tpool_sysfs_add(pool);
}

/* With NULL for @cpus, the default ones. */
struct tpool *tpool_create_named(const struct tpool_config *config, const struct cpumask *cpus,
				 const char *name)
{
	char fit[TPOOL_NAME_SIZE];
	struct tpool *pool;
	int err;

	err = tpool_fit_name(fit, name, config && config->flags & TPOOL_AUTO_NAME) ?:
	      tpool_check_config(fit, "config", config);
	if (err)
		return ERR_PTR(err);

	pool = tpool_alloc(config, &services);
	if (!pool)
		return ERR_PTR(-ENOMEM);
	pool->chose_cpus = cpus;
	if (cpus)
		cpumask_copy(pool->cpus, cpus);
	else
		tpool_default_cpus(pool->cpus);
	INIT_WORK(&pool->terminate_work, tpool_terminate_work);
	kobject_init(&pool->kobj, &tpool_ktype);
	lockdep_register_key(&pool->key);

	err = start(pool, fit);
	if (err) {
		/* The client never had this pool. Nothing reads this before its shutdown. */
		pool->terminated_hook = TPOOL_HOOK_DONE;
		tpool_free(pool);
		return ERR_PTR(err);
	}

	tpool_debugfs_add(pool);
	advise(pool, config);
	tpool_announce(pool);
	return pool;
}

static __printf(2, 0) struct tpool *create(const struct tpool_config *config, const char *name_fmt,
					   va_list args)
{
	char name[TPOOL_NAME_SIZE + 1] = "";	/* one more, to see that it is too long */
	struct tpool *pool;

	might_sleep();
	if (name_fmt)
		vsnprintf(name, sizeof(name), name_fmt, args);
	pool = tpool_create_named(config, NULL, name);
	/* If its client forgets the pool, its workers' code must still be there. */
	if (!IS_ERR(pool))
		__module_get(THIS_MODULE);
	return pool;
}

struct tpool *tpool_create(const struct tpool_config *config, const char *name_fmt, ...)
{
	struct tpool *pool;
	va_list args;

	va_start(args, name_fmt);
	pool = create(config, name_fmt, args);
	va_end(args);
	return pool;
}

void tpool_destroy(struct tpool *pool)
{
	might_sleep();
	if (IS_ERR_OR_NULL(pool) ||
	    WARN(pool == tpool_default, pr_fmt("the default pool cannot be destroyed\n")) ||
	    WARN(tpool_is_inside(pool, TPOOL_IN_CALLBACK),
		 pr_fmt("%s: cannot be destroyed by its own callback\n"), pool->name))
		return;
	tpool_free(pool);
	module_put(THIS_MODULE);
}

static void destroy_action(void *pool)
{
	tpool_destroy(pool);
}

struct tpool *devm_tpool_create(struct device *dev, const struct tpool_config *config,
				const char *name_fmt, ...)
{
	struct tpool *pool;
	va_list args;
	int err;

	va_start(args, name_fmt);
	pool = create(config, name_fmt, args);
	va_end(args);
	if (IS_ERR(pool))
		return pool;

	err = devm_add_action_or_reset(dev, destroy_action, pool);
	return err ? ERR_PTR(err) : pool;
}

void *tpool_data(struct tpool *pool)
{
	return pool->config.data;
}
