"""Fixtures for every test."""
import pytest

from harness import Cody


@pytest.fixture
def cody(tmp_path):
    """The cody command, with a home and a working folder of its own."""
    return Cody(tmp_path)
