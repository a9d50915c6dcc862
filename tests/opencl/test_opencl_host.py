"""The OpenCL runner and the examples on the host's own OpenCL, which takes no VM."""
import numpy as np
import pytest

from cl_plans import (CASES, EXAMPLES, check_example, execute, write_every_argument,
                      write_many_buffers, write_plan, write_ranges)

SCALE = "kernel void k(global float *y, float by) { y[get_global_id(0)] = by; }"
Y = {"write": "y"}


@pytest.mark.parametrize("name", CASES)
def test_an_example_gives_its_reference(cody, name):
    check_example(cody, ["run", "--host", EXAMPLES / f"{name}.json"], name, seed=0)


def test_every_kind_of_argument_arrives(cody):
    plan, inputs, expected = write_every_argument(cody.folder)
    outputs = execute(cody, ["run", "--host", plan], inputs)
    np.testing.assert_array_equal(outputs["y"][32:], expected)


@pytest.mark.parametrize("write", [write_ranges, write_many_buffers])
def test_what_only_opencl_has_runs(cody, write):
    plan, inputs, expected = write(cody.folder)
    np.testing.assert_array_equal(execute(cody, ["run", "--host", plan], inputs)["y"], expected)


@pytest.mark.parametrize("source, args, words", [
    ("#warning first\n\nkernel void k(global float *y) { y[0] = z; }", [Y],
     "kernel k does not compile: mine.cl:3:41: error: use of undeclared identifier 'z'"),
    ('kernel void k(global float *y)\n{ printf("%f", y[0]); }', [Y],
     "mine.cl:2:3: error: 'printf' is unavailable: a recording cannot print"),
    (SCALE.replace(" k(", " other("), [Y], "no __kernel function of that name; it has other"),
    (SCALE, [Y], "dispatch 1 (kernel k): the kernel takes 2 arguments, and the plan gives 1"),
    (SCALE, [Y, {"int": 2}], "parameter `float by`: the plan gives 1 int32"),
    (SCALE, [Y, {"float2": [1, 2]}], "parameter `float by`: the plan gives 2 float32"),
    (SCALE, [Y, {"read": "x"}], "it takes a value, and the plan gives a buffer"),
    ("__attribute__((reqd_work_group_size(8, 2, 1))) " + SCALE, [Y, {"float": 2}],
     "requires workgroups of 8x2x1, and the plan gives 32x1x1"),
    ("kernel void k(global float *y, sampler_t s) { y[0] = 1; }", [Y, {"long": 8}],
     "a plan has no images or samplers"),
])
def test_a_mistake_is_named(cody, source, args, words):
    np.save(cody.folder / "x.npy", np.zeros(64, np.float32))
    assert words in cody.refusal("run", "--host", write_plan(cody.folder, source, args),
                                 "--input", "x.npy", "--output-dir", "out")


def test_a_machine_without_opencl_says_what_to_install(cody):
    np.save(cody.folder / "x.npy", np.zeros(64, np.float32))
    plan = write_plan(cody.folder, SCALE, [Y, {"float": 2}])
    assert "install mesa-opencl-icd" in cody.refusal(
        "run", "--host", plan, "--input", "x.npy", "--output-dir", "out",
        OCL_ICD_VENDORS=str(cody.folder))
