"""The owners' commands, and the trusted client in gpushimd, with the real cloud."""
import os
import socket
import subprocess
from contextlib import contextmanager

import numpy as np
import onnx
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from onnx import numpy_helper

from bench.node import Node
from bench.cloud import BUILD, CODY
from bench.trustzone import Owners, output_of
from tee_models import adder, classifier, only_output


def refusal(done):
    assert done.returncode == 1 and done.stderr.count("\n") == 1, done.stderr
    return done.stderr


@contextmanager
def gpushimd(folder, socket_name="socket", options=()):
    """Yields what runs cody on that device."""
    env = dict(os.environ, CODY_HOME=str(folder / "device"))
    (folder / "share").mkdir(exist_ok=True)
    with open(folder / f"{socket_name}.log", "w") as log, subprocess.Popen(
            [BUILD / "bin/gpushimd", "--socket", socket_name, *options], cwd=folder / "share",
            env=env, stdout=subprocess.PIPE, stderr=log) as daemon:
        assert daemon.stdout.readline()
        try:
            yield lambda *arguments: subprocess.run(
                [CODY, *arguments, "--tee", "--daemon", socket_name], cwd=folder / "share",
                env=env, capture_output=True, text=True)
        finally:
            daemon.terminate()


@pytest.fixture(scope="module")
def owners(tmp_path_factory):
    """An enrolled device with model.cody and thief.cody, from a cloud that requires its report."""
    folder = tmp_path_factory.mktemp("owners")
    with gpushimd(folder) as device:
        owners = Owners(folder, device)
        owners.x, owners.expected = classifier(folder)
        first = onnx.load(str(folder / "model.onnx")).graph.initializer[0]
        owners.weight = numpy_helper.to_array(first)
        adder(folder / "thief.onnx", first.name, owners.weight)
        settings = owners.cloud_settings(owners.endorse()["measurement"])
        with Node(CODY, folder / "home", settings) as cloud:
            output_of(device("enroll", "--cloud", cloud.address,
                             "--token", owners("fleet", "token").strip()))
            for name in "model", "thief":
                output_of(device("record", f"../{name}.onnx", "-o", f"{name}.cody",
                                 "--cloud", cloud.address))
            owners.unattested = owners.run("record", "model.onnx", "-o", "unattested.cody",
                                           "--cloud", cloud.address)
        owners.publish("model.onnx", "model", "--data-owner", "data.id")
        yield owners


def replay(owners, releases, *options, recording="model.cody", weights="model.sealed"):
    (owners.share / "out/outputs.sealed").unlink(missing_ok=True)
    return owners.device("replay", recording, "--weights", weights, *releases,
                         "--input", "inputs.sealed", "--output-dir", "out", *options)


def prepare(owners, inputs="x.npy"):
    releases = owners.agree("model.cody", "model", "model", "data")
    owners.seal_inputs("model", inputs)
    return releases


@pytest.mark.long
@pytest.mark.parametrize("gpu, target", [("g610-rk3588", "mali"), ("v3d-bcm2711", "v3d")])
def test_the_trusted_client_attests_records_and_replays_on_other_families(tmp_path, gpu, target):
    with gpushimd(tmp_path, options=["--gpu", f"sim:{gpu}"]) as device:
        owners = Owners(tmp_path, device)
        _, expected = classifier(tmp_path)
        with Node(CODY, tmp_path / "home",
                  owners.cloud_settings(owners.endorse()["measurement"])) as cloud:
            output_of(device("enroll", "--cloud", cloud.address,
                             "--token", owners("fleet", "token").strip()))
            output_of(device("record", "../model.onnx", "-o", "model.cody", "--cloud",
                             cloud.address))
        assert "in " + gpu.partition("-")[2] in output_of(device("attest", "identity"))
        owners.publish("model.onnx", "model", "--data-owner", "data.id", target=target)
        output_of(replay(owners, prepare(owners)))
        output_of(owners.unseal("--output-dir", "answer"))
    np.testing.assert_allclose(only_output(tmp_path / "answer"), expected, rtol=1e-3, atol=1e-6)


def test_a_stored_secret_keeps_the_devices_id(tmp_path):
    (tmp_path / "device/trusted").mkdir(parents=True)
    (tmp_path / "device/trusted/secret").write_bytes(b"\1" + b"1" * 32)
    with gpushimd(tmp_path) as device:
        assert output_of(device("attest", "identity")).split()[:2] == [
            "device", "220ea750c885433ed3daf95cff09b47db33d4b2e548611beeec28096c941e542"]


def test_a_folder_of_inputs_is_answered_to_its_owner_alone_and_once(owners):
    (owners.folder / "many").mkdir()
    np.save(owners.folder / "many/a.npy", owners.x * 0)
    np.save(owners.folder / "many/b.npy", owners.x)
    releases = prepare(owners, "many")
    output_of(replay(owners, releases))
    output_of(owners.unseal("--output-dir", "answers"))
    first, second = (only_output(owners.folder / "answers" / run) for run in "ab")
    np.testing.assert_allclose(second, owners.expected, rtol=1e-3, atol=1e-6)
    assert not np.allclose(first, second)
    assert "sealed to another party" in refusal(owners.unseal("--top", "1", party="model"))
    owners.seal_inputs("model", "x.npy")
    assert "stale" in refusal(owners.unseal("--top", "1"))
    assert "stale" in refusal(replay(owners, releases))


def test_a_batchs_names_are_sealed_and_cannot_be_dropped_or_swapped(owners):
    def answer(name):
        (owners.folder / name).mkdir()
        np.save(owners.folder / name / f"{name}.npy", owners.x)
        output_of(replay(owners, prepare(owners, name)))
        inputs, outputs = ((owners.share / file).read_bytes()
                           for file in ("inputs.sealed", "out/outputs.sealed"))
        assert name.encode() not in inputs + outputs
        split = outputs.index(b"CODYSEAL", 1)
        return outputs[:split], outputs[split:]

    earlier, _ = answer("patient")
    names, outputs = answer("another patient")
    assert len(names) == len(earlier)
    output_of(owners.unseal("--output-dir", "named"))
    assert os.listdir(owners.folder / "named") == ["another patient"]
    changed = names[:-1] + bytes([names[-1] ^ 1])
    for front, words in (b"", "cut off"), (earlier, "another key"), (changed, "changed"):
        (owners.share / "out/outputs.sealed").write_bytes(front + outputs)
        assert words in refusal(owners.unseal("--top", "1"))


def test_the_status_and_the_log_cover_the_trusted_client(owners):
    def count(name):
        lines = owners("daemon", "status", "--daemon", "share/socket").splitlines()
        return int(dict(line.split() for line in lines)[name])

    assert count("recordings") == 2
    before, releases = count("replays"), prepare(owners)
    output_of(replay(owners, releases))
    assert count("replays") == before + 1
    assert "stale" in refusal(replay(owners, releases))
    assert count("replays") == before + 1
    line = (owners.folder / "socket.log").read_text().splitlines()[-1]
    assert "the trusted client refused" in line and "stale" in line


def test_an_output_asked_for_by_the_models_owner_is_refused(owners):
    done = replay(owners, prepare(owners), "--for", "../model.id")
    assert "gives this party no output" in refusal(done)
    assert not list((owners.share / "out").iterdir())


def test_an_output_goes_to_a_third_party_only_if_the_inputs_owner_agrees(owners):
    partner = owners("seal", "key", "-o", "partner.key").strip()
    output = onnx.load(str(owners.folder / "model.onnx")).graph.output[0].name
    owners.publish("model.onnx", "shared", "--data-owner", "data.id", "--data-owner", partner,
                   "--give", f"{output}={partner}")
    assert f" to {partner}" in owners("attest", "show", "share/shared.manifest")
    output_of(owners.ask_for_report("model.cody", "shared", "model", "data", "partner"))
    assert "--share-with" in refusal(owners.release("shared", "data"))
    releases = []
    for party in "model", "data", "partner":
        output_of(owners.release("shared", party, "--share-with", partner))
        releases += ["--release", f"{party}.release"]
    owners.seal_inputs("shared", "x.npy")
    output_of(replay(owners, releases, "--for", partner, weights="shared.sealed"))
    opening = ["unseal", f"share/out/{partner}.sealed", "--answers", "share/report",
               "--output-dir", "partners", "--key"]
    assert "sealed to another party" in refusal(owners.run(*opening, "data.key"))
    owners(*opening, "partner.key")
    (owners.share / f"out/{partner}.sealed").unlink()
    np.testing.assert_allclose(only_output(owners.folder / "partners"), owners.expected,
                               rtol=1e-3, atol=1e-6)


def test_a_provisioned_model_replays_in_a_new_daemon_without_its_owner(owners):
    assert "made with --offline" in refusal(owners.device(
        "attest", "provision", "model.cody", *owners.agree("model.cody", "model", "model")))
    owners.publish("model.onnx", "own", "--offline")
    output_of(owners.device("attest", "provision", "model.cody",
                            *owners.agree("model.cody", "own", "model")))
    with gpushimd(owners.folder, "restarted") as device:
        output_of(device("replay", "model.cody", "--weights", "own.sealed", "--input", "../x.npy",
                         "--output-dir", "offline"))
    np.testing.assert_allclose(only_output(owners.share / "offline"), owners.expected,
                               rtol=1e-3, atol=1e-6)


def test_a_signed_recording_that_copies_the_weights_out_gets_no_key(owners):
    np.save(owners.share / "zero.npy", owners.weight * 0)
    output_of(owners.device("replay", "thief.cody", "--weights", "../thief.onnx",
                            "--input", "zero.npy", "--output-dir", "loot"))
    np.testing.assert_array_equal(only_output(owners.share / "loot"), owners.weight)

    assert "another plan" in refusal(owners.ask_for_report("thief.cody", "model", "model"))
    assert "another recording" in refusal(replay(owners, prepare(owners), recording="thief.cody"))
    assert "has no key" in refusal(replay(owners, [], recording="thief.cody"))
    assert not (owners.share / "out/outputs.sealed").exists()


def test_a_stale_report_or_another_manifest_gets_no_release(owners):
    release = owners.share / "model.release"
    owners.agree("model.cody", "model", "model")
    release.unlink()
    assert "stale" in refusal(owners.release("model", "model"))
    assert "stale" in refusal(owners.release("model", "data"))
    output_of(owners.ask_for_report("model.cody", "model", "model"))
    for challenge in (owners.folder / "home/challenges").iterdir():
        os.utime(challenge, (0, 0))
    assert "over an hour old" in refusal(owners.release("model", "model"))
    owners.publish("model.onnx", "other")
    output_of(owners.ask_for_report("model.cody", "other", "model"))
    assert "another manifest" in refusal(owners.release("model", "model"))
    assert not release.exists()


def test_a_root_that_only_borrows_the_clouds_signing_key_is_another_cloud(owners):
    genuine = x509.load_pem_x509_certificate(owners("fleet", "root").encode())
    key = ec.generate_private_key(ec.SECP256R1())
    borrowed = x509.CertificateBuilder(
        genuine.issuer, genuine.subject, key.public_key(), 1, genuine.not_valid_before,
        genuine.not_valid_after, list(genuine.extensions)).sign(key, hashes.SHA256())
    (owners.folder / "borrowed.crt").write_bytes(borrowed.public_bytes(serialization.Encoding.PEM))
    owners("seal", "manifest", "model.onnx", "--key", "model.key", "--cloud-root", "borrowed.crt",
           *owners.trust, "--allow-simulated", "-o", "share/borrowed.manifest")
    assert "another cloud" in refusal(owners.ask_for_report("model.cody", "borrowed", "model"))


@pytest.mark.parametrize("option, most", [("--anchor", 256), ("--measurement", 256),
                                          ("--data-owner", 7)])
def test_a_manifests_lists_can_be_filled_and_no_more(owners, option, most):
    def make(count):
        ids = [f"{option}={i:064}" for i in range(count - (option in owners.trust))]
        return owners.run("seal", "manifest", "model.onnx", "--key", "model.key", *owners.trust,
                          *ids, "--cloud-root", "full.crt", "-o", "full.manifest")

    (owners.folder / "full.crt").write_text(owners("fleet", "root"))
    assert f"{option} can be given {most} times" in refusal(make(most + 1))
    output_of(make(most))
    assert f"{most - 2:064}" in owners("attest", "show", "full.manifest")


def test_the_models_owner_can_trust_less_than_the_manifest_does(owners):
    output_of(owners.ask_for_report("model.cody", "model", "model"))
    done = owners.run("attest", "release", "share/report", "--key", "model.key", "--manifest",
                      "share/model.manifest", "--anchor", "maker.id", "--measurement", "0" * 64,
                      "-o", "narrow.release")
    assert "own list: its measurement" in refusal(done)
    assert not (owners.folder / "narrow.release").exists()


def test_a_cut_or_changed_file_gives_no_output(owners):
    for damage, words in (lambda data: data[:-1], "cut short"), (lambda data: data[:-1] + bytes(
            [data[-1] ^ 1]), "changed"):
        releases = prepare(owners)
        inputs = owners.share / "inputs.sealed"
        inputs.write_bytes(damage(inputs.read_bytes()))
        assert words in refusal(replay(owners, releases))
        assert not (owners.share / "out/outputs.sealed").exists()


def test_a_cloud_can_require_a_report_from_an_allowed_measurement(owners):
    assert "requires an attestation report" in refusal(owners.unattested)
    with Node(CODY, owners.folder / "home",
              owners.cloud_settings("0" * 64) + "[pools]\nwarm = 0\n") as cloud:
        done = owners.device("record", "../model.onnx", "-o", "no.cody", "--cloud", cloud.address)
    assert "its measurement is not an allowed one" in refusal(done)


def test_a_stalled_cloud_times_out_and_the_gpu_serves_again(owners):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        done = owners.device("record", "../model.onnx", "-o", "no.cody", "--timeout", "1",
                             "--cloud", f"127.0.0.1:{listener.getsockname()[1]}")
    assert "silent for 1 s" in refusal(done)
    output_of(replay(owners, prepare(owners)))


def test_a_checkpoint_opens_only_for_its_owner_and_epoch(cody):
    classifier(cody.folder)
    cody("pack", "model.onnx", "-o", "plan", "--weights-out", "weights")
    for name in "mine", "theirs":
        cody("seal", "key", "-o", name)
    assert "overwrite a key" in cody.refusal("seal", "key", "-o", "mine")
    assert (cody.folder / "mine").stat().st_mode & 0o077 == 0
    cody("seal", "checkpoint", "plan", "--weights", "weights", "--key", "mine", "--epoch", 3,
         "-o", "saved")
    key = cody.folder / "mine"
    key.write_bytes(key.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    opening = ["unseal", "saved", "-o", "resumed", "--key"]
    assert "epoch 3, not 4" in cody.refusal(*opening, "mine", "--epoch", 4)
    assert "this key" in cody.refusal(*opening, "theirs", "--epoch", 3)
    cody(*opening, "mine", "--epoch", 3)
    assert (cody.folder / "resumed").read_bytes() == (cody.folder / "weights").read_bytes()
