# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# modules: samples/tpool_demo
#
# Workers as ps and the scheduler see them.

POOL=/sys/kernel/tpool/demo

# The fields of /proc/PID/stat.
STATE=3 NICE=19 RT_PRIORITY=40 POLICY=41
SCHED_NORMAL=0 SCHED_FIFO=1

setup() {
	load tpool_demo
	cd "$POOL" || exit
}

workers() {
	grep -ls '^tp/demo/' /proc/[0-9]*/comm | sed 's,/comm,,'
}

start_workers() {
	echo "$1" >core_size
	echo 1 >prestart
	wait_until workers_number "$1"
}

workers_number() {
	[ "$(workers | wc -l)" = "$1" ]
}

# all_have FIELD VALUE
all_have() {
	[ "$(workers | sed 's,$,/stat,' | xargs cut -d' ' -f"$1" | sort -u)" = "$2" ]
}

all_run_on() {
	[ "$(workers | sed 's,$,/status,' | xargs sed -n 's/^Cpus_allowed_list:.//p' |
		sort -u)" = "$1" ]
}

test_ps_names_each_worker_after_its_pool() {
	start_workers 3
	# shellcheck disable=SC2009 # what ps shows is the point
	assert_eq "$(ps -o comm | grep -E '^tp/demo/[0-9]+$' | sort -u | wc -l)" 3 "distinct names"
}

test_idle_workers_add_nothing_to_the_load() {
	start_workers 3
	wait_until all_have $STATE I
}

test_nice_reaches_present_and_future_workers() {
	start_workers 2
	echo 7 >./nice
	wait_until all_have $NICE 7
	start_workers 4
	wait_until all_have $NICE 7
	echo -20 >./nice
	wait_until all_have $NICE -20
}

test_rt_priority_reaches_present_and_future_workers() {
	start_workers 2
	echo 30 >rt_priority
	wait_until all_have $POLICY $SCHED_FIFO
	start_workers 4
	wait_until all_have $RT_PRIORITY 30
}

test_nice_is_back_once_rt_priority_is_off() {
	echo 30 >rt_priority
	start_workers 2
	echo 5 >./nice
	wait_until all_have $POLICY $SCHED_FIFO
	echo 0 >rt_priority
	wait_until all_have $POLICY $SCHED_NORMAL
	wait_until all_have $NICE 5
}

test_cpus_reaches_present_and_future_workers() {
	start_workers 2
	echo 1,3 >cpus
	wait_until all_run_on 1,3
	start_workers 4
	wait_until all_run_on 1,3
	echo 0-2 >cpus
	wait_until all_run_on 0-2
}

test_another_pool_keeps_its_own_scheduling() {
	echo 9 >../default/nice
	echo 1 >../default/cpus
	start_workers 2
	wait_until all_have $NICE 0
	wait_until all_run_on "$(cat /sys/devices/system/cpu/online)"
}
