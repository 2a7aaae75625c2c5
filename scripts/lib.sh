# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Shared by the scripts that run on the build machine.

set -euo pipefail

TOP=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
CACHE=${TPOOL_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/tpool}
BUILD=$(realpath -m "${BUILD:-$TOP/build}")
export TOP CACHE BUILD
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
	elif command -v sudo >/dev/null; then
		sudo "$@"
	else
		echo "not root, and there is no sudo" >&2
		return 1
	fi
}

# The machine's apt-get, which fails if another is running.
apt_get() {
	as_root env DEBIAN_FRONTEND=noninteractive flock "$CACHE" apt-get "$@" >&2
}

# need PACKAGE...: install those that are missing, or say how to.
need() {
	local package missing=()

	for package; do
		[ "$(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
			missing+=("$package")
	done
	[ ${#missing[@]} -gt 0 ] || return 0

	if command -v apt-get >/dev/null && as_root true; then
		say "installing ${missing[*]}"
		apt_get -qq update && apt_get -q -y --no-install-recommends install "${missing[@]}" &&
			return
	fi
	die "cannot install the missing packages. On Debian 12, run this as root:
	apt-get update && apt-get install ${missing[*]}"
}

# is_user_mode KERNEL: it is User Mode Linux, a program that needs no QEMU.
is_user_mode() {
	[[ $1 = um || $1 = um-debug ]]
}

# need_guest KERNEL: all that it takes to build for it and boot it, asked for at once.
need_guest() {
	local packages=(gcc make rsync cpio pahole libelf1)

	case $1 in
	arm64) packages+=(gcc-aarch64-linux-gnu qemu-system-arm) ;;
	debug | kcsan | um*) packages+=(flex bison bc libc6-dev libelf-dev perl xz-utils python3) ;;&
	um*) packages+=(busybox-static) ;;
	*) packages+=(qemu-system-x86 busybox-static) ;;
	esac
	need "${packages[@]}"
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

# The folders of client modules that build on every kernel.
client_folders() {
	(cd "$TOP" && find samples bench tests -name Kbuild ! -path 'tests/kunit/*' -printf '%h\n')
}

# unpacked PACKAGE: prints a folder with its files, for one that would start a server if installed.
unpacked() (
	local files=$CACHE/unpacked-$1

	exec 9>"$files.lock"
	flock 9
	if [ ! -e "$files/ready" ]; then
		rm -rf "$files"
		mkdir "$files"
		cd "$files"
		apt_get -qq update &&
			apt-get -q -o "APT::Sandbox::User=$(id -un)" download "$1" >&2 &&
			dpkg -x ./*.deb . && rm ./*.deb && touch ready || exit
	fi
	echo "$files"
)
