"""The fuzz targets' corpora and the C tests, under ASan and UBSan."""
import re
import subprocess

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
