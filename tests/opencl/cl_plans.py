"""The examples' inputs and references, and small plans written for one test."""
import json

import numpy as np

import plan_bytes
from harness import ROOT

EXAMPLES = ROOT / "examples" / "opencl"


def gaussian(random):
    """The diagonal starts as zeros, so nothing comes out without pivoting."""
    a = random.standard_normal((256, 256)) + 40 * np.roll(np.eye(256), 7, axis=0)
    np.fill_diagonal(a, 0)
    a, b = a.astype(np.float32), random.standard_normal(256).astype(np.float32)
    return {"a": a, "b": b}, {"x": np.linalg.solve(a.astype(float), b)}


def nearest(random):
    points = random.uniform(-90, 90, (42000, 2)).astype(np.float32)
    query = random.uniform(-90, 90, 2).astype(np.float32)
    distances = np.hypot(*(points.astype(float) - query).T)
    indices = np.argsort(distances)[:10]
    return {"points": points, "query": query}, {"indices": indices, "distances": distances[indices]}


def pathfinder(random):
    costs = random.integers(0, 10, (100, 10000), np.int32)
    totals = np.zeros(10000, np.int64)
    for row in costs:
        padded = np.pad(totals, 1, mode="edge")
        totals = row + np.minimum(totals, np.minimum(padded[:-2], padded[2:]))
    return {"costs": costs}, {"totals": totals}


CASES = {case.__name__: case for case in (gaussian, nearest, pathfinder)}


def execute(cody, command, inputs):
    """Runs `cody replay` or `cody run`, and gives the outputs by name."""
    options = []
    for name, tensor in inputs.items():
        np.save(cody.folder / f"{name}.npy", tensor)
        options += ["--input", f"{name}={name}.npy"]
    cody(*command, *options, "--output-dir", "out")
    return {path.stem: np.load(path) for path in (cody.folder / "out").glob("*.npy")}


def check_example(cody, command, name, seed):
    inputs, expected = CASES[name](np.random.default_rng(seed))
    found = execute(cody, command, inputs)
    for output, tensor in expected.items():
        if tensor.dtype.kind == "f":
            np.testing.assert_allclose(found[output], tensor, rtol=1e-5, atol=1e-6)
        else:
            np.testing.assert_array_equal(found[output], tensor)


def write_plan(folder, source, args, buffers=None, **dispatch):
    """A plan with one dispatch of the kernel `k` in mine.cl, from the input x to the output y."""
    (folder / "mine.cl").write_text(source)
    (folder / "plan.json").write_text(json.dumps({
        "version": 1,
        "buffers": {"x": {"role": "input", "shape": [64]}, "y": {"role": "output", "shape": [64]},
                    **(buffers or {})},
        "kernels": {"k": {"file": "mine.cl"}},
        "dispatches": [{"kernel": "k", "groups": [1], "local": [32], "args": args, **dispatch}]}))
    return "plan.json"


def write_every_argument(folder):
    """Gives a plan with each kind of argument, its input, and the second half of its output."""
    source = """
        constant float signs[] = {1, -1, 2};
        kernel void k(global const float *x, char small, global float *y, float3 three, long large,
                      local float *shared, constant int *table)
        {
            int at = get_local_id(0);
            shared[at] = x[at] * signs[at % 3];
            barrier(CLK_LOCAL_MEM_FENCE);
            y[at] = shared[31 - at] + small + three.z + (large >> 33) + table[at % 2];
        }"""
    plan = write_plan(
        folder, source,
        [{"read": "x"}, {"char": -3}, {"write": "y", "offset": 32, "count": 32},
         {"float3": [1, 2, 0.5]}, {"long": 5 << 33}, {"local": 128}, {"read": "table"}],
        {"table": {"role": "constant", "type": "int32", "shape": [2], "values": [100, 200]}})
    x, at = np.arange(64, dtype=np.float32), np.arange(32)
    signed = x[:32] * np.array([1, -1, 2])[at % 3]
    return plan, {"x": x}, signed[::-1] + 2.5 + 100 * (1 + at % 2)


def write_many_buffers(folder):
    """Likewise, with 64 slices in a dispatch, and all of its output."""
    parameters = "".join(f"global float *x{n}, " for n in range(63))
    total = " + ".join(f"{n + 1} * x{n}[get_global_id(0)]" for n in range(63))
    source = f"kernel void k({parameters}global float *y) {{ y[get_global_id(0)] = {total}; }}"
    slices = [{"read": "x", "offset": 32 * n, "count": 32} for n in range(63)]
    plan = write_plan(folder, source, [*slices, {"write": "y"}],
                      {"x": {"role": "input", "shape": [63, 32]},
                       "y": {"role": "output", "shape": [32]}})
    x = np.random.default_rng(1).integers(-99, 99, (63, 32)).astype(np.float32)
    return plan, {"x": x}, np.arange(1, 64) @ x


def write_ranges(folder):
    """Likewise, where the last work-item of each dispatch writes where it finds itself.

    The kernels share a source, with two sets of options, and are wrappers that take `void *`.
    """
    source = """
        kernel void report(global uint *y, constant uint *x) {
            for (int axis = 0; axis < 3; axis++)
                if (get_global_id(axis) + 1 != get_global_offset(axis) + get_global_size(axis))
                    return;
            for (int axis = 0; axis < 3; axis++) {
                *y++ = get_global_id(axis);
                *y++ = get_group_id(axis);
                *y++ = get_num_groups(axis);
            }
            *y++ = get_work_dim();
            *y++ += x[0] + __OPENCL_C_VERSION__;
        }
        kernel void k(global void *y, constant void *x) { report(y, x); }"""
    cases = [  # kernel, groups, local, dimensions as given and as found, offsets
        (0, (2, 1, 1), (4, 1, 1), 0, 1, (0, 0, 0)),
        (1, (2, 1, 1), (4, 1, 1), 3, 3, (0, 0, 0)),
        (0, (2, 3, 1), (4, 2, 1), 0, 3, (5, 7, 9)),
        (0, (1, 1, 1), (8, 1, 1), 1, 1, (2 ** 32 - 9, 0, 0)),
        (0, (70000, 1, 1), (2, 1, 1), 1, 1, (3, 0, 0)),
        (0, (1, 65536, 2), (1, 1, 1), 0, 3, (0, 0, 0)),
    ]
    expected, dispatches = np.zeros((len(cases), 32), np.uint32), []
    for row, (kernel, groups, local, given, found, offsets) in enumerate(cases):
        slices = [(1, 128 * row, 128, plan_bytes.WRITTEN), (0, 0, 4, plan_bytes.READ)]
        dispatches.append(plan_bytes.dispatch(kernel, groups, local, slices, given, offsets))
        expected[row, :9] = np.ravel([(offset + count * size - 1, count - 1, count)
                                      for offset, count, size in zip(offsets, groups, local)])
        expected[row, 9:11] = found, 1000 + (120, 110)[kernel]
    (folder / "ranges.plan").write_bytes(plan_bytes.plan(
        [plan_bytes.buffer("x", plan_bytes.INPUT, plan_bytes.UINT32, 1),
         plan_bytes.buffer("y", plan_bytes.OUTPUT, plan_bytes.UINT32, expected.size)],
        [plan_bytes.kernel("k", source), plan_bytes.kernel("k", 0, plan_bytes.CL1_1)], dispatches))
    return "ranges.plan", {"x": np.array([1000], np.uint32)}, expected.ravel()
