#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# The torture's half in user space, for a guest with nothing loaded. While
# tpool_torture.ko works the API for $DURATION seconds, this rewrites and reads
# the pools' files, takes CPUs off and on, and runs the freezer; User Mode Linux
# can do neither of the last two. It ends with one verdict line. Needs
# check-log.awk and own-races.awk in /files.

# shellcheck source=tests/shell/lib.sh
. /lib.sh

VERDICT=/sys/module/tpool_torture/parameters/verdict
KCSAN=/sys/kernel/debug/kcsan
CPUS=/sys/devices/system/cpu

# These stay within MAX_WORKERS and MIN_EXPIRY_MS of torture.h.
SETTINGS="core_size=0 core_size=1 core_size=3 max_size=1 max_size=3 max_size=6
keepalive_ms=0 keepalive_ms=2 keepalive_ms=60000 allow_core_timeout=0 allow_core_timeout=1
queue_capacity=direct queue_capacity=1 queue_capacity=8 queue_capacity=unbounded
queue_order=fifo queue_order=lifo queue_order=priority growth=queue_first growth=threads_first
policy=abort policy=discard policy=discard_oldest policy=caller_runs policy=block policy=custom
nice=-5 nice=0 nice=5 rt_priority=0 rt_priority=0 rt_priority=1 poll_us=0 poll_us=200
grow_after_ms=0 grow_after_ms=1 grow_after_ms=10 timer_slack_us=0 timer_slack_us=2000
expire_after_ms=0 expire_after_ms=0 expire_after_ms=2 expire_after_ms=20
cpus=0 cpus=1 cpus=2-3 cpus=0-3 prestart=1"

is_running() {
	read -r _ <$VERDICT && return 1
	[ ! -s $work/failures ]
}

is_user_mode() {
	grep -q 'User Mode Linux' /proc/cpuinfo
}

note_failure() {
	echo "$*" >>$work/failures
}

# pick WORD...: sets $picked to one of them.
pick() {
	# shellcheck disable=SC3028 # busybox has RANDOM
	shift $((RANDOM % $#))
	picked=$1
}

# A pool may be gone by now, or refuse the value. Those named calm* are left alone.
rewrite_setting() {
	pick "$POOLS"/default "$POOLS"/torture*
	pool=$picked
	# shellcheck disable=SC2086 # a list of words
	pick $SETTINGS
	echo "${picked#*=}" 2>/dev/null >"$pool/${picked%=*}"
}

read_files() {
	pick "$POOLS"/*
	cat "$picked"/[!ps]* "$picked"/po* "$picked/scope" "$picked/state" "$picked"/stats/* \
		"/sys/kernel/debug/tpool/${picked##*/}"/* >/dev/null 2>&1 && usleep 100000
}

cycle_cpu() {
	pick $CPUS/cpu[1-9]*/online
	# The freezer keeps CPUs as they are while it runs.
	echo 0 2>/dev/null >"$picked" || { sleep 1; return 1; }
	usleep 300000
	wait_until bring_back "$picked"
	sleep 1
}

bring_back() {
	echo 1 2>/dev/null >"$1"
}

freeze() {
	sleep 2
	echo freeze >/sys/power/state || note_failure "the freezer failed"
}

# disturb NAME FUNCTION: repeat it in the background, and count its successes.
disturb() {
	stream=$((stream + 1))
	(
		# shellcheck disable=SC3028
		RANDOM=$((SEED + stream))
		times=0
		while is_running; do
			! "$2" || times=$((times + 1))
		done
		echo "$1=$times" >"$work/count.$1"
	) &
}

# Emptied often, since a long run would overflow the kernel's buffer.
check_log() {
	dmesg -c | awk -f /files/own-races.awk >$work/log
	# Under KCSAN the console does not show a failure's stack.
	[ ! -e $KCSAN ] || sed -n '/tpool_torture: after/,$p' $work/log
	{ echo "guest: script starts"; cat $work/log; } | awk -f /files/check-log.awk ||
		note_failure "the kernel reported: $(grep -m1 -E 'BUG|WARNING|INFO|SAN' $work/log)"
}

work=/tmp/torture
stream=0
rm -rf $work
mkdir $work
[ "$(nproc)" -ge 4 ] || fail "the torture needs four CPUs"
if ! is_user_mode; then
	echo freezer >/sys/power/pm_test || fail "the kernel cannot test the freezer"
	echo 1 >/sys/module/suspend/parameters/pm_test_delay
fi

# KCSAN finds races in the kernel itself too, so this script judges its reports.
if [ -e $KCSAN ]; then
	dmesg -n 3
	# Ten times the usual share of accesses is watched, since few of them are tpool's.
	echo 400 >/sys/module/kcsan/parameters/skip_watch || fail "KCSAN cannot be tuned"
	echo on >$KCSAN
fi
log_clear
load tpool core_size=2 max_size=6 queue_capacity=8 stall_warn_s=1 ${PARAMETERS:+"$PARAMETERS"} ||
	fail "tpool does not load"
load tpool_torture seconds="$DURATION" seed="$SEED" stall_seconds="${STALL_SECONDS:-60}" ||
	fail "tpool_torture does not load"

disturb writes rewrite_setting
disturb reads read_files
if ! is_user_mode; then
	disturb hotplugs cycle_cpu
	disturb freezes freeze
fi
while is_running; do
	sleep 1
	check_log
done

# After a failure, the module and the disturbers may be stuck for good.
wait_until grep -q . $VERDICT
counts=$(sed -n 1p $VERDICT)
failure=$(sed -n 2p $VERDICT)
[ -z "$failure" ] || grep -s . "$POOLS"/*/state "$POOLS"/*/stats/threads \
	"$POOLS"/*/stats/active "$POOLS"/*/stats/queued /sys/kernel/debug/tpool/*/[!l]*
if [ -z "$failure" ] && [ ! -s $work/failures ]; then
	wait
	counts="$counts $(cat $work/count.* | xargs)"
	! echo "$counts" | grep -qE ' (ran|hardirqs|softirqs)=0' || note_failure "nothing was tested"
	unload_all || note_failure "the modules do not unload"
fi
[ ! -e $KCSAN ] || echo off >$KCSAN
check_log
dmesg -n 7

[ "$failure" ] || [ ! -s $work/failures ] || failure=$(sed -n 1p $work/failures)
if [ "$failure" ]; then
	echo "torture: FAILURE seed=$SEED seconds=$DURATION $counts: $failure"
	exit 1
fi
echo "torture: SUCCESS seed=$SEED seconds=$DURATION $counts"
