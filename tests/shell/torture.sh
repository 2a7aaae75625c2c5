# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# A short run of "make torture".
#
# modules: tests/torture/tpool_torture
# files: tests/torture/run.sh tests/torture/own-races.awk scripts/check-log.awk

test_short_torture_finds_nothing() {
	DURATION=10 SEED=$(($(date +%s) % 1000000000)) sh /files/run.sh
}
