"""The fuzz targets' corpora and the host's tests under ASan and UBSan, the threaded under TSan."""
import os
import re
import subprocess
import sys

import pytest

import fuzzing
from harness import BUILD, ROOT, sanitized_build

C_TESTS = re.findall(r"Test +#\d+: (\S+)", subprocess.check_output(
    ["ctest", "--test-dir", BUILD, "--show-only"], text=True))


@pytest.fixture(scope="module")
def address():
    return sanitized_build("address", "fuzzers", *(f"test-{name}" for name in C_TESTS))


@pytest.mark.parametrize("name", fuzzing.TARGETS)
def test_a_target_accepts_its_seeds_and_survives_what_once_broke_it(address, name, tmp_path):
    program = address / "fuzz" / name
    sown = fuzzing.sow(program, tmp_path / "seeds")
    assert sown.returncode == 0, sown.stderr
    assert list((tmp_path / "seeds").iterdir())
    for folder in fuzzing.regressions(name):
        done = subprocess.run([program, *folder.iterdir()], cwd=tmp_path, text=True,
                              env=fuzzing.environment(tmp_path), capture_output=True)
        assert done.returncode == 0, done.stderr


def test_the_manual_lists_every_target():
    assert re.findall(r"^\| `(\w+)` ", (ROOT / "docs/fuzzing.md").read_text(),
                      re.M) == fuzzing.TARGETS


@pytest.mark.parametrize("name", C_TESTS)
def test_a_c_test_under_asan_and_ubsan(address, name):
    done = subprocess.run(["ctest", "--test-dir", address, "--output-on-failure",
                           "--no-tests=error", "-R", f"^{name}$"],
                          capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("kind, tests", [
    ("address", ["tests/workload/test_input_files.py", "tests/workload/test_model_files.py",
                 "tests/kernels/test_json_plans.py", "tests/replay/test_gpushimd.py",
                 "tests/record/test_record_replay.py", "tests/fleet/test_fleet_config.py"]),
    ("thread", ["tests/replay/test_gpushimd.py",
                "tests/workload/test_networks.py::test_inputs_a_b_a_give_the_same_bits_for_a",
                "tests/fleet/test_fleet_store.py::"
                "test_one_tenants_lies_change_nothing_for_another"]),
], ids=["address", "thread"])
@pytest.mark.long
def test_the_commands_under_a_sanitizer(kind, tests, tmp_path):
    build = sanitized_build(kind, "cody", "cody-cloud", "cody-runner", "gpushimd",
                            "test-tampering-cody")
    options = f"log_path={tmp_path}/report:detect_leaks=0"  # a command leaves memory to its exit
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-m", "not long", f"--basetemp={tmp_path}/t",
         *tests], cwd=ROOT, capture_output=True, text=True, errors="replace",
        env=dict(os.environ, CODY_BUILD=str(build), ASAN_OPTIONS=options,
                 TSAN_OPTIONS=f"{options}:suppressions={fuzzing.HERE}/tsan.supp"))
    assert [path.read_text() for path in tmp_path.glob("report.*")] == []
    assert done.returncode == 0, done.stdout
