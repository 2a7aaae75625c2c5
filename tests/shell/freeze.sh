# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# No call to tpool keeps the system from suspending, or hangs while it is suspended.
#
# guest: --single --cpus 2
# not-on: um um-debug
# modules: tests/faults/tpool_freezer tests/faults/tpool_frozen tests/faults/tpool_inliner
# files: tests/faults/scenario.sh

# shellcheck source=tests/faults/scenario.sh
. /files/scenario.sh

# suspend_devices [SECONDS]
suspend_devices() {
	echo "${1:-0}" >/sys/module/suspend/parameters/pm_test_delay
	echo devices >/sys/power/pm_test
	echo freeze >/sys/power/state || fail "the suspend failed: $(dmesg | grep 'task:tp/')"
}

test_tasks_that_wait_in_any_call_are_frozen_there_and_end_once() {
	use tpool_freezer
	play wait_for_ordinary_pools
	suspend_devices
	play expect_one_ending_each
}

test_tasks_that_begin_to_wait_after_their_time_is_up_are_frozen_too() {
	use tpool_freezer
	play wait_only_late_in_the_freeze
	suspend_devices
	play expect_one_ending_each
}

# assert_tasks_finish_first SCENARIO
assert_tasks_finish_first() {
	use tpool_freezer
	play "$1"
	play release_during_the_freeze 700
	suspend_devices
	play expect_one_ending_each
}

test_tasks_whose_waits_are_short_finish_before_devices_suspend() {
	assert_tasks_finish_first wait_for_ordinary_pools
}

test_they_finish_too_if_what_they_wait_for_is_freezable() {
	assert_tasks_finish_first wait_for_freezable_pools
}

test_an_inline_run_finishes_before_devices_suspend() {
	use tpool_inliner
	play run_inline 700
	suspend_devices
	play expect_one_suspend
}

test_a_suspend_callback_can_tune_and_destroy_frozen_pools() {
	use tpool_frozen
	play act_in_suspend
	suspend_devices
	play expect_one_suspend
}

test_a_resume_callback_can_tune_and_destroy_frozen_pools() {
	use tpool_frozen
	play act_in_resume
	suspend_devices
	play expect_one_suspend
}

test_a_frozen_pool_is_not_stalled() {
	use tpool_frozen
	echo 1 >/sys/module/tpool/parameters/stall_warn_s
	play submit_in_suspend
	suspend_devices 3
	play expect_one_suspend
	wait_for_file "$POOLS/waiting/stats/completed" 1
	assert_file "$POOLS/waiting/stats/stalls" 0
	assert_no_log stalled
}
