# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# files: docs/ABI/sysfs-kernel-tpool
#
# The sysfs reference describes the live tree: no more, and no less.

ABI=/files/sysfs-kernel-tpool

setup() {
	load tpool
	cd "$POOLS/default" || exit
}

test_files_and_their_modes() {
	awk '
	/^What:/ { file = substr($2, length("/sys/kernel/tpool/<pool>/") + 1) }
	/^What:.*\/$/ && file != "" { print substr(file, 1, length(file) - 1), 755 }
	$1 == "(RW)" { print file, 644 }
	$1 == "(RO)" { print file, 444 }
	$1 == "(WO)" { print file, 200 }' $ABI | sort >/tmp/documented
	stat -c '%n %a' -- * */* | sort >/tmp/live
	assert diff /tmp/documented /tmp/live
}

test_choices() {
	grep -l '\[' -- * 2>/dev/null >/tmp/with_choices || true
	assert test -s /tmp/with_choices
	while read -r file; do
		documented=$(sed -n "\,^What:.*/$file$,,/^What:/s/^\t\t\([a-z_]\+\)$/\1/p" $ABI | xargs)
		assert_eq "$(tr -d '[]' <"$file")" "$documented" "the list in $file"
	done </tmp/with_choices
}

test_the_tables_name_every_file_and_parameter() {
	tables=/sys/module/tpool
	assert_eq "$(cut -d' ' -f1 $tables/settings | sort)" \
		"$(find . -maxdepth 1 -type f ! -name prestart ! -name state | cut -c3- | sort)"
	assert_eq "$(cut -d' ' -f1 $tables/statistics | sort)" "$(ls stats)"
	assert_eq "$(cut -d' ' -f1 $tables/settings | sort)" \
		"$(find $tables/parameters -type f ! -name stall_warn_s | sed 's,.*/,,' | sort)"
	assert_fails grep -vE '^[a-z_]+ (number|boolean|capacity|choice|cpus|fixed) [^ ]' $tables/settings
	assert_fails grep -vE '^[a-z_]+ (counter|gauge) [^ ]' $tables/statistics
}
