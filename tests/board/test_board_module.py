"""The kernel module and the arm64 cody, on the simulated board."""
import mmap
import re
import shutil
from contextlib import ExitStack

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import stock_models
from bench import networks
from bench.node import Node
from bench.simboard import CSF_PROFILE, DEFAULT_PROFILE, DEVICE, PI_PROFILE, Board
from harness import Cody, outside_data

PROFILES = [DEFAULT_PROFILE, PI_PROFILE, "g52-rk3566", CSF_PROFILE]
CONTROL = "cat /sys/bus/platform/devices/*.soc-control/control"
# simboard/soc/control.h.
CLOCKS, SUPPLY, FIRST_DOMAIN, ALL_ON, RATE_SHIFT = 0b11, 1 << 3, 1 << 5, 0x3ff, 13
RATES_MHZ, PI_RATES_MHZ = (25, 200, 400, 800), (31, 250, 500, 1000)
CLOCK_MHZ = "/sys/module/cody_gpu/parameters/clock_mhz"
FAILING_RESETS = "/sys/module/soc/parameters/failing_resets"
SECRET_PAGE = b"\xc7" * 4096  # misuse.c


def long_but(*quick):
    return [pytest.param(profile, marks=() if profile in quick else pytest.mark.long)
            for profile in PROFILES]


long_on_a_pi = pytest.mark.parametrize("enrolled", long_but(DEFAULT_PROFILE), indirect=True)


@pytest.fixture(scope="module", params=long_but(DEFAULT_PROFILE, PI_PROFILE))
def enrolled(request, tmp_path_factory):
    """A board that has enrolled with a cloud on the host, that cloud's address, and its RAM."""
    host = Cody(tmp_path_factory.mktemp("host"))
    with ExitStack() as stack:
        port = stack.enter_context(Node(host.program, host.home)).port
        board = stack.enter_context(Board(tmp_path_factory.mktemp("board"), request.param,
                                          ["--forward", str(port), "--slow", "20",
                                           "--ram", host.folder / "ram"]))
        stack.callback((host.folder / "ram").unlink)
        (board.folder / "token").write_text(host("fleet", "token"))
        board(f"cody enroll --cloud localhost:{port} --token - <token")
        yield board, f"localhost:{port}", host.folder / "ram"


@pytest.fixture
def board(enrolled):
    """With the module bound. Neither the GPU, its SoC nor the kernel may find fault in a test."""
    board = enrolled[0]
    board.bind("cody-gpu")
    yield board
    assert board.complaints() == []
    assert board.run("dmesg -c | grep -E 'WARNING|BUG|Unbalanced|nobody cared| fault'").stdout == ""


def refusal(board, command):
    done = board.run(command)
    assert done.returncode == 1 and done.stderr.count("\n") == 1, done
    return done.stderr


def published_mnist(folder, _cody):
    source = outside_data("models/mnist_8")
    shutil.copy(source / "model.onnx", folder)
    shutil.copy(source / "test_data_set_0/input_0.pb", folder)
    return "model.onnx", "input_0.pb", numpy_helper.to_array(
        onnx.load_tensor(str(source / "test_data_set_0/output_0.pb")))


def seeded_mnist(folder, cody):
    model, image = networks.write("mnist", folder)
    cody("run", "--host", model, "--input", image, "--output-dir", "llvmpipe")
    return model.name, image.name, np.load(cody.folder / "llvmpipe/logits.npy")


def assert_replay_has_the_stock_stacks_bits(board, cloud, cody, network):
    model, image, expected = network(board.folder, cody)
    board(f"rm -rf replayed stock\n"
          f"cody record {model} -o m.cody --gpu {DEVICE} --cloud {cloud}\n"
          f"cody replay m.cody --weights {model} --input {image} --output-dir replayed "
          f"--gpu {DEVICE}")
    assert "simulat" in board("cody inspect m.cody")
    board.bind(board.stock_driver)
    jobs = f"grep {board.stock_driver} /proc/interrupts"
    before = board(jobs)
    board(f"MESA_LOADER_DRIVER_OVERRIDE={board.mesa_driver} cody run --host {model} "
          f"--input {image} --output-dir stock")
    assert board(jobs) != before, "Mesa did not use the GPU"
    [replayed], [stock] = ([np.load(path) for path in (board.folder / name).glob("*.npy")]
                           for name in ("replayed", "stock"))
    np.testing.assert_allclose(replayed, expected, rtol=1e-3, atol=1e-3)
    np.testing.assert_array_equal(stock, replayed)


def test_records_and_replays_and_then_the_stock_driver_works(board, enrolled, cody):
    assert_replay_has_the_stock_stacks_bits(board, enrolled[1], cody, seeded_mnist)


@long_on_a_pi
def test_so_does_a_published_model(board, enrolled, cody):
    assert_replay_has_the_stock_stacks_bits(board, enrolled[1], cody, published_mnist)


def test_shared_memory_of_an_odd_size_gives_the_right_values(board, enrolled):
    model, inputs, [expected] = stock_models.odd_shared_memory(board.folder)
    board(f"cody run {model} --cloud {enrolled[1]} --input {inputs}/0.npy --output-dir odd")
    np.testing.assert_array_equal(np.load(board.folder / "odd/logits.npy"), expected)


@pytest.mark.parametrize("case", ["bad-requests", "memory", "interrupts", "reset"])
def test_the_interface_holds(board, case):
    board(f"board-misuse {case}", timeout=120)


def switched_on(board):
    """A Pi has one clock."""
    clocks = 1 if board.profile == PI_PROFILE else CLOCKS
    return int(board(CONTROL), 16) & (clocks | SUPPLY | FIRST_DOMAIN)


def assert_idle(board):
    """The clocks of a SoC with several domains keep running, and every SoC's supply stays on."""
    assert switched_on(board) == SUPPLY | (CLOCKS if "-mt" in board.profile else 0)


def assert_power_only_while_open(board):
    assert_idle(board)
    assert int(board(f"{CONTROL} </dev/cody-gpu0"), 16) & ALL_ON == ALL_ON
    assert_idle(board)
    board.bind(None)
    assert switched_on(board) == SUPPLY


def test_the_gpu_has_power_only_while_it_is_open(board):
    assert_power_only_while_open(board)


def test_the_clock_runs_at_a_safe_rate_unless_told_otherwise(board):
    """That is half a Mali's highest, and a Pi's rated one. The last is with the file closed."""
    rates, asked, expected = (
        (PI_RATES_MHZ, "0 250 1000", [500, 250, 1000, 31]) if board.profile == PI_PROFILE else
        (RATES_MHZ, "0 1 799 800 4294967295", [400, 200, 400, 800, 800, 200]))
    controls = board(f"for mhz in {asked}; do echo $mhz >{CLOCK_MHZ}\n"
                     f"{CONTROL} </dev/cody-gpu0; done; {CONTROL}").split()
    assert [rates[int(control, 16) >> RATE_SHIFT & 3] for control in controls] == expected


@long_on_a_pi
def test_the_self_test_passes_through_the_module_and_the_stock_driver(board, enrolled):
    is_pi = board.profile == PI_PROFILE  # which has no path through its stock driver
    for driver in ["cody-gpu"] + [board.stock_driver] * (not is_pi):
        board.bind(driver)
        assert board(f"cody doctor --self-test --cloud {enrolled[1]}").count(" ok ") == 3
        report = (board.folder / "cody-self-test.txt").read_text()
        assert f" {driver}\n" in report and "cody,simboard " in report
        assert ("brcm,2711-v3d" if is_pi else "arm,mali-") in report


def has_secret(path):
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as ram:
        size = len(SECRET_PAGE)
        return any(ram[at] == SECRET_PAGE[0] and ram[at:at + size] == SECRET_PAGE
                   for at in range(0, len(ram), size))


def test_a_killed_process_leaves_the_gpu_reset_and_its_memory_scrubbed(board, enrolled):
    def free_mib():
        return int(board("grep MemFree /proc/meminfo").split()[1]) // 1024

    before = free_mib()
    for _ in range(3):
        assert board.run("board-misuse die").returncode == 128 + 9
    assert board.complaints() == []  # or the SoC saw its power cut with no reset before
    assert before - free_mib() < 64  # each held that much
    assert not has_secret(enrolled[2])
    assert_idle(board)


@pytest.mark.long
def test_a_replay_killed_during_a_job_leaves_the_gpu_to_the_next(board, enrolled, cody):
    model, never = stock_models.endless(board.folder)
    board(f"cody record {model} -o endless.cody --cloud {enrolled[1]}")
    # Only a job that does not end keeps the replay waiting for an interrupt ten times in a row.
    status = board(f"cody replay endless.cody --input {never} --output-dir out & row=0\n"
                   "while [ $row -lt 10 ]; do [ -d /proc/$!/fd ]\n"
                   "grep -q cody_device_wait /proc/$!/stack && row=$((row + 1)) || row=0; done\n"
                   "kill -KILL $!; wait $! || echo $?")
    assert int(status) == 128 + 9
    assert board.complaints() == []
    assert_idle(board)
    assert_replay_has_the_stock_stacks_bits(board, enrolled[1], cody, seeded_mnist)


def test_one_privileged_opener(board):
    assert "another program has the GPU" in refusal(board, "cody doctor </dev/cody-gpu0")
    assert board.run("rmmod cody_gpu </dev/cody-gpu0").returncode
    board("chmod 666 /dev/cody-gpu0")
    assert "not permitted" in board.run("su nobody -c ': </dev/cody-gpu0'").stderr


def assert_doctor_leads_a_pi_to_the_module(board):
    assert "modprobe cody-gpu" in refusal(board, "cody doctor")
    board.bind(board.stock_driver)
    done = board.run("cody doctor")
    assert done.returncode == 1 and "`modprobe -r v3d cody-gpu`" in done.stderr
    assert re.search(r"^ok +V3D .*no secure memory", done.stdout, re.M)
    assert "no GPU at /dev/cody-gpu0" in refusal(board, "cody doctor --self-test")
    for gpu in "drm:", "drm:/dev/dri/renderD128":
        assert "only through cody's module" in refusal(
            board, f"cody doctor --self-test --gpu {gpu}")
    for soc, advice in ("bcm2711", "dtoverlay=vc4-kms-v3d"), ("bcm2712", "Pi 5 has a V3D 7.1"):
        assert advice in refusal(board, f"""printf brcm,{soc} >/tmp/soc; unshare -m sh -ec '
            mount --bind /tmp/soc /sys/firmware/devicetree/base/compatible
            mount -t tmpfs none /sys/bus/platform/devices; cody doctor --board'""")


def test_doctor_names_each_step(board):
    report = board("cody doctor")
    assert "MISSING" not in report and "as a board" in report
    assert f" {board.profile.partition('-')[2]}\n" in report and "simulated" in report
    assert "cody enroll" in refusal(board, "CODY_HOME=/tmp/new cody doctor")
    assert "no known SoC" in refusal(board, "CODY_SOC=z80 cody doctor")
    assert "must not get Amlogic's" in refusal(board, "CODY_SOC=s905x3 cody doctor")
    assert "cody-cloud" in refusal(board, "cody doctor --host")
    other = "mt8192" if board.profile == PI_PROFILE else "bcm2711"
    assert "of another family" in refusal(board, f"CODY_SOC={other} cody doctor")
    if board.profile == PI_PROFILE:
        board.bind(None)
        assert_doctor_leads_a_pi_to_the_module(board)
        return
    board.bind(board.stock_driver)
    assert "drm:/dev/dri/renderD128 answers" in board("cody doctor")
    board("insmod /cody-gpu.ko")
    assert f"modprobe -r {board.stock_driver} cody-gpu`" in board("cody doctor")
    board.bind(None)
    assert f"modprobe {board.stock_driver}" in refusal(board, "cody doctor")


@pytest.mark.long
def test_a_pi_that_does_not_reset_keeps_its_memory_and_is_not_opened(tmp_path):
    """Its PM block gives up on a busy bus. The pages that are withheld show that a scrub shows."""
    (tmp_path / "board").mkdir()
    with Board(tmp_path / "board", PI_PROFILE, ["--ram", tmp_path / "ram"]) as board:
        board.bind("cody-gpu")
        board("board-misuse failed-resets")
        assert board.complaints() == []
        assert board.run(f"echo 4000000000 >{FAILING_RESETS}; board-misuse die").returncode == 137
        assert "its memory stays withheld" in board("dmesg") and has_secret(tmp_path / "ram")
        assert "does not reset" in refusal(board, "cody doctor --self-test")
        board(f"echo 0 >{FAILING_RESETS}; board-misuse reset")
    (tmp_path / "ram").unlink()


@pytest.mark.long
def test_the_gpu_reaches_memory_beyond_its_virtual_address_width(tmp_path):
    """The G31 has 33 virtual address bits, and Linux first gives out the memory above 2^33."""
    with Board(tmp_path, "g31-s905x3", ["--memory", "10240"]) as board:
        board.bind("cody-gpu")
        assert "40 address bits" in board("dmesg")
        board("board-misuse memory")
        assert "needs Amlogic's" in board.run("CODY_SOC=h616 cody doctor").stdout


@pytest.mark.long
def test_an_h616_with_a_vendors_device_tree(tmp_path, cody):
    """It has one power domain, and a G31 that is not Amlogic's."""
    (tmp_path / "board").mkdir()
    with Node(cody.program, cody.home) as node, \
            Board(tmp_path / "board", "g31-h616",
                  ["--capitals", "--forward", str(node.port), "--slow", "20"]) as board:
        (board.folder / "token").write_text(cody("fleet", "token"))
        board.bind("cody-gpu")
        board(f"cody enroll --cloud localhost:{node.port} --token - <token\n"
              f"cody doctor --self-test --cloud localhost:{node.port}")
        assert ", h616, " in (board.folder / "cody-self-test.txt").read_text()
        assert_power_only_while_open(board)
        assert board.complaints() == []
