# SPDX-License-Identifier: GPL-2.0
#
# Copies a kernel log, less the KCSAN reports in which neither access was made by
# tpool or its clients. An access belongs to the innermost frame of its stack
# that is not a helper working on its caller's data. A report that the log cuts
# short is judged by what there is of it.

BEGIN { HELPER = "^_*(list_|rb_|timerqueue_|mem(cpy|set|move)|str|bitmap_|find_)" }

function end_report() {
	if (ours)
		printf "%s", report
	report = ""
	ours = 0
}

report == "" && !/BUG: KCSAN/ { print; next }

{ report = report $0 "\n" }

/ to 0x[0-9a-f]+ of [0-9]+ bytes by / { seeking = 1 }

seeking && match($0, /[A-Za-z0-9_.]+\+0x/) && substr($0, RSTART) !~ HELPER {
	seeking = 0
	if (/\[tpool/)
		ours = 1
}

/==========/ { end_report() }

END { end_report() }
