"""Fourier transforms against NumPy's in float64; frames and tables against onnxruntime."""
import numpy as np
import pytest

import edge_cases
import models
import sketch
from edge_cases import Case, Op, Weight


def complex_of(x):
    return x.astype(float) @ np.array([1, 1j])[:x.shape[-1]]


def transform(x, length=None, axis=-2, inverse=0, onesided=0):
    function = np.fft.fft if not inverse else np.fft.irfft if onesided else np.fft.ifft
    y = function(complex_of(x), length, axis % x.ndim)
    if onesided and not inverse:
        y = y.take(range(y.shape[axis % x.ndim] // 2 + 1), axis % x.ndim)
    y = np.stack([y.real, y.imag][:1 + np.iscomplexobj(y)], -1).astype(np.float32)
    op = Op("DFT", x, length and Weight(length), Weight(axis), inverse=inverse, onesided=onesided)
    return Case(op, expected=y, rtol=0, atol=2e-6 * abs(y).max())


def short(draw):
    for length in 1, 2, 7, 128:
        yield transform(draw.noise(2, length, 1), onesided=1)
        yield transform(draw.noise(2, length, 2), inverse=length % 2)
    yield transform(draw.noise(2, 9, 3, 2), 6, axis=1)
    yield transform(draw.noise(9, 2, 1), 14, axis=0, inverse=1)
    for length in None, 8, 9, 5, 14:
        yield transform(draw.noise(2, 5, 2), length, inverse=1, onesided=1)


def factored(draw):
    yield transform(draw.noise(3, 400, 1), onesided=1)
    yield transform(draw.noise(2, 257, 2), inverse=1, onesided=1)
    yield transform(draw.noise(1, 48000, 2))


def prime(draw):
    yield transform(draw.noise(2, 131, 1), onesided=1)
    yield transform(draw.noise(1, 2 * 1009, 2), inverse=1)


def frames(draw):
    for op in (Op("STFT", draw.noise(2, 1000, 1), Weight(160), Weight(draw.noise(400))),
               Op("STFT", draw.noise(2, 50, 1), Weight(20), None, Weight(9), onesided=0),
               Op("STFT", draw.noise(2, 16), Weight(99), draw.noise(16), Weight(16))):
        yield Case(op, atol=2e-3)
    x = draw.noise(2, 20, 2)
    whole = transform(np.stack([x[:, i:i + 8] for i in (0, 5, 10)], 1))
    yield Case(Op("STFT", x, Weight(5), None, Weight(8), onesided=0), expected=whole.expected,
               atol=whole.atol)


def tables(_):
    for name in "Hann", "Hamming", "Blackman":
        for periodic in 0, 1:
            yield Case(Op(f"{name}Window", Weight(33 + periodic), periodic=periodic), atol=1e-6)
    for *sizes, low, high in (80, 400, 16000, 0, 8000), (40, 1024, 44100, 20, 11025):
        yield Case(Op("MelWeightMatrix", *map(Weight, sizes), Weight(low, np.float32),
                      Weight(high, np.float32)))


test_transforms = edge_cases.tests_of(short, factored, prime, frames, tables, places=["host"])
test_recorded = edge_cases.tests_of(frames, places=edge_cases.RECORDED)


@pytest.mark.parametrize("length", [1 << 16, 65537])
def test_tables_grow_with_the_length_and_not_with_its_square(cody, length):
    model = models.make([models.node("DFT", ["x"], ["y"])], {"x": (1, length, 1)}, ["y"], opset=17)
    buffers = models.pack(cody, model).buffers
    assert sum(buffer.size for buffer in buffers if buffer.role == "weight") < 256 * length


@pytest.mark.parametrize("op, cause", [
    (Op("DFT", models.noise(1, 4, 3)), "neither real nor complex"),
    (Op("DFT", models.noise(1, 4, 1), Weight(0)), "size 0"),
    (Op("DFT", models.noise(1, 4, 1), None, Weight(2)), "the last axis"),
    (Op("STFT", models.noise(1, 4, 1), Weight(1), None, Weight(5)), "no frames of 5 samples"),
])
def test_refusals(cody, op, cause):
    assert cause in sketch.refusal(cody, edge_cases.model_of([Case(op)], False)[0])
