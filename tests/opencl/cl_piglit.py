"""Runs piglit's OpenCL program tests on the simulated board's stock stack: panfrost and rusticl.

Usage, from the root: PYTHONPATH=.:tests/board /usr/bin/python3 tests/opencl/cl_piglit.py FOLDER

The tests run in an order shuffled by a fixed seed, so any start of a run is a random sample. FOLDER
keeps the results and Mesa's shader cache: a second run goes on where the first stopped, and a test
that is run again is not compiled again.
"""
import argparse
import hashlib
import json
import re
import time
from collections import Counter
from pathlib import Path

import piglit

from bench.simboard import DEFAULT_PROFILE

SEED = b"1"
PROGRAMS = ("bitcoin-phatk", "max-work-item-sizes", "predefined-macros")
SLOW = 20  # the board's clock, as piglit.boot sets it
# /share cannot hold the cache itself, since Mesa maps its index.
SET_UP = """
echo 0 >/proc/sys/kernel/randomize_va_space
mkdir -p shaders /tmp/shaders
cp -a shaders/. /tmp/shaders
touch /tmp/saved
"""
RUN = """
export LD_LIBRARY_PATH=/opt/lib PIGLIT_SOURCE_DIR=/opt OCL_ICD_VENDORS=libRusticlOpenCL.so.1
export RUSTICL_ENABLE=panfrost MESA_DISK_CACHE_MULTI_FILE=1 MESA_SHADER_CACHE_DIR=/tmp/shaders
cd /opt
status=0
timeout -s KILL {seconds} {command} >/tmp/said 2>&1 || status=$?
cat /tmp/said
cd /tmp/shaders
find . -type f -newer /tmp/saved ! -name index ! -name '*.tmp' | cpio -pd /share/shaders 2>/dev/null
touch /tmp/saved
exit $status
"""


def uses_images(text):
    return re.search(r"need_image_support|\bimage[123]d\w*_t\b|\bsampler_t\b", text)


def commands():
    """Name to command, for every program test that uses no images, in the order of the run."""
    tree = piglit.cached() / "tree"
    found = {name: f"bin/cl-program-{name}" for name in PROGRAMS}
    for folder in (tree / "tests/cl/program", tree / "generated_tests/cl"):
        for path in folder.rglob("*"):
            if path.suffix in (".cl", ".program_test") and not uses_images(path.read_text()):
                name = str(path.relative_to(folder).with_suffix(""))
                found[name] = f"bin/cl-program-tester {path.relative_to(tree)}"
    order = sorted(found, key=lambda name: hashlib.sha256(SEED + name.encode()).digest())
    return {name: found[name] for name in order}


def boot(folder, profile=DEFAULT_PROFILE):
    board = piglit.boot(folder, profile, ["--package", "mesa-opencl-icd", "--memory", "2048"])
    board(SET_UP)
    return board


def run_test(board, command, limit):
    """Gives piglit's verdict, or "crash" or "timeout", and all that it and softmali said."""
    deadline = time.monotonic() + limit // SLOW * SLOW
    done = board.run(RUN.format(seconds=limit // SLOW, command=command), timeout=limit + 300)
    verdict = re.search(r'PIGLIT: {"result": "(\w+)"', done.stdout)
    result = verdict[1] if verdict else "timeout" if time.monotonic() >= deadline else "crash"
    return result, done.stdout + done.stderr + "\n".join(board.complaints())


def load_results(folder):
    """Name to result. A later line replaces an earlier one."""
    path = folder / "results.jsonl"
    lines = map(json.loads, path.read_text().splitlines() if path.exists() else [])
    return {line["name"]: line["result"] for line in lines}


def run(board, tests, limit):
    for name, command in tests.items():
        started = time.monotonic()
        result, said = run_test(board, command, limit)
        line = {"name": name, "result": result, "seconds": round(time.monotonic() - started, 1)}
        print(*line.values(), flush=True)
        with (board.folder / "results.jsonl").open("a") as file:
            print(json.dumps(line if result == "pass" else {**line, "said": said}), file=file)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--gpu", default=DEFAULT_PROFILE)
    parser.add_argument("--first", type=int, help="only the first so many tests")
    parser.add_argument("--limit", type=int, default=1800, help="seconds for one test")
    parser.add_argument("--again", default="$^", help="a pattern for the names or results to redo")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    tests, known = commands(), load_results(options.folder)
    left = {name: command for name, command in list(tests.items())[:options.first]
            if name not in known or re.search(options.again, f"{name} {known[name]}")}
    if left:
        with boot(options.folder, options.gpu) as board:
            run(board, left, options.limit)
    counts = Counter(load_results(options.folder).values())
    print(f"{counts.total()} of {len(tests)} tests have run: {dict(counts.most_common())}")


if __name__ == "__main__":
    main()
