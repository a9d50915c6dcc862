"""A real recording for the simulated V3D, through the command, gpushimd, cody.h and Python."""
import json
import shutil
import subprocess
import sys
from contextlib import ExitStack

import numpy as np
import pytest

from formats.sample import KEPT, Sample
from harness import BUILD
from test_gpushimd import Daemon

GPU = "sim:v3d-bcm2711"
RECORDING = KEPT / "recording-2-v3d/v3d-bcm2711.cody"
WEIGHTS = KEPT / "weights-2-v3d/sample.weights"
REPLAY = "replay", RECORDING, "--weights", WEIGHTS, "--input", "image.npy", "--output-dir", "out"
SESSION = """import sys, cody, numpy as np
with cody.InferenceSession(sys.argv[1], weights=sys.argv[2], gpu=sys.argv[3], keep_gpu=True) as s:
    image = np.load("image.npy")
    np.save("scores.npy", [s.run(None, {"image": image * by})[0] for by in (1, 0, 1)])"""


@pytest.fixture
def device(cody):
    """It trusts the cloud that made the recording."""
    (cody.home / "local").mkdir(parents=True)
    shutil.copy(RECORDING.with_name("root.crt"), cody.home / "local")
    np.save(cody.folder / "image.npy", Sample.image)
    return cody


def test_it_is_listed_and_inspected_by_its_own_names(device):
    assert f"{GPU} V3D 4.2 V3D v42 1 simulated".split() in map(str.split,
                                                               device("gpus").splitlines())
    facts = json.loads(device("inspect", RECORDING, "--json"))
    assert facts["gpu"]["soc"] == "bcm2711" and facts["gpu"]["features"]["HUB_IDENT1"] == 0xe1124
    registers = [action["register"] for action in facts["actions"] if "register" in action]
    assert registers.count("CSD_CFG0") == facts["jobs"] > 0
    assert [name for name in registers if name.startswith("0x")] == []
    assert "another family" in device.refusal("verify", RECORDING, "--gpu", "sim:g57-mt8192")


def test_verify_opens_a_physical_gpu_as_well(device):
    assert "ok: signed by" in device("verify", RECORDING, "--gpu", GPU)
    assert "there is no GPU at" in device.refusal("verify", RECORDING, "--gpu", "dev:absent")


def test_a_lasting_fault_is_one_line_with_its_place_in_the_driver(device):
    line = device.refusal(*REPLAY, "--gpu", GPU, CODY_SIM="bad-pte")
    assert "MMU fault 0x10 at" in line and "v3d_sched.c:" in line and "tried 4 times" in line


def test_gpushimd_replays_it(device):
    with ExitStack() as stack:
        daemon = Daemon(device, stack).start("--gpu", GPU)
        device(*REPLAY, "--daemon", daemon.path)
        daemon.stop()
    np.testing.assert_allclose(np.load(device.folder / "out/scores.npy"), Sample().scores(), 1e-4)


def test_a_session_keeps_the_gpu_and_answers_each_input(device):
    subprocess.check_call([sys.executable, "-c", SESSION, RECORDING, WEIGHTS, GPU],
                          cwd=device.folder, env={**device.env, "PYTHONPATH": BUILD / "python"})
    scores = Sample().scores()
    np.testing.assert_allclose(np.load(device.folder / "scores.npy"),
                               [scores, np.full_like(scores, 0.1), scores], 1e-4)


@pytest.mark.parametrize("runs", [150, pytest.param(1000, marks=pytest.mark.long)])
def test_disturbed_replays_give_no_wrong_output(device, runs):
    counts = json.loads(subprocess.check_output(
        [BUILD / "tests/replay-soak", RECORDING, WEIGHTS, str(runs)],
        env={**device.env, "CODY_SIM": "threads=1"}))
    print(counts)
    assert counts["wrong"] == 0 and counts["changed"] == runs
    assert counts["faults"] > 0.6 * runs and counts["retried"] > 0.25 * runs
    assert counts["resumed"] > 0  # its one checkpoint is before the last of three jobs


@pytest.mark.long
def test_a_profile_counts_every_job(cody):
    model = Sample().save(cody.folder / "sample.onnx")
    total = json.loads(cody("profile", model, "--gpu", GPU, "--json"))["total"]
    assert total["instructions"] > total["multiply_adds"] >= 4 * 16 * 49 + 10 * 64
    assert total["bytes_written"] > 0
