"""A cloud with an operator and enrolled devices, all of the test's own."""
import json
import os
import signal
import sqlite3
import subprocess
from contextlib import closing

import numpy as np
import onnx
from onnx import helper, numpy_helper

from bench.node import Node, wait_for
from harness import CODY, Cody

VALHALL, BIFROST = "sim:g57-mt8192", "sim:g52-rk3566"
GPU_IDS = {VALHALL: 0x90930000, BIFROST: 0x74021000}


class Device(Cody):
    """A client with a home of its own, and models y = x + w of any length."""

    def __init__(self, folder, cloud, gpu=VALHALL):
        folder.mkdir(exist_ok=True)
        super().__init__(folder)
        self.cloud, self.gpu = cloud, gpu

    def model(self, length):
        path = self.folder / f"{length}.onnx"
        x, y = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [length])
                for name in "xy")
        weight = numpy_helper.from_array(np.arange(length, dtype=np.float32), "w")
        graph = helper.make_graph([helper.make_node("Add", ["x", "w"], ["y"])], "add", [x], [y],
                                  [weight])
        onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)]), path)
        return path

    def arguments(self, *options, length=4, cloud=None):
        return ["record", self.model(length), "-o", f"{length}.cody", "--stats", f"{length}.json",
                "--cloud", cloud or self.cloud, "--gpu", self.gpu, *options]

    def stats(self, length=4):
        return json.loads((self.folder / f"{length}.json").read_text())

    def record(self, *options, length=4, cloud=None):
        self(*self.arguments(*options, length=length, cloud=cloud))
        return self.stats(length)

    def is_refused(self, *options, length=4, cloud=None):
        """The line with which a recording is refused."""
        (self.folder / f"{length}.cody").unlink(missing_ok=True)
        line = self.refusal(*self.arguments(*options, length=length, cloud=cloud))
        assert not (self.folder / f"{length}.cody").exists()
        return line

    def start(self, *options, length=4, cloud=None, prefix=()):
        arguments = map(str, self.arguments(*options, length=length, cloud=cloud))
        return subprocess.Popen([*prefix, CODY, *arguments], cwd=self.folder, env=self.env,
                                stderr=subprocess.PIPE, text=True)

    def finish(self, process, length=4):
        """Waits for what `start` began, which must give a recording with the right answer."""
        errors = process.communicate(timeout=900)[1]
        assert process.returncode == 0, errors
        self.check(length=length)
        return self.stats(length)

    def check(self, length=4):
        x = np.linspace(-1, 1, length, dtype=np.float32)
        np.save(self.folder / "x.npy", x)
        self("replay", f"{length}.cody", "--weights", f"{length}.onnx", "--input", "x.npy",
             "--output-dir", "out", "--gpu", self.gpu)
        np.testing.assert_allclose(np.load(self.folder / "out" / "y.npy"), x + np.arange(length),
                                   rtol=1e-6, atol=1e-6)

    def enroll(self, *proof):
        return self("enroll", "--cloud", self.cloud, *proof)

    def is_not_enrolled(self, *proof):
        """The line with which an enrolment or a renewal is refused."""
        return self.refusal("enroll", "--cloud", self.cloud, *proof)

    def pem(self):
        (path,) = self.home.glob("clouds/*/device.pem")
        return path


class Cloud(Node):
    def __init__(self, folder, settings="", gpu=VALHALL, **env):
        folder.mkdir(exist_ok=True)
        self.operator, self.gpu = Cody(folder), gpu
        super().__init__(CODY, self.operator.home, settings, **env)

    def fleet(self, *arguments):
        return self.operator("fleet", *arguments).strip()

    def status(self):
        return json.loads(self.fleet("status", "--json"))

    def devices(self):
        return json.loads(self.fleet("devices", "--json"))["devices"]

    def token(self, tenant, name):
        return self.fleet("token", "--tenant", tenant, "--device", name)

    def replace_root(self, *options):
        node = self.fleet("replace-root", *options).splitlines()[1].partition(",")[0]
        wait_for(lambda: [event for event in self.events("keys_loaded") if event["node"] == node])

    def stranger(self, name):
        return Device(self.operator.folder / name, self.address, self.gpu)

    def device(self, tenant, name, gpu=None):
        device = self.stranger(f"{tenant}-{name}")
        device.enroll("--token", self.token(tenant, name))
        device.gpu = gpu or self.gpu
        return device

    def warm_vm(self):
        self.settle()
        return self.vms()[0]

    def hold_run(self, device, *options):
        """Starts a recording on a stopped VM, and returns both once it counts as running.

        Left to itself, a run can begin and end between two looks at the gauge.
        """
        vm = self.warm_vm()
        os.kill(vm, signal.SIGSTOP)
        recording = device.start(*options)
        wait_for(lambda: self.metric("running"))
        return recording, vm

    def sql(self, statement, *values):
        with closing(sqlite3.connect(self.home / "store.db", timeout=60)) as store, store:
            return store.execute(statement, values).fetchall()

    def await_recordings(self, tenant, count):
        """A node saves after it has answered."""
        wait_for(lambda: sum(row["recordings"] for row in self.status()["tenants"]
                             if row["tenant"] == tenant) == count)
