# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# modules: samples/tpool_demo
#
# Tuning a client's live pool through sysfs.

POOL=/sys/kernel/tpool/demo
BURST=/sys/kernel/debug/tpool_demo/burst

setup() {
	load tpool_demo
	cd "$POOL" || exit
}

settings() {
	grep . core_size max_size keepalive_ms allow_core_timeout queue_capacity queue_order \
		growth policy nice rt_priority poll_us cpus grow_after_ms expire_after_ms \
		timer_slack_us scope stats/threads
}

# assert_takes FILE TEXT SHOWN: TEXT may have escapes, and SHOWN is a pattern.
assert_takes() {
	printf %b "$2" >"$1" || fail "$1 refused '$2'"
	assert_match "$(cat "$1")" "(^| )$3( |\$)"
}

# assert_refuses FILE TEXT...
assert_refuses() {
	file=$1
	before=$(settings)
	shift
	for text; do
		log_clear
		assert_fails echo "$text" >"$file" 2>/dev/null
		assert_log "tpool: demo: $file: ."
		assert_eq "$(settings)" "$before" "the pool, after '$text' in $file,"
	done
}

# assert_burst COUNT FIRST LATER DROPPED REFUSED
assert_burst() {
	echo "$1" >$BURST
	assert_eq "$(sed '1d; s/.*: //' $BURST | xargs)" "$2 $3 $4 $5" "the burst"
}

test_numbers_are_decimal_and_reach_their_limits() {
	assert_takes max_size 010 10
	assert_takes max_size 4096 4096
	assert_takes core_size 0 0
	assert_takes max_size 1 1
	assert_takes keepalive_ms 0 0
	assert_takes keepalive_ms 4294967295 4294967295
	assert_takes nice -20 -20
	assert_takes nice 19 19
	assert_takes rt_priority 99 99
	assert_takes poll_us 1000 1000
	assert_takes grow_after_ms 4294967295 4294967295
	assert_takes expire_after_ms 4294967295 4294967295
	assert_takes timer_slack_us 1000000 1000000
}

test_values_are_taken_as_people_type_them() {
	assert_takes max_size ' \t8 \r\n' 8
	assert_takes policy 'Caller-Runs\r\n' '\[caller_runs\]'
	assert_takes growth '  THREADS_FIRST\n\n' '\[threads_first\]'
	assert_takes queue_capacity ' Unbounded\r\n' unbounded
	assert_takes queue_capacity DIRECT 0
	assert_takes allow_core_timeout ' Yes\r\n' 1
	assert_takes allow_core_timeout off 0
	assert_takes cpus ' 0,2-3 \r\n' 0,2-3
}

test_every_choice_can_be_chosen() {
	for choice in queue_order=lifo queue_order=priority queue_order=fifo growth=threads_first \
		growth=queue_first policy=abort policy=discard policy=discard_oldest \
		policy=caller_runs policy=block; do
		assert_takes "${choice%=*}" "${choice#*=}" "\[${choice#*=}\]"
	done
}

test_bad_numbers_are_refused() {
	assert_refuses core_size '' three -1 1.5 '1 2' 0x2 7 4294967297
	assert_refuses max_size 0 2 4097 0x10 8x
	assert_refuses keepalive_ms -1 1s 4294967296
	assert_refuses queue_capacity -1 none 4294967296
	assert_refuses nice -21 20 low
	assert_refuses rt_priority -1 100
	assert_refuses poll_us -1 1001
	assert_refuses grow_after_ms -1 10ms 4294967296
	assert_refuses expire_after_ms -1 never 4294967296
	assert_refuses timer_slack_us -1 1000001
}

test_bad_words_are_refused() {
	assert_refuses policy '' ignore disc discard_ 'abort discard' custom "$(seq -s '' 1000)"
	assert_refuses queue_order random 0
	assert_refuses growth first
	assert_refuses allow_core_timeout '' maybe 2
	assert_refuses cpus '' x 3-1 9999
	assert_refuses prestart '' 2 now
}

test_text_after_a_nul_is_refused() {
	before=$(settings)
	printf '5\000x' >/tmp/text
	assert_fails dd if=/tmp/text of=nice 2>/dev/null
	assert_log 'tpool: demo: nice: .*NUL'
	assert_eq "$(settings)" "$before" "the pool"
}

test_a_boolean_is_a_whole_word() {
	for pair in 1/0 Y/N y/n yes/no on/off true/false TRUE/False; do
		assert_takes allow_core_timeout "${pair%/*}" 1
		assert_takes allow_core_timeout "${pair#*/}" 0
	done
	assert_refuses allow_core_timeout yellow 1024 only truth '1 0'
	echo 1 >allow_core_timeout
	assert_refuses allow_core_timeout never 0x1 offer fast
	assert_refuses prestart yellow 1024
}

test_the_scope_is_shown_and_cannot_be_changed() {
	assert_file scope system
	assert_fails sh -c 'echo cpu >scope' 2>/dev/null
	assert_file scope system
}

test_only_root_writes() {
	assert_eq "$(find . -type f -perm /022)" "" "what others may write"
	assert_eq "$(find state scope stats -type f -perm /222)" "" "the writable readings"
	assert_eq "$(su nobody -c "cat $POOL/max_size")" 6
	assert_fails su nobody -c "echo 7 >$POOL/max_size" 2>/dev/null
	assert_file max_size 6
}

test_statistics_follow_a_burst() {
	assert_burst 20 1-3,14-16 4-13 17-20 none
	for figure in accepted=20 completed=16 dropped=4 largest=6 active=0 queued=0 delayed=0 \
		blocked=0 caller_ran=0 cancelled=0 rejected=0 spawn_failures=0 stalls=0 \
		oldest_run_ms=0; do
		assert_file "stats/${figure%=*}" "${figure#*=}"
	done
	wait_for_file stats/spawned 6
}

test_capacity_applies_to_the_next_task() {
	echo direct >queue_capacity
	assert_burst 8 1-6 none 7-8 none
}

test_growth_applies_to_the_next_task() {
	echo threads_first >growth
	assert_burst 20 1-6 7-16 17-20 none
}

test_policy_applies_to_the_next_task() {
	echo discard_oldest >policy
	assert_burst 20 1-3,14-16 8-13,17-20 4-7 none
}

test_abort_counts_its_refusals() {
	echo abort >policy
	assert_burst 20 1-3,14-16 4-13 none 17-20
	assert_file stats/rejected 4
}

test_idle_workers_follow_the_settings() {
	echo 3600000 >keepalive_ms
	echo 20 >$BURST
	assert_file stats/threads 6
	echo 5 >max_size
	wait_for_file stats/threads 5
	echo 1 >keepalive_ms
	wait_for_file stats/threads 3
	echo 2 >core_size
	wait_for_file stats/threads 2
	echo 1 >allow_core_timeout
	wait_for_file stats/threads 0
}

test_prestart_starts_only_what_is_missing() {
	echo 1 >prestart
	assert_file stats/threads 3
	echo 4 >core_size
	echo 1 >prestart
	assert_file stats/threads 4
	wait_for_file stats/spawned 4
}
