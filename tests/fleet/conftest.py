"""The GPU of the devices for the tests whose course depends on it."""
import pytest

from fleet_rig import BIFROST, VALHALL


@pytest.fixture(scope="session", params=[VALHALL, pytest.param(BIFROST, marks=pytest.mark.long)])
def gpu(request):
    return request.param
