# shellcheck shell=bash
# What the scripts of the guest image share. They source this file.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C
umask 022

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
cache=${XDG_CACHE_HOME:-$HOME/.cache}/cody
# shellcheck disable=SC2034 # for the scripts
suite=trixie

die() {
    echo "$(basename "$0"): $*" >&2
    exit 1
}

# with_headers FILE...: these files of the tree, and the tree's headers that they include.
with_headers() {
    local all='' more
    more=$(printf '%s\n' "$@" | sort -u)
    while [[ $more != "$all" ]]; do
        all=$more
        more=$(cd "$root" && xargs sed -n 's/^#include "\(.*\)"$/\1/p' <<<"$all" |
            sort -u - <(echo "$all"))
    done
    echo "$all"
}

# key_of PATH...: a short digest of the names and contents of files and folders of the tree.
key_of() {
    (cd "$root" && find "$@" -type f -print0 | sort -z | xargs -0 sha256sum | sha256sum | cut -c-16)
}

# cached NAME FUNCTION: prints the cache's folder NAME, which `FUNCTION FOLDER` fills if it is
# missing. It appears complete or not at all, and concurrent callers share the work.
cached() {
    local folder=$cache/$1
    if [[ ! -d $folder ]]; then
        mkdir -p "$(dirname "$folder")"
        (
            exec 9>"$folder.lock"
            flock 9
            [[ ! -d $folder ]] || exit 0
            rm -rf "$folder.new"
            mkdir "$folder.new"
            trap 'rm -rf "$folder.new"' EXIT
            "$2" "$folder.new"
            mv -T "$folder.new" "$folder"
            rm "$folder.lock"
        ) >&2
    fi
    touch "$folder"
    echo "$folder"
}

# stage_name NAME AFTER FILE...: a name in the cache that depends on earlier stages and on files.
stage_name() {
    local name=$1 after=$2
    shift 2
    echo "$name/$(sha256sum <<<"${after//"$cache"/} $(key_of "$@")" | cut -c-16)"
}

# archive FOLDER: prints an initrd of it, whose bytes depend on nothing but the names and contents.
archive() {
    chmod -R u=rwx,go=rx "$1"
    find "$1" -exec touch -h -d @0 {} +
    (cd "$1" && find . | sort | cpio --quiet --reproducible -o -H newc -R 0:0)
}

# cross_compile OUTPUT ROOTFS ARGUMENT...: makes a guest's program, in which -l:FILE names a
# library of that file system.
cross_compile() {
    local output=$1 libraries=$2/tree/usr/lib/aarch64-linux-gnu uapi
    uapi=$("$root/cloud/image/kernel.sh")/common/include/uapi # the compiler's has no panthor
    shift 2
    # The libraries want a newer C library than the compiler's, and get it in the guest.
    (cd "$root" && aarch64-linux-gnu-gcc -std=gnu17 -O2 -Wall -Wextra -Werror -D_GNU_SOURCE -I. -s \
        -idirafter "$uapi" -rdynamic -o "$output" "${@/#-l:/"$libraries"/}" \
        -Wl,--allow-shlib-undefined,-rpath-link,"$libraries")
}

# add_module FOLDER NAME: adds a stock module after those that it needs, numbered in that order.
# shellcheck disable=SC2154 # the caller sets $kernel, from kernel.sh
add_module() {
    local folder=$1 name=$2 packed needed
    [[ -z $(find "$folder" -name "*-$name.ko") ]] || return 0
    packed=$(find "$kernel/modules" -name "${name//[-_]/[-_]}.ko.xz")
    [[ $packed ]] || die "Debian's kernel has no module $name"
    for needed in $(xz -dc "$packed" | tr '\0' '\n' | sed -n 's/^depends=//p' | tr , ' '); do
        add_module "$folder" "$needed"
    done
    needed=$(find "$folder" -type f | wc -l)
    xz -dc "$packed" >"$folder/$((10 + needed))-$name.ko"
}

# add_firmware FOLDER: puts the stub where panthor looks, given that folder as its firmware's path.
add_firmware() {
    mkdir -p "$1/arm/mali/arch10.8"
    (cd "$root" && cc -I. -o "$1/print" "${firmware_sources[@]}")
    "$1/print" >"$1/arm/mali/arch10.8/mali_csffw.bin"
    rm "$1/print"
}

# These two add to the QEMU options in `devices`.
# add_disk IMAGE: QEMU fills the virtio slots from the top, so the last disk added is /dev/vda.
add_disk() {
    devices+=(-drive "if=none,id=disk${#devices[@]},format=raw,readonly=on,file=${1//,/,,}"
        -device "virtio-blk-device,drive=disk${#devices[@]}")
}

# add_folder TAG FOLDER [OPTION]
add_folder() {
    devices+=(-fsdev "local,id=$1,security_model=none,multidevs=remap,path=${2//,/,,}${3:+,$3}"
        -device "virtio-9p-device,fsdev=$1,mount_tag=$1")
}

# What the GLES guest's file system is made from, and what our parts of the image are made from.
# shellcheck disable=SC2034
{
    gles_packages=(libegl1 libegl-mesa0 libgles2 mesa-libgallium)
    client_packages=(libcjson1 libexif12 libjpeg62-turbo libjson-c5 libpcre2-8-0 libpng16-16t64
        libprotobuf-c1 libssl3t64 libuv1t64 libzimg2)
    runner_sources=(cloud/guest/runner/{glsl,guest,mali,runner,stock,v3d}.c
        base/{error,file,memory}.c
        proto/core/{binding,cursor,fields,plan,plan_{decode,dispatch},type_name}.c)
    firmware_sources=(cloud/image/firmware.c softmali/csf/stub.c)
    shim_sources=(speculation/{cell,history,hooks,queue}.c proto/core/{action,cursor,expr}.c)
}
