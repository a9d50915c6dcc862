"""Boots the simulated board (simboard/run.sh) and runs shell commands on it."""
import os
import re
import select
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from bench.cloud import ROOT

DEFAULT_PROFILE = "g57-mt8192"
CSF_PROFILE = "g610-rk3588"
PI_PROFILE = "v3d-bcm2711"
STOCK_DRIVERS = {CSF_PROFILE: "panthor", PI_PROFILE: "v3d"}  # the others have panfrost
DEVICE = "dev:/dev/cody-gpu0"
FIRST_BOOT_SECONDS = 1800  # it fetches and builds what the cache lacks


class Board:
    """`folder` is the board's /share, where commands start. `options` are those of run.sh."""

    def __init__(self, folder: Path, profile: str = DEFAULT_PROFILE,
                 options: Sequence[str | Path] = (), settings: str = "") -> None:
        self.folder = folder
        self.profile = profile
        self.stock_driver = STOCK_DRIVERS.get(profile, "panfrost")
        self.mesa_driver = "v3d" if profile == PI_PROFILE else "panfrost"
        self._boot([ROOT / "simboard/run.sh", "--gpu", profile, *options], rb"simboard# ", settings)

    def _boot(self, command: Sequence[str | Path], prompt: bytes, settings: str = "") -> None:
        self._log = self.folder / ".log"
        self._log_read = 0
        with self._log.open("wb") as log:
            self._vm = subprocess.Popen(
                [*command, self.folder], bufsize=0,
                stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log,
                env=dict(os.environ, CODY_SIM=settings))
        self._await(prompt, FIRST_BOOT_SECONDS)

    def __enter__(self) -> "Board":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._vm.kill()
        self._vm.communicate()

    def _await(self, pattern: bytes, timeout: float) -> re.Match[bytes]:
        assert self._vm.stdout
        deadline, console = time.monotonic() + timeout, b""
        while not (found := re.search(pattern, console)):
            ready = select.select([self._vm.stdout], [], [], max(0, deadline - time.monotonic()))[0]
            if not ready or not (more := self._vm.stdout.read(65536)):
                self.close()
                raise RuntimeError(f"the board {'stopped' if ready else 'hangs'}:\n"
                                   f"{console.decode(errors='replace')}\n{self._log.read_text()}")
            console += more
        return found

    def run(self, script: str, timeout: float = 900) -> subprocess.CompletedProcess[str]:
        """Runs a script under `sh -e`."""
        assert self._vm.stdin
        (self.folder / ".script").write_text(script)
        self._vm.stdin.write(b'sh -e .script </dev/null >.out 2>.err; echo "status=$?."\n')
        status = int(self._await(rb"status=(\d+)\.", timeout)[1])
        out, err = ((self.folder / name).read_text(errors="replace") for name in (".out", ".err"))
        return subprocess.CompletedProcess(script, status, out, err)

    def __call__(self, script: str, timeout: float = 900) -> str:
        """Runs a script that must succeed, and returns its standard output."""
        done = self.run(script, timeout)
        if done.returncode:
            raise RuntimeError(f"{script}: status {done.returncode}\n{done.stdout}{done.stderr}"
                               + "\n".join(self.complaints()))
        return done.stdout

    def bind(self, driver: str | None) -> None:
        """Leaves the GPU with "panfrost", "panthor", "v3d", "cody-gpu" or no driver."""
        self("for name in panfrost panthor v3d cody_gpu; do\n"
             "[ ! -d /sys/module/$name ] || rmmod $name; done\n"
             + (f"insmod /{driver}.ko; [ -e /sys/bus/platform/drivers/{driver}/*.gpu ]"
                if driver else ""))

    def complaints(self) -> list[str]:
        """The faults and misuses that the GPU and its SoC have reported since the last call."""
        lines = re.findall(r"^(?:softgpu|simboard): .*", self._log.read_text(), re.M)
        news, self._log_read = lines[self._log_read:], len(lines)
        return news
