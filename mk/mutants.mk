# SPDX-License-Identifier: GPL-2.0

.PHONY: mutants mutants-apply

mutants: ## plant each fault of tests/mutants, and see that a test catches it (MUTANTS=)
	@tests/mutants/check $(MUTANTS)

mutants-apply: ## only see that each of those faults can still be planted
	@tests/mutants/check --apply
