# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# Allocations that fail. The runner looks for leaks afterwards.
#
# kernels: debug
# modules: tests/faults/tpool_starved
# files: tests/faults/scenario.sh

# shellcheck source=tests/faults/scenario.sh
. /files/scenario.sh

setup() {
	allow_failing_allocations
}

test_each_allocation_of_a_creation_fails_in_turn() {
	use tpool_starved
	play create
	assert_eq "$(ls "$POOLS")" default "the list of pools"
	assert_eq "$(ls /sys/kernel/debug/tpool)" default "the list of pools in debugfs"
}

test_each_allocation_of_a_reconfiguration_fails_in_turn() {
	use tpool_starved
	play reconfigure
}

# write_in_turn FILE OLD NEW
write_in_turn() {
	file=$POOLS/default/$1
	nth=0 refusals=0 unreached=0
	while [ "$unreached" = 0 ]; do
		nth=$((nth + 1))
		echo "$2" >"$file"
		# Files are opened first, so that only the write is starved.
		unreached=$(
			exec 3>"$file" 4<>/proc/self/fail-nth 2>/dev/null
			echo $nth >&4
			status=0
			echo "$3" >&3 || status=1
			read -r left <&4
			echo 0 >&4
			echo "$left $status"
		)
		if [ "${unreached#* }" = 0 ]; then
			assert_file "$file" "$3"
		else
			assert_file "$file" "$2"
			refusals=$((refusals + 1))
		fi
		unreached=${unreached% *}
	done
	assert test $refusals -gt 1
}

test_each_allocation_of_a_sysfs_write_fails_in_turn() {
	load tpool
	write_in_turn max_size 20 30
	write_in_turn cpus 0 1
}

test_each_allocation_of_a_new_worker_fails_in_turn() {
	use tpool_starved
	play spawn_starved

	kthreadd=/proc/$(pidof kthreadd)/fail-nth
	nth=0 unreached=0
	log_clear
	while [ "$unreached" = 0 ]; do
		nth=$((nth + 1))
		echo $nth >"$kthreadd"
		play spawn
		read -r unreached <"$kthreadd"
	done
	echo 0 >"$kthreadd"
	assert test $nth -gt 1
}

test_a_reclaim_pool_works_with_every_allocation_failing() {
	use tpool_starved
	play reclaim
}

test_another_pool_keeps_its_task_until_memory_is_back() {
	use tpool_starved
	play delay
}
