# SPDX-License-Identifier: GPL-2.0

.PHONY: mutants barriers mutants-apply

mutants: ## plant each fault of tests/mutants, and see that a test catches it (MUTANTS=)
	@tests/mutants/check $(MUTANTS)

barriers: ## weaken each pair of barriers, and report whether KCSAN sees that (MUTANTS=)
	@tests/mutants/check --barriers $(MUTANTS)

mutants-apply: ## only see that each of those faults can still be planted
	@tests/mutants/check --apply
