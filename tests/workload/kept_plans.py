"""Adds the node tests that kept_plans.txt lacks, each with a digest of the plans that it packs to.

Usage, from the root: PYTHONPATH=tests /usr/bin/python3 tests/workload/kept_plans.py

A recording names its plan, and takes an ONNX file as weights only if that packs to the same plan.
So a line that exists is never changed: users' recordings would refuse their models.
"""
import hashlib
import tempfile
from pathlib import Path

import models
from harness import Cody
from onnx_cases import REFUSALS, all_cases

FILE = Path(__file__).with_suffix(".txt")


def kept():
    return dict(map(str.split, FILE.read_text().splitlines()))


def digest(cody, case):
    """Of the plan with the case's tensors as inputs, and of the one with them as weights."""
    both = hashlib.sha256()
    for as_weights in (False, True):
        cody("pack", models.save(cody, case.prepared(as_weights)[0]), "-o", "model.plan")
        both.update((cody.folder / "model.plan").read_bytes())
    return both.hexdigest()[:16]


def digests(cody):
    return {case.name: digest(cody, case) for case in all_cases()
            if case.name not in REFUSALS and not case.is_expansion}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        lines = sorted((digests(Cody(scratch)) | kept()).items())
    FILE.write_text("".join(f"{name} {value}\n" for name, value in lines))
