// SPDX-License-Identifier: GPL-2.0
/* Where and when workers may run: priority, CPUs, hotplug and system sleep. */

#include "internal.h"

#include <linux/cpu.h>
#include <linux/sched/isolation.h>
#include <linux/suspend.h>
#include <uapi/linux/sched/types.h>

static enum cpuhp_state hotplug_state;
static bool system_sleeping;	/* written by the PM notifier alone */

static void set_priority(struct tpool_worker *worker)
{
	struct tpool *pool = worker->pool;
	struct sched_attr attr = {
		.sched_policy = pool->config.rt_priority ? SCHED_FIFO : SCHED_NORMAL,
		.sched_priority = pool->config.rt_priority,
		.sched_nice = pool->config.nice,
	};
	int err = sched_setattr_nocheck(worker->thread, &attr);

	if (err)
		tpool_complain(pool->name, "rt_priority", "the scheduler gave error %d", err);
}

/*
 * The scheduler may pick a dying CPU for a kthread and then not move it there,
 * which leaves it running outside its mask. The lock keeps a CPU from starting
 * to die meanwhile, but is only tried: hotplug's callbacks may call us, or wait
 * for this worker. Without it, one that starts just after the mask is read can
 * still be picked. cpu_came_online() restores the CPUs that were left out.
 */
static void set_cpus(struct tpool_worker *worker)
{
	struct tpool *pool = worker->pool;
	bool locked = cpus_read_trylock();

	cpumask_andnot(pool->usable_cpus, pool->cpus, cpu_dying_mask);
	set_cpus_allowed_ptr(worker->thread, pool->usable_cpus);
	if (locked)
		cpus_read_unlock();
}

static void apply_to_workers(struct tpool *pool, void (*fn)(struct tpool_worker *worker))
{
	struct tpool_worker *worker;

	lockdep_assert_held(&pool->mutex);
	list_for_each_entry(worker, &pool->workers, sibling) {
		fn(worker);
		cond_resched();
	}
}

void tpool_apply_priority(struct tpool *pool)
{
	apply_to_workers(pool, set_priority);
}

/* Called by the new thread itself: a mask set before it first runs can be lost. */
void tpool_attach_worker(struct tpool_worker *worker)
{
	struct tpool *pool = worker->pool;

	mutex_lock(&pool->mutex);
	list_add_tail(&worker->sibling, &pool->workers);
	set_priority(worker);
	set_cpus(worker);
	mutex_unlock(&pool->mutex);
}

void tpool_detach_worker(struct tpool_worker *worker)
{
	mutex_lock(&worker->pool->mutex);
	list_del(&worker->sibling);
	mutex_unlock(&worker->pool->mutex);
}

/* Every CPU but those isolated with isolcpus=. */
void tpool_default_cpus(struct cpumask *cpus)
{
	rcu_read_lock();
	cpumask_and(cpus, cpu_possible_mask, housekeeping_cpumask(HK_TYPE_DOMAIN));
	rcu_read_unlock();
}

int tpool_check_cpus(const char *name, const struct cpumask *cpus)
{
	if (cpus && cpumask_intersects(cpus, cpu_online_mask))
		return 0;
	tpool_complain(name, "cpus", "none of them is online");
	return -EINVAL;
}

int tpool_change_cpus(struct tpool *pool, const struct cpumask *cpus)
{
	int err = tpool_check_cpus(pool->name, cpus);

	if (err)
		return err;
	if (READ_ONCE(pool->state) != TPOOL_RUNNING) {
		tpool_complain(pool->name, "cpus", "the pool is shut down");
		return -ESHUTDOWN;
	}

	mutex_lock(&pool->mutex);
	cpumask_and(pool->cpus, cpus, cpu_possible_mask);
	apply_to_workers(pool, set_cpus);
	mutex_unlock(&pool->mutex);
	return 0;
}

int tpool_set_cpumask(struct tpool *pool, const struct cpumask *mask)
{
	might_sleep();
	return pool == tpool_default ? -EPERM : tpool_change_cpus(pool, mask);
}
EXPORT_SYMBOL_GPL(tpool_set_cpumask);

/* The scheduler forgets a thread's mask once all of its CPUs have gone offline. */
static int cpu_came_online(unsigned int cpu)
{
	struct tpool *pool;

	mutex_lock(&tpool_list_mutex);
	list_for_each_entry(pool, &tpool_list, link) {
		mutex_lock(&pool->mutex);
		apply_to_workers(pool, set_cpus);
		mutex_unlock(&pool->mutex);
	}
	mutex_unlock(&tpool_list_mutex);
	return 0;
}

/* For inline runs. Workers ask the freezer, which knows nothing of submitters' tasks. */
bool tpool_is_frozen(const struct tpool *pool)
{
	return pool->config.flags & TPOOL_FREEZABLE && READ_ONCE(system_sleeping);
}

static int pm_event(struct notifier_block *block, unsigned long event, void *unused)
{
	WRITE_ONCE(system_sleeping, event == PM_SUSPEND_PREPARE ||
		   event == PM_HIBERNATION_PREPARE || event == PM_RESTORE_PREPARE);
	return NOTIFY_DONE;
}

static struct notifier_block pm_notifier = { .notifier_call = pm_event };

int __init tpool_sched_init(void)
{
	int ret = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "tpool:online", cpu_came_online,
					    NULL);

	if (ret < 0)
		return ret;
	hotplug_state = ret;

	ret = register_pm_notifier(&pm_notifier);
	if (ret)
		cpuhp_remove_state_nocalls(hotplug_state);
	return ret;
}

void tpool_sched_exit(void)
{
	unregister_pm_notifier(&pm_notifier);
	cpuhp_remove_state_nocalls(hotplug_state);
}
