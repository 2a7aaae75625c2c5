# SPDX-License-Identifier: GPL-2.0
#
# What is done to dm-crypt.c by hand, before the converter.

# With no_read_workqueue, a read that ends in a hard interrupt is finished in a softirq, which a
# pool cannot do. That path gets a work item of its own, and alone stays on workqueue.
s/^\tstruct work_struct work;$/&\n\tstruct work_struct bh_work;/
/^static void kcryptd_queue_crypt(.*)$/i\
static void kcryptd_crypt_bh(struct work_struct *work)\
{\
	struct dm_crypt_io *io = container_of(work, struct dm_crypt_io, bh_work);\
\
	kcryptd_crypt(&io->work);\
}\

/if (in_hardirq() || irqs_disabled())/,/return/ {
	s/io->work/io->bh_work/
	s/kcryptd_crypt)/kcryptd_crypt_bh)/
}

# A per-CPU pool that serves reclaim keeps a thread on every CPU, where a workqueue keeps one
# rescuer. This queue only submits reads that could not get memory at once, on whichever CPU.
/io_queue = alloc_workqueue/s/flags, 1,/flags | WQ_UNBOUND, num_online_cpus(),/
