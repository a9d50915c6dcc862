"""Times a program from its start to its first result on the simulated board, on each stack."""
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bench.cloud import BUILD, CODY
from bench.node import Node
from bench.simboard import DEVICE, Board

SLOW = 20  # keeps the longest job within panfrost's timeout
SIDE = 128  # as in program.h
PROGRAMS = {"sgemm": np.matmul, "sum": np.add}
PACKAGES = ["--package", "mesa-opencl-icd", "--package", "libclblast1"]
RUSTICL = "OCL_ICD_VENDORS=libRusticlOpenCL.so.1 RUSTICL_ENABLE=panfrost"
PATHS = {"drm:": None, DEVICE: "cody-gpu"}  # with the driver, if it is not the stock one


class Starts(NamedTuple):
    """In seconds of the host's."""
    cold: float  # rusticl's first
    rusticl: float
    cody: dict[str, float]  # by --gpu


def write_operands(board: Board, seed: int) -> None:
    operands = np.random.default_rng(seed).uniform(-1, 1, (2, SIDE, SIDE))
    operands.astype(np.float32).tofile(board.folder / "input")
    board("cp input /tmp")


def install(board: Board) -> None:
    """Into RAM, since the shared folders are slow, and Mesa's files are in the page cache."""
    for name in "libcody-opencl.so", "libcody.so.0":
        shutil.copy(BUILD / "arm64" / "lib" / name, board.folder)
    board("mkdir -p /tmp/bin /tmp/lib\n"
          "cp /cody/cody /cody/opencl-* /tmp/bin; cp libcody* /tmp/lib")
    write_operands(board, seed=1)


@contextmanager
def recorded(folder: Path, profile: str, programs: list[str]) -> Iterator[Board]:
    """Gives a board on which each program has started once on each path. Its cloud has stopped."""
    home, share = folder / "cloud", folder / "board"
    share.mkdir(exist_ok=True)
    with ExitStack() as stack:
        with Node(CODY, home) as node:
            board = stack.enter_context(Board(share, profile, [
                *PACKAGES, "--forward", str(node.port), "--slow", str(SLOW), "--memory", "2048"]))
            install(board)
            (share / "token").write_bytes(subprocess.check_output(
                [CODY, "fleet", "token"], env={**os.environ, "CODY_HOME": str(home)}))
            board(f"cody enroll --cloud localhost:{node.port} --token - <token")
            for gpu in PATHS:
                for program in programs:
                    on_cody(board, program, gpu, f"--cloud localhost:{node.port}")
        yield board


def start(board: Board, program: str, variables: str, prefix: str = "") -> float:
    """Checks the result too."""
    began, ended = map(float, board(
        f"cd /tmp; {variables} bin/opencl-stamp {prefix} bin/opencl-{program} input /share/output"
    ).split())
    a, b = np.fromfile(board.folder / "input", np.float32).reshape(2, SIDE, SIDE).astype(float)
    found = np.fromfile(board.folder / "output", np.float32).reshape(SIDE, SIDE)
    (board.folder / "output").unlink()
    np.testing.assert_allclose(found, PROGRAMS[program](a, b), rtol=0, atol=1e-4)
    if complaints := board.complaints():
        raise SystemExit(complaints[0])
    return (ended - began) * SLOW


def on_rusticl(board: Board, program: str) -> float:
    board.bind(board.stock_driver)
    return start(board, program, RUSTICL)


def on_cody(board: Board, program: str, gpu: str, options: str = "") -> float:
    board.bind(PATHS[gpu] or board.stock_driver)
    return start(board, program, "LD_LIBRARY_PATH=/tmp/lib",
                 f"bin/cody exec --gpu {gpu} {options} --")


def measure(board: Board, program: str, rounds: int) -> Starts:
    """The stacks take turns, so that a change in the host's load falls on all."""
    board("rm -rf /tmp/.cache/mesa*")
    cold = on_rusticl(board, program)
    times = [[on_rusticl(board, program), *(on_cody(board, program, gpu) for gpu in PATHS)]
             for _ in range(rounds)]
    rusticl, *cody = np.median(times, axis=0).tolist()
    return Starts(cold, rusticl, dict(zip(PATHS, cody)))
