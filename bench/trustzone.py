"""A device in TrustZone under QEMU, and the two owners who use it, for the demo and the tests."""
import os
import shlex
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path

from bench.cloud import CODY, ROOT
from bench.simboard import Board

Done = subprocess.CompletedProcess[str]
# Runs cody on a device, in the folder that it shares with the owners.
OnDevice = Callable[..., Done]


def output_of(done: Done) -> str:
    if done.returncode:
        raise RuntimeError(f"{done.args}: {done.stderr}")
    return done.stdout


def build_application() -> str:
    """Builds the trusted application, and returns its measurement."""
    done = subprocess.run([ROOT / "client/tee/image/ta.sh"], capture_output=True, text=True)
    return Path(output_of(done).rstrip("\n"), "softmali.measurement").read_text().strip()


class TrustZone(Board):
    """TF-A, OP-TEE and Linux. `options` are those of client/tee/image/run.sh."""

    def __init__(self, folder: Path, options: Sequence[str | Path] = ()) -> None:
        self.folder = folder
        self._boot([ROOT / "client/tee/image/run.sh", *options], rb"trustzone# ")

    def __enter__(self) -> "TrustZone":
        return self

    def cody(self, *arguments: str) -> Done:
        return self.run(shlex.join(["cody", *arguments, "--tee"]))


class Owners:
    """A model's owner and a data owner. What is secret stays in `folder`, but for its `share`."""

    def __init__(self, folder: Path, device: OnDevice) -> None:
        self.folder = folder
        self.share = folder / "share"
        self.device = device
        self.trust: list[str] = []
        for name in "model", "data", "maker":
            (folder / f"{name}.id").write_text(self("seal", "key", "-o", f"{name}.key"))

    def run(self, *arguments: str | Path) -> Done:
        return subprocess.run([CODY, *arguments], cwd=self.folder, capture_output=True, text=True,
                              env=dict(os.environ, CODY_HOME=str(self.folder / "home")))

    def __call__(self, *arguments: str | Path) -> str:
        return output_of(self.run(*arguments))

    def endorse(self) -> dict[str, str]:
        """Has the maker vouch for the device, as a factory would, and returns its identity."""
        lines = output_of(self.device("attest", "identity")).splitlines()
        identity = dict(line.split(" ", 1) for line in lines)
        self("attest", "endorse", "--key", "maker.key", "--device", identity["device"],
             "-o", "share/endorsement")
        output_of(self.device("attest", "install", "endorsement"))
        self.trust = ["--anchor", "maker.id", "--measurement", identity["measurement"]]
        return identity

    def cloud_settings(self, measurement: str) -> str:
        """For a cloud that serves only the maker's devices, and only with this trusted client."""
        maker = (self.folder / "maker.id").read_text().strip()
        return f"[attestation]\nanchors = {maker}\nmeasurements = {measurement}\n"

    def publish(self, model: str | Path, name: str, *terms: str, target: str = "") -> None:
        """Writes NAME.manifest and NAME.sealed, for the cloud of these owners' own home."""
        (self.folder / "root.crt").write_text(self("fleet", "root"))
        source = [model, "--target", target] if target else [model]
        self("seal", "manifest", *source, "--key", "model.key", "--cloud-root", "root.crt",
             *self.trust, "--allow-simulated", *terms, "-o", f"share/{name}.manifest")
        self("seal", "weights", *source, "--key", "model.key", "--manifest",
             f"share/{name}.manifest", "-o", f"share/{name}.sealed")

    def ask_for_report(self, recording: str, name: str, *parties: str) -> Done:
        challenges = []
        for party in parties:
            self("attest", "challenge", "--key", f"{party}.key", "-o", f"share/{party}.challenge")
            challenges += ["--challenge", f"{party}.challenge"]
        return self.device("attest", "report", recording, "--manifest", f"{name}.manifest",
                           *challenges, "-o", "report")

    def release(self, name: str, party: str, *options: str) -> Done:
        return self.run("attest", "release", "share/report", "--key", f"{party}.key", "--manifest",
                        f"share/{name}.manifest", *self.trust, *options,
                        "-o", f"share/{party}.release")

    def agree(self, recording: str, name: str, *parties: str) -> list[str]:
        """From challenges to releases. Returns the options that give the latter to a replay."""
        output_of(self.ask_for_report(recording, name, *parties))
        for party in parties:
            output_of(self.release(name, party))
        return [word for party in parties for word in ("--release", f"{party}.release")]

    def seal_inputs(self, name: str, inputs: str | Path) -> None:
        self("seal", "inputs", "--key", "data.key", "--manifest", f"share/{name}.manifest",
             "--report", "share/report", "--input", inputs, "-o", "share/inputs.sealed")

    def unseal(self, *options: str | Path, party: str = "data") -> Done:
        return self.run("unseal", "share/out/outputs.sealed", "--key", f"{party}.key",
                        "--answers", "share/inputs.sealed", *options)
