#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Prints each of $FIGURES for both builds. Under --icount a nanosecond is an instruction while
# any CPU is busy, and idle time passes at once.

# shellcheck source=tests/drivers/lib.sh
. /files/drivers/lib.sh

CRYPT=/dev/mapper/test
REQUESTS=2048

# row TITLE MODULE COMMAND...: the command prints one number.
row() {
	title=$1 module=$2
	shift 2
	printf '%-58s' "$title"
	for build in original converted; do
		use $build "$module"
		value=$(set -e; "$@")
		printf '%10s' "$value"
		rmmod "$module"
	done
	echo
}

heading() {
	printf '\n%-58s%10s%10s\n' "$1" original converted
}

now() {
	sed -n '/^now at/ { s/[^0-9]//gp; q }' /proc/timer_list
}

# cost COUNT COMMAND...: the median of three runs, after one that warms up.
cost() {
	count=$1
	shift
	"$@"
	for _ in 1 2 3; do
		began=$(now)
		"$@"
		echo $((($(now) - began) / count))
	done >/tmp/costs
	sort -n /tmp/costs | sed -n 2p
}

# transfer read|write PROCESSES KILOBYTES
transfer() {
	pids=''
	for n in $(seq "$2"); do
		blocks=$((REQUESTS / $2))
		case $1 in
		read) copy $CRYPT /dev/null "$3k" count=$blocks skip=$((n * blocks)) iflag=direct ;;
		write) copy /dev/zero $CRYPT "$3k" count=$blocks seek=$((n * blocks)) oflag=direct ;;
		esac &
		pids="$pids $!"
	done
	wait_for_all "$pids"
}

# crypt_cost read|write PROCESSES KILOBYTES [OPTION]
crypt_cost() {
	crypt test /dev/ram0 128 ${4:+"$4"}
	cost $REQUESTS transfer "$1" "$2" "$3"
	dmsetup remove test
}

read_large() {
	echo 1 >/proc/sys/vm/drop_caches
	copy /mnt/large /dev/null 64k
}

# erofs_cost READAHEAD_KILOBYTES
erofs_cost() {
	echo "$1" >/sys/block/nullb1/queue/read_ahead_kb
	mount_erofs
	cost $(($(stat -c %s /mnt/large) / 1024 / $1)) read_large
	umount /mnt
}

instructions() {
	heading "Instructions for each I/O"
	row "dm-crypt, 4 KiB write" dm-crypt crypt_cost write 1 4
	row "dm-crypt, 4 KiB read" dm-crypt crypt_cost read 1 4
	row "dm-crypt, 4 KiB write, 8 writers" dm-crypt crypt_cost write 8 4
	row "dm-crypt, 4 KiB read, 8 readers" dm-crypt crypt_cost read 8 4
	row "dm-crypt, 4 KiB write, same_cpu_crypt" dm-crypt crypt_cost write 1 4 same_cpu_crypt
	row "dm-crypt, 4 KiB read, same_cpu_crypt" dm-crypt crypt_cost read 1 4 same_cpu_crypt
	copy $FILES/erofs.img /dev/nullb1 1M conv=fsync
	row "EROFS, 16 KiB read ahead" erofs erofs_cost 16
	row "EROFS, 128 KiB read ahead" erofs erofs_cost 128
}

timer_interrupts() {
	awk '$1 == "LOC:" { print $2 }' /proc/interrupts
}

# interrupts_with QUEUE
interrupts_with() {
	[ "$1" = none ] || echo "$1" >/sys/module/timers/parameters/start
	sleep 70
	before=$(timer_interrupts)
	sleep 600
	echo $((($(timer_interrupts) - before) / 10))
}

interrupts() {
	heading "Timer interrupts in a minute"
	row "no timers" timers interrupts_with none
	row "100 timers of 2 to 3 s, system queue" timers interrupts_with system
	row "100 timers of 2 to 3 s, own queue" timers interrupts_with own
}

# The shell's own children come and go, so only the kernel's threads are counted.
kernel_threads() {
	cat /proc/[0-9]*/stat 2>/dev/null | awk '$4 == 2' | wc -l
}

# idle_threads SECONDS: how many more there are, that long after ten devices were used.
idle_threads() {
	sleep 700
	before=$(kernel_threads)
	for n in $(seq 0 9); do
		crypt "idle$n" "/dev/ram$n" 1
		copy /dev/zero "/dev/mapper/idle$n" 64k count=16 conv=fsync
		copy "/dev/mapper/idle$n" /dev/null 64k iflag=direct
	done
	sleep "$1"
	echo $(($(kernel_threads) - before))
	dmsetup remove_all
}

threads() {
	heading "Threads for ten dm-crypt devices on $(nproc) CPUs"
	row "1 s after a megabyte each" dm-crypt idle_threads 1
	row "idle for 2 minutes" dm-crypt idle_threads 120
	row "idle for 12 minutes" dm-crypt idle_threads 720
}

start completion_nsec=1
for figure in $FIGURES; do
	$figure
done
