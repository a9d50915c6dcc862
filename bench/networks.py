"""The six networks of the CODY paper at full size, as ONNX models with seeded weights.

Usage: python3 -m bench.networks FOLDER [NAME...]    writes NAME.onnx and NAME.npy, an input

Every network takes "image" and gives "logits". The weights are random, scaled so that activations
keep their size from layer to layer; nothing is trained.
"""
import argparse
import math
import os
import subprocess
from pathlib import Path
from typing import Any, Callable

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from bench.cloud import CODY


class Builder:
    """Adds layers after `last`, which has `channels` channels."""

    def __init__(self, shape: tuple[int, ...], seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.model = helper.make_model(helper.make_graph([], "network", [], []), ir_version=7,
                                       opset_imports=[helper.make_opsetid("", 13)])
        self.graph = self.model.graph
        self.graph.input.append(
            helper.make_tensor_value_info("image", onnx.TensorProto.FLOAT, shape))
        self.last = "image"
        self.channels = shape[1]

    def weight(self, shape: tuple[int, ...], spread: float, centre: float = 0) -> str:
        """Uniform, with that standard deviation."""
        values = self.random.random(shape, np.float32)
        values -= 0.5
        values *= spread * 12 ** 0.5
        values += centre
        name = f"w{len(self.graph.initializer)}"
        self.graph.initializer.append(numpy_helper.from_array(values, name))
        return name

    def add(self, kind: str, *others: str, **attributes: Any) -> str:
        inputs, self.last = [self.last, *others], f"t{len(self.graph.node)}"
        self.graph.node.append(helper.make_node(kind, inputs, [self.last], **attributes))
        return self.last

    def conv(self, channels: int, size: int, stride: int = 1, pad: int = 0, groups: int = 1,
             normalised: bool = False, relu: bool = True) -> str:
        shape = (channels, self.channels // groups, size, size)
        bias = [] if normalised else [self.weight((channels,), 0.05)]
        self.add("Conv", self.weight(shape, (2 / (shape[1] * size * size)) ** 0.5), *bias,
                 kernel_shape=[size] * 2, strides=[stride] * 2, pads=[pad] * 4, group=groups)
        self.channels = channels
        if normalised:  # scale, bias, mean and variance
            self.add("BatchNormalization",
                     *(self.weight((channels,), 0.05, centre) for centre in (1, 0, 0, 1)))
        return self.add("Relu") if relu else self.last

    def pool(self, size: int, stride: int, pad: int = 0, ceil: bool = False) -> None:
        self.add("MaxPool", kernel_shape=[size] * 2, strides=[stride] * 2, pads=[pad] * 4,
                 ceil_mode=int(ceil))

    def dense(self, pixels: int, *widths: int) -> None:
        self.add("Flatten")
        self.channels *= pixels
        for layer, width in enumerate(widths):
            if layer:
                self.add("Relu")
            self.add("Gemm", self.weight((width, self.channels), (2 / self.channels) ** 0.5),
                     self.weight((width,), 0.05), transB=1)
            self.channels = width

    def finish(self) -> Any:
        self.graph.node[-1].output[0] = "logits"
        self.graph.output.append(
            helper.make_tensor_value_info("logits", onnx.TensorProto.FLOAT, [1, self.channels]))
        return self.model


def mnist(net: Builder) -> None:
    """LeNet-5."""
    net.conv(6, 5, pad=2)
    net.pool(2, 2)
    net.conv(16, 5)
    net.pool(2, 2)
    net.dense(5 * 5, 120, 84, 10)


def alexnet(net: Builder) -> None:
    """The original, in two groups and with local response normalisation."""
    for channels, size, stride, pad, groups in (96, 11, 4, 0, 1), (256, 5, 1, 2, 2):
        net.conv(channels, size, stride, pad, groups)
        net.add("LRN", size=5)
        net.pool(3, 2)
    for channels, groups in (384, 1), (384, 2), (256, 2):
        net.conv(channels, 3, pad=1, groups=groups)
    net.pool(3, 2)
    net.dense(6 * 6, 4096, 4096, 1000)


def mobilenet(net: Builder) -> None:
    """Version 1, at full width."""
    net.conv(32, 3, 2, 1, normalised=True)
    for channels in [64, 128, 128, 256, 256] + [512] * 6 + [1024] * 2:
        stride = 2 if channels > net.channels > 32 else 1
        net.conv(net.channels, 3, stride, 1, net.channels, normalised=True)
        net.conv(channels, 1, normalised=True)
    net.add("GlobalAveragePool")
    net.dense(1, 1000)


def squeezenet(net: Builder) -> None:
    """Version 1.0."""
    net.conv(96, 7, 2)
    for stage in (16, 16, 32), (32, 48, 48, 64), (64,):
        net.pool(3, 2, ceil=True)
        for narrow in stage:
            squeezed = net.conv(narrow, 1)
            left = net.conv(4 * narrow, 1)
            net.last, net.channels = squeezed, narrow
            right = net.conv(4 * narrow, 3, pad=1)
            net.last, net.channels = left, 8 * narrow
            net.add("Concat", right, axis=1)
    net.conv(1000, 1)
    net.add("GlobalAveragePool")
    net.add("Flatten")


def resnet12(net: Builder) -> None:
    """ResNet-18's stem, five of its two-layer blocks and its dense layer: 12 weight layers.

    As in ResNet's own count, the three 1x1 projections on shortcuts are not among them.
    """
    net.conv(64, 7, 2, 3, normalised=True)
    net.pool(3, 2, 1)
    for channels in 64, 64, 128, 256, 512:
        start = shortcut = net.last
        before, stride = net.channels, channels // net.channels
        if stride > 1:
            shortcut = net.conv(channels, 1, stride, normalised=True, relu=False)
            net.last, net.channels = start, before
        net.conv(channels, 3, stride, 1, normalised=True)
        net.conv(channels, 3, 1, 1, normalised=True, relu=False)
        net.add("Add", shortcut)
        net.add("Relu")
    net.add("GlobalAveragePool")
    net.dense(1, 1000)


def vgg16(net: Builder) -> None:
    for channels, layers in (64, 2), (128, 2), (256, 3), (512, 3), (512, 3):
        for _ in range(layers):
            net.conv(channels, 3, pad=1)
        net.pool(2, 2)
    net.dense(7 * 7, 4096, 4096, 1000)


NETWORKS: dict[str, tuple[Callable[[Builder], None], tuple[int, ...]]] = {
    "mnist": (mnist, (1, 1, 28, 28)),
    "alexnet": (alexnet, (1, 3, 227, 227)),
    "mobilenet": (mobilenet, (1, 3, 224, 224)),
    "squeezenet": (squeezenet, (1, 3, 224, 224)),
    "resnet12": (resnet12, (1, 3, 224, 224)),
    "vgg16": (vgg16, (1, 3, 224, 224)),
}


def build(name: str, seed: int = 0) -> Any:
    layers, shape = NETWORKS[name]
    net = Builder(shape, seed)
    layers(net)
    return net.finish()


def sample_input(name: str, seed: int = 0) -> NDArray[np.float32]:
    return np.random.default_rng(seed).standard_normal(NETWORKS[name][1], np.float32)


def parameter_count(model: Any) -> int:
    return sum(math.prod(tensor.dims) for tensor in model.graph.initializer)


def least_memory(model: Any) -> int:
    """The bytes of the weights and of the two largest activations."""
    outline = helper.make_model(helper.make_graph(
        model.graph.node, "outline",
        [*model.graph.input, *(helper.make_tensor_value_info(each.name, each.data_type, each.dims)
                               for each in model.graph.initializer)],
        model.graph.output), opset_imports=model.opset_import)
    sizes = sorted(math.prod(dim.dim_value for dim in each.type.tensor_type.shape.dim)
                   for each in onnx.shape_inference.infer_shapes(outline).graph.value_info)
    return int(4 * (parameter_count(model) + sum(sizes[-2:])))


def write(name: str, folder: Path, seed: int = 0) -> tuple[Path, Path]:
    """Writes a model and an input for it, and returns their paths."""
    folder.mkdir(parents=True, exist_ok=True)
    model, image = folder / f"{name}.onnx", folder / f"{name}.npy"
    onnx.save(build(name, seed), os.fspath(model))
    np.save(image, sample_input(name, seed))
    return model, image


def pack(name: str, folder: Path) -> Path:
    """Writes a network's plan as NAME.plan, and returns its path."""
    model, plan = write(name, folder)[0], folder / f"{name}.plan"
    subprocess.run([CODY, "pack", model, "-o", plan], check=True)
    model.unlink()
    return plan


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", metavar="name", help=", ".join(NETWORKS))
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for name in set(arguments.names) - set(NETWORKS):
        parser.error(f"no network is called {name}; there are {', '.join(NETWORKS)}")
    for name in arguments.names or NETWORKS:
        print(write(name, arguments.folder, arguments.seed)[0])


if __name__ == "__main__":
    main()
