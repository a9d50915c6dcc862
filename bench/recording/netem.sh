#!/bin/sh
# Usage: netem.sh ADDRESS CLOUD_HOST:PORT PORT,RTT_MS,MBIT...
#
# For each link, carries TCP connections from ADDRESS:PORT to the cloud across a veth pair between
# two new network namespaces, with netem on both ends (none if MBIT is 0). Relays lead in and out,
# so that neither the client nor the cloud has to enter a namespace. Prints "ready", then runs until
# its standard input closes. Plain sh, since it also runs in a small guest.
set -eu
address=$1 cloud=$2
shift 2
sockets=$(mktemp -d)
relays='' spaces=''

clean_up() {
    # shellcheck disable=SC2086 # a list of process ids
    [ -z "$relays" ] || kill $relays
    for space in $spaces; do ip netns delete "$space"; done
    rm -r "$sockets"
}
trap clean_up EXIT
trap exit INT TERM

relay() {
    "$@" &
    relays="$relays $!"
}

# link PORT RTT_MS MBIT
link() {
    near=cody-$$-$1-near far=cody-$$-$1-far
    for space in "$near" "$far"; do
        ip netns add "$space"
        spaces="$spaces $space"
    done
    ip link add wire netns "$near" type veth peer name wire netns "$far"
    host=1
    for space in "$near" "$far"; do
        ip -n "$space" address add "192.0.2.$host/30" dev wire
        # Without ARP, whose lookups would add round trips, both ends need one hardware address.
        ip -n "$space" link set wire address 02:00:00:00:00:01 arp off up
        [ "$3" = 0 ] || tc -n "$space" qdisc add dev wire root netem \
            delay "$(($2 * 500))us" rate "$3mbit" limit 100000
        # Each connection starts from nothing, as a device's would.
        ip netns exec "$space" sh -c 'echo 1 >/proc/sys/net/ipv4/tcp_no_metrics_save'
        host=2
    done
    relay socat "UNIX-LISTEN:$sockets/$far,fork" "TCP:$cloud,nodelay"
    relay ip netns exec "$far" socat TCP-LISTEN:7000,fork,nodelay "UNIX:$sockets/$far"
    relay ip netns exec "$near" socat "UNIX-LISTEN:$sockets/$near,fork" TCP:192.0.2.2:7000,nodelay
    relay socat "TCP-LISTEN:$1,bind=$address,fork,nodelay,reuseaddr" "UNIX:$sockets/$near"
    until [ -S "$sockets/$near" ] && [ -S "$sockets/$far" ] &&
        [ -n "$(ss -Hltn "sport = $1")" ] && [ -n "$(ss -N "$far" -Hltn)" ]; do
        sleep 0.1
    done
}

for shape; do
    rest=${shape#*,}
    link "${shape%%,*}" "${rest%,*}" "${rest#*,}"
done
echo ready
cat >/dev/null
