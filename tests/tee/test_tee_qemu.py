"""The trusted application under TF-A and OP-TEE in QEMU, with the real cloud."""
import mmap

import numpy as np
import pytest

from bench.node import Node
from bench.trustzone import BUILD, CODY, Owners, TrustZone, output_of
from tee_models import adder, classifier, only_output

PIECE = 32


def pieces(data):
    """Pieces from all over `data`, but none that is mostly padding or names."""
    found = [data[at:at + PIECE] for at in range(0, len(data) - PIECE + 1, 4)]
    found = [piece for piece in found if len(set(piece)) > 16 and b"\0\0" not in piece]
    assert found
    return found[::max(1, len(found) // 8)]


def seen_in(ram, secrets):
    with ram.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as memory:
        return {name for name, data in secrets.items()
                if any(memory.find(piece) >= 0 for piece in pieces(data))}


@pytest.mark.long
@pytest.mark.parametrize("gpu", ["sim:g57-mt8192"])
def test_sealed_replay_leaves_no_plaintext_and_outlasts_a_reboot(tmp_path, gpu):
    share, ram = tmp_path / "share", tmp_path / "ram"
    share.mkdir()
    x, expected = classifier(tmp_path)

    def cody(*arguments):
        named = arguments[0] != "enroll" and arguments[1] != "install"
        return device.cody(*arguments, *["--gpu", gpu] * named)

    with (Node(CODY, tmp_path / "home") as cloud,
          TrustZone(share, ["--forward", str(cloud.port), "--ram", ram]) as device):
        owners = Owners(tmp_path, cody)
        identity = owners.endorse()
        assert identity["platform"] == "op-tee"
        assert identity["measurement"] == (BUILD / "tee/softmali.measurement").read_text().strip()
        output_of(cody("enroll", "--cloud", cloud.address,
                       "--token", owners("fleet", "token").strip()))
        adder(tmp_path / "large.onnx", "w", np.ones(1 << 20, np.float32))
        for name in "large", "model":
            owners("pack", f"{name}.onnx", "-o", f"share/{name}.plan",
                   "--weights-out", f"{name}.weights")
        refusal = cody("record", "large.plan", "-o", "large.cody", "--cloud", cloud.address).stderr
        assert "too large for secure memory" in refusal and "there are 7340032" in refusal
        output_of(cody("record", "model.plan", "-o", "model.cody", "--cloud", cloud.address))
        cloud.stop()

        owners.publish("model.onnx", "model", "--data-owner", "data.id")
        releases = owners.agree("model.cody", "model", "model", "data")
        owners.seal_inputs("model", "x.npy")
        sealed_run = ["replay", "model.cody", "--weights", "model.sealed", *releases,
                      "--input", "inputs.sealed", "--output-dir", "out"]
        output_of(cody(*sealed_run))
        output_of(owners.unseal("--output-dir", "answer"))
        answer = only_output(tmp_path / "answer")
        np.testing.assert_allclose(answer, expected, rtol=1e-3, atol=1e-6)
        secrets = {"weights": (tmp_path / "model.weights").read_bytes()[64:], "input": x.tobytes(),
                   "output": answer.tobytes()}
        sealed = {"sealed": (share / "inputs.sealed").read_bytes()}
        assert seen_in(ram, secrets | sealed) == {"sealed"}
        assert "stale" in cody(*sealed_run).stderr

        owners.publish("model.onnx", "own", "--offline")
        output_of(cody("attest", "provision", "model.cody",
                       *owners.agree("model.cody", "own", "model")))
        for name in "model.weights", "x.npy":
            (share / name).write_bytes((tmp_path / name).read_bytes())
        output_of(cody("replay", "model.cody", "--weights", "model.weights", "--input", "x.npy",
                       "--output-dir", "plain"))
        assert seen_in(ram, secrets) == set(secrets)
    ram.unlink()

    with TrustZone(share) as device:
        assert device("ls /sys/class/net").split() == ["lo"]
        output_of(cody("replay", "model.cody", "--weights", "own.sealed", "--input", "x.npy",
                       "--output-dir", "offline"))
    np.testing.assert_array_equal(only_output(share / "offline"), answer)
