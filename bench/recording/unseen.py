"""Records networks that a warm node has never seen, with release 0.1 and today's build in turn.

Prints the times, the node's CPU time and the link's load beside their targets, and exits with 1 if
one is missed. A node keeps nothing of a plan but the recording, which `--fresh` bypasses.
"""
import argparse
import json
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import numpy as np
import onnx
from onnx import helper, numpy_helper

from bench import networks, release
from bench.cloud import CODY, machine
from bench.node import Node, cpu_seconds
from bench.recording.shapers import LINKS, Link
from bench.recording.targets import HANDSHAKES, Target, print_targets

CONVOLUTIONS = "60-convolutions"
NAMES = ["mobilenet", "squeezenet", "resnet12", CONVOLUTIONS]
LINK = LINKS["cellular"]
Run = dict[str, float]


def convolutions() -> onnx.ModelProto:
    """A chain in which each has one channel more than the last, and another filter size."""
    random = np.random.default_rng(0)
    nodes, filters, last = [], [], "x"
    for i in range(60):
        size = (3, 1, 5)[i % 3]
        values = random.normal(0, 0.1, (9 + i, 8 + i, size, size)).astype(np.float32)
        filters.append(numpy_helper.from_array(values, f"w{i}"))
        nodes += [helper.make_node("Conv", [last, f"w{i}"], [f"c{i}"], pads=[size // 2] * 4),
                  helper.make_node("Relu", [f"c{i}"], [last := f"r{i}"])]
    x, y = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, channels, 28, 28])
            for name, channels in (("x", 8), (last, 68)))
    return helper.make_model(helper.make_graph(nodes, CONVOLUTIONS, [x], [y], filters),
                             opset_imports=[helper.make_opsetid("", 13)])


class Build:
    """One release's command, and a node of it whose pool is warm and whose history is full.

    `options` go to each `pack` and `record`.
    """

    def __init__(self, program: Path, folder: Path, stack: ExitStack, *options: str) -> None:
        folder.mkdir()
        self.program, self.folder, self.options = program, folder, options
        self.node = stack.enter_context(Node(program, folder / "home"))
        self.pack("mnist", networks.write("mnist", folder)[0])
        self.record("mnist")

    def cody(self, *arguments: object) -> None:
        subprocess.run([self.program, *map(str, arguments), *self.options], cwd=self.folder,
                       check=True, env={**os.environ, "CODY_HOME": str(self.node.home)})

    def pack(self, name: str, model: Path) -> None:
        self.cody("pack", model, "-o", f"{name}.plan")

    def node_seconds(self) -> float:
        """The CPU time of the node and of every VM that it has had."""
        return sum(sum(cpu_seconds(pid)) for pid in [self.node.pid, *self.node.vms()])

    def record(self, name: str, link: Link | None = LINK) -> Run:
        before = self.node_seconds()
        self.cody("record", f"{name}.plan", "-o", "out.cody", "--fresh", "--sim", "timing",
                  "--cloud", self.node.address, "--stats", "stats.json",
                  *(["--link", f"{link.rtt_ms},{link.mbit}"] if link else []))
        self.node.settle()
        stats = json.loads((self.folder / "stats.json").read_text())
        return {"seconds": stats["seconds"], "cpu": self.node_seconds() - before,
                "trips": stats["blocking_round_trips"],
                "bytes": stats["bytes_to_client"] + stats["bytes_to_cloud"]}


def measure(name: str, builds: list[Build], folder: Path, repeats: int) -> list[list[Run]]:
    """Each turn's run of each build."""
    model = folder / "model.onnx"
    onnx.save(convolutions() if name == CONVOLUTIONS else networks.build(name), os.fspath(model))
    for build in builds:
        build.pack(name, model)
    return [[build.record(name) for build in builds] for _ in range(repeats)]


def report(name: str, turns: list[list[Run]]) -> list[Target]:
    def ratio(key: str) -> float:
        return median(new[key] / old[key] for old, new in turns)

    old, new = ({key: median(run[key] for run in runs) for key in runs[0]} for runs in zip(*turns))
    floor = (HANDSHAKES + 1) * LINK.rtt + LINK.transfer_seconds(new["bytes"])
    print(f"| {name} | {old['seconds']:.2f} | {new['seconds']:.2f} | {ratio('seconds'):.2f} "
          f"| {new['seconds'] / floor:.1f} | {old['cpu']:.2f} | {new['cpu']:.2f} "
          f"| {ratio('cpu'):.2f} | {new['bytes'] / 1000:.1f} |", flush=True)
    return [Target(f"{name}: time over 0.1's", ratio("seconds"), 1 / 3),
            Target(f"{name}: the node's CPU time over 0.1's", ratio("cpu"), 0.5),
            Target(f"{name}: blocking round trips", max(new["trips"] for _, new in turns), 1),
            Target(f"{name}: KB on the link", new["bytes"] / 1000, 64)]


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench.recording.unseen", description=__doc__)
    parser.add_argument("--networks", nargs="+", default=NAMES,
                        choices=[*networks.NETWORKS, CONVOLUTIONS])
    parser.add_argument("--repeats", type=int, default=5)
    args = parser.parse_args()
    programs = {"old": release.build() / "bin" / "cody", "new": CODY}
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        builds = [Build(program, Path(folder, name), stack) for name, program in programs.items()]
        print(f"Machine: {machine()}. The GPU and the cellular link are simulated.\n\n"
              "| Network | 0.1, s | Today, s | Over 0.1's | Over the link's floor | 0.1's CPU, s "
              f"| Today's CPU, s | Over 0.1's | KB |\n|---|{'--:|' * 8}")
        targets = [target for name in args.networks
                   for target in report(name, measure(name, builds, Path(folder), args.repeats))]
    return int(not print_targets(targets))


if __name__ == "__main__":
    sys.exit(main())
