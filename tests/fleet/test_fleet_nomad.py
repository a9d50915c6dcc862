"""deploy/ as a whole: two machines under Nomad behind HAProxy, each in a namespace of its own."""
import json
import os
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from bench.node import children, wait_for
from fleet_rig import Device
from harness import CODY, ROOT, V3D

STATE = Path("/run/cody-fleet")
SLOW = ["--mode", "naive", "--link", "20,100"]

pytestmark = [
    pytest.mark.long,
    pytest.mark.skipif(os.geteuid() or not (shutil.which("nomad") and shutil.which("haproxy")),
                       reason="needs root, Nomad and HAProxy: see docs/fleet.md"),
]


def descendants(pid):
    return [found for child in children(pid) for found in (child, *descendants(child))]


class Fleet:
    def __init__(self, folder, init):
        self.init = init
        self.enter = ["nsenter", f"--target={init}", "--net"]
        self.state = Path(f"/proc/{init}/root{STATE}")
        self.device = Device(folder, "10.77.0.1:7443")
        shutil.copytree(self.state / "device", self.device.home)

    def run(self, *command):
        env = {**os.environ, "CODY_HOME": str(STATE / "operator")}
        return subprocess.check_output([*self.enter, "--mount", "--pid", *map(str, command)],
                                       text=True, env=env)

    def nodes(self):
        return json.loads(self.run(CODY, "fleet", "status", "--json"))["nodes"]

    def busy(self):
        return [node["address"] for node in self.nodes()
                if node["running"] and node["state"] == "serving"]

    def start(self, *options, length):
        return self.device.start(*options, length=length, prefix=self.enter)

    def machine(self, address):
        """The processes of the machine that has this node."""
        name = "node" + address.partition(":")[0][-1]
        network = f"net:[{(self.state.parent / 'netns' / name).stat().st_ino}]"
        return [pid for pid in descendants(self.init)
                if read_link(f"/proc/{pid}/ns/net") == network]

    def named(self, name, among):
        return [pid for pid in among if read_link(f"/proc/{pid}/exe").endswith(name)]

    def interrupt(self, length, victims):
        """Kills `victims(address)` while the node at that address records. Returns the attempts."""
        wait_for(lambda: not self.busy())
        recording = self.start(*SLOW, length=length)
        (busy,) = wait_for(self.busy)
        doomed = victims(busy)
        assert doomed and recording.poll() is None
        for pid in doomed:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        return self.device.finish(recording, length=length)["attempts"]


def read_link(path):
    with suppress(OSError):
        return os.readlink(path)
    return ""


@pytest.fixture
def fleet(tmp_path):
    with subprocess.Popen([ROOT / "deploy" / "local-fleet.sh", "sh", "-c", "echo ready; cat"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
                          env={**os.environ, "CODY": str(CODY)}) as script:
        assert script.stdout.readline() == "ready\n"
        yield Fleet(tmp_path, *children(script.pid))
        everything = descendants(script.pid)
    assert not [pid for pid in everything if Path(f"/proc/{pid}").exists()]


def test_a_device_records_for_as_long_as_one_node_lives(fleet):
    assert "default" not in fleet.run("ip", "route")
    signers = set()
    for length in (4, 5, 6):
        stats = fleet.device.finish(fleet.start(length=length), length=length)
        assert (stats["blocking_round_trips"] == 1) == (length > 4)
        signers.update(node["node"] for node in fleet.nodes()
                       if node["node"] in fleet.device("inspect", f"{length}.cody"))
    assert len(signers) == 2  # so history learned on one node has served the other

    for gpu in "sim:g52-rk3566", "sim:g610-rk3588", V3D:
        other = fleet.start("--gpu", gpu, "--sim", "timing", "--fresh", length=7)
        assert other.communicate()[1] == "" and other.returncode == 0

    def programs(name):
        return lambda address: fleet.named(name, fleet.machine(address))

    assert fleet.interrupt(8, programs("qemu-system-aarch64")) > 1
    assert fleet.interrupt(9, programs("cody-cloud")) > 1
    wait_for(lambda: sum(node["state"] == "serving" for node in fleet.nodes()) == 8
             and any(node["state"] == "silent" for node in fleet.nodes()))  # Nomad's restart
    assert fleet.interrupt(10, fleet.machine) > 1
    wait_for(lambda: sum(node["state"] == "serving" for node in fleet.nodes()) == 4)
    assert fleet.interrupt(11, lambda _: fleet.named("postgres", descendants(fleet.init))) == 1
    fleet.device.finish(fleet.start(length=12), length=12)
