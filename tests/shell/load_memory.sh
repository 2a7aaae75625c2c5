# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# Allocations that fail during insmod. The runner looks for leaks afterwards.
# With one CPU a load is fastest, and patching in a tracepoint is safe.
#
# kernels: debug
# guest: --cpus 1 --memory 512
# slow: debug
# modules: tests/faults/fail_load
# files: tests/faults/scenario.sh

# shellcheck source=tests/faults/scenario.sh
. /files/scenario.sh

FAIL_LOAD=/sys/module/fail_load/parameters

setup() {
	allow_failing_allocations
}

test_the_allocation_for_a_parameter_fails() {
	insmod /modules/fail_load.ko nth=1 from_parameters=1
	assert_fails insmod /modules/tpool.ko max_size=9
	assert_log "parameter .max_size'"
	assert_nothing_is_left
}

test_each_allocation_of_the_init_function_fails_in_turn() {
	insmod /modules/fail_load.ko
	nth=0 refusals=0 reached=Y
	while [ "$reached" = Y ]; do
		nth=$((nth + 1))
		echo $nth >$FAIL_LOAD/nth
		if insmod /modules/tpool.ko max_size=9 2>/dev/null; then
			read -r size <"$POOLS/default/max_size"
			assert_eq "$size" 9 "max_size with allocation $nth failing"
			rmmod tpool
		else
			refusals=$((refusals + 1))
		fi
		assert_fails test -e "$POOLS"
		assert_fails test -e /sys/kernel/debug/tpool
		read -r reached <$FAIL_LOAD/reached
	done
	echo "$nth loads, of which $refusals failed"
	assert test $refusals -gt 0
	assert_nothing_is_left
}
