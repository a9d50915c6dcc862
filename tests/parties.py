"""An owner, a cloud, a device and a data owner, each with a home in one folder."""
import json
import subprocess

from bench.node import Broker
from bench.postgres import free_port
from harness import BUILD, CODY, Cody


class Parties:
    def __init__(self, folder):
        self.folder = folder
        self.owner, self.operator, self.device, self.user = (Cody(folder) for _ in range(4))
        for name in "owner", "operator", "device", "user":
            getattr(self, name).env["CODY_HOME"] = str(folder / name)
        self.port = free_port()
        self.tee = "--tee", "--daemon", "socket"
        self.daemon = None

    def boot(self, program=BUILD / "bin/gpushimd"):
        """Cuts the power first. Returns the identity."""
        self.halt()
        self.daemon = subprocess.Popen([program, "--socket", "socket"], cwd=self.folder,
                                       env=self.device.env, stdout=subprocess.PIPE,
                                       stderr=subprocess.DEVNULL)
        assert self.daemon.stdout.readline()
        return dict(line.split(" ", 1)
                    for line in self.device("attest", "identity", *self.tee).splitlines())

    def halt(self):
        if self.daemon:
            self.daemon.kill()
            self.daemon.communicate()

    def broker(self):
        return Broker(CODY, self.folder / "owner", port=self.port)

    def keys(self):
        return {key["name"]: key for key in
                json.loads(self.device("keys", "--json", *self.tee))["keys"]}
