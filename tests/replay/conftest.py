"""One real recording of a small network, which the tests of this folder share."""
import shutil
from types import SimpleNamespace

import numpy as np
import pytest

from bench import networks
from harness import Cody


@pytest.fixture(scope="session")
def recorded(tmp_path_factory):
    """The network's files, the command whose home recorded it, and its output on `image`."""
    folder = tmp_path_factory.mktemp("recorded")
    cody = Cody(folder)
    model, image = networks.write("mnist", folder)
    cody("record", model, "-o", "m.cody")
    cody("pack", model, "-o", "m.plan", "--weights-out", "m.weights")
    cody("replay", "m.cody", "--weights", model, "--input", image, "--output-dir", "out")
    return SimpleNamespace(cody=cody, model=model, image=image, recording=folder / "m.cody",
                           plan=folder / "m.plan", weights=folder / "m.weights",
                           output=np.load(folder / "out" / "logits.npy"))


@pytest.fixture
def trusting(cody, recorded):
    """The cody command, in a folder of its own, with a copy of the home that recorded."""
    shutil.copytree(recorded.cody.home, cody.home)
    return cody
