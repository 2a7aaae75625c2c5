# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# The kernel reports a wait as hung only if the pool has stopped.
#
# not-on: um um-debug
# modules: tests/faults/tpool_patient
# files: tests/faults/scenario.sh

# shellcheck source=tests/faults/scenario.sh
. /files/scenario.sh

TIMEOUT=/proc/sys/kernel/hung_task_timeout_secs

setup() {
	use tpool_patient
	usual_timeout=$(cat $TIMEOUT)
	trap 'echo $usual_timeout >$TIMEOUT; play release; wait' EXIT
	echo 100 >/proc/sys/kernel/hung_task_warnings
}

# begin_waits SCENARIO: one process for each kind of wait, in $waiters.
begin_waits() {
	read -r count <"$scenarios/nr_waits"
	waiters=''
	for number in $(seq 0 $((count - 1))); do
		play "$1" "$number" &
		waiters="$waiters $!"
	done
	echo 2 >$TIMEOUT
}

end_waits() {
	for pid in $waiters; do
		assert wait "$pid"
	done
}

test_no_wait_is_reported_while_tasks_end() {
	begin_waits wait_behind_slow_tasks
	end_waits
	assert_no_log 'blocked for more than'
}

was_reported() {
	dmesg | grep -q "INFO: task .*:$1 blocked for more than"
}

see_every_wait_reported() {
	begin_waits wait_behind_a_stuck_task
	for pid in $waiters; do
		wait_until was_reported "$pid"
	done
	play release
	end_waits
}

test_every_wait_is_reported_when_none_does() {
	expect_warning 'INFO: task .* blocked for more than' see_every_wait_reported
}
