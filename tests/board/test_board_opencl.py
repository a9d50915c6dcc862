"""Unmodified OpenCL programs under `cody exec` on the simulated board, with no cloud left."""
import pytest

from bench.opencl import start
from bench.simboard import DEFAULT_PROFILE

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def board(tmp_path_factory):
    with start.recorded(tmp_path_factory.mktemp("opencl"), DEFAULT_PROFILE,
                        list(start.PROGRAMS)) as made:
        yield made


@pytest.mark.parametrize("program", start.PROGRAMS)
@pytest.mark.parametrize("gpu", start.PATHS)
def test_a_second_start_gives_the_right_answer_on_new_operands(board, gpu, program):
    start.write_operands(board, seed=2)
    start.on_cody(board, program, gpu)
