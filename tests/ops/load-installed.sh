# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# In a guest, for test-install: load the installed tpool, and a client of it.

set -e
# shellcheck source=tests/shell/lib.sh
. /lib.sh

rm /modules/tpool.ko
tar -C / -xf /files/installed.tar
mkdir -p /etc/modprobe.d
echo 'options tpool core_size=3 max_size=7 policy=block' >/etc/modprobe.d/tpool.conf

modprobe tpool
assert_file /sys/module/tpool/version "$VERSION"
assert_file $POOLS/default/core_size 3
assert_file $POOLS/default/max_size 7
assert_match "$(cat $POOLS/default/policy)" '\[block\]'
for file in "$POOLS"/default/*; do
	case ${file##*/} in
	prestart | state | stats) ;;
	*) assert_match " $PARAMETERS " " ${file##*/} " ;;
	esac
done

insmod /files/client.ko
for command in 'create outside' 'quick outside 10' 'drain outside'; do
	echo "$command" >/sys/module/client/parameters/command
done
assert_file $POOLS/outside/stats/completed 10
unload_all
