"""The packages in a new Debian container without a network, set up by the manual's commands."""
import os
import subprocess

import numpy as np
import pytest

from formats.sample import Sample
from harness import BUILD, ROOT
from installed import output_of, pack

pytestmark = [pytest.mark.long, pytest.mark.skipif(os.geteuid() != 0, reason="it needs root")]

USE = """
answers() { for _ in $(seq 100); do "$@" && return; sleep 0.1; done; return 1; }
token() { sudo -u cody-cloud CODY_HOME=/var/lib/cody cody fleet token; }
replay() { sudo -iu "$1" cody replay "${@:2}" --input /work/image.npy --output-dir out; }
useradd --create-home --groups cody member
useradd --create-home stranger
answers bash -c ': </dev/tcp/127.0.0.1/7443'

sudo -iu stranger cody enroll --cloud localhost:7443 --token "$(token)"
sudo -iu stranger cody record /work/m.onnx -o m.cody --cloud localhost:7443
replay stranger m.cody --weights /work/m.onnx

has_vm() { grep -qsP "^Uid:(.$(id -u cody-qemu)){4}$" /proc/[0-9]*/status; }
answers has_vm

sudo -u gpushimd CODY_HOME=/var/lib/gpushimd cody enroll --cloud localhost:7443 --token "$(token)"
echo 'GPUSHIMD_OPTIONS=--cloud localhost:7443' >/etc/default/gpushimd
systemctl restart gpushimd
answers cody daemon status
replay member /work/m.onnx --daemon /run/cody/gpushimd.sock
sudo -u stranger cody daemon status || true

systemctl reload cody-cloud
systemctl stop cody-cloud gpushimd
systemctl show --value -p NRestarts -p ExecMainStatus cody-cloud gpushimd >/work/ends
"""


def steps(page):
    return (ROOT / "docs" / page).read_text().partition("# As a service")[2].split("```")[1]


def test_both_services_serve_under_systemd(tmp_path):
    root = tmp_path / "debian"
    work = root / "work"
    mirror = os.environ.get("CODY_DEBIAN_MIRROR") or [*output_of(
        "apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian").split(),
        "http://deb.debian.org/debian"][0]
    inside = ["unshare", "--mount", "systemd-nspawn", "--quiet", "--register=no", "--keep-unit",
              "--directory", root]
    output_of("debootstrap", "--variant=minbase", "--include=systemd-sysv,udev,dbus,sudo",
              "bookworm", root, mirror)
    debs = pack(BUILD, work)
    output_of(*inside, "--pipe", "--resolv-conf=copy-host", "--bind-ro=/etc/hosts",
              "apt-get", "install", "-y", "--no-install-recommends",
              *(f"/{debs[name].relative_to(root)}" for name in ("cody", "cody-cloud")),
              stdin=subprocess.DEVNULL)
    Sample().save(work / "m.onnx")
    np.save(work / "image.npy", Sample.image)
    (root / "etc/hosts").write_text("127.0.0.1 localhost\n")
    (work / "run").write_text("#!/bin/bash -ex\nexec &>/work/log\n"
                              + steps("daemon.md") + steps("fleet.md") + USE)
    (work / "run").chmod(0o755)
    done = subprocess.run([*inside, "--private-network", "--console=passive", "--boot",
                           "systemd.run=/work/run"], timeout=600)
    log = (work / "log").read_text()
    assert done.returncode == 0, log
    assert "this user may not use gpushimd" in log
    assert (work / "ends").read_text().split() == ["0"] * 4
    for user in "member", "stranger":
        np.testing.assert_allclose(np.load(root / "home" / user / "out/scores.npy"),
                                   Sample().scores(), atol=1e-5)
