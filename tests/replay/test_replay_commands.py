"""cody replay, verify and inspect, the soak and the examples, on a recording of the real stack."""
import json
import re
import signal
import struct
import subprocess
import time
import zlib

import numpy as np
import onnx
import pytest

from bench import networks
from harness import BUILD, CODY, ROOT
from replay_plans import ENDLESS, one_kernel


def arguments(recorded, recording=None, weights=None):
    return ("replay", recording or recorded.recording, "--weights", weights or recorded.model,
            "--input", recorded.image, "--output-dir", "out")


def output(cody, name="logits"):
    return np.load(cody.folder / "out" / f"{name}.npy")


def test_the_output_is_the_hosts_and_a_weights_file_gives_the_same(trusting, recorded):
    trusting("run", "--host", recorded.model, "--input", recorded.image, "--output-dir", "out")
    np.testing.assert_allclose(recorded.output, output(trusting), rtol=1e-3, atol=1e-3)
    assert np.ptp(recorded.output) > 0.1
    trusting(*arguments(recorded, weights=recorded.weights))
    assert output(trusting).tobytes() == recorded.output.tobytes()


def test_each_bad_recording_has_its_own_message(trusting, recorded):
    good = recorded.recording.read_bytes()
    middle = len(good) // 2
    flipped = good[:middle] + bytes([good[middle] ^ 1]) + good[middle + 1:]
    for contents, words in [(flipped, "damaged"),
                            (good[:-1], "cut short"), (b"", "cut short"),
                            (recorded.model.read_bytes(), "not a cody recording")]:
        (trusting.folder / "bad.cody").write_bytes(contents)
        for command in [arguments(recorded, "bad.cody"), ("verify", "bad.cody"),
                        ("inspect", "bad.cody")]:
            assert words in trusting.refusal(*command)
    for command in [arguments(recorded), ("verify", recorded.recording)]:
        line = trusting.refusal(*command, "--gpu", "sim:g57-mt8390")
        assert "another GPU: its L2_FEATURES is 0x7130206" in line
        assert "cody record MODEL" in line and "--gpu sim:g57-mt8390" in line
        assert "another cloud" in trusting.refusal(*command, CODY_HOME="other")
    assert not list(trusting.folder.glob("out/*"))


def test_wrong_options_and_weights_are_refused(trusting, recorded):
    assert "unknown option" in trusting.refusal(*arguments(recorded), "--sim", "full", status=2)
    assert "--weights" in trusting.refusal("replay", recorded.recording, "--input", recorded.image,
                                           "--output-dir", "out")
    assert "no recording" in trusting.refusal("replay", "--output-dir", "out", status=2)
    other = onnx.load(recorded.model)
    next(node for node in other.graph.node if node.op_type == "Relu").op_type = "Sigmoid"
    onnx.save(other, str(trusting.folder / "other.onnx"))
    assert "another structure" in trusting.refusal(*arguments(recorded, weights="other.onnx"))


def test_a_lasting_fault_names_the_drivers_line_and_a_passing_one_is_survived(trusting, recorded):
    line = trusting.refusal(*arguments(recorded), CODY_SIM="wrong-read=0x1010")
    assert re.search(r"read JOB_INT_JS_STATE == 0x0 \(panfrost_job\.c:\d+\).*tried 4 times", line)
    line = trusting.refusal(*arguments(recorded), CODY_SIM="hang")
    assert re.search(r"did not finish in time.*wait-irq on job \(panfrost_job\.c:\d+\)", line)
    assert re.search(r"the GPU says: .*an injected hang", line)
    done = trusting.run(*arguments(recorded), CODY_SIM="hang@3")
    assert "attempt 2" in done.stderr
    assert output(trusting).tobytes() == recorded.output.tobytes()


def test_inspect_shows_the_whole_recording(trusting, recorded):
    assert "ok: signed by" in trusting("verify", recorded.recording, "--gpu", "sim:g57-mt8192")
    report = json.loads(trusting("inspect", recorded.recording, "--json"))
    assert report["gpu"]["features"]["GPU_ID"] == 0x90930000 and report["gpu"]["simulated"]
    assert {"Linux", "Mesa"} <= set(report["stack"]) and report["signer"]["pinned"]
    assert {"name": "image", "role": "input", "type": "float32", "shape": [1, 1, 28, 28],
            "bytes": 3136} in report["bindings"]
    starts = [action for action in report["actions"] if action["op"] == "write"
              and action["register"] == "JS_COMMAND_NEXT[1]"]
    assert len(starts) == report["jobs"] > 0
    assert starts[0]["source"].startswith("panfrost_job.c:")
    assert report["memory"]["gpu_bytes"] > sum(binding["bytes"] for binding in report["bindings"])
    text = trusting("inspect", recorded.recording, CODY_HOME="other")
    assert "NOT pinned" in text and starts[0]["text"] in text and report["body_sha256"] in text
    assert "JS_COMMAND_NEXT" not in trusting("inspect", recorded.recording, "--summary")


def test_layers_give_the_monolithic_output_bit_for_bit(trusting, recorded):
    trusting("record", recorded.model, "--per-layer", "--sim", "timing", "-o", "layers")
    layers = sorted((trusting.folder / "layers").iterdir())
    assert len(layers) > 3
    trusting("pack", recorded.model, "--layers", "packed")
    for weights in (recorded.model, "packed"):
        trusting(*arguments(recorded, "layers", weights))
        assert [path.name for path in (trusting.folder / "out").iterdir()] == ["logits.npy"]
        assert output(trusting).tobytes() == recorded.output.tobytes()
        (trusting.folder / "out" / "logits.npy").unlink()
    first = min((trusting.folder / "packed").glob("*.weights"))
    first.with_name("stray.weights").write_bytes(first.read_bytes()[:-4] + b"else")
    assert "for the same layer" in trusting.refusal(*arguments(recorded, "layers", "packed"))
    layers[1].rename(trusting.folder / "aside")
    line = trusting.refusal(*arguments(recorded, "layers", "packed"))
    assert "not the layer that follows" in line
    (trusting.folder / "aside").rename(layers[1])
    layers[-1].unlink()
    assert f"has {len(layers)} layers" in trusting.refusal(*arguments(recorded, "layers"))


@pytest.mark.long
def test_2000_disturbed_replays_give_no_wrong_output(recorded):
    """Some are preempted and resume from a checkpoint; all must match bit for bit."""
    counts = json.loads(subprocess.run(
        [BUILD / "tests" / "replay-soak", recorded.recording, recorded.weights, "2000"],
        env={**recorded.cody.env, "CODY_SIM": "threads=1"}, check=True,
        stdout=subprocess.PIPE).stdout)
    print(counts)
    assert counts["wrong"] == 0 and counts["changed"] == 2000
    assert counts["faults"] > 1500 and counts["retried"] > 500 and counts["resumed"] > 200


def test_a_signal_ends_a_replay_cleanly(trusting):
    (trusting.folder / "endless.plan").write_bytes(ENDLESS)
    trusting("record", "endless.plan", "--sim", "timing", "-o", "endless.cody")
    with subprocess.Popen([CODY, "replay", "endless.cody", "--output-dir", "out", "--job-timeout",
                           "3600"], cwd=trusting.folder, env=trusting.env) as process:
        while process.poll() is None and not catches(process, signal.SIGINT):
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == -signal.SIGINT
    assert not list(trusting.folder.glob("out/*"))


def catches(process, number):
    with open(f"/proc/{process.pid}/status") as status:
        return int(re.search(r"SigCgt:\s*(\w+)", status.read())[1], 16) >> (number - 1) & 1


@pytest.mark.parametrize("careless, careful", [
    ("layout(local_size_x = 1) in; void main() { y[gl_WorkGroupID.x] = atomicAdd(t[0], 1u); }",
     "layout(local_size_x = 1) in; void main() { y[gl_WorkGroupID.x] = gl_WorkGroupID.x; }"),
    ("layout(local_size_x = 1) in; shared uint s[4];"
     "void main() { y[gl_WorkGroupID.x] = atomicAdd(s[t[0]], 1u) + gl_WorkGroupID.x; }",
     "layout(local_size_x = 1) in; shared uint s[4]; void main() { s[t[1]] = 0u; barrier();"
     "y[gl_WorkGroupID.x] = atomicAdd(s[t[0]], 1u) + gl_WorkGroupID.x; }"),
], ids=["shuffled workgroups", "garbage in new shared memory"])
def test_a_kernel_that_counts_on_luck_fails(trusting, careless, careful):
    for code, right in ((careful, True), (careless, False)):
        (trusting.folder / "k.plan").write_bytes(one_kernel(code, 512, groups=512))
        trusting("record", "k.plan", "--sim", "timing", "-o", "k.cody")
        trusting("replay", "k.cody", "--output-dir", "out", CODY_SIM="threads=1")
        assert (output(trusting, "y") == np.arange(512)).all() == right


def grey_png(pixels):
    def chunk(kind, data):
        body = kind + data
        return struct.pack(">I", len(data)) + body + struct.pack(">I", zlib.crc32(body))

    return (b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", struct.pack(">IIB4x", *pixels.shape, 8))
            + chunk(b"IDAT", zlib.compress(b"".join(b"\0" + row.tobytes() for row in pixels)))
            + chunk(b"IEND", b""))


def test_the_example_classifies_as_the_command_does(trusting, recorded):
    image = trusting.folder / "image.png"
    image.write_bytes(grey_png(np.random.default_rng(0).integers(0, 256, (28, 28), np.uint8)))
    classes = set()
    for seed in range(4):
        model, _ = networks.write("mnist", trusting.folder, seed)
        trusting("pack", model, "-o", "m.plan", "--weights-out", "m.weights")
        trusting("replay", recorded.recording, "--weights", "m.weights", "--input", image,
                 "--output-dir", "out")
        printed = subprocess.run([BUILD / "examples" / "classify", recorded.recording, "m.weights",
                                  image], cwd=trusting.folder, env=trusting.env, check=True,
                                 stdout=subprocess.PIPE).stdout
        assert int(printed) == output(trusting).argmax()
        classes.add(int(printed))
    assert len(classes) > 1


def test_bare_metal_gives_the_same_output_bit_for_bit(cody, recorded):
    def boot(recording):
        return subprocess.run(
            [ROOT / "examples" / "baremetal" / "run.sh", root, recording, recorded.weights, "input",
             "output"], cwd=cody.folder,
            env={**cody.env, "CODY_BUILD": str(BUILD)}, capture_output=True, text=True, timeout=300)

    root = json.loads(recorded.cody("inspect", recorded.recording, "--json"))["signer"]["root"]
    subprocess.run(["cmake", "--build", BUILD, "--target", "baremetal"], check=True)
    np.load(recorded.image).tofile(cody.folder / "input")
    (cody.folder / "short.cody").write_bytes(recorded.recording.read_bytes()[:-1])
    refused = boot("short.cody")
    assert refused.returncode == 1 and "cut short" in refused.stdout + refused.stderr
    done = boot(recorded.recording)
    assert done.returncode == 0, done.stdout + done.stderr
    assert (cody.folder / "output").read_bytes() == recorded.output.tobytes()
