"""The pass on Debian's drivers: panfrost and v3d, as they run in the guest."""
import json
import re
from pathlib import Path

import pytest

from harness import BUILD, ROOT, V3D
from rig import PASS, call, needs_pass
from vm.vm_harness import drive

pytestmark = needs_pass
MODULE = ROOT / "cloud" / "image" / "module.sh"
RAW_ACCESSOR = re.compile(r"@((?:__raw_)?(?:read|write)[bwlq](?:_relaxed)?)\(")

LETTERS = dict(enumerate("WRPIDA", 1))  # enum cody_op, without memory
DEPENDENT = 1 << 5


@pytest.fixture(scope="module")
def commits():
    """The commits of a guest that probes the GPU and runs a plan, as lists of actions."""
    return [actions for _, actions in drive().stream()]


def shapes(commits):
    """A letter for each access and interrupt, in lower case if it is dependent."""
    def letter(action):
        text = LETTERS.get(action["op"], "")
        return text.lower() if action["flags"] & DEPENDENT else text

    spelled = ("".join(map(letter, commit)) for commit in commits)
    return [shape for shape in spelled if shape]


def test_panfrost_resets_in_one_commit_and_reads_its_features_in_three(commits):
    assert [shape.upper() for shape in shapes(commits)[:5]] == \
        ["WWWP", "WW", "R" * 17, "R" * 9, "R" * 4]


def test_panfrost_runs_a_job_in_nine_commits(commits):
    assert " R wwwwww W I R w R wrr R W " in " ".join(shapes(commits))


def test_panfrost_flushes_in_three_commits_of_which_the_first_is_independent(commits):
    assert " WWP wP wP WWP wP wP " in " ".join(shapes(commits))


def test_panfrost_has_nine_loops_offloaded_and_six_left_alone():
    report = (BUILD / "share" / "cody" / "image" / "panfrost-report.txt").read_text()
    assert len(re.findall(r": offloaded loop, for \d+ us", report)) == 9
    assert re.findall(r"panfrost_(\w+): loop left alone", report) == [
        "gpu_init_features", "cycle_counter_read", "job_handle_irq", "job_handle_irqs", "reset",
        "mmu_irq_handler_thread"]
    assert re.search(r"panfrost_reset: loop left alone: .* panfrost_active_slots", report)


def test_v3d_runs_a_job_in_nine_commits():
    commits = [actions for _, actions in drive(gpu=V3D).stream()]
    assert " WP wp W W WWWWWWW I RW WP WP " in " ".join(shapes(commits))


def raw_accessors(entry, source, *options):
    """Those that the file calls, directly or not: Clang emits no unused inline function."""
    words = [source if word == entry["file"] else word for word in entry["arguments"]]
    code = call(*words, *options, "-w", "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes",
                "-o", "-", cwd=entry["directory"])
    return set(RAW_ACCESSOR.findall(code))


@pytest.mark.long
def test_v3d_has_every_wait_offloaded_and_no_raw_accessor_left(tmp_path):
    driver = Path(call(ROOT / "cloud" / "image" / "kernel.sh").strip()) / "drivers" / "v3d"
    sources = sorted(driver.glob("*.c"))
    (tmp_path / "database").write_text(call(MODULE, "database", driver, *sources))
    out = tmp_path / "v3d"
    call(PASS, "--database", tmp_path / "database", "--description",
         ROOT / "instrument" / "v3d.driver", "--hot", ROOT / "instrument" / "v3d.hot",
         "--output", out)

    report = (out / "report.txt").read_text()
    waits = sum(len(re.findall(r"\bwait_for\(", source.read_text())) for source in sources)
    assert report.count(": offloaded loop, for 100000 us") == waits > 0
    for function in ("v3d_irq", "v3d_mmu_flush_all"):
        assert f"{function}: deferred read" in report
        assert f"{function}: deferred write, may be symbolic" in report

    skip_forced_header = "-D__LINUX_COMPILER_TYPES_H"
    for entry, source in zip(json.loads((tmp_path / "database").read_text()), sources):
        assert not raw_accessors(entry, out / source.name, skip_forced_header), source.name
        if source.name == "v3d_mmu.c":
            assert {"readl", "writel"} <= raw_accessors(entry, source)
