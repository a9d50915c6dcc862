"""Each of ONNX's tests of operators gives the published answer, or is in expected_refusals.txt.

Cases are merged into large models, because each recording has a fixed cost.
"""
import itertools
import re

import onnx
import pytest

import manual
import models
from harness import ROOT, V3D
from onnx_cases import DIFFERENCES, REFUSALS, all_cases, every_case

BATCH = 150
VALHALL = "sim:g57-mt8192"
ROWS = {
    "Node tests": {("node", "ordinary")},
    "`pytorch-converted` and `pytorch-operator`": {("pytorch", "ordinary")},
    "Those with an empty tensor": {("node", "empty"), ("pytorch", "empty")},
    "Those with float64, uint32 or uint64": {("node", "wide"), ("pytorch", "wide")},
}


def rename(graph, prefix):
    for named in (*graph.input, *graph.output, *graph.initializer, *graph.value_info):
        named.name = prefix + named.name
    for node in graph.node:
        for names in node.input, node.output:
            names[:] = [name and prefix + name for name in names]
        for attribute in node.attribute:
            if attribute.HasField("g"):
                rename(attribute.g, prefix)


def run_merged(cody, cases, gpu, as_weights=False):
    """Each case's outputs. Without a `gpu`, from the host's GLES."""
    merged = onnx.ModelProto(ir_version=onnx.IR_VERSION, opset_import=cases[0].model.opset_import)
    options, arguments, names = list(cases[0].options), [], []
    for number, case in enumerate(cases):
        (model, files), prefix = case.prepared(as_weights), f"case{number}_"
        rename(model.graph, prefix)
        merged.graph.MergeFrom(model.graph)
        options += case.empty_batches(prefix)
        arguments += [f"--input={prefix}{name}={path}" for name, path in files.items()]
        names.append([re.sub(r"[^\w.-]", "_", port.name) for port in model.graph.output])
    path = models.save(cody, merged)
    command = ["run", "--host", path, *options]
    if gpu:
        recording = models.record(cody, path, "--gpu", gpu, *options)
        command = ["replay", recording, "--weights", path, "--gpu", gpu]
    outputs = models.outputs_of(cody, *command, *arguments)
    return [[outputs[name] for name in own] for own in names]


def mistakes_in(cody, cases, gpu, as_weights):
    """If a command fails, it halves the batch until it can name the cases."""
    try:
        outputs = run_merged(cody, cases, gpu, as_weights)
    except AssertionError as error:
        if len(cases) == 1:
            return [f"{cases[0].name}: {error}"]
        halves = cases[:len(cases) // 2], cases[len(cases) // 2:]
        return [line for half in halves for line in mistakes_in(cody, half, gpu, as_weights)] or [
            f"{cases[0].name} to {cases[-1].name}, only together: {error}"]
    return [line for case, own in zip(cases, outputs)
            for line in case.mistakes(own, DIFFERENCES.get(case.name, "1e-7"))]


def check(cody, cases, gpu, as_weights=False):
    def kind(case):
        return case.opsets, case.options

    cases = sorted((case for case in cases if case.name not in REFUSALS), key=kind)
    mistakes = []
    assert cases
    for _, group in itertools.groupby(cases, key=kind):
        while batch := list(itertools.islice(group, BATCH)):
            mistakes += mistakes_in(cody, batch, gpu, as_weights)
    assert not mistakes, "\n".join(mistakes)


def refusal(cody, model, *options):
    done = cody.run("pack", models.save(cody, model), "-o", "/dev/null", *options)
    assert done.returncode == 0 or (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    return done.stderr if done.returncode else ""


def passes_in_onnxruntime(case):
    try:
        return not any(case.mistakes(case.by_onnxruntime()))
    except AssertionError:
        return False


def counts(column, passes):
    """Holds a column of the manual's table to the cases that pass. Returns its numbers."""
    rows = {row[0]: row for row in manual.table("models.md", "ONNX's own tests")}
    found = {}
    for title, kind in ROWS.items():
        cases = [case for case in all_cases() if (case.suite, case.group) in kind]
        found[title] = len(cases), sum(map(passes, cases))
    assert found == {title: (manual.number(row[1]), manual.number(row[column]))
                     for title, row in rows.items()}
    return list(found.values())


def test_the_manual_has_the_counts_and_they_reach_their_targets():
    nodes, pytorch, *_ = counts(2, lambda case: case.name not in REFUSALS | DIFFERENCES)
    assert (nodes[0], pytorch[0]) == (1308, 112)
    assert nodes[1] >= 1150 and pytorch[1] >= 95


def test_the_manual_lists_exactly_the_operators():
    tables = (path.read_text().partition("\nconst struct onnx_operator ")[2]
              for path in (ROOT / "workload" / "onnx" / "ops").glob("*.c"))
    domains = {"ONNX's own": "", "com.microsoft": "com.microsoft.", "ai.onnx.ml": "ai.onnx.ml."}
    listed = [prefix + name.strip("`") for heading, prefix in domains.items()
              for _, names in manual.table("operators.md", heading) for name in names.split()]
    assert sorted(listed) == sorted(re.findall(r'\{"([\w.]+)",', "".join(tables)))


@pytest.mark.long
def test_the_manual_has_onnxruntimes_counts():
    counts(3, passes_in_onnxruntime)


def test_a_listed_case_is_refused_for_its_reason(cody):
    """When it is packed, or else when it runs. The other tests run all that are not listed."""
    cases = {case.name: case for case in all_cases()}
    for name, reason in REFUSALS.items():
        model, files = cases[name].prepared()
        line = refusal(cody, model, *cases[name].options) or cody.refusal(
            "run", "--host", "model.onnx", "--output-dir", "out", *cases[name].options,
            *(f"--input={port}={path}" for port, path in files.items()))
        assert reason in line, name


def test_inputs_and_outputs_of_other_types_are_refused(cody):
    """But for an optional tensor, which is taken as a plain one."""
    cases = [case for case in every_case() if case.group == "exotic"
             and not any(port.type.optional_type.elem_type.HasField("tensor_type")
                         for port in case.model.graph.input)]
    assert cases and [case.name for case in cases if not refusal(cody, case.model)] == []


def test_single_operators_on_valhall(cody):
    check(cody, [case for case in all_cases() if not case.is_expansion], VALHALL)


@pytest.mark.long
def test_expanded_functions_on_valhall(cody):
    check(cody, [case for case in all_cases() if case.is_expansion], VALHALL)


@pytest.mark.long
@pytest.mark.parametrize("gpu", [*models.BIFROST, models.CSF, V3D])
def test_all_cases_on_the_other_gpus(cody, gpu):
    check(cody, all_cases(), gpu)


@pytest.mark.long
@pytest.mark.parametrize("as_weights", [False, True], ids=["inputs", "weights"])
def test_all_cases_on_the_host(cody, as_weights):
    check(cody, all_cases(), gpu=None, as_weights=as_weights)
