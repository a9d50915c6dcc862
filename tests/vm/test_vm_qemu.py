"""Other versions of QEMU than the host's, and QEMU's own reasons for a failure."""
import os
import re
import shutil
import subprocess

import numpy as np
import pytest

from formats.sample import Sample
from harness import ROOT, body_of
from vm_harness import Run, command, drive, environment, install_qemu

HOST_QEMU = shutil.which("qemu-system-aarch64")


@pytest.fixture(scope="module")
def newest(open_folder):
    """The command of the QEMU from backports, where the user `nobody` can reach it."""
    usr = open_folder() / "usr"
    shutil.copytree(subprocess.check_output([ROOT / "simboard/qemu.sh"], text=True).rstrip("\n"),
                    usr, symlinks=True)
    [loader] = usr.glob("lib/*-linux-gnu/ld-linux-*")
    return f"{loader} --library-path {loader.parent} {usr}/bin/qemu-system-aarch64"


@pytest.mark.long
def test_qemu_11_gives_the_same_recording_from_a_clone(cody, newest, open_folder, tmp_path):
    version = subprocess.check_output([*newest.split(), "-version"], text=True)
    assert int(re.search(r"version (\d+)", version)[1]) >= 11
    Sample().save(tmp_path / "m.onnx")
    np.save(tmp_path / "image.npy", Sample.image)
    done = cody.run("record", "m.onnx", "-o", "new.cody", CODY_VM_CONSOLE="1",
                    XDG_CACHE_HOME=str(tmp_path / "cache"),
                    PATH=install_qemu(open_folder(), f'#!/bin/sh\nexec {newest} "$@"\n'))
    assert done.returncode == 0, done.stderr[-2000:]
    # A clone that is not restored boots too, and takes the snapshot out of the cache.
    assert done.stderr.count("Booting Linux") == 1
    assert len(list(tmp_path.glob("cache/cody/snapshots/[!.]*"))) == 1

    cody("replay", "new.cody", "--weights", "m.onnx", "--input", "image.npy", "--output-dir", "out")
    np.testing.assert_allclose(np.load(tmp_path / "out/scores.npy"), Sample().scores(), atol=1e-5)
    cody("record", "m.onnx", "-o", "host.cody", "--fresh")
    assert body_of(tmp_path / "new.cody") == body_of(tmp_path / "host.cody")
    shutil.rmtree(tmp_path / "cache")


@pytest.mark.parametrize("script, reason", [
    # QEMU follows this reason with a hint.
    (f'exec {HOST_QEMU} "$@" -machine type=unheard-of', "unsupported machine type"),
    ('echo "qemu: assertion failed" >&2; kill -ABRT $$', "signal 6 .*qemu: assertion failed"),
    ('printf "qemu: warning: old\\nqemu: out of memory" >&2; exit 1', ": qemu: out of memory$"),
], ids=["hint", "abort", "warning"])
def test_why_qemu_ended_reaches_the_user(cody, open_folder, tmp_path, script, reason):
    Sample().save(tmp_path / "m.onnx")
    assert re.search(reason, cody.refusal(
        "record", "m.onnx", "-o", "m.cody", XDG_CACHE_HOME=str(tmp_path / "cache"),
        PATH=install_qemu(open_folder(), f"#!/bin/sh\n{script}\n")))


def drive_with(open_folder, cache, script):
    path = install_qemu(open_folder(), script)
    return subprocess.run(command(), env={**environment(cache), "PATH": path}, check=True,
                          capture_output=True, text=True, timeout=600)


def test_a_qemu_that_cannot_be_executed_is_named(open_folder, tmp_path):
    done = drive_with(open_folder, tmp_path, "#!/no/such/interpreter\n")
    assert f"qemu-system-aarch64: {os.strerror(2)}" in Run(done.stdout).reason(died=True)


def test_why_a_migration_failed_is_asked_for(newest, open_folder, tmp_path):
    """QEMU takes the command, and finds only later that it has no such credentials."""
    done = drive_with(open_folder, tmp_path,
                      f'#!/bin/sh\nexec {newest} "$@" -global migration.tls-creds=missing\n')
    assert re.search("cannot save or restore a VM: .*'missing'", Run(done.stdout).reason(died=True))


def test_why_a_clone_was_not_restored_is_told_and_the_vm_boots(open_folder, tmp_path):
    done = drive_with(open_folder, tmp_path, f"""#!/bin/sh
        case $* in *-incoming*) exec {HOST_QEMU} "$@" -machine gic-version=2;; esac
        exec {HOST_QEMU} "$@"
        """)
    assert re.search("not restored: .*gic", done.stderr), done.stderr
    assert Run(done.stdout).stream() == drive().stream()
