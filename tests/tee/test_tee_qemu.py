"""The trusted application under TF-A and OP-TEE in QEMU, with the real cloud."""
import os
import socket
import subprocess

import numpy as np
import onnx.parser
import pytest

from bench.node import Node, wait_for
from bench.cloud import CODY
from bench.trustzone import Owners, TrustZone, build_application, output_of
from plaintext import seen_in
from tee_models import classifier, only_output


def test_the_search_finds_a_short_part_of_a_secret_at_any_offset(tmp_path):
    random = np.random.default_rng(1)
    secrets = {name: random.bytes(1000) for name in ("leaked", "kept")}
    for offset in range(4080, 4096):
        dump = bytes(offset) + secrets["leaked"][501:524]
        (tmp_path / "ram").write_bytes(dump.ljust(3 * 4096, b"\0"))
        assert seen_in(tmp_path / "ram", secrets) == {"leaked"}


def refusal_to_record(owners, name, cloud, *options):
    done = owners.device("record", f"{name}.plan", "-o", "no.cody", "--cloud", cloud, *options)
    assert done.returncode == 1 and not (owners.share / "no.cody").exists()
    return done.stderr


def enrol_and_record(owners, cloud):
    output_of(owners.device("enroll", "--cloud", cloud.address,
                            "--token", owners("fleet", "token").strip()))
    large = "float[24,1024,1024]"
    onnx.save(onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["": 13]>'
        f"large ({large} a, {large} b) => ({large} c) {{ c = Add(a, b) }}"),
        str(owners.folder / "large.onnx"))
    for name in "large", "model":
        owners("pack", f"{name}.onnx", "-o", f"share/{name}.plan",
               "--weights-out", f"{name}.weights")
    refusal = refusal_to_record(owners, "large", cloud.address)
    assert "too large for secure memory" in refusal and "there are 268435456" in refusal
    assert "does not name this host" in refusal_to_record(owners, "model",
                                                          f"127.0.0.2:{cloud.port}")
    owners("fleet", "replace-root")
    wait_for(lambda: cloud.events("keys_loaded"))
    output_of(owners.device("record", "model.plan", "-o", "model.cody", "--cloud", cloud.address))
    assert [event["by"] for event in cloud.events("enrolled")] == ["token", "renewal"]


def refuse_others_at_its_address(owners, cloud):
    with socket.create_server(("127.0.0.1", cloud.port)):
        assert "silent for 2 s" in refusal_to_record(owners, "model", cloud.address,
                                                     "--timeout", "2")
    with subprocess.Popen([CODY, "serve", "--listen", cloud.address], stdout=subprocess.PIPE,
                          env=dict(os.environ, CODY_HOME=str(owners.folder / "other"))) as other:
        try:
            assert other.stdout.readline()
            assert "not from the root" in refusal_to_record(owners, "model", cloud.address)
        finally:
            other.terminate()


def replay_sealed(owners):
    owners.publish("model.onnx", "model", "--data-owner", "data.id")
    releases = owners.agree("model.cody", "model", "model", "data")
    owners.seal_inputs("model", "x.npy")
    command = ["replay", "model.cody", "--weights", "model.sealed", *releases,
               "--input", "inputs.sealed", "--output-dir", "out"]
    output_of(owners.device(*command))
    output_of(owners.unseal("--output-dir", "answer"))
    return only_output(owners.folder / "answer"), command


def replay_plain(owners, weights, folder):
    output_of(owners.device("replay", "model.cody", "--weights", weights, "--input", "x.npy",
                            "--output-dir", folder))
    return only_output(owners.share / folder)


@pytest.mark.long
@pytest.mark.parametrize("gpu", ["sim:g57-mt8192", "sim:g52-rk3566", "sim:g610-rk3588"])
def test_sealed_replay_leaves_no_plaintext_and_outlasts_a_reboot(tmp_path, gpu):
    share, ram = tmp_path / "share", tmp_path / "ram"
    share.mkdir()
    x, expected = classifier(tmp_path)

    def cody(*arguments):
        uses_gpu = arguments[0] != "enroll" and arguments[1] != "install"
        return device.cody(*arguments, *["--gpu", gpu] * uses_gpu)

    owners, measurement = Owners(tmp_path, cody), build_application()
    with (Node(CODY, tmp_path / "home", owners.cloud_settings(measurement)) as cloud,
          TrustZone(share, ["--gpu", gpu, "--ram", ram, "--memory", "640", "--forward",
                            str(cloud.port), "--forward", cloud.monitor.split(":")[1]]) as device):
        assert "cody_requests_total" in device(f"wget -qO- http://{cloud.monitor}/metrics")
        identity = owners.endorse()
        assert (identity["platform"], identity["measurement"]) == ("op-tee", measurement)
        enrol_and_record(owners, cloud)
        cloud.stop()
        refuse_others_at_its_address(owners, cloud)

        answer, sealed_replay = replay_sealed(owners)
        np.testing.assert_allclose(answer, expected, rtol=1e-3, atol=1e-6)
        secrets = {"weights": (tmp_path / "model.weights").read_bytes()[64:], "input": x.tobytes(),
                   "output": answer.tobytes()}
        sealed = {"sealed": (share / "inputs.sealed").read_bytes()}
        assert seen_in(ram, secrets | sealed) == {"sealed"}
        assert "stale" in cody(*sealed_replay).stderr

        owners.publish("model.onnx", "own", "--offline")
        output_of(cody("attest", "provision", "model.cody",
                       *owners.agree("model.cody", "own", "model")))
        for name in "model.weights", "x.npy":
            (share / name).write_bytes((tmp_path / name).read_bytes())
        np.testing.assert_array_equal(replay_plain(owners, "model.weights", "plain"), answer)
        assert seen_in(ram, secrets) == set(secrets)
        assert device.complaints() == []
    ram.unlink()

    with TrustZone(share, ["--gpu", gpu]) as device:
        assert device("ls /sys/class/net").split() == ["lo"]
        np.testing.assert_array_equal(replay_plain(owners, "own.sealed", "offline"), answer)
