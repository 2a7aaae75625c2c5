# SPDX-License-Identifier: GPL-2.0

.PHONY: torture

torture: ## race every call against every other (DURATION=60, SEED=, CPUS=4, DELAYS=y, KERNEL=debug)
	@tests/torture/torture '$(KERNEL)' '$(DURATION)' '$(SEED)' '$(CPUS)' '$(DELAYS)'
