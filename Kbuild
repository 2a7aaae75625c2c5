# SPDX-License-Identifier: GPL-2.0

obj-m := tpool.o
tpool-y := tpool-core.o exports.o policy.o queue.o
tpool-y += $(addprefix core/, \
	admit.o blocked.o cancel.o context.o deadlock.o debug.o drop.o end.o flush.o \
	flush_part.o give_way.o inline_run.o lane.o latency.o ledger.o lock.o ready.o run.o \
	saturation.o shard.o share.o sleep.o state.o submit.o suspend.o task.o \
	task_wait.o trace.o wait.o)
tpool-y += $(addprefix threads/, \
	clean.o crew.o freezer.o retire.o sched.o spawn.o worker.o)
tpool-y += $(addprefix kinds/, \
	future.o group.o schedule.o timed.o)
tpool-y += $(addprefix control/, \
	catalog.o census.o crash.o debugfs.o names.o params.o parse.o placement.o pool.o \
	settings.o shards.o shutdown.o stall.o stats.o sysfs.o tune.o watch.o)

ccflags-y := -I$(src)
ccflags-$(TPOOL_TEST_HOOKS) += -DTPOOL_TEST_HOOKS

# tpool.o cannot be both the module and one of its parts.
$(obj)/tpool-core.o: $(obj)/%.o: $(src)/tpool.c FORCE
	$(call if_changed_rule,cc_o_c)
	$(call cmd,force_checksrc)
