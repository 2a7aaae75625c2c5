# SPDX-License-Identifier: GPL-2.0
"""Workqueue's names: those that workqueue.cocci converts, and why the others stay."""

import re

ITEMS = {"work_struct", "delayed_work"}
TYPES = {"work_struct": "work", "delayed_work": "work", "workqueue_struct": "a queue",
         "work_func_t": "a work function"}

PER_CPU_SYSTEM_QUEUES = {"system_wq", "system_percpu_wq", "system_long_wq"}
SYSTEM_QUEUES = PER_CPU_SYSTEM_QUEUES | {
    "system_unbound_wq", "system_dfl_wq", "system_power_efficient_wq"}


def _table(rows: dict[str, str]) -> dict[str, str]:
    return {name: value for names, value in rows.items() for name in names.split()}


ROLES = {"q": "workqueue_struct", "w": "work_struct", "f": "work_func_t", ".": ""}

# The roles of each call's leading arguments.
CALLS = _table({
    "alloc_workqueue alloc_ordered_workqueue create_workqueue create_singlethread_workqueue "
    "create_freezable_workqueue current_work": "",
    "flush_workqueue drain_workqueue destroy_workqueue": "q",
    "INIT_WORK INIT_WORK_ONSTACK INIT_DELAYED_WORK INIT_DELAYED_WORK_ONSTACK "
    "DECLARE_WORK DECLARE_DELAYED_WORK": "wf",
    "devm_work_autocancel devm_delayed_work_autocancel": ".wf",
    "queue_work queue_delayed_work mod_delayed_work": "qw",
    "queue_work_on": ".qw",
    "schedule_work schedule_delayed_work to_delayed_work work_pending delayed_work_pending "
    "flush_work flush_delayed_work cancel_work cancel_work_sync cancel_delayed_work "
    "cancel_delayed_work_sync disable_work_sync disable_delayed_work_sync enable_work "
    "enable_delayed_work destroy_work_on_stack destroy_delayed_work_on_stack": "w",
})

# Of a delayed work, these become calls on its member "task".
NAME_THE_TASK_WITHIN = {name for name, roles in CALLS.items() if roles == "w" and
                        re.match("(cancel|flush|disable|enable)_delayed|delayed", name)}

DECLARERS = {"DECLARE_WORK": "work_struct", "DECLARE_DELAYED_WORK": "delayed_work",
             "DECLARE_DEFERRABLE_WORK": "delayed_work"}

RESULTS = _table({
    "alloc_workqueue alloc_ordered_workqueue create_workqueue create_singlethread_workqueue "
    "create_freezable_workqueue": "workqueue_struct",
    "to_delayed_work": "delayed_work",
    "current_work": "work_struct",
})

NO_EQUIVALENT = _table({
    "WQ_BH system_bh_wq system_bh_highpri_wq": "runs work in a softirq, and a pool has threads",
    "system_highpri_wq": "has no shared pool: allocate a WQ_HIGHPRI queue first",
    "system_freezable_wq system_freezable_power_efficient_wq":
        "has no shared pool: allocate a WQ_FREEZABLE queue first",
    "schedule_work_on": "needs a per-CPU pool, and tpool_default is none: allocate a queue first",
    "queue_delayed_work_on mod_delayed_work_on schedule_delayed_work_on":
        "names a CPU, which a timed task cannot",
    "queue_work_node": "names a NUMA node, which a submit cannot",
    "INIT_DEFERRABLE_WORK INIT_DEFERRABLE_WORK_ONSTACK DECLARE_DEFERRABLE_WORK":
        "lets an idle CPU sleep on, and a timed task would wake it",
    "INIT_RCU_WORK INIT_RCU_WORK_ONSTACK queue_rcu_work flush_rcu_work to_rcu_work":
        "waits for an RCU grace period, which tpool does not",
    "disable_work disable_delayed_work": "does not wait, and tpool_disable_sync() does",
    "flush_scheduled_work": "waits for a system queue, and tpool_default cannot be flushed",
    "PF_WQ_WORKER current_is_workqueue_rescuer":
        "asks whether the thread is a workqueue's, and a pool's is not",
    "work_busy workqueue_congested workqueue_set_max_active workqueue_set_min_active "
    "apply_workqueue_attrs alloc_workqueue_attrs workqueue_sysfs_register set_worker_desc "
    "alloc_workqueue_lockdep_map alloc_ordered_workqueue_lockdep_map schedule_on_each_cpu "
    "execute_in_process_context enable_and_queue_work work_data_bits INIT_WORK_ONSTACK_KEY "
    "__INIT_WORK __INIT_DELAYED_WORK __WORK_INITIALIZER __DELAYED_WORK_INITIALIZER "
    "__flush_workqueue __WQ_ORDERED": "has no counterpart in tpool",
})

NAMES = {*TYPES, *SYSTEM_QUEUES, *CALLS, *NO_EQUIVALENT}

# Kernel macros and functions, by what they do with a work item or a queue that they are given.
RETURN_IT = {"READ_ONCE", "per_cpu", "per_cpu_ptr", "this_cpu_ptr", "raw_cpu_ptr", "get_cpu_ptr",
             "likely", "unlikely"}
FIND_ITS_CONTAINER = {"container_of", "container_of_const", "from_work", "list_entry"}
ONLY_LOOK = re.compile(r"if|while|sizeof|typeof|IS_ERR(_OR_NULL)?|PTR_ERR(_OR_ZERO)?|kv?free|"
                       r"free_percpu|(WARN|BUG)_ON(_ONCE)?|WARN(_ONCE)?|ASSERT|printk|"
                       r"(pr|dev|netdev)_(err|warn|info|dbg|debug)|TRACE_EVENT")
GIVE_NEW_MEMORY = re.compile(r"NULL|0|(devm_)?kv?[mzc]alloc(_array|_node)?|alloc_percpu")
CALL_BACK_WITH_IT = {"devm_add_action", "devm_add_action_or_reset"}
NEED_THIS_CPU = re.compile(r"smp_processor_id|(__)?this_cpu_\w+")
