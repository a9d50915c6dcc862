"""The main job: record through the real stack, then replay offline on weights that never left."""
import json
import socket
import subprocess

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from classifier import Classifier
from harness import BUILD, CODY, ROOT, V3D, outside_data
from recorder import Recorder


def test_mnist_gives_its_published_outputs(cody):
    model = outside_data("models/mnist_8/model.onnx")
    cody("record", model, "-o", "m.cody")
    for case in range(3):
        data = model.parent / f"test_data_set_{case}"
        cody("replay", "m.cody", "--weights", model, "--input", data / "input_0.pb",
             "--output-dir", "out")
        expected = numpy_helper.to_array(onnx.load_tensor(str(data / "output_0.pb")))
        output, = (cody.folder / "out").iterdir()
        np.testing.assert_allclose(np.load(output), expected, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_one_recording_serves_any_weights(recorder, seed):
    classifier = Classifier(seed)
    np.testing.assert_allclose(recorder.replay(recorder.first.path, classifier),
                               classifier.scores(), rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("gpu", ["sim:g57-mt8395", "sim:g57-mt8390", "sim:g57-a523"])
def test_each_g57_records_and_replays(recorder, gpu):
    recording = recorder.record("--gpu", gpu)
    recorder(*recorder.replay_arguments(recording.path), "--gpu", gpu)
    np.testing.assert_allclose(np.load(recorder.folder / "out" / "scores.npy"),
                               recorder.classifier.scores(), rtol=1e-4, atol=1e-6)


def test_a_v3d_records_an_unseen_model_in_one_round_trip_and_replays_it(v3d_recorder):
    classifier = Classifier(2, channels=8)
    model = classifier.save(v3d_recorder.folder / "unseen.onnx")
    v3d_recorder("record", model, "-o", "unseen.cody", "--stats", "stats.json", "--gpu", V3D)
    assert json.loads((v3d_recorder.folder / "stats.json").read_text())["blocking_round_trips"] == 1
    np.testing.assert_allclose(v3d_recorder.replay("unseen.cody", classifier), classifier.scores(),
                               rtol=1e-4, atol=1e-6)


@pytest.mark.long
@pytest.mark.parametrize("gpu, target", [(V3D, "mali"), ("sim:g57-mt8192", "v3d")])
def test_a_plan_for_another_target_is_served(tmp_path, gpu, target):
    recorder = Recorder(tmp_path, gpu)
    np.testing.assert_allclose(recorder.replay(recorder.record("--target", target).path),
                               recorder.classifier.scores(), rtol=1e-4, atol=1e-6)


def test_opencl_is_refused_for_a_v3d(cody):
    assert "OpenCL kernels run only on a Mali" in cody.refusal(
        "record", ROOT / "examples" / "opencl" / "nearest.json", "-o", "x.cody", "--gpu", V3D)


def test_replay_starts_no_program_and_opens_no_socket(recorder):
    subprocess.run(["strace", "-f", "-qq", "-o", "calls", "-e", "trace=%network,execve,execveat",
                    CODY, *recorder.replay_arguments(recorder.first.path)],
                   cwd=recorder.folder, env=recorder.env, check=True)
    calls = (recorder.folder / "calls").read_text().splitlines()
    assert len(calls) == 1 and f'execve("{CODY}"' in calls[0]


def test_nothing_that_the_client_sends_depends_on_the_weights(tmp_path):
    plans, sent = [], []
    for seed in (1, 2):
        (tmp_path / str(seed)).mkdir()
        client = Recorder(tmp_path / str(seed))
        client.program = BUILD / "bin" / "test-tampering-cody"
        Classifier(seed).save(client.model)
        client("pack", client.model, "-o", "plan")
        client.record(TAMPER="spy")
        client.record("--mode", "md", TAMPER="spy")  # this one sends the GPU's writes back
        plans.append((client.folder / "plan").read_bytes())
        sent.append((client.folder / "sent").read_bytes())
    assert plans[0] == plans[1]
    assert sent[0] == sent[1] and len(sent[0]) > 1000


def test_a_model_of_another_structure_is_refused(recorder):
    arguments = recorder.replay_arguments(recorder.first.path, Classifier(1, channels=8))
    assert "structure" in recorder.refusal(*arguments)


def test_each_kind_of_bad_recording_has_its_own_message(recorder, newcomer):
    good = recorder.first.path.read_bytes()
    bad = recorder.folder / "bad.cody"

    def refusal(client, contents, *options):
        bad.write_bytes(contents)
        return client.refusal(*client.replay_arguments(bad), *options)

    for at in [*range(8, 32), *range(32, len(good), 211), len(good) - 1]:
        changed = good[:at] + bytes([good[at] ^ 0x10]) + good[at + 1:]
        assert "is damaged" in refusal(recorder, changed), at
    for size in (12, 100, len(good) // 2, len(good) - 1):
        assert "cut short" in refusal(recorder, good[:size])
    newcomer.record()
    assert "another cloud" in refusal(newcomer, good)
    assert "another GPU" in refusal(recorder, good, "--gpu", "sim:g57-a523")


def test_an_unsupported_model_is_refused_before_any_connection(recorder):
    model = onnx.load(str(recorder.model))
    model.graph.node[1].CopyFrom(helper.make_node("Unheard", ["c"], ["r"]))
    model.graph.node[5].CopyFrom(helper.make_node("StringNormalizer", ["logits"], ["scores"]))
    onnx.save(model, str(recorder.folder / "odd.onnx"))
    with socket.create_server(("127.0.0.1", 0)) as cloud:
        line = recorder.refusal("record", "odd.onnx", "-o", "odd.cody", "--cloud",
                                f"127.0.0.1:{cloud.getsockname()[1]}")
        cloud.setblocking(False)
        with pytest.raises(BlockingIOError):
            cloud.accept()
    assert "Unheard" in line and "StringNormalizer" in line


@pytest.mark.parametrize("options, words", [
    (["--mode", "fast"], "--mode is naive"),
    (["--link", "50"], "RTT_MS,MBIT"),
    (["--link", "nan,1"], "a link has an RTT"),
    (["--link", "5,0"], "a link has an RTT"),
    (["--sim", "quick"], "full or timing"),
    (["--confidence", "-1"], "from 1 to 255"),
    (["--stats"], "needs a value"),
    (["other.onnx"], "one model"),
])
def test_wrong_usage_is_named(recorder, options, words):
    assert words in recorder.refusal("record", recorder.model, "-o", "x.cody", *options, status=2)


def test_an_output_that_would_be_lost_or_do_harm_is_refused_first(recorder):
    before = recorder.model.read_bytes()
    assert "would overwrite" in recorder.refusal("record", recorder.model, "-o", "./model.onnx")
    assert "No such file" in recorder.refusal("record", recorder.model, "-o", "absent/x.cody")
    assert recorder.model.read_bytes() == before
