"""No file outside a GPU family's folders names that family's registers."""
import re

from harness import ROOT

# The folders that may use what proto/core/KEY/ defines. The guest's are named after their drivers.
MAY_NAME = {
    "jm": {"jm", "panfrost"},
    "csf": {"csf", "panthor"},
    "mali": {"mali", "jm", "panfrost", "csf", "panthor"},
    "v3d": {"v3d"},
}
# The simulators include none of those headers, and have names of their own.
CHECKED = ("base", "cli", "client", "cloud", "examples", "include", "lib", "proto", "simboard",
           "speculation", "workload")


def without_comments(text):
    return re.sub(r"/\*.*?\*/|//[^\n]*", "", text, flags=re.S)


def defined_by(family):
    """Every register, field and helper of its headers, and the paths of those."""
    names, prefix = set(), "V3D" if family == "v3d" else "MALI"
    for path in (ROOT / "proto/core" / family).glob("*.h"):
        text = without_comments(path.read_text())
        names |= {f"{prefix}_{name}" for name in re.findall(r"X\((\w+), 0x", text)}
        names |= set(re.findall(r"(?:#define|inline [\w ]+) (\w+)", text))
        names |= set(re.findall(r"^ +(\w+) = ", text, flags=re.M))
        names |= {f"{family.upper()}_FEATURE_{name}" for name in re.findall(r"X\((\w+)\)", text)}
        names.add(str(path.relative_to(ROOT)))
    return names


def strays(name, text):
    words = set(re.findall(r"[\w/]+\.h\b|\w+", without_comments(text)))
    folders = set(name.split("/")[:-1])
    return {word for family, allowed in MAY_NAME.items() if not folders & allowed
            for word in words & DEFINED[family]}


DEFINED = {family: defined_by(family) for family in MAY_NAME}


def test_every_family_is_checked():
    assert {path.name for path in (ROOT / "proto/core").glob("*/")} == MAY_NAME.keys()


def test_registers_are_named_only_in_their_familys_folders():
    sources = {str(path.relative_to(ROOT)): path.read_text() for folder in CHECKED
               for path in (ROOT / folder).rglob("*.[ch]")}
    assert len(sources) > 100
    found = {name: strays(name, text) for name, text in sources.items()}
    assert {name: words for name, words in found.items() if words} == {}


def test_a_stray_name_is_noticed():
    assert strays("client/replay/exec.c", "write(MALI_GPU_CMD)") == {"MALI_GPU_CMD"}
    assert strays("cloud/vm/run.c", "mali_starts_job(reg, value)")
    assert strays("cli/doctor.c", "features[JM_FEATURE_AS_PRESENT]")
    assert strays("client/gpu/dev.c", '#include "proto/core/csf/registers.h"')
    assert strays("client/replay/jm/driver.c", "MALI_MCU_CONTROL")
    assert strays("client/replay/mali/control.c", "MALI_JS(0, 0)")
    assert strays("client/gpu/sim.c", "write(V3D_MMU_CTL)") == {"V3D_MMU_CTL"}
    assert not strays("client/replay/csf/boot.c", "MALI_MCU_CONTROL, MALI_GPU_CMD")
