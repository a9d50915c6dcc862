"""Runs the pass on small drivers, and both forms of them on the machine of machine.c."""
import json
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from harness import BUILD, ROOT

HERE = Path(__file__).resolve().parent
PASS = BUILD / "bin" / "cody-instrument"
RUNTIME = [ROOT / "speculation" / name for name in ("queue.c", "hooks.c", "cell.c")] + \
    [ROOT / "proto" / "core" / name for name in ("expr.c", "expr_print.c", "cursor.c")]
SEEDS = 12
# Clang builds the guest's driver. GCC's sanitizer sees a store that comes after its variable's end.
COMPILERS = {"clang": ["clang-19", "-O2"], "sanitized": ["gcc", "-fsanitize=address"]}

needs_pass = pytest.mark.skipif(not PASS.exists(), reason="built with CODY_INSTRUMENT=OFF")


def call(*words, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, timeout=300,
                          **options)
    assert done.returncode == 0, done.stderr[-4000:]
    return done.stdout


def database(folder, sources):
    path = folder / "compile_commands.json"
    path.write_text(json.dumps([
        {"directory": str(folder), "file": str(source),
         "arguments": ["cc", "-fwrapv", f"-I{ROOT}", "-o", "unused.o", "-c", str(source)]}
        for source in sources]))
    return path


def run_pass(folder, sources, *options, description=HERE / "machine.driver"):
    return subprocess.run([PASS, "--database", database(folder, sources), "--description",
                           description, *options], capture_output=True, text=True, timeout=60)


def drivers_in(source):
    return re.findall(r"^DRIVER\((\w+)\)", source.read_text(), re.M)


@dataclass
class Action:
    event: str
    file: str
    line: int
    dependent: bool
    expression: str


@dataclass
class Run:
    events: list = field(default_factory=list)  # what the device and the kernel saw
    commits: list = field(default_factory=list)  # of (actions, externalises)

    def actions(self):
        return [action for actions, _ in self.commits for action in actions]

    def shape(self):
        """Such as "R W[S0 | 0x1]; P; !": commits, their expressions, and which externalise."""
        return "; ".join(
            " ".join([action.event[0].upper() + (action.expression and f"[{action.expression}]")
                      for action in actions] + ["!"] * externalises)
            for actions, externalises in self.commits)


def parse(output, files):
    runs, actions = {}, []
    for line in output.splitlines():
        event, *details = line.split(";")
        if event.startswith("run "):
            run = Run()
            runs.setdefault(event.split()[1], []).append(run)
        elif event.startswith("commit"):
            run.commits.append((actions, event != "commit"))
            actions = []
        else:
            run.events.append(event)
        if details:
            file, number, dependent, expression = details
            actions.append(Action(event, files[int(file) - 1], int(number), bool(dependent),
                                  expression))
    return runs


class Drivers:
    """Sources, rewritten. By default every function is hot unless its name starts with cold_."""

    def __init__(self, folder, sources, hot=None):
        self.folder, self.sources, self.out = folder, sources, folder / "out"
        text = "".join(source.read_text() for source in sources)
        self.names = [name for source in sources for name in drivers_in(source)]
        if hot is None:
            hot = "\n".join(self.names + re.findall(r"^static .*?\b(?!cold_)(\w+)\(", text, re.M))
        (folder / "hot").write_text(hot)
        done = run_pass(folder, sources, "--hot", folder / "hot", "--output", self.out)
        assert (done.returncode, done.stderr) == (0, "")
        self.report = (self.out / "report.txt").read_text()

    def run(self, form, compiler="clang"):
        """Each driver's runs, by seed. `form` is original or rewritten."""
        sources = [self.out / source.name if form == "rewritten" else source
                   for source in self.sources]
        program = self.folder / f"{form}-{compiler}"
        call(*COMPILERS[compiler], "-w", "-fwrapv", "-fno-strict-aliasing", "-D_GNU_SOURCE",
             f"-I{ROOT}", "-rdynamic", "-pthread", "-o", program, HERE / "machine.c", *RUNTIME,
             *sources)
        output = call(program, form, SEEDS, *self.names, env={"ASAN_OPTIONS": "detect_leaks=0"})
        return parse(output, (self.out / "files.txt").read_text().split())
