# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# System sleep and signals, for pools and for the processes that wait in them.
#
# modules: tests/faults/tpool_sleeper
# not-on: um um-debug
# files: tests/faults/scenario.sh

# shellcheck source=tests/faults/scenario.sh
. /files/scenario.sh

setup() {
	use tpool_sleeper
	echo 0 >/sys/module/suspend/parameters/pm_test_delay
}

# suspend_as_far_as STAGE
suspend_as_far_as() {
	echo "$1" >/sys/power/pm_test
	echo freeze >/sys/power/state || fail "the suspend failed: $(dmesg | tail -n 20)"
}

is_asleep() {
	grep -q '^State:.S' "/proc/$1/status"
}

test_waiting_processes_freeze_and_finish_after_the_thaw() {
	play fill
	trap 'play release; wait' EXIT
	play submit_with_timeout &
	submitter=$!
	play wait_for_future &
	waiter=$!
	wait_for_file "$POOLS/full/stats/blocked" 1
	wait_until log_has 'waiting for the future'
	wait_until is_asleep $waiter

	# Only the freezer is wanted here, not the module's suspend callback.
	suspend_as_far_as freezer
	wait_for_file "$POOLS/full/stats/blocked" 1
	play release
	assert wait $submitter
	assert wait $waiter
	play expect_latecomer_runs 1
}

test_a_frozen_pool_accepts_tasks_and_runs_them_only_after_the_thaw() {
	play start_freezable_worker
	suspend_as_far_as devices
	play expect_thawed_tasks_run
	assert_file "$POOLS/freezable/stats/caller_ran" 0
}

# assert_signal_ends SCENARIO SIGNAL STATUS
assert_signal_ends() {
	play fill
	trap 'play release; wait' EXIT
	play "$1" &
	wait_for_file "$POOLS/full/stats/blocked" 1
	kill "-$2" $!
	wait_for_file "$POOLS/full/stats/blocked" 0
	status=0
	wait $! 2>/dev/null || status=$?
	assert_eq $status "$3" "the submitter's exit status"

	play release
	play expect_latecomer_runs 0
	assert_file "$POOLS/full/stats/accepted" 2
}

test_a_blocked_submitter_can_be_killed_and_keeps_its_task() {
	assert_signal_ends submit_blocking KILL 137
}

test_a_submitter_with_a_timeout_can_be_stopped_and_keeps_its_task() {
	assert_signal_ends submit_with_timeout TERM 143
}
