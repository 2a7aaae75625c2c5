# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# In a guest, for tests/released/check: sends out what the running module and
# tpoolctl offer, in the form of interface.txt.

set -e
# shellcheck source=tests/shell/lib.sh
. /lib.sh

# files KIND FOLDER: each with its mode.
files() {
	(cd "$2" && find . -type f | cut -c3- | xargs stat -c "$1 %n %a")
}

load tpool
exec >/dev/ttyS1

files parameter /sys/module/tpool/parameters
files sysfs "$POOLS/default"
files debugfs /sys/kernel/debug/tpool/default
grep -r '\[' "$POOLS/default" 2>/dev/null | sed 's,.*/,,; s/:/ /' | tr -d '[]' |
	awk '{ for (i = 2; i <= NF; i++) print "choice", $1, $i }'

for format in /sys/kernel/tracing/events/tpool/*/format; do
	awk '
	$1 == "name:" { event = $2 }
	/field:/ && !/ common_/ { sub(/(\[[0-9]+\])?;.*/, ""); print "tracepoint", event, $NF }' "$format"
done

grep '^tpoolctl ' /files/interface.txt | while read -r command; do
	! $command >/dev/null || echo "$command"
done
tpoolctl show --json default | grep -oE '"[a-z_]+":' | tr -d '":' | sed 's/^/json /'
tpoolctl metrics | sed -n 's/^# TYPE/metric/p'
tpoolctl metrics | grep '^tpool_info' | grep -oE '[a-z_]+=' | sed 's/\(.*\)=/label tpool_info \1/'
