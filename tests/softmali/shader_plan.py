"""Writes a plan of GLSL kernels, each with the same two inputs and an output of its own."""
from dataclasses import dataclass

import numpy as np

from varint import varints

WORDS = 4096  # in each input
INPUT, OUTPUT = 1, 3
FLOAT32, UINT32 = 1, 12
GLSL = 1
READ, READ_AND_WRITTEN = 1, 3

PREAMBLE = """#version 310 es
layout(local_size_x = {}, local_size_y = {}, local_size_z = {}) in;
layout(std430, binding = 0) readonly buffer U {{ uint u[]; }};
layout(std430, binding = 1) readonly buffer F {{ float f[]; }};
layout(std430, binding = 2) coherent buffer O {{ {} o[]; }};
"""


@dataclass
class Kernel:
    source: str
    words: int  # of output
    groups: tuple = (1, 1, 1)
    local: tuple = (64, 1, 1)
    element: str = "uint"


def text(value):
    return value.encode() + b"\0"


def encode(kernels):
    plan = b"CODYPLAN\1\0\0\0" + varints(2 + len(kernels), len(kernels), len(kernels))
    plan += varints(INPUT, UINT32, 1, WORDS) + text("u") + varints(INPUT, FLOAT32, 1, WORDS)
    plan += text("f")
    for name, kernel in kernels.items():
        plan += varints(OUTPUT, UINT32, 1, kernel.words) + text(name)
    for name, kernel in kernels.items():
        source = PREAMBLE.format(*kernel.local, kernel.element) + kernel.source
        plan += varints(GLSL) + text(name) + text(source)
    for index, (name, kernel) in enumerate(kernels.items()):
        plan += text(name) + varints(index, *kernel.groups, 0, 0, 0, 3)
        plan += varints(0, 0, 4 * WORDS, READ, 1, 0, 4 * WORDS, READ)
        plan += varints(2 + index, 0, 4 * kernel.words, READ_AND_WRITTEN)
        plan += varints(0)  # arguments
    return plan


def make_inputs():
    """Random words and floats, mixed with the values at which arithmetic has its edges."""
    random = np.random.default_rng(1)
    u = random.integers(0, 2**32, WORDS, np.uint32) >> random.choice([0, 0, 9, 27], WORDS)
    edges = [0, 1, 31, 32, 0x7f, 0x80, 0xffff, 0x8000, 0x7fffffff, 0x80000000, 0xffffffff]
    u[::5] = random.choice(edges, len(u[::5]))
    f = random.normal(0, 4, WORDS)
    f[::7] = random.choice([.5, -.5, 1.5, 2.5, -2.5, 1, -1, 8, 1e-3], len(f[::7]))
    return u.astype(np.uint32), f.astype(np.float32)


U, F = make_inputs()


def record(cody, kernels, gpu):
    (cody.folder / "plan").write_bytes(encode(kernels))
    np.save(cody.folder / "u.npy", U)
    np.save(cody.folder / "f.npy", F)
    cody("record", "plan", "-o", "kernels.cody", "--sim", "timing", "--gpu", gpu)


def replay_arguments(gpu):
    return ("replay", "kernels.cody", "--input", "u=u.npy", "--input", "f=f.npy", "--gpu", gpu,
            "--output-dir", "out")


def replay(cody, kernels, gpu, settings=""):
    cody(*replay_arguments(gpu), CODY_SIM=settings)
    return {name: np.load(cody.folder / "out" / f"{name}.npy") for name in kernels}
