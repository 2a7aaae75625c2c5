# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# Lockdep reports once in a boot, so this test has a suite to itself.
#
# kernels: debug
# guest: --cpus 1 --memory 256
# alone: it switches lockdep off
# slow: debug
# modules: tests/faults/tpool_careless
# files: tests/faults/scenario.sh

# shellcheck source=tests/faults/scenario.sh
. /files/scenario.sh

test_cancel_sync_under_a_lock_that_a_task_takes_is_reported() {
	assert_deadlock_is_foreseen cancel_under_lock 'tpool task'
}
