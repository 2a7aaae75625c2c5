# SPDX-License-Identifier: GPL-2.0
#
# Read before the kernel's own makefiles. These parts of the kernel are built
# without KASAN and UBSAN: they follow no pointer of tpool's or of a client's,
# and checking them would take most of an emulated guest's time. Allocations are
# tracked and poisoned all the same, and every module is checked.

unsanitized_dirs := arch/% drivers/acpi% drivers/pnp% drivers/tty% fs fs/proc mm \
	kernel/dma kernel/entry kernel/events kernel/irq kernel/module kernel/rcu
unsanitized_objects := lockdep.o stacktrace.o extable.o kallsyms.o fair.o build_policy.o \
	context_tracking.o trace_preemptirq.o fork.o exit.o signal.o sys.o \
	maple_tree.o xarray.o radix-tree.o iov_iter.o

KASAN_SANITIZE = $(if $(filter $(unsanitized_dirs),$(obj))$(filter $(unsanitized_objects),$(@F)),n)
UBSAN_SANITIZE = $(KASAN_SANITIZE)
