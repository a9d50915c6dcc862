#!/usr/bin/env bash
# Usage: rootfs.sh PACKAGE...
#
# Prints the cached folder of a guest file system that holds these arm64 packages, and nothing of
# ours, making it first if need be. It holds:
#   usr.erofs   what the guest mounts on /usr
#   tree/       the same files, to link against
# shellcheck source=cloud/image/common.sh
source "$(dirname "$0")/common.sh"
packages=("$@")

make_file_system() {
    local usr=$1/tree/usr
    "$root/scripts/debian-root.sh" "$suite" arm64 "$1/tree" busybox-static "${packages[@]}"
    rm -rf "$usr"/share/{doc,man,locale,lintian} "$usr"/lib/aarch64-linux-gnu/gconv
    # Uncompressed, since an emulated CPU inflates slowly. The same packages give the same bytes.
    mkfs.erofs --quiet --all-root -T0 -x-1 -U 00000000-0000-0000-0000-000000000000 \
        "$1/usr.erofs" "$usr"
}

cached "rootfs/$(key_of cloud/image/rootfs.sh)-$(sha256sum <<<"$*" | cut -c-8)" make_file_system
