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
#   # files-from: PATH ...    scripts that each make such a file, and print its path
#   # kernels: NAME ...       the only kernels that it runs on
#   # not-on: NAME ...        kernels that it does not run on
#   # guest: OPTION ...       for scripts/guest; suites with the same line share a boot
#   # alone: REASON           it shares its boot with no other suite
#   # slow: NAME ...          the kernels on which SUITE=quick leaves it out
#
# Patterns are extended regular expressions. Starting a program is slow under
# the sanitizers, so these helpers keep to the shell's builtins where they can.

# shellcheck disable=SC2034 # for the suites
POOLS=/sys/kernel/tpool
WAIT_SECONDS=120
NEWLINE='
'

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
	set --
	while read -r _module _; do
		set -- "$@" "$_module"
	done </proc/modules
	[ $# = 0 ] || rmmod "$@"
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

# has_line TEXT PATTERN [EXCEPT]: a line matches PATTERN, and does not contain EXCEPT.
# shellcheck disable=SC3043,SC3010,SC2076 # busybox has "local" and "=~", with a quoted pattern
has_line() {
	local - IFS="$NEWLINE"
	set -f
	for _line in $1; do
		case $_line in *"${3:-$NEWLINE}"*) continue ;; esac
		[[ "$_line" =~ "$2" ]] && return
	done
	return 1
}

# assert_match TEXT PATTERN
assert_match() {
	has_line "$1" "$2" || fail "no match for '$2' in: $1"
}

# read_file FILE: sets $_text.
read_file() {
	_text=''
	while IFS= read -r _line || [ "$_line" ]; do
		_text="$_text${_text:+$NEWLINE}$_line"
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
	has_line "$(dmesg)" "$1" expect-warning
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
# pr_info("expect-warning-end\n"). Lockdep reports only once, so a suite that
# provokes it needs an "alone:" line.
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
