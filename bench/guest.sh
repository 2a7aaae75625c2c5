# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# The guest's half of bench/run.

set -e

# The boot leaves threads at work, which would be charged to the first samples.
until usleep 300000 && read -r _ _ _ threads _ </proc/loadavg && [ "${threads%/*}" = 1 ]; do
	:
done

insmod /modules/tpool.ko
insmod /modules/tpool_bench.ko
# shellcheck disable=SC2086 # a list
/files/measure $WORKLOADS >/dev/ttyS1
if [ "$PROFILE" = 1 ]; then
	grep -i ' t ' /proc/kallsyms | grep -v ' __pfx_' >/dev/ttyS1
fi
rmmod tpool_bench
rmmod tpool
