# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# slow: debug
# modules: tests/ops/tpool_puppet
# files: tests/ops/puppet.sh
# guest: --single --cpus 2
#
# Tracepoints and debugfs.

# shellcheck source=tests/ops/puppet.sh
. /files/puppet.sh

TRACING=/sys/kernel/tracing
DEBUG=/sys/kernel/debug/tpool

setup() {
	load tpool_puppet
	puppet create p
}

start_tracing() {
	# Unlike the default clock, this orders the events of different CPUs.
	echo counter >$TRACING/trace_clock
	: >$TRACING/trace
	echo 1 >$TRACING/events/tpool/enable
	trap 'echo 0 >$TRACING/events/tpool/enable' EXIT
}

# The events so far, without the addresses of tasks.
events() {
	sed -n 's/ task=[^ ]*//; s/.*: tpool_\([a-z_]*\): /\1 /p' $TRACING/trace
}

# total COLUMN [BOUND]: the samples in the histogram of p, or in its buckets up to BOUND.
total() {
	awk -v column="$1" -v bound="${2-}" '
	$1 ~ /^[0-9]+$/ && (bound == "" || $1 <= bound + 0) { sum += $column }
	$1 == "inf" && bound == "" { sum += $column }
	END { print sum + 0 }' $DEBUG/p/latency
}

test_life_of_a_task_and_its_worker() {
	start_tracing
	puppet quick p
	puppet destroy p
	assert_eq "$(events)" "submit pool=p function=puppet_quick [tpool_puppet]
worker_start pool=p
run_start pool=p function=puppet_quick [tpool_puppet]
run_end pool=p function=puppet_quick [tpool_puppet]
worker_exit pool=p"
	assert_eq "$(grep -o 'task=[^ ]*' $TRACING/trace | sort -u | wc -l)" 1 "the number of tasks"
	assert_match "$(grep tpool_run_start $TRACING/trace)" '^ *tp/p/'
}

test_tasks_that_never_run() {
	stick p
	start_tracing
	puppet cancel p
	echo 1 >"$POOLS/p/queue_capacity"
	puppet nap p
	assert_fails puppet quick p 2>/dev/null
	echo discard_oldest >"$POOLS/p/policy"
	puppet quick p
	echo discard >"$POOLS/p/policy"
	puppet stick p
	assert_eq "$(events | grep -v ^submit)" "cancel pool=p function=puppet_quick [tpool_puppet]
reject pool=p function=puppet_quick [tpool_puppet] err=-11
drop pool=p function=puppet_nap [tpool_puppet] why=evicted
drop pool=p function=puppet_stuck [tpool_puppet] why=rejected"
	assert_eq "$(events | grep -c ^submit)" 4 "the number of submit events"
}

test_an_expiry_is_traced() {
	stick p
	start_tracing
	echo 1 >"$POOLS/p/expire_after_ms"
	puppet quick p
	wait_until grep -q tpool_drop $TRACING/trace
	assert_eq "$(events | grep ^drop)" 'drop pool=p function=puppet_quick [tpool_puppet] why=expired'
}

test_inline_runs_are_traced() {
	stick p
	tpoolctl set p queue_capacity=direct policy=caller_runs
	start_tracing
	puppet quick p
	assert_eq "$(events | cut -d' ' -f1 | xargs)" 'submit run_start run_end'
}

test_filter_by_pool_and_read_after_it_is_gone() {
	puppet create '%s%n'
	start_tracing
	echo 'pool == "%s%n"' >$TRACING/events/tpool/filter
	puppet quick p 5
	puppet quick '%s%n' 3
	puppet destroy p
	puppet destroy '%s%n'
	assert_eq "$(events | grep -c '^run_end pool=%s%n ')" 3
	assert_eq "$(events | grep -c pool=p)" 0
}

test_workers_names_a_stuck_task() {
	stick p
	usleep 200000
	# shellcheck disable=SC2046 # into words
	set -- $(tail -n +2 $DEBUG/p/workers | tr -d '[]')
	assert_eq "$#: $2 $4 $5" '5: running puppet_stuck tpool_puppet'
	assert_match "$(cat "/proc/$1/comm")" '^tp/p/'
	# Less than the sleep, since the kernel counts this in ticks.
	assert test "$3" -ge 150
	assert_match "$(tpoolctl workers p)" "^ *$1 +running +[0-9]+ +puppet_stuck \[tpool_puppet\]$"

	puppet release p
	wait_until grep -qE "^$1 idle [0-9]+ -$" $DEBUG/p/workers
}

test_histograms_start_empty() {
	assert_eq "$(sed -n '1,2p;$p' $DEBUG/p/latency | xargs)" \
		'sampling 128 below_us wait run sum_us 0 0'
	assert_eq "$(sed '1,2d;$d' $DEBUG/p/latency)" \
		"$(for i in $(seq 0 30); do echo "$((1 << i)) 0 0"; done; echo inf 0 0)"
}

# Each task waits for at least 100 ms and then runs for at least 3 ms.
test_histograms_measure_wait_and_run() {
	stick p
	puppet nap p 512
	usleep 100000
	puppet release p
	puppet drain p

	samples=$(total 2)
	# One in 128, though not at even steps.
	assert_match "$samples" '^[3-6]$'
	assert_eq "$(total 3)" "$samples" "the number of run times"
	# One sample may be of the stuck task, which hardly waited.
	assert test "$(total 2 65536)" -le 1
	assert_eq "$(total 3 2048)" 0 "the number of short runs"
	# shellcheck disable=SC2046 # into words
	set -- $(tail -n 1 $DEBUG/p/latency)
	assert test "$2" -ge $(((samples - 1) * 100000))
	assert test "$3" -ge $((samples * 3000))
}

test_debugfs_goes_with_the_pool() {
	exec 3<$DEBUG/p/workers 4<$DEBUG/p/latency 5<$DEBUG/p/queue 6<$DEBUG/p/shards
	puppet destroy p
	assert test ! -e $DEBUG/p
	assert_fails cat <&3 2>/dev/null
	assert_fails cat <&4 2>/dev/null
	assert_fails cat <&5 2>/dev/null
	assert_fails cat <&6 2>/dev/null
}
