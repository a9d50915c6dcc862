"""ONNX's own node tests, for every operator in the table of docs/models.md.

Two things are changed in a case. It gives structure, such as a Reshape's shape, as a graph input;
those inputs become initialisers, since a recording's structure is fixed. And an operator last
revised before opset 7 comes with that older opset, which becomes 7.
"""
import functools
import re
from pathlib import Path

import numpy as np
import onnx

import models
import reference
from harness import ROOT

STRUCTURAL_INPUTS = {
    "ConstantOfShape": [0],
    "Dropout": [2],
    "Expand": [1],
    "Pad": [1, 3],
    "Range": [0, 1, 2],
    "Reshape": [1],
    "Resize": [1, 2, 3],
    "Slice": [1, 2, 3, 4],
    "Split": [1],
    "Squeeze": [1],
    "Tile": [1],
    "Unsqueeze": [1],
    "Upsample": [1],
}
# ONNX 1.17's answers for these wrap round where QLinearMatMul saturates, or count places beyond the
# padding in an average. They are held against onnxruntime, which does neither.
DISPUTED = {
    *(f"test_qlinearmatmul_{rank}D_int8_float{bits}" for rank in (2, 3) for bits in (16, 32)),
    "test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True",
}
MANUAL = (ROOT / "docs" / "models.md").read_text()
REFUSALS = dict(
    line.split(maxsplit=1)
    for line in Path(__file__).with_name("expected_refusals.txt").read_text().splitlines()
    if not line.startswith("#")
)


def documented_operators():
    section = MANUAL.partition("## Operators")[2].partition("\n## ")[0]
    rows = [line.split("|")[2] for line in section.splitlines() if line.startswith("|")]
    return set(re.findall(r"`([\w.]+)`", " ".join(rows)))


class Case:
    def __init__(self, folder):
        self.name = folder.name
        self.data = folder / "test_data_set_0"
        self.model = onnx.load(str(folder / "model.onnx"))
        self.operators = {node.op_type for node in self.model.graph.node}
        self.opset = max(self.model.opset_import[0].version, 7)
        self.is_expansion = "_expanded" in self.name  # a function, as the operators it stands for

    def prepared(self, as_weights=False):
        """The model and its inputs' files. `as_weights` leaves it only its first input."""
        model = onnx.ModelProto()
        model.CopyFrom(self.model)
        model.opset_import[0].version = self.opset
        structure = {
            node.input[i]
            for node in model.graph.node
            for i in STRUCTURAL_INPUTS.get(node.op_type, [1] * ("Reduce" in node.op_type))
            if i < len(node.input)
        }
        files = {}
        for i, port in reversed(list(enumerate(model.graph.input))):
            path = self.data / f"input_{i}.pb"
            if port.name in structure or (as_weights and i):
                model.graph.initializer.append(onnx.load_tensor(str(path)))
                model.graph.initializer[-1].name = port.name
                del model.graph.input[i]
            else:
                files[port.name] = path
        return model, files

    def answers(self):
        if self.name in DISPUTED:
            inputs = {name: models.load_tensor(path) for name, path in self.prepared()[1].items()}
            return reference.onnxruntime(self.data.parent / "model.onnx", inputs)
        return {
            port.name: models.load_tensor(self.data / f"output_{i}.pb")
            for i, port in enumerate(self.model.graph.output)
        }

    def mistakes(self, outputs, prefix):
        for name, expected in self.answers().items():
            got = outputs[prefix + name]
            if (got.shape, got.dtype) != (expected.shape, expected.dtype):
                yield f"{self.name}: {got.dtype}{got.shape} for {expected.dtype}{expected.shape}"
            # ONNX's rtol. Its atol of 1e-7 is below what GLSL promises of exp and log.
            elif not (
                np.allclose(got, expected, rtol=1e-3, atol=2e-6, equal_nan=True)
                if expected.dtype.kind == "f"
                else np.array_equal(got, expected)
            ):
                yield f"{self.name}: {got.ravel()[:8]} for {expected.ravel()[:8]}"


@functools.cache
def all_cases():
    known = documented_operators()
    cases = map(Case, sorted((reference.test_data() / "node").iterdir()))
    return [case for case in cases if case.operators <= known]
