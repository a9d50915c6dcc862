"""Times one inference on a simulated GPU against the same plan on llvmpipe, on the same cores.

Each side runs a folder of one input and a folder of several. The difference leaves out start-up,
shader compilation and the loading of weights. Exits with 1 if a ratio is over the limit.
"""
import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from bench import networks
from bench.cloud import CODY

LIMIT = 10
ROUNDS = 3


def timed(folder: Path, *arguments: object) -> tuple[float, float]:
    """The seconds that a cody command takes: on the clock, and of CPU time."""
    def now() -> tuple[float, float]:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.perf_counter(), usage.ru_utime + usage.ru_stime

    start = now()
    subprocess.run([CODY, *map(str, arguments)], cwd=folder, check=True,
                   env={**os.environ, "CODY_HOME": str(folder / "home")})
    end = now()
    return end[0] - start[0], end[1] - start[1]


def prepare(folder: Path, name: str, gpu: str, extra: int) -> None:
    model, _ = networks.write(name, folder)
    timed(folder, "pack", model, "-o", "plan", "--weights-out", "weights", "--gpu", gpu)
    timed(folder, "record", "plan", "-o", "recording", "--sim", "timing", "--gpu", gpu)
    for inputs, count in (("one", 1), ("several", 1 + extra)):
        (folder / inputs).mkdir()
        for seed in range(count):
            np.save(folder / inputs / f"{seed}.npy", networks.sample_input(name, seed))


def measure(folder: Path, name: str, gpu: str, extra: int) -> dict[str, float]:
    commands = {"simulator": ("replay", "recording", "--gpu", gpu),
                "llvmpipe": ("run", "--host", "plan")}
    samples: dict[str, list[float]] = {}

    def run(side: str, inputs: str) -> tuple[float, float]:
        return timed(folder, *commands[side], "--weights", "weights", "--input", inputs,
                     "--output-dir", side)

    prepare(folder, name, gpu, extra)
    run("llvmpipe", "one")  # fills Mesa's shader cache
    for _ in range(ROUNDS):
        for side in commands:
            for clock, one, several in zip(("wall", "cpu"), run(side, "one"), run(side, "several")):
                samples.setdefault(f"{side}_{clock}_s", []).append((several - one) / extra)
    ours, theirs = (np.stack([np.load(path) for path in sorted(folder.glob(f"{side}/*/*.npy"))])
                    for side in commands)
    if abs(ours - theirs).max() > 1e-3 * abs(theirs).max():
        sys.exit(f"{gpu} and llvmpipe disagree on {name}")
    figures = {key: statistics.median(values) for key, values in samples.items()}
    for clock in ("wall", "cpu"):
        figures[f"{clock}_ratio"] = (figures[f"simulator_{clock}_s"]
                                     / figures[f"llvmpipe_{clock}_s"])
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--network", choices=networks.NETWORKS, default="squeezenet")
    parser.add_argument("--inferences", type=int, choices=range(1, 1001), default=8, metavar="N")
    parser.add_argument("--gpu", default="sim:g57-mt8192")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        figures = measure(Path(folder), options.network, options.gpu, options.inferences)
    print(json.dumps({"network": options.network, "gpu": options.gpu,
                      "cores": len(os.sched_getaffinity(0)),
                      **{key: round(value, 3) for key, value in figures.items()}}, indent=1))
    sys.exit(max(figures["wall_ratio"], figures["cpu_ratio"]) > LIMIT)


if __name__ == "__main__":
    main()
