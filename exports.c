// SPDX-License-Identifier: GPL-2.0
/*
 * A symbol's CRC covers every type that the exporting file can see. This one sees
 * only tpool.h, so a change to a private structure makes no client need a rebuild.
 */

#include <linux/export.h>

#include "tpool.h"

EXPORT_SYMBOL_GPL(tpool_default);
EXPORT_SYMBOL_GPL(tpool_create);
EXPORT_SYMBOL_GPL(devm_tpool_create);
EXPORT_SYMBOL_GPL(tpool_destroy);
EXPORT_SYMBOL_GPL(tpool_get_config);
EXPORT_SYMBOL_GPL(tpool_reconfigure);
EXPORT_SYMBOL_GPL(tpool_set_cpumask);
EXPORT_SYMBOL_GPL(tpool_prestart);
EXPORT_SYMBOL_GPL(tpool_get_stats);
EXPORT_SYMBOL_GPL(tpool_data);
EXPORT_SYMBOL_GPL(tpool_task_init);
EXPORT_SYMBOL_GPL(tpool_task_set_priority);
EXPORT_SYMBOL_GPL(tpool_task_pending);
EXPORT_SYMBOL_GPL(tpool_submit);
EXPORT_SYMBOL_GPL(tpool_submit_atomic);
EXPORT_SYMBOL_GPL(tpool_submit_flags);
EXPORT_SYMBOL_GPL(tpool_submit_on);
EXPORT_SYMBOL_GPL(tpool_submit_timeout);
EXPORT_SYMBOL_GPL(tpool_submit_batch);
EXPORT_SYMBOL_GPL(tpool_cancel);
EXPORT_SYMBOL_GPL(tpool_cancel_sync);
EXPORT_SYMBOL_GPL(tpool_disable_sync);
EXPORT_SYMBOL_GPL(tpool_enable);
EXPORT_SYMBOL_GPL(tpool_flush_task);
EXPORT_SYMBOL_GPL(tpool_flush);
EXPORT_SYMBOL_GPL(tpool_drain);
EXPORT_SYMBOL_GPL(tpool_shutdown);
EXPORT_SYMBOL_GPL(tpool_shutdown_now);
EXPORT_SYMBOL_GPL(tpool_await_termination);
EXPORT_SYMBOL_GPL(tpool_should_stop);
EXPORT_SYMBOL_GPL(tpool_current);
EXPORT_SYMBOL_GPL(tpool_current_task);
EXPORT_SYMBOL_GPL(tpool_worker_data);
EXPORT_SYMBOL_GPL(tpool_future_init);
EXPORT_SYMBOL_GPL(tpool_future_wait);
EXPORT_SYMBOL_GPL(__tpool_group_init);
EXPORT_SYMBOL_GPL(tpool_task_set_group);
EXPORT_SYMBOL_GPL(tpool_group_configure);
EXPORT_SYMBOL_GPL(tpool_group_flush);
EXPORT_SYMBOL_GPL(tpool_group_wait);
EXPORT_SYMBOL_GPL(tpool_group_shutdown);
EXPORT_SYMBOL_GPL(tpool_timed_task_init);
EXPORT_SYMBOL_GPL(tpool_schedule);
EXPORT_SYMBOL_GPL(tpool_reschedule);
EXPORT_SYMBOL_GPL(tpool_schedule_at_rate);
EXPORT_SYMBOL_GPL(tpool_schedule_with_gap);
#undef tpool_group_init
EXPORT_SYMBOL_GPL(tpool_group_init);

#ifdef TPOOL_TEST_HOOKS
#include "test_hooks.h"

EXPORT_SYMBOL_GPL(tpool_spawn_hook);
#endif
