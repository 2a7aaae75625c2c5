#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# What "make demo" runs in its guest. It fails if anything turns out otherwise.

set -e
# shellcheck source=tests/shell/lib.sh
. /lib.sh

POOL=/sys/kernel/tpool/demo
BURST=/sys/kernel/debug/tpool_demo/burst
STREAM=/sys/kernel/debug/tpool_demo/stream

# Shows a command, and runs it.
run() {
	echo "  # $1"
	eval "$1"
}

# burst THREADS FIRST LATER DROPPED
burst() {
	run "echo 20 > $BURST"
	sed 's/^/  /' $BURST
	assert_file $BURST "threads: $1
started at once: $2
waited in the queue: $3
dropped: $4
refused: none"
}

# stream PATTERN: sets $waited to the longest wait.
stream() {
	run "echo 40 > $STREAM"
	sed 's/^/  /' $STREAM
	assert_match "$(cat $STREAM)" "^$1, dropped: 0, refused: 0$"
	waited=$(sed -n 's/longest wait: \(.*\) ms/\1/p' $STREAM)
}

printf '\nScene 1: twenty tasks meet a small pool, on Linux %s\n\n' "$(uname -r)"
run "insmod /modules/tpool.ko"
run "insmod /modules/tpool_demo.ko"
(cd $POOL && grep . core_size max_size queue_capacity keepalive_ms policy) | sed 's/^/  /'

printf '\nThe core fills first, then the queue, then the pool grows; the rest is dropped.\n'
burst 6 1-3,14-16 4-13 17-20

printf '\nAfter the keepalive, the pool is back to its core.\n'
wait_for_file $POOL/stats/threads 3
echo "  threads: $(cat $POOL/stats/threads) (largest: $(cat $POOL/stats/largest))"

printf '\nRetuned while it runs, it takes all twenty.\n'
run "echo 10 > $POOL/max_size"
burst 10 1-3,14-20 4-13 none

printf '\nScene 2: an operator names a latency, and the pool holds to it\n'
printf '\nA task comes every 20 ms and takes 60. With one worker, the waits grow and grow.\n'
run "tpoolctl set demo core_size=1 max_size=1 queue_capacity=100"
wait_for_file $POOL/stats/threads 1
run "tpoolctl set demo max_size=10"
stream 'threads: 1, served: 40, expired: 0'
unchecked=$waited

printf '\nTold to grow whenever a task has waited 50 ms, it finds the size that it needs.\n'
run "tpoolctl set demo grow_after_ms=50"
stream 'threads: ([2-9]|10), served: 40, expired: 0'
assert [ "$waited" -lt "$unchecked" ]

printf '\nWhere it may not grow, it can shed what has waited 100 ms, and serve the rest on time.\n'
run "tpoolctl set demo max_size=1 expire_after_ms=100"
wait_for_file $POOL/stats/threads 1
stream 'threads: 1, served: [1-9][0-9]*, expired: [1-9][0-9]*'
assert [ "$waited" -lt "$unchecked" ]

printf '\nScene 3: a device that compresses on a pool, and holds its writer back\n\n'
sh /files/gzip-scene.sh

echo
run "rmmod tpool_demo tpool"
assert [ ! -e /sys/kernel/tpool ]
assert_file /proc/modules ""
printf '\nAll went as described, and every module is unloaded.\n'
