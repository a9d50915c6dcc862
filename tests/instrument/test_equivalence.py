"""Rewritten drivers make the accesses of the originals, in their order, in few commits."""
import re

import pytest

from rig import HERE, SEEDS, Drivers, drivers_in, needs_pass

pytestmark = needs_pass
SOURCES = sorted((HERE / "programs").glob("*.c"))
NAMES = [name for source in SOURCES for name in drivers_in(source)]
STATUS = "0x104"


@pytest.fixture(scope="module")
def drivers(tmp_path_factory):
    return Drivers(tmp_path_factory.mktemp("programs"), SOURCES)


@pytest.fixture(scope="module")
def original(drivers):
    return drivers.run("original")


@pytest.fixture(scope="module")
def rewritten(drivers):
    return drivers.run("rewritten")


def with_waits_collapsed(events):
    """A wait is a poll or a read of STATUS, with all of those and the delays that follow it."""
    collapsed = []
    for event in events:
        if event.split()[:2] in (["read", STATUS], ["poll", STATUS]):
            event = "wait"
        if collapsed[-1:] != ["wait"] or not event.startswith(("wait", "delay")):
            collapsed.append(event)
    return collapsed


@pytest.mark.parametrize("name", [name for name in NAMES if name != "preempted"])
def test_same_accesses_and_same_state(name, original, rewritten):
    assert len(original[name]) == SEEDS
    for before, after in zip(original[name], rewritten[name], strict=True):
        if any(event.startswith("poll") for event in after.events):
            assert with_waits_collapsed(after.events) == with_waits_collapsed(before.events)
        else:
            assert after.events == before.events


def test_no_memory_is_used_outside_its_lifetime(drivers, rewritten):
    sanitized = drivers.run("rewritten", "sanitized")
    assert sanitized["stored_in_a_dying_variable"] == rewritten["stored_in_a_dying_variable"]


@pytest.mark.parametrize("name, shapes", {
    "listing_1a": {"R R W[S1]", "R R W[S1 | 0x10]"},
    "listing_1b": {"R", "R; W R R; W W", "R; W R R; W", "R; W R R"},
    "through_fields": {"R R R W[((((S0 & 0xfffffff0) + 0x1) & 0xffffffff) ^ "
                       "((S1 | (S2 << 0x20)) >> 0x28)) & 0xffffffff]"},
    "overwritten_before_the_commit": {"R R W[(S0 + S1) & 0xffffffff] W"},
    "at_locks": {"W; R W; W"},
    "at_a_guard": {"W; W; W"},
    "at_a_delay": {"W D; W"},
    "at_a_message": {"R !; W; !"},
    "at_volatile_memory": {"R; W"},
    "after_the_arguments": {"!; W !"},
    "across_hot_functions": {"R W W W[S0]"},
    "around_a_cold_function": {"W; R; W; W; W"},
    "around_a_function_pointer": {"W; W; W"},
    "in_recursion": {"R R R W[S2] W[S1] W[S0]"},
    "listing_2": {"W P; W", "W P"},
    "counted_with_a_delay": {"W P"},
    "with_a_deadline": {"W P"},
    "delaying_first": {"W D; P"},
    "run_twice": {"W P; W P", "W P"},
}.items())
def test_commits(name, shapes, rewritten):
    seen = {run.shape() for run in rewritten[name]}
    assert seen <= shapes and len(seen) >= min(len(shapes), 2)


def test_narrow_and_signed_values_stay_symbolic(rewritten):
    assert {len(run.commits) for run in rewritten["through_narrow_and_signed_types"]} == {1}


def test_a_full_queue_is_committed(rewritten):
    assert max(len(actions) for actions, _ in rewritten["past_every_limit"][0].commits) == 64


def test_each_thread_has_its_own_queue(rewritten):
    run = rewritten["preempted"][0]
    assert run.shape() == "R W[S0 | 0x2]; R W[S0 | 0x1]"
    assert [action.event.split()[1] for action in run.actions()] == ["0x18", "0x18", "0x10", "0x10"]


def test_loops_are_reported_as_their_comments_say(drivers):
    lines = (HERE / "programs" / "polls.c").read_text().splitlines()
    expected = {number: found[1] for number, line in enumerate(lines, 2)
                if (found := re.search(r"/\* ((offloaded loop|loop left alone).*) \*/", line))}
    reported = {int(number): text for number, text in
                re.findall(r"^polls\.c:(\d+): \w+: (.*loop.*)", drivers.report, re.M)}
    assert len(expected) > 20
    assert {number: text[:len(expected.get(number, text))]
            for number, text in reported.items()} == expected


def test_polls_are_seen_to_hold_and_to_fail(rewritten):
    assert {run.events[-1].split()[0] for run in rewritten["listing_2"]} == {"0", "-110"}
    assert max(len(run.commits) for run in rewritten["with_a_limit_from_elsewhere"]) > 50


def test_exactly_the_dependent_accesses_are_found(drivers):
    lines = (HERE / "programs" / "dependence.c").read_text().splitlines()
    found = re.findall(r"^dependence\.c:(\d+): .*, dependent$", drivers.report, re.M)
    assert set(map(int, found)) == {number for number, line in enumerate(lines, 1)
                                    if line.endswith("/* dependent */")}


@pytest.mark.parametrize("name, shapes", {
    "by_data_and_control": {"R W W; r w W W", "R W W; r W W"},
    "by_an_early_return": {"R", "R; w"},
    "by_a_returned_value": {"W P; W P; w W", "W P; W P; W"},
    "by_an_output_parameter": {"R; w"},
    "through_a_shared_helper": {"R W; w w W"},
    "until_confirmed": {"R; w r r; R; W"},
    "in_each_turn": {"R; w r; w r; w r"},
    "not_after_a_message": {"R !; W"},
}.items())
def test_an_action_is_marked_while_its_cause_may_be_a_prediction(name, shapes, rewritten):
    """In these shapes a marked action is in lower case."""
    seen = {"; ".join(" ".join([action.event[0] if action.dependent else action.event[0].upper()
                                for action in actions] + ["!"] * externalises)
                      for actions, externalises in run.commits) for run in rewritten[name]}
    assert seen == shapes
