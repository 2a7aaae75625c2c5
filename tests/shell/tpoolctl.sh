# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# slow: debug
# modules: tests/ops/tpool_puppet
# files: tests/ops/puppet.sh
#
# tpoolctl against the live module. "make test-formats" has its JSON and metrics
# read by real parsers.

# shellcheck source=tests/ops/puppet.sh
. /files/puppet.sh

setup() {
	load tpool_puppet
	puppet create p
}

# fake FILE VALUE: FILE seems to hold that, until the test ends.
fake() {
	echo "$2" >"/tmp/fake-${1##*/}"
	mount --bind "/tmp/fake-${1##*/}" "$1"
	faked="${faked-} $1"
	trap 'umount $faked' EXIT
}

settings() {
	(cd "$POOLS/p" && cat core_size max_size nice queue_capacity cpus queue_order policy)
}

test_list_and_show() {
	tpoolctl set p max_size=3 queue_capacity=8 policy=block
	stick p
	puppet quick p 5
	assert_match "$(tpoolctl list)" '^p +running +1 +1/3 +1 +5/8 +block$'

	# These two move by themselves.
	fake "$POOLS/p/stats/oldest_run_ms" 123
	fake "$POOLS/p/stats/cpu_time_us" 456
	shown=$(tpoolctl show p | awk '/^  / { print $1, $2 }' | sort)
	live=$(cd "$POOLS/p" && grep -rs . . | grep -v '^./state:' |
	       sed 's,.*/,,; s/:.*\[\(.*\)\].*/:\1/; s/:/ /' | sort)
	assert_eq "$shown" "$live"
}

check_name() {
	tpoolctl set -- "$1" nice=7
	read -r nice <"$POOLS/$1/nice"
	assert_eq "$nice" 7
	case $listed in
	*" $1 "*) ;;
	*) fail "'$1' is not among:$listed" ;;
	esac
	shown=$(tpoolctl show -- "$1")
	assert_eq "${shown%% (running)*}" "$1"
}

test_names_are_only_text() {
	refused 1 "no pool is named '*'" tpoolctl show '*'
	refused 1 "no pool is named '..'" tpoolctl show ..
	refused 1 "no pool is named 'p/stats'" tpoolctl show p/stats
	each_awkward_name puppet create
	listed=" $(tpoolctl list | cut -d' ' -f1 | tr '\n' ' ')"
	each_awkward_name check_name
	assert_file "$POOLS/p/nice" 0
	refused 1 '%s%n%: cannot set nice=99' tpoolctl set %s%n% nice=99
}

test_set_orders_the_sizes() {
	for sizes in '020 20' '2 4'; do
		tpoolctl set p "max_size=${sizes#* }" "core_size=${sizes% *}"
		assert test "$(cat "$POOLS/p/core_size")" -eq "${sizes% *}"
		assert_file "$POOLS/p/max_size" "${sizes#* }"
	done
	assert_no_log 'tpool: p: '
	tpoolctl set p prestart=1 core_size=3 max_size=3
	assert_file "$POOLS/p/stats/threads" 3
}

test_set_takes_values_as_typed() {
	tpoolctl set p "Core-Size= 5$(printf '\r')" ' MAX_SIZE = 6 ' policy=Discard-Oldest nice=-3
	assert_eq "$(settings | head -n 3 | xargs)" '5 6 -3'
	assert_match "$(cat "$POOLS/p/policy")" '\[discard_oldest\]'
}

test_set_puts_old_values_back_and_says_why() {
	before=$(settings)
	refused 1 'the old settings stand' tpoolctl set p policy=custom core_size=4 max_size=9 \
		nice=5 queue_capacity=3 cpus=0 queue_order=lifo
	assert_eq "$(settings)" "$before"
	cause=$(dmesg | sed -n 's/.*tpool: p: policy: //p')
	assert_eq "$(echo "$said" | head -n 1)" "tpoolctl: p: cannot set policy=custom: ${cause:?}"

	stick p
	puppet quick p
	refused 1 'cannot set queue_order=priority' tpoolctl set p queue_order=priority nice=5
	refused 1 'cannot set core_size=9' tpoolctl set p core_size=9 max_size=8
	assert_eq "$(settings)" "$before"
}

test_set_does_not_give_an_old_reason() {
	refused 1 'cannot set nice=99' tpoolctl set p nice=99
	dmesg >/tmp/stale
	refused 1 'nice=x: Invalid argument' with 'dmesg() { cat /tmp/stale; }' set p nice=x
}

test_set_checks_before_it_writes() {
	puppet create_locked q
	refused 1 'max_size is locked' tpoolctl set q nice=5 max_size=2
	refused 2 "no setting is named 'state'" tpoolctl set q nice=5 state=x
	refused 2 "no setting is named '../p/nice'" tpoolctl set q nice=5 ../p/nice=5
	refused 2 'nice is given twice' tpoolctl set q nice=5 nice=6
	refused 2 "'6' is not KEY=VALUE" tpoolctl set q nice=5 6
	assert_file "$POOLS/q/nice" 0
}

test_top() {
	puppet create renewed
	puppet quick renewed
	puppet drain renewed
	tpoolctl set p queue_capacity=10
	# The pause between the two samples becomes two seconds' worth of work.
	echo '100.00 0' >/tmp/uptime
	mount --bind /tmp/uptime /proc/uptime
	trap 'umount /proc/uptime' EXIT
	# shellcheck disable=SC2016 # for eval
	table=$(with 'sleep() {
		for i in 1 2 3 4; do puppet quick p 10; puppet drain p; done
		stick p
		puppet quick p 10
		for i in 1 2 3 4 5 6; do puppet quick p 2>/dev/null; done
		echo 20 >$POOLS/p/queue_capacity
		puppet destroy renewed; puppet create renewed; puppet create new
		echo "102.00 0" >/tmp/uptime
	}' top -n 1)
	assert_match "$table" '^p +1/1 +1 +10/20 \[#{5}\.{5}\] +0 +20 +3 +0 +[-0-9.ms]+ +0 +[0-9]+$'
	assert_match "$table" '^new +0/1 +0 +0/inf +0 +- +- +- +- +0 +-$'
	assert_match "$table" '^renewed +0/1 +0 +0/inf +0 +- '
	assert_eq "$(tpoolctl top -d 0.01 -n 2 | grep -c ^POOL)" 2
}

test_top_and_metrics_show_the_oldest_run_the_stalls_and_the_cpu_time() {
	fake /proc/uptime '100.00 0'
	fake "$POOLS/p/stats/oldest_run_ms" 12345
	fake "$POOLS/p/stats/stalls" 7
	fake "$POOLS/p/stats/cpu_time_us" 1000000
	table=$(with 'sleep() {
		echo "102.00 0" >/tmp/fake-uptime
		echo 4000000 >/tmp/fake-cpu_time_us
	}' top -n 1)
	assert_match "$table" ' DROP/s OLDEST STALLS CPU%$'
	assert_match "$table" '^p .* 12s +7 +150$'

	metrics=$(tpoolctl metrics)
	assert_match "$metrics" '^tpool_oldest_run_seconds\{pool="p"\} 12.345000$'
	assert_match "$metrics" '^tpool_stalls_total\{pool="p"\} 7$'
	assert_match "$metrics" '^tpool_cpu_time_seconds_total\{pool="p"\} 4.000000$'
}

test_top_gives_plain_snapshots_to_a_pipe() {
	rm -f /tmp/status
	{ tpoolctl top -d 0.01 2>&1; echo $? >/tmp/status; } | head -n 8 >/tmp/table
	assert_file /tmp/status 0
	assert_eq "$(cut -d' ' -f1 /tmp/table | xargs)" 'POOL default p POOL default p'
	assert_eq "$(tr -d '\n -~' </tmp/table | wc -c)" 0 "the number of control characters"
	# As from cron, which has no terminal at all.
	assert_match "$(setsid tpoolctl top -d 0.01 -n 1 </dev/null 2>&1)" '^p +0/1 '
	refused 1 'cannot write the table' sh -c 'tpoolctl top -d 0.01 >/dev/full'
}

test_settings_and_statistics_come_from_the_module() {
	tables=/sys/module/tpool
	fake $tables/settings "$(sed '/^nice /d; s/^poll_us number .*/poll_us number Fresh (default: 1) help/' \
		$tables/settings)"
	fake $tables/statistics "$(sed 's/^spawned counter/spawned gauge/' $tables/statistics)"
	refused 2 "no setting is named 'nice'" tpoolctl set p nice=1
	assert_match "$(tpoolctl --help)" '^ +poll_us +Fresh help$'
	assert_match "$(tpoolctl metrics)" '^# TYPE tpool_spawned gauge$'
}

test_set_knows_the_latency_settings_and_what_is_fixed() {
	tpoolctl set p grow_after_ms=5 Expire-After-MS=6 timer_slack_us=7
	assert_eq "$(cd "$POOLS/p" && cat grow_after_ms expire_after_ms timer_slack_us | xargs)" '5 6 7'
	refused 1 'scope is fixed when the pool is created' tpoolctl set p scope=cpu
	puppet create_locked q
	refused 1 'grow_after_ms is locked' tpoolctl set q grow_after_ms=1
}

test_latency() {
	assert_match "$(tpoolctl latency p)" '^Run time: no samples yet'
	puppet nap p 256
	puppet drain p
	assert_match "$(tpoolctl latency p)" '^Run time: p50 < [0-9.]+ m?s, .* [0-9] samples$'

	# Known counts, for the arithmetic.
	printf '%s\n' 'sampling 32' 'below_us wait run' '1 0 0' '2 50 0' '4 0 0' '8 49 98' \
		'2048 1 0' 'inf 0 2' 'sum_us 1500 250000' >/tmp/latency
	chart=$(with 'cat() { command cat /tmp/latency; }' latency p)
	assert_match "$chart" '^Queue wait: p50 < 2 us, p99 < 8 us, mean 15 us, 100 samples$'
	assert_match "$chart" '^Run time: p50 < 8 us, p99 >= 2.0 ms, mean 2.5 ms, 100 samples$'
	assert_match "$chart" '^ +< 2 us +50 \|#{50}$'
	assert_match "$chart" '^ +< 4 us +0 \|$'
}

test_pool_that_vanishes() {
	gone="pool 'p' was destroyed while in use"
	# With a file already open, after others have been read.
	# shellcheck disable=SC2016 # for eval
	in_read='read() { [ "$pool/${key-}" != p/nice ] || puppet destroy p; command read "$@"; }'

	refused 1 "$gone" with "$in_read" show --json p
	assert_eq "$said" "tpoolctl: $gone"
	for command in list metrics; do
		puppet create p
		refused 0 "$gone" with "$in_read" $command
		assert_match "$said" default
		assert_eq "$(echo "$said" | grep -cE '^p |"p"')" 0
	done
	puppet create p
	refused 1 "$gone" with 'dmesg() { puppet destroy p; }' set p nice=1
	puppet create p
	# shellcheck disable=SC2016 # for eval
	refused 1 "$gone" with 'cat() { puppet destroy p; command cat "$@"; }' latency p
}

test_without_privileges() {
	refused 1 'only root can change' su nobody -c 'tpoolctl set p nice=1'
	refused 1 'only root can read' su nobody -c 'tpoolctl latency p'
	refused 0 'tpool_threads{pool="p"} 0' su nobody -c 'tpoolctl metrics'
}

test_without_debugfs_or_the_module() {
	refused 1 'debugfs is not mounted' \
		unshare -m sh -c 'umount /sys/kernel/debug && tpoolctl workers p'
	refused 1 'module is not loaded' with 'sleep() { unload_all; }' top
	refused 1 'module is not loaded' tpoolctl list
	refused 0 'Usage: tpoolctl' tpoolctl --help
}

test_misuse() {
	refused 2 'a command is needed' tpoolctl
	refused 2 "unknown command 'lost'" tpoolctl lost
	refused 2 'show needs one pool' tpoolctl show
	refused 2 'at least one KEY=VALUE' tpoolctl set p
	refused 2 "top has no option '--json'" tpoolctl top --json
	refused 2 "not '0.0'" tpoolctl top -d 0.0
	refused 2 '-n needs a number' tpoolctl top -n
}

test_a_pool_that_is_shut_down_refuses_a_prestart() {
	puppet shutdown p
	refused 1 prestart tpoolctl set p prestart=1
	assert_log 'tpool: p: prestart: the pool is shut down'
	assert_file "$POOLS/p/stats/threads" 0
}
