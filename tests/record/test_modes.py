"""The five modes: one recording, and what each costs."""
import functools
import re

import numpy as np
import pytest

from harness import BUILD

MODES = ["naive", "m", "md", "mds", "stream"]


@functools.cache
def in_every_mode(recorder):
    # Over a link no answer is back before the VM's next commit, so mds stalls wherever it may.
    return {mode: recorder.record("--mode", mode, *(["--link", "20,1000"] if mode == "mds" else []))
            for mode in MODES}


@pytest.fixture
def runs(recorder):
    return in_every_mode(recorder)


@pytest.mark.parametrize("mode", MODES)
def test_every_mode_gives_the_same_body_and_outputs(each_recorder, mode):
    run, first = in_every_mode(each_recorder)[mode], each_recorder.first
    assert run.body == first.body
    assert np.array_equal(each_recorder.replay(run.path), each_recorder.replay(first.path))


def test_history_leaves_one_round_trip(each_recorder):
    run, first = in_every_mode(each_recorder)["stream"], each_recorder.first
    assert run.trips == 1
    assert 1 < first.trips <= 30
    assert run.stats["mispredictions"] == first.stats["mispredictions"] == 0


def test_each_technique_saves_round_trips(each_recorder):
    runs = in_every_mode(each_recorder)
    for mode in ("naive", "m"):
        stats = runs[mode].stats
        # An interrupt is a wait as well, and so is the end.
        assert runs[mode].trips == stats["register_accesses"] + stats["jobs"] + 1
    assert runs["md"].trips == runs["md"].stats["commits"] + runs["md"].stats["jobs"] + 1
    assert runs["md"].trips <= 0.6 * runs["m"].trips
    assert runs["mds"].trips <= 0.6 * runs["md"].trips


def test_mds_waits_for_its_confidence(newcomer):
    def first_predicted_job(confidence):
        steps = newcomer.record("--mode", "mds", "--confidence", confidence).steps
        outcomes = [step.outcome for step in steps if "read JOB_INT_STAT" in step.action]
        return outcomes.index("predicted")

    assert first_predicted_job(2) == 2
    # Now history holds one result for each of the jobs so far.
    jobs = newcomer.record().stats["jobs"]
    assert first_predicted_job(2 * jobs + 1) == 1


def test_only_naive_sends_data_and_zeros(runs):
    def uploaded(mode):
        return sum(int(step.action.split()[1]) for step in runs[mode].steps
                   if step.action.startswith("upload"))

    mapped, new = 0, {}  # all that was mapped when some job started
    for step in runs["naive"].steps:
        verb, size, *rest = step.action.split()
        if verb == "map":
            new[rest[2]] = int(size)
        elif verb == "unmap":
            new.pop(rest[2], None)
        elif verb == "wait-irq":
            mapped, new = mapped + sum(new.values()), {}
    assert uploaded("naive") == mapped < runs["naive"].stats["bytes_to_client"]
    assert uploaded("m") == uploaded("stream") < mapped / 10


def test_the_papers_modes_send_the_gpus_writes_back(runs):
    # Naive returns at least the page with each job's header, whole.
    extra = runs["naive"].stats["bytes_to_cloud"] - runs["m"].stats["bytes_to_cloud"]
    assert extra > runs["m"].stats["jobs"] * 4000


@pytest.mark.parametrize("mode", ["md", "stream"])
def test_a_read_modify_write_is_one_commit_with_an_expression(runs, mode):
    read, write = (step for step in runs[mode].steps if "TILER_CONFIG" in step.action)
    assert read.action.startswith("read") and read.commit == write.commit
    assert re.match(r"write TILER_CONFIG = .*S0", write.action)


def test_a_small_spool_changes_neither_the_body_nor_the_round_trips(each_recorder):
    recording = each_recorder.record("--spool", 66000)
    assert recording.body == each_recorder.first.body and recording.trips == 1


def test_timing_mode_records_the_same(each_recorder):
    assert each_recorder.record("--sim", "timing").body == each_recorder.first.body


@pytest.fixture
def cheat(recorder, monkeypatch):
    monkeypatch.setattr(recorder, "program", BUILD / "bin" / "test-tampering-cody")
    return recorder


def test_a_client_that_alters_an_action_gets_no_valid_signature(cheat):
    assert "nothing is signed" in cheat.failure(TAMPER="log")
    kept = cheat.record(TAMPER="file")
    assert kept.body != cheat.first.body
    assert "not the ones that were signed" in cheat.refusal("verify", kept.path)
    cheat("verify", cheat.record(TAMPER="none").path)


@pytest.mark.parametrize("way", ["result", "ahead"])
def test_an_answer_that_does_not_fit_is_refused(cheat, way):
    assert "does not fit" in cheat.failure(TAMPER=way)
