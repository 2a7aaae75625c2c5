# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# In a guest: drives tpool_puppet.ko, whose pools start with one worker at most, and tpoolctl.

# puppet VERB POOL [COUNT]
puppet() {
	printf '%s\n' "$*" >/sys/module/tpool_puppet/parameters/command
}

# each_awkward_name COMMAND...: with each name as one more argument.
each_awkward_name() {
	# shellcheck disable=SC1003,SC2016 # they are meant literally
	for _name in 'a"b'\''c' 'x\n\\y\' '$(id)`id`$HOME' '*' '%s%n%' '-n' '[a]=&;{}' 1e1 10 \
		"$(printf %063d 0)"; do
		"$@" "$_name"
	done
}

# stick POOL: returns once a worker is in a task that lasts until "release".
stick() {
	puppet stick "$1"
	wait_until grep -q ' running .* puppet_stuck' "/sys/kernel/debug/tpool/$1/workers"
}

# refused STATUS TEXT COMMAND...: it must exit with STATUS, and say TEXT.
refused() {
	expected=$1 text=$2 status=0
	shift 2
	said=$("$@" 2>&1) || status=$?
	case $status:$said in
	"$expected":*"$text"*) ;;
	*) fail "$* should give $expected and '$text', but gave $status and: $said" ;;
	esac
}

# with FUNCTIONS ARGUMENT...: run tpoolctl with some commands redefined, so that
# something can happen at an exact point of its work.
with() (
	set +e
	eval "$1"
	shift
	# shellcheck source=/dev/null
	. /bin/tpoolctl
)
