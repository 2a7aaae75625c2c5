// SPDX-License-Identifier: GPL-2.0
/*
 * Holds up the creation of tpool's workers until its parameter "open" is
 * written. It keeps no reference to tpool, which can be unloaded meanwhile, and
 * must be before this module is.
 */
#include <linux/completion.h>
#include <linux/module.h>

#include "test_hooks.h"

static DECLARE_COMPLETION(opened);

static bool holding;
module_param(holding, bool, 0444);
MODULE_PARM_DESC(holding, "whether a creation has reached the gate");

static int wait_at_gate(struct tpool *pool)
{
	WRITE_ONCE(holding, true);
	wait_for_completion(&opened);
	return 0;
}

static int open_set(const char *text, const struct kernel_param *param)
{
	complete_all(&opened);
	return 0;
}

static const struct kernel_param_ops open_ops = { .set = open_set };
module_param_cb(open, &open_ops, NULL, 0200);
MODULE_PARM_DESC(open, "write anything to let creations through");

static int __init gate_init(void)
{
	tpool_spawn_hook_fn *hook = symbol_get(tpool_spawn_hook);

	if (!hook)
		return -ENOENT;
	WRITE_ONCE(*hook, wait_at_gate);
	symbol_put(tpool_spawn_hook);
	return 0;
}
module_init(gate_init);

static void __exit gate_exit(void)
{
}
module_exit(gate_exit);

MODULE_DESCRIPTION("Holds up the creation of tpool's workers");
MODULE_LICENSE("GPL");
