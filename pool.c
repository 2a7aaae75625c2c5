// SPDX-License-Identifier: GPL-2.0
/* The life of a pool: create, look at, destroy. */

#include "config.h"

#include <linux/ctype.h>
#include <linux/debugfs.h>
#include <linux/device.h>
#include <linux/slab.h>

LIST_HEAD(tpool_list);
DEFINE_MUTEX(tpool_list_mutex);	/* protects tpool_list, and so the names in use */

static const char *name_fault(const char *name)
{
	if (!*name)
		return "is empty";
	if (strlen(name) >= TPOOL_NAME_SIZE)
		return "is longer than 63 characters";
	if (*name == '.')
		return "starts with a dot";
	for (; *name; name++)
		if (!isascii(*name) || !isgraph(*name) || *name == '/')
			return "has a slash, a space or a character that is not printable ASCII";
	return NULL;
}

static int check_name(const char *name)
{
	const char *fault = name_fault(name);
	char quoted[TPOOL_NAME_SIZE + 2];

	if (!fault)
		return 0;
	scnprintf(quoted, sizeof(quoted), "\"%*pE\"", (int)strlen(name), name);
	tpool_complain(quoted, "name", "%s", fault);
	return -EINVAL;
}

static int reserve_name(struct tpool *pool)
{
	struct tpool *other;
	int err = 0;

	mutex_lock(&tpool_list_mutex);
	list_for_each_entry(other, &tpool_list, link)
		if (!strcmp(other->name, pool->name))
			err = -EEXIST;
	if (!err)
		list_add_tail(&pool->link, &tpool_list);
	mutex_unlock(&tpool_list_mutex);

	if (err)
		tpool_complain(pool->name, "name", "already in use");
	return err;
}

static void init_pool(struct tpool *pool)
{
	raw_spin_lock_init(&pool->lock);
	mutex_init(&pool->mutex);
	tpool_queue_init(&pool->queue, pool->config.queue_order);
	INIT_LIST_HEAD(&pool->handed);
	INIT_LIST_HEAD(&pool->idle);
	INIT_LIST_HEAD(&pool->drops);
	INIT_LIST_HEAD(&pool->blocked);
	INIT_LIST_HEAD(&pool->flushers);
	INIT_LIST_HEAD(&pool->drainers);
	INIT_LIST_HEAD(&pool->cancellers);
	INIT_LIST_HEAD(&pool->creator);
	INIT_LIST_HEAD(&pool->watchers);
	INIT_LIST_HEAD(&pool->exited);
	INIT_LIST_HEAD(&pool->workers);
	INIT_LIST_HEAD(&pool->link);

	kthread_init_work(&pool->drop_work, tpool_drop_work);
	INIT_DELAYED_WORK(&pool->spawn_work, tpool_spawn_work);
	INIT_WORK(&pool->reap_work, tpool_reap_work);
	timer_setup(&pool->keepalive_timer, tpool_keepalive_timer, 0);
	tpool_timers_init(pool);
	kobject_init(&pool->kobj, &tpool_ktype);

	lockdep_register_key(&pool->key);
	/* A class of its own, since one pool's terminated hook may destroy another. */
	lockdep_register_key(&pool->reap_key);
	lockdep_init_map(&pool->reap_work.lockdep_map, "(tpool reap)", &pool->reap_key, 0);
}

/* Also for a pool whose creation failed halfway. */
void tpool_free(struct tpool *pool)
{
	tpool_terminate(pool);

	/* These wait for readers and writers, who take pool->mutex. */
	debugfs_remove(pool->debugfs);
	if (pool->kobj.state_in_sysfs)
		kobject_del(&pool->kobj);

	timer_delete_sync(&pool->keepalive_timer);
	tpool_timers_exit(pool);
	kthread_cancel_work_sync(&pool->drop_work);
	cancel_delayed_work_sync(&pool->spawn_work);
	cancel_work_sync(&pool->reap_work);

	mutex_lock(&tpool_list_mutex);
	list_del(&pool->link);
	mutex_unlock(&tpool_list_mutex);

	lockdep_unregister_key(&pool->reap_key);
	lockdep_unregister_key(&pool->key);
	free_cpumask_var(pool->usable_cpus);
	free_cpumask_var(pool->cpus);
	kobject_put(&pool->kobj);
}

static void advise(struct tpool *pool, const struct tpool_config *config)
{
	if (config->queue_capacity == TPOOL_QUEUE_UNBOUNDED &&
	    tpool_eager_size(config) < config->max_size)
		pr_notice("%s: max_size has no effect, as the queue never fills; see growth=threads_first\n",
			  pool->name);
}

static struct tpool *alloc_pool(void)
{
	struct tpool *pool = kzalloc(sizeof(*pool), GFP_KERNEL);

	if (!pool)
		return NULL;
	if (zalloc_cpumask_var(&pool->cpus, GFP_KERNEL) &&
	    zalloc_cpumask_var(&pool->usable_cpus, GFP_KERNEL))
		return pool;
	free_cpumask_var(pool->cpus);
	kfree(pool);
	return NULL;
}

/* With NULL for @cpus, the default ones. */
struct tpool *tpool_create_named(const struct tpool_config *config, const struct cpumask *cpus,
				 const char *name)
{
	struct tpool *pool;
	int err;

	err = check_name(name) ?: tpool_check_config(name, config);
	if (err)
		return ERR_PTR(err);

	pool = alloc_pool();
	if (!pool)
		return ERR_PTR(-ENOMEM);
	strscpy(pool->name, name, sizeof(pool->name));
	pool->config = *config;
	if (config->ops)
		pool->ops = *config->ops;
	if (pool->ops.before_run || pool->ops.after_run)
		pool->nr_detours++;
	if (pool->config.queue_order == TPOOL_ORDER_PRIORITY)
		pool->nr_detours++;
	if (cpus)
		cpumask_copy(pool->cpus, cpus);
	else
		tpool_default_cpus(pool->cpus);
	init_pool(pool);

	err = reserve_name(pool);
	if (!err && config->flags & TPOOL_MEM_RECLAIM)
		err = tpool_start_first_worker(pool);
	if (!err)
		err = tpool_sysfs_add(pool);
	if (err) {
		/* The client never had this pool. Nothing reads the hook before shutdown. */
		pool->ops.terminated = NULL;
		tpool_free(pool);
		return ERR_PTR(err);
	}

	tpool_debugfs_add(pool);
	advise(pool, config);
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
EXPORT_SYMBOL_GPL(tpool_create);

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
EXPORT_SYMBOL_GPL(tpool_destroy);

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
EXPORT_SYMBOL_GPL(devm_tpool_create);

void tpool_get_stats(struct tpool *pool, struct tpool_stats *stats)
{
	unsigned int backlog;
	unsigned long flags;

	raw_spin_lock_irqsave(&pool->lock, flags);
	backlog = tpool_backlog(&pool->config, &pool->load, pool->queue.length);
	*stats = pool->stats;
	stats->accepted = pool->accepted;
	stats->completed = pool->completed;
	stats->threads = pool->load.threads;
	stats->queued = backlog + pool->load.held;
	stats->active = pool->load.assigned + pool->nr_inline + pool->queue.length - backlog;
	raw_spin_unlock_irqrestore(&pool->lock, flags);
}
EXPORT_SYMBOL_GPL(tpool_get_stats);

void *tpool_data(struct tpool *pool)
{
	return pool->config.data;
}
EXPORT_SYMBOL_GPL(tpool_data);
