#!/usr/bin/env bash
# Usage: core.sh BOARD FOLDER [SETTING=VALUE...]
#        core.sh --database FOLDER
#
# Builds OP-TEE's core from Debian's source, with cody's pseudo TAs and the port in
# client/tee/pta/boards/BOARD.c. FOLDER gets its images, and for a physical board the development
# kit, in kit/. The settings are OP-TEE's, with absolute paths.
# --database compiles nothing, and leaves a compilation database of those files in FOLDER.
# shellcheck source=cloud/image/common.sh
source "$(dirname "$0")/../../../cloud/image/common.sh"
pta=client/tee/pta

# choose BOARD: sets the suite whose source it takes, its settings, and what is to be made.
choose() {
    settings=(CROSS_COMPILE=aarch64-linux-gnu- PYTHON3=/usr/bin/python3 "CODY_BOARD=$1"
        CFG_USER_TA_TARGETS=ta_arm64 CFG_CORE_PREALLOC_EL0_TBLS=y)
    targets=(out/core/tee{.bin,-{header,pager,pageable}_v2.bin})
    case $1 in
    simboard)
        from=$suite
        settings+=(PLATFORM=vexpress-qemu_armv8a CFG_ARM_GICV3=y CFG_CRYPTO_WITH_CE=y
            CFG_ENABLE_EMBEDDED_TESTS=n CFG_DT_DRIVER_EMBEDDED_TEST=n)
        ;;
    rk3588)
        # Debian 13's OP-TEE does not read this SoC's unique key, and would use zeros.
        from=sid
        settings+=(PLATFORM=rockchip-rk3588 CFG_WITH_SOFTWARE_PRNG=n)
        targets+=(ta_dev_kit)
        ;;
    *) die "there is no port for $1: the boards are simboard and rk3588" ;;
    esac
}

# source_of SUITE
source_of() {
    "$root/scripts/debian-root.sh" "$1" source "$cache/tee/optee-$1" optee-os
    echo "$cache/tee/optee-$1"
}

# OP-TEE's makefiles cannot work with a space in a path, so they get a copy of both trees.
# build BOARD FOLDER SETTING...
build() {
    local folder=$2 source work
    choose "$1"
    [[ $1 == simboard || " ${*:3}" == *" TA_PUBLIC_KEY="* ]] ||
        die "anybody can sign for OP-TEE's published key: give your own with TA_PUBLIC_KEY=FILE"
    source=$(source_of "$from")
    work=$(mktemp -d)
    cp -a "$source/." "$work"
    mkdir "$work/core/pta/cody"
    (cd "$root" && with_headers "$pta"/{*,"boards/$1"}.c "$pta/sub.mk" |
        xargs cp --parents -t "$work/core/pta/cody")
    printf '\nsubdirs-y += cody/%s\n' "$pta" >>"$work/core/pta/sub.mk"
    MAKEFLAGS='' make -s -C "$work" -j "$(nproc)" O=out "${settings[@]}" "${@:3}" \
        "${targets[@]}" >"$work/log" 2>&1 || die "cannot build OP-TEE: see $work/log"
    mkdir -p "$folder"
    cp "$work"/out/core/tee{.elf,*.bin} "$work/.packages" "$folder"
    [[ $1 == simboard ]] || cp -rLT "$work/out/export-ta_arm64" "$folder/kit"
    rm -rf "$work"
}

# entries BOARD FOLDER FILE...: the files' entries in the database, with that board's settings.
entries() {
    local source platform out=$2/$1 file
    choose "$1"
    source=$(source_of "$suite")
    platform=$(printf '%s\n' "${settings[@]}" | sed -n 's/^PLATFORM=\(.*\)-.*/\1/p')
    if [[ ! $out/conf.h -nt $0 ]]; then
        local work
        work=$(mktemp -d)
        MAKEFLAGS='' make -s -C "$source" "O=$work" "${settings[@]}" \
            "$work/include/generated/conf.h" >/dev/null
        install -D "$work/include/generated/conf.h" "$out/conf.h"
        rm -r "$work"
    fi
    for file in "${@:3}"; do
        printf '{"directory": "%s", "file": "%s", "arguments": [' "$source" "$file"
        printf '"%s", ' aarch64-linux-gnu-gcc -std=gnu11 -nostdlibinc -D__KERNEL__ -DARM64=1 \
            -DTRACE_LEVEL=2 "-I$root" "-isystem$out" -include conf.h \
            -isystem{core/include,lib/libutee/include} \
            -isystem{lib/libutils/{isoc,ext}/include,core/lib/libfdt/include} \
            -isystemcore/arch/arm/{include,"plat-$platform"} -c
        printf '"%s"]}\n' "$file"
    done
}

database() {
    mkdir -p "$1"
    {
        entries simboard "$1" "$root/$pta"/{*,boards/simboard}.c
        entries rk3588 "$1" "$root/$pta/boards/rk3588.c"
    } | paste -sd, | sed 's/.*/[&]/' >"$1/compile_commands.json"
}

if [[ $# == 2 && $1 == --database ]]; then
    database "$(realpath -m "$2")"
elif (($# > 1)); then
    build "$1" "$(realpath -m "$2")" "${@:3}"
else
    die "usage: core.sh BOARD FOLDER [SETTING=VALUE...]"
fi
