"""Windows over large images of few channels, and the cost of a kernel that does little."""
import json

import numpy as np
import pytest

import models
import reference
from models import node, noise

SIDES = 132, 135
WINDOWS = {
    "box": ("AveragePool", 1, {"kernel_shape": [3, 3], "pads": [1] * 4, "count_include_pad": 1}),
    "mean": ("AveragePool", 2, {"kernel_shape": [2, 5], "pads": [1, 0, 0, 3], "strides": [2, 1]}),
    "dilate": ("MaxPool", 3, {"kernel_shape": [3, 2], "pads": [2, 1, 0, 1], "dilations": [2, 3]}),
    "shrink": ("MaxPool", 1, {"kernel_shape": [2, 2], "strides": [2, 2], "ceil_mode": 1}),
    "valid": ("Conv", 1, {"kernel_shape": [7, 7]}),
    "colour": ("Conv", 3, {"kernel_shape": [3, 5], "pads": [0, 2, 1, 1], "group": 3}),
}


def window(name, images, sides):
    kind, channels, how = WINDOWS[name]
    weights = {"w": noise(channels, 1, *how["kernel_shape"], seed=1),
               "b": noise(channels, seed=2)} if kind == "Conv" else {}
    x = noise(images, channels, *sides) - 1  # so that a padding of zeros would win a maximum
    return models.make([node(kind, ["x", *weights], ["y"], **how)], {"x": x}, ["y"], weights), x


def instructions(cody, model):
    return json.loads(cody("profile", models.save(cody, model), "--json"))["total"]["instructions"]


@pytest.mark.parametrize("name", WINDOWS)
def test_a_stencil_gives_the_windows_results(cody, name):
    model, x = window(name, 2, SIDES)
    assert {kernel.name for kernel in models.pack(cody, model).kernels} == {"map"}
    path = models.save(cody, model)
    expected = reference.onnxruntime(path, {"x": x})
    models.assert_close(models.on_host(cody, path, {"x": x}), expected, 1e-6)


def test_a_grey_image_takes_few_instructions_for_each_pixel(cody):
    """The window kernel takes over 500, and OpenCV about 100."""
    model, x = window("box", 1, (128, 128))
    assert instructions(cody, model) < 60 * x.size


def test_a_sum_takes_few_instructions_beside_its_loads_and_stores(cody):
    shape = (4096,)
    model = models.make([node("Add", ["a", "b"], ["y"])], {"a": shape, "b": shape}, ["y"])
    assert instructions(cody, model) <= 20 * np.prod(shape) / 4
