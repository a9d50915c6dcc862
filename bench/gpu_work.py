"""Counts the simulated GPU's work for each network: in release 0.1, today, and today in fp16.

Prints the counts, and their ratios beside the targets. Exits with 1 if one is missed. The int8
ShuffleNet is measured if $CODY_TEST_DATA has it. Release 0.1 is compared only on a Mali.
"""
import argparse
import json
import os
import subprocess
import sys
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

from bench import networks, release
from bench.cloud import CODY
from bench.transformers import TRANSFORMERS

SHUFFLENET = "shufflenet_v2_12_int8"
NAMES = [*networks.NETWORKS, *TRANSFORMERS, SHUFFLENET]
INSTRUCTION_TARGETS = {"vgg16": 0.55, "resnet12": 0.55, "mobilenet": 0.9, "squeezenet": 0.9,
                       "alexnet": 0.9}
JOB_TARGET, FP16_TARGET, INT8_TARGET = 0.7, 0.55, 0.35

Counts = dict[str, int]


@dataclass
class Network:
    name: str
    old: Counts  # empty on a GPU that release 0.1 did not know
    new: Counts
    half: Counts  # empty for the ShuffleNet, or with --fp32
    parameters: int = 0
    least_memory: int = 0  # for the six


def cody(folder: Path, *arguments: object, program: Path = CODY) -> bytes:
    return subprocess.check_output([program, *map(str, arguments)], cwd=folder,
                                   env={**os.environ, "CODY_HOME": str(folder / "home")})


def profile(folder: Path, gpu: str, model: Path, *options: str, packer: Path = CODY) -> Counts:
    """Weights change the counts only through the transformers' exponents, so others get zeros."""
    cody(folder, "pack", model, "-o", "plan", *options, program=packer)
    weights = ["--weights", model] if model.stem in TRANSFORMERS else []
    total: Counts = json.loads(
        cody(folder, "profile", "plan", "--json", "--gpu", gpu, *weights))["total"]
    return {**total, "bytes": total["bytes_read"] + total["bytes_written"]}


def file_sizes(folder: Path, gpu: str) -> Counts:
    """Of the plan that was profiled last."""
    cody(folder, "record", "plan", "-o", "recording", "--sim", "timing", "--gpu", gpu)
    return {"plan": len(zlib.compress((folder / "plan").read_bytes())),
            "recording": (folder / "recording").stat().st_size}


def measure(folder: Path, name: str, old_cody: Path | None, gpu: str, with_half: bool) -> Network:
    net = Network(name, {}, {}, {})
    if name == SHUFFLENET:
        path = shufflenet()
    else:
        model = TRANSFORMERS[name]() if name in TRANSFORMERS else networks.build(name)
        net.parameters = networks.parameter_count(model)
        net.least_memory = networks.least_memory(model) if name in networks.NETWORKS else 0
        (path := folder / f"{name}.onnx").write_bytes(model.SerializeToString())
        del model
    if old_cody:
        net.old = profile(folder, gpu, path, packer=old_cody)
    net.new = profile(folder, gpu, path, "--gpu", gpu)
    if name in networks.NETWORKS:
        net.new |= file_sizes(folder, gpu)
    if with_half and name != SHUFFLENET:
        net.half = profile(folder, gpu, path, "--gpu", gpu, "--precision", "fp16")
    return net


def shufflenet() -> Path:
    return Path(os.environ.get("CODY_TEST_DATA", ""), "models", SHUFFLENET, "model.onnx").resolve()


def print_table(columns: str, rows: list[list[str]]) -> None:
    if rows:
        print(f"\n| {columns} |\n|---|{'--:|' * columns.count('|')}")
        print("\n".join(f"| {' | '.join(row)} |" for row in rows))


def end_with(ratios: list[tuple[str, float, float]]) -> None:
    """Prints each measure, its ratio and its target, and exits with 1 if one is missed."""
    print_table("Measure | Ratio | At most | Met",
                [[words, f"{ratio:.3f}", str(target), "yes" if ratio <= target else "NO"]
                 for words, ratio, target in ratios])
    sys.exit(any(ratio > target for _, ratio, target in ratios))


def print_counts(nets: list[Network]) -> None:
    print_table("Network | Jobs | Kernels | Instructions (millions) | Multiply-adds "
                "| Bytes moved (MB) | GPU memory (MB)",
                [[net.name, str(net.new["jobs"]), str(net.new["kernels"]),
                  f"{net.new['instructions'] / 1e6:,.1f}",
                  f"{net.new['multiply_adds'] / net.new['instructions']:.0%}",
                  f"{net.new['bytes'] / 1e6:,.1f}", f"{net.new['gpu_bytes'] / 1e6:.1f}"]
                 for net in nets])
    print_table("Over 0.1's | Jobs | Instructions | Bytes moved | GPU memory",
                [[net.name, *(f"{net.new[key] / net.old[key]:.2f}"
                              for key in ("jobs", "instructions", "bytes", "gpu_bytes"))]
                 for net in nets if net.old])
    print_table("fp16 over float32 | Instructions | Bytes moved | GPU memory",
                [[net.name, *(f"{net.half[key] / net.new[key]:.2f}"
                              for key in ("instructions", "bytes", "gpu_bytes"))]
                 for net in nets if net.half])
    print_table("Network | Parameters | Plan, deflated (KB) | Recording (KB) "
                "| GPU memory over the weights and the two largest activations",
                [[net.name, f"{net.parameters:,}", f"{net.new['plan'] / 1e3:.1f}",
                  f"{net.new['recording'] / 1e3:.1f}",
                  f"{net.new['gpu_bytes'] / net.least_memory:.2f}"]
                 for net in nets if net.least_memory])


def targets(nets: list[Network]) -> Iterator[tuple[str, float, float]]:
    """Each measure that these networks allow, with its ratio and its target."""
    six = [net for net in nets if net.name in networks.NETWORKS]
    for net in nets:
        if net.name in INSTRUCTION_TARGETS:
            yield (f"Instructions of {net.name}, over 0.1's",
                   net.new["instructions"] / net.old["instructions"], INSTRUCTION_TARGETS[net.name])
        if net.name == SHUFFLENET:
            yield ("GPU memory for the int8 ShuffleNet's weights, over 0.1's",
                   net.new["weight_bytes"] / net.old["weight_bytes"], INT8_TARGET)
    if len(six) == len(networks.NETWORKS):
        yield ("Jobs of the six networks, over 0.1's",
               sum(net.new["jobs"] for net in six) / sum(net.old["jobs"] for net in six),
               JOB_TARGET)
    for key, words in ("bytes", "Bytes moved by"), ("gpu_bytes", "GPU memory of"):
        for net in six:
            if net.half:
                yield (f"{words} {net.name} in fp16, over float32's", net.half[key] / net.new[key],
                       FP16_TARGET)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="name", help=", ".join(NAMES))
    parser.add_argument("--gpu", default="sim:g57-mt8192")
    parser.add_argument("--fp32", action="store_true", help="leaves fp16 out")
    options = parser.parse_args()
    for name in set(options.names) - set(NAMES):
        parser.error(f"no network is called {name}; there are {', '.join(NAMES)}")
    is_mali = "v3d" not in options.gpu.lower()
    old_cody, nets = release.build("cody") / "bin" / "cody" if is_mali else None, []
    for name in options.names or NAMES:
        if name == SHUFFLENET and not shufflenet().exists():
            print(f"Not measured: $CODY_TEST_DATA has no models/{SHUFFLENET}.")
            continue
        with tempfile.TemporaryDirectory() as folder:
            nets.append(measure(Path(folder), name, old_cody, options.gpu, not options.fp32))
    print(f"Counted by the simulation {options.gpu}. No board has timed these.")
    print_counts(nets)
    end_with(list(targets(nets)) if is_mali else [])


if __name__ == "__main__":
    main()
