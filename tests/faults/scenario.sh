# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# For the suites that drive the modules of this folder: see scenario.h.

# use MODULE: load it, and make it the one whose scenarios are played.
use() {
	load "$1"
	scenarios=/sys/kernel/debug/$1
}

# play SCENARIO [NUMBER]
play() {
	echo "${2:-0}" >"$scenarios/$1" || fail "scenario $*: $(dmesg | tail -n 5)"
}

# Only the tasks that ask for it are affected, so this can stay for later suites.
allow_failing_allocations() {
	failslab=/sys/kernel/debug/failslab
	echo 0 >$failslab/verbose
	echo N >$failslab/ignore-gfp-wait
	echo Y >$failslab/task-filter
	echo -1 >$failslab/times
	echo 100 >$failslab/probability

	# The checkers allocate as they see fit, which would shift the count of
	# /proc/PID/fail-nth from one attempt to the next.
	for cache in /sys/kernel/slab/*/failslab; do
		case $cache in
		*/kmemleak_* | */debug_objects_cache/*) ;;
		*) echo 1 >"$cache" ;;
		esac
	done
	echo Y >$failslab/cache-filter
}

# worker_pids POOL. A process may end between being listed and being read.
worker_pids() {
	grep -sl "^tp/$1/" /proc/[0-9]*/comm | cut -d/ -f3
}

assert_nothing_is_left() {
	assert_fails test -e "$POOLS"
	assert_fails test -e /sys/kernel/debug/tpool
	wait_until has_no_threads
}

# A thread that has been joined stays in /proc a little longer.
has_no_threads() {
	! grep -qsE '^(tp/|tpool_helper)' /proc/[0-9]*/comm
}

# assert_deadlock_is_foreseen SCENARIO CLASS: lockdep names the client's lock, and CLASS.
assert_deadlock_is_foreseen() {
	use tpool_careless
	expect_warning 'WARNING: possible circular locking dependency' play "$1"
	assert_log "\\($2\\)"
	assert_log 'client_lock'
	assert_log 'take_client_lock'
}
