"""Pieces of work that both a library and an ONNX model can do, on the same float32 inputs."""
import json
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from bench import networks
from bench.opencl import libraries

Array = NDArray[np.float32]
Shape = tuple[int, ...]

VECTOR = (1 << 18,)
IMAGE = (1, 1, 480, 640)
SIGMA, ALPHA = 1.2, 0.75
WRAPPED = "wrapped"


class Model(NamedTuple):
    files: dict[str, bytes]  # the first is what cody is given
    inputs: dict[str, Shape]
    output: str = "result"


class Case(NamedTuple):
    words: str
    model: Model
    theirs: Callable[..., Any]  # takes the model's inputs, in their order

    def inputs(self) -> dict[str, Array]:
        random = np.random.default_rng(1)
        return {name: np.asarray(random.uniform(-1, 1, shape), np.float32)
                for name, shape in self.model.inputs.items()}


def model(nodes: list[Any], inputs: dict[str, Shape], **constants: Array) -> Model:
    graph = helper.make_graph(
        nodes, "case",
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)
         for name, shape in inputs.items()],
        [helper.make_tensor_value_info("result", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(values, name) for name, values in constants.items()])
    made = helper.make_model(graph, ir_version=7, opset_imports=[helper.make_opsetid("", 13)])
    return Model({"model.onnx": made.SerializeToString()}, inputs)


def node(kind: str, *inputs: str, **attributes: Any) -> Any:
    return helper.make_node(kind, inputs, ["result"], **attributes)


def product(a: Shape, b: Shape) -> Model:
    return model([node("MatMul", "a", "b")], {"a": a, "b": b})


def axpy() -> Model:
    return model([helper.make_node("Mul", ["alpha", "x"], ["scaled"]), node("Add", "scaled", "y")],
                 {"alpha": (), "x": VECTOR, "y": VECTOR})


def gaussian_blur(size: int) -> Model:
    """A column and a row, as OpenCV takes them."""
    taps = np.exp(-(np.arange(size, dtype=np.float32) - size // 2) ** 2 / (2 * SIGMA ** 2))
    taps /= taps.sum()
    return model([helper.make_node("Conv", ["x", "row"], ["rows"], pads=[0, size // 2] * 2),
                  node("Conv", "rows", "column", pads=[size // 2, 0] * 2)], {"x": IMAGE},
                 row=taps.reshape(1, 1, 1, size), column=taps.reshape(1, 1, size, 1))


def box_blur(size: int) -> Model:
    return model([node("AveragePool", "x", kernel_shape=[size] * 2, pads=[size // 2] * 4,
                       count_include_pad=1)], {"x": IMAGE})


def resize(scale: float) -> Model:
    return model([node("Resize", "x", "", "scales", mode="linear")], {"x": IMAGE},
                 scales=np.array([1, 1, scale, scale], np.float32))


def plain_axpy() -> Model:
    """The driver's kernel as a plan, in which values need no wrapper."""
    arguments = [{"int": VECTOR[0]}, {"float": ALPHA}, {"read": "x"}, {"read": "y"},
                 {"write": "result"}]
    plan = {"version": 1, "kernels": {"axpy": {"file": "axpy.cl"}},
            "buffers": {name: {"role": "output" if name == "result" else "input", "shape": VECTOR}
                        for name in ("x", "y", "result")},
            "dispatches": [{"kernel": "axpy", "global": VECTOR, "local": [libraries.GROUP],
                            "args": arguments}]}
    return Model({"plan.json": json.dumps(plan).encode(), "axpy.cl": libraries.PLAIN_AXPY.encode()},
                 {"x": VECTOR, "y": VECTOR})


def cases() -> dict[str, Case]:
    mnist = networks.build("mnist").SerializeToString()
    return {
        **{f"sgemm{n}": Case(f"CLBlast SGEMM, {n} x {n}", product((n, n), (n, n)), libraries.sgemm)
           for n in (64, 250, 512)},
        "gemv": Case("CLBlast GEMV, 1,024 x 1,024", product((1024, 1024), (1024,)), libraries.gemv),
        "axpy": Case(f"CLBlast AXPY, {VECTOR[0]:,}", axpy(), libraries.axpy),
        "dot": Case(f"CLBlast DOT, {VECTOR[0]:,}", product(VECTOR, VECTOR), libraries.dot),
        "mnist": Case("OpenCV DNN, MNIST",
                      Model({"model.onnx": mnist}, {"image": (1, 1, 28, 28)}, "logits"),
                      libraries.Network(mnist)),
        "box": Case("OpenCV box blur, 3 x 3", box_blur(3), partial(libraries.box_blur, 3)),
        "gaussian": Case("OpenCV Gaussian blur, 5 x 5", gaussian_blur(5),
                         partial(libraries.gaussian_blur, 5, SIGMA)),
        "resize": Case("OpenCV bilinear resize, by 1.5", resize(1.5),
                       partial(libraries.resize, 1.5)),
        "add": Case("OpenCV sum", model([node("Add", "a", "b")], {"a": IMAGE, "b": IMAGE}),
                    libraries.add),
        WRAPPED: Case(f"A plain AXPY of {VECTOR[0]:,}", plain_axpy(),
                      partial(libraries.plain_axpy, ALPHA)),
    }
