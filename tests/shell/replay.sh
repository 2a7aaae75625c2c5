# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# modules: tests/replay/tpool_replay
# files: tests/replay/named.trace tests/replay/random.trace
#
# tpool decides as the JDK did. TRACE names another trace in /files.

REPLAY=/sys/kernel/debug/tpool_replay

setup() {
	load tpool_replay
}

# awk ends the last line. dd stops at a failed write, where cat might go on.
replay() {
	awk 1 "$1" >/tmp/trace && dd if=/tmp/trace of=$REPLAY/trace bs=4096 status=none
}

test_every_step_matches() {
	steps=0
	for trace in ${TRACE:-named.trace random.trace}; do
		replay "/files/$trace" || fail "$trace: $(dmesg | grep 'tpool_replay: ')"
		steps=$((steps + $(grep -c '^[^#]*|' "/files/$trace" || true)))
	done
	assert [ $steps -gt 0 ]
	assert_file $REPLAY/matched $steps
	echo "$steps steps match"
}

# Only the doctored step is short of patience: the steps before it need theirs.
assert_doctored_step_fails() {
	step=$(grep -m1 '^submit 17 ' /files/named.trace)
	echo 60000 >/sys/module/tpool_replay/parameters/patience_ms
	log_clear
	exec 3>$REPLAY/trace
	sed '/^submit 17 /,$d' /files/named.trace >&3
	echo 200 >/sys/module/tpool_replay/parameters/patience_ms
	assert_fails echo "$(echo "$step" | sed "$1")" >&3 2>/dev/null
	exec 3>&-
	assert_log 'line [0-9]+ differs: submit 17'
	assert_log "replayed: ${step#*| }"
}

test_a_doctored_trace_fails_in_every_field() {
	for edit in 's/| ok/| full/' s/threads=6/threads=7/ s/queued=10/queued=11/ \
		s/completed=0/completed=1/ s/running=1,/running=/ s/dropped=17/dropped=4/ \
		s/inline=-/inline=17/; do
		assert_doctored_step_fails "$edit"
	done
}

test_a_malformed_trace_names_its_line() {
	for line in 'submit 1' 'submit 64 | ok' 'finish 1 | ok' 'dance | ok' 'scenario x core=1'; do
		printf 'scenario s core=1 max=1 capacity=0 policy=abort\n%s' "$line" >/tmp/bad
		log_clear
		assert_fails replay /tmp/bad 2>/dev/null
		assert_log 'line 2 is not a scenario or a step'
	done
}
