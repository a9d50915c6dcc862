"""A bundle from its owner to devices: gpushimd's trusted client, the real cloud and a broker."""
import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from bench.node import Broker, Node
from harness import BUILD, CODY
from parties import Parties

X = np.arange(16, dtype=np.float32)
SECRET = np.float32(1234.5678)


def save_model(path, weight):
    x, y = (helper.make_tensor_value_info(end, onnx.TensorProto.FLOAT, X.shape) for end in "xy")
    graph = helper.make_graph([helper.make_node("Mul", ["x", "w"], ["y"])], "scale", [x], [y],
                              [numpy_helper.from_array(weight + X, "w")])
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)]), str(path))


class World(Parties):
    def __init__(self, folder):
        super().__init__(folder)
        np.save(folder / "x.npy", X)

    def publish(self, name, *options, weight=SECRET, simulated=("--allow-simulated",)):
        save_model(self.folder / "model.onnx", weight)
        return self.owner("broker", "publish", "model.onnx", "--name", name, "--broker",
                          f"127.0.0.1:{self.port}", "--cloud-root", "root.crt", *simulated,
                          *options, "-o", f"{name}.bundle")

    def running(self, name, *options, inputs="x.npy"):
        return ("run", f"{name}.bundle", *self.tee, "--input", inputs, "--output-dir", "out",
                *options)

    def run(self, name, *options, weight=SECRET):
        """Checks the answer, and returns the notices."""
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        done = self.device.run(*self.running(name, *options))
        assert done.returncode == 0, done.stderr
        np.testing.assert_array_equal(np.load(self.folder / "out/y.npy"), X * (weight + X))
        return done.stderr

    def refusal(self, name, *options):
        return self.device.refusal(*self.running(name, *options))

    def ledger(self, name):
        return json.loads(self.owner("broker", "list", name, "--json"))["leases"]

    @contextmanager
    def withdrawn(self, *what):
        self.owner("broker", "withdraw", *what)
        yield
        self.owner("broker", "withdraw", "--undo", *what)


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """The owner's commands and the device's two. The cloud is then gone for good."""
    world = World(tmp_path_factory.mktemp("world"))
    world.identity = world.boot()
    try:
        with Node(CODY, world.folder / "operator") as cloud, world.broker():
            (world.folder / "root.crt").write_text(world.operator("fleet", "root"))
            world.owner("broker", "allow", "--anchor", world.identity["device"],
                        "--measurement", world.identity["measurement"])
            assert world.publish("first") == "published first:1\n"
            assert "cody enroll --tee" in world.refusal("first")
            said = world.device("enroll", "--cloud", cloud.address, *world.tee,
                                "--token", world.operator("fleet", "token").strip())
            assert said.splitlines()[1:] == [f"{name} {world.identity[name]}"
                                             for name in ("device", "measurement")]
            assert world.run("first") == ""
        yield world
    finally:
        world.halt()


def test_a_leased_bundle_runs_offline_after_a_restart(world):
    world.boot()
    assert world.run("first") == ""
    assert 7 * 86400 - 3600 < world.keys()["first"]["seconds_left"] < 7 * 86400
    [lease] = world.ledger("first")
    assert (lease["device"], lease["grants"]) == (world.identity["device"], 1)


def test_no_weight_is_in_the_bundle_or_in_any_home(world):
    weight = (SECRET + X).tobytes()[:8]
    assert weight in (world.folder / "model.onnx").read_bytes()
    paths = [path for home in ("owner", "operator", "device")
             for path in (world.folder / home).rglob("*") if path.is_file()]
    assert not [path for path in [*paths, world.folder / "first.bundle"]
                if weight in path.read_bytes()]


def test_a_new_version_needs_no_recording_and_a_withdrawn_one_stops_as_its_lease_ends(world):
    with world.broker() as broker:
        world.publish("counted", "--runs", "3")
        world.run("counted")
        shutil.copy(world.folder / "counted.bundle", world.folder / "old.bundle")
        assert world.owner("broker", "withdraw", "counted") == "counted:1 is withdrawn\n"
        assert world.run("old") == ""
        assert "will end soon" in world.run("old")
        assert "counted" not in world.keys()
        assert "has withdrawn this version" in world.refusal("old")
        assert world.publish("counted", weight=np.float32(2)) == "published counted:2\n"
        world.run("counted", weight=np.float32(2))
        assert broker.metric('broker_requests_total{result="granted"}') == 2
        assert broker.events("refused")[-1]["device"] == world.identity["device"]


def test_a_lease_is_renewed_early_and_used_up_offline(world):
    with world.broker():
        world.publish("early", "--runs", "3")
        for _ in range(3):
            world.run("early")
    assert (world.keys()["early"]["runs_left"], world.ledger("early")[0]["grants"]) == (2, 2)
    world.run("early")
    world.boot()
    assert "cannot connect" in world.run("early")
    assert "has no lease on early:1" in world.refusal("early")


def test_a_lease_ends_with_its_time(world):
    with world.broker():
        world.publish("brief", "--lease", "2s")
        world.run("brief")
        world.owner("broker", "withdraw", "brief:1")
        time.sleep(2)
        assert "brief" not in world.keys()
        assert "withdrawn" in world.refusal("brief")


def test_a_folder_of_inputs_outlasts_a_lease_of_one_run(world):
    (world.folder / "many").mkdir()
    for name in "abc":
        np.save(world.folder / f"many/{name}.npy", X)
    with world.broker():
        world.publish("once", "--runs", "1")
        world.device(*world.running("once", inputs="many"))
    np.testing.assert_array_equal(np.load(world.folder / "out/c/y.npy"), X * (SECRET + X))
    assert world.ledger("once")[0]["grants"] == 3 and "once" not in world.keys()


def test_a_withdrawn_device_or_build_and_a_simulation_get_no_key(world):
    with world.broker():
        world.publish("guarded")
        with world.withdrawn("--device", world.identity["device"]):
            assert f"withdrawn the device {world.identity['device']}" in world.refusal("guarded")
        with world.withdrawn("--measurement", world.identity["measurement"]):
            assert "withdrawn the build" in world.refusal("guarded")
        assert world.ledger("guarded") == []
        world.run("guarded")
        world.publish("real", simulated=())
        assert "a simulation" in world.refusal("real")


def test_an_unlisted_build_gets_no_key_and_once_listed_runs_the_old_bundle(world):
    patched = shutil.copy(BUILD / "bin/gpushimd", world.folder / "patched")
    with open(patched, "ab") as program:
        program.write(b"a patch")
    try:
        with world.broker():
            world.publish("lasting", "--lease", "forever")
            world.run("lasting")
            measurement = world.boot(patched)["measurement"]
            assert "another build" in world.device("keys", *world.tee)
            assert f"has not allowed the build {measurement}" in world.refusal("lasting")
            world.owner("broker", "allow", "--measurement", measurement, "--name", "first")
            assert "has not allowed the build" in world.refusal("lasting")
            world.owner("broker", "allow", "--measurement", measurement)
            world.run("lasting")
        assert {lease["ends"] for lease in world.ledger("lasting")} == {"never"}
        assert len(world.ledger("lasting")) == 2
    finally:
        world.boot()


def test_a_device_forgets_a_key(world):
    with world.broker():
        world.publish("spare", "--runs", "9", "--lease", "1 hour")
        world.run("spare")
    assert "spare:1  8 of 9 runs left, 0d 00:59:" in world.device("keys", *world.tee)
    assert world.device("keys", "forget", "spare", *world.tee) == "forgot spare:1\n"
    assert "has no lease" in world.refusal("spare")
    assert "no key for spare" in world.device.refusal("keys", "forget", "spare", *world.tee)
    assert "first" in world.keys()


def test_only_the_bundles_own_broker_is_believed_wherever_it_is(world):
    world.publish("moved")
    with Broker(CODY, world.folder / "stranger", port=world.port) as stranger:
        assert "not this bundle's broker" in world.refusal("moved")
        with Broker(CODY, world.folder / "owner") as own:
            world.run("moved", "--broker", stranger.address, "--broker", own.address)
        assert not stranger.events("refused")


def sealing(world, name, *options):
    return ("seal", "inputs", "--manifest", f"{name}.bundle", "--report", "report", "--input",
            "x.npy", "-o", "inputs.sealed", *options)


def trust(world):
    return "--anchor", world.identity["device"], "--measurement", world.identity["measurement"]


def unsealed(world):
    shutil.rmtree(world.folder / "answers", ignore_errors=True)
    world.user("unseal", "out/outputs.sealed", "--answers", "inputs.sealed",
               "--output-dir", "answers")
    return np.load(world.folder / "answers/y.npy")


def test_a_data_owner_types_two_commands(world):
    with world.broker():
        world.publish("open", "--runs", "1")
        world.device("attest", "report", "open.bundle", *world.tee, "-o", "report")
        assert "your own --anchor" in world.user.refusal(*sealing(world, "open"))
        assert "own list" in world.user.refusal(
            *sealing(world, "open", *trust(world)[:3], "0" * 64))
        assert "another manifest" in world.user.refusal(*sealing(world, "first", *trust(world)))
        world.user(*sealing(world, "open", *trust(world)))
        world.device(*world.running("open", inputs="inputs.sealed"))
        np.testing.assert_array_equal(unsealed(world), X * (SECRET + X))
        assert X.tobytes() not in (world.folder / "inputs.sealed").read_bytes()
        assert "stale" in world.device.refusal(*world.running("open", inputs="inputs.sealed"))


def test_a_bundle_that_lists_its_data_owners_takes_nobody_else_and_nothing_plain(world):
    with world.broker():
        world.publish("closed", "--data-owner", world.user("seal", "id").strip())
        assert "may not be given in plain" in world.refusal("closed")
    world.device("attest", "report", "closed.bundle", *world.tee, "-o", "report")
    assert "not one of the manifest's data owners" in world.operator.refusal(
        *sealing(world, "closed", *trust(world)))
    world.user(*sealing(world, "closed", *trust(world)))
    world.device(*world.running("closed", inputs="inputs.sealed"))
    np.testing.assert_array_equal(unsealed(world), X * (SECRET + X))


def test_a_damaged_or_misused_bundle_gets_one_line(world):
    whole = (world.folder / "first.bundle").read_bytes()
    plan = 28 + int.from_bytes(whole[12:16], "little")

    def flipped(at):
        return whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1:]

    for contents, words in ((whole[:-1], "cut short"), (whole + b"\n", "bytes follow"),
                            (flipped(9), "newer format"), (flipped(200), "changed after"),
                            (flipped(whole.index(b"void main", plan)), "plan is damaged"),
                            (flipped(len(whole) - 1), "changed, moved or replaced")):
        (world.folder / "bad.bundle").write_bytes(contents)
        assert words in world.refusal("bad")
    assert "its own weights" in world.refusal("first", "--weights", "model.onnx")
    for command in "run", "replay":
        assert "is a bundle" in world.device.refusal(command, "first.bundle", "--input", "x.npy",
                                                     "--top", "1")
    assert json.loads(world.user("inspect", "first.bundle", "--json"))["bundle"]["name"] == "first"
    assert "bundle first:1" in world.user("attest", "show", "first.bundle")


PROGRAM = """
import subprocess, sys
import numpy as np
import cody

x = np.load("x.npy")
with cody.InferenceSession("session.bundle", runtime="daemon-tee", socket="socket") as session:
    print(session.lease(), session.get_inputs()[0].shape)
    session.report("report")
    for _ in range(4):
        [y] = session.run(None, {"x": x})
    subprocess.run([sys.argv[1], "broker", "withdraw", "session"], env={"CODY_HOME": "owner"})
    try:
        for runs in range(9):
            session.run(None, {"x": x})
    except cody.Refused:
        print(runs, session.lease())
    subprocess.run([sys.argv[1], "broker", "withdraw", "--undo", "session"],
                   env={"CODY_HOME": "owner"})
    np.save("y.npy", session.run(None, {"x": x})[0])
"""


def test_a_python_session_renews_stops_and_goes_on(world):
    with world.broker():
        world.publish("session", "--runs", "3")
        printed = subprocess.check_output(
            [sys.executable, "-uc", PROGRAM, CODY], cwd=world.folder, text=True,
            env={**world.device.env, "PYTHONPATH": os.fspath(BUILD / "python")})
    assert printed.splitlines() == [
        "Lease(runs=3, seconds=None) [16]", "session:1 is withdrawn", "1 Lease(runs=0, seconds=0)",
        "session:1 is leased again"]
    np.testing.assert_array_equal(np.load(world.folder / "y.npy"), X * (SECRET + X))
    assert "manifest" in world.user("attest", "show", "report")
