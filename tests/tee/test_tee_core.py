"""OP-TEE's core with cody's pseudo TAs, on the simulated board: the GPU between the two worlds."""
import json
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing, contextmanager

import numpy as np
import pytest

from bench import networks
from bench.cloud import CODY
from bench.node import Broker, Node, wait_for
from bench.trustzone import Owners, TrustZone, build_application, output_of
from harness import BUILD, ROOT, Cody
from language import greedy, models
from plaintext import seen_in
from tee_models import classifier, only_output
from workload import reference

pytestmark = pytest.mark.long

APPLICATION, GPU_PTA, IDENTITY_PTA = (f"6d1c0b0e-7a43-4c5e-9f21-c0d7a11ed0c{n}" for n in (5, 6, 7))
STRANGER = "00000001-0000-0000-0000-000000000000"
ACCESS_DENIED = 0xffff0001
# From simboard/soc/control.h.
FIREWALL, SECURE_WITH_MEMORY = 0x10600000, 3
GPU_MEMORY = slice(0x10000000, 0x20000000)  # within the RAM
REPLAY = "replay model.cody --weights own.sealed --input x.npy --output-dir out"


class Device(TrustZone):
    def __init__(self, owners, *options):
        self.ram = owners.folder / "ram"
        super().__init__(owners.share, ["--ram", self.ram, "--slow", "20", *options])
        owners.device = self.cody

    def close(self):
        super().close()
        self.ram.unlink(missing_ok=True)

    def install(self, name, uuid=APPLICATION):
        """It takes effect once no instance of that application is alive."""
        self(f"cp /ta/{name}.ta /tmp/ta/{uuid}.ta")

    def knock(self, uuid):
        return int(self(f"board-knock {uuid}"))

    def identity(self):
        return dict(line.split(" ", 1) for line in self("cody attest identity --tee").splitlines())

    def firewall(self):
        return int(self(f"devmem {FIREWALL}"), 16)

    def holds_data(self):
        return np.memmap(self.ram, np.uint8, "r")[GPU_MEMORY].view(np.uint64).any()

    def assert_gpu_is_clean(self):
        """The SoC complains if the GPU changes worlds without a reset."""
        assert (self.firewall(), self.holds_data(), self.complaints()) == (0, False, [])
        assert not self.run("dmesg | grep -E 'WARNING|BUG|nobody cared| fault|timeout'").stdout

    def answer(self, command=REPLAY):
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        self(f"cody {command} --tee")
        return only_output(self.folder / "out")

    def assert_panfrost_runs_a_job(self):
        """Its interrupts have to be Linux's again."""
        def interrupts():
            return int(self("grep panfrost-job /proc/interrupts").split()[1])

        model, image = networks.write("mnist", self.folder)
        before = interrupts()
        self(f"MESA_LOADER_DRIVER_OVERRIDE=panfrost cody run --host {model.name} "
             f"--input {image.name} --output-dir stock")
        assert interrupts() > before
        expected = reference.onnxruntime(model, {"image": np.load(image)})["logits"]
        np.testing.assert_allclose(only_output(self.folder / "stock"), expected, 1e-3, 1e-3)


@pytest.fixture(scope="module", autouse=True)
def applications():
    build_application()
    subprocess.run(["cmake", "--build", BUILD / "tee", "--target", "test-applications"], check=True)


def new_owners(folder):
    (folder / "share").mkdir()
    return Owners(folder, None)


@contextmanager
def provisioned(owners, model, *terms):
    """A device that has recorded the model beside panfrost, and keeps the key of own.sealed."""
    with (Node(CODY, owners.folder / "home", owners.cloud_settings(build_application())) as cloud,
          Device(owners, "--forward", str(cloud.port)) as device):
        device("insmod /panfrost.ko")
        owners.endorse()
        owners("pack", model, "-o", "share/model.plan", "--weights-out", "model.weights")
        device(f"cody enroll --tee --cloud {cloud.address} --token {owners('fleet', 'token')}"
               f"cody record model.plan -o model.cody --tee --cloud {cloud.address}")
        cloud.stop()
        owners.publish(model, "own", "--offline", *terms)
        output_of(device.cody("attest", "provision", "model.cody",
                              *owners.agree("model.cody", "own", "model")))
        yield device


def test_a_bundle_of_a_language_model_answers_a_sealed_prompt(tmp_path):
    owners = new_owners(tmp_path)
    model = models.make(tmp_path / "model.gguf", "llama", dtype="Q8_0", **greedy.SMALL)
    measurement = build_application()
    with (Node(CODY, tmp_path / "home") as cloud, Broker(CODY, tmp_path / "owner") as broker,
          Device(owners, "--forward", str(cloud.port), "--forward", str(broker.port)) as device):
        party = Cody(tmp_path)
        (tmp_path / "root.crt").write_text(party("fleet", "root"))
        device(f"cody enroll --tee --cloud {cloud.address} --token {party('fleet', 'token')}")
        trust = "--anchor", device.identity()["device"], "--measurement", measurement
        party.env["CODY_HOME"] = str(tmp_path / "owner")
        party("broker", "allow", *trust)
        party("broker", "publish", model, "--name", "model", "--broker", broker.address,
              "--cloud-root", "root.crt", "--allow-simulated", "-o", "share/model.bundle")
        options = "--prompt", "~" * 40, "--tokens", "8"
        plain = json.loads(output_of(device.cody("generate", "model.bundle", "--json", *options)))
        greedy.assert_greedy(model, plain, "~" * 40)

        options += "--temperature", "1.5", "--seed", "7"
        device("cody attest report model.bundle --tee -o report")
        party("seal", "inputs", "--manifest", "share/model.bundle", "--report", "share/report",
              *trust, *options, "-o", "share/prompt.sealed")
        device("cody generate model.bundle --input prompt.sealed -o answer.sealed")
        sealed = json.loads(party("unseal", "share/answer.sealed", "--answers",
                                  "share/prompt.sealed", "--manifest", "share/model.bundle",
                                  "--json"))
        assert plain["ids"] != sealed["ids"] == json.loads(
            party("generate", model, "--json", *options))["ids"]
        device.assert_gpu_is_clean()


def test_mobilenet_replays_on_sealed_weights_before_and_after_panfrost(tmp_path):
    owners = new_owners(tmp_path)
    model, image = networks.write("mobilenet", tmp_path)
    shutil.copy(image, owners.share / "x.npy")
    expected = reference.onnxruntime(model, {"image": np.load(image)})["logits"]
    with provisioned(owners, model) as device:
        first = device.answer()
        np.testing.assert_allclose(first, expected, 1e-3, 1e-3)
        device.assert_gpu_is_clean()
        device.assert_panfrost_runs_a_job()

        busy = device.run(f"cody {REPLAY} --tee </dev/dri/renderD128")
        assert "Linux's driver may be using the GPU" in busy.stderr
        np.testing.assert_array_equal(device.answer(), first)
        device.assert_gpu_is_clean()


def test_a_killed_caller_or_application_leaves_the_gpu_reset_and_its_memory_zeroed(tmp_path):
    owners = new_owners(tmp_path)
    expected = classifier(tmp_path)[1]
    shutil.copy(tmp_path / "x.npy", owners.share)
    dying = (BUILD / "tee/dying.measurement").read_text().strip()
    session = "board-session model.cody own.sealed x.npy"

    with provisioned(owners, "model.onnx", "--measurement", dying) as device:
        weights = {"weights": (tmp_path / "model.weights").read_bytes()[64:]}
        identity = device.identity()
        device(f"{session} 3 >results")
        np.testing.assert_allclose(np.fromfile(owners.share / "results", np.float32).reshape(3, -1),
                                   expected.repeat(3, 0), 1e-3, 1e-6)

        caller = int(device(f"{session} 1000000 >endless 2>&1 & echo $!"))
        wait_for(lambda: (owners.share / "endless").stat().st_size)
        assert seen_in(device.ram, weights)
        assert "serving another program" in device.cody("attest", "identity").stderr
        wait_for(lambda: device.firewall() == SECURE_WITH_MEMORY)
        device(f"kill -KILL {caller}")
        wait_for(lambda: device.run(f"[ -d /proc/{caller} ]").returncode)
        device.assert_gpu_is_clean()
        assert not seen_in(device.ram, weights)
        np.testing.assert_allclose(device.answer(), expected, 1e-3, 1e-6)
        device("[ -e /dev/dri/renderD128 ]")

    with Device(owners) as device:
        device("insmod /panfrost.ko")
        device.install("dying")
        assert device.identity() == identity | {"measurement": dying}
        device(f"(cody {REPLAY} --tee 2>refusal || echo $? >status) &")
        wait_for(lambda: device.holds_data() and device.firewall() == SECURE_WITH_MEMORY)
        wait_for((owners.share / "status").exists)
        assert "the trusted application has stopped" in (owners.share / "refusal").read_text()
        device.assert_gpu_is_clean()
        assert not seen_in(device.ram, weights)
        device.assert_panfrost_runs_a_job()
        device.install("softmali")
        np.testing.assert_allclose(device.answer(), expected, 1e-3, 1e-6)


def test_the_core_refuses_strangers_and_bad_commands_and_goes_on(tmp_path):
    owners = new_owners(tmp_path)
    with Device(owners) as device:
        assert [device.knock(uuid) for uuid in (GPU_PTA, IDENTITY_PTA)] == [ACCESS_DENIED] * 2
        device.install("stranger", STRANGER)
        device.install("probe")
        for uuid in STRANGER, APPLICATION:
            assert device.knock(uuid) == 0, "that line of tests/tee/optee/probe.c"
        device.install("softmali")
        assert "no such GPU" in device.cody("attest", "identity", "--gpu", "sim:g31-s905x3").stderr
        first = device.identity()
        assert first["measurement"] == build_application()
        device.assert_gpu_is_clean()
    shutil.rmtree(owners.share / ".secure")
    with Device(owners) as device:
        assert device.identity()["device"] != first["device"]


def test_what_release_0_1_stored_opens_under_a_new_id(tmp_path):
    """Its trusted application enrolled, recorded, was endorsed, and kept a model's key."""
    shutil.copytree(ROOT / "tests/formats/kept/optee-1", tmp_path, dirs_exist_ok=True)
    for key in tmp_path.glob("home/*.pem"):
        key.chmod(0o600)
    with closing(sqlite3.connect(tmp_path / "home/store.db")) as store:
        store.executescript((tmp_path / "home/store.sql").read_text())
    (tmp_path / "share/secure").rename(tmp_path / "share/.secure")
    old = dict(line.split(" ", 1) for line in (tmp_path / "identity").read_text().splitlines())
    owners, scores = Owners(tmp_path, None), np.load(tmp_path / "scores.npy")

    with Node(CODY, tmp_path / "home") as cloud, Device(owners, "--forward",
                                                        str(cloud.port)) as device:
        new = device.identity()
        assert new["device"] != old["device"] and "maker" in old and "maker" not in new
        assert "for another device" in device.cody("attest", "install", "endorsement").stderr
        owners.endorse()
        assert device.identity()["maker"] == (tmp_path / "maker.id").read_text().strip()

        plain = REPLAY.replace("own.sealed", "model.weights")
        np.testing.assert_array_equal(device.answer(plain), scores)
        device(f"cody record model.plan -o new.cody --tee --cloud {cloud.address}\n"
               f"cody enroll --renew --tee --cloud {cloud.address}")
        assert "not one that the manifest allows" in device.cody(*REPLAY.split()).stderr

    with Device(owners) as device:
        device.install("older")
        np.testing.assert_array_equal(device.answer(), scores)
        assert device.identity()["measurement"] != old["measurement"]


def test_the_rk3588s_port_builds_in_its_core_with_its_application(tmp_path):
    def run(script, *arguments):
        return subprocess.run([ROOT / "client/tee/image" / script, *arguments], text=True,
                              capture_output=True, env={**os.environ, "CODY_BUILD": str(tmp_path)})

    key, core = tmp_path / "mine.pem", tmp_path / "core"
    subprocess.run(["openssl", "genrsa", "-out", key, "2048"], check=True)
    assert "TA_PUBLIC_KEY" in run("core.sh", "rk3588", core).stderr
    # Made-up bits of the firewalls, without which the compiler would drop most of the port.
    output_of(run("core.sh", "rk3588", core, f"TA_PUBLIC_KEY={key}", "CFG_CODY_GPU_SLAVE=17",
                  "CFG_CODY_GPU_MASTERS=4,5"))
    image = (core / "tee.bin").read_bytes()
    for text in b"cody-gpu.pta", b"cody-identity.pta", b"the GPU's power domain stays on":
        assert text in image
    output_of(run("ta.sh", f"-DCODY_TA_KIT={core}/kit", f"-DCODY_TA_KEY={key}"))
    assert (tmp_path / "tee/board.ta").exists()
