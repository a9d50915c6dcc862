"""Quantised and float16 tensors stay narrow in GPU memory by default, and no result changes."""
import numpy as np
import pytest

import edge_cases
import models
from harness import outside_data
from models import node
from tflite_files import Model

RANDOM = np.random.default_rng(0)


def packed_weight_bytes(cody, path):
    cody("pack", path, "-o", "model.plan")
    return sum(buffer.size for buffer in models.read_plan(cody.folder / "model.plan").buffers
               if buffer.role == "weight")


def integers(dtype, *shape):
    return RANDOM.integers(np.iinfo(dtype).min, np.iinfo(dtype).max + 1, shape, dtype)


def scales(*shape):
    return RANDOM.uniform(0.01, 0.03, shape).astype(np.float32)


def dequantised(q, scale, zero):
    return (q.astype(np.float32) - zero.astype(np.float32)) * scale


def identity(size):
    """A product with this shows each weight as the GPU has it."""
    return np.eye(size, dtype=np.float32)


def qdq_matmul(rows):
    """With few rows the product dequantises, and with many it reads a copy."""
    weights = {"q": integers(np.int8, 67, 131), "s": scales(131), "z": integers(np.int8, 131)}
    nodes = [node("DequantizeLinear", ["q", "s", "z"], ["w"], axis=1),
             node("MatMul", ["x", "w"], ["y"])]
    return nodes, weights, identity(67)[-rows:], dequantised(*weights.values())[-rows:], 8


def qdq_conv(pixels):
    weights = {"q": integers(np.uint8, 70, 67, 1), "s": scales(70), "z": integers(np.uint8, 70)}
    nodes = [node("DequantizeLinear", ["q", "s", "z"], ["w"], axis=0),
             node("Conv", ["x", "w"], ["y"])]
    filters = dequantised(weights["q"].T[0], weights["s"], weights["z"]).T
    return nodes, weights, identity(67)[None, :, -pixels:], filters[None, :, -pixels:], 8


def integer_matmul(dtype, has_zero, depth):
    """The longer sums are of integers. Their operand is large enough to be stored narrow too."""
    x = integers(np.uint8, 20, depth)
    weights = {"q": integers(dtype, depth, 64), "xz": np.uint8(77),
               "z": integers(dtype, 64) * has_zero}
    nodes = [node("MatMulInteger", ["x", "q", "xz", "z"][:3 + has_zero], ["y"])]
    sums = (x.astype(np.int32) - 77) @ (weights["q"].astype(np.int32) - weights["z"])
    return nodes, weights, x, sums, 8


def four_bits(rows):
    weights = {"q": integers(np.uint8, 64, 4, 32), "s": scales(64 * 4),
               "z": integers(np.uint8, 64 * 2)}
    nodes = [node("MatMulNBits", ["x", "q", "s", "z"], ["y"], domain="com.microsoft", K=256, N=64,
                  bits=4, block_size=64)]
    q, zero = (np.stack([weights[name] & 15, weights[name] >> 4], -1) for name in "qz")
    w = dequantised(q.reshape(256, 64), weights["s"][:, None], zero.reshape(256, 1))
    return nodes, weights, identity(256)[-rows:], w.reshape(64, 256).T[-rows:], 5


def embedding():
    weights = {"q": integers(np.int8, 301, 33), "s": scales(301), "z": integers(np.int8, 301)}
    nodes = [node("DequantizeLinear", ["q", "s", "z"], ["w"], axis=0),
             node("Gather", ["w", "x"], ["y"])]
    x = np.array([300, 0, 7, 150], np.int32)
    return nodes, weights, x, dequantised(weights["q"].T, weights["s"], weights["z"]).T[x], 10


def halves():
    w = (models.noise(64, 128) * 2. ** RANDOM.integers(-22, 12, (64, 128))).astype(np.float16)
    return [node("MatMul", ["x", "w"], ["y"])], {"w": w}, identity(64).astype(np.float16), w, 16


def bytes_between_kernels(dtype):
    """The integers have two readers, one of which takes them singly."""
    weights = {"s": np.float32(1 / 64), "z": dtype(3), "w": integers(np.int8, 72, 72)}
    nodes = [node("QuantizeLinear", ["x", "s", "z"], ["q"]), node("Transpose", ["q"], ["t"]),
             node("MatMulInteger", ["q", "w", "z"], ["p"]), node("Cast", ["t"], ["i"], to=6),
             node("Add", ["p", "i"], ["y"])]
    x = models.noise(72, 72)
    q = np.clip(np.rint(64 * x) + 3, np.iinfo(dtype).min, np.iinfo(dtype).max).astype(np.int32)
    return nodes, weights, x, (q - 3) @ weights["w"].astype(np.int32) + q.T, 15


# Each has its nodes, weights, input and output, and the bits that a weight may take.
CASES = {
    "qdq_rows_1": qdq_matmul(1), "qdq_rows_67": qdq_matmul(67),
    "qdq_pixels_2": qdq_conv(2), "qdq_pixels_67": qdq_conv(67),
    "int8": integer_matmul(np.int8, False, 256), "uint8_zero": integer_matmul(np.uint8, True, 256),
    "int8_long": integer_matmul(np.int8, False, 600),
    "int8_zero_long": integer_matmul(np.int8, True, 600),
    "4_bits_rows_1": four_bits(1), "4_bits_rows_40": four_bits(40),
    "embedding": embedding(), "float16": halves(),
    "uint8_between": bytes_between_kernels(np.uint8),
    "int8_between": bytes_between_kernels(np.int8),
}


def together(names):
    """One model of those cases, with its inputs and outputs."""
    nodes, weights, inputs, outputs = [], {}, {}, {}
    for name in names:
        own_nodes, own_weights, inputs[f"{name}.x"], outputs[f"{name}.y"], _ = CASES[name]
        weights |= {f"{name}.{key}": value for key, value in own_weights.items()}
        for each in own_nodes:
            nodes.append(type(each)())
            nodes[-1].CopyFrom(each)
            for names in nodes[-1].input, nodes[-1].output:
                names[:] = [f"{name}.{key}" for key in names]
    return models.make(nodes, inputs, outputs, weights), inputs, outputs


@pytest.mark.parametrize("name", CASES)
def test_weights_keep_their_bits(cody, name):
    _, weights, _, _, bits = CASES[name]
    count = max(np.size(value) for value in weights.values()) * (1 + name.startswith("4"))
    padding = 1.5 if name.startswith("qdq_rows") else 1.1  # to whole panels
    path = models.save(cody, together([name])[0])
    assert packed_weight_bytes(cody, path) <= count * bits / 8 * padding + 1024


@pytest.mark.parametrize("gpu", ["host", pytest.param("sim:g57-mt8192", marks=pytest.mark.long),
                                 pytest.param("sim:g52-rk3566", marks=pytest.mark.long),
                                 edge_cases.V3D])
def test_results_are_exact(cody, gpu):
    assert_exact(cody, gpu, CASES)


def test_results_are_exact_from_a_recording(cody):
    assert_exact(cody, "sim:g57-mt8192", ["4_bits_rows_1", "int8_between"])


def assert_exact(cody, gpu, names):
    model, inputs, expected = together(names)
    path = models.save(cody, model)
    got = (models.on_host(cody, path, inputs) if gpu == "host"
           else models.on_softmali(cody, path, inputs, "--gpu", gpu))
    for name, value in expected.items():
        np.testing.assert_array_equal(got[name], value, name)


def test_only_a_filter_that_is_used_often_is_copied(cody):
    jobs = {name: len(models.pack(cody, together([name])[0]).dispatches) for name in CASES}
    assert jobs["qdq_rows_67"] == jobs["qdq_rows_1"] + 1
    assert jobs["4_bits_rows_40"] == jobs["4_bits_rows_1"] + 1


def test_integers_between_kernels_are_narrow(cody):
    plan = models.pack(cody, together(["uint8_between"])[0])
    sizes = [buffer.size for buffer in plan.buffers if buffer.role == "scratch"]
    assert sizes and max(sizes) <= 2 * 72 * 72


@pytest.mark.parametrize("form, bits", [("int8", 8), ("dynamic", 8), ("float16", 16)])
def test_tflite_weights_keep_their_bits(cody, form, bits):
    model, w = Model(), integers(np.int8, 128, 256)
    graph, by = model.main, {"scale": 0.5, "zero": 1} if form == "int8" else {}
    x = np.ones((1, 256), np.int8 if by else np.float32)
    if form == "float16":
        filters = graph.op("DEQUANTIZE", [graph.constant(np.float16(w))],
                           [graph.tensor(np.float32(w))])
    else:
        filters = graph.constant(w, scale=0.01, zero=0)
    graph.op("FULLY_CONNECTED", [graph.input(x, "x", **by), filters, -1],
             [graph.output(x[:, :128], "y", **by)], "FullyConnected")
    assert packed_weight_bytes(cody, model.save(cody)) <= 1.1 * w.size * bits / 8


def test_the_int8_shufflenet_has_a_byte_for_each_weight(cody):
    path = outside_data("models/shufflenet_v2_12_int8") / "model.onnx"
    assert packed_weight_bytes(cody, path) < 1.2 * path.stat().st_size
