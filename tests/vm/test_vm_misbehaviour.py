"""A guest whose runner breaks the rules (misbehave.c) is ended with one line that says how."""
import re
import subprocess
import zlib

import pytest

from harness import ROOT, V3D
from plan_bytes import compile_only
from vm_harness import derive_image, drive, light_image


@pytest.fixture(scope="module")
def misbehave(tmp_path_factory):
    folder = tmp_path_factory.mktemp("image")
    subprocess.run([ROOT / "cloud/image/runner.sh", folder / "runner", "tests/vm/misbehave.c",
                    *(f"-Wl,--wrap=cody_runner_{name}" for name in ("load", "run", "describe")),
                    "-Wl,--wrap=glDispatchCompute"], check=True)
    derive_image(light_image(), folder, "runner")

    def run(misdeed, **settings):
        return drive(folder, image=folder, memory_mib=256, source=f"// misdeed: {misdeed}",
                     **settings)

    assert run("none").stream()
    return run


def test_a_cpu_access_during_a_job_is_trapped(misbehave):
    assert re.search("the CPU read GPU memory at 0x[0-9a-f]+ while a job was running",
                     misbehave("read-during-job", job_ms=5000).reason())


@pytest.mark.parametrize("misdeed, pattern", [
    ("read-output", "read GPU memory .* in a data buffer"),
    ("fill-input", "wrote GPU memory .* in a data buffer"),
    ("read-constant", "read GPU memory .* would bake dry-run data"),
    ("zero-constant", "wrote GPU memory .* would bake dry-run data"),
    ("link-late", "wrote GPU memory .* would bake dry-run data"),
])
def test_a_workload_that_would_bake_data_in_is_refused(misbehave, misdeed, pattern):
    assert re.match("the workload cannot be recorded: the CPU " + pattern,
                    misbehave(misdeed).reason())


@pytest.mark.long
@pytest.mark.parametrize("misdeed, words", [
    ("read-output", "in a data buffer"),
    ("zero-constant", "the CPU overwrote GPU memory"),
    ("skip-dispatch", "Mesa submitted only 3 of the plan's 4 dispatches"),
])
def test_a_v3d_is_held_to_the_same_and_to_every_dispatch(misbehave, misdeed, words):
    assert words in misbehave(misdeed, gpu=V3D).reason()


@pytest.mark.parametrize("misdeed, words", [
    ("noise", "rubbish into the ring"),
    ("huge-batch", "rubbish into the ring: a batch of an impossible size"),
    ("ring-twice", "rubbish into the ring: a batch out of turn"),
    ("presume-unasked", "rubbish into the ring: more presumed results than it was allowed"),
    ("two-questions", "rubbish into the ring: a message after one that needs a reply"),
    ("foreign-buffer", "bound a buffer that is not the plan's"),
    ("answer-unasked", "only compiled a plan that it had to run"),
    ("bind-nothing", "without binding every buffer"),
])
def test_rubbish_in_the_ring_ends_the_vm(misbehave, misdeed, words):
    assert words in misbehave(misdeed, job_ms=2000 if misdeed == "ring-twice" else 0).reason()


@pytest.fixture
def miscompile(misbehave, tmp_path):
    def run(misdeed):
        (tmp_path / "source.plan").write_bytes(compile_only(f"// misdeed: {misdeed}\n"))
        return misbehave(misdeed, plan=tmp_path / "source.plan")

    return run


def test_the_largest_answer_arrives_whole_and_without_a_commit(miscompile):
    run, answer = miscompile("none"), bytes(at % 251 for at in range(768 << 10))
    assert [event["event"] for event in run.events] == ["start", "warm", "compiling", "compiled"]
    assert (run.end["size"], run.end["crc"]) == (len(answer), zlib.crc32(answer))


@pytest.mark.parametrize("misdeed, words", [
    ("huge-answer", "rubbish into the ring: a compiler's answer of an impossible size"),
    ("no-answer", "gave no answer"),
    ("start-job", "started a job"),
    pytest.param("answer-past-ring", "DriverShim refuses", marks=pytest.mark.long),
    pytest.param("crash", "crashed with status 139", marks=pytest.mark.long),
])
def test_a_guest_that_should_only_compile_is_held_to_it(miscompile, misdeed, words):
    assert words in miscompile(misdeed).reason()


def test_a_runner_that_crashes_stalls_or_hoards_is_ended(misbehave):
    assert "crashed with status 139" in misbehave("crash").reason()
    assert "limit of 10 seconds to execute" in misbehave("stall", max_seconds=10).reason()
    assert "out of memory" in misbehave("hoard").reason()


def test_waiting_for_answers_is_not_held_against_the_time_limit(misbehave):
    assert misbehave("none", max_seconds=10, jobs=1, job_ms=10500).stream()
