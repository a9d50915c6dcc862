"""Quantised models, through Mesa and softmali, against onnxruntime."""
import numpy as np
import pytest

import edge_cases
import models
import reference
from harness import outside_data
from models import node

RANDOM = np.random.default_rng(0)
IMAGE = {"x": models.noise(1, 3, 9, 9)}
WEIGHTS = {
    "s": np.float32(0.0307),
    "z": np.uint8(121),
    "w": RANDOM.integers(-127, 128, (6, 3, 3, 3), np.int8),
    "ws": RANDOM.uniform(0.001, 0.003, 6).astype(np.float32),
    "wz": np.zeros(6, np.int8),
    "b": RANDOM.integers(-9000, 9000, 6, np.int32),
}
WEIGHTS["bs"] = WEIGHTS["ws"] * WEIGHTS["s"]


def compare(cody, nodes, outputs):
    """A value that falls on a tie may round the other way."""
    path = models.save(cody, models.make(nodes, IMAGE, outputs, WEIGHTS))
    got = models.on_softmali(cody, path, IMAGE)
    for name, expected in reference.onnxruntime(path, IMAGE).items():
        assert (got[name].dtype, got[name].shape) == (np.uint8, expected.shape)
        errors = np.abs(got[name].astype(int) - expected)
        assert len(np.unique(expected)) > 2 and errors.max() <= 1 and errors.mean() < 0.02, name


def test_the_qdq_form(cody):
    compare(
        cody,
        [
            node("QuantizeLinear", ["x", "s", "z"], ["q"]),
            node("DequantizeLinear", ["q", "s", "z"], ["f"]),
            node("DequantizeLinear", ["w", "ws", "wz"], ["wf"], axis=0),
            node("DequantizeLinear", ["b", "bs"], ["bf"], axis=0),
            node("Conv", ["f", "wf", "bf"], ["c"], pads=[1] * 4),
            node("Relu", ["c"], ["r"]),
            node("QuantizeLinear", ["r", "s", "z"], ["y"]),
        ],
        ["y"],
    )


def test_the_qlinear_form(cody):
    def extra(kind, inputs, **attributes):
        return node("QLinear" + kind, inputs.split(), [kind], domain="com.microsoft", **attributes)

    extras = [
        extra("Add", "c s z c s z s z"),
        extra("Mul", "c s z c s z s z"),
        extra("Sigmoid", "c s z s z"),
        extra("LeakyRelu", "c s z s z", alpha=0.13),
        extra("GlobalAveragePool", "c s z s z"),
        extra("AveragePool", "c s z s z", kernel_shape=[3, 3]),
        extra("Concat", "s z c s z q s z", axis=1),
    ]
    compare(
        cody,
        [
            node("QuantizeLinear", ["x", "s", "z"], ["q"]),
            node("QLinearConv", "q s z w ws wz s z b".split(), ["c"], pads=[1] * 4),
            *extras,
        ],
        ["c", *(each.output[0] for each in extras)],
    )


@pytest.mark.parametrize("gpu", ["sim:g57-mt8192", edge_cases.V3D])
def test_shufflenet_gives_onnxruntimes_top_class(cody, gpu):
    folder = outside_data("models/shufflenet_v2_12_int8")
    inputs = {"input": models.load_tensor(folder / "test_data_set_0" / "input_0.pb")}
    got = models.on_softmali(cody, folder / "model.onnx", inputs, "--gpu", gpu)["output"]
    expected = reference.onnxruntime(folder / "model.onnx", inputs)["output"]
    assert got.argmax() == expected.argmax()
    assert np.corrcoef(got, expected)[0, 1] > 0.98  # a tie that rounds the other way spreads
