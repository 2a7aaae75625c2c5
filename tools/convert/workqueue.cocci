// SPDX-License-Identifier: GPL-2.0
//
// What each use of workqueue becomes. tpool-convert applies this to the uses
// that it has proved safe. Applied to a whole file, it would convert the
// unsafe ones too.

// Types

@@
typedef work_func_t, tpool_run_fn;
@@
(
- struct work_struct
+ struct tpool_task
|
- struct delayed_work
+ struct tpool_timed_task
|
- struct workqueue_struct
+ struct tpool
|
- work_func_t
+ tpool_run_fn
)

@@
expression timed;
@@
(
- timed.work
+ timed.task
|
- to_delayed_work(timed)
+ to_tpool_timed_task(timed)
)

// Queues

@@
symbol system_wq, system_percpu_wq, system_long_wq, system_unbound_wq;
symbol system_dfl_wq, system_power_efficient_wq;
@@
(
- system_wq
+ tpool_default
|
- system_percpu_wq
+ tpool_default
|
- system_long_wq
+ tpool_default
|
- system_unbound_wq
+ tpool_default
|
- system_dfl_wq
+ tpool_default
|
- system_power_efficient_wq
+ tpool_default
)

@@
expression name;
expression list args;
@@
(
- alloc_workqueue(args)
+ tpool_alloc_workqueue(args)
|
- alloc_ordered_workqueue(args)
+ tpool_alloc_ordered_workqueue(args)
|
- create_singlethread_workqueue(name)
+ tpool_alloc_ordered_workqueue("%s", WQ_MEM_RECLAIM, name)
|
- create_freezable_workqueue(name)
+ tpool_alloc_ordered_workqueue("%s", WQ_FREEZABLE | WQ_MEM_RECLAIM, name)
|
- create_workqueue(name)
+ tpool_alloc_workqueue("%s", WQ_MEM_RECLAIM, 1, name)
|
- flush_workqueue(args)
+ tpool_flush(args)
|
- drain_workqueue(args)
+ tpool_drain(args)
|
- destroy_workqueue(args)
+ tpool_destroy_workqueue(args)
)

// Making a task. With no drop callback, it is never dropped.

@@
expression list args;
@@
(
- INIT_WORK(args)
+ tpool_task_init(args, NULL)
|
- INIT_WORK_ONSTACK(args)
+ tpool_task_init(args, NULL)
|
- INIT_DELAYED_WORK(args)
+ tpool_timed_task_init(args, NULL)
|
- INIT_DELAYED_WORK_ONSTACK(args)
+ tpool_timed_task_init(args, NULL)
|
- DECLARE_WORK(args)
+ DEFINE_TPOOL_TASK(args, NULL)
|
- DECLARE_DELAYED_WORK(args)
+ DEFINE_TPOOL_TIMED_TASK(args, NULL)
|
- devm_work_autocancel(args)
+ devm_tpool_task_autocancel(args)
|
- devm_delayed_work_autocancel(args)
+ devm_tpool_timed_task_autocancel(args)
|
- destroy_work_on_stack(args)
+ tpool_destroy_work_on_stack(args)
|
- destroy_delayed_work_on_stack(args)
+ tpool_destroy_work_on_stack(args)
)

// Submitting. These keep workqueue's truth values and its jiffies.

@@
expression list args;
@@
(
- queue_work(args)
+ tpool_queue_work(args)
|
- schedule_work(args)
+ tpool_queue_work(tpool_default, args)
|
- queue_work_on(args)
+ tpool_queue_work_on(args)
|
- queue_delayed_work(args)
+ tpool_queue_delayed_work(args)
|
- schedule_delayed_work(args)
+ tpool_queue_delayed_work(tpool_default, args)
|
- mod_delayed_work(args)
+ tpool_mod_delayed_work(args)
)

// Asking, waiting and taking back. A NULL pool is the task's last one.

@@
expression w;
@@
(
- current_work()
+ tpool_current_task()
|
- work_pending(w)
+ tpool_task_pending(w)
|
- flush_work(w)
+ tpool_flush_work(w)
|
- cancel_work(w)
+ tpool_cancel(NULL, w)
|
- cancel_work_sync(w)
+ tpool_cancel_sync(NULL, w)
|
- disable_work_sync(w)
+ tpool_disable_sync(NULL, w)
|
- enable_work(w)
+ tpool_enable(w)
)

@@
expression w;
@@
(
- delayed_work_pending(&w)
+ tpool_task_pending(&w.task)
|
- flush_delayed_work(&w)
+ tpool_flush_work(&w.task)
|
- cancel_delayed_work(&w)
+ tpool_cancel(NULL, &w.task)
|
- cancel_delayed_work_sync(&w)
+ tpool_cancel_sync(NULL, &w.task)
|
- disable_delayed_work_sync(&w)
+ tpool_disable_sync(NULL, &w.task)
|
- enable_delayed_work(&w)
+ tpool_enable(&w.task)
)

@@
expression w;
@@
(
- delayed_work_pending(w)
+ tpool_task_pending(&w->task)
|
- flush_delayed_work(w)
+ tpool_flush_work(&w->task)
|
- cancel_delayed_work(w)
+ tpool_cancel(NULL, &w->task)
|
- cancel_delayed_work_sync(w)
+ tpool_cancel_sync(NULL, &w->task)
|
- disable_delayed_work_sync(w)
+ tpool_disable_sync(NULL, &w->task)
|
- enable_delayed_work(w)
+ tpool_enable(&w->task)
)
