"""What benchmarks share: the built programs and this machine's description."""
import os
import platform
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("CODY_BUILD", ROOT / "build")).resolve()
CODY = BUILD / "bin" / "cody"


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{os.cpu_count()} cores of {model[1] if model else platform.machine()}"
