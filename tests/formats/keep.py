"""Adds to kept/ what this build writes, for each format version that has no folder there yet.

Usage, from the root: PYTHONPATH=.:tests /usr/bin/python3 tests/formats/keep.py

A folder that exists is never changed: every later version has to open it as it is.
"""
import re
import sqlite3
import tempfile
from contextlib import closing, contextmanager, nullcontext

from bench.node import Broker, Node
from harness import CODY, ROOT, Cody
from language import models
from sample import EPOCH, KEPT, KEY, MEASURED, MEASUREMENT, Folded, Sample, recipe_of
from sample import trusted_client

GPUS = "g57-mt8192", "g52-rk3566"
AFFINE = KEPT.with_name("affine")
GENERATE = "generate", "sample.bundle", "--raw", "--json", "--tokens", 12, "--prompt", "The café"
HOME_KEYS = "root.pem", "node.pem", "local/device.pem", "local/root.crt"  # that nobody trusts


def keep(kind, version, files):
    folder = KEPT / f"{kind}-{version}"
    if not folder.exists():
        for name, contents in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(contents)
        print(folder.relative_to(ROOT))


def keep_layers_and_json(cody):
    """Each folder has the version of its recordings."""
    cody("record", "sample.plan", "--per-layer", "-o", "layers")
    cody("pack", "sample.onnx", "--layers", "layers")
    cody("record", AFFINE / "plan.json", "--per-layer", "-o", "json/layers")
    cody("record", AFFINE / "plan.json", "-o", "json/whole.cody")
    cody("pack", AFFINE / "plan.json", "--weights-out", "json/whole.weights")
    for folder in cody.folder / "layers", cody.folder / "json":
        files = {path.relative_to(folder): path.read_bytes()
                 for pattern in ("*.cody", "*.weights") for path in folder.rglob(pattern)}
        keep(folder.name, next(iter(files.values()))[16],
             files | {"root.crt": (cody.home / "local/root.crt").read_bytes()})


def keep_v3d(cody):
    """Its plan is lowered for another target, and so has weights of its own."""
    gpu = "--gpu", "sim:v3d-bcm2711"
    cody("pack", "sample.onnx", "-o", "v3d.plan", "--weights-out", "v3d.weights", *gpu)
    cody("record", "v3d.plan", "-o", "v3d.cody", *gpu)
    recording, weights, root = ((cody.folder / name).read_bytes()
                                for name in ("v3d.cody", "v3d.weights", "home/local/root.crt"))
    keep("recording", f"{recording[16]}-v3d", {"v3d-bcm2711.cody": recording, "root.crt": root})
    keep("weights", f"{weights[8]}-v3d", {"sample.weights": weights})


def keep_recipe(cody):
    plan = cody.folder / "folded.plan"
    cody("pack", Folded().save(cody.folder / "folded.onnx"), "-o", plan)
    keep("recipe", recipe_of(plan)[0], {plan.name: plan.read_bytes()})


def keep_files(kind, version_at, folder, *names):
    files = {name.rpartition("/")[2]: (folder / name).read_bytes() for name in names}
    keep(kind, files[names[0]][version_at], files)


def dump(home, name="store.db", steps="migrations"):
    """The store's version, and its contents."""
    with closing(sqlite3.connect(home / name)) as store:
        [version] = store.execute(f"SELECT count(*) FROM {steps}").fetchone()
        return version, "\n".join([*store.iterdump(), ""]).encode()


def keep_enrolled(cody):
    """A cloud's home, and those of its devices: a plain, a revoked and a trusted one."""
    with Node(CODY, cody.folder / "cloud", "[enroll]\ndevice_days = 3650\n") as node:
        for name in "plain", "revoked", "trusted":
            token = cody("fleet", "token", "--device", name, CODY_HOME="cloud")
            with trusted_client(cody, name) if name == "trusted" else nullcontext([]) as options:
                cody("enroll", "--cloud", node.address, "--token", token, *options, CODY_HOME=name)
    cody("fleet", "revoke", "--device", "revoked", CODY_HOME="cloud")
    version, store = dump(cody.folder / "cloud")
    paths = [path for pattern in ("cloud/*.pem", "*/clouds/*/*", "trusted/trusted/*")
             for path in cody.folder.glob(pattern)]
    keep("enrolled", version, {"cloud/store.sql": store} |
         {path.relative_to(cody.folder): path.read_bytes() for path in paths})


@contextmanager
def leased(cody, model, *limits):
    """Publishes sample.bundle, and yields the options of a trusted client that holds its lease."""
    owner = {"CODY_HOME": "owner"}
    with (Node(CODY, cody.folder / "cloud") as node, Broker(CODY, cody.folder / "owner") as broker,
          trusted_client(cody, "lessee", MEASURED) as tee):
        (cody.folder / "root.crt").write_text(cody("fleet", "root", CODY_HOME="cloud"))
        cody("broker", "allow", "--anchor", cody("attest", "identity", *tee).split()[1],
             "--measurement", MEASUREMENT, **owner)
        cody("broker", "publish", model, "--name", "sample", "--broker", broker.address,
             "--cloud-root", "root.crt", *limits, "--lease", "36500d", "--allow-simulated",
             "-o", "sample.bundle", **owner)
        cody("enroll", "--cloud", node.address, *tee, "--token",
             cody("fleet", "token", CODY_HOME="cloud"))
        cody("attest", "report", "sample.bundle", *tee, "-o", "report", CODY_HOME="lessee")
        yield tee


def lessees_files(cody, *others):
    paths = [path for pattern in ("sample.bundle", "lessee/*/*", *others)
             for path in cody.folder.glob(pattern)]
    return {path.relative_to(cody.folder): path.read_bytes() for path in paths}


def bundles_version(cody):
    return (cody.folder / "sample.bundle").read_bytes()[8]


def keep_bundle(cody):
    """With its broker and a device that holds a lease. It is named for the broker's store too."""
    with leased(cody, "sample.onnx", "--runs", "2"):
        steps, store = dump(cody.folder / "owner", "broker.db", "broker_migrations")
    keep("bundle", f"{bundles_version(cody)}-{steps}",
         {"owner/broker.sql": store} | lessees_files(cody, "owner/broker.key"))


def keep_language(cody):
    """A language model's bundle, a device that has recorded it, and what it answered."""
    model = models.make(cody.folder / "sample.gguf", "llama", dtype="Q8_0", layers=1, width=32,
                        heads=2, kv_heads=1, hidden=32, context=64)
    with leased(cody, model) as tee:
        answer = cody(*GENERATE, *tee, CODY_HOME="lessee")
    keep("language", bundles_version(cody), {"answer.json": answer.encode()} | lessees_files(cody))


def keep_all(cody):
    model = Sample().save(cody.folder / "sample.onnx")
    (cody.folder / "key").write_text(KEY)
    cody("pack", model, "-o", "sample.plan", "--weights-out", "sample.weights")
    cody("pack", ROOT / "examples/opencl/nearest.json", "-o", "nearest.plan")
    cody("seal", "checkpoint", model, "--key", "key", "--epoch", EPOCH, "-o", "sample.sealed")
    for gpu in GPUS:
        cody("record", "sample.plan", "-o", f"{gpu}.cody", "--gpu", f"sim:{gpu}")
    keep_files("plan", 8, cody.folder, "sample.plan", "nearest.plan")
    keep_files("weights", 8, cody.folder, "sample.weights")
    keep_files("sealed", 8, cody.folder, "sample.sealed")
    keep_files("recording", 16, cody.folder, *(f"{gpu}.cody" for gpu in GPUS),
               "home/local/root.crt")
    version = re.match(r"# cody root keys, version (\d+)", (cody.home / "root.pem").read_text())[1]
    keep("keys", version, {name: (cody.home / name).read_bytes() for name in HOME_KEYS})
    version, contents = dump(cody.home)
    keep("store", version, {"store.sql": contents})
    with closing(sqlite3.connect(cody.home / "store.db")) as store:
        [history] = store.execute("SELECT history FROM histories").fetchone()
        keep("history", history[0], {"sample.history": history})
    keep_enrolled(cody)
    cody("fleet", "backup", "-o", "backup", CODY_HOME="cloud")
    backup = (cody.folder / "backup").read_bytes()
    keep("backup", int(re.search(rb"cody backup (\d+)\n", backup[-64:])[1]), {"backup": backup})
    keep_layers_and_json(cody)
    keep_recipe(cody)
    keep_v3d(cody)
    keep_bundle(cody)
    (cody.folder / "language").mkdir()
    keep_language(Cody(cody.folder / "language"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        keep_all(Cody(scratch))
