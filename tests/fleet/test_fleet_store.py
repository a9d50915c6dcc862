"""History, stored recordings and the seed, in SQLite and in PostgreSQL."""
import hashlib
import json
import os
import signal
import sqlite3
import zlib
from contextlib import closing

import pytest

from bench.node import children, wait_for
from bench.postgres import Postgres
from fleet_rig import GPU_IDS, Cloud
from varint import varints


@pytest.fixture(params=["sqlite", "postgresql"])
def store(request):
    """The start of a configuration."""
    if request.param == "sqlite":
        return "[store]\n"
    return f"[store]\ndatabase = {request.getfixturevalue('postgres').uri}\n"


def approve(cloud, tenant):
    listing = cloud.fleet("seed", "--tenant", tenant)
    cloud.fleet("seed", "--tenant", tenant, "--approve", listing.split()[-1])
    return listing


def served(cloud, device, *options, length=4):
    """Records, and says how the cloud met the request."""
    before = {result: cloud.results(result) for result in ("recorded", "stored", "shared")}
    device.record(*options, length=length)
    device.check(length=length)
    (result,) = (result for result in before if cloud.results(result) > before[result])
    return result


def body_of(device):
    return json.loads(device("inspect", "4.cody", "--json"))["body_sha256"]


def test_a_recording_is_shared_only_over_the_seed_and_after_a_dry_run(tmp_path, store, gpu):
    with Cloud(tmp_path, store, gpu) as cloud:
        first, second, third = (cloud.device("acme", name) for name in ("1", "2", "3"))
        assert served(cloud, first) == "recorded"
        original = body_of(first)
        assert served(cloud, first) == "stored" and body_of(first) == original
        assert first.stats()["blocking_round_trips"] == first.stats()["gpu_locked_seconds"] == 0
        assert first.stats()["jobs"] == 1

        assert f"read GPU_ID (0): {GPU_IDS[gpu]:#x}" in approve(cloud, "acme")
        assert "as it is now" in cloud.operator.refusal("fleet", "seed", "--tenant", "acme",
                                                        "--approve", "0" * 32)
        assert served(cloud, second) == "recorded"  # the first's was made without a seed
        assert served(cloud, third) == "shared" and body_of(third) == original
        assert third.stats()["blocking_round_trips"] == 1
        assert third.stats()["gpu_locked_seconds"] > 0
        assert "acme/3" in third("inspect", "4.cody")

        newcomer = cloud.device("other", "2")
        assert served(cloud, newcomer) == "recorded"
        assert newcomer.stats()["blocking_round_trips"] == 1  # by the seed alone
        cloud.fleet("seed", "--undo")
        assert served(cloud, third) == "recorded"
        assert cloud.metric("store_errors_total") == 0


def test_history_is_bounded_per_tenant(tmp_path, store):
    with Cloud(tmp_path, store + "histories = 1\n[pools]\ngpus = 1\n") as cloud:
        many, one = cloud.device("many", "1"), cloud.device("one", "1")
        one.record()
        many.record()
        many.record("--gpu", "sim:g57-mt8395")
        cloud.await_recordings("many", 2)
        assert [row["histories"] for row in cloud.status()["tenants"]] == [1, 1]
        assert "in mt8395" in cloud.fleet("seed", "--tenant", "many")
        assert cloud.metric("pools") == 1


def poisoned(history):
    """Every job interrupt's status as no GPU gives it: what a consistent liar would teach."""
    entries = [history[at:at + 13] for at in range(4, len(history), 13)]
    assert any(entry[:2] == b"\x10\x10" for entry in entries)  # JOB_INT_JS_STATE
    return history[:4] + b"".join(
        entry[:8] + b"\x04\0\0\0\xff" if entry[:2] == b"\x10\x10" else entry for entry in entries)


def test_one_tenants_lies_change_nothing_for_another(tmp_path, gpu):
    with Cloud(tmp_path, gpu=gpu) as cloud:
        liar, honest = cloud.device("liar", "1"), cloud.device("honest", "1")
        honest.record()
        original = body_of(honest)
        cloud.await_recordings("honest", 1)
        (history,), = cloud.sql("SELECT history FROM histories")
        cloud.sql("INSERT INTO histories SELECT 'liar', gpu, image, used, ? FROM histories",
                  poisoned(history))
        stats = honest.record("--fresh")
        assert (stats["mispredictions"], stats["blocking_round_trips"]) == (0, 1)
        assert liar.record()["mispredictions"] > 0
        assert body_of(honest) == body_of(liar) == original


def test_what_differs_from_the_seed_or_from_the_gpu_is_not_shared(tmp_path, gpu):
    with Cloud(tmp_path, gpu=gpu) as cloud:
        first, second, third = (cloud.device("acme", name) for name in ("1", "2", "3"))
        first.record()
        cloud.await_recordings("acme", 1)
        approve(cloud, "acme")
        (seed,), = cloud.sql("SELECT history FROM histories WHERE tenant = ''")
        cloud.sql("UPDATE histories SET history = ? WHERE tenant = ''", poisoned(seed))
        second.record()
        cloud.await_recordings("acme", 2)
        assert cloud.sql("SELECT DISTINCT seed FROM recordings") == [(b"",)]

        cloud.sql("UPDATE histories SET history = ? WHERE tenant = ''", seed)
        body = zlib.decompress(cloud.sql("SELECT body FROM recordings")[0][0])
        wrong = body.replace(varints(GPU_IDS[gpu]), varints(GPU_IDS[gpu] + 0x10))
        assert wrong != body
        cloud.sql("UPDATE recordings SET seed = ?, digest = ?, body = ?",
                  hashlib.sha256(seed).digest(), hashlib.sha256(wrong).digest(),
                  zlib.compress(wrong))
        assert served(cloud, third) == "recorded"
        assert "does not fit this GPU" in cloud.events("failed")[0]["reason"]


def test_damaged_rows_count_as_absent_and_old_ones_make_room(tmp_path):
    with Cloud(tmp_path, "[store]\nrecordings_mib = 1\n") as cloud:
        device = cloud.device("acme", "1")
        device.record()
        cloud.await_recordings("acme", 1)
        for tenant, plan, used in (("acme", "old", 1), ("acme", "newer", 2), ("other", "old", 1)):
            cloud.sql("INSERT INTO recordings SELECT ?, gpu, image, ?, device, seed, ?, 600000,"
                      " counts, digest, body FROM recordings LIMIT 1", tenant, plan, used)
        cloud.sql("UPDATE recordings SET body = ?", zlib.compress(b"something else"))
        cloud.sql("UPDATE histories SET history = x'0102'")
        assert served(cloud, device) == "recorded"
        cloud.await_recordings("acme", 2)
        assert cloud.sql("SELECT tenant, plan FROM recordings WHERE used < 3 ORDER BY tenant") == [
            ("acme", "newer"), ("other", "old")]


def test_a_node_records_without_saving_while_its_database_is_locked(tmp_path):
    with Cloud(tmp_path) as cloud, closing(sqlite3.connect(cloud.home / "store.db")) as lock:
        device, thief = cloud.device("acme", "1"), cloud.device("acme", "thief")
        cloud.fleet("revoke", "--device", "thief")
        lock.execute("BEGIN EXCLUSIVE")
        wait_for(lambda: cloud.events("store_away"))
        assert served(cloud, device) == "recorded"
        assert "revoked" in thief.is_refused()
        assert (cloud.metric("store_up"), cloud.get("/healthz")[0]) == (0, 200)
        lock.rollback()
        wait_for(lambda: cloud.events("store_back"))
        assert served(cloud, device) == "recorded"
        cloud.await_recordings("acme", 1)


def test_a_node_passes_over_a_standby_and_returns_to_the_primary(tmp_path, postgres):
    standby = Postgres(postgres)
    uri = f"postgresql://cody@127.0.0.1:{postgres.port},127.0.0.1:{standby.port}/postgres"
    try:
        with Cloud(tmp_path, f"[store]\ndatabase = {uri}\noutage_seconds = 0\n") as cloud:
            cloud.device("acme", "before")
            postgres.crash()
            wait_for(lambda: cloud.get("/healthz")[0] == 503, 30)
            postgres.start()
            wait_for(lambda: cloud.get("/healthz")[0] == 200 and cloud.metric("store_up"), 30)
            cloud.device("acme", "after")
    finally:
        standby.remove()


def test_two_nodes_share_what_they_know_and_outlive_their_database(tmp_path, postgres, cody):
    store = f"[store]\ndatabase = {postgres.uri}\n"
    with Cloud(tmp_path / "a", store) as a:
        assert "another root" in cody.refusal("serve", "--config", a.home / "cloud.conf",
                                              "--listen", "127.0.0.1:0", timeout=60)
        a.fleet("certify", "-o", tmp_path / "b.pem")
        with Cloud(tmp_path / "b", f"keys = ../../b.pem\n{store}outage_seconds = 0\n") as b:
            device, thief = a.device("acme", "1"), a.device("acme", "thief")
            assert device.record()["blocking_round_trips"] > 2
            a.await_recordings("acme", 1)
            assert device.record(length=5, cloud=b.address)["blocking_round_trips"] == 1
            b.fleet("revoke", "--device", "thief")
            assert "revoked" in thief.is_refused()
            assert len({node["node"] for node in a.status()["nodes"]}) == 2
            assert not list(b.home.rglob("*.pem"))

            recording, vm = a.hold_run(device, "--fresh", "--link", "cellular")
            postgres.crash()
            os.kill(vm, signal.SIGCONT)
            device.finish(recording)
            device.record(length=6)
            assert "revoked" in thief.is_refused()
            wait_for(lambda: b.get("/healthz")[0] == 503)
            postgres.start()
            wait_for(lambda: b.get("/healthz")[0] == 200 and a.metric("store_up"))
            assert served(a, device) == "stored"

            backends = children(postgres.process.pid)
            try:
                for backend in backends:
                    os.kill(backend, signal.SIGSTOP)
                device.record(length=7)
            finally:
                for backend in backends:
                    os.kill(backend, signal.SIGCONT)
