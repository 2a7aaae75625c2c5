# SPDX-License-Identifier: GPL-2.0
#
# What tpool.ko is built from. debian/rules reads this too.

module_folders := core threads kinds control
module_sources := Kbuild $(filter-out %.mod.c,$(wildcard *.[ch] $(module_folders:=/*.[ch])))

.PHONY: list-sources

list-sources:
	@printf '%s\n' $(module_sources)
