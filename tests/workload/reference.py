"""The independent references: Debian 13's onnxruntime and ONNX's own test data.

They are unpacked into the cache and run through their own loader, so any Debian host will do.
"""
import functools
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from harness import CACHE, ROOT

# Answers each line, a folder with a model and its inputs, with outputs there and an empty line.
SERVER = """
import sys, numpy, onnxruntime
options = onnxruntime.SessionOptions()
options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
options.intra_op_num_threads = 1
options.log_severity_level = 4
for line in sys.stdin:
    folder = line.rstrip("\\n")
    try:
        session = onnxruntime.InferenceSession(folder + "/model", options, ["CPUExecutionProvider"])
        outputs = session.run(None, dict(numpy.load(folder + "/inputs.npz")))
        numpy.savez(folder + "/outputs.npz",
                    **{port.name: value for port, value in zip(session.get_outputs(), outputs)})
        print(flush=True)
    except Exception as error:
        print(repr(error), flush=True)
"""


@functools.cache
def root():
    folder = CACHE / "onnx-reference"
    architecture = subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()
    subprocess.run(
        [
            ROOT / "scripts" / "debian-root.sh",
            "trixie",
            architecture,
            folder,
            "python3-onnxruntime",
            "python3-onnx",
            "libonnx-testdata",
        ],
        check=True,
    )
    return folder


def test_data():
    return root() / "usr" / "share" / "libonnx-testdata" / "data"


@functools.cache
def server():
    """It ends with this process, when its input closes."""
    loader = next(root().glob("usr/lib/*-linux-gnu/ld-linux*"))
    libraries = ":".join(str(loader.parent / part) for part in ("", "blas", "lapack"))
    python = next(root().glob("usr/bin/python3.[0-9][0-9]"))
    return subprocess.Popen(
        [loader, "--library-path", libraries, python, "-s", "-P", "-c", SERVER],
        env={"PYTHONHOME": str(root() / "usr")},
        text=True,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )  # Debian's build logs every schema


def onnxruntime(model, inputs):
    """The outputs of a model file, by name."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model").symlink_to(model)
        np.savez(Path(folder, "inputs.npz"), **inputs)
        print(folder, file=server().stdin, flush=True)
        answer = server().stdout.readline()
        assert answer == "\n", f"onnxruntime failed: {answer}"
        return dict(np.load(Path(folder, "outputs.npz")))
