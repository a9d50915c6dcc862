"""Wrong predictions and real faults."""
import sqlite3

import pytest

MAX_ROLLBACKS = 4
# Each finds, in a good run, the result to predict wrongly.
PLACES = {
    "first poll": lambda good: 1,
    "first read": lambda good: good.results("read ")[0],
    "read that a write is made of": lambda good: good.results("read TILER_CONFIG")[0],
    "mid-commit": lambda good: good.results("read JOB_INT_JS_STATE")[1],
    "poll": lambda good: good.results("poll AS_STATUS")[9],
    "interrupt": lambda good: good.results("wait-irq")[1],
    "interrupt status": lambda good: good.results("read JOB_INT_STAT")[0],
    "last job": lambda good: good.results("read JOB_INT_RAWSTAT")[-1],
}
V3D_PLACES = {
    "first read": lambda good: 1,
    "poll of the probe": lambda good: good.results("poll MMUC_CONTROL")[0],
    "poll": lambda good: good.results("poll MMU_CTL")[2],
    "interrupt": lambda good: good.results("wait-irq")[1],
    "read that a write is made of": lambda good: good.results("read CORE_INT_STS")[1],
    "last job": lambda good: good.results("poll L2TCACTL")[-1],
}


def force(numbers):
    return [text for number in numbers for text in ("--mispredict", number)]


@pytest.mark.parametrize("fixture, find", [
    *(pytest.param("recorder", find, id=place) for place, find in PLACES.items()),
    *(pytest.param("v3d_recorder", find, id=f"V3D, {place}", marks=pytest.mark.long)
      for place, find in V3D_PLACES.items())])
def test_a_wrong_prediction_gives_the_same_recording(request, fixture, find):
    recorder = request.getfixturevalue(fixture)
    number = find(recorder.first)
    recording = recorder.record("--mispredict", number)
    assert recording.body == recorder.first.body
    assert recording.stats["mispredictions"] == 1 and recording.trips <= 2
    assert [step.number for step in recording.steps if step.outcome == "mispredicted"] == [number]
    # Nothing that followed from the wrong value reached the GPU, and nothing reached it twice.
    assert [step.action for step in recording.steps] == [
        step.action for step in recorder.first.steps]


def test_mds_rolls_back_too(each_recorder):
    good = each_recorder.first
    find = V3D_PLACES["read that a write is made of"] if each_recorder.gpu else PLACES["mid-commit"]
    recording = each_recorder.record("--mode", "mds", "--confidence", 1, *force([find(good)]))
    assert recording.body == good.body and recording.stats["mispredictions"] == 1


def test_after_several_rollbacks_the_run_ends_without_speculation(recorder):
    recording = recorder.record(*force(recorder.first.results("read JOB_INT_RAWSTAT")[:8]))
    outcomes = [step.outcome for step in recording.steps if step.number]
    last = len(outcomes) - outcomes[::-1].index("mispredicted")
    assert recording.body == recorder.first.body
    assert recording.stats["mispredictions"] == MAX_ROLLBACKS
    assert set(outcomes[last:]) == {"asked"}


def poison(history):
    """After the version, each entry is a key of 8 bytes, a value of 4 and a streak."""
    poisoned = bytearray(history)
    for value in range(4 + 8, len(history), 13):
        poisoned[value] ^= 3
    return bytes(poisoned)


@pytest.mark.parametrize("mode", ["stream", "mds"])
def test_a_history_that_is_all_wrong_is_survived_and_healed(newcomer, mode):
    good = newcomer.record()
    with sqlite3.connect(newcomer.home / "store.db") as store:
        store.create_function("poison", 1, poison)
        assert store.execute("UPDATE histories SET history = poison(history)").rowcount == 1
    recording = newcomer.record("--mode", mode, "--confidence", 1)
    assert recording.body == good.body and recording.stats["mispredictions"] == MAX_ROLLBACKS
    assert newcomer.record().trips == 1


@pytest.mark.parametrize("mode", ["stream", "naive"])
@pytest.mark.parametrize("fixture, fault, words", [
    ("recorder", "bad-pte@2", "panfrost b000000.gpu: matching BO is not heap type"),
    ("recorder", "hang@2", "gpu sched timeout"),
    pytest.param("v3d_recorder", "bad-pte@2", "v3d b000000.gpu: MMU error", marks=pytest.mark.long),
    pytest.param("v3d_recorder", "hang@2", "it timed out", marks=pytest.mark.long),
])
def test_a_real_fault_ends_the_run_with_the_drivers_message(request, fixture, mode, fault, words):
    recorder = request.getfixturevalue(fixture)
    assert words in recorder.failure("--mode", mode, CODY_SIM=fault)
    assert recorder.record().trips == 1  # and history has learnt nothing from it


def test_a_gpu_access_between_jobs_is_reported(each_recorder):
    assert "while no job was running" in each_recorder.failure(CODY_SIM="stray@2")
