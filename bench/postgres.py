"""A PostgreSQL server of a benchmark's or a test's own."""
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path
from typing import Any, Optional

from bench.node import wait_for


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def programs() -> Path:
    return Path(subprocess.check_output(["pg_config", "--bindir"], text=True).strip())


class Postgres:
    """A server on loopback, in a folder that an unprivileged user can reach."""

    def __init__(self, primary: Optional["Postgres"] = None, fsync: bool = False) -> None:
        """With a primary, it is that one's standby."""
        self.programs = programs()
        self.folder = tempfile.mkdtemp(prefix="cody-postgres-")
        self.fsync = fsync
        self.options: dict[str, Any] = {"cwd": self.folder, "stdout": subprocess.DEVNULL,
                                        "stderr": subprocess.DEVNULL}
        if os.geteuid() == 0:
            shutil.chown(self.folder, "nobody")
            self.options["user"] = "nobody"
        self.port = free_port()
        self.uri: str = f"postgresql://cody@127.0.0.1:{self.port}/postgres"
        program, *options = (("pg_basebackup", "-R", "-cfast", "-d", primary.uri) if primary
                             else ("initdb", "-Ucody", "-Atrust"))
        subprocess.run([self.programs / program, "-D.", "--no-sync", *options], check=True,
                       **self.options)
        self.start()

    def start(self) -> None:
        self.process = subprocess.Popen(
            [self.programs / "postgres", "-D.", f"-cfsync={self.fsync}", "-k", "", "-h127.0.0.1",
             f"-p{self.port}"], **self.options)
        wait_for(lambda: not subprocess.call([self.programs / "pg_isready", "-q", "-d", self.uri]))

    def crash(self) -> None:
        """PostgreSQL's immediate shutdown: no goodbye, and recovery at the next start."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def remove(self) -> None:
        self.crash()
        shutil.rmtree(self.folder)
