# SPDX-License-Identifier: GPL-2.0
#
# Commands for people. kbuild reads Kbuild instead.

KDIR ?= /lib/modules/$(shell uname -r)/build

kernel_option = $(if $(KERNEL),--kernel '$(KERNEL)')
trace_options = $(if $(TRACE),-- --file '$(TRACE)' --env 'TRACE=$(notdir $(TRACE))')

.PHONY: all clean demo shell test test-crash lint matrix coverage help

all: ## build tpool.ko for the running kernel, or for KDIR=
	@test -d '$(KDIR)' || { echo 'error: no kernel headers in $(KDIR):' \
		'install them, or set KDIR=. "make demo" needs neither.' >&2; exit 1; }
	$(MAKE) -C '$(KDIR)' M='$(CURDIR)' modules

clean: ## remove what was built, but not the cached kernels
	rm -rf build
	rm -f *.ko *.mod *.mod.c Module.symvers modules.order
	rm -f $(foreach folder,. $(module_folders),$(addprefix $(folder)/,*.o .*.o .*.cmd .*.d))

demo: ## show tpool at work in a guest (KERNEL=)
	@scripts/demo $(kernel_option)

shell: ## open a shell in a guest that has the modules (KERNEL=)
	@scripts/demo --shell $(kernel_option)

test: ## run the tests in guests (SUITE=quick|slow|NAME, KERNEL=; TRACE= replays that file)
	@scripts/test $(kernel_option) $(or $(SUITE),$(if $(TRACE),replay)) $(trace_options)

test-crash: ## check that an oops or a panic in a worker names its pool (KERNEL=)
	@tests/faults/test-crash $(kernel_option)

lint: ## run the static checks (CHECKS=)
	@scripts/lint $(CHECKS)

matrix: ## build and test on every supported kernel (KERNELS=)
	@scripts/matrix $(KERNELS)

coverage: ## measure which of the module's lines the tests run
	@scripts/coverage $(SUITE)

help: ## list these commands
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-14s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)
	@echo 'Kernels: 6.1 6.12 6.12-rt backports arm64 debug kcsan um um-debug'

include $(wildcard mk/*.mk)
