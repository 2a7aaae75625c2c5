# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# Tasks, workers and CPUs that come and go under a pool's feet.
#
# slow: debug
# modules: tests/faults/tpool_burst tests/faults/tpool_flood tests/faults/tpool_unplug
# not-on: um um-debug
# files: tests/faults/scenario.sh

# shellcheck source=tests/faults/scenario.sh
. /files/scenario.sh

read_status_files() {
	files=$(find "$POOLS/flood" /sys/kernel/debug/tpool/flood -type f -perm -400)
	until [ -e /tmp/flood-is-over ]; do
		# shellcheck disable=SC2086 # a list of paths without spaces
		cat $files >/dev/null
		: >/tmp/flood-is-read
	done
}

test_status_files_are_read_while_tasks_free_themselves() {
	use tpool_flood
	rm -f /tmp/flood-is-*
	trap ': >/tmp/flood-is-over' EXIT
	read_status_files &
	reader=$!
	wait_until test -e /tmp/flood-is-read
	for _ in $(seq 20); do
		play submit 500
		assert_match "$(cat /sys/kernel/debug/tpool/flood/workers)" '^pid'
	done
	play expect_each_ran_once 10000
	: >/tmp/flood-is-over
	assert wait $reader
}

test_unloading_amid_births_and_retirements_leaves_nothing() {
	for _ in $(seq 20); do
		insmod /modules/tpool.ko
		for _ in 1 2 3 4 5 6 7 8 9; do
			insmod /modules/tpool_burst.ko
			rmmod tpool_burst
			assert_fails test -e "$POOLS/burst"
		done
		insmod /modules/tpool_burst.ko
		rmmod tpool_burst tpool
		assert_fails test -e "$POOLS"
	done
	assert_nothing_is_left
}

test_a_confined_pool_survives_its_cpu_going_off_and_on() {
	online=/sys/devices/system/cpu/cpu1/online
	use tpool_flood
	echo 1 >"$POOLS/flood/cpus"
	trap 'echo 1 >$online' EXIT
	for _ in $(seq 20); do
		play submit 250
		echo 0 >$online
		play submit 250
		echo 1 >$online
		play expect_task_runs_on 1
	done
	play expect_each_ran_once 10000

	assert_file "$POOLS/flood/cpus" 1
	assert_eq "$(worker_pids flood | wc -l)" 4 "the number of workers"
	for pid in $(worker_pids flood); do
		assert_match "$(cat "/proc/$pid/status")" '^Cpus_allowed_list:.1$'
	done
}

test_a_worker_is_not_sent_to_a_cpu_that_is_going_off() {
	use tpool_unplug
	play confine_to_departing_cpu 1
}
