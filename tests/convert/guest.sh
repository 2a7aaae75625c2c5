#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# meaning.ko checks workqueue's promises as it loads. The original shows that the checks are right.

set -e
# shellcheck source=tests/shell/lib.sh
. /lib.sh

check() {
	log_clear
	insmod "/files/modules/$1/meaning.ko" || fail "$*: $(dmesg | grep meaning:)"
	echo "[PASSED] $*: $(dmesg | grep -o '[0-9]* checks')"
}

check original
unload_all

# Whatever root does to the default pool, it takes and runs all converted work.
for policy in abort discard discard_oldest caller_runs block; do
	load tpool core_size=1 max_size=1 queue_capacity=1 expire_after_ms=1 policy=$policy
	check converted "with the default pool's policy $policy"

	assert_fails sh -c "echo 2 >$POOLS/meaning_ordered/max_size" 2>/dev/null
	assert_fails sh -c "echo 1 >$POOLS/meaning_wide/queue_capacity" 2>/dev/null
	echo 8 >$POOLS/meaning_wide/max_size
	assert_file $POOLS/meaning_per_cpu/scope cpu
	assert_file $POOLS/meaning_reserved/stats/threads 1
	unload_all
done
