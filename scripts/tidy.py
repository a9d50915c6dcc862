"""Usage: tidy.py BUILD FILE...

Runs clang-tidy on each file with the flags of its first entry in a compilation database: the
build's own, or one that a cross build left in BUILD/lint/NAME/. A file that no database lists is
an error. A pass is remembered until the file, its flags or a project header that it uses changes.
"""
import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

Entry = dict[str, str]
ROOT = Path(__file__).resolve().parent.parent


def load_entries(build: Path) -> dict[Path, Entry]:
    entries: dict[Path, Entry] = {}
    for database in [build / "compile_commands.json", *build.glob("lint/*/compile_commands.json")]:
        for entry in json.loads(database.read_text()):
            entries.setdefault(Path(entry["directory"], entry["file"]).resolve(), entry)
    return entries


def with_headers(source: Path) -> list[Path]:
    found = [source]
    for path in found:
        for name in re.findall(r'#include "([^"]+)"', path.read_text()):
            if (ROOT / name).is_file() and ROOT / name not in found:
                found.append(ROOT / name)
    return found


def check(source: Path, entry: Entry | None, passed: Path) -> bool:
    if entry is None:
        print(f"{source}: no compilation database lists this file")
        return False
    digest = hashlib.sha256(json.dumps(entry).encode())
    for path in [ROOT / ".clang-tidy", *with_headers(source)]:
        digest.update(path.read_bytes())
    stamp = passed / digest.hexdigest()
    if stamp.exists():
        return True
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "compile_commands.json").write_text(json.dumps([entry]))
        done = subprocess.run(
            ["clang-tidy-19", "--quiet", "-p", folder, f"--header-filter=^{re.escape(str(ROOT))}/",
             "--extra-arg=-Wno-unknown-warning-option", "--extra-arg=-Wno-error", str(source)],
            capture_output=True, text=True)
    if done.returncode:
        print(done.stdout or done.stderr, end="")
        return False
    stamp.touch()
    return True


def main() -> int:
    build = Path(sys.argv[1])
    entries = load_entries(build)
    passed = build / "tidy-passed"
    passed.mkdir(exist_ok=True)
    sources = [Path(name).resolve() for name in sys.argv[2:]]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda path: check(path, entries.get(path), passed), sources))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
