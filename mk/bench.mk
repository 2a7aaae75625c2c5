# SPDX-License-Identifier: GPL-2.0

.PHONY: bench

bench: ## compare tpool with workqueues (MODE=icount|wall|all, ONLY=workload, PUBLISH=1)
	@MODE='$(MODE)' ONLY='$(ONLY)' PUBLISH='$(PUBLISH)' bench/run
