// SPDX-License-Identifier: GPL-2.0
/*
 * A plug-in for QEMU, with the argument out=FILE, for a guest in one thread. It
 * counts the instructions executed between the marks of marks.h, and writes a
 * line of "ADDRESS:COUNT" words for each row of samples.
 */
#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "marks.h"
#include "qemu.h"

#define NOP		"\x0f\x1f\x80"
#define NOP_BYTES	(sizeof(NOP) - 1)

struct block {
	unsigned long address;
	unsigned long length;
	unsigned long count;
	struct block *next;	/* in @counted, unless @count is 0 */
};

const int qemu_plugin_version = 1;

static struct block *counted;
static bool counting;
static FILE *out;

static void block_executed(unsigned int cpu, void *data)
{
	struct block *block = data;

	if (!counting)
		return;
	if (!block->count) {
		block->next = counted;
		counted = block;
	}
	block->count += block->length;
}

static void mark_executed(unsigned int cpu, void *data)
{
	unsigned long mark = (unsigned long)data;

	counting = mark == MARK_START;
	if (mark == MARK_START || mark == MARK_STOP)
		return;
	for (; counted; counted = counted->next) {
		if (mark == MARK_REPORT)
			fprintf(out, "%lx:%lu ", counted->address, counted->count);
		counted->count = 0;
	}
	if (mark == MARK_REPORT)
		fputc('\n', out);
}

static void watch_if_mark(void *insn)
{
	const char *bytes = qemu_plugin_insn_data(insn);
	unsigned int mark;

	if (qemu_plugin_insn_size(insn) != NOP_BYTES + sizeof(mark) ||
	    memcmp(bytes, NOP, NOP_BYTES))
		return;
	memcpy(&mark, bytes + NOP_BYTES, sizeof(mark));
	if (mark >= MARK_START && mark <= MARK_FORGET)
		qemu_plugin_register_vcpu_insn_exec_cb(insn, mark_executed, 0, (void *)(long)mark);
}

static void block_translated(unsigned long id, void *code)
{
	struct block *block = calloc(1, sizeof(*block));

	if (!block)
		err(1, "the profiler");
	block->address = qemu_plugin_tb_vaddr(code);
	block->length = qemu_plugin_tb_n_insns(code);
	qemu_plugin_register_vcpu_tb_exec_cb(code, block_executed, 0, block);
	for (size_t i = 0; i < block->length; i++)
		watch_if_mark(qemu_plugin_tb_get_insn(code, i));
}

int qemu_plugin_install(unsigned long id, const void *info, int argc, char **argv)
{
	const char *path = argv[0] + strlen("out=");

	out = fopen(path, "w");
	if (!out)
		err(1, "%s", path);
	qemu_plugin_register_vcpu_tb_trans_cb(id, block_translated);
	return 0;
}
