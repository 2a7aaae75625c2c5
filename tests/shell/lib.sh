# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# Helpers for scripts in a guest, where this file is /lib.sh.
#
# A shell suite is tests/shell/NAME.sh, and needs no line to include this. Each
# of its test_*() functions runs in a shell of its own, under "set -e", with no
# module loaded, after the suite's setup() if it has one. Afterwards every
# module is unloaded. These comments may head a suite:
#
#   # modules: DIR/NAME ...   built, and put in /modules
#   # files: PATH ...         put in /files
#   # kernels: NAME ...       the only kernels that it runs on
#   # guest: OPTION ...       for scripts/guest; gives it a boot of its own
#
# Patterns are extended regular expressions.

# shellcheck disable=SC2034 # for the suites
POOLS=/sys/kernel/tpool
WAIT_SECONDS=120

fail() {
	echo "FAILED: $*" >&2
	exit 1
}

# load MODULE [PARAMETER]...: insmod it, after tpool unless that is loaded.
load() {
	_module=$1
	shift
	[ "$_module" = tpool ] || [ -d /sys/module/tpool ] || insmod /modules/tpool.ko
	insmod "/modules/$_module.ko" "$@"
}

# Newest first, so clients go before tpool.
unload_all() {
	# shellcheck disable=SC2013 # names have no spaces
	for _module in $(cut -d' ' -f1 /proc/modules); do
		rmmod "$_module" || return
	done
}

# assert COMMAND...
assert() {
	"$@" || fail "$*"
}

# assert_fails COMMAND...: "! COMMAND" would not stop a test.
assert_fails() {
	if "$@"; then
		fail "this should have failed: $*"
	fi
}

# assert_eq ACTUAL EXPECTED [WHAT]
assert_eq() {
	[ "$1" = "$2" ] || fail "${3:-the value} is '$1', not '$2'"
}

# assert_match TEXT PATTERN
assert_match() {
	printf '%s\n' "$1" | grep -qE -- "$2" || fail "no match for '$2' in: $1"
}

# read_file FILE: sets $_text. Starting cat is slow under the sanitizers.
read_file() {
	_text=''
	while IFS= read -r _line || [ "$_line" ]; do
		_text="$_text${_text:+
}$_line"
	done <"$1"
}

# file_is FILE TEXT
file_is() {
	read_file "$1" && [ "$_text" = "$2" ]
}

# assert_file FILE TEXT
assert_file() {
	read_file "$1" || fail "$1 cannot be read"
	assert_eq "$_text" "$2" "$1"
}

# wait_until COMMAND...: for a condition that has no event to wait on.
wait_until() {
	IFS=. read -r _now _ </proc/uptime
	_deadline=$((_now + WAIT_SECONDS))
	until "$@"; do
		IFS=. read -r _now _ </proc/uptime
		[ "$_now" -lt $_deadline ] || fail "still false after $WAIT_SECONDS s: $*"
		usleep 20000
	done
}

# wait_for_file FILE TEXT
wait_for_file() {
	wait_until file_is "$1" "$2"
}

# The log_* and assert_*log functions see the kernel's log since the test began,
# or since log_clear.
log_clear() {
	dmesg -c >/dev/null
}

# log_has PATTERN
log_has() {
	dmesg | grep -v 'expect-warning' | grep -qE -- "$1"
}

# assert_log PATTERN
assert_log() {
	log_has "$1" || fail "the kernel did not log '$1', but: $(dmesg | tail -n 20)"
}

# assert_no_log PATTERN
assert_no_log() {
	! log_has "$1" || fail "the kernel logged: $(dmesg | grep -E -- "$1")"
}

# expect_warning PATTERN COMMAND...: COMMAND must make the kernel log a line
# that matches. The headline ("WARNING: ...", "BUG: ...") of every report that
# comes meanwhile must match too. Returns COMMAND's status. A KUnit suite does
# the same with pr_info("expect-warning: PATTERN\n") and, afterwards,
# pr_info("expect-warning-end\n"). A suite of either kind that does this gets a
# boot of its own, since lockdep reports only once.
expect_warning() {
	_pattern=$1
	_status=0
	shift
	log_clear
	echo "expect-warning: $_pattern" >/dev/kmsg
	"$@" || _status=$?
	echo "expect-warning-end" >/dev/kmsg
	assert_log "$_pattern"
	return $_status
}
