/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Tracepoints. A task may be freed by the time that one fires, so they are
 * given its function, and only ever print its address.
 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM tpool

#if !defined(_TPOOL_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define _TPOOL_TRACE_H

#include <linux/tracepoint.h>

#include "tpool.h"

TRACE_DEFINE_ENUM(TPOOL_DROP_REJECTED);
TRACE_DEFINE_ENUM(TPOOL_DROP_EVICTED);
TRACE_DEFINE_ENUM(TPOOL_DROP_SHUTDOWN);
TRACE_DEFINE_ENUM(TPOOL_DROP_EXPIRED);

DECLARE_EVENT_CLASS(tpool_task_event,
		    TP_PROTO(const char *pool, const void *task, const void *function),
		    TP_ARGS(pool, task, function),
		    TP_STRUCT__entry(__array(char, pool, TPOOL_NAME_SIZE)
				     __field(const void *, task)
				     __field(const void *, function)),
		    TP_fast_assign(memcpy(__entry->pool, pool, TPOOL_NAME_SIZE);
				   __entry->task = task;
				   __entry->function = function;),
		    TP_printk("pool=%s task=%p function=%ps",
			      __entry->pool, __entry->task, __entry->function));

DEFINE_EVENT(tpool_task_event, tpool_submit,
	     TP_PROTO(const char *pool, const void *task, const void *function),
	     TP_ARGS(pool, task, function));

DEFINE_EVENT(tpool_task_event, tpool_cancel,
	     TP_PROTO(const char *pool, const void *task, const void *function),
	     TP_ARGS(pool, task, function));

DEFINE_EVENT(tpool_task_event, tpool_run_start,
	     TP_PROTO(const char *pool, const void *task, const void *function),
	     TP_ARGS(pool, task, function));

DEFINE_EVENT(tpool_task_event, tpool_run_end,
	     TP_PROTO(const char *pool, const void *task, const void *function),
	     TP_ARGS(pool, task, function));

TRACE_EVENT(tpool_reject,
	    TP_PROTO(const char *pool, const void *task, const void *function, int err),
	    TP_ARGS(pool, task, function, err),
	    TP_STRUCT__entry(__array(char, pool, TPOOL_NAME_SIZE)
			     __field(const void *, task)
			     __field(const void *, function)
			     __field(int, err)),
	    TP_fast_assign(memcpy(__entry->pool, pool, TPOOL_NAME_SIZE);
			   __entry->task = task;
			   __entry->function = function;
			   __entry->err = err;),
	    TP_printk("pool=%s task=%p function=%ps err=%d",
		      __entry->pool, __entry->task, __entry->function, __entry->err));

TRACE_EVENT(tpool_drop,
	    TP_PROTO(const char *pool, const void *task, const void *function, int why),
	    TP_ARGS(pool, task, function, why),
	    TP_STRUCT__entry(__array(char, pool, TPOOL_NAME_SIZE)
			     __field(const void *, task)
			     __field(const void *, function)
			     __field(int, why)),
	    TP_fast_assign(memcpy(__entry->pool, pool, TPOOL_NAME_SIZE);
			   __entry->task = task;
			   __entry->function = function;
			   __entry->why = why;),
	    TP_printk("pool=%s task=%p function=%ps why=%s",
		      __entry->pool, __entry->task, __entry->function,
		      __print_symbolic(__entry->why,
				       { TPOOL_DROP_REJECTED, "rejected" },
				       { TPOOL_DROP_EVICTED, "evicted" },
				       { TPOOL_DROP_SHUTDOWN, "shutdown" },
				       { TPOOL_DROP_EXPIRED, "expired" })));

DECLARE_EVENT_CLASS(tpool_worker_event,
		    TP_PROTO(const char *pool),
		    TP_ARGS(pool),
		    TP_STRUCT__entry(__array(char, pool, TPOOL_NAME_SIZE)),
		    TP_fast_assign(memcpy(__entry->pool, pool, TPOOL_NAME_SIZE);),
		    TP_printk("pool=%s", __entry->pool));

DEFINE_EVENT(tpool_worker_event, tpool_worker_start, TP_PROTO(const char *pool), TP_ARGS(pool));
DEFINE_EVENT(tpool_worker_event, tpool_worker_exit, TP_PROTO(const char *pool), TP_ARGS(pool));

#endif /* _TPOOL_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH core
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
