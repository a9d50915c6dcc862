"""Which key signs the trusted application for a board."""
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from bench.trustzone import build_application
from harness import BUILD, ROOT

UUID = "6d1c0b0e-7a43-4c5e-9f21-c0d7a11ed0c5"


def kit():
    return Path(subprocess.check_output([ROOT / "client/tee/image/sdk.sh"], text=True).rstrip("\n"),
                "kit")


def is_signed_by(key, application):
    return not subprocess.run([sys.executable, kit() / "scripts/sign_encrypt.py", "verify",
                               "--uuid", UUID, "--in", application, "--key", key],
                              capture_output=True).returncode


def build(folder, *options):
    return subprocess.run([ROOT / "client/tee/image/ta.sh", *options], capture_output=True,
                          text=True, env={**os.environ, "CODY_BUILD": str(folder)})


@pytest.mark.long
def test_no_board_application_is_made_without_a_key():
    build_application()
    assert is_signed_by(kit() / "keys/default_ta.pem", BUILD / "tee/softmali.ta")
    assert not (BUILD / "tee/board.ta").exists()


def test_the_published_key_is_refused_for_a_board(tmp_path):
    shutil.copy(kit() / "keys/default_ta.pem", tmp_path / "mine.pem")
    (tmp_path / "kit").symlink_to(kit())
    for number, option in enumerate([f"KEY={tmp_path}/mine.pem", f"KIT={tmp_path}/kit"]):
        done = build(tmp_path / str(number), "--configure", f"-DCODY_TA_{option}")
        assert done.returncode and "needs a key of your own" in done.stderr


@pytest.mark.long
def test_the_owners_key_signs_for_a_board(tmp_path):
    key = tmp_path / "mine.pem"
    subprocess.run(["openssl", "genrsa", "-out", key, "2048"], check=True)
    done = build(tmp_path, f"-DCODY_TA_KEY={key}")
    assert done.returncode == 0, done.stderr
    assert is_signed_by(key, tmp_path / "tee/board.ta")
    assert not is_signed_by(kit() / "keys/default_ta.pem", tmp_path / "tee/board.ta")
