"""A node whose VMs are all taken, and what a client hears while it waits."""
import json
import os
import pty
import signal
import subprocess
from contextlib import ExitStack, contextmanager, suppress

import pytest

import fleet_wire as wire
from bench.node import slow_plan, wait_for
from fleet_rig import Cloud
from harness import BUILD, CODY, body_of

# Steps of a kernel: one that compiles for some seconds, and one that outlasts any test.
SLOW, ENDLESS = 300, 5000


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    """With the default limits of a machine with one core."""
    with Cloud(tmp_path_factory.mktemp("load"), "[limits]\nruns = 2\n") as made:
        made.devices = {name: made.device(*name) for name in ("a1", "a2", "a3", "b1")}
        made.hello = wire.capture_hello(made, made.devices["a1"], "--fresh")
        made.devices["a1"].record()
        yield made


@pytest.fixture
def cloud(node):
    wait_for(lambda: not node.metric("connections"))
    node.forget_events()
    return node


def outcomes(cloud, result):
    return [event["tenant"] + event["device"] for event in cloud.events(result)]


@contextmanager
def slow_recording(device, steps, *options, name="slow", **streams):
    command = [CODY, "record", slow_plan(device.folder, steps), "-o", f"{name}.cody", "--fresh",
               *map(str, options or ("--cloud", device.cloud))]
    with subprocess.Popen(command, cwd=device.folder, env=device.env, text=True,
                          **{"stderr": subprocess.PIPE, **streams}) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize("holders, other", [("a1 a1", "b1"), ("a1 a1", "a2"), ("a1 a2", "a3")])
def test_a_small_request_gets_past_slow_compilations_and_the_oldest_goes_on(cloud, holders, other):
    with ExitStack() as stack:
        runs = []
        for name in holders.split():
            runs.append(stack.enter_context(slow_recording(cloud.devices[name], ENDLESS)))
            wait_for(lambda: cloud.metric("running") == len(runs))
        cloud.devices[other].record("--fresh", "--timeout", 30)
        assert outcomes(cloud, "preempted") == holders.split()[1:]
        assert outcomes(cloud, "recorded") == [other] and not cloud.events("busy")
        wait_for(lambda: cloud.metric('tenant_running{tenant="a"}') == 2)
        assert [run.poll() for run in runs] == [None, None]


@contextmanager
def frozen_client(cloud, name):
    """It has been asked for something, and never answers."""
    with wire.connect(cloud, cloud.devices[name].pem()) as link:
        wire.send(link, wire.HELLO, {**cloud.hello, wire.MODE: wire.NAIVE})
        while wire.receive(link)[0] != wire.BATCH:
            pass
        yield


def test_a_small_request_gets_past_frozen_clients_of_its_own_tenant(cloud):
    with frozen_client(cloud, "a1"), frozen_client(cloud, "a1"):
        cloud.devices["a2"].record("--fresh", "--timeout", 30)
        assert outcomes(cloud, "preempted") == ["a1"] and not cloud.events("busy")


def test_a_frozen_client_loses_its_vm_before_a_newer_one_that_is_at_work(cloud):
    with frozen_client(cloud, "a3"), slow_recording(cloud.devices["a1"], ENDLESS):
        wait_for(lambda: cloud.metric("running") == 2)
        cloud.devices["a2"].record("--fresh", "--timeout", 30)
        assert outcomes(cloud, "preempted") == ["a3"]
        assert "stalled" in cloud.events("preempted")[0]["reason"]


def test_a_preempted_recording_finishes_though_it_has_run_for_longer_than_its_timeout(cloud):
    device = cloud.devices["a1"]
    with slow_recording(device, ENDLESS):
        wait_for(lambda: cloud.metric("running"))
        long = device.start("--fresh", "--timeout", 4, "--mode", "md", "--link", "200,100")
        wait_for(lambda: cloud.metric("running") == 2)
        cloud.devices["b1"].record("--fresh")
        assert device.finish(long)["attempts"] == 2
    assert outcomes(cloud, "preempted") == ["a1"] and outcomes(cloud, "recorded") == ["b1", "a1"]


def read_until(terminal, words):
    """All that was shown, up to these words or the program's end."""
    shown = ""
    with suppress(OSError):
        while words not in shown:
            shown += os.read(terminal, 1000).decode()
    return shown


@contextmanager
def on_terminal(device, steps, *options):
    ours, theirs = pty.openpty()
    with slow_recording(device, steps, *options, stderr=theirs) as process, open(ours):
        os.close(theirs)
        yield process, ours


def test_progress_outlasts_the_timeout_and_changes_nothing_in_the_recording(cloud):
    device, heard = cloud.devices["a1"], []

    def record(name, address):
        with slow_recording(device, SLOW, "--cloud", address, "--stats", f"{name}.json",
                            "--timeout", 2 if name == "told" else 300, name=name) as process:
            assert process.communicate()[1] == "" and process.returncode == 0
        stats = json.loads((device.folder / f"{name}.json").read_text())
        return body_of(device.folder / f"{name}.cody"), stats["blocking_round_trips"]

    def without_progress(kind, fields):
        if kind == wire.HELLO:
            del fields[wire.PROGRESS_MS]

    untold = wire.Liar(cloud, device, without_progress, hear=lambda kind, _: heard.append(kind))
    assert record("told", cloud.address) == record("untold", untold.address)
    assert set(heard) == {wire.BATCH, wire.SIGNED}


def test_a_terminal_shows_each_stage_and_a_stopped_guest_ends_in_the_timeout(cloud):
    device = cloud.devices["a2"]
    with ExitStack() as stack:
        for _ in range(2):
            stack.enter_context(slow_recording(cloud.devices["a1"], ENDLESS))
        wait_for(lambda: cloud.metric("running") == 2)
        process, terminal = stack.enter_context(
            on_terminal(device, ENDLESS, "--cloud", cloud.address, "--timeout", 2))
        shown = read_until(terminal, "compiling the kernels")
        assert shown.index("Waiting for a VM") < shown.index("starting a VM")
        assert "compiling the kernels" in shown
        with ExitStack() as stopped:
            for vm in cloud.vms():
                os.kill(vm, signal.SIGSTOP)
                stopped.callback(resume, vm)
            assert "silent for 2 s" in read_until(terminal, "silent for 2 s")
        assert process.wait(60) == 1


def resume(pid):
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGCONT)


def outlasts_its_timeout(device, *options):
    with on_terminal(device, ENDLESS, "--timeout", 2, *options) as (process, terminal):
        assert "compiling the kernels" in read_until(terminal, "compiling the kernels")
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(3)


def test_a_private_cloud_sends_progress(cloud):
    outlasts_its_timeout(cloud.stranger("private"))


def test_the_trusted_client_passes_progress_on(cloud):
    device, trusted = cloud.stranger("tee"), ("--tee", "--daemon", "socket")
    with subprocess.Popen([BUILD / "bin/gpushimd", "--socket", "socket"], cwd=device.folder,
                          env=device.env, stdout=subprocess.PIPE) as daemon:
        try:
            assert daemon.stdout.readline()
            device("enroll", *trusted, "--cloud", cloud.address,
                   "--token", cloud.fleet("token", "--tenant", "c"))
            outlasts_its_timeout(device, *trusted, "--cloud", cloud.address)
        finally:
            daemon.terminate()


@pytest.mark.usefixtures("node")  # for its snapshot: a boot could pass the limit
def test_a_guest_that_works_for_ever_ends_at_the_nodes_limit(tmp_path):
    with Cloud(tmp_path, "[limits]\nguest_seconds = 6\n") as strict:
        with slow_recording(strict.device("a", "1"), ENDLESS, "--cloud", strict.address,
                            "--timeout", 2) as process:
            assert "limit of 6 seconds" in process.communicate(timeout=120)[1]
        assert strict.results("plan_failed") == 1


def test_a_client_at_work_sends_heartbeats(cloud):
    said = []
    link = wire.Liar(cloud, cloud.devices["a1"], lambda kind, _: said.append(kind))
    cloud.devices["a1"].record("--fresh", "--link", "0,0.01", cloud=link.address)
    assert wire.HEARTBEAT in said


def test_the_log_and_the_tenants_metrics_say_whose_failure_it_was(cloud):
    device, revoked = cloud.device("d", "1"), cloud.device("e", "1")
    for fault in "bad-pte@1", "hang@1":
        device.refusal(*device.arguments("--fresh"), CODY_SIM=fault)
    plan = slow_plan(device.folder, 1)
    plan.with_suffix(".comp").write_text("void main() { nonsense }")
    device.refusal("record", plan, "-o", "x.cody", "--cloud", cloud.address)
    device.record()
    cloud.fleet("revoke", "--tenant", "e")
    revoked.is_refused()
    expected = {"gpu_failed": ["d1", "d1"], "plan_failed": ["d1"], "recorded": ["d1"],
                "refused": ["e1"]}
    for result, devices in expected.items():
        for tenant in "de":
            assert cloud.metric(f'tenant_requests_total{{tenant="{tenant}",result="{result}"}}'
                                ) == devices.count(f"{tenant}1")
        assert outcomes(cloud, result) == devices
    assert cloud.metric('tenant_run_seconds_total{tenant="d"}') > 0
    for name in "running", "waiting", "run_seconds_total":
        assert cloud.metric(f'tenant_{name}{{tenant="e"}}') == 0
    assert cloud.metric('tenant_running{tenant="d"}') == 0


@pytest.mark.long
def test_a_cache_that_cannot_be_written_to_costs_one_boot(tmp_path):
    (tmp_path / "file").touch()  # no permission stops root, but nobody makes a folder in a file
    with Cloud(tmp_path, XDG_CACHE_HOME=str(tmp_path / "file")) as cloud:
        device = cloud.device("a", "1")
        device.record()
        cloud.settle()
        device.finish(device.start("--fresh"))
        assert cloud.metric('vms_total{from="pool"}') == 1
        device.env["XDG_CACHE_HOME"] = str(tmp_path / "file")
        assert "cannot write in" in device("doctor", "--host")
