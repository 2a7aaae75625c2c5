# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# slow: debug
# modules: samples/tpool_gzip
#
# The gzip sample. Output is compared by hash, since "gunzip -t" misses a lost
# or swapped member. Where there is kmemleak, the runner scans after the suite.

DEVICE=/dev/tpool_gzip
GZIP=$POOLS/gzip
INPUT=/tmp/gzip-input
OUTPUT=/tmp/gzip-output.gz
CAPACITY=8
WORKERS=3
CHUNK=28672

setup() {
	load tpool_gzip
	echo $WORKERS >"$GZIP/max_size"
	[ -e $INPUT ] || seq 1 200000 >$INPUT
	# A writer left by a failed test would keep the module loaded.
	trap '[ -z "${writer-}" ] || ! kill -KILL "$writer" || wait' EXIT
}

start_writer() {
	cat "$1" >$DEVICE &
	writer=$!
}

# Returns the writer's status.
join_writer() {
	set -- "$writer"
	writer=
	wait "$1"
}

queue_holds() {
	[ "$(cat "$GZIP/stats/queued")" -ge "$1" ]
}

# wait_for_stall CAPACITY: one worker offers the first chunk, and the others are
# idle. Chunks that they had in hand when the queue filled are in it as well.
wait_for_stall() {
	wait_until queue_holds "$1"
	wait_for_file "$GZIP/stats/active" 1
	wait_for_file "$GZIP/stats/blocked" 1
	read -r accepted <"$GZIP/stats/accepted"
	assert [ "$accepted" -le $(($1 + WORKERS)) ]
	assert_file "$GZIP/stats/completed" 0
}

stall_writer() {
	start_writer $INPUT
	wait_for_stall $CAPACITY
}

assert_output_is() {
	assert_eq "$(zcat $OUTPUT | sha256sum)" "$(sha256sum <"$1")" "the output's hash"
}

# Reads the rest of the stream, which must unpack to this file.
read_and_compare() {
	cat $DEVICE >$OUTPUT
	join_writer
	assert_output_is "$1"
}

round_trip() {
	start_writer "$1"
	read_and_compare "$1"
}

# assert_open_fails REDIRECTION MESSAGE
assert_open_fails() {
	assert_match "$(sh -c "exec 3$1$DEVICE" 2>&1)" "$2"
}

# Without -q, a process that ends meanwhile would fail grep in spite of a match.
has_no_workers() {
	! grep -qs '^tp/gzip/' /proc/[0-9]*/comm
}

writer_is_stopped() {
	grep -q '^State:.*stopped' "/proc/$writer/status"
}

test_seq_comes_out_unchanged() {
	seq 1 200000 >$DEVICE &
	writer=$!
	read_and_compare $INPUT
	assert [ "$(wc -c <$OUTPUT)" -lt $(($(wc -c <$INPUT) / 2)) ]
}

test_streams_of_edge_sizes_follow_each_other() {
	for size in 0 1 $((CHUNK - 1)) $CHUNK $((CHUNK + 1)) $((2 * CHUNK)); do
		head -c "$size" /dev/urandom >/tmp/gzip-random
		round_trip /tmp/gzip-random
		assert gunzip -t $OUTPUT
	done
}

test_unread_output_stalls_the_writer_and_settings_act_live() {
	stall_writer
	echo 20 >"$GZIP/queue_capacity"
	wait_for_stall 20
	echo 1 >"$GZIP/max_size"
	echo 0 >"$GZIP/queue_capacity"
	read_and_compare $INPUT
}

test_no_setting_reorders_or_loses_a_chunk() {
	echo lifo >"$GZIP/queue_order"
	echo queue_first >"$GZIP/growth"
	echo discard_oldest >"$GZIP/policy"
	echo 1 >"$GZIP/expire_after_ms"
	round_trip $INPUT
	assert_file "$GZIP/stats/dropped" 0
}

test_stalled_writer_can_be_stopped_and_loses_nothing() {
	head -c 450000 $INPUT >/tmp/gzip-part
	start_writer /tmp/gzip-part
	wait_for_stall $CAPACITY
	kill -STOP "$writer"
	wait_until writer_is_stopped
	assert_file "$GZIP/stats/blocked" 0
	kill -CONT "$writer"
	read_and_compare /tmp/gzip-part
}

test_killing_the_stalled_writer_and_rmmod_leave_nothing() {
	start_writer /dev/zero
	wait_for_stall $CAPACITY
	assert_fails rmmod tpool_gzip
	kill -KILL "$writer"
	assert_fails join_writer
	assert_file "$GZIP/stats/blocked" 0

	rmmod tpool_gzip
	assert [ ! -e "$GZIP" ]
	assert [ ! -e $DEVICE ]
	wait_until has_no_workers
	assert_eq "$(grep -c . /proc/modules)" 1 "the number of modules"
	assert_file /sys/module/tpool/refcnt 0
}

test_killed_writer_leaves_a_valid_prefix() {
	stall_writer
	kill -TERM "$writer"
	assert_fails join_writer
	cat $DEVICE >$OUTPUT
	head -c $(((accepted + 1) * CHUNK)) $INPUT >/tmp/gzip-part
	assert_output_is /tmp/gzip-part
}

test_next_reader_goes_on_from_the_same_byte() {
	seq 1 20000 >/tmp/gzip-part
	start_writer /tmp/gzip-part
	dd if=$DEVICE of=$OUTPUT bs=7 count=3 2>/dev/null
	cat $DEVICE >>$OUTPUT
	join_writer
	assert_output_is /tmp/gzip-part
}

test_one_stream_and_one_reader_at_a_time() {
	assert_open_fails '<>' 'Invalid argument'
	echo unread >$DEVICE
	assert_open_fails '>' 'busy'
	{
		assert_open_fails '<' 'busy'
		assert_eq "$(zcat)" unread
	} <$DEVICE
	echo next >$DEVICE
	assert_eq "$(zcat <$DEVICE)" next
}
