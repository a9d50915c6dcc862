"""Prints the size of what cody puts in a board's secure world, for docs/security.md.

Usage: python3 -m bench.trusted_base

Lines are those of each file that the linker takes, and of its headers, without blanks and comments.
"""
import json
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from bench.cloud import BUILD, ROOT
from bench.trustzone import build_application
from scripts.tidy import with_headers

# The first match decides.
PARTS = {
    "Pseudo TAs, in the core": ("client/tee/pta/",),
    "Port to OP-TEE and mbedTLS": ("client/tee/ta/",),
    "Calls and sessions": ("client/service/", "client/language/", "client/host/decoder.",
                           "client/tee/"),
    "Attestation and sealing": ("client/seal/", "proto/core/report."),
    "GPUShim": ("client/gpushim/", "proto/net/"),
    "Replayer and verifier": ("client/replay/",),
    "Formats, messages and memory": ("",),
}
LIBRARIES = "libmbedtls.a", "libz.a", "libprotobuf-c.a", "libutee.a", "libutils.a"


def code_lines(paths: Iterable[Path]) -> int:
    text = re.sub(r"/\*.*?\*/|//.*?$", "", "".join(path.read_text() for path in paths),
                  flags=re.S | re.M)
    return sum(bool(line.strip()) for line in text.splitlines())


def linked_files(folder: Path, link_map: str) -> set[Path]:
    sources = {*ROOT.glob("client/tee/pta/*.c"), ROOT / "client/tee/pta/boards/rk3588.c"}
    for entry in json.loads((folder / "compile_commands.json").read_text()):
        [(target, member)] = re.findall(r"-o \"?CMakeFiles/(\w+)\.dir/.*?([^/]+\.obj)",
                                        entry["command"])
        if target == "entry" or (target in ("client", "board") and
                                 f"lib{target}.a({member})" in link_map):
            sources.add(Path(entry["file"]))
    return {path for source in sources if folder not in source.parents
            for path in with_headers(source)}


def main() -> None:
    build_application()
    link_map = (BUILD / "tee/board.map").read_text()
    lines: Counter[str] = Counter()
    for path in linked_files(BUILD / "tee", link_map):
        name = str(path.relative_to(ROOT))
        lines[next(part for part in PARTS if name.startswith(PARTS[part]))] += code_lines([path])
    for part, count in [*lines.most_common(), ("All of cody's", lines.total())]:
        print(f"{part:32}{count:8,} lines")

    kept = re.findall(r"^ \.(?:text|rodata)\S*\s+0x\w+ +(0x\w+) (.*)$",
                      link_map.partition("Linker script and memory map")[2], re.M)
    for name in *LIBRARIES, "":
        size = sum(int(size, 16) for size, file in kept if name in file)
        print(f"{name or 'The whole application':32}{size:8,} bytes")


if __name__ == "__main__":
    main()
