#!/usr/bin/env bash
# Usage: run.sh [--forward PORT] [--ram FILE] FOLDER
#
# Boots TF-A, OP-TEE and Debian's Linux in QEMU, with a shell on this terminal. It has the trusted
# application, the arm64 cody on its PATH, and FOLDER on /share. `exit` powers off.
#   --forward   the one connection out: the VM's localhost:PORT is this host's
#   --ram       keeps the normal world's RAM in FILE, for a look at what its OS could see
# shellcheck source=cloud/image/common.sh
source "$(dirname "$0")/../../../cloud/image/common.sh"

# TF-A loads U-Boot just above the first 512 MiB.
memory=640M cmdline='console=ttyAMA0 quiet panic=-1 oops=panic mitigations=off cryptomgr.notests'
devices=()

usage() {
    sed -n '2s/^# U/u/p' "$0" >&2
    exit 2
}

make_initrd() {
    local tree=$1/tree name
    mkdir -p "$tree"/{bin,cody,dev,etc,modules,proc,share,sys,ta,tmp,usr}
    ln -s usr/lib "$tree/lib"
    cp "$rootfs/tree/usr/bin/busybox" "$tree/bin"
    ln -s busybox "$tree/bin/sh"
    cp "$root/client/tee/image/init" "$tree"
    for name in virtio_mmio virtio_blk virtio_net crc32c_generic erofs 9pnet_virtio 9p optee; do
        add_module "$tree/modules" "$name"
    done
    echo '127.0.0.1 localhost' >"$tree/etc/hosts"
    archive "$tree" >"$1/initrd"
    rm -r "$tree"
}

while (($# > 2)); do
    case $1 in
    --forward) add_forward "$2" ;;
    --ram) devices+=(-machine memory-backend=ram
        -object "memory-backend-file,id=ram,size=$memory,share=on,mem-path=${2//,/,,}") ;;
    *) usage ;;
    esac
    shift 2
done
[[ $# == 1 && -d $1 ]] || usage

firmware=$("$root/client/tee/image/firmware.sh")
application=$("$root/client/tee/image/ta.sh")
programs=$("$root/scripts/arm64-build.sh" cody)
kernel=$("$root/cloud/image/kernel.sh")
rootfs=$("$root/cloud/image/rootfs.sh" "${client_packages[@]}" tee-supplicant)
key=$(key_of client/tee/image/{init,run.sh} cloud/image/common.sh)
image=$(cached "tee/initrd-$(basename "$kernel")-$key" make_initrd)
add_disk "$rootfs/usr.erofs"
add_folder share "$1"
add_folder cody "$programs/bin" readonly=on
add_folder ta "$application" readonly=on

# The second serial port is the secure world's console.
exec qemu-system-aarch64 -nodefaults -display none -no-reboot -cpu cortex-a57 -m "$memory" \
    -machine virt,secure=on,gic-version=3,acpi=off -bios "$firmware/firmware.bin" \
    -serial stdio -serial "file:$1/.secure-console" "${devices[@]}" \
    -kernel "$kernel/vmlinuz" -initrd "$image/initrd" -append "$cmdline"
