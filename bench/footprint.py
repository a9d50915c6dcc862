"""Prints the size of each network's plan and recording, and the GPU memory that a replay takes.

Usage: python3 -m bench.footprint [NAME...]
"""
import json
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

from bench import networks
from bench.cloud import CODY
from bench.softmali import timed


def measure(folder: Path, name: str) -> str:
    model = networks.build(name)
    (folder / "model").write_bytes(model.SerializeToString())
    timed(folder, "pack", "model", "-o", "plan")
    timed(folder, "record", "plan", "-o", "recording", "--sim", "timing")
    facts = json.loads(subprocess.check_output(
        [CODY, "inspect", folder / "recording", "--json"]))
    memory = facts["memory"]["gpu_bytes"]
    return (f"| {name} | {networks.parameter_count(model):,} | {facts['jobs']} "
            f"| {len(zlib.compress((folder / 'plan').read_bytes())) / 1e3:.1f} "
            f"| {facts['file_bytes'] / 1e3:.1f} | {memory / 1e6:.1f} "
            f"| {memory / networks.least_memory(model):.2f} |")


def main() -> None:
    if not set(sys.argv[1:]) <= set(networks.NETWORKS):
        sys.exit(f"the networks are {', '.join(networks.NETWORKS)}")
    print("| Network | Parameters | Jobs | Plan, deflated (KB) | Recording (KB) | GPU memory (MB) "
          "| Against weights + two largest activations |\n|---|--:|--:|--:|--:|--:|--:|")
    for name in sys.argv[1:] or networks.NETWORKS:
        with tempfile.TemporaryDirectory() as folder:
            print(measure(Path(folder), name), flush=True)


if __name__ == "__main__":
    main()
