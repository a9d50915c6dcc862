"""Encodes instructions as Mesa's ISA.xml says, and holds the Bifrost decoder against that."""
import itertools
import random
import re
from collections import namedtuple
from xml.etree import ElementTree

import pytest

from decoders import describe
from mesa_source import mesa_file

Case = namedtuple("Case", "name word places modifiers decoded")
SAMPLES = 200  # of each encoding's combinations of modifiers

# What Mesa 25.0 emits for a compute shader without images or subgroups, on any GPU but the G71.
SIMULATED = re.compile(
    r"(NOP|BARRIER|JUMP|BRANCHZ\.i\d+|(LOAD|STORE)\..*|SEG_ADD|ATOM_CX"
    r"|(AXCHG|ACMPXCHG|ATOM_C1?(_RETURN)?|ATOM_POST)\.i32|[LR]SHIFT_(AND|OR|XOR)\..*"
    r"|(FMA|FADD|FMIN|FMAX|FCMP|FROUND|FREXP[EM]|LDEXP|FRCP|FRSQ|FEXP|FLOGD|FADD_LSCALE"
    r"|F(SIN|COS)_TABLE|IADDC?|ISUB|IMUL|HADD|IABS|ICMP|CLZ|POPCOUNT|BITREV|ARSHIFT|CSEL|MUX|MOV"
    r"|SWZ|MKVEC)\..*|FMA_RSCALE\.f32|\w+_TO_\w+)$")
# Modifiers that it leaves at their defaults there, with the instructions for which it does.
NOT_SIMULATED = [
    r".* round=(rtna|rto|inf0?)",
    r"(FMA|FADD|FMA_RSCALE|LDEXP)\..* round=rt.",
    r".* (sem=(nan_propagate|c|inverse_c)|special=(n|left|scale16))",
    r".* (mask=mask|offset=offset|divzero=divzero|preserve_null=preserve_null)",
    r"FREXPE.* neg0=neg",
    r"IMUL.* extend=.ext",
    r".* seg=(stream|pos|vary)",
    r"LOAD.* lane_dest=(b[123]|h1|d0)",
    r"LOAD\.i8.* lane_dest=h0",
]

CONDITIONS = ["eq", "gt", "ge", "ne", "lt", "le", "gtlt", "total"]
ATOMICS = ["aadd", "asmin", "asmax", "aumin", "aumax", "aand", "aor", "axor"]
WITH_ONE = {"ainc": ("aadd", 1), "adec": ("aadd", -1), "aumax1": ("aumax", 1),
            "asmax1": ("asmax", 1), "aor1": ("aor", 1)}
FIELDS = {
    "round": ("rounding", ["none", "rtp", "rtn", "rtz"]),
    "clamp": ("clamp", ["none", "clamp_0_inf", "clamp_m1_1", "clamp_0_1"]),
    "cmpf": ("condition", CONDITIONS),
    "result_type": ("result", ["i1", "f1", "m1"]),
    "mux": ("mux", ["neg", "int_zero", "fp_zero", "bit"]),
    "saturate": ("saturate", ["none", "sat"]),
    "not_result": ("invert_result", ["none", "not"]),
    "extend": ("sign_extends", ["zext", "sext"]),
}


def holds(test, facts):
    if "left" in test.attrib:
        left, right = (facts.get(side, side[1:]) for side in (test.get("left"), test.get("right")))
        return (left == right) == (test.tag == "eq")
    return test.tag != "reserved" and {"and": all, "or": any}[test.tag](
        holds(part, facts) for part in test)


def options(modifier):
    return [part.text or part.tag for part in modifier] or ["none", modifier.get("opt")]


def encode(instruction, encoding, modifiers, places):
    """The word, or None if this encoding cannot hold these modifiers."""
    facts = modifiers | {"ordering": "gt" if places[1:] and places[0] > places[1] else "lt"}
    if encoding is not instruction and not holds(encoding[0], facts):
        return None
    word = int(encoding.get("exact"), 0)
    for source, place in zip(instruction.findall("src[@start]"), places):
        word |= place << int(source.get("start"))
    copies = {copy.get("name"): copy.get("start") for copy in encoding.findall("copy")}
    for modifier in instruction.findall("mod"):
        name = modifier.get("name")
        if name in modifiers and (start := copies.get(name, modifier.get("start"))):
            word |= options(modifier).index(modifiers[name]) << int(start)
    for derived in encoding.findall("derived"):
        choice = next((n for n, test in enumerate(derived) if holds(test, facts)), None)
        if choice is None:
            return None
        word |= choice << int(derived.get("start"))
    return word


def encodings_of(instruction, chance):
    choices = {modifier.get("name"): [each for each in options(modifier) if each != "reserved"]
               for modifier in instruction.findall("mod") if not modifier.get("pseudo")}
    combinations = list(itertools.product(*choices.values()))
    for encoding in instruction.findall("encoding") or [instruction]:
        for values in chance.sample(combinations, min(SAMPLES, len(combinations))):
            modifiers = dict(zip(choices, values))
            masks = [int(source.get("mask", "255"), 0)
                     for source in instruction.findall("src[@start]")]
            places = [chance.choice([n for n in range(8) if mask >> n & 1]) for mask in masks]
            if instruction.get("name") == "IADDC.i32":
                places[2] = 3  # no carry
            if (word := encode(instruction, encoding, modifiers, places)) is not None:
                yield instruction.get("name"), word, places, modifiers


@pytest.fixture(scope="module")
def cases():
    root = ElementTree.parse(mesa_file("panfrost/compiler/bifrost/ISA.xml"))
    chance, found = random.Random(1), []
    for unit in ("fma", "add"):
        encoded = [each for instruction in root.findall(f"ins[@unit='{unit}']")
                   if not instruction.get("pseudo") for each in encodings_of(instruction, chance)]
        found += [Case(*each, decoded) for each, decoded in
                  zip(encoded, describe(unit, [each[1] for each in encoded]))]
    return found


def is_simulated(case):
    return bool(SIMULATED.match(case.name)) and not any(
        re.fullmatch(pattern, f"{case.name} {name}={value}")
        for pattern in NOT_SIMULATED for name, value in case.modifiers.items())


def expected_fields(name, modifiers):
    fields = {field: values.index(modifiers[modifier]) for modifier, (field, values)
              in FIELDS.items() if modifiers.get(modifier) in values}
    if name.startswith("HADD"):
        fields = {"round_up": modifiers["round"] == "rtp"}
    if name.startswith("BRANCHZ"):
        fields = {"if_zero": modifiers["cmpf"] == "eq"}
    if name.startswith("ATOM_C") and modifiers:
        kind, fields["operand"] = WITH_ONE.get(modifiers["atom_opc"], (modifiers["atom_opc"], 0))
        fields["atomic"] = ATOMICS.index(kind)
    return fields | {
        "atomic": {"AXCHG.i32": 8, "ACMPXCHG.i32": 9}.get(name, fields.get("atomic", 0)),
        "split": (modifiers.get("sqrt") == "sqrt") + 2 * (modifiers.get("log") == "log"),
        "segment": {"none": 1, "wls": 2, "ubo": 4, "tl": 7}.get(modifiers.get("seg"),
                                                                name == "ATOM_CX"),
        "arithmetic": name.startswith("ARSHIFT"),
        "returns": "RETURN" in name,
    }


def check_types(case, source, result):
    """Where signedness can change no result, Mesa encodes an unsigned sum as a signed one."""
    if conversion := re.fullmatch(r"(?:V2)?(\w+)_TO_(?:V2)?(\w+)", case.name):
        assert (source, result) == tuple(map(str.lower, conversion.groups()))
    elif match := re.fullmatch(r"(?!LOAD|STORE|BRANCH|F..._TABLE).*\.(?:v\d)?(.)(\d+)", case.name):
        either = match[1] == "i" or (case.modifiers.get("saturate") == "none" and (
            case.decoded["sources"][1]["bits"] == int(match[2])))
        assert source[1:] == result[1:] == match[2]
        assert source[0] in ("us" if either else match[1])


def check_sources(case, sources):
    order = (0, 2, 1) if "SHIFT" in case.name else range(4)  # ours have the count second
    modifiers = dict(case.modifiers)
    if re.match(r"FMA[._]", case.name):  # one bit negates the product
        modifiers["neg1"] = "none" if modifiers.pop("neg0") == modifiers["neg1"] else "neg"
    assert len(sources) == len(case.places) - bool(
        re.match("IADDC|ARSHIFT|ATOM_POST|ATOM_CX", case.name))
    for index, source in zip(order, sources):
        own = {value for name, value in modifiers.items() if name.endswith(str(index))}
        assert source["place"] == case.places[index]
        assert [source[flag] for flag in ("abs", "neg", "not")] == [
            flag in own for flag in ("abs", "neg", "not")]
        if swizzle := next((value for value in own if value[0] in "bh"), None):
            assert source["bits"] == {"b": 8, "h": 16}[swizzle[0]]
            assert all(ours == theirs for ours, theirs in zip(source["elements"], swizzle[1:]))
        else:
            assert "0123".startswith(source["elements"])


def check(case):
    def stem(name):
        return re.sub(r"(?<=^V2)U|^U|(?<=_V2)U|(?<=_TO_)U", "S", re.split(r"\.|_RETURN", name)[0])

    decoded = dict(case.decoded)
    if (case.name, decoded["name"]) == ("MOV.i32", "SWZ.v2i16"):  # one word, on the ADD unit
        case = case._replace(name="SWZ.v2i16", modifiers={"swz0": "h01"})
    assert stem(decoded.pop("name")) == stem(case.name)
    check_types(case, decoded.pop("from"), decoded.pop("to"))
    check_sources(case, decoded.pop("sources"))
    if access := re.fullmatch(r"(?:LOAD|STORE)\.i(\d+)", case.name):
        assert 8 * decoded["code"] == int(access[1])
    del decoded["code"]
    assert decoded == dict.fromkeys(decoded, 0) | expected_fields(case.name, case.modifiers)


def test_exactly_the_listed_instructions_are_simulated(cases):
    simulated = {case.name for case in cases if is_simulated(case)}
    print(f"{len(simulated)} of {len({case.name for case in cases})} instructions are simulated, "
          f"in {sum(map(is_simulated, cases))} of {len(cases)} encodings")
    assert len(simulated) > 100
    assert {case.name: case for case in cases
            if is_simulated(case) == ("refused" in case.decoded)} == {}


def test_each_is_decoded_as_mesa_encodes_it(cases):
    for case in filter(is_simulated, cases):
        try:
            check(case)
        except AssertionError as error:
            pytest.fail(f"{case}: {error}")


def test_images_textures_and_subgroups_are_refused_by_name(cases):
    named = [case for case in cases if re.match(
        r"(LD|LEA)_ATTR_TEX|ST_CVT|DTSEL|TEX[CS]|CLPER|WMASK|LD_GCLK|FRCP_APPROX", case.name)]
    assert named
    assert [case for case in named
            if not case.name.startswith(case.decoded["refused"] or "?")] == []
