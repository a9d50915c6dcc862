"""gpushimd, through the cody command and through its protocol."""
import json
import os
import select
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

from bench import networks
from bench.node import peak_mib, wait_for
from harness import BUILD, CODY, ROOT, V3D
from plan_bytes import compile_only
from replay_plans import ENDLESS, one_kernel
from varint import varints

GPUSHIMD = BUILD / "bin" / "gpushimd"
DONE, FAILED, RECORD, LOAD, WEIGHTS, RUN, YIELD, STATUS = range(1, 9)
PIECE, BATCH = 11, 12
NOBODY = 65534


def sized(data):
    return varints(len(data)) + data


class Caller:
    def __init__(self, path):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(120)
        self.socket.connect(str(path))

    def send(self, kind, fields=b"", version=1, descriptors=()):
        message = struct.pack("<IBB", len(fields) + 2, version, kind) + fields
        sent = socket.send_fds(self.socket, [message], descriptors) if descriptors else 0
        self.socket.sendall(message[sent:])

    def receive(self):
        with self.socket.makefile("rb") as stream:
            reply = stream.read(struct.unpack("<I", stream.read(4))[0])
        return reply[1], reply[2:]

    def call(self, kind, fields=b"", **options):
        self.send(kind, fields, **options)
        outcome, reply = self.receive()
        assert outcome == DONE, reply
        return reply

    def refusal(self, *request, **options):
        self.send(*request, **options)
        outcome, reply = self.receive()
        assert outcome == FAILED
        return reply.decode()

    def load(self, recording, weights=None):
        self.call(LOAD, b"\1m.cody\0" + sized(recording.read_bytes()))
        if weights:
            self.call(WEIGHTS, sized(weights.read_bytes()))
        return self


class Daemon:
    def __init__(self, cody, stack):
        self.cody, self.stack = cody, stack
        # A socket's path has to be short, and another user has to be able to reach it.
        self.path = Path(stack.enter_context(tempfile.TemporaryDirectory()), "socket")
        self.path.parent.chmod(0o755)
        self.process = None

    def start(self, *options, log=None):
        self.process = subprocess.Popen([GPUSHIMD, "--socket", self.path, *options],
                                        env=self.cody.env, stdout=subprocess.PIPE, stderr=log,
                                        text=True)
        self.stack.enter_context(self.process)
        self.stack.callback(self.process.kill)
        assert "serves" in self.process.stdout.readline()
        return self

    def stop(self):
        self.process.terminate()
        assert self.process.wait(60) == 0
        assert not self.path.exists()

    def connect(self):
        caller = Caller(self.path)
        self.stack.enter_context(caller.socket)
        return caller

    def status(self):
        lines = self.cody("daemon", "status", "--daemon", self.path).splitlines()
        return dict(line.split(" ") for line in lines)

    def wait_for(self, **wanted):
        wait_for(lambda: wanted.items() <= self.status().items(), 60)

    def replay(self, source, image, *options, into="out"):
        self.cody("replay", source, "--daemon", self.path, "--input", image, "--output-dir", into,
                  *options)
        return np.load(self.cody.folder / into / "logits.npy").tobytes()


@pytest.fixture
def daemon(trusting):
    with ExitStack() as stack:
        yield Daemon(trusting, stack)


def test_a_model_is_recorded_on_first_use_only(daemon, recorded):
    daemon.start()
    for _ in range(2):
        assert daemon.replay(recorded.model, recorded.image) == recorded.output.tobytes()
    other_weights, _ = networks.write("mnist", daemon.cody.folder, seed=1)
    assert daemon.replay(other_weights, recorded.image) != recorded.output.tobytes()
    daemon.cody("record", recorded.model, "--daemon", daemon.path, "-o", "kept.cody")
    assert "ok" in daemon.cody("verify", "kept.cody")
    assert daemon.status()["recordings"] == "1"
    daemon.stop()

    daemon.start("--max-store", "0")
    daemon.replay(recorded.model, recorded.image)
    assert daemon.status()["recordings"] == "0"
    kept, = (daemon.cody.home / "daemon").iterdir()
    kept.write_bytes(kept.read_bytes()[:100])
    (kept.parent / "0-older.cody").write_bytes(b"old")
    assert daemon.replay(recorded.model, recorded.image) == recorded.output.tobytes()
    assert daemon.status()["recordings"] == "1"
    assert list(kept.parent.iterdir()) == [kept]
    daemon.stop()


def test_a_compile_only_plan_is_not_recorded(cody):
    with ExitStack() as stack:
        caller = Daemon(cody, stack).start().connect()
        line = caller.refusal(RECORD, b"\0" + sized(compile_only("")))
    assert "only a request to compile" in line


def test_two_callers_share_the_gpu_and_see_nothing_of_each_other(daemon, recorded):
    cody = daemon.cody
    model, image = networks.write("mnist", cody.folder, seed=1)
    cody("pack", model, "-o", "b.plan", "--weights-out", "b.weights")
    cody("replay", recorded.recording, "--weights", model, "--input", image, "--output-dir", "b")
    expected = [recorded.output.tobytes(), np.load(cody.folder / "b" / "logits.npy").tobytes()]
    inputs = [np.load(recorded.image).tobytes(), np.load(image).tobytes()]
    # Copies out the memory that it is given, without having written it.
    (cody.folder / "snoop.plan").write_bytes(one_kernel(
        "layout(local_size_x = 64) in; void main() { uint i = gl_GlobalInvocationID.x;"
        "y[i] += t[i] + 1u; }", 1 << 18, groups=1 << 12, scratch_words=1 << 18))
    cody("record", "snoop.plan", "--sim", "timing", "-o", "snoop.cody")
    daemon.start()
    callers = [daemon.connect().load(recorded.recording, weights)
               for weights in (recorded.weights, cody.folder / "b.weights")]

    def outputs(who):
        return {callers[who].call(RUN, inputs[who]) for _ in range(20)}

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(outputs, range(2))) == [{expected[0]}, {expected[1]}]
    assert expected[0] != expected[1]
    assert "has no value" in daemon.connect().load(recorded.recording).refusal(RUN, inputs[0])
    callers[0].socket.close()
    daemon.wait_for(callers="2")
    seen = daemon.connect().load(cody.folder / "snoop.cody").call(RUN)
    assert (np.frombuffer(seen, np.uint32) == 1).all()
    daemon.stop()


@pytest.mark.parametrize("options", [(), ("--checkpoint", "2")], ids=["plain", "checkpoints"])
def test_a_yield_interrupts_and_the_replay_still_finishes(daemon, recorded, options):
    caller = daemon.start(*options).connect().load(recorded.recording, recorded.weights)
    for attempt in range(1000):  # until a yield has come in the middle of a replay
        other = daemon.connect()
        caller.send(RUN, np.load(recorded.image).tobytes())
        time.sleep(attempt % 10 / 2000)
        other.call(YIELD)
        status = daemon.status()
        assert status["state"] == "yielded"
        if status["preemptions"] == "1":
            assert (status["queued"], status["replays"]) == ("1", str(attempt))
        other.socket.close()
        assert caller.receive() == (DONE, recorded.output.tobytes())
        if status["preemptions"] == "1":
            break
    assert daemon.status()["preemptions"] == "1"
    inner = daemon.cody("daemon", "yield", "--daemon", daemon.path, "--", CODY, "daemon", "status",
                        "--daemon", daemon.path)
    assert "state yielded" in inner
    daemon.wait_for(state="idle")
    daemon.stop()


def yield_to(daemon, script):
    """Runs a shell script during a yield, and waits for its first line."""
    yielder = daemon.stack.enter_context(subprocess.Popen(
        [CODY, "daemon", "yield", "--daemon", daemon.path, "--", "sh", "-c", script],
        stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True))
    assert yielder.stdout.readline() == "ready\n"
    return yielder


@pytest.mark.parametrize("name", ["TERM", "INT", "HUP"])
def test_a_signal_reaches_the_command_and_the_yield_waits_for_it(daemon, name):
    yielder = yield_to(daemon.start(), f"trap 'echo stopping; read line; exit 0' {name}; "
                                       "echo ready; for i in $(seq 300); do sleep 0.1; done")
    yielder.send_signal(signal.Signals[f"SIG{name}"])
    assert yielder.stdout.readline() == "stopping\n"
    assert daemon.status()["state"] == "yielded" and yielder.poll() is None
    yielder.stdin.close()
    assert yielder.wait(60) == 0
    daemon.wait_for(state="idle")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_the_yield_lasts_while_a_child_of_the_command_survives_a_signal(daemon, number):
    yielder = yield_to(daemon.start(), "(echo ready; read line); true")
    yielder.send_signal(number)
    assert yielder.wait(60) != 0
    assert daemon.status()["state"] == "yielded"
    yielder.stdin.close()
    daemon.wait_for(state="idle")


def test_what_a_finished_command_left_in_the_background_keeps_no_yield(daemon):
    assert yield_to(daemon.start(), "exec 9<&0; read line <&9 & echo ready").wait(60) == 0
    daemon.wait_for(state="idle")


def test_a_request_may_follow_a_reply_at_once(daemon):
    caller = daemon.start().connect()
    for _ in range(5000):
        assert b"state idle" in caller.call(STATUS)


def test_each_failure_is_a_line_of_the_log(daemon, recorded):
    caller = daemon.start(log=subprocess.PIPE).connect().load(recorded.recording)
    failures = {
        "replay failed": caller.refusal(RUN, np.load(recorded.image).tobytes()),
        "loading failed": caller.refusal(LOAD, b"\1two\nlines\0" + sized(b"no recording")),
        "recording failed": caller.refusal(RECORD, b"\0" + sized(b"no plan")),
        "turned away": caller.refusal(STATUS, version=99),
    }
    daemon.stop()
    assert daemon.process.stderr.read().splitlines() == [
        f"gpushimd: user {os.getuid()}: {event}: {reason[:-1]}"
        for event, reason in failures.items()]


def test_a_yield_interrupts_a_recording_and_it_still_finishes(daemon, recorded):
    caller = daemon.start().connect()
    caller.send(RECORD, b"\1" + sized(recorded.plan.read_bytes()))
    daemon.wait_for(state="working")
    other = daemon.connect()
    other.call(YIELD)
    assert (daemon.status()["preemptions"], daemon.status()["recordings"]) == ("1", "0")
    other.socket.close()
    outcome, reply = caller.receive()
    assert outcome == DONE and b"CODYREC" in reply
    daemon.stop()


def test_a_killed_caller_leaves_the_daemon_serving(daemon, recorded):
    (daemon.cody.folder / "endless.plan").write_bytes(ENDLESS)
    daemon.cody("record", "endless.plan", "--sim", "timing", "-o", "endless.cody")
    daemon.start()
    with subprocess.Popen([CODY, "replay", "endless.cody", "--daemon", daemon.path, "--output-dir",
                           "out"], cwd=daemon.cody.folder, env=daemon.cody.env) as victim:
        while daemon.status()["gpu_bytes"] == "0":
            assert victim.poll() is None
        daemon.wait_for(state="working")
        victim.kill()
    half = daemon.connect()
    half.socket.sendall(struct.pack("<I", 1000) + b"\1")
    half.socket.close()
    daemon.wait_for(callers="0", gpu_bytes="0", state="idle")
    assert daemon.replay(recorded.recording, recorded.image, "--weights",
                         recorded.weights) == recorded.output.tobytes()
    stuck = daemon.connect().load(daemon.cody.folder / "endless.cody")
    stuck.send(RUN)
    daemon.wait_for(state="working")
    daemon.stop()


def test_one_callers_fault_is_not_told_to_the_next(daemon, recorded):
    daemon.cody.env["CODY_SIM"] = "hang@1"
    first = daemon.start().connect().load(recorded.recording, recorded.weights)
    assert first.call(RUN, np.load(recorded.image).tobytes()) == recorded.output.tobytes()
    line = daemon.connect().refusal(RECORD, b"\1" + sized(one_kernel("nonsense", 1)))
    assert "syntax error" in line and "hang" not in line
    daemon.stop()


def test_a_request_that_is_only_announced_takes_no_memory(daemon):
    caller = daemon.start().connect()
    before = peak_mib(daemon.process.pid)
    caller.socket.sendall(struct.pack("<I", 1 << 30) + b"\1")
    daemon.wait_for(callers="1")
    caller.socket.close()
    daemon.wait_for(callers="0")
    assert 0 < before <= peak_mib(daemon.process.pid) < before + 512  # ASan's shadow takes 128
    daemon.stop()


def test_bad_requests_are_refused_one_by_one(daemon, recorded):
    caller = daemon.start("--max-memory", "1").connect()
    assert "no recording is loaded" in caller.refusal(RUN)
    assert "does not know request 99" in caller.refusal(99)
    assert "not a plan" in caller.refusal(RECORD, b"\0" + sized(b"nonsense"))
    assert "malformed" in caller.refusal(LOAD, b"\2name")
    cut = recorded.recording.read_bytes()[:-1]
    assert "cut short" in caller.refusal(LOAD, b"\1m\0" + sized(cut))
    caller.load(recorded.recording)
    assert "malformed" in caller.refusal(RUN, b"too short")
    assert "another structure" in caller.refusal(WEIGHTS, sized(b"nonsense"))
    assert "more memory" in daemon.connect().refusal(
        LOAD, b"\1m\0" + sized(recorded.recording.read_bytes()))
    assert "another version" in daemon.connect().refusal(STATUS, version=2)
    huge = daemon.connect()
    huge.socket.sendall(b"\xff" * 4)
    assert b"limit" in huge.receive()[1]
    daemon.stop()


def shared(daemon, contents):
    memory = os.memfd_create("weights")
    daemon.stack.callback(os.close, memory)
    os.write(memory, contents)
    return memory


def test_weights_come_in_pieces_and_serve_only_once_they_are_whole(daemon, recorded):
    caller = daemon.start().connect().load(recorded.recording, recorded.weights)
    file, image = recorded.weights.read_bytes(), np.load(recorded.image).tobytes()
    memory = shared(daemon, b"before" + file)
    cuts = [0, 7, 60, 61, 5000, len(file) - 1, len(file)]
    for start, end in zip(cuts, cuts[1:]):
        if start >= 60:
            assert "has no value" in caller.refusal(RUN, image)
        caller.call(PIECE, varints(len(file), start, end - start, 6 + start), descriptors=[memory])
        os.pwrite(memory, bytes(end), 6)
    os.ftruncate(memory, 0)
    assert caller.call(RUN, image) == recorded.output.tobytes()


def test_weights_that_change_or_end_early_leave_nothing_bound(daemon, recorded):
    caller = daemon.start().connect().load(recorded.recording)
    file, image = recorded.weights.read_bytes(), np.load(recorded.image).tobytes()
    size, half = len(file), len(file) // 2
    for change, words in ((lambda memory: os.pwrite(memory, b"else", half + 8), "damaged"),
                          (lambda memory: os.ftruncate(memory, half + 8), "cut short")):
        memory = shared(daemon, file)
        caller.call(PIECE, varints(size, 0, size, 0), descriptors=[memory])
        assert caller.call(RUN, image) == recorded.output.tobytes()
        caller.call(PIECE, varints(size, 0, half, 0), descriptors=[memory])
        change(memory)
        assert words in caller.refusal(PIECE, varints(size, half, size - half, half),
                                       descriptors=[memory])
        assert "has no value" in caller.refusal(RUN, image)


def test_only_shared_memory_is_read_and_no_descriptor_is_kept(daemon, recorded):
    caller = daemon.start().connect().load(recorded.recording)
    file = recorded.weights.read_bytes()
    memory, whole = shared(daemon, file), varints(len(file), 0, len(file), 0)
    reading, writing = os.pipe()
    for descriptors in [], [writing], [reading, memory]:
        assert "shared memory" in caller.refusal(PIECE, whole, descriptors=descriptors)
    assert "does not follow" in caller.refusal(PIECE, varints(len(file), 1, 1, 1),
                                               descriptors=[memory])
    assert "malformed" in caller.refusal(PIECE, varints(1, 0, 2, 0), descriptors=[memory])
    caller.call(PIECE, whole, descriptors=[memory, writing])
    caller.call(STATUS, descriptors=[writing])
    os.close(writing)
    assert select.select([reading], [], [], 60)[0] and not os.read(reading, 1)
    os.close(reading)


@pytest.mark.long
def test_weights_past_a_messages_limit_load_across_a_yield(daemon):
    cody, words = daemon.cody, 130 << 20
    with (cody.folder / "w.raw").open("wb") as zeros:
        zeros.truncate(4 * words)
    (cody.folder / "k.comp").write_text("layout(local_size_x = 1) in;\nvoid main() {}\n")
    (cody.folder / "plan.json").write_text(json.dumps({
        "version": 1,
        "buffers": {"y": {"role": "output", "type": "uint32", "shape": [1]},
                    **{name: {"role": "weight", "type": "uint32", "shape": [words], "file": "w.raw"}
                       for name in "ab"}},
        "kernels": {"k": "k.comp"},
        "dispatches": [{"kernel": "k", "groups": 1, "args": [{"write": "y"}]}]}))
    cody("pack", "plan.json", "-o", "m.plan", "--weights-out", "m.weights")
    cody("record", "m.plan", "--sim", "timing", "-o", "m.cody")
    caller = daemon.start().connect().load(cody.folder / "m.cody")
    file = (cody.folder / "m.weights").read_bytes()
    assert len(file) > 1 << 30
    caller.send(PIECE, varints(len(file), 0, len(file), 0), descriptors=[shared(daemon, file)])
    wait_for(lambda: peak_mib(daemon.process.pid) > 100, 60)
    cody("daemon", "yield", "--daemon", daemon.path, "--", "true")
    assert caller.receive() == (DONE, b"")


def test_a_batch_of_trusted_calls_ends_at_the_first_refusal(daemon):
    caller = daemon.start().connect()
    upload, run = sized(b"\1\5" + varints(1, 0) + b"x"), sized(b"\1\17")
    replies = caller.call(BATCH, upload + upload + run + upload)
    assert replies[:4] == sized(b"\0") * 2 and replies[4:] == sized(replies[5:])
    assert b"out of turn" in replies
    assert caller.call(BATCH, upload * 32) == sized(b"\0") * 32
    for calls in upload * 33, upload + run[:-1], run + run:
        assert "malformed, or past" in caller.refusal(BATCH, calls)


def test_layers_waiting_bytes_and_connections_have_limits(daemon):
    first = daemon.start().connect()
    assert "malformed" in first.refusal(LOAD, varints(4096))
    assert "limit of 4096 layers" in first.refusal(LOAD, varints(4097))
    callers = [daemon.connect() for _ in range(63)]
    callers[-1].call(STATUS)
    assert b"limit of 64 connections" in daemon.connect().receive()[1]
    for caller in callers[:3]:
        caller.socket.sendall(struct.pack("<I", 1 << 30))
    refused = select.select([caller.socket for caller in callers[:3]], [], [], 120)[0]
    assert [b"limit of 2 GiB" in each.recv(999) for each in refused] == [True]
    daemon.stop()


def test_one_daemon_has_a_socket_and_a_crash_does_not_block_the_next(daemon):
    assert "is it running" in daemon.cody.refusal("daemon", "status", "--daemon", daemon.path)
    daemon.start()
    second = subprocess.run([GPUSHIMD, "--socket", daemon.path], capture_output=True, text=True)
    assert second.returncode == 1 and "already listens" in second.stderr
    daemon.process.kill()
    daemon.process.wait()
    assert daemon.start().status()["state"] == "idle"
    daemon.stop()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")
@pytest.mark.parametrize("options, request_kind, expected", [
    ((), STATUS, "may not use gpushimd"),
    (("--allow", str(NOBODY)), STATUS, "state idle"),
    (("--allow", "@4242"), STATUS, "state idle"),
    (("--allow", "@4243"), STATUS, "may not use gpushimd"),
    (("--allow", str(NOBODY)), YIELD, "may not ask for the GPU"),
    (("--allow-yield", str(NOBODY)), YIELD, r"\x01\x01'"),
])
def test_the_peer_is_checked(daemon, options, request_kind, expected):
    program = ("import contextlib, socket, sys; s = socket.socket(socket.AF_UNIX)\n"
               "s.connect(sys.argv[1])\nwith contextlib.suppress(BrokenPipeError):\n"
               f"  s.send(bytes([2, 0, 0, 0, 1, {request_kind}]))\nprint(s.recv(999))")
    daemon.start(*options)
    assert expected in subprocess.run([sys.executable, "-c", program, daemon.path], user=NOBODY,
                                      group=NOBODY, extra_groups=[4242], cwd="/", check=True,
                                      stdout=subprocess.PIPE, text=True).stdout
    daemon.stop()


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_accepts_the_unit(tmp_path):
    unit = tmp_path / "gpushimd.service"
    unit.write_text((ROOT / "deploy" / unit.name).read_text().replace("/usr/bin/gpushimd",
                                                                      str(GPUSHIMD)))
    done = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert done.returncode == 0 and unit.name not in done.stderr, done.stderr


@pytest.mark.long
def test_a_dry_run_keeps_to_the_job_timeout(cody):
    """Slowed down, the job takes between one and five seconds of the simulation's time."""
    (cody.folder / "slow.plan").write_bytes(one_kernel(
        "layout(local_size_x = 1) in;"
        "void main() { for (uint i = 0u; i < 100000u; i++) atomicAdd(y[0], i); }", 4))
    cody.env["CODY_SIM"] = "slow=150@1"
    record = "record", "slow.plan", "--fresh", "-o", "slow.cody"
    assert "did not finish in time" in cody.refusal(*record, "--job-timeout", 1)
    with ExitStack() as stack:
        daemon = Daemon(cody, stack).start("--job-timeout", "1")
        assert "did not finish in time" in cody.refusal(*record, "--daemon", daemon.path)
    cody(*record)


@pytest.mark.long
def test_a_model_is_lowered_for_the_daemons_gpu(cody):
    model, _ = networks.write("mnist", cody.folder)
    cody("pack", model, "--target", "v3d", "-o", "m.plan")
    with ExitStack() as stack:
        daemon = Daemon(cody, stack).start("--gpu", V3D)
        cody("record", model, "--daemon", daemon.path, "-o", "m.cody")
    recorded, packed = (json.loads(cody("inspect", f"m.{end}", "--json"))
                        for end in ("cody", "plan"))
    assert recorded["plan_sha256"] == packed["plan_sha256"]
