"""Files of every format version still open. The fuzz targets' seeds cover the histories."""
import json
import os
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest

import keep
from bench.node import Broker, Node
from harness import CODY
from sample import EPOCH, KEPT, KEY, KEY_ID, MEASURED, MEASUREMENT, Sample, trusted_client


def weights_for(path):
    """The weights file of the same version as a kept plan or recording."""
    return KEPT / f"weights-{path.parent.name.partition('-')[2]}/sample.weights"


def kept(pattern):
    paths = sorted(KEPT.glob(pattern))
    assert paths
    return pytest.mark.parametrize("path", paths, ids=lambda path: str(path.relative_to(KEPT)))


def assert_scores(cody, *command):
    np.save(cody.folder / "image.npy", Sample.image)
    cody(*command, "--input", "image.npy", "--output-dir", "out")
    np.testing.assert_allclose(np.load(cody.folder / "out/scores.npy"), Sample().scores(), 1e-4)


@kept("recording-*/*.cody")
def test_a_recording_replays_on_its_weights_file_and_on_its_model(cody, path):
    (cody.home / "local").mkdir(parents=True)
    shutil.copy(path.with_name("root.crt"), cody.home / "local")
    for weights in (weights_for(path), Sample().save(cody.folder / "sample.onnx")):
        assert_scores(cody, "replay", path, "--weights", weights, "--gpu", f"sim:{path.stem}")


@kept("plan-*/sample.plan")
def test_a_plan_records(cody, path):
    cody("record", path, "-o", "new.cody")
    assert (cody.folder / "new.cody").read_bytes()[16] == path.read_bytes()[8], "the plan's version"
    for weights in (weights_for(path), Sample().save(cody.folder / "sample.onnx")):
        assert_scores(cody, "replay", "new.cody", "--weights", weights)


@kept("sealed-*/sample.sealed")
def test_a_checkpoint_opens(cody, path):
    (cody.folder / "key").write_text(KEY)
    cody("unseal", path, "--key", "key", "--epoch", EPOCH, "-o", "opened")
    assert_scores(cody, "run", "--host", KEPT / "plan-1/sample.plan", "--weights", "opened")


@kept("keys-*/root.pem")
def test_a_homes_keys_still_sign_under_their_root(cody, path):
    """Those in keys-1-from-1970 were made under an unset clock, so their root ended in 2009."""
    shutil.copytree(path.parent, cody.home)
    for key in cody.home.rglob("*.pem"):
        key.chmod(0o600)
    cody("record", KEPT / "plan-1/sample.plan", "-o", "new.cody")
    shutil.copytree(path.with_name("local"), cody.folder / "device/local")
    assert "ok: signed by" in cody("verify", "new.cody", CODY_HOME="device")
    with Node(CODY, cody.home) as node:
        cloud = "--cloud", node.address
        cody("enroll", "--token", cody("fleet", "token"), *cloud, CODY_HOME="other")
        cody("record", KEPT / "plan-1/sample.plan", "-o", "new.cody", *cloud, CODY_HOME="other")


def test_a_secret_key_keeps_its_id(cody):
    (cody.folder / "key").write_text(KEY)
    assert cody("seal", "id", "--key", "key").strip() == KEY_ID


@kept("store-*/store.sql")
def test_a_store_opens_whole(cody, path):
    def rows():
        return [store.execute(query).fetchall() for query in (
            "SELECT tenant, gpu, history FROM histories", "SELECT plan, body FROM recordings")]

    cody.home.mkdir(mode=0o700)
    with closing(sqlite3.connect(cody.home / "store.db")) as store:
        store.executescript(path.read_text())
        before = rows()
        cody("fleet", "init")
        [tenant] = json.loads(cody("fleet", "status", "--json"))["tenants"]
        assert (tenant["histories"], tenant["recordings"]) == (2, 2)
        assert rows() == before


@kept("enrolled-*")
def test_enrolled_devices_go_on_recording_until_they_enrol_again(cody, path):
    shutil.copytree(path, cody.folder, dirs_exist_ok=True)
    for key in cody.folder.rglob("*.pem"):
        key.chmod(0o600)
    with closing(sqlite3.connect(cody.folder / "cloud/store.db")) as store:
        store.executescript("PRAGMA journal_mode = WAL;" + (path / "cloud/store.sql").read_text())
    with Node(CODY, cody.folder / "cloud") as node, trusted_client(cody, "trusted") as tee:
        cloud = "--cloud", node.address
        record = "record", KEPT / "plan-1/sample.plan", "-o", "new.cody", *cloud
        assert "revoked (device" in cody.refusal(*record, CODY_HOME="revoked")
        for name, options in ("plain", []), ("trusted", tee):
            cody(*record, *options, CODY_HOME=name)
            cody("enroll", "--renew", *cloud, *options, CODY_HOME=name)
            token = cody("fleet", "token", "--device", name, CODY_HOME="cloud")
            cody("enroll", "--token", token, *cloud, CODY_HOME="successor")
            assert "enrolled again" in cody.refusal(*record, *options, CODY_HOME=name)


@kept("trusted-*")
def test_a_manifest_its_sealed_weights_and_a_provisioned_key_still_serve(cody, path):
    shutil.copytree(path, cody.folder, dirs_exist_ok=True)
    shown = dict(line.split(" ", 1) for line in cody("attest", "show", "manifest").splitlines())
    assert (shown["model-owner"], shown["offline"]) == (KEY_ID, "yes")
    (cody.folder / "key").write_text(KEY)
    with trusted_client(cody, "device", MEASURED) as tee:
        replay = "replay", "sample.cody", "--weights", "weights.sealed", *tee
        assert_scores(cody, *replay)
        assert cody("keys", *tee) == f"{shown['manifest']}  provisioned\n"
        cody("keys", "forget", shown["manifest"], *tee)
        assert "no key" in cody.refusal(*replay, "--input", "image.npy", "--top", "1")
        cody("attest", "challenge", "--key", "key", "-o", "challenge")
        cody("attest", "report", "sample.cody", "--manifest", "manifest", "--challenge",
             "challenge", "-o", "report", *tee)
        cody("attest", "release", "report", "--key", "key", "--manifest", "manifest",
             "-o", "release")
        assert_scores(cody, *replay, "--release", "release")
    cody("unseal", "outputs.sealed", "--key", "key", "--answers", "inputs.sealed",
         "--output-dir", "unsealed")
    scores = np.load(cody.folder / "unsealed/scores.npy")
    np.testing.assert_allclose(scores, Sample().scores(), 1e-4)


def become_lessee(cody, path):
    shutil.copytree(path, cody.folder, dirs_exist_ok=True)
    cody.env["CODY_HOME"] = "lessee"
    for recording in list(cody.folder.glob("lessee/recordings/*")):  # named after its user
        recording.rename(recording.with_name(f"{os.geteuid()}-{recording.name.partition('-')[2]}"))


@kept("language-*")
def test_a_language_models_bundle_answers_as_it_did_with_no_cloud_or_broker(cody, path):
    become_lessee(cody, path)
    with trusted_client(cody, "lessee", MEASURED) as tee:
        answer = json.loads(cody(*keep.GENERATE, *tee))
    before = json.loads((path / "answer.json").read_text())
    assert len(set(before["ids"])) > 3
    for key in "prompt_ids", "ids", "text":
        assert answer[key] == before[key]


@kept("bundle-*")
def test_a_bundle_runs_on_its_kept_lease_and_on_its_brokers_next(cody, path):
    become_lessee(cody, path)
    with closing(sqlite3.connect(cody.folder / "owner/broker.db")) as store:
        store.executescript((path / "owner/broker.sql").read_text())
    with (trusted_client(cody, "lessee", MEASURED) as tee,
          Broker(CODY, cody.folder / "owner") as broker):
        for grants in 1, 1, 2:
            assert_scores(cody, "run", "sample.bundle", *tee, "--broker", broker.address)
            [lease] = json.loads(cody("broker", "list", "--json", CODY_HOME="owner"))["leases"]
            assert (lease["grants"], lease["measurement"]) == (grants, MEASUREMENT)


@kept("backup-*/backup")
def test_a_backup_restores(cody, path):
    cody("fleet", "restore", path)
    devices = json.loads(cody("fleet", "devices", "--json"))["devices"]
    assert [(row["device"], row["state"] == "revoked") for row in devices] == [
        ("plain", False), ("revoked", True), ("trusted", False)]


def test_every_version_that_this_build_writes_is_kept(cody, monkeypatch):
    written = []
    monkeypatch.setattr(keep, "keep", lambda kind, version, _: written.append(f"{kind}-{version}"))
    keep.keep_all(cody)
    assert written and [name for name in written if not (KEPT / name).is_dir()] == []
