// SPDX-License-Identifier: GPL-2.0
// kernels: 6.12 6.12-rt
// guest: --single --cpus 8 --nodes 2
/* The cases of shard_test.c, with a shard for each of two nodes. */
#define REPEATED
#define SHARD_SCOPE TPOOL_SCOPE_NODE
#include "shard_test.c"

HARNESS_SUITE(node, cases);
