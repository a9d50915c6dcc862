"""`--gpu drm:` on the simulated board: Debian's unmodified drivers, an ordinary user, and a Mesa
program that uses the GPU throughout."""
import json
import re
import shutil
from contextlib import ExitStack, contextmanager

import numpy as np
import pytest

import stock_models
from bench.node import Node, wait_for
from bench.simboard import CSF_PROFILE, DEFAULT_PROFILE, DEVICE, Board
from harness import Cody
from language import greedy, models
from service_root import SYSTEMD, make_service_root

pytestmark = pytest.mark.long

NODE = "/dev/dri/renderD128"
SLOW = "20"
KERNEL_COMPLAINTS = "dmesg -c | grep -E 'WARNING|BUG|nobody cared| fault|timeout'"


class Desk:
    """A board with its stock driver, a cloud on the host, and a user in the group render."""

    def __init__(self, board, host, cloud):
        self.board, self.host, self.cloud = board, host, cloud

    def token(self):
        (self.board.folder / "token").write_text(self.host("fleet", "token"))
        (self.board.folder / "token").chmod(0o644)

    def user(self, script):
        """The words that run a script as that user."""
        (self.board.folder / ".user").write_text(
            f"export PATH=/cody:$PATH HOME=/tmp/user\n{script}")
        return "su nobody -c 'sh -e .user'"

    def frames(self):
        log = self.board("cat /tmp/frames")
        assert re.fullmatch(r"[\d\n]*", log), log
        return log.count("\n")

    @contextmanager
    def beside_mesa(self):
        before = wait_for(self.frames, 600)
        yield
        after = self.frames()
        assert after > before, "the Mesa program stood still meanwhile"
        wait_for(lambda: self.frames() > after + 1)

    def assert_right(self, expected):
        for number, answer in enumerate(expected):
            [found] = (self.board.folder / "out").glob(f"{number}*/logits.npy")
            np.testing.assert_allclose(np.load(found), answer, rtol=1e-3, atol=1e-3)
        shutil.rmtree(self.board.folder / "out")

    def assert_no_complaints(self, but=None):
        lines = self.board.complaints() + self.board.run(KERNEL_COMPLAINTS).stdout.splitlines()
        assert [line for line in lines if not but or but not in line] == []


@pytest.fixture(scope="module", params=[DEFAULT_PROFILE, CSF_PROFILE, "g31-s905x3"])
def desk(request, tmp_path_factory):
    host = Cody(tmp_path_factory.mktemp("host"))
    with ExitStack() as stack:
        port = stack.enter_context(Node(host.program, host.home)).port
        options = ["--forward", str(port), "--slow", SLOW]
        if request.param == DEFAULT_PROFILE:
            options += ["--opt", make_service_root(host.folder)]
        board = stack.enter_context(Board(tmp_path_factory.mktemp("board"), request.param, options))
        board.folder.chmod(0o777)
        board.bind(board.stock_driver)
        made = Desk(board, host, f"localhost:{port}")
        made.token()
        board(f"echo render:x:99:nobody >/etc/group; chgrp render {NODE}; chmod 660 {NODE}\n"
              "board-desktop >/tmp/frames 2>&1 &\n"
              + made.user(f"mkdir $HOME; cody enroll --cloud {made.cloud} --token - <token"))
        yield made


@pytest.mark.parametrize("name", stock_models.MODELS)
def test_a_user_gets_the_right_answers_beside_mesa(desk, name):
    """With no --gpu. The second input runs on the GPU as the first has left it."""
    model, inputs, expected = stock_models.MODELS[name](desk.board.folder)
    with desk.beside_mesa():
        desk.board(desk.user(f"cody run {model} --cloud {desk.cloud} --input {inputs} "
                             "--output-dir out"))
    desk.assert_right(expected)
    desk.assert_no_complaints()


def test_a_language_models_recordings_share_their_buffers_beside_mesa(desk):
    model = models.make(desk.board.folder / "model.gguf", "llama", dtype="Q8_0", **greedy.SMALL)
    (desk.board.folder / "prompt").write_text(greedy.PROMPT)
    with desk.beside_mesa():
        answer = desk.board(desk.user(f"cody generate model.gguf --cloud {desk.cloud} --json "
                                      "--tokens 8 --prompt-file prompt"))
    greedy.assert_greedy(model, json.loads(answer))
    desk.assert_no_complaints()


def test_doctor_knows_the_render_node_and_its_group(desk):
    report = desk.board(desk.user("CODY_SOC=z80 cody doctor; cody gpus"))
    assert "MISSING" not in report and re.search(f"drm:{NODE} answers: .*, simulated", report)
    assert re.search("^drm: .*the default", report, re.M)
    try:
        done = desk.board.run("echo render:x:99: >/etc/group\n" + desk.user("cody doctor"))
    finally:
        desk.board("echo render:x:99:nobody >/etc/group")
    assert done.returncode == 1 and "usermod -aG render" in done.stderr


@pytest.fixture(scope="module")
def endless(desk):
    """A command whose one job never ends."""
    model, never = stock_models.endless(desk.board.folder)
    desk.board(desk.user(f"cody record {model} -o endless.cody --cloud {desk.cloud}"))
    return f"cody replay endless.cody --input {never} --output-dir out"


def test_such_a_recording_is_not_for_the_raw_device(desk, endless):
    assert "not for the raw device" in desk.board("cody inspect --summary endless.cody")
    done = desk.board.run(desk.user(f"{endless} --gpu sim:{desk.board.profile}"))
    assert done.returncode == 1 and "through a render node" in done.stderr


@pytest.mark.parametrize("signal", ["KILL", "INT"])
def test_a_client_killed_during_a_job_leaves_mesa_running(desk, endless, signal):
    with desk.beside_mesa():
        status = desk.board(desk.user(
            f"(until ls -l /proc/$$/fd | grep -q sync_file; do :; done; kill -{signal} $$) &\n"
            f"exec {endless}") + " || echo $?")
        # Panfrost lets the orphaned job reach its limit, and then resets the GPU under Mesa.
        if desk.board.stock_driver == "panfrost":
            wait_for(lambda: "sched timeout" in desk.board("dmesg"))
    assert int(status) == {"KILL": 128 + 9, "INT": 128 + 2}[signal]
    desk.assert_no_complaints(but="sched timeout")


def test_a_kernel_that_overruns_gets_one_line(desk, endless):
    with desk.beside_mesa():
        done = desk.board.run(desk.user(endless))
    assert done.returncode == 1 and done.stderr.count("\n") == 1, done
    assert "longer than the kernel's driver allows; split its dispatch" in done.stderr
    is_reset = desk.board.stock_driver == "panfrost"
    assert f"{'panfrost' if is_reset else 'cody'} stopped job 1 after" in done.stderr
    assert desk.board.run(KERNEL_COMPLAINTS).stdout.count("timeout") == is_reset
    desk.board.complaints()


@pytest.fixture(scope="module")
def inside(desk):
    """Runs a script under systemd, where the packages are set up by the manual's steps."""
    if desk.board.profile != DEFAULT_PROFILE:
        pytest.skip("one board is enough for the unit")

    def run(script):
        (desk.board.folder / ".inside").write_text(f"cd /share\n{script}")
        return desk.board("first=$(pidof systemd | xargs -n 1 | sort -n | head -n 1)\n"
                          "nsenter -t $first -m -p -r -w /usr/bin/sh -e /share/.inside")

    desk.board(SYSTEMD)
    wait_for(lambda: not desk.board.run("[ -S /tmp/root/run/udev/control ]").returncode, 600)
    desk.token()
    run("systemctl is-system-running --wait || true\nsystemd-sysusers\n"
        "systemctl restart systemd-udevd\nudevadm trigger --settle -s drm\n"
        "install -d -m 700 -o gpushimd /var/lib/gpushimd\n"
        "setpriv --reuid gpushimd --regid gpushimd --init-groups env CODY_HOME=/var/lib/gpushimd "
        f"cody enroll --cloud {desk.cloud} --token - <token\n"
        f"echo GPUSHIMD_OPTIONS=--cloud {desk.cloud} >/etc/default/gpushimd")
    return run


def serve_a_request(desk, inside):
    """Returns the daemon's status, and what /proc says of it."""
    model, inputs, expected = stock_models.MODELS["mnist"](desk.board.folder)
    caller = "setpriv --reuid 65534 --regid 65534 --groups cody cody"
    report = inside(
        "trap 'journalctl -u gpushimd >&2' EXIT\nsystemctl start gpushimd\n"
        f"until {caller} daemon status; do systemctl -q is-active gpushimd; done\n"
        f"{caller} replay {model} --daemon /run/cody/gpushimd.sock --input {inputs} "
        "--output-dir out\n"
        "cat /proc/$(systemctl show --value -p MainPID gpushimd)/status\nsystemctl stop gpushimd")
    desk.assert_right(expected)
    assert not re.search(r"Uid:\s+0\s", report) and re.search(r"CapPrm:\s+0+\n", report)
    return report


def test_the_packaged_daemon_serves_through_the_render_node(desk, inside):
    with desk.beside_mesa():
        assert "drm:" in serve_a_request(desk, inside)


def test_the_packaged_daemon_serves_through_the_module(desk, inside):
    """The last on its board, since it ends the Mesa program."""
    desk.board("kill $(pidof board-desktop); while pidof board-desktop; do :; done")
    desk.board.bind("cody-gpu")
    inside("udevadm settle\ncp -r /opt/module/usr/lib/systemd/system/. /etc/systemd/system\n"
           "systemctl daemon-reload")
    assert DEVICE in serve_a_request(desk, inside)
