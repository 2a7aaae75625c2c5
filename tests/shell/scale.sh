# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# modules: tests/scale/tpool_scale
# kernels: 6.12
# guest: --cpus 1 --icount
#
# On the instruction clock, time can be judged however loaded the host is. The
# module measures how long interrupts stay off, and the soft lockup detector, at
# its strictest, reports two seconds without a reschedule.

setup() {
	echo 1 >/proc/sys/kernel/watchdog_thresh
	assert_file /proc/sys/kernel/soft_watchdog 1
	# Or the page allocator moves thousands of pages at a time, with interrupts off.
	echo 1000000 >/proc/sys/vm/percpu_pagelist_high_fraction
}

# play SCENARIO [PARAMETER]
play() {
	log_clear
	load tpool_scale scenario="$1" ${2:+"$2"} || fail "$*: $(dmesg | tail -n 30)"
	assert_log "tpool_scale: $1: 0 failures"
	assert_no_log 'soft lockup'
	rmmod tpool_scale
	assert_eq "$(ls "$POOLS")" default "the list of pools"
	assert_eq "$(cat /proc/[0-9]*/comm 2>/dev/null | grep -c ^tp/scale)" 0 "the count of workers"
}

play_each_order() {
	for order in fifo lifo priority; do
		play "$1" order=$order
	done
}

test_a_long_stretch_with_interrupts_off_is_noticed() {
	assert_fails load tpool_scale scenario=hog 2>/dev/null
	assert_log 'expected irqs_off_ns <'
}

test_a_thousand_pools() {
	play pools
}

test_the_most_workers() {
	play workers
}

test_a_million_run_in_order() {
	play_each_order run
}

test_a_million_cancelled() {
	play_each_order cancel
}

test_a_million_evicted() {
	play_each_order evict
}

test_a_million_dropped() {
	play_each_order drop
}

test_a_million_counted_by_function() {
	for order in fifo priority; do
		play survey order=$order
		assert_match "$(cat /tmp/queue)" '^1000000 job_run \[tpool_scale\]$'
	done
}
