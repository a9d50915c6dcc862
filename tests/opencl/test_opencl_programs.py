"""Debian's own OpenCL programs under `cody exec`, against PoCL, and again with no cloud."""
import os
import re
import socket
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest

from harness import BUILD, ROOT, outside_data

sys.path.append(str(ROOT / "tests" / "fleet"))
import fleet_wire as wire  # noqa: E402
from fleet_rig import BIFROST, VALHALL, Cloud  # noqa: E402

PROGRAMS = Path(__file__).with_name("programs")
# OpenCV would otherwise refuse a network on any but Intel's GPUs, and hide errors by using the CPU.
OPENCV = {"OPENCV_DNN_OPENCL_ALLOW_ALL_DEVICES": "1", "OPENCV_OPENCL_RAISE_ERROR": "1"}
GPUS = [pytest.param(gpu, marks=pytest.mark.long) for gpu in (VALHALL, BIFROST)]


@pytest.fixture(scope="module", autouse=True)
def image():
    subprocess.run([BUILD / "make-opencl-image"], check=True)


@pytest.fixture
def nowhere():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{deaf.getsockname()[1]}"


def own_caches(folder):
    """These libraries keep programs' binaries, which the second run then loads."""
    return {"OPENCV_OPENCL_CACHE_DIR": str(folder), "POCL_CACHE_DIR": str(folder / "pocl"),
            "PYOPENCL_NO_CACHE": "1", **OPENCV}


def on_pocl(cody, command, **env):
    done = subprocess.run(command, cwd=cody.folder, capture_output=True, text=True, env={
        **os.environ, **own_caches(cody.folder), "OCL_ICD_VENDORS": "pocl.icd",
        "OPENCV_OPENCL_DEVICE": ":CPU:", **env})
    return done.stdout if done.returncode == 0 else pytest.fail(done.stdout + done.stderr)


def on_cody(cody, gpu, command, *options, **env):
    done = cody.run("exec", "--gpu", gpu, *options, "--", *command, timeout=7200,
                    **own_caches(cody.folder), **env)
    assert done.returncode == 0 and "cody: " not in done.stderr, done.stdout + done.stderr
    return done.stdout


def batches(cody):
    return len(list(cody.home.glob("opencl/batches/*")))


def assert_agrees(cody, found, expected):
    found, expected = np.load(cody.folder / found), np.load(cody.folder / expected)
    assert found.files == expected.files
    for name, wanted in expected.items():
        assert found[name].dtype == wanted.dtype and np.any(wanted)
        if wanted.dtype == np.float32:
            np.testing.assert_allclose(found[name], wanted, 0, 1e-5 * abs(wanted).max(),
                                       err_msg=name)
        else:
            np.testing.assert_array_equal(found[name], wanted, err_msg=name)


@pytest.mark.parametrize("gpu, model", [(VALHALL, "Mali-G57"),
                                        pytest.param(BIFROST, "Mali-G52", marks=pytest.mark.long)])
def test_clinfo_is_answered_all_that_opencl_1_2_asks(cody, nowhere, gpu, model):
    def answers(text):
        return dict(re.findall(r"(?m)^\[\w+/0\] +(CL_\w+) *(.*)$", text))

    ours = on_cody(cody, gpu, ["clinfo", "--raw"])
    assert "error -" not in ours and re.search(r"CL_PLATFORM_NAME +cody\n", ours)
    theirs = answers(on_pocl(cody, ["clinfo", "--raw"]))
    assert answers(ours)["CL_DEVICE_NAME"] == model
    for key in ("PROFILE", "AVAILABLE", "COMPILER_AVAILABLE", "LINKER_AVAILABLE", "ADDRESS_BITS",
                "ENDIAN_LITTLE", "MAX_WORK_ITEM_DIMENSIONS", "MEM_BASE_ADDR_ALIGN"):
        assert answers(ours)[f"CL_DEVICE_{key}"] == theirs[f"CL_DEVICE_{key}"], key
    assert answers(ours).keys() - theirs.keys() == {
        "CL_DEVICE_HALF_FP_CONFIG", "CL_DEVICE_QUEUE_PROPERTIES"}  # PoCL's has 2.0's name
    assert int(answers(ours)["CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE"]) in (8, 16)
    assert on_cody(cody, gpu, ["clinfo", "--raw"], "--cloud", nowhere) == ours


def single_precision_marks(output):
    """For each of a routine's variants, a mark for each case. ':' is a right result."""
    parts = re.sub(r"\x1b\[\d+m", "", output).split("* Starting tests for the '")[1:]
    return ["".join(re.findall(r"(?m)^   ([-:.X/\\o]+)$", part))
            for part in parts if part[0] == "S"]


@pytest.mark.timeout(0)
@pytest.mark.parametrize("routine, gpu", [
    pytest.param(routine, gpu,
                 marks=[] if (routine, gpu) == ("axpy", VALHALL) else pytest.mark.long)
    for routine in ("axpy", "dot", "gemv", "gemm") for gpu in (VALHALL, BIFROST)])
def test_clblast_passes_its_own_tests(cody, nowhere, routine, gpu):
    command = ["sh", "-c", 'LD_PRELOAD="$0" "$1" || [ $? = 1 ]',
               BUILD / "tests/libsingle-precision.so", f"clblast_test_x{routine}"]
    marks = single_precision_marks(on_cody(cody, gpu, command))
    assert marks and all(":" in each and set(each) <= set(":-.") for each in marks), marks
    assert marks == single_precision_marks(on_pocl(cody, command))
    assert marks == single_precision_marks(on_cody(cody, gpu, command, "--cloud", nowhere))
    print(f"{''.join(marks).count(':')} right results from {batches(cody)} recordings")


def check_script(cody, nowhere, gpu, script, *arguments):
    def command(seed, output):
        return [sys.executable, PROGRAMS / script, str(seed), output, *arguments]

    for seed, options in (1, []), (2, ["--cloud", nowhere]):
        on_cody(cody, gpu, command(seed, "ours.npz"), *options)
        on_pocl(cody, command(seed, "theirs.npz"))
        assert_agrees(cody, "ours.npz", "theirs.npz")
    kernels = {name for path in cody.home.glob("opencl/programs/*")
               for name in re.findall(rb"\w+", path.read_bytes())}
    print(f"{len(list(cody.home.glob('opencl/programs/*')))} programs, {batches(cody)} recordings")
    assert batches(cody)
    return b" ".join(kernels).decode()


@pytest.mark.parametrize("gpu", GPUS)
def test_opencv_works_on_images(cody, nowhere, gpu):
    kernels = check_script(cody, nowhere, gpu, "opencv_images.py")
    for word in ("RGB2Gray", "resize", "threshold", "morph", "medianFilter", "warpAffine",
                 "minmaxloc", "histogram"):
        assert word in kernels


@pytest.mark.parametrize("gpu", GPUS)
def test_opencv_reads_digits(cody, nowhere, gpu):
    model = outside_data("models/mnist_8/model.onnx")
    kernels = check_script(cody, nowhere, gpu, "opencv_digits.py", model)
    assert "pool" in kernels.lower() and "conv" in kernels.lower()


@pytest.mark.parametrize("gpu", GPUS)
def test_pyopencl_maps_scans_and_reduces(cody, nowhere, gpu):
    check_script(cody, nowhere, gpu, "pyopencl_arrays.py")


def test_two_inputs_send_the_same_bytes(tmp_path):
    """Each device has a tenant of its own, so that the cloud meets both as strangers."""
    said, results = {1: [], 2: []}, []
    with Cloud(tmp_path) as cloud:
        for seed, messages in said.items():
            device = cloud.device(f"tenant{seed}", "one")
            tap = wire.Liar(cloud, device, lambda *message: messages.append(message), connections=2)
            command = [sys.executable, PROGRAMS / "pyopencl_scale.py", seed, "y.npz"]
            on_cody(device, VALHALL, command, "--cloud", tap.address)
            results.append(np.load(device.folder / "y.npz")["x"])
    for seed, found in zip(said, results):
        x = np.random.default_rng(seed).random(1000, np.float32)
        np.testing.assert_allclose(found, x * x.sum() * (x * x.sum()).sum(), rtol=1e-5)
    first, second = ([message for message in messages if message[0] != wire.HEARTBEAT]
                     for messages in said.values())
    assert first == second
    plans = [zlib.decompress(fields[wire.PLAN]) for kind, fields in first if kind == wire.HELLO]
    assert len(plans) == 2 and all(b"*= by" in plan for plan in plans)
