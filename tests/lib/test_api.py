"""Runs the C tests of cody.h on each runtime, and looks at libcody.so from outside."""
import re
import subprocess

import pytest

from harness import BUILD, ROOT, sanitized_build

RUNTIMES = ["process", "daemon", "trusted"]
LIBRARY = BUILD / "lib/libcody.so"
HEADER = ROOT / "include/cody.h"


def run(device, runtime, sanitizer, program, *arguments):
    build = sanitized_build(sanitizer, program) if sanitizer else BUILD
    done = subprocess.run([build / "tests" / program, *arguments], cwd=device.folder, timeout=3000,
                          env=device.env[runtime], capture_output=True, text=True, errors="replace")
    assert done.returncode == 0 and "[  PASSED  ] 0" not in done.stderr, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.mark.parametrize("sanitizer", [None, "address",
                                       pytest.param("thread", marks=pytest.mark.long)])
@pytest.mark.parametrize("runtime", RUNTIMES)
def test_the_same_program_passes_and_the_library_prints_nothing(device, runtime, sanitizer):
    printed = run(device, runtime, sanitizer, "lib-api").splitlines()
    assert [line for line in printed if not re.match(r"\[[ =A-Z]{10}\]| \d+ SKIPPED|$", line)] == []


@pytest.mark.parametrize("runtime, tests", [
    *((runtime, "quick_*") for runtime in RUNTIMES), ("process", "files_*"),
    ("process", "sampled_*"),
    *(pytest.param(runtime, "whole_*", marks=pytest.mark.long) for runtime in RUNTIMES)])
def test_each_allocation_may_fail(device, runtime, tests):
    print(run(device, runtime, "address", "lib-allocations", tests))


@pytest.mark.long
def test_each_allocation_of_other_libraries_may_fail(device):
    print(run(device, "process", None, "lib-allocations", "other_*"))


def symbols(kind):
    lines = subprocess.check_output(["nm", "-D", kind, LIBRARY], text=True).splitlines()
    return {line.split()[-1].partition("@")[0] for line in lines}


def test_only_the_header_is_exported_under_a_soname():
    code = subprocess.check_output(["cc", "-E", "-P", HEADER], text=True)
    assert symbols("--defined-only") == set(re.findall(r"\b(cody_\w+)\(", code))
    assert "[libcody.so.0]" in subprocess.check_output(["readelf", "-d", LIBRARY], text=True)


def test_the_library_has_no_way_to_exit_print_or_handle_a_signal():
    used = symbols("--undefined-only")
    assert "free" in used
    assert used & {"exit", "_exit", "err", "errx", "stdout", "stderr", "printf", "puts", "perror",
                   "signal", "sigaction", "setlocale"} == set()


@pytest.mark.parametrize("compiler", ["gcc -xc -std=c99", "g++ -xc++ -std=c++11"])
def test_the_header_is_plain_c_and_cpp(compiler):
    subprocess.run([*compiler.split(), "-fsyntax-only", "-Wall", "-Wextra", "-Werror", "-pedantic",
                    HEADER], check=True)


def test_the_header_goes_with_those_of_the_static_libraries():
    subprocess.run(["gcc", "-fsyntax-only", "-Wall", "-Wextra", "-Werror", f"-I{ROOT}", "-include",
                    HEADER, "-include", "client/host/model.h", "-include", "client/daemon/call.h",
                    ROOT / "examples/library/classify.c"], check=True)


def test_every_flag_in_the_librarys_lines_has_other_words():
    def flags(path):
        texts = " ".join(re.findall(r'"(?:[^"\\\n]|\\.)*"', path.read_text()))
        return set(re.findall(r'[" (](--[a-z][a-z-]*)', texts))

    known = flags(ROOT / "lib/options.c") | flags(ROOT / "lib/wording.c")
    sources = [path for folder in ("base", "client", "lib", "proto", "workload")
               for path in (ROOT / folder).rglob("*.[ch]")
               # Only commands call these.
               if path.name not in ("main.c", "publish.c") and path.parent.name != "capture"]
    assert "--shape" in flags(ROOT / "workload/graph/inputs.c")
    assert {path.name: flags(path) - known for path in sources if flags(path) - known} == {}
