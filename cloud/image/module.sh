#!/usr/bin/env bash
# Usage: module.sh build FOLDER [VARIABLE=VALUE...]
#        module.sh database FOLDER FILE.c...
#
# `build` runs Kbuild on FOLDER, which has a Kbuild file or a Makefile, for the kernel of kernel.sh.
# `database` compiles nothing, and prints a compilation database in which the files are compiled as
# `build` would compile a module named like FOLDER. Includes may start from this tree's root,
# and in a database from FOLDER.
# shellcheck source=cloud/image/common.sh
source "$(dirname "$0")/common.sh"

(($# > 1)) || die "usage: module.sh build|database FOLDER ..."
verb=$1 folder=$(realpath "$2")
shift 2
# Kbuild puts paths into commands without quotes, so it gets a link to a tree that would need them.
plain='^[A-Za-z0-9/._+@-]+$' includes=$root
[[ $cache =~ $plain ]] || die "Linux cannot build in $cache; set XDG_CACHE_HOME to a plainer path"
kernel=$("$root/cloud/image/kernel.sh")
if [[ ! $root =~ $plain ]]; then
    includes=$cache/tree-$(sha256sum <<<"$root" | cut -c-16)
    ln -sfnT "$root" "$includes"
fi

# Clang compiles, so that the pass, clang-tidy and the build agree on the flags. The headers were
# configured for GCC: the empty settings take out its own flags, tracing and debugging data.
kbuild() {
    MAKEFLAGS='' make -s -C "$kernel/build" -f "$kernel/common/Makefile" -j "$(nproc)" \
        "KBUILD_OUTPUT=$kernel/build" ARCH=arm64 CC=clang-19 "KCFLAGS=-I$includes" \
        CONFIG_CC_IS_GCC= CONFIG_GCC_VERSION=0 CONFIG_CC_IS_CLANG=y \
        CONFIG_CC_HAS_MIN_FUNCTION_ALIGNMENT= \
        CONFIG_CC_IMPLICIT_FALLTHROUGH= CONFIG_CC_NO_STRINGOP_OVERFLOW= CONFIG_CC_STRINGOP_OVERFLOW= \
        CC_FLAGS_FTRACE= CONFIG_DEBUG_INFO= CONFIG_DEBUG_INFO_BTF_MODULES= "$@"
}

# The words of Kbuild's compiler command, found with an empty source file.
compiler_words() {
    local name=$1 probe
    probe=$(mktemp -d)
    echo "obj-m := $name.o" >"$probe/Kbuild"
    : >"$probe/$name.c"
    kbuild "M=$probe" "$name.o" 2>"$probe/log" || die "Kbuild failed: $(<"$probe/log")"
    sed -n '1s/^[^=]*:= *\(.*\) -c -o .*/\1/p' "$probe/.$name.o.cmd" | xargs printf '%s\n' |
        grep -vF -e "$probe"
    rm -rf "$probe"
}

json() {
    local text=${1//\\/\\\\}
    printf '"%s"' "${text//\"/\\\"}"
}

database() {
    local words word arguments='' file separator='['
    words=$(compiler_words "$(basename "$folder")")
    while read -r word; do arguments+="$(json "$word"), "; done <<<"$words"$'\n'"-I$folder"
    for file; do
        file=$(json "$(realpath "$file")")
        printf '%s{"directory": %s, "file": %s,\n  "arguments": [%s"-c", %s]}' "$separator" \
            "$(json "$(realpath "$kernel/build")")" "$file" "$arguments" "$file"
        separator=$',\n '
    done
    echo ']'
}

case $verb in
build) kbuild "M=$folder" "$@" modules ;;
database) database "$@" ;;
*) die "usage: module.sh build|database FOLDER ..." ;;
esac
