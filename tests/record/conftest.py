import pytest

from recorder import Recorder


@pytest.fixture
def newcomer(tmp_path):
    """A recorder with no history."""
    return Recorder(tmp_path)


@pytest.fixture(scope="session")
def recorder(tmp_path_factory):
    """A recorder with history, whose first recording is its `first`."""
    made = Recorder(tmp_path_factory.mktemp("recorder"))
    made.first = made.record()
    return made
