# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# The module parameters, which set up the default pool.

POOL=/sys/kernel/tpool/default
PARAMETERS=/sys/module/tpool/parameters

# assert_sizes CORE MAX [PARAMETER]...
assert_sizes() {
	expected="$1 $2"
	shift 2
	load tpool "$@"
	assert_eq "$(cat "$POOL/core_size") $(cat "$POOL/max_size")" "$expected" "core and max with $*"
	rmmod tpool
}

test_defaults() {
	load tpool
	assert_file "$POOL/core_size" "$(nproc)"
	assert_file "$POOL/max_size" $((4 * $(nproc)))
	assert_file "$POOL/keepalive_ms" 60000
	assert_file "$POOL/allow_core_timeout" 0
	assert_file "$POOL/queue_capacity" 1024
	assert_file "$POOL/queue_order" "[fifo] lifo priority"
	assert_file "$POOL/growth" "[queue_first] threads_first"
	assert_match "$(cat "$POOL/policy")" '^\[abort\] discard discard_oldest caller_runs block'
	assert_file "$POOL/nice" 0
	assert_file "$POOL/rt_priority" 0
	assert_file "$POOL/poll_us" 0
	assert_file "$POOL/grow_after_ms" 10
	assert_file "$POOL/expire_after_ms" 0
	assert_file "$POOL/timer_slack_us" 0
	assert_file "$POOL/scope" system
	assert_file $PARAMETERS/stall_warn_s 30
}

test_every_parameter_reaches_the_pool() {
	load tpool core_size=2 max_size=7 keepalive_ms=250 allow_core_timeout=1 queue_capacity=9 \
		queue_order=lifo growth=threads_first policy=block nice=-3 rt_priority=5 \
		poll_us=40 cpus=1-2 grow_after_ms=0 expire_after_ms=70 timer_slack_us=80 scope=CPU
	for setting in core_size=2 max_size=7 keepalive_ms=250 allow_core_timeout=1 \
		queue_capacity=9 nice=-3 rt_priority=5 poll_us=40 cpus=1-2 grow_after_ms=0 \
		expire_after_ms=70 timer_slack_us=80 scope=cpu; do
		assert_file "$POOL/${setting%=*}" "${setting#*=}"
	done
	for setting in queue_order=lifo growth=threads_first policy=block; do
		assert_match "$(cat "$POOL/${setting%=*}")" "\[${setting#*=}\]"
	done
}

test_parameters_read_back_as_insmod_takes_them() {
	load tpool max_size=010 policy=Discard-Oldest queue_capacity=UNBOUNDED nice=-3 cpus=1,2
	for setting in max_size=10 policy=discard_oldest queue_capacity=unbounded nice=-3 cpus=1-2; do
		assert_file "$PARAMETERS/${setting%=*}" "${setting#*=}"
	done
	shown=$(cd $PARAMETERS && grep . -- * | tr : =)
	rmmod tpool
	# shellcheck disable=SC2086 # a list
	load tpool $shown
	assert_eq "$(cd $PARAMETERS && grep . -- * | tr : =)" "$shown" "the parameters"
}

test_values_are_spelt_as_in_sysfs() {
	load tpool max-size=010 policy=Discard-Oldest queue_capacity=UNBOUNDED allow_core_timeout=on
	assert_file "$POOL/max_size" 10
	assert_match "$(cat "$POOL/policy")" '\[discard_oldest\]'
	assert_file "$POOL/queue_capacity" unbounded
	assert_file "$POOL/allow_core_timeout" 1
}

test_a_size_that_is_not_given_moves_just_enough() {
	assert_sizes 100 100 core_size=100
	assert_sizes 1 $((4 * $(nproc))) core_size=1
	assert_sizes 1 1 max_size=1
	assert_sizes "$(nproc)" 100 max_size=100
}

test_the_order_of_the_sizes_does_not_matter() {
	assert_sizes 50 60 core_size=50 max_size=60
	assert_sizes 0 1 max_size=1 core_size=0
}

test_a_bad_value_fails_the_load_and_is_named() {
	for setting in core_size=many core_size=-1 max_size=0 max_size=4097 max_size=0x10 \
		keepalive_ms=1s allow_core_timeout=maybe queue_capacity=-1 queue_order=random \
		growth=fast policy=ignore policy=custom policy= nice=20 rt_priority=100 \
		poll_us=1001 cpus=x cpus=9999 allow_core_timeout=yellow allow_core_timeout=1024 \
		grow_after_ms=-1 expire_after_ms=1s timer_slack_us=1000001 scope=socket; do
		log_clear
		assert_fails load tpool "$setting" 2>/dev/null
		assert_log "tpool: default: ${setting%=*}: ."
		assert [ ! -e /sys/kernel/tpool ]
	done
	load tpool
}

# The kernel never tells the module, so the manual can only say where to look.
test_a_misspelt_name_is_logged_and_ignored() {
	load tpool max_sise=8 core_size=1
	assert_log "tpool: unknown parameter 'max_sise' ignored"
	assert_file "$POOL/max_size" $((4 * $(nproc)))
	assert_file "$POOL/core_size" 1
}

test_only_the_stall_time_can_be_changed_later() {
	load tpool stall_warn_s=5
	assert_file $PARAMETERS/stall_warn_s 5
	assert_eq "$(find $PARAMETERS -type f -perm /222)" $PARAMETERS/stall_warn_s "what is writable"
	printf ' 010 \r\n' >$PARAMETERS/stall_warn_s
	assert_file $PARAMETERS/stall_warn_s 10
	for text in -1 soon 4294967296; do
		assert_fails echo $text >$PARAMETERS/stall_warn_s 2>/dev/null
	done
	assert_file $PARAMETERS/stall_warn_s 10
}

test_sizes_that_conflict_fail_the_load_and_are_both_named() {
	assert_fails load tpool core_size=5 max_size=4 2>/dev/null
	assert_log 'tpool: default: .*core_size 5 .* max_size 4'
	assert_file /proc/modules ""
}
