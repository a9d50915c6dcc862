"""The compiler's options on the command line, and `cody inspect` on a plan."""
import json

import numpy as np
import pytest
from onnx.helper import make_node as node

import models
from harness import ROOT

X, W = models.noise(2, 5), models.noise(5, 3, seed=1)
INNER = "/dense/MatMul:0"
JSON_PLAN = ROOT / "tests/formats/affine/plan.json"


@pytest.fixture
def model(cody):
    nodes = [node("MatMul", ["x", "w"], [INNER], name="first layer"),
             node("Mul", [INNER, "by"], ["scaled"]),
             node("Softmax", ["scaled"], ["y"], name="last\nlayer")]
    inputs = {"x": X, "by": np.array(1, np.float32)}
    return models.save(cody, models.make(nodes, inputs, ["y"], {"w": W}))


def test_a_recording_keeps_its_options_so_that_replay_needs_none(cody, model):
    options = "--output", INNER, "--output", "scaled", "--fix", "by=2.5", "--precision", "fp32"
    expected = {"_dense_MatMul_0": X @ W, "scaled": X @ W * 2.5}
    models.assert_close(models.on_host(cody, model, {"x": X}, *options), expected)
    cody("record", model, "-o", "m.cody", *options)
    got = models.outputs_of(cody, "replay", "m.cody", "--weights", model, inputs={"x": X})
    models.assert_close(got, expected)


def test_a_lone_output_option_still_names_the_result(cody):
    cody("pack", JSON_PLAN, "--output", "packed")
    cody("pack", JSON_PLAN, "--output", "m.plan", "--weights-out", "m.weights")
    cody("record", "packed", "--output", "m.cody")
    np.save(cody.folder / "x.npy", np.ones(8, np.float32))
    cody("run", "--host", JSON_PLAN, "--input", "x.npy", "--output", "out")
    assert all((cody.folder / name).is_file() for name in ("m.plan", "m.cody", "out/y.npy"))
    assert "with -o" in cody.refusal("record", "packed", "--output", "a", "--output", "b", status=2)


@pytest.mark.parametrize("option", [["--output", "y"], ["--fix", "x=1"], ["--precision", "fp32"],
                                    ["--target", "v3d"], ["--print-graph"]],
                         ids=lambda option: option[0])
def test_a_plan_takes_no_option_of_the_compiler(cody, option):
    cody("pack", JSON_PLAN, "-o", "m.plan")
    for plan in JSON_PLAN, "m.plan":
        assert f"{option[0]} is for a model" in cody.refusal("pack", plan, "-o", "p", *option)


def test_a_malformed_option_is_wrong_usage(cody):
    for option in (["--fix", "by"], ["--fix", "=1"], ["--fix", "by="], ["--output", ""],
                   ["--fix", "by=1", "--fix", "by=2"], ["--precision", "fp8"],
                   ["--target", "adreno"]):
        assert option[0] in cody.refusal("pack", "absent.onnx", "-o", "p", *option, status=2)


def test_the_graph_is_printed_without_a_plan_being_written(cody, model):
    printed = cody("pack", model, "--print-graph")
    assert printed.startswith("# ") and printed.count("\n# ") > 1
    assert [path.name for path in cody.folder.iterdir()] == [model.name]


def test_layers_have_the_models_names_which_the_cloud_never_sees(cody, model):
    cody("pack", model, "-o", "m.plan")
    names = [layer["name"] for layer in json.loads(cody("inspect", "m.plan", "--json"))["layers"]]
    assert "first layer" in names and "last?layer" in names
    assert " first layer" in cody("inspect", "m.plan")
    assert b" layer" not in models.read_plan(cody.folder / "m.plan").sent


def test_a_plan_without_its_recipe_is_refused(cody, model):
    cody("pack", model, "-o", "m.plan")
    file = (cody.folder / "m.plan").read_bytes()
    at = len(models.read_plan(cody.folder / "m.plan").sent)
    for damaged in file[:at], file[:at + 9] + bytes([file[at + 9] ^ 1]) + file[at + 10:]:
        (cody.folder / "bad.plan").write_bytes(damaged)
        assert "recipe is damaged" in cody.refusal("inspect", "bad.plan")
