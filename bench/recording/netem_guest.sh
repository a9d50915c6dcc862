#!/usr/bin/env bash
# Usage: netem_guest.sh CLOUD_PORT PORT,RTT_MS,MBIT...
#
# Does what netem.sh does, for a host whose kernel lacks netem or a user who is not root, by running
# it under Debian's kernel in QEMU. The guest reaches nothing but the cloud, on this host's loopback.
# shellcheck source=cloud/image/common.sh
source "$(dirname "$0")/../../cloud/image/common.sh"

kernel=$("$root/cloud/image/kernel.sh")
modules=(failover net_failover virtio_mmio virtio_net veth sch_netem)

make_initramfs() {
    local name
    "$root/scripts/debian-root.sh" "$suite" arm64 "$1/root" busybox iproute2 socat
    cd "$1/root"
    rm -rf usr/share usr/lib/*/gconv
    mkdir -p modules proc sys dev tmp run var
    ln -sfn ../run var/run
    for name in "${modules[@]}"; do
        find "$kernel/modules" -name "$name.ko.xz" -exec xz -dc {} + >"modules/$name"
    done
    cp "$root/bench/recording/netem.sh" .
    cat >init <<END
#!/bin/busybox sh
/bin/busybox mkdir /applets && /bin/busybox --install -s /applets
export PATH=/usr/sbin:/usr/bin:/applets
mount -t proc proc /proc && mount -t sysfs sysfs /sys && mount -t devtmpfs dev /dev
for name in ${modules[*]}; do [ ! -s /modules/\$name ] || insmod /modules/\$name; done
/usr/sbin/ip address add 10.0.2.15/24 dev eth0 && /usr/sbin/ip link set eth0 up
# Busybox's shell would run its own ip and tc in place of iproute2's.
ip() { /usr/sbin/ip "\$@"; }
tc() { /usr/sbin/tc "\$@"; }
set -- 10.0.2.15 10.0.2.100:7000 "\$@"
. /netem.sh
END
    chmod +x init
    archive . >../initramfs
    rm -rf "$1/root"
}

key=$(key_of bench/recording/netem{,_guest}.sh cloud/image/common.sh)
folder=$(cached "netem/$key-${kernel##*/}" make_initramfs)
network="user,id=net,restrict=on,guestfwd=tcp:10.0.2.100:7000-cmd:socat STDIO TCP:127.0.0.1:$1,,nodelay"
shift
for shape; do network+=",hostfwd=tcp:127.0.0.1:${shape%%,*}-:${shape%%,*}"; done

qemu-system-aarch64 -M virt -cpu cortex-a72 -m 512 -nodefaults -display none -serial stdio -no-reboot \
    -kernel "$kernel/vmlinuz" -initrd "$folder/initramfs" -append "quiet panic=-1 -- $*" \
    -netdev "$network" -device virtio-net-device,netdev=net < <(exec tail -f --pid=$$ /dev/null) &
guest=$!
trap 'kill -KILL "$guest" 2>/dev/null' EXIT
# Ends when the guest does, or when standard input closes.
cat >/dev/null <&0 &
wait -n
