# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# kernels: debug um-debug
# modules: tests/ops/tpool_puppet tests/ops/spawn_gate
# files: tests/ops/puppet.sh
#
# Unloading tpool at a moment that only its test hooks can hold still.

# shellcheck source=tests/ops/puppet.sh
. /files/puppet.sh

GATE=/sys/module/spawn_gate/parameters

# waits_in_exit PID
waits_in_exit() {
	[ -e /sys/module/tpool ] || fail "tpool went while it was creating a worker"
	file_is /sys/module/tpool/initstate going && grep -q '^State:.[DI]' "/proc/$1/status"
}

has_no_workers() {
	! grep -qs '^tp/' /proc/[0-9]*/comm
}

test_unloading_waits_for_a_worker_that_is_being_created() {
	load tpool core_size=1 max_size=1
	load tpool_puppet
	load spawn_gate
	trap 'echo 1 >$GATE/open; wait' EXIT

	# The task is taken back, so that only the creation is left to wait for.
	puppet create default
	puppet quick default
	wait_for_file $GATE/holding Y
	puppet cancel_last default
	rmmod tpool_puppet
	for figure in threads=1 spawned=0 active=0 queued=0; do
		assert_file "$POOLS/default/stats/${figure%=*}" "${figure#*=}"
	done

	rmmod tpool &
	wait_until waits_in_exit $!
	echo 1 >$GATE/open
	assert wait $!
	wait_until has_no_workers
}
