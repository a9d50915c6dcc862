"""The stream of commits that v3d and Mesa make for a Raspberry Pi 4, against a model of the GPU."""
import zlib

import pytest

from harness import V3D
from vm_harness import ATTACH, IMAGE, MAP, PAGE, POLL, READ, UNMAP, UPLOAD, WAIT_IRQ, WRITE, drive

JOBS = 6
MMU_CTL, PT_PA_BASE, ILLEGAL_ADDR, CFG0, CFG5, CFG6 = 0x1200, 0x1204, 0x1230, 0x4904, 0x4918, 0x491c
WRITABLE = 1 << 1
CONSTANT_CRC = zlib.crc32(bytes(at % 251 + 1 for at in range(256)).ljust(PAGE, b"\0"))


@pytest.fixture(scope="module")
def run():
    return drive(gpu=V3D, jobs=JOBS)


def test_no_physical_address_travels_and_the_probe_reads_only_the_identity(run):
    assert run.stream()
    assert [(action.reg, action.value) for action in run.of(ATTACH)] == [(0, 1)]
    assert not {PT_PA_BASE, ILLEGAL_ADDR} & {action.reg for action in run.of(WRITE)}
    assert {action.value for action in run.of(WRITE) if action.reg == MMU_CTL} == {
        0x060d0c01, 0x060d0c05}
    assert len(run.of(READ)) == 6 + JOBS


def test_a_later_job_maps_only_its_uniforms_and_its_shared_memory(run):
    ops = [action.op for action in run.actions]
    *_, before, last = (at for at, op in enumerate(ops) if op == WAIT_IRQ)
    between = ops[before:last]
    assert [op for op in between if op >= MAP] == [UNMAP, UNMAP, MAP, MAP, UPLOAD]
    assert sum(op in (READ, WRITE, POLL) for op in between) == 19


def test_a_job_cannot_write_its_code_its_uniforms_or_a_constant_and_can_write_all_else(run):
    live, used, read_only = {}, [], []
    for action in run.actions:
        if action.op == MAP:
            live[action.va] = action
            read_only += [action] * (not action.value & WRITABLE)
        elif action.op == UNMAP:
            del live[action.va]
        elif action.op == WRITE and action.reg in (CFG5, CFG6):
            used += [each for each in live.values() if 0 <= action.value - each.va < each.size]
    constant = next(upload.va for upload in run.of(UPLOAD) if upload.crc == CONSTANT_CRC)
    assert len(used) == 2 * JOBS
    assert set(map(id, read_only)) == set(map(id, [*used, live[constant]]))


def test_a_buffer_of_whole_pages_has_one_more_for_the_prefetch():
    run = drive(gpu=V3D, constant_size=2 * PAGE)
    assert run.stream() and 3 * PAGE in [action.size for action in run.of(MAP)]


def test_a_start_names_its_source_in_v3d(run):
    lines = (IMAGE / "manifest").read_text().splitlines()
    start = next(action for action in run.of(WRITE) if action.reg == CFG0)
    assert lines[lines.index("driver v3d") + (start.site & 0xff)] == "source v3d_sched.c"


@pytest.mark.parametrize("fault, words", [
    ("page-fault", "MMU error from client L2T (0) at 0x1000, pte invalid"),
    ("hang", "timed out"),
    ("graphics", "interrupts that no dispatch does"),
])
def test_a_job_that_fails_ends_the_run_even_if_it_ends_itself(fault, words):
    assert words in drive(gpu=V3D, fault=fault).reason()


def test_shared_memory_that_does_not_fit_is_refused_even_where_mesas_size_wraps():
    """It is the shared bytes times all groups. 20 KiB times 2^18 wraps to 1 GiB."""
    fits = drive(gpu=V3D, groups=1 << 15, rows=4, shared_floats=5 << 10)
    assert fits.stream() and max(action.size for action in fits.of(MAP)) >= 20 << 27
    assert "no room" in drive(gpu=V3D, groups=1 << 15, rows=8, shared_floats=5 << 10).reason()


@pytest.mark.long
def test_shared_memory_gets_all_the_room_that_the_plans_buffers_leave():
    """Mesa frees the last dispatch's, in its cache, only once an allocation has failed."""
    large = dict(gpu=V3D, groups=1 << 15, rows=4, shared_floats=5 << 10)
    assert drive(**large, weight_mib=1000).stream()
    assert "no room" in drive(**large, weight_mib=2000).reason()


@pytest.mark.long
def test_a_grid_whose_batches_mesa_would_miscount_is_refused():
    run = drive(gpu=V3D, jobs=1, shared_floats=0, groups=65535, rows=65535, layers=2)
    assert "this GPU's limit" in run.reason()
