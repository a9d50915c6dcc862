"""Starts `cody serve` or a broker and watches it from outside, for benchmarks and tests."""
import http.client
import json
import os
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Self, TypeVar

T = TypeVar("T")


def wait_for(condition: Callable[[], T], seconds: float = 120) -> T:
    """Returns the first true value of `condition`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still false after {seconds} s")
        time.sleep(0.02)
    return value


def children(pid: int) -> list[int]:
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if int(path.read_text().rpartition(")")[2].split()[1]) == pid:
                found.append(int(path.parent.name))
    return found


def cpu_seconds(pid: int) -> tuple[float, float]:
    """A process's own, and that of the children that it has reaped."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    user, system, reaped_user, reaped_system = (int(ticks) / os.sysconf("SC_CLK_TCK")
                                                for ticks in fields[11:15])
    return user + system, reaped_user + reaped_system


def mib(pid: int, *fields: str) -> float:
    """The sum of some of a process's memory figures, such as Rss; 0 once it is gone."""
    with suppress(OSError):
        lines = map(str.split, Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines())
        return sum(int(line[1]) for line in lines if line[0][:-1] in fields) / 1024
    return 0


def peak_mib(pid: int) -> float:
    """The most that a process has had resident; 0 once it is gone."""
    with suppress(OSError, IndexError):
        return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024
    return 0


def slow_plan(folder: Path, steps: int) -> Path:
    """Writes a plan whose kernel is a chain of so many steps, each of which Mesa must compile."""
    plan = folder / f"chain{steps}.json"
    if plan.exists():  # a client may be reading it
        return plan
    step = "    s = atan(s, data[uint(s * 7.0) & 15u]) + sqrt(abs(s));\n"
    (folder / f"chain{steps}.comp").write_text(
        "layout(local_size_x = 16) in;\n"
        "layout(std430, binding = 0) readonly buffer In { float data[]; };\n"
        "layout(std430, binding = 1) writeonly buffer Out { float result[]; };\n"
        "void main()\n{\n    float s = data[gl_LocalInvocationIndex];\n"
        f"{step * steps}    result[gl_LocalInvocationIndex] = s;\n}}\n")
    plan.write_text(json.dumps({
        "version": 1,
        "buffers": {"data": {"role": "input", "shape": [16]},
                    "result": {"role": "output", "shape": [16]}},
        "kernels": {"chain": f"chain{steps}.comp"},
        "dispatches": [{"kernel": "chain", "global": [16], "local": [16],
                        "args": [{"read": "data"}, {"write": "result"}]}]}))
    return plan


class Node:
    """A node on a free port of loopback. `settings` is the text of its configuration."""

    COMMAND: tuple[str, ...] = ("serve",)
    CONFIG = "cloud.conf"

    def __init__(self, cody: Path, home: Path, settings: str = "", port: int = 0,
                 **env: str) -> None:
        home.mkdir(mode=0o700, exist_ok=True)
        self.home = home
        self.forgotten = 0
        self.log = home.with_name(f"{home.name}-{time.monotonic_ns()}.log")
        (home / self.CONFIG).write_text("[server]\nmonitor = 127.0.0.1:0\n" + settings)
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [cody, *self.COMMAND, "--listen", f"127.0.0.1:{port}"], stdout=subprocess.PIPE,
                stderr=log, env={**os.environ, "CODY_HOME": str(home), **env}, text=True)
        assert self.process.stdout
        self.address = self.process.stdout.readline().removeprefix("listening on ").strip()
        self.process.stdout.close()
        assert self.address, self.log.read_text()
        self.port = int(self.address.rpartition(":")[2])
        self.pid = self.process.pid
        self.monitor: str = self.events("listening")[0]["monitor"]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def stop(self, number: int = signal.SIGINT) -> int:
        self.process.send_signal(number)
        try:
            return self.process.wait(60)
        finally:
            self.process.kill()

    def events(self, name: str) -> list[dict[str, Any]]:
        lines = map(json.loads, self.log.read_text().split("\n")[self.forgotten:-1])
        return [line for line in lines if line["event"] == name]

    def forget_events(self) -> None:
        self.forgotten = self.log.read_text().count("\n")

    def get(self, path: str) -> tuple[int, str]:
        with closing(http.client.HTTPConnection(self.monitor, timeout=30)) as connection:
            connection.request("GET", path)
            response = connection.getresponse()
            return response.status, response.read().decode()

    def metric(self, name: str) -> float:
        lines = (line.rpartition(" ") for line in self.get("/metrics")[1].splitlines())
        return next(float(value) for key, _, value in lines if key == f"cody_{name}")

    def results(self, result: str) -> float:
        return self.metric(f'requests_total{{result="{result}"}}')

    def vms(self) -> list[int]:
        return children(self.pid)

    def settle(self, warm: int = 1) -> None:
        """Waits until its only VMs are so many warm ones."""
        wait_for(lambda: self.metric("warm_vms") == len(self.vms()) == warm)

    def descriptors(self) -> int:
        return len(os.listdir(f"/proc/{self.pid}/fd"))


class Broker(Node):
    """A model owner's key service, which starts, logs and is monitored as a node is."""

    COMMAND = ("broker", "serve")
    CONFIG = "broker.conf"
