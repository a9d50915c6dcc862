"""Finds what was built and runs the cody command."""
import io
import os
import subprocess
import zlib
from pathlib import Path

import pytest

from varint import read_varint

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("CODY_BUILD", ROOT / "build"))
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "cody"
CODY = BUILD / "bin" / "cody"
STOCK = BUILD / "cloud" / "image" / "stock.plan"
BIFROST = "g31-s905x3", "g52-rk3566", "g72-mt8183"  # a profile of each model
V3D = "sim:v3d-bcm2711"
PREAMBLE = 24  # of a recording; its last four bytes are the header's size


def outside_data(name):
    """A file of the optional folder $CODY_TEST_DATA; skips the test without it."""
    folder = os.environ.get("CODY_TEST_DATA")
    if not folder or not Path(folder, name).exists():
        pytest.skip(f"$CODY_TEST_DATA has no {name}")
    return Path(folder, name).resolve()


def assert_confined(pid):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    status = dict(line.split(":\t", 1) for line in lines)
    assert "0" not in status["Uid"].split() and int(status["CapEff"], 16) == 0
    assert (status["Seccomp"], status["NoNewPrivs"]) == ("2", "1")


def clock(setting=None):
    """The environment of a program under libfaketime."""
    library = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)
    if not library:
        pytest.skip("faketime is not installed")
    return {"LD_PRELOAD": str(library), "FAKETIME_DONT_FAKE_MONOTONIC": "1", "NO_FAKE_STAT": "1",
            **({"FAKETIME": setting} if setting else {})}


def body_of(path):
    """A recording's actions."""
    file = path.read_bytes()
    rest = io.BytesIO(file[PREAMBLE + int.from_bytes(file[PREAMBLE - 4:PREAMBLE], "little"):-32])
    while file[PREAMBLE - 8] > 1 and read_varint(rest):  # the fields that follow the header
        rest.read(read_varint(rest))
    return zlib.decompress(rest.read(), -15)


def sanitized_build(kind, *targets):
    """Builds targets with the sanitizers of `address` or `thread`, and returns their folder."""
    return Path(subprocess.check_output([ROOT / "scripts" / "sanitized-build.sh", kind, *targets],
                                        text=True).strip())


class Cody:
    program = CODY

    def __init__(self, folder):
        self.folder = Path(folder)
        self.home = self.folder / "home"
        self.env = dict(os.environ, CODY_HOME=str(self.home))

    def run(self, *args, timeout=900, **env):
        """Runs a subcommand; keywords are environment variables."""
        return subprocess.run([self.program, *map(str, args)], cwd=self.folder, timeout=timeout,
                              env={**self.env, **env}, capture_output=True, text=True,
                              errors="replace")

    def __call__(self, *args, **env):
        """Runs a subcommand that must succeed, and returns its standard output."""
        done = self.run(*args, **env)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def refusal(self, *args, status=1, **env):
        """Runs a subcommand that must fail with one line, and returns that line."""
        done = self.run(*args, **env)
        assert done.returncode == status, done.stdout + done.stderr
        assert done.stderr.count("\n") == 1, done.stderr
        return done.stderr
