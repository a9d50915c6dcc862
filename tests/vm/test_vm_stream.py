"""The stream of commits that the real driver and Mesa make, against a model of the registers."""
import functools
import re
import zlib

import pytest

from harness import V3D
from vm_harness import (ATTACH, BIND, IMAGE, MAP, PAGE, POLL, READ, UNMAP, UPLOAD, WAIT_IRQ, WRITE,
                        Run, drive)

JOBS = 12
GPU_CMD, LATEST_FLUSH_ID, PWR_KEY, TILER_CONFIG = 0x30, 0x38, 0x50, 0xf08
JS1_AFFINITY_NEXT, JS1_CONFIG_NEXT, JS1_COMMAND_NEXT, AS0_TRANSTAB = 0x18d0, 0x18d8, 0x18e0, 0x2400
POWER_OFF = {0x1c0, 0x1d0, 0x1e0}
SYMBOLIC, FLUSH_REDUCTION = 1 << 2, 1 << 14
G57 = "sim:g57-mt8192"
# What holds for every driver that is recorded at its registers.
on_each_driver = pytest.mark.parametrize("gpu", [G57, pytest.param(V3D, marks=pytest.mark.long)])


@functools.cache
def run_on(gpu):
    return drive(gpu=gpu, jobs=JOBS)


@pytest.fixture
def run():
    return run_on(G57)


def written(run, reg):
    return [action.value for action in run.of(WRITE) if action.reg == reg]


@on_each_driver
def test_a_cold_boot_under_random_delays_gives_the_clones_stream(gpu):
    cold = drive(gpu=gpu, jobs=JOBS, cold=1, jitter_ms=12, job_ms=60)
    assert cold.stream() == run_on(gpu).stream()


def test_clones_that_run_at_once_agree(run):
    output = drive(jobs=JOBS, vms=3, jitter_ms=6, eager=1).output
    for vm in range(3):
        assert Run(output, vm).stream() == run.stream()


@on_each_driver
@pytest.mark.parametrize("allowed", [7, 256])
def test_a_guest_that_presumes_gives_the_same_stream_in_fewer_exchanges(gpu, allowed):
    def exchanges_after_first_job(events):
        commits = [event for event in events if event["event"] == "commit"]
        waits = [i for i, commit in enumerate(commits)
                 if any(action["op"] == WAIT_IRQ for action in commit["actions"])]
        return sum(not commit["presumed"] for commit in commits[waits[1]:]
                   if any(action["op"] in (READ, POLL, WAIT_IRQ) for action in commit["actions"]))

    run, presuming = run_on(gpu), drive(gpu=gpu, jobs=JOBS, presume=allowed, jitter_ms=3)
    assert presuming.stream() == run.stream()
    assert exchanges_after_first_job(presuming.events) <= (
        exchanges_after_first_job(run.events) / (allowed / 2) + 1)


def test_what_a_guest_has_presumed_is_told_before_its_failure():
    run = drive(jobs=JOBS, presume=256, ends_badly=1)
    assert "no buffer is given" in run.reason() and len(run.of(WAIT_IRQ)) == JOBS - 1


def test_a_guest_that_has_presumed_takes_no_other_answer():
    assert "other results" in drive(jobs=JOBS, presume=256, fault="hang", sound_jobs=2).reason()


def test_a_job_maps_one_object_for_its_descriptors(run):
    """Mesa asks for two in turn, and once more when it flushes at the end."""
    assert sum(action.size == 16 * PAGE for action in run.of(MAP)) == JOBS + 1


@pytest.mark.parametrize("gpu, stall_ms", [(G57, 1200),
                                           pytest.param(V3D, 3500, marks=pytest.mark.long)])
def test_a_stall_far_past_the_drivers_and_mesas_timeouts_changes_nothing(gpu, stall_ms):
    assert drive(gpu=gpu, jobs=2, job_ms=stall_ms).stream() == drive(gpu=gpu, jobs=2).stream()


def test_the_stream_runs_from_the_reset_to_the_last_job_with_power_on(run):
    assert written(run, GPU_CMD) == [1]
    assert written(run, JS1_COMMAND_NEXT) == [1] * JOBS
    assert len(run.of(WAIT_IRQ)) == JOBS
    assert [action.value for action in run.of(ATTACH)] == [1]
    assert not POWER_OFF & {action.reg for action in run.of(WRITE)}


def test_nothing_of_the_guests_own_travels(run):
    assert not written(run, AS0_TRANSTAB) and not written(run, AS0_TRANSTAB + 4)
    assert LATEST_FLUSH_ID not in [action.reg for action in run.of(READ)]
    assert [config & FLUSH_REDUCTION for config in written(run, JS1_CONFIG_NEXT)] == [0] * JOBS


def test_a_read_modify_write_is_one_commit_and_names_its_source(run):
    commit = next(actions for _, actions in run.commits
                  if any(action["reg"] == TILER_CONFIG for action in actions))
    read, write = [action for action in commit if action["reg"] == TILER_CONFIG]
    assert (read["op"], write["op"]) == (READ, WRITE) and write["flags"] & SYMBOLIC
    sources = [line.split()[1] for line in (IMAGE / "manifest").read_text().splitlines()
               if line.startswith("source ")]
    assert sources[(write["site"] & 0xff) - 1] == "panfrost_gpu.c"


@on_each_driver
def test_memory_is_mapped_once_and_uploaded_once_and_data_never(gpu):
    run, sizes, closed, bound = run_on(gpu), {}, set(), []
    for action in run.actions:
        pages = set(range(action.va, action.va + (action.size or action.length), PAGE))
        if action.op == MAP:
            assert all(action.va + action.size <= va or va + sizes[va] <= action.va for va in sizes)
            sizes[action.va] = action.size
        elif action.op == UNMAP:
            assert sizes.pop(action.va) == action.size
            closed -= pages
        elif action.op in (UPLOAD, BIND):
            assert any(va <= min(pages) and max(pages) < va + sizes[va] for va in sizes)
            assert not pages & closed
            closed |= pages
            bound += [action.size] * (action.op == BIND)
    assert bound == [260, 256, 256, 256]
    assert JOBS <= len(run.of(UPLOAD)) <= JOBS + 8


@on_each_driver
def test_a_constant_larger_than_the_ring_arrives_whole(gpu):
    size = 3 << 20
    constant = (bytes(range(1, 252)) * (size // 251 + 1))[:size]
    run = drive(gpu=gpu, constant_size=size)
    start = next(action.va for action in run.of(MAP) if action.size >= size)
    uploads = {action.va - start: action.crc for action in run.of(UPLOAD)}
    assert run.stream()
    for at in range(0, size, PAGE):
        assert uploads[at] == zlib.crc32(constant[at:at + PAGE])


@on_each_driver
def test_data_larger_than_the_guests_memory_needs_no_backing(gpu):
    run = drive(gpu=gpu, weight_mib=2000)
    assert run.stream() and max(action.size for action in run.of(BIND)) > 2000 << 20


def test_a_gpu_that_differs_from_its_hello_gets_a_cold_boot_on_its_answers():
    run = drive(true_cores=0x5)
    assert set(written(run, JS1_AFFINITY_NEXT)) == {0x5}
    assert run.stream() == drive(claimed_cores=0x5, cold=1).stream()


def test_only_an_amlogic_soc_gets_its_quirk(run):
    assert not written(run, PWR_KEY)
    amlogic = drive(gpu="sim:g52-a311d")
    assert amlogic.stream() and len(written(amlogic, PWR_KEY)) == 1


@pytest.mark.long
@pytest.mark.parametrize("gpu", ["g57-a523", "g52-a311d", "g52-rk3566", "g31-s905x3", "g72-mt8183",
                                 "v3d-bcm2711"])
def test_every_family_repeats_itself_from_boot_to_boot(gpu):
    stream = drive(gpu=f"sim:{gpu}", jobs=JOBS).stream()
    for _ in range(3):
        assert drive(gpu=f"sim:{gpu}", jobs=JOBS, cold=1, jitter_ms=5).stream() == stream


@pytest.mark.parametrize("fault, words", [
    ("job-fault", "js fault, js=1, status=INSTR_INVALID_ENC"),
    ("page-fault", "Unhandled Page fault in AS0 at VA 0x0000000000001000; Reason"),
    ("hang", "gpu sched timeout, js=1"),
    ("stopped", "the GPU did not complete a job"),
    ("no-power", "error powering up gpu shader"),
])
def test_a_fault_ends_the_run_with_the_drivers_message(fault, words):
    assert words in drive(fault=fault).reason()


@on_each_driver
def test_a_compiler_error_names_the_kernel_and_the_line(gpu):
    reason = drive(gpu=gpu, source="nonsense here;").reason()
    assert "product" in reason and re.search(r"\b0:2\(\d+\): error", reason)


def test_workgroup_memory_that_does_not_fit_is_refused_even_where_mesas_size_wraps():
    """It is the shared bytes times the groups, each as a power of two, times 19 core ids."""
    assert drive(groups=4096, shared_floats=8000).stream()
    assert "no room" in drive(groups=4096, shared_floats=8000, weight_mib=2000).reason()
    for groups in 4097, 65535:
        assert "no room" in drive(groups=groups, shared_floats=8000).reason()


def test_a_gpu_that_mesa_does_not_support_is_refused():
    assert "Mesa" in drive(gpu="sim:g71-hikey960").reason()


def test_a_plan_is_held_to_its_form_and_to_the_limit_on_jobs(tmp_path):
    (tmp_path / "plan").write_bytes(b"no plan")
    assert "plan is invalid" in drive(plan=tmp_path / "plan", eager=1).reason()
    assert drive(jobs=3, max_jobs=3).stream()
    assert "limit of 3 jobs" in drive(jobs=4, max_jobs=3).reason()
