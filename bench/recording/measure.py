"""Makes the recordings, and keeps the `--stats` of each."""
import json
import os
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from queue import SimpleQueue
from typing import Any, NamedTuple

from bench import vm
from bench.cloud import BUILD, CODY
from bench.node import Node
from bench.recording import shapers
from bench.recording.results import Results
from bench.recording.shapers import LINKS

PAPER_MODES = ["naive", "m", "md", "mds"]
Run = dict[str, Any]


class Lane(NamedTuple):
    """A cloud node and the links to it. It has one run at a time, which gets a warm VM."""
    node: Node
    routes: shapers.Routes


def pin_to_first_core(pid: int) -> None:
    for thread in Path(f"/proc/{pid}/task").iterdir():
        with suppress(ProcessLookupError):
            os.sched_setaffinity(int(thread.name), {min(os.sched_getaffinity(0))})


@dataclass
class Bench:
    folder: Path
    shaper: str
    stack: ExitStack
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

    def open_lane(self, network: str) -> Lane:
        node = self.stack.enter_context(Node(CODY, self.home))
        lane = Lane(node, self.stack.enter_context(shapers.routes(self.shaper, node.port)))
        self.record(self.plan(network), *lane.routes["loopback"])  # which founds the node's pool
        node.settle()
        return lane

    def time(self, lane: Lane, link: str, plan: Path, *options: str) -> Run:
        run = self.record(plan, *lane.routes[link], *options)
        lane.node.settle()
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

    def measure_stream(self, lane: Lane, network: str, repeats: int) -> None:
        """One at a time, and the cases in turn, so that a slow spell falls on all of them."""
        plan, longer = self.plan(network), self.plan(network + "-x10")
        subprocess.run([BUILD / "bench" / "repeat-plan", plan, "10", longer], check=True)
        wrong = self.last_job_result(plan)
        restore = vm.timed("jobs=1")["start"]
        for repeat in range(repeats):
            for link in LINKS:
                self.keep(self.time(lane, link, plan), network, "stream", link)
            run = self.time(lane, "cellular", plan, "--mispredict", wrong)
            self.keep(dict(run, restore_seconds=restore), network, "mispredicted", "cellular")
            if repeat < 3:
                self.keep(self.time(lane, "cellular", longer), network, "ten-times", "cellular")

    def measure_added_delay(self, lanes: list[Lane], network: str, repeats: int) -> None:
        """Starts a run on the link and one on loopback together, with both VMs on one core.

        A core's speed varies by more than the link's delay, and so it varies for both alike. While
        one VM waits the other has the whole core, so it gains the time of the wait, and no more.
        """
        def measure(lane: Lane, link: str) -> Run:
            return self.time(lane, link, self.plan(network))

        for repeat in range(repeats):
            for link in "wifi", "cellular":
                for lane in lanes:
                    pin_to_first_core(*lane.node.vms())
                links = ("loopback", link) if repeat % 2 else (link, "loopback")
                with ThreadPoolExecutor(2) as pool:
                    for run, name in zip(pool.map(measure, lanes, links), links):
                        self.keep(run, network, f"{link}-pair", name)

    def measure_paper_modes(self, lanes: list[Lane], networks: list[str], repeats: int) -> None:
        """Runs over a link mostly wait, so the lanes overlap. Those on loopback do not."""
        earlier, compiling = Results(self.runs), threading.Lock()
        free: SimpleQueue[Lane] = SimpleQueue()

        def measure(network: str, mode: str, link: str) -> None:
            lane = free.get()
            # The next run starts once this one's guest has had twice the time to compile.
            compiling.acquire()
            threading.Timer(2 * earlier.median(network, "stream", "seconds", "loopback"),
                            compiling.release).start()
            try:
                run = self.time(lane, link, self.plan(network), "--mode", mode)
            finally:
                free.put(lane)
            self.keep(run, network, mode, link)

        for network in networks * repeats:
            run = self.time(lanes[0], "loopback", self.plan(network), "--mode", "naive")
            self.keep(run, network, "naive", "loopback")
        for lane in lanes:
            free.put(lane)
        cases = [(network, mode, link) for mode in PAPER_MODES for network in networks * repeats
                 for link in ("cellular", "wifi")]
        with ThreadPoolExecutor(len(lanes)) as pool:
            list(pool.map(lambda case: measure(*case), cases))
