"""What benchmarks share: the built programs, a running cloud, and this machine's description."""
import os
import platform
import re
import subprocess
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("CODY_BUILD", ROOT / "build"))
CODY = BUILD / "bin" / "cody"


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{os.cpu_count()} cores of {model[1] if model else platform.machine()}"


@contextmanager
def serve(home: Path, *options: str) -> Iterator[int]:
    """Runs `cody serve` on loopback, and gives its port."""
    with subprocess.Popen([CODY, "serve", "--listen", "127.0.0.1:0", *options], text=True,
                          env=dict(os.environ, CODY_HOME=str(home)), stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL) as cloud:
        try:
            assert cloud.stdout
            port = re.search(r"127\.0\.0\.1:(\d+)", cloud.stdout.readline())
            if not port:
                raise SystemExit("cody serve did not start")
            yield int(port[1])
        finally:
            cloud.terminate()
