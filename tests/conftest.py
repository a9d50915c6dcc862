"""Fixtures for every test."""
import os
import shutil
import signal
import tempfile
from pathlib import Path

import pytest

import pypi
from bench.postgres import Postgres, programs
from harness import Cody

pypi.use("reference")
# `cody run --host` takes the loader's first platform, which would be PoCL.
os.environ["OCL_ICD_VENDORS"] = "libRusticlOpenCL.so.1"

# A shell starts its background jobs with SIGINT ignored, which every child would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)
# nohup does the same with SIGHUP. A handler is not inherited, and keeps this process as deaf.
if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
    signal.signal(signal.SIGHUP, lambda *_: None)


@pytest.fixture
def cody(tmp_path):
    """The cody command, with a home and a working folder of its own."""
    return Cody(tmp_path)


@pytest.fixture(scope="session")
def open_folder():
    """Makes folders that every user can enter, which pytest's own are not."""
    made = []

    def make():
        made.append(Path(tempfile.mkdtemp(prefix="cody-")))
        made[-1].chmod(0o755)
        return made[-1]

    yield make
    for folder in made:
        shutil.rmtree(folder)


@pytest.fixture
def postgres():
    if not (programs() / "initdb").exists():
        pytest.skip("PostgreSQL's server is not installed")
    server = Postgres()
    yield server
    server.remove()
