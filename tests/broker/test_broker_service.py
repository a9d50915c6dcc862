"""A broker's commands, store and connections, with crowds of simulated devices."""
import hmac
import json
import re
import shutil
import signal
import socket
import sqlite3
import ssl
import subprocess
from contextlib import closing
from types import SimpleNamespace

import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from bench.broker import MEASUREMENT, Owner
from bench.node import Broker, wait_for
from harness import CODY, ROOT, Cody

PUBLISH = ("broker", "publish", ROOT / "tests/formats/affine/plan.json", "--broker", "localhost:1",
           "--cloud-root", "root.crt")


@pytest.fixture
def owner(tmp_path):
    return Owner(tmp_path, "")


def typed_by(owner):
    cody = Cody(owner.folder)
    cody.env["CODY_HOME"] = str(owner.home)
    return cody


def outcomes(crowd):
    with crowd:
        return {device: outcome for device, _, outcome in
                (line.rstrip("\n").split(" ", 2) for line in crowd.stdout)}


def only_outcome(owner, *brokers):
    [outcome] = set(outcomes(owner.crowd(brokers, 3, 3)).values())
    return outcome


def kill_in_mid_release(owner, brokers):
    with owner.crowd(brokers, 400, 32) as crowd:
        lines = [crowd.stdout.readline() for _ in range(60)]
        for broker in brokers:
            broker.stop(signal.SIGKILL)
        lines += crowd.stdout
    granted = {line.split()[0] for line in lines if line.endswith(" granted\n")}
    assert 60 <= len(granted) < 400
    return granted


def test_a_broker_killed_in_mid_release_has_every_holder_in_its_ledger(owner):
    assert kill_in_mid_release(owner, [owner.serve()]) <= owner.holders()
    with owner.serve() as broker:
        assert only_outcome(owner, broker) == "granted"


def test_no_key_leaves_unless_the_ledger_has_it(owner):
    with owner.serve() as broker, closing(sqlite3.connect(owner.home / "broker.db")) as store:
        store.execute("CREATE TRIGGER full BEFORE INSERT ON broker_leases"
                      " BEGIN SELECT RAISE(ABORT, 'the disk is full'); END")
        assert "database is away" in only_outcome(owner, broker)
        assert "the disk is full" in broker.events("store_failed")[0]["reason"]
    assert owner.holders() == set()


def test_instances_share_postgresql_and_outlive_it_and_each_other(tmp_path, postgres):
    owner = Owner(tmp_path, f"[store]\ndatabase = {postgres.uri}\n")
    with owner.serve() as one, owner.serve() as other:
        served = outcomes(owner.crowd([one, other], 60, 8))
        assert set(served.values()) == {"granted"} and owner.holders() == served.keys()
        assert one.events("granted") and other.events("granted")
        owner("broker", "withdraw", "model")
        assert "withdrawn" in only_outcome(owner, one, other)
        owner("broker", "withdraw", "--undo", "model:1")
        owner("broker", "lease", "model", "--runs", "5")
        assert one.stop(signal.SIGTERM) == 0
        assert only_outcome(owner, one, other) == "granted"
        postgres.crash()
        assert "database is away" in only_outcome(owner, other)
        assert other.get("/healthz")[0] == 503
        postgres.start()
        wait_for(lambda: other.get("/healthz")[0] == 200)
        granted = kill_in_mid_release(owner, [other])
    postgres.crash()
    postgres.start()
    assert granted <= owner.holders()
    [version] = json.loads(owner("broker", "list", "--json"))["versions"]
    assert (version["runs"], version["seconds"]) == (5, 0)
    assert version["devices"] == len(owner.holders())

    stranger = Cody(tmp_path)
    config = "--config", owner.home / "broker.conf"
    assert "copy that owner's key" in stranger.refusal("broker", "serve", *config)
    stranger("seal", "key", "-o", "other.key")
    shutil.move(tmp_path / "other.key", stranger.home / "broker.key")
    assert "another key's" in stranger.refusal("broker", "serve", *config)


def test_a_maker_is_withdrawn_and_no_writer_of_the_database_can_allow_one(owner):
    maker = owner("seal", "id", "--key", "maker.key").strip()
    with owner.serve() as broker:
        owner("broker", "withdraw", "--anchor", maker)
        assert f"withdrawn the device's maker {maker}" == only_outcome(owner, broker).partition(
            " has ")[2]
        (owner.folder / "maker.key").unlink()
        intruder = owner("seal", "key", "-o", "maker.key").strip()
        with closing(sqlite3.connect(owner.home / "broker.db")) as store, store:
            store.execute("UPDATE broker_allowed SET id = ? WHERE kind = 'anchor'", [intruder])
        assert all("allowed neither" in outcome
                   for outcome in outcomes(owner.crowd([broker], 3, 3)).values())
        owner("broker", "allow", "--anchor", intruder)
        assert only_outcome(owner, broker) == "granted"


def exchange(broker, frame, protocol="cody-broker/1"):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    context.set_alpn_protocols([protocol])
    with context.wrap_socket(socket.create_connection(("127.0.0.1", broker.port), 20)) as link:
        link.sendall(frame)
        return link.makefile("rb").read()


def overhear_request(owner):
    """Stands in for the broker, with its TLS key, and returns what an allowed device sends."""
    seed = bytes.fromhex((owner.home / "broker.key").read_text().split()[1])
    scalar = hmac.digest(seed, b"cody broker tls" + bytes(33) + b"\1", "sha256")
    key = ec.derive_private_key(int.from_bytes(scalar, "big"), ec.SECP256R1())
    pem = owner.folder / "tls.pem"
    pem.write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
    pem.write_bytes(pem.read_bytes() + subprocess.check_output(
        ["openssl", "req", "-x509", "-key", pem, "-subj", "/CN=broker"]))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = SimpleNamespace(address=f"127.0.0.1:{server.getsockname()[1]}")
        with (owner.crowd([address], 1, 1),
              context.wrap_socket(server.accept()[0], server_side=True) as link,
              link.makefile("rb") as stream):
            return stream.read(int.from_bytes(stream.read(4), "little"))


def test_a_replayed_report_and_bad_requests_get_a_reason_and_no_key(tmp_path):
    owner = Owner(tmp_path, "[limits]\nhello_seconds = 1\n")
    request = overhear_request(owner)
    with owner.serve() as broker:
        for message, words in ((request, b"not made for this connection"),
                               (request[:-1] + bytes([request[-1] ^ 1]), b"changed after"),
                               (b"\xff\xff", b"malformed"), (bytes(5000), b"too long")):
            assert words in exchange(broker, len(message).to_bytes(4, "little") + message)
        assert b"took too long" in exchange(broker, b"\1")
        with pytest.raises(ssl.SSLError):
            exchange(broker, b"", "cody/1")
        assert broker.metric('broker_requests_total{result="refused"}') == 5
        assert only_outcome(owner, broker) == "granted"


def test_commands_that_start_together_make_one_key(cody):
    started = [subprocess.Popen([CODY, "broker", "allow", "--anchor", f"{i:064}"], env=cody.env)
               for i in range(6)]
    assert [process.wait() for process in started] == [0] * 6
    listed = json.loads(cody("broker", "list", "--json"))
    assert len(listed["allowed"]) == 6
    assert listed["owner"] == [{"id": cody("seal", "id", "--key", "home/broker.key").strip()}]


def test_versions_only_rise_and_a_failure_leaves_none(owner):
    cody = typed_by(owner)
    assert cody(*PUBLISH, "--name", "model", "--version", "7", "--lease", "12 Hours", "-o",
                "b") == "published model:7\n"
    assert "at version 7 already" in cody.refusal(*PUBLISH, "--name", "model", "--version", "3",
                                                  "-o", "b")
    assert "No space" in cody.refusal(*PUBLISH, "--name", "model", "-o", "/dev/full")
    assert "overwrite" in cody.refusal(*PUBLISH, "--name", "model", "-o", "root.crt")
    assert [(version["version"], version["seconds"]) for version in json.loads(
        cody("broker", "list", "--json"))["versions"]] == [(1, 7 * 86400), (7, 12 * 3600)]
    assert re.search(r"^  model +7 +leased", cody("broker", "list", "model:7"), re.M)


@pytest.fixture(scope="module")
def typist(tmp_path_factory):
    return typed_by(Owner(tmp_path_factory.mktemp("typist"), ""))


@pytest.mark.parametrize("arguments, status, words", [
    (["withdraw", "modle"], 1, "no model called modle"),
    (["withdraw", "model:2"], 1, "no such version"),
    (["withdraw", "--undo", "--device", "0" * 64], 1, "is not withdrawn"),
    (["withdraw"], 2, "name a model"),
    (["withdraw", "model", "--measurement", MEASUREMENT], 2, "name a model"),
    (["withdraw", "x'; DROP TABLE"], 2, "cannot name a model"),
    (["allow"], 2, "give an --anchor"),
    (["allow", "--anchor", "c0de"], 2, "64 hexadecimal digits"),
    (["allow", "--runs", "1"], 2, "--runs is not an option"),
    (["lease", "model"], 2, "give --runs"),
    (["lease", "model", "--runs", "0"], 2, "--runs"),
    *((["lease", "model", "--lease", text], 2, "a whole number and a unit")
      for text in ("7", "1.5h", "1M", "1 month", "-1d", "0s", "9" * 30 + "d")),
    ([*PUBLISH[1:], "-o", "b"], 2, "--name is missing"),
    ([*PUBLISH[1:], "--broker", "0.0.0.0:1"], 2, "where devices reach"),
    (["open"], 2, "unknown broker command"),
])
def test_a_wrong_command_gets_one_line(typist, arguments, status, words):
    assert words in typist.refusal("broker", *arguments, status=status)


def test_a_wrong_home_or_configuration_is_refused(cody):
    assert "check $CODY_HOME" in cody.refusal("broker", "withdraw", "model")
    cody("fleet", "init")
    for settings, words in (("[store]\ndatabase = store.db\n", "a recording cloud's"),
                            ("[pools]\nwarm = 1\n", "a broker has no setting")):
        (cody.home / "broker.conf").write_text(settings)
        assert words in cody.refusal("broker", "serve")
    assert not (cody.home / "broker.key").exists()


def test_the_example_configuration_has_every_setting(tmp_path):
    text = (ROOT / "deploy/broker.conf").read_text()
    code = (ROOT / "cloud/node/config.c").read_text()
    table = re.search(r"broker_keys\[\] = {(.*?)}", code, re.S)
    assert re.findall(r"^#? ?(\w+) = ", text, re.M) == re.findall(r'"(\w+)"', table[1])
    with Broker(CODY, tmp_path / "home", re.sub(r"(?m)^monitor.*", "", text)) as broker:
        assert broker.get("/healthz") == (200, "ok\n")
