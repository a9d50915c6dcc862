"""What `./dev demo --tee` runs: a classifier and its inputs that the device's OS never sees."""
import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from bench.cloud import CODY, ROOT
from bench.node import Broker, Node
from bench.trustzone import Done, TrustZone, build_application, output_of

ANSWERS = "--labels", "labels.txt", "--top", "1"


def say(step: str) -> None:
    print(f"\n== {step}", flush=True)


def show(who: str, *arguments: str) -> None:
    """IDs and tokens are cut short."""
    words = (word if len(word) < 60 else f"{word[:12]}..." for word in arguments)
    print(f"{who}$ cody {shlex.join(words)}", flush=True)


class Party:
    """Someone with a home of their own, and the folder that the device has as `share`."""

    def __init__(self, folder: Path, name: str) -> None:
        self.folder, self.name, self.home = folder, name, folder / name

    def quietly(self, *arguments: str) -> str:
        return output_of(subprocess.run([CODY, *arguments], cwd=self.folder, capture_output=True,
                                        text=True, env={**os.environ, "CODY_HOME": str(self.home)}))

    def types(self, *arguments: str) -> None:
        show(self.name, *arguments)
        print(self.quietly(*arguments), end="", flush=True)


def on_device(device: TrustZone, *arguments: str) -> Done:
    show("device", *arguments, "--tee")
    done = device.cody(*arguments)
    print(done.stdout + done.stderr, end="", flush=True)
    return done


def endorse(maker: Party, device: TrustZone) -> None:
    identity = dict(line.split(" ", 1)
                    for line in output_of(device.cody("attest", "identity")).splitlines())
    (maker.folder / "maker.id").write_text(maker.quietly("seal", "key", "-o", "maker.key"))
    maker.quietly("attest", "endorse", "--key", "maker.key", "--device", identity["device"],
                  "-o", "share/endorsement")
    output_of(device.cody("attest", "install", "endorsement"))
    print("device", identity["device"])


def demonstrate(folder: Path) -> None:
    share = folder / "share"
    share.mkdir()
    maker, operator, owner, user = (Party(folder, name)
                                    for name in ("maker", "operator", "owner", "user"))
    trust = "--anchor", "maker.id", "--measurement", "build.id"
    say("Training a classifier on Fashion-MNIST")
    subprocess.run([sys.executable, ROOT / "examples/train_fashion.py", folder], check=True)
    for name in "images/bag.png", "labels.txt":
        (share / Path(name).name).write_bytes((folder / name).read_bytes())

    say("Booting TF-A, OP-TEE and Linux in QEMU; the first time, this builds them")
    (folder / "build.id").write_text(build_application())
    with (Node(CODY, operator.home) as cloud, Broker(CODY, owner.home) as broker,
          TrustZone(share, ["--forward", str(cloud.port),
                            "--forward", str(broker.port)]) as device):
        say("In the factory, the maker endorses the device")
        endorse(maker, device)
        (folder / "root.crt").write_text(operator.quietly("fleet", "root"))

        say("The model's owner types three commands, once")
        show("owner", "broker", "serve", "--listen", broker.address)
        owner.types("broker", "allow", *trust)
        owner.types("broker", "publish", "model.onnx", "--name", "fashion", "--runs", "100",
                    "--broker", broker.address, "--cloud-root", "root.crt", "--allow-simulated",
                    "-o", "share/fashion.bundle")

        say("Each device types two. The second records, attests, takes a lease and runs")
        output_of(on_device(device, "enroll", "--cloud", cloud.address,
                            "--token", operator.quietly("fleet", "token").strip()))
        output_of(on_device(device, "run", "fashion.bundle", "--input", "bag.png", *ANSWERS))
        [lease] = json.loads(owner.quietly("broker", "list", "--json"))["leases"]
        print(f"the ledger: {lease['device'][:12]}... holds fashion:1 for {lease['runs']} runs")

        say("With the cloud and the broker gone, a data owner's images go in sealed")
        cloud.stop()
        broker.stop()
        output_of(on_device(device, "attest", "report", "fashion.bundle", "-o", "report"))
        user.types("seal", "inputs", "--manifest", "share/fashion.bundle", "--report",
                   "share/report", *trust, "--input", "images", "-o", "share/inputs.sealed")
        output_of(on_device(device, "run", "fashion.bundle", "--input", "inputs.sealed",
                            "--output-dir", "out"))
        user.types("unseal", "share/out/outputs.sealed", "--answers", "share/inputs.sealed",
                   *ANSWERS)
        output_of(on_device(device, "keys"))

    print("\nThe GPU was softmali, a simulation. QEMU has no hardware root of trust, and no"
          "\nfirewall for memory: this shows function, not security (docs/optee.md).")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        demonstrate(Path(temporary))
