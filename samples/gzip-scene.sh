#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# The second scene of "make demo": the gzip sample, held up by its reader and
# tuned while it waits. It runs in a guest, with tpool loaded.

set -eu

DEVICE=/dev/tpool_gzip
POOL=/sys/kernel/tpool/gzip

state() {
	echo "threads $(cat $POOL/stats/threads), queued $(cat $POOL/stats/queued)," \
		"blocked $(cat $POOL/stats/blocked)"
}

# show_stall THREADS: print the pool's state once it has stalled at that size.
show_stall() {
	expected="threads $1, queued $(cat $POOL/queue_capacity), blocked 1"
	deadline=$(($(date +%s) + 60))
	until seen=$(state) && [ "$seen" = "$expected" ]; do
		if [ "$(date +%s)" -gt "$deadline" ]; then
			echo "error: expected '$expected', but saw '$seen'" >&2
			exit 1
		fi
		sleep 0.1
	done
	echo "    $seen"
}

insmod /modules/tpool_gzip.ko
seq 1 200000 >/tmp/numbers
max=$(cat $POOL/max_size)

echo "Writing $(wc -c </tmp/numbers) bytes to $DEVICE. Nobody reads, so the writer waits:"
cat /tmp/numbers >$DEVICE &
writer=$!
show_stall "$max"

echo "After 'echo $((max + 2)) >$POOL/max_size':"
echo $((max + 2)) >$POOL/max_size
show_stall $((max + 2))

cat $DEVICE >/tmp/numbers.gz
wait $writer
echo "A reader gets $(wc -c </tmp/numbers.gz) bytes, made from $(cat $POOL/stats/accepted) chunks:"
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
