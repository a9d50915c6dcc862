"""The OpenCL driver behind the system's loader, and `cody exec`. api/ holds the calls."""
import re
import signal
import socket
import subprocess

import pytest

from harness import BUILD

API = BUILD / "tests" / "opencl-api"
DRIVER = BUILD / "lib" / "libcody-opencl.so"
G57 = "--gpu", "sim:g57-mt8192"


@pytest.fixture
def no_cloud():
    """The option for a port that is ours, and on which nothing listens."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield "--cloud", f"127.0.0.1:{closed.getsockname()[1]}"


def lines_of(cody, group, *options):
    """Runs a group of api/'s tests, and returns the driver's lines."""
    done = cody.run("exec", *G57, *options, "--", API, group, timeout=3600, TMPDIR=str(cody.folder))
    assert done.returncode == 0 and "SKIPPED" not in done.stdout, done.stdout + done.stderr
    return re.findall(r"^cody: (.*)", done.stderr, re.M)


@pytest.mark.parametrize("group", ["objects", "transfers", "events"])
def test_calls_that_need_no_cloud(cody, no_cloud, group):
    assert lines_of(cody, group, *no_cloud) == []


def test_each_unsupported_kind_gets_one_line(cody, no_cloud):
    kinds = ["images", "samplers", "shared virtual memory", "pipes", "SPIR-V", "native kernels",
             "sub-devices", "OpenGL", "binary", "OpenCL 2.0", "-nonsense"]
    lines = lines_of(cody, "unsupported", *no_cloud)
    assert len(lines) == len(kinds) and all(map(str.__contains__, lines, kinds)), lines


@pytest.mark.long
def test_programs_and_kernels_run_and_a_dropped_batch_is_reported(cody, no_cloud):
    [line] = lines_of(cody, "kernels", "--timeout", 1800)
    assert "reqd_work_group_size" in line
    assert len(lines_of(cody, "programs")) == len(lines_of(cody, "programs", *no_cloud)) == 3
    assert not list(cody.folder.glob("cody-*")), "the embedded headers are left behind"
    [line] = lines_of(cody, "failures", *no_cloud)
    assert no_cloud[1] in line


def test_clinfo_sees_one_platform_and_its_gpu(cody, no_cloud):
    done = cody.run("exec", "--gpu", "sim:g52-rk3566", *no_cloud, "--", "clinfo", "--raw")
    facts = dict(re.findall(r"(#PLATFORMS|CL_\w+) +(.*)", done.stdout))
    assert done.returncode == 0
    assert facts.items() >= {
        "#PLATFORMS": "1", "CL_PLATFORM_NAME": "cody", "CL_DEVICE_NAME": "Mali-G52",
        "CL_DEVICE_VENDOR": "ARM", "CL_DEVICE_TYPE": "CL_DEVICE_TYPE_GPU",
        "CL_DEVICE_IMAGE_SUPPORT": "CL_FALSE", "CL_DEVICE_MAX_WORK_GROUP_SIZE": "256"}.items()
    assert "cl_arm_non_uniform_work_group_size" in facts["CL_DEVICE_EXTENSIONS"].split()
    assert "cl_khr_fp16" in facts["CL_DEVICE_EXTENSIONS"] and "fp64" not in done.stdout
    # It builds one kernel, for the preferred size of a group.
    [line] = re.findall(r"^cody: .*", done.stderr, re.M)
    assert no_cloud[1] in line


def test_the_driver_exports_only_what_the_loader_needs():
    symbols = subprocess.check_output(["nm", "-Dj", "--defined-only", DRIVER], text=True).split()
    assert symbols == ["clGetExtensionFunctionAddress", "clGetPlatformInfo",
                       "clIcdGetPlatformIDsKHR"]


@pytest.mark.parametrize("variable, value, words", [
    ("CODY_JOB_TIMEOUT", "soon", "$CODY_JOB_TIMEOUT"),
    ("CODY_CLOUD_TIMEOUT", "999999999", "$CODY_CLOUD_TIMEOUT"),
    ("CODY_GPU", "sim:none", "none"),
    ("CODY_JOURNAL", "absent", "absent/"),
])
def test_a_bad_variable_gets_one_line_and_no_device(cody, variable, value, words):
    env = {**cody.env, "OCL_ICD_VENDORS": str(DRIVER), "CODY_GPU": G57[1], variable: value}
    done = subprocess.run(["clinfo", "--list"], env=env, cwd=cody.folder, capture_output=True,
                          text=True)
    assert "cody" in done.stdout and "Device" not in done.stdout
    assert done.stderr.count("\n") == 1 and words in done.stderr


def test_a_process_writes_one_journal_although_it_forks(cody):
    pid = cody("exec", *G57, "--", "sh", "-c", f"echo $$; exec '{API}' objects",
               CODY_JOURNAL=str(cody.folder)).split()[0]
    [journal] = cody.folder.glob("*.journal")
    assert journal.stem == pid and b"clEnqueueReadBuffer" in journal.read_bytes()


def test_exec_passes_its_options_and_the_programs_status(cody):
    done = cody.run("exec", *G57, "--job-timeout", 7, "--timeout", 8, "--", "sh", "-c",
                    "echo $CODY_GPU $CODY_JOB_TIMEOUT $CODY_CLOUD_TIMEOUT $0; exit 42", "--help")
    assert (done.returncode, done.stdout) == (42, f"{G57[1]} 7 8 --help\n")


@pytest.mark.parametrize("number", [signal.SIGPIPE, signal.SIGXFSZ])
def test_exec_leaves_no_signal_ignored(cody, number):
    done = cody.run("exec", *G57, "--", "sh", "-c", f"ulimit -c 0; kill -{int(number)} $$")
    assert done.returncode == -number


@pytest.mark.parametrize("arguments, status, words", [
    ([], 2, "no program"),
    (["--"], 2, "no program"),
    (["clinfo"], 2, "put -- before"),
    (["--fast", "--", "true"], 2, "unknown option --fast"),
    (["--gpu", "--", "true"], 2, "--gpu needs a value"),
    (["--job-timeout", "0", "--", "true"], 2, "--job-timeout"),
    (["--timeout", "soon", "--", "true"], 2, "--timeout"),
    (["--gpu", "sim:none", "--", "true"], 1, "none"),
    ([*G57, "--", "./absent"], 1, "cannot start ./absent"),
])
def test_exec_refuses_in_one_line(cody, arguments, status, words):
    assert words in cody.refusal("exec", *arguments, status=status)
