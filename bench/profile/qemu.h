/* SPDX-License-Identifier: GPL-2.0 */
/* What count.c uses of QEMU 7.2's interface for plug-ins, whose header Debian does not ship. */
#ifndef _TPOOL_BENCH_QEMU_H
#define _TPOOL_BENCH_QEMU_H

#include <stddef.h>

typedef void (*translated_fn)(unsigned long id, void *block);
typedef void (*executed_fn)(unsigned int cpu, void *data);

int qemu_plugin_install(unsigned long id, const void *info, int argc, char **argv);
void qemu_plugin_register_vcpu_tb_trans_cb(unsigned long id, translated_fn fn);
void qemu_plugin_register_vcpu_tb_exec_cb(void *block, executed_fn fn, int flags, void *data);
void qemu_plugin_register_vcpu_insn_exec_cb(void *insn, executed_fn fn, int flags, void *data);
size_t qemu_plugin_tb_n_insns(const void *block);
unsigned long qemu_plugin_tb_vaddr(const void *block);
void *qemu_plugin_tb_get_insn(const void *block, size_t index);
const void *qemu_plugin_insn_data(const void *insn);
size_t qemu_plugin_insn_size(const void *insn);

#endif /* _TPOOL_BENCH_QEMU_H */
