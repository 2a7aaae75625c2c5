/* SPDX-License-Identifier: GPL-2.0 */
/* Stands in for <kunit/device.h>. The case unregisters its device by itself. */
#ifndef _TPOOL_STANDIN_DEVICE_H
#define _TPOOL_STANDIN_DEVICE_H

#include <kunit/test.h>
#include <linux/device.h>

static inline struct device *kunit_device_register(struct kunit *test, const char *name)
{
	return root_device_register(name);
}

static inline void kunit_device_unregister(struct kunit *test, struct device *dev)
{
	root_device_unregister(dev);
}

#endif /* _TPOOL_STANDIN_DEVICE_H */
