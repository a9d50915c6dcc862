#!/usr/bin/env bash
# Usage: firmware.sh
#
# Prints the cached folder with QEMU's firmware.bin: Trusted Firmware-A, built from Debian's source,
# around Debian's OP-TEE core and U-Boot.
# shellcheck source=cloud/image/common.sh
source "$(dirname "$0")/../../../cloud/image/common.sh"

build() {
    local lib=../debian/usr/lib
    local core=$lib/optee/vexpress-qemu_armv8a
    cd "$1"
    "$root/scripts/debian-root.sh" --only 'optee-os|u-boot-qemu' "$suite" arm64 debian optee-os u-boot-qemu
    "$root/scripts/debian-root.sh" "$suite" source source arm-trusted-firmware
    # U-Boot keeps its default settings as text. This one only waits for a key.
    sed 's/bootdelay=2/bootdelay=0/' debian/usr/lib/u-boot/qemu_arm64/u-boot.bin >u-boot.bin
    # Its makefiles cannot work in a folder with a space in its name.
    local work
    work=$(mktemp -d)
    mv debian source u-boot.bin "$work"
    MAKEFLAGS='' make -s -C "$work/source" -j "$(nproc)" CROSS_COMPILE=aarch64-linux-gnu- PLAT=qemu \
        SPD=opteed BL32_RAM_LOCATION=tdram QEMU_USE_GIC_DRIVER=QEMU_GICV3 \
        "BL32=$core/tee-header_v2.bin" "BL32_EXTRA1=$core/tee-pager_v2.bin" \
        "BL32_EXTRA2=$core/tee-pageable_v2.bin" BL33=../u-boot.bin all fip >"$work/log" 2>&1 ||
        die "cannot build the firmware: see $work/log"
    mv "$work/source/build/qemu/release/qemu_fw.bios" firmware.bin
    cat "$work"/{debian,source}/.packages >packages
    rm -rf "$work"
}

cached "tee/firmware-$(key_of client/tee/image/firmware.sh)" build
