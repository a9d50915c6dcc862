"""cody profile, on kernels and models whose counts follow from their shapes."""
import json

import numpy as np
import pytest

import models
from harness import ROOT

KEYS = "jobs", "instructions", "multiply_adds", "bytes_read", "bytes_written"
THREADS = 128
# Thread i goes round n[i] times. Each round loads a vec4 and makes four multiply-adds.
KERNEL = """layout(local_size_x = 32) in;
layout(std430, binding = 0) readonly buffer N { int n[]; };
layout(std430, binding = 1) readonly buffer W { vec4 w[]; };
layout(std430, binding = 2) writeonly buffer Y { vec4 y[]; };
void main() {
    uint i = gl_GlobalInvocationID.x;
    vec4 sum = w[i];
    for (int k = 0, rounds = n[i]; k < rounds; k++) sum = sum * sum.yzwx + w[k];
    y[i] = sum;
}
"""
PLAN = {
    "version": 1,
    "buffers": {"n": {"role": "input", "type": "int32", "shape": [THREADS]},
                "w": {"role": "input", "shape": [THREADS, 4]},
                "y": {"role": "output", "shape": [THREADS, 4]}},
    "kernels": {"rounds": "rounds.comp"},
    "dispatches": [{"kernel": "rounds", "global": [THREADS], "local": [32],
                    "args": [{"read": "n"}, {"read": "w"}, {"write": "y"}]}],
}


def profile(cody, *arguments):
    return json.loads(cody("profile", *arguments, "--json"))


def write_plan(cody):
    (cody.folder / "rounds.comp").write_text(KERNEL)
    (cody.folder / "plan.json").write_text(json.dumps(PLAN))


@pytest.mark.parametrize("gpu", ["sim:g57-mt8192", "sim:g52-rk3566"])
def test_counts_follow_from_a_kernels_text_and_its_data(cody, gpu):
    write_plan(cody)
    rounds = np.arange(THREADS, dtype=np.int32)
    np.save(cody.folder / "n.npy", rounds)
    np.save(cody.folder / "w.npy", np.ones((THREADS, 4), np.float32))
    found = profile(cody, "plan.json", "--gpu", gpu, "--input", "n=n.npy", "--input", "w=w.npy")
    total = found["total"]
    assert (found["simulated"], found["gpu"], found["zero_inputs"]) == (True, gpu, False)
    assert (total["jobs"], total["multiply_adds"]) == (1, 4 * rounds.sum())
    assert total["bytes_read"] == THREADS * (4 + 16) + 16 * rounds.sum()
    assert total["bytes_written"] == THREADS * 16
    assert 2 < total["instructions"] / total["multiply_adds"] < 6


def test_layers_have_the_models_names_and_add_up(cody):
    nodes = [models.node("MatMul", ["x", "a"], ["t"], name="first\n"),
             models.node("MatMul", ["t", "b"], ["y"], name="second")]
    model = models.make(nodes, {"x": (1, 64)}, ["y"],
                        {"a": models.noise(64, 128), "b": models.noise(128, 64)})
    found = profile(cody, models.save(cody, model))
    layers, total = found["layers"], found["total"]
    assert [layer["name"].strip("\n?") for layer in layers] == ["first", "second"]
    assert all(total[key] == sum(layer[key] for layer in layers) > 0 for key in KEYS)
    assert total["gpu_bytes"] > total["weight_bytes"] >= 2 * 4 * 64 * 128
    assert not found["zero_weights"] and found["zero_inputs"]
    models.pack(cody, model)
    lines = cody("profile", "model.plan").splitlines()
    assert lines[3].split()[1::4] == [str(total["instructions"]), "total"]
    assert lines[-1].startswith("Simulated on sim:g57-mt8192, with zeros for any weights")


def test_a_plan_of_the_first_release_is_counted(cody):
    found = profile(cody, ROOT / "tests/formats/kept/plan-1/sample.plan")
    assert found["zero_weights"] and all(layer["instructions"] for layer in found["layers"])


def test_refusals(cody):
    write_plan(cody)
    assert "only a simulation counts" in cody.refusal("profile", "plan.json", "--gpu",
                                                      "dev:/dev/cody-gpu0", status=2)
    assert "one model" in cody.refusal("profile", status=2)
    assert "`cody gpus`" in cody.refusal("profile", "plan.json", "--gpu", "sim:g58")
    assert "absent.onnx" in cody.refusal("profile", "absent.onnx")


def test_a_file_gets_the_counts_of_any_commands_jobs(cody):
    write_plan(cody)
    total = json.loads(cody("profile", "plan.json", "--json", CODY_SIM_COUNTS="counts"))["total"]
    [job] = map(json.loads, (cody.folder / "counts").read_text().splitlines())
    assert job == {key: total[key] for key in (*KEYS[1:], "bytes_fetched")}
    done = cody.run("profile", "plan.json", CODY_SIM_COUNTS="missing/counts")
    assert done.returncode == 1 and "$CODY_SIM_COUNTS: cannot open" in done.stderr
