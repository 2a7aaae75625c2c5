// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>
#include "tpool.h"

static struct tpool *pool;
static struct tpool_task task;

static void greet(struct tpool_task *task)
{
	pr_info("hello from %s\n", current->comm);
}

static int __init hello_init(void)
{
	struct tpool_config config = { .core_size = 2, .max_size = 8, .queue_capacity = 64 };
	int err;

	pool = tpool_create(&config, "hello");	/* tuned in /sys/kernel/tpool/hello */
	if (IS_ERR(pool))
		return PTR_ERR(pool);
	tpool_task_init(&task, greet, NULL);
	err = tpool_submit(pool, &task);
	if (err)
		tpool_destroy(pool);
	return err;
}
module_init(hello_init);

static void __exit hello_exit(void)
{
	tpool_destroy(pool);			/* waits for its tasks */
}
module_exit(hello_exit);

MODULE_DESCRIPTION("A minimal tpool client");
MODULE_LICENSE("GPL");
