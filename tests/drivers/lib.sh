# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Shared by the scripts that run the drivers in the guest.

set -e
# shellcheck source=tests/shell/lib.sh
. /lib.sh

FILES=/files/drivers
KEY=000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f

dmsetup() {
	DM_DISABLE_UDEV=1 $FILES/lib/ld-linux-x86-64.so.2 --library-path $FILES/lib \
		$FILES/lib/dmsetup "$@"
}

# start NULL_BLK_PARAMETER...: /dev/nullb0 and 1 end each request in a hard interrupt.
start() {
	while read -r module; do
		case $module in
		null_blk) options="nr_devices=2 gb=1 memory_backed=1 irqmode=2 $*" ;;
		brd) options="rd_nr=10 rd_size=131072" ;;
		*) options='' ;;
		esac
		# shellcheck disable=SC2086
		insmod "$FILES/stock/$module.ko" $options
	done <$FILES/stock/order
	load tpool
	mkdir /mnt
}

# use original|converted MODULE [PARAMETER]...
use() {
	[ ! -d "/sys/module/$(echo "$2" | tr - _)" ] || rmmod "$2"
	_file=$FILES/$1/$2.ko
	shift 2
	insmod "$_file" "$@"
}

# crypt_table DEVICE MEGABYTES [OPTION]...
crypt_table() {
	_table="0 $(($2 * 2048)) crypt aes-xts-plain64 $KEY 0 $1 0"
	shift 2
	echo "$_table${1:+ $# $*}"
}

# crypt NAME DEVICE MEGABYTES [OPTION]...
crypt() {
	_name=$1
	shift
	dmsetup create "$_name" --table "$(crypt_table "$@")"
}

# copy FROM TO BLOCK_SIZE [OPERAND]...
copy() {
	_operands="if=$1 of=$2 bs=$3"
	shift 3
	# shellcheck disable=SC2086
	dd $_operands status=none "$@"
}

# mount_erofs: with every decompression handed to the queue, which is otherwise the exception.
mount_erofs() {
	mount -t erofs -o ro /dev/nullb1 /mnt
	echo 2 >/sys/fs/erofs/nullb1/sync_decompress
}

# wait_for_all PIDS: a plain "wait" would hide their failures.
wait_for_all() {
	for _pid in $1; do
		wait "$_pid"
	done
}

drop_caches() {
	echo 3 >/proc/sys/vm/drop_caches
}
