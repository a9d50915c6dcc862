"""OpenCL plans through the real stack. The first of these builds the second guest image."""
import json

import numpy as np
import pytest

from cl_plans import (CASES, EXAMPLES, check_example, execute, write_every_argument,
                      write_many_buffers, write_plan, write_ranges)
from harness import Cody

pytestmark = pytest.mark.long
Y = {"write": "y"}


@pytest.fixture(scope="module")
def cody(tmp_path_factory):
    """One home for all, which has a history after its first recording."""
    cody = Cody(tmp_path_factory.mktemp("opencl"))
    record(cody, write_every_argument(cody.folder)[0], "first.cody")
    return cody


def record(cody, plan, output, *options):
    cody("record", plan, "-o", output, "--fresh", "--stats", "stats.json", "--timeout", 1800,
         *options, timeout=3600)
    return json.loads((cody.folder / "stats.json").read_text())


def body_digest(cody, recording):
    return json.loads(cody("inspect", recording, "--json"))["body_sha256"]


def test_every_kind_of_argument_arrives(cody):
    _, inputs, expected = write_every_argument(cody.folder)
    np.testing.assert_array_equal(execute(cody, ["replay", "first.cody"], inputs)["y"][32:],
                                  expected)


@pytest.mark.parametrize("name, jobs", [("gaussian", 512), ("nearest", 21), ("pathfinder", 15)])
def test_an_example_replays_to_its_reference(cody, name, jobs):
    assert name in CASES
    stats = record(cody, EXAMPLES / f"{name}.json", "example.cody")
    assert stats["jobs"] == jobs and stats["blocking_round_trips"] <= 2
    for seed in (1, 2):
        check_example(cody, ["replay", "example.cody"], name, seed)


def test_a_kernel_that_compiles_to_nothing_does_nothing(cody):
    record(cody, write_plan(cody.folder, "kernel void k(global float *y) {}", [Y]), "empty.cody")
    assert not execute(cody, ["replay", "empty.cody"], {"x": np.ones(64, np.float32)})["y"].any()


def test_a_rollback_gives_the_same_recording(cody):
    stats = record(cody, write_every_argument(cody.folder)[0], "again.cody", "--mispredict", 30)
    assert stats["mispredictions"] == 1
    assert body_digest(cody, "again.cody") == body_digest(cody, "first.cody")


@pytest.mark.parametrize("source, args, dispatch, words", [
    ("\nkernel void k(global float *y) { y[0] = z; }", [Y], {},
     "kernel k does not compile: mine.cl:2:41: error: use of undeclared identifier 'z'"),
    ('kernel void k(global float *y)\n{ printf("%f", y[0]); }', [Y], {},
     "mine.cl:2:3: error: 'printf' is unavailable"),
    ("kernel void k(global float *y) { y[1 << 28] = 1; }", [Y], {}, "fault"),
    ("kernel void k(global float *y, local float *a) { a[0] = y[0]; barrier(1); y[1] = a[1]; }",
     [Y, {"local": 32768}], {"groups": [8192]}, "use fewer workgroups"),
    ("kernel void k(global float *y, local float *a, local float *b) { y[0] = a[0] + b[0]; }",
     [Y, {"local": 32768}, {"local": 4}], {}, "32772 bytes of local memory"),
])
def test_a_bad_kernel_is_refused(cody, source, args, dispatch, words):
    plan = write_plan(cody.folder, source, args, **dispatch)
    assert words in cody.refusal("record", plan, "-o", "bad.cody", "--timeout", 1800)
    assert not (cody.folder / "bad.cody").exists()


def test_halves_replay_bit_for_bit(cody):
    source = """
        #pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void k(global const half2 *x, global half2 *y, half step)
        {
            int at = get_global_id(0);
            y[at] = (half2)(x[at].x + step, (x[at] * x[31 - at]).y);
        }"""
    buffers = {name: {"role": role, "type": "float16", "shape": [64]}
               for name, role in (("x", "input"), ("y", "output"))}
    record(cody, write_plan(cody.folder, source, [{"read": "x"}, Y, {"half": 0.3}], buffers),
           "half.cody")
    x = np.random.default_rng(1).uniform(-9, 9, (32, 2)).astype(np.float16)
    expected = np.stack([x[:, 0] + np.float16(0.3), x[:, 1] * x[::-1, 1]], axis=1)
    np.testing.assert_array_equal(execute(cody, ["replay", "half.cody"], {"x": x.ravel()})["y"],
                                  expected.ravel())


@pytest.mark.parametrize("gpu", ["sim:g57-mt8192", "sim:g52-rk3566"])
@pytest.mark.parametrize("write", [write_ranges, write_many_buffers])
def test_what_only_opencl_has_replays(cody, write, gpu):
    plan, inputs, expected = write(cody.folder)
    record(cody, plan, "only.cody", "--gpu", gpu)
    np.testing.assert_array_equal(
        execute(cody, ["replay", "only.cody", "--gpu", gpu], inputs)["y"], expected)
