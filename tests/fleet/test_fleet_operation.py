"""The queue, the drain, monitoring, and a crowd."""
import json
import os
import shutil
import signal
import socket
import subprocess
import time
import urllib.request
from contextlib import ExitStack, suppress

import pytest

import fleet_wire as wire
from bench.node import mib, wait_for
from bench.postgres import free_port
from fleet_rig import Cloud
from harness import BUILD

PROFILES = ["sim:g57-mt8192", "sim:g57-mt8395", "sim:g57-mt8390", "sim:g57-a523"]


def occupy(cloud, device, hello):
    """A request that never answers, and so keeps its place."""
    link = wire.connect(cloud, device.pem())
    wire.send(link, wire.HELLO, hello)
    return link


def test_a_full_node_says_busy_and_the_client_comes_back_when_told(tmp_path):
    settings = "preempt_seconds = 600\n[limits]\nruns = 1\nqueue = 1\nper_device = 2\n"
    with Cloud(tmp_path, settings) as cloud:
        hog, patient = cloud.device("a", "hog"), cloud.device("a", "patient")
        hello = wire.capture_hello(cloud, hog)
        with ExitStack() as links:
            for gauge in ("running", "waiting"):
                links.enter_context(occupy(cloud, hog, hello))
                wait_for(lambda: cloud.metric(gauge))
            with occupy(cloud, hog, hello) as third:
                refusal = wire.receive(third)[1]
            assert b"this device's other requests" in refusal[wire.REASON]
            assert refusal[wire.RETRY_AFTER_MS] > 0
            recording = patient.start()
            wait_for(lambda: cloud.results("busy") == 2)
            assert "queue is full" in cloud.events("busy")[1]["reason"]
            wait_for(lambda: [(node["running"], node["waiting"])
                              for node in cloud.status()["nodes"]] == [(1, 1)])
        assert patient.finish(recording)["seconds"] > 2  # the least that it can have been told
        assert cloud.results("recorded") == 1


def test_a_tenant_that_sits_on_every_vm_has_to_give_one_up(tmp_path):
    with Cloud(tmp_path, "[limits]\nruns = 2\nqueue_seconds = 2\n") as cloud:
        hog, other = cloud.device("hog", "1"), cloud.device("other", "1")
        hello = wire.capture_hello(cloud, hog)
        with occupy(cloud, hog, hello), occupy(cloud, hog, hello):
            wait_for(lambda: cloud.metric("running") == 2)
            other.record()
            assert [event["tenant"] for event in cloud.events("preempted")] == ["hog"]


def test_a_drain_finishes_the_runs_in_progress_and_sends_the_rest_away(tmp_path, gpu):
    with Cloud(tmp_path, "preempt_seconds = 600\n[limits]\nruns = 1\n", gpu) as cloud:
        device = cloud.device("a", "1")
        hello = wire.capture_hello(cloud, device)
        device.record(length=5)  # which leaves a warm VM
        recording, vm = cloud.hold_run(device, "--link", "cellular")
        with occupy(cloud, device, hello) as waiting:
            wait_for(lambda: cloud.metric("waiting"))
            cloud.process.terminate()
            assert "stopping" in wire.refusal(waiting)
        assert cloud.get("/healthz")[0] == 503
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.1", cloud.port))
        os.kill(vm, signal.SIGCONT)
        device.finish(recording)
        assert cloud.process.wait(60) == 0
        assert cloud.status()["nodes"] == [] and cloud.status()["tenants"][0]["recordings"] == 2

    with Cloud(tmp_path, "drain_seconds = 1\n") as cloud:
        wait_for(lambda: cloud.metric("warm_vms"))  # for the GPU that it has served before
        with occupy(cloud, device, {**hello, 6: 1}) as endless:
            wait_for(lambda: cloud.metric("running"))
            vms = cloud.vms()
            assert cloud.stop(signal.SIGTERM) == 0
            assert "stopping" in wire.refusal(endless)
        assert not [vm for vm in vms if os.path.exists(f"/proc/{vm}")]


def test_a_private_cloud_is_quiet_and_ends_with_its_input(cody):
    done = subprocess.run([BUILD / "bin" / "cody-cloud", "private"], env=cody.env, input="",
                          capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, "") and int(done.stdout) > 0


def test_the_monitor_answers_beside_an_idle_connection(tmp_path):
    with Cloud(tmp_path) as cloud:
        with socket.create_connection(("127.0.0.1", int(cloud.monitor.split(":")[1]))):
            assert cloud.get("/healthz") == (200, "ok\n")
            assert cloud.get("/../node.pem")[0] == 404
            assert cloud.metric("keys_expiry_timestamp_seconds") > time.time() + 360 * 86400


@pytest.mark.long
@pytest.mark.skipif(not shutil.which("prometheus"), reason="Prometheus is not installed")
def test_prometheus_scrapes_the_metrics(tmp_path):
    address = f"127.0.0.1:{free_port()}"

    def query(expression):
        with suppress(OSError), urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                f"http://{address}/api/v1/query?query={expression}") as response:
            return [row["value"][1] for row in json.load(response)["data"]["result"]]

    with Cloud(tmp_path) as cloud:
        cloud.device("a", "1").record()
        subprocess.run(["promtool", "check", "metrics"], input=cloud.get("/metrics")[1], text=True,
                       check=True)
        (tmp_path / "prometheus.yml").write_text(json.dumps({"scrape_configs": [{
            "job_name": "cody", "scrape_interval": "1s",
            "static_configs": [{"targets": [cloud.monitor]}]}]}))
        with subprocess.Popen(["prometheus", "--config.file=prometheus.yml",
                               "--storage.tsdb.path=data",
                               f"--web.listen-address={address}"], cwd=tmp_path) as prometheus:
            try:
                wait_for(lambda: query("sum(cody_requests_total)") == ["1"])
                assert query("up") == query("cody_recording_seconds_count") == ["1"]
            finally:
                prometheus.terminate()


def at_rest(cloud):
    """The node's descriptors and files, once it has only its warm VMs."""
    wait_for(lambda: cloud.metric("warm_vms") == len(cloud.vms()) == len(PROFILES)
             and not cloud.metric("connections"))
    return min(cloud.descriptors() for _ in range(50)), sorted(os.listdir(cloud.home))


def serve_crowd(cloud, devices):
    """All record at once, each its own plan. Returns the most VMs that were seen together."""
    runs = [device.start("--fresh", "--timeout", 3000, length=10 + n)
            for n, device in enumerate(devices)]
    most = 0
    while any(run.poll() is None for run in runs):
        most = max(most, sum(mib(vm, "Rss") > 0 for vm in cloud.vms()))
        time.sleep(0.25)
    for n, device in enumerate(devices):
        device.finish(runs[n], length=10 + n)
    return most


@pytest.mark.parametrize("count, waves", [(12, 2), (100, 3)])
@pytest.mark.long
def test_a_crowd_is_served_and_leaves_nothing_behind(tmp_path, count, waves):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    settings = f"[limits]\nruns = 3\nqueue = {count // 3}\n"
    with Cloud(tmp_path, settings, TMPDIR=str(scratch)) as cloud:
        devices = [cloud.device(f"tenant{n % 3}", str(n), PROFILES[n % len(PROFILES)])
                   for n in range(count)]
        for device in devices[:len(PROFILES)]:
            device.record()
        before, memory = at_rest(cloud), [mib(cloud.pid, "Anonymous")]
        for _ in range(waves):
            # A VM that has been killed may be seen for a moment beside the one in its place.
            assert serve_crowd(cloud, devices) <= 2 * 3 + len(PROFILES)
            wait_for(lambda: at_rest(cloud) == before, 20)
            memory.append(mib(cloud.pid, "Anonymous"))
        print("the node's MiB, before and after each wave:", memory)
        assert memory[1] < memory[0] + 16
        assert max(memory[2:]) < memory[1] + 3
        assert len({event["plan"] for event in cloud.events("recorded")}) == count + 1
        assert cloud.results("recorded") == waves * count + len(PROFILES)
        assert cloud.results("busy") and not list(scratch.iterdir())
