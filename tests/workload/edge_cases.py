"""Checks operators on seeded NaNs, infinities, zeros, tiny and huge values.

A family is a function that yields cases, and `tests_of` makes a test of some families. The cases of
one family and opset are the outputs of one model, so that they cost one recording:

    def rounding(draw):
        x = draw.floats(64)
        yield Case(Op("Floor", Op("Sqrt", x)), rtol=0)

    test_rounding = edge_cases.tests_of(rounding)
"""
import functools
import itertools
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from onnx.reference import ReferenceEvaluator

import harness
import models
import reference

TINY, HUGE = np.finfo(np.float32).tiny, np.finfo(np.float32).max
SIZES = [0, np.inf, np.nan, 1, 2, 3, 0.5, 1.5, 2.5, 41, 1 - 2**-24, 1 + 2**-23, 2**24 + 2, 1e-8,
         1e-20, 2 * TINY, 20, 88.7, 89.2, 200, 1e20, HUGE]
EDGES = np.array([*SIZES, *np.negative(np.array(SIZES))], np.float32)


class Draw:
    """Makes arrays of a shape from a seed."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)

    def noise(self, *shape):
        return self.random.standard_normal(shape, np.float32)

    def sizes(self, *shape, low=TINY, high=HUGE):
        """Of either sign, with every order of magnitude as likely."""
        size = np.exp(self.random.uniform(np.log(low), np.log(high), shape))
        return np.copysign(size, self.noise(*shape)).astype(np.float32)

    def floats(self, *shape):
        """Every edge, if there is room, amid ordinary numbers and those of any size."""
        count = int(np.prod(shape))
        pools = [self.noise(count), 30 * self.noise(count), self.sizes(count)]
        values = np.choose(self.random.integers(0, len(pools), count), pools)
        values[:len(EDGES)] = self.random.permutation(EDGES)[:count]
        return self.random.permutation(values).reshape(shape)

    def pairs(self, count):
        """Two vectors: each edge beside each other one, and then `count` floats."""
        return [np.concatenate([edges.ravel(), self.floats(count)])
                for edges in np.meshgrid(EDGES, EDGES)]

    def rows(self, count, length):
        """Ordinary rows, of which some have an edge somewhere, and some are one edge throughout."""
        rows = self.noise(2 * len(EDGES) + count, length)
        rows[np.arange(len(EDGES)), self.random.integers(0, length, len(EDGES))] = EDGES
        rows[len(EDGES):2 * len(EDGES)] = EDGES[:, None]
        return rows

    def integers(self, dtype, *shape, bits=32):
        """The ends of what the type holds in that many bits, and numbers of any size between."""
        bits = min(bits, np.iinfo(dtype).bits)
        low = -2 ** (bits - 1) if np.iinfo(dtype).min else 0
        high = low + 2**bits - 1
        values = self.random.integers(low, high, shape) >> self.random.integers(0, bits, shape)
        ends = self.random.choice([low, max(low, -1), 0, 1, high], shape)
        return np.where(self.random.random(shape) < 0.3, ends, values).astype(dtype)

    def bools(self, *shape):
        return self.random.random(shape) < 0.5


class Weight:
    """An operand that is a constant of the model."""

    def __init__(self, value, dtype=None):
        self.value = np.asarray(value, dtype)


class Op:
    """A node. An operand is an array, a Weight, None, or an Op for its first output."""

    def __init__(self, name, *operands, outputs=1, **attributes):
        self.name, self.operands, self.outputs = name, operands, outputs
        self.attributes = attributes

    def __repr__(self):
        parts = [repr(operand) if isinstance(operand, Op) else str(getattr(operand, "dtype", "_"))
                 for operand in self.operands]
        parts += [f"{name}={value}" for name, value in self.attributes.items()]
        return f"{self.name}({', '.join(parts)})"


@dataclass
class Case:
    """Floats have to be within the tolerances, and all else equal, NaNs and infinities included."""

    op: Op
    opset: int = 20
    rtol: Any = 1e-5
    atol: Any = TINY
    expected: Any = None  # an array or a list of them, in place of onnxruntime's outputs
    where: Any = True  # the elements that count


def model_of(cases, constant):
    """The model, its inputs, and each case's outputs. With `constant`, every array is a weight."""
    nodes, inputs, weights, names = [], {}, {}, {id(None): [""]}

    def add(item):
        if id(item) not in names:
            name = f"t{len(names)}"
            names[id(item)] = [name]
            if isinstance(item, Op):
                names[id(item)] = [f"{name}_{i}" for i in range(item.outputs)]
                operands = [add(operand)[0] for operand in item.operands]
                domain, _, kind = item.name.rpartition(".")
                nodes.append(models.node(kind, operands, names[id(item)], domain=domain,
                                         **item.attributes))
            elif isinstance(item, Weight):
                weights[name] = item.value
            else:
                (weights if constant else inputs)[name] = item
        return names[id(item)]

    outputs = [add(case.op) for case in cases]
    model = models.make(nodes, inputs, dict.fromkeys(sum(outputs, [])), weights, cases[0].opset)
    return model, inputs, outputs


def by_onnx(op, opset=20, **tolerances):
    """A case that ONNX's own evaluator answers, where onnxruntime does not or is wrong."""
    model, inputs, _ = model_of([Case(op, opset)], constant=False)
    return Case(op, opset, expected=ReferenceEvaluator(model).run(None, inputs), **tolerances)


def expected_of(case):
    if case.expected is not None:
        return case.expected if isinstance(case.expected, list) else [case.expected]
    model, inputs, (outputs,) = model_of([case], constant=False)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        path.write_bytes(model.SerializeToString())
        results = reference.onnxruntime(path, inputs)
    return [results[name] for name in outputs]


@functools.cache
def cases_of(family):
    """Each case with what it should give, by opset."""
    with np.errstate(all="ignore"):
        cases = list(family(Draw(zlib.crc32(family.__name__.encode()))))
    cases.sort(key=lambda case: case.opset)
    return [[(case, expected_of(case)) for case in group]
            for _, group in itertools.groupby(cases, lambda case: case.opset)]


def fault_of(case, got, expected):
    """A line about the first wrong element, or None."""
    if (got.shape, got.dtype) != (expected.shape, expected.dtype):
        return f"{case.op}: {got.dtype}{got.shape} in place of {expected.dtype}{expected.shape}"
    right = got == expected
    if got.dtype.kind == "f":
        with np.errstate(all="ignore"):
            error = abs(got.astype(float) - expected)
            close = np.isfinite(error) & (error <= case.atol + case.rtol * abs(expected))
        right = right | close | (np.isnan(got) & np.isnan(expected))
    wrong = np.argwhere(~right & case.where)
    if not len(wrong):
        return None
    at = tuple(wrong[0])
    operands = [x[at] for x in case.op.operands if getattr(x, "shape", None) == got.shape]
    return f"{case.op}: {len(wrong)} wrong; at {at} of {operands}, {got[at]} for {expected[at]}"


def faults_of(cody, group, place):
    model, inputs, outputs = model_of([case for case, _ in group], constant=place == "constants")
    path = models.save(cody, model)
    if place.startswith("sim:"):
        got = models.on_softmali(cody, path, inputs, "--gpu", place)
    else:
        got = models.on_host(cody, path, inputs, *["--target=v3d"] * (place == "host-v3d"))
    for (case, expected), names in zip(group, outputs):
        for name, value in zip(names, expected, strict=True):
            if fault := fault_of(case, got[name], value):
                yield fault


PLACES = "constants", "host", "sim:g57-mt8192", "sim:g52-rk3566"
V3D = pytest.param(harness.V3D, marks=pytest.mark.long)
RECORDED = *PLACES[2:], V3D


def tests_of(*families, places=(*PLACES, V3D)):
    """Runs them as constants that cody computes itself, on the host's GLES, and from recordings.

    The place "host-v3d" is the host's GLES with the V3D's kernels.
    """

    @pytest.mark.parametrize("place", places)
    @pytest.mark.parametrize("family", families)
    def test(cody, family, place):
        faults = [fault for group in cases_of(family) for fault in faults_of(cody, group, place)]
        assert not faults, "\n".join(faults)

    return test
