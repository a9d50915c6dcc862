"""Trains a small convolutional classifier on Fashion-MNIST, for `./dev demo`.

Usage: train_fashion.py FOLDER

Writes FOLDER/model.onnx, FOLDER/labels.txt and, in FOLDER/images, the first test image of each
class as a PNG that is named after its true class. The data is Zalando Research's (MIT licence),
from Debian's dataset-fashion-mnist.
"""
import argparse
import gzip
import os
import struct
import sys
import zlib
from pathlib import Path
from typing import Any

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the matrices are too small to share out

import numpy as np  # noqa: E402
import onnx  # noqa: E402
from numpy.lib.stride_tricks import sliding_window_view  # noqa: E402
from numpy.typing import NDArray  # noqa: E402
from onnx import helper, numpy_helper  # noqa: E402

Array = NDArray[Any]

DATA = Path("/usr/share/datasets/fashion-mnist")
CLASSES = ["T-shirt", "Trouser", "Pullover", "Dress", "Coat", "Sandal", "Shirt", "Sneaker", "Bag",
           "Ankle boot"]
# Two convolutions of stride 2 take 28x28 pixels to 12x12 and then 5x5; a dense layer follows.
SHAPES = {"conv1": (8, 1, 5, 5), "conv2": (16, 8, 3, 3), "dense": (10, 16 * 5 * 5)}
STRIDE = 2
BATCH = 64
EPOCHS = 1
RATE = 0.01


def read_part(part: str) -> tuple[Array, Array]:
    def read(name: str, header: int) -> Array:
        with gzip.open(DATA / f"{part}-{name}-ubyte.gz") as file:
            return np.frombuffer(file.read(), np.uint8, offset=header)

    return read("images-idx3", 16).reshape(-1, 28, 28), read("labels-idx1", 8)


class Network:
    """Activations are image by row by column by channel here; ONNX has channels first."""

    def __init__(self, random: np.random.Generator) -> None:
        self.weights: dict[str, Array] = {}
        self.inputs: dict[str, Array] = {}
        for name, shape in SHAPES.items():
            spread = np.sqrt(2 / np.prod(shape[1:]))
            self.weights[name] = random.normal(0, spread, shape).astype(np.float32)
            self.weights[name + ".bias"] = np.zeros(shape[0], np.float32)

    def matrix(self, name: str) -> Array:
        return self.weights[name].reshape(SHAPES[name][0], -1)

    def linear(self, name: str, rows: Array) -> Array:
        self.inputs[name] = rows
        result: Array = rows @ self.matrix(name).T + self.weights[name + ".bias"]
        return result

    def convolve(self, name: str, x: Array) -> Array:
        windows = sliding_window_view(x, SHAPES[name][2:], (1, 2))  # type: ignore[call-overload]
        windows = windows[:, ::STRIDE, ::STRIDE]
        y = self.linear(name, windows.reshape(-1, self.matrix(name).shape[1]))
        result: Array = np.maximum(y, 0).reshape(*windows.shape[:3], -1)
        return result

    def forward(self, images: Array) -> Array:
        self.first = self.convolve("conv1", images[..., None].astype(np.float32) / 255)
        self.second = self.convolve("conv2", self.first)
        return self.linear("dense", self.second.transpose(0, 3, 1, 2).reshape(len(images), -1))

    def gradients(self, images: Array, labels: Array) -> dict[str, Array]:
        """Of the mean cross-entropy."""
        found = {}

        def note(name: str, error: Array) -> Array:
            error = error.reshape(-1, SHAPES[name][0])
            found[name] = (error.T @ self.inputs[name]).reshape(SHAPES[name])
            found[name + ".bias"] = error.sum(0)
            return error

        logits = self.forward(images)
        error = np.exp(logits - logits.max(1, keepdims=True))
        error /= error.sum(1, keepdims=True)
        error[np.arange(len(labels)), labels] -= 1
        error = note("dense", error / len(labels)) @ self.matrix("dense")
        error = error.reshape(-1, 16, 5, 5).transpose(0, 2, 3, 1) * (self.second > 0)
        windows = (note("conv2", error) @ self.matrix("conv2")).reshape(-1, 5, 5, 8, 3, 3)
        error = np.zeros_like(self.first)
        for y, x in np.ndindex(3, 3):
            error[:, y:y + 5 * STRIDE:STRIDE, x:x + 5 * STRIDE:STRIDE] += windows[..., y, x]
        note("conv1", error * (self.first > 0))
        return found


def train(images: Array, labels: Array) -> Network:
    """Adam, with a rate that falls to zero."""
    random = np.random.default_rng(0)
    network = Network(random)
    mean = {name: np.zeros_like(value) for name, value in network.weights.items()}
    square = {name: np.zeros_like(value) for name, value in network.weights.items()}
    order = np.concatenate([random.permutation(len(images)) for _ in range(EPOCHS)])
    batches = np.array_split(order, len(order) // BATCH)
    for step, batch in enumerate(batches, 1):
        rate = RATE * (1 - step / len(batches)) * (1 - 0.999 ** step) ** 0.5 / (1 - 0.9 ** step)
        for name, gradient in network.gradients(images[batch], labels[batch]).items():
            mean[name] += 0.1 * (gradient - mean[name])
            square[name] += 0.001 * (gradient ** 2 - square[name])
            network.weights[name] -= rate * mean[name] / (np.sqrt(square[name]) + 1e-8)
    return network


def to_onnx(network: Network) -> Any:
    nodes = [
        helper.make_node("Conv", ["image", "conv1", "conv1.bias"], ["a"], strides=[STRIDE] * 2),
        helper.make_node("Relu", ["a"], ["b"]),
        helper.make_node("Conv", ["b", "conv2", "conv2.bias"], ["c"], strides=[STRIDE] * 2),
        helper.make_node("Relu", ["c"], ["d"]),
        helper.make_node("Flatten", ["d"], ["e"]),
        helper.make_node("Gemm", ["e", "dense", "dense.bias"], ["logits"], transB=1),
        helper.make_node("Softmax", ["logits"], ["probabilities"]),
    ]
    graph = helper.make_graph(
        nodes, "fashion",
        [helper.make_tensor_value_info("image", onnx.TensorProto.FLOAT, [1, 1, 28, 28])],
        [helper.make_tensor_value_info("probabilities", onnx.TensorProto.FLOAT, [1, 10])],
        [numpy_helper.from_array(value, name) for name, value in network.weights.items()])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)])


def to_png(image: Array) -> bytes:
    def chunk(kind: bytes, data: bytes) -> bytes:
        body = kind + data
        return struct.pack(">I", len(data)) + body + struct.pack(">I", zlib.crc32(body))

    header = struct.pack(">IIBBBBB", image.shape[1], image.shape[0], 8, 0, 0, 0, 0)  # 8-bit grey
    rows = b"".join(b"\0" + row.tobytes() for row in image)
    return (b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows))
            + chunk(b"IEND", b""))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    if not DATA.is_dir():
        sys.exit(f"{DATA} is missing: install dataset-fashion-mnist")
    network = train(*read_part("train"))
    images, labels = read_part("t10k")
    answers = np.concatenate([network.forward(part).argmax(1)
                              for part in images.reshape(50, -1, 28, 28)])

    (folder / "images").mkdir(parents=True, exist_ok=True)
    (folder / "labels.txt").write_text("".join(name + "\n" for name in CLASSES))
    for number, name in enumerate(CLASSES):
        path = folder / "images" / (name.lower().replace(" ", "-") + ".png")
        path.write_bytes(to_png(images[labels == number][0]))
    onnx.save(to_onnx(network), str(folder / "model.onnx"))
    print(f"Trained a classifier that is right on {np.mean(answers == labels):.1%} "
          f"of the {len(labels)} test images")


if __name__ == "__main__":
    main()
