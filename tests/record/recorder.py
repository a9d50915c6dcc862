"""Records a model through the real stack, and takes the outcome apart."""
import json
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np

from classifier import Classifier
from harness import Cody, body_of


@dataclass
class Step:
    commit: int
    action: str
    number: int = 0  # for --mispredict
    outcome: str = ""


def parse_step(line):
    commit, action, *result = line.split("\t")
    _, number, outcome = result[0].split(" ", 2) if result else ("", 0, "")
    return Step(int(commit.split()[1]), action, int(number), outcome)


@dataclass
class Recording:
    path: Path
    stats: dict
    steps: list

    @property
    def body(self):
        return body_of(self.path)

    @property
    def trips(self):
        return self.stats["blocking_round_trips"]

    def results(self, words):
        """The numbers of the results of the actions that hold these words."""
        return [step.number for step in self.steps if words in step.action and step.number]


class Recorder(Cody):
    """A home of its own, with the classifier as model.onnx, for `gpu` or the default."""

    def __init__(self, folder, gpu=None):
        super().__init__(folder)
        self.gpu, self.on_gpu = gpu, ["--gpu", gpu] if gpu else []
        self.classifier = Classifier(seed=1)
        self.model = self.classifier.save(self.folder / "model.onnx")
        self.numbers = count()

    def record(self, *options, **env):
        path = self.folder / f"{next(self.numbers)}.cody"
        self("record", self.model, "-o", path, "--fresh", "--stats", "stats.json",
             "--trace", "trace", *self.on_gpu, *options, **env)
        lines = (self.folder / "trace").read_text().splitlines()
        return Recording(path, json.loads((self.folder / "stats.json").read_text()),
                         [parse_step(line) for line in lines])

    def failure(self, *options, **env):
        """The one line of a recording that must fail and leave no file."""
        line = self.refusal("record", self.model, "-o", "failed.cody", "--fresh", *self.on_gpu,
                            *options, **env)
        assert not (self.folder / "failed.cody").exists()
        return line

    def replay_arguments(self, path, classifier=None):
        classifier = classifier or self.classifier
        np.save(self.folder / "image.npy", classifier.image)
        return ["replay", path, "--weights", classifier.save(self.folder / "weights.onnx"),
                "--input", "image.npy", "--output-dir", "out", *self.on_gpu]

    def replay(self, path, classifier=None):
        self(*self.replay_arguments(path, classifier))
        return np.load(self.folder / "out" / "scores.npy")
