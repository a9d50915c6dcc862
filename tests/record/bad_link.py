"""A TCP relay on loopback that mistreats the first connection through it."""
import socket
import threading
from contextlib import suppress


class BadLink:
    """After `at` bytes towards `victim` ("client" or "cloud") it does as `fault` says."""

    def __init__(self, cloud_port, fault, victim, at):
        self.cloud_port, self.fault, self.victim, self.at = cloud_port, fault, victim, at
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self.listener.getsockname()[1]}"
        self.struck = threading.Event()
        self.sockets = [self.listener]
        threading.Thread(target=self.accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for end in self.sockets:
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
            end.close()

    def accept(self):
        with suppress(OSError):
            while True:
                ends = {"client": self.listener.accept()[0],
                        "cloud": socket.create_connection(("127.0.0.1", self.cloud_port))}
                first = len(self.sockets) == 1
                self.sockets += ends.values()
                for source, sink in (("client", "cloud"), ("cloud", "client")):
                    ends[sink].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    at = self.at if first and sink == self.victim else None
                    threading.Thread(target=self.carry, args=(ends[source], ends[sink], at),
                                     daemon=True).start()

    def carry(self, source, sink, at):
        with suppress(OSError):
            while at and (data := source.recv(at)):
                sink.sendall(data)
                at -= len(data)
            if at == 0 and (data := source.recv(1)):
                self.struck.set()
                if self.fault == "stall":
                    return
                if self.fault == "cut":
                    source.shutdown(socket.SHUT_RDWR)
                    sink.shutdown(socket.SHUT_RDWR)
                    return
                sink.sendall(bytes([data[0] ^ (self.fault == "corrupt")]))
            while data := source.recv(1 if at == 0 and self.fault == "split" else 65536):
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_WR)
