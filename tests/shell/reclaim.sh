# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# A TPOOL_MEM_RECLAIM pool when there is no memory even for a kworker.
#
# kernels: debug
# modules: tests/faults/tpool_starved
# files: tests/faults/scenario.sh

# shellcheck source=tests/faults/scenario.sh
. /files/scenario.sh

test_a_reclaim_pool_sheds_and_is_destroyed_while_no_kworker_can_be_made() {
	allow_failing_allocations
	use tpool_starved
	play destroy_without_kworkers
}
