# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Shared by the scripts that run on the build machine.

set -euo pipefail

TOP=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
CACHE=${TPOOL_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/tpool}
export TOP CACHE
mkdir -p "$CACHE"

# The flags and variables of an outer make are not meant for kbuild.
unset MAKEFLAGS MAKELEVEL MFLAGS

say() {
	echo "==> $*" >&2
}

die() {
	echo "error: $*" >&2
	exit 1
}

as_root() {
	if [ "$(id -u)" = 0 ]; then
		"$@"
	else
		sudo "$@"
	fi
}

# need PACKAGE...: install those that are missing, or say how to.
need() {
	local package missing=()

	for package; do
		[ "$(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
			missing+=("$package")
	done
	[ ${#missing[@]} -gt 0 ] || return 0

	say "installing ${missing[*]}"
	if ! as_root apt-get -qq update ||
	   ! as_root env DEBIAN_FRONTEND=noninteractive \
		apt-get -q -y --no-install-recommends install "${missing[@]}" >&2; then
		die "these Debian 12 packages are missing; as root, run:
	apt-get update && apt-get install ${missing[*]}"
	fi
}

# progress LOG COMMAND...: run a long command into LOG, showing that it lives.
progress() {
	local log=$1

	shift
	if ! "$@" 2>&1 | tee "$log" |
		sed -un '0~200s/^/    .../p' >&2; then
		tail -n 30 "$log" >&2
		die "$1 failed; its output is in $log"
	fi
}
