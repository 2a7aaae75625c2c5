# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# In a guest, for test-formats: sends out what tpoolctl prints about pools with
# awkward names, under busybox and under Debian's own sh and awk.

set -e
# shellcheck source=tests/shell/lib.sh
. /lib.sh
# shellcheck source=tests/ops/puppet.sh
. /files/puppet.sh

load tpool_puppet
each_awkward_name puppet create
puppet nap '*' 256
puppet drain '*'
tpoolctl set 1e1 nice=-5 cpus=0 allow_core_timeout=1 queue_capacity=7

mkdir /tmp/busybox /tmp/debian /tmp/out
tar -C / -xf /files/debian.tar
ln -s /bin/sh /tmp/busybox/sh
ln -s /usr/bin/dash /tmp/debian/sh
ln -s /usr/bin/mawk /tmp/debian/awk

cd /tmp/out
for tools in busybox debian; do
	mkdir $tools
	for command in list 'list --json' 'show --json 1e1' 'show -- -n' 'latency *' metrics; do
		set -f
		# shellcheck disable=SC2086 # into words
		PATH=/tmp/$tools:$PATH /tmp/$tools/sh /bin/tpoolctl $command >"$tools/$command"
		set +f
	done
	PATH=/tmp/$tools:$PATH /tmp/$tools/sh /bin/tpoolctl top -d 0.1 -n 1 >$tools/top
	PATH=/tmp/$tools:$PATH assert_fails /tmp/$tools/sh /bin/tpoolctl \
		set 10 core_size=2 max_size=2 nice=99 2>$tools/set
done
ls "$POOLS" >names
tar -cz . >/dev/ttyS1
