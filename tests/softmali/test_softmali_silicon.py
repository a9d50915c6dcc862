"""Holds softmali's G71 against register traces of a real one, under Arm's own driver."""
import subprocess

import pytest

from harness import BUILD, outside_data

FLUSH_ID, COHERENCY_FEATURES, AS_STATUS = 0x38, 0x300, 0x2428


def reads(trace, seed=0):
    """For each read: the register, the traced value, the model's, and whether they agree."""
    done = subprocess.run([BUILD / "tests" / "softmali-trace", f"seed={seed}"], input=trace,
                          capture_output=True, text=True, check=True)
    assert done.stderr == ""
    return [tuple(int(word, 16) for word in line.split()) for line in done.stdout.splitlines()]


def differences(rows):
    """Leaves out the flush id, and polls that found the real MMU still busy."""
    return [(reg, traced, model) for reg, traced, model, agree in rows
            if not agree and reg != FLUSH_ID and (reg, traced, model) != (AS_STATUS, 1, 0)]


@pytest.fixture(params=["mnist", "alexnet"])
def trace(request):
    return outside_data(f"g71-traces/{request.param}.csv").read_text()


@pytest.mark.parametrize("seed", range(5))
def test_every_read_agrees_but_one_from_before_the_reset(trace, seed):
    rows = reads(trace, seed)
    assert len(rows) == trace.count(",R,")
    assert differences(rows) == [(COHERENCY_FEATURES, 3, 2)]


def test_that_one_agrees_after_what_an_earlier_load_of_the_driver_wrote(trace):
    write = next(line for line in trace.splitlines() if ",W,0x00000f00," in line)
    assert differences(reads(f"{write}\n{trace}")) == []


def test_the_flush_id_agrees_until_it_is_read_during_a_job(trace):
    ids = [row for row in reads(trace) if row[0] == FLUSH_ID][:4]
    assert [model for _, _, model, _ in ids] == [traced for _, traced, _, _ in ids]


def test_a_changed_write_is_noticed(trace):
    assert len(differences(reads(trace.replace("W,0x00000190,00000001", "W,0x190,0")))) > 100
