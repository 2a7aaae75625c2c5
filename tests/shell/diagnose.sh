# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# modules: tests/ops/tpool_puppet
# files: tests/ops/puppet.sh
#
# An operator's questions: who fills a pool, what is it stuck on, and what does it cost?

# shellcheck source=tests/ops/puppet.sh
. /files/puppet.sh

DEBUG=/sys/kernel/debug/tpool
STATS=$POOLS/p/stats

setup() {
	load tpool_puppet
	puppet create p
}

# reaches FILE NUMBER
reaches() {
	read -r number <"$1"
	[ "$number" -ge "$2" ]
}

milliseconds() {
	IFS='. ' read -r seconds hundredths _ </proc/uptime
	echo $((seconds * 1000 + 1$hundredths * 10 - 1000))
}

test_the_queue_is_counted_by_function_with_the_commonest_first() {
	assert_file $DEBUG/p/queue 'count function'
	for order in fifo lifo priority; do
		puppet destroy p
		puppet create p
		echo $order >"$POOLS/p/queue_order"
		stick p
		puppet quick p 2
		puppet nap p 3
		puppet quick p 700
		puppet stick p
		assert_file $DEBUG/p/queue "count function
702 puppet_quick [tpool_puppet]
3 puppet_nap [tpool_puppet]
1 puppet_stuck [tpool_puppet]"
	done
	assert_match "$(tpoolctl queue p)" '^ +702  puppet_quick \[tpool_puppet\]$'
	puppet release p
	puppet drain p
	assert_file $DEBUG/p/queue 'count function'
}

test_the_queue_is_read_while_its_tasks_run_and_free_themselves() {
	stick p
	puppet nap p 300
	puppet release p
	while :; do
		awk 'NR > 1 && ($1 > 300 || $2 != "puppet_nap") { print; exit 1 }' $DEBUG/p/queue
		! file_is "$STATS/queued" 0 || break
	done
}

test_the_oldest_run_ages_and_is_forgotten() {
	assert_file "$STATS/oldest_run_ms" 0
	tpoolctl set p core_size=2 max_size=2
	began=$(milliseconds)
	stick p
	wait_until reaches "$STATS/oldest_run_ms" 300

	# A younger run changes nothing. Both clocks move in steps of up to 10 ms.
	puppet stick p
	read -r age <"$STATS/oldest_run_ms"
	assert test "$age" -ge 300
	assert test "$age" -le $(($(milliseconds) - began + 20))

	puppet release p
	puppet drain p
	assert_file "$STATS/oldest_run_ms" 0
}

test_a_task_that_its_submitter_runs_is_listed_and_ages() {
	tpoolctl set p queue_capacity=direct policy=caller_runs
	stick p
	puppet stick p &
	# The submitter holds the puppet's lock, so only a signal can end its task.
	trap 'kill $!' EXIT
	wait_until grep -qE "^$! inline [0-9]+ puppet_stuck \[tpool_puppet\]$" $DEBUG/p/workers
	assert_match "$(tpoolctl workers p)" "^ *$! +inline +[0-9]+ +puppet_stuck \[tpool_puppet\]$"
	trap - EXIT
	kill $!
	wait $! 2>/dev/null || true
	assert_fails grep inline $DEBUG/p/workers
	assert_file "$STATS/caller_ran" 1
}

test_cpu_time_is_the_workers_own_and_outlives_them() {
	puppet create bystander
	assert_file "$STATS/cpu_time_us" 0
	began=$(milliseconds)
	puppet spin p 2
	puppet drain p
	read -r used <"$STATS/cpu_time_us"
	assert test "$used" -ge 200000
	assert test "$used" -le $((($(milliseconds) - began + 20) * 1000))
	assert_file "$POOLS/bystander/stats/cpu_time_us" 0

	tpoolctl set p allow_core_timeout=1
	until file_is "$STATS/threads" 0; do
		assert reaches "$STATS/cpu_time_us" "$used"
	done
	assert reaches "$STATS/cpu_time_us" "$used"
}

test_a_sleeping_task_uses_no_cpu_time() {
	stick p
	wait_until grep -q '^State:.S' "/proc/$(awk 'NR == 2 { print $1 }' $DEBUG/p/workers)/status"
	# A thread shows as asleep a moment before it leaves its CPU.
	wait_until reaches "$STATS/oldest_run_ms" 100
	read -r before <"$STATS/cpu_time_us"
	read -r age <"$STATS/oldest_run_ms"
	wait_until reaches "$STATS/oldest_run_ms" $((age + 500))
	assert_fails reaches "$STATS/cpu_time_us" $((before + 250000))
}

test_a_stall_is_counted_and_logged() {
	echo 1 >/sys/module/tpool/parameters/stall_warn_s
	stick p
	puppet nap p 3
	wait_for_file "$STATS/stalls" 1
	wait_until log_has 'tpool: p: .*puppet_nap'
	assert_log 'tpool: p: stalled: '
	assert_log 'tpool: p: .*puppet_stuck'
	assert_match "$(tpoolctl top -d 0.01 -n 1)" '^p .* [0-9.]+s +1 +[0-9]+$'
	assert_file "$POOLS/default/stats/stalls" 0
}

# column NAME: of the table on standard input, from top to bottom.
column() {
	awk -v name="$1" 'NR == 1 { for (i = 1; i <= NF; i++) at[tolower($i)] = i; next }
			  { print $at[name] }' | xargs
}

test_each_shard_shows_its_own_load() {
	assert_eq "$(column queued <$DEBUG/p/shards)" 0

	puppet create_per_cpu q
	assert_file "$POOLS/q/scope" cpu
	for command in 'stick q' 'quick q 5'; do
		echo "$command" | taskset -c 1 tee /sys/module/tpool_puppet/parameters/command >/dev/null
	done
	wait_until grep -q puppet_stuck $DEBUG/q/workers
	assert_eq "$(column cpus <$DEBUG/q/shards)" '0 1 2 3'
	assert_eq "$(column threads <$DEBUG/q/shards)" '0 1 0 0'
	assert_eq "$(column queued <$DEBUG/q/shards)" '0 5 0 0'
	assert_eq "$(tpoolctl shards q | column active)" '0 1 0 0'
	assert_match "$(cat $DEBUG/q/queue)" '^5 puppet_quick '
}
