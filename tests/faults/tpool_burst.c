// SPDX-License-Identifier: GPL-2.0
/* A client that destroys its pool, at unload, while workers are being born or retiring. */

#include <linux/delay.h>
#include <linux/module.h>
#include <linux/random.h>

#include "tpool.h"

static struct tpool *pool;
static struct tpool_task tasks[8];
static atomic_t runs;

static void run(struct tpool_task *task)
{
	atomic_inc(&runs);
}

static int __init burst_init(void)
{
	struct tpool_config config = { .max_size = ARRAY_SIZE(tasks), .keepalive_ms = 1 };

	pool = tpool_create(&config, "burst");
	return PTR_ERR_OR_ZERO(pool);
}
module_init(burst_init);

static void __exit burst_exit(void)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(tasks); i++) {
		tpool_task_init(&tasks[i], run, NULL);
		WARN_ON(tpool_submit(pool, &tasks[i]));
	}
	/* At once meets the births, and about a keepalive after the runs, the retirements. */
	if (get_random_u32() % 2) {
		tpool_flush(pool);
		fsleep(get_random_u32() % (3 * USEC_PER_MSEC));
	}
	tpool_destroy(pool);
	WARN_ON(atomic_read(&runs) != ARRAY_SIZE(tasks));
}
module_exit(burst_exit);

MODULE_DESCRIPTION("Test client of tpool that leaves in the middle of a burst");
MODULE_LICENSE("GPL");
