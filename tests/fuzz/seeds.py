"""The seeds that are files as other tools write them. A function is named after its target."""
import io
import itertools
import re
import sys
import tempfile
import zlib

import numpy as np
from onnx import helper, numpy_helper
from PIL import Image

import plan_bytes
from harness import BUILD, ROOT, body_of
from varint import read_varint

KEPT = ROOT / "tests" / "formats" / "kept"
MAP, UPLOAD, BIND, SUBMIT, EXECUTE = 7, 9, 10, 11, 4
FIELD_COUNTS = [None, 3, 4, 5, 2, 2, 3, 3, 2, 2, 3, 2]  # by op (proto/core/action.c)


def actions():
    """Real recordings, which are named after their GPUs."""
    for path in KEPT.glob("recording-*/*.cody"):
        yield path.stem.encode() + b"\0" + body_of(path)


def decode(body):
    """Each action's op, fields and data."""
    file = io.BytesIO(body)
    while head := file.read(2):
        fields = [read_varint(file) for _ in range(FIELD_COUNTS[head[0]])]
        yield head[0], fields, file.read(fields[-1] if head[0] in (UPLOAD, BIND, SUBMIT) else 0)


def bifrost():
    """The first page of each executable mapping of a real recording."""
    pages = {}
    for op, fields, data in decode(body_of(KEPT / "recording-1/g52-rk3566.cody")):
        if op == MAP and fields[0] & EXECUTE:
            pages[fields[1]] = bytearray(4096)
        elif op == UPLOAD and (page := pages.get(fields[0] & ~4095)):
            page[fields[0] & 4095:(fields[0] & 4095) + len(data)] = data
    # Shaders start at multiples of 128 bytes, after the zeros that pad the one before.
    for page in pages.values():
        for start in range(0, 4096, 128):
            if page[start] and not any(page[max(start - 16, 0):start]):
                yield bytes(page[start:4096].rstrip(b"\0"))


def cache():
    lines = (BUILD / "share/cody/image/manifest").read_bytes().splitlines(keepends=True)
    yield b"".join(line for line in lines if not line.startswith(b"package"))


def config():
    defaults = re.findall(r"^#?(\[.*|\w+ = .*)", (ROOT / "deploy/cloud.conf").read_text(), re.M)
    yield re.sub(r"\bID\b", "0" * 64, "\n".join(defaults)).encode()
    yield "[Limits]\r\nper-device = '1,000' ; a comment\r\n".encode()
    yield f"[attestation]\nanchors = {'0' * 64}, {'f' * 64}\nmeasurements={'1' * 64}".encode()
    yield b"\xef\xbb\xbf[store]\ndatabase = postgresql://user@localhost/name\n"


def gguf():
    from language import models

    vocabulary = {"model": "llama", "tokens": ["<unk>", "<s>", "</s>"], "scores": [0.0] * 3}
    for architecture, dtype in zip(models.ARCHITECTURES, ("Q4_0", "Q8_0", "F16", "Q5_0")):
        with tempfile.NamedTemporaryFile() as file:
            models.make(file.name, architecture, dtype=dtype, layers=1, width=32, heads=1,
                        kv_heads=1, head_size=32, hidden=32, context=4, vocabulary=vocabulary)
            yield file.read()


def history():
    yield from (path.read_bytes() for path in KEPT.glob("history-*/*"))


def inflate():
    text = (ROOT / "LICENSE").read_bytes()
    for level, strategy in ((0, 0), (9, 0), (9, zlib.Z_FIXED), (9, zlib.Z_RLE)):
        packer = zlib.compressobj(level, zlib.DEFLATED, -15, 8, strategy)
        yield (packer.compress(text[:500]) + packer.flush(zlib.Z_SYNC_FLUSH)
               + packer.compress(bytes(300) + text[400:]) + packer.flush())


def json():
    for path in (ROOT / "examples").glob("*/*.json"):
        yield path.read_bytes() + b"\0#version 310 es\n/* a comment */\nvoid main() {}\n"
    yield (b'{"version": 1, "define": {"F": -0.5, "N": "min(4, 1 << 3) % 7"}, "buffers": {"c": '
           b'{"role": "constant", "type": "half", "shape": [2, 2], "values": [[1, 2], ["N", 4]]}},'
           b'"kernels": {"k": "k.cl"}, "dispatches": [{"kernel": "k", "global": 9, "local": 3,'
           b'"args": [{"read": "c"}, {"local": 4}, {"long2": [1, -9007199254740993]}]}]}\0;')


def onnx():
    """Of ONNX's node tests, one for each operator with each set of attributes and inputs."""
    sys.path.append(str(ROOT / "tests" / "workload"))
    import onnx_cases

    kinds = {}
    for case in onnx_cases.all_cases():
        is_small = all(path.stat().st_size < 1 << 18 for path in case.folder.glob("*/*.pb"))
        if is_small and not (case.name in onnx_cases.REFUSALS or case.is_expansion
                             or case.empty_batches()):
            node = case.model.graph.node[0]
            kinds[node.op_type, len(node.input), *(a.name for a in node.attribute)] = case
    for case in kinds.values():
        for as_weights in (False, True):
            model = case.prepared(as_weights)[0]
            if model.ByteSize() < 2048:
                yield model.SerializeToString()
    yield from (model.SerializeToString() for model in onnx_graphs())


def onnx_graphs():
    """What node tests lack: functions, sparse weights, and sizes that depend on the data."""
    import test_control_flow as flow
    import test_onnx_graphs as graphs
    import test_ragged as ragged

    g = flow.Sketch()
    some = ragged.first(g)
    zeros = g.ConstantOfShape(g.Shape(some, start=1, end=2))
    joined = g.Concat(g.Reshape(some, [-1]), zeros, axis=0)
    rounds = flow.loop(g, 3, g.Less("n", "m"), [joined], lambda g, i, go, y: [go, g.Neg(y), i], 2)
    return (flow.chain_of_calls(3, 2), graphs.sparse([1, 5]), graphs.trained(1),
            g.model(ragged.inputs(1), rounds))


def migration():
    sys.path.append(str(ROOT / "tests" / "workload"))
    import reference
    from test_kept_plans import KEPT as PLANS, variant

    models = (variant(reference.node_tests_of_1_17() / name, True) for name, *_ in PLANS)
    return (model for model in models if len(model) < 2048)


def bundle():
    yield from (path.read_bytes() for path in KEPT.glob("bundle-*/*.bundle"))


def plan():
    yield from (path.read_bytes() for path in KEPT.glob("plan-*/*.plan"))
    yield plan_bytes.compile_only("source", plan_bytes.FAST_MATH)
    yield plan_bytes.plan(
        [plan_bytes.buffer("y", plan_bytes.OUTPUT, plan_bytes.UINT32, 4)],
        [plan_bytes.kernel("a", "source"), plan_bytes.kernel("b", 0, plan_bytes.CL1_1)],
        [plan_bytes.dispatch(kernel, (70000, 1, 1), (2, 2, 1),
                             [(0, 0, 16, plan_bytes.WRITTEN)] * 10, 2, (1, 2, 0))
         for kernel in (0, 1)], more_slices=4)


def recipe():
    sys.path.append(str(ROOT / "tests" / "formats"))
    from sample import Folded, Sample, recipe_of

    for sample, name in (Folded(), "recipe-1/folded.plan"), (Sample(), "plan-2/sample.plan"):
        with tempfile.NamedTemporaryFile() as model:
            sample.save(model.name)
            steps = recipe_of(KEPT / name)
            yield len(steps).to_bytes(2, "little") + steps + model.read()


def tensor():
    """The first byte picks the input, in the order of targets/tensor.c."""
    def saved(number, save):
        file = io.BytesIO()
        save(file)
        return bytes([number]) + file.getvalue()

    grey = np.arange(20, dtype=np.uint8).reshape(4, 5)
    for dtype in ("<f4", ">f8", "<f2", "u1", ">i2", "<i8", "<u4"):
        yield saved(2, lambda file: np.save(file, np.asfortranarray(grey.astype(dtype))))
        yield b"\x83" + numpy_helper.from_array(grey.astype(dtype.lstrip("<>"))).SerializeToString()
    yield b"\x83" + helper.make_tensor("x", 5, (4, 5), grey.ravel()).SerializeToString()
    yield saved(4, lambda file: np.save(file, np.array(True)))
    for number, mode, form in ((0, "RGB", "PNG"), (1, "LA", "PNG"), (2, "P", "PNG"),
                               (2, "I", "PNG"), (0, "RGB", "JPEG"), (1, "L", "JPEG")):
        yield saved(number, lambda file: Image.fromarray(grey).convert(mode).save(file, form))
    yield b"\1" + bytes(80)


def tflite():
    """Each operator's case as floats and in its first quantised form, and the small models."""
    sys.path.append(str(ROOT / "tests" / "workload"))
    from tflite_cases import CASES, merged
    from tflite_models import MODELS

    for case in CASES:
        for form in None, *case.forms[:1]:
            yield merged(form, [case])[0].bytes()
    for build in MODELS.values():
        yield build()[0].bytes()


def tokeniser():
    """Each chat format, with each way to split a text in turn, on vocabularies of a few tokens."""
    from language import driver
    from language.test_chat import TEMPLATES
    from language.test_tokeniser import SPLITS

    kinds = {"<unk>": 2, "<s>": 3, "</s>": 3, "<|im_end|>": 3, "<t>": 4, "<0xC3>": 6, "<0xA9>": 6,
             **dict.fromkeys(["a", "b", "Ġ", "▁", "Ã", "©", "ab", "Ġab", "▁ab", "abab"], 1)}
    small = {"tokens": list(kinds), "token_type": list(kinds.values()), "eos_token_id": 2}
    vocabularies = [small | {"model": "gpt2", "pre": pre, "merges": ["a b", "Ġ ab", "ab ab"]}
                    for pre in SPLITS]
    vocabularies += [small | {"model": "llama", "scores": [-1.0] * len(kinds)}] * 3
    for template, vocabulary in zip(TEMPLATES.values(), itertools.cycle(vocabularies)):
        with tempfile.NamedTemporaryFile() as file:
            driver.vocabulary_file(file.name, vocabulary, template=template)
            yield " ababab's ab  é中 1234<t>\r\n<|im_end|> \0".encode() + file.read()
