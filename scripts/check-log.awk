# SPDX-License-Identifier: GPL-2.0
#
# Reads a guest's kernel log, prints each report of trouble and fails if there
# is one. A test that provokes a report, from a script or from a module, logs
#
#	expect-warning: REGEX
#	...
#	expect-warning-end
#
# In between, at least one line must match REGEX, and so must the headline of
# every report.

BEGIN {
	HEADLINE = "WARNING:|[^A-Z]BUG[: ]|UBSAN:|Oops|Kernel panic|general protection fault|" \
		   "INFO: (task|trying|rcu|possible)|ODEBUG:|list_(add|del) corruption|" \
		   "kmemleak: .*(new suspected|disabled)|guest: (hang|leak|blind)"
	REPORT_LINES = 70
}

function complain(text) {
	print text
	failed = 1
}

function end_expectation() {
	if (expected != "" && !seen)
		complain("an expected warning did not come: " expected)
	expected = ""
}

{ sub(/\r$/, "") }

/guest: script starts/ { started = 1 }
!started { next }

/expect-warning-end/ { end_expectation(); next }

match($0, /expect-warning: /) {
	end_expectation()
	expected = substr($0, RSTART + RLENGTH)
	seen = 0
	next
}

expected != "" && $0 ~ expected { seen = 1; next }

$0 ~ HEADLINE {
	if (reports++ < 3)
		to_show = REPORT_LINES
	else if (!to_show)
		print
	failed = 1
}

to_show { print; to_show-- }

END {
	if (expected != "")
		complain("expect-warning was never ended: " expected)
	exit failed
}
