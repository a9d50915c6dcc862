"""The paper's six networks at full size, recorded through Mesa and replayed on softmali."""
import json
import shutil

import numpy as np
import onnx
import pytest

import models
import reference
from bench import networks
from bench.node import slow_plan
from harness import V3D, outside_data

# Millions of parameters.
PARAMETERS = {
    "mnist": 0.06,
    "alexnet": 61,
    "mobilenet": 4.2,
    "squeezenet": 1.2,
    "resnet12": 5.5,
    "vgg16": 138,
}


@pytest.mark.parametrize("name", networks.NETWORKS)
def test_a_network_matches_onnxruntime_and_is_small(cody, name):
    model = networks.build(name)
    assert networks.parameter_count(model) == pytest.approx(PARAMETERS[name] * 1e6, rel=0.05)
    path = models.save(cody, model)
    inputs = {"image": networks.sample_input(name)}
    got, expected = models.on_softmali(cody, path, inputs), reference.onnxruntime(path, inputs)
    cody("pack", path, "-o", "model.plan")
    path.unlink()
    assert got["logits"].argmax() == expected["logits"].argmax()
    models.assert_close(got, expected, tolerance=1e-3)

    facts = json.loads(cody("inspect", "model.cody", "--json"))
    assert facts["file_bytes"] < 100_000  # the smallest of GPUReplay's recordings
    memory = facts["memory"]["gpu_bytes"]
    assert name != "vgg16" or memory <= 1.2 * networks.least_memory(model)
    # Beyond buffers and page tables, Mesa's pools take 250 KB. Any spill would add 300 KB or more.
    buffers = models.read_plan(cody.folder / "model.plan").buffers
    assert memory - memory // 512 - sum(each.size + -each.size % 4096 for each in buffers) < 400_000


@pytest.mark.parametrize("gpu", models.BIFROST)
@pytest.mark.parametrize("name", ["mnist", pytest.param("squeezenet", marks=pytest.mark.long)])
def test_bifrost_gives_the_same_answers_in_as_few_round_trips(cody, name, gpu):
    def trips():
        models.record(cody, path, "--gpu", gpu, "--fresh", "--stats", "stats.json")
        return json.loads((cody.folder / "stats.json").read_text())["blocking_round_trips"]

    path, inputs = models.save(cody, networks.build(name)), {"image": networks.sample_input(name)}
    assert trips() <= 6
    assert trips() == 1
    got = models.on_softmali(cody, path, inputs, "--gpu", gpu)
    expected = reference.onnxruntime(path, inputs)
    assert got["logits"].argmax() == expected["logits"].argmax()
    models.assert_close(got, expected, tolerance=1e-3)


@pytest.mark.parametrize("gpu, name", [
    pytest.param(gpu, name, marks=[pytest.mark.long] * ((gpu, name) != (models.CSF, "mnist")))
    for gpu in (models.CSF, V3D) for name in networks.NETWORKS])
def test_a_g610_and_a_v3d_give_the_same_answers_in_one_round_trip(cody, gpu, name):
    if gpu == V3D:  # the node has to have seen a job end
        models.record(cody, slow_plan(cody.folder, 1), "--gpu", gpu)
    path, inputs = models.save(cody, networks.build(name)), {"image": networks.sample_input(name)}
    recording = models.record(cody, path, "--gpu", gpu, "--stats", "stats.json")
    assert json.loads((cody.folder / "stats.json").read_text())["blocking_round_trips"] == 1
    got = models.outputs_of(cody, "replay", recording, "--weights", path, "--gpu", gpu,
                            inputs=inputs)
    expected = reference.onnxruntime(path, inputs)
    path.unlink()
    assert got["logits"].argmax() == expected["logits"].argmax()
    models.assert_close(got, expected, tolerance=1e-3)


def test_inputs_a_b_a_give_the_same_bits_for_a(cody):
    path, _ = networks.write("mnist", cody.folder)
    (cody.folder / "in").mkdir()
    for name, seed in ("1", 0), ("2", 1), ("3", 0):
        np.save(cody.folder / "in" / name, networks.sample_input("mnist", seed))
    got = models.outputs_of(
        cody, "replay", models.record(cody, path), "--weights", path, "--input", "in"
    )
    assert got["1/logits"].tobytes() == got["3/logits"].tobytes() != got["2/logits"].tobytes()


def test_the_model_zoos_mnist_on_the_host(cody):
    folder = outside_data("models/mnist_8")
    (cody.folder / "in").mkdir()
    for number in range(3):
        shutil.copy(
            folder / f"test_data_set_{number}" / "input_0.pb", cody.folder / "in" / f"{number}.pb"
        )
    got = models.on_host(cody, folder / "model.onnx", {}, "--input", "in")
    for number in range(3):
        np.testing.assert_allclose(
            got[f"{number}/Plus214_Output_0"],
            models.load_tensor(folder / f"test_data_set_{number}" / "output_0.pb"),
            rtol=1e-3,
            atol=1e-3,
        )


def test_the_weightless_zoo_networks_pack(cody):
    """DenseNet, Inception, ResNet-50 and others, as ONNX ships them. Their outputs prove little."""
    paths = sorted((reference.test_data() / "light").glob("*.onnx"))
    assert len(paths) >= 9
    for path in paths:
        cody("pack", path, "-o", "model.plan")
        convolutions = sum(node.op_type == "Conv" for node in onnx.load(str(path)).graph.node)
        plan = models.read_plan(cody.folder / "model.plan")
        assert sum(dispatch.layer == "Conv" for dispatch in plan.dispatches) == convolutions
