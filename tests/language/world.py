"""A language model among all the parties, and a tap on the trusted client's boundary."""
import json
import socket
import socketserver
import threading
from contextlib import contextmanager

from bench.node import Node
from harness import CODY, Cody
from parties import Parties

TRUSTED = 9  # of client/daemon/protocol.h
UPLOAD, LOAD, BIND, RUN, READ, STEP = 5, 9, 14, 15, 16, 26  # of client/service/calls.h


class World(Parties):
    """The device is enrolled twice: for itself and gpushimd, and for its trusted client."""

    @contextmanager
    def running(self):
        self.identity = self.boot()
        try:
            with Node(CODY, self.folder / "operator") as self.cloud, self.broker():
                (self.folder / "root.crt").write_text(self.operator("fleet", "root"))
                self.trust = ("--anchor", self.identity["device"],
                              "--measurement", self.identity["measurement"])
                self.owner("broker", "allow", *self.trust)
                for where in (), self.tee:
                    self.device("enroll", "--cloud", self.cloud.address, *where,
                                "--token", self.operator("fleet", "token").strip())
                yield self
        finally:
            self.halt()

    def publish(self, model, name, *options):
        self.owner("broker", "publish", model, "--name", name, "--broker", f"127.0.0.1:{self.port}",
                   "--cloud-root", "root.crt", "--allow-simulated", *options,
                   "-o", f"{name}.bundle")
        return f"{name}.bundle"

    def seal(self, bundle, *options):
        self.device("attest", "report", bundle, *self.tee, "-o", "report")
        self.user("seal", "inputs", "--manifest", bundle, "--report", "report", *self.trust,
                  *options, "-o", "prompt.sealed")

    def answering(self, bundle, socket="socket"):
        return ("generate", bundle, "--daemon", socket, "--input", "prompt.sealed",
                "-o", "answer.sealed")

    def unsealing(self, bundle):
        return "unseal", "answer.sealed", "--answers", "prompt.sealed", "--manifest", bundle

    def ask_sealed(self, bundle, *options, socket="socket"):
        self.seal(bundle, *options)
        self.device(*self.answering(bundle, socket))
        return json.loads(self.user(*self.unsealing(bundle), "--json"))

    def spy(self):
        """The device's command, which writes what it sends to a cloud to the file `sent`."""
        spy = Cody(self.folder)
        spy.program = CODY.with_name("test-tampering-cody")
        spy.env = {**self.device.env, "TAMPER": "spy"}
        return spy

    @contextmanager
    def tapped(self, change=lambda call: call):
        """Serves the socket `tap`, and lists each request with its reply.

        `change` may replace a call to the trusted client: its kind and its arguments.
        """
        seen, folder = [], self.folder

        class Tap(socketserver.StreamRequestHandler):
            def handle(self):
                with socket.socket(socket.AF_UNIX) as daemon:
                    daemon.connect(str(folder / "socket"))
                    replies = daemon.makefile("rb")
                    while request := read_frame(self.rfile):
                        if request[1] == TRUSTED:
                            request = request[:3] + change(request[3:])
                        daemon.sendall(frame(request))
                        reply = read_frame(replies)
                        seen.append((request, reply))
                        self.wfile.write(frame(reply))
                    replies.close()

        (folder / "tap").unlink(missing_ok=True)
        with socketserver.ThreadingUnixStreamServer(str(folder / "tap"), Tap) as server:
            thread = threading.Thread(target=server.serve_forever, args=[0.01])
            thread.start()
            try:
                yield seen
            finally:
                server.shutdown()
                thread.join()


def frame(message):
    return len(message).to_bytes(4, "little") + message


def read_frame(file):
    return file.read(int.from_bytes(file.read(4), "little"))
