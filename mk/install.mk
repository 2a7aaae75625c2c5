# SPDX-License-Identifier: GPL-2.0

PREFIX ?= /usr/local

# Not include/config/kernel.release: on Debian that differs from "uname -r".
release = $(or $(shell cut -sd'"' -f2 '$(KDIR)/include/generated/utsrelease.h'), \
	       $(error no kernel headers in $(KDIR): install them, or set KDIR=))
module_dir = $(DESTDIR)/lib/modules/$(release)
udev_rule = $(DESTDIR)$(PREFIX)/lib/udev/rules.d/60-tpool.rules
depmod = $(if $(DESTDIR),,depmod -a '$(release)')

.PHONY: install install-tools uninstall uninstall-tools deb test-install test-formats

install: all install-tools ## install the module, its headers and tpoolctl (KDIR=, DESTDIR=, PREFIX=)
	install -D -m 644 tpool.ko '$(module_dir)/updates/tpool.ko'
	tools/client-files copy . . '$(module_dir)/tpool'
	$(depmod)

install-tools: ## install only tpoolctl, its manual page and its udev rule (DESTDIR=, PREFIX=)
	install -D -m 755 tools/tpoolctl '$(DESTDIR)$(PREFIX)/sbin/tpoolctl'
	install -D -m 644 tools/tpoolctl.8 '$(DESTDIR)$(PREFIX)/share/man/man8/tpoolctl.8'
	sed 's|@SBIN@|$(PREFIX)/sbin|' tools/60-tpool.rules | install -D -m 644 /dev/stdin '$(udev_rule)'

uninstall: uninstall-tools ## undo install
	rm -f '$(module_dir)/updates/tpool.ko'
	tools/client-files remove '$(module_dir)/tpool'
	$(depmod)

uninstall-tools: ## undo install-tools
	rm -f '$(DESTDIR)$(PREFIX)/sbin/tpoolctl' '$(DESTDIR)$(PREFIX)/share/man/man8/tpoolctl.8' \
		'$(udev_rule)'

deb: ## build the package tpool-dkms in build/
	@tools/make-deb

test-install: ## try the package, DKMS and "make install" in a scratch root
	@tests/ops/test-install

test-formats: ## check tpoolctl's metrics with promtool, its JSON and its manual page
	@tests/ops/test-formats
