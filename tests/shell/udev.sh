# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# kernels: 6.12 6.1 6.12-rt backports
# guest: --cpus 2 --memory 512
# alone: it replaces sh and awk
# modules: tests/ops/tpool_puppet samples/tpool_demo
# files: tests/ops/puppet.sh
# files-from: tests/ops/udev-files
#
# The uevent, and saved settings under Debian's udev, sh and awk. The kernels that
# the tests build have no netlink.

# shellcheck source=tests/ops/puppet.sh
. /files/puppet.sh

CONF=/etc/tpool.conf

setup() {
	rm -f $CONF /tmp/events
	[ ! -e /run ] || return 0
	mkdir /run
	rm /bin/tpoolctl
	tar -C / -xf /files/udev.tar
	ln -sf dash /bin/sh
	ln -sf mawk /bin/awk
	ln -s /usr/local/sbin/tpoolctl /bin
}

# Without systemd to open its control socket, udevd drops the odd message for lack of
# the sender's credentials. So neither stopping it nor settle() goes through that socket.
start_udev() {
	/lib/systemd/systemd-udevd --resolve-names=never 2>/tmp/udev.log &
	trap 'kill $!; wait' EXIT
	wait_until udevadm control --ping 2>/dev/null
}

# Until udev has dealt with every event that the kernel has sent. It queues them in
# order, so once it has handled one more, the rest are done or in its queue.
settle() {
	timeout "$WAIT_SECONDS" udevadm trigger --settle /dev/null
	wait_until [ ! -e /run/udev/queue ]
}

# The listener takes events in order, so the module's removal is the last.
test_one_event_comes_for_each_pool_and_names_it() {
	udevadm monitor --kernel --property >/tmp/events &
	trap 'kill $!' EXIT
	wait_until grep -q '^KERNEL - ' /tmp/events
	load tpool_puppet
	puppet create '%s"x'
	assert_fails puppet create '%s"x' 2>/dev/null
	echo 3 >"$POOLS/default/nice"
	unload_all
	wait_until grep -q 'remove */module/tpool ' /tmp/events
	assert_eq "$(awk -v RS= '/\nACTION=add\n/ && /\nSUBSYSTEM=tpool(\n|$)/' /tmp/events |
		     grep -E '^(DEVPATH|TPOOL_NAME)=')" 'DEVPATH=/kernel/tpool/default
TPOOL_NAME=default
DEVPATH=/kernel/tpool/%s"x
TPOOL_NAME=%s"x'
}

test_tuning_outlasts_a_reload_of_the_driver_and_of_tpool() {
	start_udev
	load tpool_demo
	tpoolctl set demo core_size=20 max_size=30 policy=block cpus=1
	tpoolctl set default nice=4
	tpoolctl save
	tpoolctl set default nice=5

	rmmod tpool_demo
	load tpool_demo
	settle
	assert_eq "$(cd "$POOLS/demo" && cat core_size max_size cpus | xargs)" '20 30 1'
	assert_match "$(cat "$POOLS/demo/policy")" '\[block\]'
	# Another pool's event leaves this one alone.
	assert_file "$POOLS/default/nice" 5

	unload_all
	load tpool
	settle
	assert_file "$POOLS/default/nice" 4
	assert_no_log 'tpoolctl: '
}

test_pools_that_are_older_than_udev_get_their_settings_at_boot() {
	printf '%s\n' '[default]' 'nice = 4' '[demo]' 'nice = 6' >$CONF
	load tpool_demo
	start_udev
	settle
	assert_file "$POOLS/demo/nice" 0
	# What systemd-udev-trigger.service does, but for the devices.
	udevadm trigger --type=all --action=add --subsystem-match=module
	settle
	assert_file "$POOLS/default/nice" 4
	assert_file "$POOLS/demo/nice" 6
}

test_a_bad_line_is_logged_with_its_cause_and_the_others_apply() {
	printf '%s\r\n' '[demo]' 'max_sise = 8' 'nice = 99' 'keepalive_ms = 7' >$CONF
	start_udev
	load tpool_demo
	settle
	assert_file "$POOLS/demo/keepalive_ms" 7
	assert_log "tpoolctl: $CONF:2: demo: no setting is named 'max_sise'"
	assert_log "tpoolctl: $CONF:3: demo: cannot set nice=99: .*19"
}

# shellcheck disable=SC2016 # they are meant literally
each_name() {
	each_awkward_name "$@"
	for name in '$(>ran)' '`>ran`' ';>ran' "';>ran;'" '";>ran;"' '$env{ACTION}' '%k' --help; do
		"$@" "$name"
	done
}

save_nice() {
	printf '[%s]\nnice = 7\n' "$1" >>$CONF
}

assert_nice() {
	assert_file "$POOLS/$1/nice" 7
}

test_a_name_is_never_code() {
	cd /
	each_name save_nice
	start_udev
	load tpool_puppet
	puppet create unsaved
	each_name puppet create
	settle
	each_name assert_nice
	assert_file "$POOLS/unsaved/nice" 0
	assert [ ! -e /ran ]
	assert_no_log 'tpoolctl: '
}
