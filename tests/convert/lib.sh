# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Builds modules that were written for workqueue, as they are and converted.

# shellcheck source=scripts/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib.sh"

kernel=$("$TOP/scripts/kernel" 6.12)
tpool=$("$TOP/scripts/build" --kernel 6.12)

# build_module FOLDER: every module of its Kbuild, which may use tpool.
build_module() {
	make -s -j"$(nproc)" -C "$kernel/build" M="$1" CONFIG_DEBUG_INFO_BTF_MODULES= \
		KCFLAGS=-Werror KCPPFLAGS="-I$tpool" KBUILD_EXTRA_SYMBOLS="$tpool/Module.symvers" \
		modules
}

# install_module MODULE TO: fails if that is named "converted" but uses no pool, or the reverse.
install_module() {
	local build=original

	! grep -q ' tpool_' < <(nm -u "$1") || build=converted
	[[ $2 = */$build/* ]] || die "$1 is $build"
	mkdir -p "${2%/*}"
	strip --strip-debug -o "$2" "$1"
}

# build_both_ways FILE.c SCRATCH TO: leaves TO/original/FILE.ko and TO/converted/FILE.ko.
build_both_ways() {
	local name build folder

	name=$(basename "$1" .c)
	for build in original converted; do
		folder=$2/$build/$name
		mkdir -p "$folder"
		cp "$1" "$folder"
		echo "obj-m := $name.o" >"$folder/Kbuild"
		[ $build = original ] || "$TOP/tools/tpool-convert" "$folder"
		build_module "$folder"
		install_module "$folder/$name.ko" "$3/$build/$name.ko"
	done
}
