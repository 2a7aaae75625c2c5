# SPDX-License-Identifier: GPL-2.0
#
# Read before the kernel's own makefiles. These parts of the kernel are built
# without KASAN and UBSAN, which makes an emulated guest much faster. A part
# belongs here only if it is never handed the address of a pool, a worker, a
# task or anything inside one.

# Firmware tables, the serial ports and hardware that the guests lack.
unsanitized_dirs := drivers/acpi% drivers/pnp% drivers/tty% kernel/dma kernel/events \
	arch/x86/events%
# Stack traces, which follow only code addresses.
unsanitized_objects := stacktrace.o extable.o kallsyms.o
# The address spaces of user processes, which no kthread has.
unsanitized_objects += maple_tree.o memory.o mmap.o vma.o rmap.o filemap.o mmu_gather.o \
	mprotect.o

KASAN_SANITIZE = $(if $(filter $(unsanitized_dirs),$(obj))$(filter $(unsanitized_objects),$(@F)),n)
UBSAN_SANITIZE = $(KASAN_SANITIZE)
