# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# A short run of "make torture". It takes CPUs off and empties the kernel's log,
# so it has a boot of its own.
#
# modules: tests/torture/tpool_torture
# files: tests/torture/run.sh tests/torture/own-races.awk scripts/check-log.awk
# guest: --cpus 4

test_short_torture_finds_nothing() {
	DURATION=10 SEED=$(($(date +%s) % 1000000000)) sh /files/run.sh
}
