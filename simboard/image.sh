#!/usr/bin/env bash
# Usage: image.sh
#
# Prints the cached folder with the simulated board's kernel and initrd, making it first if need be.
# shellcheck source=cloud/image/common.sh
source "$(dirname "$0")/../cloud/image/common.sh"
cd "$root"

boot_modules=(virtio_mmio virtio_blk virtio_net virtio_rng crc32c_generic erofs 9pnet_virtio 9p
    optee)
stock_drivers=(panfrost panthor v3d)

# build_module FOLDER WORK FILE: builds a copy of one of the tree's modules into FILE.
build_module() {
    mkdir -p "$2/$1"
    cp "$1"/{Kbuild,*.c} "$2/$1"
    cloud/image/module.sh build "$2/$1"
    mv "$2/$1"/*.ko "$3"
}

make_image() {
    local tree=$1/tree name
    mkdir -p "$tree"/{bin,cody,dev,etc,modules,opt,proc,share,sys,tmp,usr}
    ln -s usr/lib "$tree/lib"
    scripts/debian-root.sh "$suite" arm64 "$cache/simboard/busybox" busybox-static
    cp "$cache/simboard/busybox/usr/bin/busybox" "$tree/bin"
    ln -s busybox "$tree/bin/sh"
    cp simboard/init "$tree"
    for name in "${boot_modules[@]}" "${stock_drivers[@]}"; do add_module "$tree/modules" "$name"; done
    add_firmware "$tree/firmware"
    # The user loads one of these, or cody-gpu.
    for name in "${stock_drivers[@]}"; do mv "$tree"/modules/*-"$name.ko" "$tree/$name.ko"; done
    build_module client/module "$1/work" "$tree/cody-gpu.ko"
    build_module simboard/soc "$1/work" "$tree/modules/99-soc.ko"
    echo '127.0.0.1 localhost' >"$tree/etc/hosts"
    printf '%s\n' root:x:0:0::/tmp:/bin/sh nobody:x:65534:65534::/tmp:/bin/sh >"$tree/etc/passwd"
    archive "$tree" >"$1/initrd"
    ln "$kernel/vmlinuz" "$1"
    rm -r "$tree" "$1/work"
}

kernel=$(cloud/image/kernel.sh)
mapfile -t sources < <(with_headers client/module/*.c simboard/soc/*.c "${firmware_sources[@]}")
key=$(key_of simboard/{image.sh,init} cloud/image/common.sh client/module/Kbuild "${sources[@]}")
cached "simboard/image-$(basename "$kernel")-$key" make_image
