import pytest

from harness import V3D
from recorder import Recorder


@pytest.fixture
def newcomer(tmp_path):
    """A recorder with no history."""
    return Recorder(tmp_path)


def with_history(folder, gpu=None):
    made = Recorder(folder, gpu)
    made.first = made.record()
    return made


@pytest.fixture(scope="session")
def recorder(tmp_path_factory):
    """A recorder with history, whose first recording is its `first`."""
    return with_history(tmp_path_factory.mktemp("recorder"))


@pytest.fixture(scope="session")
def v3d_recorder(tmp_path_factory):
    return with_history(tmp_path_factory.mktemp("v3d"), V3D)


@pytest.fixture(scope="session",
                params=["recorder", pytest.param("v3d_recorder", marks=pytest.mark.long)])
def each_recorder(request):
    """One for each driver that is recorded at its registers."""
    return request.getfixturevalue(request.param)
