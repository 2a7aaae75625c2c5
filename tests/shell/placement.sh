# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# Workers keep out of isolated CPUs and cpuset partitions, and one that its own
# pool starves holds nobody up. CPUs 0 to 2 are for housekeeping. RCU's threads
# outrank the spinning task, or on PREEMPT_RT it would stop hotplug by itself.
#
# guest: --single --cpus 5 --append nohz_full=3 --append isolcpus=4
# guest: --append rcutree.kthread_prio=2
# not-on: um um-debug
# modules: tests/faults/tpool_placed
# files: tests/faults/scenario.sh

# shellcheck source=tests/faults/scenario.sh
. /files/scenario.sh

PLACED=$POOLS/placed
CGROUPS=/sys/fs/cgroup

setup() {
	use tpool_placed
}

# assert_runs_on POOL TASKS CPU...: that many tasks at once may run on just these.
assert_runs_on() {
	play "visit_$1" "$2"
	what="the mask of $2 workers of $1"
	shift 2
	mask=0
	for cpu; do
		mask=$((mask | 1 << cpu))
	done
	assert_eq "$(cat "$scenarios/allowed")" $mask "$what"
}

test_workers_keep_off_isolated_cpus() {
	assert_file "$POOLS/default/cpus" 0-2
	assert_file "$PLACED/cpus" 0-2
	assert_runs_on default 3 0 1 2
	assert_runs_on placed 3 0 1 2
}

test_default_sizes_count_only_the_cpus_that_are_used() {
	assert_file "$POOLS/default/core_size" 3
	assert_file "$POOLS/default/max_size" 12
	unload_all
	load tpool cpus=1,3
	assert_file "$POOLS/default/core_size" 2
	assert_file "$POOLS/default/max_size" 8
}

test_a_pool_that_asks_for_an_isolated_cpu_gets_it() {
	echo 3 >"$PLACED/cpus"
	assert_runs_on placed 1 3
	echo 4 >"$PLACED/cpus"
	assert_runs_on placed 2 4
}

# The partition takes CPU 2.
make_partition() {
	[ -e $CGROUPS/cgroup.procs ] || mount -t cgroup2 none $CGROUPS
	echo +cpuset >$CGROUPS/cgroup.subtree_control
	mkdir $CGROUPS/partition
	trap remove_partition EXIT
	echo 2 >$CGROUPS/partition/cpuset.cpus
	echo root >$CGROUPS/partition/cpuset.cpus.partition
	assert_file $CGROUPS/partition/cpuset.cpus.partition root
	# The newest kernels keep kthreads, and so workers, out of isolated partitions only.
	kthreadd_mask=0x$(sed -n 's/^Cpus_allowed:.//p' /proc/2/status)
	if [ $((kthreadd_mask & 1 << 2)) != 0 ]; then
		echo isolated >$CGROUPS/partition/cpuset.cpus.partition
		assert_file $CGROUPS/partition/cpuset.cpus.partition isolated
	fi
}

remove_partition() {
	trap - EXIT
	echo member >$CGROUPS/partition/cpuset.cpus.partition
	rmdir $CGROUPS/partition
}

test_a_mask_holds_while_a_partition_comes_and_goes() {
	echo 1 >"$PLACED/cpus"
	assert_runs_on placed 2 1
	make_partition
	assert_runs_on placed 3 1
	remove_partition
	assert_runs_on placed 4 1
}

test_an_isolated_cpu_that_was_asked_for_outlasts_a_partition() {
	echo 3 >"$PLACED/cpus"
	assert_runs_on placed 1 3
	make_partition
	assert_runs_on placed 2 3
	remove_partition
	assert_runs_on placed 2 3
}

test_pools_with_no_mask_of_their_own_keep_out_of_a_partition() {
	assert_runs_on default 1 0 1 2
	make_partition
	assert_runs_on default 1 0 1
	assert_runs_on default 3 0 1
	assert_runs_on placed 2 0 1
	assert_runs_on new_pool 2 0 1
	remove_partition
	assert_runs_on default 3 0 1 2
	assert_runs_on placed 2 0 1 2
}

test_a_cpu_that_comes_online_lets_no_worker_into_a_partition() {
	make_partition
	assert_runs_on placed 2 0 1
	echo 0 >/sys/devices/system/cpu/cpu1/online
	echo 1 >/sys/devices/system/cpu/cpu1/online
	assert_runs_on placed 2 0 1
}

# A task spins on CPU 4, and a second worker with the same priority waits for it.
starve_a_worker() {
	echo 4 >"$PLACED/cpus"
	echo 1 >"$PLACED/rt_priority"
	play starve_a_new_worker
}

test_root_can_lower_the_priority_of_a_pool_that_starves_its_worker() {
	starve_a_worker
	echo 0 >"$PLACED/rt_priority"
	wait_for_file "$PLACED/stats/completed" 1
	play expect_it_still_spins
}

test_a_task_for_an_idle_worker_that_is_starved_is_reported() {
	echo 1 >/sys/module/tpool/parameters/stall_warn_s
	assert_runs_on placed 2 0 1 2
	starve_a_worker
	wait_until log_has 'tpool: placed: stalled: '
	play expect_it_still_spins
}

test_root_can_look_at_it_and_give_it_another_cpu() {
	starve_a_worker
	grep -r . "$PLACED/cpus" "$PLACED/stats" /sys/kernel/debug/tpool/placed >/dev/null
	echo 1,4 >"$PLACED/cpus"
	play expect_it_still_spins
}

test_a_prestart_that_waits_for_starved_workers_holds_up_no_other_write() {
	starve_a_worker
	echo 4 >"$PLACED/core_size"
	echo 1 >"$PLACED/prestart" &
	wait_for_file "$PLACED/stats/threads" 4
	echo 0 >"$PLACED/rt_priority"
	assert wait $!
	play expect_it_still_spins
}

test_cpu_hotplug_and_other_pools_go_on_beside_a_starved_worker() {
	starve_a_worker
	echo 0 >/sys/devices/system/cpu/cpu2/online
	echo 1 >/sys/devices/system/cpu/cpu2/online
	assert_runs_on new_pool 1 0 1 2
	play expect_it_still_spins
}
