"""Which target a model is lowered for, and that the V3D's kernels stay in its registers."""
import json
import re

import numpy as np
import pytest

import harness
import models
from bench import networks
from harness import ROOT, V3D
from models import node, noise

STOCK = harness.STOCK.with_name("stock-v3d.plan")
X, W = noise(1, 4, 3, 3), noise(8, 4, 1, 1, seed=1)
Y = np.einsum("nchw,oc->nohw", X, W[:, :, 0, 0])


@pytest.fixture
def model(cody):
    """Its weights lie alike for both targets, so that only a digest can tell them apart."""
    return models.save(cody, models.make([node("Conv", ["x", "w"], ["y"])], {"x": X}, ["y"],
                                         {"w": W}))


def facts(cody, path):
    return json.loads(cody("inspect", path, "--json"))


@pytest.mark.parametrize("options, target", [
    ([], "mali"), (["--gpu", models.CSF], "mali"), (["--gpu", V3D], "v3d"),
    (["--gpu", V3D.upper()], "v3d"), (["--target", "v3d"], "v3d"),
    (["--gpu", V3D, "--target", "mali"], "mali"),
])
def test_the_target_is_the_gpus_unless_one_is_named(cody, model, options, target):
    cody("pack", model, "-o", "m.plan", "--layers", "layers", *options)
    assert re.search(f"^target +{target}$", cody("inspect", "m.plan"), re.M)
    for plan in "m.plan", "layers/00000.plan":
        assert facts(cody, plan)["target"] == target
        assert models.read_plan(cody.folder / plan).fields.get(4) == {"v3d": b"v3d\0"}.get(target)


def test_a_boards_target_is_its_socs(cody, model):
    for soc, target in ("bcm2711", "v3d"), ("rk3588", "mali"):
        cody("pack", model, "-o", "m.plan", "--gpu", "dev:/dev/cody-gpu0", CODY_SOC=soc)
        assert facts(cody, "m.plan")["target"] == target


def test_a_hand_written_plan_is_the_same_for_every_gpu(cody):
    source = ROOT / "tests/formats/affine/plan.json"
    cody("pack", source, "-o", "mali.plan")
    cody("pack", source, "-o", "v3d.plan", "--gpu", V3D)
    assert facts(cody, "v3d.plan") == facts(cody, "mali.plan")
    assert facts(cody, "v3d.plan")["target"] == "any"


def test_weights_serve_only_the_target_that_they_were_packed_for(cody, model):
    for target in "mali", "v3d":
        cody("pack", model, "-o", f"{target}.plan", "--weights-out", target, "--target", target)
    for weights in "v3d", model:
        models.assert_close(models.on_host(cody, "v3d.plan", {"x": X}, "--weights", weights),
                            {"y": Y})
    for plan, weights in ("v3d.plan", "mali"), ("mali.plan", "v3d"):
        assert "target" in cody.refusal("run", "--host", plan, "--weights", weights,
                                        "--input", "input0.npy", "--output-dir", "none")


def test_a_manifest_and_a_bundle_are_for_the_target_that_is_named(cody, model):
    cody("fleet", "init")
    (cody.folder / "root.crt").write_text(cody("fleet", "root"))
    cody("pack", model, "-o", "m.plan", "--target", "v3d")
    key = cody("seal", "key", "-o", "key").strip()
    cody("seal", "manifest", model, "--target", "v3d", "--key", "key", "--cloud-root", "root.crt",
         "--anchor", key, "--measurement", key, "-o", "manifest")
    sealing = "--key", "key", "--manifest", "manifest", "-o", "sealed"
    cody.refusal("seal", "weights", model, *sealing)
    cody("seal", "weights", model, "--target", "v3d", *sealing)
    cody("seal", "weights", "m.plan", "--weights", model, *sealing)
    cody("broker", "publish", model, "--target", "v3d", "--name", "m", "--broker", "127.0.0.1:1",
         "--cloud-root", "root.crt", "-o", "m.bundle")
    assert facts(cody, "m.bundle")["plan_sha256"] == facts(cody, "m.plan")["plan_sha256"]


@pytest.mark.parametrize("name", ["mnist", "mobilenet", "squeezenet", "resnet12"])
def test_a_network_needs_only_the_v3ds_stock_kernels(cody, name):
    plan = models.pack(cody, networks.build(name), "--target", "v3d")
    assert {kernel.source for kernel in plan.kernels} <= {
        kernel.source for kernel in models.read_plan(STOCK).kernels}


def spill_areas(cody, recording):
    """Mesa allocates one for spilled registers and for arrays that it cannot keep in any."""
    actions = cody("inspect", recording)
    return (set(re.findall(r" map \d+ bytes at (\w+) rw", actions))
            - set(re.findall(r" bind \d+ bytes at (\w+) ", actions)))


def test_no_stock_kernel_spills_on_a_v3d(cody):
    total = json.loads(cody("profile", STOCK, "--gpu", V3D, "--json"))["total"]
    assert total["kernels"] > 20 and total["spilling_threads"] == 0


@pytest.mark.long
def test_a_plan_for_a_mali_runs_on_a_v3d_with_a_notice_and_spills(cody, model):
    """So the other tests' measures can tell."""
    np.save(cody.folder / "x.npy", X)
    for target, spills in ("v3d", False), ("mali", True):
        cody("pack", model, "-o", "m.plan", "--target", target)
        done = cody.run("record", "m.plan", "-o", "m.cody", "--gpu", V3D)
        assert done.returncode == 0 and ("with --target v3d" in done.stderr) == spills
        assert bool(spill_areas(cody, "m.cody")) == spills
        models.assert_close(models.outputs_of(cody, "replay", "m.cody", "--weights", model,
                                              "--gpu", V3D, inputs={"x": X}), {"y": Y})
        total = json.loads(cody("profile", "m.plan", "--gpu", V3D, "--json"))["total"]
        assert bool(total["spilling_threads"]) == spills


@pytest.mark.long
@pytest.mark.parametrize("name", networks.NETWORKS)
def test_no_kernel_of_a_network_spills_on_a_v3d(cody, name):
    path = models.save(cody, networks.build(name))
    for precision in "fp32", "fp16":
        recording = models.record(cody, path, "--gpu", V3D, "--precision", precision)
        assert not spill_areas(cody, recording), precision
    path.unlink()


@pytest.mark.long
def test_a_v3d_takes_few_instructions_for_a_product(cody):
    """A QPU's best is one, where every product and its sum share an instruction."""
    weights = {"a": noise(64, 128, 1, 1), "b": noise(64, 128, 3, 3), "c": noise(128, 128)}
    nodes = [node("Conv", ["x", "a"], ["pointwise"]),
             node("Conv", ["x", "b"], ["winograd"], pads=[1] * 4),
             node("MatMul", ["rows", "c"], ["tall"])]
    path = models.save(cody, models.make(nodes, {"x": (1, 128, 16, 16), "rows": (256, 128)},
                                         ["pointwise", "winograd", "tall"], weights))
    layers = json.loads(cody("profile", path, "--gpu", V3D, "--json"))["layers"]
    work = {job["kernel"]: job["instructions"] / 256 / 128
            for layer in layers for job in layer["dispatches"]}
    assert work["conv"] / 64 < 2.2 and work["matmul"] / 128 < 2.2
    assert work["winograd"] / (64 * 9) < 1.2


def test_the_deepest_winograd_layer_takes_as_little_scratch_memory_for_each(cody):
    model = models.make([node("Conv", ["x", "w"], ["y"], pads=[1] * 4)], {"x": (1, 1024, 128, 128)},
                        ["y"], {"w": np.full((256, 1024, 3, 3), 0.1, np.float32)})
    plans = [models.pack(cody, model, "--target", target) for target in ("mali", "v3d")]
    assert all("winograd" in [kernel.name for kernel in plan.kernels] for plan in plans)
    mali, v3d = (sum(buffer.size for buffer in plan.buffers) for plan in plans)
    assert v3d <= 1.1 * mali
