"""Holds the QPU's decoder against the encodings that Mesa tests its own disassembler with."""
import re
import subprocess

import pytest

from harness import BUILD
from mesa_source import mesa_file

GRAPHICS = re.compile(r"vpm|tlb|ldvary|sampid")


def plain(text):
    """Without padding, or the kinds of VPM load and store: softv3d has no VPM."""
    text = re.sub(r"^stvpmv", "stvpm rf0,", text.replace("ldvpmg_in", "ldvpmg"))
    return " ".join(text.split()).replace(" ;", ";")


@pytest.fixture(scope="module")
def cases():
    """Mesa's text, the decoder's, and the name of what is not simulated."""
    text = mesa_file("broadcom/qpu/tests/qpu_disasm.c").read_text()
    found = re.findall(r'\{ 42, (0x\w+)ull, "(.*)" \}', text)
    lines = subprocess.run([BUILD / "tests" / "softv3d-describe"], text=True, check=True,
                           input="\n".join(word for word, _ in found),
                           capture_output=True).stdout.splitlines()
    assert len(lines) == len(found) >= 45
    return [(plain(text), *line.split("\t")) for (_, text), line in zip(found, lines)]


def test_each_is_decoded_as_mesa_writes_it(cases):
    assert [ours for _, ours, _ in cases] == [theirs for theirs, _, _ in cases]


def test_only_graphics_are_refused(cases):
    print(f"{sum(not refused for _, _, refused in cases)} of {len(cases)} cases are simulated")
    for text, _, refused in cases:
        assert bool(refused) == bool(GRAPHICS.search(text)), text
