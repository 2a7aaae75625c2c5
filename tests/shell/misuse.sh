# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# A client's mistakes are named in the kernel's log.
#
# kernels: debug
# guest: --cpus 1 --memory 512
# alone: it switches lockdep off
# slow: debug
# modules: tests/faults/tpool_careless
# files: tests/faults/scenario.sh

# shellcheck source=tests/faults/scenario.sh
. /files/scenario.sh

# assert_warns FUNCTION MESSAGE SCENARIO [NUMBER]
assert_warns() {
	expect_warning "WARNING: .* $1" play "$3" "${4-}"
	assert_log "tpool: $2"
}

test_a_task_that_returns_with_a_lock_held_is_named() {
	use tpool_careless
	assert_warns tpool_lockdep_exit 'careless: task keeps_a_lock .*with a lock held' leak_lock
	assert_log client_lock
	assert_no_log 'task gives_the_lock_back'
}

test_a_task_that_returns_in_atomic_context_is_named_and_its_worker_recovers() {
	use tpool_careless
	assert_warns tpool_report_leak 'careless: task keeps_preemption_off .*preemption disabled' \
		leak_preemption
	assert_warns tpool_report_leak 'careless: task keeps_interrupts_off .*interrupts disabled' \
		leak_interrupts
}

test_a_task_cannot_destroy_its_pool_or_shut_its_group_down() {
	use tpool_careless
	assert_warns tpool_destroy 'careless: cannot be destroyed by its own' destroy_from_task
	assert_warns tpool_group_shutdown 'careless: a group was shut down by its own' \
		shut_group_down_from_member
}

test_the_default_pool_cannot_be_shut_down_or_destroyed() {
	use tpool_careless
	assert_warns tpool_shutdown 'the default pool cannot be shut down' end_default_pool 0
	assert_warns tpool_shutdown_now 'the default pool cannot be shut down' end_default_pool 1
	assert_warns tpool_destroy 'the default pool cannot be destroyed' end_default_pool 2
	assert_file "$POOLS/default/state" running
}

test_a_call_that_may_sleep_warns_in_atomic_context_though_it_does_not() {
	use tpool_careless
	number=0
	for call in submit submit_timeout submit_batch cancel_sync flush drain future_wait \
		group_wait group_shutdown await_termination prestart reconfigure set_cpumask \
		create destroy shutdown; do
		# The kernel gives this warning at most once a second.
		usleep 1020000
		expect_warning 'BUG: sleeping function called from invalid context' \
			play sleep_in_atomic $number
		assert_log "\\]  tpool_$call\\+"
		number=$((number + 1))
	done
}

test_waiting_for_other_tasks_under_a_lock_is_not_reported() {
	use tpool_careless
	play wait_for_others_under_lock
	assert_match "$(cat /proc/lockdep_stats)" 'debug_locks: +1'
}

# The last, since lockdep switches itself off. The lockdep_* suites have the other waits.
test_flush_under_a_lock_that_a_task_takes_is_reported() {
	assert_deadlock_is_foreseen flush_under_lock tpool
}
