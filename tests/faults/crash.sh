#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# The guest's half of test-crash: three oopses, which it survives, and a panic.

# shellcheck source=tests/shell/lib.sh
. /lib.sh
# shellcheck source=tests/faults/scenario.sh
. /files/scenario.sh

echo 0 >/proc/sys/kernel/panic_on_oops
use tpool_crash
for scenario in oops_in_process oops_in_task oops_in_future; do
	log_clear
	(play $scenario)
	wait_until log_has 'end trace'
done
play panic_in_task
sleep "$WAIT_SECONDS"
