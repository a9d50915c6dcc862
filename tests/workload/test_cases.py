"""Exported, quantised and trained models, and those that other engines got wrong, from a recording.

They are $CODY_TEST_DATA/cases, in the ONNX Model Zoo's layout. Their answers are onnxruntime's or
TensorFlow Lite's.
"""
import os
import re
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import edge_cases
import models
import reference
from harness import outside_data

NAMES = sorted(path.name for path in Path(os.environ.get("CODY_TEST_DATA", "/dev/null")).glob(
    "cases/*")) or ["export_bert"]
# The cases that need what a GPU of 32 bits lacks, with words from the error.
ERRORS = {
    "report_float64_input_narrowed": "'x' is float64",
    "report_int64_input_beyond_int32": "'x'",
}
# Of the largest value, for a network that cody computes in more bits. For others it is 1e-4.
TOLERANCES = {"ort_fp16_unsorted": 4e-3}
# Its stored answer is from a CPU on which onnxruntime's sums saturate, and is 2% off.
SATURATED = "ort_qoperator_yolo"


def tensors(folder, role):
    """With their files, by name."""
    found = ((onnx.load_tensor(str(path)), path) for path in folder.glob(f"*_0/{role}_*.pb"))
    return {tensor.name: (numpy_helper.to_array(tensor), path) for tensor, path in found}


def assert_right(name, got, expected):
    assert (got.shape, got.dtype) == (expected.shape, expected.dtype)
    if name == "report_resize_uint8_nhwc_bilinear":  # ONNX leaves its rounding open
        assert np.abs(got.astype(int) - expected).max() <= 1
    elif expected.dtype.kind != "f":
        allowed = 0.005 if name in TOLERANCES else 0  # of ArgMax's near ties
        assert np.mean(got != expected) <= allowed
    elif name.startswith(("numeric_", "report_")):  # element by element, and so are the small ones
        np.testing.assert_allclose(got, expected, rtol=1e-4, atol=1e-6 * name.endswith("_lstm"))
    else:
        models.assert_close({name: got}, {name: expected}, TOLERANCES.get(name, 1e-4))


@pytest.mark.parametrize("gpu", ["sim:g57-mt8192",
                                 pytest.param("sim:g52-rk3566", marks=pytest.mark.long),
                                 edge_cases.V3D])
@pytest.mark.parametrize("name", NAMES)
def test_a_case_is_right_or_ends_in_a_clear_error(cody, name, gpu):
    folder = outside_data(f"cases/{name}")
    model = next(folder.glob("model.*"))
    inputs, outputs = tensors(folder, "input"), tensors(folder, "output")
    record = ["record", model, "-o", "model.cody", "--sim", "timing", "--gpu", gpu,
              *models.shapes_of({port: value for port, (value, _) in inputs.items()})]
    replay = ["replay", "model.cody", "--weights", model, "--gpu", gpu,
              *(f"--input={port}={path}" for port, (_, path) in inputs.items())]
    if name in ERRORS:
        done = cody.run(*record)
        line = done.stderr if done.returncode else cody.refusal(*replay, "--output-dir", "out")
        assert ERRORS[name] in line and not list(cody.folder.glob("out/*"))
        return
    is_double = any(value.dtype == np.float64 for value, _ in outputs.values())
    cody(*record, *["--precision", "fp32"] * is_double)
    got = models.outputs_of(cody, *replay)
    answers = {port: value for port, (value, _) in outputs.items()}
    if name == SATURATED:
        models.assert_close(got, answers, 0.025)
        answers = reference.onnxruntime(model, {port: value for port, (value, _) in inputs.items()})
    for port, expected in answers.items():
        assert_right(name, got[re.sub(r"[^\w.-]", "_", port)], expected)
