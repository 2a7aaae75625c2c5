# SPDX-License-Identifier: GPL-2.0

.PHONY: models

models: ## check the models of the locking with spin, and their broken variants (MODELS=)
	@tests/models/check $(MODELS)
