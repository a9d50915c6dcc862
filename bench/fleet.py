"""What the fleet's pools and store save, what a recording costs, and how a full node shares.

Usage: python3 -m bench.fleet [fairness]

The GPU is simulated in timing mode, and so is the link. Exits with 1 if a target is missed.
"""
import json
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from bench import networks
from bench.cloud import CODY
from bench.node import Node, cpu_seconds, mib, peak_mib, slow_plan, wait_for

COLD = "[pools]\nwarm = 0\nsnapshots = 0\n"
HOMES = {"recorded": "home", "stored": "home", "shared": "other"}  # who gets each result
REPEATS = 5
RTT_MS, MBIT = 200, 10
RUNS = 4  # the default on two cores


class Bench:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.missed = False

    def node(self, settings: str = "") -> Node:
        return Node(CODY, self.folder / "home", settings)

    def cody(self, *arguments: object, home: str = "home") -> "subprocess.Popen[str]":
        return subprocess.Popen([CODY, *map(str, arguments)], cwd=self.folder, text=True,
                                stdout=subprocess.PIPE,
                                env={**os.environ, "CODY_HOME": str(self.folder / home)})

    def run(self, *arguments: object, home: str = "home") -> str:
        return finish(self.cody(*arguments, home=home))

    def start(self, node: Node, network: str, *options: str,
              home: str = "home") -> "subprocess.Popen[str]":
        plan = self.folder / f"{network}.plan"
        if not plan.exists():
            networks.pack(network, self.folder)
        return self.cody("record", plan, "-o", "out.cody", "--stats", "stats.json",
                         "--sim", "timing", "--cloud", node.address, *options, home=home)

    def record(self, node: Node, network: str, *options: str, home: str = "home") -> Any:
        finish(self.start(node, network, *options, home=home))
        return json.loads((self.folder / "stats.json").read_text())

    def report(self, what: str, value: float, limit: float) -> None:
        self.missed |= value > limit
        print(f"{what}: {value:.2f} (at most {limit}){' MISSED' if value > limit else ''}")


def finish(process: "subprocess.Popen[str]") -> str:
    output = process.communicate()[0]
    if process.returncode:
        sys.exit(process.returncode)
    return output.strip()


def warm_against_cold(bench: Bench) -> None:
    """The two take turns, with the same history, so that the machine's load falls on both."""
    with bench.node() as warm, bench.node(COLD) as cold:
        bench.record(warm, "mnist")
        times: dict[Node, list[float]] = {warm: [], cold: []}
        for node in [warm, cold] * REPEATS:
            warm.settle()
            times[node].append(bench.record(node, "mnist", "--fresh")["seconds"])
    fast, slow = statistics.median(times[warm]), statistics.median(times[cold])
    bench.report(f"MNIST from a warm pool, {fast:.2f} s, over a cold boot, {slow:.2f} s",
                 fast / slow, 0.25)


def vgg16_mib(bench: Bench, node: Node) -> float:
    """The link's delay keeps the VM alive, at its peak, for long enough to be seen there."""
    recording, peak = bench.start(node, "vgg16", "--fresh", "--link", f"{RTT_MS},{MBIT}"), 0.0
    while recording.poll() is None:
        peak = max(peak, *map(peak_mib, node.vms()), 0)
        time.sleep(0.1)
    finish(recording)
    assert peak
    return peak


def memory(bench: Bench) -> None:
    """With two VMs, the snapshot's pages that they share do not count as private."""
    with bench.node("[pools]\nwarm = 2\n") as node:
        node.settle(2)
        bench.report("MiB private to an idle warm VM",
                     max(mib(vm, "Private_Clean", "Private_Dirty") for vm in node.vms()), 100)
        bench.report("MiB resident at most in a clone recording VGG16", vgg16_mib(bench, node), 450)
    with bench.node(COLD) as node:
        bench.report("the same after a cold boot", vgg16_mib(bench, node), 450)


def store(bench: Bench) -> None:
    with bench.node() as node:
        bench.run("fleet", "seed", "--tenant", "local", "--approve",
                  bench.run("fleet", "seed", "--tenant", "local").split()[-1])
        bench.run("enroll", "--cloud", node.address, "--token",
                  bench.run("fleet", "token", "--tenant", "local"), home="other")
        bench.record(node, "mnist", "--fresh")
        node.settle()
        for result in "stored", "shared":
            runs = [bench.record(node, "mnist", "--link", f"{RTT_MS},{MBIT}", home=HOMES[result])
                    for _ in range(REPEATS)]
            assert node.results(result) == REPEATS
            trips = statistics.median(
                run["seconds"] - 8 * (run["bytes_to_client"] + run["bytes_to_cloud"]) / (MBIT * 1e6)
                for run in runs) / (RTT_MS / 1000)
            if result == "stored":
                bench.report("RTT beyond the transfer for a stored recording", trips, 4)
            else:
                print(f"the same on another device, with its dry run: {trips:.2f}")


def total_cpu(node: Node) -> float:
    """Of the node and of its VMs, alive or gone."""
    node.settle()
    return sum(sum(cpu_seconds(pid)) for pid in (node.pid, *node.vms()))


def throughput(bench: Bench) -> None:
    cases = [(name, "recorded", 3) for name in ("mnist", "squeezenet", "mobilenet", "vgg16")]
    cases += [("mobilenet", "stored", 100), ("mobilenet", "shared", 20)]
    with bench.node() as node:
        for network, result, count in cases:
            options = ["--fresh"] if result == "recorded" else []
            before, served = total_cpu(node), node.results(result)
            for _ in range(count):
                bench.record(node, network, *options, home=HOMES[result])
            cost = (total_cpu(node) - before) / count
            assert node.results(result) == served + count
            print(f"{network}, {result}: {cost:.4f} core-seconds, {3600 / cost:,.0f} per core-hour")


def past_hogs(bench: Bench, node: Node, home: str, frozen: bool) -> float:
    """The seconds that MNIST takes from `home`, once one device's requests hold every VM."""
    plan = bench.folder / "mnist.plan" if frozen else slow_plan(bench.folder, 5000)
    with ExitStack() as stack:
        for count in range(1, RUNS + 1):
            hog = stack.enter_context(bench.cody("record", plan, "-o", "hog.cody", "--fresh",
                                                 "--cloud", node.address, home="hog"))
            stack.callback(hog.kill)
            wait_for(lambda: node.metric("running") == count)
            if frozen:
                hog.send_signal(signal.SIGSTOP)
        assert node.metric("running") == RUNS, "a hog finished before it was frozen"
        seconds: float = bench.record(node, "mnist", "--fresh", home=home)["seconds"]
    return seconds


def fairness(bench: Bench) -> None:
    """The limit is in seconds, since most of the wait is `preempt_seconds`, on any machine."""
    with bench.node(f"[limits]\nruns = {RUNS}\n") as node:
        for home, tenant in ("hog", "a"), ("neighbour", "a"), ("stranger", "b"):
            bench.run("enroll", "--cloud", node.address, "--token",
                      bench.run("fleet", "token", "--tenant", tenant), home=home)
            bench.record(node, "mnist", "--fresh", home=home)
        for frozen, hogs in (False, "slow compilations"), (True, "frozen clients"):
            for home, whose in ("neighbour", "the same"), ("stranger", "another"):
                node.settle()
                alone = bench.record(node, "mnist", "--fresh", home=home)["seconds"]
                node.settle()
                bench.report(f"seconds for MNIST ({alone:.2f} alone) past {RUNS} {hogs} of "
                             f"{whose} tenant", past_hogs(bench, node, home, frozen), 15)


def main() -> int:
    parts = [warm_against_cold, memory, store, throughput, fairness]
    if sys.argv[1:] == ["fairness"]:
        parts = [fairness]
    elif sys.argv[1:]:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder))
        for part in parts:
            part(bench)
    return bench.missed


if __name__ == "__main__":
    sys.exit(main())
