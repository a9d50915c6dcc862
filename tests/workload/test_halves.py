"""--precision fp16: what it saves, what it keeps in float32, and what it refuses."""
import json

import numpy as np
import pytest

import edge_cases
import models
import reference
from harness import outside_data
from models import node, noise

FP16 = "--precision", "fp16"
BEYOND = "beyond float16's range"


def scaled(*shape, seed=0):
    """Weights that keep their layer's results near 1."""
    return noise(*shape, seed=seed) / np.float32(np.prod(shape[1:]) ** 0.5)


def network(size):
    """Each kind of layer, with channels that fill no block."""
    weights = {"a": scaled(32, 3, 3, 3), "b": scaled(32, 32, 3, 3), "c": scaled(32, 1, 3, 3),
               "d": scaled(18, 64, 1, 1), "e": scaled(10, 18 * (size // 2) ** 2), "bias": noise(32),
               "f": scaled(32, 32, 2, 3)}
    nodes = [node("Conv", ["x", "a", "bias"], ["t1"], pads=[1] * 4), node("Relu", ["t1"], ["t2"]),
             node("Conv", ["t2", "b"], ["t3"], pads=[1] * 4), node("Add", ["t3", "t2"], ["t4"]),
             node("Conv", ["t4", "c"], ["t5"], pads=[1] * 4, group=32),
             node("Conv", ["t5", "f"], ["u"], pads=[1, 1, 0, 1]),
             node("Concat", ["u", "t4"], ["t6"], axis=1),
             node("MaxPool", ["t6"], ["t7"], kernel_shape=[2, 2], strides=[2, 2]),
             node("Conv", ["t7", "d"], ["t8"]), node("Flatten", ["t8"], ["t9"]),
             node("Gemm", ["t9", "e"], ["y"], transB=1)]
    inputs = {"x": noise(1, 3, size, size)}
    return models.make(nodes, inputs, ["y"], weights), inputs


def run(cody, gpu, path, inputs):
    if gpu == "host":
        return models.on_host(cody, path, inputs, *FP16)
    recording = models.record(cody, path, "--gpu", gpu, *FP16)
    return models.outputs_of(cody, "replay", recording, "--weights", path, "--gpu", gpu,
                             inputs=inputs)


@pytest.mark.parametrize("gpu", ["host", "sim:g57-mt8192",
                                 pytest.param("sim:g52-rk3566", marks=pytest.mark.long),
                                 edge_cases.V3D])
def test_a_network_is_close_to_float32s(cody, gpu):
    model, inputs = network(10)
    path = models.save(cody, model)
    got, expected = run(cody, gpu, path, inputs), reference.onnxruntime(path, inputs)
    models.assert_close(got, expected, 5e-3)
    assert np.abs(got["y"] - expected["y"]).max() > 1e-5


def test_weights_and_scratch_memory_are_halved(cody):
    model, _ = network(32)
    single, half = (models.pack(cody, model, *options).buffers for options in ((), FP16))
    for role, ratio in ("weight", 0.52), ("scratch", 0.52), ("input", 1), ("output", 1):
        sizes = [sum(each.size for each in plan if each.role == role) for plan in (single, half)]
        assert 0.45 * sizes[0] <= sizes[1] <= ratio * sizes[0], role


def test_weights_are_rounded_to_nearest_even(cody):
    """Every finite float16, and the floats halfway to the next and on either side of that."""
    halves = np.arange(0x7c00, dtype=np.uint16).view(np.float16).astype(np.float32)
    middles = np.append((halves[:-1] + halves[1:]) / 2, np.float32(65519))
    w = np.stack([halves, -middles, np.nextafter(middles, 0, dtype=np.float32),
                  np.nextafter(middles, np.inf, dtype=np.float32)])
    inputs = {"x": np.eye(4, dtype=np.float32)}
    model = models.make([node("MatMul", ["x", "w"], ["y"])], inputs, ["y"], {"w": w})
    path = models.save(cody, model)
    np.testing.assert_array_equal(run(cody, "host", path, inputs)["y"], w.astype(np.float16))


def test_what_float16_cannot_hold_stays_float32(cody):
    """Masks, places, angles, a tiny variance and a table of labels, each beside layers."""
    lowest = np.finfo(np.float32).min
    weights = {"w": scaled(16, 16), "one": np.float32(1), "lowest": lowest,
               "causal": np.triu(np.full((8, 8), lowest), 1), "steps": np.float32([[1, 4097]] * 4),
               "rates": np.float32([[1, 0.7, 0.3, 0.11]]), "tiny": np.float32(1e-2),
               "gain": np.ones(16, np.float32), "huge": np.float32(-1e9),
               "labels": np.arange(70001, 78001, dtype=np.float32).reshape(-1, 4)}
    inputs = {"x": noise(8, 16), "mask": np.float32([1, 1, 1, 0, 0, 1, 0, 0]),
              "seen": np.tri(8, dtype=bool), "places": np.float32([[2049, 4099, 5, 70001]]),
              "which": np.int32([3, 1999])}
    nodes = [node("MatMul", ["x", "w"], ["q"]), node("Transpose", ["q"], ["k"]),
             node("MatMul", ["q", "k"], ["scores"]), node("Sub", ["one", "mask"], ["hidden"]),
             node("Mul", ["hidden", "lowest"], ["bias"]), node("Add", ["scores", "bias"], ["s1"]),
             node("Where", ["seen", "scores", "huge"], ["s2"]),
             node("Add", ["scores", "causal"], ["s3"]),
             *(node("Softmax", [f"s{i}"], [f"p{i}"]) for i in (1, 2, 3)),
             *(node("MatMul", [f"p{i}", "q"], [f"attended{i}"]) for i in (1, 2, 3)),
             node("MatMul", ["places", "steps"], ["f"]), node("Cast", ["f"], ["indices"], to=6),
             node("Transpose", ["places"], ["column"]), node("MatMul", ["column", "rates"], ["a"]),
             node("Cos", ["a"], ["cosines"]), node("Mul", ["q", "tiny"], ["small"]),
             node("LayerNormalization", ["small", "gain"], ["n"], epsilon=1e-12),
             node("MatMul", ["n", "w"], ["normalised"]),
             node("Gather", ["labels", "which"], ["found"])]
    outputs = "attended1 attended2 attended3 indices cosines normalised found".split()
    path = models.save(cody, models.make(nodes, inputs, outputs, weights, opset=17))
    got, expected = run(cody, "host", path, inputs), reference.onnxruntime(path, inputs)
    models.assert_close(got, expected, 1e-2)
    models.assert_close({"": got["indices"]}, {"": expected["indices"]}, 2e-7)
    np.testing.assert_array_equal(got["found"], expected["found"])


def two_layers(cody, first):
    nodes = [node("MatMul", ["x", "first"], ["t"], name="inner"),
             node("MatMul", ["t", "second"], ["y"])]
    return models.save(cody, models.make(nodes, {"x": (1, 8)}, ["y"],
                                         {"first": first, "second": np.eye(8, dtype=np.float32)}))


@pytest.mark.parametrize("gpu", ["host", pytest.param("sim:g57-mt8192", marks=pytest.mark.long),
                                 edge_cases.V3D])
def test_a_result_beyond_float16_fails_the_run(cody, gpu):
    path = two_layers(cody, 4 * np.eye(8, dtype=np.float32))
    x = np.zeros((1, 8), np.float32)
    x[0, 5] = -65504 / 4
    assert run(cody, gpu, path, {"x": x})["y"][0, 5] == -65504
    np.save(cody.folder / "x.npy", 2 * x)
    command = (("run", "--host", path, *FP16) if gpu == "host"
               else ("replay", "model.cody", "--weights", path, "--gpu", gpu))
    line = cody.refusal(*command, "--input", "x.npy", "--output-dir", "none")
    assert "MatMul 'inner'" in line and BEYOND in line and not (cody.folder / "none").exists()
    assert np.isnan(run(cody, "host", path, {"x": x * np.nan})["y"]).all()


@pytest.mark.parametrize("gpu", ["host", pytest.param("sim:g57-mt8192", marks=pytest.mark.long),
                                 edge_cases.V3D])
def test_partial_sums_beyond_float16_are_made_again(cody, gpu):
    """Products of a million, in each kernel that has two lanes, are scaled back."""
    weights = {"a": 1e3 * scaled(16, 16, 1, 1), "b": 4e3 * scaled(16, 16, 1, 1),
               "c": 4e3 * scaled(16, 16, 3, 3), "d": 4e3 * scaled(8, 8),
               "e": 4e3 * scaled(64, 8).T, "back": np.float32(1 / 4e3)}
    nodes = [node("Conv", ["x", "a"], ["t"]), node("Conv", ["t", "b"], ["y1"]),
             node("Conv", ["t", "c"], ["y2"], pads=[1] * 4), node("MatMul", ["t", "d"], ["y3"]),
             node("MatMul", ["t", "e"], ["y4"]),
             *(node("Mul", [f"y{i}", "back"], [f"z{i}"]) for i in (1, 2, 3, 4))]
    inputs = {"x": noise(1, 16, 8, 8)}
    path = models.save(cody, models.make(nodes, inputs, ["z1", "z2", "z3", "z4"], weights))
    models.assert_close(run(cody, gpu, path, inputs), reference.onnxruntime(path, inputs), 1e-2)


@pytest.mark.long
@pytest.mark.parametrize("gpu", ["sim:g57-mt8192", "sim:g52-rk3566"])
def test_multiply_adds_have_two_lanes_and_half_the_bytes_move(cody, gpu):
    path = models.save(cody, network(24)[0])
    single, half = (json.loads(cody("profile", path, "--json", "--gpu", gpu, *options))["total"]
                    for options in ((), FP16))
    assert half["multiply_adds"] < 0.65 * single["multiply_adds"]
    assert half["bytes_read"] < 0.58 * single["bytes_read"]


def test_a_weight_beyond_float16_is_refused(cody):
    path = two_layers(cody, 65520 * np.eye(8, dtype=np.float32))
    line = cody.refusal("pack", path, "-o", "plan", "--weights-out", "weights", *FP16)
    assert "tensor 'first'" in line and BEYOND in line and not (cody.folder / "weights").exists()


def test_mnist_reads_the_same_digits(cody):
    folder = outside_data("models/mnist_8")
    for data in sorted(folder.glob("test_data_set_*")):
        inputs = {"Input3": models.load_tensor(data / "input_0.pb")}
        (got,) = run(cody, "host", folder / "model.onnx", inputs).values()
        assert got.argmax() == models.load_tensor(data / "output_0.pb").argmax()
