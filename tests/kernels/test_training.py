"""examples/training, recorded through Mesa and replayed on softmali, against NumPy."""
import re

import numpy as np
import pytest

from examples.train_fashion import read_part
from harness import BUILD, ROOT, Cody

BATCH, RATE = 50, 0.1
FEW = 20  # batches in a short epoch


@pytest.fixture(scope="module")
def cody(tmp_path_factory):
    cody = Cody(tmp_path_factory.mktemp("training"))
    cody("record", ROOT / "examples/training/step.json", "-o", "step.cody")
    cody("seal", "key", "-o", "key")
    return cody


@pytest.fixture(scope="module")
def train(cody):
    train = Cody(cody.folder)
    train.program = BUILD / "examples/train"
    return train


def first_weights():
    seed, values = 1, []
    for _ in range(785 * 32 + 33 * 10):
        seed = (seed * 1664525 + 1013904223) % 2**32
        values.append((seed >> 8) / 2**27 - 1 / 16)
    return np.reshape(values[:785 * 32], (785, 32)), np.reshape(values[785 * 32:], (33, 10))


def reference_losses(epochs, batches):
    def with_ones(x):
        return np.hstack([x, np.ones((BATCH, 1))])

    def step(images, labels):
        x = with_ones(images.reshape(BATCH, -1) / 255)
        hidden = with_ones(np.maximum(x @ first, 0))
        powers = np.exp(hidden @ second)
        chances = powers / powers.sum(1, keepdims=True)
        error = (chances - np.eye(10)[labels]) / BATCH
        first[:] -= RATE * x.T @ (error @ second.T * (hidden > 0))[:, :-1]
        second[:] -= RATE * hidden.T @ error
        return -np.log(chances[np.arange(BATCH), labels]).mean()

    first, second = first_weights()
    parts = [np.split(each[:batches * BATCH], batches) for each in read_part("train")]
    return [np.mean([step(*batch) for batch in zip(*parts)]) for _ in range(epochs)]


def losses(printed):
    return [float(loss) for loss in re.findall(r"loss ([\d.]+)", printed)]


def weights_in(cody, checkpoint, epoch):
    cody("unseal", checkpoint, "--key", "key", "--epoch", epoch, "-o", "weights")
    return (cody.folder / "weights").read_bytes()


@pytest.mark.long
def test_it_stops_at_the_target_loss_with_80_percent_right(train):
    printed = train("-l", 0.5, "step.cody", "key", "full")
    # Rounding differs from NumPy's, and 2,400 steps magnify that.
    assert losses(printed) == pytest.approx(reference_losses(2, 1200), rel=5e-3)
    assert float(re.search(r"test accuracy: ([\d.]+)%", printed)[1]) >= 80


def test_resuming_gives_the_same_bits(cody, train):
    straight = losses(train("-b", FEW, "-e", 3, "step.cody", "key", "straight"))
    assert straight == pytest.approx(reference_losses(3, FEW), rel=1e-4)

    train("-b", FEW, "-e", 1, "step.cody", "key", "resumed")
    early = weights_in(cody, "resumed", 1)
    assert early[-64:] not in (cody.folder / "resumed").read_bytes()
    assert "of epoch 1, not 2" in train.refusal("-r", 2, "step.cody", "key", "resumed")
    cody("seal", "key", "-o", "stranger")
    assert "this key" in train.refusal("-r", 1, "step.cody", "stranger", "resumed")

    assert losses(train("-b", FEW, "-e", 3, "-r", 1, "step.cody", "key", "resumed")) == straight[1:]
    assert weights_in(cody, "resumed", 3) == weights_in(cody, "straight", 3) != early
