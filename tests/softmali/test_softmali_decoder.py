"""Holds the Valhall decoder against the encodings that Mesa tests its own assembler with."""
import re

import pytest

from decoders import describe
from mesa_source import mesa_file

REGISTER, UNIFORM, CONSTANT, SPECIAL = range(4)
SPECIALS = {"thread_local_pointer": 34, "workgroup_local_pointer": 38, "lane_id": 98,
            "core_id": 102}

# What each modifier in Mesa's syntax means for the decoder's fields. The others must be zero.
MODIFIERS = {
    "end": {"ends": 1}, "rtp": {"rounding": 1}, "rtn": {"rounding": 2}, "rtz": {"rounding": 3},
    "clamp_m1_1": {"clamp": 2}, "gt": {"condition": 1}, "ne": {"condition": 3},
    "lt": {"condition": 4}, "i1": {}, "m1": {"result": 2}, "neg": {"mux": 0},
    "fp_zero": {"mux": 2}, "bit": {"mux": 3}, "sqrt": {"split": 1}, "saturate": {"saturate": 1},
    "rhadd": {"round_up": 1}, "not_result": {"invert_result": 1}, "aadd": {"atomic": 0},
    "axchg": {"atomic": 8}, "ainc": {"operand": 1}, "eq": {}, "w0": {"sign_extends": 1},
}
# Scheduling and cache hints, which change no result.
HINTS = re.compile(r"wait\d*|slot\d|reconverge|discard|[ie]stream|unsigned")
# Graphics, and forms that Mesa's compiler does not emit for a compute shader.
NOT_SIMULATED = re.compile(
    r"ATEST|BLEND|BRANCHZI|CLPER|FMA_RSCALE_LEFT|ICMP_MULTI|LD_ATTR|LD_TILE|LD_VAR|LEA_BUF_IMM|"
    r"LEA_TEX|SHADDX|ST_CVT|TEX_FETCH|VAR_TEX|LOAD\.i\d+\.(d0|h0|h1)")


@pytest.fixture(scope="module")
def cases():
    text = mesa_file("panfrost/compiler/valhall/test/assembler-cases.txt").read_text()
    lines = [line for line in text.splitlines() if line.strip()]
    words = [int.from_bytes(bytes.fromhex(line[:23]), "little") for line in lines]
    assert len(lines) > 200
    return list(zip((line[23:].strip() for line in lines), describe("valhall", words)))


def check_source(text, source):
    name, *modifiers = text.lstrip("^#").split(".")
    if name in SPECIALS:
        place = SPECIAL, SPECIALS[name] + int(modifiers.pop()[1])
    else:
        place = ((CONSTANT, int(name, 16)) if name.startswith("0x")
                 else ({"r": REGISTER, "u": UNIFORM}[name[0]], int(name[1:])))
    assert (source["origin"], source["value"]) == place
    for flag in ("abs", "neg", "not"):
        assert source[flag] == (flag in modifiers)
    swizzle = next((word for word in modifiers if word[0] in "bh"), None)
    if swizzle:
        assert source["bits"] == {"b": 8, "h": 16}[swizzle[0]]
        assert all(ours == theirs for ours, theirs in zip(source["elements"], swizzle[1:]))
    else:
        assert "0123".startswith(source["elements"])


def check(text, decoded):
    head, _, rest = text.partition(" ")
    name, sources = decoded.pop("name"), decoded.pop("sources")
    operands = [operand for operand in rest.split(", ") if operand]
    assert (head + ".").startswith(name + ".")

    expected = dict.fromkeys(decoded, 0) | {"mux": int(name.startswith("MUX"))}
    for modifier in head[len(name):].split(".")[1:]:
        if re.fullmatch(r"i(8|\d\d+)", modifier):
            expected["size"] = int(modifier[1:]) // 8
        elif not HINTS.fullmatch(modifier):
            expected |= MODIFIERS[modifier]
    expected["if_zero"] = head.startswith("BRANCHZ.eq")
    expected["returns"] = "RETURN" in name and operands[0] != "@"
    if operands and ":" in operands[-1]:
        expected["immediate"] = int(operands.pop().partition(":")[2], 0)

    registers = operands[:len(operands) - len(sources)]
    for field in ("destination", "halves", "data"):
        expected[field] = decoded[field]
    if registers and registers[0] != "@":
        expected["destination"] = int(re.search(r"\d+", registers[0])[0])
        if registers[0][0] == "r":
            expected["halves"] = {"h0": 1, "h1": 2, "": 3}[registers[0].partition(".")[2]]
        elif name in ("STORE", "ATOM", "ATOM_RETURN"):
            expected["data"] = int(re.search(r"\d+", registers[-1])[0])
    assert decoded == expected
    assert len(registers) == {"NOP": 0, "BARRIER": 0, "BRANCHZ": 0, "ATOM_RETURN": 2}.get(name, 1)
    for operand, source in zip(operands[len(registers):], sources):
        check_source(operand, source)


def test_only_the_listed_instructions_are_refused_and_each_by_name(cases):
    for text, decoded in cases:
        assert ("refused" in decoded) == bool(NOT_SIMULATED.match(text)), text
        assert re.split(r"[. ]", text)[0] in decoded.get("refused", text), text


def test_every_other_one_is_decoded_as_mesa_writes_it(cases):
    simulated = [(text, decoded) for text, decoded in cases if "refused" not in decoded]
    print(f"{len(simulated)} of {len(cases)} cases are simulated")
    for text, decoded in simulated:
        try:
            check(text, dict(decoded))
        except AssertionError as error:
            pytest.fail(f"{text}: {error}")
