"""Real programs, captured through the real cloud, and replayed on inputs that they never saw."""
import ctypes.util
import importlib.util
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from bench.node import Node
from bench.trustzone import Owners, TrustZone, build_application, output_of
from examples.train_fashion import Network, to_onnx
from harness import BUILD, CODY, Cody, outside_data

pytestmark = pytest.mark.long
HERE = Path(__file__).parent
OPENCV = {"OPENCV_DNN_OPENCL_ALLOW_ALL_DEVICES": "1", "OPENCV_OPENCL_CACHE_ENABLE": "0"}


@pytest.fixture(scope="module")
def cody(tmp_path_factory):
    """One home for all, since it keeps the programs' recordings."""
    return Cody(tmp_path_factory.mktemp("capture"))


def capture(cody, name, cases, options, script, *arguments, **env):
    """Writes NAME.plan and NAME.weights, and returns the lines that it printed."""
    return cody("capture", *(word for case in cases for word in ("--case", case)),
                "-o", f"{name}.plan", *options, "--", sys.executable, HERE / script, *arguments,
                **env)


def save_cases(cody, stem, arrays):
    for number, array in enumerate(arrays):
        np.save(cody.folder / f"{stem}{number}.npy", np.float32(array))
    return [f"{stem}{number}.npy" for number in range(len(arrays))]


def trial(cody, name, inputs, output, expected):
    """New inputs for a plan, as files, and what its output should then be."""
    for key, value in inputs.items():
        np.save(cody.folder / f"{name}-{key}.npy", np.float32(value))
    words = [word for key in inputs
             for word in ("--input", f"{key}={cody.folder}/{name}-{key}.npy")]
    return SimpleNamespace(name=name, inputs=words, output=output, expected=expected)


def assert_output(folder, tried):
    np.testing.assert_allclose(np.load(folder / f"{tried.output}.npy"), tried.expected, rtol=1e-3,
                               atol=1e-4)


def assert_runs(cody, tried):
    cody("run", f"{tried.name}.plan", "--weights", f"{tried.name}.weights", *tried.inputs,
         "--output-dir", tried.name)
    assert_output(cody.folder / tried.name, tried)


@pytest.fixture(scope="module")
def sgemm(cody):
    if not ctypes.util.find_library("clblast"):
        pytest.skip("CLBlast is not installed")
    random = np.random.default_rng(1)
    b, a = random.random((48, 32), np.float32), random.random((4, 64, 48), np.float32)
    np.save(cody.folder / "b.npy", b)
    for case in range(3):
        np.savez(cody.folder / f"case{case}.npz", a=a[case], alpha=case + 2)
    options = ("--name agm=a --type a=float32 --shape a=64x48 "
               "--name arg_alpha=alpha --type alpha=float32 "
               "--name cgm=c --type c=float32 --shape c=64x32").split()
    capture(cody, "sgemm", range(3), options, "sgemm.py", "case{}.npz", "b.npy")
    plan, weights = ((cody.folder / f"sgemm.{kind}").read_bytes() for kind in ("plan", "weights"))
    assert b.tobytes() in weights and b[0, :2].tobytes() not in plan
    return trial(cody, "sgemm", {"a": a[3], "alpha": [-0.75]}, "c", -0.75 * a[3] @ b)


def opencv():
    if not importlib.util.find_spec("cv2"):
        pytest.skip("OpenCV is not installed")
    return importlib.import_module("cv2")


@pytest.fixture(scope="module")
def classifier(cody):
    """The demo's network, with random weights."""
    opencv()
    random = np.random.default_rng(2)
    network = Network(random)
    model = to_onnx(network)
    for node in model.graph.node:
        if node.op_type == "Conv":  # OpenCV does not take the shape from the filter
            node.attribute.append(
                helper.make_attribute("kernel_shape", network.weights[node.input[1]].shape[2:]))
    onnx.save(model, str(cody.folder / "classifier.onnx"))
    cases = save_cases(cody, "image", random.random((3, 3, 1, 1, 28, 28)))
    printed = capture(cody, "classifier", cases, [], "classify.py", "classifier.onnx", "{}",
                      **OPENCV)
    assert "image: float32 1x1x28x28" in printed and "states" not in printed
    image = random.integers(0, 256, (1, 28, 28), np.uint8)
    scores = np.exp(network.forward(image)[0])
    return trial(cody, "classifier", {"image": image[None] / 255}, "data", scores / scores.sum())


@pytest.fixture(scope="module")
def mnist(cody):
    """The plan ends before the last Add, which OpenCV does on the CPU."""
    opencv()
    folder = outside_data("models/mnist_8")
    digits, scores = ([numpy_helper.to_array(onnx.load_tensor(str(path)))
                       for path in sorted(folder.glob(f"*/{end}_0.pb"))]
                      for end in ("input", "output"))
    cases = save_cases(cody, "digit", 255 * np.random.default_rng(3).random((3, 3, 1, 1, 28, 28)))
    capture(cody, "mnist", cases, ["--shape", "result=1x10", "--drop", "output"], "classify.py",
            folder / "model.onnx", "{}", **OPENCV)
    graph = onnx.load(str(folder / "model.onnx")).graph
    [bias] = (numpy_helper.to_array(tensor) for tensor in graph.initializer
              if tensor.name == graph.node[-1].input[1])
    return trial(cody, "mnist", {"digit": digits[0]}, "result", scores[0] - bias)


@pytest.fixture(params=["sgemm", "classifier", "mnist"])
def tried(request):
    return request.getfixturevalue(request.param)


def test_a_captured_plan_runs_like_any_other(cody, tried):
    assert_runs(cody, tried)
    plan, recording = f"{tried.name}.plan", f"{tried.name}.cody"
    cody("record", plan, "-o", recording)
    assert tried.output in cody("inspect", plan) and tried.output in cody("inspect", recording)
    cody("profile", plan, "--weights", f"{tried.name}.weights", *tried.inputs)


def replay_sealed(owners, cloud, folder, tried):
    output_of(owners.device("enroll", "--cloud", cloud.address,
                            "--token", owners("fleet", "token").strip()))
    plan = owners.share / "model.plan"
    plan.write_bytes((folder / f"{tried.name}.plan").read_bytes())
    output_of(owners.device("record", "model.plan", "-o", "model.cody", "--cloud", cloud.address))
    (owners.folder / "root.crt").write_text(owners("fleet", "root"))
    sealing = "--key", "model.key", "-o"
    owners("seal", "manifest", plan, "--cloud-root", "root.crt", *owners.trust, "--allow-simulated",
           "--data-owner", "data.id", *sealing, "share/model.manifest")
    owners("seal", "weights", plan, "--weights", folder / f"{tried.name}.weights",
           "--manifest", "share/model.manifest", *sealing, "share/model.sealed")
    releases = owners.agree("model.cody", "model", "model", "data")
    owners("seal", "inputs", "--key", "data.key", "--manifest", "share/model.manifest",
           "--report", "share/report", *tried.inputs, "-o", "share/inputs.sealed")
    output_of(owners.device("replay", "model.cody", "--weights", "model.sealed", *releases,
                            "--input", "inputs.sealed", "--output-dir", "out"))
    output_of(owners.unseal("--output-dir", "answer"))
    assert_output(owners.folder / "answer", tried)


def test_gpushimds_trusted_client_replays_it_with_sealed_weights(cody, tried, tmp_path):
    (tmp_path / "share").mkdir()
    device = Cody(tmp_path / "share")
    owners = Owners(tmp_path, lambda *words: device.run(*words, "--tee", "--daemon", "socket"))
    with subprocess.Popen([BUILD / "bin/gpushimd", "--socket", "socket"], cwd=device.folder,
                          env=device.env, stdout=subprocess.PIPE) as daemon:
        try:
            assert daemon.stdout.readline()
            settings = owners.cloud_settings(owners.endorse()["measurement"])
            with Node(CODY, tmp_path / "home", settings) as cloud:
                replay_sealed(owners, cloud, cody.folder, tried)
        finally:
            daemon.terminate()


def test_optee_replays_it_with_sealed_weights(cody, tried, tmp_path):
    (tmp_path / "share").mkdir()
    owners = Owners(tmp_path, lambda *words: device.cody(*words))
    with (Node(CODY, tmp_path / "home", owners.cloud_settings(build_application())) as cloud,
          TrustZone(tmp_path / "share", ["--forward", str(cloud.port)]) as device):
        owners.endorse()
        replay_sealed(owners, cloud, cody.folder, tried)


def test_opencvs_first_inference_needs_the_users_word(cody, classifier):
    cases = save_cases(cody, "one", np.random.default_rng(4).random((3, 1, 1, 1, 28, 28)))
    script = "classify.py", "classifier.onnx", "{}"
    with pytest.raises(AssertionError, match="give --allow-read-backs"):
        capture(cody, "first", cases, [], *script, **OPENCV)
    options = ["--allow-read-backs", "--name", "one=image"]
    # It uploads its softmax's scratch without having set it. glibc fills that, anew in each case.
    env = {**OPENCV, "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}
    script = f'MALLOC_PERTURB_=1${{0//[^0-9]}} "{sys.executable}" "{HERE}/classify.py" "$1" "$0"'
    cody("capture", *(word for case in cases for word in ("--case", case)), "-o", "first.plan",
         *options, "--drop", "out", "--", "bash", "-c", script, "{}", "classifier.onnx", **env)
    assert_runs(cody, SimpleNamespace(**{**vars(classifier), "name": "first"}))


def test_trainings_weights_become_a_state(cody):
    rows = np.random.default_rng(5).random((4, 5, 9), np.float32)
    printed = capture(cody, "fit", save_cases(cody, "row", rows[:3]), [], "fit.py", "{}")
    assert "one iteration of 5" in printed and "states   1, of 32 bytes" in printed
    x, y = rows[3, 0, :-1], rows[3, 0, -1]
    assert_runs(cody, trial(cody, "fit", {"row": rows[3, 0], "rate": [0.1]}, "w",
                            0.5 - 0.1 * (0.5 * x.sum() - y) * x))


def test_a_plan_that_fails_its_check_is_not_written(cody):
    """The last case's journal, which ends with a read, claims another result."""
    cases = save_cases(cody, "row", np.random.default_rng(5).random((3, 5, 9)))
    script = (f'"{sys.executable}" "{HERE}/fit.py" $1 > {os.devnull}; cd "$CODY_JOURNAL"; '
              f"if [ $1 = {cases[2]} ]; then truncate -s -4 *; printf lies >> $(ls); fi")
    assert "iteration 5: output w differs from what the program read back, first at element 7" in (
        cody.refusal("capture", *(word for case in cases for word in ("--case", case)),
                     "-o", "wrong.plan", "--", "sh", "-c", script, "sh", "{}"))
    assert list(cody.folder.glob("wrong.*")) == []
