"""The simulated GPU as the cody command presents it."""
import re
import subprocess

import pytest

from harness import BUILD
from shader_plan import Kernel, record, replay, replay_arguments

GPU = "sim:g57-a523"
COPY = {"copy": Kernel("void main() { o[gl_LocalInvocationID.x] = 7u; }", 64)}


def test_gpus_lists_every_profile_as_simulated(cody):
    rows = cody("gpus").splitlines()[1:]
    simulated = [row for row in rows if row.startswith("sim:")]
    assert len(simulated) >= 9 and all("simulated" in row for row in simulated)
    assert "sim:g610-rk3588 Mali-G610 Valhall v10 4 simulated".split() in map(str.split, rows)
    assert [row.split()[0] for row in rows if "default" in row] == ["sim:g57-mt8192"]
    assert "unexpected" in cody.refusal("gpus", "all", status=2)


@pytest.fixture
def recorded(cody):
    record(cody, COPY, GPU)
    return cody


def test_names_settings_and_faults(recorded):
    assert (replay(recorded, COPY, GPU.upper(), " hang@1, seed=3,")["copy"] == 7).all()
    for name in ("g57-a523", "sim:g58", "sim:", "sim:" + "g" * 500):
        assert "`cody gpus`" in recorded.refusal(*replay_arguments(name))
    line = recorded.refusal(*replay_arguments(GPU), CODY_SIM="seed=1,hnag@2,threads=1")
    assert "CODY_SIM" in line and " hnag@2;" in line
    assert "no power" in recorded.refusal(*replay_arguments(GPU), CODY_SIM="offline")


@pytest.mark.parametrize("name", ["softmali", "softv3d"])
def test_the_simulator_needs_no_c_library(name):
    libraries = [BUILD / "lib" / f"lib{part}.a" for part in (name, "softgpu")]
    table = subprocess.run(["nm", "--format=posix", *libraries], check=True, capture_output=True,
                           text=True).stdout
    needed = set(re.findall(rf"^(?!{name}_|softgpu_|_)(\w+) U", table, re.MULTILINE))
    assert needed == {"memcpy", "memmove", "memset"}
