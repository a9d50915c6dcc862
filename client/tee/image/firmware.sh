#!/usr/bin/env bash
# Usage: firmware.sh
#
# Prints the cached folder with QEMU's firmware.bin: Trusted Firmware-A, built from Debian's source,
# around core.sh's OP-TEE for the simulated board and Debian's U-Boot.
# shellcheck source=cloud/image/common.sh
source "$(dirname "$0")/../../../cloud/image/common.sh"

build() {
    local core=../core
    cd "$1"
    "$root/client/tee/image/core.sh" simboard core
    "$root/scripts/debian-root.sh" --only u-boot-qemu "$suite" arm64 debian u-boot-qemu
    "$root/scripts/debian-root.sh" "$suite" source source arm-trusted-firmware
    # U-Boot keeps its default settings as text. This one only waits for a key.
    sed 's/bootdelay=2/bootdelay=0/' debian/usr/lib/u-boot/qemu_arm64/u-boot.bin >u-boot.bin
    # Its makefiles cannot work in a folder with a space in its name.
    local work
    work=$(mktemp -d)
    mv core debian source u-boot.bin "$work"
    # By default it stops Linux's timer in the secure world, and so Linux itself during a run.
    MAKEFLAGS='' make -s -C "$work/source" -j "$(nproc)" CROSS_COMPILE=aarch64-linux-gnu- \
        PLAT=qemu SPD=opteed BL32_RAM_LOCATION=tdram QEMU_USE_GIC_DRIVER=QEMU_GICV3 \
        NS_TIMER_SWITCH=0 "BL32=$core/tee-header_v2.bin" "BL32_EXTRA1=$core/tee-pager_v2.bin" \
        "BL32_EXTRA2=$core/tee-pageable_v2.bin" BL33=../u-boot.bin all fip >"$work/log" 2>&1 ||
        die "cannot build the firmware: see $work/log"
    mv "$work/source/build/qemu/release/qemu_fw.bios" firmware.bin
    cat "$work"/{core,debian,source}/.packages >packages
    rm -rf "$work"
}

mapfile -t sources < <(cd "$root" && with_headers client/tee/pta/{*,boards/simboard}.c)
key=$(key_of client/tee/image/{core,firmware}.sh client/tee/pta/sub.mk "${sources[@]}")
cached "tee/firmware-$key" build
