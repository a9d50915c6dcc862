#!/usr/bin/env bash
# Usage: build.sh BUILD STOCK [CODY-INSTRUMENT]
#
# Makes the guest image in the cache, and links BUILD/share/cody/image to it. Each stage is cached
# under a digest of its sources, so a stage is made again only when they change. The pass is needed
# only while the cache lacks the rewritten drivers. STOCK is the plan of the kernels to compile ahead
# for a Mali. Those for a V3D lie beside it, under a name that ends in -v3d.plan.
# shellcheck source=cloud/image/common.sh
source "$(dirname "$0")/common.sh"

(($# > 1)) || die "usage: build.sh BUILD STOCK [CODY-INSTRUMENT]"
build=$(realpath "$1")
stock=$(realpath "$2")
v3d_stock=${stock%.plan}-v3d.plan
pass=${3:+$(realpath "$3")}
link=$build/share/cody/image
cd "$root"

machine=virt-7.2,gic-version=3,its=off,acpi=off,highmem=off,dtb-randomness=off
stock_modules=(virtio_blk crc32c_generic erofs fixed drm_shmem_helper gpu-sched drm_gpuvm)
drivers=(panfrost panthor v3d) # in the order of the families
# DriverShim's folders for each.
declare -A folders=([panfrost]='mali panfrost' [panthor]='mali panthor' [v3d]=v3d)
declare -A rewritten modules
shim=cloud/guest/drivershim
kept=32 # of each of our own stages
# Before it, panfrost leaves the MMU's interrupt masked after its probe, so that a page fault shows
# as a job that never ends, and it miscounts the references that keep the GPU powered.
oldest_linux=6.12.120

check_kernel() {
    local version
    version=$(awk '$1 ~ /^linux-source/ { print $2; exit }' "$kernel/packages")
    dpkg --compare-versions "$version" ge "$oldest_linux" ||
        die "the guest needs Linux $oldest_linux or later for its panfrost, and got $version:" \
            "remove $cache and build again, with a mirror of Debian's security updates in" \
            "\$CODY_DEBIAN_SECURITY_MIRROR"
}

rewrite_driver() {
    cloud/image/module.sh database "$kernel/drivers/$driver" "$kernel/drivers/$driver"/*.c \
        >"$1/compile_commands.json"
    "$pass" --database "$1/compile_commands.json" --description "instrument/$driver.driver" \
        --description "$shim/$driver/redirect.driver" --hot "instrument/$driver.hot" --output "$1"
}

# One module, under the driver's name, holds the rewritten driver, its queue and DriverShim.
build_module() {
    local work=$1/work source name
    mkdir -p "$work/shim"
    cp "${rewritten[$driver]}"/*.c "${shim_sources[@]}" "$shim"/*.c "$work"
    cp "${own_sources[@]}" "$work/shim"
    {
        echo "obj-m := $driver.o"
        echo "ccflags-y := -I$kernel/drivers/$driver"
        for source in "$work"/*.c "$work"/shim/*.c; do
            name=${source#"$work/"}
            echo "$driver-y += ${name%.c}.o"
            # The rewritten files are preprocessed, and must not get Kbuild's header again.
            [[ ! -f ${rewritten[$driver]}/$name ]] ||
                echo "CFLAGS_${name%.c}.o := -D__LINUX_COMPILER_TYPES_H -w"
        done
    } >"$work/Kbuild"
    # Kbuild cannot version the one symbol that the preprocessed panfrost exports; nothing imports it.
    cloud/image/module.sh build "$work" \
        "KCPPFLAGS=-ffile-prefix-map=$work/= -ffile-prefix-map=$root/= -ffile-prefix-map=$kernel/=" 2>&1 |
        sed '/_pm_ops"/d'
    mv "$work/$driver.ko" "$1"
    rm -r "$work"
}

make_module() {
    local inputs stage name own_sources=() descriptions=()
    for name in ${folders[$driver]}; do
        own_sources+=("$shim/$name"/*.c)
        descriptions+=("$shim/$name/redirect.driver")
    done
    mapfile -t inputs < <(with_headers "$shim/$driver/redirect.h" speculation/hooks.h)
    stage=$(stage_name driver "$kernel $driver $(declare -f rewrite_driver)" \
        instrument/{CMakeLists.txt,*.cpp,*.h,linux.driver,"$driver".*} cloud/image/module.sh \
        "${descriptions[@]}" "${inputs[@]}")
    [[ $pass || -d $cache/$stage ]] ||
        die "the cache has no driver that was rewritten from these sources: build with -DCODY_INSTRUMENT=ON"
    rewritten[$driver]=$(cached "$stage" rewrite_driver)
    mapfile -t inputs < <(with_headers "${shim_sources[@]}" "$shim"/*.c "${own_sources[@]}")
    stage=$(stage_name module "${rewritten[$driver]} $(declare -f build_module)" "${inputs[@]}")
    modules[$driver]=$(cached "$stage" build_module)
}

build_runner() {
    cloud/image/runner.sh "$1/runner"
}

make_initrd() {
    local tree=$1/tree name
    mkdir -p "$tree"/{bin,dev,modules,proc,sys,usr}
    ln -s usr/lib "$tree/lib"
    cp "$rootfs/tree/usr/bin/busybox" "$tree/bin"
    cp cloud/guest/init "$runner/runner" "$tree"
    for name in "${drivers[@]}"; do cp "${modules[$name]}/$name.ko" "$tree"; done
    add_firmware "$tree/firmware"
    cp "$stock" "$tree/stock.plan"
    cp "$v3d_stock" "$tree/stock-v3d.plan"
    for name in "${stock_modules[@]}"; do add_module "$tree/modules" "$name"; done
    archive "$tree" >"$1/initrd"
    rm -r "$tree"
}

make_device_trees() {
    local source
    (cd "$1" && qemu-system-aarch64 -machine "$machine,dumpdtb=padded" -cpu cortex-a72 -nodefaults \
        -display none 2>&1 | sed '/dtb dumped/d')
    dtc -q -I dtb -O dtb -o "$1/virt.dtb" "$1/padded"
    rm "$1/padded"
    for source in devicetrees/*.dtso; do
        cpp -nostdinc -undef -x assembler-with-cpp "$source" |
            dtc -q -I dts -O dtb -o "$1/$(basename "$source" .dtso).dtbo"
    done
}

version_of() {
    awk -v name="$1" '$1 ~ name { print $2; exit }' "$kernel/packages" "$rootfs/tree/.packages"
}

# Its digest is the image's. cloud/vm/image.c reads it.
print_manifest() {
    local name
    echo "cody-image $(sed -n 's/^#define CODY_RING_VERSION //p' cloud/guest/drivershim/ring.h)"
    echo "versions Linux $(version_of ^linux-source), Mesa $(version_of ^mesa-libgallium)"
    echo "machine $machine"
    echo "cmdline $(grep -v '^#' cloud/guest/cmdline | xargs)"
    for name in "${drivers[@]}"; do
        echo "driver $name"
        sed 's/^/source /' "${rewritten[$name]}/files.txt"
    done
    sed 's/^/package /; s/\t/ /' "$kernel/packages" "$rootfs/tree/.packages"
    (cd "$1" && sha256sum -- *) | sed 's/^/file /'
}

assemble() {
    local manifest name
    ln "$kernel/vmlinuz" "$rootfs/usr.erofs" "$1"
    make_initrd "$1"
    make_device_trees "$1"
    manifest=$(print_manifest "$1")
    echo "$manifest" >"$1/manifest"
    for name in "${drivers[@]}"; do cp "${rewritten[$name]}/report.txt" "$1/$name-report.txt"; done
}

write_lint_database() {
    local folder=$build/lint/guest file flags='--target=aarch64-linux-gnu -D_GNU_SOURCE -I.'
    [[ $(cat "$folder/made-for" 2>/dev/null) != "${modules[*]}" ]] || return 0
    flags+=" -idirafter $kernel/common/include/uapi"
    mkdir -p "$folder" "$folder-kernel"
    cloud/image/module.sh database "$kernel/drivers/v3d" "$shim"/{,*/}*.c \
        >"$folder-kernel/compile_commands.json"
    for file in cloud/guest/runner/{guest,mali,stock,v3d}.c cloud/image/firmware.c \
        tests/vm/misbehave.c; do
        printf '{"directory": "%s", "file": "%s", "command": "cc %s -c %s"}\n' \
            "$root" "$file" "$flags" "$file"
    done | paste -sd, | sed 's/.*/[&]/' >"$folder/compile_commands.json"
    echo "${modules[*]}" >"$folder/made-for"
}

# by_last_use STAGE: its complete folders, the latest first, each ending in a NUL.
by_last_use() {
    mkdir -p "$cache/$1"
    find "$cache/$1" -mindepth 1 -maxdepth 1 ! -name '*.*' -printf '%T@ %p\0' | sort -zrn |
        cut -zd' ' -f2-
}

prune() {
    local stage
    for stage in driver module runner image opencl; do
        by_last_use "$stage" | tail -zn "+$((kept + 1))" | xargs -0r rm -rf
    done
}

kernel=$(cloud/image/kernel.sh)
check_kernel
rootfs=$(cloud/image/rootfs.sh "${gles_packages[@]}")
mkdir -p "$(dirname "$link")"

for driver in "${drivers[@]}"; do make_module; done
mapfile -t inputs < <(with_headers "${runner_sources[@]}")
runner=$(cached "$(stage_name runner "$rootfs $(declare -f cross_compile)" cloud/image/runner.sh \
    "${inputs[@]}")" build_runner)
mapfile -t inputs < <(with_headers "${firmware_sources[@]}")
image=$(cached "$(stage_name image "${modules[*]} $runner $(cat "$stock" "$v3d_stock" | sha256sum)" \
    cloud/image/{build,common}.sh cloud/guest/{cmdline,init} devicetrees "${inputs[@]}")" assemble)

ln -sfnT "$image" "$link"
[[ ! -L $link-opencl ]] || cloud/image/opencl.sh "$build"
write_lint_database
prune
