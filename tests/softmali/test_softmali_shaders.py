"""Runs what Mesa makes of GLSL kernels on the simulators, and holds the results to NumPy's."""
import numpy as np
import pytest

import shader_expressions as expressions
from harness import Cody
from shader_plan import Kernel, U, record, replay, replay_arguments
from shader_programs import PROGRAMS

V3D = "sim:v3d-bcm2711"
GPUS = ["sim:g57-mt8192", "sim:g52-rk3566",
        *(pytest.param(gpu, marks=pytest.mark.long)
          for gpu in ("sim:g72-mt8183", "sim:g31-s905x3", V3D))]
KERNELS = expressions.KERNELS | {name: kernel for name, (kernel, _) in PROGRAMS.items()}


@pytest.fixture(scope="module", params=GPUS)
def gpu(request):
    return request.param


@pytest.fixture(scope="module")
def recorded(tmp_path_factory, gpu):
    cody = Cody(tmp_path_factory.mktemp("shaders"))
    record(cody, KERNELS, gpu)
    return cody


@pytest.fixture(scope="module")
def outputs(recorded, gpu):
    return replay(recorded, KERNELS, gpu)


def test_integer_results_and_conversions_are_exact(outputs):
    rows = outputs["exact"].reshape(-1, expressions.N)
    assert [expression for (expression, expected), row in zip(expressions.EXACT.items(), rows)
            if (np.asarray(expected).astype(np.int64) % 2**32 != row).any()] == []


@pytest.mark.parametrize("name, table, relative, absolute", [
    ("close", expressions.CLOSE, 3e-6, 1e-7),
    ("approximate", expressions.APPROXIMATE, 0, 1e-4),
    ("half", expressions.HALF, 4e-3, 4e-2),
])
def test_float_results_are_close(outputs, gpu, name, table, relative, absolute):
    if (gpu, name) == (V3D, "half"):  # its medium precision has 32 bits
        table, relative, absolute = expressions.medium(np.float32), 1e-5, 1e-4
    rows = outputs[name].view(np.float32).reshape(-1, expressions.N)
    assert [expression for (expression, expected), row in zip(table.items(), rows)
            if not np.allclose(row, expected, relative, absolute)] == []


def test_medium_precision_really_has_16_bits_on_a_mali(outputs, gpu):
    first = outputs["half"][:expressions.N].view(np.float32)
    halves = expressions.HALF["floor(p + q) - r"].astype(np.float16)
    assert np.array_equal(first, halves) == (gpu != V3D)


@pytest.mark.parametrize("name", PROGRAMS)
def test_program(outputs, name):
    np.testing.assert_array_equal(outputs[name], PROGRAMS[name][1])


@pytest.mark.parametrize("settings", ["vectors=128", "vectors=256,seed=1", "threads=1,seed=2"])
def test_results_do_not_depend_on_the_host_or_the_seed(recorded, outputs, gpu, settings):
    again = replay(recorded, KERNELS, gpu, settings)
    assert [name for name in KERNELS if not np.array_equal(again[name], outputs[name])] == []


def test_valhall_reads_zeros_past_the_end_of_a_buffer(cody):
    kernels = {"past": Kernel("void main() { uint i = gl_GlobalInvocationID.x;"
                              "o[i] = u[4090u + i] + 1u; }", 64)}
    record(cody, kernels, GPUS[0])
    np.testing.assert_array_equal(replay(cody, kernels, GPUS[0])["past"],
                                  np.pad(U[4090:], (0, 58)) + 1)


# Bifrost and V3D have no bounds but those of the pages that are mapped.
@pytest.mark.parametrize("name, body, cause", [
    (GPUS[0], "while (u[0] != 12345u) o[0]++;", "did not finish"),
    (GPUS[0], "o[u[1] | 4096u] = 1u;", "beyond the end of a buffer"),
    (GPUS[1], "while (u[0] != 12345u) o[0]++;", "did not finish"),
    (GPUS[1], "o[u[1] % 2u + 0x8000000u] = 1u;", "not mapped"),
    pytest.param(V3D, "while (u[0] != 12345u) o[0]++;", "did not finish", marks=pytest.mark.long),
    pytest.param(V3D, "o[u[1] % 2u + 0x8000000u] = 1u;", "not mapped", marks=pytest.mark.long),
])
def test_a_kernel_that_goes_wrong_gives_one_line(cody, name, body, cause):
    record(cody, {"wrong": Kernel(f"void main() {{ {body} }}", 64)}, name)
    assert cause in cody.refusal(*replay_arguments(name), "--job-timeout", "1")
