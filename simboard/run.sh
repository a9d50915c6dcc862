#!/usr/bin/env bash
# Usage: run.sh [--gpu PROFILE] [OPTION...] FOLDER
#
# Boots the simulated board, an arm64 VM whose GPU is simulated too, with a shell on this terminal.
# It has Debian's kernel and Mesa, FOLDER on /share, and the arm64 cody on its PATH. There,
# `insmod` of /panfrost.ko, /panthor.ko, /v3d.ko or /cody-gpu.ko binds a driver. `exit` powers off.
#   --capitals       names a Mali's interrupts as vendors' device trees do, which only cody-gpu accepts
#   --forward PORT   a way out: the board's localhost:PORT is this host's. It may be repeated
#   --memory MiB     by default 1024
#   --opt IMAGE      an erofs image, to be mounted on /opt
#   --package NAME   one more Debian package in /usr
#   --ram FILE       keeps the RAM in FILE, for a look at what Linux could see
#   --slow N         the board's clock runs N times slower than the host's, up to 60. A stock
#                    driver allows a job half a second, in which a simulation does little.
#   --trustzone      boots TF-A and OP-TEE first, with cody's pseudo TAs and trusted application.
#                    Secure storage is in FOLDER/.secure, and OP-TEE's log in .secure-console.
# shellcheck source=cloud/image/common.sh
source "$(dirname "$0")/../cloud/image/common.sh"

usage() {
    sed -n '2,/^# shellcheck/{/shellcheck/d;s/^# \?//p}' "$0" >&2
    exit 2
}

profile=g57-mt8192 memory=1024 slow=1 capitals=0 trustzone=0 timer_hz=62500000
cmdline='console=ttyAMA0 quiet panic=-1 oops=panic mitigations=off firmware_class.path=/firmware'
packages=("${gles_packages[@]}" "${client_packages[@]}" libgl1 libwaffle-1-0 libxcb-dri2-0 libxkbcommon0)
devices=() ports=() definitions=() ram=memory-backend-memfd

# What Linux's device trees say of the profile's SoC: its name, its GPU's, and its power domains.
describe_soc() {
    case ${profile#*-} in
    mt8192) echo mediatek,mt8192 mediatek,mt8192-mali 5 ;;
    mt8395) echo mediatek,mt8195 mediatek,mt8192-mali 5 ;;
    mt8390) echo mediatek,mt8188 mediatek,mt8188-mali 3 ;;
    mt8183) echo mediatek,mt8183 mediatek,mt8183b-mali 3 ;;
    a523) echo allwinner,sun55i-a523 allwinner,sun55i-a523-mali 1 ;;
    a311d) echo amlogic,g12b amlogic,meson-g12a-mali 1 ;;
    s905x3) echo amlogic,sm1 amlogic,meson-g12a-mali 1 ;;
    h616) echo allwinner,sun50i-h616 allwinner,sun50i-h616-mali 1 ;;
    rk3566) echo rockchip,rk3566 rockchip,rk3568-mali 1 ;;
    rk3588) echo rockchip,rk3588 rockchip,rk3588-mali 1 ;;
    bcm2711) echo brcm,bcm2711 brcm,2711-v3d 1 ;;
    *) die "no simulated board has the GPU $profile; \`cody gpus\` lists the names" ;;
    esac
}

make_device_tree() {
    local soc gpu domains family=JM kind=', "arm,mali-bifrost"'
    read -r soc gpu domains <<<"$description"
    case $profile in
    g57-*) kind=', "arm,mali-valhall-jm"' ;;
    g610-*) family=CSF kind=', "arm,mali-valhall-csf"' ;;
    v3d-*) family=V3D kind='' ;;
    esac
    "${qemu[@]}" -machine "dumpdtb=$1/virt.dtb" 2>/dev/null
    cpp -nostdinc -undef -x assembler-with-cpp "-DSOC=\"$soc\"" "-DGPU=\"$gpu\"$kind" \
        "-DDOMAINS=$domains" "-D$family" "-DTIMER_HZ=$((timer_hz * slow))" "-DCAPITALS=$capitals" \
        "${definitions[@]}" "$root/simboard/board.dtso" | dtc -q -I dts -O dtb -o "$1/board.dtbo"
    fdtoverlay -i "$1/virt.dtb" -o "$1/board.dtb" "$1/board.dtbo"
}

add_network() {
    local port rules=''
    for port in "${ports[@]}"; do
        [[ $port =~ ^[0-9]{1,5}$ ]] || die "--forward takes a port number, not $port"
        rules+=",guestfwd=tcp:10.0.2.100:$port-cmd:socat - TCP:127.0.0.1:$port"
    done
    cmdline+=" forward=$(IFS=, && echo "${ports[*]}")"
    devices+=(-netdev "user,id=net,restrict=on$rules" -device 'virtio-net-device,netdev=net')
}

# add_trustzone FOLDER. The second serial port is the secure world's console.
add_trustzone() {
    local firmware application
    [[ $profile != v3d-* ]] || die "a Raspberry Pi has no secure memory, so it has no --trustzone"
    # TF-A loads U-Boot just above the first 512 MiB.
    ((memory >= 640)) || die "TrustZone needs a --memory of at least 640"
    firmware=$("$root/client/tee/image/firmware.sh")
    application=$("$root/client/tee/image/ta.sh")
    qemu+=(-machine secure=on -bios "$firmware/firmware.bin")
    packages+=(tee-supplicant)
    mapfile -t definitions < <(sed -n 's/^#define SIMBOARD_\(GPU_MEMORY\w*\) /-D\1=/p' \
        "$root/simboard/soc/control.h")
    definitions+=("-DPROFILE=\"$profile\"")
    devices+=(-serial "file:$1/.secure-console" -device virtio-rng-device)
    add_folder ta "$application" readonly=on
}

while (($# > 1)); do
    case $1 in
    --capitals | --trustzone)
        declare "${1#--}=1"
        shift
        continue
        ;;
    --gpu) profile=${2#sim:} ;;
    --forward) [[ " ${ports[*]} " == *" $2 "* ]] || ports+=("$2") ;;
    --opt) add_disk "$2" ;;
    --package) packages+=("$2") ;;
    --memory) memory=$2 ;;
    --ram) ram=memory-backend-file,mem-path=${2//,/,,} ;;
    --slow) slow=$2 ;;
    *) usage ;;
    esac
    shift 2
done
[[ $# == 1 && -d $1 ]] || usage
[[ $memory =~ ^[0-9]+$ ]] || die "--memory takes a number of MiB, not $memory"
[[ $slow =~ ^([1-9]|[1-5][0-9]|60)$ ]] || die "--slow takes a number from 1 to 60, not $slow"
description=$(describe_soc)
device=${CODY_BUILD:-$root/build}/bin/simboard-device
[[ -x $device ]] || die "$device is missing: run ./dev build"

usr=$("$root/simboard/qemu.sh")
loader=("$usr"/lib/*-linux-gnu/ld-linux-*)
qemu=("${loader[0]}" --library-path "${loader[0]%/*}" "$usr/bin/qemu-system-aarch64" -nodefaults
    -display none -no-reboot -cpu "cortex-a72,cntfrq=$timer_hz" -m "$memory"
    -machine 'virt-10.0,gic-version=3,its=off,acpi=off,highmem-ecam=off,dtb-randomness=off')
((${#ports[@]} == 0)) || add_network
((!trustzone)) || add_trustzone "$1"

image=$("$root/simboard/image.sh")
rootfs=$("$root/cloud/image/rootfs.sh" "${packages[@]}")
programs=$("$root/scripts/arm64-build.sh" all board-programs)
key=$profile-$memory-$slow-$capitals-$trustzone-$(key_of simboard/{run.sh,board.dtso,soc/control.h})
tree=$(cached "simboard/tree-$key" make_device_tree)
add_disk "$rootfs/usr.erofs"
add_folder share "$1"
add_folder cody "$programs/bin" readonly=on

# A register access waits while the GPU works, so it has an hour to be answered.
exec "$device" "$profile" "${qemu[@]}" -serial stdio "${devices[@]}" \
    -object "$ram,id=ram,size=${memory}M,share=on" -machine memory-backend=ram \
    -device '{"driver": "vfio-user-pci", "addr": "1", "x-msg-timeout": 3600000,
        "socket": {"type": "unix", "path": "/proc/self/fd/9"}}' \
    -kernel "$image/vmlinuz" -initrd "$image/initrd" -dtb "$tree/board.dtb" -append "$cmdline"
