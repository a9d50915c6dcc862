"""The small classifier that the kept files were made from, an image, and NumPy's answer."""
import io
import subprocess
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from harness import BUILD
from varint import read_varint

KEPT = Path(__file__).with_name("kept")
KEY = f"cody-secret-key-1 {'1' * 64}\n"  # of the kept checkpoint
KEY_ID = "67f8e454e3bb4b01373b22074ac735ce5e3da021a1b5498265daa9f7f8197c7f"
EPOCH = 3
MEASURED, MEASUREMENT = "test-measured-gpushimd", "c0" * 32  # tests/tee/measured.c


def recipe_of(plan):
    """It is the first field of the annex, which follows the plan in its file."""
    file = plan.read_bytes()
    annex = io.BytesIO(file[int.from_bytes(file[12:16], "little"):])
    assert read_varint(annex) >> 1 == 1
    return annex.read(read_varint(annex))


def pattern(*shape):
    """Numbers from -0.5 to 0.5 that depend on no library's generator."""
    index = np.arange(np.prod(shape), dtype=np.int64)
    return ((index * index * 31 + index * 17) % 101 / 100 - 0.5).astype(np.float32).reshape(shape)


class Sample:
    pixels = ((pattern(28, 28) + 0.5) * 255).astype(np.uint8)
    image = (pixels / 255).astype(np.float32)[None, None]
    weights = {"k": pattern(4, 1, 7, 7), "w": pattern(10, 64)}

    def save(self, path):
        graph = helper.make_graph(
            [helper.make_node("Conv", ["image", "k"], ["c"], strides=[7, 7]),
             helper.make_node("Relu", ["c"], ["r"]),
             helper.make_node("Flatten", ["r"], ["f"]),
             helper.make_node("Gemm", ["f", "w"], ["logits"], transB=1),
             helper.make_node("Softmax", ["logits"], ["scores"])],
            "sample",
            [helper.make_tensor_value_info("image", onnx.TensorProto.FLOAT, self.image.shape)],
            [helper.make_tensor_value_info("scores", onnx.TensorProto.FLOAT, (1, 10))],
            [numpy_helper.from_array(value, name) for name, value in self.weights.items()])
        onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)]), str(path))
        return path

    def scores(self):
        tiles = self.image.reshape(4, 7, 4, 7)
        features = np.maximum(np.einsum("yixj,cij->cyx", tiles, self.weights["k"][:, 0]), 0)
        powers = np.exp(self.weights["w"] @ features.ravel())
        return (powers / powers.sum())[None]


@contextmanager
def trusted_client(cody, home, program="gpushimd"):
    """Runs gpushimd in that home, and yields the options that reach it."""
    with subprocess.Popen([BUILD / "bin" / program, "--socket", "socket"], cwd=cody.folder,
                          env={**cody.env, "CODY_HOME": home}, stdout=subprocess.PIPE) as daemon:
        try:
            assert daemon.stdout.readline()
            yield ["--tee", "--daemon", "socket"]
        finally:
            daemon.terminate()


class Folded:
    """y = x + c, where c comes from the model's tensors by most of a recipe's operations."""
    a, q = pattern(4, 6), (pattern(3, 4) * 200).astype(np.int8)
    x = pattern(3, 4) * 2

    def save(self, path):
        node = helper.make_node
        tensors = {"a": self.a, "q": self.q, "step": np.float32(0.01), "fill": np.float32(0.25),
                   "rows": np.array([6, 0, 3]), "pads": np.array([1, 0, 0, 0]),
                   "axes": np.array([1]), "zero": np.float32(0), "four": np.float32(4),
                   "one": np.float32(1)}
        nodes = [node("Transpose", ["a"], ["turned"]),
                 node("Pad", ["turned", "pads", "fill"], ["padded"]),
                 node("Cast", ["q"], ["wide"], to=onnx.TensorProto.FLOAT),
                 node("Mul", ["wide", "step"], ["real"]),
                 node("Concat", ["padded", "real"], ["joined"], axis=0),
                 node("Gather", ["joined", "rows"], ["picked"]),
                 node("ReduceSum", ["real", "axes"], ["sums"]),
                 node("Range", ["zero", "four", "one"], ["count"]),
                 node("Exp", ["picked"], ["raised"]),
                 node("Mul", ["sums", "count"], ["table"]),
                 node("Sub", ["raised", "table"], ["c"]),
                 node("Add", ["x", "c"], ["y"])]
        graph = helper.make_graph(
            nodes, "folded", *([helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, (3, 4))]
                               for name in "xy"),
            [numpy_helper.from_array(np.asarray(value), name) for name, value in tensors.items()])
        onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)]), str(path))
        return path

    def y(self):
        real = self.q * 0.01
        joined = np.vstack([np.full((1, 4), 0.25), self.a.T, real])
        return self.x + np.exp(joined[[6, 0, 3]]) - real.sum(1, keepdims=True) * np.arange(4)
