"""Records SqueezeNet for a G57 and for a V3D in turn, each on a warm node that has never seen it.

Prints the times and their ratios, and exits with 1 if the V3D's time is over twice the G57's.
"""
import argparse
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from bench import networks
from bench.cloud import CODY, machine
from bench.recording.targets import Target, print_targets
from bench.recording.unseen import Build, measure

GPUS = {"G57": "sim:g57-mt8192", "V3D": "sim:v3d-bcm2711"}


def report(name: str, turns: list[list[dict[str, float]]]) -> list[Target]:
    def ratio(key: str) -> float:
        return median(v3d[key] / g57[key] for g57, v3d in turns)

    for gpu, runs in zip(GPUS, zip(*turns)):
        run = {key: median(each[key] for each in runs) for key in runs[0]}
        print(f"| {name} | {gpu} | {run['seconds']:.2f} | {run['loopback']:.2f} "
              f"| {run['cpu']:.2f} | {run['bytes'] / 1000:.1f} |", flush=True)
    return [Target(f"{name}: the V3D's time over the G57's", ratio("seconds"), 2),
            Target(f"{name}: the same on loopback", ratio("loopback"), 2),
            Target(f"{name}: blocking round trips", max(v3d["trips"] for _, v3d in turns), 1)]


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench.recording.families", description=__doc__)
    parser.add_argument("--networks", nargs="+", default=["squeezenet"], choices=networks.NETWORKS)
    parser.add_argument("--repeats", type=int, default=5)
    args = parser.parse_args()
    targets = []
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        builds = [Build(CODY, Path(folder, name), stack, "--gpu", gpu)
                  for name, gpu in GPUS.items()]
        print(f"Machine: {machine()}. The GPUs and the cellular link are simulated.\n\n"
              "| Network | GPU | Cellular, s | Loopback, s | The node's CPU, s | KB |\n"
              f"|---|---|{'--:|' * 4}")
        for name in args.networks:
            turns = measure(name, builds, Path(folder), args.repeats)
            for turn in turns:
                for build, run in zip(builds, turn):
                    run["loopback"] = build.record(name, link=None)["seconds"]
            targets += report(name, turns)
    return int(not print_targets(targets))


if __name__ == "__main__":
    sys.exit(main())
