#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# The second scene of "make demo": the gzip sample, held up by its reader and
# tuned while it waits. It runs in a guest, with tpool loaded.

set -eu

DEVICE=/dev/tpool_gzip
POOL=/sys/kernel/tpool/gzip

statistic() {
	cat "$POOL/stats/$1"
}

# One worker offers the first chunk to the reader. The others have nothing left to do.
is_stalled() {
	[ "$(statistic queued)" -ge "$(cat $POOL/queue_capacity)" ] &&
		[ "$(statistic active)" = 1 ] && [ "$(statistic blocked)" = 1 ]
}

state() {
	echo "active $(statistic active), queued $(statistic queued), blocked $(statistic blocked)"
}

show_stall() {
	deadline=$(($(date +%s) + 60))
	until is_stalled; do
		if [ "$(date +%s)" -gt "$deadline" ]; then
			echo "error: the writer does not wait: $(state)" >&2
			exit 1
		fi
		sleep 0.1
	done
	echo "    $(state)"
}

insmod /modules/tpool_gzip.ko
seq 1 200000 >/tmp/numbers

echo "Writing $(wc -c </tmp/numbers) bytes to $DEVICE. Nobody reads, so the writer waits:"
cat /tmp/numbers >$DEVICE &
writer=$!
show_stall

echo "After 'echo 24 >$POOL/queue_capacity':"
echo 24 >$POOL/queue_capacity
show_stall

cat $DEVICE >/tmp/numbers.gz
wait $writer
echo "A reader gets $(wc -c </tmp/numbers.gz) bytes, made from $(statistic accepted) chunks:"
written=$(sha256sum </tmp/numbers)
unpacked=$(zcat /tmp/numbers.gz | sha256sum)
echo "    input  ${written%% *}"
echo "    zcat   ${unpacked%% *}"
if [ "$written" != "$unpacked" ]; then
	echo "error: the output does not unpack to the input" >&2
	exit 1
fi

rm /tmp/numbers /tmp/numbers.gz
rmmod tpool_gzip
