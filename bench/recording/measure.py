"""Makes the recordings, and keeps the `--stats` of each."""
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bench.cloud import BUILD, CODY
from bench.recording.shapers import LINKS, Routes

PAPER_MODES = ["naive", "m", "md", "mds"]
Run = dict[str, Any]


@dataclass
class Bench:
    folder: Path
    routes: Routes
    runs: list[Run] = field(default_factory=list)

    @property
    def home(self) -> Path:
        return self.folder / "home"

    def plan(self, network: str) -> Path:
        return self.folder / f"{network}.plan"

    def record(self, plan: Path, *options: str, home: Path | None = None) -> Run:
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            stats = Path(scratch, "stats.json")
            subprocess.run([CODY, "record", plan, "-o", Path(scratch, "out.cody"), "--fresh",
                            "--sim", "timing", "--stats", stats, *options], check=True,
                           env=dict(os.environ, CODY_HOME=str(home or self.home)))
            run: Run = json.loads(stats.read_text())
        return run

    def keep(self, run: Run, network: str, case: str, link: str) -> None:
        """`case` is a mode, or one of the stream mode's special runs."""
        self.runs.append(dict(run, network=network, case=case, link=link))
        print(f"{network} {case} {link}: {run['seconds']:.2f} s", file=sys.stderr)

    def last_job_result(self, plan: Path) -> str:
        """The number, for --mispredict, of the first read after the last job's interrupt."""
        trace = self.folder / "trace"
        self.record(plan, "--trace", str(trace))
        waits = [line for line in trace.read_text().splitlines() if "\twait-irq" in line]
        return str(int(waits[-1].split("\tresult ")[1].split()[0]) + 1)

    def measure_first_runs(self, network: str, other: str) -> None:
        """Round trips with no history at all, and with only that of another network."""
        plan = self.plan(network)
        empty, primed = self.folder / f"{network}-empty", self.folder / f"{network}-primed"
        self.keep(self.record(plan, home=empty), network, "no-history", "loopback")
        self.record(self.plan(other), home=primed)
        self.keep(self.record(plan, home=primed), network, "unseen", "loopback")

    def measure_stream(self, network: str, repeats: int) -> None:
        """One at a time, and the cases in turn, since the differences are a few round trips."""
        plan, longer = self.plan(network), self.plan(network + "-x10")
        subprocess.run([BUILD / "bench" / "repeat-plan", plan, "10", longer], check=True)
        wrong = self.last_job_result(plan)
        for repeat in range(repeats):
            for link in LINKS:
                self.keep(self.record(plan, *self.routes[link]), network, "stream", link)
            if repeat < 3:
                cellular = self.routes["cellular"]
                self.keep(self.record(plan, *cellular, "--mispredict", wrong), network,
                          "mispredicted", "cellular")
                self.keep(self.record(longer, *cellular), network, "ten-times", "cellular")

    def measure_paper_modes(self, networks: list[str], repeats: int, parallel: int) -> None:
        """Runs over a link mostly wait, so several go at once. Those on loopback do not."""
        def measure(network: str, mode: str, link: str) -> None:
            run = self.record(self.plan(network), "--mode", mode, *self.routes[link])
            self.keep(run, network, mode, link)

        for network in networks * repeats:
            measure(network, "naive", "loopback")
        cases = [(network, mode, link) for mode in PAPER_MODES for link in ("cellular", "wifi")
                 for network in networks * repeats]
        with ThreadPoolExecutor(parallel) as pool:
            list(pool.map(lambda case: measure(*case), cases))
