"""Runs the C tests of cody.h's contexts (tests/lib/context.c)."""
import os
import subprocess

import pytest

from harness import BUILD, sanitized_build


def run(home, program, *arguments):
    done = subprocess.run([program, *arguments], capture_output=True, text=True,
                          env={**os.environ, "CODY_HOME": str(home)})
    assert done.returncode == 0 and "[  PASSED  ] 0" not in done.stderr, done.stdout + done.stderr


def test_transfers_need_no_cloud(tmp_path):
    run(tmp_path, BUILD / "tests/lib-context")
    assert not list(tmp_path.iterdir())


@pytest.mark.long
@pytest.mark.parametrize("gpu", ["sim:g57-mt8192", "sim:g31-s905x3", "sim:g610-rk3588"])
def test_launches(tmp_path, gpu):
    run(tmp_path, BUILD / "tests/lib-context", gpu)


@pytest.mark.long
def test_what_is_kept_serves_again_or_is_replaced_and_any_allocation_may_fail(tmp_path):
    def allocate(build):
        run(tmp_path, build / "tests/lib-allocations", "context_*")
        return {path: path.read_bytes() for path in tmp_path.glob("opencl/*/*")}

    kept = allocate(BUILD)
    assert len(kept) == 2
    for path, contents in kept.items():
        path.write_bytes(contents[:5] + bytes([contents[5] ^ 1]) + contents[6:])
    damaged = {path: path.read_bytes() for path in kept}
    mended = allocate(BUILD)
    assert mended.keys() == kept.keys() and all(mended[path] != damaged[path] for path in kept)
    assert allocate(sanitized_build("address", "lib-allocations")) == mended
