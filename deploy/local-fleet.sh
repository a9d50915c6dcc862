#!/usr/bin/env bash
# Usage: local-fleet.sh [COMMAND...]
#
# Brings up the arrangement for several machines on this one, as root, and runs COMMAND (by default
# a shell) on its hub, as a device that is enrolled with it. All of it ends when COMMAND does.
#
#   hub    10.77.0.1    PostgreSQL, Nomad's server, and HAProxy on port 7443
#   node1  10.77.0.11   a Nomad client, and on it a cody node for each GPU family
#   node2  10.77.0.12   the same
#
# Each is a network namespace with no route out. Every file is in a private /run.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
cody=$(realpath "${CODY:-${CODY_BUILD:-$here/../build}/bin/cody}")
state=/run/cody-fleet
hub=10.77.0.1
database=postgresql://postgres@$hub/postgres

die() {
    echo "local-fleet.sh: $*" >&2
    exit 1
}

# wait_for WHAT COMMAND...
wait_for() {
    local what=$1 deadline=$((SECONDS + 120))
    shift
    until "$@" &>/dev/null; do
        ((SECONDS < deadline)) || {
            tail -n 20 "$state"/*.log "$state"/node?/alloc/*/alloc/logs/*.stderr.* >&2 || true
            die "$what did not come up"
        }
        sleep 0.5
    done
}

make_network() {
    local n
    ip link set lo up
    ip link add hub type bridge
    ip address add "$hub/24" dev hub
    ip link set hub up
    for n in 1 2; do
        ip netns add "node$n"
        ip link add "node$n" type veth peer name eth0 netns "node$n"
        ip link set "node$n" master hub up
        ip -n "node$n" address add "10.77.0.1$n/24" dev eth0
        ip -n "node$n" link set eth0 up
        ip -n "node$n" link set lo up
    done
}

start_database() {
    install -d -o postgres "$state/postgres"
    (
        cd "$state/postgres"
        runuser -u postgres -- "$postgres/initdb" -D . --no-sync --auth=trust
        echo "host all all $hub/24 trust" >>pg_hba.conf
        runuser -u postgres -- "$postgres/pg_ctl" -D . -o "-h $hub -k ." start
    ) </dev/null &>"$state/postgres.log"
}

# nomad_config NAME ADDRESS: what every agent has. Nomad would otherwise look for updates and Consul.
nomad_config() {
    cat <<END
name                 = "$1"
data_dir             = "$state/$1"
bind_addr            = "$2"
disable_update_check = true
consul {
  auto_advertise   = false
  server_auto_join = false
  client_auto_join = false
}
END
}

start_nomad() {
    local n
    {
        nomad_config hub "$hub"
        printf 'server {\n  enabled = true\n  bootstrap_expect = 1\n}\n'
    } >"$state/hub.hcl"
    nomad agent -config "$state/hub.hcl" </dev/null &>"$state/hub.log" &
    wait_for "Nomad's server" nomad job status
    for n in 1 2; do
        {
            nomad_config "node$n" "10.77.0.1$n"
            cat <<END
client {
  enabled           = true
  servers           = ["$hub"]
  network_interface = "eth0"
  cpu_total_compute = 6000
  memory_total_mb   = 12288
  max_kill_timeout  = "5m"
  options = {
    "fingerprint.denylist" = "env_aws,env_gce,env_azure,env_digitalocean,consul,vault"
    "driver.allowlist"     = "raw_exec"
  }
}
plugin "raw_exec" {
  config {
    enabled = true
  }
}
END
        } >"$state/node$n.hcl"
        nsenter "--net=/run/netns/node$n" nomad agent -config "$state/node$n.hcl" \
            </dev/null &>"$state/node$n.log" &
    done
}

operator() {
    CODY_HOME=$state/operator "$cody" fleet "$@"
}

all_serve() {
    (($(operator status | grep -c ' serving ') == 8))
}

start_cloud() {
    local n
    mkdir -m 700 "$state/operator"
    printf '[store]\ndatabase = %s\n' "$database" >"$state/operator/cloud.conf"
    operator init
    for n in 1 2; do operator certify --name "$hub" -o "$state/node$n.pem"; done
    nomad job run -detach -var "database=$database" -var "cody=$cody" -var "keys=$state" \
        -var "cache=${XDG_CACHE_HOME:-$HOME/.cache}" -var user=root -var runs=2 "$here/cody.nomad.hcl"
    wait_for "the nodes" all_serve
    haproxy -db -f "$here/haproxy.cfg" </dev/null &>"$state/haproxy.log" &
    wait_for HAProxy "$cody" enroll --cloud "$hub:7443" --token "$(operator token --tenant demo)"
}

((EUID == 0)) || die "namespaces need root"
for program in ip unshare nsenter haproxy nomad pg_config; do
    command -v "$program" >/dev/null || die "$program is not on the PATH: see docs/fleet.md"
done
postgres=$(pg_config --bindir)
[[ -x $postgres/initdb ]] || die "PostgreSQL's server is not installed: see docs/fleet.md"

# As process 1 of its own namespace, this script takes every other process with it when it ends.
if [[ ${CODY_FLEET_INSIDE:-} != 1 ]] || (($$ != 1)); then
    CODY_FLEET_INSIDE=1 exec unshare --net --pid --fork --kill-child --mount-proc "$0" "$@"
fi
trap exit INT TERM
mount -t tmpfs tmpfs /run
# Nomad would leave control groups of its own on this machine, or take over those of a real one.
! mountpoint -q /sys/fs/cgroup || umount -R /sys/fs/cgroup
mkdir "$state"
unset "${!NOMAD_@}" "${!PG@}" http_proxy https_proxy HTTP_PROXY HTTPS_PROXY
export NOMAD_ADDR=http://$hub:4646 CODY_HOME=$state/device PATH=${cody%/*}:$PATH
make_network
start_database
start_nomad
start_cloud >"$state/cloud.log"
cat >&2 <<END
The cloud is at $hub:7443, and this device is enrolled with it. Try:
  cody record MODEL.onnx -o m.cody --cloud $hub:7443
  CODY_HOME=$state/operator cody fleet status
  nomad job status cody
END
"${@:-bash}"
