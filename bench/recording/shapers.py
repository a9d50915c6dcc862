"""The ways to put a link between the client and the cloud. Each gives `cody record` arguments."""
import os
import socket
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Iterator, NamedTuple


class Link(NamedTuple):
    rtt_ms: int
    mbit: int  # 0: not shaped

    @property
    def rtt(self) -> float:
        return self.rtt_ms / 1000

    def transfer_seconds(self, size: float) -> float:
        return size * 8 / (self.mbit * 1e6)


LINKS = {"loopback": Link(0, 0), "wifi": Link(20, 80), "cellular": Link(50, 40)}
SHAPERS = {
    "user": "cody's user-space link, which charges one RTT for TCP's handshake",
    "netem": "tc netem between two network namespaces",
    "netem-guest": "tc netem between two network namespaces of a QEMU guest",
}
Routes = dict[str, list[str]]


def host_has_netem() -> bool:
    """Tries it on the loopback device of a throw-away namespace."""
    attempt = ["unshare", "--net", "tc", "qdisc", "add", "dev", "lo", "root", "netem"]
    return os.geteuid() == 0 and subprocess.run(attempt, capture_output=True).returncode == 0


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        servers = [stack.enter_context(socket.create_server(("127.0.0.1", 0)))
                   for _ in range(count)]
        ports = [server.getsockname()[1] for server in servers]
    return ports


@contextmanager
def netem(port: int, in_guest: bool) -> Iterator[Routes]:
    here = Path(__file__).parent
    ports = dict(zip(LINKS, free_ports(len(LINKS))))
    shapes = [f"{ports[name]},{link.rtt_ms},{link.mbit}" for name, link in LINKS.items()]
    command = ([str(here / "netem_guest.sh"), str(port)] if in_guest else
               [str(here / "netem.sh"), "127.0.0.1", f"127.0.0.1:{port}"])
    with subprocess.Popen(command + shapes, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True) as links:
        assert links.stdout
        said = []
        for line in links.stdout:
            if line.strip() == "ready":
                break
            said.append(line)
        else:
            raise SystemExit("the netem links did not come up:\n" + "".join(said))
        yield {name: ["--cloud", f"127.0.0.1:{ports[name]}"] for name in LINKS}


@contextmanager
def routes(shaper: str, port: int) -> Iterator[Routes]:
    """Each link's way to the cloud at this port of loopback."""
    if shaper == "user":
        yield {name: ["--cloud", f"127.0.0.1:{port}",
                      *(["--link", f"{link.rtt_ms},{link.mbit}"] if link.mbit else [])]
               for name, link in LINKS.items()}
    else:
        with netem(port, shaper == "netem-guest") as found:
            yield found
