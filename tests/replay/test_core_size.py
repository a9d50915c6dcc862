"""The trusted core, built alone for arm64: its size, what it needs from outside, and its length."""
import subprocess

import pytest

from bench.trusted_base import code_lines
from harness import ROOT

FORMATS = ("action", "binding", "cursor", "family", "fields", "identity", "recording", "status",
           "weights")
# Each family's folders in client/replay/, and the most lines that a core with it may have.
FAMILIES = {"jm": (("mali", "jm"), 3600), "csf": (("mali", "csf"), 4150), "v3d": (("v3d",), 3300)}


def sources_of(family):
    replayer = [path for folder in (".", *FAMILIES[family][0])
                for path in sorted((ROOT / "client/replay" / folder).glob("*.c"))]
    return replayer + [ROOT / "proto/core" / f"{name}.c" for name in (*FORMATS, f"{family}/family")]


def tool(name, *args):
    return subprocess.run([f"aarch64-linux-gnu-{name}", *args], check=True, text=True,
                          stdout=subprocess.PIPE).stdout


@pytest.fixture(scope="module", params=FAMILIES)
def core(request, tmp_path_factory):
    """One object of a family's sources, with nothing left out and no C library in reach."""
    path = tmp_path_factory.mktemp("core") / "core.o"
    tool("gcc", "-std=c17", "-Os", "-Wall", "-Wextra", "-Werror", "-ffreestanding", "-nostdinc",
         "-isystem", tool("gcc", "-print-file-name=include").strip(), "-fno-pie", "-no-pie",
         "-mgeneral-regs-only", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables",
         "-Wstack-usage=2048", "-I", ROOT, "-nostdlib", "-r", "-o", path,
         f"-DCODY_ONLY_{request.param.upper()}", *sources_of(request.param))
    return path


def test_it_fits_in_32_kb_and_has_no_global_state(core):
    code, data, zeroed = map(int, tool("size", core).splitlines()[1].split()[:3])
    print(f"{code} bytes of code and constants")
    assert 0 < code <= 32_000
    assert data == zeroed == 0


def test_it_needs_only_what_a_freestanding_compiler_may_call(core):
    needed = set(tool("nm", "--undefined-only", "--just-symbols", core).split())
    assert needed <= {"memcmp", "memcpy", "memmove", "memset"}


@pytest.mark.parametrize("family", FAMILIES)
def test_it_does_not_grow_longer(family):
    """Counts all but blank lines and comments. docs/library.md has the figures."""
    sources = sources_of(family)
    headers = {ROOT / name for name in tool("gcc", "-MM", "-I", ROOT, *sources).split()
               if name.endswith(".h")}
    print(f"{code_lines(sources)} lines in sources, and {code_lines(headers)} in headers")
    assert 1000 < code_lines([*sources, *headers]) <= FAMILIES[family][1]
