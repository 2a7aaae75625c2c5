# SPDX-License-Identifier: GPL-2.0
#
# What is done to zdata.c by hand, before the converter.

# The converter does not follow a cast, so name the member of the union that this one reaches.
s/(struct work_struct \*)work/\&container_of(work, struct z_erofs_decompressqueue, u.kthread_work)->u.work/
