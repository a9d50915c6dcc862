"""What a language model's token costs the simulated GPU, and what recording and sealing add.

Usage: python3 -m bench.language

Prints each figure beside its target, and exits with 1 if one is missed. It makes its models with
the tests' tools, and downloads SmolLM2.
"""
import importlib
import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from bench.cloud import BUILD, ROOT, machine

sys.path.insert(0, str(ROOT / "tests"))
models, trained, worlds = (importlib.import_module(f"language.{name}")
                           for name in ("models", "trained", "world"))

CHUNK, POSITION, PROMPT_TOKENS = 36, 100, 6
# Llama 3.2 1B's layers, with a quarter of its depth and of its vocabulary.
QUARTER = dict(layers=4, width=2048, heads=32, kv_heads=8, hidden=8192, tied=True,
               vocabulary_size=32064, context=2048)
SMOLLM2_LAYER = dict(width=576, heads=9, kv_heads=3, hidden=1536, tied=True, context=2048)
missed: list[str] = []


def show(name: str, figure: float, target: float | None = None) -> None:
    verdict = "" if target is None else f"  at most {target:g}" + ", MISSED" * (figure > target)
    print(f"  {name:<58}{figure:8.3f}{verdict}", flush=True)
    missed.extend([name] * ("MISSED" in verdict))


def mixture(name: str) -> str:
    """As llama-quantize's Q4_K_M: six bits for the output, and for half of two kinds of matrix."""
    return "Q6_K" if re.search(r"token_embd|blk\.\d*[13579]\.(attn_v|ffn_down)", name) else "Q4_K"


def profile(world: Any, model: Path, tokens: int, *options: str) -> Any:
    np.save(world.folder / "step.npy", np.array([POSITION, CHUNK - tokens, *range(CHUNK)], "u4"))
    return json.loads(world.device("profile", model, "--json", "--input", "step.npy", *options,
                                   "--cloud", world.cloud.address))


def count(world: Any, name: str, model: Path) -> None:
    token = profile(world, model, 1)
    prompt = profile(world, model, PROMPT_TOKENS, "--chunk")["total"]
    total, tensors = token["total"], models.gguf.GGUFReader(model).tensors
    weights = sum(int(tensor.n_bytes) for tensor in tensors)
    in_use = total["cache_bytes"] * (POSITION + 1) / 2048
    # The prompt's plan shares the weights and the cache.
    shared = prompt["weight_bytes"] + prompt["cache_bytes"]
    memory = total["gpu_bytes"] + prompt["gpu_bytes"] - shared
    print(name)
    for kind in "fetched", "read":
        key = f"bytes_{kind}"
        show(f"a token's {key}, less the cache, of the weights",
             (total[key] - in_use) / weights, 1.15)
        show(f"a prompt's token, of that, in {key}", prompt[key] / PROMPT_TOKENS / total[key], 0.25)
    show("jobs in a layer", max(layer["jobs"] for layer in token["layers"]), 8)
    show("instructions for a weight",
         total["instructions"] / sum(int(tensor.n_elements) for tensor in tensors),
         2 if name in ("Q4_0", "Q4_K") else None)
    show("GPU memory, less the cache, of the file",
         (memory - total["cache_bytes"]) / model.stat().st_size, 1.15)


def recording_seconds(world: Any, layers: int) -> float:
    model = models.make_random_quantised(world.folder / "deep.gguf", "llama", layers=layers,
                                         **SMOLLM2_LAYER)
    program = ("import logging, sys, cody; logging.basicConfig(level=logging.INFO); "
               "cody.LanguageModel(sys.argv[1], cloud=sys.argv[2], fresh=True)")
    world.cloud.settle()
    log = subprocess.run([sys.executable, "-c", program, model, world.cloud.address], text=True,
                         env={**world.device.env, "PYTHONPATH": BUILD / "python"},
                         capture_output=True, check=True).stderr
    return sum(map(float, re.findall(r" in ([\d.]+) s, blocking", log)))


def token_seconds(prepare: Callable[[int], tuple[object, ...]], world: Any, tokens: int,
                  rounds: int) -> float:
    """The least that an answer of so many more tokens takes longer, for each."""
    def seconds(count: int) -> float:
        command = prepare(count)
        start = time.perf_counter()
        world.device(*command)
        return time.perf_counter() - start

    long, short = (min(seconds(count) for _ in range(rounds)) for count in (tokens + 1, 1))
    return (long - short) / tokens


def sealing(world: Any, real: Path) -> None:
    """A small model shows the difference, which the noise in a real one's token would hide."""
    small = models.make(world.folder / "small.gguf", "llama", layers=1, width=32, heads=1,
                        kv_heads=1, hidden=32, context=256, seed=3)
    bundle = world.publish(small, "small", "--runs", 10 ** 6)

    def plain(model: Path, *where: str) -> Callable[[int], tuple[object, ...]]:
        return lambda tokens: ("generate", model, "--raw", "--prompt", "Once upon a time",
                               "--tokens", tokens, "--cloud", world.cloud.address, *where)

    def sealed(tokens: int) -> tuple[object, ...]:
        world.seal(bundle, "--prompt", "Once upon a time", "--tokens", tokens)
        return tuple(world.answering(bundle))

    tokens = len(json.loads(world.device(*plain(small)(201), "--json"))["ids"]) - 1
    world.device(*plain(real)(1))
    added = (token_seconds(sealed, world, tokens, 9) -
             token_seconds(plain(small, *world.tee), world, tokens, 9))
    whole = token_seconds(plain(real), world, 8, 2)
    print("Sealing: a data owner's, under a counted lease, over a plain model's, in gpushimd")
    show(f"ms added to each of {tokens} tokens", 1000 * added)
    show("ms for SmolLM2's token, simulated", 1000 * whole)
    show("the one in per cent of the other", 100 * added / whole, 1)


def main() -> int:
    print(f"Simulated, on {machine()}")
    real = trained.gguf(trained.SMOLLM2, "Q4_K_M")
    with tempfile.TemporaryDirectory() as folder, worlds.World(Path(folder)).running() as world:
        for name in "Q4_0", "Q4_K", "Q4_K_M", "Q8_0":
            kind = mixture if name == "Q4_K_M" else name
            count(world, name, models.make_random_quantised(world.folder / "model.gguf",
                                                            "llama", kind, **QUARTER))
        count(world, "SmolLM2-135M in Q4_K_M", real)
        print("Recording both plans")
        few, many = (recording_seconds(world, layers) for layers in (3, 30))
        show("seconds for 3 layers", few)
        show("30 layers, of that", many / few, 3)
        sealing(world, real)
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
