#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# The converted drivers must store and return the very bytes that the originals do.

# shellcheck source=tests/drivers/lib.sh
. /files/drivers/lib.sh

DISK=/dev/nullb0
CRYPT=/dev/mapper/test
WORKERS="0 1 2 3"

passed() {
	echo "[PASSED] $*"
}

# completed PATTERN: the tasks that those pools have run.
completed() {
	# shellcheck disable=SC2086
	cat $POOLS/$1/stats/completed | awk '{ sum += $1 } END { print sum + 0 }'
}

has_completed() {
	[ "$(completed "$1")" -ge "$2" ]
}

# in_parallel COMMAND...: once for each worker, whose number is added.
in_parallel() {
	pids=''
	for worker in $WORKERS; do
		"$@" "$worker" &
		pids="$pids $!"
	done
	wait_for_all "$pids"
}

# Each worker has a megabyte, and a block size of its own.
write_share() {
	size=$((4096 << 2 * $2))
	taskset $((1 << $2)) dd if="$1" of=$CRYPT bs=$size count=$((1048576 / size)) \
		skip=$((1048576 * $2 / size)) seek=$((1048576 * $2 / size)) oflag=direct status=none
}

# assert_holds FILE: the encrypted device does, in its first four megabytes.
assert_holds() {
	copy $CRYPT /tmp/read 64k count=64 iflag=direct
	assert cmp "$1" /tmp/read
}

# round_trip WRITER READER OPTION...: leaves what was stored in /tmp/WRITER.
round_trip() {
	writer=$1 reader=$2
	shift 2
	copy /dev/zero $DISK 1M count=4 oflag=direct
	use "$writer" dm-crypt
	crypt test $DISK 4 "$@"
	in_parallel write_share /tmp/a
	[ "$writer" = original ] || [ "${1-}" = no_read_workqueue ] ||
		assert has_completed 'kcryptd-*' 256
	dmsetup remove test
	copy $DISK "/tmp/$writer" 1M count=4 iflag=direct

	use "$reader" dm-crypt
	crypt test $DISK 4 "$@"
	assert_holds /tmp/a
	dmsetup remove test
}

crypt_interchange() {
	round_trip original converted "$@"
	round_trip converted original "$@"
	assert cmp /tmp/original /tmp/converted
	assert_fails cmp -s /tmp/a /tmp/converted
	passed "dm-crypt: each build reads what the other wrote ${1:+with $*}"
}

# kilobytes FIELD
kilobytes() {
	awk -v field="$1:" '$1 == field { print $2 }' /proc/meminfo
}

# Memory can be had only by swapping through the converted driver, while it serves a writer too.
crypt_memory_pressure() {
	use converted dm-crypt
	copy /dev/zero /dev/ram0 1M count=128 oflag=direct
	crypt swap /dev/ram0 128
	crypt test $DISK 4
	mkswap /dev/mapper/swap >/dev/null
	swapon /dev/mapper/swap
	mkdir /tmp/ballast /tmp/swapped
	mount -t ramfs none /tmp/ballast
	mount -t tmpfs -o size=1g none /tmp/swapped
	copy /dev/zero /tmp/ballast/file 1M count=$(($(kilobytes MemAvailable) / 1024 - 24))

	for n in $(seq 16); do
		cp /tmp/a "/tmp/swapped/$n" &
		copy /tmp/b $CRYPT 64k conv=fsync
		wait $!
	done
	assert [ $(($(kilobytes SwapTotal) - $(kilobytes SwapFree))) -gt 16384 ]
	for n in $(seq 16); do
		assert cmp /tmp/a "/tmp/swapped/$n"
	done

	umount /tmp/ballast /tmp/swapped
	swapoff /dev/mapper/swap
	dmsetup remove swap test
	use original dm-crypt
	crypt test $DISK 4
	assert_holds /tmp/b
	dmsetup remove test
	passed "dm-crypt: swaps and writes with no memory to spare"
}

# Writes a and b in turn to its megabyte until that fails, and notes how far it came.
write_until_error() {
	data=a
	while dd if="/tmp/$data" of=$CRYPT bs=16k count=64 skip=$((64 * $1)) seek=$((64 * $1)) \
		oflag=direct 2>"/tmp/dd$1"; do
		data=$(echo "$data" | tr ab ba)
	done
	echo "$data $(sed -n 's/+0 records out//p' "/tmp/dd$1")" >"/tmp/progress$1"
}

read_until_error() {
	while copy $CRYPT /dev/null 16k iflag=direct 2>/dev/null; do
		:
	done
}

crypt_removal() {
	use converted dm-crypt
	crypt test $DISK 4 "$@"
	in_parallel write_until_error &
	writers=$!
	read_until_error &
	reader=$!

	# A new table destroys the pools too, but then no request may fail.
	wait_until has_completed 'kcryptd-*' 100
	dmsetup reload test --table "$(crypt_table $DISK 4 "$@")"
	dmsetup resume test
	wait_until has_completed 'kcryptd-*' 100
	assert_eq "$(echo /tmp/progress*)" '/tmp/progress*' "the list of writers that have failed"

	# The target goes at once, and the device when it is closed.
	dmsetup remove --force --deferred test
	wait $writers
	wait $reader
	assert_eq "$(ls $POOLS)" default "the list of pools"
	wait_until [ ! -e /sys/block/dm-0 ]
	rm -f $CRYPT

	use original dm-crypt
	crypt test $DISK 4
	for worker in $WORKERS; do
		read -r data blocks <"/tmp/progress$worker"
		copy "/tmp/$data" /tmp/expected 16k skip=$((64 * worker)) count="${blocks:-0}"
		copy $CRYPT /tmp/read 16k skip=$((64 * worker)) count="${blocks:-0}"
		assert cmp /tmp/expected /tmp/read
	done
	dmsetup remove test
	rm /tmp/progress*
	passed "dm-crypt: keeps every acknowledged write when removed under load ${1:+with $*}"
}

# Each reader takes the files in an order of its own.
read_image() {
	shuf $FILES/erofs.sums | (cd /mnt && taskset $((1 << $1)) sha256sum -c -s)
}

erofs_readers() {
	use "$1" erofs
	mount_erofs
	assert_eq "$(find /mnt -type f | wc -l)" "$(wc -l <$FILES/erofs.sums)" "the number of files"
	for _ in 1 2; do
		drop_caches
		in_parallel read_image
	done
	[ "$1" = original ] || assert has_completed erofs_worker 50
	umount /mnt
	rmmod erofs
	passed "EROFS: four readers get every file from the $1 build"
}

start completion_nsec=100000
copy /dev/urandom /tmp/a 1M count=4
copy /dev/urandom /tmp/b 1M count=4

crypt_interchange
crypt_interchange same_cpu_crypt
crypt_interchange submit_from_crypt_cpus high_priority
crypt_interchange no_read_workqueue no_write_workqueue
crypt_removal
crypt_removal same_cpu_crypt
crypt_memory_pressure

copy $FILES/erofs.img /dev/nullb1 1M conv=fsync
erofs_readers original
erofs_readers converted
