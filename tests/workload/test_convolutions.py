"""Convolutional networks: every stock kernel against onnxruntime, and what they save."""
import collections
import json
import re

import numpy as np
import pytest

import edge_cases
import harness
import models
import reference
from bench import networks
from edge_cases import Case, Op, Weight

ATOL = 2e-5  # results are about 1, and sums have up to 500 terms


def conv(draw, x, inputs, outputs, kernel, group=1, name="Conv", **how):
    kernel = [int(size) for size in np.atleast_1d(kernel)]
    channels = (outputs, inputs // group) if name == "Conv" else (inputs, outputs // group)
    spread = np.float32((inputs // group * np.prod(kernel)) ** -0.5)
    return Op(name, x, Weight(draw.noise(*channels, *kernel) * spread), Weight(draw.noise(outputs)),
              group=group, **how)


def scalar(number):
    return Weight(number, np.float32)


def normalised(draw, y, channels):
    scale, shift, mean, variance = draw.noise(4, channels)
    return Op("BatchNormalization", y, *map(Weight, (scale / 2, shift, mean, abs(variance) + 1)))


def activations(draw, channels):
    return [
        lambda y: y,
        lambda y: Op("Relu", normalised(draw, y, channels)),
        lambda y: Op("Clip", y, scalar(0), scalar(0.6)),
        lambda y: Op("LeakyRelu", y, alpha=0.1),
        lambda y: Op("PRelu", y, Weight(draw.noise(channels, 1, 1))),
        lambda y: Op("Sigmoid", y),
        lambda y: Op("Mul", y, Op("Sigmoid", y)),
        lambda y: Op("HardSwish", y),
        lambda y: Op("Mul", Op("HardSigmoid", y, alpha=0.3), y),
        lambda y: Op("HardSigmoid", y),
    ]


def any_shapes(draw):
    """Channels and sizes lie on both sides of what decides the kernel."""
    pick = draw.random.choice
    for round_ in range(36):
        group = int(pick([1, 1, 2, 3]))
        inputs, outputs = (group * int(pick(sizes)) for sizes in ([1, 3, 4, 6, 9], [2, 4, 7, 20]))
        if round_ % 3 == 0:
            group = inputs = outputs = int(pick([3, 8]))
        kernel = np.repeat(pick([1, 3, 3, 5]), 2) if round_ % 4 else pick([1, 2, 4], 2)
        how = {"strides": list(pick([1, 1, 2, 3], 2)), "dilations": list(pick([1, 1, 1, 2], 2)),
               "pads": list(draw.random.integers(0, np.tile(kernel, 2)) * (round_ % 5 > 0))}
        size = (kernel - 1) * how["dilations"] + pick([1, 2, 8, 13], 2)
        x = draw.noise(pick([1, 2]), inputs, *size)
        y = conv(draw, x, inputs, outputs, kernel, group, **how)
        yield Case(activations(draw, outputs)[round_ % 10](y), atol=ATOL)


def winograd_shapes(draw):
    for round_ in range(12):
        group, images = draw.random.choice([1, 1, 2], 2).tolist()
        inputs, outputs = (group * draw.random.integers(16, [24, 90])).tolist()
        x = draw.noise(images, inputs, *draw.random.integers(8, 16, 2))
        y = conv(draw, x, inputs, outputs, [3, 3], group, pads=list(draw.random.integers(0, 3, 4)))
        y = activations(draw, outputs)[round_ % 10](y)
        if round_ % 3 == 0:
            y = Op("MaxPool", y, kernel_shape=[2, 2], strides=[2, 2], ceil_mode=round_ % 2)
        yield Case(y, atol=ATOL)
    # More units of work than workgroups.
    yield Case(conv(draw, draw.noise(70, 16, 6, 6), 16, 16, [3, 3], pads=[1] * 4), atol=ATOL)


def transposed_shapes(draw):
    for kernel, strides, group in [((2, 2), (2, 2), 1), ((4, 4), (2, 2), 2), ((3, 3), (2, 2), 1),
                                   ((1, 5), (3, 2), 1), ((4, 4), (2, 2), 4), ((10, 5), (5, 5), 1),
                                   ((7, 6), (5, 4), 1), ((3, 2), (1, 2), 2)]:
        how = {"pads": list(draw.random.integers(0, np.tile(kernel, 2))), "strides": strides,
               "output_padding": list(draw.random.integers(0, strides))}
        yield Case(conv(draw, draw.noise(2, 4, 5, 4), 4, 4, kernel, group, "ConvTranspose", **how),
                   atol=ATOL)


def neighbours(draw):
    """Residual sums, concatenations, pools, dense layers and transpositions."""
    def same(x, inputs, outputs, size):
        return conv(draw, x, inputs, outputs, [size] * 2, pads=[size // 2] * 4)

    for channels, size in (6, 1), (16, 3):
        x = Op("Relu", same(draw.noise(1, 3, 8, 8), 3, channels, 3))
        before = Op("Relu", Op("Add", same(x, channels, channels, size), x))
        after = Op("Add", before, Op("Relu", same(before, channels, channels, size)))
        yield Case(after, atol=ATOL)
        yield Case(Op("Mish", same(x, channels, 8, size)), atol=ATOL)
        joined = Op("Concat", same(x, channels, 8, 1), same(x, channels, 16, 3), axis=1)
        pooled = Op("MaxPool", joined, kernel_shape=[3, 3], pads=[1] * 4)
        again = Op("Concat", joined, pooled, same(joined, 24, 4, 1), axis=1)
        yield Case(again, atol=ATOL)
        for flat, count in (Op("GlobalAveragePool", same(again, 52, 6, 1)), 6), (x, 64 * channels):
            yield Case(Op("Gemm", Op("Flatten", flat), Weight(draw.noise(count, 10) / 8),
                          Weight(draw.noise(10))), atol=ATOL)
        for inputs in 3, channels:
            first = Op("Transpose", draw.noise(2, 7, 9, inputs), perm=[0, 3, 1, 2])
            yield Case(Op("Transpose", same(first, inputs, channels, 3), perm=[0, 2, 3, 1]),
                       atol=ATOL)


def blocks(draw):
    """Those of DenseNet, of squeeze and excitation, and of TensorFlow's exports."""
    x = conv(draw, draw.noise(1, 3, 7, 7), 3, 12, [3, 3], pads=[1] * 4)
    for channels in 12, 16:
        grown = conv(draw, Op("Relu", normalised(draw, x, channels)), channels, 4, [1, 1])
        x = Op("Concat", x, grown, axis=1)
    yield Case(Op("GlobalAveragePool", Op("Relu", normalised(draw, x, 20))), atol=ATOL)
    for images, channels, side in (2, 6, 5), (1, 8, 29):
        padded = Op("Pad", draw.noise(images, 4, side, side), Weight([0, 0, 0, 2, 0, 0, 1, 0]))
        x = Op("HardSwish", conv(draw, padded, 4, channels, [2, 3]))
        gate = Op("HardSigmoid", conv(draw, Op("GlobalAveragePool", x), channels, channels, [1, 1]))
        yield Case(conv(draw, Op("Mul", gate, x), channels, 8, [1, 1]), atol=ATOL)


def not_finite(draw):
    """An infinity stays one, and neither it nor a NaN spreads past its windows."""
    for inputs, outputs, group, stride in (17, 18, 1, 1), (5, 6, 1, 2), (3, 9, 1, 1), (6, 6, 6, 1):
        x = draw.noise(3, inputs, 11, 12)
        x[0, 1, 0, 0], x[0, 2, 5, 4], x[0, 0, 6, 6] = np.inf, -np.inf, np.inf
        x[0, 1, 9, 10] = x[1] = np.nan
        y = conv(draw, x, inputs, outputs, [3, 3], group, pads=[1] * 4, strides=[stride] * 2)
        (plain,) = edge_cases.expected_of(Case(y))
        yield Case(y, atol=ATOL)
        for name, bounds, expected in [("Relu", [], np.maximum(plain, 0)),
                                       ("Clip", [scalar(0), scalar(6)], np.clip(plain, 0, 6))]:
            own = Op("Conv", x.copy(), *y.operands[1:], **y.attributes)
            yield Case(Op(name, own, *bounds), atol=ATOL, expected=expected)
    yield Case(conv(draw, x[:, :4], 4, 4, [3, 3], name="ConvTranspose", strides=[2, 2]), atol=ATOL)


FAMILIES = any_shapes, winograd_shapes, not_finite, transposed_shapes, neighbours, blocks
test_convolutions = edge_cases.tests_of(*FAMILIES, places=["host", "host-v3d"])
test_convolutions_on_valhall = edge_cases.tests_of(*FAMILIES[1:3], places=["sim:g57-mt8192"])
test_convolutions_on_every_architecture = pytest.mark.long(
    edge_cases.tests_of(*FAMILIES, places=edge_cases.RECORDED))


@pytest.fixture
def stock():
    return {kernel.source for kernel in models.read_plan(harness.STOCK).kernels}


def others(plan, stock):
    return [kernel.name for kernel in plan.kernels if kernel.source not in stock]


@pytest.mark.parametrize("name", ["mnist", "mobilenet", "squeezenet", "resnet12"])
def test_a_network_needs_only_stock_kernels(cody, stock, name):
    assert others(models.pack(cody, networks.build(name)), stock) == []


def test_so_do_layers_of_any_shape_with_any_common_activation(cody, stock):
    cases = [case for family in (winograd_shapes, blocks)
             for case, _ in edge_cases.cases_of(family)[0]]
    draw = edge_cases.Draw(1)
    for number, activation in enumerate(activations(draw, 12)):
        y = conv(draw, draw.noise(1, 12, 20, 9 + number), 12, 12, [1 + number % 5] * 2,
                 [1, 3, 12][number % 3], strides=[1 + number % 2] * 2, pads=[number % 2] * 4)
        cases.append(Case(activation(y)))
    assert others(models.pack(cody, edge_cases.model_of(cases, constant=False)[0]), stock) == []
    assert len(stock) <= 48


def test_an_unusual_fusion_has_one_text_for_all_shapes(cody, stock):
    draw = edge_cases.Draw(2)
    cases = [Case(Op("Mish", conv(draw, draw.noise(1, 4, side, side), 4, channels, [1, 1])))
             for side, channels in ((5, 8), (9, 24))]
    cases = [Case(Op("MaxPool", case.op, kernel_shape=[2, 2])) for case in cases]
    plan = models.pack(cody, edge_cases.model_of(cases, constant=False)[0])
    assert others(plan, stock) == ["conv"]


@pytest.mark.parametrize("gpu", ["sim:g57-mt8192", pytest.param("sim:g52-rk3566",
                                                                marks=pytest.mark.long)])
def test_no_stock_kernel_spills(cody, gpu):
    """A job gets a pool of 64 KiB for its descriptors. One that spills maps its stacks too."""
    models.record(cody, harness.STOCK, "--gpu", gpu)
    later_jobs = cody("inspect", "model.cody").split("wait-irq", 1)[1]
    assert set(re.findall(r" map (\d+) bytes", later_jobs)) == {"65536"}


def test_winograd_and_a_transposed_convolution_save_their_products(cody):
    draw = edge_cases.Draw(3)
    plain = conv(draw, draw.noise(1, 32, 16, 16), 32, 32, [3, 3], pads=[1] * 4)
    spread = conv(draw, draw.noise(1, 32, 12, 12), 32, 32, [2, 2], name="ConvTranspose",
                  strides=[2, 2])
    model = edge_cases.model_of([Case(plain), Case(spread)], constant=False)[0]
    products = collections.Counter()
    for layer in json.loads(cody("profile", models.save(cody, model), "--json"))["layers"]:
        products[layer["label"]] += layer["multiply_adds"]
    assert 1 <= products["Conv"] / (32 * 32 * 8 * 8 * 16) < 1.1
    assert 1 <= products["ConvTranspose"] / (32 * 32 * 12 * 12 * 4) < 1.1


def test_the_parts_of_a_concatenation_stay_in_one_recording_of_a_chain(cody):
    net = networks.Builder((1, 4, 8, 8), 0)
    squeezed, left = net.conv(4, 1), net.conv(8, 1)
    net.last, net.channels = squeezed, 4
    for channels in 4, 4, 8:  # the second could reuse the memory of `squeezed`
        net.conv(channels, 3, pad=1)
    net.add("Concat", left, axis=1)
    net.channels = 16
    net.dense(64, 10)
    path, inputs = models.save(cody, net.finish()), {"image": models.noise(1, 4, 8, 8)}
    cody("record", path, "--per-layer", "-o", "layers", "--sim", "timing")
    got = models.outputs_of(cody, "replay", "layers", "--weights", path, inputs=inputs)
    models.assert_close(got, reference.onnxruntime(path, inputs))
