# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# modules: samples/tpool_hello samples/tpool_demo
#
# insmod and rmmod, of tpool and of its clients.

no_tpool_threads() {
	! grep -qsE '^(tp/|tpool|kworker/R-tpool)' /proc/[0-9]*/comm
}

test_loading_makes_the_default_pool_and_no_worker() {
	load tpool
	assert_eq "$(ls "$POOLS")" default "the list of pools"
	assert_file "$POOLS/default/state" running
	assert_file "$POOLS/default/stats/threads" 0
	assert_match "$(cat /sys/module/tpool/version)" '^[0-9]+\.[0-9]+\.[0-9]+$'
}

test_unloading_leaves_nothing_and_can_be_repeated() {
	for _ in 1 2 3 4 5; do
		load tpool
		echo 1 >"$POOLS/default/prestart"
		wait_for_file "$POOLS/default/stats/spawned" "$(nproc)"
		assert_fails no_tpool_threads
		rmmod tpool
		assert [ ! -e "$POOLS" ]
		assert [ ! -e /sys/kernel/debug/tpool ]
		wait_until no_tpool_threads
	done
}

# The suite "unload" has workers that are still being created.
test_unloading_ends_many_workers() {
	load tpool core_size=200
	echo 1 >"$POOLS/default/prestart"
	wait_for_file "$POOLS/default/stats/spawned" 200
	rmmod tpool
	wait_until no_tpool_threads
}

# Fails if anything but the unloading stopped it.
use_files_until_unloaded() {
	while echo 2 >"$POOLS/default/core_size" && read_file "$POOLS/default/stats/threads"; do
		: >/tmp/writing
	done
	! file_is /sys/module/tpool/initstate live
}

test_unloading_while_settings_are_read_and_written() {
	load tpool
	use_files_until_unloaded 2>/dev/null &
	wait_until [ -e /tmp/writing ]
	rmmod tpool
	assert wait $!
	rm /tmp/writing
	assert [ ! -e "$POOLS" ]
}

test_a_client_needs_tpool() {
	assert_fails insmod /modules/tpool_hello.ko 2>/dev/null
	assert_log 'Unknown symbol tpool_'
}

test_the_readme_client_runs_its_task_on_a_worker() {
	load tpool_hello
	assert_file "$POOLS/hello/max_size" 8
	rmmod tpool_hello
	assert_log 'hello from tp/hello/[0-9]+'
	assert [ ! -e "$POOLS/hello" ]
}

test_tpool_stays_while_it_has_a_client() {
	load tpool_demo
	assert_fails rmmod tpool 2>/dev/null
	echo 20 >/sys/kernel/debug/tpool_demo/burst
	assert_file "$POOLS/demo/stats/completed" 16
	rmmod tpool_demo
	rmmod tpool
}
