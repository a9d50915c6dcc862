"""A transformer's kernels. Attention and normalisations are a job each, in any form."""
import numpy as np
import pytest

import edge_cases
import models
from edge_cases import HUGE, TINY, Case, Op, Weight


def number(value):
    return Weight(value, np.float32)


def heads(draw, length, count, size, order=(0, 2, 1, 3)):
    return Op("Transpose", draw.noise(2, length, count, size), perm=order)


def scores_of(draw, queries, keys, size=8):
    return Op("MatMul", heads(draw, queries, 3, size), heads(draw, keys, 3, size, (0, 2, 3, 1)))


def attend(draw, weights, keys, size=8):
    return Op("Transpose", Op("MatMul", weights, heads(draw, keys, 3, size)), perm=(0, 2, 1, 3))


def written_softmax(x):
    powers = Op("Exp", Op("Sub", x, Op("ReduceMax", x, Weight([-1]))))
    return Op("Div", powers, Op("ReduceSum", powers, Weight([-1])))


def written_norm(x, axis=-1):
    centred = Op("Sub", x, Op("ReduceMean", x, Weight([axis])))
    variance = Op("ReduceMean", Op("Pow", centred, number(2)), Weight([axis]))
    return Op("Div", centred, Op("Sqrt", Op("Add", variance, number(1e-5))))


def close(op, **options):
    return Case(op, atol=4e-6, **options)


def exported(draw):
    """As BERT, GPT-2 and PyTorch's own attention are exported. Lengths fill no whole tile."""
    padding = np.where(draw.bools(2, 1, 1, 13), -HUGE, 0).astype(np.float32)
    padding[1] = -HUGE
    scores = Op("Add", Op("Div", scores_of(draw, 7, 13), number(3)), padding)
    yield close(attend(draw, Op("Softmax", scores), 13))
    scores = Op("Where", Weight(np.tri(9), bool), scores_of(draw, 9, 9, 4), number(-HUGE))
    yield close(attend(draw, written_softmax(Op("Add", scores, draw.noise(2, 1, 1, 9))), 9, 12))
    hidden = np.where(draw.bools(2, 5), -np.inf, 0).astype(np.float32)
    hidden[0] = -np.inf
    weights = Op("Softmax", Op("Add", scores_of(draw, 2, 5), hidden))
    yield close(attend(draw, Op("Where", Op("IsNaN", weights), number(0), weights), 5))


def extremes(draw):
    """Each row of the mask has an edge. Weights of 1 and of 1/40 meet the least and the most."""
    mask = draw.rows(1, 40)
    mask = mask[~((abs(mask) > 80) & (abs(mask) < 100)).any(axis=1)]  # whose weights are subnormal
    values = draw.noise(40, 8)
    values[:, 0], values[:, 1], values[3, 2], values[5, 3] = HUGE / 2, 200 * TINY, np.nan, np.inf
    scores = Op("MatMul", np.sign(draw.noise(len(mask), 4)), np.sign(draw.noise(4, 40)))
    tolerances = np.float32([0, 40 * TINY] + 6 * [4e-6])
    yield Case(Op("MatMul", Op("Softmax", Op("Add", scores, mask)), values), atol=tolerances)


def operators(draw):
    q, k, v = draw.noise(1, 4, 1, 16), draw.noise(1, 2, 70, 16), draw.noise(1, 2, 70, 64)
    yield close(Op("Attention", q, k, v, draw.noise(1, 70), softcap=2.0), opset=24)
    yield close(Op("com.microsoft.MultiHeadAttention", *draw.noise(3, 2, 6, 16), num_heads=2),
                opset=24)


def rows(draw):
    """Alone and in teams, with whole vec4s and without."""
    for length in 12, 301, 2052:
        x = draw.noise(3, length)
        x[1, length // 2] = np.nan
        yield close(written_norm(x))
        yield close(Op("LayerNormalization", x, draw.noise(length)))
        yield Case(Op("Softmax", 5 * x))
    yield close(Op("RMSNormalization", x, draw.noise(2052)), opset=23)
    yield Case(Op("Cast", Op("ArgMax", draw.integers("int32", 5, 999), axis=1), to=1))
    yield Case(Op("ReduceSum", draw.integers("int32", 2, 65536, bits=12), Weight([1])))


def between_layers(draw):
    """Where the rows lie in blocks of channels."""
    def layer(x, channels, inputs):
        return Op("Conv", x, Weight(draw.noise(channels, inputs, 1, 1) / 2))

    for channels, size, groups in (8, 17, 8), (6, 5, 6), (16, 6, 2), (6, 3, 1):
        x = layer(draw.noise(2, 4, size, size), channels, 4)
        x = Op("GroupNormalization", x, *map(Weight, draw.noise(2, channels)), num_groups=groups)
        yield Case(layer(Op("Relu", x), 4, channels), opset=21, atol=2e-5)
    x = Op("Softmax", Op("MatMul", draw.noise(5, 3), Weight(draw.noise(3, 7))))
    yield close(Op("MatMul", x, Weight(draw.noise(7, 3))), opset=21)


def tall_products(draw):
    """Their rows and columns fill no whole tile or panel."""
    x = Op("MatMul", draw.noise(37, 10), Weight(draw.noise(10, 102)))
    yield close(Op("Erf", Op("Add", x, Weight(draw.noise(102)))))
    yield close(Op("MatMul", draw.noise(2, 33, 4), draw.noise(2, 4, 68)))
    yield Case(Op("MatMul", *(draw.integers("int32", *shape) for shape in ((32, 5), (5, 64)))))


FAMILIES = exported, extremes, operators, rows, between_layers, tall_products
test_numbers = edge_cases.tests_of(*FAMILIES, places=["host", "host-v3d"])
test_recorded = pytest.mark.long(edge_cases.tests_of(*FAMILIES, places=edge_cases.RECORDED))


def kernels_of(cody, case, *options):
    plan = models.pack(cody, edge_cases.model_of([case], constant=False)[0], *options)
    return [plan.kernels[dispatch.kernel].name for dispatch in plan.dispatches]


@pytest.mark.parametrize("family", [exported, extremes, operators, rows])
def test_each_is_one_job(cody, family):
    for case in family(edge_cases.Draw(0)):
        assert len(kernels_of(cody, case)) == 1, case.op


def test_a_normalisation_between_layers_is_one_job(cody):
    for case in between_layers(edge_cases.Draw(0)):
        names = kernels_of(cody, case)
        assert names.count("rows") == 1 and "reduce" not in names, names


def test_weights_that_are_an_output_too_are_still_given(cody):
    draw = edge_cases.Draw(0)
    weights = Op("Softmax", scores_of(draw, 6, 6))
    cases = [close(weights), close(attend(draw, weights, 6))]
    assert not list(edge_cases.faults_of(
        cody, [(case, edge_cases.expected_of(case)) for case in cases], "host"))


def test_long_attention_takes_turns_with_its_scratch_memory(cody):
    """Its scores would take 256 MiB. Each query meets one key far better than the others."""
    angles = np.arange(8192) * 2 * np.pi / 8192
    points = np.float32(np.stack([np.cos(angles), np.sin(angles), 0 * angles, 0 * angles], 1))
    scores = Op("Mul", Op("MatMul", points, points.T.copy()), number(1e4))
    case = Case(Op("MatMul", Op("Softmax", scores), points), atol=1e-3, expected=points)
    plan = models.pack(cody, edge_cases.model_of([case], constant=False)[0])
    assert len(plan.kernels) == 1 and len(plan.dispatches) > 16
    assert sum(buffer.size for buffer in plan.buffers) < 17 << 20
    assert not list(edge_cases.faults_of(cody, [(case, [points])], "host"))
