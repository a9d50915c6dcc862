"""TFLite files, against NumPy. The long tests hold the same files against LiteRT's own kernels."""
import re
import subprocess
import sys

import numpy as np
import pytest

import edge_cases
import models
import pypi
from harness import ROOT, outside_data
from models import noise
from tflite_cases import CASES, INTEGERS, merged
from tflite_files import Model
from tflite_models import MODELS, control_flow

LITERT = """
import sys, numpy
sys.path.insert(0, sys.argv[1])
from ai_edge_litert.interpreter import Interpreter, OpResolverType
run = Interpreter("model.tflite", experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
run.allocate_tensors()
inputs = numpy.load("inputs.npz")
for port in run.get_input_details():
    run.set_tensor(port["index"], inputs[port["name"]])
run.invoke()
outputs = {port["name"]: run.get_tensor(port["index"]) for port in run.get_output_details()}
numpy.savez("outputs.npz", **outputs)
"""


def litert(cody, model, inputs):
    model.save(cody)
    np.savez(cody.folder / "inputs.npz", **inputs)
    subprocess.run([sys.executable, "-c", LITERT, pypi.folder("litert")], cwd=cody.folder,
                   check=True)
    return dict(np.load(cody.folder / "outputs.npz"))


def steps_apart(got, expected):
    assert {n: (y.dtype, y.shape) for n, y in got.items()} == {
        n: (y.dtype, y.shape) for n, y in expected.items()}
    return {name: np.abs(got[name].astype(int) - y).max() for name, y in expected.items()}


def refusal(cody, path, *options):
    done = cody.run("pack", path, "-o", "/dev/null", *options)
    assert done.returncode == 1 and done.stderr.count("\n") == 1, done.stderr
    return done.stderr


def dense(seed=0, activation=0, **fields):
    """A quantised layer with an open batch and a signature, and then a leaky ReLU."""
    model, random = Model(), np.random.default_rng(seed)
    graph, x = model.main, noise(1, 6)

    def by():
        return dict(scale=random.uniform(.02, .03), zero=random.integers(-9, 9))

    source = graph.input(x, "serving_default_x:0", open_shape=[-1, 6])
    q = graph.op("QUANTIZE", [source], [graph.tensor(np.int8(x), **by())])
    w = graph.constant(random.integers(-40, 40, (6, 6), np.int8), scale=by()["scale"], **fields)
    q = graph.op("FULLY_CONNECTED", [q, w, -1], [graph.tensor(np.int8(x), "hidden", **by())],
                 "FullyConnected", activation=activation)
    y = graph.op("LEAKY_RELU", [graph.op("DEQUANTIZE", [q], [graph.tensor(x, "")])],
                 [graph.output(x, "Call:0")], "LeakyRelu", alpha=random.random())
    model.signatures.append({"key": "serving_default", "inputs": [{"name": "x", "tensor": source}],
                             "outputs": [{"name": "y", "tensor": y}]})
    return model


def test_each_operator_with_floats(cody):
    model, inputs, expected = merged()
    models.assert_close(models.on_softmali(cody, model.save(cody), inputs), expected, 1e-5)


@pytest.mark.parametrize("form", INTEGERS)
def test_quantised_operators_are_within_a_step_of_the_real_numbers(cody, form):
    model, inputs, expected = merged(form)
    run = models.on_softmali if form == "int8" else models.on_host
    apart = steps_apart(run(cody, model.save(cody), inputs), expected)
    assert {name: steps for name, steps in apart.items() if steps > 1} == {}


@pytest.mark.parametrize("name", MODELS)
def test_models(cody, name):
    model, inputs, expected = MODELS[name]()
    models.assert_close(models.on_host(cody, model.save(cody), inputs), expected, 1e-5)


def test_sums_are_rescaled_with_tflites_two_roundings(cody):
    """Each channel's bias is its sum, so they can cover all of int32."""
    model, random, count = Model(), np.random.default_rng(0), 4000
    graph = model.main
    sums = random.integers(-2 ** 31, 2 ** 31, count) >> random.integers(0, 28, count)
    scales = np.float32(random.uniform(.2, 120, count) / np.maximum(np.abs(sums), 1))
    sums[:4], scales[:4] = [5, -5, 3, -3], [.1, .1, .5, .5]
    x = np.zeros((1, 1, 1, 1), np.int8)
    graph.op("CONV_2D", [graph.input(x, "x", scale=1),
                         graph.constant(np.ones((count, 1, 1, 1), np.int8), scale=scales),
                         graph.constant(np.int32(sums), scale=scales)],
             [graph.output(x.repeat(count, 3), "y", scale=1)], "Conv", stride_w=1, stride_h=1)
    fractions, exponents = np.frexp(scales.astype(float))
    high = (sums << exponents.clip(0)) * np.int64(fractions * 2 ** 31) + 2 ** 30 >> 31
    expected = np.sign(high) * np.floor(np.abs(high) * 2. ** exponents.clip(None, 0) + .5)
    got = models.on_softmali(cody, model.save(cody), {"x": x})["y"]
    np.testing.assert_array_equal(got.ravel(), np.where(exponents < -31, 0, expected))
    assert (expected != np.rint(sums * scales.astype(float))).sum() > 20


@pytest.mark.parametrize("name", ["kws_int8", "lstm", "resnet"])
def test_published_models(cody, name):
    folder = outside_data(f"cases/tflite_{name}")
    data = folder / "test_data_set_0"
    recording = models.record(cody, folder / "model.tflite")
    (got,) = models.outputs_of(cody, "replay", recording, "--weights", folder / "model.tflite",
                               "--input", data / "input_0.pb").values()
    models.assert_close({"y": got}, {"y": models.load_tensor(data / "output_0.pb")})


def test_a_recording_takes_other_weights_scales_and_float_options(cody):
    one, other = dense(0).save(cody, "one.tflite"), dense(1).save(cody, "other.tflite")
    for path in one, other:
        cody("pack", path, "-o", path.with_suffix(".plan"))
    assert one.with_suffix(".plan").read_bytes() == other.with_suffix(".plan").read_bytes()
    inputs, recording = {"serving_default_x:0": noise(1, 6)}, models.record(cody, one)
    got = models.outputs_of(cody, "replay", recording, "--weights", other, inputs=inputs)
    models.assert_close(got, models.on_host(cody, other, inputs), 1e-6)
    assert not np.allclose(got["Call_0"], models.on_host(cody, one, inputs)["Call_0"])
    done = cody.run("replay", recording, "--weights", dense(activation=1).save(cody),
                    "--input", "input0.npy", "--output-dir", "out")
    assert done.returncode == 1 and "another structure" in done.stderr


def test_shape_fix_and_output_take_each_of_a_tensors_names(cody):
    path, x = dense().save(cody), noise(3, 6)
    got = models.on_host(cody, path, {"serving_default_x:0": x}, "--shape", "x=3x6",
                         "--output", "y", "--output", "hidden", "--output", "tensor_4")
    assert {name: (y.dtype, y.shape) for name, y in got.items()} == {
        "y": (np.float32, (3, 6)), "hidden": (np.int8, (3, 6)), "tensor_4": (np.float32, (3, 6))}
    np.testing.assert_array_equal(got["y"].clip(0), got["tensor_4"].clip(0))
    assert "no tensor 'z'" in refusal(cody, path, "--output", "z")
    model, inputs, expected = control_flow(limit_is_input=True)
    assert "its count depends on the inputs' data" in refusal(cody, model.save(cody))
    got = models.on_host(cody, model.save(cody), inputs, "--fix", "rounds=3")
    models.assert_close(got, expected)


def test_a_refusal_lists_all_unsupported_operators(cody):
    model, x = control_flow()[0], noise(2, 3)
    graph = model.main
    for kind in "SVDF", "FlexErf", "SVDF":
        graph.op(kind, [0], [graph.output(x)])
    model.codes[2] = {"builtin": "UNIQUE"}  # in the loop's body
    path = model.save(cody)
    assert "unsupported operators: SVDF, UNIQUE, custom FlexErf;" in refusal(cody, path)
    cody("pack", path, "-o", "/dev/null", "--output", "then")


def test_damaged_files_and_endless_loops_are_refused(cody):
    path = dense().save(cody)
    path.write_bytes(path.read_bytes()[:-40])
    assert "damaged or cut short" in refusal(cody, path)
    assert "36 bytes, and its shape needs 42" in refusal(cody, dense(shape=[7, 6]).save(cody))
    assert "once unrolled" in refusal(cody, control_flow(rounds=2 ** 31 - 1)[0].save(cody))


def test_the_manual_and_the_cases_have_every_operator():
    sources = "".join(path.read_text() for path in (ROOT / "workload/tflite/ops").glob("*.c"))
    kinds = set(re.findall(r'\{"(?:custom )?([A-Z]\w+)", \w+,', sources))
    manual = (ROOT / "docs/tflite.md").read_text().split("## Operators")[1].split("\n## ")[0]
    assert set(re.findall(r"`(\w+)`", manual)) == kinds
    tests = (ROOT / "tests/workload/tflite_models.py").read_text().replace("{4 + regular}", "4")
    assert kinds - {case.kind for case in CASES} - set(re.findall(r'"(\w+)"', tests)) == {
        "NON_MAX_SUPPRESSION_V5"}


@pytest.mark.long
def test_litert_gives_the_answers_that_the_float_cases_expect(cody):
    """It lacks MediaPipe's operator, and its reference kernel cuts LRN's window short."""
    others = "Convolution2DTransposeBias", "LOCAL_RESPONSE_NORMALIZATION"
    model, inputs, expected = merged(cases=[case for case in CASES if case.kind not in others])
    models.assert_close(litert(cody, model, inputs), expected, 1e-5)


@pytest.mark.long
@pytest.mark.parametrize("name", MODELS)
def test_litert_gives_the_answers_that_the_models_expect(cody, name):
    model, inputs, expected = MODELS[name]()
    got = litert(cody, model, inputs)
    if name == "detector":  # it leaves the places past the count as they were
        for key in "boxes", "classes", "scores":
            got[key][:, int(got["count"][0]):] = 0
    models.assert_close(got, expected, 1e-5)


@pytest.mark.long
@pytest.mark.parametrize("gpu", ["sim:g57-mt8192", models.BIFROST[0], edge_cases.V3D])
@pytest.mark.parametrize("form", INTEGERS)
def test_integers_are_those_of_literts_reference_kernels(cody, form, gpu):
    model, inputs, _ = merged(form)
    got = models.on_softmali(cody, model.save(cody), inputs, "--gpu", gpu)
    apart = steps_apart(got, litert(cody, model, inputs))
    assert {name: steps for name, steps in apart.items()
            if steps > (form == "int16" or not CASES[int(name.split("_")[-2])].exact)} == {}
