"""Runs vm-drive (drive.c) and reads its events."""
import functools
import hashlib
import json
import os
import re
import shutil
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

from bench.node import slow_plan
from harness import BUILD, CODY

IMAGE = BUILD / "share" / "cody" / "image"
WRITE, READ, POLL, WAIT_IRQ, DELAY, ATTACH, MAP, UNMAP, UPLOAD, BIND, SUBMIT = range(1, 12)
PAGE = 4096


def derive_image(base, folder, *names):
    """Makes `folder` an image like `base`, in whose initrd the folder's files `names` stand.

    The kernel unpacks archives in turn, so one more replaces a file.
    """
    archive = subprocess.run(["cpio", "--quiet", "-o", "-H", "newc"], cwd=folder, check=True,
                             input="\n".join(names).encode(), capture_output=True).stdout
    initrd = (base / "initrd").read_bytes() + archive
    (folder / "initrd").write_bytes(initrd)
    (folder / "initrd").chmod(0o644)
    (folder / "manifest").write_text(re.sub(
        r"\w+(?=  initrd\n)", hashlib.sha256(initrd).hexdigest(), (base / "manifest").read_text()))
    for other in set(os.listdir(base)) - set(os.listdir(folder)):
        (folder / other).symlink_to((base / other).resolve())


@functools.cache
def light_image():
    """The image with one small stock kernel, which boots in a third of the time."""
    folder = BUILD / "tests" / f"light-{IMAGE.resolve().name}"
    if not folder.exists():
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            (new := Path(scratch, "image")).mkdir()
            subprocess.run([CODY, "pack", slow_plan(Path(scratch), 1), "-o", new / "stock.plan"],
                           check=True)
            shutil.copy(new / "stock.plan", new / "stock-v3d.plan")
            derive_image(IMAGE, new, "stock.plan", "stock-v3d.plan")
            with suppress(OSError):  # another process was first
                new.rename(folder)
    return folder


def command(**settings):
    settings.setdefault("image", light_image())
    return [BUILD / "tests" / "vm-drive", *(f"{name}={value}" for name, value in settings.items())]


def install_qemu(prefix, script):
    """Puts a script in QEMU's place under `prefix`, and returns a PATH that finds it."""
    program = prefix / "bin" / "qemu-system-aarch64"
    program.parent.mkdir(exist_ok=True)
    program.parent.chmod(0o755)
    program.write_text(script)
    program.chmod(0o755)
    return f"{program.parent}:{os.environ['PATH']}"


def environment(cache):
    return {**os.environ, "XDG_CACHE_HOME": str(cache)} if cache else None


class Run:
    def __init__(self, output, vm=0):
        events = [json.loads(line) for line in output.splitlines()]
        self.events = [event for event in events if event["vm"] == vm]
        self.commits = [(event["externalises"], event["actions"]) for event in self.events
                        if event["event"] == "commit"]
        self.actions = [SimpleNamespace(**action) for _, actions in self.commits
                        for action in actions]
        self.end = self.events[-1]
        self.output = output

    def of(self, op):
        return [action for action in self.actions if action.op == op]

    def stream(self):
        """The commits of a run that has to have succeeded."""
        assert self.end["event"] == "done", self.end
        return self.commits

    def reason(self, died=False):
        """The line of a run that has to have failed."""
        assert self.end["event"] == "failed", self.end
        assert self.end["died"] == died, self.end
        return self.end["reason"]


def drive(cache=None, **settings):
    """vm-drive itself fails if a VM leaves a process, a descriptor or a handle behind."""
    done = subprocess.run(command(**settings), env=environment(cache), capture_output=True,
                          text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return Run(done.stdout)


@contextmanager
def paused(at):
    """Gives the process and QEMU's id at the event `at`. Closing its input lets it go on."""
    with subprocess.Popen(command(pause=at), text=True, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as process:
        try:
            event = next(event for event in map(json.loads, process.stdout) if event["event"] == at)
            yield process, event["pid"]
        finally:
            process.kill()
