"""Peers and guests that misbehave, each beside a device that is served."""
import os
import signal
import socket
import struct
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

import fleet_wire as wire
from bench.node import peak_mib, wait_for
from fleet_rig import Cloud
from harness import assert_confined

SETTINGS = "[limits]\nplan_mib = 1\nhandshake_seconds = 8\nhello_seconds = 8\nsilence_seconds = 8\n"


@pytest.fixture(scope="module")
def cloud(tmp_path_factory, gpu):
    with Cloud(tmp_path_factory.mktemp("limits"), SETTINGS, gpu) as node:
        node.honest, node.rogue = node.device("good", "one"), node.device("rogue", "one")
        node.hello = wire.capture_hello(node, node.rogue, "--fresh")
        node.honest.record()
        yield node


@pytest.fixture
def bystander(cloud):
    """Records during the test."""
    recording = cloud.honest.start("--fresh", "--link", "cellular")
    yield
    assert cloud.honest.finish(recording)["mispredictions"] == 0


def answer_to(cloud, data):
    with wire.connect(cloud, cloud.rogue.pem()) as link:
        link.sendall(data)
        return wire.refusal(link)


def hello_with(cloud, changes):
    return wire.frame(wire.encode({wire.HELLO: wire.encode({**cloud.hello, **changes})}))


def trickle(link, data):
    """Sends a byte now and then, until the cloud speaks or hangs up."""
    link.settimeout(0.2)
    for byte in data:
        link.send(bytes([byte]))
        with suppress(TimeoutError):
            return link.recv(1000)
    pytest.fail("the cloud waited for all of it")


def test_silent_and_trickling_peers_are_timed_out(cloud, bystander):
    def plain(data):
        with socket.create_connection(("127.0.0.1", cloud.port), 60) as link:
            with suppress(ConnectionError):
                return trickle(link, data) if data else link.recv(1)
            return b""

    def slow_hello():
        with wire.connect(cloud, cloud.rogue.pem()) as link:
            return trickle(link, hello_with(cloud, {}))

    with ThreadPoolExecutor(5) as pool:
        in_handshake = [pool.submit(plain, data)
                        for data in (b"", b"\x16\x03\x01\x02\x00" + bytes(400))]
        no_hello, trickled = pool.submit(answer_to, cloud, b""), pool.submit(slow_hello)
        no_answer = pool.submit(answer_to, cloud, hello_with(cloud, {}))
    assert [peer.result() for peer in in_handshake] == [b"", b""]
    assert "took too long" in no_hello.result() and b"took too long" in trickled.result()
    assert "silent for 8 s" in no_answer.result()


def test_oversized_and_malformed_messages_are_refused_in_little_memory(cloud, bystander):
    before = peak_mib(cloud.pid)
    bomb = zlib.compress(bytes(200 << 20))
    assert "4294967295 bytes is over" in answer_to(cloud, b"\xff" * 4)
    assert "over this cloud's limit" in answer_to(cloud, wire.frame(bytes(8 << 20)))
    assert "plan is larger than" in answer_to(cloud, hello_with(cloud, {wire.PLAN: bomb}))
    assert "malformed" in answer_to(cloud, wire.frame(b"\x78\x00" * (1 << 19)))
    assert "out of turn" in answer_to(cloud, wire.frame(wire.encode({wire.ANSWER: b""})))
    assert "out of turn" in answer_to(cloud, hello_with(cloud, {}) * 2)
    assert "protocol version 99" in answer_to(cloud, hello_with(cloud, {1: 99}))
    assert "plan" in answer_to(cloud, hello_with(cloud, {wire.PLAN: zlib.compress(b"rubbish")}))
    assert peak_mib(cloud.pid) < before + 20


def test_an_unsupported_gpu_is_named_and_gets_no_vm(cloud):
    def claim(gpu_id, soc):
        gpu = struct.pack("<I", gpu_id) + cloud.hello[wire.GPU][4:-17] + soc.ljust(17, b"\0")
        return answer_to(cloud, hello_with(cloud, {wire.GPU: gpu}))

    before = cloud.metric('vms_total{from="new"}')
    assert "Mali-G71 (GPU_ID 60a00002) in hikey960 is not" in claim(0x60a00002, b"hikey960")
    assert "(GPU_ID 12340000) in mt8192 is not supported" in claim(0x12340000, b"mt8192")
    assert "in ../x?y is not supported" in claim(0x90930000, b"../x\ny")
    assert "that SoC has no valhall GPU" in claim(0x90930000, b"rk3566")
    assert "that model is not a valhall GPU" in claim(0xa8670005, b"mt8192")
    assert "that SoC has no valhall GPU" in claim(0x90930000, b"rk3588")
    claim(0x90930000, b'"\xff')
    wait_for(lambda: 'in "? is not supported' in cloud.events("refused")[-1]["reason"])
    assert cloud.metric('vms_total{from="new"}') == before


def test_a_client_that_lies_about_its_gpu_or_its_reads_gets_no_signature(cloud, bystander):
    def about_gpu(kind, fields):
        if kind == wire.HELLO:
            fields[wire.GPU] = b"\x10" + fields[wire.GPU][1:]  # another revision in GPU_ID

    def about_reads(kind, fields):
        if kind == wire.ANSWER and fields.get(wire.RESULTS, b"").startswith(b"\0"):
            fields[wire.RESULTS] = b"\1" + fields[wire.RESULTS][1:]

    def about_the_log(kind, fields):
        if kind == wire.ANSWER and wire.DIGEST in fields:
            fields[wire.DIGEST] = bytes(32)

    for lie, words in ((about_gpu, "hello said"), (about_reads, "the cloud says"),
                       (about_the_log, "nothing is signed")):
        liar = wire.Liar(cloud, cloud.rogue, lie)
        line = cloud.rogue.is_refused(cloud=liar.address)
        assert words in line and "silent" not in line
    assert cloud.sql("SELECT DISTINCT tenant FROM histories") == [("good",)]


def test_a_vm_is_confined_serves_one_client_and_is_then_gone(cloud):
    vm = cloud.warm_vm()
    assert_confined(vm)
    held = [os.readlink(path) for path in Path(f"/proc/{vm}/fd").iterdir()]
    assert not [name for name in held if str(cloud.home) in name]
    assert sum(name.startswith("socket:") for name in held) <= 3  # its console, twice, and monitor
    before = cloud.metric('vms_total{from="pool"}')
    cloud.honest.record("--fresh")
    assert cloud.metric('vms_total{from="pool"}') == before + 1
    assert cloud.warm_vm() != vm and not Path(f"/proc/{vm}").exists()


def test_a_guest_that_writes_rubbish_into_its_ring_harms_only_its_own_run(cloud):
    victim, vm = cloud.hold_run(cloud.rogue, "--fresh", "--mode", "naive")
    ring = next(path for path in Path(f"/proc/{vm}/fd").iterdir() if "ring" in os.readlink(path))
    with open(ring, "r+b", buffering=0) as memory:
        bystander = cloud.honest.start("--fresh")
        # The guest and the node take turns, so that each batch waits in the ring to be spoiled.
        while victim.poll() is None:
            os.kill(cloud.pid, signal.SIGSTOP)
            with suppress(ProcessLookupError):
                os.kill(vm, signal.SIGCONT)
                time.sleep(0.02)
                os.kill(vm, signal.SIGSTOP)
            os.pwrite(memory.fileno(), b"\xa5" * 4096, 2048)  # cody_ring's batch
            os.kill(cloud.pid, signal.SIGCONT)
            time.sleep(0.02)
    assert victim.returncode == 1 and "rubbish into the ring" in victim.communicate()[1]
    cloud.honest.finish(bystander)


def test_a_killed_vm_ends_in_a_retry(cloud):
    failed = cloud.results("failed")
    recording, vm = cloud.hold_run(cloud.honest, "--fresh")
    os.kill(vm, signal.SIGKILL)
    cloud.honest.finish(recording)
    assert cloud.results("failed") == failed + 1
    idle = cloud.warm_vm()
    os.kill(idle, signal.SIGKILL)
    wait_for(lambda: cloud.events("spare_failed"))
    assert cloud.warm_vm() != idle


def test_strangers_that_fill_the_connections_do_not_keep_a_device_out(tmp_path):
    with Cloud(tmp_path, "[limits]\nconnections = 8\nhandshake_seconds = 600\n") as cloud:
        device = cloud.device("good", "one")
        strangers = [socket.create_connection(("127.0.0.1", cloud.port), 60) for _ in range(30)]
        assert strangers[21].recv(1) == b"" and cloud.metric("connections") == 8
        device.record()
        for stranger in strangers:
            stranger.close()


def test_a_device_that_asks_too_often_is_told_when_to_return_and_others_are_served(tmp_path):
    with Cloud(tmp_path, "[limits]\nper_minute = 1\n") as cloud:
        eager, other = cloud.device("good", "eager"), cloud.device("good", "other")
        renew = "enroll", "--cloud", cloud.address, "--renew"
        eager(*renew)
        with wire.connect(cloud, eager.pem()) as link:
            assert 0 < wire.receive(link)[1][wire.RETRY_AFTER_MS] <= 60_000
        assert "limit of 1 requests a minute" in eager.refusal(*renew)
        assert "limit of 1 requests a minute" in eager.is_refused("--timeout", 1)
        other.record()


def test_the_limits_on_a_run_reach_the_user(tmp_path):
    with Cloud(tmp_path, "family = valhall\n[limits]\nrun_seconds = 1\n") as cloud:
        device = cloud.device("good", "one")
        assert "took over 1 s" in device.is_refused("--mode", "naive", "--link", "100,10")
        assert "serves valhall GPUs" in device.is_refused("--gpu", "sim:g52-rk3566",
                                                          "--sim", "timing")
        wait_for(lambda: not cloud.vms())
