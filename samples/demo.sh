#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# What "make demo" runs in its guest. It fails if anything turns out otherwise.

set -e
# shellcheck source=tests/shell/lib.sh
. /lib.sh

POOL=/sys/kernel/tpool/demo
BURST=/sys/kernel/debug/tpool_demo/burst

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

printf '\nScene 2: a device that compresses on a pool, and holds its writer back\n\n'
sh /files/gzip-scene.sh

echo
run "rmmod tpool_demo tpool"
assert [ ! -e /sys/kernel/tpool ]
assert_file /proc/modules ""
printf '\nAll went as described, and every module is unloaded.\n'
