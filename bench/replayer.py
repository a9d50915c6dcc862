"""The replayer's own cost for one SqueezeNet inference, and how soon it gives up the GPU.

Usage: python3 -m bench.replayer [--network NAME]

Records the network on the simulated GPU, has replay_cost.c measure it, and holds the figures
against their targets. Exits with 1 if one is missed.
"""
import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from bench import networks
from bench.cloud import BUILD, CODY

G71_SQUEEZENET_MS = 54
PREEMPTIONS = 16


def measure(network: str) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        def run(*command: str | Path) -> bytes:
            return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE,
                                  env={**os.environ, "CODY_HOME": f"{folder}/home"}).stdout

        model, _ = networks.write(network, Path(folder))
        run(CODY, "pack", model, "-o", "m.plan", "--weights-out", "m.weights")
        run(CODY, "record", "m.plan", "--sim", "timing", "-o", "m.cody")
        return json.loads(run(BUILD / "bench" / "replay-cost", "m.cody", "m.weights",
                              str(PREEMPTIONS)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--network", choices=networks.NETWORKS, default="squeezenet")
    network = parser.parse_args().network
    cost = measure(network)
    cpu_ms = statistics.median(cost["cpu_ms"])
    print(f"{network} on a simulated G57: {cost['jobs']} jobs, {cost['actions']} actions, "
          f"{cost['gpu_bytes'] / 1e6:.1f} MB of GPU memory")
    print(f"CPU time without the simulator: median {cpu_ms:.2f} ms "
          f"({min(cost['cpu_ms']):.2f} to {max(cost['cpu_ms']):.2f})")
    rows = [(f"share of a G71's {G71_SQUEEZENET_MS} ms, %", 100 * cpu_ms / G71_SQUEEZENET_MS, 5),
            ("own memory, MB", cost["host_bytes"] / 1e6, 2),
            ("longest preemption, simulated ms", max(cost["preemption_us"]) / 1000, 1)]
    for name, figure, target in rows:
        print(f"{name:36}{figure:7.3f}   target {target}: {'met' if figure < target else 'MISSED'}")
    return 0 if all(figure < target for _, figure, target in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
