"""The seeds that are files as other tools write them. A function is named after its target."""
import io
import re
import struct
import sys
import zlib

import numpy as np
from onnx import helper, numpy_helper
from PIL import Image

from harness import BUILD, ROOT

KEPT = ROOT / "tests" / "formats" / "kept"


def actions():
    """Real recordings, whose names start with their GPU's."""
    for path in KEPT.glob("recording-*/*.cody"):
        file = path.read_bytes()
        deflated = file[24 + struct.unpack_from("<I", file, 20)[0]:-32]
        yield path.stem.encode() + b"\0" + zlib.decompress(deflated, -15)


def cache():
    lines = (BUILD / "share/cody/image/manifest").read_bytes().splitlines(keepends=True)
    yield b"".join(line for line in lines if not line.startswith(b"package"))


def config():
    defaults = re.findall(r"^#?(\[.*|\w+ = .*)", (ROOT / "deploy/cloud.conf").read_text(), re.M)
    yield "\n".join(defaults).encode()
    yield "[Limits]\r\nper-device = '1,000' ; a comment\r\n".encode("utf-16")
    yield f"[attestation]\nanchors = {'0' * 64}, {'f' * 64}\nmeasurements={'1' * 64}".encode()
    yield b"\xef\xbb\xbf[store]\ndatabase = postgresql://user@localhost/name\n"


def history():
    yield from (path.read_bytes() for path in KEPT.glob("history-*/*"))


def inflate():
    text = (ROOT / "LICENSE").read_bytes()
    for level, strategy in ((0, 0), (9, 0), (9, zlib.Z_FIXED), (9, zlib.Z_RLE)):
        packer = zlib.compressobj(level, zlib.DEFLATED, -15, 8, strategy)
        yield (packer.compress(text[:500]) + packer.flush(zlib.Z_SYNC_FLUSH)
               + packer.compress(bytes(300) + text[400:]) + packer.flush())


def onnx():
    """Of ONNX's node tests, one for each operator with each set of attributes and inputs."""
    sys.path.append(str(ROOT / "tests" / "workload"))
    import test_onnx_nodes

    kinds = {}
    for case in test_onnx_nodes.all_cases():
        if case.name not in test_onnx_nodes.REFUSALS and not case.is_expansion:
            node = case.model.graph.node[0]
            kinds[node.op_type, len(node.input), *(a.name for a in node.attribute)] = case
    for case in kinds.values():
        for as_weights in (False, True):
            model = case.prepared(as_weights)[0]
            if model.ByteSize() < 2048:
                yield model.SerializeToString()


def plan():
    yield from (path.read_bytes() for path in KEPT.glob("plan-*/*.plan"))


def tensor():
    """The first byte picks the input, in the order of targets/tensor.c."""
    def saved(number, save):
        file = io.BytesIO()
        save(file)
        return bytes([number]) + file.getvalue()

    grey = np.arange(20, dtype=np.uint8).reshape(4, 5)
    for dtype in ("<f4", ">f8", "<f2", "u1", ">i2", "<i8", "<u4"):
        yield saved(2, lambda file: np.save(file, np.asfortranarray(grey.astype(dtype))))
        yield b"\3" + numpy_helper.from_array(grey.astype(dtype.lstrip("<>"))).SerializeToString()
    yield b"\3" + helper.make_tensor("x", 5, (4, 5), grey.ravel()).SerializeToString()
    yield saved(4, lambda file: np.save(file, np.array(True)))
    for number, mode, form in ((0, "RGB", "PNG"), (1, "LA", "PNG"), (2, "P", "PNG"),
                               (2, "I", "PNG"), (0, "RGB", "JPEG"), (1, "L", "JPEG")):
        yield saved(number, lambda file: Image.fromarray(grey).convert(mode).save(file, form))
    yield b"\1" + bytes(80)
