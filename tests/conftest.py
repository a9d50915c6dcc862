"""Fixtures for every test."""
import signal

import pytest

from harness import Cody

# A shell starts its background jobs with SIGINT ignored, which every child would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def cody(tmp_path):
    """The cody command, with a home and a working folder of its own."""
    return Cody(tmp_path)
