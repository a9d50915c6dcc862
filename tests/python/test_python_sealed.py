"""Sealed weights, through the trusted client in gpushimd, from Python and from the examples."""
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import cody as ort
from bench.node import Broker, Node
from bench.trustzone import Owners, output_of
from formats.sample import Sample, trusted_client
from harness import BUILD, CODY, ROOT, Cody

SAMPLE = Sample()


@pytest.fixture(scope="module")
def owners(tmp_path_factory):
    """Their device has recorded m.cody."""
    folder = tmp_path_factory.mktemp("sealed")
    (folder / "share").mkdir()
    device = Cody(folder / "share")
    with trusted_client(device, str(folder / "device")) as options, \
            Node(CODY, folder / "home") as cloud:
        owners = Owners(folder, lambda *words: device.run(*words, *options))
        owners.endorse()
        owners("pack", SAMPLE.save(folder / "m.onnx"), "-o", "share/m.plan")
        token = owners("fleet", "token").strip()
        output_of(owners.device("enroll", "--cloud", cloud.address, "--token", token))
        output_of(owners.device("record", "m.plan", "-o", "m.cody", "--cloud", cloud.address))
        yield owners


def test_the_examples_loop_over_frames_with_a_bundle(owners):
    (owners.folder / "root.crt").write_text(owners("fleet", "root"))
    with Broker(CODY, owners.folder / "home") as broker:
        owners("broker", "allow", *owners.trust)
        owners("broker", "publish", "m.onnx", "--name", "m", "--broker", broker.address,
               "--cloud-root", "root.crt", "--allow-simulated", "-o", "share/m.bundle")
        output_of(owners.device("attest", "report", "m.bundle", "-o", "report"))
    frames, expected = [], []
    for i, pixels in enumerate([SAMPLE.pixels, SAMPLE.pixels * 0, np.triu(SAMPLE.pixels)]):
        frames.append(Sample())
        frames[i].image = (pixels / 255).astype(np.float32)
        Image.fromarray(pixels).save(owners.share / f"{i}.png")
        expected.append(b"%d" % frames[i].scores().argmax())
    assert len(set(expected)) > 1
    files = ["socket", "m.bundle"]
    for command in ([BUILD / "examples/frames", *files],
                    [sys.executable, ROOT / "examples/session/frames.py", *files,
                     "0.png", "1.png", "2.png"]):
        printed = subprocess.check_output(
            command, cwd=owners.share, input=b"".join(frame.image.tobytes() for frame in frames),
            env={"PYTHONPATH": BUILD / "python", "CODY_HOME": owners.share / "home"})
        assert printed.split() == expected


def test_sealed_inputs_give_sealed_outputs_once(owners, monkeypatch):
    owners.publish("m.onnx", "both", "--data-owner", "data.id")
    owners.agree("m.cody", "both", "model", "data")
    np.save(owners.folder / "image.npy", SAMPLE.image)
    owners.seal_inputs("both", "image.npy")
    monkeypatch.chdir(owners.share)
    (owners.share / "out").mkdir()

    def run():
        with ort.InferenceSession("m.cody", runtime="daemon-tee", socket="socket",
                                  weights="both.sealed",
                                  releases=["model.release", "data.release"]) as session:
            session.run_sealed("inputs.sealed", "out/outputs.sealed")

    run()
    output_of(owners.unseal("--output-dir", "answers"))
    np.testing.assert_allclose(np.load(owners.folder / "answers/scores.npy"), SAMPLE.scores(),
                               atol=1e-5)
    with pytest.raises(ort.Refused):
        run()
