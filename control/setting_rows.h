/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A pool's settings. Each row makes a field of struct tpool_config a sysfs file,
 * a module parameter and a key of tpoolctl. Whoever includes this defines SETTING():
 *
 * SETTING(field, help, members of struct tpool_setting...)
 */

SETTING(core_size, "Workers that stay when idle (default: the number of CPUs in use)",
	.max = TPOOL_MAX_THREADS, .lock = TPOOL_LOCK_SIZE)
SETTING(max_size, "The most workers, 1 to 4096 (default: four for each CPU in use)",
	.min = 1, .max = TPOOL_MAX_THREADS, .lock = TPOOL_LOCK_SIZE)
SETTING(keepalive_ms, "How long a worker above core_size stays idle (default: 60000)",
	.max = UINT_MAX)
SETTING(allow_core_timeout, "Whether core workers leave when idle too (default: 0)",
	.type = TPOOL_BOOLEAN, .max = 1)
SETTING(queue_capacity, "A number of tasks, direct or unbounded (default: 1024)",
	.type = TPOOL_CAPACITY, .max = UINT_MAX, .lock = TPOOL_LOCK_QUEUE)
SETTING(queue_order, "fifo (default), lifo or priority",
	.type = TPOOL_CHOICE, .choices = orders, .max = ARRAY_SIZE(orders) - 1,
	.lock = TPOOL_LOCK_QUEUE)
SETTING(growth, "queue_first (default) or threads_first",
	.type = TPOOL_CHOICE, .choices = growths, .max = ARRAY_SIZE(growths) - 1,
	.lock = TPOOL_LOCK_GROWTH)
SETTING(grow_after_ms, "How long a task waits before a worker is added, or 0 (default: 10)",
	.max = UINT_MAX, .lock = TPOOL_LOCK_GROWTH)
SETTING(policy, "abort (default), discard, discard_oldest, caller_runs or block",
	.type = TPOOL_CHOICE, .choices = policies, .max = ARRAY_SIZE(policies) - 1,
	.lock = TPOOL_LOCK_POLICY)
SETTING(expire_after_ms, "How long a task is queued before it is dropped, or 0 (default)",
	.max = UINT_MAX, .lock = TPOOL_LOCK_POLICY)
SETTING(nice, "The workers' nice value, -20 to 19 (default: 0)",
	.type = TPOOL_SIGNED, .min = MIN_NICE, .max = MAX_NICE)
SETTING(rt_priority, "SCHED_FIFO priority, 1 to 99, or 0 for none (default)",
	.max = MAX_RT_PRIO - 1)
SETTING(poll_us, "How long one idle worker polls, up to 1000 (default: 0)",
	.max = TPOOL_MAX_POLL_US)
SETTING(timer_slack_us, "How late a timed task may start, up to 1000000 (default: 0)",
	.max = TPOOL_MAX_SLACK_US)
SETTING(scope, "What has a shard of its own: system (default), node or cpu",
	.type = TPOOL_CHOICE, .choices = scopes, .max = ARRAY_SIZE(scopes) - 1,
	.fixed = true)
