"""RNN, GRU and LSTM against onnxruntime, and what their steps cost."""
import numpy as np
import pytest

import edge_cases
import models
import reference
import sketch
from edge_cases import Case, Op, Weight

GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}


def layer(draw, kind, steps=5, batch=3, size=6, lengths=None, full=True, **attributes):
    directions = 1 + (attributes.get("direction") == "bidirectional")
    sums = GATES[kind] * size

    def weight(*shape):
        return Weight(draw.noise(directions, *shape) / 2)

    operands = [draw.noise(steps, batch, 5), weight(sums, 5), weight(sums, size)]
    if full:
        operands += [weight(2 * sums), lengths, draw.noise(directions, batch, size)]
    if full and kind == "LSTM":
        operands += [draw.noise(directions, batch, size), weight(3 * size)]
    return Op(kind, *operands, outputs=2 + (kind == "LSTM"), hidden_size=size, **attributes)


def close(op, **options):
    return Case(op, atol=1e-5, rtol=1e-4, **options)


def directions(draw):
    for kind in GATES:
        yield close(layer(draw, kind, steps=1, batch=1, size=4, full=False))
        yield close(layer(draw, kind, direction="reverse", size=3))
        yield close(layer(draw, kind, steps=7, direction="bidirectional"))


def lengths(draw):
    """Of an empty sequence, onnxruntime's RNN keeps only the reverse direction's initial state."""
    for kind in GATES:
        yield close(layer(draw, kind, batch=4, lengths=np.int32([5, 2, 3 * (kind == "RNN"), 1]),
                          direction="bidirectional"))


def variants(draw):
    yield close(layer(draw, "GRU", linear_before_reset=1, direction="bidirectional", clip=0.7))
    yield close(layer(draw, "GRU", clip=0.7, activations=["HardSigmoid", "Softsign"]))
    yield close(layer(draw, "LSTM", input_forget=1, clip=0.6))
    yield close(layer(draw, "RNN", clip=0.6, activations=["Relu", "Tanh"],
                      direction="bidirectional"))
    yield close(layer(
        draw, "LSTM", direction="bidirectional", lengths=np.int32([2, 5, 3]),
        activations=["HardSigmoid", "LeakyRelu", "ScaledTanh", "sigmoid", "Elu", "Affine"],
        activation_alpha=[0.3, 0.1, 1.5, 0.8, 0.5], activation_beta=[0.4, 0.7, 0.1]))


def batch_first(draw):
    """onnxruntime lacks this layout, so it gets the other."""
    op = layer(draw, "LSTM", direction="bidirectional")
    y, hidden, memory = edge_cases.expected_of(Case(op))
    operands = [x.swapaxes(0, 1).copy() if isinstance(x, np.ndarray) else x for x in op.operands]
    yield close(Op("LSTM", *operands, outputs=3, layout=1, **op.attributes),
                expected=[y.transpose(2, 0, 1, 3), hidden.swapaxes(0, 1), memory.swapaxes(0, 1)])


def not_a_number(draw):
    """It spoils the rest of its sequence, as in ONNX's reference. onnxruntime's gates clip it."""
    for kind in "GRU", "LSTM":
        op = layer(draw, kind, steps=3)
        expected = edge_cases.expected_of(Case(op))
        op.operands[0][1, 2, 0] = expected[0][1:, :, 2] = np.nan
        for state in expected[1:]:
            state[:, 2] = np.nan
        yield close(op, expected=expected)


def two_cells(draw):
    yield close(layer(draw, "LSTM", direction="bidirectional", lengths=np.int32([5, 2, 4])))
    yield close(layer(draw, "GRU", linear_before_reset=1))


test_layers = edge_cases.tests_of(directions, lengths, variants, batch_first, not_a_number,
                                  places=["host"])
test_recorded = edge_cases.tests_of(two_cells, places=edge_cases.RECORDED)


def model_of(kind, **options):
    return edge_cases.model_of([Case(layer(edge_cases.Draw(1), kind, **options))], False)[:2]


@pytest.mark.parametrize("kind, jobs, options", [
    ("RNN", 1, {}),
    ("GRU", 2, {"linear_before_reset": 1}),
    ("GRU", 5, {"size": 3, "lengths": np.int32([900])}),
    ("LSTM", 3, {}),
    ("LSTM", 6, {"size": 3, "lengths": np.int32([900])}),
])
def test_a_thousand_steps_share_their_kernels_and_buffers(cody, kind, jobs, options):
    options = {"steps": 1000, "batch": 1, "size": 4, "direction": "bidirectional", **options}
    model, inputs = model_of(kind, **options)
    plan = models.pack(cody, model)
    assert len(plan.kernels) < 30 and len(plan.buffers) < 50
    assert len(plan.dispatches) < 1000 * (jobs + 0.5)
    path = cody.folder / "model.onnx"
    models.assert_close(models.on_host(cody, path, inputs), reference.onnxruntime(path, inputs))


def test_a_length_past_the_steps_fails_the_run(cody):
    line = sketch.failure(cody, *model_of("GRU", lengths=np.int32([5, 6, 1])))
    assert "is not from 0 to 5" in line


@pytest.mark.parametrize("options, cause", [
    ({"steps": 20000}, "20000 steps are over the limit"),
    ({"activations": ["Sigmoid", "Cube"]}, "'Cube' is not supported"),
    ({"activations": ["Sigmoid"]}, "needs 2 activations"),
    ({"lengths": np.int32([1, 2])}, "the shape of the lengths"),
])
def test_refusals(cody, options, cause):
    assert cause in sketch.refusal(cody, model_of("GRU", **options)[0])
