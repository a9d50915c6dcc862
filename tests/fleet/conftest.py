"""The GPU of the devices, for the tests whose course depends on it."""
import pytest

from fleet_rig import VALHALL


@pytest.fixture(scope="session", params=[VALHALL])
def gpu(request):
    return request.param
