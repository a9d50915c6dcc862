"""`cody capture` up to its plan, with no cloud: the programs here write their own journals."""
import signal
import stat
import subprocess
import sys

import pytest

from bench.node import wait_for
from harness import CODY
from varint import varints

NEW, WRITE, READ, LAUNCH = 1, 2, 3, 6
CASES = "--case", "a", "--case", "b", "--case", "c"
# A program with the one kernel `step(__global int *x)`.
ANSWER = (varints(1) + b"\0" + varints(1) + b"step\0\0" + varints(0, 0, 0, 256, 16, 0, 0, 1)
          + varints(1, 0, 0) + b"x\0int*\0")
HEAD = (b"CODYJRNL" + varints(0) + bytes([1] * 32) + varints(0) + b"source\0\0"
        + varints(len(ANSWER)) + ANSWER + varints(NEW) + b"clCreateBuffer\0" + varints(7, 4))


def write(value, mem=7, offset=0):
    return varints(WRITE) + b"clEnqueueWriteBuffer\0" + varints(mem, offset, 4) + bytes([value] * 4)


def read(value):
    return varints(READ) + b"clEnqueueReadBuffer\0" + varints(7, 0, 4) + bytes([value] * 4)


def launch(groups=1, kernel=0):
    return (varints(LAUNCH) + b"clEnqueueNDRangeKernel\0"
            + varints(0, kernel, 1, 0, 0, 0, groups, 1, 1, 1, 1, 1, 7, 0))


@pytest.fixture
def temporary(cody):
    """Where the command makes its folder. Nothing stays in it, and no plan is written."""
    folder = cody.folder / "tmp"
    folder.mkdir()
    cody.env["TMPDIR"] = str(folder)
    yield folder
    assert list(folder.iterdir()) == [] and list(cody.folder.glob("out.*")) == []


def refusal_of_script(cody, script):
    return cody.refusal("capture", *CASES, "-o", "out.plan", "--", "sh", "-c", script, "sh", "{}")


def refusal_of_journals(cody, commands, script='cp "$1" "$CODY_JOURNAL/1.journal"'):
    for number, name in enumerate("abc"):
        (cody.folder / name).write_bytes(HEAD + commands(number))
    return refusal_of_script(cody, script)


@pytest.mark.parametrize("arguments, part", [
    ((*CASES[:4], "-o", "p", "--", "true", "{}"), "at least three times"),
    ((*CASES, "-o", "p", "--", "true"), "has a {}"),
    ((*CASES, "--", "true", "{}"), "with -o"),
    ((*CASES, "-o", "p", "true", "{}"), "put -- before"),
    ((*CASES, "-o", "p", "--"), "no program"),
    (("--type", "x=real",), "real is no type"),
    (("--name", "x"), "OLD=NEW"),
    (("--name", "x=#y"), "at its start"),
    (("--shape", "x=2by3"), "up to 8 sizes"),
    (("--period", "0"), "--period"),
    ((*CASES, "-o", "p", "--period", "2", "--no-loop", "--", "true", "{}"), "not both"),
])
def test_a_wrong_command_line_gets_one_line(cody, arguments, part):
    assert part in cody.refusal("capture", *arguments, status=2)


@pytest.mark.parametrize("script, part", [
    ('touch "$CODY_JOURNAL/1.journal"; exit 3', "case a: the program failed with status 3"),
    ("kill -KILL $$", "ended by a signal"),
    ("true", "did not use OpenCL"),
    ('printf CODYJRNL > "$CODY_JOURNAL/1.journal"', "did not use OpenCL"),
])
def test_a_program_that_gives_no_journal_gets_one_line(cody, temporary, script, part):
    assert part in refusal_of_script(cody, script)


def test_a_program_that_cannot_start_gets_one_line(cody, temporary):
    assert "cannot start ./a:" in cody.refusal("capture", *CASES, "-o", "out.plan", "--", "./{}")


def test_only_one_process_may_give_commands(cody, temporary):
    assert "several processes" in refusal_of_journals(
        cody, write, 'for p in 1 2; do cp "$1" "$CODY_JOURNAL/$p.journal"; done')


@pytest.mark.parametrize("commands, part", [
    (lambda n: write(n), "launched no kernel"),
    (lambda n: write(1) + launch() + read(2), "no differing input"),
    (lambda n: write(n) + launch(1 + n // 2) + read(n),
     "clEnqueueNDRangeKernel #1 (step) differs in its grid between cases a and c"),
    (lambda n: write(n) + launch() + read(n + 3) + write(n + 6) + launch() + read(n),
     "clEnqueueWriteBuffer #2 has data that differ between cases after clEnqueueReadBuffer #1"),
    (lambda n: write(n) + launch() + read(1) + launch() + read(n), "--allow-read-backs"),
    (lambda n: write(n, offset=1), "damaged"),
    (lambda n: write(n, mem=6), "damaged"),
    (lambda n: launch(kernel=1), "damaged"),
    (lambda n: write(n)[:-1], "cut short"),
])
def test_a_refusal_names_its_cause(cody, temporary, commands, part):
    assert part in refusal_of_journals(cody, commands)


def test_a_case_is_put_in_as_text(cody, temporary):
    text = "$(a b) {} '%s"
    done = cody.run("capture", *["--case", text] * 3, "-o", "out.plan", "--", sys.executable, "-c",
                    "import sys; print(sys.argv[1:])", "x={}/{}", "{")
    assert done.stdout == f"{[f'x={text}/{text}', '{']}\n"


@pytest.mark.parametrize("outputs", [("-o", "b.in"), ("-o", "b"), ("-o", "model.plan"),
                                     ("-o", "same", "--weights-out", "same")])
def test_no_file_of_the_program_is_replaced(cody, outputs):
    for name in "b", "b.in", "model.weights":
        (cody.folder / name).touch()
    assert "would overwrite" in cody.refusal("capture", *CASES, *outputs, "--", "true", "{}.in",
                                             "--from=model.weights")


def test_a_signal_ends_the_program_and_removes_the_private_folder(cody, temporary):
    script = 'echo secret > "$CODY_JOURNAL/1.journal"; exec sleep 60 # {}'
    with subprocess.Popen([CODY, "capture", *CASES, "-o", "out.plan", "--", "sh", "-c", script],
                          cwd=cody.folder, env=cody.env, stdout=subprocess.PIPE) as capture:
        wait_for(lambda: list(temporary.glob("*/1.journal")))
        assert stat.S_IMODE(next(temporary.iterdir()).stat().st_mode) == 0o700
        capture.terminate()
        capture.communicate(timeout=20)  # which also waits for the program, since it has the pipe
    assert capture.returncode == -signal.SIGTERM
