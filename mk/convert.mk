# SPDX-License-Identifier: GPL-2.0

.PHONY: test-convert test-drivers convert-reach

test-convert: ## test the converter from workqueue, and run what it makes in a guest
	@tests/convert/run

test-drivers: ## run converted dm-crypt and EROFS beside the originals (PART=correctness|figures)
	@tests/drivers/run $(PART)

convert-reach: ## convert and compile a sample of the kernel's files (FILES=200, SEED=2)
	@tests/convert/reach '$(FILES)' '$(SEED)'
