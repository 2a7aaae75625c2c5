# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# slow: debug
# modules: tests/ops/tpool_puppet
# files: tests/ops/puppet.sh
#
# "tpoolctl save" and "tpoolctl apply". The suite "udev" has them work unattended.

# shellcheck source=tests/ops/puppet.sh
. /files/puppet.sh

CONF=/etc/tpool.conf

setup() {
	rm -f $CONF
	load tpool_puppet
	puppet create p
}

settings() {
	tpoolctl show -- "$1" | sed '/^Statistics/,$d'
}

test_every_setting_comes_back() {
	tpoolctl set p core_size=5 max_size=9 keepalive_ms=77 allow_core_timeout=1 queue_capacity=0 \
		queue_order=priority growth=threads_first policy=block nice=-4 rt_priority=3 \
		poll_us=8 cpus=0,2 grow_after_ms=11 expire_after_ms=12 timer_slack_us=13
	tuned=$(settings p)
	tpoolctl save
	assert_eq "$(stat -c %a $CONF)" 644 "the file's mode"
	puppet destroy p
	puppet create p
	assert_eq "$(tpoolctl apply 2>&1)" '' "what apply says"
	assert_eq "$(settings p)" "$tuned"
}

test_saving_keeps_the_rest_of_the_file() {
	printf '%s\n' '# mine' '[absent]' 'nice = 1' '' '[p]' 'Nice=2  # why' 'poll_us = 4' '' \
		'# about q' '[q]' 'rubbish' >$CONF
	chmod 600 $CONF
	tpoolctl set p nice=9 max_size=3
	tpoolctl save p nice Max-Size
	tpoolctl save default policy
	printf '%s\n' '# mine' '[absent]' 'nice = 1' '' '[p]' 'nice = 9  # why' 'poll_us = 4' \
		'max_size = 3' '' '# about q' '[q]' 'rubbish' '' '[default]' 'policy = abort' |
		assert diff -u - $CONF
	assert_eq "$(stat -c %a $CONF)" 600 "the file's mode"
}

test_what_is_locked_or_fixed_is_not_saved() {
	puppet create_locked q
	tpoolctl save q
	assert grep -q '^nice = 0$' $CONF
	assert_fails grep -E '_size|queue_|policy|grow|expire|scope' $CONF
	refused 1 'max_size is locked' tpoolctl save q max_size
}

test_a_file_is_taken_as_people_write_it() {
	printf '\357\273\277[ p ]\r\n\r\n; note\r\n  Core-Size=4\r\nMAX_SIZE =\t6 # big\r\n%b' \
		'policy = Caller-Runs\r\nnice = 1\r\nprestart = 1\r\nnice = 2' >$CONF
	tpoolctl apply p
	assert_eq "$(cd "$POOLS/p" && cat core_size max_size nice stats/threads | xargs)" '4 6 2 4'
	assert_match "$(cat "$POOLS/p/policy")" '\[caller_runs\]'
}

test_each_bad_line_is_reported_and_the_others_apply() {
	puppet create_locked q
	printf '%s\n' 'nice = 1' '[p]' 'max_sise = 8' 'nice = 99' 'poll_us 5' 'keepalive_ms = 7' \
		'scope = cpu' '[a b]' 'keepalive_ms = 8' '[q]' 'max_size = 2' 'nice = 3' >$CONF
	refused 1 "$CONF:1: 'nice = 1' is under no [POOL]" tpoolctl apply
	assert_match "$said" ":3: p: no setting is named 'max_sise'"
	assert_match "$said" ':4: p: cannot set nice=99: .*19'
	assert_match "$said" ":5: p: 'poll_us 5' is not KEY=VALUE"
	assert_match "$said" ':7: p: cannot set scope=cpu: scope is fixed'
	assert_match "$said" ":8: '\[a b\]' is not \[POOL\]"
	assert_match "$said" ':9: .* is under no \[POOL\]'
	assert_match "$said" ':11: q: cannot set max_size=2: max_size is locked'
	assert_file "$POOLS/p/keepalive_ms" 7
	assert_file "$POOLS/q/nice" 3
}

set_nice() {
	echo "$1" >"$POOLS/$2/nice"
}

assert_nice() {
	assert_file "$POOLS/$2/nice" "$1"
}

test_names_are_only_text() {
	each_awkward_name puppet create
	each_awkward_name set_nice 7
	echo 8 >"$POOLS/10/nice"
	tpoolctl save
	each_awkward_name set_nice 0
	tpoolctl apply '*'
	assert_nice 7 '*'
	assert_nice 0 -n
	tpoolctl apply
	assert_nice 8 10
	echo 7 >"$POOLS/10/nice"
	each_awkward_name assert_nice 7
	assert_nice 0 p
}

test_a_failed_save_leaves_the_file() {
	tpoolctl save --file /tmp/other.conf p nice
	assert [ ! -e $CONF ]
	before=$(cat /tmp/other.conf)
	refused 2 "no setting is named 'size'" tpoolctl save --file /tmp/other.conf p poll_us size
	refused 1 'No space left' with 'sync() { echo "sync: No space left"; false; }' \
		save --file /tmp/other.conf
	assert_eq "$(cat /tmp/other.conf*)" "$before"
	rm /tmp/other.conf
	refused 1 "cannot write $CONF: Permission denied" su nobody -c 'tpoolctl save'
	refused 1 "there is no $CONF" tpoolctl apply
}
