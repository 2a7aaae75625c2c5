# SPDX-License-Identifier: GPL-2.0

.PHONY: bench

bench: ## compare tpool with its rivals (MODE=icount|native|wall|all, ONLY=, QUICK=1, PROFILE=1, PUBLISH=1)
	@MODE='$(MODE)' ONLY='$(ONLY)' QUICK='$(QUICK)' PROFILE='$(PROFILE)' PUBLISH='$(PUBLISH)' \
		bench/run
