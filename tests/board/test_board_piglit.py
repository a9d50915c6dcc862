"""Software that we did not write judges the simulators: piglit, on Debian's drivers and Mesa."""
import piglit
import pytest

from bench.simboard import CSF_PROFILE, DEFAULT_PROFILE, PI_PROFILE
from harness import BIFROST

pytestmark = pytest.mark.long

PROFILES = [DEFAULT_PROFILE, CSF_PROFILE, *BIFROST, PI_PROFILE]


@pytest.fixture(scope="module", params=PROFILES)
def board(request, tmp_path_factory):
    with piglit.boot(tmp_path_factory.mktemp("piglit"), request.param) as booted:
        yield booted


def judge(board, results):
    """Exactly the known failures fail."""
    failed = {name: said for name, said in results.items() if said != "pass"}
    known = piglit.known_failures(board.profile) & results.keys()
    print(f"{board.profile}: {len(results) - len(failed)} of {len(results)} pass")
    assert {name: said for name, said in failed.items() if name not in known} == {}
    assert known - failed.keys() == set(), "these pass now"
    assert results


def run_compute_suites(board):
    results = piglit.run_shader_tests(board, piglit.compute_tests()) | piglit.run_programs(board)
    assert len(results) >= 25
    return results


def test_the_compute_suites(board):
    judge(board, run_compute_suites(board))


@pytest.mark.parametrize("profile", [DEFAULT_PROFILE, *BIFROST])
def test_the_known_failures_have_no_cause_but_the_workgroup_limit(tmp_path, profile):
    with piglit.boot(tmp_path, profile, workgroup=1024) as lifted:
        results = run_compute_suites(lifted)
    assert {name: said for name, said in results.items() if said != "pass"} == {}


@pytest.mark.parametrize("board", [PI_PROFILE], indirect=True)
def test_a_pis_failures_are_wide_workgroups_or_pass_with_their_shared_memory_padded(board):
    """Padded as cloud/guest/runner/glsl.c pads a kernel."""
    padding = ("shared uvec4 padding;\nvoid main() { inner(); "
               "if (gl_NumWorkGroups.x == 0u) atomicAdd(padding.x, 1u); }\n[test]")
    tests = {name: text.replace("void main(", "void inner(").replace("[test]", padding)
             for name, text in piglit.compute_tests().items()
             if name in piglit.known_failures(board.profile)}
    results = piglit.run_shader_tests(board, tests) | piglit.run_programs(board)
    failed = {name: said for name, said in results.items() if said != "pass"}
    assert len(tests) == 8 and len(failed) == 6
    assert all("exceeds MAX_COMPUTE_WORK_GROUP" in said for said in failed.values()), failed


def test_a_sample_of_the_built_in_functions(board):
    known = piglit.known_failures(board.profile)
    tests = [test for test in piglit.built_in_tests().items() if test[0] not in known]
    judge(board, piglit.run_shader_tests(board, dict(tests[::75])))


def test_a_wrong_answer_fails(board):
    text = piglit.built_in_tests()["built-in/cs-op-add-int-int"]
    wrong = text.replace("arg0 + arg1", "arg0 - arg1")
    results = piglit.run_shader_tests(board, {"wrong": wrong, "right": text})
    assert results["right"] == "pass" and "fail" in results["wrong"]


def test_all_built_in_functions(board):
    judge(board, piglit.run_shader_tests(board, piglit.built_in_tests()))
