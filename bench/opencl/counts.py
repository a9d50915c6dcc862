"""Counts the simulated GPU's instructions for a library's kernels, and for cody's own."""
import json
import os
import socket
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bench.cloud import CODY, ROOT
from bench.opencl.cases import Case

TOLERANCE = 2e-4  # of the largest value: OpenCV finds a resize's places in float32
OPENCV = {"OPENCV_DNN_OPENCL_ALLOW_ALL_DEVICES": "1", "OPENCV_OPENCL_CACHE_ENABLE": "0",
          "OPENCV_OPENCL_RAISE_ERROR": "1", "OPENCV_LOG_LEVEL": "ERROR"}


class Work(NamedTuple):
    jobs: int
    instructions: int


class Counter:
    """Works in `folder`, whose home keeps the recordings."""

    def __init__(self, folder: Path, gpu: str) -> None:
        self.folder, self.gpu = folder, gpu

    def cody(self, command: str, *arguments: object, **variables: str) -> bytes:
        return subprocess.check_output(
            [CODY, command, "--gpu", self.gpu, *map(str, arguments)], cwd=self.folder,
            env={**os.environ, "CODY_HOME": str(self.folder / "home"), **variables})

    def call_libraries(self, names: Sequence[str]) -> None:
        """The second start reaches no cloud, so none of its jobs is a dry run's."""
        caller = ["--", sys.executable, "-m", "bench.opencl.caller", ".", *names]
        variables = {"CODY_SIM_COUNTS": "counts.jsonl", "PYTHONPATH": str(ROOT),
                     "PYOPENCL_NO_CACHE": "1", **OPENCV}
        self.cody("exec", *caller, **variables)
        with socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            self.cody("exec", "--cloud", f"127.0.0.1:{closed.getsockname()[1]}", *caller,
                      **variables)

    def theirs(self, name: str) -> Work:
        jobs = (self.folder / f"{name}.jsonl").read_text().splitlines()
        if not jobs:
            raise SystemExit(f"{name}: the library has not used the GPU")
        return Work(len(jobs), sum(json.loads(job)["instructions"] for job in jobs))

    def ours(self, name: str, case: Case) -> Work:
        """Also holds the model's result against the library's."""
        for file, contents in case.model.files.items():
            (self.folder / file).write_bytes(contents)
        arguments = [next(iter(case.model.files))]
        for port, values in case.inputs().items():
            np.save(self.folder / f"input-{port}.npy", values)
            arguments += ["--input", f"{port}=input-{port}.npy"]
        self.cody("run", *arguments, "--output-dir", "out")
        ours = np.load(self.folder / "out" / f"{case.model.output}.npy").ravel()
        theirs = np.load(self.folder / f"{name}.npy").ravel()
        np.testing.assert_allclose(ours, theirs, 0, TOLERANCE * np.abs(theirs).max(), err_msg=name)
        total = json.loads(self.cody("profile", *arguments, "--json"))["total"]
        return Work(total["jobs"], total["instructions"])
