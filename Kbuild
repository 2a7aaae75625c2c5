# SPDX-License-Identifier: GPL-2.0

obj-m := tpool.o
tpool-y := tpool-core.o cancel.o config.o context.o debug.o debugfs.o drop.o \
	   future.o group.o params.o parse.o policy.o pool.o queue.o sched.o \
	   shutdown.o spawn.o submit.o sysfs.o task.o timed.o trace.o \
	   wait.o worker.o

# The tracing headers include trace.h again, by its name alone.
CFLAGS_trace.o := -I$(src)
ccflags-$(TPOOL_TEST_HOOKS) += -DTPOOL_TEST_HOOKS

# tpool.o cannot be both the module and one of its parts.
$(obj)/tpool-core.o: $(obj)/%.o: $(src)/tpool.c FORCE
	$(call if_changed_rule,cc_o_c)
	$(call cmd,force_checksrc)
