"""Holds every include against which folder may use which, as docs/architecture.md tells it.
Also refuses include cycles, and two types of one name."""
import graphlib
import posixpath
import re
from collections import defaultdict

import pytest

from harness import ROOT

# The longest matching prefix decides. A folder may always use itself.
MAY_USE = {
    "base/": [],
    "proto/core/": [],
    "proto/net/": ["base/", "proto/core/"],
    "instrument/": [],
    "speculation/": ["proto/core/"],
    "cloud/main.c": ["base/", "cloud/"],
    "cloud/guest/": ["base/", "proto/core/", "speculation/"],
    "cloud/image/": ["softmali/csf/stub.h"],
    "cloud/vm/": ["base/", "proto/core/", "cloud/guest/drivershim/ring.h"],
    "cloud/session/": ["base/", "proto/", "speculation/", "cloud/vm/vm.h"],
    "cloud/pki/": ["base/", "proto/"],
    "cloud/store/": ["base/", "proto/", "speculation/", "cloud/pki/"],
    "cloud/node/": ["base/", "proto/", "cloud/vm/", "cloud/session/", "cloud/pki/", "cloud/store/"],
    "cloud/admin/": ["base/", "proto/", "cloud/pki/", "cloud/store/", "cloud/node/"],
    # A broker serves as a node does, and has none of its recording.
    "broker/": ["base/", "proto/", "client/seal/", "client/gpu/gpu.h", "workload/",
                "cloud/admin/table.h", "cloud/pki/certificates.h", "cloud/store/schema.h",
                *(f"cloud/node/{part}.h" for part in ("config", "listener", "log", "loop",
                                                      "metrics", "monitor", "rate_limit",
                                                      "worker"))],
    # What is trusted.
    "client/replay/": ["proto/core/"],
    "client/gpushim/": ["base/", "proto/", "client/replay/"],
    "client/seal/": ["base/", "proto/"],
    "client/language/": ["proto/core/"],
    "client/service/": ["base/", "proto/", "client/replay/", "client/gpushim/", "client/seal/",
                        "client/language/", "client/host/decoder.h", "client/host/describe.h"],
    # Its ports.
    "client/host/": ["base/", "proto/", "client/replay/", "client/language/"],
    "client/gpu/": ["base/", "proto/core/", "client/replay/", "client/module/abi.h"],
    "client/gpu/sim.c": ["base/", "proto/core/", "client/gpu/", "client/replay/nano.h",
                         "softgpu/catalog/catalog.h"],
    "client/module/": ["proto/core/"],
    "client/tee/": ["base/", "proto/", "client/replay/", "client/service/"],
    "client/tee/pta/": ["proto/core/mali/", "proto/core/report.h", "client/tee/uuid.h"],
    "client/tee/pta/boards/simboard.c": ["client/tee/pta/", "simboard/soc/control.h"],
    "client/tee/ta/firmware_stub.c": ["client/tee/", "softmali/csf/stub.h"],
    "client/record/": ["base/", "proto/", "client/gpushim/", "client/gpu/", "client/host/"],
    # What only carries bytes sees the trusted client's calls, and nothing behind them.
    "client/relay/": ["base/", "proto/", "client/host/", "client/record/", "client/daemon/call.h",
                      "client/seal/file.h", "client/service/calls.h", "client/tee/uuid.h"],
    "client/daemon/": ["base/", "proto/", "client/host/", "client/record/", "client/service/"],
    "softgpu/": [],
    "softgpu/catalog/": ["softgpu/", "softmali/softmali.h", "softv3d/softv3d.h"],
    "softmali/": ["softgpu/"],
    "softv3d/": ["softgpu/"],
    "simboard/": ["base/", "softgpu/softgpu.h", "softgpu/catalog/catalog.h",
                  "client/gpu/threads.h"],
    "workload/": ["base/", "proto/core/"],
    "workload/opencl/": ["base/", "proto/core/", "workload/", "cody.h"],  # for its kernels' info
    "include/": [],
    "lib/": ["cody.h", "base/", "client/", "workload/", "proto/"],
    "cli/": ["cody.h", "base/", "client/", "workload/", "proto/"],
    "opencl/": ["cody.h"],
}
FREE = ("bench/", "examples/", "tests/")
# A family's folders are called after it, or after its driver.
FAMILIES = {"jm": "panfrost", "csf": "panthor"}
FREESTANDING = ("proto/core/", "client/replay/", "client/language/", "speculation/")
FREESTANDING_HEADERS = {"stdbool.h", "stddef.h", "stdint.h", "stdarg.h", "limits.h", "float.h"}
# Each of these counts as one module, whose files may include each other.
UNDIVIDED = [
    ("workload/",),
    ("softmali/compute.", "softmali/device.", "softmali/shader/"),
    ("speculation/hooks.", "speculation/queue."),
    ("client/daemon/server.", "client/daemon/trusted."),
]
# Opaque types of one header, with a definition in each file that a program may choose to link.
CHOSEN_BY_LINKER = {"cody_channel", "cody_runner"}


def includes(text):
    return re.findall(r'#\s*include "([^"]+)"', text)


def breaches(name, text):
    owner = max((prefix for prefix in MAY_USE if name.startswith(prefix)), key=len, default=None)
    if not owner:
        return ["its folder has no row"]
    found = [header for header in includes(text)
             if not header.startswith((owner, *MAY_USE[owner])) or ".." in header]
    if not name.startswith("workload/v1/"):  # which is the migration's alone
        found += [header for header in re.findall(r'#\s*include "(workload/v1/[^"]+)"', text)
                  if (name, header) != ("workload/weights.c", "workload/v1/migrate.h")]
    if name.startswith(FREESTANDING):
        found += [header for header in re.findall(r"#\s*include <([^>]+)>", text)
                  if header not in FREESTANDING_HEADERS and not header.startswith("linux/")]
    return found


def module_of(name):
    return next((parts[0] for parts in UNDIVIDED if name.startswith(parts)),
                posixpath.splitext(name)[0])


def folder_of(name):
    simulator = re.match(r"(softmali|softv3d)/", name)
    return simulator[1] if simulator else posixpath.dirname(module_of(name))


def cycle_in(graph):
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return None


def cycle_between(sources, unit_of):
    """A header without a source file, such as a state.h, is part of whatever includes it."""
    coded = {posixpath.splitext(name)[0] for name in sources if not name.endswith(".h")}
    bare = {name for name in sources if posixpath.splitext(name)[0] not in coded}
    graph = defaultdict(set)
    for name in sources.keys() - bare:
        seen, todo = set(), includes(sources[name])
        while todo:
            header = todo.pop()
            if header in bare and header not in seen:
                todo += includes(sources[header])
            seen.add(header)
        graph[unit_of(name)] |= {unit_of(header) for header in seen - bare} - {unit_of(name)}
    return cycle_in(graph)


def namesakes(sources):
    """A source file's own type may have a namesake, unless it has the prefix."""
    files = defaultdict(list)
    for name, text in sources.items():
        for tag in re.findall(r"\b(?:struct|union|enum) (\w+) \{", text):
            files[tag].append(name)
    return {tag: names for tag, names in files.items()
            if len(names) > 1 and tag not in CHOSEN_BY_LINKER
            and (tag.startswith("cody_") or sum(name.endswith(".h") for name in names) > 1)}


def foreign_registers(sources):
    """The names of a family's own registers, wherever a file outside its folders has them."""
    found = {}
    for family, driver in FAMILIES.items():
        names = set(re.findall(r"X\((\w+), 0x", sources[f"proto/core/{family}/registers.h"]))
        assert names
        pattern = re.compile(rf"\b(?:MALI_)?(?:{'|'.join(names)})\b|core/{family}/registers\.h")
        for name, text in sources.items():
            if not {family, driver} & set(name.split("/")) and (named := pattern.findall(text)):
                found[name] = named
    return found


@pytest.fixture(scope="module")
def sources():
    folders = [path for path in ROOT.glob("[!.]*/") if not (path / "CMakeCache.txt").exists()]
    found = {str(path.relative_to(ROOT)): path.read_text()
             for folder in folders for path in folder.rglob("*")
             if path.suffix in (".c", ".h", ".cpp")}
    assert len(found) > 10
    return {name: text for name, text in found.items() if not name.startswith(FREE)}


def test_each_folder_uses_only_what_it_may(sources):
    found = {name: breaches(name, text) for name, text in sources.items()}
    assert {name: headers for name, headers in found.items() if headers} == {}


@pytest.mark.parametrize("unit_of", [module_of, folder_of])
def test_includes_have_no_cycle(sources, unit_of):
    assert cycle_between(sources, unit_of) is None


def test_no_two_types_have_one_name(sources):
    assert namesakes(sources) == {}


def test_only_a_familys_folders_name_its_registers(sources):
    assert foreign_registers(sources) == {}
    strays = {"client/replay/exec.c": "MALI_JS_STATUS", "softmali/jm/slots.c": "MCU_CONTROL"}
    assert foreign_registers(sources | strays).keys() == strays.keys()


def test_a_breach_is_noticed():
    assert breaches("softmali/mmu.c", '#include "client/replay/dma.h"')
    assert breaches("new/thing.c", "")
    assert breaches("workload/compile.c", '#include "workload/v1/ops/ops.h"')
    assert breaches("cli/record.c", '#include "cloud/vm/vm.h"')
    assert breaches("client/replay/exec.c", "#include <stdlib.h>")
    assert breaches("client/gpu/board.c", '#include "softmali/softmali.h"')
    assert breaches("client/relay/link.c", '#include "client/service/state.h"')
    assert breaches("client/service/replay.c", '#include "client/daemon/call.h"')
    assert breaches("cloud/store/store.c", '#include "cloud/node/config.h"')
    assert breaches("cloud/guest/runner/guest.c", '#include "cloud/pki/keys.h"')


def test_a_cycle_is_noticed():
    files = {"a/x.c": '#include "a/y.h"', "a/x.h": "", "a/y.h": "", "a/y.c": '#include "a/state.h"',
             "a/state.h": '#include "a/y.h"', "b/z.c": '#include "a/y.h"', "b/z.h": ""}
    assert not cycle_between(files, module_of) and not cycle_between(files, folder_of)
    assert cycle_between(files | {"a/state.h": '#include "a/x.h"'}, module_of)
    assert cycle_between(files | {"a/x.c": '#include "b/z.h"'}, folder_of)


def test_a_namesake_is_noticed():
    assert namesakes({"a.h": "struct cody_queue {", "b.c": "enum cody_queue {"})
    assert namesakes({"a.h": "enum stage {", "b.h": "enum stage {"})
    assert not namesakes({"a.c": "struct task {", "b.c": "struct task {"})
