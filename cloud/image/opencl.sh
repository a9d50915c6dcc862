#!/usr/bin/env bash
# Usage: opencl.sh BUILD
#
# Makes the guest image for OpenCL plans in the cache, and links BUILD/share/cody/image-opencl to it.
# It is the image that build.sh made, with rusticl in place of GLES and a runner to match.
# From then on build.sh keeps it up to date.
# shellcheck source=cloud/image/common.sh
source "$(dirname "$0")/common.sh"

(($# == 1)) || die "usage: opencl.sh BUILD"
link=$(realpath "$1")/share/cody/image
[[ -f $link/manifest ]] || die "there is no guest image to start from: run ./dev build"
base=$(realpath "$link")
cd "$root"
sources=(cloud/guest/runner/{guest,mali,opencl,opencl_{arguments,build,describe},v3d}.c
    base/{error,file,memory}.c
    proto/core/{binding,cursor,fields,plan,plan_{decode,dispatch},type_name}.c)

print_manifest() {
    local packages=$rootfs/tree/.packages mesa
    mesa=$(awk '$1 ~ /^mesa-opencl-icd/ { print $2 }' "$packages")
    sed -n "s/, Mesa .*/, Mesa $mesa/; /^\(package\|file\) /!p; /^package linux-/p" "$base/manifest"
    sed 's/^/package /; s/\t/ /' "$packages"
    (cd "$1" && sha256sum -- *) | sed 's/^/file /'
}

assemble() {
    local manifest
    mkdir "$1/tree"
    cross_compile "$1/tree/runner" "$rootfs" "${sources[@]}" -l:libOpenCL.so.1
    # The kernel unpacks one archive after the other, so this runner replaces the first.
    archive "$1/tree" | cat "$base/initrd" - >"$1/initrd"
    rm -r "$1/tree"
    ln "$base"/{vmlinuz,*.dtb,*.dtbo} "$1"
    ln "$rootfs/usr.erofs" "$1"
    manifest=$(print_manifest "$1")
    echo "$manifest" >"$1/manifest"
}

rootfs=$(cloud/image/rootfs.sh mesa-opencl-icd)
mapfile -t inputs < <(with_headers "${sources[@]}")
image=$(cached "$(stage_name opencl "$base $rootfs" cloud/image/opencl.sh "${inputs[@]}")" assemble)
ln -sfnT "$image" "$link-opencl"
