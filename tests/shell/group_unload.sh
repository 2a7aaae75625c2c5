# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# slow: debug
# modules: tests/clients/group_leaver tests/clients/group_stayer
#
# A group lets a module leave a pool that it shares with others.

ROUNDS=100
STATS=$POOLS/default/stats
STAYER=/sys/kernel/debug/group_stayer

# exceeds FILE NUMBER
exceeds() {
	read -r number <"$1"
	[ "$number" -gt "$2" ]
}

stayer_makes_progress() {
	read -r answered <$STAYER/answered
	wait_until exceeds $STAYER/answered "$answered"
}

test_saturating_client_unloads_while_another_goes_on() {
	load tpool core_size=2 max_size=4 queue_capacity=8
	load group_stayer

	for _ in $(seq $ROUNDS); do
		load group_leaver
		wait_until exceeds "$STATS/blocked" 0
		stayer_makes_progress
		rmmod group_leaver
	done
	stayer_makes_progress

	assert_file $STAYER/disturbed 0
	assert_eq "$(dmesg | grep -c 'group_leaver: left: unended=0 timed_dropped=2 ')" $ROUNDS \
		"the number of clean departures"
	# Otherwise no shutdown found anything in the queue, and this proved little.
	assert_log 'group_leaver: left: .* dropped=[1-9]'

	rmmod group_stayer
	for count in active queued delayed blocked; do
		assert_file "$STATS/$count" 0
	done
}
